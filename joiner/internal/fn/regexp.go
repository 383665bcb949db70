package fn

import (
	"errors"

	"github.com/brooklet-dev/brooklet/joiner/internal/javaregex"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func regexpFuncs() []Func {
	return []Func{{
		Name:      "REGEXP_EXTRACT",
		Doc:       "Returns the first match of a Java regular expression, or one of its groups, or NULL.",
		Examples:  []Example{{`REGEXP_EXTRACT('\d+', 'order 42 of 50')`, `42`}, {`REGEXP_EXTRACT('(?<=@)(\w+)\.', 'ann@shop.example', 1)`, `shop`}},
		Overloads: matching("pattern STRING, text STRING | group INT -> STRING", 0, extractFirst),
	}, {
		Name:      "REGEXP_EXTRACT_ALL",
		Doc:       "Returns every match, or one group of each. A group that the pattern lacks gives NULL.",
		Examples:  []Example{{`REGEXP_EXTRACT_ALL('\d+', 'order 42 of 50')`, `[42, 50]`}, {`REGEXP_EXTRACT_ALL('(a)|b', 'ab', 1)`, `[a, null]`}},
		Overloads: matching("pattern STRING, text STRING | group INT -> ARRAY<STRING>", 0, extractAll),
	}, {
		Name:     "REGEXP_REPLACE",
		Doc:      "Replaces every match. In the replacement, `$1` and `${name}` are groups and a backslash escapes.",
		Examples: []Example{{`REGEXP_REPLACE('2024-05', '(\d+)-(\d+)', '$2/$1')`, `05/2024`}},
		Overloads: matching("text STRING, pattern STRING, replacement STRING -> STRING", 1, func(re *javaregex.Regexp, a row.Row) (row.Value, error) {
			replaced, err := re.ReplaceAll(a[0].Text(), a[2].Text(), maxTextBytes)
			if errors.Is(err, javaregex.ErrTooLong) {
				return tooLong()
			}
			return row.NewString(replaced), err
		}),
	}, {
		Name:     "REGEXP_SPLIT_TO_ARRAY",
		Doc:      "Splits at each match.",
		Examples: []Example{{`REGEXP_SPLIT_TO_ARRAY('a, b;c', '[,;]\s*')`, `[a, b, c]`}},
		Overloads: matching("text STRING, pattern STRING -> ARRAY<STRING>", 1, func(re *javaregex.Regexp, a row.Row) (row.Value, error) {
			pieces, err := re.Split(a[0].Text())
			items := make([]row.Value, len(pieces))
			for i, piece := range pieces {
				items[i] = row.NewString(piece)
			}
			return row.NewArray(items), err
		}),
	}}
}

func matching(signature string, patternAt int, body func(*javaregex.Regexp, row.Row) (row.Value, error)) []Overload {
	return withCompiled(signature, patternAt, javaregex.Compile, body)
}

// extract returns a group of each match, or of the first only. ok is false if the pattern has no such group.
func extract(re *javaregex.Regexp, a row.Row, all bool) (found []row.Value, ok bool, err error) {
	group := int(optional(a, 2, row.NewInt(0)).Int())
	if group > re.Groups() {
		return nil, false, nil
	}
	err = re.Each(a[1].Text(), func(m javaregex.Match) bool {
		var v row.Value
		if s, tookPart := m.Group(group); tookPart {
			v = row.NewString(s)
		}
		found = append(found, v)
		return all
	})
	if group < 0 && len(found) > 0 {
		err = errors.New("a group's number must not be negative")
	}
	return found, true, err
}

func extractFirst(re *javaregex.Regexp, a row.Row) (row.Value, error) {
	found, _, err := extract(re, a, false)
	return optional(found, 0, row.Value{}), err
}

func extractAll(re *javaregex.Regexp, a row.Row) (row.Value, error) {
	found, ok, err := extract(re, a, true)
	if !ok {
		return null()
	}
	return row.NewArray(found), err
}
