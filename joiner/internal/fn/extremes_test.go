package fn_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
)

// extremesOf returns awkward values of a parameter's type, as SQL. Every type variable is STRING.
func extremesOf(typ string) []string {
	switch typ {
	case "INT":
		return strings.Fields("0 1 -1 2 7 2147483647 -2147483648")
	case "BIGINT":
		return strings.Fields("4294967296 9223372036854775807 -9223372036854775808")
	case "DOUBLE":
		return strings.Fields("0e0 -1e0 0.5e0 1e308 -4.9e-324 1e0/0 0e0/0")
	case "DECIMAL":
		return strings.Fields("0.0 -0.5 9.99 -922337203685477580.8 123456789012345678901234567890.5")
	case "BOOLEAN":
		return strings.Fields("true false")
	case "UNIT":
		return strings.Fields("DAYS MILLISECONDS")
	case "BYTES":
		return []string{"TO_BYTES('', 'hex')", "TO_BYTES('ff', 'hex')", "TO_BYTES('80c3a900', 'hex')"}
	case "TIMESTAMP":
		return strings.Fields("FROM_UNIXTIME(-1) FROM_UNIXTIME(9223372036854775807) FROM_UNIXTIME(-9223372036854775808)")
	case "DATE":
		return strings.Fields("FROM_DAYS(0) FROM_DAYS(2147483647) FROM_DAYS(-2147483648)")
	case "TIME":
		return []string{"CAST('00:00' AS TIME)", "CAST('23:59:59.999' AS TIME)"}
	}
	if strings.HasPrefix(typ, "ARRAY") {
		return []string{"SLICE(ARRAY[''], 2, 1)", "ARRAY['a', NULL, 'a']"}
	}
	if strings.HasPrefix(typ, "MAP") {
		return []string{"MAP('a' := 'b', NULL := NULL)"}
	}
	return append(strings.Fields(`'' 'a' 'é🌊a' '🌊' '%' '\u' '\ud83c\' '$' '$[' '$["a\' '$.a[0]' '{"a":[1e9]}' '[' '(a)|' '[^' 'hex' 'utf8'
		'base64' '+1' 'UTC' 'Asia/Seoul' '-1' 'yyyy' 'GGGGGQQQuuuuDDDeYw' 'zzzzVVpHBA' 'S[' 'z' 'yM' '//:' 'a://[' '99999999999999999999'`), `' '`)
}

func TestNoArgumentPanics(t *testing.T) {
	b := exprtest.New(t)
	random := rand.New(rand.NewPCG(5, 6))
	for _, f := range b.Funcs.All() {
		if f.Kind == fn.Aggregating || f.Category == "LAMBDA" {
			continue
		}
		for _, o := range f.Overloads {
			for range 40 * len(o.Params) {
				args := make([]string, len(o.Params))
				for i, p := range o.Params {
					choices := extremesOf(p.Type.String())
					if args[i] = choices[random.IntN(len(choices))]; random.IntN(12) == 0 && p.Type.String() != "UNIT" {
						args[i] = "CASE WHEN false THEN " + args[i] + " END"
					}
				}
				sql := f.Name + "(" + strings.Join(args, ", ") + ")"
				if got := b.Outcome(sql); strings.Contains(got, " value of type ") {
					t.Errorf("%s gives %s", sql, got)
				}
			}
		}
	}
}
