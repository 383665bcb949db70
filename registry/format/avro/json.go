package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// maxJSONDepth is Java's limit too. A nested record takes three or four levels.
const maxJSONDepth = 1000

var errTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep: flatten it", maxJSONDepth)

// value is JSON that keeps the order of keys and the spelling of numbers.
// Its methods take nil as a value that is absent.
type value struct {
	kind    jx.Type
	text    string // a string's content; the literal of a number, boolean or null
	items   []*value
	members []member
}

type member struct {
	key   string
	value *value
}

func parseJSON(text []byte) (*value, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	d := jx.DecodeBytes(text)
	v, err := readJSON(d, 1)
	switch {
	case err == nil && d.Skip() == io.EOF:
		return v, nil
	case errors.Is(err, errTooDeep):
		return nil, errTooDeep
	}
	// The standard library's message names what was expected.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		before := text[:max(syntax.Offset-1, 0)]
		line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
		return nil, fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, syntax)
	}
	return nil, errors.New("not valid JSON")
}

func readJSON(d *jx.Decoder, depth int) (v *value, err error) {
	v = &value{kind: d.Next()}
	if depth > maxJSONDepth && (v.kind == jx.Array || v.kind == jx.Object) {
		return nil, errTooDeep
	}
	switch v.kind {
	case jx.String:
		v.text, err = d.Str()
		v.text = strings.ToValidUTF8(v.text, "\uFFFD")
	case jx.Array:
		err = d.Arr(func(d *jx.Decoder) error {
			item, err := readJSON(d, depth+1)
			v.items = append(v.items, item)
			return err
		})
	case jx.Object:
		positions := map[string]int{}
		err = d.Obj(func(d *jx.Decoder, key string) error {
			key = strings.ToValidUTF8(key, "\uFFFD")
			item, err := readJSON(d, depth+1)
			if i, repeated := positions[key]; repeated {
				v.members[i].value = item
			} else {
				positions[key] = len(v.members)
				v.members = append(v.members, member{key, item})
			}
			return err
		})
	default:
		var literal jx.Raw
		literal, err = d.Raw()
		v.text = string(literal)
	}
	return v, err
}

// blankComments turns the comments that Java allows in a schema into spaces.
func blankComments(source string) []byte {
	text := []byte(source)
	inString := false
	for i := 0; i < len(text); i++ {
		length := 0
		switch rest := source[i:]; {
		case inString && text[i] == '\\':
			i++
		case text[i] == '"':
			inString = !inString
		case inString || text[i] != '/':
		case strings.HasPrefix(rest, "//"):
			if length = strings.IndexAny(rest, "\r\n"); length < 0 {
				length = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				return text
			}
			length = end + len("/**/")
		}
		for j := range length {
			if text[i+j] != '\n' {
				text[i+j] = ' '
			}
		}
		i += max(length-1, 0)
	}
	return text
}

func (v *value) is(kind jx.Type) bool { return v != nil && v.kind == kind }

func (v *value) get(key string) *value {
	if v == nil {
		return nil
	}
	return lookUp(v.members, key)
}

func lookUp(members []member, key string) *value {
	for _, m := range members {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// str returns a string's content, and "" for anything else.
func (v *value) str() string {
	if v.is(jx.String) {
		return v.text
	}
	return ""
}

// integer returns a number that is written without point or exponent, and fits bits.
func (v *value) integer(bits int) (int64, bool) {
	if !v.is(jx.Number) {
		return 0, false
	}
	n, err := strconv.ParseInt(v.text, 10, bits)
	return n, err == nil
}

// appendTo appends v as Java reprints it. sorted orders the keys at every depth.
func (v *value) appendTo(dst []byte, sorted bool) []byte {
	switch v.kind {
	case jx.String:
		return jsonrow.AppendString(dst, v.text)
	case jx.Number:
		if v.text == "-0" {
			return append(dst, '0')
		}
		if strings.ContainsAny(v.text, ".eEIN") { // I and N: Infinity and NaN, from a quoted default
			f, _ := strconv.ParseFloat(v.text, 64) // out of range gives infinity, as in Java
			return appendDouble(dst, f)
		}
	case jx.Array:
		dst = append(dst, '[')
		for _, item := range v.items {
			dst = item.appendTo(comma(dst), sorted)
		}
		return append(dst, ']')
	case jx.Object:
		return append(appendMembers(append(dst, '{'), sortedIf(sorted, v.members), sorted), '}')
	}
	return append(dst, v.text...)
}

func (v *value) String() string { return shorten(string(v.appendTo(nil, false))) }

func shorten(text string) string {
	const most = 60
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func appendMembers(dst []byte, members []member, sorted bool) []byte {
	for _, m := range members {
		dst = m.value.appendTo(appendKey(dst, m.key), sorted)
	}
	return dst
}

func sortedIf(sorted bool, members []member) []member {
	if !sorted {
		return members
	}
	return slices.SortedFunc(slices.Values(members), func(a, b member) int { return strings.Compare(a.key, b.key) })
}

// comma appends one, unless an array or object has just been opened.
func comma(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}

func appendKey(dst []byte, key string) []byte {
	return append(jsonrow.AppendString(comma(dst), key), ':')
}

func appendDouble(dst []byte, f float64) []byte {
	return jsonrow.AppendValue(dst, row.Double.Type(), row.NewDouble(f))
}

// shortestDouble returns the double that prints as the float f does: 0.1, not 0.10000000149.
func shortestDouble(f float64) float64 {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return f
	}
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', -1, 32), 64)
	return f
}
