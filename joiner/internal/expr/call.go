package expr

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// resolvedCall is a call whose overload is chosen and whose arguments are compiled.
type resolvedCall struct {
	*fn.Call
	node    *syntax.Call
	args    []*Expr // without the lambdas
	lambdas []*lambda
}

// Aggregate resolves a call of an aggregate function. args are what it reads from each
// row: none for COUNT(*), and not the literal settings such as TOPK's k.
func (c *Compiler) Aggregate(n *syntax.Call, scope Scope) (_ *fn.Aggregate, args []*Expr, _ error) {
	call, err := (&compilation{Compiler: c, scope: scope}).resolveCall(n, fn.Aggregating)
	if err != nil {
		return nil, nil, err
	}
	for i, arg := range call.args {
		if !call.Params[i].Literal {
			arg.Text = syntax.Format(n.Args[i])
			args = append(args, arg)
		}
	}
	return call.Aggregate, args, nil
}

// TableFunction compiles a call of a table function to an ARRAY with one element for each output row.
func (c *Compiler) TableFunction(n *syntax.Call, scope Scope) (*Expr, error) {
	call, err := (&compilation{Compiler: c, scope: scope}).resolveCall(n, fn.Table)
	if err != nil {
		return nil, err
	}
	return &Expr{Type: row.ArrayType(call.Type), Eval: call.eval, Text: syntax.Format(n), node: n}, nil
}

func (c *compilation) scalarCall(n *syntax.Call) (*Expr, error) {
	call, err := c.resolveCall(n, fn.Scalar)
	if err != nil {
		return nil, err
	}
	return &Expr{Type: call.Type, Eval: call.eval}, nil
}

func (c *compilation) lookup(n *syntax.Call, kind fn.Kind) (*fn.Func, error) {
	f, ok := c.Funcs.Lookup(n.Name)
	switch {
	case !ok:
		return nil, diag.At(n.Span, "there is no function %s", n.Name).
			Hint("SHOW FUNCTIONS lists them").Suggest(n.Name, c.Funcs.Names())
	case f.Kind == kind:
		return f, nil
	case f.Kind == fn.Aggregating:
		return nil, diag.At(n.Span, "the aggregate function %s cannot be used here", f.Name).
			Hint("it belongs in SELECT or HAVING, outside other aggregates")
	case f.Kind == fn.Table:
		return nil, diag.At(n.Span, "the table function %s cannot be used here", f.Name).
			Hint("it belongs in SELECT, outside CASE and other table functions")
	}
	return nil, diag.At(n.Span, "%s is a scalar function", f.Name).WithClass(diag.Internal)
}

func (c *compilation) resolveCall(n *syntax.Call, kind fn.Kind) (*resolvedCall, error) {
	f, err := c.lookup(n, kind)
	if err != nil {
		return nil, err
	}
	call := &resolvedCall{node: n}
	args := make([]fn.Arg, len(n.Args))
	for i, node := range n.Args {
		if args[i], err = c.argument(call, node); err != nil {
			return nil, err
		}
		args[i].Span = node.Pos()
	}
	if call.Call, err = f.Resolve(n.Span, args, c.Properties); err != nil {
		return nil, err
	}
	for i, arg := range call.args {
		_, nested := arg.node.(*syntax.Call)
		if to := call.Args[i].Type; !arg.Type.Equal(to) || nested && kind == fn.Scalar {
			call.args[i] = c.contained(castTo(arg, to))
		}
	}
	return call, nil
}

// argument compiles node, adds it to call, and says what is known of it.
func (c *compilation) argument(call *resolvedCall, node syntax.Expr) (fn.Arg, error) {
	switch n := node.(type) {
	case *syntax.Lambda:
		l := &lambda{first: len(c.params)}
		call.lambdas = append(call.lambdas, l)
		return fn.Arg{Lambda: &fn.Lambda{Arity: len(n.Params), Check: func(types []row.Type) (row.Type, error) {
			return c.lambdaBody(l, n, types)
		}}}, nil
	case *syntax.Unit:
		millis := constant(row.NewBigInt(n.Unit.Milliseconds()), row.BigInt.Type())
		call.args = append(call.args, millis)
		return fn.Arg{Type: millis.Type, Unit: true}, nil
	}
	e, err := c.compile(node)
	if err != nil {
		return fn.Arg{}, err
	}
	call.args = append(call.args, e)
	v, isConstant := e.Constant()
	return fn.Arg{Type: e.Type, Value: v, Constant: isConstant}, nil
}

func (call *resolvedCall) eval(env *Env) (result row.Value, err error) {
	base := len(env.stack)
	for _, arg := range call.args {
		v, err := arg.Eval(env)
		if err != nil {
			env.stack = env.stack[:base]
			return row.Value{}, err
		}
		env.stack = append(env.stack, v)
	}
	if call.Body != nil {
		result, err = call.Body(env.stack[base:])
	} else {
		if call.lambdas[0].first == 0 {
			env.steps = 0
		}
		result, err = call.HigherOrder(env.stack[base:], func(n int, a, b, c row.Value) (row.Value, error) {
			return call.lambdas[n].apply(env, a, b, c)
		})
	}
	env.stack = env.stack[:base]
	if err != nil {
		return row.Value{}, &rowError{call.node, err}
	}
	return result, nil
}

// lambda is a compiled lambda. Its parameters lie in Env.params, after those of the lambdas around it.
type lambda struct {
	first int
	body  *Expr
}

// maxSteps bounds the time of lambdas inside lambdas, whose runs multiply.
const maxSteps = 10_000_000

var errTooManySteps = fmt.Errorf("its lambdas ran more than the limit of %d times for one row", maxSteps)

func (l *lambda) apply(env *Env, a, b, c row.Value) (row.Value, error) {
	if env.steps++; env.steps > maxSteps {
		return row.Value{}, errTooManySteps
	}
	env.params = append(env.params[:l.first], a, b, c)
	return env.uncounted(l.body) // the function that runs the lambda bounds what it keeps
}

func (c *compilation) lambdaBody(l *lambda, n *syntax.Lambda, types []row.Type) (_ row.Type, err error) {
	inner := *c
	inner.params = slices.Clone(c.params)
	for i, name := range n.Params {
		if taken, _ := inner.resolve(&syntax.ColumnRef{Span: n.Span, Name: name}); taken != nil {
			return row.Type{}, diag.At(n.Span, "the lambda parameter %s has the name of a column or of another parameter", name).
				Hint("choose another name for it")
		}
		inner.params = append(inner.params, row.Field{Name: name, Type: types[i]})
	}
	if l.body, err = inner.compile(n.Body); err != nil {
		return row.Type{}, err
	}
	return l.body.Type, nil
}
