package render

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const (
	separator = " | "
	// maxPadding keeps one long value from padding every other row, where no terminal sets a limit.
	maxPadding = 120
	// narrowest is the width below which a column is not squeezed to fit the terminal.
	narrowest = 6
	// A live table leaves this much room for the values that are still to come.
	roomForNumber, roomForText = 6, 12
)

type cell struct {
	text   string
	width  int
	number bool // aligned to the right
}

// table aligns rows by the cells that they take on a terminal. When later rows need
// more room, it widens the columns and prints the header again.
type table struct {
	header []cell
	limit  int // of a line's width; 0 is none
	live   bool
	// ruler ignores the locale: terminals draw characters of ambiguous width narrow, even in Korean.
	ruler runewidth.Condition

	held   []cell // whole rows, one after another
	wanted []int  // what each column would take with no limit
	widths []int  // under the last header; nil before the first
	text   []byte
}

func newTable(columns []string, limit int, live bool) *table {
	t := &table{limit: limit, live: live, wanted: make([]int, len(columns))}
	t.ruler.StrictEmojiNeutral = true
	for i, name := range columns {
		t.header = append(t.header, t.newCell(Line(name), false))
		t.wanted[i] = max(t.header[i].width, 1)
	}
	return t
}

func (t *table) newCell(text string, number bool) cell {
	if utf8.RuneCountInString(text) == len(text) {
		return cell{text, len(text), number}
	}
	return cell{text, t.ruler.StringWidth(text), number}
}

func (t *table) add(values []json.RawMessage) {
	for i, value := range values {
		text, isString := plain(value)
		if isNull(value) {
			text = "NULL"
		}
		c := t.newCell(Line(text), !isString && strings.IndexAny(text, "-0123456789") == 0)
		t.held = append(t.held, c)
		t.wanted[i] = max(t.wanted[i], t.room(i, c))
	}
}

// room returns how wide a cell asks its column to be.
func (t *table) room(column int, c cell) int {
	switch outgrown := t.widths != nil && c.width > t.wanted[column]; {
	case outgrown: // with some to spare, so that headers stay rare
		return c.width + c.width/4 + 1
	case t.widths != nil, !t.live:
		return c.width
	case c.number:
		return max(c.width, roomForNumber)
	}
	return max(c.width, roomForText)
}

func (t *table) take() []byte {
	t.text = t.text[:0]
	if widths := t.fit(); !slices.Equal(widths, t.widths) {
		if t.widths != nil {
			t.text = append(t.text, '\n')
		}
		t.widths = widths
		t.appendHeader()
	}
	for row := range slices.Chunk(t.held, max(len(t.header), 1)) {
		t.appendRow(row)
	}
	t.held = t.held[:0]
	return t.text
}

// fit returns the wanted widths, with the widest cut until the line fits.
func (t *table) fit() []int {
	widths := slices.Clone(t.wanted)
	for ceiling := max(t.limit, maxPadding); ; ceiling-- {
		total := len(separator) * (len(widths) - 1)
		for i := range widths {
			widths[i] = min(widths[i], ceiling)
			total += widths[i]
		}
		if t.limit == 0 || total <= t.limit || ceiling == narrowest {
			return widths
		}
	}
}

func (t *table) appendHeader() {
	t.appendRow(slices.Clone(t.header))
	for i, width := range t.widths {
		if i > 0 {
			t.text = append(t.text, "-+-"...)
		}
		t.text = append(t.text, strings.Repeat("-", width)...)
	}
	t.text = append(t.text, '\n')
}

// appendRow uses up the cells, over as many lines as the longest needs.
func (t *table) appendRow(row []cell) {
	for more := true; more; {
		more = false
		for i := range row {
			if i > 0 {
				t.text = append(t.text, separator...)
			}
			var shown cell
			shown, row[i] = t.cut(row[i], t.widths[i])
			more = more || row[i].text != ""
			padding := strings.Repeat(" ", max(t.widths[i]-shown.width, 0))
			if shown.number {
				t.text = append(append(t.text, padding...), shown.text...)
			} else {
				t.text = append(append(t.text, shown.text...), padding...)
			}
		}
		t.text = append(bytes.TrimRight(t.text, " "), '\n')
	}
}

// cut splits off what fits a column, at a space if there is one near its end.
func (t *table) cut(c cell, width int) (first, rest cell) {
	if c.width <= width || t.limit == 0 {
		return c, cell{}
	}
	const maxBytesPerCell = 32 // so that a long value is not measured again for each of its lines
	start := strings.ToValidUTF8(c.text[:min(len(c.text), width*maxBytesPerCell)], "")
	text := t.ruler.Truncate(start, width, "")
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space+1]
	}
	if text == "" {
		return c, cell{}
	}
	first = t.newCell(text, false)
	return first, cell{text: c.text[len(text):], width: c.width - first.width}
}
