package protobuf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Generate returns the schema that ksqlDB makes, through Kafka Connect, for these columns.
func (*Language) Generate(shape format.Shape) (string, error) {
	if !shape.Wrapped {
		return "", errBare
	}
	g := generator{file: &file{syntax: "proto3"}, nullable: strings.ToUpper(shape.Nullable)}
	name := shape.FullName
	if name == "" {
		name = g.nextName()
	} else if !protoreflect.FullName(name).IsValid() {
		return "", fmt.Errorf("%q cannot name a Protobuf message: use letters, digits and underscores, with dots after the package", name)
	} else if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		g.file.pkg, name = name[:dot], name[dot+1:]
	}
	m, err := g.message(name, shape.Columns)
	if err != nil {
		return "", err
	}
	g.file.messages = []*message{m}
	return new(printer).print(g.file), nil
}

type generator struct {
	file     *file
	nullable string
	names    int
}

func (g *generator) nextName() string {
	g.names++
	return "ConnectDefault" + strconv.Itoa(g.names)
}

func (g *generator) imports(path string) {
	if decl := (importDecl{path: path}); !slices.Contains(g.file.imports, decl) {
		g.file.imports = append(g.file.imports, decl)
	}
}

func (g *generator) message(name string, columns []row.Field) (*message, error) {
	if len(columns) >= int(protowire.FirstReservedNumber) {
		return nil, fmt.Errorf("a Protobuf message holds fewer than %d columns", protowire.FirstReservedNumber)
	}
	m := &message{name: name}
	for i, column := range columns {
		if !isIdentifier(column.Name) {
			return nil, fmt.Errorf("%q cannot name a Protobuf field: rename it to letters, digits and underscores, with no digit first", column.Name)
		}
		f := &field{name: column.Name, number: int32(i + 1)}
		t := column.Type
		if t.Kind == row.Array {
			f.label, t = "repeated", *t.Elem
		} else if g.nullable == "OPTIONAL" {
			f.label = "optional"
		}
		if err := g.fieldType(m, f, t); err != nil {
			return nil, format.InField(column.Name, err)
		}
		m.fields = append(m.fields, f)
	}
	return m, nil
}

// fieldType gives f the type for t, and declares in parent the message that it needs.
func (g *generator) fieldType(parent *message, f *field, t row.Type) error {
	nest := func(name string, columns []row.Field) error {
		m, err := g.message(name, columns)
		parent.messages, f.typ.name = append(parent.messages, m), name
		return err
	}
	use := func(name, path string) {
		f.typ.name = name
		g.imports(path)
	}
	switch t.Kind {
	case row.Struct:
		return nest(g.nextName(), t.Fields)
	case row.Array, row.Map:
		if f.label == "repeated" {
			return fmt.Errorf("an ARRAY of %s has no form in Protobuf: put the inner %s in a STRUCT", t.Kind, t.Kind)
		}
		f.label = "repeated"
		return nest(g.nextName()+"Entry", []row.Field{{Name: "key", Type: *t.Key}, {Name: "value", Type: *t.Elem}})
	case row.Timestamp:
		use(timestampType, "google/protobuf/timestamp.proto")
	case row.Date:
		use(dateType, "google/type/date.proto")
	case row.Time:
		use(timeType, "google/type/timeofday.proto")
	case row.Decimal:
		g.imports("confluent/meta.proto")
		use(decimalType, "confluent/type/decimal.proto")
		f.options = []option{decimalMeta(t)}
	default:
		kind := cmp.Or(map[row.Kind]protoreflect.Kind{
			row.Boolean: protoreflect.BoolKind, row.Int: protoreflect.Int32Kind, row.BigInt: protoreflect.Int64Kind,
			row.Double: protoreflect.DoubleKind, row.Bytes: protoreflect.BytesKind,
		}[t.Kind], protoreflect.StringKind)
		if f.typ.name = kind.String(); g.nullable == "WRAPPER" {
			use(wrapperName(kind), "google/protobuf/wrappers.proto")
		}
	}
	return nil
}

func decimalMeta(t row.Type) option {
	param := func(name string, n int) optionValue {
		return entryValue(optionValue{shape: stringShape, text: name}, optionValue{shape: stringShape, text: strconv.Itoa(n)})
	}
	params := optionValue{shape: listShape, items: []optionValue{param("precision", t.Precision), param("scale", t.Scale)}}
	return option{fieldMeta, optionValue{shape: messageShape, members: []option{{"params", params}}}}
}
