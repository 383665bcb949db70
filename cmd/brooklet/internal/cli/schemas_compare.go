package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/files"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
)

// scratchRegistry judges and prints schema files without a server.
type scratchRegistry struct {
	*registry.Registry
	run       schemasRun
	fileFlags *schemaFileFlags
}

// scratchSubject is one that no referenced file can have.
const scratchSubject = "/"

func newScratchRegistry(r schemasRun, fileFlags *schemaFileFlags) (scratchRegistry, error) {
	scratch, err := registry.Open(registry.Options{Languages: append(languages(), avro.Language{}), Defaults: registry.Config{Level: registry.None}})
	return scratchRegistry{scratch, r, fileFlags}, err
}

// link returns a file as a schema, having registered those that it refers to.
func (s scratchRegistry) link(path string) (registry.Schema, error) {
	_, schema, err := s.fileFlags.link(s.run, path, nil, files.Into(s.Registry))
	return schema, err
}

// add makes a file the latest version, whether it is compatible or not.
func (s scratchRegistry) add(path string) (registry.Entry, error) {
	schema, err := s.link(path)
	if err != nil {
		return registry.Entry{}, err
	}
	entry, _, err := s.Register(scratchSubject, registry.Request{Schema: schema, Version: registry.Latest, Force: true})
	return entry, files.Blame(path, err)
}

func newSchemasCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check OLD... NEW",
		Short: "Check that a schema file may follow others, with no server",
		Long: "Check that a registry would accept NEW after the OLD files, which go oldest first.\n" +
			"It needs no server. The exit status is 0 only if NEW is valid and compatible.",
		Example: "  git show main:order.avsc | brooklet schemas check --type avro - order.avsc --level FULL",
	}
	fileFlags := addSchemaFileFlags(cmd)
	level := cmd.Flags().String("level", string(registry.Backward), "the compatibility `level`")
	lenient := cmd.Flags().Bool("lenient", false, "use the LENIENT policy, which lets an open JSON Schema object gain optional properties")
	return schemasSubcommand(cmd, 2, math.MaxInt, func(r schemasRun, paths []string) error {
		config := registry.Config{Level: registry.Level(*level), Policy: registry.Strict}
		if *lenient {
			config.Policy = registry.Lenient
		}
		scratch, err := newScratchRegistry(r, fileFlags)
		if err == nil {
			_, err = scratch.UpdateConfig(scratchSubject, func(registry.Config) (registry.Config, error) { return config, nil })
		}
		if err != nil {
			return err
		}
		return scratch.check(paths[:len(paths)-1], paths[len(paths)-1])
	})
}

func (s scratchRegistry) check(oldPaths []string, newPath string) error {
	pathOf := map[int]string{}
	for _, path := range oldPaths {
		entry, err := s.add(path)
		if err != nil {
			return err
		}
		pathOf[entry.Version] = path
	}
	schema, err := s.link(newPath)
	if err != nil {
		return err
	}
	verdict, err := s.Check(scratchSubject, 0, registry.Request{Schema: schema})
	if err != nil {
		return files.Blame(newPath, err)
	}
	result := struct {
		Compatible bool   `json:"compatible"`
		OldFile    string `json:"oldFile,omitempty"`
		registry.Verdict
	}{verdict.Compatible(), pathOf[verdict.OldVersion], verdict}
	if result.Compatible {
		return s.run.result(result, "%s is compatible under %s", newPath, verdict.Level)
	}
	if err := s.run.result(result, "%s is incompatible with %s under %s:\n%s", newPath, result.OldFile, verdict.Level, verdict.Report()); err != nil {
		return err
	}
	return errReported
}

func newSchemasDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff SUBJECT [[OLD] NEW]",
		Short: "Show how two versions of a subject differ, or a version and a file",
		Long: "Show how two schemas differ. OLD and NEW are each a version of the subject, or a file.\n" +
			"NEW defaults to the latest version. OLD defaults to the version before NEW, or for a file to the latest.",
		Example: "  brooklet schemas diff orders-value\n  brooklet schemas diff orders-value 1 3\n  brooklet schemas diff orders-value order.avsc",
	}
	fileFlags := addSchemaFileFlags(cmd)
	return schemasSubcommand(cmd, 1, 3, func(r schemasRun, args []string) error {
		subject, sides := args[0], args[1:]
		if len(sides) == 0 {
			sides = []string{"latest"}
		}
		if len(sides) == 1 {
			old, err := r.versionBefore(subject, sides[0])
			if err != nil {
				return err
			}
			sides = []string{old, sides[0]}
		}
		names, texts, err := r.diffSides(subject, [2]string(sides), fileFlags)
		if err != nil {
			return err
		}
		// The first line only repeats the names.
		_, changes, differ := strings.Cut(string(diff.Diff(names[0], []byte(texts[0]), names[1], []byte(texts[1]))), "\n")
		if !differ && !r.json {
			r.PrintErrf("%s and %s are the same.\n", names[0], names[1])
			return nil
		}
		return r.result(map[string]string{"old": names[0], "new": names[1], "diff": changes}, "%s", strings.TrimSuffix(changes, "\n"))
	})
}

func (r schemasRun) versionBefore(subject, side string) (string, error) {
	version, err := parseVersion(side)
	if err != nil {
		return "latest", nil
	}
	versions, err := r.client.Versions(r.Context(), subject, false)
	if err != nil {
		return "", err
	}
	slices.Sort(versions)
	i, _ := slices.BinarySearch(versions, version)
	if version == registry.Latest {
		i = len(versions) - 1
	}
	if i < 1 {
		return "", fmt.Errorf("%s has no version before %s: name two versions, or a file", subject, side)
	}
	return strconv.Itoa(versions[i-1]), nil
}

// diffSides returns a name and a text for each side. Two versions are compared with their
// references, metadata and rules, which a file does not have.
func (r schemasRun) diffSides(subject string, sides [2]string, fileFlags *schemaFileFlags) (names, texts [2]string, err error) {
	scratch, err := newScratchRegistry(r, fileFlags)
	if err != nil {
		return names, texts, err
	}
	var entries [2]registry.Entry
	withFile := false
	for i, side := range sides {
		if _, notVersion := parseVersion(side); notVersion != nil {
			entries[i], err = scratch.add(side)
			names[i], withFile = side, true
		} else {
			entries[i], err = r.version(subject, side, true)
			names[i] = fmt.Sprintf("%s version %d", subject, entries[i].Version)
		}
		if err != nil {
			return names, texts, err
		}
	}
	for i, entry := range entries {
		var text strings.Builder
		text.WriteString(readableSchema(entry.Schema))
		if !withFile && (len(entry.References) > 0 || entry.Metadata != nil || entry.RuleSet != nil) {
			err = errors.Join(err, writeIndented(&text, registry.Schema{References: entry.References, Metadata: entry.Metadata, RuleSet: entry.RuleSet}))
		}
		texts[i] = text.String()
	}
	return names, texts, err
}
