// Package catalog holds the streams, tables and types that statements have defined,
// and what depends on each.
//
// A Catalog has no lock. Its entries are never changed, so a statement can work on a
// Clone, which is cheap, and publish it once it has succeeded.
package catalog

import (
	"maps"
	"slices"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Catalog is a set of definitions. Streams and tables share one namespace; types have another.
type Catalog struct {
	sources map[string]*Source
	types   map[string]row.Type
	inserts map[string]Insert
}

// Insert is what a running INSERT INTO … SELECT reads and writes.
type Insert struct {
	Target string
	Inputs []string
}

// New returns an empty catalogue.
func New() *Catalog {
	return &Catalog{map[string]*Source{}, map[string]row.Type{}, map[string]Insert{}}
}

// Clone returns a catalogue that can be changed without affecting c.
func (c *Catalog) Clone() *Catalog {
	return &Catalog{maps.Clone(c.sources), maps.Clone(c.types), maps.Clone(c.inserts)}
}

// Source returns the stream or table with exactly this name, or nil.
func (c *Catalog) Source(name string) *Source { return c.sources[name] }

// SourceNames returns the names of all streams and tables, sorted.
func (c *Catalog) SourceNames() []string { return slices.Sorted(maps.Keys(c.sources)) }

// Sources returns all streams and tables, sorted by name.
func (c *Catalog) Sources() []*Source {
	sources := make([]*Source, 0, len(c.sources))
	for _, name := range c.SourceNames() {
		sources = append(sources, c.sources[name])
	}
	return sources
}

// OnTopic returns the streams and tables that use a topic, sorted by name.
func (c *Catalog) OnTopic(topic string) []*Source {
	return slices.DeleteFunc(c.Sources(), func(s *Source) bool { return s.Topic.Name != topic })
}

// Put adds a source, or replaces the one of the same name.
func (c *Catalog) Put(source *Source) { c.sources[source.Name] = source }

// Drop removes a source. The caller has checked its Dependents.
func (c *Catalog) Drop(name string) { delete(c.sources, name) }

// Type returns the type that CREATE TYPE gave this name.
func (c *Catalog) Type(name string) (row.Type, bool) {
	t, ok := c.types[name]
	return t, ok
}

// TypeNames returns the names of all defined types, sorted.
func (c *Catalog) TypeNames() []string { return slices.Sorted(maps.Keys(c.types)) }

// PutType defines a type.
func (c *Catalog) PutType(name string, t row.Type) { c.types[name] = t }

// DropType removes a type. Sources that used it keep its expansion.
func (c *Catalog) DropType(name string) { delete(c.types, name) }

// PutInsert records a running INSERT INTO … SELECT.
func (c *Catalog) PutInsert(queryID string, insert Insert) { c.inserts[queryID] = insert }

// DropInsert forgets a terminated INSERT INTO … SELECT.
func (c *Catalog) DropInsert(queryID string) { delete(c.inserts, queryID) }

// Dependents is what keeps a source from being dropped. Each list is sorted.
type Dependents struct {
	Derived          []string // streams and tables made from it
	Readers, Writers []string // ids of INSERT INTO queries
}

// Dependents returns what depends on the named source.
func (c *Catalog) Dependents(name string) Dependents {
	var d Dependents
	for _, source := range c.Sources() {
		if source.Name != name && slices.Contains(source.Inputs, name) {
			d.Derived = append(d.Derived, source.Name)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(c.inserts)) {
		if slices.Contains(c.inserts[id].Inputs, name) {
			d.Readers = append(d.Readers, id)
		}
		if c.inserts[id].Target == name {
			d.Writers = append(d.Writers, id)
		}
	}
	return d
}
