package why

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// probe is a task.Probe. It may change the width of the rows that pass.
type probe struct {
	input plan.Node
	width int
	// watch gets each event with a spare row of the probe's width, which it may fill and put in the event.
	watch func(partition int32, e *op.Event, spare row.Row) error
}

func (p *probe) Width() int          { return p.width }
func (p *probe) Inputs() []plan.Node { return []plan.Node{p.input} }

func (p *probe) Operator(partition int32, next op.Operator) op.Operator {
	spare := make(row.Row, p.width)
	return op.Func(func(e *op.Event) error {
		if err := p.watch(partition, e, spare); err != nil {
			return err
		}
		return next.Push(e)
	})
}

// watched calls see for each event of a node.
func watched(node plan.Node, see func(*op.Event)) plan.Node {
	return &probe{node, node.Width(), func(_ int32, e *op.Event, _ row.Row) error {
		see(e)
		return nil
	}}
}

// tagged adds a slot with a number to a node's rows. Operators store and move it with the
// rest, so it tells afterwards which row was which.
func tagged(node plan.Node, tag func(partition int32, e *op.Event) int) plan.Node {
	return &probe{node, node.Width() + 1, func(partition int32, e *op.Event, spare row.Row) error {
		spare[copy(spare, e.Row)] = row.NewBigInt(int64(tag(partition, e)))
		e.Row = spare
		return nil
	}}
}

// probed returns a copy of the job's plan that reports to the replay.
func (r *replay) probed() *plan.Query {
	if kept, ok := r.Plan.Root.(*plan.Materialize); ok {
		return &plan.Query{Root: r.probe(kept.Input)}
	}
	copied := &plan.Query{Root: watched(r.probe(r.Plan.Root), r.result)}
	if r.writes {
		copied.Sink = r.Plan.Sink
	}
	return copied
}

func (r *replay) probe(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Source:
		copied := *n
		copied.Detour = n.Detour && !r.asKsqlDB
		return watched(&copied, func(*op.Event) { r.origin = []*record{r.current} })
	case *plan.Join:
		return r.probeJoin(n)
	case *plan.Repartition:
		return r.probeRepartition(*n)
	case *plan.Filter:
		return r.probeFilter(*n)
	case *plan.Project:
		copied := *n
		copied.Input = r.probe(n.Input)
		return &copied
	case *plan.Explode:
		return &plan.Explode{Input: r.probe(n.Input), Calls: n.Calls}
	case *plan.Aggregate:
		copied := *n
		copied.Input = r.probe(n.Input)
		return &copied
	case *plan.Retract:
		return &plan.Retract{Input: r.probe(n.Input), TableKey: n.TableKey, GroupKey: n.GroupKey}
	}
	return node
}

func (r *replay) probeRepartition(n plan.Repartition) plan.Node {
	width := n.Width()
	n.Input = tagged(r.probe(n.Input), func(int32, *op.Event) int {
		r.carried = append(r.carried, r.origin)
		return len(r.carried) - 1
	})
	return &probe{&n, width, func(_ int32, e *op.Event, _ row.Row) error {
		r.origin, e.Row = r.carried[e.Row[width].Int()], e.Row[:width]
		return nil
	}}
}

func (r *replay) probeFilter(n plan.Filter) plan.Node {
	mark := func(rejected string) func(*op.Event) {
		return func(e *op.Event) {
			for _, record := range r.origin {
				if e.Change != op.Delete {
					record.rejected = rejected
				}
			}
		}
	}
	if n.Input = r.probe(n.Input); n.Where != nil {
		n.Input = watched(n.Input, mark(n.Where.Text))
	}
	return watched(&n, mark(""))
}

func (r *replay) probeJoin(n *plan.Join) plan.Node {
	copied := *n
	copied.Left, copied.Right = r.probe(n.Left), r.probe(n.Right)
	j := r.newJoin(n)
	copied.Left = tagged(copied.Left, func(partition int32, e *op.Event) int { return r.arrive(j.left, partition, e) })
	copied.Right = tagged(copied.Right, func(partition int32, e *op.Event) int { return r.arrive(j.right, partition, e) })
	leftTag := n.KeyWidth() + n.Left.Width()
	return &probe{&copied, n.Width(), func(_ int32, e *op.Event, spare row.Row) error {
		if r.work++; r.work > maxWork {
			return errTooMuchWork
		}
		r.joined(r.arrivalOf(e.Row[leftTag]), r.arrivalOf(e.Row[len(e.Row)-1]), e.Change)
		copy(spare, e.Row[:leftTag])
		copy(spare[leftTag:], e.Row[leftTag+1:])
		e.Row = spare
		return nil
	}}
}
