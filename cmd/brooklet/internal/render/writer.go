package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"
)

// Format is a form of output. A pointer to one is the value of an --output flag.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json" // an object on each line
	CSV   Format = "csv"
)

// Set reads a format's name in any letter case.
func (f *Format) Set(name string) error {
	format := Format(strings.ToLower(name))
	if !slices.Contains([]Format{Table, JSON, CSV}, format) {
		return errors.New("write table, json or csv")
	}
	*f = format
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in a command's help.
func (f *Format) Type() string { return "form" }

// Rows are held for a while, so that a table's columns fit many of them and writes are few.
const (
	maxHeldBytes = 256 << 10
	liveDelay    = 2 * time.Millisecond
	headerDelay  = 250 * time.Millisecond // for a live result with no rows yet
	resultDelay  = time.Second
)

// Output says where rows go, and in which form.
type Output struct {
	To     io.Writer
	Format Format
	// Width is where a table wraps its cells. With 0 it is the terminal's, and unlimited elsewhere.
	Width int
	// Live shows each row as it comes. It is for results that have no end to wait for.
	Live bool
}

// layout is one format. It holds rows until they are taken.
type layout interface {
	add(values []json.RawMessage)
	take() []byte
}

// Writer prints rows that share their columns. Close it to print the last ones.
type Writer struct {
	out Output

	mu     sync.Mutex // the timer flushes too
	layout layout
	held   int // bytes of the rows not yet printed
	timer  *time.Timer
	err    error
}

// Start begins a result with these columns.
func (out Output) Start(columns ...string) *Writer {
	w := &Writer{out: out}
	switch out.Format {
	case JSON:
		w.layout = newJSONLines(columns)
	case CSV:
		w.layout = newCSV(columns, Width(out.To) > 0)
	default:
		if out.Width == 0 {
			out.Width = Width(out.To)
		}
		w.layout = newTable(columns, out.Width, out.Live)
	}
	w.timer = time.AfterFunc(headerDelay, func() { _ = w.Flush() }) // the next call returns the error
	if !out.Live {
		w.timer.Stop()
	}
	return w
}

// Print prints a whole result. Each row has a Go value for each column.
func (out Output) Print(columns []string, rows [][]any) error {
	w := out.Start(columns...)
	for _, values := range rows {
		if err := w.Add(values...); err != nil {
			return err
		}
	}
	return w.Close()
}

// Add adds a row with a Go value for each column.
func (w *Writer) Add(values ...any) error {
	encoded := make([]json.RawMessage, len(values))
	for i, value := range values {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return err
		}
		encoded[i] = bytes.TrimSpace(text.Bytes())
	}
	return w.AddJSON(encoded)
}

// AddJSON adds a row with a compact JSON value for each column. It does not keep them.
func (w *Writer) AddJSON(values []json.RawMessage) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.held > 0:
	case w.out.Live:
		w.timer.Reset(liveDelay)
	default:
		w.timer.Reset(resultDelay)
	}
	w.layout.add(values)
	for _, value := range values {
		w.held += len(value)
	}
	if w.held >= maxHeldBytes {
		w.flush()
	}
	return w.err
}

// Flush prints the rows that are held.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush()
	return w.err
}

func (w *Writer) flush() {
	w.held = 0
	if text := w.layout.take(); len(text) > 0 && w.err == nil {
		_, w.err = w.out.To.Write(text)
	}
}

// Close prints what is left. It may be called more than once.
func (w *Writer) Close() error {
	w.timer.Stop()
	return w.Flush()
}
