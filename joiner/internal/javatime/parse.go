package javatime

import (
	"fmt"
	"math"
	"strings"
)

// parsed is what has been read of a text so far.
type parsed struct {
	rest   string
	values [fieldCount]int64
	seen   uint32 // a bit for each field
	zone   Zone   // from an id or a name
	offset int    // seconds
	// hasOffset outranks zone when both are read.
	hasOffset bool
}

func (p *parsed) has(f field) bool { return p.seen&(1<<f) != 0 }

// set records a value, and reports whether it agrees with any that the field had.
func (p *parsed) set(f field, n int64) bool {
	agrees := !p.has(f) || p.values[f] == n
	p.values[f], p.seen = n, p.seen|1<<f
	return agrees
}

func mismatch(text, pattern string, err error) error {
	return fmt.Errorf("%.60q does not fit the pattern %.60q: %w", text, pattern, err)
}

// read fills p from the whole of text, in any letter case.
func (l *Layout) read(p *parsed, text string) error {
	p.rest = text
	if e := p.readAll(l.elements); e != nil {
		return fmt.Errorf("expected %s at %.20q", e.describe(), p.rest)
	}
	if p.rest != "" {
		return fmt.Errorf("%.20q is left over", p.rest)
	}
	for f := range fieldCount {
		if !p.has(f) {
			continue
		}
		if low, high := f.bounds(); p.values[f] < low || p.values[f] > high {
			return fmt.Errorf("%d is not from %d to %d", p.values[f], low, high)
		}
	}
	return nil
}

// readAll returns the first element that the text does not fit, or nil.
func (p *parsed) readAll(elements []element) *element {
	for i := range elements {
		e, after := &elements[i], ""
		if e.padTo > len(p.rest) {
			return e
		}
		if e.padTo > 0 {
			p.rest, after = strings.TrimLeft(p.rest[:e.padTo], " "), p.rest[e.padTo:]
		}
		if !p.readElement(e) || e.padTo > 0 && p.rest != "" {
			return e
		}
		if e.padTo > 0 {
			p.rest = after
		}
	}
	return nil
}

func (p *parsed) readElement(e *element) (ok bool) {
	var n int64
	rest := p.rest
	switch e.kind {
	case literalElement:
		p.rest, ok = cutFold(rest, e.text)
		return ok
	case optionalElement:
		if before := *p; p.readAll(e.section) != nil {
			*p = before
		}
		return true
	case offsetElement:
		p.offset, p.rest, p.hasOffset = e.offset.cut(rest)
		return p.hasOffset
	case zoneIDElement, zoneNameElement:
		return p.readZone(e)
	case nameElement, periodElement:
		// ksqlDB parses in Java's root locale, where the full names are the short ones.
		length := shortName
		if e.count == narrowName {
			length = narrowName
		}
		n, rest, ok = cutName(rest, e.field, length)
	default:
		n, rest, ok = e.cutNumber(rest)
	}
	if ok = ok && p.set(e.field, n); ok {
		p.rest = rest
	}
	return ok
}

func (e *element) cutNumber(text string) (n int64, rest string, ok bool) {
	var sign byte
	if e.maxDigits > e.count && text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[0], text[1:]
	}
	digits := countDigits(text[:min(len(text), e.maxDigits+e.reserved)])
	if digits < e.count {
		return 0, text, false
	}
	digits = max(digits-e.reserved, e.count)
	for _, c := range []byte(text[:digits]) {
		n = n*10 + int64(c-'0')
	}
	switch {
	case e.kind == twoDigitYear:
		n += 2000
	case e.kind == fractionElement:
		n *= int64(math.Pow10(9 - e.count))
	case sign == '-':
		return -n, text[digits:], n != 0
	}
	needsPlus := e.signsOverflow() && digits > e.count
	return n, text[digits:], needsPlus == (sign == '+')
}

// readZone takes the longest of the zones that the text can start with.
func (p *parsed) readZone(e *element) (found bool) {
	text := p.rest
	consider := func(z Zone, rest string, ok bool) {
		if ok && len(rest) < len(p.rest) {
			p.zone, p.rest, found = z, rest, true
		}
	}
	consider(cutFixedZone(text))
	if e.kind == zoneNameElement {
		z, _, rest, ok := cutZoneName(text, e.count == fullName)
		consider(z, rest, ok)
	}
	const longestID = 32
	id := text[:min(len(text)-len(strings.TrimLeftFunc(text, inZoneID)), longestID)]
	if len(text)-len(id) < len(p.rest) {
		z, ok := loadZone(id)
		consider(z, text[len(id):], ok)
	}
	return found
}
