package fn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func lambdaFuncs() []Func {
	return []Func{{
		Name: "TRANSFORM",
		Doc:  "Applies a lambda to each element, or one to each key and one to each value. A map's new keys must differ, and its new values must not be NULL.",
		Examples: []Example{
			{`TRANSFORM(ARRAY[1, 2], n => n * 10)`, `[10, 20]`},
			{`TRANSFORM(MAP('a' := 1), (k, v) => UCASE(k), (k, v) => v + 1)`, `{A=2}`},
		},
		Overloads: slices.Concat(
			higherOrder("array ARRAY<T>, element (T)=>R -> ARRAY<R>", transformArray),
			higherOrder("map MAP<K,V>, key (K,V)=>L, value (K,V)=>W -> MAP<L,W>", transformMap)),
	}, {
		Name: "FILTER",
		Doc:  "Keeps the elements or entries for which a lambda is true. An entry that is kept must not have a NULL value.",
		Examples: []Example{
			{`FILTER(ARRAY[1, NULL, 3], n => n > 1)`, `[3]`},
			{`FILTER(MAP('a' := 1, 'b' := 2), (k, v) => v > 1)`, `{b=2}`},
		},
		Overloads: slices.Concat(
			higherOrder("array ARRAY<T>, keep (T)=>BOOLEAN -> ARRAY<T>", filter),
			higherOrder("map MAP<K,V>, keep (K,V)=>BOOLEAN -> MAP<K,V>", filter)),
	}, {
		Name: "REDUCE",
		Doc:  "Folds the elements or entries into one value, starting from initial. The lambda must have exactly the type of initial.",
		Examples: []Example{
			{`REDUCE(ARRAY[1, 2, 3], 10, (total, n) => total + n)`, `16`},
			{`REDUCE(MAP('a' := 1, 'b' := 2), '', (s, k, v) => s + k)`, `ab`},
		},
		Overloads: slices.Concat(
			higherOrder("array ARRAY<T>, initial A, step (A,T)=>A -> A", reduce),
			higherOrder("map MAP<K,V>, initial A, step (A,K,V)=>A -> A", reduce)),
	}}
}

func higherOrder(signature string, body func(args row.Row, apply Apply) (row.Value, error)) []Overload {
	return declare(signature, func(c *Call) error {
		c.HigherOrder = body
		return nil
	})
}

// maxLambdaBytes bounds what a lambda builds, since it multiplies what one call can.
const maxLambdaBytes = 64 << 20

var (
	errNullMapValue   = errors.New("a value of the resulting map is NULL: FILTER out such entries first, or use COALESCE")
	errLambdaTooLarge = fmt.Errorf("the result would be larger than the limit of %d MiB", maxLambdaBytes>>20)
)

func transformArray(a row.Row, apply Apply) (_ row.Value, err error) {
	if a[0].IsNull() {
		return null()
	}
	items, room := make([]row.Value, len(a[0].Items())), maxLambdaBytes
	for i, item := range a[0].Items() {
		if items[i], err = apply(0, item, row.Value{}, row.Value{}); err != nil {
			return row.Value{}, err
		}
		if room = value.RoomAfter(room, items[i]); room < 0 {
			return row.Value{}, errLambdaTooLarge
		}
	}
	return array(items)
}

func transformMap(a row.Row, apply Apply) (row.Value, error) {
	if a[0].IsNull() {
		return null()
	}
	var m value.MapBuilder
	room := maxLambdaBytes
	for entry := range slices.Chunk(a[0].Items(), 2) {
		var changed [2]row.Value
		for i := range changed {
			var err error
			if changed[i], err = apply(i, entry[0], entry[1], row.Value{}); err != nil {
				return row.Value{}, err
			}
		}
		if room = value.RoomAfter(room, changed[:]...); room < 0 {
			return row.Value{}, errLambdaTooLarge
		}
		if changed[1].IsNull() {
			return row.Value{}, errNullMapValue
		}
		if !m.Put(changed[0], changed[1]) {
			return fail("two entries get the same key: make the keys differ")
		}
	}
	return m.Map(), nil
}

// widthOf returns how many items make one element or entry.
func widthOf(collection row.Value) int {
	if collection.Kind() == row.Map {
		return 2
	}
	return 1
}

func filter(a row.Row, apply Apply) (row.Value, error) {
	collection := a[0]
	if collection.IsNull() {
		return null()
	}
	var kept []row.Value
	for item := range slices.Chunk(collection.Items(), widthOf(collection)) {
		keep, err := apply(0, item[0], item[len(item)-1], row.Value{})
		switch {
		case err != nil:
			return row.Value{}, err
		case keep.IsNull():
			return fail("the lambda gave NULL: make it give true or false")
		case !keep.Bool():
		case len(item) == 2 && item[1].IsNull():
			return row.Value{}, errNullMapValue
		default:
			kept = append(kept, item...)
		}
	}
	if collection.Kind() == row.Map {
		return row.NewMap(kept), nil
	}
	return array(kept)
}

func reduce(a row.Row, apply Apply) (state row.Value, err error) {
	if state = a[1]; state.IsNull() {
		return null()
	}
	items := a[0].Items()
	if a[0].Kind() == row.Map {
		items = value.HashedEntries(a[0])
	}
	const weighEvery = 16
	steps := 0
	for item := range slices.Chunk(items, widthOf(a[0])) {
		if state, err = apply(0, state, item[0], item[len(item)-1]); err != nil {
			return row.Value{}, err
		}
		if steps++; steps%weighEvery == 0 && value.RoomAfter(maxLambdaBytes, state) < 0 {
			return row.Value{}, errLambdaTooLarge
		}
	}
	return state, nil
}
