// Package expr checks the types of SQL expressions and compiles them to closures.
//
// It follows ksqlDB: it refuses what ksqlDB refuses, a comparison with NULL is false,
// and arithmetic on NULL is an error of that row. A compiled expression keeps no
// mutable state, so tasks share it; each task brings its own Env.
package expr

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Expr is a compiled expression.
type Expr struct {
	Type row.Type
	// Eval computes the value for env.Row. The result may borrow from the row.
	// After an error it is NULL.
	Eval func(env *Env) (row.Value, error)
	// Text is the expression as SQL.
	Text string

	node     syntax.Expr // nil for a Column
	slot     int         // one more than the position of a bare column; otherwise 0
	constant bool
	parts    []*Expr // a constructor's elements, keys and values, or fields, as written
}

// Env is what an expression reads and reports to. One task owns it.
type Env struct {
	Row row.Row
	// OnError hears of a failed part that became NULL while the whole went on. It may be nil.
	OnError func(error)
	// OnFinding hears of a result that ksqlDB would get wrong. It may be nil.
	OnFinding func(cause, message string)

	stack  row.Row // the arguments of the calls in progress, and what is computed once
	params row.Row // the parameters of the lambdas in progress
	spent  int     // bytes computed since Begin
	steps  int     // the runs of lambdas since the outermost began
}

func (env *Env) report(err error) {
	if env.OnError != nil {
		env.OnError(err)
	}
}

// Column returns the expression that reads one position of the row.
func Column(slot int, t row.Type) *Expr {
	return &Expr{Type: t, slot: slot + 1, Eval: func(env *Env) (row.Value, error) { return env.Row[slot], nil }}
}

// Slot returns the position that e reads, if e is a bare column.
func (e *Expr) Slot() (int, bool) { return e.slot - 1, e.slot > 0 }

// Constant returns e's value, if that is known without a row.
func (e *Expr) Constant() (row.Value, bool) {
	if !e.constant {
		return row.Value{}, false
	}
	v, _ := e.Eval(nil)
	return v, true
}

// Holds reports whether a predicate is true for env.Row. After an error it is false.
func (e *Expr) Holds(env *Env) (bool, error) {
	v, err := e.Eval(env)
	return v.Bool(), err
}

func (e *Expr) span() diag.Span {
	if e.node == nil {
		return diag.Span{}
	}
	return e.node.Pos()
}

// describe returns e's SQL and type, for a refusal.
func (e *Expr) describe() string {
	if e.node == nil {
		return e.Type.String()
	}
	return syntax.Format(e.node) + " (" + e.Type.String() + ")"
}

func constant(v row.Value, t row.Type) *Expr {
	return &Expr{Type: t, constant: true, Eval: func(*Env) (row.Value, error) { return v, nil }}
}

// folded computes e now, if its inputs are constant. What fails is left to fail for each row.
func folded(e *Expr, inputs ...*Expr) *Expr {
	for _, input := range inputs {
		if !input.constant {
			return e
		}
	}
	if v, err := e.Eval(&Env{}); err == nil {
		e.constant, e.Eval = true, constant(v, e.Type).Eval
	}
	return e
}

// rowError is the failure of part of an expression for one row. Its text is built only if it is read.
type rowError struct {
	node  syntax.Expr
	cause error
}

func (e *rowError) Error() string {
	if e.node == nil {
		return e.cause.Error()
	}
	return syntax.Format(e.node) + ": " + e.cause.Error()
}

func (e *rowError) Unwrap() error { return e.cause }
