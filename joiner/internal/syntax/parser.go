package syntax

import (
	"math"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// Limits on one statement. They bound the depth of the tree, so later phases may recurse freely.
const (
	MaxStatementBytes = 4 << 20 // with variables replaced
	maxNesting        = 200     // parentheses, calls, constructors and types within one another
	MaxOperators      = 5000    // in one expression
	MaxColumns        = 10_000  // of a stream or table, in a SELECT list, or of a STRUCT
	maxDecimalDigits  = 1000    // in a DECIMAL type or literal
)

// parser is a recursive-descent parser. A rule that fails panics with a *diag.Error, which parse recovers.
type parser struct {
	text      string // ends where the statement ends
	variables Variables
	tok, prev token
	size      int // of the statement, with the variables seen so far replaced
	nesting   int
	operators int // in the outermost expression that is open
}

func parse[T any](text string, span diag.Span, variables Variables, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *diag.Error:
			result, err = *new(T), failure
		default:
			panic(failure)
		}
	}()
	p := &parser{text: text[:span.End], variables: variables, size: span.End - span.Start}
	p.tok.Span = diag.Span{Start: span.Start, End: span.Start}
	p.next()
	result = rule(p)
	if p.tok.kind != endToken {
		panic(p.expected("nothing more"))
	}
	return result, nil
}

// next consumes the current token and returns it.
func (p *parser) next() token {
	written := scan(p.text, p.tok.End)
	t, err := p.variables.replace(written)
	if err != nil {
		panic(err)
	}
	if p.size += max(len(t.text)-len(written.text), 0); p.size > MaxStatementBytes {
		panic(syntaxError(t.Span, "the statement is longer than the limit of %d MiB", MaxStatementBytes>>20).
			Hint("split it into several statements"))
	}
	if t.kind == unclosedToken || t.kind == strayToken {
		panic(lexicalError(t))
	}
	p.prev, p.tok = p.tok, t
	return p.prev
}

// peek returns the token n places after the current one, with no variable replaced.
func (p *parser) peek(n int) token {
	t := p.tok
	for range n {
		t = scan(p.text, t.End)
	}
	return t
}

// at reports whether the given keywords or symbols come next.
func (p *parser) at(words ...string) bool {
	for i, word := range words {
		if !p.peek(i).is(word) {
			return false
		}
	}
	return true
}

// accept consumes the given keywords or symbols if they all come next.
func (p *parser) accept(words ...string) bool {
	if !p.at(words...) {
		return false
	}
	for range words {
		p.next()
	}
	return true
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		p.oneOf(word)
	}
}

// oneOf consumes and returns whichever of the keywords or symbols comes next.
func (p *parser) oneOf(words ...string) string {
	for _, word := range words {
		if p.accept(word) {
			return word
		}
	}
	panic(p.expectedWords(words))
}

// since returns the span from start to the last token consumed.
func (p *parser) since(start diag.Span) diag.Span { return start.To(p.prev.Span) }

// descend enters a nested construct. The caller defers ascend.
func (p *parser) descend() {
	if p.nesting++; p.nesting > maxNesting {
		panic(syntaxError(p.tok.Span, "this is nested more than %d levels deep", maxNesting).
			Hint("compute the inner part in a stream of its own"))
	}
}

func (p *parser) ascend() {
	if p.nesting--; p.nesting == 0 {
		p.operators = 0
	}
}

func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// listUntil parses one or more items and the symbol that closes them.
func listUntil[T any](p *parser, closing string, item func() T) []T {
	items := commaList(p, item)
	if !p.accept(closing) {
		panic(p.expectedWords([]string{",", closing}))
	}
	return items
}

// optionalListUntil is listUntil for a list that may be empty.
func optionalListUntil[T any](p *parser, closing string, item func() T) []T {
	if p.accept(closing) {
		return nil
	}
	return listUntil(p, closing, item)
}

// counted makes item refuse a list of columns or fields that is too long.
func counted[T any](p *parser, item func() T) func() T {
	count := 0
	return func() T {
		if count++; count > MaxColumns {
			panic(syntaxError(p.tok.Span, "the list has more than %d columns or fields", MaxColumns).Hint("put some in a MAP or a STRUCT"))
		}
		return item()
	}
}

func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	return listUntil(p, ")", item)
}

func (p *parser) name(what string) Ident {
	if !p.tok.isName() {
		panic(p.expectedName(what))
	}
	if p.tok.text == "" {
		panic(syntaxError(p.tok.Span, "a name cannot be empty").Hint("an empty string is written ''"))
	}
	t := p.next()
	return Ident{t.Span, t.text}
}

// sourceName parses the name or alias of a stream or table, which may end up in a topic's name.
func (p *parser) sourceName() Ident {
	name := p.name("the name of a stream or table")
	for _, r := range name.Name {
		if r > math.MaxInt8 || !isLetter(byte(r)) && !isDigit(byte(r)) && r != '_' && r != '-' {
			panic(syntaxError(name.Span, "the name of a stream or table cannot contain %q", r).
				Hint("use only ASCII letters, digits, _ and -; KAFKA_TOPIC can name the topic differently"))
		}
	}
	return name
}

// externalName parses the name of a topic or subject: a string, or a name whose case is kept.
func (p *parser) externalName(what string) Ident {
	if p.tok.kind == stringToken && p.tok.text != "" {
		return p.quotedText(what)
	}
	t := p.tok
	name := p.name(what)
	if t.kind == wordToken {
		name.Name = p.variables.Substitute(p.text[t.Start:t.End])
	}
	if p.at("-") || p.at(".") {
		panic(syntaxError(name.To(p.tok.Span), "a name with %s in it needs quotes", p.tok.text).
			Hint("write it as a string, such as 'my-topic'"))
	}
	return name
}

func (p *parser) quotedText(what string) Ident {
	if p.tok.kind != stringToken {
		panic(p.expected(what + " in single quotes"))
	}
	t := p.next()
	return Ident{t.Span, t.text}
}

// integer parses a whole number in a range. It must be written out: no variable may supply it.
func (p *parser) integer(what string, low, high int64) int64 {
	start, sign := p.tok.Span, ""
	if p.accept("-") {
		sign = "-"
	}
	if p.tok.substituted {
		panic(syntaxError(p.tok.Span, "a variable cannot supply %s", what).Hint("write the number itself"))
	}
	if p.tok.kind != numberToken {
		panic(p.expected(what))
	}
	n, err := strconv.ParseInt(sign+p.next().text, 10, 64)
	if err != nil || n < low || n > high {
		panic(syntaxError(p.since(start), "%s must be a whole number from %d to %d", what, low, high))
	}
	return n
}

func (p *parser) duration() *Duration {
	start := p.tok.Span
	count := p.integer("a length of time", 0, math.MaxInt64)
	unit, ok := UnitOf(p.tok.text)
	if !ok || !p.accept(p.tok.text) {
		panic(p.expectedWords(strings.Fields("MILLISECONDS SECONDS MINUTES HOURS DAYS")))
	}
	if count > math.MaxInt64/unit.Milliseconds() {
		panic(syntaxError(p.since(start), "this length of time does not fit in 64 bits of milliseconds"))
	}
	return &Duration{p.since(start), count, unit}
}
