package op

import (
	"bytes"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Aggregate returns the operator for a plan.Aggregate.
func Aggregate(c *Context, n *plan.Aggregate, next Operator) Operator {
	name := c.Name("aggregate")
	a := &aggregate{
		Context: c, plan: n, next: next, out: make(row.Row, n.Width()),
		groups: c.Store.Table(name), raised: map[string]bool{},
	}
	a.group = a.newGroup()
	update, foresee := a.updateGroup, func(key []byte, _ int64) { a.groups.Expect(key) }
	switch n.Window.Kind {
	case plan.Tumbling, plan.Hopping:
		w := newTimeWindows(a, name)
		update, foresee = w.update, w.foresee
	case plan.Session:
		s := newSessions(a, name)
		update, foresee = s.update, func(key []byte, _ int64) { s.spans.Expect(key) }
	}
	push := Func(func(e *Event) error {
		if e.Change == Delete {
			return nil
		}
		if slices.ContainsFunc(n.Key, func(slot int) bool { return e.Row[slot].IsNull() }) {
			if e.Change == Upsert {
				c.Drop(CauseNullKey, "a GROUP BY expression is null, so the row is in no group")
			}
			return nil
		}
		a.key = AppendKey(a.key[:0], e.Row, n.Key)
		return update(a.key, e)
	})
	return Stateful{push, foresee}
}

type aggregate struct {
	*Context
	plan   *plan.Aggregate
	next   Operator
	groups *state.Table
	group  group
	out    row.Row
	event  Event
	raised map[string]bool // the causes of findings that this task has reported

	args        row.Row
	key, stored []byte
}

// group is the decoded state of one group, or of one of its windows.
type group struct {
	time   int64     // the largest timestamp seen
	values row.Row   // whether its last row was emitted, its key, then each call's state
	calls  []row.Row // each call's part of values
}

func (g *group) emitted() bool { return g.values[0].Bool() }

func (a *aggregate) newGroup() group {
	width := 1 + len(a.plan.Key)
	for _, call := range a.plan.Calls {
		width += call.Func.Width
	}
	g := group{values: make(row.Row, width)}
	rest := g.values[1+len(a.plan.Key):]
	for _, call := range a.plan.Calls {
		g.calls, rest = append(g.calls, rest[:call.Func.Width:call.Func.Width]), rest[call.Func.Width:]
	}
	return g
}

func (a *aggregate) load(g *group, key []byte) (found bool, err error) {
	stored, found := a.groups.Get(key)
	if found {
		g.time, err = decodeTimed(g.values, stored)
	}
	return found, err
}

func (a *aggregate) begin(g *group, e *Event) {
	clear(g.values)
	g.time = state.Never
	for i, slot := range a.plan.Key {
		g.values[1+i] = e.Row[slot]
	}
	for i, call := range a.plan.Calls {
		call.Func.Init(g.calls[i])
	}
}

func (a *aggregate) updateGroup(key []byte, e *Event) error {
	_, err := a.updateWindow(key, Window{}, e)
	return err
}

// updateWindow applies an event to the state under key, and reports whether there was any.
func (a *aggregate) updateWindow(key []byte, window Window, e *Event) (existed bool, err error) {
	if existed, err = a.load(&a.group, key); err != nil || !existed && e.Change != Upsert {
		return existed, err
	}
	if !existed {
		a.begin(&a.group, e)
	}
	return existed, a.apply(key, window, e)
}

// apply adds or undoes an event in a.group, emits the result, and stores the group under key.
func (a *aggregate) apply(key []byte, window Window, e *Event) error {
	g := &a.group
	for i, call := range a.plan.Calls {
		a.args = a.args[:0]
		for _, slot := range call.Args {
			a.args = append(a.args, e.Row[slot])
		}
		change := call.Func.Add
		if e.Change != Upsert {
			change = call.Func.Undo
		}
		if err := change(g.calls[i], a.args); err != nil {
			return err
		}
	}
	g.time = max(g.time, e.Time)
	if !a.plan.Final && e.Change != UndoFirst {
		if err := a.emit(g, window); err != nil {
			return err
		}
	}
	// Stored last, since the group's strings borrow the entry that this overwrites.
	a.stored = appendTimed(a.stored[:0], g.time, g.values)
	a.groups.Put(key, a.stored)
	return nil
}

// emit gives a group's row if it passes HAVING, and a tombstone if it has just stopped passing.
func (a *aggregate) emit(g *group, window Window) error {
	results := a.fillKey(g, window)
	for i, call := range a.plan.Calls {
		results[i] = call.Func.Result(g.calls[i])
		if call.Func.Finding == nil {
			continue
		}
		if cause, message := call.Func.Finding(g.calls[i]); cause != "" {
			a.raise(cause, message)
		}
	}
	if a.plan.Having != nil && !a.eval(a.plan.Having, a.out).Bool() {
		return a.withdraw(g, window)
	}
	g.values[0] = row.NewBool(true)
	a.event = Event{Row: a.out, Time: g.time, Window: window}
	return a.next.Push(&a.event)
}

// withdraw gives a tombstone for a group whose row was emitted.
func (a *aggregate) withdraw(g *group, window Window) error {
	if !g.emitted() {
		return nil
	}
	g.values[0] = row.Value{}
	clear(a.fillKey(g, window))
	a.event = Event{Row: a.out, Time: g.time, Window: window, Change: Delete}
	return a.next.Push(&a.event)
}

// fillKey puts a group's key and window in the output, and returns the slots of the results.
func (a *aggregate) fillKey(g *group, window Window) row.Row {
	keys, bounds := len(a.plan.Key), len(a.out)-2
	copy(a.out[:keys], g.values[1:])
	if a.plan.Window.Kind != plan.Unwindowed {
		a.out[bounds], a.out[bounds+1] = row.NewBigInt(window.Start), row.NewBigInt(window.End)
	}
	return a.out[keys:bounds]
}

func (a *aggregate) raise(cause, message string) {
	if !a.raised[cause] {
		a.raised[cause] = true
		a.Report(Fault{Kind: Finding, Cause: cause, Message: message})
	}
}

// Retract returns the operator for a plan.Retract.
func Retract(c *Context, n *plan.Retract, next Operator) Operator {
	rows := c.Store.Table(c.Name("retract"))
	old := make(row.Row, n.Width())
	var key, stored, oldGroup, newGroup []byte
	var undo Event
	return keyedIn(func(e *Event) error {
		key = AppendKey(key[:0], e.Row, n.TableKey)
		if previous, existed := rows.Get(key); existed {
			if _, err := row.Decode(old, previous); err != nil {
				return err
			}
			undo = Event{Row: old, Time: e.Time, Change: Undo}
			oldGroup, newGroup = AppendKey(oldGroup[:0], old, n.GroupKey), AppendKey(newGroup[:0], e.Row, n.GroupKey)
			if e.Change != Delete && bytes.Equal(oldGroup, newGroup) {
				undo.Change = UndoFirst
			}
			if err := next.Push(&undo); err != nil {
				return err
			}
		}
		if e.Change == Delete {
			rows.Delete(key)
			return nil
		}
		stored = row.Append(stored[:0], e.Row)
		rows.Put(key, stored)
		return next.Push(e)
	}, rows)
}
