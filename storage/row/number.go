package row

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

// AppendDouble appends f as Java prints it: 2.0, 0.001, 1.0E7, 1.0E-4, NaN, Infinity.
func AppendDouble(dst []byte, f float64) []byte {
	size := math.Abs(f)
	switch millionths := math.Floor(size*1e6 + 0.5); {
	case 1e-3 <= size && size < 1e7 && millionths/1e6 == size:
		// No two numbers of so few digits are one double, so these digits are the shortest.
		dst = appendScaled(dst, int64(math.Copysign(millionths, f)), 6)
		for dst[len(dst)-1] == '0' && dst[len(dst)-2] != '.' {
			dst = dst[:len(dst)-1]
		}
		return dst
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size == 0 || 1e-3 <= size && size < 1e7:
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buf [32]byte
	precision := -1
	if 1<<53 <= size && size < 1<<63 {
		// Java 17 prints these as integers, less the few last digits that carry nothing.
		_, bits := math.Frexp(size)
		precision = len(strconv.AppendInt(buf[:0], int64(size), 10)) - 1 - max(bits-55, 0)*3/10
	}
	digits, exponent, _ := bytes.Cut(strconv.AppendFloat(buf[:0], f, 'E', precision, 64), []byte("E"))
	if precision > 0 {
		digits = bytes.TrimSuffix(bytes.TrimRight(digits, "0"), []byte("."))
	}
	dst = append(dst, digits...)
	if bytes.IndexByte(digits, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	dst = append(dst, 'E')
	if exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
}

// AppendDecimal appends a DECIMAL at its own scale, with no exponent.
func AppendDecimal(dst []byte, v Value) []byte {
	if n, small := v.Unscaled(); small && v.Scale() > 0 {
		return appendScaled(dst, n, v.Scale())
	}
	var d apd.Decimal
	return v.Decimal(&d).Append(dst, 'f')
}

// appendScaled appends n × 10^-scale, with scale digits after the point.
func appendScaled(dst []byte, n int64, scale int) []byte {
	size := uint64(n)
	if n < 0 {
		dst, size = append(dst, '-'), -size
	}
	var buf [20]byte
	digits := strconv.AppendUint(buf[:0], size, 10)
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	dst = append(dst, "0."...)
	for range scale - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// FitDecimal returns a DECIMAL at t's scale. ok is false if that would round it,
// or if it has more digits than t holds.
func FitDecimal(v Value, t Type) (fitted Value, ok bool) {
	if n, small := v.Unscaled(); small && v.Scale() == t.Scale && n != math.MinInt64 {
		digits := 0
		for n = max(n, -n); n > 0; n /= 10 {
			digits++
		}
		return v, digits <= t.Precision
	}
	var d apd.Decimal
	if v.Decimal(&d).IsZero() {
		return NewUnscaled(0, t.Scale), true
	}
	// Checked first, so that 1e99999 costs nothing.
	if d.NumDigits()+int64(d.Exponent) > int64(t.Precision-t.Scale) {
		return Value{}, false
	}
	condition, err := apd.BaseContext.WithPrecision(uint32(t.Precision)).Quantize(&d, &d, int32(-t.Scale))
	if err != nil || condition.Inexact() || d.IsZero() {
		return Value{}, false
	}
	return NewDecimal(&d), true
}
