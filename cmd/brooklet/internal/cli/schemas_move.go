package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/registry/files"
	"github.com/brooklet-dev/brooklet/registry/remote"
)

// maxExportBytes is the limit on a file to import.
const maxExportBytes = 1 << 30

func newSchemasExport() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export [FILE]", Short: "Write a whole registry, with its ids, as JSON",
		Example: "  brooklet schemas export --registry-url https://registry.example | brooklet schemas import -",
	}
	return schemasSubcommand(cmd, 0, 1, func(r schemasRun, args []string) error {
		archive, err := r.client.Export(r.Context())
		if err != nil {
			return err
		}
		if len(args) == 0 || args[0] == "-" {
			return writeIndented(r.OutOrStdout(), archive)
		}
		var text bytes.Buffer
		if err := writeIndented(&text, archive); err != nil {
			return err
		}
		return os.WriteFile(args[0], text.Bytes(), 0o666)
	})
}

func newSchemasImport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Add an export to a registry, keeping its ids",
		Long: "Add what export wrote to a registry, with the same ids, versions, configs and modes. FILE may be -.\n" +
			"It stops at an id or a version that holds another schema, and can safely be run again.",
	}
	return schemasSubcommand(cmd, 1, 1, func(r schemasRun, args []string) error {
		input, err := r.openInput(args[0])
		if err != nil {
			return err
		}
		defer input.Close()
		text, err := files.ReadText(args[0], input, maxExportBytes)
		if err != nil {
			return err
		}
		var archive remote.Archive
		if err := json.Unmarshal(text, &archive); err != nil {
			return fmt.Errorf("%s is not what brooklet schemas export writes: %w", args[0], err)
		}
		if err := r.client.Import(r.Context(), &archive); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		return r.result(map[string]int{"versions": len(archive.Schemas)}, "versions imported: %d", len(archive.Schemas))
	})
}
