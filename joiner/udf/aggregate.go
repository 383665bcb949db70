package udf

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Aggregator folds a group's values of type In into a State, which starts as its zero value.
//
// State is stored between records, so it too must be a type that SQL has, and changing
// that type needs a new query. NULL values are skipped, unless In is a pointer. A panic
// fails the query, as a fault in any aggregate does.
type Aggregator[State, In, Out any] struct {
	Add    func(State, In) State
	Result func(State) Out
	// Merge joins the states of two session windows.
	Merge func(earlier, later State) State
	// Undo takes back an Add. Without it the function cannot aggregate a table.
	Undo func(State, In) State
}

// Aggregate declares an aggregate function of one argument, whose type must be In's exactly.
func Aggregate[State, In, Out any](name, doc string, a Aggregator[State, In, Out]) Func {
	f := declare(name, doc, fn.Aggregating)
	b := boundAggregator[State, In, Out]{Aggregator: a, name: f.declared.Name}
	var errs [4]error
	b.state, errs[0] = mappingOf(reflect.TypeFor[State](), nil)
	b.in, errs[1] = mappingOf(reflect.TypeFor[In](), nil)
	b.out, errs[2] = mappingOf(reflect.TypeFor[Out](), nil)
	if a.Add == nil || a.Result == nil || a.Merge == nil {
		errs[3] = errors.New("set Add, Result and Merge")
	}
	if f.err = errors.Join(errs[:]...); f.err == nil {
		f.declared.Overloads = []fn.Overload{{Params: []fn.Param{b.in.param("value", false)}, Result: fn.PatternOf(b.out.sql), Bind: b.bind}}
	}
	return f
}

// boundAggregator stores the State and, so that reading it cannot fail, its Result.
type boundAggregator[State, In, Out any] struct {
	Aggregator[State, In, Out]
	name           string
	state, in, out mapping
}

func (b boundAggregator[State, In, Out]) bind(c *fn.Call) error {
	initial := make(row.Row, 2)
	if err := b.store(initial, func() (zero State) { return zero }); err != nil {
		return err
	}
	c.Aggregate = &fn.Aggregate{
		Type:   b.out.sql,
		Width:  len(initial),
		Init:   func(state row.Row) { copy(state, initial) },
		Result: func(state row.Row) row.Value { return state[1] },
		Add:    b.step(b.Add),
		Merge: func(state, other row.Row) error {
			return update(b, state, b.state, other[0], b.Merge)
		},
	}
	if b.Undo != nil {
		c.Aggregate.Undo = b.step(b.Undo)
	}
	return nil
}

func (b boundAggregator[State, In, Out]) step(apply func(State, In) State) func(state, args row.Row) error {
	return func(state, args row.Row) error {
		if args[0].IsNull() && !b.in.takesNull() {
			return nil
		}
		return update(b, state, b.in, args[0], apply)
	}
}

// update replaces a state with what apply makes of it and an operand.
func update[State, In, Out, Operand any](b boundAggregator[State, In, Out], state row.Row, m mapping, operand row.Value, apply func(State, Operand) State) error {
	s, stateErr := b.state.toGo(state[0])
	v, operandErr := m.toGo(operand)
	err := errors.Join(stateErr, operandErr)
	if err == nil {
		err = b.store(state, func() State { return apply(s.Interface().(State), v.Interface().(Operand)) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", b.name, err)
	}
	return nil
}

func (b boundAggregator[State, In, Out]) store(state row.Row, next func() State) (err error) {
	defer catch(&err)
	s := next()
	stored := b.state.toSQL(reflect.ValueOf(s)) // before Result, which may change what s points at
	state[0], state[1] = stored, b.out.toSQL(reflect.ValueOf(b.Result(s)))
	return nil
}
