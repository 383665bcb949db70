package jsonrow

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Compact appends one JSON value without its white space. Numbers keep their spelling.
func Compact(dst, text []byte) ([]byte, error) {
	text = trim(text)
	if !jx.Valid(text) {
		return nil, syntaxError(text)
	}
	// encoding/json's Compact would scan it again, and slowly.
	dst = slices.Grow(dst, len(text))
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case c <= ' ' && !inString:
			dst, copied = append(dst, text[copied:i]...), i+1
		}
	}
	return append(dst, text[copied:]...), nil
}

// appendAsText appends what a STRING column holds for a valid JSON value: an object as
// compact JSON, and an array as [a, b] with its strings unquoted.
func appendAsText(dst, text []byte) []byte { return appendLoose(dst, jx.DecodeBytes(text), false) }

// appendLoose drops errors, since the text has been checked.
func appendLoose(dst []byte, d *jx.Decoder, inObject bool) []byte {
	count := 0
	switch d.Next() {
	case jx.String:
		s, _ := d.StrBytes()
		if inObject {
			return AppendString(dst, format.Text(s).Text())
		}
		return append(dst, format.Text(s).Text()...)
	case jx.Array:
		dst = append(dst, '[')
		_ = d.Arr(func(d *jx.Decoder) error {
			if count++; count > 1 && inObject {
				dst = append(dst, ',')
			} else if count > 1 {
				dst = append(dst, ", "...)
			}
			dst = appendLoose(dst, d, inObject)
			return nil
		})
		return append(dst, ']')
	case jx.Object:
		dst = append(dst, '{')
		_ = d.ObjBytes(func(d *jx.Decoder, key []byte) error {
			if count++; count > 1 {
				dst = append(dst, ',')
			}
			dst = appendLoose(append(AppendString(dst, format.Text(key).Text()), ':'), d, true)
			return nil
		})
		return append(dst, '}')
	}
	text, _ := d.Raw()
	if len(text) > 0 && isNumber(text) && (bytes.ContainsAny(text, "eE") || bytes.Contains(text, []byte("0.000000"))) {
		// Java respells these: 1e3 is 1E+3, and 0.0000001 is 1E-7.
		if number, err := format.ParseDecimal(text); err == nil {
			return number.Append(dst, 'G')
		}
	}
	return append(dst, text...)
}
