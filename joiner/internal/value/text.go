package value

import (
	"encoding/base64"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// AppendText appends v as CAST(v AS STRING) prints it, and NULL as null.
func AppendText(dst []byte, v row.Value, t row.Type) []byte {
	switch v.Kind() {
	case row.Decimal:
		return row.AppendDecimal(dst, v)
	case row.Timestamp:
		return appendTimestamp(dst, v.Int())
	case row.Time:
		return AppendTime(dst, v.Int())
	}
	return AppendNestedText(dst, v, t)
}

// AppendNestedText appends v as it prints inside an ARRAY, MAP or STRUCT, which is Java's own text.
func AppendNestedText(dst []byte, v row.Value, t row.Type) []byte {
	switch v.Kind() {
	case row.Null:
		return append(dst, "null"...)
	case row.Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case row.Double:
		return row.AppendDouble(dst, v.Double())
	case row.Decimal:
		return appendScientific(dst, v)
	case row.String:
		return append(dst, v.Text()...)
	case row.Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes())
	case row.Timestamp:
		if v.Int()%1000 == 0 {
			return time.UnixMilli(v.Int()).UTC().AppendFormat(dst, time.DateTime+".0")
		}
		return time.UnixMilli(v.Int()).UTC().AppendFormat(dst, time.DateTime+".999")
	case row.Date:
		return AppendDate(dst, v.Int())
	case row.Time:
		return time.UnixMilli(v.Int()).UTC().AppendFormat(dst, time.TimeOnly)
	case row.Array:
		return appendArray(dst, v.Items(), t)
	case row.Map:
		return appendMap(dst, HashedEntries(v), t)
	case row.Struct:
		return appendStruct(dst, v.Items(), t)
	}
	return strconv.AppendInt(dst, v.Int(), 10)
}

// appendScientific appends a DECIMAL as Java's toString does: with an exponent if its
// scale is negative or it is smaller than a millionth.
func appendScientific(dst []byte, v row.Value) []byte {
	var d apd.Decimal
	v.Decimal(&d)
	if d.Exponent <= 0 && int64(d.Exponent)+d.NumDigits() > -6 {
		return d.Append(dst, 'f')
	}
	return d.Append(dst, 'E')
}

func appendArray(dst []byte, items []row.Value, t row.Type) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = AppendNestedText(dst, item, *t.Elem)
	}
	return append(dst, ']')
}

func appendMap(dst []byte, entries []row.Value, t row.Type) []byte {
	dst = append(dst, '{')
	for i := 0; i < len(entries); i += 2 {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(AppendNestedText(dst, entries[i], *t.Key), '=')
		dst = AppendNestedText(dst, entries[i+1], *t.Elem)
	}
	return append(dst, '}')
}

func appendStruct(dst []byte, fields []row.Value, t row.Type) []byte {
	dst = append(dst, "Struct{"...)
	start := len(dst)
	for i, field := range fields {
		if field.IsNull() {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		dst = append(append(dst, t.Fields[i].Name...), '=')
		dst = AppendNestedText(dst, field, t.Fields[i].Type)
	}
	return append(dst, '}')
}
