package row

import (
	"math"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
)

// Row is a list of values. Whoever made it knows what each position means.
type Row []Value

// Value is one SQL value. The zero Value is NULL. Each accessor is for values of
// its own kind, and gives its zero result for any other. == compares addresses, not text.
//
// It must stay at four fields: with a fifth, the compiler no longer keeps one in registers.
type Value struct {
	ptr   unsafe.Pointer // text, items, or a decimal too large for bits
	bits  int64          // a number, or the length of what ptr points at
	scale int32
	kind  Kind
}

// NewBool returns a BOOLEAN.
func NewBool(b bool) Value {
	if b {
		return Value{kind: Boolean, bits: 1}
	}
	return Value{kind: Boolean}
}

// NewInt returns an INT.
func NewInt(n int32) Value { return Value{kind: Int, bits: int64(n)} }

// NewBigInt returns a BIGINT.
func NewBigInt(n int64) Value { return Value{kind: BigInt, bits: n} }

// NewInteger returns an INT, BIGINT, TIMESTAMP, DATE or TIME; n must be in that kind's range.
func NewInteger(k Kind, n int64) Value { return Value{kind: k, bits: n} }

// NewDouble returns a DOUBLE.
func NewDouble(f float64) Value { return Value{kind: Double, bits: int64(math.Float64bits(f))} }

// NewString returns a STRING.
func NewString(s string) Value {
	return Value{kind: String, ptr: unsafe.Pointer(unsafe.StringData(s)), bits: int64(len(s))}
}

// ViewString returns a STRING that borrows b, which holds UTF-8.
func ViewString(b []byte) Value { return viewBytes(String, b) }

// NewBytes returns a BYTES value that borrows b. A nil b is empty, not NULL.
func NewBytes(b []byte) Value { return viewBytes(Bytes, b) }

func viewBytes(k Kind, b []byte) Value {
	return Value{kind: k, ptr: unsafe.Pointer(unsafe.SliceData(b)), bits: int64(len(b))}
}

// NewUnscaled returns the DECIMAL unscaled × 10^-scale.
func NewUnscaled(unscaled int64, scale int) Value {
	return Value{kind: Decimal, bits: unscaled, scale: int32(scale)}
}

// NewDecimal returns a DECIMAL with d's digits and scale. d is finite, and is not kept.
func NewDecimal(d *apd.Decimal) Value {
	if d.Coeff.IsInt64() {
		unscaled := d.Coeff.Int64()
		if d.Negative {
			unscaled = -unscaled
		}
		return NewUnscaled(unscaled, int(-d.Exponent))
	}
	return Value{kind: Decimal, ptr: unsafe.Pointer(new(apd.Decimal).Set(d)), scale: -d.Exponent}
}

// NewArray returns an ARRAY that keeps items.
func NewArray(items []Value) Value { return container(Array, items) }

// NewMap returns a MAP that keeps entries: key, value, key, value. Keys are distinct.
func NewMap(entries []Value) Value { return container(Map, entries) }

// NewStruct returns a STRUCT that keeps fields, in the order of its type.
func NewStruct(fields []Value) Value { return container(Struct, fields) }

func container(k Kind, items []Value) Value {
	return Value{kind: k, ptr: unsafe.Pointer(unsafe.SliceData(items)), bits: int64(len(items))}
}

// Kind returns the value's kind, which is Null for a null of any type.
func (v Value) Kind() Kind { return v.kind }

// IsNull reports whether v is NULL.
func (v Value) IsNull() bool { return v.kind == Null }

// Bool returns a BOOLEAN.
func (v Value) Bool() bool { return v.kind == Boolean && v.bits != 0 }

// Int returns an INT, BIGINT, TIMESTAMP, DATE or TIME. It does not check the kind.
func (v Value) Int() int64 { return v.bits }

// Double returns a DOUBLE. It does not check the kind.
func (v Value) Double() float64 { return math.Float64frombits(uint64(v.bits)) }

// Text returns a STRING or BYTES without copying it.
func (v Value) Text() string {
	if v.kind != String && v.kind != Bytes {
		return ""
	}
	return unsafe.String((*byte)(v.ptr), v.bits)
}

// Bytes returns BYTES or a STRING without copying it. The caller must not write to it.
func (v Value) Bytes() []byte {
	if v.kind != String && v.kind != Bytes {
		return nil
	}
	return unsafe.Slice((*byte)(v.ptr), v.bits)
}

// Items returns an ARRAY's elements, a STRUCT's fields, or a MAP's keys and values in turn.
func (v Value) Items() []Value {
	if !v.kind.Container() {
		return nil
	}
	return unsafe.Slice((*Value)(v.ptr), v.bits)
}

// Scale returns a DECIMAL's scale.
func (v Value) Scale() int { return int(v.scale) }

// Unscaled returns a DECIMAL's digits, if they fit 64 bits.
func (v Value) Unscaled() (n int64, ok bool) { return v.bits, v.kind == Decimal && v.ptr == nil }

// Decimal sets d to a DECIMAL and returns d.
func (v Value) Decimal(d *apd.Decimal) *apd.Decimal {
	if v.kind == Decimal && v.ptr != nil {
		return d.Set((*apd.Decimal)(v.ptr))
	}
	return d.SetFinite(v.bits, -v.scale)
}

// Clone returns a value that borrows nothing.
func (v Value) Clone() Value {
	switch {
	case v.kind == String || v.kind == Bytes:
		return viewBytes(v.kind, []byte(v.Text()))
	case v.kind.Container():
		return container(v.kind, Row(v.Items()).Clone())
	}
	return v
}

// Clone returns a row that borrows nothing.
func (r Row) Clone() Row {
	out := make(Row, len(r))
	for i, v := range r {
		out[i] = v.Clone()
	}
	return out
}
