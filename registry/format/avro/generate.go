package avro

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Generate returns the schema that ksqlDB registers for shape, in the registry's stored form.
func (Language) Generate(shape format.Shape) (string, error) {
	root, err := (&parser{validate: true}).parseName(cmp.Or(shape.FullName, format.GeneratedNamespace+".KsqlDataSourceSchema"), "")
	if err != nil {
		return "", fmt.Errorf("the schema's full name: %w", err)
	}
	t := row.StructType(shape.Columns...)
	if !shape.Wrapped {
		t = shape.Columns[0].Type
	}
	g := generator{taken: map[name]bool{}}
	n, err := g.node(t, root)
	if err != nil {
		return "", err
	}
	out := printer{known: map[*node]bool{}}
	out.node(n, "")
	return string(out.buf), nil
}

type generator struct{ taken map[name]bool }

func (g generator) nullable(t row.Type, path name) (*node, error) {
	n, err := g.node(t, path)
	return &node{kind: unionKind, branches: []*node{{kind: nullKind}, n}}, err
}

// node returns the type for t. A record or map is named path.
func (g generator) node(t row.Type, path name) (n *node, err error) {
	switch t.Kind {
	case row.Array:
		n = &node{kind: arrayKind}
		n.elem, err = g.nullable(*t.Elem, path)
		return n, err
	case row.Map:
		if t.Key.Kind != row.String {
			return nil, fmt.Errorf("an Avro map has STRING keys, which %s has not", t)
		}
		n = &node{kind: mapKind, props: []member{textMember("connect.name", path.String())}}
		n.elem, err = g.nullable(*t.Elem, name{path.space, path.short + "_MapValue"})
		return n, err
	case row.Struct:
		return g.record(t.Fields, path)
	case row.Decimal:
		precision, scale := strconv.Itoa(t.Precision), strconv.Itoa(t.Scale)
		parameters := jsontree.Object(textMember("scale", scale), textMember("connect.decimal.precision", precision))
		return &node{kind: bytesKind, props: []member{
			numberMember("scale", scale), numberMember("precision", precision), numberMember("connect.version", "1"),
			{Key: "connect.parameters", Value: parameters}, textMember("connect.name", connectTypes+"Decimal"), textMember("logicalType", "decimal"),
		}}, nil
	case row.Timestamp:
		return timeNode(longKind, "Timestamp", "timestamp-millis"), nil
	case row.Date:
		return timeNode(intKind, "Date", "date"), nil
	case row.Time:
		return timeNode(intKind, "Time", "time-millis"), nil
	case row.Null:
		return nil, errors.New("a bare NULL has no type: cast it to one")
	}
	return &node{kind: [...]kind{
		row.Boolean: booleanKind, row.Int: intKind, row.BigInt: longKind, row.Double: doubleKind, row.String: stringKind, row.Bytes: bytesKind,
	}[t.Kind]}, nil
}

func (g generator) record(fields []row.Field, path name) (*node, error) {
	// The structs A.B and A_B would get one name.
	for g.taken[path] {
		path.short += "_"
	}
	g.taken[path] = true
	n := &node{kind: recordKind, name: path, props: []member{textMember("connect.name", path.String())}}
	for _, f := range fields {
		if err := checkName(f.Name); err != nil {
			return nil, fmt.Errorf("%w; rename it with AS, or use the JSON format", err)
		}
		t, err := g.nullable(f.Type, name{path.space, path.short + "_" + f.Name})
		if err != nil {
			return nil, format.InField(f.Name, err)
		}
		n.fields = append(n.fields, &field{name: f.Name, typ: t, fallback: jsontree.Null()})
	}
	return n, nil
}

func timeNode(k kind, connectName, logicalType string) *node {
	return &node{kind: k, props: []member{
		numberMember("connect.version", "1"), textMember("connect.name", connectTypes+connectName), textMember("logicalType", logicalType),
	}}
}

func textMember(key, text string) member { return member{Key: key, Value: jsontree.String(text)} }
func numberMember(key, text string) member {
	return member{Key: key, Value: &value{Kind: jx.Number, Text: text}}
}
