package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

// adminFamily is a command with subcommands, which share a cluster and a form of output.
type adminFamily struct {
	format *render.Format
	names  func(context.Context, cluster) []string // to complete
}

// adminRun is one run of a command of an adminFamily.
type adminRun struct {
	cluster
	cmd *cobra.Command
	ctx context.Context
	out render.Output
}

// newAdminFamily gives root its flags.
func newAdminFamily(root *cobra.Command, names func(context.Context, cluster) []string) *adminFamily {
	f := &adminFamily{format: outputFlag(root), names: names}
	kafkaFlags(root.PersistentFlags())
	return f
}

// command completes a command that takes between fewest and most arguments.
func (f *adminFamily) command(cmd *cobra.Command, fewest, most int, run func(r adminRun, args []string) error) *cobra.Command {
	if cmd.Args = takes(fewest, most); fewest > 0 {
		cmd.ValidArgsFunction = completing(f.names)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withKafka(cmd, func(c cluster) error {
			return run(adminRun{c, cmd, cmd.Context(), render.Output{To: cmd.OutOrStdout(), Format: *f.format}}, args)
		})
	}
	return cmd
}

// say prints a line that is not a result.
func (r adminRun) say(format string, args ...any) {
	r.cmd.PrintErrln(render.Line(fmt.Sprintf(format, args...)))
}
