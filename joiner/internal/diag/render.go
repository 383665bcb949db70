package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// excerptRunes is how much of a long line is shown on each side of the fault.
const excerptRunes = 80

// Position returns the line and column of a byte offset, both counted from 1. Columns count characters.
func Position(text string, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(lastLine(before)) + 1
}

// Position returns the error's line and column, or zeros if it has no place in a text.
func (e *Error) Position() (line, column int) {
	if e.text == "" || e.Span == (Span{}) {
		return 0, 0
	}
	return Position(e.text, e.Span.Start)
}

// Error renders the position, the message, the line with the span underlined, and the hint.
func (e *Error) Error() string {
	var b strings.Builder
	line, column := e.Position()
	if e.file != "" {
		b.WriteString(e.file + ":")
	}
	if line > 0 {
		fmt.Fprintf(&b, "%d:%d:", line, column)
	}
	if b.Len() > 0 {
		b.WriteByte(' ')
	}
	b.WriteString(e.Message)
	if line > 0 {
		e.writeExcerpt(&b, strconv.Itoa(line))
	}
	if e.Advice != "" {
		b.WriteString("\n  hint: " + e.Advice)
	}
	return b.String()
}

func (e *Error) writeExcerpt(b *strings.Builder, lineNumber string) {
	start := min(e.Span.Start, len(e.text))
	rest, _, _ := strings.Cut(e.text[start:], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	length := min(max(e.Span.End-start, 0), len(rest))

	before := printable(lastLine(e.text[:start]))
	if len(before) > excerptRunes {
		before = append([]rune("…"), before[len(before)-excerptRunes:]...)
	}
	marked, after := printable(rest[:length]), printable(rest[length:])
	if len(marked) > excerptRunes {
		marked, after = marked[:excerptRunes], []rune("…")
	}
	if len(after) > excerptRunes {
		after = append(after[:excerptRunes], '…')
	}
	fmt.Fprintf(b, "\n  %s | %s%s%s\n  %*s | %s%s", lineNumber, string(before), string(marked), string(after),
		len(lineNumber), "", strings.Repeat(" ", cells(before)), strings.Repeat("^", max(cells(marked), 1)))
}

func lastLine(text string) string {
	return strings.TrimPrefix(text[strings.LastIndexByte(text, '\n')+1:], "\ufeff")
}

// printable turns tabs and other control characters into spaces, so that they
// neither shift the underline nor reach the terminal.
func printable(text string) []rune {
	runes := []rune(text)
	for i, r := range runes {
		if unicode.IsControl(r) {
			runes[i] = ' '
		}
	}
	return runes
}

// cells returns how many terminal cells the text takes: Korean, for one, takes two a character.
func cells(text []rune) int {
	n := len(text)
	for _, r := range text {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}
