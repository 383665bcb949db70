package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/joiner/rest"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version and the build", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), describeBuild())
			return err
		},
	}
}

// version returns the module's version. The go command derives it from the checkout: a tag, or
// the commit's time and hash, with +dirty after uncommitted changes.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func describeBuild() string {
	return fmt.Sprintf("brooklet %s (the SQL of ksqlDB %s; %s %s/%s)\n", version(), rest.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
