// Package render prints rows as a table, as JSON Lines or as CSV.
//
// Whatever a topic holds, what it prints cannot drive a terminal or run in a spreadsheet.
package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Line returns text as one line that is safe on a terminal: control characters become escapes such as \n and \x1b.
func Line(text string) string { return escape(text, "") }

// Text is like Line, but keeps line breaks and tabs.
func Text(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

func escape(text, kept string) string {
	if isHarmless(text) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if invalid := r == utf8.RuneError && size == 1; invalid || isHazard(r) && !strings.ContainsRune(kept, r) {
			quoted := strconv.QuoteToASCII(text[:size])
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(text[:size])
		}
		text = text[size:]
	}
	return b.String()
}

// AppendJSON appends compact JSON with the same meaning, but with no character that a terminal acts on.
func AppendJSON(dst, value []byte) []byte {
	if isHarmless(row.ViewString(value).Text()) {
		return append(dst, value...)
	}
	for _, r := range string(value) {
		if isHazard(r) {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// isHazard reports whether r moves the cursor, begins a command, or reorders the text around it.
func isHazard(r rune) bool {
	return unicode.IsControl(r) || 0x2028 <= r && r <= 0x202e || 0x2066 <= r && r <= 0x2069
}

// isHarmless is a quick test for text that needs no escapes: in UTF-8, every hazard begins with one of these bytes.
func isHarmless(text string) bool {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == 0x7f || c == 0xc2 || c == 0xe2 {
			return false
		}
	}
	return utf8.ValidString(text)
}

// Width returns the number of columns of the terminal that w writes to, or 0 if it is none.
func Width(w io.Writer) int {
	file, ok := w.(interface{ Fd() uintptr })
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}
