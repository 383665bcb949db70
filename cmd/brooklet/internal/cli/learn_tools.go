package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/appliance/lessons"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/shell"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/clock"
)

// A web page can type in a lab, so it has only the commands and flags that are known to name no file or address.
const (
	labCommands = "produce consume topics groups schemas why doctor help"
	labSchemas  = "list get register diff config delete"
	labFlags    = "all config deleted dry-run from group id key key-format layout limit normalize omit output partition partitions " +
		"permanent record reference repartition replicas reset set-level skip-bad to topic type value-format values"
)

// labTools runs this program's own commands in a lesson's lab.
type labTools struct {
	lab    *appliance.Appliance
	client *rest.Client
}

func newLabTools(lab *appliance.Appliance) (lessons.Tools, error) {
	client, err := rest.NewClient(lab.KsqlURL(), nil)
	if err != nil {
		return nil, err
	}
	return labTools{lab, client}, new(sqlOptions).prepare(client)
}

func (t labTools) SQL(ctx context.Context, statement joiner.Script, out io.Writer) error {
	return shell.New(t.client, render.Output{To: out, Format: render.Table}, out).Run(ctx, statement)
}

func (t labTools) Brooklet(ctx context.Context, args []string, in io.Reader, out, messages io.Writer) error {
	// In one process, a command's records could otherwise share a time with those of the steps around it.
	pause := func() { clock.Outwait(time.Now().UnixMilli()) }
	pause()
	defer pause()
	// A schema that names another would look for it among the files of the working directory.
	noFiles, err := os.MkdirTemp("", "brooklet-lab")
	if err != nil {
		return err
	}
	defer os.Remove(noFiles)
	root := newRoot()
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error { // and so no variable sets a flag
		if err := allowedInLab(cmd, args); err != nil {
			return err
		}
		return t.aim(cmd, noFiles)
	}
	root.SetArgs(append([]string{}, args...)) // nil would mean the process's own
	root.SetIn(in)
	root.SetOut(out)
	root.SetErr(messages)
	if err := root.ExecuteContext(ctx); !errors.Is(err, errReported) {
		return err
	}
	return nil // it has printed what it found, and a lab has no exit status
}

func allowedInLab(cmd *cobra.Command, args []string) (err error) {
	among := func(names, name string) bool { return slices.Contains(strings.Fields(names), name) }
	path := strings.Fields(cmd.CommandPath())[1:]
	switch {
	case len(path) > 0 && !among(labCommands, path[0]):
		return fmt.Errorf("the lab has no %s, only: %s. Type SQL as it is", cmd.CommandPath(), labCommands)
	case len(path) > 1 && path[0] == "schemas" && !among(labSchemas, path[1]):
		return fmt.Errorf("the lab has no %s, only: %s", cmd.CommandPath(), labSchemas)
	case cmd.Name() == "produce" && len(args) > 1 && args[1] != "-":
		return errors.New("the lab has no files: end the command with <<EOF, and type the records and then EOF on the next lines")
	case cmd.Name() == "register" && (len(args) != 2 || args[1] != "-"):
		return errors.New("the lab has no files: write brooklet schemas register SUBJECT - <<EOF, and the schema and then EOF on the next lines")
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !among(labFlags, flag.Name) {
			err = fmt.Errorf("the lab has no --%s: leave it out", flag.Name)
		}
	})
	return err
}

// aim points whichever of these flags a command has at the lab.
func (t labTools) aim(cmd *cobra.Command, noFiles string) (err error) {
	values := map[string]string{"brokers": t.lab.Brokers()[0], "registry-url": t.lab.RegistryURL(), "server": t.lab.KsqlURL(), "include": noFiles}
	if os.Getenv(passwordVariable) != "" {
		values["user"] = "learner" // a password is refused without one, though the lab asks for neither
	}
	for name, value := range values {
		if cmd.Flag(name) != nil {
			err = errors.Join(err, cmd.Flags().Set(name, value))
		}
	}
	return err
}
