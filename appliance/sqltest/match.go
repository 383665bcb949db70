package sqltest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// doubleTolerance is how far a binary double may be from its expectation.
const doubleTolerance = 1e-6

// judge compares a source's records with what a case expects.
type judge struct {
	source joiner.Source
	// inexact reads the fractions in JSON as doubles, not as decimals with a scale.
	inexact     bool
	skipHeaders bool
	// byPartition compares order within each partition only: Kafka keeps no other.
	byPartition bool
}

// checkTopic compares all that a topic holds with the expected records, in order.
func (j judge) checkTopic(ctx context.Context, c *codec, expected []record, encoded []*kgo.Record) (err error) {
	actual := make([]record, len(encoded))
	for i := range encoded {
		if actual[i], err = c.decode(ctx, encoded[i]); err != nil {
			return err
		}
	}
	topic := j.source.Topic
	if i := slices.IndexFunc(expected, func(r record) bool { return r.Value == nil }); i >= 0 {
		return fmt.Errorf(`the output %s for %s has no "value": for a tombstone, write null`, expected[i], topic)
	}
	same := func(e, a record) bool { return j.difference(e, a) == "" }
	if slices.EqualFunc(expected, actual, same) || j.byPartition && interleaves(expected, actual, same) {
		return nil
	}
	problem := fmt.Sprintf("the topic %s has %d records, not %d", topic, len(actual), len(expected))
	for i := 0; len(expected) == len(actual); i++ {
		if part := j.difference(expected[i], actual[i]); part != "" {
			problem = fmt.Sprintf("record %d of the topic %s has another %s\n  expected %s\n  actual   %s", i+1, topic, part, expected[i], actual[i])
			break
		}
	}
	missing, unexpected := unmatched(expected, actual, same)
	switch {
	case len(missing)+len(unexpected) == 0:
		problem += "\nthe records are all there, in another order"
	case len(missing) != 1 || len(unexpected) != 1: // which would repeat the pair above
		problem += listing("missing", shown(missing)) + listing("unexpected", shown(unexpected))
	}
	return errors.New(problem)
}

// interleaves reports whether expected is the actual records in an order that keeps each partition's own.
func interleaves(expected, actual []record, same func(expected, actual record) bool) bool {
	left := slices.Clone(actual)
	for _, e := range expected {
		heads := partitionHeads(left, func(r record) int32 { return r.partition })
		i := slices.IndexFunc(heads, func(head int) bool { return same(e, left[head]) })
		if i < 0 {
			return false
		}
		left = slices.Delete(left, heads[i], heads[i]+1)
	}
	return len(left) == 0
}

// partitionHeads returns the index of each partition's first record.
func partitionHeads[T any](records []T, partitionOf func(T) int32) []int {
	var heads []int
	seen := map[int32]bool{}
	for i, r := range records {
		if partition := partitionOf(r); !seen[partition] {
			seen[partition], heads = true, append(heads, i)
		}
	}
	return heads
}

// unmatched pairs off expected and actual items in any order, and returns those left over.
func unmatched[T any](expected, actual []T, same func(expected, actual T) bool) (missing, unexpected []T) {
	unexpected = slices.Clone(actual)
	for _, e := range expected {
		if i := slices.IndexFunc(unexpected, func(a T) bool { return same(e, a) }); i >= 0 {
			unexpected = slices.Delete(unexpected, i, i+1)
		} else {
			missing = append(missing, e)
		}
	}
	return missing, unexpected
}

func shown[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// difference names the first part of actual that is not as expected, or returns "".
func (j judge) difference(expected, actual record) string {
	switch {
	case !j.sameDatum(expected.Key, actual.Key, j.source.Key):
		return "key"
	case !sameWindow(expected.Window, actual.Window):
		return "window"
	case !j.sameDatum(expected.Value, actual.Value, j.source.Value):
		return "value"
	case expected.Timestamp != nil && *expected.Timestamp != *actual.Timestamp:
		return "timestamp"
	case !j.skipHeaders && !slices.EqualFunc(expected.Headers, actual.Headers, sameHeader):
		return "list of headers"
	}
	return ""
}

func (j judge) sameDatum(expectedText, actualText json.RawMessage, spec serde.Spec) bool {
	var expected, actual any
	if !isNull(expectedText) && decodeJSON(expectedText, &expected) != nil || decodeJSON(actualText, &actual) != nil {
		return false
	}
	// JSON text does not tell a double from a decimal, but in the formats that have a schema the columns do.
	var t row.Type
	if spec.Format.UsesRegistry() || spec.Format == serde.ProtobufNoSR {
		t = row.StructType(spec.Columns...)
		if len(spec.Columns) == 1 && !spec.Wrapped && spec.Format.CanUnwrap() {
			t = spec.Columns[0].Type
		}
	}
	// ksqlDB's cases write null for a top-level BYTES field that is empty.
	if object, ok := actual.(map[string]any); ok {
		for name, value := range object {
			if value == "" && partType(t, name).Kind == row.Bytes {
				object[name] = nil
			}
		}
	}
	return j.same(expected, actual, t)
}

// partType returns the type of a container's field, entry or element: the zero Type if that is not known.
func partType(t row.Type, name string) row.Type {
	if t.Elem != nil {
		return *t.Elem
	}
	for _, candidate := range []string{name, strings.ToUpper(name)} {
		if i := row.FieldIndex(t.Fields, candidate); i >= 0 {
			return t.Fields[i].Type
		}
	}
	return row.Type{}
}

func (j judge) same(expected, actual any, t row.Type) bool {
	switch expected := expected.(type) {
	case map[string]any:
		actual, ok := actual.(map[string]any)
		if !ok || len(actual) != len(expected) {
			return false
		}
		for name, value := range expected {
			if actual[name] == nil {
				name = strings.ToUpper(name)
			}
			if !j.same(value, actual[name], partType(t, name)) {
				return false
			}
		}
		return true
	case []any:
		actual, ok := actual.([]any)
		return ok && slices.EqualFunc(expected, actual, func(e, a any) bool { return j.same(e, a, partType(t, "")) })
	case json.Number:
		actual, ok := actual.(json.Number)
		return ok && j.sameNumber(expected, actual, t)
	case string:
		if actual, ok := actual.(json.Number); ok {
			return j.numberKind(actual, t) == row.Decimal && sameDecimal(expected, string(actual))
		}
	}
	return expected == actual
}

// numberKind says whether a number counts as a BIGINT, a DECIMAL or a DOUBLE.
func (j judge) numberKind(n json.Number, t row.Type) row.Kind {
	switch {
	case t.Kind == row.Decimal, t.Kind == row.Double:
		return t.Kind
	case j.inexact && strings.ContainsAny(string(n), ".eE"):
		return row.Double
	}
	if d, _, err := apd.NewFromString(string(n)); err == nil && d.Exponent >= 0 { // 12, and also 1.0E12
		return row.BigInt
	}
	return row.Decimal
}

func (j judge) sameNumber(expected, actual json.Number, t row.Type) bool {
	switch j.numberKind(actual, t) {
	case row.Double:
		e, expectedErr := expected.Float64()
		a, actualErr := actual.Float64()
		return expectedErr == nil && actualErr == nil && math.Abs(e-a) < doubleTolerance
	case row.BigInt:
		e, _, expectedErr := apd.NewFromString(string(expected))
		a, _, actualErr := apd.NewFromString(string(actual))
		if expectedErr != nil || actualErr != nil {
			return false
		}
		var whole apd.Decimal
		e.Modf(&whole, nil)
		return whole.Cmp(a) == 0
	}
	return sameDecimal(string(expected), string(actual))
}

// sameDecimal reports whether two numbers are equal in value and in scale.
func sameDecimal(a, b string) bool {
	x, _, xErr := apd.NewFromString(a)
	y, _, yErr := apd.NewFromString(b)
	return xErr == nil && yErr == nil && x.Form == apd.Finite && x.Exponent == y.Exponent && x.Cmp(y) == 0
}
