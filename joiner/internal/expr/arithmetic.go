package expr

import (
	"errors"
	"math"
	"sync"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

var errNullOperand = errors.New("it is NULL where a value is needed; give it one with COALESCE")

func nullOperand(e *Expr) error { return &rowError{e.node, errNullOperand} }

// operation computes with two numbers of one kind, neither of them NULL. A divisor of an exact kind is not zero.
type operation func(env *Env, a, b row.Value) row.Value

func arithmetic(n *syntax.Binary, left, right *Expr) (*Expr, error) {
	if n.Op == syntax.Plus && left.Type.Kind == row.String && right.Type.Kind == row.String {
		return joinStrings(n, left, right), nil
	}
	if !left.Type.Kind.Numeric() || !right.Type.Kind.Numeric() {
		return nil, diag.At(n.Span, "cannot apply %s to %s and %s", n.Op, left.describe(), right.describe()).
			Hint("%s", arithmeticAdvice(left.Type.Kind, right.Type.Kind))
	}
	t := max(left.Type.Kind, right.Type.Kind).Type()
	var op operation
	switch t.Kind {
	case row.Double:
		left, right, op = castTo(left, t), castTo(right, t), doubleOperation(n.Op)
	case row.Decimal:
		left, right = castTo(left, value.AsDecimalType(left.Type)), castTo(right, value.AsDecimalType(right.Type))
		t = decimalResult(n.Op, left.Type, right.Type)
		if err := checkPrecision(n.Span, t); err != nil {
			return nil, err
		}
		op = decimalOperation(n, t.Scale)
	default:
		op = integerOperation(n.Op, t.Kind)
	}
	nullLeft, nullRight, byZero := nullOperand(left), nullOperand(right), &rowError{n, value.ErrDivisionByZero}
	exactDivision := t.Kind != row.Double && (n.Op == syntax.Divide || n.Op == syntax.Modulo)
	return combine(t, left, right, func(env *Env, a, b row.Value) (row.Value, error) {
		switch {
		case a.IsNull():
			return row.Value{}, nullLeft
		case b.IsNull():
			return row.Value{}, nullRight
		case exactDivision && isZero(b):
			return row.Value{}, byZero
		}
		return op(env, a, b), nil
	}), nil
}

func isZero(v row.Value) bool {
	if v.Kind() == row.Decimal {
		return value.DecimalSign(v) == 0
	}
	return v.Int() == 0
}

func arithmeticAdvice(a, b row.Kind) string {
	switch {
	case a == row.Null || b == row.Null:
		return "write CAST(NULL AS type)"
	case a.Temporal() || b.Temporal():
		return "use TIMESTAMPADD, DATEADD or TIMEADD, or UNIX_TIMESTAMP for a difference"
	}
	return "CAST both sides to numbers, or both to STRING to join them"
}

func integerOperation(op syntax.Op, kind row.Kind) operation {
	switch op {
	case syntax.Plus:
		return func(_ *Env, a, b row.Value) row.Value { return value.Wrap(kind, a.Int()+b.Int()) }
	case syntax.Minus:
		return func(_ *Env, a, b row.Value) row.Value { return value.Wrap(kind, a.Int()-b.Int()) }
	case syntax.Times:
		return func(_ *Env, a, b row.Value) row.Value { return value.Wrap(kind, a.Int()*b.Int()) }
	case syntax.Divide:
		return func(_ *Env, a, b row.Value) row.Value { return value.Wrap(kind, a.Int()/b.Int()) }
	}
	return func(_ *Env, a, b row.Value) row.Value { return value.Wrap(kind, a.Int()%b.Int()) }
}

func doubleOperation(op syntax.Op) operation {
	switch op {
	case syntax.Plus:
		return func(_ *Env, a, b row.Value) row.Value { return row.NewDouble(a.Double() + b.Double()) }
	case syntax.Minus:
		return func(_ *Env, a, b row.Value) row.Value { return row.NewDouble(a.Double() - b.Double()) }
	case syntax.Times:
		return func(_ *Env, a, b row.Value) row.Value { return row.NewDouble(a.Double() * b.Double()) }
	case syntax.Divide:
		return func(_ *Env, a, b row.Value) row.Value { return row.NewDouble(a.Double() / b.Double()) }
	}
	return func(_ *Env, a, b row.Value) row.Value { return row.NewDouble(math.Mod(a.Double(), b.Double())) }
}

func decimalResult(op syntax.Op, a, b row.Type) row.Type {
	wholeA, wholeB, scale := a.Precision-a.Scale, b.Precision-b.Scale, max(a.Scale, b.Scale)
	switch op {
	case syntax.Times:
		return row.DecimalType(a.Precision+b.Precision+1, a.Scale+b.Scale)
	case syntax.Divide:
		scale = max(6, a.Scale+b.Precision+1)
		return row.DecimalType(wholeA+b.Scale+scale, scale)
	case syntax.Modulo:
		return row.DecimalType(min(wholeA, wholeB)+scale, scale)
	}
	return row.DecimalType(max(wholeA, wholeB)+scale+1, scale)
}

func decimalOperation(n *syntax.Binary, scale int) operation {
	exact := value.AddDecimals
	switch n.Op {
	case syntax.Minus:
		exact = func(a, b row.Value) row.Value { return value.AddDecimals(a, value.NegateDecimal(b)) }
	case syntax.Times:
		exact = value.MultiplyDecimals
	case syntax.Modulo:
		exact = value.DecimalRemainder
	case syntax.Divide:
		raise := finding(n, fn.CauseInexactQuotient, "is rounded here; ksqlDB gives NULL for a DECIMAL quotient that is not exact. Cast a side to DOUBLE to get one answer from both")
		return func(env *Env, a, b row.Value) row.Value {
			quotient, exact := value.DivideDecimals(a, b, scale, value.HalfUp)
			if !exact {
				raise(env)
			}
			return quotient
		}
	}
	return func(_ *Env, a, b row.Value) row.Value { return value.Rescale(exact(a, b), scale, value.HalfUp) }
}

func joinStrings(n *syntax.Binary, left, right *Expr) *Expr {
	raise := finding(n, fn.CauseNullText, "is NULL here because a side is NULL; ksqlDB joins in the text 'null'. Use CONCAT or COALESCE to get one answer from both")
	return combine(left.Type, left, right, func(env *Env, a, b row.Value) (row.Value, error) {
		if a.IsNull() || b.IsNull() {
			raise(env)
			return row.Value{}, nil
		}
		return fn.Concat(row.Row{a, b})
	})
}

// finding returns what raises a finding about a node. Its message is built once, when first needed.
func finding(n syntax.Expr, cause, what string) func(*Env) {
	message := sync.OnceValue(func() string { return syntax.Format(n) + " " + what })
	return func(env *Env) {
		if env.OnFinding != nil {
			env.OnFinding(cause, message())
		}
	}
}

func (c *compilation) sign(n *syntax.Unary) (*Expr, error) {
	operand, err := c.compile(n.X)
	if err != nil {
		return nil, err
	}
	if !operand.Type.Kind.Numeric() {
		return nil, diag.At(n.Span, "cannot apply %s to %s", n.Op, operand.describe()).Hint("CAST it to a number")
	}
	isNull := nullOperand(operand)
	return derive(operand.Type, operand, func(v row.Value) (row.Value, error) {
		switch {
		case v.IsNull():
			return v, isNull
		case n.Op == syntax.Plus:
			return v, nil
		case v.Kind() == row.Double:
			return row.NewDouble(-v.Double()), nil
		case v.Kind() == row.Decimal:
			return value.NegateDecimal(v), nil
		}
		return value.Wrap(v.Kind(), -v.Int()), nil
	}), nil
}
