package fn

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// ksqlDB counts a string in UTF-16 code units. Half of a character that takes two becomes "?".

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func utf16Len(s string) (units int) {
	for _, r := range s {
		units += utf16.RuneLen(r)
	}
	return units
}

func toUnits(s string) []uint16 { return utf16.Encode([]rune(s)) }

func fromUnits(units []uint16) string {
	b := make([]byte, 0, len(units))
	for i := 0; i < len(units); i++ {
		r := rune(units[i])
		if utf16.IsSurrogate(r) {
			r = '?'
			if i+1 < len(units) {
				if pair := utf16.DecodeRune(rune(units[i]), rune(units[i+1])); pair != utf8.RuneError {
					r, i = pair, i+1
				}
			}
		}
		b = utf8.AppendRune(b, r)
	}
	return string(b)
}

// length returns the units of a STRING or the bytes of BYTES.
func length(v row.Value) int {
	if v.Kind() == row.Bytes {
		return len(v.Text())
	}
	return utf16Len(v.Text())
}

// cut returns the part of a STRING or BYTES from one position up to another, counted from 0 as length counts.
func cut(v row.Value, from, to int) string {
	s := v.Text()
	if from >= to {
		return ""
	}
	if v.Kind() == row.Bytes || isASCII(s[:to]) {
		return s[from:to]
	}
	return fromUnits(toUnits(s)[from:to])
}
