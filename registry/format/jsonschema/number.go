package jsonschema

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// numberOf returns a number exactly, and nil for any other value.
func numberOf(v *jsontree.Value) *apd.Decimal {
	if !v.Is(jx.Number) {
		return nil
	}
	d, _ := format.ParseDecimal([]byte(v.Text))
	return d
}

func isWhole(v *jsontree.Value) bool {
	d := numberOf(v)
	if d == nil {
		return false
	}
	d.Reduce(d)
	return d.Exponent >= 0
}

// appendAsJava respells a number as Java's BigDecimal does: 1e3 is 1E+3, and 2.50 stays.
func appendAsJava(dst []byte, literal string) []byte {
	d, err := format.ParseDecimal([]byte(literal))
	if err != nil {
		return append(dst, literal...)
	}
	d.Negative = d.Negative && !d.IsZero()
	return d.Append(dst, 'G')
}

// canonical returns a text that is the same for equal values.
func canonical(v *jsontree.Value) string {
	return jsontree.Style{Sorted: true, Number: func(dst []byte, literal string) []byte {
		if d, err := format.ParseDecimal([]byte(literal)); err == nil {
			d.Reduce(d)
			literal = d.String()
		}
		return appendAsJava(dst, literal)
	}}.Print(v)
}
