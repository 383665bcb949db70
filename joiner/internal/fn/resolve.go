package fn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Arg is what is known of an argument before any row is read.
type Arg struct {
	Span     diag.Span
	Type     row.Type
	Constant bool      // Value is set
	Value    row.Value // for a time unit, its milliseconds
	Unit     bool      // a bare word such as SECONDS
	Lambda   *Lambda
}

// Lambda is a lambda argument.
type Lambda struct {
	Arity int
	// Check compiles the body for these parameter types and returns its type.
	Check func(params []row.Type) (row.Type, error)
}

// Apply runs the nth lambda of a call. Parameters that it does not have are ignored.
type Apply func(n int, a, b, c row.Value) (row.Value, error)

// Call is a call with its overload chosen.
type Call struct {
	Name       string
	Args       []Arg   // each with the type that it has to be cast to
	Params     []Param // one for each argument
	Type       row.Type
	Properties map[string]string

	// One of these is set.
	Body        Body
	HigherOrder func(args row.Row, apply Apply) (row.Value, error) // args leave out the lambdas
	Aggregate   *Aggregate
}

// candidate is an overload that takes a call's arguments.
type candidate struct {
	overload Overload
	params   []Param
	args     []Arg
	bound    bindings
}

// Resolve chooses the overload for args as ksqlDB does: exact matches first, then
// any that the arguments widen to, with no preference for the nearest.
func (f *Func) Resolve(span diag.Span, args []Arg, properties map[string]string) (*Call, error) {
	best, err := f.candidates(args, false)
	if err == nil && len(best) == 0 && f.Kind != Aggregating {
		best, err = f.candidates(args, true)
	}
	switch {
	case err != nil:
		return nil, err
	case len(best) == 0:
		return nil, diag.At(span, "function %s does not accept parameters (%s)", f.Name, describe(args)).
			Hint("it takes %s", f.alternatives())
	case len(best) > 1:
		return nil, diag.At(span, "function %s is ambiguous for parameters (%s)", f.Name, describe(args)).
			Hint("CAST the arguments to the types of one of %s", f.alternatives())
	}
	return best[0].bind(f, span, properties)
}

// candidates returns the overloads of the highest rank among those that take args.
func (f *Func) candidates(args []Arg, widen bool) (best []candidate, err error) {
	for _, o := range f.Overloads {
		c := candidate{overload: o}
		if ok, err := c.match(args, widen); err != nil {
			return nil, err
		} else if !ok {
			continue
		}
		order := 1
		if len(best) > 0 {
			order = slices.Compare(o.rank(), best[0].overload.rank())
		}
		if order > 0 {
			best = best[:0]
		}
		if order >= 0 {
			best = append(best, c)
		}
	}
	return best, nil
}

func (o Overload) variadicAt() int {
	return slices.IndexFunc(o.Params, func(p Param) bool { return p.Variadic })
}

// rank prefers a fixed arity, then more parameters, then fewer generic ones.
func (o Overload) rank() []int {
	fixed, generic := 0, 0
	if o.variadicAt() < 0 {
		fixed = 1
	}
	for _, p := range o.Params {
		if p.Type.generic() {
			generic++
		}
	}
	return []int{fixed, len(o.Params), -generic}
}

func (c *candidate) match(args []Arg, widen bool) (ok bool, err error) {
	c.params = c.overload.Params
	if i := c.overload.variadicAt(); i >= 0 {
		repeats := max(len(args)-len(c.params)+1, 0)
		c.params = slices.Concat(c.params[:i], slices.Repeat(c.params[i:i+1], repeats), c.params[i+1:])
	}
	if len(c.params) != len(args) {
		return false, nil
	}
	c.args, c.bound = slices.Clone(args), bindings{}
	for i, arg := range args {
		switch p := c.params[i].Type; {
		case arg.Lambda != nil:
			ok, err = c.matchLambda(p, arg.Lambda)
		case arg.Unit:
			ok = p.form == timeUnit
		default:
			c.args[i].Type, ok = p.match(arg.Type, c.bound, widen)
			c.args[i].Constant = arg.Constant && c.args[i].Type.Equal(arg.Type)
		}
		if !ok {
			return false, err
		}
	}
	return true, nil
}

func (c *candidate) matchLambda(p Pattern, l *Lambda) (bool, error) {
	if p.form != lambda || len(p.parts) != l.Arity+1 {
		return false, nil
	}
	params, ok := resolveAll(p.parts[:l.Arity], c.bound)
	if !ok {
		return false, nil
	}
	result, err := l.Check(params)
	if err != nil {
		return false, err
	}
	_, ok = p.parts[l.Arity].match(result, c.bound, false)
	return ok, nil
}

func (c *candidate) bind(f *Func, span diag.Span, properties map[string]string) (*Call, error) {
	call := &Call{Name: f.Name, Args: c.args, Params: c.params, Properties: properties}
	var known bool
	if call.Type, known = c.overload.Result.resolve(c.bound); !known {
		return nil, diag.At(span, "the type of %s cannot be told from NULL", f.Name).Hint("write CAST(NULL AS type)")
	}
	if c.overload.Result.kind == row.Decimal {
		call.Type = c.args[0].Type
	}
	for i, p := range c.params {
		if p.Literal && (!c.args[i].Constant || c.args[i].Value.IsNull()) {
			return nil, diag.At(c.args[i].Span, "parameter %d of %s must be a literal constant", i+1, f.Name).
				Hint("%s is the same for every row: write its value", p.Name)
		}
	}
	if err := c.overload.Bind(call); err != nil {
		return nil, diag.At(span, "%s: %w", f.Name, err)
	}
	if call.Body != nil {
		call.Body = guardNulls(call.Params, call.Body)
	}
	return call, nil
}

// guardNulls applies each parameter's NullRule before body runs.
func guardNulls(params []Param, body Body) Body {
	var givesNull, fails []int
	for i, p := range params {
		switch p.OnNull {
		case GivesNull:
			givesNull = append(givesNull, i)
		case FailsOnNull:
			fails = append(fails, i)
		}
	}
	if len(givesNull)+len(fails) == 0 {
		return body
	}
	return func(args row.Row) (row.Value, error) {
		for _, i := range fails {
			if args[i].IsNull() {
				return fail("%s is NULL: give it a value with COALESCE", params[i].Name)
			}
		}
		for _, i := range givesNull {
			if args[i].IsNull() {
				return null()
			}
		}
		return body(args)
	}
}

func describe(args []Arg) string {
	types := make([]string, len(args))
	for i, arg := range args {
		switch {
		case arg.Lambda != nil:
			types[i] = fmt.Sprintf("a lambda of %d", arg.Lambda.Arity)
		case arg.Unit:
			types[i] = "UNIT"
		default:
			types[i] = arg.Type.String()
		}
	}
	return strings.Join(types, ", ")
}

func (f *Func) alternatives() string {
	const most = 6
	var signatures []string
	for _, o := range f.Overloads[:min(len(f.Overloads), most)] {
		signatures = append(signatures, o.Signature(f.Name))
	}
	if len(f.Overloads) > most {
		signatures = append(signatures, "and more: see DESCRIBE FUNCTION "+f.Name)
	}
	return strings.Join(signatures, "; ")
}
