package task

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// task is one stage on one partition.
type task struct {
	graph     *Graph
	stage     *stage
	partition int32
	context   *op.Context

	// By port: one of the two is set for each port of this stage.
	sources   []*source
	receivers []*receiver
	watchers  []watchers
	guards    map[*plan.Source]*op.Newest
	lanes     []*lane // nil once it has ended
	ranking   ranking // of the lanes
	scout     lane    // runs ahead of one of them

	// The input record behind the event in hand. Results carry its headers.
	cause   Order
	headers []kgo.RecordHeader

	// One of these takes the stage's results.
	exchange *exchange
	results  *results
	view     *op.View
	written  int  // bytes of results since run was called
	full     bool // run stopped for that reason
}

// outputBudget bounds what a task writes before its results must move on. One input record
// may still pass it, but by no more than the state that it joins with.
const outputBudget = 8 << 20

func newTask(g *Graph, s *stage, partition int32, store *state.Store) (*task, error) {
	t := &task{
		graph: g, stage: s, partition: partition, guards: map[*plan.Source]*op.Newest{},
		sources: make([]*source, len(g.ports)), receivers: make([]*receiver, len(g.ports)), watchers: make([]watchers, len(g.ports)),
	}
	t.context = op.NewContext(store, t.report)
	input, output, err := t.newOutput()
	if err != nil {
		return nil, err
	}
	return t, t.connect(input, output, nil)
}

// newOutput returns the operator that takes the stage's results, and the node that gives them.
func (t *task) newOutput() (plan.Node, op.Operator, error) {
	var err error
	if t.stage.Name == "" {
		if n, ok := t.stage.Root.(*plan.Materialize); ok {
			t.view = op.NewView(t.context, n)
			return n.Input, t.view, nil
		}
		t.results, err = newResults(t, t.graph.config.Plan.Sink)
		return t.stage.Root, t.results, err
	}
	if n, ok := t.stage.Root.(*plan.Join); ok {
		t.exchange, err = newExchange(t, []int{n.LeftKey}, n.Placement)
		return n.Left, op.Subscribe(t.context, n, t.guardOf(n.Left), t.exchange), err
	}
	n := t.stage.Root.(*plan.Repartition)
	t.exchange, err = newExchange(t, n.Key, n.Placement)
	return n.Input, t.exchange, err
}

// connect builds the operators from node down to the stage's ports.
func (t *task) connect(node plan.Node, next op.Operator, w watchers) error {
	c := t.context
	next, w = w.unwrap(next)
	switch n := node.(type) {
	case *plan.Source:
		port := slices.Index(t.graph.Inputs, n)
		if n.Table && n.Detour {
			next, w = w.unwrap(t.newest(n, n.KeySlots, next))
		}
		s, err := newSource(t, n, next)
		t.graph.ports[port], t.sources[port], t.watchers[port] = t.stage, s, w
		return err
	case *plan.Repartition:
		if table := tableBehind(n.Input); table != nil && !table.Detour {
			next = t.newest(table, n.Key, next)
		}
		t.receive(n, n.Width(), next, w)
		return nil
	case *plan.Join:
		if n.Kind == plan.ForeignKey {
			left, right := op.Join(c, n, nil, t.guardOf(n.Right), next)
			t.receive(n, n.Left.Width(), left, nil)
			return t.connect(n.Right, right, nil)
		}
		left, right := op.Join(c, n, t.guardOf(n.Left), t.guardOf(n.Right), next)
		return errors.Join(t.connect(n.Left, left, w), t.connect(n.Right, right, w))
	case *plan.Project:
		if next = op.Project(c, n, next); len(n.OldKey) > 0 {
			next = op.WatchRekey(c, n.OldKey, next)
		}
	case Probe:
		next = n.Operator(t.partition, next)
	case *plan.Filter:
		next = op.Filter(c, n, next)
	case *plan.Explode:
		next = op.Explode(c, n, next)
	case *plan.Aggregate:
		next = op.Aggregate(c, n, next)
	case *plan.Retract:
		next = op.Retract(c, n, next)
	default:
		return fmt.Errorf("a plan cannot hold %T here", node)
	}
	return t.connect(node.Inputs()[0], next, w)
}

// receive connects the port of the stage that ends in root.
func (t *task) receive(root plan.Node, width int, next op.Operator, w watchers) {
	g := t.graph
	port := len(g.Inputs) + slices.IndexFunc(g.stages, func(s *stage) bool { return s.Root == root })
	next, t.watchers[port] = w.unwrap(next)
	g.ports[port], t.receivers[port] = t.stage, newReceiver(width, next)
}

func (t *task) newest(table *plan.Source, key []int, next op.Operator) op.Operator {
	if guard := t.guard(table); guard != nil {
		return guard.Guard(key, next)
	}
	return next
}

// guard returns a table's guard in this task, or nil if it has one partition.
func (t *task) guard(table *plan.Source) *op.Newest {
	if t.guards[table] == nil && t.graph.partitions(table.Partitions) > 1 {
		t.guards[table] = op.NewNewest(t.context, func() int32 { return t.cause.Partition })
	}
	return t.guards[table]
}

// guardOf returns the guard that each row of a join's input has just passed under the same key, if there is one.
func (t *task) guardOf(input plan.Node) *op.Newest {
	if table := tableBehind(input); table != nil && table.Detour && table.Window.Kind == plan.Unwindowed {
		return t.guard(table)
	}
	return nil
}

// tableBehind returns the table source whose rows a node passes on one for one, if any.
func tableBehind(node plan.Node) *plan.Source {
	switch n := node.(type) {
	case *plan.Project, Probe:
		return tableBehind(n.Inputs()[0])
	case *plan.Source:
		if n.Table {
			return n
		}
	}
	return nil
}

func (t *task) report(f op.Fault) {
	f.Topic, f.Partition, f.Offset = t.graph.Inputs[t.cause.Input].Topic, t.cause.Partition, t.cause.Offset
	t.graph.config.OnFault(f)
}

func (t *task) add(l *lane) {
	if len(t.ranking) == 0 {
		t.lanes = t.lanes[:0]
	}
	if l.advance() {
		t.ranking.add(rank{l.head, l.writer, int32(len(t.lanes))})
		t.lanes = append(t.lanes, l)
	}
}

func (t *task) head() Order {
	if len(t.ranking) == 0 {
		return last
	}
	return t.ranking[0].head
}

// run processes the lanes, merged, up to a limit. It never stops between two rows of one cause.
func (t *task) run(limit Order) (err error) {
	defer func() { err = cmp.Or(t.context.Store.Release(), err) }()
	t.written, t.full = 0, false
	large := t.context.Store.Memory() > cachedState
	for t.head().before(limit) {
		l := t.lanes[t.ranking[0].run]
		if t.full = t.written > outputBudget && l.head != t.cause; t.full {
			break
		}
		if l.foreseen--; l.foreseen <= 0 && large {
			t.foresee(l)
		}
		t.cause, t.headers = l.head, l.record.Headers
		if s := t.sources[l.port]; s != nil {
			err = s.push(l.record)
		} else {
			err = t.receivers[l.port].push(l.record)
		}
		if err != nil {
			return fmt.Errorf("%s[%d] at offset %d: %w", t.graph.Inputs[t.cause.Input].Topic, t.cause.Partition, t.cause.Offset, err)
		}
		if l.advance() {
			t.ranking.advanceFirst(l.head)
		} else {
			t.lanes[t.ranking[0].run] = nil
			t.ranking.removeFirst()
		}
	}
	return nil
}

// retry waits, and reports whether to try again, when err is the registry's fault and not the record's.
func (g *Graph) retry(err error) bool {
	if err == nil || !errors.Is(err, serde.ErrUnavailable) {
		return false
	}
	select {
	case <-g.ctx.Done():
		return false
	case <-time.After(100 * time.Millisecond):
		return true
	}
}
