package value

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/cockroachdb/apd/v3"
)

// Each operation first tries the digits as an int64, and then as a big.Int.

// ErrDivisionByZero is the error of an integer or DECIMAL division by zero.
var ErrDivisionByZero = errors.New("division by zero")

// Rounding says which way a dropped fraction goes.
type Rounding uint8

// The ways to round.
const (
	HalfUp      Rounding = iota // to the nearest; ties away from zero
	HalfCeiling                 // to the nearest; ties toward positive infinity
	Down                        // toward zero
	Ceiling
	Floor
	halfDown // to the nearest; ties toward zero
)

// away reports whether a quotient moves away from zero, given how its
// non-zero remainder compares with half of the divisor.
func (r Rounding) away(negative bool, half int) bool {
	switch r {
	case HalfUp:
		return half >= 0
	case halfDown:
		return half > 0
	case HalfCeiling:
		return half > 0 || half == 0 && !negative
	case Ceiling:
		return !negative
	case Floor:
		return negative
	}
	return false
}

const int64Digits = 18

func pow10(n int) int64 { return int64(math.Pow10(n)) }

func bigPow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

func multiply64(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// smallAt returns v's digits at a scale that is not below its own, if they fit.
func smallAt(v row.Value, scale int) (int64, bool) {
	n, ok := v.Unscaled()
	shift := scale - v.Scale()
	if !ok || shift > int64Digits {
		return 0, false
	}
	return multiply64(n, pow10(shift))
}

// bigAt returns v's digits at a scale that is not below its own.
func bigAt(v row.Value, scale int) *big.Int {
	var d apd.Decimal
	n := v.Decimal(&d).Coeff.MathBigInt()
	if d.Negative {
		n.Neg(n)
	}
	return n.Mul(n, bigPow10(scale-v.Scale()))
}

func fromBig(n *big.Int, scale int) row.Value {
	return row.NewDecimal(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), int32(-scale)))
}

func smallPair(a, b row.Value) (x, y int64, scale int, ok bool) {
	scale = max(a.Scale(), b.Scale())
	x, okA := smallAt(a, scale)
	y, okB := smallAt(b, scale)
	return x, y, scale, okA && okB
}

// CompareDecimals orders two DECIMALs by value.
func CompareDecimals(a, b row.Value) int {
	if x, y, _, ok := smallPair(a, b); ok {
		return cmp.Compare(x, y)
	}
	var x, y apd.Decimal
	return a.Decimal(&x).Cmp(b.Decimal(&y))
}

// DecimalSign returns -1, 0 or 1.
func DecimalSign(v row.Value) int { return CompareDecimals(v, row.NewUnscaled(0, v.Scale())) }

// NegateDecimal returns -v.
func NegateDecimal(v row.Value) row.Value { return MultiplyDecimals(v, row.NewUnscaled(-1, 0)) }

// AddDecimals returns a + b at the larger of their scales.
func AddDecimals(a, b row.Value) row.Value {
	x, y, scale, ok := smallPair(a, b)
	if sum := x + y; ok && (sum > x) == (y > 0) {
		return row.NewUnscaled(sum, scale)
	}
	sum := bigAt(a, scale)
	return fromBig(sum.Add(sum, bigAt(b, scale)), scale)
}

// MultiplyDecimals returns a × b at the sum of their scales.
func MultiplyDecimals(a, b row.Value) row.Value {
	scale := a.Scale() + b.Scale()
	x, okA := a.Unscaled()
	y, okB := b.Unscaled()
	if product, ok := multiply64(x, y); ok && okA && okB {
		return row.NewUnscaled(product, scale)
	}
	product := bigAt(a, a.Scale())
	return fromBig(product.Mul(product, bigAt(b, b.Scale())), scale)
}

// DecimalRemainder returns a % b, which has a's sign. b is not zero.
func DecimalRemainder(a, b row.Value) row.Value {
	x, y, scale, ok := smallPair(a, b)
	if ok {
		return row.NewUnscaled(x%y, scale)
	}
	rest := bigAt(a, scale)
	return fromBig(rest.Rem(rest, bigAt(b, scale)), scale)
}

// DivideDecimals returns a ÷ b at the given scale, and whether that is exact. b is not zero.
func DivideDecimals(a, b row.Value, scale int, r Rounding) (quotient row.Value, exact bool) {
	divisorScale := max(b.Scale(), a.Scale()-scale)
	x, okA := smallAt(a, divisorScale+scale)
	y, okB := smallAt(b, divisorScale)
	if okA && okB {
		q, rest, negative := x/y, magnitude(x%y), (x < 0) != (y < 0)
		if rest != 0 && r.away(negative, cmp.Compare(2*rest, magnitude(y))) {
			q += int64(cmp.Compare(x, 0) * cmp.Compare(y, 0))
		}
		return row.NewUnscaled(q, scale), rest == 0
	}
	dividend, divisor := bigAt(a, divisorScale+scale), bigAt(b, divisorScale)
	sign := dividend.Sign() * divisor.Sign()
	q, rest := dividend.QuoRem(dividend, divisor, new(big.Int))
	exact = rest.Sign() == 0
	if !exact && r.away(sign < 0, rest.Lsh(rest, 1).CmpAbs(divisor)) {
		q.Add(q, big.NewInt(int64(sign)))
	}
	return fromBig(q, scale), exact
}

// Rescale returns v at another scale, which may be negative.
func Rescale(v row.Value, scale int, r Rounding) row.Value {
	if v.Scale() == scale {
		return v
	}
	rescaled, _ := DivideDecimals(v, row.NewUnscaled(1, 0), scale, r)
	return rescaled
}

// RoundDecimal rounds v to a number of places and keeps its scale.
func RoundDecimal(v row.Value, places int, r Rounding) row.Value {
	if places >= v.Scale() {
		return v
	}
	// Every place further left gives zero too, and at a cost that grows with its distance.
	places = max(places, -max(integerDigits(v), 0)-1)
	return Rescale(Rescale(v, places, r), v.Scale(), r)
}

// integerDigits returns n where 10^(n-1) <= |v| < 10^n. For zero it is minus the scale.
func integerDigits(v row.Value) int {
	if n, ok := v.Unscaled(); ok {
		digits := 0
		for ; n != 0; n /= 10 {
			digits++
		}
		return digits - v.Scale()
	}
	var d apd.Decimal
	return int(v.Decimal(&d).NumDigits()) - v.Scale()
}

// CheckRange returns an error if v has more integer digits than t holds.
func CheckRange(v row.Value, t row.Type) error {
	if integerDigits(v) > t.Precision-t.Scale && DecimalSign(v) != 0 {
		var d apd.Decimal
		return fmt.Errorf("%s is too large for %s: cast to a DECIMAL with more precision", v.Decimal(&d).String(), t)
	}
	return nil
}

// castDecimal checks the range and then rounds, so 9.99 as DECIMAL(2,1) is 10.0, as in ksqlDB.
func castDecimal(v row.Value, t row.Type) (row.Value, error) {
	if err := CheckRange(v, t); err != nil {
		return row.Value{}, err
	}
	if integerDigits(v) < -t.Scale {
		return row.NewUnscaled(0, t.Scale), nil
	}
	return Rescale(v, t.Scale, HalfUp), nil
}

// DecimalToDouble returns the nearest DOUBLE.
func DecimalToDouble(v row.Value) float64 {
	// Both operands are exact here, so the quotient is rounded once.
	if n, ok := v.Unscaled(); ok && magnitude(n) < 1<<53 && 0 <= v.Scale() && v.Scale() <= 22 {
		return float64(n) / math.Pow10(v.Scale())
	}
	var d apd.Decimal
	f, _ := v.Decimal(&d).Float64() // out of range gives an infinity, as in Java
	return f
}

// decimalToLong truncates v and keeps its low 64 bits.
func decimalToLong(v row.Value) int64 {
	whole := Rescale(v, 0, Down)
	if n, ok := whole.Unscaled(); ok {
		return n
	}
	n := bigAt(whole, 0)
	return int64(n.And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

// DoubleDigits returns f rounded to a number of significant digits, or with -1 as it prints.
func DoubleDigits(f float64, significant int) (row.Value, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return row.Value{}, fmt.Errorf("%s is not a decimal number", row.AppendDouble(nil, f))
	}
	var buf [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], math.Abs(f), 'e', max(significant-1, -1), 64), []byte("e"))
	fraction := bytes.TrimRight(mantissa[min(2, len(mantissa)):], "0")
	digits := append(mantissa[:1], fraction...)
	power, _ := strconv.Atoi(string(exponent))
	var v row.Value
	if len(digits) <= int64Digits {
		n, _ := strconv.ParseInt(string(digits), 10, 64)
		v = row.NewUnscaled(n, len(fraction)-power)
	} else {
		n, _ := new(big.Int).SetString(string(digits), 10)
		v = fromBig(n, len(fraction)-power)
	}
	if f < 0 {
		v = NegateDecimal(v)
	}
	return v, nil
}

// doubleToDecimal rounds f's exact binary value to t's precision, and then casts that.
func doubleToDecimal(f float64, t row.Type) (row.Value, error) {
	v, err := DoubleDigits(f, t.Precision+1)
	if err != nil {
		return v, err
	}
	scale := t.Precision - integerDigits(v)
	if v.Scale() <= scale {
		return castDecimal(v, t)
	}
	if !Equal(Rescale(v, scale, HalfUp), Rescale(v, scale, halfDown)) {
		const everyDigit = 767 // settles whether it only looked like a tie
		v, _ = DoubleDigits(f, everyDigit)
	}
	return castDecimal(Rescale(v, scale, HalfUp), t)
}

// AsDecimalType returns the DECIMAL type that holds every value of an INT, BIGINT or DECIMAL type.
func AsDecimalType(t row.Type) row.Type {
	switch t.Kind {
	case row.Int:
		return row.DecimalType(10, 0)
	case row.BigInt:
		return row.DecimalType(19, 0)
	}
	return t
}

// WiderNumber returns the narrowest type that holds the values of two numeric types.
func WiderNumber(a, b row.Type) row.Type {
	if kind := max(a.Kind, b.Kind); kind != row.Decimal {
		return kind.Type()
	}
	a, b = AsDecimalType(a), AsDecimalType(b)
	scale := max(a.Scale, b.Scale)
	return row.DecimalType(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, scale)
}

// DecimalTypeOf returns the type of a DECIMAL literal: 1.50 is DECIMAL(3,2) and 0.05 is DECIMAL(3,2).
func DecimalTypeOf(v row.Value) row.Type {
	scale := max(v.Scale(), 0)
	return row.DecimalType(max(integerDigits(v), 1)+scale, scale)
}
