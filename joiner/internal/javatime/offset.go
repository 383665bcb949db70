package javatime

import (
	"strconv"
	"strings"
)

// offsetStyle is a way to write an offset from UTC.
type offsetStyle struct {
	prefix    string
	shortHour bool // +2 in place of +02
	colon     bool
	minutes   bool   // written even when zero
	seconds   bool   // written unless zero
	zero      string // stands for an offset of zero, if set
}

const maxOffsetSeconds = 18 * 3600

// offsetStyleOf returns the style of a run of X, x, Z or O.
func offsetStyleOf(letter byte, count int) offsetStyle {
	switch {
	case letter == 'O' || letter == 'Z' && count == 4:
		return offsetStyle{prefix: "GMT", shortHour: count == 1, colon: true, minutes: count == 4, seconds: true, zero: "GMT"}
	case letter == 'Z' && count < 4:
		return offsetStyle{minutes: true}
	}
	style := offsetStyle{colon: count == 3 || count == 5, minutes: count > 1, seconds: count > 3}
	if letter != 'x' {
		style.zero = "Z"
	}
	return style
}

func (s offsetStyle) append(dst []byte, offset int) []byte {
	if offset == 0 && s.zero != "" {
		return append(dst, s.zero...)
	}
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = append(append(dst, s.prefix...), sign)
	if s.shortHour {
		dst = appendPadded(dst, int64(offset/3600), 1)
	} else {
		dst = appendPadded(dst, int64(offset/3600), 2)
	}
	part := func(n int) {
		if s.colon {
			dst = append(dst, ':')
		}
		dst = appendPadded(dst, int64(n), 2)
	}
	withSeconds := s.seconds && offset%60 != 0
	if s.minutes || withSeconds || offset/60%60 != 0 {
		part(offset / 60 % 60)
	}
	if withSeconds {
		part(offset % 60)
	}
	return dst
}

// cut reads an offset in seconds from the start of text.
func (s offsetStyle) cut(text string) (offset int, rest string, ok bool) {
	rest, ok = cutFold(text, s.prefix)
	if !ok || rest == "" || rest[0] != '+' && rest[0] != '-' {
		rest, ok = cutFold(text, s.zero)
		return 0, rest, ok && s.zero != ""
	}
	negative := rest[0] == '-'
	rest = rest[1:]
	digits := min(countDigits(rest), 2)
	if digits == 0 || digits == 1 && !s.shortHour {
		return 0, text, false
	}
	hours, _ := strconv.Atoi(rest[:digits])
	offset, rest = hours*3600, rest[digits:]
	part := func(unit int) bool {
		next, ok := rest, true
		if s.colon {
			next, ok = strings.CutPrefix(rest, ":")
		}
		if !ok || countDigits(next) < 2 || next[0] > '5' {
			return false
		}
		n, _ := strconv.Atoi(next[:2])
		offset, rest = offset+n*unit, next[2:]
		return true
	}
	hasMinutes := part(60)
	if hasMinutes && s.seconds {
		part(1)
	}
	if s.minutes && !hasMinutes || offset > maxOffsetSeconds {
		return 0, text, false
	}
	if negative {
		offset = -offset
	}
	return offset, rest, true
}
