package protobuf

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// FromJSON takes a field under its own name, its lowerCamel name, or either in any case.
func (s *schema) FromJSON(dst, text []byte, opts format.JSONOptions) ([]byte, error) {
	l, indexes, err := s.toWrite(opts.FullName, opts.NoIndexes)
	if err != nil {
		return nil, err
	}
	if text, err = jsonrow.Compact(nil, text); err != nil {
		return nil, err
	}
	v, err := jsonReader{asConnect: opts.AsConnect}.message(l, text)
	if err != nil {
		return nil, err
	}
	return l.natural.encode(append(dst, indexes...), v.Items())
}

// jsonReader turns valid JSON into the values of natural bindings.
type jsonReader struct {
	asConnect bool
	depth     int
}

func (r jsonReader) message(l *layout, text []byte) (row.Value, error) {
	r.depth++
	values := make(row.Row, len(l.fields))
	return row.NewStruct(values), r.properties(l, l.jsonProperties(r.asConnect), text, values)
}

func (r jsonReader) properties(l *layout, properties []property, text []byte, values row.Row) error {
	return eachMember(text, func(key string, member []byte) (err error) {
		i := slices.IndexFunc(properties, func(p property) bool { return p.name == key })
		if i < 0 {
			i = slices.IndexFunc(properties, func(p property) bool {
				return strings.EqualFold(p.name, key) || !r.asConnect && strings.EqualFold(defaultJSONName(p.name), key)
			})
		}
		switch {
		case i < 0 && !r.asConnect:
			return fmt.Errorf("message %s has no field %s", l.name, format.Excerpt([]byte(key)))
		case i < 0 || member[0] == 'n':
		case properties[i].field == nil:
			err = r.properties(l, properties[i].members, member, values)
		default:
			f := properties[i].field
			values[f.index], err = r.field(f, member)
		}
		if err != nil {
			return format.InField(key, err)
		}
		return nil
	})
}

func (r jsonReader) field(f *wireField, text []byte) (row.Value, error) {
	if r.depth > maxDepth {
		return row.Value{}, errTooDeep
	}
	var items row.Row
	switch {
	case text[0] == 'n' || !f.repeated:
		return r.value(f, text)
	case f.isMap:
		r.depth++
		err := eachMember(text, func(key string, member []byte) error {
			v, err := r.field(f.message.fields[1], member)
			if err != nil {
				return format.InItem(format.Excerpt([]byte(key)), err)
			}
			items = append(items, format.Text([]byte(key)), v)
			return nil
		})
		return row.NewMap(items), err
	case text[0] != '[':
		return row.Value{}, fmt.Errorf("found %s where a repeated field needs an array", jsonrow.Describe(text))
	}
	d := jx.DecodeBytes(text) // the text is valid
	for elements, _ := d.ArrIter(); elements.Next(); {
		item, _ := d.Raw()
		v, err := r.value(f, item)
		if err != nil {
			return row.Value{}, format.InItem(len(items), err)
		}
		items = append(items, v)
	}
	return row.NewArray(items), nil
}

func (r jsonReader) value(f *wireField, text []byte) (row.Value, error) {
	switch {
	case text[0] == 'n':
		return row.Value{}, nil
	case f.message != nil:
		return r.message(f.message, text)
	case f.scalar.unsigned:
		digits, _ := format.WholeNumber(bytes.Trim(text, `"`))
		v, err := f.scalar.parse(digits)
		if err == nil && !r.asConnect && digits[0] == '-' && v.Int() != 0 {
			return row.Value{}, fmt.Errorf("%s is out of range for an unsigned field", digits)
		}
		return v, err
	case r.asConnect && f.scalar.typ.Kind == row.Boolean:
		return f.scalar.parse(bytes.Trim(text, `"`))
	case f.scalar.typ.Kind == row.Decimal:
		// A value carries its own scale, so one that the declared type does not hold is kept as it is.
		if v, err := jsonrow.ParseValue(f.scalar.typ, text); err == nil {
			return v, nil
		}
		d, err := format.ParseDecimal(bytes.Trim(text, `"`))
		if err != nil {
			return row.Value{}, err
		}
		return row.NewDecimal(d), nil
	}
	v, err := jsonrow.ParseValue(f.scalar.typ, text)
	if err == nil && !r.asConnect && v.Kind() != row.Double && v.Kind() != row.String && jx.DecodeBytes(text).Next() == jx.Number {
		// A column may drop a fraction; a message that someone typed must not.
		if _, whole := format.WholeNumber(text); !whole {
			return row.Value{}, format.Mismatch(jsonrow.Describe(text), f.scalar.typ)
		}
	}
	return v, err
}

// eachMember visits the members of valid JSON, which must be an object.
func eachMember(text []byte, visit func(key string, member []byte) error) error {
	if text[0] != '{' {
		return fmt.Errorf("found %s where an object is needed", jsonrow.Describe(text))
	}
	d := jx.DecodeBytes(text)
	for members, _ := d.ObjIter(); members.Next(); {
		key := string(members.Key())
		member, _ := d.Raw()
		if err := visit(key, member); err != nil {
			return err
		}
	}
	return nil
}

// jsonProperties lists the keys of a message's object. Only Connect nests a oneof's members.
func (l *layout) jsonProperties(asConnect bool) []property {
	if asConnect {
		return l.properties()
	}
	properties := make([]property, len(l.fields))
	for i, f := range l.fields {
		properties[i] = property{name: f.name, field: f}
	}
	return properties
}

// ToJSON writes every field under its own name, but for the unset members of a oneof.
func (s *schema) ToJSON(dst, payload []byte, opts format.JSONOptions) ([]byte, error) {
	var (
		m   *message
		err error
	)
	if opts.NoIndexes {
		m, err = s.named(opts.FullName)
	} else {
		m, payload, err = s.indexed(payload)
	}
	if err != nil {
		return nil, err
	}
	l, err := s.layoutOf(m)
	if err != nil {
		return nil, err
	}
	values := make(row.Row, len(l.fields))
	if err := new(decoder).decode(l.natural, payload, values, nil); err != nil {
		return nil, err
	}
	w := jsonWriter{asConnect: opts.AsConnect, out: dst}
	w.object(l.jsonProperties(w.asConnect), values)
	return w.out, nil
}

// jsonWriter prints the values of natural bindings.
type jsonWriter struct {
	asConnect bool
	out       []byte
}

// separate puts a comma after anything but an opening bracket.
func (w *jsonWriter) separate() {
	if last := w.out[len(w.out)-1]; last != '{' && last != '[' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) key(name string) {
	w.separate()
	w.out = append(jsonrow.AppendString(w.out, name), ':')
}

func (w *jsonWriter) object(properties []property, values row.Row) {
	isSet := func(p property) bool { return !values[p.field.index].IsNull() }
	w.out = append(w.out, '{')
	for _, p := range properties {
		switch {
		case p.field == nil && slices.ContainsFunc(p.members, isSet):
			w.key(p.name)
			w.object(p.members, values)
		case p.field == nil:
			w.key(p.name)
			w.out = append(w.out, "null"...)
		case p.field.oneof < 0 || w.asConnect || isSet(p):
			w.key(p.name)
			w.value(p.field, values[p.field.index])
		}
	}
	w.out = append(w.out, '}')
}

func (w *jsonWriter) value(f *wireField, v row.Value) {
	items := v.Items()
	switch kind := v.Kind(); {
	case kind == row.Null:
		w.out = append(w.out, "null"...)
	case kind == row.Struct:
		w.object(f.message.jsonProperties(w.asConnect), items)
	case kind == row.Map:
		w.out = append(w.out, '{')
		for entry := range slices.Chunk(items, 2) {
			w.key(entry[0].Text())
			w.value(f.message.fields[1], entry[1])
		}
		w.out = append(w.out, '}')
	case kind == row.Array:
		w.out = append(w.out, '[')
		for _, item := range items {
			w.separate()
			w.value(f, item)
		}
		w.out = append(w.out, ']')
	case !w.asConnect && f.scalar.unsigned:
		w.out = f.scalar.appendText(w.out, v)
	case !w.asConnect && f.kind == protoreflect.FloatKind && math.Abs(v.Double()) <= math.MaxFloat32:
		w.out = strconv.AppendFloat(w.out, v.Double(), 'g', -1, 32)
	default:
		w.out = jsonrow.AppendValue(w.out, f.scalar.typ, v)
	}
}
