package row

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"github.com/cockroachdb/apd/v3"
)

// A stored value is a tag and a payload. The tag is its Kind, or this one.
const wideDecimalTag = 0x40

// ErrCorrupt means that stored bytes are not what Append wrote.
var ErrCorrupt = errors.New("a stored row is corrupt")

// Append appends the stored form of each value. It needs no types to be read back.
func Append(dst []byte, r Row) []byte {
	for i := range r {
		v := &r[i]
		if v.kind == Decimal && v.ptr != nil {
			text := v.Decimal(new(apd.Decimal)).Text('e')
			dst = append(binary.AppendUvarint(append(dst, wideDecimalTag), uint64(len(text))), text...)
			continue
		}
		dst = append(dst, byte(v.kind))
		switch v.kind {
		case Null:
		case Double:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(v.bits))
		case Decimal:
			dst = binary.AppendVarint(binary.AppendVarint(dst, int64(v.scale)), v.bits)
		case String, Bytes:
			dst = append(binary.AppendUvarint(dst, uint64(v.bits)), v.Text()...)
		case Array, Map, Struct:
			dst = Append(binary.AppendUvarint(dst, uint64(v.bits)), v.Items())
		default:
			dst = binary.AppendVarint(dst, v.bits)
		}
	}
	return dst
}

// Decode fills dst from what Append wrote, and returns the bytes that follow.
// Strings and bytes in dst borrow src.
func Decode(dst Row, src []byte) (rest []byte, err error) { return decode(dst, src, 0) }

// maxStoredDepth is far above any type's depth; it keeps corrupt bytes off the stack.
const maxStoredDepth = 1000

func decode(dst Row, src []byte, depth int) (rest []byte, err error) {
	for i := range dst {
		if len(src) == 0 {
			return nil, ErrCorrupt
		}
		kind := Kind(src[0])
		src = src[1:]
		if kind == Null {
			dst[i] = Value{}
			continue
		}
		if kind == Double {
			if len(src) < 8 {
				return nil, ErrCorrupt
			}
			dst[i], src = Value{kind: Double, bits: int64(binary.LittleEndian.Uint64(src))}, src[8:]
			continue
		}
		n, size := binary.Uvarint(src)
		if size <= 0 {
			return nil, ErrCorrupt
		}
		src = src[size:]
		switch kind {
		case Boolean, Int, BigInt, Timestamp, Date, Time:
			dst[i] = Value{kind: kind, bits: unzigzag(n)}
		case String, Bytes:
			if n > uint64(len(src)) {
				return nil, ErrCorrupt
			}
			dst[i], src = viewBytes(kind, src[:n]), src[n:]
		case Decimal:
			unscaled, size := binary.Varint(src)
			if size <= 0 {
				return nil, ErrCorrupt
			}
			dst[i], src = NewUnscaled(unscaled, int(unzigzag(n))), src[size:]
		case wideDecimalTag:
			if n > uint64(len(src)) {
				return nil, ErrCorrupt
			}
			d, _, err := apd.NewFromString(string(src[:n]))
			if err != nil {
				return nil, ErrCorrupt
			}
			dst[i], src = NewDecimal(d), src[n:]
		case Array, Map, Struct:
			if n > uint64(len(src)) || depth > maxStoredDepth {
				return nil, ErrCorrupt
			}
			items := make(Row, n)
			if src, err = decode(items, src, depth+1); err != nil {
				return nil, err
			}
			dst[i] = container(kind, items)
		default:
			return nil, ErrCorrupt
		}
	}
	return src, nil
}

func unzigzag(n uint64) int64 { return int64(n>>1) ^ -int64(n&1) }

// AppendKey appends v as part of a state key. Two values of one type give the same
// bytes exactly when they are the same key. Integers, strings and bytes sort as their
// bytes do. A key cannot be decoded.
func AppendKey(dst []byte, v Value) []byte {
	if v.kind == Null {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch v.kind {
	case Boolean:
		return append(dst, byte(v.bits))
	case Int, Date, Time:
		return binary.BigEndian.AppendUint32(dst, uint32(v.bits)^1<<31)
	case Double:
		if math.IsNaN(v.Double()) {
			v = NewDouble(math.NaN())
		}
	case Decimal:
		var d apd.Decimal
		d.Reduce(v.Decimal(&d))
		return append(d.Append(dst, 'e'), 0)
	case String, Bytes:
		return appendTerminated(dst, v.Bytes())
	case Array, Map, Struct:
		for _, item := range v.Items() {
			dst = AppendKey(append(dst, 1), item)
		}
		return append(dst, 0)
	}
	return binary.BigEndian.AppendUint64(dst, uint64(v.bits)^1<<63)
}

// appendTerminated ends b with 00 01 and writes each 00 inside it as 00 FF.
func appendTerminated(dst, b []byte) []byte {
	for {
		zero := bytes.IndexByte(b, 0)
		if zero < 0 {
			return append(append(dst, b...), 0, 1)
		}
		dst, b = append(append(dst, b[:zero]...), 0, 0xFF), b[zero+1:]
	}
}
