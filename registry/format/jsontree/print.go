package jsontree

import (
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

// Style is a way to print JSON compactly. The zero Style prints it as it was written.
type Style struct {
	Sorted bool                                    // keys go in order, at every depth
	Number func(dst []byte, literal string) []byte // respells a number
}

// Print returns v in this style.
func (s Style) Print(v *Value) string { return string(s.Append(nil, v)) }

// Append appends v in this style.
func (s Style) Append(dst []byte, v *Value) []byte {
	switch {
	case v.Kind == jx.Object:
		members := v.Members
		if s.Sorted {
			members = slices.SortedFunc(slices.Values(members), func(a, b Member) int { return strings.Compare(a.Key, b.Key) })
		}
		dst = append(dst, '{')
		for i, m := range members {
			dst = s.Append(append(jsonrow.AppendString(comma(dst, i), m.Key), ':'), m.Value)
		}
		return append(dst, '}')
	case v.Kind == jx.Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = s.Append(comma(dst, i), item)
		}
		return append(dst, ']')
	case v.Kind == jx.String:
		return jsonrow.AppendString(dst, v.Text)
	case v.Kind == jx.Number && s.Number != nil:
		return s.Number(dst, v.Text)
	}
	return append(dst, v.Text...)
}

func comma(dst []byte, position int) []byte {
	if position > 0 {
		return append(dst, ',')
	}
	return dst
}

// Append appends v as it was written, less its white space.
func (v *Value) Append(dst []byte) []byte { return Style{}.Append(dst, v) }

// String returns the start of v, for a message.
func (v *Value) String() string {
	const most = 60
	text := Style{}.Print(v)
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
