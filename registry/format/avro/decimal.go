package avro

import (
	"errors"
	"fmt"
	"math/big"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	hamba "github.com/hamba/avro/v2"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// A decimal is its unscaled digits in big-endian two's complement.
const (
	maxDecimalBytes = 1024
	maxDecimalScale = 1 << 14 // above what PostgreSQL allows
)

func (c *cursor) decimal(n *node) row.Value {
	b := c.blob(n)
	switch {
	case len(b) == 0:
		c.fail(errors.New("a decimal has no bytes"))
		return row.Value{}
	case len(b) > maxDecimalBytes:
		c.fail(fmt.Errorf("a decimal has more than %d bytes", maxDecimalBytes))
		return row.Value{}
	}
	// Leading bytes that only repeat the sign are common in a fixed.
	for len(b) > 8 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	if len(b) <= 8 {
		unscaled := int64(int8(b[0]))
		for _, next := range b[1:] {
			unscaled = unscaled<<8 | int64(next)
		}
		return row.NewUnscaled(unscaled, n.logical.scale)
	}
	unscaled := new(big.Int).SetBytes(b)
	if b[0] >= 0x80 {
		unscaled.Sub(unscaled, powerOf256(len(b)))
	}
	return row.NewDecimal(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), int32(-n.logical.scale)))
}

func powerOf256(exponent int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*exponent)) }

func writeDecimal(out *hamba.Writer, n *node, v row.Value) error {
	v, err := format.FitDecimal(v, n.scalarType())
	if err != nil {
		return err
	}
	var buf [8]byte
	b := twosComplement(buf[:0], v)
	if n.kind == bytesKind {
		out.WriteBytes(b)
		return nil
	}
	if len(b) > n.size || n.size > maxDecimalBytes {
		return fmt.Errorf("the number does not fit the %d bytes of %s", n.size, n)
	}
	for range n.size - len(b) {
		writeRaw(out, []byte{byte(int8(b[0]) >> 7)})
	}
	writeRaw(out, b)
	return nil
}

// twosComplement appends a decimal's unscaled digits in as few bytes as hold them.
func twosComplement(dst []byte, v row.Value) []byte {
	if unscaled, small := v.Unscaled(); small {
		for i := bits.Len64(uint64(unscaled^unscaled>>63)) / 8; i >= 0; i-- {
			dst = append(dst, byte(unscaled>>(8*i)))
		}
		return dst
	}
	d := v.Decimal(new(apd.Decimal))
	unscaled := d.Coeff.MathBigInt()
	if !d.Negative {
		return unscaled.FillBytes(make([]byte, unscaled.BitLen()/8+1))
	}
	size := new(big.Int).Sub(unscaled, big.NewInt(1)).BitLen()/8 + 1
	return new(big.Int).Sub(powerOf256(size), unscaled).FillBytes(make([]byte, size))
}
