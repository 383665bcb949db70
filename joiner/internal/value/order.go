// Package value holds the rules that ksqlDB takes from Java for single values: their
// order and equality, exact decimal arithmetic, casts, and the text they print as.
//
// Operators and functions share these rules. Nothing here knows SQL syntax.
package value

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Compare orders two values of one type. NULL is lowest, NaN is highest, -0.0 is below
// 0.0, bytes are signed, and a map's entries count in the order of their keys.
func Compare(a, b row.Value) int {
	if a.IsNull() || b.IsNull() {
		return cmp.Compare(a.Kind(), b.Kind())
	}
	switch a.Kind() {
	case row.Double:
		return cmp.Compare(doubleRank(a.Double()), doubleRank(b.Double()))
	case row.Decimal:
		return CompareDecimals(a, b)
	case row.String:
		return CompareStrings(a.Text(), b.Text())
	case row.Bytes:
		return slices.CompareFunc(a.Bytes(), b.Bytes(), func(x, y byte) int { return cmp.Compare(int8(x), int8(y)) })
	case row.Map:
		return slices.CompareFunc(SortedEntries(a), SortedEntries(b), Compare)
	case row.Array, row.Struct:
		return slices.CompareFunc(a.Items(), b.Items(), Compare)
	}
	return cmp.Compare(a.Int(), b.Int())
}

// Equal reports whether two values of one type are the same. NULL equals NULL.
func Equal(a, b row.Value) bool {
	if k := a.Kind(); k == row.String || k == row.Bytes {
		return k == b.Kind() && a.Text() == b.Text()
	}
	return Compare(a, b) == 0
}

func doubleRank(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	bits := int64(math.Float64bits(f))
	return bits ^ int64(uint64(bits>>63)>>1)
}

// CompareStrings orders UTF-8 strings by their UTF-16 code units.
func CompareStrings(a, b string) int {
	for i := range min(len(a), len(b)) {
		x, y := a[i], b[i]
		if x == y {
			continue
		}
		// The one difference from byte order: surrogates (lead byte F0 and up) come
		// before U+E000 to U+FFFF (lead bytes EE and EF).
		if min(x, y) >= 0xEE && (x >= 0xF0) != (y >= 0xF0) {
			return cmp.Compare(y, x)
		}
		return cmp.Compare(x, y)
	}
	return cmp.Compare(len(a), len(b))
}

// Trim strips spaces and control characters from both ends, as Java's trim does.
func Trim(s string) string { return strings.TrimFunc(s, func(r rune) bool { return r <= ' ' }) }
