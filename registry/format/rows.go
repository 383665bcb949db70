package format

import (
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// GeneratedNamespace is the namespace of the Avro records that ksqlDB generates.
const GeneratedNamespace = "io.confluent.ksql.avro_schemas"

// Shape says how SQL columns lie in a datum.
type Shape struct {
	Columns []row.Field
	// Wrapped columns are the fields of a record. Otherwise the one column is the datum.
	Wrapped bool
	// FullName names the record or message. If empty, it is the language's default.
	FullName string
	// Nullable is how Protobuf keeps nulls: "OPTIONAL", "WRAPPER", or "" for not at all.
	Nullable string
	// NoIndexes leaves out Protobuf's message indexes, as PROTOBUF_NOSR does.
	NoIndexes bool
}

// RowLanguage is a Language whose data can be read and written as SQL rows.
// Its Parse returns a RowSchema.
type RowLanguage interface {
	Language
	// Generate returns the text of the schema that ksqlDB makes for these columns,
	// or why the language cannot hold them.
	Generate(shape Shape) (string, error)
}

// RowSchema is a Schema with codecs. A payload is all that follows the schema id,
// so Protobuf's begins with its message indexes.
type RowSchema interface {
	Schema
	// Type returns the SQL type of a datum, or of the Protobuf message with this name.
	// Field names keep their case, and fields of unsupported types are left out.
	Type(fullName string) (row.Type, error)
	// NewReader reads what this schema wrote as shape's columns. Column i goes to
	// dst[slots[i]]; one whose slot is -1 is checked, but not built.
	NewReader(shape Shape, slots []int) (Reader, error)
	// NewWriter writes shape's columns in this schema, which need not be the generated
	// one. A field that has no column gets its default or null; a column that has no
	// field is an error.
	NewWriter(shape Shape) (Writer, error)
	// FromJSON appends the payload for a datum that is given as plain JSON. DECIMAL is a
	// number or a string, bytes are base64, and times are epoch numbers.
	FromJSON(dst, text []byte, opts JSONOptions) ([]byte, error)
	// ToJSON appends a payload as compact JSON, in the form that FromJSON reads.
	ToJSON(dst, payload []byte, opts JSONOptions) ([]byte, error)
}

// Reader turns payloads into rows. It is not safe for concurrent use.
type Reader interface {
	// Read sets every slot that it has. null means a datum that is null as a whole.
	// Strings and bytes may borrow payload, but nothing that the next Read changes.
	Read(dst row.Row, payload []byte) (null bool, err error)
}

// Writer turns rows into payloads. It is not safe for concurrent use.
type Writer interface {
	// Append appends the payload for one value per column. It is never given a bare null.
	Append(dst []byte, values row.Row) ([]byte, error)
}

// JSONOptions adjust FromJSON and ToJSON.
type JSONOptions struct {
	FullName  string // the Protobuf message to write, and to read where there are no indexes
	NoIndexes bool   // as in Shape
	// AsConnect follows Kafka Connect's data model, as ksqlDB's test cases do: unknown
	// fields are dropped instead of refused, and a union of several types is an object
	// with one field for each.
	AsConnect bool
}

// MatchFields returns, for each of a datum's field names, the column that it fills, or -1.
// A column takes the field of exactly its name, or else one whose upper-cased name equals it.
func MatchFields(names []string, columns []row.Field) []int {
	free := make(map[string]int, len(columns))
	for i, column := range columns {
		free[column.Name] = i
	}
	take := func(name string) int {
		column, ok := free[name]
		if !ok {
			return -1
		}
		delete(free, name)
		return column
	}
	matches := make([]int, len(names))
	for i, name := range names {
		matches[i] = take(name)
	}
	for i, name := range names {
		if matches[i] < 0 {
			matches[i] = take(strings.ToUpper(name))
		}
	}
	return matches
}

// DistinctKeys drops from a map's entries (key, value, key, value) each key that came
// before, and gives its first entry the last value. The keys are strings.
func DistinctKeys(entries []row.Value) []row.Value {
	const mostScanned = 16 // entries; beyond this an index is cheaper
	var index map[string]int
	if len(entries) > 2*mostScanned {
		index = make(map[string]int, len(entries)/2)
	}
	kept := entries[:0]
	for i := 0; i < len(entries); i += 2 {
		key, value := entries[i], entries[i+1]
		at, seen := index[key.Text()]
		for j := 0; index == nil && !seen && j < len(kept); j += 2 {
			at, seen = j, kept[j].Text() == key.Text()
		}
		if seen {
			kept[at+1] = value
			continue
		}
		if index != nil {
			index[key.Text()] = len(kept)
		}
		kept = append(kept, key, value)
	}
	return kept
}

// Conversion turns a scalar that is not null into a value of a column's type.
type Conversion func(row.Value) (row.Value, error)

// Convert returns how a scalar that a schema gives as kind from is read as type to, or
// why it cannot be. The Conversion is nil where the value needs no change.
//
// Times count as their integers. Integers widen, but neither narrow nor become DOUBLE,
// and STRING takes any scalar but BYTES and DECIMAL.
func Convert(from row.Kind, to row.Type) (Conversion, error) {
	switch {
	case from == row.Decimal && to.Kind == row.Decimal:
		return func(v row.Value) (row.Value, error) { return FitDecimal(v, to) }, nil
	case from == to.Kind:
		return nil, nil
	case 0 < integerBits(from) && integerBits(from) <= integerBits(to.Kind):
		return func(v row.Value) (row.Value, error) { return row.NewInteger(to.Kind, v.Int()), nil }, nil
	case to.Kind == row.String && (integerBits(from) > 0 || from == row.Boolean || from == row.Double):
		return scalarText, nil
	}
	return nil, Mismatch(from.String(), to)
}

// Mismatch is the error for data that a column of type want cannot take.
func Mismatch(found string, want row.Type) error {
	return fmt.Errorf("found %s, which cannot be read as %s", found, want)
}

// FitDecimal returns v at t's scale, or an error if that would lose digits.
func FitDecimal(v row.Value, t row.Type) (row.Value, error) {
	fitted, ok := row.FitDecimal(v, t)
	if !ok {
		return row.Value{}, fmt.Errorf("the number has more digits, before or after the point, than %s holds", t)
	}
	return fitted, nil
}

func integerBits(k row.Kind) int {
	switch k {
	case row.Int, row.Date, row.Time:
		return 32
	case row.BigInt, row.Timestamp:
		return 64
	}
	return 0
}

func scalarText(v row.Value) (row.Value, error) { return row.ViewString(AppendScalar(nil, v)), nil }

// FieldError is an error at a place inside a datum.
type FieldError struct {
	Path string // such as ITEMS[2].PRICE
	Err  error
}

func (e *FieldError) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *FieldError) Unwrap() error { return e.Err }

// maxPathBytes keeps an error short, however deep the datum.
const maxPathBytes = 200

// InField puts a field's name at the front of err's path.
func InField(name string, err error) error {
	inner, ok := err.(*FieldError)
	switch {
	case !ok:
		return &FieldError{Path: name, Err: err}
	case len(inner.Path) > maxPathBytes:
		return &FieldError{Path: "…" + strings.TrimPrefix(inner.Path, "…"), Err: inner.Err}
	case strings.HasPrefix(inner.Path, "["):
		return &FieldError{Path: name + inner.Path, Err: inner.Err}
	}
	return &FieldError{Path: name + "." + inner.Path, Err: inner.Err}
}

// InItem puts an array index or a map key at the front of err's path.
func InItem(index any, err error) error { return InField(fmt.Sprintf("[%v]", index), err) }
