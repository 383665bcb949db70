package jsonschema

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Generate returns the schema that ksqlDB makes, through Kafka Connect, for these columns.
func (*Language) Generate(shape format.Shape) (string, error) {
	v := generate(datumType(shape))
	if shape.FullName != "" && v.Get("title") == nil { // a title may be what marks the type
		v.Set("title", jsontree.String(shape.FullName))
	}
	if !shape.Wrapped {
		v = jsontree.Object(orNull(v))
	}
	return string(v.Append(nil)), nil
}

func datumType(shape format.Shape) row.Type {
	if shape.Wrapped {
		return row.StructType(shape.Columns...)
	}
	return shape.Columns[0].Type
}

func keyed(key string, v *jsontree.Value) jsontree.Member { return jsontree.Member{Key: key, Value: v} }

func orNull(v *jsontree.Value) jsontree.Member {
	return keyed("oneOf", jsontree.Array(typed("null", ""), v))
}

func typed(name, connectType string) *jsontree.Value {
	v := jsontree.Object(keyed("type", jsontree.String(name)))
	if connectType != "" {
		v.Set("connect.type", jsontree.String(connectType))
	}
	return v
}

func newInt(n int) *jsontree.Value { return &jsontree.Value{Kind: jx.Number, Text: strconv.Itoa(n)} }

func logical(name, title, connectType string) *jsontree.Value {
	return jsontree.Object(keyed("type", jsontree.String(name)), keyed("title", jsontree.String(connectTitle+title)),
		keyed("connect.version", newInt(1)), keyed("connect.type", jsontree.String(connectType)))
}

func generate(t row.Type) (v *jsontree.Value) {
	switch t.Kind {
	case row.Boolean:
		v = typed("boolean", "")
	case row.Int:
		v = typed("integer", "int32")
	case row.BigInt:
		v = typed("integer", "int64")
	case row.Double:
		v = typed("number", "float64")
	case row.Bytes:
		v = typed("string", "bytes")
	case row.Timestamp:
		v = logical("integer", "Timestamp", "int64")
	case row.Date:
		v = logical("integer", "Date", "int32")
	case row.Time:
		v = logical("integer", "Time", "int32")
	case row.Decimal:
		v = logical("number", "Decimal", "bytes")
		v.Set("connect.parameters", jsontree.Object(
			keyed("scale", jsontree.String(strconv.Itoa(t.Scale))), keyed(connectPrecision, jsontree.String(strconv.Itoa(t.Precision)))))
	case row.Array:
		v = typed("array", "")
		v.Set("items", jsontree.Object(orNull(generate(*t.Elem))))
	case row.Map:
		v = typed("object", "map")
		v.Set("additionalProperties", jsontree.Object(orNull(generate(*t.Elem))))
	case row.Struct:
		properties := jsontree.Object()
		for i, f := range t.Fields {
			properties.Set(f.Name, jsontree.Object(keyed("connect.index", newInt(i)), orNull(generate(f.Type))))
		}
		v = typed("object", "")
		v.Set("properties", properties)
	default:
		v = typed("string", "")
	}
	return v
}

// maxInferredFields bounds a SQL type, which spells out a definition at each of its uses.
const maxInferredFields = 100_000

// Type returns the SQL type of a datum. SQL has no recursive types, so a property that
// leads back to a schema around it is left out.
func (s *schema) Type(string) (row.Type, error) {
	in := inference{open: map[*node]bool{}}
	t, ok := in.typeOf(s.root, 0)
	switch {
	case in.tooLarge:
		return t, fmt.Errorf("the schema spells out to more than %d fields or %d levels: list the columns that you need", maxInferredFields, maxTypeDepth)
	case !ok:
		return t, errors.New(`the schema has no SQL type: give it a "type", or list the columns`)
	}
	return t, nil
}

type inference struct {
	open     map[*node]bool // the containers around the current schema
	fields   int
	tooLarge bool
}

func (in *inference) typeOf(n *node, depth int) (row.Type, bool) {
	f := n.form()
	in.fields++
	if in.tooLarge = in.tooLarge || in.fields > maxInferredFields || depth > maxTypeDepth; in.tooLarge || in.open[f.origin] {
		return row.Type{}, false
	}
	if !f.typ.Kind.Container() {
		return f.typ, f.typ.Kind != row.Null
	}
	in.open[f.origin] = true
	defer delete(in.open, f.origin)
	if f.elem != nil {
		elem, ok := in.typeOf(f.elem, depth+1)
		if f.typ.Kind == row.Map {
			return row.MapType(row.String.Type(), elem), ok
		}
		return row.ArrayType(elem), ok
	}
	var fields []row.Field
	for _, field := range f.fields {
		if t, ok := in.typeOf(field.node, depth+1); ok {
			fields = append(fields, row.Field{Name: field.name, Type: t})
		}
	}
	return row.StructType(fields...), true
}
