package serde

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func delimiterOf(spec Spec) []byte { return []byte(string(cmp.Or(spec.Delimiter, ','))) }

// delimitedReader reads one CSV line. encoding/csv would allocate for every record.
type delimitedReader struct {
	columns   []row.Field
	slots     []int
	delimiter []byte
}

func (r *delimitedReader) Read(dst row.Row, data []byte) (null bool, err error) {
	rest := bytes.Trim(bytes.TrimPrefix(data, []byte("\uFEFF")), "\r\n")
	var failure error // reported after a wrong count of fields, which would explain it
	count := 0
	for more := true; more; count++ {
		var field []byte
		if field, rest, more, err = r.cut(rest); err != nil {
			return false, fmt.Errorf("field %d: %w", count+1, err)
		}
		if count >= len(r.columns) || failure != nil {
			continue
		}
		var v row.Value
		if len(field) > 0 {
			if v, err = format.ParseScalar(&r.columns[count].Type, field); err != nil {
				failure = format.InField(r.columns[count].Name, err)
			}
		}
		if slot := r.slots[count]; slot >= 0 {
			dst[slot] = v
		}
	}
	if count != len(r.columns) {
		return false, fmt.Errorf("the line has %d fields separated by %q, but there are %d columns", count, r.delimiter, len(r.columns))
	}
	return false, failure
}

// cut returns the first field of line, unquoted, and what follows its delimiter.
func (r *delimitedReader) cut(line []byte) (field, rest []byte, more bool, err error) {
	if len(line) == 0 || line[0] != '"' {
		field, rest, more = bytes.Cut(line, r.delimiter)
		if bytes.IndexByte(field, '\n') >= 0 || bytes.IndexByte(field, '\r') >= 0 {
			err = errors.New("there is a line break outside quotes: write one line to each record")
		}
		return field, rest, more, err
	}
	end, escaped := 1, false
	for {
		quote := bytes.IndexByte(line[end:], '"')
		if quote < 0 {
			return nil, nil, false, errors.New("the opening quote is never closed")
		}
		if end += quote + 1; end == len(line) || line[end] != '"' {
			break
		}
		end, escaped = end+1, true
	}
	if field = line[1 : end-1]; escaped {
		field = bytes.ReplaceAll(field, []byte(`""`), []byte(`"`))
	}
	gap, rest, more := bytes.Cut(line[end:], r.delimiter)
	if len(bytes.Trim(gap, " \t")) > 0 {
		err = errors.New(`text follows the closing quote: write a quote inside quotes as ""`)
	}
	return field, rest, more, err
}

type delimitedWriter struct {
	delimiter []byte
	field     []byte
}

func (w *delimitedWriter) Append(dst []byte, values row.Row) ([]byte, error) {
	for i, v := range values {
		if i > 0 {
			dst = append(dst, w.delimiter...)
		}
		if v.IsNull() {
			continue
		}
		w.field = format.AppendScalar(w.field[:0], v)
		if !w.needsQuotes(w.field, i == 0) {
			dst = append(dst, w.field...)
			continue
		}
		dst = append(dst, '"')
		for _, c := range w.field {
			if dst = append(dst, c); c == '"' {
				dst = append(dst, c)
			}
		}
		dst = append(dst, '"')
	}
	return dst, nil
}

// needsQuotes quotes where ksqlDB does, so that a key has the same bytes and partition.
// That includes a first field that begins with anything but an ASCII letter or digit: "-5".
func (w *delimitedWriter) needsQuotes(field []byte, first bool) bool {
	if len(field) == 0 {
		return first
	}
	c := field[0]
	alphanumeric := '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
	return first && !alphanumeric || c <= '#' || field[len(field)-1] <= ' ' ||
		slices.ContainsFunc(field, func(c byte) bool { return c == '"' || c == '\r' || c == '\n' }) || bytes.Contains(field, w.delimiter)
}
