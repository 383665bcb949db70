// Package jsontree holds JSON with its keys in order and its numbers as they were spelled.
//
// The registry's stored text, and so a schema's guid, depends on both. The methods that
// read a Value take nil as one that is absent.
package jsontree

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-faster/jx"
)

// MaxDepth is how deep arrays and objects may nest. It is Java's limit too.
const MaxDepth = 1000

// ErrTooDeep is the error for JSON that is nested past MaxDepth.
var ErrTooDeep = fmt.Errorf("the JSON is nested more than %d levels deep: flatten it", MaxDepth)

// Value is one JSON value.
type Value struct {
	Kind    jx.Type
	Text    string // a string's content; the literal of a number, boolean or null
	Items   []*Value
	Members []Member       // change them with Set
	index   map[string]int // of Members, once there are many
}

// Member is a key of an object, with its value.
type Member struct {
	Key string
	*Value
}

// Parse reads one JSON value, which may follow a byte order mark.
func Parse(text []byte) (*Value, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	d := jx.DecodeBytes(text)
	v, err := read(d, 1)
	switch {
	case err == nil && d.Skip() == io.EOF:
		return v, nil
	case errors.Is(err, ErrTooDeep):
		return nil, ErrTooDeep
	}
	// The standard library's message names what was expected.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		before := text[:max(syntax.Offset-1, 0)]
		line, column := bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n')
		return nil, fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, syntax)
	}
	return nil, errors.New("not valid JSON")
}

func read(d *jx.Decoder, depth int) (v *Value, err error) {
	v = &Value{Kind: d.Next()}
	if depth > MaxDepth && (v.Kind == jx.Array || v.Kind == jx.Object) {
		return nil, ErrTooDeep
	}
	switch v.Kind {
	case jx.String:
		v.Text, err = d.Str()
		v.Text = strings.ToValidUTF8(v.Text, "\uFFFD")
	case jx.Array:
		err = d.Arr(func(d *jx.Decoder) error {
			item, err := read(d, depth+1)
			v.Items = append(v.Items, item)
			return err
		})
	case jx.Object:
		const usualMembers = 8
		v.Members = make([]Member, 0, usualMembers)
		err = d.Obj(func(d *jx.Decoder, key string) error {
			item, err := read(d, depth+1)
			v.Set(strings.ToValidUTF8(key, "\uFFFD"), item)
			return err
		})
	default:
		var literal jx.Raw
		literal, err = d.Raw()
		v.Text = string(literal)
	}
	return v, err
}

// Object returns an object of these members.
func Object(members ...Member) *Value {
	v := &Value{Kind: jx.Object}
	for _, m := range members {
		v.Set(m.Key, m.Value)
	}
	return v
}

// Array returns an array of these items.
func Array(items ...*Value) *Value { return &Value{Kind: jx.Array, Items: items} }

// String returns a string.
func String(s string) *Value { return &Value{Kind: jx.String, Text: s} }

// Null returns a null.
func Null() *Value { return &Value{Kind: jx.Null, Text: "null"} }

// Set adds a member to an object. A repeated key keeps its first place and its last value.
func (v *Value) Set(key string, item *Value) {
	if i := v.find(key); i >= 0 {
		v.Members[i].Value = item
		return
	}
	v.Members = append(v.Members, Member{key, item})
	const mostScanned = 16
	if len(v.Members) <= mostScanned {
		return
	}
	if v.index == nil {
		v.index = map[string]int{}
	}
	for i := len(v.index); i < len(v.Members); i++ {
		v.index[v.Members[i].Key] = i
	}
}

func (v *Value) find(key string) int {
	if v.index == nil {
		return slices.IndexFunc(v.Members, func(m Member) bool { return m.Key == key })
	}
	if i, ok := v.index[key]; ok {
		return i
	}
	return -1
}

// Get returns an object's member, or nil.
func (v *Value) Get(key string) *Value {
	if v == nil {
		return nil
	}
	if i := v.find(key); i >= 0 {
		return v.Members[i].Value
	}
	return nil
}

// Is reports whether v is there, and of this kind.
func (v *Value) Is(kind jx.Type) bool { return v != nil && v.Kind == kind }

// IsTrue reports whether v is the boolean true.
func (v *Value) IsTrue() bool { return v.Is(jx.Bool) && v.Text == "true" }

// Str returns a string's content, and "" for anything else.
func (v *Value) Str() string {
	if !v.Is(jx.String) {
		return ""
	}
	return v.Text
}

// Entries returns an object's members, and none for anything else.
func (v *Value) Entries() []Member {
	if v == nil {
		return nil
	}
	return v.Members
}

// Elements returns an array's items, and none for anything else.
func (v *Value) Elements() []*Value {
	if v == nil {
		return nil
	}
	return v.Items
}
