package fn

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func arrayFuncs() []Func {
	return []Func{{
		Name:      "ARRAY_LENGTH",
		Doc:       "Returns the number of elements, NULLs included.",
		Examples:  []Example{{`ARRAY_LENGTH(ARRAY[1, NULL])`, `2`}},
		Overloads: scalar("array ARRAY<T> -> INT", func(a row.Row) (row.Value, error) { return integer(len(a[0].Items())) }),
	}, {
		Name:     "ARRAY_CONTAINS",
		Doc:      "Reports whether an element equals value. A NULL array contains nothing.",
		Examples: []Example{{`ARRAY_CONTAINS(ARRAY['a', 'b'], 'b')`, `true`}},
		Overloads: scalar("array? ARRAY<T>, value? T -> BOOLEAN", func(a row.Row) (row.Value, error) {
			return boolean(value.IndexOf(a[0].Items(), a[1]) >= 0)
		}),
	}, {
		Name:      "ARRAY_CONCAT",
		Doc:       "Returns the elements of both arrays. One NULL array counts as empty.",
		Examples:  []Example{{`ARRAY_CONCAT(ARRAY[1, 2], ARRAY[2])`, `[1, 2, 2]`}, {`ARRAY_CONCAT(NULL, ARRAY[2])`, `[2]`}},
		Overloads: scalar("left? ARRAY<T>, right? ARRAY<T> -> ARRAY<T>", concatArrays),
	}, {
		Name:      "ARRAY_DISTINCT",
		Doc:       "Returns the first occurrence of each element.",
		Examples:  []Example{{`ARRAY_DISTINCT(ARRAY[2, 1, 2, NULL, NULL])`, `[2, 1, null]`}},
		Overloads: scalar("array ARRAY<T> -> ARRAY<T>", func(a row.Row) (row.Value, error) { return array(distinct(a[0].Items()).Items) }),
	}, {
		Name:     "ARRAY_UNION",
		Doc:      "Returns the distinct elements of both arrays.",
		Examples: []Example{{`ARRAY_UNION(ARRAY[2, 1, 2], ARRAY[3, 1])`, `[2, 1, 3]`}},
		Overloads: scalar("left ARRAY<T>, right ARRAY<T> -> ARRAY<T>", func(a row.Row) (row.Value, error) {
			return array(distinct(a[0].Items(), a[1].Items()).Items)
		}),
	}, {
		Name:      "ARRAY_INTERSECT",
		Doc:       "Returns the distinct elements of left that are in right.",
		Examples:  []Example{{`ARRAY_INTERSECT(ARRAY[2, 1, 2, 4], ARRAY[1, 2])`, `[2, 1]`}},
		Overloads: sifting(true),
	}, {
		Name:      "ARRAY_EXCEPT",
		Doc:       "Returns the distinct elements of left that are not in right.",
		Examples:  []Example{{`ARRAY_EXCEPT(ARRAY[2, 1, 2, 4], ARRAY[1])`, `[2, 4]`}},
		Overloads: sifting(false),
	}, {
		Name:     "ARRAY_REMOVE",
		Doc:      "Removes every element that equals value.",
		Examples: []Example{{`ARRAY_REMOVE(ARRAY[1, 2, 1], 1)`, `[2]`}, {`ARRAY_REMOVE(ARRAY[1, NULL], CAST(NULL AS INT))`, `[1]`}},
		Overloads: scalar("array ARRAY<T>, value? T -> ARRAY<T>", func(a row.Row) (row.Value, error) {
			return array(slices.DeleteFunc(slices.Clone(a[0].Items()), func(v row.Value) bool { return value.Equal(v, a[1]) }))
		}),
	}, {
		Name:      "ARRAY_MAX",
		Doc:       "Returns the highest element that is not NULL.",
		Examples:  []Example{{`ARRAY_MAX(ARRAY[1, NULL, 3])`, `3`}},
		Overloads: ordering("array ARRAY<T> -> T", func(a row.Row) (row.Value, error) { return furthest(1, a[0].Items()), nil }),
	}, {
		Name:      "ARRAY_MIN",
		Doc:       "Returns the lowest element that is not NULL.",
		Examples:  []Example{{`ARRAY_MIN(ARRAY['b', NULL, 'a'])`, `a`}},
		Overloads: ordering("array ARRAY<T> -> T", func(a row.Row) (row.Value, error) { return furthest(-1, a[0].Items()), nil }),
	}, {
		Name:      "ARRAY_SORT",
		Doc:       "Sorts an array in the direction 'ASC' (the default) or 'DESC', with NULLs last. Another direction gives NULL.",
		Examples:  []Example{{`ARRAY_SORT(ARRAY[2, NULL, 1])`, `[1, 2, null]`}, {`ARRAY_SORT(ARRAY[1, NULL, 2], 'desc')`, `[2, 1, null]`}},
		Overloads: ordering("array ARRAY<T> | direction STRING -> ARRAY<T>", sortArray),
	}, {
		Name:      "ARRAY_JOIN",
		Doc:       "Joins booleans, numbers or strings with a delimiter, by default a comma.",
		Examples:  []Example{{`ARRAY_JOIN(ARRAY[1, NULL, 3])`, `1,null,3`}, {`ARRAY_JOIN(ARRAY['a', 'b'], NULL)`, `ab`}},
		Overloads: scalar("array ARRAY<T> | delimiter? STRING -> STRING", joinArray),
	}, {
		Name:      "SLICE",
		Doc:       "Returns the elements from one position to another, counted from 1 and both included. NULL stands for that end; a position outside the array gives NULL.",
		Examples:  []Example{{`SLICE(ARRAY[1, 2, 3], 2, NULL)`, `[2, 3]`}, {`SLICE(ARRAY[1, 2, 3], 2, 4)`, `null`}},
		Overloads: scalar("array ARRAY<T>, from? INT, to? INT -> ARRAY<T>", sliceArray),
	}, {
		Name:      "GENERATE_SERIES",
		Doc:       "Returns the numbers from start to end, both included. The default step is 1 or -1.",
		Examples:  []Example{{`GENERATE_SERIES(3, 1)`, `[3, 2, 1]`}, {`GENERATE_SERIES(0, 7, 3)`, `[0, 3, 6]`}},
		Overloads: scalar("start! X, end! X | step! INT -> ARRAY<X> for INT BIGINT", generateSeries),
	}}
}

func tableFuncs() []Func {
	return []Func{{
		Name:      "EXPLODE",
		Doc:       "Gives one row for each element.",
		Examples:  []Example{{`EXPLODE(ARRAY[1, NULL, 3])`, `1; null; 3`}},
		Overloads: scalar("array ARRAY<T> -> T", identity),
	}, {
		Name:      "CUBE_EXPLODE",
		Doc:       "Gives one row for each way of making elements NULL. It takes at most 20 elements.",
		Examples:  []Example{{`CUBE_EXPLODE(ARRAY[1, NULL, 3])`, `[null, null, null]; [null, null, 3]; [1, null, null]; [1, null, 3]`}},
		Overloads: scalar("array ARRAY<T> -> ARRAY<T>", cube),
	}}
}

func tooMany() (row.Value, error) {
	return fail("the result would have more than the limit of %d elements", maxElements)
}

func concatArrays(a row.Row) (row.Value, error) {
	switch {
	case a[0].IsNull() && a[1].IsNull():
		return null()
	case len(a[0].Items())+len(a[1].Items()) > maxElements:
		return tooMany()
	}
	return appended(a[0].Items(), a[1].Items()...), nil
}

func sifting(keepShared bool) []Overload {
	return scalar("left ARRAY<T>, right ARRAY<T> -> ARRAY<T>", func(a row.Row) (row.Value, error) {
		right := distinct(a[1].Items())
		return array(slices.DeleteFunc(distinct(a[0].Items()).Items, func(v row.Value) bool { return right.Find(v) >= 0 != keepShared }))
	})
}

// ordering declares a function that compares elements. ksqlDB accepts any array, and fails for each row.
func ordering(signature string, body Body) []Overload {
	return scalar(signature, func(a row.Row) (row.Value, error) {
		if slices.ContainsFunc(a[0].Items(), func(v row.Value) bool { return v.Kind().Container() }) {
			return fail("an ARRAY, MAP or STRUCT has no order: TRANSFORM the elements to what you want to compare")
		}
		return body(a)
	})
}

func sortArray(a row.Row) (row.Value, error) {
	direction := 1
	switch strings.ToUpper(optional(a, 1, row.NewString("ASC")).Text()) {
	case "ASC", "ASCENDING":
	case "DESC", "DESCENDING":
		direction = -1
	default:
		return null()
	}
	items := slices.Clone(a[0].Items())
	slices.SortFunc(items, func(x, y row.Value) int {
		if x.IsNull() || y.IsNull() {
			return value.Compare(y, x)
		}
		return direction * value.Compare(x, y)
	})
	return array(items)
}

func joinArray(a row.Row) (row.Value, error) {
	delimiter := optional(a, 1, row.NewString(",")).Text()
	var out []byte
	for i, item := range a[0].Items() {
		if item.Kind() > row.String {
			return fail("elements of type %s cannot be joined: TRANSFORM them to strings", item.Kind())
		}
		if i > 0 {
			out = append(out, delimiter...)
		}
		if out = value.AppendNestedText(out, item, row.Type{}); len(out) > maxTextBytes {
			return tooLong()
		}
	}
	return row.ViewString(out), nil
}

func sliceArray(a row.Row) (row.Value, error) {
	items := a[0].Items()
	from, to := 1, len(items)
	if !a[1].IsNull() {
		from = int(a[1].Int())
	}
	if !a[2].IsNull() {
		to = int(a[2].Int())
	}
	switch {
	case from < 1 || to > len(items):
		return null()
	case from > to+1:
		return fail("from (%d) is after to (%d)", from, to)
	}
	return array(items[from-1 : to])
}

func generateSeries(a row.Row) (row.Value, error) {
	start, end, step := a[0].Int(), a[1].Int(), int64(1)
	if end < start {
		step = -1
	}
	step = optional(a, 2, row.NewBigInt(step)).Int()
	if step == 0 || end > start && step < 0 || end < start && step > 0 {
		return fail("a step of %d does not lead from %d to %d", step, start, end)
	}
	steps := uint64(max(start, end)-min(start, end)) / uint64(max(step, -step))
	if steps >= maxElements {
		return tooMany()
	}
	items := make([]row.Value, steps+1)
	for i := range items {
		items[i] = row.NewInteger(a[0].Kind(), start+int64(i)*step)
	}
	return array(items)
}

func cube(a row.Row) (row.Value, error) {
	const most = 20
	items := a[0].Items()
	if len(items) > most {
		return fail("the array has %d elements, and the limit is %d", len(items), most)
	}
	rows := []row.Value{row.NewArray(make([]row.Value, len(items)))}
	for i, item := range slices.Backward(items) {
		if item.IsNull() {
			continue
		}
		for _, without := range rows {
			with := slices.Clone(without.Items())
			with[i] = item
			rows = append(rows, row.NewArray(with))
		}
	}
	return array(rows)
}
