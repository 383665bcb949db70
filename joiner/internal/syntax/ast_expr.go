// Package syntax reads and writes ksqlDB's SQL dialect.
//
// The parser knows only the grammar: whether a name exists or a type fits is
// for later phases. Every node is a pointer to a struct that embeds its span in
// the text. Names in the tree are already folded: upper case unless quoted.
// Parentheses leave no node, so two expressions are the same exactly when
// Format gives the same text for both.
package syntax

import (
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// Node is any part of a statement.
type Node interface{ Pos() diag.Span }

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// Ident is a name and its place. An optional one is absent when Name is empty.
type Ident struct {
	diag.Span
	Name string
}

// LiteralKind is the type that a literal's spelling gives it.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral LiteralKind = iota
	BooleanLiteral
	IntLiteral     // fits 32 bits
	BigintLiteral  // fits 64 bits
	DecimalLiteral // has a point and no exponent
	DoubleLiteral  // has an exponent
	StringLiteral
)

// Literal is a constant. A leading minus is part of a number.
type Literal struct {
	diag.Span
	Kind LiteralKind
	// Text is a string's content, "true", "false", "null", or a number in plain form: 1.50, -0.5, 1 (for "1."), 1E3.
	Text   string
	Bool   bool    // BooleanLiteral
	Int    int64   // IntLiteral, BigintLiteral
	Double float64 // DoubleLiteral
}

// ColumnRef is `name` or `source.name`. A lambda's parameter is referred to by one too.
type ColumnRef struct {
	diag.Span
	Source string // empty if unqualified
	Name   string
}

// FieldRef is `X->Name`.
type FieldRef struct {
	diag.Span
	X    Expr
	Name string
}

// Subscript is `X[Index]`.
type Subscript struct {
	diag.Span
	X, Index Expr
}

// Call is `Name(Args…)`. The name is upper case even if it was quoted. `f(*)` has Star set and no Args.
type Call struct {
	diag.Span
	Name string
	Args []Expr
	Star bool
}

// Lambda is `(Params…) => Body`. It occurs only among the trailing arguments of a Call.
type Lambda struct {
	diag.Span
	Params []string
	Body   Expr
}

// Unit is a time unit as an argument of a Call, as in DATEADD(DAYS, 1, d).
// DAY, HOUR, MINUTE and SECOND are also names, so they parse as a ColumnRef.
type Unit struct {
	diag.Span
	Unit time.Duration
}

// Op is an operator, spelled as in SQL.
type Op string

// The operators. Plus, Minus and Not are also the unary ones.
const (
	Plus           Op = "+"
	Minus          Op = "-"
	Times          Op = "*"
	Divide         Op = "/"
	Modulo         Op = "%"
	Equal          Op = "="
	NotEqual       Op = "<>"
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	Distinct       Op = "IS DISTINCT FROM"
	NotDistinct    Op = "IS NOT DISTINCT FROM"
	And            Op = "AND"
	Or             Op = "OR"
	Not            Op = "NOT"
)

// Unary is `Op X`.
type Unary struct {
	diag.Span
	Op Op
	X  Expr
}

// Binary is `Left Op Right`. There is no operator for `a || b`: it parses as a Call of CONCAT.
type Binary struct {
	diag.Span
	Op          Op
	Left, Right Expr
}

// Between is `X [NOT] BETWEEN Low AND High`.
type Between struct {
	diag.Span
	X, Low, High Expr
	Not          bool
}

// In is `X [NOT] IN (List…)`.
type In struct {
	diag.Span
	X    Expr
	List []Expr
	Not  bool
}

// Like is `X [NOT] LIKE Pattern [ESCAPE 'c']`.
type Like struct {
	diag.Span
	X, Pattern Expr
	Escape     rune // 0 if none
	Not        bool
}

// IsNull is `X IS [NOT] NULL`.
type IsNull struct {
	diag.Span
	X   Expr
	Not bool
}

// Cast is `CAST(X AS Type)`.
type Cast struct {
	diag.Span
	X    Expr
	Type *Type
}

// Case is `CASE WHEN … THEN … [ELSE Else] END`. The parser refuses `CASE x WHEN`, as ksqlDB does.
type Case struct {
	diag.Span
	Whens []When
	Else  Expr // nil if absent
}

// When is one branch of a Case.
type When struct{ Condition, Result Expr }

// Array is `ARRAY[Elements…]`.
type Array struct {
	diag.Span
	Elements []Expr
}

// Map is `MAP(key := value, …)`.
type Map struct {
	diag.Span
	Entries []MapEntry
}

// MapEntry is one entry of a Map.
type MapEntry struct{ Key, Value Expr }

// Struct is `STRUCT(name := value, …)`.
type Struct struct {
	diag.Span
	Fields []StructField
}

// StructField is one field of a Struct.
type StructField struct {
	Name  Ident
	Value Expr
}

// Type is a type as written. Name is BOOLEAN, INTEGER (also for INT), BIGINT, DOUBLE, STRING (also for VARCHAR),
// BYTES, DATE, TIME, TIMESTAMP, DECIMAL, ARRAY, MAP, STRUCT, or any other name, which may be a registered type.
type Type struct {
	diag.Span
	Name             string
	Precision, Scale int         // DECIMAL; the parser has checked their range
	Key              *Type       // MAP
	Elem             *Type       // ARRAY's element, MAP's value
	Fields           []TypeField // STRUCT
}

// TypeField is one field of a STRUCT type.
type TypeField struct {
	Name Ident
	Type *Type
}

func (*Literal) expr()   {}
func (*ColumnRef) expr() {}
func (*FieldRef) expr()  {}
func (*Subscript) expr() {}
func (*Call) expr()      {}
func (*Lambda) expr()    {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*Between) expr()   {}
func (*In) expr()        {}
func (*Like) expr()      {}
func (*IsNull) expr()    {}
func (*Cast) expr()      {}
func (*Case) expr()      {}
func (*Array) expr()     {}
func (*Map) expr()       {}
func (*Struct) expr()    {}
func (*Unit) expr()      {}
