package jsonrow

import (
	"bytes"
	"io"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// members finds, in a JSON object, the text for each field of a struct. A field takes the
// member of exactly its name, or else one whose upper-cased name equals it. Of equal
// members, the last counts.
//
// Records of one topic mostly differ only in their values. So it keeps the frame of the
// last object, which is all its text but the values. While objects repeat that frame, their
// keys are compared as bytes, and need no scanning, folding or hashing.
type members struct {
	fields  map[string]int
	keys    map[string]target // the keys seen so far
	found   []member
	scanner jx.Decoder

	frame []byte // empty if there is none
	holes []hole
}

// target says which fields a key fills; -1 is none.
type target struct{ exact, folded int }

// hole is a place in the frame where a value goes.
type hole struct {
	offset int
	target
}

type member struct {
	text  []byte // nil if the object lacks it
	exact bool
}

const (
	maxKeys       = 1000
	maxKeyBytes   = 256
	maxFrameBytes = 64 << 10
)

func newMembers(fields []row.Field) *members {
	m := &members{fields: make(map[string]int, len(fields)), keys: map[string]target{}, found: make([]member, len(fields))}
	for i, f := range fields {
		m.fields[f.Name] = i
	}
	return m
}

// find reports whether text is one valid object. The result is reused by the next call.
func (m *members) find(text []byte) (found []member, ok bool) {
	return m.found, m.fitsFrame(text) || m.scan(text)
}

func (m *members) fitsFrame(text []byte) (ok bool) {
	clear(m.found)
	done := 0
	for _, h := range m.holes {
		lead := m.frame[done:h.offset]
		if len(text) <= len(lead) || !bytes.Equal(text[:len(lead)], lead) || text[len(lead)] <= ' ' {
			return false
		}
		text = text[len(lead):]
		size := plainSize(text)
		if size == 0 {
			m.scanner.ResetBytes(text)
			value, err := m.scanner.Raw()
			if size = len(value); err != nil {
				return false
			}
		}
		m.fill(h.target, text[:size])
		text, done = text[size:], h.offset
	}
	return len(m.frame) > 0 && bytes.Equal(text, m.frame[done:])
}

// plainSize measures the value that text starts with, if it is a string with no escape or a
// number with no exponent. Otherwise it returns 0. The scanner takes three times as long for those.
func plainSize(text []byte) int {
	if text[0] == '"' {
		if end := 1 + plainLength(text[1:]); end < len(text) && text[end] == '"' {
			return end + 1
		}
		return 0
	}
	start := 0
	if text[0] == '-' {
		start = 1
	}
	end := digitsEnd(text, start)
	if end == start || text[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(text) && text[end] == '.' {
		start = end + 1
		end = digitsEnd(text, start)
	}
	if end == start || end < len(text) && text[end]|0x20 == 'e' {
		return 0
	}
	return end
}

func digitsEnd(text []byte, i int) int {
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return i
}

// scan reads any object, and keeps its frame.
func (m *members) scan(text []byte) (ok bool) {
	clear(m.found)
	m.frame, m.holes = m.frame[:0], m.holes[:0]
	done := 0
	m.scanner.ResetBytes(text)
	err := m.scanner.ObjBytes(func(d *jx.Decoder, key []byte) error {
		value, err := nextValue(d)
		if err != nil {
			return err
		}
		t := m.targetOf(key)
		m.fill(t, value)
		if start := cap(text) - cap(value); len(m.frame) <= maxFrameBytes { // value is a slice of text
			m.frame = append(m.frame, text[done:start]...)
			m.holes, done = append(m.holes, hole{len(m.frame), t}), start+len(value)
		}
		return nil
	})
	if ok = err == nil && m.scanner.Skip() == io.EOF; ok && len(m.frame) <= maxFrameBytes {
		m.frame = append(m.frame, text[done:]...)
	} else {
		m.frame, m.holes = nil, nil
	}
	return ok
}

func (m *members) fill(t target, text []byte) {
	if t.exact >= 0 {
		m.found[t.exact] = member{text, true}
	}
	if t.folded >= 0 && !m.found[t.folded].exact {
		m.found[t.folded].text = text
	}
}

func (m *members) targetOf(key []byte) target {
	t, known := m.keys[string(key)]
	if !known {
		name := string(key)
		t = target{m.field(name), m.field(strings.ToUpper(name))}
		if len(m.keys) < maxKeys && len(key) <= maxKeyBytes {
			m.keys[name] = t
		}
	}
	return t
}

func (m *members) field(name string) int {
	if i, ok := m.fields[name]; ok {
		return i
	}
	return -1
}
