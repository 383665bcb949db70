package fn

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/go-faster/jx"
)

func jsonFuncs() []Func {
	return []Func{{
		Name: "EXTRACTJSONFIELD",
		Doc:  "Returns what a path leads to: a string as it is, anything else as JSON, and NULL if it is missing. A path is `$` and then steps `.name`, `[0]` or `[\"any text\"]`.",
		Examples: []Example{
			{`EXTRACTJSONFIELD('{"tags": ["a", "b"]}', '$.tags[1]')`, `b`},
			{`EXTRACTJSONFIELD('{"a b": {"n": 1.10}}', '$["a b"]')`, `{"n":1.10}`},
		},
		Overloads: withCompiled("json STRING, path STRING -> STRING", 1, parseJSONPath, jsonPath.extract),
	}, {
		Name:     "IS_JSON_STRING",
		Doc:      "Reports whether a string starts with a JSON value.",
		Examples: []Example{{`IS_JSON_STRING('[1]')`, `true`}, {`IS_JSON_STRING('[1')`, `false`}},
		Overloads: scalar("json? STRING -> BOOLEAN", func(a row.Row) (row.Value, error) {
			raw, _ := firstJSON(a[0])
			return boolean(raw != nil)
		}),
	}, {
		Name:      "JSON_ARRAY_CONTAINS",
		Doc:       "Reports whether a JSON array has an element of the same kind and value. A fraction matches only a DOUBLE.",
		Examples:  []Example{{`JSON_ARRAY_CONTAINS('[1, "2"]', 1)`, `true`}, {`JSON_ARRAY_CONTAINS('[1, "2"]', 2)`, `false`}},
		Overloads: scalar("json! STRING, value? T -> BOOLEAN", jsonArrayContains),
	}, {
		Name:      "JSON_ARRAY_LENGTH",
		Doc:       "Returns the length of a JSON array, or NULL for other JSON.",
		Examples:  []Example{{`JSON_ARRAY_LENGTH('[1, [2, 3]]')`, `2`}},
		Overloads: ofJSON(row.Array, "INT", func(items []row.Value) (row.Value, error) { return integer(len(items)) }),
	}, {
		Name:      "JSON_CONCAT",
		Doc:       "Merges JSON objects, where a later member wins. Otherwise it joins its arguments into one array.",
		Examples:  []Example{{`JSON_CONCAT('{"a": 1, "b": 2}', '{"a": 3}')`, `{"a":3,"b":2}`}, {`JSON_CONCAT('[1]', '{}', '2')`, `[1,{},2]`}},
		Overloads: scalar("json STRING... -> STRING", concatJSON),
	}, {
		Name:      "JSON_ITEMS",
		Doc:       "Returns each element of a JSON array as JSON.",
		Examples:  []Example{{`JSON_ITEMS('["a", {"n": 1}]')`, `["a", {"n":1}]`}},
		Overloads: scalar("json STRING -> ARRAY<STRING>", jsonItems),
	}, {
		Name:     "JSON_KEYS",
		Doc:      "Returns the names in a JSON object, in order, or NULL for other JSON.",
		Examples: []Example{{`JSON_KEYS('{"b": 1, "a": 2}')`, `[b, a]`}},
		Overloads: ofJSON(row.Map, "ARRAY<STRING>", func(entries []row.Value) (row.Value, error) {
			var keys []row.Value
			for entry := range slices.Chunk(entries, 2) {
				keys = append(keys, entry[0])
			}
			return array(keys)
		}),
	}, {
		Name:     "JSON_RECORDS",
		Doc:      "Returns the members of a JSON object, each as EXTRACTJSONFIELD gives it, or NULL for other JSON.",
		Examples: []Example{{`JSON_RECORDS('{"a": "x", "b": [1, 2]}')`, `{a=x, b=[1,2]}`}},
		Overloads: ofJSON(row.Map, "MAP<STRING,STRING>", func(entries []row.Value) (row.Value, error) {
			return row.NewMap(entries), replaceEach(entries, unquotedJSON)
		}),
	}, {
		Name:     "TO_JSON_STRING",
		Doc:      "Writes any value as JSON, with the members of a MAP or STRUCT sorted by name. NULL gives the text null.",
		Examples: []Example{{`TO_JSON_STRING(STRUCT(tags := ARRAY['a'], price := 1.50))`, `{"PRICE":1.50,"TAGS":["a"]}`}},
		Overloads: specialized("value? T -> STRING", func(c *Call) Body {
			return func(a row.Row) (row.Value, error) { return toJSON(asDocument(a[0], c.Args[0].Type), true) }
		}),
	}}
}

// ofJSON declares a function of the items of a JSON array or object, which it may change. Other JSON gives NULL.
func ofJSON(kind row.Kind, result string, body func(items []row.Value) (row.Value, error)) []Overload {
	return scalar("json STRING -> "+result, func(a row.Row) (row.Value, error) {
		document, ok, err := parseJSON(a[0])
		if !ok || document.Kind() != kind {
			return row.Value{}, err
		}
		return body(document.Items())
	})
}

func replaceEach(items []row.Value, replace func(row.Value) (row.Value, error)) (err error) {
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = replace(items[i])
	}
	return err
}

func jsonItems(a row.Row) (row.Value, error) {
	document, _, err := parseJSON(a[0])
	if err != nil {
		return row.Value{}, err
	}
	if document.Kind() != row.Array {
		return fail("%s is not a JSON array", value.Quote(a[0].Text()))
	}
	return document, replaceEach(document.Items(), func(v row.Value) (row.Value, error) { return toJSON(v, false) })
}

func concatJSON(a row.Row) (row.Value, error) {
	var documents, elements []row.Value
	allObjects := true
	for _, arg := range a {
		document, ok, err := parseJSON(arg)
		if !ok {
			return row.Value{}, err
		}
		documents, allObjects = append(documents, document), allObjects && document.Kind() == row.Map
		if document.Kind() == row.Array {
			elements = append(elements, document.Items()...)
		} else {
			elements = append(elements, document)
		}
	}
	switch {
	case len(documents) == 1:
		return toJSON(documents[0], true)
	case allObjects:
		return toJSON(unionOfMaps(documents), true)
	}
	return toJSON(row.NewArray(elements), true)
}

// jsonArrayContains reads only as far as the first match. Any fault before that gives false.
func jsonArrayContains(a row.Row) (row.Value, error) {
	d := jx.DecodeBytes(a[0].Bytes())
	for elements, err := d.ArrIter(); err == nil && elements.Next(); {
		var element row.Value
		if d.Next() == jx.Number {
			element, err = readTypedNumber(d)
		} else {
			element, err = readJSON(d, 1)
		}
		sameKind := element.Kind() == a[1].Kind() || element.Kind() == row.BigInt && a[1].Kind() == row.Int
		if err == nil && sameKind && !element.Kind().Container() && value.Equal(element, a[1]) {
			return boolean(true)
		}
	}
	return boolean(false)
}

// readTypedNumber reads a whole number as a BIGINT, and one with a point or an exponent as a DOUBLE.
func readTypedNumber(d *jx.Decoder) (row.Value, error) {
	raw, err := d.Num()
	if err != nil {
		return row.Value{}, err
	}
	if bytes.ContainsAny(raw, ".eE") {
		f, err := strconv.ParseFloat(string(raw), 64)
		return row.NewDouble(f), err
	}
	n, err := strconv.ParseInt(string(raw), 10, 64)
	return row.NewBigInt(n), err
}
