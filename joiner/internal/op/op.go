// Package op holds the streaming operators: filters, joins, windows and aggregates.
//
// An operator never reads a clock, starts a goroutine or talks to Kafka, so the same
// events in the same order give the same output. One task owns it; it needs no locks.
// An event is borrowed until Push returns: to keep one, put it in a store.
package op

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// Operator takes events. An error fails the query.
type Operator interface {
	// Push may change the event's fields, but not the values in its row.
	Push(*Event) error
}

// Func makes an Operator of a function.
type Func func(*Event) error

// Push calls f.
func (f Func) Push(e *Event) error { return f(e) }

// Foresight hears the key and the time of a record that will soon enter the stage, and names the
// state that it would use. It changes nothing, so a wrong guess only costs time.
type Foresight func(key []byte, time int64)

// Stateful is an operator with a foresight.
type Stateful struct {
	Operator
	Foresee Foresight
}

// keyedIn returns an operator that looks up each event's key in these tables.
func keyedIn(push Func, tables ...Rows) Operator {
	return Stateful{push, func(key []byte, _ int64) {
		for _, table := range tables {
			table.Expect(key)
		}
	}}
}

// Event is a row on its way through a query.
type Event struct {
	Row    row.Row
	Time   int64
	Window Window // of the key, if it has one
	Change Change
}

// Window is a span of event time. A time window's End is excluded, a session's included.
type Window struct{ Start, End int64 }

// Change says what an event does to its key.
type Change uint8

const (
	// Upsert is a stream's record or a table's new row.
	Upsert Change = iota
	// Delete is a null value: for a table, a tombstone. Only key slots hold values.
	Delete
	// Undo takes a row back from an aggregate's group or from a foreign key.
	Undo
	// UndoFirst is an Undo that an Upsert of the same group follows, so it emits nothing.
	UndoFirst
	// Move is an Upsert whose foreign key has changed, so a miss must delete the old result.
	Move
	// Insert is an Upsert that gives a key its first foreign key.
	Insert
)

// Context is what the operators of one task share.
type Context struct {
	Store *state.Store
	// Report takes a fault in the current record. The task adds where that came from.
	Report func(Fault)
	Counts Counts

	env   expr.Env
	names map[string]int
	timed []func(time int64) error
}

// Counts are a task's running totals.
type Counts struct {
	Matched, Missed int64 // a join's look-ups
	Dropped, Failed int64 // records that were skipped; expressions that gave null
}

// NewContext returns a context whose operators keep their state in store.
func NewContext(store *state.Store, report func(Fault)) *Context {
	c := &Context{Store: store, Report: report, names: map[string]int{}}
	c.env.OnError = c.failed
	c.env.OnFinding = func(cause, message string) { c.Report(Fault{Kind: Finding, Cause: cause, Message: message}) }
	return c
}

// Name returns a store name that is the same whenever this plan, or one that replaces it, is built.
func (c *Context) Name(kind string) string {
	c.names[kind]++
	return fmt.Sprintf("%s%d", kind, c.names[kind])
}

// Drop reports that the current record is skipped.
func (c *Context) Drop(cause, format string, args ...any) {
	c.Counts.Dropped++
	c.Report(Fault{Kind: Skipped, Cause: cause, Message: fmt.Sprintf(format, args...)})
}

func (c *Context) failed(err error) {
	c.Counts.Failed++
	c.Report(Fault{Kind: RowError, Cause: CauseExpression, Message: err.Error()})
}

// eval gives null for an expression that fails.
func (c *Context) eval(e *expr.Expr, r row.Row) row.Value {
	c.env.Begin(r)
	return c.evalNext(e)
}

// evalNext is eval for one of several values of the row that env has begun.
func (c *Context) evalNext(e *expr.Expr) row.Value {
	value, err := c.env.Keep(e)
	if err != nil {
		c.failed(fmt.Errorf("%s: %w", e.Text, err))
		return row.Value{}
	}
	return value
}

func (c *Context) count(matched bool) {
	if matched {
		c.Counts.Matched++
	} else {
		c.Counts.Missed++
	}
}

// AppendKey appends the form that some slots have as a key of state.
func AppendKey(dst []byte, r row.Row, slots []int) []byte {
	for _, slot := range slots {
		dst = row.AppendKey(dst, r[slot])
	}
	return dst
}

// appendWindow appends what identifies a window of this kind, in an order that sorts by start.
func appendWindow(dst []byte, kind plan.WindowKind, w Window) []byte {
	if kind != plan.Unwindowed {
		dst = binary.BigEndian.AppendUint64(dst, uint64(w.Start))
	}
	if kind == plan.Session {
		dst = binary.BigEndian.AppendUint64(dst, uint64(w.End))
	}
	return dst
}

// appendTimed appends the stored form of a row with its time.
func appendTimed(dst []byte, time int64, r row.Row) []byte {
	return row.Append(binary.AppendVarint(dst, time), r)
}

func decodeTimed(dst row.Row, stored []byte) (time int64, err error) {
	time, n := binary.Varint(stored)
	if n <= 0 {
		return 0, row.ErrCorrupt
	}
	_, err = row.Decode(dst, stored[n:])
	return time, err
}

// later adds a duration that is not negative to a time, without overflow.
func later(time, duration int64) int64 { return min(time, math.MaxInt64-duration) + duration }
