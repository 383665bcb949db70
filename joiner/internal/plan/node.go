// Package plan turns a statement's tree into the data that describes a running query:
// a tree of nodes, with its keys, repartitions and pruned columns.
//
// Each node gives a flow of events. An event is a row with a time, headers, a window if
// its key has one, and a flag that says its value is null (for a table, a tombstone).
// A slot is a position in a node's row. In a null event only key slots hold values.
// A plan is never changed once built, and all the tasks of a query share it.
package plan

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Unused is the slot of a column that the query does not need.
const Unused = -1

// Query is a whole plan.
type Query struct {
	Root Node
	// Sink is nil when the rows go to a client, or Root is a Materialize.
	Sink *Sink

	layouts map[Node]layout // what each node's slots hold
	state   stateShape
}

// Slot returns the expression, as text, that one of a node's slots holds, and its type. Root's have no type.
func (q *Query) Slot(node Node, slot int) row.Field {
	return row.Field{Name: q.layouts[node][slot].text, Type: q.layouts[node][slot].typ}
}

// Node is one step of a query.
type Node interface {
	// Width is the number of slots in the node's rows.
	Width() int
	// Inputs returns the nodes that feed this one, left first.
	Inputs() []Node
}

// WindowKind says whether and how a key is windowed.
type WindowKind uint8

// The kinds of window.
const (
	Unwindowed WindowKind = iota
	Tumbling
	Hopping
	Session
)

// Window describes a window. All times are in milliseconds.
type Window struct {
	Kind      WindowKind
	Size      int64 // for a session, the gap
	Advance   int64 // hopping only
	Grace     int64 // with its default filled in
	Retention int64 // with its default filled in
}

// Placement says which partition a key belongs to.
type Placement struct {
	Partitions int
	// Key encodes the key for murmur2, to agree with an input that stays where it is.
	// It is nil when every input is repartitioned, so that any hash will do.
	Key *serde.Spec
}

// Source reads a topic. A table drops records whose key is null.
type Source struct {
	Name       string
	Topic      string
	Partitions int
	Table      bool
	Window     Window // Kind and Size

	Key, Value serde.Spec
	// KeySlots and ValueSlots give each declared column's slot. Key columns always have one.
	KeySlots, ValueSlots []int
	Headers              []HeaderColumn
	// The slots of the pseudo-columns, each Unused if not needed.
	RowTime, RowPartition, RowOffset, WindowStart, WindowEnd int
	Slots                                                    int

	// Timestamp, if set, takes the event's time from a column, which must have a slot.
	Timestamp *Timestamp
	// Detour sends each record to the partition that Java's partitioner gives its key, if it
	// is not there. It is set where a join or an aggregate relies on the topic's partitioning.
	Detour bool
}

// HeaderColumn is a HEADERS or HEADER('key') column.
type HeaderColumn struct {
	Slot int
	All  bool
	Key  string
}

// Timestamp takes a time from a column.
type Timestamp struct {
	Slot int
	// Millis converts a value that is not null. It is safe for concurrent use.
	Millis func(row.Value) (int64, error)
	// Strict fails the query on a bad time, instead of skipping the record.
	Strict bool
}

// Project computes new rows. An expression that fails gives null.
type Project struct {
	Input Node
	// Extend keeps the input's slots, and puts the new ones after them.
	Extend  bool
	Outputs []Output
	// OldKey is set where PARTITION BY takes the new key from the value, which a tombstone lacks.
	OldKey []*expr.Expr
}

// Output is one computed column.
type Output struct {
	Expr *expr.Expr
	// FromKey is set when Expr reads only key columns and window bounds, so that it is
	// computed for a null event too. Other outputs of a null event are null.
	FromKey bool
}

// Filter keeps the events whose row passes. On a stream it drops null events.
type Filter struct {
	Input Node
	// Where may be nil on a table: all passes, tombstones included, but the keys are
	// remembered, so that a later CREATE OR REPLACE can add a condition.
	Where *expr.Expr
	// TableKey is set for a table. A row that fails, or a tombstone, then gives a
	// tombstone only if the key's previous row passed.
	TableKey []int
	// Remember lists the slots of the previous row that are stored, so that it is tested with
	// the Where of today, which CREATE OR REPLACE may have changed. A replacement only appends
	// to the list, and what an older row lacks is null. If nil, only the keys that passed are stored.
	Remember []int
}

// Explode adds a slot for each table function, and gives a row for each of their results.
type Explode struct {
	Input Node
	Calls []*expr.Expr // each of ARRAY type
}

// Repartition moves each event, unchanged, to the partition of its new key, through a
// topic. An event whose key is all null stays in a partition of its own number, if there is one.
type Repartition struct {
	Input     Node
	Key       []int
	Placement Placement
	Cause     string // for EXPLAIN
}

// JoinKind is the algorithm of a join.
type JoinKind uint8

// The kinds of join.
const (
	StreamStream JoinKind = iota
	StreamTable
	TableTable
	ForeignKey
)

// Join gives the result's key, then the left input's slots, then the right's.
// The key is one slot, the value joined on; but a foreign-key join's is the PrimaryKey slots.
//
// The inputs are co-partitioned, except in a foreign-key join. That one moves left rows to
// the right's partitions by itself, and its results stay there, in an order that the sink
// keeps: a step after it that keeps state by key needs a Repartition first.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	// LeftKey and RightKey are the slots that must be equal.
	LeftKey, RightKey int
	// KeepLeft and KeepRight pad the unmatched rows of that side.
	KeepLeft, KeepRight bool
	// Window is the kind of the inputs' key windows, which must match too.
	Window WindowKind

	// Before, After and Grace are a stream-stream join's bounds as written, in
	// milliseconds. Grace has its default filled in.
	Before, After, Grace int64
	// Hold is set by GRACE PERIOD: a padded row waits until its window closes.
	Hold bool

	// PrimaryKey is the slots of a foreign-key join's left key.
	PrimaryKey []int
	// Placement is that of a foreign-key join's right input.
	Placement Placement
}

// Aggregate gives the Key slots, each call's result, then the window's start and end
// (null without one). It skips a row if a Key slot is null. Its input is partitioned by Key.
type Aggregate struct {
	Input  Node
	Key    []int
	Calls  []Call
	Window Window
	// Having reads the aggregate's own row.
	Having *expr.Expr
	// Final emits each window once, when it closes.
	Final bool
}

// Call is one aggregate function over input slots.
type Call struct {
	Func *fn.Aggregate
	Args []int
}

// Retract prepares a table for an Aggregate. It remembers each key's row, and before an
// update or a delete it gives the old row, marked as one to undo. Its input is partitioned
// by TableKey; a Repartition by GroupKey may follow it.
type Retract struct {
	Input    Node
	TableKey []int
	GroupKey []int
}

// Materialize keeps a table's current rows for pull queries. It gives no events.
type Materialize struct {
	Input Node
	Key   []int
	// Window has the Kind and Retention of a windowed table.
	Window Window
}

// Sink writes the root's rows to a topic: the key columns come first, then the value columns.
type Sink struct {
	Topic      string
	Partitions int
	Key, Value serde.Spec
	Window     WindowKind // appends the event's window to the key
	// Timestamp, if set, restamps each record from a slot.
	Timestamp *Timestamp
}

func (n *Source) Width() int      { return n.Slots }
func (n *Filter) Width() int      { return n.Input.Width() }
func (n *Explode) Width() int     { return n.Input.Width() + len(n.Calls) }
func (n *Repartition) Width() int { return n.Input.Width() }
func (n *Join) Width() int        { return n.KeyWidth() + n.Left.Width() + n.Right.Width() }
func (n *Aggregate) Width() int   { return len(n.Key) + len(n.Calls) + 2 }
func (n *Retract) Width() int     { return n.Input.Width() }
func (n *Materialize) Width() int { return n.Input.Width() }

func (n *Project) Width() int {
	if n.Extend {
		return n.Input.Width() + len(n.Outputs)
	}
	return len(n.Outputs)
}

// Bounds returns how far before and after a left record the right ones that it meets may be.
func (n *Join) Bounds() (before, after int64) {
	if n.KeepRight && !n.KeepLeft {
		return n.After, n.Before // ksqlDB runs a RIGHT join with the inputs exchanged, but not the bounds
	}
	return n.Before, n.After
}

// KeyWidth is the number of slots before the left input's.
func (n *Join) KeyWidth() int {
	if n.Kind == ForeignKey {
		return len(n.PrimaryKey)
	}
	return 1
}

func (n *Source) Inputs() []Node      { return nil }
func (n *Project) Inputs() []Node     { return []Node{n.Input} }
func (n *Filter) Inputs() []Node      { return []Node{n.Input} }
func (n *Explode) Inputs() []Node     { return []Node{n.Input} }
func (n *Repartition) Inputs() []Node { return []Node{n.Input} }
func (n *Join) Inputs() []Node        { return []Node{n.Left, n.Right} }
func (n *Aggregate) Inputs() []Node   { return []Node{n.Input} }
func (n *Retract) Inputs() []Node     { return []Node{n.Input} }
func (n *Materialize) Inputs() []Node { return []Node{n.Input} }
