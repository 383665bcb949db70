package expr

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func requireBoolean(e *Expr, role string) error {
	if e.Type.Kind != row.Boolean {
		return diag.At(e.span(), "%s must be a BOOLEAN, not %s", role, e.describe()).Hint("compare it with something")
	}
	return nil
}

// condition evaluates a BOOLEAN that must not be NULL.
type condition struct {
	eval   func(*Env) (row.Value, error)
	isNull error
}

func newCondition(e *Expr, role string) (condition, error) {
	return condition{e.Eval, nullOperand(e)}, requireBoolean(e, role)
}

func (c *condition) test(env *Env) (row.Value, error) {
	v, err := c.eval(env)
	if err == nil && v.IsNull() {
		err = c.isNull
	}
	return v, err
}

func logical(op syntax.Op, left, right *Expr) (*Expr, error) {
	role := "each side of " + string(op)
	first, err := newCondition(left, role)
	if err != nil {
		return nil, err
	}
	second, err := newCondition(right, role)
	if err != nil {
		return nil, err
	}
	decisive := op == syntax.Or
	return &Expr{Type: left.Type, Eval: func(env *Env) (row.Value, error) {
		if v, err := first.test(env); err != nil || v.Bool() == decisive {
			return v, err
		}
		return second.test(env)
	}}, nil
}

func (c *compilation) not(n *syntax.Unary) (*Expr, error) {
	operand, err := c.compile(n.X)
	if err != nil {
		return nil, err
	}
	if err := requireBoolean(operand, "what follows NOT"); err != nil {
		return nil, err
	}
	return negate(operand), nil
}

func negate(e *Expr) *Expr {
	isNull := nullOperand(e)
	return derive(e.Type, e, func(v row.Value) (row.Value, error) {
		if v.IsNull() {
			return v, isNull
		}
		return row.NewBool(!v.Bool()), nil
	})
}

func (c *compilation) searchedCase(n *syntax.Case) (*Expr, error) {
	var conditions []condition
	var results []*Expr
	for _, when := range n.Whens {
		branch, err := c.compileAll(when.Condition, when.Result)
		if err != nil {
			return nil, err
		}
		test, err := newCondition(branch[0], "what follows WHEN")
		if err != nil {
			return nil, err
		}
		conditions, results = append(conditions, test), append(results, branch[1])
	}
	otherwise := constant(row.Value{}, row.Type{})
	if n.Else != nil {
		var err error
		if otherwise, err = c.compile(n.Else); err != nil {
			return nil, err
		}
	}
	t, err := caseType(n, append(results, otherwise))
	if err != nil {
		return nil, err
	}
	return &Expr{Type: t, Eval: func(env *Env) (row.Value, error) {
		for i := range conditions {
			if v, err := conditions[i].test(env); err != nil {
				return row.Value{}, err
			} else if v.Bool() {
				return results[i].Eval(env)
			}
		}
		return otherwise.Eval(env)
	}}, nil
}

func caseType(n *syntax.Case, results []*Expr) (t row.Type, err error) {
	for _, result := range results {
		if t.Kind == row.Null {
			t = result.Type
		} else if result.Type.Kind != row.Null && !result.Type.Equal(t) {
			return t, diag.At(result.span(), "the results of CASE must have one type, but %s follows %s", result.describe(), t).
				Hint("CAST each result to the same type")
		}
	}
	if t.Kind == row.Null {
		return t, diag.At(n.Span, "every result of this CASE is NULL, so it has no type").Hint("write CAST(NULL AS type)")
	}
	return t, nil
}
