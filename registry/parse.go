package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
)

func (r *Registry) language(name string) (format.Language, error) {
	for _, language := range r.options.Languages {
		if language.Name() == name {
			return language, nil
		}
	}
	advice := "use one of " + strings.Join(r.Types(), ", ")
	if name == format.Avro || name == format.JSONSchema || name == format.Protobuf {
		advice = "this registry was started without that language; pass it in, or " + advice
	}
	return nil, errorf(InvalidSchema, "Invalid schema type %s: %s.", name, advice)
}

// parse reads a schema whose references are pinned.
func (r *Registry) parse(context string, schema Schema, opts format.ParseOptions) (format.Schema, error) {
	language, err := r.language(schema.Type)
	if err != nil {
		return nil, err
	}
	source, err := r.source(context, schema)
	if err != nil {
		return nil, err
	}
	parsed, err := language.Parse(source, opts)
	if err != nil {
		return nil, errorf(InvalidSchema, "Invalid schema of type %s: %v", schema.Type, err)
	}
	return parsed, nil
}

// source gathers the text of all that a schema refers to, depth first. Of two references
// with one name, the first wins.
func (s *state) source(context string, schema Schema) (format.Source, error) {
	source := format.Source{Text: schema.Text}
	seen := map[string]bool{}
	var visit func(referrer subjectName, refs []Reference, depth int) error
	visit = func(referrer subjectName, refs []Reference, depth int) error {
		for _, ref := range refs {
			if seen[ref.Name] {
				continue
			}
			seen[ref.Name] = true
			if depth > MaxReferenceDepth || len(seen) > MaxReferences {
				return errorf(InvalidSchema, "Invalid schema: reference '%s' is past the limit of %d references, nested %d deep. Inline some of them.",
					ref.Name, MaxReferences, MaxReferenceDepth)
			}
			name := referrer.sibling(ref.Subject)
			target := s.subjects[name].version(ref.Version)
			if target == nil {
				return missingReference(ref, name)
			}
			if err := visit(name, target.References, depth+1); err != nil {
				return err
			}
			source.References = append(source.References, format.Reference{Name: ref.Name, Text: target.Text})
		}
		return nil
	}
	err := visit(subjectName{context: context}, schema.References, 1)
	return source, err
}

func missingReference(ref Reference, target subjectName) error {
	return errorf(InvalidSchema, "Invalid schema: reference '%s' names %s, which does not exist or is deleted. Register that first.",
		ref.Name, SubjectVersion{target.String(), ref.Version})
}

// pin returns the references of a new schema, with Latest replaced by a number.
func (s *state) pin(referrer subjectName, refs []Reference, show Visibility, normalize bool) ([]Reference, error) {
	refs = slices.Clone(refs)
	for i, ref := range refs {
		if ref.Name == "" || ref.Subject == "" || ref.Version == 0 {
			return nil, errorf(InvalidSchema, "Invalid schema: references[%d] needs a name, a subject and a version.", i)
		}
		name := referrer.sibling(ref.Subject)
		target := s.subjects[name].version(ref.Version)
		if target == nil || !show.shows(target) {
			return nil, missingReference(ref, name)
		}
		refs[i].Version = target.number
	}
	if normalize {
		slices.SortFunc(refs, func(a, b Reference) int {
			return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Name, b.Name))
		})
		refs = slices.Compact(refs)
	}
	return refs, nil
}

// parseStored returns a stored schema in parsed form. The caller holds mu or writing.
func (r *Registry) parseStored(c *content) (format.Schema, error) {
	if parsed := c.parsed.Load(); parsed != nil {
		return *parsed, nil
	}
	parsed, err := r.parse(c.context, c.Schema, format.ParseOptions{})
	if err != nil {
		return nil, fmt.Errorf("stored schema %d: %w", c.id, err)
	}
	r.parsed.keep(c, parsed)
	return parsed, nil
}

// parsedCache bounds the memory in parsed schemas, by forgetting the oldest.
type parsedCache struct {
	mu    sync.Mutex
	queue []*content
	bytes int // of their texts; the parsed forms take some ten times that
}

const parsedCacheBytes = 2 * MaxRecordBytes

func (p *parsedCache) keep(c *content, parsed format.Schema) {
	if !c.parsed.CompareAndSwap(nil, &parsed) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, c)
	for p.bytes += len(c.Text); p.bytes > parsedCacheBytes; p.queue = p.queue[1:] {
		p.queue[0].parsed.Store(nil)
		p.bytes -= len(p.queue[0].Text)
	}
}

// Render returns an entry's text in a named format, such as "resolved" or "serialized".
// An unknown format gives the stored text.
func (r *Registry) Render(entry Entry, formatName string) (string, error) {
	if formatName == "" {
		return entry.Text, nil
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	parsed, err := r.parseStored(entry.content)
	if err != nil {
		return "", err
	}
	text, err := parsed.Render(formatName)
	if err != nil {
		return "", errorf(InvalidSchema, "Schema %d cannot be written in format %s: %v", entry.ID, formatName, err)
	}
	return text, nil
}
