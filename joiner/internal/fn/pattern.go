package fn

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Pattern is the set of types that a parameter takes, or that a result may have.
type Pattern struct {
	form   form
	kind   row.Kind    // of a concrete pattern; DECIMAL stands for every precision and scale
	name   string      // of a variable
	parts  []Pattern   // an element; a key and a value; a lambda's parameters and result
	fields []row.Field // of a STRUCT
}

type form uint8

const (
	concrete form = iota
	variable      // every use in one call is the identical type
	anything
	timeUnit
	lambda
)

// PatternOf returns the pattern of one type.
func PatternOf(t row.Type) Pattern {
	p := Pattern{kind: t.Kind, fields: t.Fields}
	for _, part := range typeParts(t) {
		p.parts = append(p.parts, PatternOf(part))
	}
	return p
}

func typeParts(t row.Type) []row.Type {
	switch t.Kind {
	case row.Array:
		return []row.Type{*t.Elem}
	case row.Map:
		return []row.Type{*t.Key, *t.Elem}
	}
	return nil
}

func containerOf(kind row.Kind, parts []row.Type) row.Type {
	if kind == row.Array {
		return row.ArrayType(parts[0])
	}
	return row.MapType(parts[0], parts[1])
}

// String returns the pattern as DESCRIBE FUNCTION shows it.
func (p Pattern) String() string {
	parts := make([]string, len(p.parts))
	for i, part := range p.parts {
		parts[i] = part.String()
	}
	switch {
	case p.form == lambda:
		last := len(parts) - 1
		return "(" + strings.Join(parts[:last], ", ") + ") => " + parts[last]
	case p.form != concrete:
		return p.name
	case len(parts) > 0:
		return p.kind.String() + "<" + strings.Join(parts, ", ") + ">"
	case p.fields != nil:
		return row.StructType(p.fields...).String()
	case p.kind == row.Int:
		return "INT"
	}
	return p.kind.String()
}

func (p Pattern) generic() bool {
	return p.form == variable || slices.ContainsFunc(p.parts, Pattern.generic)
}

// bindings are the types that one call gives to variables.
type bindings map[string]row.Type

// match returns the type that an argument of type t has to be cast to, if p takes it.
func (p Pattern) match(t row.Type, bound bindings, widen bool) (row.Type, bool) {
	switch {
	case p.form == timeUnit || p.form == lambda:
		return t, false
	case p.form == anything || t.Kind == row.Null:
		return t, true
	case p.form == variable:
		if earlier, ok := bound[p.name]; ok {
			return t, earlier.Equal(t)
		}
		bound[p.name] = t
		return t, true
	case p.kind == row.Struct:
		return t, t.Kind == row.Struct && row.EqualFields(p.fields, t.Fields)
	case p.kind == t.Kind && t.Kind.Container():
		parts := typeParts(t)
		for i := range parts {
			var ok bool
			if parts[i], ok = p.parts[i].match(parts[i], bound, widen); !ok {
				return t, false
			}
		}
		return containerOf(t.Kind, parts), true
	case p.kind == t.Kind:
		return t, true
	case !widen || !Widens(t.Kind, p.kind):
		return t, false
	case p.kind == row.Decimal:
		return value.AsDecimalType(t), true
	}
	return p.kind.Type(), true
}

// Widens reports whether a value of one kind converts to another without a CAST.
func Widens(from, to row.Kind) bool {
	return from.Numeric() && to.Numeric() && from <= to || from == row.String && (to.Temporal() || to == row.Bytes)
}

// resolve returns the type that p stands for, if each of its variables is bound.
func (p Pattern) resolve(bound bindings) (row.Type, bool) {
	if p.form == variable {
		t, ok := bound[p.name]
		return t, ok
	}
	if len(p.parts) == 0 {
		return row.Type{Kind: p.kind, Fields: p.fields}, true
	}
	parts, ok := resolveAll(p.parts, bound)
	if !ok {
		return row.Type{}, false
	}
	return containerOf(p.kind, parts), true
}

func resolveAll(patterns []Pattern, bound bindings) ([]row.Type, bool) {
	types := make([]row.Type, len(patterns))
	for i, p := range patterns {
		var ok bool
		if types[i], ok = p.resolve(bound); !ok {
			return nil, false
		}
	}
	return types, true
}
