package protobuf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// The messages that stand for SQL scalars.
const (
	timestampType = "google.protobuf.Timestamp"
	dateType      = "google.type.Date"
	timeType      = "google.type.TimeOfDay"
	decimalType   = "confluent.type.Decimal"
)

const (
	secondsPerDay    = 24 * 60 * 60
	defaultPrecision = 64 // ksqlDB's, for a decimal that states none
	mostParts        = 4  // the fields of the largest well-known message
)

// wrapperName returns the message that makes a primitive nullable, if there is one.
func wrapperName(k protoreflect.Kind) string {
	switch k {
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind:
		return "google.protobuf.UI" + k.String()[2:] + "Value"
	case protoreflect.BoolKind, protoreflect.Int32Kind, protoreflect.Int64Kind, protoreflect.FloatKind,
		protoreflect.DoubleKind, protoreflect.StringKind, protoreflect.BytesKind:
		return "google.protobuf." + upperCamel(k.String()) + "Value"
	}
	return ""
}

// wellKnown returns the codec for a field whose message stands for a SQL scalar, or nil.
func wellKnown(w *wireField, f *field) *scalar {
	const i32, i64, u32 = protoreflect.Int32Kind, protoreflect.Int64Kind, protoreflect.Uint32Kind
	m, l := f.typ.message, w.message
	switch {
	case w.kind != protoreflect.MessageKind:
	case isWrapper(m):
		return wrapperScalar(l)
	case m.is(timestampType, i64, i32):
		return partsScalar(row.Timestamp, l, joinTimestamp, splitTimestamp)
	case m.is(dateType, i32, i32, i32):
		return partsScalar(row.Date, l, joinDate, splitDate)
	case m.is(timeType, i32, i32, i32, i32):
		return partsScalar(row.Time, l, joinTime, splitTime)
	case m.is(decimalType, protoreflect.BytesKind, u32, i32):
		return decimalScalar(l, declaredDecimal(f))
	}
	return nil
}

// is reports whether m has this name and these fields, numbered from 1. A reference may
// supply any message under a well-known name.
func (m *message) is(name string, kinds ...protoreflect.Kind) bool {
	if m.fullName != name || len(m.oneofs) > 0 || len(m.fields) != len(kinds) {
		return false
	}
	for i, f := range m.fields {
		if f.typ.kind != kinds[i] || int(f.number) != i+1 || f.label == "repeated" || f.mapKey != "" {
			return false
		}
	}
	return true
}

func isWrapper(m *message) bool {
	return len(m.fields) == 1 && m.is(wrapperName(m.fields[0].typ.kind), m.fields[0].typ.kind)
}

func wrapperScalar(l *layout) *scalar {
	inner := l.fields[0]
	return &scalar{
		typ: inner.scalar.typ, unsigned: inner.scalar.unsigned, appendBody: inner.appendScalar,
		decode: func(r raw) (row.Value, error) {
			var seen [1]sighting
			if err := l.scan(r.data, seen[:]); err != nil {
				return row.Value{}, err
			}
			return inner.scalar.decode(inner.single(r.data, seen[0]))
		},
	}
}

// parts are the integer fields of a time message.
type parts [mostParts]int64

func partsScalar(k row.Kind, l *layout, join func(parts) (int64, error), split func(int64) parts) *scalar {
	return &scalar{
		typ: k.Type(),
		decode: func(r raw) (row.Value, error) {
			var seen [mostParts]sighting
			if err := l.scan(r.data, seen[:]); err != nil {
				return row.Value{}, err
			}
			var p parts
			for i, f := range l.fields {
				if p[i] = int64(seen[i].bits); f.kind == protoreflect.Int32Kind {
					p[i] = int64(int32(p[i]))
				}
			}
			n, err := join(p)
			if err != nil {
				return row.Value{}, err
			}
			return format.Integer(k, n)
		},
		appendBody: func(dst []byte, v row.Value) ([]byte, error) {
			for i, n := range split(v.Int()) {
				dst = appendPart(dst, protowire.Number(i+1), n)
			}
			return dst, nil
		},
	}
}

func appendPart(dst []byte, number protowire.Number, n int64) []byte {
	if n == 0 {
		return dst
	}
	return protowire.AppendVarint(protowire.AppendTag(dst, number, protowire.VarintType), uint64(n))
}

func joinTimestamp(p parts) (int64, error) {
	const mostSeconds = math.MaxInt64/1000 - 1
	seconds, nanos := p[0], p[1]
	if seconds < -mostSeconds || seconds > mostSeconds || nanos < 0 || nanos >= 1e9 {
		return 0, fmt.Errorf("%d seconds and %d nanoseconds are not a timestamp", seconds, nanos)
	}
	return seconds*1000 + nanos/1e6, nil
}

func splitTimestamp(millis int64) parts {
	t := time.UnixMilli(millis)
	return parts{t.Unix(), int64(t.Nanosecond())}
}

func joinDate(p parts) (int64, error) {
	days := time.Date(int(p[0]), time.Month(p[1]), int(p[2]), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	if splitDate(days) != p {
		return 0, fmt.Errorf("year %d, month %d and day %d are not a date", p[0], p[1], p[2])
	}
	return days, nil
}

func splitDate(days int64) parts {
	year, month, day := time.Unix(days*secondsPerDay, 0).UTC().Date()
	return parts{int64(year), int64(month), int64(day)}
}

func joinTime(p parts) (int64, error) {
	if slices.Min(p[:]) < 0 || p[1] > 59 || p[2] > 59 || p[3] >= 1e9 {
		return 0, fmt.Errorf("%d:%d:%d and %d nanoseconds are not a time of day", p[0], p[1], p[2], p[3])
	}
	return ((p[0]*60+p[1])*60+p[2])*1000 + p[3]/1e6, nil
}

func splitTime(millis int64) parts {
	return parts{millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60, millis % 1000 * 1e6}
}

const fieldMeta = "(confluent.field_meta)"

// declaredDecimal returns the DECIMAL that a field's confluent.field_meta describes.
func declaredDecimal(f *field) row.Type {
	params := map[string]int{}
	for _, entry := range findOption(findOption(folded(f.options), fieldMeta).members, "params").elements() {
		if n, err := strconv.Atoi(findOption(entry.members, "value").text); err == nil && 0 <= n && n <= format.MaxNumberLength {
			params[findOption(entry.members, "key").text] = n
		}
	}
	return row.DecimalType(cmp.Or(params["precision"], defaultPrecision), params["scale"])
}

// decimalScalar reads each value at the scale that the value itself carries.
func decimalScalar(l *layout, t row.Type) *scalar {
	return &scalar{
		typ: t,
		decode: func(r raw) (row.Value, error) {
			var seen [mostParts]sighting
			if err := l.scan(r.data, seen[:]); err != nil {
				return row.Value{}, err
			}
			scale := int(int32(seen[2].bits))
			if scale < -format.MaxNumberLength || scale > format.MaxNumberLength {
				return row.Value{}, errors.New("the decimal's scale is out of range")
			}
			return format.DecodeUnscaled(l.fields[0].single(r.data, seen[0]).data, scale)
		},
		appendBody: func(dst []byte, v row.Value) ([]byte, error) {
			dst, start := beginDelimited(dst, 1)
			dst = endDelimited(format.AppendUnscaled(dst, v), start)
			var d apd.Decimal
			return appendPart(appendPart(dst, 2, v.Decimal(&d).NumDigits()), 3, int64(v.Scale())), nil
		},
	}
}
