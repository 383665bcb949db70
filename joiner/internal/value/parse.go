package value

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/cockroachdb/apd/v3"
)

// Quote shortens a user's text for an error message.
func Quote(s string) string {
	const longest = 60
	if utf8.RuneCountInString(s) > longest {
		return fmt.Sprintf("%.*q…", longest, s)
	}
	return strconv.Quote(s)
}

// ParseBool reads any start of true, yes, false or no, in any case.
func ParseBool(s string) (b, ok bool) {
	starts := func(word string) bool { return s != "" && len(s) <= len(word) && strings.EqualFold(s, word[:len(s)]) }
	b = starts("true") || starts("yes")
	return b, b || starts("false") || starts("no")
}

// asciiDigits rewrites the digits of other scripts, which Java's number parsers accept.
func asciiDigits(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, s)
}

func parseInteger(s string, kind row.Kind) (row.Value, error) {
	size := 64
	if kind == row.Int {
		size = 32
	}
	n, err := strconv.ParseInt(asciiDigits(s), 10, size)
	if err != nil {
		return row.Value{}, fmt.Errorf("%s is not a whole number that fits %s", Quote(s), kind)
	}
	return row.NewInteger(kind, n), nil
}

func parseDouble(s string) (row.Value, error) {
	number := s
	if last := len(s) - 1; last > 0 && strings.IndexByte("dDfF", s[last]) >= 0 {
		number = s[:last]
	}
	f, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) || strings.Contains(s, "_") {
		return row.Value{}, fmt.Errorf("%s is not a finite number", Quote(s))
	}
	return row.NewDouble(f), nil
}

// longestNumber bounds the time to read a decimal, which grows with the square of its length.
const longestNumber = 10_000

// ParseDecimal reads a sign, digits, a point and an exponent. The result keeps the text's scale.
func ParseDecimal(s string) (row.Value, error) {
	if len(s) > longestNumber {
		return row.Value{}, fmt.Errorf("%s is longer than a number may be (%d characters)", Quote(s), longestNumber)
	}
	var d apd.Decimal
	text := asciiDigits(s)
	if _, _, err := d.SetString(text); err != nil || d.Form != apd.Finite || strings.Contains(text, ".-") || strings.Contains(text, ".+") {
		return row.Value{}, fmt.Errorf("%s is not a decimal number", Quote(s))
	}
	return row.NewDecimal(&d), nil
}

// ParseBase64 reads the standard alphabet, with or without padding.
func ParseBase64(s string) ([]byte, error) {
	encoding := base64.StdEncoding
	if !strings.HasSuffix(s, "=") {
		encoding = base64.RawStdEncoding
	}
	b, err := encoding.DecodeString(s)
	if err != nil || strings.ContainsAny(s, "\r\n") {
		return nil, fmt.Errorf("%s is not base64", Quote(s))
	}
	return b, nil
}
