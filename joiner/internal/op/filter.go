package op

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Filter returns the operator for a plan.Filter.
func Filter(c *Context, n *plan.Filter, next Operator) Operator {
	if n.TableKey != nil {
		return &tableFilter{Context: c, plan: n, next: next, rows: c.Store.Table(c.Name("filter")), old: make(row.Row, n.Width())}
	}
	return Func(func(e *Event) error {
		if !c.passes(n.Where, e) {
			return nil
		}
		return next.Push(e)
	})
}

func (c *Context) passes(where *expr.Expr, e *Event) bool {
	return e.Change != Delete && (where == nil || c.eval(where, e.Row).Bool())
}

// tableFilter withdraws a key's row when it stops passing.
type tableFilter struct {
	*Context
	plan *plan.Filter
	next Operator
	// rows holds the keys that pass; or, for a plan that remembers rows, every key with its row.
	rows        *state.Table
	old         row.Row
	key, stored []byte
}

func (f *tableFilter) Push(e *Event) error {
	f.key = AppendKey(f.key[:0], e.Row, f.plan.TableKey)
	if e.Window != (Window{}) {
		f.key = appendWindow(f.key, plan.Session, e.Window)
	}
	passes := f.passes(f.plan.Where, e)
	forward := passes || f.plan.Where == nil || f.previousPassed()
	if passes || e.Change != Delete && f.plan.Remember != nil {
		f.stored = f.stored[:0]
		for _, slot := range f.plan.Remember {
			f.stored = row.Append(f.stored, e.Row[slot:slot+1])
		}
		f.rows.Put(f.key, f.stored)
	} else {
		f.rows.Delete(f.key)
	}
	if !forward {
		return nil
	}
	if !passes {
		e.Change = Delete
	}
	return f.next.Push(e)
}

// previousPassed tests a remembered row again, since the condition may have been replaced.
func (f *tableFilter) previousPassed() bool {
	stored, found := f.rows.Get(f.key)
	if !found || f.plan.Remember == nil {
		return found
	}
	clear(f.old)
	for _, slot := range f.plan.Remember {
		stored, _ = row.Decode(f.old[slot:slot+1], stored) // a column that was added since stays null
	}
	passed, _ := f.plan.Where.Eval(&expr.Env{Row: f.old}) // a failure was reported when the row arrived
	return passed.Bool()
}
