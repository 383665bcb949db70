package value

import (
	"math"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Conversion turns a value that is not NULL into one of another type.
type Conversion func(row.Value) (row.Value, error)

// Apply converts v, or passes on a NULL.
func (c Conversion) Apply(v row.Value) (row.Value, error) {
	if v.IsNull() {
		return v, nil
	}
	return c(v)
}

// Cast returns what CAST does between two types, or nil if there is no such cast.
func Cast(from, to row.Type) Conversion {
	switch {
	case from.Kind == row.Null || from.Equal(to):
		return func(v row.Value) (row.Value, error) { return v, nil }
	case to.Kind == row.String && from.Kind != row.Bytes:
		return func(v row.Value) (row.Value, error) { return row.ViewString(AppendText(nil, v, from)), nil }
	case from.Kind == row.String:
		if parse := parser(to); parse != nil {
			return func(v row.Value) (row.Value, error) { return parse(Trim(v.Text())) }
		}
	case from.Kind.Numeric() && to.Kind.Numeric():
		return castNumber(from.Kind, to)
	case from.Kind.Temporal():
		return castTemporal(from.Kind, to.Kind)
	case from.Kind.Container() && from.Kind == to.Kind:
		return Elementwise(from, to, Cast)
	}
	return nil
}

func parser(to row.Type) func(string) (row.Value, error) {
	temporal := func(parse func(string) (int64, error)) func(string) (row.Value, error) {
		return func(s string) (row.Value, error) {
			n, err := parse(s)
			if err != nil {
				return row.Value{}, err
			}
			return row.NewInteger(to.Kind, n), nil
		}
	}
	switch to.Kind {
	case row.Boolean:
		return func(s string) (row.Value, error) {
			b, _ := ParseBool(s)
			return row.NewBool(b), nil
		}
	case row.Int, row.BigInt:
		return func(s string) (row.Value, error) { return parseInteger(s, to.Kind) }
	case row.Double:
		return parseDouble
	case row.Decimal:
		return func(s string) (row.Value, error) {
			v, err := ParseDecimal(s)
			if err != nil {
				return v, err
			}
			return castDecimal(v, to)
		}
	case row.Bytes:
		return func(s string) (row.Value, error) {
			b, err := ParseBase64(s)
			if err != nil {
				return row.Value{}, err
			}
			return row.NewBytes(b), nil
		}
	case row.Timestamp:
		return temporal(ParseTimestamp)
	case row.Date:
		return temporal(ParseDate)
	case row.Time:
		return temporal(ParseTime)
	}
	return nil
}

func castNumber(from row.Kind, to row.Type) Conversion {
	switch {
	case to.Kind == row.Double && from == row.Decimal:
		return func(v row.Value) (row.Value, error) { return row.NewDouble(DecimalToDouble(v)), nil }
	case to.Kind == row.Double:
		return func(v row.Value) (row.Value, error) { return row.NewDouble(float64(v.Int())), nil }
	case to.Kind == row.Decimal && from == row.Double:
		return func(v row.Value) (row.Value, error) { return doubleToDecimal(v.Double(), to) }
	case to.Kind == row.Decimal && from == row.Decimal:
		return func(v row.Value) (row.Value, error) { return castDecimal(v, to) }
	case to.Kind == row.Decimal:
		return func(v row.Value) (row.Value, error) { return castDecimal(row.NewUnscaled(v.Int(), 0), to) }
	case from == row.Double && to.Kind == row.Int:
		return func(v row.Value) (row.Value, error) {
			return row.NewInt(int32(min(max(Saturate(v.Double()), math.MinInt32), math.MaxInt32))), nil
		}
	case from == row.Double:
		return func(v row.Value) (row.Value, error) { return row.NewBigInt(Saturate(v.Double())), nil }
	case from == row.Decimal:
		return func(v row.Value) (row.Value, error) { return Wrap(to.Kind, decimalToLong(v)), nil }
	}
	return func(v row.Value) (row.Value, error) { return Wrap(to.Kind, v.Int()), nil }
}

// Wrap returns n as a BIGINT, or its low 32 bits as an INT.
func Wrap(kind row.Kind, n int64) row.Value {
	if kind == row.Int {
		return row.NewInt(int32(n))
	}
	return row.NewBigInt(n)
}

// Saturate truncates f to the nearest int64. NaN gives 0.
func Saturate(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= math.MaxInt64:
		return math.MaxInt64
	}
	return int64(max(f, math.MinInt64))
}

func castTemporal(from, to row.Kind) Conversion {
	switch {
	case from == row.Date && to == row.Timestamp:
		return func(v row.Value) (row.Value, error) { return row.NewInteger(to, v.Int()*MillisPerDay), nil }
	case from == row.Timestamp && to == row.Date:
		return func(v row.Value) (row.Value, error) {
			days, _ := SplitTimestamp(v.Int())
			return row.NewInteger(to, int64(int32(days))), nil
		}
	case from == row.Timestamp && to == row.Time:
		return func(v row.Value) (row.Value, error) {
			_, ofDay := SplitTimestamp(v.Int())
			return row.NewInteger(to, ofDay), nil
		}
	}
	return nil
}

// Elementwise converts between two containers of one kind, with inner's conversion for each
// part. Struct fields match by name. It returns nil if inner does for any part.
func Elementwise(from, to row.Type, inner func(from, to row.Type) Conversion) Conversion {
	if from.Kind == row.Struct {
		return convertStruct(from, to, inner)
	}
	element := inner(*from.Elem, *to.Elem)
	if element == nil {
		return nil
	}
	if from.Kind == row.Map {
		return convertMap(inner(*from.Key, *to.Key), element)
	}
	return func(v row.Value) (_ row.Value, err error) {
		items := make([]row.Value, len(v.Items()))
		for i, item := range v.Items() {
			if items[i], err = element.Apply(item); err != nil {
				return row.Value{}, err
			}
		}
		return row.NewArray(items), nil
	}
}

func convertMap(key, element Conversion) Conversion {
	if key == nil {
		return nil
	}
	return func(v row.Value) (row.Value, error) {
		var m MapBuilder
		for entries := v.Items(); len(entries) > 0; entries = entries[2:] {
			k, err := key.Apply(entries[0])
			if err != nil {
				return row.Value{}, err
			}
			e, err := element.Apply(entries[1])
			if err != nil {
				return row.Value{}, err
			}
			m.Put(k, e)
		}
		return m.Map(), nil
	}
}

func convertStruct(from, to row.Type, inner func(from, to row.Type) Conversion) Conversion {
	sources := make([]int, len(to.Fields))
	conversions := make([]Conversion, len(to.Fields))
	for i, field := range to.Fields {
		if sources[i] = row.FieldIndex(from.Fields, field.Name); sources[i] >= 0 {
			if conversions[i] = inner(from.Fields[sources[i]].Type, field.Type); conversions[i] == nil {
				return nil
			}
		}
	}
	return func(v row.Value) (_ row.Value, err error) {
		fields := make([]row.Value, len(sources))
		for i, source := range sources {
			if source < 0 {
				continue
			}
			if fields[i], err = conversions[i].Apply(v.Items()[source]); err != nil {
				return row.Value{}, err
			}
		}
		return row.NewStruct(fields), nil
	}
}
