package jsonschema

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Names that Kafka Connect gives to its types, which ksqlDB inherits.
const (
	connectTitle     = "org.apache.kafka.connect.data."
	connectPrecision = "connect.decimal.precision"
	connectBranch    = "io.confluent.connect.json.OneOf.field."
	defaultPrecision = 64 // ksqlDB's, for a decimal that states none
)

// form is a schema as Kafka Connect sees it, one level deep.
type form struct {
	typ      row.Type // only the kind of a container; Null if SQL has no type for it
	origin   *node    // of a container: the one schema behind all its nullable forms
	nullable bool
	elem     *node   // ARRAY, MAP
	fields   []field // STRUCT
	union    bool    // a STRUCT with a field for each branch, whose JSON is the bare value
	pairs    bool    // a MAP whose JSON is an array of {"key":…,"value":…}
}

type field struct {
	name string
	*node
	required bool
}

func (f *form) fieldNames() []string {
	names := make([]string, len(f.fields))
	for i, field := range f.fields {
		names[i] = field.name
	}
	return names
}

func (n *node) form() *form {
	n = n.resolved()
	n.formOnce.Do(func() {
		steps := 0
		f := n.deriveForm(&steps)
		n.formed = &f
	})
	return n.formed
}

// maxFormSteps ends combinators that hold each other in a circle, or in a great many ways.
const maxFormSteps = 1000

func (n *node) deriveForm(steps *int) form {
	n = n.resolved()
	if *steps++; *steps > maxFormSteps {
		return form{}
	}
	switch n.kind {
	case anyKind, nullKind:
		return form{nullable: true}
	case booleanKind:
		return form{typ: row.Boolean.Type()}
	case stringKind, numberKind:
		return form{typ: n.scalarType()}
	case enumKind:
		return n.enumForm()
	case objectKind:
		return n.objectForm()
	case arrayKind:
		return n.arrayForm()
	case combinedKind:
		if n.combinator == "allOf" {
			return n.mergedForm(steps)
		}
		return n.unionForm(steps)
	}
	return form{}
}

func (n *node) scalarType() row.Type {
	title, connectType := n.source.Get("title").Str(), n.source.Get("connect.type").Str()
	switch {
	case title == connectTitle+"Decimal":
		parameter := func(name string) int {
			v, _ := strconv.Atoi(cmp.Or(n.source.Get("connect.parameters").Get(name), jsontree.Null()).Text)
			return min(max(v, 0), format.MaxNumberLength)
		}
		return row.DecimalType(cmp.Or(parameter(connectPrecision), defaultPrecision), parameter("scale"))
	case n.kind == stringKind && connectType == "bytes":
		return row.Bytes.Type()
	case n.kind == stringKind:
		return row.String.Type()
	case title == connectTitle+"Timestamp":
		return row.Timestamp.Type()
	case title == connectTitle+"Date":
		return row.Date.Type()
	case title == connectTitle+"Time":
		return row.Time.Type()
	}
	switch connectType {
	case "int8", "int16", "int32":
		return row.Int.Type()
	case "int64":
		return row.BigInt.Type()
	case "":
		if n.integer {
			return row.BigInt.Type()
		}
	}
	return row.Double.Type()
}

func (n *node) enumForm() form {
	_, values := n.values()
	return form{typ: row.String.Type(), nullable: slices.ContainsFunc(values, func(v *jsontree.Value) bool { return v.Is(jx.Null) })}
}

func (n *node) objectForm() form {
	if n.source.Get("connect.type").Str() == "map" && n.rest.schema != nil {
		return form{typ: row.Map.Type(), origin: n, elem: n.rest.schema}
	}
	f := form{typ: row.Struct.Type(), origin: n}
	position := map[string]int{}
	for i, p := range n.properties {
		f.fields = append(f.fields, field{p.name, p.node, n.required[p.name]})
		position[p.name] = i
		if index, err := strconv.Atoi(cmp.Or(p.source.Get("connect.index"), jsontree.Null()).Text); err == nil {
			position[p.name] = index
		}
	}
	slices.SortStableFunc(f.fields, func(a, b field) int { return cmp.Compare(position[a.name], position[b.name]) })
	return f
}

func (n *node) arrayForm() form {
	if n.items == nil {
		return form{}
	}
	if entry := n.items.resolved(); n.source.Get("connect.type").Str() == "map" && entry.byName["key"] != nil && entry.byName["value"] != nil {
		return form{typ: row.Map.Type(), origin: n, elem: entry.byName["value"], pairs: true}
	}
	return form{typ: row.Array.Type(), origin: n, elem: n.items}
}

// mergedForm joins the properties of an allOf's objects. Of other members, the first
// with a type decides, and an enum only if there is no other.
func (n *node) mergedForm(steps *int) form {
	var merged, enum form
	nullable := true
	for _, m := range n.members {
		k := m.resolved().kind
		if k == notKind || k == conditionKind {
			continue
		}
		f := m.deriveForm(steps)
		nullable = nullable && f.nullable
		switch {
		case k == enumKind:
			enum = f
		case merged.typ.Kind == row.Null, merged.union && f.typ.Kind != row.Null && !f.union:
			merged = f
		case merged.typ.Kind == row.Struct && f.typ.Kind == row.Struct && !f.union:
			merged.origin = n
			known := merged.fieldNames()
			merged.fields = append(merged.fields, slices.DeleteFunc(f.fields, func(f field) bool { return slices.Contains(known, f.name) })...)
		}
	}
	if merged.typ.Kind == row.Null {
		merged = enum
	}
	merged.nullable = nullable
	return merged
}

func (n *node) unionForm(steps *int) form {
	branches := slices.DeleteFunc(slices.Clone(n.members), func(m *node) bool { return m.resolved().kind == nullKind })
	f := form{typ: row.Struct.Type(), origin: n, union: true}
	switch len(branches) {
	case 0:
		f = form{}
	case 1:
		f = branches[0].deriveForm(steps)
	default:
		for i, branch := range branches {
			f.fields = append(f.fields, field{name: connectBranch + strconv.Itoa(i), node: branch})
		}
	}
	f.nullable = f.nullable || len(branches) < len(n.members)
	return f
}
