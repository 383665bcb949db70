package protobuf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// raw is one value as it is on the wire: a number, or delimited bytes.
type raw struct {
	bits uint64
	data []byte
}

// sighting says where scan met a field. Holding no pointers, it is cheap to clear.
type sighting struct {
	bits     uint64 // the last value or, if that is delimited, its length
	from, to int32  // from the first tag to the end of the last value
	count    int32
}

// scan walks a message once and notes where each field is. seen has a place for
// each field and then for each oneof, all zero.
func (l *layout) scan(data []byte, seen []sighting) error {
	if len(data) > math.MaxInt32 {
		return errors.New("the message is larger than Protobuf's limit of 2 GiB")
	}
	for at := 0; at < len(data); {
		number, wire, value, size := nextField(data[at:])
		if size < 0 {
			return fmt.Errorf("message %s, byte %d: %w", l.name, at, wireError(size))
		}
		start := at
		at += size
		f := l.field(number)
		if f == nil {
			continue
		}
		if wire != f.wire && !(f.repeated && wire == protowire.BytesType && isNumeric(f.kind)) {
			return format.InField(f.name, fmt.Errorf("field %d has wire type %d, which is not that of %s", number, wire, f.kind))
		}
		if f.oneof >= 0 {
			// The last member to appear displaces the one before.
			chosen := &seen[len(l.fields)+f.oneof]
			if chosen.count > 0 && int(chosen.bits) != f.index {
				seen[chosen.bits] = sighting{}
			}
			chosen.bits, chosen.count = uint64(f.index), 1
		}
		s := &seen[f.index]
		if s.count == 0 {
			s.from = int32(start)
		}
		s.bits, s.to = value.bits, int32(at)
		s.count++
	}
	for _, f := range l.required {
		if seen[f.index].count == 0 {
			return fmt.Errorf("message %s lacks its required field %s", l.name, f.name)
		}
	}
	return nil
}

// malformed is a negative size beside those of protowire.
const malformed = -100

func wireError(size int) error {
	if errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF) {
		return errors.New("the data ends inside a field")
	}
	return errors.New("not a Protobuf field")
}

// nextField reads a tag and its value. A negative size is an error.
func nextField(data []byte) (number protowire.Number, wire protowire.Type, value raw, size int) {
	number, wire, tagSize := protowire.ConsumeTag(data)
	if tagSize < 0 {
		return 0, 0, raw{}, tagSize
	}
	if !number.IsValid() {
		return 0, 0, raw{}, malformed
	}
	if value, size = nextValue(number, wire, data[tagSize:]); size < 0 {
		return 0, 0, raw{}, size
	}
	return number, wire, value, tagSize + size
}

func nextValue(number protowire.Number, wire protowire.Type, data []byte) (value raw, size int) {
	switch wire {
	case protowire.VarintType:
		value.bits, size = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		value.data, size = protowire.ConsumeBytes(data)
		value.bits = uint64(len(value.data))
	case protowire.Fixed64Type:
		value.bits, size = protowire.ConsumeFixed64(data)
	case protowire.Fixed32Type:
		var bits uint32
		bits, size = protowire.ConsumeFixed32(data)
		value.bits = uint64(bits)
	case protowire.StartGroupType:
		value.data, size = protowire.ConsumeGroup(number, data)
	default:
		size = malformed
	}
	return value, size
}

// single returns the value of a field that is not repeated: the last, or for a
// message all its parts joined, which merges them.
func (f *wireField) single(data []byte, s sighting) raw {
	switch {
	case f.wire == protowire.StartGroupType, s.count > 1 && !f.isPrimitive():
		var joined []byte
		for part := f.values(data, s); part.next(); {
			joined = append(joined, part.value.data...)
		}
		return raw{data: joined}
	case f.wire == protowire.BytesType:
		return raw{data: data[int(s.to)-int(s.bits) : s.to]}
	}
	return raw{bits: s.bits}
}

// cursor walks the values of one field, packed or not, in a message that has been scanned.
type cursor struct {
	field        *wireField
	rest, packed []byte
	value        raw
	err          error
}

func (f *wireField) values(data []byte, s sighting) cursor {
	return cursor{field: f, rest: data[s.from:s.to]}
}

func (c *cursor) next() bool {
	for len(c.packed) == 0 {
		if len(c.rest) == 0 {
			return false
		}
		number, wire, value, size := nextField(c.rest)
		c.rest = c.rest[size:]
		if number != c.field.number {
			continue
		}
		if wire == c.field.wire {
			c.value = value
			return true
		}
		c.packed = value.data
	}
	value, size := nextValue(c.field.number, c.field.wire, c.packed)
	if size < 0 {
		c.err = wireError(size)
		return false
	}
	c.value, c.packed = value, c.packed[size:]
	return true
}

// appendBits appends a number, less its tag.
func appendBits(dst []byte, wire protowire.Type, bits uint64) []byte {
	switch wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(bits))
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, bits)
	}
	return protowire.AppendVarint(dst, bits)
}

// beginDelimited appends a tag and room for a length, which endDelimited fills in.
func beginDelimited(dst []byte, number protowire.Number) (out []byte, start int) {
	dst = append(protowire.AppendTag(dst, number, protowire.BytesType), 0)
	return dst, len(dst)
}

func endDelimited(dst []byte, start int) []byte {
	length := uint64(len(dst) - start)
	if more := protowire.SizeVarint(length) - 1; more > 0 {
		var room [maxVarintBytes]byte
		dst = slices.Insert(dst, start, room[:more]...)
	}
	protowire.AppendVarint(dst[:start-1], length)
	return dst
}

const maxVarintBytes = 10
