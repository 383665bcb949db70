package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/brooklet-dev/brooklet/registry"
)

// archiveFormat is the version of Archive's layout.
const archiveFormat = 1

// Archive is a whole registry, as `brooklet schemas export` writes it in JSON.
type Archive struct {
	Format  int              `json:"brookletSchemas"`
	Schemas []registry.Entry `json:"schemas"`
	// Configs and Modes are by subject or context; "" is the default context.
	Configs map[string]registry.Config `json:"configs,omitempty"`
	Modes   map[string]registry.Mode   `json:"modes,omitempty"`
}

// Export reads every version, soft-deleted ones too, and every config and mode that the
// interface lets a client find: those of subjects, contexts and aliases.
func (c *Client) Export(ctx context.Context) (*Archive, error) {
	archive := &Archive{Format: archiveFormat, Schemas: []registry.Entry{}, Configs: map[string]registry.Config{}, Modes: map[string]registry.Mode{}}
	subjects, err := c.Subjects(ctx, true)
	if err != nil {
		return nil, err
	}
	for _, subject := range subjects {
		entries, err := c.exportSubject(ctx, subject)
		if err != nil {
			return nil, fmt.Errorf("subject %s: %w", subject, err)
		}
		archive.Schemas = append(archive.Schemas, entries...)
	}
	others, err := c.otherScopes(ctx)
	if err != nil {
		return nil, err
	}
	for _, scope := range append(others, subjects...) {
		config, err := c.Config(ctx, scope, false)
		if err == nil {
			archive.Configs[scope] = config
		} else if !notFound(err) {
			return nil, fmt.Errorf("the config of %q: %w", scope, err)
		}
		mode, err := c.mode(ctx, scope)
		if err != nil {
			return nil, fmt.Errorf("the mode of %q: %w", scope, err)
		}
		if mode != "" {
			archive.Modes[scope] = mode
		}
	}
	return archive, nil
}

func (c *Client) exportSubject(ctx context.Context, subject string) ([]registry.Entry, error) {
	all, err := c.Versions(ctx, subject, true)
	if err != nil {
		return nil, err
	}
	// Not every registry marks the entries that are deleted.
	live, err := c.Versions(ctx, subject, false)
	if err != nil && !notFound(err) {
		return nil, err
	}
	slices.Sort(live)
	entries := make([]registry.Entry, len(all))
	for i, version := range slices.Sorted(slices.Values(all)) {
		if entries[i], err = c.Version(ctx, subject, version, true); err != nil {
			return nil, err
		}
		_, isLive := slices.BinarySearch(live, version)
		entries[i].Subject, entries[i].Deleted, entries[i].Timestamp = subject, !isLive, 0
	}
	return entries, nil
}

// otherScopes lists what can have a config without being a subject. A registry that lacks
// a route has none of that kind.
func (c *Client) otherScopes(ctx context.Context) ([]string, error) {
	scopes := []string{""}
	var contexts []string
	if err := c.do(ctx, http.MethodGet, "/contexts", nil, &contexts); notFound(err) {
		return scopes, nil
	} else if err != nil {
		return nil, err
	}
	for _, context := range append(contexts, "__GLOBAL") {
		if context != "." {
			scopes = append(scopes, registry.Qualify(context, ""))
		}
	}
	const pageSize = 1000
	for offset := 0; ; offset += pageSize {
		var page []struct{ Aliases []string }
		err := c.do(ctx, http.MethodGet, "/schemas", nil, &page, "aliases", "true", "latestOnly", "true",
			"subjectPrefix", registry.AllContexts, "offset", strconv.Itoa(offset), "limit", strconv.Itoa(pageSize))
		if err != nil && !notFound(err) {
			return nil, err
		}
		for _, entry := range page {
			scopes = append(scopes, entry.Aliases...)
		}
		if len(page) != pageSize {
			return scopes, nil
		}
	}
}

// Import adds an archive to the registry, keeping its ids and versions. It stops at an id
// or a version that holds another schema there. After any failure it can be run again.
func (c *Client) Import(ctx context.Context, archive *Archive) (err error) {
	entries, err := archive.ordered()
	if err != nil {
		return err
	}
	// Each subject is in IMPORT mode meanwhile, and gets its mode back whatever happens.
	modes := map[string]registry.Mode{}
	defer func() {
		if err == nil {
			maps.Copy(modes, archive.Modes)
		}
		for _, scope := range slices.Sorted(maps.Keys(modes)) {
			if failure := c.setMode(context.WithoutCancel(ctx), scope, modes[scope]); failure != nil && !notFound(failure) {
				err = errors.Join(err, fmt.Errorf("set the mode of %q, and of the subjects after it, which stay in IMPORT mode: %w", scope, failure))
				return
			}
		}
	}()
	for _, entry := range entries {
		if err := c.importEntry(ctx, entry, modes); err != nil {
			return fmt.Errorf("%s: %w", place(entry), err)
		}
	}
	// A version can be deleted only after those that refer to it.
	for _, entry := range slices.Backward(entries) {
		if !entry.Deleted {
			continue
		}
		if _, err := c.DeleteVersion(ctx, entry.Subject, entry.Version, false); err != nil {
			return fmt.Errorf("soft-delete %s: %w", place(entry), err)
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(archive.Configs)) {
		if current, err := c.Config(ctx, scope, false); err == nil && reflect.DeepEqual(current, archive.Configs[scope]) {
			continue
		}
		if err := c.UpdateConfig(ctx, scope, archive.Configs[scope]); err != nil {
			return fmt.Errorf("the config of %q: %w", scope, err)
		}
	}
	return nil
}

// importEntry notes in modes the mode that it takes from the entry's subject.
func (c *Client) importEntry(ctx context.Context, entry registry.Entry, modes map[string]registry.Mode) error {
	if _, importing := modes[entry.Subject]; !importing {
		previous, err := c.mode(ctx, entry.Subject)
		if err != nil {
			return err
		}
		if err := c.setMode(ctx, entry.Subject, registry.Import); err != nil {
			return err
		}
		modes[entry.Subject] = previous
	}
	var stored registry.Entry
	req := registry.Request{Schema: entry.Schema, ID: &entry.ID, Version: entry.Version}
	if err := c.do(ctx, http.MethodPost, under("/subjects", entry.Subject)+"/versions", req, &stored); err != nil {
		return err
	}
	if stored.ID != entry.ID {
		return fmt.Errorf("the registry gave it id %d in place of %d, so existing records would not be readable: import into an empty registry", stored.ID, entry.ID)
	}
	return nil
}

func place(entry registry.Entry) registry.SubjectVersion {
	return registry.SubjectVersion{Subject: entry.Subject, Version: entry.Version}
}

// ordered checks the archive, and returns its entries, each after those that it refers to.
func (a *Archive) ordered() ([]registry.Entry, error) {
	if a.Format != archiveFormat {
		return nil, fmt.Errorf(`this is no export that this brooklet can read: it lacks "brookletSchemas": %d`, archiveFormat)
	}
	waiting := make(map[registry.SubjectVersion]registry.Entry, len(a.Schemas))
	for i, entry := range a.Schemas {
		if entry.Subject == "" || entry.Version < 1 || entry.ID < 0 || entry.Text == "" {
			return nil, fmt.Errorf("schemas[%d] needs a subject, a version, an id and a schema", i)
		}
		if _, repeated := waiting[place(entry)]; repeated {
			return nil, fmt.Errorf("schemas[%d] repeats %s: remove one of the two", i, place(entry))
		}
		waiting[place(entry)] = entry
	}
	var ordered []registry.Entry
	var visit func(registry.SubjectVersion)
	visit = func(next registry.SubjectVersion) {
		entry, found := waiting[next]
		if !found {
			return
		}
		delete(waiting, next)
		for _, ref := range entry.References {
			visit(ref.Target(entry.Subject))
		}
		ordered = append(ordered, entry)
	}
	for _, entry := range a.Schemas {
		visit(place(entry))
	}
	return ordered, nil
}
