package syntax

import (
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// Split returns the span of each statement in text, from its first token through its semicolon. It never fails.
// If the text ends inside a statement, quote or comment, that is the last span and complete is false.
func Split(text string) (spans []diag.Span, complete bool) {
	for t := scan(text, 0); t.kind != endToken; t = scan(text, t.End) {
		span := t.Span
		for !t.is(";") {
			if t = scan(text, t.End); t.kind == endToken {
				return append(spans, span), false
			}
			span.End = t.End
		}
		spans = append(spans, span)
	}
	return spans, true
}

// Directives returns the "--@" comments that stand before the first token of text, without that prefix.
func Directives(text string) []string {
	var directives []string
	skipBlank(text, 0, func(comment string) {
		if directive, ok := strings.CutPrefix(comment, "--@"); ok {
			directives = append(directives, strings.TrimSpace(directive))
		}
	})
	return directives
}

// Parse parses a script that uses no variables. An error is a *diag.Error that is not yet bound to the text.
func Parse(text string) ([]Statement, error) {
	spans, _ := Split(text)
	statements := make([]Statement, len(spans))
	for i, span := range spans {
		var err error
		if statements[i], err = ParseAt(text, span, nil); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

// ParseAt parses the statement at one of Split's spans, replacing ${name} from variables, which may be nil.
// Spans in the tree and in an error are offsets in text.
func ParseAt(text string, span diag.Span, variables Variables) (Statement, error) {
	return parse(text, span, variables, func(p *parser) Statement { return p.statement(true) })
}

// ParseExpr parses one expression.
func ParseExpr(text string) (Expr, error) { return parseAll(text, (*parser).expression) }

// ParseColumns parses column definitions that are separated by commas, with no parentheses around them.
func ParseColumns(text string) ([]*ColumnDef, error) {
	return parseAll(text, func(p *parser) []*ColumnDef { return commaList(p, p.columnDef) })
}

// ParseName parses one name, which is folded to upper case unless it is quoted.
func ParseName(text string) (string, error) {
	return parseAll(text, func(p *parser) string { return p.name("a name").Name })
}

// ParseDuration parses a count and a unit, such as "10 SECONDS".
func ParseDuration(text string) (*Duration, error) { return parseAll(text, (*parser).duration) }

func parseAll[T any](text string, rule func(*parser) T) (T, error) {
	return parse(text, diag.Span{End: len(text)}, nil, rule)
}
