package syntax

import (
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// Query is a SELECT: a statement by itself, or part of CreateAs or InsertSelect. Absent clauses are nil.
type Query struct {
	diag.Span
	Items       []*SelectItem
	From        *Source
	Joins       []*Join
	Window      *Window
	Where       Expr
	GroupBy     []Expr
	PartitionBy []Expr
	Having      Expr
	Emit        Emit
	EmitSpan    diag.Span
	Limit       *Literal // an IntLiteral, which may be negative
}

// Emit is a query's EMIT clause.
type Emit uint8

// The forms of EMIT.
const (
	NoEmit Emit = iota
	EmitChanges
	EmitFinal
)

// SelectItem is `Expr [AS Alias]`, or with Star set: `*`, `Source.*` or `Expr->*`.
type SelectItem struct {
	diag.Span
	Expr   Expr
	Alias  Ident
	Star   bool
	Source Ident
}

// Source is a stream or table in FROM or JOIN.
type Source struct {
	diag.Span
	Name  Ident
	Alias Ident
}

// JoinKind says which unmatched rows a join keeps.
type JoinKind string

// The kinds of join.
const (
	InnerJoin JoinKind = "INNER"
	LeftJoin  JoinKind = "LEFT"
	RightJoin JoinKind = "RIGHT"
	FullJoin  JoinKind = "FULL"
)

// Join is `Kind JOIN Source [WITHIN …] ON On`.
type Join struct {
	diag.Span
	Kind   JoinKind
	Source *Source
	Within *Within
	On     Expr
}

// Within is `WITHIN (Before, After) [GRACE PERIOD Grace]`. With one duration, Before and After are the same node.
type Within struct {
	diag.Span
	Before, After *Duration
	Grace         *Duration
}

// WindowKind is the shape of a window.
type WindowKind string

// The kinds of window.
const (
	Tumbling WindowKind = "TUMBLING"
	Hopping  WindowKind = "HOPPING"
	Session  WindowKind = "SESSION"
)

// Window is a WINDOW clause.
type Window struct {
	diag.Span
	Kind      WindowKind
	Size      *Duration // a session's gap
	Advance   *Duration // Hopping only
	Retention *Duration
	Grace     *Duration
}

// Duration is a count and a unit, such as 10 SECONDS. It is never negative.
type Duration struct {
	diag.Span
	Count int64
	Unit  time.Duration
}

// Millis returns the length in milliseconds. The parser has checked that it fits.
func (d *Duration) Millis() int64 { return d.Count * d.Unit.Milliseconds() }
