package expr

import (
	"fmt"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (c *compilation) cast(n *syntax.Cast) (*Expr, error) {
	operand, err := c.compile(n.X)
	if err != nil {
		return nil, err
	}
	to, err := c.Type(n.Type)
	if err != nil {
		return nil, err
	}
	from := operand.Type
	conversion := value.Cast(from, to)
	if conversion == nil {
		return nil, diag.At(n.Span, "cannot cast %s to %s", operand.describe(), to).Hint("%s", castAdvice(from.Kind, to.Kind))
	}
	e := convert(operand, to, conversion, n)
	if to.Kind == row.String && printsNull(from.Kind) && !c.enabled("ksql.cast.strings.preserve.nulls") {
		e = derive(to, e, func(v row.Value) (row.Value, error) {
			if v.IsNull() {
				return row.NewString("null"), nil
			}
			return v, nil
		})
	}
	return c.contained(e), nil
}

func printsNull(k row.Kind) bool {
	return k == row.Boolean || k.Numeric() && k != row.Decimal || k.Container()
}

func castAdvice(from, to row.Kind) string {
	switch {
	case from == row.Bytes && to == row.String:
		return "use FROM_BYTES(x, 'utf8')"
	case from.Numeric() && to.Temporal():
		return "use FROM_UNIXTIME or FROM_DAYS"
	case from.Temporal() && to.Numeric():
		return "use UNIX_TIMESTAMP or UNIX_DATE"
	case from == row.String && to.Container():
		return "use EXTRACTJSONFIELD, JSON_ITEMS, JSON_RECORDS or SPLIT"
	}
	return "build the value with CASE or a function"
}

// convert applies a conversion to e. Its errors name the node.
func convert(e *Expr, to row.Type, conversion value.Conversion, node syntax.Expr) *Expr {
	return derive(to, e, func(v row.Value) (row.Value, error) {
		v, err := conversion.Apply(v)
		if err != nil {
			return row.Value{}, &rowError{node, err}
		}
		return v, nil
	})
}

// castTo casts e to a type that it is known to cast to.
func castTo(e *Expr, to row.Type) *Expr {
	if e.Type.Equal(to) {
		return e
	}
	return convert(e, to, value.Cast(e.Type, to), e.node)
}

// Coerce converts e as INSERT does: numbers widen, a DECIMAL has to fit without rounding,
// strings become times or base64 BYTES, and a STRUCT's fields match by name, as in a CAST.
func Coerce(e *Expr, to row.Type) (*Expr, error) {
	if e.Type.Equal(to) {
		return e, nil
	}
	conversion := coercion(e.Type, to)
	if conversion == nil {
		return nil, diag.At(e.span(), "expected %s but got %s", to, e.describe()).Hint("write a value of that type, or CAST it")
	}
	coerced := convert(e, to, conversion, e.node)
	coerced.Text = e.Text
	return coerced, nil
}

func coercion(from, to row.Type) value.Conversion {
	switch {
	case from.Kind == row.Null || from.Equal(to):
		return value.Cast(from, to)
	case from.Kind.Container() && from.Kind == to.Kind:
		return value.Elementwise(from, to, coercion)
	case !fn.Widens(from.Kind, to.Kind):
		return nil
	case to.Kind != row.Decimal:
		return value.Cast(from, to)
	}
	return func(v row.Value) (row.Value, error) {
		if from.Kind != row.Decimal {
			v = row.NewUnscaled(v.Int(), 0)
		}
		fitted, ok := row.FitDecimal(v, to)
		if !ok {
			return row.Value{}, fmt.Errorf("%s does not fit %s: CAST it to round it", row.AppendDecimal(nil, v), to)
		}
		return fitted, nil
	}
}
