package jsonrow

import (
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// members finds, in a JSON object, the text for each field of a struct.
type members struct {
	fields map[string]int
	// recent holds the keys of the last object in their order. Records of one topic
	// mostly repeat it, which saves folding and hashing each key.
	recent []memberKey
	found  []member
}

// memberKey says which fields a key fills; -1 is none.
type memberKey struct {
	key           string
	exact, folded int
}

type member struct {
	text  []byte // nil if the object lacks it
	exact bool
}

const (
	maxRecentKeys     = 512
	maxRecentKeyBytes = 256
)

func newMembers(fields []row.Field) *members {
	m := &members{fields: make(map[string]int, len(fields)), found: make([]member, len(fields))}
	for i, f := range fields {
		m.fields[f.Name] = i
	}
	return m
}

// find reads an object. A field takes the member of exactly its name, or else one whose
// upper-cased name equals it; of equal members the last counts. The result is reused.
func (m *members) find(d *jx.Decoder) ([]member, error) {
	clear(m.found)
	position := 0
	err := d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		exact, folded := m.fieldsOf(key, position)
		position++
		text, err := nextValue(d)
		if exact >= 0 {
			m.found[exact] = member{text, true}
		}
		if folded >= 0 && !m.found[folded].exact {
			m.found[folded].text = text
		}
		return err
	})
	return m.found, err
}

func (m *members) fieldsOf(key []byte, position int) (exact, folded int) {
	if position < len(m.recent) && m.recent[position].key == string(key) {
		return m.recent[position].exact, m.recent[position].folded
	}
	k := memberKey{key: string(key)}
	k.exact, k.folded = m.field(k.key), m.field(strings.ToUpper(k.key))
	switch {
	case len(key) > maxRecentKeyBytes:
	case position < len(m.recent):
		m.recent[position] = k
	case position == len(m.recent) && position < maxRecentKeys:
		m.recent = append(m.recent, k)
	}
	return k.exact, k.folded
}

func (m *members) field(name string) int {
	if i, ok := m.fields[name]; ok {
		return i
	}
	return -1
}
