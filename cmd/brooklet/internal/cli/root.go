// Package cli holds brooklet's commands, and the flags that they share.
//
// Results go to stdout and everything else to stderr. Each flag can also be set by a BROOKLET_* variable.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // so that time zones work on a machine without zone files

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonschema"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
)

// errReported ends a command with status 1 after it has said what went wrong.
var errReported = errors.New("already reported")

// Main runs the command that the process's arguments name, and returns its exit status.
// A command's context ends at the first SIGINT or SIGTERM; a second one ends the process.
func Main() int {
	paceCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	cmd, err := newRoot().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !cmd.Runnable() || cmd.ValidateFlagGroups() != nil { // cobra has refused the command line
		err = statusError{statusUsage, err}
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(os.Stderr, "brooklet:", render.Text(err.Error()))
	}
	return exitStatus(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "brooklet",
		Short: "Kafka, a Schema Registry and ksqlDB in one program",
		Long: "Kafka, a Schema Registry and ksqlDB in one program.\n\n" +
			"Begin with demo, or with serve and then sql in another terminal.\n" +
			"Each flag can also be set by a variable: --kafka-addr by BROOKLET_KAFKA_ADDR, and so on.",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return flagsFromEnvironment(cmd.Flags()) },
	}
	root.SetVersionTemplate(describeBuild())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(
		newConsumeCommand(),
		newDemoCommand(),
		newDoctorCommand(),
		newGroupsCommand(),
		newLearnCommand(),
		newProduceCommand(),
		newResetCommand(),
		newSchemasCommand(),
		newServeCommand(),
		newSQLCommand(),
		newTestCommand(),
		newTopicsCommand(),
		newVersionCommand(),
		newWhyCommand(),
	)
	return root
}

// languages returns the schema languages that the binary has besides Avro.
func languages() []format.Language { return []format.Language{protobuf.New(), jsonschema.New()} }
