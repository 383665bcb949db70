package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// plain returns a JSON value as people read it: a string without its quotes, and anything else as it is.
func plain(value []byte) (text string, isString bool) {
	if len(value) > 0 && value[0] == '"' {
		if text, err := jx.DecodeBytes(value).Str(); err == nil {
			return text, true
		}
	}
	return string(value), false
}

func isNull(value []byte) bool { return string(value) == "null" }

// jsonLines prints an object for each row.
type jsonLines struct {
	names [][]byte // each with its quotes and colon
	text  []byte
}

func newJSONLines(columns []string) *jsonLines {
	l := new(jsonLines)
	for _, name := range columns {
		var quoted jx.Encoder
		quoted.Str(name)
		l.names = append(l.names, append(AppendJSON(nil, quoted.Bytes()), ':'))
	}
	return l
}

func (l *jsonLines) add(values []json.RawMessage) {
	l.text = append(l.text, '{')
	for i, value := range values {
		if i > 0 {
			l.text = append(l.text, ',')
		}
		l.text = AppendJSON(append(l.text, l.names[i]...), value)
	}
	l.text = append(l.text, "}\n"...)
}

func (l *jsonLines) take() []byte {
	text := l.text
	l.text = l.text[:0]
	return text
}

// csvLines prints a header, then a line for each row. Null is an empty field.
type csvLines struct {
	kept   string // the control characters that stay as they are
	fields []string
	text   bytes.Buffer
	writer *csv.Writer
}

func newCSV(columns []string, onTerminal bool) *csvLines {
	l := &csvLines{kept: "\t\r\n"}
	if onTerminal {
		l.kept = "\t\n"
	}
	l.writer = csv.NewWriter(&l.text)
	for _, name := range columns {
		l.fields = append(l.fields, escape(withoutFormula(name), l.kept))
	}
	_ = l.writer.Write(l.fields) // a buffer does not fail
	return l
}

func (l *csvLines) add(values []json.RawMessage) {
	l.fields = l.fields[:0]
	for _, value := range values {
		text, isString := plain(value)
		switch {
		case isString:
			text = withoutFormula(text)
		case isNull(value):
			text = ""
		}
		l.fields = append(l.fields, escape(text, l.kept))
	}
	_ = l.writer.Write(l.fields)
}

func (l *csvLines) take() []byte {
	l.writer.Flush()
	return l.text.Next(l.text.Len())
}

// withoutFormula puts an apostrophe before text that a spreadsheet would run. A signed number is harmless.
func withoutFormula(text string) string {
	start := strings.TrimLeft(text, " \n")
	if start == "" || !strings.Contains("=+-@\t\r", start[:1]) {
		return text
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && !strings.ContainsAny(text, "iIxX_") {
		return text
	}
	return "'" + text
}
