package expr

import (
	"cmp"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Scope says what the names in an expression mean.
type Scope interface {
	// Resolve is asked about every node, outermost first. It claims column references,
	// and in an aggregate's projection also grouping expressions and calls of aggregate
	// or table functions. With ok false, the node is compiled as usual.
	Resolve(e syntax.Expr) (slot int, t row.Type, ok bool, err error)
}

// Compiler compiles the expressions of one statement. Its refusals are *diag.Error.
type Compiler struct {
	Funcs      *fn.Catalog
	Types      func(name string) (row.Type, bool) // registered types; may be nil
	Properties map[string]string                  // the session's settings, by their ksql.* names
}

// compilation is the compiling of one expression.
type compilation struct {
	*Compiler
	scope     Scope // nil if there are no columns
	predicate bool
	params    []row.Field // of the enclosing lambdas, outermost first
}

// Compile compiles e. A bare NULL has the type of kind row.Null.
func (c *Compiler) Compile(e syntax.Expr, scope Scope) (*Expr, error) {
	return (&compilation{Compiler: c, scope: scope}).root(e)
}

// Predicate compiles the condition of WHERE or HAVING, where ROWTIME and the window
// bounds may be compared with a date string.
func (c *Compiler) Predicate(e syntax.Expr, scope Scope) (*Expr, error) {
	compiled, err := (&compilation{Compiler: c, scope: scope, predicate: true}).root(e)
	if err != nil {
		return nil, err
	}
	return compiled, requireBoolean(compiled, "a condition")
}

// Constant computes an expression that reads no columns. The failure of any part refuses it.
func (c *Compiler) Constant(e syntax.Expr) (row.Value, row.Type, error) {
	compiled, err := c.Compile(e, nil)
	if err != nil {
		return row.Value{}, row.Type{}, err
	}
	v, err := compiled.Once(nil)
	return v, compiled.Type, err
}

// Once computes an expression that reads no columns, as INSERT VALUES does: the failure
// of any part refuses it. onFinding may be nil.
func (e *Expr) Once(onFinding func(cause, message string)) (row.Value, error) {
	var nested error
	v, err := e.Eval(&Env{OnError: func(err error) { nested = cmp.Or(nested, err) }, OnFinding: onFinding})
	if err = cmp.Or(nested, err); err != nil {
		return row.Value{}, diag.At(e.span(), "%w", err)
	}
	return v, nil
}

// enabled reads a setting that is true by default.
func (c *Compiler) enabled(name string) bool {
	return !strings.EqualFold(strings.TrimSpace(c.Properties[name]), "false")
}

func (c *compilation) root(node syntax.Expr) (*Expr, error) {
	e, err := c.compile(node)
	if err != nil {
		return nil, err
	}
	e.Text = syntax.Format(node)
	return e, nil
}

func (c *compilation) compile(node syntax.Expr) (*Expr, error) {
	e, err := c.resolve(node)
	if e == nil && err == nil {
		if e, err = c.build(node); err == nil {
			e = counted(e, node)
		}
	}
	if err != nil {
		return nil, diag.From(err, node.Pos())
	}
	e.node = node
	return e, nil
}

func (c *compilation) compileAll(nodes ...syntax.Expr) ([]*Expr, error) {
	all := make([]*Expr, len(nodes))
	for i, node := range nodes {
		var err error
		if all[i], err = c.compile(node); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// resolve returns the lambda parameter or the column that node stands for, or nil.
func (c *compilation) resolve(node syntax.Expr) (*Expr, error) {
	if ref, ok := node.(*syntax.ColumnRef); ok && ref.Source == "" {
		if i := row.FieldIndex(c.params, ref.Name); i >= 0 {
			return &Expr{Type: c.params[i].Type, Eval: func(env *Env) (row.Value, error) { return env.params[i], nil }}, nil
		}
	}
	if c.scope == nil {
		return nil, nil
	}
	slot, t, ok, err := c.scope.Resolve(node)
	if !ok || err != nil {
		return nil, err
	}
	return Column(slot, t), nil
}

func (c *compilation) build(node syntax.Expr) (*Expr, error) {
	switch n := node.(type) {
	case *syntax.Literal:
		return literal(n)
	case *syntax.ColumnRef:
		return nil, diag.At(n.Span, "there is no column %s here", syntax.Format(n)).Hint("a string goes in single quotes")
	case *syntax.FieldRef:
		return c.field(n)
	case *syntax.Subscript:
		return c.subscript(n)
	case *syntax.Call:
		return c.scalarCall(n)
	case *syntax.Unary:
		if n.Op == syntax.Not {
			return c.not(n)
		}
		return c.sign(n)
	case *syntax.Binary:
		return c.binary(n)
	case *syntax.Between:
		return c.between(n)
	case *syntax.In:
		return c.in(n)
	case *syntax.Like:
		return c.like(n)
	case *syntax.IsNull:
		return c.isNull(n)
	case *syntax.Cast:
		return c.cast(n)
	case *syntax.Case:
		return c.searchedCase(n)
	case *syntax.Array:
		return c.newArray(n)
	case *syntax.Map:
		return c.newMap(n)
	case *syntax.Struct:
		return c.newStruct(n)
	}
	return nil, diag.At(node.Pos(), "%s can only be the argument of a function", syntax.Format(node))
}

func (c *compilation) binary(n *syntax.Binary) (*Expr, error) {
	sides, err := c.compileAll(n.Left, n.Right)
	if err != nil {
		return nil, err
	}
	switch n.Op {
	case syntax.And, syntax.Or:
		return logical(n.Op, sides[0], sides[1])
	case syntax.Plus, syntax.Minus, syntax.Times, syntax.Divide, syntax.Modulo:
		return arithmetic(n, sides[0], sides[1])
	}
	return c.comparison(n.Op, sides[0], sides[1])
}

func literal(n *syntax.Literal) (*Expr, error) {
	var v row.Value
	switch n.Kind {
	case syntax.BooleanLiteral:
		v = row.NewBool(n.Bool)
	case syntax.IntLiteral:
		v = row.NewInt(int32(n.Int))
	case syntax.BigintLiteral:
		v = row.NewBigInt(n.Int)
	case syntax.DoubleLiteral:
		v = row.NewDouble(n.Double)
	case syntax.StringLiteral:
		v = row.NewString(n.Text)
	case syntax.DecimalLiteral:
		d, err := value.ParseDecimal(n.Text)
		if err != nil {
			return nil, err
		}
		return constant(d, value.DecimalTypeOf(d)), nil
	}
	return constant(v, v.Kind().Type()), nil
}

// contained makes e's failure its own: it is reported, and the whole goes on with a NULL.
// In a predicate ksqlDB goes on with FALSE instead, which only a BOOLEAN can be.
func (c *compilation) contained(e *Expr) *Expr {
	if e.constant || e.slot > 0 || !c.enabled("ksql.nested.error.set.null") {
		return e
	}
	var standIn row.Value
	if c.predicate {
		if e.Type.Kind != row.Boolean {
			return e
		}
		standIn = row.NewBool(false)
	}
	eval := e.Eval
	return &Expr{Type: e.Type, node: e.node, Eval: func(env *Env) (row.Value, error) {
		v, err := eval(env)
		if err != nil {
			env.report(err)
			return standIn, nil
		}
		return v, nil
	}}
}

// combine evaluates two operands, left first, and hands them to op.
func combine(t row.Type, left, right *Expr, op func(env *Env, a, b row.Value) (row.Value, error)) *Expr {
	evalLeft, evalRight := left.Eval, right.Eval
	if b, ok := right.Constant(); ok && left.slot > 0 { // the usual filter
		slot := left.slot - 1
		return &Expr{Type: t, Eval: func(env *Env) (row.Value, error) { return op(env, env.Row[slot], b) }}
	}
	return &Expr{Type: t, Eval: func(env *Env) (row.Value, error) {
		a, err := evalLeft(env)
		if err != nil {
			return row.Value{}, err
		}
		b, err := evalRight(env)
		if err != nil {
			return row.Value{}, err
		}
		return op(env, a, b)
	}}
}

// derive evaluates one operand and hands it to op.
func derive(t row.Type, operand *Expr, op func(row.Value) (row.Value, error)) *Expr {
	eval := operand.Eval
	return folded(&Expr{Type: t, node: operand.node, Eval: func(env *Env) (row.Value, error) {
		v, err := eval(env)
		if err != nil {
			return row.Value{}, err
		}
		return op(v)
	}}, operand)
}
