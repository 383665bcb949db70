package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// verdicts says what a comparison gives for each way that its sides can stand.
type verdicts struct{ less, equal, greater, oneNull, bothNull bool }

func verdictsOf(op syntax.Op) verdicts {
	switch op {
	case syntax.Equal:
		return verdicts{equal: true}
	case syntax.NotEqual:
		return verdicts{less: true, greater: true}
	case syntax.Less:
		return verdicts{less: true}
	case syntax.LessOrEqual:
		return verdicts{less: true, equal: true}
	case syntax.Greater:
		return verdicts{greater: true}
	case syntax.GreaterOrEqual:
		return verdicts{greater: true, equal: true}
	case syntax.Distinct:
		return verdicts{less: true, greater: true, oneNull: true}
	}
	return verdicts{equal: true, bothNull: true}
}

func (c *compilation) comparison(op syntax.Op, left, right *Expr) (_ *Expr, err error) {
	if c.predicate {
		if left, err = asEpochMillis(left, right); err != nil {
			return nil, err
		}
		if right, err = asEpochMillis(right, left); err != nil {
			return nil, err
		}
	}
	is := verdictsOf(op)
	t, ok := comparedAs(left.Type, right.Type)
	if ordered := is.less != is.greater; !ok || ordered && (t.Kind == row.Boolean || t.Kind.Container()) {
		return nil, diag.At(left.span().To(right.span()), "cannot compare %s to %s with %s", left.describe(), right.describe(), op).
			Hint("%s", comparisonAdvice(left.Type, right.Type, ok))
	}
	order := value.Compare
	switch t.Kind {
	case row.Boolean, row.Int, row.BigInt, row.Timestamp, row.Date, row.Time:
		order = func(a, b row.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	case row.Double:
		order = func(a, b row.Value) int { return cmp.Compare(a.Double(), b.Double()) }
	}
	doubles, negated := t.Kind == row.Double, op == syntax.NotDistinct
	return combine(row.Boolean.Type(), forComparison(left, t), forComparison(right, t), func(_ *Env, a, b row.Value) (row.Value, error) {
		switch {
		case a.IsNull() && b.IsNull():
			return row.NewBool(is.bothNull), nil
		case a.IsNull() || b.IsNull():
			return row.NewBool(is.oneNull), nil
		case doubles && (math.IsNaN(a.Double()) || math.IsNaN(b.Double())):
			return row.NewBool(negated), nil
		}
		o := order(a, b)
		return row.NewBool(o < 0 && is.less || o == 0 && is.equal || o > 0 && is.greater), nil
	}), nil
}

// forComparison casts e to t, unless its values already compare with those of t.
func forComparison(e *Expr, t row.Type) *Expr {
	if e.Type.Kind == row.Decimal && t.Kind == row.Decimal || e.Type.Kind == row.Int && t.Kind == row.BigInt {
		return e
	}
	return castTo(e, t)
}

// comparedAs returns the type in which values of two types are compared.
func comparedAs(a, b row.Type) (row.Type, bool) {
	low, high := min(a.Kind, b.Kind), max(a.Kind, b.Kind)
	switch {
	case low == row.Null:
		return a, false
	case low == row.String && high.Temporal():
		return high.Type(), true
	case low == row.Timestamp && high == row.Date:
		return low.Type(), true
	}
	return widerType(a, b)
}

func comparisonAdvice(a, b row.Type, sameType bool) string {
	switch {
	case a.Kind == row.Null || b.Kind == row.Null:
		return "use IS NULL or IS NOT NULL"
	case sameType:
		return "this type has no order: use = or <>"
	}
	return "CAST one side to the type of the other"
}

// asEpochMillis reads e as a timestamp, if it is a string literal and other is ROWTIME or a window bound.
func asEpochMillis(e, other *Expr) (*Expr, error) {
	text, isLiteral := e.node.(*syntax.Literal)
	column, isColumn := other.node.(*syntax.ColumnRef)
	if !isLiteral || !isColumn || text.Kind != syntax.StringLiteral ||
		column.Name != "ROWTIME" && column.Name != "WINDOWSTART" && column.Name != "WINDOWEND" {
		return e, nil
	}
	millis, err := value.ParseTimestamp(text.Text)
	if err != nil {
		return nil, diag.At(text.Span, "%w", err)
	}
	number := constant(row.NewBigInt(millis), row.BigInt.Type())
	number.node = text
	return number, nil
}

func (c *compilation) between(n *syntax.Between) (*Expr, error) {
	operands, err := c.compileAll(n.X, n.Low, n.High)
	if err != nil {
		return nil, err
	}
	x, with := computedOnce(operands[0])
	above, err := c.comparison(syntax.GreaterOrEqual, x, operands[1])
	if err != nil {
		return nil, err
	}
	below, err := c.comparison(syntax.LessOrEqual, x, operands[2])
	if err != nil {
		return nil, err
	}
	within, err := logical(syntax.And, above, below)
	if err != nil {
		return nil, err
	}
	if n.Not {
		within = negate(within)
	}
	return with(within), nil
}

// computedOnce returns a stand-in for e, which the operands of one expression may use, and what wraps that
// expression. Computed at each use, e would cost twice as much at each level that it nests.
func computedOnce(e *Expr) (standIn *Expr, with func(user *Expr) *Expr) {
	if e.constant || e.slot > 0 {
		return e, func(user *Expr) *Expr { return user }
	}
	standIn = &Expr{Type: e.Type, node: e.node, Eval: func(env *Env) (row.Value, error) { return env.stack[len(env.stack)-1], nil }}
	return standIn, func(user *Expr) *Expr {
		return &Expr{Type: user.Type, Eval: func(env *Env) (row.Value, error) {
			v, err := e.Eval(env)
			if err == nil {
				env.stack = append(env.stack, v)
				v, err = user.Eval(env)
				env.stack = env.stack[:len(env.stack)-1]
			}
			return v, err
		}}
	}
}

func (c *compilation) in(n *syntax.In) (*Expr, error) {
	items, err := c.compileAll(append([]syntax.Expr{n.X}, n.List...)...)
	if err != nil {
		return nil, err
	}
	if items, _, err = toCommonType(items); err != nil {
		return nil, err
	}
	var sorted []row.Value
	var computed []*Expr
	for _, item := range items[1:] {
		if v, ok := item.Constant(); ok {
			sorted = append(sorted, v)
		} else {
			computed = append(computed, item)
		}
	}
	slices.SortFunc(sorted, value.Compare)
	eval := items[0].Eval
	return &Expr{Type: row.Boolean.Type(), Eval: func(env *Env) (row.Value, error) {
		v, err := eval(env)
		if err != nil {
			return row.Value{}, err
		}
		if v.IsNull() {
			return row.NewBool(n.Not), nil
		}
		_, found := slices.BinarySearchFunc(sorted, v, value.Compare)
		for _, item := range computed {
			other, err := item.Eval(env)
			if err != nil {
				return row.Value{}, err
			}
			found = found || value.Equal(v, other)
		}
		return row.NewBool(found != n.Not), nil
	}}, nil
}

func (c *compilation) isNull(n *syntax.IsNull) (*Expr, error) {
	operand, err := c.compile(n.X)
	if err != nil {
		return nil, err
	}
	return derive(row.Boolean.Type(), operand, func(v row.Value) (row.Value, error) {
		return row.NewBool(v.IsNull() != n.Not), nil
	}), nil
}
