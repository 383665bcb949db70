package jsonschema

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Generate returns the schema that ksqlDB makes, through Kafka Connect, for these columns.
func (*Language) Generate(shape format.Shape) (string, error) {
	v := generate(datumType(shape))
	if shape.FullName != "" {
		v.set("title", newString(shape.FullName))
	}
	if !shape.Wrapped {
		v = newObject(orNull(v))
	}
	return v.String(), nil
}

func datumType(shape format.Shape) row.Type {
	if shape.Wrapped {
		return row.StructType(shape.Columns...)
	}
	return shape.Columns[0].Type
}

func orNull(v *value) member { return member{"oneOf", newArray(typed("null", ""), v)} }

func typed(name, connectType string) *value {
	v := newObject(member{"type", newString(name)})
	if connectType != "" {
		v.set("connect.type", newString(connectType))
	}
	return v
}

func newInt(n int) *value { return &value{kind: jx.Number, text: strconv.Itoa(n)} }

func logical(name, title, connectType string) *value {
	return newObject(member{"type", newString(name)}, member{"title", newString(connectTitle + title)},
		member{"connect.version", newInt(1)}, member{"connect.type", newString(connectType)})
}

func generate(t row.Type) (v *value) {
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
		v.set("connect.parameters", newObject(
			member{"scale", newString(strconv.Itoa(t.Scale))}, member{connectPrecision, newString(strconv.Itoa(t.Precision))}))
	case row.Array:
		v = typed("array", "")
		v.set("items", newObject(orNull(generate(*t.Elem))))
	case row.Map:
		v = typed("object", "map")
		v.set("additionalProperties", newObject(orNull(generate(*t.Elem))))
	case row.Struct:
		properties := newObject()
		for i, f := range t.Fields {
			properties.set(f.Name, newObject(member{"connect.index", newInt(i)}, orNull(generate(f.Type))))
		}
		v = typed("object", "")
		v.set("properties", properties)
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
