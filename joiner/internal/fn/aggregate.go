package fn

import "github.com/brooklet-dev/brooklet/storage/row"

// Aggregate is a resolved call of an aggregate function.
//
// Its state is Width values, which the operator stores as bytes between records.
// The functions replace values in state and never write to what a value points at.
// State and results may borrow from the arguments and from the earlier state.
type Aggregate struct {
	Type  row.Type
	Width int
	// NestedState is set where ksqlDB's own state is an ARRAY, MAP or STRUCT, so
	// that it refuses the function over a DELIMITED source.
	NestedState bool

	Init func(state row.Row)
	Add  func(state, args row.Row) error
	// Undo takes back an Add. It is nil if the function cannot aggregate a table.
	Undo func(state, args row.Row) error
	// Merge adds a later session's state to an earlier one's.
	Merge  func(state, other row.Row) error
	Result func(state row.Row) row.Value
	// Finding, if set, returns a cause where ksqlDB's result would differ from Result.
	Finding func(state row.Row) (cause, message string)
}

// aggregate declares overloads of an aggregate function. build may change the call's type.
func aggregate(signature string, build func(*Call) (*Aggregate, error)) []Overload {
	return declare(signature, func(c *Call) (err error) {
		if c.Aggregate, err = build(c); err == nil {
			c.Aggregate.Type = c.Type
		}
		return err
	})
}

// startingAt returns an aggregate whose state begins as initial and whose result is its first value.
func startingAt(initial ...row.Value) *Aggregate {
	return &Aggregate{
		Width:  len(initial),
		Init:   func(state row.Row) { copy(state, initial) },
		Result: func(state row.Row) row.Value { return state[0] },
	}
}

// increase adds to a BIGINT in a state.
func increase(v *row.Value, by int64) { *v = row.NewBigInt(v.Int() + by) }

// reversible sets Add and Undo from one step, which gets 1 to add and -1 to undo.
func (a *Aggregate) reversible(step func(state, args row.Row, sign int64) error) *Aggregate {
	a.Add = func(state, args row.Row) error { return step(state, args, 1) }
	a.Undo = func(state, args row.Row) error { return step(state, args, -1) }
	return a
}
