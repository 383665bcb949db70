package fn

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/go-faster/jx"
)

// jsonPath is the steps of a path. Each names a member or, in an array, a position.
type jsonPath []string

func parseJSONPath(path string) (steps jsonPath, err error) {
	rest, ok := strings.CutPrefix(path, "$")
	for ok && rest != "" {
		var step string
		switch {
		case strings.HasPrefix(rest, `["`):
			step, rest, ok = cutQuotedStep(rest[2:])
		case rest[0] == '[':
			if step, rest = cutPlainStep(rest[1:]); step != "" {
				rest, ok = strings.CutPrefix(rest, "]")
			}
			ok = ok && step != ""
		case rest[0] == '.':
			step, rest = cutPlainStep(rest[1:])
			ok = step != ""
		default:
			ok = false
		}
		steps = append(steps, step)
	}
	if !ok {
		return nil, fmt.Errorf(`%s is not a JSON path: write $ and then steps such as .name, [0] or ["any text"]`, value.Quote(path))
	}
	return steps, nil
}

func cutPlainStep(s string) (step, rest string) {
	rest = strings.TrimLeftFunc(s, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_:@", r)
	})
	return s[:len(s)-len(rest)], rest
}

func cutQuotedStep(s string) (step, rest string, ok bool) {
	var name []byte
	for i := 0; i < len(s); i++ {
		if s[i] == '"' {
			rest, ok = strings.CutPrefix(s[i+1:], "]")
			return string(name), rest, ok
		}
		if s[i] == '\\' {
			if i++; i == len(s) || s[i] != '"' && s[i] != '\\' {
				break
			}
		}
		name = append(name, s[i])
	}
	return "", "", false
}

// extract builds only the value that the path leads to.
func (path jsonPath) extract(a row.Row) (row.Value, error) {
	raw, err := firstJSON(a[0])
	for _, step := range path {
		raw = child(raw, step)
	}
	if raw == nil {
		return row.Value{}, err
	}
	v, err := readJSON(jx.DecodeBytes(raw), 0)
	if err != nil {
		return row.Value{}, err
	}
	return unquotedJSON(v)
}

// child returns the text of a member or an element of valid JSON, or nil.
func child(raw []byte, step string) (found []byte) {
	switch d := jx.DecodeBytes(raw); d.Next() {
	case jx.Object:
		for members, _ := d.ObjIter(); members.Next(); {
			if member, _ := d.Raw(); string(members.Key()) == step {
				found = member // the last of a repeated name wins
			}
		}
	case jx.Array:
		index, err := strconv.Atoi(step)
		for elements, _ := d.ArrIter(); err == nil && index >= 0 && elements.Next(); index-- {
			if element, _ := d.Raw(); index == 0 {
				found = element
			}
		}
	}
	return found
}
