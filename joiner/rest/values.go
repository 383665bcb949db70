package rest

import (
	"bytes"
	"fmt"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// appendRow appends a row as a JSON array.
func appendRow(dst []byte, columns []joiner.Column, values row.Row) []byte {
	dst = append(dst, '[')
	for i, v := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendValue(dst, columns[i].Type, v)
	}
	return append(dst, ']')
}

// timesAsText rewrites the times in v, in place, as replies spell them. Topics hold them as numbers.
func timesAsText(v row.Value) row.Value {
	switch v.Kind() {
	case row.Timestamp, row.Date, row.Time:
		return row.ViewString(value.AppendText(nil, v, v.Kind().Type()))
	}
	for i, item := range v.Items() {
		v.Items()[i] = timesAsText(item)
	}
	return v
}

// readFields reads an object whose names are among fields, and gives set each one's position and value.
func readFields(d *jx.Decoder, fields []row.Field, set func(int, row.Value)) error {
	return d.Obj(func(d *jx.Decoder, name string) error {
		i := row.FieldIndex(fields, foldName(name))
		if i < 0 {
			i = row.FieldIndex(fields, name)
		}
		if i < 0 {
			return diag.At(diag.Span{}, "there is no column or field %s", foldName(name)).
				Suggest(name, lists.Map(fields, func(f row.Field) string { return f.Name }))
		}
		v, err := readValue(d, fields[i].Type)
		if err != nil {
			return fmt.Errorf("%s: %w", fields[i].Name, err)
		}
		set(i, v)
		return nil
	})
}

// readValue is stricter than the reader of topics: what would lose part of the input is refused.
func readValue(d *jx.Decoder, t row.Type) (row.Value, error) {
	var items []row.Value
	add := func(d *jx.Decoder) error {
		item, err := readValue(d, *t.Elem)
		items = append(items, item)
		return err
	}
	switch next := d.Next(); {
	case next == jx.Array && t.Kind == row.Array:
		err := d.Arr(add)
		return row.NewArray(items), err
	case next == jx.Object && t.Kind == row.Map:
		seen := map[string]bool{}
		err := d.Obj(func(d *jx.Decoder, key string) error {
			if seen[key] {
				return fmt.Errorf("the key %q is there twice", key)
			}
			seen[key], items = true, append(items, row.NewString(key))
			return add(d)
		})
		return row.NewMap(items), err
	case next == jx.Object && t.Kind == row.Struct:
		items = make([]row.Value, len(t.Fields))
		return row.NewStruct(items), readFields(d, t.Fields, func(i int, v row.Value) { items[i] = v })
	case next == jx.String && t.Kind.Temporal():
		text, err := d.Str()
		if err != nil {
			return row.Value{}, err
		}
		return value.Cast(row.String.Type(), t)(row.NewString(text))
	}
	raw, err := d.Raw()
	if err != nil {
		return row.Value{}, err
	}
	return readScalar(bytes.TrimSpace(raw), t)
}

func readScalar(text []byte, t row.Type) (row.Value, error) {
	if whole := t.Kind == row.Int || t.Kind == row.BigInt || t.Kind.Temporal(); whole && bytes.ContainsAny(text, ".eE") {
		if number, err := value.ParseDecimal(string(bytes.Trim(text, `"`))); err == nil {
			if _, exact := row.FitDecimal(number, value.AsDecimalType(row.BigInt.Type())); !exact {
				return row.Value{}, fmt.Errorf("%s is not a whole number that %s holds", text, t)
			}
		}
	}
	return jsonrow.ParseValue(t, text)
}
