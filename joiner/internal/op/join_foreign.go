package op

import (
	"bytes"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Subscribe returns the first half of a foreign-key join, which runs on the left table's
// partitions. It remembers each row's foreign key, and gives events that must go on to the
// partition of the foreign key in their LeftKey slot.
func Subscribe(c *Context, n *plan.Join, guard *Newest, next Operator) Operator {
	foreignKeys := c.rows(guard, c.Name("foreign-keys"))
	previous := foreignKeys.Get
	if guard != nil {
		previous = guard.previous
	}
	old := make(row.Row, n.Left.Width())
	var key, foreignKey []byte
	var leave Event
	return keyedIn(func(e *Event) error {
		key = AppendKey(key[:0], e.Row, n.PrimaryKey)
		foreignKey = row.Append(foreignKey[:0], e.Row[n.LeftKey:n.LeftKey+1])
		stored, existed := previous(key)
		if existed && (e.Change == Delete || !bytes.Equal(stored, foreignKey)) {
			for _, slot := range n.PrimaryKey {
				old[slot] = e.Row[slot]
			}
			if _, err := row.Decode(old[n.LeftKey:n.LeftKey+1], stored); err != nil {
				return err
			}
			leave = Event{Row: old, Time: e.Time, Change: Delete}
			if e.Change != Delete {
				leave.Change, e.Change = Undo, Move
			}
			if err := next.Push(&leave); err != nil {
				return err
			}
		}
		if e.Change == Delete {
			foreignKeys.Delete(key)
			return nil
		}
		if foreignKeys.Put(key, foreignKey); !existed {
			e.Change = Insert
		}
		return next.Push(e)
	}, foreignKeys)
}

// foreignKeyJoin is the second half, on the right table's partitions. It keeps each left row
// under its foreign key, so that a change of the right row can revise all their results.
func foreignKeyJoin(j *join) (left, right Operator) {
	rightRows, referrers := j.rows(j.right.guard, j.right.name), j.Store.Index(j.left.name)
	var primaryKey []byte
	emit := func(change Change, time int64) error {
		for i, slot := range j.plan.PrimaryKey {
			j.out[i] = j.left.row[slot]
		}
		return j.emit(change, time, Window{})
	}
	left = Func(func(e *Event) error {
		key := j.take(&j.left, e)
		primaryKey = AppendKey(primaryKey[:0], e.Row, j.plan.PrimaryKey)
		if e.Change == Undo || e.Change == Delete {
			referrers.Delete(key, primaryKey)
		} else if !e.Row[j.left.key].IsNull() {
			j.stored = row.Append(j.stored[:0], e.Row)
			if e.Change == Upsert {
				referrers.Put(key, primaryKey, j.stored)
			} else {
				referrers.Add(key, primaryKey, j.stored)
			}
		}
		if e.Change == Undo {
			return nil
		}
		rightTime, found, err := j.load(&j.right, rightRows, key)
		if err != nil {
			return err
		}
		time := max(e.Time, rightTime)
		if e.Change == Delete {
			return emit(Delete, time)
		}
		j.count(found)
		switch {
		case found || j.left.keep:
			return emit(Upsert, time)
		case e.Change == Move:
			return emit(Delete, time)
		}
		return nil
	})
	right = Func(func(e *Event) error {
		key := j.take(&j.right, e)
		j.save(rightRows, key, e)
		change := e.Change
		if change == Delete && j.left.keep {
			clear(j.right.row)
			change = Upsert
		}
		for _, referrer := range referrers.Group(key) {
			if _, err := row.Decode(j.left.row, referrer.Value); err != nil {
				return err
			}
			if err := emit(change, e.Time); err != nil {
				return err
			}
		}
		return nil
	})
	foresee := func(key []byte, _ int64) {
		rightRows.Expect(key)
		referrers.Expect(key)
	}
	return Stateful{left, foresee}, Stateful{right, foresee}
}
