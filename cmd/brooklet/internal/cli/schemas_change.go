package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/files"
)

// schemaFileFlags say how to read a schema file, and where to find those that it refers to.
type schemaFileFlags struct {
	schemaType string
	include    string
}

func addSchemaFileFlags(cmd *cobra.Command) *schemaFileFlags {
	var f schemaFileFlags
	cmd.Flags().StringVar(&f.schemaType, "type", "", "`type` of the schema: avro, json or protobuf (default: by the file's extension)")
	cmd.Flags().StringVar(&f.include, "include", "", "look for referenced schemas under this `folder` (default: beside the file)")
	return &f
}

// link reads a file, or "-", and registers the files that it refers to.
func (f *schemaFileFlags) link(r schemasRun, path string, given []registry.Reference, register files.Register) (*files.File, registry.Schema, error) {
	input, err := r.openInput(path)
	if err != nil {
		return nil, registry.Schema{}, err
	}
	defer input.Close()
	file, err := files.Decode(path, f.schemaType, input)
	if err != nil {
		return nil, registry.Schema{}, err
	}
	var folder *files.Folder
	if f.include != "" {
		folder, err = files.OpenFolder(f.include, true)
	} else {
		folder, err = files.Neighbours(file)
	}
	if err != nil {
		return nil, registry.Schema{}, err
	}
	schema, err := folder.Link(r.Context(), file, given, register)
	return file, schema, err
}

func newSchemasRegister() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "register {[SUBJECT] FILE | FOLDER}",
		Short: "Register a schema file, or a folder of them",
		Long: "Register a schema file, after the files that it refers to. Without a subject, the file's name gives it.\n" +
			"FILE may be - for the standard input. A folder is read as by serve --schemas.",
		Example: "  brooklet schemas register orders-value order.avsc\n  brooklet schemas register schemas/",
	}
	fileFlags := addSchemaFileFlags(cmd)
	normalize := cmd.Flags().Bool("normalize", false, "store the normalized form")
	references := cmd.Flags().StringArray("reference", nil, "use a registered schema, as `NAME=SUBJECT[@VERSION]`; may be repeated")
	return schemasSubcommand(cmd, 1, 2, func(r schemasRun, args []string) error {
		register := func(ctx context.Context, subject string, schema registry.Schema) (registry.Entry, error) {
			entry, err := r.client.Register(ctx, subject, registry.Request{Schema: schema, Normalize: *normalize})
			if err != nil {
				return entry, err
			}
			return entry, r.result(entry, "%s: version %d, id %d", subject, entry.Version, entry.ID)
		}
		path := args[len(args)-1]
		if info, err := os.Stat(path); err == nil && info.IsDir() && len(args) == 1 {
			folder, err := files.OpenFolder(path, true)
			if err != nil {
				return err
			}
			return folder.Load(r.Context(), register)
		}
		if args[0] == "-" {
			return usageError("the standard input has no name: give the subject before the -")
		}
		given, err := r.parseReferences(*references)
		if err != nil {
			return err
		}
		file, schema, err := fileFlags.link(r, path, given, register)
		if err != nil {
			return err
		}
		subject := args[0]
		if len(args) == 1 {
			subject = file.Subject()
		}
		_, err = register(r.Context(), subject, schema)
		return files.Blame(path, err)
	})
}

func (r schemasRun) parseReferences(texts []string) (references []registry.Reference, err error) {
	for _, text := range texts {
		name, subject, _ := strings.Cut(text, "=")
		version := "latest"
		if at := strings.LastIndex(subject, "@"); at >= 0 {
			subject, version = subject[:at], subject[at+1:]
		}
		if name == "" || subject == "" {
			return nil, usageError("--reference is %q: write NAME=SUBJECT or NAME=SUBJECT@VERSION", text)
		}
		target, err := r.version(subject, version, false)
		if err != nil {
			return nil, fmt.Errorf("--reference %s: %w", text, err)
		}
		references = append(references, registry.Reference{Name: name, Subject: subject, Version: target.Version})
	}
	return references, nil
}

func newSchemasDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete SUBJECT [VERSION]",
		Short: "Delete a subject, or one version",
		Long: "Soft-delete a subject or one version: it is no longer listed, but records that carry its id stay readable.\n" +
			"A second run with --permanent then removes it for good.",
	}
	permanent := cmd.Flags().Bool("permanent", false, "remove what is already soft-deleted; its records may become unreadable")
	return schemasSubcommand(cmd, 1, 2, func(r schemasRun, args []string) error {
		versions, err := r.delete(args, *permanent)
		switch registry.CodeOf(err) {
		case registry.SubjectSoftDeleted, registry.VersionSoftDeleted:
			return errors.New("it is soft-deleted already: add --permanent to remove it for good")
		case registry.SubjectNotSoftDeleted, registry.VersionNotSoftDeleted:
			return errors.New("only what is soft-deleted can be removed for good: run this without --permanent first")
		}
		if err != nil {
			return err
		}
		done := "soft-deleted"
		if *permanent {
			done = "removed"
		}
		return r.result(versions, "%s: %s versions %v", args[0], done, versions)
	})
}

func (r schemasRun) delete(args []string, permanent bool) ([]int, error) {
	if len(args) == 1 {
		return r.client.DeleteSubject(r.Context(), args[0], permanent)
	}
	version, err := parseVersion(args[1])
	if err == nil {
		version, err = r.client.DeleteVersion(r.Context(), args[0], version, permanent)
	}
	return []int{version}, err
}

func newSchemasConfig() *cobra.Command {
	cmd := &cobra.Command{
		Use: "config [SUBJECT]", Short: "Show or set the compatibility level, of a subject or of the registry",
		Example: "  brooklet schemas config orders-value --set-level FULL",
	}
	// As --level, the variable that a CI job sets for check would turn showing into setting.
	level := cmd.Flags().String("set-level", "", "set the compatibility `level`")
	reset := cmd.Flags().Bool("reset", false, "remove the config, so that the default holds again")
	cmd.MarkFlagsMutuallyExclusive("set-level", "reset")
	return schemasSubcommand(cmd, 0, 1, func(r schemasRun, args []string) (err error) {
		subject := append(args, "")[0]
		if *reset {
			err = r.client.DeleteConfig(r.Context(), subject)
		} else if *level != "" {
			err = r.client.UpdateConfig(r.Context(), subject, registry.Config{Level: registry.Level(strings.ToUpper(*level))})
		}
		if err != nil && !(*reset && registry.CodeOf(err) == registry.SubjectNotFound) {
			return err
		}
		config, err := r.client.Config(r.Context(), subject, true)
		if err != nil {
			return err
		}
		return r.result(config, "%s", config.Level)
	})
}
