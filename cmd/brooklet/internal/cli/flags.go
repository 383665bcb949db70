package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

// flagsFromEnvironment gives each flag that the command line left out the value of its variable, if that is set.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := variableOf(flag.Name)
		value := os.Getenv(variable)
		if flag.Changed || value == "" || flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil {
			return
		}
		if setErr := flags.Set(flag.Name, value); setErr != nil {
			err = errors.Join(err, usageError("%s: %w", variable, setErr))
		}
	})
	return err
}

func variableOf(flag string) string {
	return "BROOKLET_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// assignments is a flag that takes name=value and may be repeated. pflag's own reads CSV, and so changes values that have quotes or commas.
type assignments map[string]string

func (a *assignments) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("write name=value")
	}
	if *a == nil {
		*a = assignments{}
	}
	(*a)[name] = value
	return nil
}

func (*assignments) String() string { return "" }
func (*assignments) Type() string   { return "name=value" }

func defineFlag(flags *pflag.FlagSet, variables *map[string]string) {
	flags.VarP((*assignments)(variables), "define", "d", "give ${name} a value, as `name=value`; may be repeated")
}

// outputFlag adds --output to a command and its subcommands.
func outputFlag(cmd *cobra.Command) *render.Format {
	format := render.Table
	cmd.PersistentFlags().VarP(&format, "output", "o", "`form` of the result: table, json or csv")
	completeWith(cmd, "output", "table", "json", "csv")
	return &format
}

// completeWith offers a flag's values to the shell.
func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// takes checks the number of a command's arguments.
func takes(fewest, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return usageError("usage: %s; see %s --help", cmd.UseLine(), cmd.CommandPath())
		}
		return nil
	}
}
