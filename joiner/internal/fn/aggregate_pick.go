package fn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const forOrderedTypes = " for INT BIGINT DOUBLE DECIMAL STRING BYTES DATE TIME TIMESTAMP"

// pickAggregates are those that choose among their values.
func pickAggregates() []Func {
	byOffset := func(latest bool) []Overload {
		return slices.Concat(
			aggregate("value T | ignore_nulls= BOOLEAN -> T", func(c *Call) (*Aggregate, error) { return oneByOffset(c, latest), nil }),
			aggregate("value T, n= INT | ignore_nulls= BOOLEAN -> ARRAY<T>", func(c *Call) (*Aggregate, error) { return severalByOffset(c, latest) }))
	}
	return []Func{{
		Name:      "MIN",
		Doc:       "Returns the lowest value that is not NULL.",
		Examples:  []Example{{`MIN(x) over 'pear', NULL, 'fig'`, `fig`}},
		Overloads: aggregate("value X -> X"+forOrderedTypes, extreme(-1)),
	}, {
		Name:      "MAX",
		Doc:       "Returns the highest value that is not NULL. NaN is above every number.",
		Examples:  []Example{{`MAX(x) over 3, NULL, 8`, `8`}},
		Overloads: aggregate("value X -> X"+forOrderedTypes, extreme(1)),
	}, {
		Name: "TOPK",
		Doc:  "Returns the k highest values, highest first. With other columns, each element is a STRUCT of `sort_col`, `col0`, `col1` and so on.",
		Examples: []Example{
			{`TOPK(x, 3) over 5, 9, 1, 9`, `[9, 9, 5]`},
			{`TOPK(x, -x, 1) over 5, 9`, `[Struct{sort_col=9,col0=-9}]`},
		},
		Overloads: slices.Concat(
			aggregate("value X, k= INT -> ARRAY<X> for INT BIGINT DOUBLE STRING", top(false)),
			aggregate("value X, other ANY..., k= INT -> ARRAY<STRUCT> for INT BIGINT DOUBLE STRING", top(false))),
	}, {
		Name:      "TOPKDISTINCT",
		Doc:       "Returns the k highest distinct values, highest first.",
		Examples:  []Example{{`TOPKDISTINCT(x, 2) over 5, 9, 1, 9`, `[9, 5]`}, {`TOPKDISTINCT(x, 1) over 0.5, 1.5`, `[1.5]`}},
		Overloads: aggregate("value X, k= INT -> ARRAY<X>"+forOrderedTypes, top(true)),
	}, {
		Name: "EARLIEST_BY_OFFSET",
		Doc:  "Returns the first value to be processed, or the first n. NULLs are skipped unless ignore_nulls is false.",
		Examples: []Example{
			{`EARLIEST_BY_OFFSET(x) over NULL, 4, 5`, `4`},
			{`EARLIEST_BY_OFFSET(x, 2, false) over NULL, 4, 5`, `[null, 4]`},
		},
		Overloads: byOffset(false),
	}, {
		Name: "LATEST_BY_OFFSET",
		Doc:  "Returns the last value to be processed, or the last n with the oldest first. NULLs are skipped unless ignore_nulls is false. Where two sessions merge, the oldest n of both stay, as in ksqlDB.",
		Examples: []Example{
			{`LATEST_BY_OFFSET(x) over 4, 5, NULL`, `5`},
			{`LATEST_BY_OFFSET(x, false) over 4, 5, NULL`, `null`},
			{`LATEST_BY_OFFSET(x, 2) over 4, 5, 6`, `[5, 6]`},
		},
		Overloads: byOffset(true),
	}}
}

// further returns whichever of a and b lies further in a direction, skipping NULL. a wins a tie.
func further(direction int, a, b row.Value) row.Value {
	if a.IsNull() || !b.IsNull() && direction*value.Compare(b, a) > 0 {
		return b
	}
	return a
}

func extreme(direction int) func(*Call) (*Aggregate, error) {
	return func(*Call) (*Aggregate, error) {
		a := startingAt(row.Value{})
		a.Add = func(state, args row.Row) error {
			state[0] = further(direction, state[0], args[0])
			return nil
		}
		a.Merge = a.Add
		return a, nil
	}
}

func top(distinct bool) func(*Call) (*Aggregate, error) {
	return func(c *Call) (*Aggregate, error) {
		columns := c.Args[:len(c.Args)-1]
		k := int(c.Args[len(columns)].Value.Int())
		if k == 0 {
			return nil, errors.New("k must be at least 1")
		}
		c.Type = row.ArrayType(columns[0].Type)
		rank := func(v row.Value) row.Value { return v }
		if len(columns) > 1 {
			fields := []row.Field{{Name: "sort_col", Type: columns[0].Type}}
			for i, other := range columns[1:] {
				if other.Type.Kind == row.Null {
					return nil, errors.New("a column's type cannot be told from NULL: write CAST(NULL AS type)")
				}
				fields = append(fields, row.Field{Name: fmt.Sprint("col", i), Type: other.Type})
			}
			c.Type, rank = row.ArrayType(row.StructType(fields...)), func(v row.Value) row.Value { return v.Items()[0] }
		}
		insert := func(state row.Row, v row.Value) {
			items := state[0].Items()
			at := sort.Search(len(items), func(i int) bool { return value.Compare(rank(items[i]), rank(v)) < 0 })
			if at == k || distinct && at > 0 && value.Equal(items[at-1], v) {
				return
			}
			state[0] = row.NewArray(first(k, slices.Concat(items[:at], row.Row{v}, items[at:])))
		}
		a := collection()
		a.Add = func(state, args row.Row) error {
			switch {
			case args[0].IsNull():
			case len(args) > 1:
				insert(state, row.NewStruct(slices.Clone(args)))
			default:
				insert(state, args[0])
			}
			return nil
		}
		a.Merge = func(state, other row.Row) error {
			for _, v := range other[0].Items() {
				insert(state, v)
			}
			return nil
		}
		return a, nil
	}
}

// first returns at most limit items, or all of them if limit is negative.
func first[T any](limit int, items []T) []T {
	if limit < 0 {
		return items
	}
	return items[:min(limit, len(items))]
}

// arrivals numbers the values of one call in the order of processing, which
// is all that a merge of sessions has to go by.
type arrivals struct {
	last        atomic.Int64
	ignoreNulls bool
}

func newArrivals(c *Call) *arrivals {
	setting := c.Args[len(c.Args)-1]
	a := &arrivals{ignoreNulls: len(c.Args) == 1 || setting.Type.Kind != row.Boolean || setting.Value.Bool()}
	a.last.Store(time.Now().UnixNano()) // above every number in state from before a restart
	return a
}

func (a *arrivals) skips(v row.Value) bool { return a.ignoreNulls && v.IsNull() }
func (a *arrivals) next() row.Value        { return row.NewBigInt(a.last.Add(1)) }

// oneByOffset keeps a value and its number, which is NULL until there is one.
func oneByOffset(c *Call, latest bool) *Aggregate {
	order := newArrivals(c)
	a := startingAt(row.Value{}, row.Value{})
	a.NestedState = true
	a.Add = func(state, args row.Row) error {
		if !order.skips(args[0]) && (latest || state[1].IsNull()) {
			state[0], state[1] = args[0], order.next()
		}
		return nil
	}
	a.Merge = func(state, other row.Row) error {
		if state[1].IsNull() || !other[1].IsNull() && latest == (other[1].Int() > state[1].Int()) {
			copy(state, other)
		}
		return nil
	}
	return a
}

// severalByOffset keeps an array of values and an array of their numbers.
func severalByOffset(c *Call, latest bool) (*Aggregate, error) {
	n := int(c.Args[1].Value.Int())
	if n < 1 {
		return nil, errors.New("n must be at least 1")
	}
	order := newArrivals(c)
	a := startingAt(row.NewArray(nil), row.NewArray(nil))
	a.NestedState = true
	a.Add = func(state, args row.Row) error {
		if order.skips(args[0]) || !latest && len(state[0].Items()) >= n {
			return nil
		}
		for i, v := range [...]row.Value{args[0], order.next()} {
			items := state[i].Items()
			state[i] = appended(items[max(len(items)-n+1, 0):], v)
		}
		return nil
	}
	a.Merge = func(state, other row.Row) error {
		var pairs [][2]row.Value
		for _, side := range [...]row.Row{state, other} {
			for i, v := range side[0].Items() {
				pairs = append(pairs, [2]row.Value{v, side[1].Items()[i]})
			}
		}
		slices.SortFunc(pairs, func(a, b [2]row.Value) int { return cmp.Compare(a[1].Int(), b[1].Int()) })
		var values, numbers row.Row
		for _, pair := range first(n, pairs) {
			values, numbers = append(values, pair[0]), append(numbers, pair[1])
		}
		state[0], state[1] = row.NewArray(values), row.NewArray(numbers)
		return nil
	}
	return a, nil
}
