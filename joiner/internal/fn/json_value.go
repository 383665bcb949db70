package fn

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// A JSON document is held as SQL values: an object is a MAP in the order of its
// text, and every number is a DECIMAL with the digits that it was written with.

const maxJSONDepth = 1000

// firstJSON returns the text of the first value in s, which may be followed by anything. It is nil if s is blank.
func firstJSON(s row.Value) ([]byte, error) {
	text := row.NewString(strings.TrimLeft(s.Text(), " \t\r\n")).Bytes()
	if len(text) == 0 {
		return nil, nil
	}
	d := jx.DecodeBytes(text)
	kind := d.Next()
	raw, err := d.Raw()
	if err == nil && (kind == jx.Bool || kind == jx.Null) && len(raw) < len(text) && isAlphanumeric(rune(text[len(raw)])) {
		err = fmt.Errorf("unexpected text after %s", raw)
	}
	if err != nil {
		return nil, notJSON(s, err)
	}
	return raw, nil
}

func notJSON(s row.Value, err error) error {
	return fmt.Errorf("%s is not JSON (check it first with IS_JSON_STRING): %.200s", value.Quote(s.Text()), err.Error())
}

// parseJSON reads the first value in s. ok is false if s is blank.
func parseJSON(s row.Value) (v row.Value, ok bool, err error) {
	raw, err := firstJSON(s)
	if raw == nil {
		return v, false, err
	}
	v, err = readJSON(jx.DecodeBytes(raw), 0)
	return v, err == nil, err
}

func readJSON(d *jx.Decoder, depth int) (row.Value, error) {
	if depth > maxJSONDepth {
		return fail("the JSON nests deeper than the limit of %d levels", maxJSONDepth)
	}
	switch d.Next() {
	case jx.String:
		s, err := d.StrBytes()
		return row.ViewString(s), err
	case jx.Number:
		raw, err := d.Num()
		if err != nil {
			return row.Value{}, err
		}
		return value.ParseDecimal(row.ViewString(raw).Text())
	case jx.Bool:
		b, err := d.Bool()
		return row.NewBool(b), err
	case jx.Array:
		var items []row.Value
		iter, err := d.ArrIter()
		for err == nil && iter.Next() {
			var item row.Value
			item, err = readJSON(d, depth+1)
			items = append(items, item)
		}
		return row.NewArray(items), cmp.Or(err, iter.Err())
	case jx.Object:
		var members value.MapBuilder
		iter, err := d.ObjIter()
		for err == nil && iter.Next() {
			var member row.Value
			member, err = readJSON(d, depth+1)
			members.Put(row.ViewString(iter.Key()), member)
		}
		return members.Map(), cmp.Or(err, iter.Err())
	}
	return row.Value{}, d.Null()
}

// jsonWriter writes compact JSON as ksqlDB does.
type jsonWriter struct {
	out   []byte
	plain bool // numbers take no exponent
}

func toJSON(v row.Value, plain bool) (row.Value, error) {
	w := jsonWriter{plain: plain}
	if w.write(v); len(w.out) > maxTextBytes {
		return tooLong()
	}
	return row.ViewString(w.out), nil
}

// unquotedJSON returns a string as it is, and anything else as JSON.
func unquotedJSON(v row.Value) (row.Value, error) {
	if v.Kind() == row.String {
		return v, nil
	}
	return toJSON(v, false)
}

func (w *jsonWriter) write(v row.Value) {
	switch kind := v.Kind(); {
	case len(w.out) > maxTextBytes:
	case kind == row.String:
		w.out = jsonrow.AppendString(w.out, v.Text())
	case kind == row.Array:
		w.writeItems('[', v.Items(), ",,", ']')
	case kind == row.Map:
		w.writeItems('{', v.Items(), ",:", '}')
	case kind == row.Decimal && w.plain:
		w.out = row.AppendDecimal(w.out, v)
	default:
		w.out = value.AppendNestedText(w.out, v, row.Type{})
	}
}

// writeItems puts separators[0] before the items at even positions and separators[1] before the others.
func (w *jsonWriter) writeItems(open byte, items []row.Value, separators string, end byte) {
	w.out = append(w.out, open)
	for i, item := range items {
		if i > 0 {
			w.out = append(w.out, separators[i%2])
		}
		w.write(item)
	}
	w.out = append(w.out, end)
}

// asDocument returns a SQL value as the JSON document that stands for it, with members sorted by name.
func asDocument(v row.Value, t row.Type) row.Value {
	asText := func(v row.Value, t row.Type) row.Value { return row.ViewString(value.AppendText(nil, v, t)) }
	var items []row.Value
	switch kind := v.Kind(); {
	case kind == row.Bytes:
		return row.NewString(base64.StdEncoding.EncodeToString(v.Bytes()))
	case kind.Temporal(), kind == row.Double && (math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0)):
		return asText(v, t)
	case kind == row.Array:
		for _, item := range v.Items() {
			items = append(items, asDocument(item, *t.Elem))
		}
		return row.NewArray(items)
	case kind == row.Map:
		for entry := range slices.Chunk(value.SortedEntries(v), 2) {
			items = append(items, asText(entry[0], *t.Key), asDocument(entry[1], *t.Elem))
		}
		return row.NewMap(items)
	case kind == row.Struct:
		for i, field := range t.Fields {
			items = append(items, row.NewString(field.Name), asDocument(v.Items()[i], field.Type))
		}
		return row.NewMap(value.SortedEntries(row.NewMap(items)))
	}
	return v
}
