package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/joiner"
)

// reachTimeout bounds the first question to a server.
const reachTimeout = 10 * time.Second

type serveOptions struct {
	appliance.Config
	ephemeral bool
	files     []string
	schemas   string
	profiles  string
	log       logOptions
	ignored   []string // the SCHEMA_REGISTRY_* variables that have no effect
}

func newServeCommand() *cobra.Command { return new(serveOptions).command() }

func (o *serveOptions) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker, the registry and the SQL engine",
		Long: "Run the broker, the registry and the SQL engine until interrupted.\n\n" +
			"An address is host:port or a port. Port 0 picks a free one, and off leaves that part out.",
		Example: "  brooklet serve -f pipeline.sql\n  brooklet serve --ephemeral\n  brooklet serve --brokers kafka1:9092,kafka2:9092",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := secure(cmd, &o.Config); err != nil {
				return err
			}
			if err := o.connect(cmd); err != nil {
				return err
			}
			metrics.ExposeMetadata(true) // a setting of the process, so not the appliance's to make
			err := o.run(cmd, serveUntilStopped)
			if err != nil && o.Logger != nil && o.log.json() {
				o.Logger.Error("brooklet has stopped", "error", err)
				return errReported
			}
			return err
		},
	}
	flags := cmd.Flags()
	dataFlag(flags, &o.Config)
	o.StateMemory = appliance.DefaultStateMemory
	flags.Var((*byteSize)(&o.StateMemory), "state-memory", "the `size` of heap that the queries' state may take before it moves to the data directory")
	flags.StringVar(&o.profiles, "cpu-profiles", "", "write a CPU profile for go tool pprof to this `folder` when the server stops")
	securityFlags(flags)
	flags.StringVar(&o.AdvertisedAddr, "advertised-addr", "", "the `host:port` that Kafka clients are told to use, behind a port mapping")
	flags.BoolVar(&o.ephemeral, "ephemeral", false, "keep everything in memory, and lose it at exit")
	flags.StringVar(&o.KafkaAddr, "kafka-addr", "127.0.0.1:9092", "`address` of the Kafka broker")
	flags.StringVar(&o.RegistryAddr, "registry-addr", "127.0.0.1:8081", "`address` of the Schema Registry")
	flags.StringVar(&o.KsqlAddr, "ksql-addr", "127.0.0.1:8088", "`address` of ksqlDB's HTTP interface")
	flags.StringVar(&o.ConsoleAddr, "console-addr", "127.0.0.1:8000", "`address` of the web console")
	flags.StringSliceVar(&o.Brokers, "brokers", nil, "use the Kafka cluster at these `hosts` in place of the embedded broker")
	flags.StringVar(&o.ConnectURL, "connect-url", "", "relay connector statements to the Kafka Connect worker at this `URL`")
	flags.StringVar(&o.RegistryURL, "registry-url", "", "use the registry at this `URL` in place of the embedded one")
	flags.StringVar(&o.ServiceID, "service-id", joiner.DefaultServiceID, "`name` that the engine's own topics carry")
	flags.StringArrayVarP(&o.files, "file", "f", nil, "run this SQL `file` at start, unless it has been run; may be repeated")
	flags.StringVar(&o.schemas, "schemas", "", "register the schema files of this `folder` at start")
	flags.StringToStringVar(&o.Properties, "set", nil, "a property that every SQL session starts with, as `name=value`")
	flags.BoolVar(&o.NoAuth, "no-auth", false, "allow an address that other machines can reach, with full access for all")
	flags.StringSliceVar(&o.AllowedOrigins, "allow-origin", nil, "let web pages from these `origins` call the HTTP ports")
	flags.StringVar(&o.AdvertisedHost, "advertised-host", "", "the `name` at which other instances reach this one (default: the port's address, or the machine's name)")
	settingsFlags(flags)
	embeddedRegistryFlags(flags, &o.Registry)
	o.log.addFlags(flags)
	return cmd
}

// connect reads how to reach a real cluster and registry, and the variables of Confluent's image.
func (o *serveOptions) connect(cmd *cobra.Command) error {
	base, ignored, err := readConfluentVariables(os.Environ()).apply(cmd.Flags(), &o.Config)
	if err != nil {
		return err
	}
	o.ignored = ignored
	if o.ClientProperties, err = readSettings(cmd, base); err != nil {
		return err
	}
	if o.ClientProperties.Servers() == "" && (cmd.Flags().Changed("client-properties") || o.ClientProperties["security.protocol"] != "PLAINTEXT") &&
		o.ClientProperties["schema.registry.url"] == "" {
		return errors.New("there are settings for a real cluster, but no address: add --brokers, or bootstrap.servers")
	}
	return nil
}

// run starts the appliance, and stops it when work returns.
func (o *serveOptions) run(cmd *cobra.Command, work func(*cobra.Command, *appliance.Appliance) error) (err error) {
	if o.ephemeral && o.DataDir != "" {
		return usageError("--ephemeral keeps nothing, so it cannot go with --data or BROOKLET_DATA: leave one out")
	}
	if !o.ephemeral {
		if err := useDefaultData(&o.Config); err != nil {
			return err
		}
	}
	if o.Logger, err = o.log.open(cmd, o.ClientProperties.Servers() != ""); err != nil {
		return err
	}
	if len(o.ignored) > 0 {
		o.Logger.Warn("these variables have no effect on brooklet", "names", strings.Join(o.ignored, " "))
	}
	if o.profiles != "" {
		stop, failure := startProfile(o.profiles)
		if failure != nil {
			return failure
		}
		defer func() { err = cmp.Or(err, stop()) }()
	}
	o.Languages, o.Version, o.Console = languages(), version(), newConsole
	a, err := appliance.Start(o.Config)
	if err != nil {
		return withFlagHint(err)
	}
	defer func() { err = cmp.Or(err, a.Close()) }()

	ctx := cmd.Context()
	if err := o.prepare(ctx, a, cmd.ErrOrStderr()); err != nil && ctx.Err() == nil {
		return err
	}
	return work(cmd, a)
}

func printAddresses(w io.Writer, a *appliance.Appliance) {
	for _, part := range [][2]string{{"Kafka", strings.Join(a.Brokers(), ",")}, {"Registry", a.RegistryURL()}, {"ksqlDB", a.KsqlURL()}, {"Console", a.ConsoleURL()}} {
		if part[1] != "" {
			fmt.Fprintf(w, "%-9s %s\n", part[0], withoutPassword(part[1]))
		}
	}
}

func serveUntilStopped(cmd *cobra.Command, a *appliance.Appliance) error {
	printAddresses(cmd.OutOrStdout(), a)
	if a.DataDir() != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "%-9s %s\n", "Data", a.DataDir())
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Ready. Stop with Ctrl-C.")
	return a.Wait(cmd.Context())
}

// prepare does what must be done before the addresses are announced.
func (o *serveOptions) prepare(ctx context.Context, a *appliance.Appliance, messages io.Writer) error {
	if a.Brokers() == nil && a.Registry() == nil {
		return usageError("every part is off, so there is nothing to serve")
	}
	if o.schemas != "" {
		if err := a.LoadSchemas(ctx, o.schemas); err != nil {
			return err
		}
	}
	if a.Engine() == nil {
		if len(o.files) > 0 {
			return usageError("-f needs the SQL engine, but --ksql-addr is off")
		}
		return nil
	}
	session := a.Engine().NewSession()
	for _, path := range o.files {
		if err := applyOnce(ctx, session, path, messages); err != nil {
			return err
		}
	}
	return nil
}

func applyOnce(ctx context.Context, session *joiner.Session, path string, messages io.Writer) error {
	script, err := sqltest.ReadScript(path)
	if err != nil {
		return err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	results, err := session.ApplyOnce(ctx, absolute, script)
	if errors.Is(err, joiner.ErrChanged) {
		return fmt.Errorf("%w\n  hint: undo the change and put the new statements in a further -f file, or start afresh with `brooklet reset`", err)
	}
	if err == nil && len(results) == 0 && len(script.Split()) > 0 {
		fmt.Fprintf(messages, "%s: skipped, since it has been applied\n", path)
	}
	for _, result := range results {
		for _, warning := range result.Warnings {
			fmt.Fprintf(messages, "%s: %s\n", path, warning)
		}
	}
	return err
}

// withFlagHint names the flag that mends an address.
func withFlagHint(err error) error {
	failure, ok := errors.AsType[*appliance.ListenError](err)
	switch {
	case !ok:
		return err
	case errors.Is(err, appliance.ErrNotLoopback):
		return fmt.Errorf("%w\n  hint: give --%s-addr a loopback address, require a login with --user and BROOKLET_PASSWORD, or add --no-auth (BROOKLET_NO_AUTH=true)", err, failure.Part)
	}
	return fmt.Errorf("%w\n  hint: move it with --%s-addr; port 0 picks a free one", err, failure.Part)
}

// withoutPassword hides the passwords in a list of URLs.
func withoutPassword(urls string) string {
	return regexp.MustCompile(`(//[^/:@]*):[^/]*@`).ReplaceAllString(urls, "$1:xxxxx@")
}
