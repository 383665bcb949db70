package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

func syntaxError(span diag.Span, format string, args ...any) *diag.Error {
	return diag.At(span, format, args...).WithClass(diag.Syntax)
}

func lexicalError(t token) *diag.Error {
	if t.kind == unclosedToken {
		opening := diag.Span{Start: t.Start, End: t.Start + len(t.text)}
		if t.text == "/*" {
			return syntaxError(opening, "this comment is never closed").Hint("end it with */")
		}
		return syntaxError(opening, "this quote is never closed").
			Hint("end it with %[1]s; a quote inside is written twice (%[1]s%[1]s), not with a backslash", t.text)
	}
	r, size := utf8.DecodeRuneInString(t.text)
	if r == 0 || r == utf8.RuneError && size == 1 {
		return syntaxError(t.Span, "the text is not UTF-8").Hint("save the file as UTF-8")
	}
	err := syntaxError(t.Span, "unexpected character %q", r)
	switch {
	case strings.ContainsRune("‘’“”", r):
		err.Hint("use straight quotes: ' for a string, ` for a name")
	case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
		err.Hint("replace it with an ordinary space")
	case unicode.IsLetter(r):
		err.Hint("put a name with letters outside ASCII in backticks, and a string in single quotes")
	case r == '#':
		err.Hint("a comment starts with --")
	case r == '&' || r == '!' || r == '|':
		err.Hint("the logical operators are AND, OR and NOT")
	case r == ':':
		err.Hint("convert with CAST(value AS type); in MAP and STRUCT, write key := value")
	case r == '$':
		err.Hint("a variable is written ${name}")
	}
	return err
}

// expected reports that the current token is not what the grammar needs here.
func (p *parser) expected(what string) *diag.Error {
	if p.tok.kind == endToken {
		return syntaxError(p.prev.Span, "expected %s, but the text ends here", what)
	}
	err := syntaxError(p.tok.Span, "expected %s, found %s", what, abbreviate(p.text[p.tok.Start:p.tok.End]))
	err.Advice = p.habitHint()
	return err
}

// expectedWords is expected for a choice of keywords or symbols.
func (p *parser) expectedWords(words []string) *diag.Error {
	shown := make([]string, len(words))
	for i, word := range words {
		if shown[i] = word; !isLetter(word[0]) {
			shown[i] = `"` + word + `"`
		}
	}
	what := shown[len(shown)-1]
	if len(shown) > 1 {
		what = strings.Join(shown[:len(shown)-1], ", ") + " or " + what
	}
	return p.orMisspelled(p.expected(what), words)
}

// orMisspelled adds a hint if the current token, or the one before, which may have passed for an alias, is nearly one of words.
func (p *parser) orMisspelled(err *diag.Error, words []string) *diag.Error {
	for _, t := range []token{p.tok, p.prev} {
		if err.Advice != "" || t.kind != wordToken || isReserved(t.text) && t != p.tok {
			continue
		}
		if word, ok := diag.Closest(t.text, words); ok {
			err.Hint("did you mean %s instead of %s?", word, t.text)
		}
	}
	return err
}

// expectedName is expected for a place where a name could stand.
func (p *parser) expectedName(what string) *diag.Error {
	err := p.expected(what)
	switch {
	case err.Advice != "":
	case p.prev.is(",") && (p.at(")") || p.at("FROM")):
		err.Hint("remove the comma before it")
	case p.tok.kind == wordToken:
		err.Hint("%[1]s is a reserved word; as a name it is written `%[1]s`", p.tok.text)
	case p.tok.kind == stringToken:
		err.Hint("single quotes make a string; a name goes in backticks")
	}
	return err
}

// habitHint recognises, at a token that does not fit, what other SQL dialects allow.
func (p *parser) habitHint() string {
	switch {
	case p.prev.is("ORDER") && p.at("BY"), p.at("ORDER", "BY"):
		return "there is no ORDER BY: a stream has no end to sort up to"
	case p.prev.is("UNION"), p.at("UNION"):
		return "there is no UNION: write both queries to one stream with INSERT INTO … SELECT"
	case p.prev.is("USING"), p.at("USING"):
		return "there is no USING: write ON a.column = b.column"
	case p.prev.is("OVER"), p.at("OVER"):
		return "there is no OVER: aggregate with WINDOW and GROUP BY"
	case p.at("DISTINCT"):
		return "there is no DISTINCT: use GROUP BY, COUNT_DISTINCT or COLLECT_SET"
	case p.at("(", "SELECT"), p.prev.is("(") && p.at("SELECT"), p.at("WITH") && p.peek(2).is("AS"):
		return "there are no subqueries: give the inner query a name with CREATE STREAM … AS SELECT"
	case p.at("UPDATE"), p.at("DELETE", "FROM"):
		return "a topic is only appended to: INSERT a new row with the same key"
	case p.at("NOT", "NULL"), p.at("DEFAULT"):
		return "a column's constraint is one of KEY, PRIMARY KEY, HEADERS and HEADER('name')"
	case p.prev.is("=") && p.at("="):
		return "equality is written with one ="
	case p.prev.kind == stringToken && strings.HasSuffix(p.prev.text, `\`):
		return "a quote inside a string is written twice (''), not with a backslash"
	}
	return ""
}

func abbreviate(text string) string {
	const maxRunes = 40
	count := 0
	for i, r := range text {
		if count++; count > maxRunes || unicode.IsControl(r) {
			return text[:i] + "…"
		}
	}
	return text
}
