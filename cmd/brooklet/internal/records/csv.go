package records

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const (
	csvSeparators = ",;\t|"
	// sampleRows is how many rows decide the separator, and may stand above the header.
	sampleRows = 30
	// maxRowBytes is twice what a record may have. encoding/csv has no limit, and takes 40 bytes for each cell.
	maxRowBytes = 2 << 20
)

// sheet turns the rows of a CSV file into JSON objects.
type sheet struct {
	fields       []row.Field // of the schema or the declaration, if there is one
	decimalComma bool
	// fits reports whether the schema takes an object. It is nil where there is no schema.
	fits func(object []byte) bool
	// unread, unless it is nil, is told each heading that no field has.
	unread func(heading string)
	note   func(format string, args ...any)

	header  []string
	columns []column
	object  []byte
}

type column struct {
	row.Field        // with no type if the schema does not have it
	member    []byte // its name as JSON, with the colon
	// For text, an empty cell is absent, or "" if the schema requires the field. The first such cell tells.
	required, known bool
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func (s *sheet) entries(text *bufio.Reader, yield func(entry) bool) {
	sample, _ := text.Peek(sampleBytes) // the reader meets any error again
	separator, width := chooseSeparator(sample)
	allowance := &io.LimitedReader{R: text}
	reader := newCSVReader(allowance, separator)
	reader.ReuseRecord = true
	for line, above := 0, 0; ; {
		allowance.N = maxRowBytes
		cells, err := reader.Read()
		if allowance.N == 0 {
			err = fmt.Errorf(`a row is longer than %d MiB: look for a " that is not closed`, maxRowBytes>>20)
		}
		e := entry{line: line + 1, err: err, last: true}
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			e = entry{line: fault.StartLine, err: fmt.Errorf(`%w: put the cell in quotes, and double each " in it`, fault.Err), last: fault.Line != fault.StartLine}
		}
		switch {
		case err == io.EOF && (s.header != nil || above == 0):
			return
		case s.header == nil && (err == io.EOF || above == sampleRows):
			e = entry{line: 1, err: s.noHeader(), last: true}
		case err != nil:
		case filled(cells) == 0, slices.Equal(cells, s.header): // the header comes again where files were joined
			continue
		default:
			line, _ = reader.FieldPos(0)
			if e = (entry{line: line}); slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }) {
				e.err, e.last = errNotUTF8, s.header == nil
			} else if s.header != nil {
				e.json, e.err = s.row(cells)
			} else if !s.isHeader(cells, width) {
				above++
				continue
			} else if e.err, e.last = s.readHeader(cells), true; e.err == nil {
				if above > 0 {
					s.note("Line %d is the header; what stands above it is left out.", line)
				}
				continue
			}
		}
		if !yield(e) || e.last {
			return
		}
	}
}

// chooseSeparator returns the separator that gives the most rows of one width, and that width.
func chooseSeparator(sample []byte) (separator rune, width int) {
	separator, width = ',', 1
	best := 0
	for _, candidate := range csvSeparators {
		reader, rowsOf := newCSVReader(bytes.NewReader(sample), candidate), map[int]int{}
		for range sampleRows {
			cells, err := reader.Read()
			if err != nil || len(cells) < 2 || filled(cells) == 0 {
				continue
			}
			if rowsOf[len(cells)]++; rowsOf[len(cells)] > best || rowsOf[len(cells)] == best && len(cells) > width {
				separator, width, best = candidate, len(cells), rowsOf[len(cells)]
			}
		}
	}
	return separator, width
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

// isHeader tells the header from a title above it.
func (s *sheet) isHeader(cells []string, width int) bool {
	isField := func(cell string) bool { return findField(s.fields, cell) >= 0 }
	return filled(cells) >= min(width, 2) && (s.fields == nil || slices.ContainsFunc(cells, isField))
}

func (s *sheet) noHeader() error {
	if s.fields == nil {
		return errors.New("no row names the columns; if each line is a record of its own, add --layout text")
	}
	names := make([]string, len(s.fields))
	for i, field := range s.fields {
		names[i] = field.Name
	}
	return fmt.Errorf("no row names the topic's fields: begin with a header such as %s", strings.Join(names, ","))
}

// findField returns the field of exactly this name, or else the one that differs only in case, spaces and dashes, or -1.
func findField(fields []row.Field, name string) int {
	if i := row.FieldIndex(fields, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(field row.Field) bool { return sameName(field.Name, name) })
}

func sameName(a, b string) bool {
	fold := func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}
	return a == b || strings.Map(fold, a) == strings.Map(fold, b)
}

func (s *sheet) readHeader(cells []string) error {
	s.header = slices.Clone(cells)
	seen := map[string]bool{}
	for _, cell := range cells {
		c := column{Field: row.Field{Name: strings.TrimSpace(cell)}}
		if i := findField(s.fields, c.Name); i >= 0 {
			c.Field = s.fields[i]
		} else if s.unread != nil && c.Name != "" {
			s.unread(c.Name)
		}
		if seen[c.Name] && c.Name != "" {
			return fmt.Errorf("the header has the column %s twice: rename or remove one", c.Name)
		}
		seen[c.Name], c.member = true, append(jsonrow.AppendString(nil, c.Name), ':')
		s.columns = append(s.columns, c)
	}
	for len(s.columns) > 0 && s.columns[len(s.columns)-1].Name == "" {
		s.columns = s.columns[:len(s.columns)-1]
	}
	return nil
}

func (s *sheet) row(cells []string) ([]byte, error) {
	if n := len(s.columns); len(cells) < n || filled(cells[n:]) > 0 {
		return nil, fmt.Errorf("the header has %d cells, but this row has %d; a cell that holds the separator needs quotes", n, len(cells))
	}
	object, err := s.build(cells)
	if err != nil || s.fits == nil {
		return object, err
	}
	var absent []*column
	for i := range s.columns {
		if c := &s.columns[i]; cells[i] == "" && c.Type.Kind == row.String && !c.known {
			absent = append(absent, c)
		}
	}
	if absent == nil {
		return object, nil
	}
	s.learnRequired(absent, cells)
	return s.build(cells)
}

// learnRequired asks the schema which of these empty cells it can do without. A row that is bad anyway teaches nothing.
func (s *sheet) learnRequired(empty []*column, cells []string) {
	fits := func() bool {
		object, _ := s.build(cells) // it has been built once already
		return s.fits(object)
	}
	if fits() {
		for _, c := range empty {
			c.known = true
		}
		return
	}
	for _, c := range empty {
		c.required = true
	}
	mended := fits()
	for _, c := range empty {
		c.required = false
		c.required, c.known = mended && !fits(), mended
	}
}

func (s *sheet) build(cells []string) (object []byte, err error) {
	object = append(s.object[:0], '{')
	for i, c := range s.columns {
		cell := cells[i]
		if c.Type.Kind != row.String && c.Type.Kind != row.Null {
			cell = strings.TrimSpace(cell)
		}
		switch {
		case cell == "" && !c.required:
			continue
		case c.Name == "":
			return nil, fmt.Errorf("column %d holds %q, but has no name in the header: name it, or remove it", i+1, cell)
		case len(object) > 1:
			object = append(object, ',')
		}
		if object, err = appendCell(append(object, c.member...), cell, c.Type.Kind, s.decimalComma); err != nil {
			return nil, fmt.Errorf("%s: %w", c.Name, err)
		}
	}
	s.object = append(object, '}')
	return s.object, nil
}
