package op

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Project returns the operator for a plan.Project.
func Project(c *Context, n *plan.Project, next Operator) Operator {
	out := make(row.Row, n.Width())
	computed := out[len(out)-len(n.Outputs):]
	slots := make([]int, len(n.Outputs)) // a bare column is copied without a call
	copied := map[int]bool{}             // a second copy counts against the row's limit
	for i, output := range n.Outputs {
		slots[i] = plan.Unused
		if slot, bare := output.Expr.Slot(); bare && !copied[slot] {
			slots[i], copied[slot] = slot, true
		}
	}
	return Func(func(e *Event) error {
		c.env.Begin(e.Row)
		if n.Extend {
			copy(out, e.Row)
		}
		for i, slot := range slots {
			switch {
			case e.Change == Delete && !n.Outputs[i].FromKey:
				computed[i] = row.Value{}
			case slot != plan.Unused:
				computed[i] = e.Row[slot]
			default:
				computed[i] = c.evalNext(n.Outputs[i].Expr)
			}
		}
		e.Row = out
		return next.Push(e)
	})
}

// Explode returns the operator for a plan.Explode.
func Explode(c *Context, n *plan.Explode, next Operator) Operator {
	out := make(row.Row, n.Width())
	added := out[n.Input.Width():]
	results := make([][]row.Value, len(n.Calls))
	return Func(func(e *Event) error {
		if e.Change == Delete {
			return nil
		}
		rows := 0
		c.env.Begin(e.Row)
		for i, call := range n.Calls {
			results[i] = c.evalNext(call).Items()
			rows = max(rows, len(results[i]))
		}
		copy(out, e.Row)
		in := *e
		for r := range rows {
			for i, items := range results {
				added[i] = row.Value{}
				if r < len(items) {
					added[i] = items[r]
				}
			}
			*e = in
			e.Row = out
			if err := next.Push(e); err != nil {
				return err
			}
		}
		return nil
	})
}
