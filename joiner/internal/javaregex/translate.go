package javaregex

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// flags are the inline flags whose meaning differs in regexp2, so that the rewriting applies them.
type flags struct{ dotAll, multiline, unixLines, comments, unicodeClasses bool }

// translator rewrites a Java pattern in the syntax of regexp2.
type translator struct {
	rest string
	flags
	enclosing []flags // as they were where each open group began
	groups    int
	out       strings.Builder
}

var errTooDeep = fmt.Errorf("it nests deeper than %d levels", maxNesting)

func translate(pattern string) (string, error) {
	if len(pattern) > maxPatternLength {
		return "", fmt.Errorf("it is longer than %d KiB", maxPatternLength>>10)
	}
	t := &translator{rest: expandQuotes(pattern)}
	for t.skipComments(); t.rest != ""; t.skipComments() {
		piece, err := t.piece()
		if err != nil {
			return "", err
		}
		t.out.WriteString(piece)
	}
	return t.out.String(), nil
}

// expandQuotes writes each character between \Q and \E as an escape.
func expandQuotes(pattern string) string {
	var out strings.Builder
	for {
		at := strings.IndexByte(pattern, '\\')
		if at < 0 || at == len(pattern)-1 {
			return out.String() + pattern
		}
		if pattern[at+1] != 'Q' {
			out.WriteString(pattern[:at+2])
			pattern = pattern[at+2:]
			continue
		}
		out.WriteString(pattern[:at])
		var quoted string
		quoted, pattern, _ = strings.Cut(pattern[at+2:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
}

func (t *translator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	r, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return r
}

// upTo returns the text before end, and moves past both.
func (t *translator) upTo(end string) (text string, err error) {
	text, rest, ok := strings.Cut(t.rest, end)
	if t.rest = rest; !ok {
		return "", fmt.Errorf("a closing %s is missing", end)
	}
	return text, nil
}

func (t *translator) skipComments() {
	for t.comments {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.accept("#") {
			return
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
}

// literal returns a character in a form that means itself, also inside a class.
func literal(r rune) string {
	if r < utf8.RuneSelf && !unicode.IsLetter(r) || utf16.IsSurrogate(r) {
		return fmt.Sprintf(`\u%04X`, r)
	}
	return string(r)
}

func (t *translator) lineEnds() string {
	if t.unixLines {
		return `\n`
	}
	return `\n\r\u0085\u2028\u2029`
}

// beforeLineEnd matches at the end of the text, or before a line end that is followed by after.
func (t *translator) beforeLineEnd(after string) string {
	if t.unixLines {
		return `(?=\n` + after + `|\z)`
	}
	return `(?=(?:\r\n|(?<!\r)\n|[\r\u0085\u2028\u2029])` + after + `|\z)`
}

func (t *translator) piece() (string, error) {
	switch r := t.next(); r {
	case '\\':
		return t.escape()
	case '[':
		return t.class(0)
	case '(':
		return t.openGroup()
	case ')':
		if last := len(t.enclosing) - 1; last >= 0 {
			t.flags, t.enclosing = t.enclosing[last], t.enclosing[:last]
		}
		return ")", nil
	case '.':
		if t.dotAll {
			return anyCharacter, nil
		}
		return "[^" + t.lineEnds() + "]", nil
	case '^':
		if t.multiline {
			return `(?:(?:\A|(?<=[` + t.lineEnds() + `])(?!(?<=\r)\n))(?!\z))`, nil
		}
		return `\A`, nil
	case '$':
		if t.multiline {
			return t.beforeLineEnd(""), nil
		}
		return t.beforeLineEnd(`\z`), nil
	case '{':
		bounds, err := t.upTo("}")
		if err != nil || bounds == "" || !isDigit(bounds[0]) || strings.Trim(bounds, "0123456789,") != "" {
			return "", errors.New(`{ must begin a repeat such as {2,5}; write \{ for the character`)
		}
		return "{" + bounds + "}", nil
	case '*', '+', '?', '|':
		return string(r), nil
	default:
		return literal(r), nil
	}
}

func (t *translator) openGroup() (string, error) {
	if t.enclosing = append(t.enclosing, t.flags); len(t.enclosing) > maxNesting {
		return "", errTooDeep
	}
	for _, kind := range [...]string{"?:", "?=", "?!", "?>", "?<=", "?<!"} {
		if t.accept(kind) {
			return "(" + kind, nil
		}
	}
	if t.accept("?<") {
		t.groups++
		name, err := t.upTo(">")
		return "(?<" + name + ">", err
	}
	if !t.accept("?") {
		t.groups++
		return "(", nil
	}
	return t.setFlags()
}

// setFlags reads the rest of (?flags) or (?flags:.
func (t *translator) setFlags() (string, error) {
	on, caseFlag := true, ""
	for {
		switch r := t.next(); r {
		case '-':
			on = false
		case 'i':
			if caseFlag = "i"; !on {
				caseFlag = "-i"
			}
		case 's':
			t.dotAll = on
		case 'm':
			t.multiline = on
		case 'd':
			t.unixLines = on
		case 'x':
			t.comments = on
		case 'U':
			t.unicodeClasses = on
		case 'u': // regexp2 always folds the case of every script
		case ':':
			return "(?" + caseFlag + ":", nil
		case ')':
			if t.enclosing = t.enclosing[:len(t.enclosing)-1]; caseFlag == "" {
				return "", nil
			}
			return "(?" + caseFlag + ")", nil
		default:
			return "", fmt.Errorf("%q is not a flag or a kind of group", r)
		}
	}
}

// escape rewrites what follows a backslash outside a class.
func (t *translator) escape() (string, error) {
	switch {
	case t.accept("Z"):
		return t.beforeLineEnd(`\z`), nil
	case t.accept("k<"):
		name, err := t.upTo(">")
		return `\k<` + name + ">", err
	case t.rest != "" && strings.IndexByte("AbBGzRX", t.rest[0]) >= 0:
		return `\` + string(t.next()), nil
	case t.rest != "" && '1' <= t.rest[0] && t.rest[0] <= '9':
		group := int(t.next() - '0')
		for t.rest != "" && isDigit(t.rest[0]) && group*10+int(t.rest[0]-'0') <= t.groups {
			group = group*10 + int(t.next()-'0')
		}
		return `\k<` + strconv.Itoa(group) + ">", nil
	}
	if s, ok, err := t.namedSet(); ok || err != nil {
		return s.String(), err
	}
	r, err := t.escapedCharacter()
	return literal(r), err
}

func (t *translator) escapedCharacter() (rune, error) {
	if t.rest == "" {
		return 0, errors.New(`it ends with \`)
	}
	r := t.next()
	if i := strings.IndexRune("tnrfae", r); i >= 0 {
		return rune("\t\n\r\f\a\x1b"[i]), nil
	}
	switch {
	case r == '0':
		digits := min(len(t.rest)-len(strings.TrimLeft(t.rest, "01234567")), 3)
		if digits == 3 && t.rest[0] > '3' {
			digits = 2
		}
		return t.number(digits, 8)
	case r == 'c' && t.rest != "":
		return t.next() ^ 64, nil
	case r == 'x' && t.accept("{"):
		r, err := t.number(max(strings.IndexByte(t.rest, '}'), 0), 16)
		t.accept("}")
		return r, err
	case r == 'x':
		return t.number(2, 16)
	case r == 'u':
		r, err := t.number(4, 16)
		if utf16.IsSurrogate(r) && t.accept(`\u`) {
			low, err := t.number(4, 16)
			return utf16.DecodeRune(r, low), err
		}
		return r, err
	case r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		return 0, fmt.Errorf(`\%c is not an escape that can be used here`, r)
	}
	return r, nil
}

func (t *translator) number(digits, base int) (rune, error) {
	text := t.rest[:min(digits, len(t.rest))]
	t.rest = t.rest[len(text):]
	n, err := strconv.ParseUint(text, base, 31)
	if err != nil || len(text) < digits || n > unicode.MaxRune {
		return 0, fmt.Errorf("%q is not the number of a character", text)
	}
	return rune(n), nil
}
