package protobuf

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errBare = errors.New("a Protobuf datum is always a message: it cannot be a bare value")

// named returns the schema's message of this name, with or without its package.
// No name means the first.
func (s *schema) named(name string) (*message, error) {
	if len(s.file.messages) == 0 {
		return nil, errors.New("the schema declares no message")
	}
	if name == "" {
		return s.file.messages[0], nil
	}
	if t, _ := s.types.find(name, s.file.pkg); t.message != nil && pathTo(t.message, s.file.messages) != nil {
		return t.message, nil
	}
	var names []string
	for _, m := range s.file.messages {
		names = append(names, m.fullName)
	}
	return nil, fmt.Errorf("the schema has no message %s: it has %.200s", name, strings.Join(names, ", "))
}

// indexed reads the message indexes that begin a payload: a count, then the position
// of the message at each level. A count of 0 stands for the first message.
func (s *schema) indexed(payload []byte) (m *message, body []byte, err error) {
	next := func() (int64, bool) {
		n, size := binary.Varint(payload)
		payload = payload[max(size, 0):]
		return n, size > 0 && n >= 0
	}
	count, ok := next()
	if !ok || count > maxDepth {
		return nil, nil, errors.New("no message indexes follow the schema id; a serializer writes them, and for the first message they are one zero byte")
	}
	if count == 0 {
		m, err = s.named("")
		return m, payload, err
	}
	candidates := s.file.messages
	for range count {
		i, ok := next()
		if !ok || i >= int64(len(candidates)) {
			return nil, nil, errors.New("the message indexes after the schema id name no message of the schema")
		}
		m = candidates[i]
		candidates = m.messages
	}
	return m, payload, nil
}

func (s *schema) indexesOf(m *message) []byte {
	path := pathTo(m, s.file.messages)
	if slices.Equal(path, []int{0}) {
		return []byte{0}
	}
	indexes := binary.AppendVarint(nil, int64(len(path)))
	for _, i := range path {
		indexes = binary.AppendVarint(indexes, int64(i))
	}
	return indexes
}

// pathTo returns the positions that lead to m, or nil.
func pathTo(m *message, among []*message) []int {
	for i, candidate := range among {
		if candidate == m {
			return []int{i}
		}
		if rest := pathTo(m, candidate.messages); rest != nil {
			return append([]int{i}, rest...)
		}
	}
	return nil
}
