package javatime

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// subject is what is being written: a date, a time of day, or both in a zone.
type subject struct {
	civil
	what             string
	hasDate, hasTime bool
	zone             Zone
}

// AppendInstant appends epoch milliseconds as they show in a zone.
func (l *Layout) AppendInstant(dst []byte, millis int64, z Zone) ([]byte, error) {
	return (&subject{civilOf(time.UnixMilli(millis).In(z.location)), "timestamp", true, true, z}).append(dst, l.elements)
}

// AppendDate appends epoch days.
func (l *Layout) AppendDate(dst []byte, days int64) ([]byte, error) {
	return (&subject{civil: civilOf(time.Unix(days*secondsPerDay, 0).UTC()), what: "date", hasDate: true}).append(dst, l.elements)
}

// AppendTime appends milliseconds of the day.
func (l *Layout) AppendTime(dst []byte, millis int64) ([]byte, error) {
	return (&subject{civil: civilOf(time.UnixMilli(millis).UTC()), what: "time", hasTime: true}).append(dst, l.elements)
}

func (s *subject) has(e *element) bool {
	switch e.kind {
	case literalElement, optionalElement:
		return true
	case offsetElement, zoneIDElement, zoneNameElement:
		return s.hasDate && s.hasTime
	}
	return e.field.isDate() && s.hasDate || !e.field.isDate() && s.hasTime
}

func (s *subject) append(dst []byte, elements []element) ([]byte, error) {
	for i := range elements {
		e, start := &elements[i], len(dst)
		if !s.has(e) {
			return dst, fmt.Errorf("a %s has nothing to write for %s: remove that from the pattern", s.what, e.describe())
		}
		dst = s.appendElement(dst, e)
		if e.padTo == 0 {
			continue
		}
		missing := e.padTo - (len(dst) - start)
		if missing < 0 {
			return dst, fmt.Errorf("%s is wider than the %d that p pads it to", dst[start:], e.padTo)
		}
		dst = slices.Insert(dst, start, slices.Repeat([]byte{' '}, missing)...)
	}
	return dst, nil
}

func (s *subject) appendElement(dst []byte, e *element) []byte {
	switch e.kind {
	case numberElement:
		n := s.get(e.field)
		if n < 0 {
			dst, n = append(dst, '-'), -n
		} else if e.signsOverflow() && float64(n) >= math.Pow10(e.count) {
			dst = append(dst, '+')
		}
		return appendPadded(dst, n, e.count)
	case twoDigitYear:
		n := s.get(e.field)
		return appendPadded(dst, max(n, -n)%100, 2)
	case fractionElement:
		return appendPadded(dst, s.get(e.field)/int64(math.Pow10(9-e.count)), e.count)
	case nameElement:
		return append(dst, nameOf(e.field, s.get(e.field), e.count)...)
	case periodElement:
		return append(dst, dayPeriod(s.Time, e.count)...)
	case offsetElement:
		_, offset := s.Zone()
		return e.offset.append(dst, offset)
	case zoneIDElement:
		return append(dst, s.zone.id...)
	case zoneNameElement:
		return appendZoneName(dst, s.zone, s.Time, e.count == fullName)
	case optionalElement:
		if with, err := s.append(dst, e.section); err == nil {
			return with
		}
		return dst
	}
	return append(dst, e.text...)
}

// signsOverflow reports whether a value wider than the pattern takes a plus sign, as the year 10000 does in yyyy.
func (e *element) signsOverflow() bool { return e.count >= 4 && year <= e.field && e.field <= weekYear }
