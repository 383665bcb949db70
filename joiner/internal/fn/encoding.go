package fn

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
	xunicode "golang.org/x/text/encoding/unicode"
)

func encodingFuncs() []Func {
	return []Func{{
		Name:     "CHR",
		Doc:      `Returns the character of a code point, or of an escape that starts with \u.`,
		Examples: []Example{{`CHR(75)`, `K`}, {`CHR('\ud83c\udf0a')`, `🌊`}, {`CHR('K')`, `null`}},
		Overloads: slices.Concat(
			scalar("code_point INT -> STRING", character),
			scalar("escape STRING -> STRING", unescape)),
	}, {
		Name: "ENCODE",
		Doc:  "Converts a string between 'hex', 'utf8', 'ascii' and 'base64'. Hex may be written 0x… or X'…'.",
		Examples: []Example{
			{`ENCODE('0x4869', 'hex', 'base64')`, `SGk=`}, {`ENCODE('né', 'utf8', 'hex')`, `6ec3a9`},
			{`ENCODE('SG k', 'base64', 'ascii')`, `Hi`},
		},
		Overloads: scalar("text STRING, from STRING, to STRING -> STRING", recode),
	}, {
		Name:     "FROM_BYTES",
		Doc:      "Returns bytes as a string in 'hex', 'utf8', 'ascii' or 'base64'.",
		Examples: []Example{{`FROM_BYTES(TO_BYTES('né', 'utf8'), 'hex')`, `6EC3A9`}},
		Overloads: scalar("bytes BYTES, encoding STRING -> STRING", func(a row.Row) (row.Value, error) {
			v, err := bytesToText(a[0].Bytes(), a[1].Text())
			if strings.EqualFold(a[1].Text(), "hex") {
				return text(strings.ToUpper(v.Text()))
			}
			return v, err
		}),
	}, {
		Name:     "TO_BYTES",
		Doc:      "Reads a string in 'hex', 'utf8', 'ascii' or 'base64' as bytes.",
		Examples: []Example{{`FROM_BYTES(TO_BYTES('SGk', 'base64'), 'utf8')`, `Hi`}, {`FROM_BYTES(TO_BYTES('né', 'ascii'), 'ascii')`, `n?`}},
		Overloads: scalar("text STRING, encoding STRING -> BYTES", func(a row.Row) (row.Value, error) {
			b, err := textToBytes(a[0].Text(), a[1].Text())
			return row.NewBytes(b), err
		}),
	}, {
		Name:      "UUID",
		Doc:       "Returns a new random UUID, or 16 bytes written as one.",
		Examples:  []Example{{`LEN(UUID())`, `36`}, {`UUID(TO_BYTES('0123456789abcdef', 'utf8'))`, `30313233-3435-3637-3839-616263646566`}},
		Overloads: scalar("| bytes BYTES -> STRING", uuid),
	},
		numberFromBytes("INT", 4, "FFFFFFFE", "-2", func(bits uint64) row.Value { return row.NewInt(int32(bits)) }),
		numberFromBytes("BIGINT", 8, "0000000100000000", "4294967296", func(bits uint64) row.Value { return row.NewBigInt(int64(bits)) }),
		numberFromBytes("DOUBLE", 8, "3FF8000000000000", "1.5", func(bits uint64) row.Value { return row.NewDouble(math.Float64frombits(bits)) }),
	}
}

func numberFromBytes(typ string, size int, example, result string, number func(uint64) row.Value) Func {
	return Func{
		Name:     typ + "_FROM_BYTES",
		Doc:      fmt.Sprintf("Reads exactly %d bytes as a number, in the order 'BIG_ENDIAN' (the default) or 'LITTLE_ENDIAN'.", size),
		Examples: []Example{{fmt.Sprintf("%s_FROM_BYTES(TO_BYTES('%s', 'hex'))", typ, example), result}},
		Overloads: scalar("bytes BYTES | order! STRING -> "+typ, func(a row.Row) (row.Value, error) {
			if has := len(a[0].Bytes()); has != size {
				return fail("it needs %d bytes, but got %d", size, has)
			}
			var word [8]byte
			switch order := optional(a, 1, row.NewString("BIG_ENDIAN")).Text(); strings.ToUpper(order) {
			case "BIG_ENDIAN":
				copy(word[8-size:], a[0].Bytes())
				return number(binary.BigEndian.Uint64(word[:])), nil
			case "LITTLE_ENDIAN":
				copy(word[:], a[0].Bytes())
				return number(binary.LittleEndian.Uint64(word[:])), nil
			default:
				return fail("%s is not a byte order: use 'BIG_ENDIAN' or 'LITTLE_ENDIAN'", value.Quote(order))
			}
		}),
	}
}

func uuid(a row.Row) (row.Value, error) {
	b := optional(a, 0, row.Value{}).Bytes()
	if len(a) == 0 {
		b = make([]byte, 16)
		rand.Read(b)
		b[6], b[8] = b[6]&0x0F|0x40, b[8]&0x3F|0x80 // version 4, variant 1
	}
	if len(b) != 16 {
		return null()
	}
	return text(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

func character(a row.Row) (row.Value, error) {
	switch r := rune(a[0].Int()); {
	case r < 0 || r > unicode.MaxRune:
		return null()
	case !utf8.ValidRune(r):
		return text("?")
	default:
		return text(string(r))
	}
}

// unescape reads the escapes of a Java string literal.
func unescape(a row.Row) (row.Value, error) {
	s := a[0].Text()
	if !strings.HasPrefix(s, `\u`) || len(s) < 6 {
		return null()
	}
	var units []uint16
	for s != "" {
		plain, escape, _ := strings.Cut(s, `\`)
		units, s = append(units, toUnits(plain)...), escape
		octal := min(len(s)-len(strings.TrimLeft(s, "01234567")), 3)
		switch {
		case s == "":
		case s[0] == 'u':
			s = strings.TrimLeft(s, "u")
			unit, err := strconv.ParseUint(s[:min(len(s), 4)], 16, 16)
			if err != nil || len(s) < 4 {
				return fail(`%s needs four hex digits after each \u`, value.Quote(a[0].Text()))
			}
			units, s = append(units, uint16(unit)), s[4:]
		case octal > 0:
			if s[0] > '3' {
				octal = min(octal, 2)
			}
			unit, _ := strconv.ParseUint(s[:octal], 8, 8)
			units, s = append(units, uint16(unit)), s[octal:]
		default:
			if i := strings.IndexByte(`btnfr\`, s[0]); i >= 0 {
				units, s = append(units, uint16("\b\t\n\f\r\\"[i])), s[1:]
			}
		}
	}
	return text(fromUnits(units))
}

func unknownEncoding(name string) error {
	return fmt.Errorf("%s is not an encoding: use 'hex', 'utf8', 'ascii' or 'base64'", value.Quote(name))
}

func textToBytes(s, encoding string) ([]byte, error) {
	switch strings.ToLower(encoding) {
	case "hex":
		b, err := hex.DecodeString(s)
		if err != nil {
			return nil, fmt.Errorf("%s is not pairs of hex digits", value.Quote(s))
		}
		return b, nil
	case "utf8":
		return row.NewString(s).Bytes(), nil
	case "ascii":
		return []byte(strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII {
				return '?'
			}
			return r
		}, s)), nil
	case "base64":
		return value.ParseBase64(s)
	}
	return nil, unknownEncoding(encoding)
}

func bytesToText(b []byte, encoding string) (row.Value, error) {
	if len(b) > maxTextBytes {
		return tooLong()
	}
	switch strings.ToLower(encoding) {
	case "hex":
		return text(hex.EncodeToString(b))
	case "utf8":
		return validText(b), nil
	case "ascii":
		var out []byte
		for _, c := range b {
			if c > unicode.MaxASCII {
				out = utf8.AppendRune(out, utf8.RuneError)
			} else {
				out = append(out, c)
			}
		}
		return row.ViewString(out), nil
	case "base64":
		return text(base64.StdEncoding.EncodeToString(b))
	}
	return row.Value{}, unknownEncoding(encoding)
}

// validText returns b with U+FFFD in place of what is not UTF-8.
func validText(b []byte) row.Value {
	if !utf8.Valid(b) {
		b, _ = xunicode.UTF8.NewDecoder().Bytes(b) // it replaces, and never fails
	}
	return row.ViewString(b)
}

func recode(a row.Row) (row.Value, error) {
	s, from, to := a[0].Text(), strings.ToLower(a[1].Text()), strings.ToLower(a[2].Text())
	switch from {
	case to:
		return fail("both encodings are %s: name two different ones", value.Quote(from))
	case "hex":
		s = bareHex(s)
	case "base64":
		s = bareBase64(s)
	}
	b, err := textToBytes(s, from)
	if err != nil {
		return row.Value{}, err
	}
	return bytesToText(b, to)
}

func bareHex(s string) string {
	if digits, ok := strings.CutPrefix(s, "0x"); ok {
		return "0"[:len(digits)%2] + digits
	}
	if len(s) >= 3 && strings.EqualFold(s[:2], "X'") && s[len(s)-1] == '\'' {
		return s[2 : len(s)-1]
	}
	return s
}

// bareBase64 keeps the digits of either alphabet, up to any padding and as far as they fill bytes.
func bareBase64(s string) string {
	s, _, _ = strings.Cut(s, "=")
	s = strings.Map(func(r rune) rune {
		switch {
		case r == '-':
			return '+'
		case r == '_':
			return '/'
		case r == '+' || r == '/' || isAlphanumeric(r):
			return r
		}
		return -1
	}, s)
	if len(s)%4 == 1 {
		return s[:len(s)-1]
	}
	return s
}

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
