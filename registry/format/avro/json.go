package avro

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

type (
	value  = jsontree.Value
	member = jsontree.Member
)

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

func lookUp(members []member, key string) *value {
	for _, m := range members {
		if m.Key == key {
			return m.Value
		}
	}
	return nil
}

// integerOf returns a number that is written without point or exponent, and fits bits.
func integerOf(v *value, bits int) (int64, bool) {
	if !v.Is(jx.Number) {
		return 0, false
	}
	n, err := strconv.ParseInt(v.Text, 10, bits)
	return n, err == nil
}

// javaStyle prints JSON as Java reprints it. sorted orders the keys at every depth.
func javaStyle(sorted bool) jsontree.Style {
	return jsontree.Style{Sorted: sorted, Number: func(dst []byte, literal string) []byte {
		switch {
		case literal == "-0":
			return append(dst, '0')
		case strings.ContainsAny(literal, ".eEIN"): // I and N: Infinity and NaN, from a quoted default
			f, _ := strconv.ParseFloat(literal, 64) // out of range gives infinity, as in Java
			return appendDouble(dst, f)
		}
		return append(dst, literal...)
	}}
}

func shorten(text string) string {
	const most = 60
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func appendMembers(dst []byte, members []member, sorted bool) []byte {
	for _, m := range members {
		dst = javaStyle(sorted).Append(appendKey(dst, m.Key), m.Value)
	}
	return dst
}

func sortedIf(sorted bool, members []member) []member {
	if !sorted {
		return members
	}
	return slices.SortedFunc(slices.Values(members), func(a, b member) int { return strings.Compare(a.Key, b.Key) })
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
