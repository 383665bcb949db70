package javatime

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// LegacyLayout is a compiled pattern of SimpleDateFormat, in GMT. It is lenient: a number
// may have any width, one out of range rolls over, and text after the pattern is ignored.
type LegacyLayout struct {
	pattern string
	tokens  []token
}

// CompileLegacy reads a pattern.
func CompileLegacy(pattern string) (*LegacyLayout, error) {
	tokens, err := tokenize(pattern, "")
	if err != nil {
		return nil, badPattern(pattern, err)
	}
	for _, t := range tokens {
		if t.letter != 0 && !strings.ContainsRune("GyYMLwWDdFEuaHkKhmsSzZX", rune(t.letter)) {
			return nil, badPattern(pattern, unknownLetter(t.letter))
		}
	}
	return &LegacyLayout{pattern, tokens}, nil
}

// ParseInstant reads text as epoch milliseconds.
func (l *LegacyLayout) ParseInstant(text string) (int64, error) {
	p := legacyParsed{parsed: parsed{rest: text}}
	for i, t := range l.tokens {
		abutted := i+1 < len(l.tokens) && isLegacyNumber(l.tokens[i+1])
		if !p.readToken(t, abutted) {
			return 0, mismatch(text, l.pattern, fmt.Errorf("expected %s at %.20q", (&element{token: t}).describe(), p.rest))
		}
	}
	if len(l.tokens) == 0 {
		return 0, badPattern(l.pattern, errors.New("it is empty"))
	}
	millis := p.instant(0)
	if !p.shortYear {
		return millis, nil
	}
	// A year of two digits lies from 80 years back to 20 ahead.
	start := time.Now().UTC().AddDate(-80, 0, 0)
	century := int64(start.Year()) / 100 * 100
	if millis = p.instant(century); millis < start.UnixMilli() {
		millis = p.instant(century + 100)
	}
	return millis, nil
}

type legacyParsed struct {
	parsed
	shortYear bool
}

func isLegacyNumber(t token) bool {
	return strings.ContainsRune("yYwWDdFuHkKhmsS", rune(t.letter)) || (t.letter == 'M' || t.letter == 'L') && t.count < shortName
}

// readToken reads one token. A number that another abuts has just the width of its letters.
func (p *legacyParsed) readToken(t token, abutted bool) (ok bool) {
	if t.letter == 0 {
		p.rest, ok = strings.CutPrefix(p.rest, t.text)
		return ok
	}
	f, _ := fieldOf(t.letter)
	text := strings.TrimLeft(p.rest, " \t")
	var n int64
	switch {
	case t.letter == 'X':
		p.offset, p.rest, ok = offsetStyleOf('X', t.count).cut(text)
		return ok
	case t.letter == 'z' || t.letter == 'Z':
		p.offset, p.rest, ok = cutLegacyZone(text)
		return ok
	case !isLegacyNumber(t):
		if n, p.rest, ok = cutName(text, f, fullName); !ok {
			n, p.rest, ok = cutName(text, f, shortName)
		}
	default:
		end := len(text)
		if abutted {
			end = min(max(t.count-(len(p.rest)-len(text)), 0), end)
		}
		digits := strings.TrimPrefix(text[:end], "-")
		end -= len(digits) - countDigits(digits)
		var err error
		if n, err = strconv.ParseInt(text[:end], 10, 32); err != nil {
			return false
		}
		p.rest, ok = text[end:], true
		if t.letter == 'u' {
			f = weekday
		} else if f == yearOfEra || f == weekYear {
			p.shortYear = t.count <= 2 && end == 2 && n >= 0
		}
	}
	p.set(f, n)
	return ok
}

func cutLegacyZone(text string) (offset int, rest string, ok bool) {
	if offset, rest, ok = offsetStyleOf('Z', 1).cut(text); ok {
		return offset, rest, true
	}
	if offset, rest, ok = (offsetStyle{prefix: "GMT", shortHour: true, colon: true, minutes: true}).cut(text); ok {
		return offset, rest, true
	}
	if _, offset, rest, ok = cutZoneName(text, true); !ok {
		_, offset, rest, ok = cutZoneName(text, false)
	}
	return offset, rest, ok
}

func (p *legacyParsed) or(f field, fallback int64) int64 {
	if p.has(f) {
		return p.values[f]
	}
	return fallback
}

func (p *legacyParsed) instant(century int64) int64 {
	hour := p.or(hourOfDay, p.values[clockHourOfDay])
	if !p.has(hourOfDay) && hour == 24 {
		hour = 0
	}
	if !p.has(hourOfDay) && !p.has(clockHourOfDay) {
		if hour = p.or(hourOfHalfDay, p.values[clockHourOfHalfDay]); !p.has(hourOfHalfDay) && hour == 12 {
			hour = 0
		}
		hour += 12 * p.values[afternoon]
	}
	seconds := p.date(century).Unix() + hour*3600 + p.values[minute]*60 + p.values[second] - int64(p.offset)
	const farthest = maxYear * 365 * secondsPerDay
	return min(max(seconds, -farthest), farthest)*1000 + p.values[nanosecond] // here S is a number of milliseconds
}

func (p *legacyParsed) date(century int64) time.Time {
	y := century + p.or(yearOfEra, p.or(weekYear, 1970))
	if p.or(era, 1) == 0 {
		y = 1 - y
	}
	day, hasWeekday := p.weekday()
	first := dateOf(y, p.or(month, 1), 1)
	switch {
	case p.has(weekYear) && !p.has(yearOfEra), p.has(weekOfYear) && !p.has(dayOfMonth):
		return inWeek(dateOf(y, 1, 1), p.or(weekOfYear, 1), day)
	case p.has(dayOfYear):
		return withJulianCalendar(dateOf(y, 1, 1), p.values[dayOfYear])
	case p.has(dayOfMonth):
		return withJulianCalendar(first, p.values[dayOfMonth])
	case p.has(weekOfMonth):
		return inWeek(first, p.values[weekOfMonth], day)
	case p.has(alignedDay) || hasWeekday: // here F counts that weekday in the month
		return first.AddDate(0, 0, int(p.or(alignedDay, 1)-1)*7+int(day-first.Weekday()+7)%7)
	}
	return withJulianCalendar(first, 1)
}

// withJulianCalendar returns the nth day from the first of a month, which before 15 October 1582 is a Julian one.
func withJulianCalendar(first time.Time, n int64) time.Time {
	t := first.AddDate(0, 0, int(n)-1)
	if !t.Before(dateOf(1582, 10, 15)) {
		return t
	}
	y := first.AddDate(0, -2, 0).Year() // a leap day counts from March
	floor := func(a, b int) int { return (a - (a%b+b)%b) / b }
	return t.AddDate(0, 0, floor(y, 100)-floor(y, 400)-2)
}
