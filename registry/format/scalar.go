package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// MaxNumberLength is the most characters that a number in a record may have.
const MaxNumberLength = 1000

const millisPerDay = 24 * 60 * 60 * 1000

// Text returns a STRING that borrows b. Bytes that are not UTF-8 become U+FFFD in a copy.
func Text(b []byte) row.Value {
	if !utf8.Valid(b) {
		b = bytes.ToValidUTF8(b, []byte("\uFFFD"))
	}
	return row.ViewString(b)
}

// ParseScalar reads the text that DELIMITED fields and JSON strings use for a scalar:
// digits for numbers and times, base64 for BYTES. A STRING borrows text.
func ParseScalar(t *row.Type, text []byte) (row.Value, error) {
	s := row.ViewString(text).Text() // no copy
	switch t.Kind {
	case row.String:
		return Text(text), nil
	case row.Boolean:
		return row.NewBool(strings.EqualFold(s, "true")), nil
	case row.Bytes:
		decoded, err := base64.RawStdEncoding.AppendDecode(nil, bytes.TrimRight(text, "=\r\n"))
		if err != nil {
			return row.Value{}, fmt.Errorf("%s is not base64, which BYTES must be", Excerpt(text))
		}
		return row.NewBytes(decoded), nil
	case row.Double:
		// Both operands are exact, so the quotient is rounded once, as by ParseFloat.
		if n, scale, ok := PlainNumber(text); ok && n != 0 && -1<<53 < n && n < 1<<53 {
			return row.NewDouble(float64(n) / math.Pow10(scale)), nil
		}
		f, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return row.Value{}, Mismatch(Excerpt(text), *t)
		}
		return row.NewDouble(f), nil
	case row.Decimal:
		if v, ok := shortDecimal(text, t); ok {
			return v, nil
		}
		d, err := ParseDecimal(text)
		if err != nil {
			return row.Value{}, Mismatch(Excerpt(text), *t)
		}
		return FitDecimal(row.NewDecimal(d), *t)
	case row.Int, row.BigInt, row.Timestamp, row.Date, row.Time:
		if n, scale, ok := PlainNumber(text); ok && scale == 0 {
			return Integer(t.Kind, n)
		}
		n, err := strconv.ParseInt(s, 10, 64)
		switch {
		case err == nil:
			return Integer(t.Kind, n)
		case errors.Is(err, strconv.ErrRange):
			return row.Value{}, fmt.Errorf("%s is out of range for %s", Excerpt(text), t)
		case t.Kind.Temporal():
			return row.Value{}, fmt.Errorf("%w: times are stored as numbers; declare the column as STRING, and use PARSE_%s",
				Mismatch(Excerpt(text), *t), t)
		}
	}
	return row.Value{}, Mismatch(Excerpt(text), *t)
}

// AppendScalar appends the text that ParseScalar reads. v is not null.
func AppendScalar(dst []byte, v row.Value) []byte {
	switch v.Kind() {
	case row.String:
		return append(dst, v.Text()...)
	case row.Boolean:
		return strconv.AppendBool(dst, v.Bool())
	case row.Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes())
	case row.Double:
		return row.AppendDouble(dst, v.Double())
	case row.Decimal:
		return row.AppendDecimal(dst, v)
	}
	return strconv.AppendInt(dst, v.Int(), 10)
}

// Integer returns n as an INT, BIGINT, TIMESTAMP, DATE or TIME, if it is in that kind's range.
func Integer(k row.Kind, n int64) (row.Value, error) {
	switch {
	case k == row.Time && (n < 0 || n >= millisPerDay):
		return row.Value{}, fmt.Errorf("%d is out of range for TIME, which counts milliseconds from 0 to %d", n, millisPerDay-1)
	case (k == row.Int || k == row.Date) && (n < math.MinInt32 || n > math.MaxInt32):
		return row.Value{}, fmt.Errorf("%d is out of range for %s", n, k)
	}
	return row.NewInteger(k, n), nil
}

// Float returns a DOUBLE in 32 bits, if it is in their range.
func Float(v row.Value) (float32, error) {
	f := float32(v.Double())
	if math.IsInf(float64(f), 0) && !math.IsInf(v.Double(), 0) {
		return 0, fmt.Errorf("%g is out of range for a float", v.Double())
	}
	return f, nil
}

// ParseDecimal reads a finite number exactly.
func ParseDecimal(text []byte) (*apd.Decimal, error) {
	if len(text) > MaxNumberLength {
		return nil, fmt.Errorf("a number has more than %d characters", MaxNumberLength)
	}
	d, _, err := apd.NewFromString(string(text))
	if err != nil || d.Form != apd.Finite {
		return nil, fmt.Errorf("%s is not a number", Excerpt(text))
	}
	return d, nil
}

// WholeNumber returns the plain digits of a whole number that is written like 1001.0 or 1e3,
// which JSON does not tell from an integer. Any other text comes back as it is, with false.
func WholeNumber(text []byte) (digits []byte, whole bool) {
	const mostZeros = 20 // more than any integer type holds
	d, err := ParseDecimal(text)
	if err != nil {
		return text, false
	}
	if d.Reduce(d); d.Exponent < 0 || d.Exponent > mostZeros {
		return text, false
	}
	return d.Append(nil, 'f'), true
}

// plainDigits is the most digits that always fit 64 bits.
const plainDigits = 18

// PlainNumber reads a number like 12 or -3.50, as most are, as n × 10^-scale. It reports false for any other text.
func PlainNumber(text []byte) (n int64, scale int, ok bool) {
	digits, negative := text, len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	for i, c := range digits {
		if c-'0' <= 9 {
			n = n*10 + int64(c-'0')
		} else if c == '.' && scale == 0 && 0 < i && i < len(digits)-1 {
			scale = len(digits) - 1 - i
		} else {
			return 0, 0, false
		}
	}
	if negative {
		n = -n
	}
	return n, scale, 0 < len(digits) && len(digits) <= plainDigits
}

// shortDecimal reads a plain number that fits t, without allocating.
func shortDecimal(text []byte, t *row.Type) (row.Value, bool) {
	n, scale, ok := PlainNumber(text)
	if !ok || scale > t.Scale || len(text)+t.Scale-scale > plainDigits {
		return row.Value{}, false
	}
	for range t.Scale - scale {
		n *= 10
	}
	return row.FitDecimal(row.NewUnscaled(n, t.Scale), *t)
}

// Excerpt quotes the start of some data for an error message.
func Excerpt(data []byte) string {
	const most = 40
	if len(data) > most {
		return strconv.Quote(strings.ToValidUTF8(string(data[:most]), "") + "…")
	}
	return strconv.Quote(string(data))
}
