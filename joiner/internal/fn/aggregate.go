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
	Init  func(state row.Row)
	Add   func(state, args row.Row) error
	// Undo takes back an Add. It is nil if the function cannot aggregate a table.
	Undo func(state, args row.Row) error
	// Merge adds a later session's state to an earlier one's.
	Merge  func(state, other row.Row) error
	Result func(state row.Row) row.Value
	// Finding, if set, returns a cause where ksqlDB's result would differ from Result.
	Finding func(state row.Row) (cause, message string)
}
