package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Definition is the outcome of a CREATE STREAM or CREATE TABLE. UseTopic completes it.
type Definition struct {
	Source *catalog.Source
	// Exists is set if IF NOT EXISTS met a taken name. Source is then the existing one, and nothing is to be done.
	Exists bool
	// Replaces is the definition that OR REPLACE supersedes.
	Replaces *catalog.Source
	// Query is set for CREATE … AS SELECT.
	Query *Query

	with        *properties
	trustsTopic bool
}

// Define analyses a CREATE STREAM or CREATE TABLE that declares a source over a topic.
func (p *Planner) Define(ctx context.Context, s *syntax.CreateSource) (*Definition, error) {
	if s.OrReplace && s.ReadOnly {
		return nil, diag.At(s.Name.Span, "a SOURCE %s cannot be made with OR REPLACE", s.Kind).Hint("drop the old definition first")
	}
	d, err := p.claimName(s.Name, s.OrReplace, s.IfNotExists)
	if err != nil || d.Exists {
		return d, err
	}
	source := &catalog.Source{Name: s.Name.Name, Table: s.Kind == syntax.Table, ReadOnly: s.ReadOnly}
	w := readProperties(s.With, s.Name.Span, sourceProperties())
	d.Source, d.with = source, w
	setWindow(source, w)
	setTopic(source, w, catalog.Topic{})
	setFormats(source, w, p.defaultSpec(defaultKeyFormat, serde.Kafka), p.defaultSpec(defaultValueFormat, ""))
	source.Connector = w.text(w.either("SOURCE_CONNECTOR", "SOURCED_BY_CONNECTOR"))
	if w.err != nil {
		return nil, w.err
	}
	if err := checkKeyConstraints(s); err != nil {
		return nil, err
	}
	if err := p.declare(source, s.Columns); err != nil {
		return nil, err
	}
	if err := p.inferColumns(ctx, source, w); err != nil {
		return nil, err
	}
	if err := checkShape(source, s.Name.Span); err != nil {
		return nil, err
	}
	if d.Replaces != nil {
		source.Inputs, source.QueryID = d.Replaces.Inputs, d.Replaces.QueryID // a query that fills it goes on
	}
	return d, p.finish(d)
}

// claimName starts a definition, and deals with a name that is taken.
func (p *Planner) claimName(name syntax.Ident, orReplace, ifNotExists bool) (*Definition, error) {
	existing := p.Catalog.Source(name.Name)
	switch {
	case orReplace && !p.enabled(replaceEnabled, true):
		return nil, diag.At(name.Span, "CREATE OR REPLACE is turned off").Hint("SET '%s'='true'", replaceEnabled)
	case existing != nil && ifNotExists:
		return &Definition{Source: existing, Exists: true}, nil
	case existing != nil && !orReplace:
		return nil, diag.At(name.Span, "there is already a %s %s", existing.Kind(), existing.Name).
			Hint("use another name, drop it first, or write CREATE OR REPLACE or IF NOT EXISTS")
	}
	return &Definition{Replaces: existing, trustsTopic: p.enabled(TrustTopics, false)}, nil
}

// finish applies the properties that depend on the columns.
func (p *Planner) finish(d *Definition) error {
	if setTimestamp(d.Source, d.with); d.with.err != nil {
		return d.with.err
	}
	if err := p.settleFormats(d.Source, d.with); err != nil || d.Replaces == nil {
		return err
	}
	return checkReplacement(d.Replaces, d.Source, d.with.subject)
}

func checkKeyConstraints(s *syntax.CreateSource) error {
	for _, def := range s.Columns {
		if def.Constraint == syntax.Key && s.Kind == syntax.Table {
			return diag.At(def.Span, "a table's key is a PRIMARY KEY, since it identifies a row").Hint("write PRIMARY KEY instead of KEY")
		}
		if def.Constraint == syntax.PrimaryKey && s.Kind == syntax.Stream {
			return diag.At(def.Span, "a stream has no PRIMARY KEY, since many records may share a key").Hint("write KEY instead, or create a TABLE")
		}
	}
	return nil
}

// Columns resolves a list of column definitions, without asking whether a source may declare them.
func (p *Planner) Columns(defs []*syntax.ColumnDef) ([]catalog.Column, error) {
	roles := map[syntax.Constraint]catalog.Role{
		syntax.Key: catalog.InKey, syntax.PrimaryKey: catalog.InKey, syntax.Headers: catalog.AllHeaders, syntax.Header: catalog.OneHeader,
	}
	var columns []catalog.Column
	for _, def := range defs {
		t, err := p.Type(def.Type)
		if err != nil {
			return nil, err
		}
		columns = append(columns, catalog.Column{Field: row.Field{Name: def.Name.Name, Type: t}, Role: roles[def.Constraint], HeaderKey: def.HeaderKey})
	}
	return columns, nil
}

// declare adds columns to a source that is not yet in a catalogue.
func (p *Planner) declare(source *catalog.Source, defs []*syntax.ColumnDef) error {
	added, err := p.Columns(defs)
	if err != nil {
		return err
	}
	columns := slices.Concat(source.Columns, added)
	for i, column := range added {
		if err := checkColumn(column, columns[:len(source.Columns)+i], defs[i].Span); err != nil {
			return err
		}
	}
	source.SetColumns(columns)
	return nil
}

func checkColumn(column catalog.Column, earlier []catalog.Column, at diag.Span) error {
	if isReserved(column.Name) {
		return diag.At(at, "%s is reserved for a pseudo-column, which every source has", column.Name).Hint("leave it out, or choose another name")
	}
	for _, other := range earlier {
		switch {
		case other.Name == column.Name:
			return diag.At(at, "there is already a column %s", column.Name).Hint("each column, in the key or the value, needs a name of its own")
		case other.Role == catalog.AllHeaders && column.Header():
			return diag.At(at, "%s already holds all the headers", other.Name).Hint("declare one HEADERS column, or several HEADER('key') columns")
		case other.Role == catalog.OneHeader && column.Role == catalog.OneHeader && other.HeaderKey == column.HeaderKey:
			return diag.At(at, "%s already holds the header %s", other.Name, syntax.QuoteString(other.HeaderKey)).Hint("remove one of them")
		}
	}
	switch {
	case column.Role == catalog.AllHeaders && !column.Type.Equal(headersType()):
		return diag.At(at, "a HEADERS column cannot be of type %s", column.Type).Hint("declare it as ARRAY<STRUCT<KEY STRING, VALUE BYTES>>")
	case column.Role == catalog.OneHeader && column.Type.Kind != row.Bytes:
		return diag.At(at, "a HEADER column cannot be of type %s", column.Type).Hint("declare it as BYTES, and convert it in a query with FROM_BYTES")
	case column.Role == catalog.InKey:
		return checkKeyType(column.Name, column.Type, at)
	}
	return nil
}

// inferColumns adds the key columns, and the value columns, that the statement leaves to the registry.
func (p *Planner) inferColumns(ctx context.Context, source *catalog.Source, w *properties) error {
	key, err := p.infer(ctx, source.Key, w)
	keyless := !source.Table && len(source.Value.Columns) > 0 && source.Key.SchemaID == 0 && errors.Is(err, serde.ErrNotFound)
	if err != nil && !keyless {
		return err
	}
	value, err := p.infer(ctx, source.Value, w)
	if err != nil {
		return err
	}
	columns := slices.Clone(source.Columns)
	for i, field := range slices.Concat(key, value) {
		column, position := catalog.Column{Field: field}, len(columns)
		if i < len(key) {
			column.Role, position = catalog.InKey, i
		}
		if err := checkColumn(column, columns, w.subject); err != nil {
			return diag.At(w.subject, "the registered schema does not fit: %s", diag.From(err, w.subject).Message).
				Hint("list the columns yourself, and leave that one out or rename the key column")
		}
		columns = slices.Insert(columns, position, column)
	}
	source.SetColumns(columns)
	return nil
}

func checkShape(source *catalog.Source, at diag.Span) error {
	switch {
	case len(source.Columns) == 0:
		return diag.At(at, "%s has no columns, and the %s format has no schema to take them from", source.Name, source.Value.Format).
			Hint("list them after the name, as in (id INT, name STRING)")
	case source.Table && len(source.Key.Columns) == 0:
		return diag.At(at, "the table %s has no PRIMARY KEY", source.Name).
			Hint("mark the column that is in the record's key, as in (id INT PRIMARY KEY); value columns can still be inferred")
	case source.Windowed() && len(source.Key.Columns) == 0:
		return diag.At(at, "%s is windowed, but has no key column, and a window is part of a key", source.Name).Hint("mark one with KEY")
	}
	return checkWidth(lists.Map(source.Columns, func(c catalog.Column) row.Type { return c.Type }), at)
}

// checkWidth bounds a row, whose columns may come from a schema or a star as well as from a list.
func checkWidth(columns []row.Type, at diag.Span) error {
	if len(columns) > syntax.MaxColumns {
		return diag.At(at, "there would be %d columns, and the limit is %d", len(columns), syntax.MaxColumns).Hint("list the columns that you need")
	}
	return expr.CheckSize(at, row.StructType(lists.Map(columns, func(t row.Type) row.Field { return row.Field{Type: t} })...))
}

// Alter returns the definition that ALTER … ADD COLUMN leaves.
func (p *Planner) Alter(s *syntax.AlterSource) (*catalog.Source, error) {
	old, err := p.sourceOfKind(s.Name, s.Kind, "ALTER")
	switch {
	case err != nil:
		return nil, err
	case old.ReadOnly:
		return nil, diag.At(s.Name.Span, "%s is a SOURCE %s, which cannot be altered", old.Name, s.Kind).Hint("drop it, and create it again")
	case old.Derived():
		return nil, diag.At(s.Name.Span, "the columns of %s come from its query", old.Name).
			Hint("add the column to the query, with CREATE OR REPLACE %s … AS SELECT", s.Kind)
	case old.WrapStated && !old.Value.Wrapped:
		return nil, diag.At(s.Name.Span, "the value of %s is one bare column, so it has no room for another", old.Name).Hint("create a new %s", old.Kind())
	}
	altered := *old
	if err := p.declare(&altered, s.Add); err != nil {
		return nil, err
	}
	if err := checkShape(&altered, s.Name.Span); err != nil {
		return nil, err
	}
	return &altered, p.checkFormats(&altered, &properties{subject: s.Add[0].Span})
}

// Drop returns the source that a DROP removes, or nil if IF EXISTS finds none.
func (p *Planner) Drop(s *syntax.DropSource) (*catalog.Source, error) {
	if s.IfExists && p.Catalog.Source(s.Name.Name) == nil {
		return nil, nil
	}
	source, err := p.sourceOfKind(s.Name, s.Kind, "DROP")
	if err != nil {
		return nil, err
	}
	at, dependents := s.Name.Span, p.Catalog.Dependents(source.Name)
	if derived := dependents.Derived; derived != nil {
		return nil, diag.At(at, "%s cannot be dropped while queries read it to fill %s", source.Name, listed(derived, "and")).
			Hint("drop %s first, which also stops the queries", listed(derived, "and"))
	}
	if queries := slices.Concat(dependents.Readers, dependents.Writers); queries != nil {
		return nil, diag.At(at, "%s cannot be dropped while INSERT INTO queries read or write it: %s", source.Name, listed(queries, "and")).
			Hint("stop them first, as in TERMINATE %s", queries[0])
	}
	if !s.DeleteTopic {
		return source, nil
	}
	if source.ReadOnly {
		return nil, diag.At(at, "%s is a SOURCE %s, whose topic is read-only", source.Name, s.Kind).Hint("leave out DELETE TOPIC")
	}
	for _, other := range p.Catalog.OnTopic(source.Topic.Name) {
		if other != source {
			return nil, diag.At(at, "the topic %s cannot be deleted while the %s %s uses it", syntax.QuoteString(source.Topic.Name), other.Kind(), other.Name).
				Hint("drop %s first, or leave out DELETE TOPIC", other.Name)
		}
	}
	return source, nil
}
