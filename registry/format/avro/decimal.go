package avro

import (
	"errors"
	"fmt"

	hamba "github.com/hamba/avro/v2"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const maxDecimalScale = 1 << 14 // above what PostgreSQL allows

func (c *cursor) decimal(n *node) row.Value {
	b := c.blob(n)
	// Leading bytes that only repeat the sign are common in a fixed.
	for len(b) > 8 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	v, err := format.DecodeUnscaled(b, n.logical.scale)
	if len(b) == 0 {
		err = errors.New("a decimal has no bytes")
	}
	if err != nil {
		c.fail(err)
	}
	return v
}

func writeDecimal(out *hamba.Writer, n *node, v row.Value) error {
	v, err := format.FitDecimal(v, n.scalarType())
	if err != nil {
		return err
	}
	var buf [8]byte
	b := format.AppendUnscaled(buf[:0], v)
	if n.kind == bytesKind {
		out.WriteBytes(b)
		return nil
	}
	if len(b) > n.size || n.size > format.MaxNumberLength {
		return fmt.Errorf("the number does not fit the %d bytes of %s", n.size, n)
	}
	for range n.size - len(b) {
		writeRaw(out, []byte{byte(int8(b[0]) >> 7)})
	}
	writeRaw(out, b)
	return nil
}
