package fn

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func mapFuncs() []Func {
	return []Func{{
		Name:     "AS_MAP",
		Doc:      "Pairs keys with values. A missing value is NULL, and the last of a repeated key wins.",
		Examples: []Example{{`AS_MAP(ARRAY['a', 'b'], ARRAY[1])`, `{a=1, b=null}`}},
		Overloads: scalar("keys ARRAY<STRING>, values ARRAY<T> -> MAP<STRING,T>", func(a row.Row) (row.Value, error) {
			var m value.MapBuilder
			for i, key := range a[0].Items() {
				m.Put(key, optional(a[1].Items(), i, row.Value{}))
			}
			return m.Map(), nil
		}),
	}, {
		Name:      "ENTRIES",
		Doc:       "Returns a STRUCT of K and V for each entry, in order of key if sorted is true.",
		Examples:  []Example{{`ENTRIES(MAP('b' := 2, 'a' := 1), true)`, `[Struct{K=a,V=1}, Struct{K=b,V=2}]`}},
		Overloads: specialized("map MAP<STRING,X>, sorted! BOOLEAN -> ARRAY<STRUCT> for INT BIGINT DOUBLE BOOLEAN STRING", entries),
	}, {
		Name:      "MAP_KEYS",
		Doc:       "Returns the keys, in no promised order.",
		Examples:  []Example{{`MAP_KEYS(MAP('a' := 1, 'b' := 2))`, `[a, b]`}},
		Overloads: scalar("map MAP<STRING,T> -> ARRAY<STRING>", halves(0)),
	}, {
		Name:      "MAP_VALUES",
		Doc:       "Returns the values, in the order of MAP_KEYS.",
		Examples:  []Example{{`MAP_VALUES(MAP('a' := 1, 'b' := NULL))`, `[1, null]`}},
		Overloads: scalar("map MAP<STRING,T> -> ARRAY<T>", halves(1)),
	}, {
		Name:     "MAP_UNION",
		Doc:      "Returns the entries of both maps; right wins a shared key. One NULL map counts as empty.",
		Examples: []Example{{`MAP_UNION(MAP('a' := 1, 'b' := 2), MAP('b' := 3))`, `{a=1, b=3}`}},
		Overloads: scalar("left? MAP<STRING,T>, right? MAP<STRING,T> -> MAP<STRING,T>", func(a row.Row) (row.Value, error) {
			if a[0].IsNull() && a[1].IsNull() {
				return null()
			}
			return unionOfMaps(a), nil
		}),
	}}
}

func unionOfMaps(maps row.Row) row.Value {
	var union value.MapBuilder
	for _, m := range maps {
		for entry := range slices.Chunk(m.Items(), 2) {
			union.Put(entry[0], entry[1])
		}
	}
	return union.Map()
}

// halves returns the keys (0) or the values (1) of a map.
func halves(which int) Body {
	return func(a row.Row) (row.Value, error) {
		items := make([]row.Value, 0, len(a[0].Items())/2)
		for entry := range slices.Chunk(value.HashedEntries(a[0]), 2) {
			items = append(items, entry[which])
		}
		return array(items)
	}
}

func entries(c *Call) Body {
	c.Type = row.ArrayType(row.StructType(row.Field{Name: "K", Type: row.String.Type()}, row.Field{Name: "V", Type: c.Params[0].Type.parts[1].kind.Type()}))
	return func(a row.Row) (row.Value, error) {
		order := value.HashedEntries
		if a[1].Bool() {
			order = value.SortedEntries
		}
		structs := make([]row.Value, 0, len(a[0].Items())/2)
		for entry := range slices.Chunk(order(a[0]), 2) {
			structs = append(structs, row.NewStruct(entry))
		}
		return array(structs)
	}
}
