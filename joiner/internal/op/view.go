package op

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// View is the operator for a plan.Materialize: one partition of a table's current rows.
type View struct {
	plan       *plan.Materialize
	rows       *state.Index // by key, then window
	streamTime *int64
	expiry     *state.Queue

	key, window, stored []byte
}

// NewView returns the operator for a plan.Materialize.
func NewView(c *Context, n *plan.Materialize) *View {
	name := c.Name("view")
	return &View{plan: n, rows: c.Store.Index(name), streamTime: c.Store.Clock(name), expiry: c.Store.Queue(name + "-expiry")}
}

// Push applies a change of the table.
func (v *View) Push(e *Event) error {
	v.key = AppendKey(v.key[:0], e.Row, v.plan.Key)
	v.window = appendWindow(v.window[:0], v.plan.Window.Kind, e.Window)
	if e.Change == Delete {
		v.rows.Delete(v.key, v.window)
		return nil
	}
	v.stored = row.Append(v.stored[:0], e.Row)
	existed := v.rows.Put(v.key, v.window, v.stored)
	if v.plan.Window.Kind == plan.Unwindowed || v.plan.Window.Retention == 0 {
		return nil
	}
	// Retention counts from a time window's start, and from a session's end.
	time := e.Window.Start
	if v.plan.Window.Kind == plan.Session {
		time = e.Window.End
	}
	if !existed {
		v.expiry.Add(time, append(state.AppendItem(v.stored[:0], v.key), v.window...))
	}
	for *v.streamTime = max(*v.streamTime, time); v.expiry.Next() <= *v.streamTime-v.plan.Window.Retention; {
		for _, expired := range v.expiry.Pop() {
			v.rows.Delete(state.CutItem(expired))
		}
	}
	return nil
}

// AppendRows appends the stored form of a key's rows, by window; or of all rows if key is nil.
func (v *View) AppendRows(dst []byte, key row.Row) []byte {
	if key == nil {
		for stored := range v.rows.Values {
			dst = append(dst, stored...)
		}
		return dst
	}
	v.key = v.key[:0]
	for _, value := range key {
		v.key = row.AppendKey(v.key, value)
	}
	for _, member := range v.rows.Group(v.key) {
		dst = append(dst, member.Value...)
	}
	return dst
}
