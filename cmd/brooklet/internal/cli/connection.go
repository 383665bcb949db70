package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/records"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// kafkaFlags adds the flags that withKafka reads.
func kafkaFlags(flags *pflag.FlagSet) {
	flags.StringSlice("brokers", []string{"127.0.0.1:9092"}, "the Kafka cluster's `hosts`")
	clientFlags(flags)
}

const defaultRegistry = "http://127.0.0.1:8081"

// registryFlag adds, beside kafkaFlags, the flag that dialSchemas reads.
func registryFlag(flags *pflag.FlagSet) {
	flags.String("registry-url", defaultRegistry, "`URL` of the registry, or off")
}

// dialSchemas returns nil if the registry is off.
func dialSchemas(cmd *cobra.Command) (serde.Schemas, error) {
	if strings.EqualFold(flagText(cmd, "registry-url"), appliance.Off) {
		return nil, nil
	}
	client, err := dialRegistry(cmd)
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
func withKafka(cmd *cobra.Command, work func(cluster) error) error {
	settings, err := clientSettings(cmd)
	if err != nil {
		return err
	}
	kafka, err := reachKafka(cmd, settings)
	if err != nil {
		return err
	}
	options := append(kafka.Options(), kgo.ClientID("brooklet"))
	client, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer client.Close()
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

// completing offers the shell names from the cluster, for a command's first argument.
func completing(list func(context.Context, cluster) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		if flagsFromEnvironment(cmd.Flags()) == nil {
			_ = withKafka(cmd, func(c cluster) error { // with no cluster there is nothing to offer
				names = list(cmd.Context(), c)
				return nil
			})
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
