package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/shell"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/textfile"
)

// sqlInput is one -f or -e. They run in the order of the command line.
type sqlInput struct{ path, text string }

type sqlOptions struct {
	inputs    []sqlInput
	variables map[string]string
	history   string
	format    *render.Format
}

func newSQLCommand() *cobra.Command {
	var o sqlOptions
	cmd := &cobra.Command{
		Use:   "sql",
		Short: "Run SQL on a server: at a prompt, or from files",
		Long: "Run SQL on a brooklet or ksqlDB server.\n\n" +
			"With no -f or -e it gives a prompt, or reads standard input if that is not a terminal.\n" +
			"A script stops at its first error. Queries start at the earliest record.",
		Example: "  brooklet sql\n  brooklet sql -f pipeline.sql\n" +
			"  brooklet sql -e 'SELECT * FROM orders' --output csv > orders.csv",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError("%q needs a flag before it: -f for a file, -e for SQL, --server for a URL", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.FuncP("file", "f", "run this `file`, or with - standard input; may be repeated", func(path string) error {
		o.inputs = append(o.inputs, sqlInput{path: path})
		return nil
	})
	flags.FuncP("execute", "e", "run this `SQL`; may be repeated", func(text string) error {
		o.inputs = append(o.inputs, sqlInput{text: text})
		return nil
	})
	defineFlag(flags, &o.variables)
	flags.StringVar(&o.history, "history", "", "keep the prompt's history in this `file`, or off (default: in the user's cache folder)")
	serverFlag(cmd)
	o.format = outputFlag(cmd)
	return cmd
}

func (o *sqlOptions) run(cmd *cobra.Command) (err error) {
	interactive := len(o.inputs) == 0 && term.IsTerminal(int(os.Stdin.Fd()))
	if len(o.inputs) == 0 && !interactive {
		o.inputs = []sqlInput{{path: "-"}}
	}
	scripts := make([]joiner.Script, len(o.inputs))
	for i, input := range o.inputs { // all first, so that a missing file stops the run before it begins
		if scripts[i], err = input.read(cmd.InOrStdin()); err != nil {
			return err
		}
	}
	client, err := dialServer(cmd)
	if err != nil {
		return err
	}
	if err := o.prepare(client); err != nil {
		return err
	}
	cmd.PrintErrln("Queries start at the earliest record: 'auto.offset.reset' is set to 'earliest'.")
	session := shell.New(client, render.Output{To: cmd.OutOrStdout(), Format: *o.format}, cmd.ErrOrStderr())
	session.ExplainEmpty = true
	defer func() { err = errors.Join(err, session.Close()) }()
	if interactive {
		return o.prompt(cmd, session)
	}
	for _, script := range scripts {
		if err := session.Run(cmd.Context(), script); err != nil {
			return err
		}
	}
	return nil
}

func (o *sqlOptions) prepare(client *rest.Client) error {
	for name, value := range o.variables {
		if err := client.Define(name, value); err != nil {
			return err
		}
	}
	return client.Set("auto.offset.reset", "earliest")
}

func (in sqlInput) read(stdin io.Reader) (joiner.Script, error) {
	switch in.path {
	case "":
		if closed := (joiner.Script{Text: in.text + "\n;"}); !(joiner.Script{Text: in.text}).Complete() && closed.Complete() {
			return closed, nil
		}
		return joiner.Script{Text: in.text}, nil
	case "-":
		text, err := textfile.ReadAll("the standard input", stdin, textfile.MaxBytes)
		return joiner.Script{Name: "stdin", Text: string(text)}, err
	}
	return sqltest.ReadScript(in.path)
}

func (o *sqlOptions) prompt(cmd *cobra.Command, session *shell.Shell) error {
	if render.Width(cmd.OutOrStdout()) == 0 {
		return errors.New("the prompt needs a terminal for its output; to write results to a file, use -e, -f or SPOOL")
	}
	cmd.PrintErrln("Type help for help, and exit or Ctrl-D to leave.")
	// Here SIGINT ends one statement. SIGTERM ends the session, even while the editor waits for a key.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), syscall.SIGTERM)
	defer stop()
	return whileReading(ctx, func() error {
		return session.Prompt(ctx, o.historyFile(), func(ctx context.Context) (context.Context, context.CancelFunc) {
			return signal.NotifyContext(ctx, os.Interrupt)
		})
	})
}

// whileReading runs work that waits for keys. When ctx ends it leaves work waiting, and gives the terminal its modes back.
func whileReading(ctx context.Context, work func() error) error {
	modes, _ := term.GetState(int(os.Stdin.Fd())) // nil if it is no terminal
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		if modes == nil {
			return shell.ErrInterrupted
		}
		return errors.Join(shell.ErrInterrupted, term.Restore(int(os.Stdin.Fd()), modes))
	}
}

// historyFile returns "" for none.
func (o *sqlOptions) historyFile() string {
	cache, err := os.UserCacheDir()
	switch {
	case strings.EqualFold(o.history, appliance.Off), o.history == "" && err != nil:
		return ""
	case o.history == "":
		return filepath.Join(cache, "brooklet", "history")
	}
	return o.history
}
