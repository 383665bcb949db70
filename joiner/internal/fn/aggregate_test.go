package fn_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestAggregatesUndoAndMerge(t *testing.T) {
	exprtest.New(t).Check(`
		COUNT(x) over 1, NULL, 2 undo 1, NULL → 1
		COUNT(*) over 1 merge 2, NULL → 3
		SUM(x) over CAST(NULL AS DECIMAL(3, 1)) → 0.0
		SUM(x) over 2147483647, 1 → -2147483648
		SUM(x) over 1.5, 2.5 undo 1.5 → 2.5
		SUM(x) over 1e0 merge 2e0 → 3.0
		SUM(x) over 9.5, 0.5 → error: 10.0 is too large for DECIMAL(2, 1)
		SUM(x) over 'a' → refused: does not accept
		SUM_LIST(x) over ARRAY[1, 2], NULL, ARRAY[4] undo ARRAY[1, 2] → 4
		AVG(x) over 1 undo 1 → 0.0
		AVG(x) over -1, -4 merge 2 → -1.0
		AVG(x) over 1e0, 2e0, 6e0 undo 1e0 → 4.0
		AVG(x) over 1.5 → refused: does not accept
		STDDEV_SAMPLE(x) over 5 → 0.0
		STDDEV_SAMPLE(x) over 2, 100, 4, 6 undo 100 → 2.0
		STDDEV_SAMPLE(x) over 2 merge 4, 6 → 2.0
		CORRELATION(x, x * x) over 1, 9, 2 undo 9 → 1.0
		CORRELATION(x, x) over 1 → NaN
		CORRELATION(x, 1e0) over 1 → refused: does not accept
		MAX(x) over 1e0, 0e0 / 0 merge 2e0 → NaN
		MIN(x) over CAST(NULL AS INT) merge 3 → 3
		MIN(x) over 1 undo 1 → refused: cannot undo
		TOPK(x, 2) over 1, 5 merge 5, 3 → [5, 5]
		TOPK(x, -1) over 1, 3, NULL, 2 → [3, 2, 1]
		TOPK(x % 2, x, 2) over 1, 2, 3, 5 → [Struct{sort_col=1,col0=1}, Struct{sort_col=1,col0=3}]
		TOPK(x, 0) over 1 → refused: at least 1
		TOPK(x, x) over 1 → refused: must be a literal constant
		TOPKDISTINCT(x, 3) over 1, 5 merge 5, 3 → [5, 3, 1]
		EARLIEST_BY_OFFSET(x, false) over NULL, 1 → null
		EARLIEST_BY_OFFSET(x) over CAST(NULL AS INT) merge 2, 3 → 2
		EARLIEST_BY_OFFSET(x, 2) over 1 merge 2, 3 → [1, 2]
		EARLIEST_BY_OFFSET(x, 0) over 1 → refused: at least 1
		LATEST_BY_OFFSET(x) over true merge false → false
		LATEST_BY_OFFSET(x) over true, NULL → true
		LATEST_BY_OFFSET(x, 1, false) over 1, NULL → [null]
		COLLECT_LIST(x) over 1, 2, 1, 3 undo 1, 9 → [1, 2, 3]
		COLLECT_SET(x) over MAP('a' := 1, 'b' := 2) merge MAP('b' := 2, 'a' := 1) → [{a=1, b=2}]
		HISTOGRAM(x) over 'a', 'b', 'a' undo 'b', 'a' → {a=1}
		HISTOGRAM(x) over 'a' merge 'b', 'a' → {a=2, b=1}
		ATTR(x) over 1, 2, 1 undo 2 → 1
		ATTR(x) over NULL, 1 → null
		COUNT_DISTINCT(x) over 1, 2 merge 2, 3 → 3
	`)
}

func TestCollectLimits(t *testing.T) {
	b := exprtest.New(t)
	b.Properties = map[string]string{"ksql.functions.collect_list.limit": "3", "ksql.functions.collect_set.limit": "2"}
	b.Check(`
		COLLECT_LIST(x) over 1, 1, 2, 3 → [1, 1, 2]
		COLLECT_LIST(x) over 1, 1 merge 2, 3 → [1, 1, 2]
		COLLECT_SET(x) over 1, 1, 2, 3 → [1, 2]
		COLLECT_SET(x) over 1 merge 1, 2, 3 → [1, 2]
	`)
}

func TestFindingsOnlyWhereKsqlDBDiffers(t *testing.T) {
	exprtest.New(t).Check(`
		STDDEV_SAMP(x) over 2, 4, 6 → 2.0 [stddev-samp-variance]
		STDDEV_SAMP(x) over 1, 2, 3 → 1.0
		STDDEV_SAMP(x) over 4, 4 → 0.0
		AVG(x) over 2147483647, 2147483647 → 2.147483647E9 [avg-overflow]
		AVG(x) over 2147483647, 2147483647 undo 2147483647 → 2.147483647E9
		AVG(x) over -9223372036854775808, -9223372036854775808 → -9.223372036854776E18 [avg-overflow]
		AVG(x) over -9223372036854775808, 4 undo -9223372036854775808 → 4.0
		COUNT_DISTINCT(TO_BYTES(x, 'utf8')) over 'a', 'b', 'a' → 2 [count-distinct-conflates]
		COUNT_DISTINCT(TO_BYTES(x, 'utf8')) over 'a', 'bb', 'a' → 2
		COUNT_DISTINCT(STRUCT(t := CAST(x AS TIME))) over '01:00:00.1', '01:00:00.2' → 2 [count-distinct-conflates]
		COUNT_DISTINCT(CAST(x AS TIME)) over '01:00:00', '01:00:01' → 2
	`)
}

func resolveAggregate(t testing.TB, sql string) (*fn.Aggregate, row.Row) {
	b := exprtest.New(t, "X", "3000000000", "S", "''")
	a, _, err := b.Aggregate(b.Parse(sql).(*syntax.Call), b.Scope)
	if err != nil {
		t.Fatal(err)
	}
	state := make(row.Row, a.Width)
	a.Init(state)
	return a, state
}

func TestCountDistinctStaysSmallAndClose(t *testing.T) {
	for _, n := range []int{100, 3_000, 20_000, 200_000} {
		a, whole := resolveAggregate(t, "COUNT_DISTINCT(s)")
		halves := [2]row.Row{whole.Clone(), whole.Clone()}
		for i := range n {
			args := row.Row{row.NewString(fmt.Sprint("user-", i))}
			if a.Add(whole, args) != nil || a.Add(halves[i%2], args) != nil {
				t.Fatal("cannot add")
			}
		}
		estimate, stored := a.Result(whole).Int(), row.Append(nil, whole)
		if math.Abs(float64(estimate)/float64(n)-1) > 0.025 || len(stored) > min(3*n, 1<<14)+20 {
			t.Errorf("%d values: estimate %d from %d bytes", n, estimate, len(stored))
		}
		if err := a.Merge(halves[0], halves[1]); err != nil || string(row.Append(nil, halves[0])) != string(stored) {
			t.Errorf("%d values: merged halves differ from the whole (%v)", n, err)
		}
	}
}

func TestHistogramKeepsItsFirstThousandKeys(t *testing.T) {
	a, state := resolveAggregate(t, "HISTOGRAM(s)")
	for i := range 1003 {
		if err := a.Add(state, row.Row{row.NewString(fmt.Sprint(i % 1002))}); err != nil {
			t.Fatal(err)
		}
	}
	if entries := a.Result(state).Items(); len(entries) != 2000 || entries[1].Int() != 2 {
		t.Errorf("got %d keys, the first with a count of %d", len(entries)/2, entries[1].Int())
	}
}

func BenchmarkAggregate(b *testing.B) {
	for _, sql := range []string{"COUNT(x)", "SUM(x)", "AVG(x)", "MAX(x)", "LATEST_BY_OFFSET(x)", "TOPK(x, 5)", "COUNT_DISTINCT(x)"} {
		b.Run(sql, func(b *testing.B) {
			a, state := resolveAggregate(b, sql)
			args := make(row.Row, 1)
			b.ReportAllocs()
			for i := int64(0); b.Loop(); i++ {
				args[0] = row.NewBigInt(i * 7919 % 100_003)
				if err := a.Add(state, args); err != nil {
					b.Fatal(err)
				}
				a.Result(state)
			}
		})
	}
}
