package syntax

import (
	"strings"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

type tokenKind uint8

const (
	endToken      tokenKind = iota
	wordToken               // a keyword or plain name; text is upper case
	quotedToken             // a name in backticks or double quotes; text is its content
	stringToken             // text is its content
	numberToken             // text is as written
	symbolToken             // an operator or punctuation
	variableToken           // ${name}; text is the name
	unclosedToken           // a quote or comment that runs to the end; text is how it opens
	strayToken              // a character that has no place in SQL
)

type token struct {
	diag.Span
	kind        tokenKind
	text        string
	substituted bool // the value of a variable, which is never a keyword
}

// is reports whether the token is the given keyword or symbol.
func (t token) is(text string) bool {
	return t.text == text && (t.kind == symbolToken || t.kind == wordToken && !t.substituted)
}

func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !isReserved(t.text)
}

const byteOrderMark = "\ufeff"

// skipBlank returns the offset of the first token at or after pos. It passes each line comment to onComment, if set.
func skipBlank(text string, pos int, onComment func(string)) int {
	for pos < len(text) {
		rest := text[pos:]
		switch {
		case rest[0] == ' ' || rest[0] == '\n' || rest[0] == '\t' || rest[0] == '\r':
			pos++
		case strings.HasPrefix(rest, byteOrderMark): // anywhere, since scripts get concatenated
			pos += len(byteOrderMark)
		case strings.HasPrefix(rest, "--"):
			if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
				rest = rest[:end]
			}
			if onComment != nil {
				onComment(rest)
			}
			pos += len(rest)
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				return pos
			}
			pos += end + len("/**/")
		default:
			return pos
		}
	}
	return pos
}

// scan returns the first token at or after pos. It keeps no state, so looking ahead is scanning again.
func scan(text string, pos int) token {
	pos = skipBlank(text, pos, nil)
	kind, content, length := classify(text[pos:])
	return token{Span: diag.Span{Start: pos, End: pos + length}, kind: kind, text: content}
}

func classify(rest string) (kind tokenKind, content string, length int) {
	if rest == "" {
		return endToken, "", 0
	}
	word, number := wordLength(rest), numberLength(rest)
	switch c := rest[0]; {
	case number > 0 && number >= word:
		return numberToken, rest[:number], number
	case word > 0:
		return wordToken, strings.ToUpper(rest[:word]), word
	case c == '\'':
		return enclosed(stringToken, rest)
	case c == '`' || c == '"':
		return enclosed(quotedToken, rest)
	case strings.HasPrefix(rest, "/*"):
		return unclosedToken, "/*", len(rest)
	}
	if name, ok := variableAt(rest); ok {
		return variableToken, name, len(name) + len("${}")
	}
	switch pair := rest[:min(2, len(rest))]; pair {
	case "<>", "!=", "<=", ">=", "||", "->", "=>", ":=":
		return symbolToken, pair, 2
	}
	if strings.IndexByte("()[],;.+-*/%=<>", rest[0]) >= 0 {
		return symbolToken, rest[:1], 1
	}
	_, length = utf8.DecodeRuneInString(rest)
	return strayToken, rest[:length], length
}

// enclosed reads text between two of the quote that rest starts with. A doubled quote stands for itself.
func enclosed(kind tokenKind, rest string) (tokenKind, string, int) {
	quote := rest[:1]
	for end := 1; ; end++ {
		i := strings.Index(rest[end:], quote)
		if i < 0 {
			return unclosedToken, quote, len(rest)
		}
		end += i + 1
		if !strings.HasPrefix(rest[end:], quote) {
			return kind, strings.ReplaceAll(rest[1:end-1], quote+quote, quote), end
		}
	}
}

// variableAt returns the name if text starts with ${name}.
func variableAt(text string) (name string, ok bool) {
	rest, ok := strings.CutPrefix(text, "${")
	if !ok {
		return "", false
	}
	n := wordLength(rest)
	return rest[:n], n > 0 && strings.HasPrefix(rest[n:], "}")
}

func wordLength(s string) int {
	n := 0
	for n < len(s) && (isLetter(s[n]) || isDigit(s[n]) || s[n] == '_' || s[n] == '@' && n > 0) {
		n++
	}
	return n
}

func numberLength(s string) int {
	n := skipDigits(s, 0)
	if n < len(s) && s[n] == '.' {
		if n = skipDigits(s, n+1); n == 1 {
			return 0
		}
	}
	if n == 0 || n == len(s) || s[n] != 'e' && s[n] != 'E' {
		return n
	}
	exponent := n + 1
	if exponent < len(s) && (s[exponent] == '+' || s[exponent] == '-') {
		exponent++
	}
	if end := skipDigits(s, exponent); end > exponent {
		return end
	}
	return n
}

func skipDigits(s string, pos int) int {
	for pos < len(s) && isDigit(s[pos]) {
		pos++
	}
	return pos
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
