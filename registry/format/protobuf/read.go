package protobuf

import (
	"bytes"
	"fmt"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

var errTooDeep = fmt.Errorf("messages are nested more than %d deep", maxDepth)

// NewReader reads each payload as the message that its indexes name.
func (s *schema) NewReader(shape format.Shape, slots []int) (format.Reader, error) {
	if !shape.Wrapped {
		return nil, errBare
	}
	r := &reader{schema: s, shape: shape, slots: slots}
	if !shape.NoIndexes {
		return r, nil
	}
	m, err := s.named(shape.FullName)
	if err != nil {
		return nil, err
	}
	r.last, err = r.bind(m)
	return r, err
}

type reader struct {
	schema   *schema
	shape    format.Shape
	slots    []int
	bindings map[*message]*binding
	indexes  []byte // those of the last payload
	last     *binding
	decoder
}

func (r *reader) Read(dst row.Row, payload []byte) (null bool, err error) {
	if r.last == nil || !bytes.HasPrefix(payload, r.indexes) {
		m, body, err := r.schema.indexed(payload)
		if err != nil {
			return false, err
		}
		if r.last, err = r.bind(m); err != nil {
			return false, err
		}
		r.indexes = append(r.indexes[:0], payload[:len(payload)-len(body)]...)
	}
	return false, r.decode(r.last, payload[len(r.indexes):], dst, r.slots)
}

func (r *reader) bind(m *message) (*binding, error) {
	if b := r.bindings[m]; b != nil {
		return b, nil
	}
	l, err := r.schema.layoutOf(m)
	if err != nil {
		return nil, err
	}
	b, err := binder{}.message(l, r.shape.Columns)
	if err != nil {
		return nil, err
	}
	if r.bindings == nil {
		r.bindings = map[*message]*binding{}
	}
	r.bindings[m] = b
	return b, nil
}

// CheckPayload reads every field of the message that the indexes name.
func (s *schema) CheckPayload(payload []byte) error {
	m, body, err := s.indexed(payload)
	if err != nil {
		return err
	}
	l, err := s.layoutOf(m)
	if err != nil {
		return err
	}
	return new(decoder).decode(l.natural, body, nil, nil)
}

// decoder reads messages through their bindings.
type decoder struct {
	stack []sighting // of the messages being read, outermost first
	depth int
}

// decode puts member i in dst[slots[i]], or with no slots in dst[i]. It only checks a
// member whose slot is -1, and with no dst every member.
func (d *decoder) decode(b *binding, data []byte, dst row.Row, slots []int) error {
	if d.depth >= maxDepth {
		return errTooDeep
	}
	base := len(d.stack)
	d.stack = append(d.stack, make([]sighting, len(b.layout.fields)+len(b.layout.oneofs))...)
	seen := d.stack[base:]
	d.depth++
	err := b.layout.scan(data, seen)
	if err == nil {
		err = d.members(b.members, data, seen, dst, slots)
	}
	d.depth--
	d.stack = d.stack[:base]
	return err
}

func (d *decoder) members(members []boundMember, data []byte, seen []sighting, dst row.Row, slots []int) error {
	for i := range members {
		m, slot := &members[i], i
		if slots != nil {
			slot = slots[i]
		}
		build := dst != nil && slot >= 0
		var (
			v   row.Value
			err error
		)
		switch f := m.field; {
		case m.isOneof:
			v, err = d.oneof(m, data, seen, build)
		case f == nil:
		case f.isMap:
			v, err = d.entries(m, f.values(data, seen[f.index]), build)
		case f.repeated:
			v, err = d.items(m, f.values(data, seen[f.index]), int(seen[f.index].count), build)
		case f.implicit || seen[f.index].count > 0:
			v, err = d.value(m, f.single(data, seen[f.index]), build)
		}
		if err != nil {
			return format.InField(m.name, err)
		}
		if build {
			dst[slot] = v
		}
	}
	return nil
}

func (d *decoder) value(m *boundMember, r raw, build bool) (row.Value, error) {
	if m.nested != nil {
		fields := newRow(len(m.nested.members), build)
		return row.NewStruct(fields), d.decode(m.nested, r.data, fields, nil)
	}
	v, err := m.field.scalar.decode(r)
	if err != nil || m.onRead == nil {
		return v, err
	}
	return m.onRead(v)
}

func newRow(size int, build bool) row.Row {
	if !build {
		return nil
	}
	return make(row.Row, size)
}

// oneof is null if none of the members that it binds is set.
func (d *decoder) oneof(m *boundMember, data []byte, seen []sighting, build bool) (row.Value, error) {
	for _, member := range m.oneof {
		if member.field != nil && seen[member.field.index].count > 0 {
			fields := newRow(len(m.oneof), build)
			return row.NewStruct(fields), d.members(m.oneof, data, seen, fields, nil)
		}
	}
	return row.Value{}, nil
}

func (d *decoder) items(m *boundMember, c cursor, atLeast int, build bool) (row.Value, error) {
	items := newRow(atLeast, build)[:0]
	for i := 0; c.next(); i++ {
		v, err := d.value(m, c.value, build)
		if err != nil {
			return row.Value{}, format.InItem(i, err)
		}
		if build {
			items = append(items, v)
		}
	}
	return row.NewArray(items), c.err
}

// entries reads a map. SQL's keys are strings, whatever they are on the wire.
func (d *decoder) entries(m *boundMember, c cursor, build bool) (row.Value, error) {
	keys := m.nested.members[0].field.scalar
	var entries row.Row
	for i := 0; c.next(); i++ {
		var entry row.Row
		if build {
			entries = append(entries, row.Value{}, row.Value{})
			entry = entries[len(entries)-2:]
		}
		if err := d.decode(m.nested, c.value.data, entry, nil); err != nil {
			return row.Value{}, format.InItem(i, err)
		}
		if build && entry[0].IsNull() {
			entry[0] = row.NewString("")
		} else if build && entry[0].Kind() != row.String {
			entry[0] = row.ViewString(keys.appendText(nil, entry[0]))
		}
	}
	return row.NewMap(format.DistinctKeys(entries)), nil
}
