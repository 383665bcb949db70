package op

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Join returns the two inputs of a plan.Join. For a foreign-key join, left takes what Subscribe gives.
// A side's guard, if it is not nil, has that side's keys, and keeps its rows.
func Join(c *Context, n *plan.Join, leftGuard, rightGuard *Newest, next Operator) (left, right Operator) {
	j := &join{Context: c, plan: n, name: c.Name("join"), out: make(row.Row, n.Width()), next: next}
	split := n.KeyWidth() + n.Left.Width()
	j.left = side{name: j.name + "-left", row: j.out[n.KeyWidth():split], key: n.LeftKey, keep: n.KeepLeft, guard: leftGuard}
	j.right = side{name: j.name + "-right", row: j.out[split:], key: n.RightKey, keep: n.KeepRight, guard: rightGuard}
	switch n.Kind {
	case plan.StreamStream:
		return windowJoin(j)
	case plan.StreamTable:
		return lookupJoin(j)
	case plan.TableTable:
		return tableJoin(j)
	default:
		return foreignKeyJoin(j)
	}
}

// join is what every kind of join has: the result row, and each side's part of it.
type join struct {
	*Context
	plan        *plan.Join
	name        string
	left, right side
	out         row.Row
	event       Event
	next        Operator
	key, stored []byte
}

type side struct {
	name  string
	row   row.Row // this side's slots in the result
	key   int
	keep  bool // its unmatched rows are padded
	guard *Newest
}

// take copies an event into the result, and returns its state key.
func (j *join) take(s *side, e *Event) []byte {
	copy(s.row, e.Row)
	j.out[0] = e.Row[s.key]
	return j.keyOf(s, e)
}

func (j *join) keyOf(s *side, e *Event) []byte {
	j.key = appendWindow(row.AppendKey(j.key[:0], e.Row[s.key]), j.plan.Window, e.Window)
	return j.key
}

// save applies a table's event to its rows, and reports whether the key had one.
func (j *join) save(rows Rows, key []byte, e *Event) (existed bool) {
	if e.Change == Delete {
		return rows.Delete(key)
	}
	j.stored = appendTimed(j.stored[:0], e.Time, e.Row)
	return rows.Put(key, j.stored)
}

// load fills a side from its rows, or pads it.
func (j *join) load(s *side, rows Rows, key []byte) (time int64, found bool, err error) {
	stored, found := rows.Get(key)
	if !found {
		clear(s.row)
		return state.Never, false, nil
	}
	time, err = decodeTimed(s.row, stored)
	return time, true, err
}

func (j *join) emit(change Change, time int64, window Window) error {
	j.event = Event{Row: j.out, Time: time, Window: window, Change: change}
	return j.next.Push(&j.event)
}

// unusable deals with a stream's event that cannot be looked up, and reports whether it was one.
func (j *join) unusable(own, other *side, e *Event) (bool, error) {
	switch {
	case e.Change == Delete:
		j.Drop(CauseNullValue, "a join skips a stream record whose value is null")
	case !e.Row[own.key].IsNull():
		return false, nil
	case own.keep:
		j.count(false)
		j.take(own, e)
		clear(other.row)
		return true, j.emit(Upsert, e.Time, e.Window)
	default:
		j.Drop(CauseNullKey, "the value to join on is null, so the record matches nothing; a LEFT JOIN would keep it")
	}
	return true, nil
}

// lookupJoin joins each stream event to the table's current row. Table updates emit
// nothing: they only change what later events find.
func lookupJoin(j *join) (stream, table Operator) {
	rows := j.rows(j.right.guard, j.right.name)
	stream = keyedIn(func(e *Event) error {
		if done, err := j.unusable(&j.left, &j.right, e); done {
			return err
		}
		_, found, err := j.load(&j.right, rows, j.take(&j.left, e))
		if j.count(found); err != nil || !found && !j.left.keep {
			return err
		}
		return j.emit(Upsert, e.Time, e.Window)
	}, rows)
	table = keyedIn(func(e *Event) error {
		j.save(rows, j.keyOf(&j.right, e), e)
		return nil
	}, rows)
	return stream, table
}

// tableJoin joins two tables on their primary keys. A change on either side revises the result.
func tableJoin(j *join) (left, right Operator) {
	input := func(own, other *side) Operator {
		ownRows, otherRows := j.rows(own.guard, own.name), j.rows(other.guard, other.name)
		return keyedIn(func(e *Event) error {
			key := j.take(own, e)
			existed := j.save(ownRows, key, e)
			otherTime, found, err := j.load(other, otherRows, key)
			if err != nil {
				return err
			}
			time := max(e.Time, otherTime)
			switch {
			case e.Change != Delete:
				if j.count(found); found || own.keep {
					return j.emit(Upsert, time, e.Window)
				}
			case found && other.keep:
				clear(own.row)
				return j.emit(Upsert, time, e.Window)
			case found || own.keep && existed:
				return j.emit(Delete, time, e.Window)
			}
			return nil
		}, ownRows, otherRows)
	}
	return input(&j.left, &j.right), input(&j.right, &j.left)
}
