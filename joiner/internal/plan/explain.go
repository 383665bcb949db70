package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// Repartitions reports whether the plan moves rows to a new key through a topic.
func (q *Query) Repartitions() bool {
	return slices.ContainsFunc(q.Stages(), func(s Stage) bool { _, ok := s.Root.(*Repartition); return ok })
}

// Explain describes the plan stage by stage, in the order in which a row meets its steps.
func (q *Query) Explain() string {
	e := explainer{Query: q, stages: q.Stages()}
	for i, stage := range e.stages {
		fmt.Fprintf(&e.text, "Stage %d, on %s\n", i+1, words.Count(stage.Partitions, "partition"))
		switch root := stage.Root.(type) {
		case *Repartition:
			e.steps(root.Input, 1)
			e.line(1, "Repartition by %s, because %s", e.slots(root, root.Key...), root.Cause)
		case *Join:
			e.steps(root.Left, 1)
			e.line(1, "Send each row to the partition of its foreign key %s", e.slots(root.Left, root.LeftKey))
		default:
			e.steps(root, 1)
		}
	}
	if sink := q.Sink; sink != nil {
		e.line(1, "Write to topic %s: %s in %s, value in %s", syntax.QuoteString(sink.Topic),
			describeKey(fieldNames(sink.Key.Columns)), describeFormat(sink.Key), describeFormat(sink.Value))
	} else if _, kept := q.Root.(*Materialize); !kept {
		e.line(1, "Send to the client")
	}
	return e.text.String()
}

type explainer struct {
	*Query
	stages []Stage
	text   strings.Builder
}

func (e *explainer) line(depth int, format string, args ...any) {
	fmt.Fprintf(&e.text, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (e *explainer) slots(node Node, slots ...int) string {
	return strings.Join(lists.Map(slots, func(i int) string { return e.Slot(node, i).Name }), ", ")
}

func (e *explainer) readStage(root Node, depth int) {
	e.line(depth, "Read the rows of stage %d", 1+slices.IndexFunc(e.stages, func(s Stage) bool { return s.Root == root }))
}

// steps describes a node after those that feed it in its stage. A join's right input is indented below it.
func (e *explainer) steps(node Node, depth int) {
	switch n := node.(type) {
	case *Repartition:
		e.readStage(n, depth)
	case *Join:
		if n.Kind == ForeignKey {
			e.readStage(n, depth)
		} else {
			e.steps(n.Left, depth)
		}
		e.line(depth, "%s on %s = %s%s, with:", describeJoin(n), e.slots(n.Left, n.LeftKey), e.slots(n.Right, n.RightKey), describeBounds(n))
		e.steps(n.Right, depth+1)
	default:
		for _, input := range node.Inputs() {
			e.steps(input, depth)
		}
		e.line(depth, "%s", e.describe(node))
	}
}

func (e *explainer) describe(node Node) string {
	names := e.layouts[node].texts()
	switch n := node.(type) {
	case *Source:
		kind := "stream"
		if n.Table {
			kind = "table"
		}
		return fmt.Sprintf("Read %s %s from topic %s: %s in %s", kind, n.Name, syntax.QuoteString(n.Topic), describeKey(fieldNames(n.Key.Columns)), describeFormat(n.Key))
	case *Project:
		if n.Extend {
			return "Compute " + strings.Join(names[n.Input.Width():], ", ")
		}
		if node == e.Root {
			return "Select " + strings.Join(names, ", ")
		}
		return "Keep " + strings.Join(names, ", ")
	case *Filter:
		if n.Where == nil {
			return "Remember each key's row"
		}
		return "Filter by " + n.Where.Text
	case *Explode:
		return "Give a row for each result of " + strings.Join(names[n.Input.Width():], ", ")
	case *Retract:
		return "Take back the previous row of " + e.slots(n, n.TableKey...)
	case *Aggregate:
		return describeAggregate(n, names)
	case *Materialize:
		return "Keep the current row of " + e.slots(n, n.Key...)
	}
	return fmt.Sprintf("%T", node)
}

func describeKey(columns []string) string {
	if len(columns) == 0 {
		return "no key"
	}
	return "key " + strings.Join(columns, ", ")
}

func describeJoin(n *Join) string {
	kind := "Inner"
	switch {
	case n.KeepLeft && n.KeepRight:
		kind = "Full"
	case n.KeepLeft:
		kind = "Left"
	case n.KeepRight:
		kind = "Right"
	}
	return kind + " " + [...]string{StreamStream: "stream-stream", StreamTable: "stream-table", TableTable: "table-table", ForeignKey: "foreign-key"}[n.Kind] + " join"
}

func describeBounds(n *Join) string {
	if n.Kind != StreamStream {
		return ""
	}
	return fmt.Sprintf(" within (%s, %s), grace %s", describeMillis(n.Before), describeMillis(n.After), describeMillis(n.Grace))
}

func describeAggregate(n *Aggregate, names []string) string {
	keys := len(n.Key)
	text := fmt.Sprintf("Aggregate %s by %s", strings.Join(names[keys:keys+len(n.Calls)], ", "), strings.Join(names[:keys], ", "))
	switch w := n.Window; w.Kind {
	case Tumbling:
		text += ", in tumbling windows of " + describeMillis(w.Size)
	case Hopping:
		text += ", in hopping windows of " + describeMillis(w.Size) + " every " + describeMillis(w.Advance)
	case Session:
		text += ", in sessions with a gap of " + describeMillis(w.Size)
	}
	if n.Window.Kind != Unwindowed {
		text += ", grace " + describeMillis(n.Window.Grace)
	}
	if n.Having != nil {
		text += ", having " + n.Having.Text
	}
	if n.Final {
		text += ", once for each closed window"
	}
	return text
}
