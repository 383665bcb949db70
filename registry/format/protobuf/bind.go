package protobuf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// binding pairs the members of a SQL struct with the fields of a message. It is
// immutable once built.
type binding struct {
	layout  *layout
	members []boundMember
	order   []place // the bound fields by number, the order in which they are written
}

// boundMember is a field, a oneof, or with neither a member that the message lacks.
type boundMember struct {
	name            string
	field           *wireField
	onRead, onWrite format.Conversion // of a scalar; nil if it needs none
	nested          *binding          // of a message, or of a map's entry
	oneof           []boundMember
	isOneof         bool
}

// place finds a field's value: a member, or with inner >= 0 a member of that oneof.
type place struct {
	*boundMember
	outer, inner int
}

func (b *binding) sortFields() {
	for i := range b.members {
		m := &b.members[i]
		if m.field != nil {
			b.order = append(b.order, place{m, i, -1})
		}
		for j := range m.oneof {
			if m.oneof[j].field != nil {
				b.order = append(b.order, place{&m.oneof[j], i, j})
			}
		}
	}
	slices.SortFunc(b.order, func(a, b place) int { return cmp.Compare(a.field.number, b.field.number) })
}

// bindNaturally fills l.natural, which has a member for each field, in or out of a oneof.
func (l *layout) bindNaturally() {
	for _, f := range l.fields {
		m := boundMember{name: f.name, field: f}
		if f.message != nil {
			m.nested = f.message.natural
		}
		l.natural.members = append(l.natural.members, m)
	}
	l.natural.sortFields()
}

// binder binds columns, either to read them or to write them.
type binder struct {
	writing bool
}

func (b binder) message(l *layout, columns []row.Field) (*binding, error) {
	members, err := b.members(l, l.properties(), columns)
	if err != nil {
		return nil, err
	}
	bound := &binding{layout: l, members: members}
	bound.sortFields()
	return bound, nil
}

func (b binder) members(l *layout, properties []property, columns []row.Field) ([]boundMember, error) {
	names := make([]string, len(properties))
	for i, p := range properties {
		names[i] = p.name
	}
	members := make([]boundMember, len(columns))
	for i, column := range format.MatchFields(names, columns) {
		if column < 0 {
			continue
		}
		var err error
		if members[column], err = b.property(l, properties[i], columns[column].Type); err != nil {
			return nil, format.InField(columns[column].Name, err)
		}
	}
	for i, column := range columns {
		members[i].name = column.Name
		if b.writing && members[i].field == nil && !members[i].isOneof {
			return nil, fmt.Errorf("message %s has no field for %s", l.name, column)
		}
	}
	return members, nil
}

func (b binder) property(l *layout, p property, t row.Type) (m boundMember, err error) {
	if p.field != nil {
		return b.field(p.field, t)
	}
	if t.Kind != row.Struct {
		return m, b.mismatch("a oneof", t)
	}
	m.isOneof = true
	m.oneof, err = b.members(l, p.members, t.Fields)
	return m, err
}

func (b binder) field(f *wireField, t row.Type) (m boundMember, err error) {
	m.field = f
	switch {
	case f.isMap && t.Kind == row.Map:
		value, err := b.field(f.message.fields[1], *t.Elem)
		value.name = "value"
		m.nested = &binding{layout: f.message, members: []boundMember{{name: "key", field: f.message.fields[0]}, value}}
		m.nested.sortFields()
		return m, err
	case f.isMap:
		return m, b.mismatch("a map", t)
	case f.repeated && t.Kind != row.Array:
		return m, b.mismatch("a repeated field", t)
	case f.repeated:
		t = *t.Elem
	}
	switch {
	case f.message != nil && t.Kind != row.Struct:
		err = b.mismatch("message "+f.message.name, t)
	case f.message != nil:
		m.nested, err = b.message(f.message, t.Fields)
	case !b.writing:
		m.onRead, err = format.Convert(f.scalar.typ.Kind, t)
	case t.Kind != f.scalar.typ.Kind:
		if m.onWrite, err = format.Convert(t.Kind, f.scalar.typ); err != nil {
			err = b.mismatch("a field for "+f.scalar.typ.Kind.String(), t)
		}
	}
	return m, err
}

func (b binder) mismatch(found string, t row.Type) error {
	if b.writing {
		return fmt.Errorf("%s cannot be written to %s", t, found)
	}
	return format.Mismatch(found, t)
}
