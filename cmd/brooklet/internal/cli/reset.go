package cli

import (
	"bufio"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/storage"
)

func newResetCommand() *cobra.Command {
	var serve serveOptions
	var yes bool
	cmd := &cobra.Command{
		Use:   "reset",
		Short: "Delete what brooklet serve has stored",
		Long: "Delete the topics, schemas and queries in a data directory, after asking.\n\n" +
			"Other files in the directory stay, and so does everything on a real cluster.",
		Example: "  brooklet reset\n  brooklet reset --data ./data --yes",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := useDefaultData(&serve.Config); err != nil {
				return err
			}
			var err error
			if serve.ClientProperties, err = readSettings(cmd, nil); err != nil {
				return err
			}
			path, err := serve.DataPath()
			if err != nil {
				return err
			}
			return reset(cmd, path, yes)
		},
	}
	serve.command().Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains([]string{"data", "brokers", "service-id"}, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
	settingsFlags(cmd.Flags())
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func reset(cmd *cobra.Command, path string, yes bool) error {
	contents, err := storage.Contents(path)
	if err != nil {
		return err
	}
	if len(contents) == 0 {
		cmd.PrintErrf("brooklet has stored nothing in %s.\n", path)
		return nil
	}
	if !yes {
		cmd.PrintErrf("This deletes, for good:\n  %s\nGo on? [y/N] ", strings.Join(contents, "\n  "))
		answer, err := readAnswer(cmd)
		if err != nil {
			return err
		}
		if answer != "y" && answer != "yes" {
			return errors.New("nothing was deleted; answer yes, or add --yes")
		}
	}
	if err := storage.Reset(path); err != nil {
		return err
	}
	cmd.PrintErrf("Deleted brooklet's data in %s.\n", path)
	return nil
}

// readAnswer returns a line of standard input in lower case, unless Ctrl-C comes first.
func readAnswer(cmd *cobra.Command) (string, error) {
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no answer means no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer, nil
	case <-cmd.Context().Done():
		return "", fmt.Errorf("nothing was deleted: %w", cmd.Context().Err())
	}
}
