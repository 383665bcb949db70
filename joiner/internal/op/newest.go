package op

import "encoding/binary"

// Newest guards a table whose key may have been written to several partitions. Within one
// partition the later offset wins, but offsets do not compare across partitions: there the
// later timestamp wins, tombstones included. origin gives the current record's partition.
func Newest(c *Context, keySlots []int, origin func() int32, next Operator) Operator {
	latest := c.Store.Table(c.Name("newest"))
	var key, stamp []byte
	return keyedIn(func(e *Event) error {
		key = AppendKey(key[:0], e.Row, keySlots)
		if stored, found := latest.Get(key); found && e.Window == (Window{}) {
			partition, rest := cutVarint(stored)
			if time, _ := cutVarint(rest); int32(partition) != origin() && time > e.Time {
				return nil
			}
		}
		stamp = binary.AppendVarint(binary.AppendVarint(stamp[:0], int64(origin())), e.Time)
		latest.Put(key, stamp)
		return next.Push(e)
	}, latest)
}
