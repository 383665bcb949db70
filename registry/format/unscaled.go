package format

import (
	"errors"
	"math/big"
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// DecodeUnscaled returns the DECIMAL whose digits are b in big-endian two's complement,
// which is how Avro and Protobuf hold them.
func DecodeUnscaled(b []byte, scale int) (row.Value, error) {
	negative := len(b) > 0 && b[0] >= 0x80
	switch {
	case len(b) > MaxNumberLength:
		return row.Value{}, errors.New("the decimal has too many digits")
	case len(b) <= 8:
		var n int64
		if negative {
			n = -1
		}
		for _, c := range b {
			n = n<<8 | int64(c)
		}
		return row.NewUnscaled(n, scale), nil
	}
	n := new(big.Int).SetBytes(b)
	if negative {
		n.Sub(n, powerOf256(len(b)))
	}
	return row.NewDecimal(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), int32(-scale))), nil
}

// AppendUnscaled appends the fewest bytes that DecodeUnscaled reads as v's digits.
func AppendUnscaled(dst []byte, v row.Value) []byte {
	if n, ok := v.Unscaled(); ok {
		for shift := bits.Len64(uint64(n^n>>63)) / 8 * 8; shift >= 0; shift -= 8 {
			dst = append(dst, byte(n>>shift))
		}
		return dst
	}
	d := v.Decimal(new(apd.Decimal))
	n := d.Coeff.MathBigInt()
	size := n.BitLen()/8 + 1
	if d.Negative {
		size = new(big.Int).Sub(n, big.NewInt(1)).BitLen()/8 + 1
		n.Sub(powerOf256(size), n)
	}
	return append(dst, n.FillBytes(make([]byte, size))...)
}

func powerOf256(n int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*n)) }
