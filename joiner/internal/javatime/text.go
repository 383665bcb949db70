package javatime

import (
	"strconv"
	"strings"
	"time"
)

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }
func isDigit(r rune) bool  { return '0' <= r && r <= '9' }

func countDigits(s string) (n int) {
	for n < len(s) && isDigit(rune(s[n])) {
		n++
	}
	return n
}

// cutFold cuts a prefix in any letter case.
func cutFold(s, prefix string) (rest string, ok bool) {
	if len(s) < len(prefix) || s[:len(prefix)] != prefix && !strings.EqualFold(s[:len(prefix)], prefix) {
		return s, false
	}
	return s[len(prefix):], true
}

// appendPadded appends n, which is not negative, with zeros before it up to a width.
func appendPadded(dst []byte, n int64, width int) []byte {
	for rest := n; width > 1; width-- {
		if rest /= 10; rest == 0 {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

// The lengths of a name, as the number of pattern letters that ask for them.
const (
	shortName  = 3
	fullName   = 4
	narrowName = 5
)

// nameOf returns the English name of a field's value.
func nameOf(f field, n int64, length int) string {
	var short, full string
	switch f {
	case era:
		short, full = [...]string{"BC", "AD"}[n], [...]string{"Before Christ", "Anno Domini"}[n]
	case month:
		full = time.Month(n).String()
		short = full[:3]
	case weekday:
		full = time.Weekday(n % 7).String()
		short = full[:3]
	case quarter:
		short, full = [...]string{"Q1", "Q2", "Q3", "Q4"}[n-1], [...]string{"1st", "2nd", "3rd", "4th"}[n-1]+" quarter"
	default:
		return [...]string{"AM", "PM"}[n]
	}
	switch length {
	case fullName:
		return full
	case narrowName:
		return full[:1]
	}
	return short
}

// cutName reads the name of one of a field's values from the start of text.
func cutName(text string, f field, length int) (n int64, rest string, ok bool) {
	low, high := f.bounds()
	for n = high; n >= low; n-- { // Java gives a shared initial to the last
		if rest, ok := cutFold(text, nameOf(f, n, length)); ok {
			return n, rest, true
		}
	}
	return 0, text, false
}

func dayPeriod(t time.Time, length int) string {
	exact := t.Minute() == 0
	switch hour := t.Hour(); {
	case hour == 0 && exact && length == narrowName:
		return "mi"
	case hour == 0 && exact:
		return "midnight"
	case hour == 12 && exact && length == narrowName:
		return "n"
	case hour == 12 && exact:
		return "noon"
	case hour < 6 || hour >= 21:
		return "at night"
	case hour < 12:
		return "in the morning"
	case hour < 18:
		return "in the afternoon"
	}
	return "in the evening"
}
