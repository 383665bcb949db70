package fn

import (
	"unicode"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const maskParams = " | upper? STRING, lower? STRING, digit? STRING, other? STRING -> STRING"

func maskFuncs() []Func {
	// part declares a function that masks the units from one position up to another.
	part := func(name, which, result string, bounds func(n, size int) (from, to int)) Func {
		return Func{
			Name:     name,
			Doc:      "Masks " + which + ", as MASK does.",
			Examples: []Example{{name + "('AB-12cd', 2)", result}},
			Overloads: scalar("text? STRING, n! INT"+maskParams, func(a row.Row) (row.Value, error) {
				n, size := int(a[1].Int()), length(a[0])
				if n < 0 {
					return fail("n is %d: it must not be negative", n)
				}
				from, to := bounds(min(n, size), size)
				return mask(a[0], from, to, a[2:])
			}),
		}
	}
	return []Func{
		{
			Name:     "MASK",
			Doc:      "Replaces upper-case letters with X, lower-case letters with x, digits with n and the rest with -, or with the four characters given. A NULL leaves its class as it is.",
			Examples: []Example{{`MASK('AB 12cd')`, `XX-nnxx`}, {`MASK('AB 12cd', '*', NULL, '#', NULL)`, `** ##cd`}},
			Overloads: scalar("text STRING"+maskParams, func(a row.Row) (row.Value, error) {
				return mask(a[0], 0, length(a[0]), a[1:])
			}),
		},
		part("MASK_LEFT", "the first n characters", "XX-12cd", func(n, _ int) (int, int) { return 0, n }),
		part("MASK_RIGHT", "the last n characters", "AB-12xx", func(n, size int) (int, int) { return size - n, size }),
		part("MASK_KEEP_LEFT", "all but the first n characters", "AB-nnxx", func(n, size int) (int, int) { return n, size }),
		part("MASK_KEEP_RIGHT", "all but the last n characters", "XX-nncd", func(n, size int) (int, int) { return 0, size - n }),
	}
}

func mask(s row.Value, from, to int, given row.Row) (row.Value, error) {
	const keep = -1
	masks := [...]int{'X', 'x', 'n', '-'}
	for i, m := range given {
		switch units := toUnits(m.Text()); {
		case m.IsNull():
			masks[i] = keep
		case len(units) == 1:
			masks[i] = int(units[0])
		default:
			return fail("the mask %s is not one character", value.Quote(m.Text()))
		}
	}
	if s.IsNull() {
		return null()
	}
	units := toUnits(s.Text())
	for i := from; i < to; i++ {
		m := masks[3]
		switch r := rune(units[i]); {
		case unicode.IsUpper(r):
			m = masks[0]
		case unicode.IsLower(r):
			m = masks[1]
		case unicode.IsDigit(r):
			m = masks[2]
		}
		if m != keep {
			units[i] = uint16(m)
		}
	}
	return text(fromUnits(units))
}
