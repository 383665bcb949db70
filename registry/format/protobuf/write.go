package protobuf

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// NewWriter writes the message that shape names, or else the first. Fields go out by
// number, as Java writes them, so that equal keys are equal bytes.
func (s *schema) NewWriter(shape format.Shape) (format.Writer, error) {
	if !shape.Wrapped {
		return nil, errBare
	}
	l, indexes, err := s.toWrite(shape.FullName, shape.NoIndexes)
	if err != nil {
		return nil, err
	}
	b, err := binder{writing: true}.message(l, shape.Columns)
	if err != nil {
		return nil, err
	}
	return &writer{b, indexes}, nil
}

func (s *schema) toWrite(fullName string, noIndexes bool) (l *layout, indexes []byte, err error) {
	m, err := s.named(fullName)
	if err != nil {
		return nil, nil, err
	}
	if !noIndexes {
		indexes = s.indexesOf(m)
	}
	l, err = s.layoutOf(m)
	return l, indexes, err
}

type writer struct {
	binding *binding
	indexes []byte
}

func (w *writer) Append(dst []byte, values row.Row) ([]byte, error) {
	return w.binding.encode(append(dst, w.indexes...), values)
}

func (b *binding) encode(dst []byte, values row.Row) (_ []byte, err error) {
	var chosen map[int]string // the member that each oneof has
	required := 0
	for _, p := range b.order {
		v := values[p.outer]
		if p.inner >= 0 && !v.IsNull() {
			v = v.Items()[p.inner]
		}
		if v.IsNull() {
			continue
		}
		f := p.field
		if f.oneof >= 0 {
			if other, taken := chosen[f.oneof]; taken {
				return nil, fmt.Errorf("both %s and %s are set, but oneof %s holds only one", other, p.name, b.layout.oneofs[f.oneof])
			}
			if chosen == nil {
				chosen = map[int]string{}
			}
			chosen[f.oneof] = p.name
		}
		if f.required {
			required++
		}
		if dst, err = p.appendField(dst, v); err != nil {
			return nil, format.InField(p.name, err)
		}
	}
	if required < len(b.layout.required) {
		return nil, b.missingRequired(values)
	}
	return dst, nil
}

func (b *binding) missingRequired(values row.Row) error {
	set := map[*wireField]bool{}
	for _, p := range b.order {
		set[p.field] = !values[p.outer].IsNull()
	}
	var names []string
	for _, f := range b.layout.required {
		if !set[f] {
			names = append(names, f.name)
		}
	}
	return fmt.Errorf("message %s requires a value for %v", b.layout.name, names)
}

func (m *boundMember) appendField(dst []byte, v row.Value) ([]byte, error) {
	switch {
	case m.field.isMap:
		return m.appendEntries(dst, v.Items())
	case m.field.repeated:
		return m.appendItems(dst, v.Items())
	}
	return m.appendValue(dst, v)
}

func (m *boundMember) appendItems(dst []byte, items row.Row) (_ []byte, err error) {
	if len(items) == 0 {
		return dst, nil
	}
	start := 0
	if m.field.packed {
		dst, start = beginDelimited(dst, m.field.number)
	}
	for i, item := range items {
		if item.IsNull() {
			return nil, format.InItem(i, errors.New("a repeated field cannot hold a null"))
		}
		if dst, err = m.appendValue(dst, item); err != nil {
			return nil, format.InItem(i, err)
		}
	}
	if m.field.packed {
		dst = endDelimited(dst, start)
	}
	return dst, nil
}

func (m *boundMember) appendEntries(dst []byte, entries row.Row) (_ []byte, err error) {
	keys := m.nested.members[0].field.scalar
	for i := 0; i < len(entries); i += 2 {
		entry := entries[i : i+2]
		if keys.typ.Kind != row.String {
			key, err := keys.parse(entry[0].Bytes())
			if err != nil {
				return nil, err
			}
			entry = row.Row{key, entry[1]}
		}
		if dst, err = m.appendValue(dst, row.NewStruct(entry)); err != nil {
			return nil, format.InItem(format.Excerpt(entries[i].Bytes()), err)
		}
	}
	return dst, nil
}

// appendValue appends one value, with its tag unless the field is packed.
func (m *boundMember) appendValue(dst []byte, v row.Value) (_ []byte, err error) {
	f := m.field
	switch {
	case f.wire == protowire.StartGroupType:
		dst, err = m.nested.encode(protowire.AppendTag(dst, f.number, f.wire), v.Items())
		return protowire.AppendTag(dst, f.number, protowire.EndGroupType), err
	case m.nested != nil:
		dst, start := beginDelimited(dst, f.number)
		if dst, err = m.nested.encode(dst, v.Items()); err != nil {
			return nil, err
		}
		return endDelimited(dst, start), nil
	case m.onWrite != nil:
		if v, err = m.onWrite(v); err != nil {
			return nil, err
		}
	}
	return f.appendScalar(dst, v)
}

func (f *wireField) appendScalar(dst []byte, v row.Value) (_ []byte, err error) {
	if f.wire == protowire.BytesType {
		if f.implicit && f.isPrimitive() && v.Text() == "" {
			return dst, nil
		}
		dst, start := beginDelimited(dst, f.number)
		if dst, err = f.scalar.appendBody(dst, v); err != nil {
			return nil, err
		}
		return endDelimited(dst, start), nil
	}
	bits, err := f.scalar.toBits(v)
	if err != nil || f.implicit && bits == 0 {
		return dst, err
	}
	if !f.packed {
		dst = protowire.AppendTag(dst, f.number, f.wire)
	}
	return appendBits(dst, f.wire, bits), nil
}
