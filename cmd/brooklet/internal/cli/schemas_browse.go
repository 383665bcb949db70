package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/brooklet-dev/brooklet/registry"
)

// listRequests is how many requests a listing has under way at once.
const listRequests = 8

func newSchemasList() *cobra.Command {
	cmd := &cobra.Command{Use: "list [SUBJECT]", Short: "List the latest version of each subject, or all versions of one"}
	deleted := cmd.Flags().Bool("deleted", false, "also list what is soft-deleted")
	return schemasSubcommand(cmd, 0, 1, func(r schemasRun, args []string) error {
		entries, err := r.listed(args, *deleted)
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(listRequests)
		for i := range entries {
			group.Go(func() error { return r.fillIn(&entries[i], *deleted) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		return r.printEntries(entries)
	})
}

// listed returns entries that have only their subject and version.
func (r schemasRun) listed(args []string, deleted bool) (entries []registry.Entry, err error) {
	if len(args) == 0 {
		subjects, err := r.client.Subjects(r.Context(), deleted)
		for _, subject := range subjects {
			entries = append(entries, registry.Entry{Subject: subject, Version: registry.Latest})
		}
		return entries, err
	}
	versions, err := r.client.Versions(r.Context(), args[0], deleted)
	for _, version := range versions {
		entries = append(entries, registry.Entry{Subject: args[0], Version: version})
	}
	return entries, err
}

func (r schemasRun) fillIn(entry *registry.Entry, deleted bool) (err error) {
	if deleted && entry.Version == registry.Latest { // to a registry, latest is always a live version
		versions, err := r.client.Versions(r.Context(), entry.Subject, true)
		if err != nil {
			return err
		}
		entry.Version = slices.Max(append(versions, registry.Latest))
	}
	*entry, err = r.client.Version(r.Context(), entry.Subject, entry.Version, deleted)
	return err
}

func (r schemasRun) printEntries(entries []registry.Entry) error {
	if len(entries) == 0 {
		r.PrintErrln("There are no schemas yet. Add one with: brooklet schemas register SUBJECT FILE")
		return nil
	}
	width := len("SUBJECT")
	for _, entry := range entries {
		width = max(width, runewidth.StringWidth(entry.Subject))
	}
	const line = "%s  %7v  %6v  %s"
	if !r.json {
		fmt.Fprintf(r.OutOrStdout(), line+"\n", runewidth.FillRight("SUBJECT", width), "VERSION", "ID", "TYPE")
	}
	for _, entry := range entries {
		kind := entry.Type
		if entry.Deleted {
			kind += " (deleted)"
		}
		if err := r.result(entry, line, runewidth.FillRight(entry.Subject, width), entry.Version, entry.ID, kind); err != nil {
			return err
		}
	}
	return nil
}

func newSchemasGet() *cobra.Command {
	cmd := &cobra.Command{
		Use: "get {SUBJECT [VERSION] | --id N}", Short: "Print a schema",
		Example: "  brooklet schemas get orders-value > orders-value.avsc\n  brooklet schemas get --id 7 --output json",
	}
	id := cmd.Flags().Int("id", 0, "get the schema with this `id`")
	deleted := cmd.Flags().Bool("deleted", false, "get a version even if it is soft-deleted")
	return schemasSubcommand(cmd, 0, 2, func(r schemasRun, args []string) (err error) {
		var entry registry.Entry
		switch byID := cmd.Flags().Changed("id"); {
		case byID == (len(args) > 0):
			return usageError("name a subject, or give --id, but not both")
		case byID:
			entry, err = r.client.ByID(r.Context(), *id)
		default:
			entry, err = r.version(args[0], append(args, "latest")[1], *deleted)
		}
		if err != nil {
			return err
		}
		return r.result(entry, "%s", strings.TrimSuffix(readableSchema(entry.Schema), "\n"))
	})
}

func (r schemasRun) version(subject, text string, deleted bool) (registry.Entry, error) {
	version, err := parseVersion(text)
	if err != nil {
		return registry.Entry{}, err
	}
	return r.client.Version(r.Context(), subject, version, deleted)
}
