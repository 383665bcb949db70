package value_test

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf16"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func rational(v row.Value) *big.Rat {
	r, _ := new(big.Rat).SetString(string(row.AppendDecimal(nil, v)))
	return r
}

// randomDecimal favours digits near the ends of an int64, where the quick path hands over.
func randomDecimal(t *testing.T, random *rand.Rand) row.Value {
	digits := new(big.Int).Lsh(big.NewInt(1), []uint{0, 4, 31, 62, 63, 64, 100}[random.IntN(7)])
	digits.Add(digits, big.NewInt(random.Int64N(7)-3))
	if random.IntN(2) == 0 {
		digits.Neg(digits)
	}
	v, err := value.ParseDecimal(digits.String() + []string{"", "e-1", "e-2", "e-19"}[random.IntN(4)])
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestDecimalsAgreeWithRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		a, b := randomDecimal(t, random), randomDecimal(t, random)
		x, y := rational(a), rational(b)
		check := func(operation string, got row.Value, want *big.Rat) {
			if rational(got).Cmp(want) != 0 {
				t.Fatalf("%s of %s and %s: got %s, want %s", operation, x, y, rational(got), want)
			}
		}
		check("sum", value.AddDecimals(a, b), new(big.Rat).Add(x, y))
		check("product", value.MultiplyDecimals(a, b), new(big.Rat).Mul(x, y))
		check("negation", value.NegateDecimal(a), new(big.Rat).Neg(x))
		if nearest, _ := x.Float64(); value.DecimalToDouble(a) != nearest || value.CompareDecimals(a, b) != x.Cmp(y) {
			t.Fatalf("%s and %s: wrong order or wrong double", x, y)
		}
		if y.Sign() == 0 {
			continue
		}
		ratio, scale := new(big.Rat).Quo(x, y), random.IntN(8)
		rounded, _ := new(big.Rat).SetString(ratio.FloatString(scale))
		quotient, exact := value.DivideDecimals(a, b, scale, value.HalfUp)
		check("quotient", quotient, rounded)
		if exact != (rounded.Cmp(ratio) == 0) || quotient.Scale() != scale {
			t.Fatalf("%s / %s: exact is %t at scale %d", x, y, exact, quotient.Scale())
		}
		whole := new(big.Rat).SetInt(new(big.Int).Quo(ratio.Num(), ratio.Denom()))
		check("remainder", value.DecimalRemainder(a, b), whole.Sub(x, whole.Mul(whole, y)))
	}
}

func TestStringsSortByUTF16Units(t *testing.T) {
	texts := []string{"", "a", "ab", "é", "\uD7FF", "\uE000", "\uFFFD", "\uFFFDa", "🌊", "🌋", "\U0010FFFF"}
	for _, a := range texts {
		for _, b := range texts {
			if got, want := value.CompareStrings(a, b), slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b))); got != want {
				t.Errorf("%q against %q: got %d, want %d", a, b, got, want)
			}
		}
	}
}
