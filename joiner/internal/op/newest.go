package op

import (
	"encoding/binary"

	"github.com/brooklet-dev/brooklet/storage/state"
)

// Rows is where an operator keeps a value for each key of a table: a state.Table, or a Newest.
type Rows interface {
	Get(key []byte) (value []byte, found bool)
	Put(key, value []byte) (existed bool)
	Delete(key []byte) (existed bool)
	Expect(key []byte)
}

// rows returns lent, or else a table of this name.
func (c *Context) rows(lent *Newest, name string) Rows {
	if lent == nil {
		return c.Store.Table(name)
	}
	lent.lent = true
	return lent
}

// Newest guards a table whose key may have been written to several partitions. Within one
// partition the later offset wins, but offsets do not compare across partitions: there the
// later timestamp wins, tombstones included.
//
// That takes a stamp for every key. A join that keeps every row of the table keeps it behind
// the stamp, so that a key has one entry and not two.
type Newest struct {
	entries *state.Table
	origin  func() int32
	lent    bool

	// Of the record in hand.
	time    int64
	existed bool
	value   []byte // that its key had
	entry   []byte
}

// stamp starts each entry.
type stamp struct {
	partition int32
	time      int64
	hasValue  bool
}

// NewNewest returns a guard. origin gives the current record's partition.
func NewNewest(c *Context, origin func() int32) *Newest {
	return &Newest{entries: c.Store.Table(c.Name("newest")), origin: origin}
}

// Guard returns the operator that drops a record if its key has a newer one.
func (n *Newest) Guard(keySlots []int, next Operator) Operator {
	var key []byte
	push := Func(func(e *Event) error {
		key = AppendKey(key[:0], e.Row, keySlots)
		last, value, found := n.load(key)
		if found && e.Window == (Window{}) && last.partition != n.origin() && last.time > e.Time {
			return nil
		}
		if n.time, n.existed, n.value = e.Time, last.hasValue, value; !n.lent {
			n.Delete(key)
		}
		return next.Push(e)
	})
	if n.lent {
		return push // the join foresees the same entry
	}
	return keyedIn(push, n)
}

func (n *Newest) load(key []byte) (s stamp, value []byte, found bool) {
	value, found = n.entries.Get(key)
	if found {
		var first int64
		first, value = cutVarint(value)
		s.time, value = cutVarint(value)
		s.partition, s.hasValue = int32(first>>1), first&1 == 1
	}
	return s, value, found
}

func (n *Newest) store(key []byte, hasValue int64, value []byte) (existed bool) {
	n.entry = append(binary.AppendVarint(binary.AppendVarint(n.entry[:0], int64(n.origin())<<1|hasValue), n.time), value...)
	n.entries.Put(key, n.entry)
	return n.existed
}

// Get returns what is kept behind a key's stamp.
func (n *Newest) Get(key []byte) (value []byte, found bool) {
	s, value, _ := n.load(key)
	return value, s.hasValue
}

// previous is Get for the key of the record in hand, which the guard has just looked up.
func (n *Newest) previous([]byte) (value []byte, found bool) { return n.value, n.existed }

// Put stamps the key of the record in hand, and keeps a value.
func (n *Newest) Put(key, value []byte) (existed bool) { return n.store(key, 1, value) }

// Delete stamps the key of the record in hand, and keeps nothing else.
func (n *Newest) Delete(key []byte) (existed bool) { return n.store(key, 0, nil) }

// Expect says that a key will soon be used.
func (n *Newest) Expect(key []byte) { n.entries.Expect(key) }
