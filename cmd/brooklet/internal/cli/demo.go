package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/demo"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/shell"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

// The demo's orders a second.
const minDemoRate, maxDemoRate = 0.01, 1_000_000

// maxDemoRows bounds the demo's memory, since it keeps every record for the console and for why.
const maxDemoRows = 1_000_000

type demoOptions struct {
	serve    serveOptions
	scenario demo.Scenario
	rows     uint32
	rate     float64
	seed     uint64
	answer   bool
	format   *render.Format
}

func newDemoCommand() *cobra.Command {
	var o demoOptions
	cmd := &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "Watch generated orders being joined, live",
		Long: "Start a broker, a registry and an engine in memory, write made-up orders in Avro, and show them\n" +
			"joined as they come. A port that is taken is left for a free one.\n\nEach scenario has a problem for you to find:\n",
		Example: "  brooklet demo\n  brooklet demo payments --rate 50\n  brooklet demo payments --answer\n  brooklet demo --rows 20 --output csv",
		Args:    takes(0, 1),
		RunE:    o.run,
	}
	for _, scenario := range demo.Scenarios() {
		cmd.Long += fmt.Sprintf("\n  %-10s%s", scenario.Name, scenario.About)
		cmd.ValidArgs = append(cmd.ValidArgs, scenario.Name)
	}
	flags := cmd.Flags()
	flags.Uint32Var(&o.rows, "rows", maxDemoRows, "stop after `n` joined rows")
	flags.Float64Var(&o.rate, "rate", 8, "write `n` orders a second")
	flags.Uint64Var(&o.seed, "seed", 1, "a `number` that decides the records")
	flags.BoolVar(&o.answer, "answer", false, "explain the scenario's problem, and do not run it")
	o.format = outputFlag(cmd)
	o.serve.command().Flags().VisitAll(func(flag *pflag.Flag) {
		if strings.HasSuffix(flag.Name, "-addr") {
			flags.AddFlag(flag)
		}
	})
	o.serve.ephemeral, o.serve.log.level = true, "error" // a warning would give the problem away
	return cmd
}

func (o *demoOptions) run(cmd *cobra.Command, args []string) error {
	name := append(args, cmd.ValidArgs[0])[0]
	i := slices.Index(cmd.ValidArgs, strings.ToLower(name))
	if i < 0 {
		return usageError("there is no scenario %q: choose from %s", name, strings.Join(cmd.ValidArgs, ", "))
	}
	o.scenario = demo.Scenarios()[i]
	if o.answer {
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s\n%s\n", o.scenario.Puzzle, o.scenario.Answer)
		return err
	}
	if !(minDemoRate <= o.rate && o.rate <= maxDemoRate) {
		return usageError("--rate is %v: write a number from %v to %d", o.rate, minDemoRate, maxDemoRate)
	}
	if o.rows < 1 || o.rows > maxDemoRows {
		return usageError("--rows is %d: write a number from 1 to %d, since the demo keeps every record in memory", o.rows, maxDemoRows)
	}
	for {
		err := o.serve.run(cmd, o.play)
		failure, ok := errors.AsType[*appliance.ListenError](err)
		if !ok {
			return err
		}
		flag := string(failure.Part) + "-addr"
		if cmd.Flags().Changed(flag) || cmd.Flags().Set(flag, "0") != nil { // only a default gives way
			return err
		}
	}
}

func (o *demoOptions) play(cmd *cobra.Command, a *appliance.Appliance) error {
	if a.Engine() == nil {
		return usageError("the demo needs the SQL engine, but --ksql-addr is off")
	}
	feed, err := demo.Start(cmd.Context(), a.Engine(), o.scenario, o.seed)
	if err != nil {
		return err
	}
	client, err := rest.NewClient(a.KsqlURL(), nil)
	if err != nil {
		return err
	}
	o.introduce(cmd, a)
	query := fmt.Sprintf("SET 'auto.offset.reset' = 'earliest'; SELECT * FROM %s EMIT CHANGES LIMIT %d;", o.scenario.Result, o.rows)
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return feed.Run(ctx, o.rate, int(o.rows)) })
	session := shell.New(client, render.Output{To: cmd.OutOrStdout(), Format: *o.format}, cmd.ErrOrStderr())
	err = session.Run(ctx, joiner.Script{Text: query})
	stop()
	if cmd.Context().Err() != nil {
		return group.Wait()
	}
	return errors.Join(group.Wait(), err)
}

func (o *demoOptions) introduce(cmd *cobra.Command, a *appliance.Appliance) {
	server := ""
	if a.KsqlURL() != defaultServer {
		server = " --server " + a.KsqlURL()
	}
	printAddresses(cmd.ErrOrStderr(), a)
	cmd.PrintErrf("\n%s\n\n%s\n", o.scenario.Join, o.scenario.Puzzle)
	cmd.PrintErrf("Look in the console, or in another terminal with: brooklet sql%s\n", server)
	cmd.PrintErrf("Stop with Ctrl-C. For the answer: brooklet demo %s --answer\n\n", o.scenario.Name)
}
