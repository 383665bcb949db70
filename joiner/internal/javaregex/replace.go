package javaregex

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// ErrTooLong means that a result would pass its limit.
var ErrTooLong = errors.New("the result is too long")

// ReplaceAll replaces each match. In replacement, $1 and ${name} are groups, and a
// backslash takes the next character as it is. The result has at most limit bytes.
func (r *Regexp) ReplaceAll(text, replacement string, limit int) (string, error) {
	var out strings.Builder
	var failure error
	from, matched := 0, false
	err := r.Each(text, func(m Match) bool {
		start, end, _ := m.Range(0)
		out.WriteString(text[from:start])
		from, matched = end, true
		failure = r.expand(&out, replacement, m, limit)
		return failure == nil
	})
	if err = cmp.Or(err, failure); err != nil || !matched {
		return text, err
	}
	out.WriteString(text[from:])
	return out.String(), nil
}

func (r *Regexp) expand(out *strings.Builder, replacement string, m Match, limit int) error {
	for out.Len() <= limit {
		at := strings.IndexAny(replacement, `\$`)
		if at < 0 {
			out.WriteString(replacement)
			return nil
		}
		out.WriteString(replacement[:at])
		escape, rest := replacement[at] == '\\', replacement[at+1:]
		if rest == "" {
			return fmt.Errorf(`the replacement ends with %c: put \ before it`, replacement[at])
		}
		if escape {
			out.WriteByte(rest[0])
			replacement = rest[1:]
			continue
		}
		group, after := r.cutGroup(rest)
		if group < 0 {
			return fmt.Errorf(`$%.20s in the replacement names no group: write \$ for a dollar sign`, rest)
		}
		matched, _ := m.Group(group)
		out.WriteString(matched)
		replacement = after
	}
	return ErrTooLong
}

// cutGroup reads {name}, or as many digits as still number a group. It returns -1 for no group.
func (r *Regexp) cutGroup(s string) (group int, rest string) {
	if braced, ok := strings.CutPrefix(s, "{"); ok {
		name, rest, closed := strings.Cut(braced, "}")
		if !closed || name == "" || isDigit(name[0]) {
			return -1, s
		}
		return r.re.GroupNumberFromName(name), rest
	}
	for group = -1; s != "" && isDigit(s[0]); s = s[1:] {
		longer := max(group, 0)*10 + int(s[0]-'0')
		if longer > r.groups {
			break
		}
		group = longer
	}
	return group, s
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
