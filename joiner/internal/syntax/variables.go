package syntax

import (
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// Variables holds what DEFINE has set, by the name as it was first written. Names ignore case.
type Variables map[string]string

// Define sets a variable.
func (v Variables) Define(name, value string) { v[v.spelling(name)] = value }

// Undefine removes a variable and reports whether it was set.
func (v Variables) Undefine(name string) bool {
	_, ok := v.Lookup(name)
	delete(v, v.spelling(name))
	return ok
}

// Lookup returns a variable's value.
func (v Variables) Lookup(name string) (value string, ok bool) {
	value, ok = v[v.spelling(name)]
	return value, ok
}

func (v Variables) spelling(name string) string {
	if _, ok := v[name]; ok {
		return name
	}
	for defined := range v {
		if strings.EqualFold(defined, name) {
			return defined
		}
	}
	return name
}

// Substitute returns the text of a statement that ParseAt has accepted, as it reads with the variables replaced.
func (v Variables) Substitute(text string) string {
	if len(v) == 0 || !strings.Contains(text, "${") {
		return text
	}
	var b strings.Builder
	copied := 0
	for t := scan(text, 0); t.kind != endToken; t = scan(text, t.End) {
		value, ok := "", false
		switch t.kind {
		case stringToken:
			value, ok = QuoteString(v.expand(t.text)), true
		case variableToken:
			value, ok = v.Lookup(t.text)
		}
		if ok {
			b.WriteString(text[copied:t.Start])
			if strings.HasSuffix(b.String(), "-") && strings.HasPrefix(value, "-") {
				b.WriteByte(' ') // two minus signs would start a comment
			}
			b.WriteString(value)
			copied = t.End
		}
	}
	return b.String() + text[copied:]
}

// expand replaces the known variables in a string's content. It gives up once the result is too long for a statement.
func (v Variables) expand(content string) string {
	if len(v) == 0 {
		return content
	}
	var b strings.Builder
	for b.Len() <= MaxStatementBytes {
		i := strings.Index(content, "${")
		if i < 0 {
			break
		}
		b.WriteString(content[:i])
		content = content[i:]
		name, wellFormed := variableAt(content)
		value, defined := v.Lookup(name)
		length := len(name) + len("${}")
		if !wellFormed || !defined {
			value, length = "${", len("${")
		}
		b.WriteString(value)
		content = content[length:]
	}
	return b.String() + content
}

// replace returns the token that t stands for. A value is always one token, so it cannot change a statement's shape.
func (v Variables) replace(t token) (token, *diag.Error) {
	if t.kind == stringToken {
		t.text = v.expand(t.text)
	}
	if t.kind != variableToken {
		return t, nil
	}
	value, ok := v.Lookup(t.text)
	if !ok {
		return t, diag.At(t.Span, "variable %s is not defined", t.text).
			Hint("set it first: DEFINE %s = 'value';", t.text).Suggest(t.text, slices.Sorted(maps.Keys(v)))
	}
	unsigned, negative := strings.CutPrefix(value, "-")
	inner := scan(unsigned, 0)
	fits := inner.kind == numberToken || !negative &&
		(inner.kind == stringToken || inner.kind == quotedToken || inner.kind == wordToken && !isDigit(value[0]))
	if !fits || inner.Span != (diag.Span{End: len(unsigned)}) {
		return t, diag.At(t.Span, "variable %s is %s, which is not one name or literal", t.text, QuoteString(abbreviate(value))).
			Hint("to use it as text, put it in quotes: '${%s}'", t.text)
	}
	if negative {
		inner.text = value
	}
	inner.Span, inner.substituted = t.Span, !inner.is("TRUE") && !inner.is("FALSE")
	return inner, nil
}
