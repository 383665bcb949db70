// Package jsonrow reads and writes SQL values as JSON text, as ksqlDB's JSON format does.
//
// Reading is lenient: a field matches a column in any letter case, numbers may be
// quoted, and a STRING takes anything. Strings that have no escapes borrow the text.
package jsonrow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// NewReader returns a reader of shape's columns. Column i goes to dst[slots[i]]; one whose
// slot is -1 is only checked.
func NewReader(shape format.Shape, slots []int) format.Reader {
	if shape.Wrapped {
		return &reader{root: newValueReader(row.StructType(shape.Columns...)), wrapped: true, slots: slots}
	}
	return &reader{root: newValueReader(shape.Columns[0].Type), slots: slots}
}

// ParseValue reads one JSON value as type t.
func ParseValue(t row.Type, text []byte) (row.Value, error) {
	var dst [1]row.Value
	_, err := NewReader(format.Shape{Columns: []row.Field{{Type: t}}}, []int{0}).Read(dst[:], text)
	return dst[0], err
}

type reader struct {
	root    *valueReader
	wrapped bool
	slots   []int
}

func (r *reader) Read(dst row.Row, text []byte) (null bool, err error) {
	text = trim(text)
	if r.wrapped && len(text) > 0 && text[0] == '{' {
		return false, r.root.readFields(dst, r.slots, text)
	}
	r.root.scanner.ResetBytes(text)
	if r.root.scanner.Validate() != nil {
		return false, syntaxError(text)
	}
	// Any other wrapped datum is null, or of the wrong type.
	v, err := r.root.read(text, r.wrapped || r.slots[0] >= 0)
	for _, slot := range r.slots {
		if slot >= 0 {
			dst[slot] = v
		}
	}
	return text[0] == 'n', err
}

// trim drops a byte order mark, white space, and the NUL that C programs leave at the end.
func trim(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	blank := func(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
	for len(text) > 0 && blank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && (blank(text[len(text)-1]) || text[len(text)-1] == 0) {
		text = text[:len(text)-1]
	}
	return text
}

// valueReader reads the values of one type. Each has a scanner of its own, which first
// cuts a container into the texts of its members.
type valueReader struct {
	t        row.Type
	scanner  jx.Decoder
	elem     *valueReader   // ARRAY, MAP
	fields   []*valueReader // STRUCT
	members  *members       // STRUCT
	items    []row.Value    // of the ARRAY or MAP in hand
	unused   []row.Value    // see allot
	allotted int
}

func newValueReader(t row.Type) *valueReader {
	r := &valueReader{t: t}
	switch t.Kind {
	case row.Array, row.Map:
		r.elem = newValueReader(*t.Elem)
	case row.Struct:
		r.members = newMembers(t.Fields)
		for _, f := range t.Fields {
			r.fields = append(r.fields, newValueReader(f.Type))
		}
	}
	return r
}

// read converts the text of one valid JSON value. With build unset, the result may be NULL.
func (r *valueReader) read(text []byte, build bool) (row.Value, error) {
	kind, first := r.t.Kind, text[0]
	switch {
	case first == 'n':
		return row.Value{}, nil
	case !build && (kind == row.String || kind == row.Double && isNumber(text)):
		return row.Value{}, nil
	case first == '"' && kind == row.String:
		return format.Text(r.unquote(text)), nil
	case first == '"' && kind != row.Boolean && !kind.Container():
		return format.ParseScalar(&r.t, r.unquote(text))
	case kind == row.String:
		return row.ViewString(appendAsText(nil, text)), nil
	case (first == 't' || first == 'f') && kind == row.Boolean:
		return row.NewBool(first == 't'), nil
	case isNumber(text) && (kind.Numeric() || kind.Temporal()):
		return r.readNumber(text)
	case first == '[' && kind == row.Array, first == '{' && kind == row.Map:
		return r.readItems(text, build)
	case first == '{' && kind == row.Struct && !build:
		return row.Value{}, r.readFields(nil, nil, text)
	case first == '{' && kind == row.Struct:
		fields := r.allot(len(r.fields))
		return row.NewStruct(fields), r.readFields(fields, nil, text)
	}
	return row.Value{}, format.Mismatch(Describe(text), r.t)
}

func (r *valueReader) unquote(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	r.scanner.ResetBytes(text)
	s, _ := r.scanner.StrAppend(make([]byte, 0, len(text))) // already checked
	return s
}

func (r *valueReader) readNumber(text []byte) (row.Value, error) {
	if r.t.Kind == row.Double || r.t.Kind == row.Decimal {
		return format.ParseScalar(&r.t, text)
	}
	if n, scale, ok := format.PlainNumber(text); ok && scale == 0 {
		return format.Integer(r.t.Kind, n)
	}
	d, err := format.ParseDecimal(text)
	if err != nil {
		return row.Value{}, err
	}
	const int64Digits = 19
	switch wholeDigits := d.NumDigits() + int64(d.Exponent); {
	case wholeDigits <= 0 || d.IsZero():
		return row.NewInteger(r.t.Kind, 0), nil
	case wholeDigits <= int64Digits:
		whole, _, _ := bytes.Cut(d.Append(nil, 'f'), []byte("."))
		if n, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
			return format.Integer(r.t.Kind, n)
		}
	}
	return row.Value{}, fmt.Errorf("%s is out of range for %s", Describe(text), r.t)
}

// readItems reads an ARRAY or a MAP.
func (r *valueReader) readItems(text []byte, build bool) (row.Value, error) {
	items := r.items[:0]
	var failure error
	index := 0
	item := func(d *jx.Decoder, key []byte) error {
		member, err := nextValue(d)
		if err != nil {
			return err
		}
		v, err := r.elem.read(member, build)
		switch {
		case err != nil && r.t.Kind == row.Map:
			failure = format.InItem(format.Excerpt(key), err)
		case err != nil:
			failure = format.InItem(index, err)
		case build && r.t.Kind == row.Map:
			items = append(items, format.Text(key), v)
		case build:
			items = append(items, v)
		}
		index++
		return err
	}
	// The text is valid, so the only errors are those kept in failure.
	r.scanner.ResetBytes(text)
	if r.t.Kind == row.Map {
		_ = r.scanner.ObjBytes(item)
	} else {
		_ = r.scanner.Arr(func(d *jx.Decoder) error { return item(d, nil) })
	}
	kept := append(r.allot(len(items))[:0], items...)
	if clear(items); cap(items) <= allotment {
		r.items = items
	}
	if r.t.Kind == row.Map {
		return row.NewMap(format.DistinctKeys(kept)), failure
	}
	return row.NewArray(kept), failure
}

// allotment is the most values that small containers share one allocation for.
const allotment = 256

// allot returns room for a container's items. Allocations grow, so that reading one record costs little.
func (r *valueReader) allot(count int) []row.Value {
	if count > len(r.unused) {
		r.allotted = min(r.allotted+count, allotment)
		r.unused = make([]row.Value, max(count, r.allotted))
	}
	room := r.unused[:count:count]
	r.unused = r.unused[count:]
	return room
}

// readFields puts field i in dst[slots[i]], or with no slots in dst[i], or with no dst nowhere.
func (r *valueReader) readFields(dst row.Row, slots []int, text []byte) error {
	found, ok := r.members.find(text)
	if !ok {
		return syntaxError(text)
	}
	for i, field := range r.fields {
		slot := i
		if slots != nil {
			slot = slots[i]
		}
		build := slot >= 0 && dst != nil
		var v row.Value
		if member := found[i].text; member != nil {
			var err error
			if v, err = field.read(member, build); err != nil {
				return format.InField(r.t.Fields[i].Name, err)
			}
		}
		if build {
			dst[slot] = v
		}
	}
	return nil
}

// nextValue checks the next value and returns its text, which borrows the input.
func nextValue(d *jx.Decoder) ([]byte, error) {
	d.Next() // skips white space
	return d.Raw()
}

func isNumber(text []byte) bool { return text[0] == '-' || '0' <= text[0] && text[0] <= '9' }

// Describe names a valid JSON value for an error message.
func Describe(text []byte) string {
	const most = 40
	switch {
	case text[0] == '{':
		return "an object"
	case text[0] == '[':
		return "an array"
	case len(text) > most || !utf8.Valid(text):
		return string(bytes.ToValidUTF8(text[:min(most, len(text))], nil)) + "…"
	}
	return string(text)
}

func syntaxError(text []byte) error {
	if len(text) == 0 {
		return errors.New("there is no JSON value: the text is empty")
	}
	// The standard library's message names the byte and what was expected.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, syntax)
	}
	return errors.New("not valid JSON")
}
