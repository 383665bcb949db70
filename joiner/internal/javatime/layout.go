// Package javatime reads and writes dates and times by Java's patterns.
//
// Layout follows DateTimeFormatter, and LegacyLayout the lenient SimpleDateFormat.
// Names are English. Zones come from the tz database that is built into the program.
// A compiled pattern is safe for concurrent use.
package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// maxPatternLength also bounds how deep optional sections nest.
const maxPatternLength = 1000

// token is a run of one pattern letter, one of [ ] { } #, or literal text.
type token struct {
	letter byte // 0 for literal text
	count  int
	text   string
}

func badPattern(pattern string, err error) error {
	return fmt.Errorf("%.60q is not a valid date pattern: %w", pattern, err)
}

// tokenize splits a pattern. Each of symbols is a token of its own.
func tokenize(pattern, symbols string) ([]token, error) {
	if len(pattern) > maxPatternLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxPatternLength)
	}
	var tokens []token
	quoted := false
	for i := 0; i < len(pattern); i++ {
		c, last := pattern[i], len(tokens)-1
		switch {
		case strings.HasPrefix(pattern[i:], "''"):
			i++
		case c == '\'':
			quoted = !quoted
			continue
		case quoted:
		case isLetter(rune(c)) && i > 0 && pattern[i-1] == c:
			tokens[last].count++
			continue
		case isLetter(rune(c)) || strings.IndexByte(symbols, c) >= 0:
			tokens = append(tokens, token{letter: c, count: 1})
			continue
		}
		if last < 0 || tokens[last].letter != 0 {
			tokens = append(tokens, token{})
		}
		tokens[len(tokens)-1].text += pattern[i : i+1]
	}
	if quoted {
		return nil, errors.New("a quote is not closed")
	}
	return tokens, nil
}

func unknownLetter(letter byte) error {
	return fmt.Errorf("%c is not a pattern letter; put text in single quotes", letter)
}

// Layout is a compiled pattern of DateTimeFormatter.
type Layout struct {
	pattern  string
	elements []element
}

type elementKind uint8

const (
	literalElement elementKind = iota
	numberElement
	twoDigitYear
	fractionElement
	nameElement
	periodElement
	offsetElement
	zoneIDElement
	zoneNameElement
	optionalElement
)

type element struct {
	token
	kind      elementKind
	field     field
	maxDigits int // the fewest is count
	reserved  int // digits that the numbers of fixed width right after this one need
	padTo     int
	offset    offsetStyle
	section   []element
}

const anyDigits = 18

// Compile reads a pattern.
func Compile(pattern string) (*Layout, error) {
	tokens, err := tokenize(pattern, "[]{}#")
	if err != nil {
		return nil, badPattern(pattern, err)
	}
	elements, _, err := compileSection(tokens, false)
	if err != nil {
		return nil, badPattern(pattern, err)
	}
	return &Layout{pattern, elements}, nil
}

func compileSection(tokens []token, nested bool) (elements []element, rest []token, err error) {
	padTo := 0
	for len(tokens) > 0 {
		t := tokens[0]
		tokens = tokens[1:]
		e := element{token: t}
		switch t.letter {
		case 0:
		case 'p':
			if padTo = t.count; len(tokens) == 0 || !isLetter(rune(tokens[0].letter)) {
				return nil, nil, errors.New("p must come before the letter that it pads")
			}
			continue
		case '[':
			e.kind = optionalElement
			e.section, tokens, err = compileSection(tokens, true)
		case ']':
			if !nested {
				return nil, nil, errors.New("] has no [ before it")
			}
			return reserveDigits(elements), tokens, nil
		default:
			err = e.compileLetter()
		}
		if err != nil {
			return nil, nil, err
		}
		e.padTo, padTo = padTo, 0
		elements = append(elements, e)
	}
	return reserveDigits(elements), nil, nil
}

// reserveDigits lets a number of any width leave room for those after it, as in yyyyMMdd.
func reserveDigits(elements []element) []element {
	reserved := 0
	for i := len(elements) - 1; i >= 0; i-- {
		e := &elements[i]
		if e.maxDigits == e.count && e.count > 0 && e.padTo == 0 {
			reserved += e.count
		} else {
			e.reserved, reserved = reserved, 0
		}
	}
	return elements
}

func (e *element) compileLetter() error {
	n, valid := e.count, false
	number := func(maxDigits int) { e.kind, e.maxDigits = numberElement, maxDigits }
	oneOrTwo := func() {
		if number(2); n == 1 {
			number(anyDigits)
		}
	}
	e.field, _ = fieldOf(e.letter)
	switch e.letter {
	case 'y', 'u', 'Y':
		if number(anyDigits); n == 2 {
			e.kind, e.maxDigits = twoDigitYear, 2
		}
		valid = n <= anyDigits
	case 'M', 'L', 'Q', 'q':
		if e.kind, valid = nameElement, n <= narrowName; n < shortName {
			oneOrTwo()
		}
	case 'e', 'c':
		valid = n <= narrowName && !(e.letter == 'c' && n == 2)
		if number(n); n >= shortName {
			e.kind, e.field, e.maxDigits = nameElement, weekday, 0
		}
	case 'E', 'G':
		e.kind, valid = nameElement, n <= narrowName
	case 'a':
		e.kind, valid = nameElement, n == 1
	case 'B':
		e.kind, valid = periodElement, n == 1 || n == fullName || n == narrowName
	case 'd', 'h', 'H', 'k', 'K', 'm', 's':
		oneOrTwo()
		valid = n <= 2
	case 'w':
		number(2)
		valid = n <= 2
	case 'W', 'F':
		number(1)
		valid = n == 1
	case 'D':
		number(3)
		valid = n <= 3
	case 'A', 'n', 'N', 'g':
		number(anyDigits)
		valid = n <= anyDigits
	case 'S':
		e.kind, e.maxDigits, valid = fractionElement, n, n <= 9
	case 'X', 'x', 'Z', 'O':
		e.kind, e.offset = offsetElement, offsetStyleOf(e.letter, n)
		valid = n == 1 || n == 4 || e.letter != 'O' && n <= 5
	case 'V':
		e.kind, valid = zoneIDElement, n == 2
	case 'z':
		e.kind, valid = zoneNameElement, n <= fullName
	default:
		return unknownLetter(e.letter)
	}
	if !valid {
		return fmt.Errorf("%c cannot be written %d times in a row", e.letter, n)
	}
	return nil
}

// describe returns the element as it stands in the pattern.
func (e *element) describe() string {
	if e.letter == 0 {
		return fmt.Sprintf("%q", e.text)
	}
	return strings.Repeat(string(e.letter), e.count)
}
