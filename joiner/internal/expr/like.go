package expr

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (c *compilation) like(n *syntax.Like) (*Expr, error) {
	operands, err := c.compileAll(n.X, n.Pattern)
	if err != nil {
		return nil, err
	}
	for _, operand := range operands {
		if kind := operand.Type.Kind; kind != row.String && kind != row.Null {
			return nil, diag.At(operand.span(), "LIKE takes strings, not %s", operand.describe()).Hint("CAST it to STRING")
		}
	}
	compile := fn.Remember(func(text string) (likePattern, error) { return compileLike(text, n.Escape) })
	nullText, nullPattern := nullOperand(operands[0]), nullOperand(operands[1])
	return combine(row.Boolean.Type(), operands[0], operands[1], func(_ *Env, text, source row.Value) (row.Value, error) {
		if text.IsNull() {
			return row.Value{}, nullText
		}
		if source.IsNull() {
			return row.Value{}, nullPattern
		}
		pattern, err := compile(source)
		if err != nil {
			return row.Value{}, &rowError{n, err}
		}
		matched, err := pattern.matches(text.Text())
		if err != nil {
			return row.Value{}, &rowError{n, err}
		}
		return row.NewBool(matched != n.Not), nil
	}), nil
}

// likePattern is characters and wildcards. As in ksqlDB, no wildcard matches a line end.
type likePattern []rune

const (
	anyRun rune = -1 - iota
	anyOne
)

func compileLike(text string, escape rune) (likePattern, error) {
	var pattern likePattern
	escaped := false
	for _, r := range text {
		switch {
		case escaped:
			escaped = false
		case r == escape && escape != 0:
			escaped = true
			continue
		case r == '%':
			r = anyRun
		case r == '_':
			r = anyOne
		}
		pattern = append(pattern, r)
	}
	if escaped {
		return nil, errors.New("the pattern ends with its escape character; write that twice to match it")
	}
	return pattern, nil
}

// maxLikeSteps bounds a match, which can take the product of the two lengths.
const maxLikeSteps = 100_000_000

// matches backtracks only to the latest %, which is enough: an earlier one could only move the rest further on.
func (p likePattern) matches(text string) (bool, error) {
	next, at := 0, 0
	afterRun, runEnd := -1, 0
	for steps := 0; at < len(text) || next < len(p); steps++ {
		if steps > maxLikeSteps {
			return false, fmt.Errorf("the match takes more than the limit of %d steps: shorten the pattern, or use INSTR", maxLikeSteps)
		}
		if next < len(p) && p[next] == anyRun {
			next++
			afterRun, runEnd = next, at
			continue
		}
		r, size := utf8.DecodeRuneInString(text[at:])
		if next < len(p) && size > 0 && (p[next] == r || p[next] == anyOne && !endsLine(r)) {
			next, at = next+1, at+size
			continue
		}
		r, size = utf8.DecodeRuneInString(text[runEnd:])
		if afterRun < 0 || size == 0 || endsLine(r) {
			return false, nil
		}
		runEnd += size
		next, at = afterRun, runEnd
	}
	return true, nil
}

func endsLine(r rune) bool {
	return r == '\n' || r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029'
}
