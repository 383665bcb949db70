// Package expr checks the types of SQL expressions and compiles them to closures.
//
// It follows ksqlDB: it refuses what ksqlDB refuses, a comparison with NULL is false,
// and arithmetic on NULL is an error of that row. A compiled expression keeps no
// mutable state, so tasks share it; each task brings its own Env.
package expr

import "github.com/brooklet-dev/brooklet/storage/row"

// Expr is a compiled expression.
type Expr struct {
	Type row.Type
	// Eval computes the value for env.Row. The result may borrow from the row.
	// After an error it is NULL.
	Eval func(env *Env) (row.Value, error)
	// Text is the expression as SQL.
	Text string

	slot int // one more than the position of a bare column; otherwise 0
}

// Env is what an expression reads and reports to. One task owns it.
type Env struct {
	Row row.Row
	// OnError hears of a failed part that became NULL while the whole went on. It may be nil.
	OnError func(error)
	// OnFinding hears of a result that ksqlDB would get wrong. It may be nil.
	OnFinding func(cause, message string)
}

// Column returns the expression that reads one position of the row.
func Column(slot int, t row.Type) *Expr {
	return &Expr{Type: t, slot: slot + 1, Eval: func(env *Env) (row.Value, error) { return env.Row[slot], nil }}
}

// Slot returns the position that e reads, if e is a bare column.
func (e *Expr) Slot() (int, bool) { return e.slot - 1, e.slot > 0 }
