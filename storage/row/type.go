// Package row holds SQL types, values and their stored encoding.
//
// A Value is 24 bytes and allocates nothing for scalars. Strings and bytes are
// views: they borrow the buffer that they were decoded from, and are valid for as
// long as that buffer is. Nobody changes a value in place; Clone makes one that
// owns its memory.
package row

import (
	"fmt"
	"slices"
	"strings"
)

// Kind names a SQL type without its parameters. The numbers are stored on disk.
type Kind uint8

// The kinds. Numeric kinds are in the order in which they widen.
const (
	Null Kind = iota // the type of a bare NULL, and the kind of every null value
	Boolean
	Int
	BigInt
	Decimal
	Double
	String
	Bytes
	Timestamp // epoch milliseconds
	Date      // epoch days
	Time      // milliseconds of the day
	Array
	Map
	Struct
)

// String returns the kind's name as ksqlDB prints it.
func (k Kind) String() string {
	return [...]string{
		"NULL", "BOOLEAN", "INTEGER", "BIGINT", "DECIMAL", "DOUBLE", "STRING",
		"BYTES", "TIMESTAMP", "DATE", "TIME", "ARRAY", "MAP", "STRUCT",
	}[k]
}

// Numeric reports whether k is INT, BIGINT, DECIMAL or DOUBLE.
func (k Kind) Numeric() bool { return Int <= k && k <= Double }

// Temporal reports whether k is TIMESTAMP, DATE or TIME.
func (k Kind) Temporal() bool { return Timestamp <= k && k <= Time }

// Container reports whether k is ARRAY, MAP or STRUCT.
func (k Kind) Container() bool { return k >= Array }

// Sized reports whether values of this kind may be of any size.
func (k Kind) Sized() bool { return k == String || k == Bytes || k.Container() }

// Type is a SQL type. Every type is nullable. A Type is never changed once built.
type Type struct {
	Kind             Kind
	Precision, Scale int     // DECIMAL
	Key              *Type   // MAP
	Elem             *Type   // an ARRAY's element or a MAP's value
	Fields           []Field // STRUCT
}

// Field is a column or a member of a STRUCT. Name is exact: already folded, never quoted.
type Field struct {
	Name string
	Type Type
}

// Type returns the type of a kind that has no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// DecimalType returns DECIMAL(precision, scale).
func DecimalType(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayType returns ARRAY<elem>.
func ArrayType(elem Type) Type { return Type{Kind: Array, Elem: &elem} }

// MapType returns MAP<key, value>.
func MapType(key, value Type) Type { return Type{Kind: Map, Key: &key, Elem: &value} }

// StructType returns STRUCT<fields>.
func StructType(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Equal reports whether two types are identical, field names and order included.
func (t Type) Equal(u Type) bool {
	if t.Kind != u.Kind {
		return false
	}
	switch t.Kind {
	case Decimal:
		return t.Precision == u.Precision && t.Scale == u.Scale
	case Array:
		return t.Elem.Equal(*u.Elem)
	case Map:
		return t.Key.Equal(*u.Key) && t.Elem.Equal(*u.Elem)
	case Struct:
		return EqualFields(t.Fields, u.Fields)
	}
	return true
}

// EqualFields reports whether two lists have the same names and types in the same order.
func EqualFields(a, b []Field) bool {
	return slices.EqualFunc(a, b, func(f, g Field) bool { return f.Name == g.Name && f.Type.Equal(g.Type) })
}

// Contains reports whether t, or any type inside it, is of kind k.
func (t Type) Contains(k Kind) bool {
	return t.Kind == k ||
		t.Key != nil && t.Key.Contains(k) ||
		t.Elem != nil && t.Elem.Contains(k) ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(k) })
}

// FieldIndex returns the position of the field with exactly this name, or -1.
func FieldIndex(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
}

// String returns the type as ksqlDB prints it, which is also valid SQL.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	case Array:
		return fmt.Sprintf("ARRAY<%s>", t.Elem)
	case Map:
		return fmt.Sprintf("MAP<%s, %s>", t.Key, t.Elem)
	case Struct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.String()
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return t.Kind.String()
}

// String returns the back-quoted name and the type.
func (f Field) String() string {
	return "`" + strings.ReplaceAll(f.Name, "`", "``") + "` " + f.Type.String()
}
