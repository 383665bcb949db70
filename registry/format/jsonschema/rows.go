package jsonschema

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// NewReader reads as the JSON format does, once the schema's types are known to fit the
// columns. Only a schema whose JSON differs from its SQL shape costs a further pass.
func (s *schema) NewReader(shape format.Shape, slots []int) (format.Reader, error) {
	var b binder
	if _, err := b.bind(s.root, datumType(shape)); err != nil {
		return nil, err
	}
	plain := jsonrow.NewReader(shape, slots)
	if !b.reshape {
		return plain, nil
	}
	return reshapingReader{s.root, plain}, nil
}

type reshapingReader struct {
	root  *node
	plain format.Reader
}

func (r reshapingReader) Read(dst row.Row, payload []byte) (null bool, err error) {
	v, err := jsontree.Parse(payload)
	if err != nil {
		return false, err
	}
	return r.plain.Read(dst, toConnect(r.root, v, false).Append(nil))
}

// NewWriter writes as the JSON format does, under the schema's names. A null is left
// out where the schema does not allow one.
func (s *schema) NewWriter(shape format.Shape) (format.Writer, error) {
	b := binder{writing: true}
	t, err := b.bind(s.root, datumType(shape))
	if err != nil {
		return nil, err
	}
	if shape.Wrapped {
		shape.Columns = t.Fields
	} else {
		shape.Columns = []row.Field{{Type: t}}
	}
	plain := jsonrow.NewWriter(shape)
	if !b.reshape && !b.refusesNull {
		return plain, nil
	}
	return &reshapingWriter{root: s.root, plain: plain, onlyNulls: !b.reshape}, nil
}

type reshapingWriter struct {
	root      *node
	plain     format.Writer
	onlyNulls bool // a row without nulls is right as it is
}

func (w *reshapingWriter) Append(dst []byte, values row.Row) ([]byte, error) {
	out, err := w.plain.Append(dst, values)
	if err != nil || w.onlyNulls && !holdsNull(values) {
		return out, err
	}
	return appendFromConnect(out[:len(dst)], w.root, out[len(dst):])
}

func holdsNull(values row.Row) bool {
	return slices.ContainsFunc(values, func(v row.Value) bool { return v.IsNull() || holdsNull(v.Items()) })
}

// binder checks a SQL type against a schema, and notes where plain JSON will not do.
type binder struct {
	writing     bool
	reshape     bool
	refusesNull bool
}

// bind returns t with the schema's spelling of each name.
func (b *binder) bind(n *node, t row.Type) (row.Type, error) {
	f := n.form()
	b.reshape = b.reshape || f.union || f.pairs
	switch kind := f.typ.Kind; {
	case kind == row.Null: // the schema has no SQL type here, so the data decides
		return t, nil
	case kind == row.Struct && len(f.fields) == 0 && (t.Kind == row.Map || t.Kind == row.Struct):
		return t, nil // as above
	case !kind.Container():
		return t, b.scalar(f.typ, t)
	case kind != t.Kind:
		return t, b.mismatch(kind, t)
	case kind == row.Struct:
		return b.fields(f, t)
	}
	b.refusesNull = b.refusesNull || !f.elem.form().nullable
	elem, err := b.bind(f.elem, *t.Elem)
	t.Elem = &elem
	return t, err
}

func (b *binder) scalar(field, column row.Type) error {
	if !b.writing {
		_, err := format.Convert(field.Kind, column)
		return err
	}
	if _, err := format.Convert(column.Kind, field); err != nil {
		return b.mismatch(field.Kind, column)
	}
	b.reshape = b.reshape || field.Kind == row.String && column.Kind != row.String
	return nil
}

func (b *binder) mismatch(field row.Kind, column row.Type) error {
	if b.writing {
		return fmt.Errorf("%s cannot be written to a field for %s", column, field)
	}
	return format.Mismatch(field.String(), column)
}

func (b *binder) fields(f *form, t row.Type) (row.Type, error) {
	columns := t.Fields
	t.Fields = make([]row.Field, len(columns))
	matched := make([]bool, len(columns))
	for i, c := range format.MatchFields(f.fieldNames(), columns) {
		field := f.fields[i]
		if c < 0 {
			b.reshape = b.reshape || b.writing
			continue
		}
		b.refusesNull = b.refusesNull || !field.form().nullable
		b.reshape = b.reshape || !b.writing && field.defaultValue() != nil
		bound, err := b.bind(field.node, columns[c].Type)
		if err != nil {
			return t, format.InField(columns[c].Name, err)
		}
		t.Fields[c], matched[c] = row.Field{Name: field.name, Type: bound}, true
	}
	if c := slices.Index(matched, false); c >= 0 && b.writing {
		return t, fmt.Errorf("the schema has no property for %s", columns[c])
	}
	return t, nil
}

// defaultValue returns a default other than null, if there is one.
func (n *node) defaultValue() *jsontree.Value {
	if v := n.annotation("default"); !v.Is(jx.Null) {
		return v
	}
	return nil
}

// FromJSON checks the JSON against the schema or, as Connect, converts it to fit.
func (s *schema) FromJSON(dst, text []byte, opts format.JSONOptions) ([]byte, error) {
	if opts.AsConnect {
		return appendFromConnect(dst, s.root, text)
	}
	if err := s.CheckPayload(text); err != nil {
		return nil, err
	}
	return jsonrow.Compact(dst, text)
}

// ToJSON returns the payload itself or, as Connect, with just the schema's properties.
func (s *schema) ToJSON(dst, payload []byte, opts format.JSONOptions) ([]byte, error) {
	if !opts.AsConnect {
		return jsonrow.Compact(dst, payload)
	}
	v, err := jsontree.Parse(payload)
	if err != nil {
		return nil, err
	}
	return toConnect(s.root, v, true).Append(dst), nil
}
