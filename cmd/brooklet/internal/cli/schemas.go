package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/remote"
)

// schemasRun is one run of a subcommand that talks to a registry.
type schemasRun struct {
	*cobra.Command
	client *remote.Client
	json   bool
}

func newSchemasCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schemas",
		Short: "List, register, compare and move schemas",
		Long:  "List, register, compare and move schemas, in brooklet or any registry with Confluent's interface.",
		Args:  takes(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().String("registry-url", defaultRegistry, "`URL` of the registry")
	clientFlags(cmd.PersistentFlags())
	cmd.PersistentFlags().StringP("output", "o", "table", "`form` of the result: table or json")
	cmd.AddCommand(
		newSchemasList(), newSchemasGet(), newSchemasRegister(), newSchemasDiff(), newSchemasCheck(),
		newSchemasDelete(), newSchemasConfig(), newSchemasExport(), newSchemasImport(),
	)
	return cmd
}

// schemasSubcommand completes a subcommand that takes between fewest and most arguments.
func schemasSubcommand(cmd *cobra.Command, fewest, most int, run func(r schemasRun, args []string) error) *cobra.Command {
	cmd.Args = takes(fewest, most)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		output := strings.ToLower(cmd.Flag("output").Value.String())
		if output != "table" && output != "json" {
			return usageError("--output is %q: write table or json", output)
		}
		client, err := dialRegistry(cmd)
		if err != nil {
			return err
		}
		err = run(schemasRun{cmd, client, output == "json"}, args)
		if code := registry.CodeOf(err); code == registry.SubjectNotFound || code == registry.VersionNotFound {
			return fmt.Errorf("%w\n  hint: brooklet schemas list [SUBJECT] --deleted shows what there is", err)
		}
		return err
	}
	return cmd
}

// result prints value as a line of JSON, or else the text.
func (r schemasRun) result(value any, text string, args ...any) error {
	text = render.Text(fmt.Sprintf(text, args...))
	if r.json {
		text = string(render.AppendJSON(nil, []byte(registry.CompactJSON(value))))
	}
	_, err := fmt.Fprintln(r.OutOrStdout(), text)
	return err
}

// parseVersion reads a version's number, or "latest".
func parseVersion(text string) (int, error) {
	if strings.EqualFold(text, "latest") {
		return registry.Latest, nil
	}
	version, err := strconv.Atoi(text)
	if err != nil || version < 1 {
		return 0, usageError("%q is no version: write a number from 1, or latest", text)
	}
	return version, nil
}

// readableSchema returns a schema's text over several lines, ending in a line break.
func readableSchema(schema registry.Schema) string {
	var indented bytes.Buffer
	if schema.Type == format.Protobuf || json.Indent(&indented, []byte(schema.Text), "", "  ") != nil {
		return strings.TrimSuffix(schema.Text, "\n") + "\n"
	}
	return indented.String() + "\n"
}

// writeIndented writes JSON that cannot drive a terminal.
func writeIndented(w io.Writer, value any) error {
	var indented bytes.Buffer
	if err := json.Indent(&indented, render.AppendJSON(nil, registry.CompactJSON(value)), "", "  "); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, &indented)
	return err
}

// openInput opens a file, or for "-" the command's input.
func (r schemasRun) openInput(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(r.InOrStdin()), nil
	}
	return os.Open(path)
}
