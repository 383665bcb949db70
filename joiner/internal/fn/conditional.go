package fn

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func conditionalFuncs() []Func {
	return []Func{{
		Name:      "COALESCE",
		Doc:       "Returns the first argument that is not NULL. All must have the identical type.",
		Examples:  []Example{{`COALESCE(NULL, 'b', 'c')`, `b`}},
		Overloads: scalar("value? T, other? T... -> T", coalesce),
	}, {
		Name:      "IFNULL",
		Doc:       "Returns value, or fallback if value is NULL.",
		Examples:  []Example{{`IFNULL(CAST(NULL AS INT), 0)`, `0`}},
		Overloads: scalar("value? T, fallback? T -> T", coalesce),
	}, {
		Name:     "NULLIF",
		Doc:      "Returns NULL if the arguments are equal, and otherwise the first.",
		Examples: []Example{{`NULLIF('n/a', 'n/a')`, `null`}, {`NULLIF(1, 2)`, `1`}},
		Overloads: scalar("value T, other? T -> T", func(a row.Row) (row.Value, error) {
			if value.Equal(a[0], a[1]) {
				return null()
			}
			return a[0], nil
		}),
	}, {
		Name:      "AS_VALUE",
		Doc:       "Returns its argument. In a SELECT list it copies a key column into the record's value.",
		Examples:  []Example{{`AS_VALUE(7)`, `7`}},
		Overloads: scalar("key T -> T", identity),
	}, {
		Name:      "GREATEST",
		Doc:       "Returns the highest argument that is not NULL.",
		Examples:  []Example{{`GREATEST(3, NULL, 7)`, `7`}, {`GREATEST(10.5, 2.25)`, `10.5`}},
		Overloads: specialized("value? X, other? X... -> X"+forOrderedTypes, furthestArgument(1)),
	}, {
		Name:      "LEAST",
		Doc:       "Returns the lowest argument that is not NULL.",
		Examples:  []Example{{`LEAST('pear', 'fig')`, `fig`}},
		Overloads: specialized("value? X, other? X... -> X"+forOrderedTypes, furthestArgument(-1)),
	}}
}

func identity(a row.Row) (row.Value, error) { return a[0], nil }

func coalesce(a row.Row) (row.Value, error) {
	for _, v := range a {
		if !v.IsNull() {
			return v, nil
		}
	}
	return null()
}

func furthest(direction int, values []row.Value) (best row.Value) {
	for _, v := range values {
		best = further(direction, best, v)
	}
	return best
}

func furthestArgument(direction int) func(*Call) Body {
	return func(c *Call) Body {
		for _, arg := range c.Args {
			if arg.Type.Kind == row.Decimal {
				c.Type = value.WiderNumber(arg.Type, c.Type)
			}
		}
		return func(a row.Row) (row.Value, error) { return furthest(direction, a), nil }
	}
}
