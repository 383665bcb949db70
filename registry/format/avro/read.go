package avro

import (
	"errors"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// readFunc reads one datum as a column's type. With build unset it only checks the datum,
// and may return NULL.
type readFunc func(c *cursor, build bool) row.Value

// NewReader never fails. As in ksqlDB, a field of the wrong type fails each record that has it.
func (s *schema) NewReader(shape format.Shape, slots []int) (format.Reader, error) {
	r := &rowReader{schema: s, slots: slots}
	if !shape.Wrapped {
		r.bare = compileRead(s.root, shape.Columns[0].Type)
		return r, nil
	}
	root := s.root
	if t, branch := root.optional(); t != nil {
		root, r.optional, r.branch = t, true, branch
	}
	if root.kind != recordKind && root.kind != unionKind {
		r.bare = failing(errors.New("the datum is a bare " + root.String() + ", not a record: set WRAP_SINGLE_VALUE=false"))
		return r, nil
	}
	r.fields = compileFields(root, shape.Columns, slots)
	return r, nil
}

type rowReader struct {
	schema *schema
	cursor cursor
	slots  []int
	bare   readFunc // or, if the columns are wrapped:
	fields *fieldsReader
	// The record is one branch of a union with null.
	optional bool
	branch   int
}

// Read ignores bytes after the datum, as Java's deserializer does.
func (r *rowReader) Read(dst row.Row, payload []byte) (null bool, err error) {
	c := &r.cursor
	c.reset(r.schema.withLength(payload))
	var v row.Value
	switch {
	case r.bare != nil:
		v = r.bare(c, true)
	case !r.optional || c.index(2, "union branch") == r.branch:
		return r.fields.read(c, dst), c.err
	}
	for _, slot := range r.slots {
		if slot >= 0 {
			dst[slot] = v
		}
	}
	return v.IsNull(), c.err
}

func failing(err error) readFunc {
	return func(c *cursor, _ bool) row.Value {
		c.fail(err)
		return row.Value{}
	}
}

func compileRead(n *node, t row.Type) readFunc {
	read, err := compileValue(n, t)
	if err != nil {
		return failing(err)
	}
	return read
}

func compileValue(n *node, t row.Type) (readFunc, error) {
	if inner, branch := n.optional(); inner != nil {
		read, err := compileValue(inner, t)
		return func(c *cursor, build bool) row.Value {
			if c.index(2, "union branch") != branch {
				return row.Value{}
			}
			return read(c, build)
		}, err
	}
	key, value, isMap := n.entry()
	switch {
	case n.kind == nullKind:
		return func(*cursor, bool) row.Value { return row.Value{} }, nil
	case isMap && t.Kind == row.Map:
		return compileMap(compileRead(key, *t.Key), compileRead(value, *t.Elem)), nil
	case n.kind == arrayKind && t.Kind == row.Array:
		return compileArray(compileRead(n.elem, *t.Elem)), nil
	case (n.kind == recordKind || n.kind == unionKind) && t.Kind == row.Struct:
		return compileStruct(n, t), nil
	case len(n.branches) == 1:
		read, err := compileValue(n.branches[0], t)
		return func(c *cursor, build bool) row.Value {
			c.index(1, "union branch")
			return read(c, build)
		}, err
	case n.scalarType().Kind == row.Null:
		return nil, format.Mismatch(n.String(), t)
	}
	return compileScalar(n, t)
}

func compileScalar(n *node, t row.Type) (readFunc, error) {
	if perMilli := n.logical.perMilli; perMilli != 0 && t.Kind == row.Timestamp {
		return func(c *cursor, _ bool) row.Value {
			units := c.long()
			millis := units / perMilli
			if units%perMilli < 0 {
				millis--
			}
			return row.NewInteger(row.Timestamp, millis)
		}, nil
	}
	convert, err := format.Convert(n.scalarType().Kind, t)
	if err != nil {
		return nil, err
	}
	read := scalarReader(n)
	if n.kind == floatKind && t.Kind == row.String {
		read = func(c *cursor, _ bool) row.Value { return row.NewDouble(shortestDouble(c.float())) }
	}
	if convert == nil {
		return read, nil
	}
	return func(c *cursor, build bool) row.Value {
		v := read(c, build)
		if c.err != nil || !build && t.Kind == row.String {
			return row.Value{}
		}
		v, err := convert(v)
		if err != nil {
			c.fail(err)
		}
		return v
	}, nil
}

// scalarReader reads a node as its own scalarType.
func scalarReader(n *node) readFunc {
	sqlKind := n.scalarType().Kind
	switch {
	case sqlKind == row.Decimal:
		return func(c *cursor, _ bool) row.Value { return c.decimal(n) }
	case sqlKind == row.Bytes:
		return func(c *cursor, _ bool) row.Value { return row.NewBytes(c.blob(n)) }
	}
	switch n.kind {
	case booleanKind:
		return func(c *cursor, _ bool) row.Value { return row.NewBool(c.boolean()) }
	case intKind:
		return func(c *cursor, _ bool) row.Value { return row.NewInteger(sqlKind, c.int()) }
	case longKind:
		return func(c *cursor, _ bool) row.Value { return row.NewInteger(sqlKind, c.long()) }
	case floatKind:
		return func(c *cursor, _ bool) row.Value { return row.NewDouble(c.float()) }
	case doubleKind:
		return func(c *cursor, _ bool) row.Value { return row.NewDouble(c.double()) }
	case enumKind:
		return func(c *cursor, _ bool) row.Value {
			if symbol := c.index(len(n.symbols), "enum symbol"); c.err == nil {
				return row.NewString(n.symbols[symbol])
			}
			return row.Value{}
		}
	}
	return func(c *cursor, build bool) row.Value {
		if text := c.bytes(); build {
			return format.Text(text)
		}
		return row.Value{}
	}
}

func compileArray(elem readFunc) readFunc {
	return func(c *cursor, build bool) row.Value {
		var items []row.Value
		for range c.items() {
			if v := elem(c, build); build {
				items = append(items, v)
			}
		}
		return row.NewArray(items)
	}
}

func compileMap(key, value readFunc) readFunc {
	return func(c *cursor, build bool) row.Value {
		var entries []row.Value
		for range c.items() {
			k := key(c, true)
			if k.IsNull() {
				c.fail(errNullKey)
			}
			if v := value(c, build); build {
				entries = append(entries, k, v)
			}
		}
		return row.NewMap(format.DistinctKeys(entries))
	}
}

var errNullKey = errors.New("a map's key is null")

func compileStruct(n *node, t row.Type) readFunc {
	slots := make([]int, len(t.Fields))
	for i := range slots {
		slots[i] = i
	}
	fields := compileFields(n, t.Fields, slots)
	return func(c *cursor, build bool) row.Value {
		var values row.Row
		if build {
			values = make(row.Row, len(slots))
		}
		if !c.spend() || fields.read(c, values) {
			return row.Value{}
		}
		return row.NewStruct(values)
	}
}

// fieldsReader reads the fields of a record, or the one branch of a union, into slots.
type fieldsReader struct {
	union   bool
	members []memberReader
	nulls   []int // slots that a datum may leave unset
}

type memberReader struct {
	name string
	typ  *node
	read readFunc // nil if no column takes it
	slot int
}

// members returns what becomes a STRUCT's fields: those of a record, or the branches of a union.
func (n *node) members() (names []string, types []*node) {
	if n.kind == unionKind {
		return n.branchNames(), n.branches
	}
	for _, f := range n.fields {
		types = append(types, f.typ)
	}
	return n.fieldNames(), types
}

func compileFields(n *node, columns []row.Field, slots []int) *fieldsReader {
	r := &fieldsReader{union: n.kind == unionKind}
	names, types := n.members()
	filled := make([]bool, len(columns))
	for i, column := range format.MatchFields(names, columns) {
		m := memberReader{name: names[i], typ: types[i]}
		if column >= 0 {
			m.read, m.slot, filled[column] = compileRead(m.typ, columns[column].Type), slots[column], !r.union
		}
		r.members = append(r.members, m)
	}
	for column, slot := range slots {
		if slot >= 0 && !filled[column] {
			r.nulls = append(r.nulls, slot)
		}
	}
	return r
}

// read fills dst, or with nil only checks. null is for the null branch of a union.
func (r *fieldsReader) read(c *cursor, dst row.Row) (null bool) {
	if dst != nil {
		for _, slot := range r.nulls {
			dst[slot] = row.Value{}
		}
	}
	members := r.members
	if r.union {
		branch := c.index(len(members), "union branch")
		if c.err != nil || members[branch].typ.kind == nullKind {
			return true
		}
		members = members[branch : branch+1]
	}
	c.work -= len(members)
	for i := range members {
		switch m := &members[i]; {
		case m.read == nil:
			c.skip(m.typ)
		case m.slot >= 0 && dst != nil:
			dst[m.slot] = m.read(c, true)
		default:
			m.read(c, false)
		}
		if c.err != nil {
			c.inField(members[i].name)
			break
		}
	}
	return false
}
