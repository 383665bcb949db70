package protobuf

import (
	"fmt"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// maxInferredFields bounds a SQL type, which spells out a message at each of its uses.
const maxInferredFields = 100_000

// Type returns a message as a STRUCT. SQL has no recursive types, so a field that
// leads back to a message around it is left out.
func (s *schema) Type(fullName string) (row.Type, error) {
	l, _, err := s.toWrite(fullName, true)
	if err != nil {
		return row.Type{}, err
	}
	in := inference{open: map[*layout]bool{}}
	t, _ := in.message(l)
	if in.tooLarge {
		return row.Type{}, fmt.Errorf("message %s spells out to more than %d fields or %d levels: list the columns that you need",
			l.name, maxInferredFields, maxDepth)
	}
	return t, nil
}

type inference struct {
	open     map[*layout]bool // the messages around the current one
	fields   int
	tooLarge bool
}

func (in *inference) message(l *layout) (t row.Type, ok bool) {
	if in.open[l] {
		return t, false
	}
	in.open[l] = true
	defer delete(in.open, l)
	return in.properties(l.properties()), true
}

func (in *inference) properties(properties []property) row.Type {
	in.fields += len(properties)
	if in.tooLarge = in.tooLarge || in.fields > maxInferredFields || len(in.open) > maxDepth; in.tooLarge {
		return row.StructType()
	}
	var fields []row.Field
	for _, p := range properties {
		if p.field == nil {
			fields = append(fields, row.Field{Name: p.name, Type: in.properties(p.members)})
		} else if t, ok := in.field(p.field); ok {
			fields = append(fields, row.Field{Name: p.name, Type: t})
		}
	}
	return row.StructType(fields...)
}

func (in *inference) field(f *wireField) (t row.Type, ok bool) {
	switch {
	case f.isMap && !in.open[f.message]:
		in.open[f.message] = true
		defer delete(in.open, f.message)
		t, ok = in.field(f.message.fields[1])
		return row.MapType(row.String.Type(), t), ok
	case f.message != nil:
		t, ok = in.message(f.message)
	default:
		t, ok = f.scalar.typ, true
	}
	if f.repeated {
		t = row.ArrayType(t)
	}
	return t, ok
}
