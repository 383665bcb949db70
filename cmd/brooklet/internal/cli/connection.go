package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/remote"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// endpoints says how a command reaches Kafka and the registry.
type endpoints struct {
	brokers     []string
	registryURL string
}

func (e *endpoints) addKafkaFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&e.brokers, "brokers", []string{"127.0.0.1:9092"}, "the Kafka cluster's `hosts`")
}

func (e *endpoints) addRegistryFlags(flags *pflag.FlagSet) {
	flags.StringVar(&e.registryURL, "registry-url", "http://127.0.0.1:8081", "`URL` of the registry, with USER:PASSWORD@ if it needs them, or off")
}

func (e *endpoints) kafkaOptions() ([]kgo.Opt, error) {
	return []kgo.Opt{kgo.SeedBrokers(e.brokers...), kgo.ClientID("brooklet")}, nil
}

// schemas returns nil if the registry is off.
func (e *endpoints) schemas() (serde.Schemas, error) {
	if strings.EqualFold(e.registryURL, appliance.Off) {
		return nil, nil
	}
	client, err := remote.New(e.registryURL)
	if err != nil {
		return nil, err
	}
	return client.Client, nil
}

// cluster is a Kafka cluster that has answered.
type cluster struct {
	*kadm.Client
	options []kgo.Opt // for more clients
}

// withKafka runs work once a broker has answered.
func (e *endpoints) withKafka(ctx context.Context, work func(cluster) error) error {
	options, err := e.kafkaOptions()
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(options...)
	if err != nil {
		return fmt.Errorf("--brokers: %w", err)
	}
	defer client.Close()
	reaching, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	if err := client.Ping(reaching); err != nil {
		return unreachable("Kafka broker", strings.Join(e.brokers, ","), "--brokers", err)
	}
	return work(cluster{kadm.NewClient(client), options})
}

// codecs returns the codecs for a topic's keys and values.
func codecs(ctx context.Context, schemas serde.Schemas, topic string, keyFormat, valueFormat records.Format) (key, value *records.Codec, err error) {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	all := append(languages(), avro.Language{})
	if key, err = records.NewCodec(ctx, schemas, all, topic, true, keyFormat); err == nil {
		value, err = records.NewCodec(ctx, schemas, all, topic, false, valueFormat)
	}
	return key, value, err
}

// collectRarely is for commands that make much garbage and keep little, where the default collects all the time.
func collectRarely() { debug.SetGCPercent(400) }

// completing offers the shell names from the cluster, for a command's first argument.
func (e *endpoints) completing(list func(context.Context, cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		if flagsFromEnvironment(cmd.Flags()) == nil {
			_ = e.withKafka(cmd.Context(), func(c cluster) error { // with no cluster there is nothing to offer
				names = list(cmd.Context(), c)
				return nil
			})
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// takes checks the number of a command's arguments.
func takes(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return statusError{statusUsage, fmt.Errorf("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())}
		}
		return nil
	}
}
