package fn

import (
	"fmt"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Limits on what one call may build, for the functions whose result can dwarf their arguments.
const (
	maxTextBytes = 16 << 20
	maxElements  = 1 << 20
)

func null() (row.Value, error) { return row.Value{}, nil }

func fail(format string, args ...any) (row.Value, error) {
	return row.Value{}, fmt.Errorf(format, args...)
}

func tooLong() (row.Value, error) {
	return fail("the result would be longer than the limit of %d MiB", maxTextBytes>>20)
}

func text(s string) (row.Value, error)       { return row.NewString(s), nil }
func boolean(b bool) (row.Value, error)      { return row.NewBool(b), nil }
func integer(n int) (row.Value, error)       { return row.NewInt(int32(n)), nil }
func double(f float64) (row.Value, error)    { return row.NewDouble(f), nil }
func array(v []row.Value) (row.Value, error) { return row.NewArray(v), nil }

// textAs returns s as a STRING or as BYTES.
func textAs(kind row.Kind, s string) row.Value {
	v := row.NewString(s)
	if kind == row.Bytes {
		return row.NewBytes(v.Bytes())
	}
	return v
}

// optional returns the ith argument, or fallback if the call has none.
func optional(args row.Row, i int, fallback row.Value) row.Value {
	if i < len(args) {
		return args[i]
	}
	return fallback
}
