package jsonschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

// value is JSON with its keys in order. A nil value is one that is absent.
type value struct {
	kind    jx.Type
	text    string // a string's content, or a literal's spelling
	items   []*value
	members []member
	index   map[string]int // of members
}

type member struct {
	key string
	*value
}

func parseJSON(text []byte) (*value, error) {
	text, err := jsonrow.Compact(nil, text)
	if err != nil {
		return nil, err
	}
	return readValue(jx.DecodeBytes(text), 0)
}

func readValue(d *jx.Decoder, depth int) (*value, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
	}
	v := &value{kind: d.Next()}
	switch v.kind {
	case jx.Object:
		return v, d.Obj(func(d *jx.Decoder, key string) error {
			item, err := readValue(d, depth+1)
			v.set(key, item)
			return err
		})
	case jx.Array:
		return v, d.Arr(func(d *jx.Decoder) error {
			item, err := readValue(d, depth+1)
			v.items = append(v.items, item)
			return err
		})
	case jx.String:
		text, err := d.StrBytes()
		v.text = strings.ToValidUTF8(string(text), "\uFFFD")
		return v, err
	}
	text, err := d.Raw()
	v.text = string(text)
	return v, err
}

func newObject(members ...member) *value {
	v := &value{kind: jx.Object}
	for _, m := range members {
		v.set(m.key, m.value)
	}
	return v
}

func newArray(items ...*value) *value { return &value{kind: jx.Array, items: items} }

func newString(s string) *value { return &value{kind: jx.String, text: s} }

func newNull() *value { return &value{kind: jx.Null, text: "null"} }

// set gives a repeated key its first place and its last value.
func (v *value) set(key string, item *value) {
	if i, ok := v.index[key]; ok {
		v.members[i].value = item
		return
	}
	if v.index == nil {
		v.index = map[string]int{}
	}
	v.index[key] = len(v.members)
	v.members = append(v.members, member{key, item})
}

func (v *value) get(key string) *value {
	if v != nil {
		if i, ok := v.index[key]; ok {
			return v.members[i].value
		}
	}
	return nil
}

func (v *value) is(kind jx.Type) bool { return v != nil && v.kind == kind }

func (v *value) isTrue() bool { return v.is(jx.Bool) && v.text == "true" }

// str returns a string's content, and nothing for any other value.
func (v *value) str() string {
	if !v.is(jx.String) {
		return ""
	}
	return v.text
}

func (v *value) entries() []member {
	if v == nil {
		return nil
	}
	return v.members
}

func (v *value) elements() []*value {
	if v == nil {
		return nil
	}
	return v.items
}

// style is a way to print JSON compactly.
type style uint8

const (
	asWritten style = iota
	stored          // numbers as Java spells them
	sorted          // and keys in order
	canonical       // and each number in one spelling, so that equal values print alike
)

func (v *value) String() string { return v.print(asWritten) }

func (v *value) print(s style) string { return string(v.append(nil, s)) }

func (v *value) append(dst []byte, s style) []byte {
	switch v.kind {
	case jx.Object:
		members := v.members
		if s >= sorted {
			members = slices.SortedFunc(slices.Values(members), func(a, b member) int { return cmp.Compare(a.key, b.key) })
		}
		dst = append(dst, '{')
		for i, m := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = m.append(append(appendString(dst, m.key), ':'), s)
		}
		return append(dst, '}')
	case jx.Array:
		dst = append(dst, '[')
		for i, item := range v.items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = item.append(dst, s)
		}
		return append(dst, ']')
	case jx.String:
		return appendString(dst, v.text)
	case jx.Number:
		if s == asWritten {
			break
		}
		if d, err := format.ParseDecimal([]byte(v.text)); err == nil {
			if s == canonical {
				d.Reduce(d)
			}
			d.Negative = d.Negative && !d.IsZero()
			return d.Append(dst, 'G')
		}
	}
	return append(dst, v.text...)
}

// appendString escapes as Confluent's registry does, since a guid is a hash of the text.
func appendString(dst []byte, s string) []byte {
	const special, escapes = "\b\t\n\f\r\"\\", `btnfr"\`
	dst = append(dst, '"')
	for _, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte(special, c); i >= 0 {
			dst = append(dst, '\\', escapes[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return append(dst, '"')
}

// excerpt returns the start of a value for a message.
func (v *value) excerpt() string {
	const most = 60
	text := v.String()
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
