package udf_test

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/udf"
)

func benchWith(t *testing.T, funcs ...udf.Func) *exprtest.Bench {
	b := exprtest.New(t)
	var err error
	if b.Funcs, err = udf.Catalog(funcs...); err != nil {
		t.Fatal(err)
	}
	return b
}

type order struct {
	ID   int32 `sql:"id"`
	Tags []string
	Note *string
}

func TestScalar(t *testing.T) {
	benchWith(t,
		udf.Scalar("twice", "", func(n int64) int64 { return 2 * n }, func(s string) string { return s + s }),
		udf.Scalar("or_zero", "", func(n *float64) float64 {
			if n == nil {
				return 0
			}
			return *n
		}),
		udf.Scalar("glue", "", func(separator string, parts ...string) string { return strings.Join(parts, separator) }),
		udf.Scalar("tagged", "", func(o order, tag string) order { o.Tags = append(o.Tags, tag); return o }),
		udf.Scalar("copied", "", maps.Clone[map[string][]byte]),
		udf.Scalar("next_year", "", func(at time.Time) time.Time { return at.AddDate(1, 0, 0) }),
		udf.Scalar("nothing", "", func() *bool { return nil }),
		udf.Scalar("head", "", func(items []int32) (int32, error) {
			if len(items) > 2 {
				return 0, errors.New("too many")
			}
			return items[1], nil
		}),
	).Check(`
		TWICE(21) → 42
		TYPE TWICE(21) → BIGINT
		twice('ab') → abab
		TWICE(CAST(NULL AS STRING)) → null
		TWICE(true) → refused: TWICE(arg1 BIGINT) → BIGINT
		OR_ZERO(NULL) → 0.0
		OR_ZERO(1.5) → 1.5
		GLUE('-', 'a', 'b') → a-b
		LEN(GLUE('-')) → 0
		NEXT_YEAR('2024-05-01') → 2025-05-01T00:00:00.000
		NOTHING() → null
		COPIED(MAP('a' := TO_BYTES('hi', 'utf8'))) → {a=aGk=}
		TAGGED(STRUCT("id" := 7, tags := ARRAY['a'], note := CAST(NULL AS STRING)), 'b') → Struct{id=7,TAGS=[a, b]}
		HEAD(ARRAY[1, 2]) → 2
		HEAD(ARRAY[1, 2, 3]) → error: too many
		HEAD(ARRAY[1]) → error: panicked: runtime error: index out of range
		HEAD(ARRAY[1, NULL]) → error: use *int32
		COALESCE(HEAD(ARRAY[1]), 0) → 0 [logged]
	`)
}

func TestAggregate(t *testing.T) {
	type moments struct{ Count, Squares int64 }
	meanSquare := udf.Aggregator[moments, int32, float64]{
		Add:    func(m moments, x int32) moments { return moments{m.Count + 1, m.Squares + int64(x*x)} },
		Undo:   func(m moments, x int32) moments { return moments{m.Count - 1, m.Squares - int64(x*x)} },
		Merge:  func(a, b moments) moments { return moments{a.Count + b.Count, a.Squares + b.Squares} },
		Result: func(m moments) float64 { return float64(m.Squares) / float64(m.Count) },
	}
	inverses := udf.Aggregator[[]int32, *int32, []int32]{
		Add:    func(s []int32, x *int32) []int32 { return append(s, 12 / *x) },
		Merge:  func(a, b []int32) []int32 { return append(a, b...) },
		Result: func(s []int32) []int32 { return s },
	}
	benchWith(t, udf.Aggregate("mean_square", "", meanSquare), udf.Aggregate("inverses", "", inverses)).Check(`
		MEAN_SQUARE(x) over 1, NULL, 3 → 5.0
		MEAN_SQUARE(x) over 1, 3 undo 1 → 9.0
		MEAN_SQUARE(x) over 1 merge 3 → 5.0
		MEAN_SQUARE(x) over 'a' → refused: does not accept
		INVERSES(x) over 3 merge 4 → [4, 3]
		INVERSES(x) over 3, NULL → error: INVERSES: the Go function panicked
		INVERSES(x) over 3 undo 3 → refused: cannot undo
	`)
}

func TestFaultyDeclarations(t *testing.T) {
	type tree struct{ Children []tree }
	for want, f := range map[string]udf.Func{
		"already a function LEN":    udf.Scalar("len", "", strings.ToUpper),
		"cannot name a function":    udf.Scalar("two words", "", strings.ToUpper),
		"give it a Go function":     udf.Scalar("f", ""),
		"7 is not a Go function":    udf.Scalar("f", "", 7),
		"is not a Go function":      udf.Scalar("f", "", nil),
		"must return a value":       udf.Scalar("f", "", func() {}),
		"uint8 has no SQL type":     udf.Scalar("f", "", func(uint8) bool { return true }),
		"contains itself":           udf.Scalar("f", "", func() tree { return tree{} }),
		"must be exported":          udf.Scalar("f", "", func() *strings.Reader { return nil }),
		"set Add, Result and Merge": udf.Aggregate("f", "", udf.Aggregator[int, int, int]{}),
	} {
		if _, err := udf.Catalog(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
