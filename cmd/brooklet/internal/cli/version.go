package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/joiner/rest"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "brooklet %s (the SQL of ksqlDB %s; %s %s/%s)\n",
				version(), rest.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
