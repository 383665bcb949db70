package fn

import (
	"crypto/md5"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func stringFuncs() []Func {
	return []Func{{
		Name:      "CONCAT",
		Doc:       "Joins its arguments and skips NULLs. `a || b` is the same.",
		Examples:  []Example{{`CONCAT('brook', NULL, 'let')`, `brooklet`}},
		Overloads: specialized("part? X... -> X for STRING BYTES", joinParts(false)),
	}, {
		Name:      "CONCAT_WS",
		Doc:       "Joins the parts that are not NULL, with a separator between them.",
		Examples:  []Example{{`CONCAT_WS('-', 'a', NULL, '', 'b')`, `a--b`}},
		Overloads: specialized("separator X, part? X... -> X for STRING BYTES", joinParts(true)),
	}, {
		Name:     "ELT",
		Doc:      "Returns the nth string, counted from 1, or NULL if there is none.",
		Examples: []Example{{`ELT(2, 'a', 'b')`, `b`}, {`ELT(3, 'a', 'b')`, `null`}},
		Overloads: scalar("n! INT, text? STRING... -> STRING", func(a row.Row) (row.Value, error) {
			if n := a[0].Int(); 1 <= n && n < int64(len(a)) {
				return a[n], nil
			}
			return null()
		}),
	}, {
		Name:     "FIELD",
		Doc:      "Returns the position from 1 of the first candidate that equals text, or 0.",
		Examples: []Example{{`FIELD('b', 'a', 'b')`, `2`}, {`FIELD(NULL, 'a', NULL)`, `0`}},
		Overloads: scalar("text? STRING, candidate? STRING... -> INT", func(a row.Row) (row.Value, error) {
			if a[0].IsNull() {
				return integer(0)
			}
			return integer(value.IndexOf(a[1:], a[0]) + 1)
		}),
	}, {
		Name:      "INITCAP",
		Doc:       "Puts the first letter of each word in upper case and the rest in lower case. Leading white space is dropped.",
		Examples:  []Example{{`INITCAP(' the QUICK  fox')`, `The Quick  Fox`}},
		Overloads: rewriting(capitalize),
	}, {
		Name: "INSTR",
		Doc:  "Returns the position from 1 of the nth match at or after start, or 0. A negative start counts from the end and searches backwards.",
		Examples: []Example{
			{`INSTR('banana', 'an')`, `2`}, {`INSTR('banana', 'ana', 1, 2)`, `4`},
			{`INSTR('banana', 'an', -1)`, `4`}, {`INSTR(NULL, 'a')`, `0`},
		},
		Overloads: scalar("text? STRING, part? STRING | start! INT | nth! INT -> INT", position),
	}, {
		Name:      "LCASE",
		Doc:       "Returns a string in lower case.",
		Examples:  []Example{{`LCASE('Brook')`, `brook`}, {`LCASE('ΟΔΟΣ')`, `οδος`}},
		Overloads: rewriting(lower),
	}, {
		Name:      "UCASE",
		Doc:       "Returns a string in upper case.",
		Examples:  []Example{{`UCASE('Brook')`, `BROOK`}, {`UCASE('Straße')`, `STRASSE`}},
		Overloads: rewriting(upper),
	}, {
		Name:      "LEN",
		Doc:       "Returns the length of a string in UTF-16 code units, or of BYTES in bytes.",
		Examples:  []Example{{`LEN('brook')`, `5`}, {`LEN('🌊')`, `2`}, {`LEN(TO_BYTES('🌊', 'utf8'))`, `4`}},
		Overloads: scalar("text X -> INT for STRING BYTES", func(a row.Row) (row.Value, error) { return integer(length(a[0])) }),
	}, {
		Name:      "LPAD",
		Doc:       "Repeats pad before text up to a length, or cuts text to it. An empty pad or a negative length gives NULL.",
		Examples:  []Example{{`LPAD('7', 4, 'ab')`, `aba7`}, {`LPAD('brook', 2, '-')`, `br`}},
		Overloads: scalar("text X, length INT, pad X -> X for STRING BYTES", pad(true)),
	}, {
		Name:      "RPAD",
		Doc:       "Repeats pad after text up to a length, or cuts text to it. An empty pad or a negative length gives NULL.",
		Examples:  []Example{{`RPAD('7', 4, 'ab')`, `7aba`}, {`RPAD('7', 4, '')`, `null`}},
		Overloads: scalar("text X, length INT, pad X -> X for STRING BYTES", pad(false)),
	}, {
		Name:     "MD5",
		Doc:      "Returns the MD5 digest of a string's UTF-8 bytes, in hex.",
		Examples: []Example{{`MD5('')`, `d41d8cd98f00b204e9800998ecf8427e`}},
		Overloads: rewriting(func(s string) string {
			digest := md5.Sum([]byte(s))
			return hex.EncodeToString(digest[:])
		}),
	}, {
		Name:      "REPLACE",
		Doc:       "Replaces every occurrence of old with new.",
		Examples:  []Example{{`REPLACE('a.b.c', '.', '/')`, `a/b/c`}, {`REPLACE('ab', '', '-')`, `-a-b-`}},
		Overloads: scalar("text STRING, old STRING, new STRING -> STRING", replace),
	}, {
		Name:      "SPLIT",
		Doc:       "Splits at each delimiter and keeps empty pieces. An empty delimiter gives single characters or bytes.",
		Examples:  []Example{{`SPLIT('a,,b', ',')`, `[a, , b]`}, {`SPLIT('né', '')`, `[n, é]`}},
		Overloads: scalar("text X, delimiter X -> ARRAY<X> for STRING BYTES", split),
	}, {
		Name:      "SPLIT_TO_MAP",
		Doc:       "Splits text into entries, and each entry into a key and a value. The last of a repeated key wins.",
		Examples:  []Example{{`SPLIT_TO_MAP('a=1;stray;b=2=3;a=4', ';', '=')`, `{a=4, b=2}`}},
		Overloads: scalar("text STRING, entry_delimiter STRING, key_delimiter STRING -> MAP<STRING,STRING>", splitToMap),
	}, {
		Name:      "SUBSTRING",
		Doc:       "Returns the part from start, counted from 1. A negative start counts from the end.",
		Examples:  []Example{{`SUBSTRING('brooklet', 2, 4)`, `rook`}, {`SUBSTRING('brooklet', -3)`, `let`}, {`SUBSTRING('한국어', 2, 9)`, `국어`}},
		Overloads: scalar("text X, start INT | length INT -> X for STRING BYTES", substring),
	}, {
		Name:      "TRIM",
		Doc:       "Strips spaces and control characters from both ends.",
		Examples:  []Example{{`TRIM('  a b ')`, `a b`}},
		Overloads: rewriting(value.Trim),
	}}
}

// rewriting declares a function from one string to another.
func rewriting(rewrite func(string) string) []Overload {
	return scalar("text STRING -> STRING", func(a row.Row) (row.Value, error) { return text(rewrite(a[0].Text())) })
}

// Concat joins strings, and skips NULLs.
func Concat(parts row.Row) (row.Value, error) { return join(row.String, "", parts) }

func joinParts(separated bool) func(*Call) Body {
	return func(c *Call) Body {
		return func(a row.Row) (row.Value, error) {
			switch {
			case !separated:
				return join(c.Type.Kind, "", a)
			case len(a) < 2:
				return fail("give at least one part after the separator")
			}
			return join(c.Type.Kind, a[0].Text(), a[1:])
		}
	}
}

func join(kind row.Kind, separator string, parts row.Row) (row.Value, error) {
	size := 0
	for _, part := range parts {
		size += len(separator) + len(part.Text())
	}
	if size > maxTextBytes {
		return tooLong()
	}
	var joined strings.Builder
	joined.Grow(size)
	before := ""
	for _, part := range parts {
		if !part.IsNull() {
			joined.WriteString(before)
			joined.WriteString(part.Text())
			before = separator
		}
	}
	return textAs(kind, joined.String()), nil
}

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

func capitalize(s string) string {
	const spaces = " \t\n\v\f\r"
	var out strings.Builder
	startsWord := true
	for _, r := range strings.TrimLeft(lower(s), spaces) {
		if startsWord && r > unicode.MaxASCII {
			out.WriteString(upper(string(r)))
		} else if startsWord {
			out.WriteRune(unicode.ToUpper(r))
		} else {
			out.WriteRune(r)
		}
		startsWord = strings.ContainsRune(spaces, r)
	}
	return out.String()
}

func position(a row.Row) (row.Value, error) {
	one := row.NewInt(1)
	start, nth, size := int(optional(a, 2, one).Int()), int(optional(a, 3, one).Int()), length(a[0])
	if a[0].IsNull() || a[1].IsNull() || start == 0 || max(start, -start) > size || nth < 1 {
		return integer(0)
	}
	s, part := a[0].Text(), a[1].Text()
	// from and to bound the bytes that the next match lies in.
	from, to, at := 0, len(s), 0
	if start > 0 {
		from = byteOffset(s, start-1)
	} else {
		to = byteOffset(s, size+start+1)
	}
	for range nth {
		if from > to {
			return integer(0)
		}
		if start > 0 {
			if at = strings.Index(s[from:], part); at >= 0 {
				at += from
			}
			from = at + 1
		} else {
			at = strings.LastIndex(s[:to], part)
			to = at + len(part) - 1
		}
		if at < 0 {
			return integer(0)
		}
	}
	return integer(utf16Len(s[:at]) + 1)
}

// byteOffset returns where the first character that starts at or after a code unit does.
func byteOffset(s string, unit int) int {
	for at, r := range s {
		if unit <= 0 {
			return at
		}
		unit -= utf16Len(string(r))
	}
	return len(s)
}

func pad(left bool) Body {
	return func(a row.Row) (row.Value, error) {
		kind, want, has, padding := a[0].Kind(), int(a[1].Int()), length(a[0]), length(a[2])
		switch {
		case want < 0 || padding == 0:
			return null()
		case want <= has:
			return textAs(kind, cut(a[0], 0, want)), nil
		case (want-has)/padding*len(a[2].Text()) > maxTextBytes:
			return tooLong()
		}
		fill := strings.Repeat(a[2].Text(), (want-has)/padding) + cut(a[2], 0, (want-has)%padding)
		if left {
			return textAs(kind, fill+a[0].Text()), nil
		}
		return textAs(kind, a[0].Text()+fill), nil
	}
}

func replace(a row.Row) (row.Value, error) {
	s, old, with := a[0].Text(), a[1].Text(), a[2].Text()
	if growth := len(with) - len(old); growth > 0 && strings.Count(s, old)*growth > maxTextBytes {
		return tooLong()
	}
	return text(strings.ReplaceAll(s, old, with))
}

func split(a row.Row) (row.Value, error) {
	kind, s, delimiter := a[0].Kind(), a[0].Text(), a[1].Text()
	var pieces []row.Value
	switch {
	case s == "":
		pieces = row.Row{a[0]}
	case delimiter != "":
		pieces = make([]row.Value, 0, strings.Count(s, delimiter)+1)
		for piece := range strings.SplitSeq(s, delimiter) {
			pieces = append(pieces, textAs(kind, piece))
		}
	case kind == row.Bytes || isASCII(s):
		for i := range len(s) {
			pieces = append(pieces, textAs(kind, s[i:i+1]))
		}
	default:
		for unit := range slices.Chunk(toUnits(s), 1) {
			pieces = append(pieces, row.NewString(fromUnits(unit)))
		}
	}
	return array(pieces)
}

func splitToMap(a row.Row) (row.Value, error) {
	between, within := a[1].Text(), a[2].Text()
	if between == "" || within == "" || between == within {
		return null()
	}
	var m value.MapBuilder
	for entry := range strings.SplitSeq(a[0].Text(), between) {
		if key, rest, ok := strings.Cut(entry, within); ok {
			v, _, _ := strings.Cut(rest, within)
			m.Put(row.NewString(key), row.NewString(v))
		}
	}
	return m.Map(), nil
}

func substring(a row.Row) (row.Value, error) {
	size, start := length(a[0]), int(a[1].Int())
	from := min(max(start-1, 0), size)
	if start < 0 {
		from = max(size+start, 0)
	}
	to := size
	if len(a) > 2 {
		to = min(int(int32(int64(from)+a[2].Int())), size) // ksqlDB's sum wraps too
	}
	return textAs(a[0].Kind(), cut(a[0], from, to)), nil
}
