package jsonrow

import (
	"math"
	"strconv"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// NewWriter returns a writer of shape's columns: compact, in order, with nulls written.
func NewWriter(shape format.Shape) format.Writer {
	w := &writer{shape: shape}
	opening := byte('{')
	for _, column := range shape.Columns {
		w.prefixes = append(w.prefixes, append(AppendString([]byte{opening}, column.Name), ':'))
		opening = ','
	}
	return w
}

type writer struct {
	shape    format.Shape
	prefixes [][]byte // all that comes before each column's value
}

func (w *writer) Append(dst []byte, values row.Row) ([]byte, error) {
	columns := w.shape.Columns
	switch {
	case !w.shape.Wrapped:
		return appendValue(dst, &columns[0].Type, values[0]), nil
	case len(columns) == 0:
		return append(dst, "{}"...), nil
	}
	for i, prefix := range w.prefixes {
		dst = appendValue(append(dst, prefix...), &columns[i].Type, values[i])
	}
	return append(dst, '}'), nil
}

// AppendValue appends a value of type t. Times are epoch numbers, BYTES is base64, and
// a DOUBLE that is not finite is a string.
func AppendValue(dst []byte, t row.Type, v row.Value) []byte { return appendValue(dst, &t, v) }

func appendValue(dst []byte, t *row.Type, v row.Value) []byte {
	switch v.Kind() {
	case row.Null:
		return append(dst, "null"...)
	case row.String:
		return AppendString(dst, v.Text())
	case row.Int, row.BigInt:
		return strconv.AppendInt(dst, v.Int(), 10)
	case row.Bytes:
		return appendQuoted(dst, v)
	case row.Double:
		if math.IsNaN(v.Double()) || math.IsInf(v.Double(), 0) {
			return appendQuoted(dst, v)
		}
	case row.Array:
		dst = append(dst, '[')
		for i, item := range v.Items() {
			dst = appendValue(comma(dst, i), t.Elem, item)
		}
		return append(dst, ']')
	case row.Map:
		dst = append(dst, '{')
		for i, entries := 0, v.Items(); i < len(entries); i += 2 {
			dst = appendValue(append(appendKey(comma(dst, i), t.Key, entries[i]), ':'), t.Elem, entries[i+1])
		}
		return append(dst, '}')
	case row.Struct:
		dst = append(dst, '{')
		for i, item := range v.Items() {
			dst = appendValue(append(AppendString(comma(dst, i), t.Fields[i].Name), ':'), &t.Fields[i].Type, item)
		}
		return append(dst, '}')
	}
	return format.AppendScalar(dst, v)
}

func comma(dst []byte, position int) []byte {
	if position > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendQuoted(dst []byte, v row.Value) []byte {
	return append(format.AppendScalar(append(dst, '"'), v), '"')
}

// appendKey appends a map's key, which JSON wants as a string whatever its type.
func appendKey(dst []byte, t *row.Type, key row.Value) []byte {
	start := len(dst)
	if dst = appendValue(dst, t, key); dst[start] == '"' {
		return dst
	}
	return AppendString(dst[:start], string(dst[start:]))
}
