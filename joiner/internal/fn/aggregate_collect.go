package fn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func collectAggregates() []Func {
	return []Func{{
		Name:      "COLLECT_LIST",
		Doc:       "Returns every value in order of arrival, NULLs too. The setting `ksql.functions.collect_list.limit` caps their number.",
		Examples:  []Example{{`COLLECT_LIST(x) over 2, NULL, 2`, `[2, null, 2]`}},
		Overloads: aggregate("value T -> ARRAY<T>", collectList),
	}, {
		Name:      "COLLECT_SET",
		Doc:       "Returns the distinct values in order of arrival. The setting `ksql.functions.collect_set.limit` caps their number.",
		Examples:  []Example{{`COLLECT_SET(x) over 2, NULL, 2, 1`, `[2, null, 1]`}},
		Overloads: aggregate("value T -> ARRAY<T>", collectSet),
	}, {
		Name:      "HISTOGRAM",
		Doc:       "Counts each of the first 1,000 distinct strings.",
		Examples:  []Example{{`HISTOGRAM(x) over 'a', 'b', 'a'`, `{a=2, b=1}`}},
		Overloads: aggregate("value STRING -> MAP<STRING,BIGINT>", func(*Call) (*Aggregate, error) { return tally(1000), nil }),
	}, {
		Name:      "ATTR",
		Doc:       "Returns the value that every row of the group has, or NULL if they differ.",
		Examples:  []Example{{`ATTR(x) over 4, 4`, `4`}, {`ATTR(x) over 4, 5`, `null`}},
		Overloads: aggregate("value T -> T", attribute),
	}, {
		Name:      "COUNT_DISTINCT",
		Doc:       "Estimates the number of distinct values, with a standard error of about 0.8%. It raises a finding where ksqlDB would take BYTES of one length, or TIMEs in one second, as one value.",
		Examples:  []Example{{`COUNT_DISTINCT(x) over 'a', 'b', NULL, 'a'`, `2`}},
		Overloads: aggregate("value T -> BIGINT", countDistinct),
	}}
}

// collection returns an aggregate whose state and result are one ARRAY.
func collection() *Aggregate {
	a := startingAt(row.NewArray(nil))
	a.NestedState = true
	return a
}

func appended(items []row.Value, more ...row.Value) row.Value {
	return row.NewArray(slices.Concat(items, more))
}

// collectLimit returns the most values that a call may keep, or a negative number.
func collectLimit(c *Call) (int, error) {
	name := "ksql.functions." + strings.ToLower(c.Name) + ".limit"
	setting, ok := c.Properties[name]
	if !ok {
		return -1, nil
	}
	limit, err := strconv.Atoi(strings.TrimSpace(setting))
	if err != nil {
		return 0, fmt.Errorf("%s is %q: set it to a whole number", name, setting)
	}
	return limit, nil
}

func collectList(c *Call) (*Aggregate, error) {
	limit, err := collectLimit(c)
	a := collection()
	a.Add = func(state, values row.Row) error {
		if items := state[0].Items(); limit < 0 || len(items) < limit {
			state[0] = appended(items, first(limit-len(items), values)...)
		}
		return nil
	}
	a.Merge = func(state, other row.Row) error { return a.Add(state, other[0].Items()) }
	a.Undo = func(state, args row.Row) error {
		items := state[0].Items()
		for i, item := range slices.Backward(items) {
			if value.Equal(item, args[0]) {
				state[0] = appended(items[:i], items[i+1:]...)
				break
			}
		}
		return nil
	}
	return a, err
}

func collectSet(c *Call) (*Aggregate, error) {
	limit, err := collectLimit(c)
	a := collection()
	a.Add = func(state, args row.Row) error {
		if items := state[0].Items(); (limit < 0 || len(items) < limit) && value.IndexOf(items, args[0]) < 0 {
			state[0] = appended(items, args[0])
		}
		return nil
	}
	a.Merge = func(state, other row.Row) error {
		state[0] = row.NewArray(first(limit, distinct(state[0].Items(), other[0].Items()).Items))
		return nil
	}
	return a, err
}

func distinct(lists ...[]row.Value) *value.Set {
	set := new(value.Set)
	for _, list := range lists {
		for _, v := range list {
			set.Add(v)
		}
	}
	return set
}

// tally keeps a MAP from each value to its count, with at most limit keys unless that is negative.
func tally(limit int) *Aggregate {
	add := func(state row.Row, key row.Value, by int64) {
		entries := state[0].Items()
		switch at := value.KeyIndex(entries, key); {
		case at < 0 && by > 0 && (limit < 0 || len(entries) < 2*limit):
			entries = slices.Concat(entries, row.Row{key, row.NewBigInt(by)})
		case at < 0:
		case entries[at+1].Int()+by == 0:
			entries = slices.Concat(entries[:at], entries[at+2:])
		default:
			entries = slices.Clone(entries)
			increase(&entries[at+1], by)
		}
		state[0] = row.NewMap(entries)
	}
	a := startingAt(row.NewMap(nil))
	a.NestedState = true
	a.Merge = func(state, other row.Row) error {
		var keys value.Set
		var entries row.Row
		for entry := range slices.Chunk(slices.Concat(state[0].Items(), other[0].Items()), 2) {
			if at, added := keys.Add(entry[0]); added {
				entries = append(entries, entry...)
			} else {
				increase(&entries[2*at+1], entry[1].Int())
			}
		}
		state[0] = row.NewMap(first(2*limit, entries))
		return nil
	}
	return a.reversible(func(state, args row.Row, sign int64) error {
		add(state, args[0], sign)
		return nil
	})
}

func attribute(*Call) (*Aggregate, error) {
	a := tally(-1)
	a.Result = func(state row.Row) row.Value {
		if entries := state[0].Items(); len(entries) == 2 {
			return entries[0]
		}
		return row.Value{}
	}
	return a, nil
}
