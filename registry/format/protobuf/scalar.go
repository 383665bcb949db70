package protobuf

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// scalar converts between one value on the wire and a SQL value of type typ.
type scalar struct {
	typ    row.Type
	decode func(raw) (row.Value, error)
	// A number has toBits; a delimited value has appendBody.
	toBits     func(row.Value) (uint64, error)
	appendBody func(dst []byte, v row.Value) ([]byte, error)
	// unsigned marks 64 bits that a BIGINT holds as they are, so that half of them are negative.
	unsigned bool
}

func (f *wireField) isPrimitive() bool {
	return f.kind != protoreflect.MessageKind && f.kind != protoreflect.GroupKind
}

// primitive returns the codec for a built-in type or an enum, with Kafka Connect's types.
func primitive(t typeRef, checkUTF8 bool) *scalar {
	switch t.kind {
	case protoreflect.BoolKind:
		return number(row.Boolean, func(bits uint64) row.Value { return row.NewBool(bits != 0) },
			func(v row.Value) uint64 { return protowire.EncodeBool(v.Bool()) })
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return number(row.Int, func(bits uint64) row.Value { return row.NewInt(int32(bits)) }, plainBits)
	case protoreflect.Sint32Kind:
		return number(row.Int, func(bits uint64) row.Value { return row.NewInt(int32(protowire.DecodeZigZag(bits & math.MaxUint32))) }, zigZagBits)
	case protoreflect.Sint64Kind:
		return number(row.BigInt, func(bits uint64) row.Value { return row.NewBigInt(protowire.DecodeZigZag(bits)) }, zigZagBits)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		s := number(row.BigInt, func(bits uint64) row.Value { return row.NewBigInt(int64(uint32(bits))) }, nil)
		s.toBits = uint32Bits
		return s
	case protoreflect.FloatKind:
		s := number(row.Double, func(bits uint64) row.Value { return row.NewDouble(float64(math.Float32frombits(uint32(bits)))) }, nil)
		s.toBits = func(v row.Value) (uint64, error) {
			f, err := format.Float(v)
			return uint64(math.Float32bits(f)), err
		}
		return s
	case protoreflect.DoubleKind:
		return number(row.Double, func(bits uint64) row.Value { return row.NewDouble(math.Float64frombits(bits)) },
			func(v row.Value) uint64 { return math.Float64bits(v.Double()) })
	case protoreflect.EnumKind:
		return enumScalar(t.enum)
	case protoreflect.StringKind:
		return stringScalar(checkUTF8)
	case protoreflect.BytesKind:
		return &scalar{
			typ: row.Bytes.Type(), appendBody: appendText,
			decode: func(r raw) (row.Value, error) { return row.NewBytes(r.data), nil },
		}
	}
	s := number(row.BigInt, func(bits uint64) row.Value { return row.NewBigInt(int64(bits)) }, plainBits)
	s.unsigned = t.kind == protoreflect.Uint64Kind || t.kind == protoreflect.Fixed64Kind
	return s
}

func number(k row.Kind, decode func(uint64) row.Value, encode func(row.Value) uint64) *scalar {
	return &scalar{
		typ:    k.Type(),
		decode: func(r raw) (row.Value, error) { return decode(r.bits), nil },
		toBits: func(v row.Value) (uint64, error) { return encode(v), nil },
	}
}

func plainBits(v row.Value) uint64 { return uint64(v.Int()) }

func zigZagBits(v row.Value) uint64 { return protowire.EncodeZigZag(v.Int()) }

func uint32Bits(v row.Value) (uint64, error) {
	if v.Int() < 0 || v.Int() > math.MaxUint32 {
		return 0, fmt.Errorf("%d is out of range for an unsigned field of 32 bits", v.Int())
	}
	return uint64(v.Int()), nil
}

func appendText(dst []byte, v row.Value) ([]byte, error) { return append(dst, v.Text()...), nil }

func stringScalar(checkUTF8 bool) *scalar {
	return &scalar{typ: row.String.Type(), appendBody: appendText, decode: func(r raw) (row.Value, error) {
		if !checkUTF8 {
			return format.Text(r.data), nil
		}
		if !utf8.Valid(r.data) {
			return row.Value{}, errors.New("the string is not UTF-8")
		}
		return row.ViewString(r.data), nil
	}}
}

// enumScalar reads a number that has no name as Java's Protobuf names it, and writes that back.
func enumScalar(e *enum) *scalar {
	unknown := "UNKNOWN_ENUM_VALUE_" + e.name + "_"
	names, numbers := e.tables()
	return &scalar{
		typ: row.String.Type(),
		decode: func(r raw) (row.Value, error) {
			if name, ok := names[int32(r.bits)]; ok {
				return row.NewString(name), nil
			}
			return row.NewString(unknown + strconv.Itoa(int(int32(r.bits)))), nil
		},
		toBits: func(v row.Value) (uint64, error) {
			if n, ok := numbers[v.Text()]; ok {
				return uint64(n), nil
			}
			n, err := strconv.ParseInt(strings.TrimPrefix(v.Text(), unknown), 10, 32)
			if err != nil {
				return 0, fmt.Errorf("enum %s has no value %s", e.fullName, format.Excerpt(v.Bytes()))
			}
			return uint64(n), nil
		},
	}
}

// tables returns the enum's values both ways. Of aliases, the first names the number.
func (e *enum) tables() (names map[int32]string, numbers map[string]int32) {
	e.tabulate.Do(func() {
		e.names, e.numbers = map[int32]string{}, map[string]int32{}
		for _, v := range slices.Backward(e.values) {
			e.names[v.number], e.numbers[v.name] = v.name, v.number
		}
	})
	return e.names, e.numbers
}

// parse reads the text of a map key, or of a number in JSON.
func (s *scalar) parse(text []byte) (row.Value, error) {
	if s.unsigned {
		if n, err := strconv.ParseUint(string(text), 10, 64); err == nil {
			return row.NewBigInt(int64(n)), nil
		}
	}
	return format.ParseScalar(&s.typ, text)
}

// appendText is the reverse of parse.
func (s *scalar) appendText(dst []byte, v row.Value) []byte {
	if s.unsigned {
		return strconv.AppendUint(dst, uint64(v.Int()), 10)
	}
	return format.AppendScalar(dst, v)
}
