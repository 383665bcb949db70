package protobuf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// options returns the options to print, in their order.
func (p *printer) options(options []option) []option {
	if p.omitExtensions {
		// Confluent's own annotations are part of the type: a decimal's scale is one.
		options = slices.DeleteFunc(slices.Clone(options), func(o option) bool {
			return strings.HasPrefix(o.name, "(") && !strings.HasPrefix(o.name, "(confluent.")
		})
	}
	if !p.normalize {
		return options
	}
	return ordered(p, folded(options), compareOptions)
}

func compareOptions(a, b option) int {
	return cmp.Compare(strings.TrimPrefix(a.name, "("), strings.TrimPrefix(b.name, "("))
}

// fieldOptions puts last the two options that are really a field's own attributes.
func (p *printer) fieldOptions(options []option) []option {
	rank := func(o option) int { return slices.Index([]string{"default", "json_name"}, o.name) }
	return p.options(slices.SortedStableFunc(slices.Values(options), func(a, b option) int { return rank(a) - rank(b) }))
}

func (p *printer) optionStatement(o option) {
	p.write("option ")
	p.assignment(o)
	p.write(";\n")
}

func (p *printer) assignment(o option) {
	p.write(o.name, " = ")
	p.optionValue(o.value)
}

// bracketed prints the options that follow a field, an enum value or a range.
func (p *printer) bracketed(options []option) {
	switch len(options) {
	case 0:
	case 1:
		p.write(" [")
		p.assignment(options[0])
		p.write("]")
	default:
		lines(p, " [", options, p.assignment, "]")
	}
}

func (p *printer) optionValue(v optionValue) {
	switch v.shape {
	case bareShape:
		p.write(v.text)
	case stringShape:
		p.write(quote(v.text))
	case listShape:
		lines(p, "[", v.items, p.optionValue, "]")
	case messageShape:
		lines(p, "{", ordered(p, v.members, compareOptions), func(member option) {
			p.write(member.name, ": ")
			p.optionValue(member.value)
		}, "}")
	}
}

// lines prints items between brackets, one to a line, with commas between them.
func lines[T any](p *printer, opening string, items []T, print func(T), closing string) {
	p.write(opening, "\n")
	p.depth++
	for i, item := range items {
		print(item)
		if i < len(items)-1 {
			p.write(",")
		}
		p.write("\n")
	}
	p.depth--
	p.write(closing)
}

// quote returns a string literal for s, which may hold any bytes.
func quote(s string) string {
	const special, escapes = "\a\b\f\n\r\t\v\\'\"", `abfnrtv\'"`
	out := []byte{'"'}
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if i := strings.IndexByte(special, s[0]); i >= 0 {
			out = append(out, '\\', escapes[i])
		} else if r < ' ' || r == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, `\%03o`, s[0])
		} else {
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return string(append(out, '"'))
}

func isIdentifier(name string) bool { return protoreflect.Name(name).IsValid() }
