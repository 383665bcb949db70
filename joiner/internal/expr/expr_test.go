package expr_test

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
)

// newBench has a column of each common type, and one with NO_ before its name that is NULL.
func newBench(t testing.TB) *exprtest.Bench {
	return exprtest.New(t,
		"I", "7", "NO_I", "CAST(NULL AS INT)",
		"L", "3000000000",
		"D", "2.5e0", "NAN", "0e0 / 0",
		"PRICE", "12.50",
		"S", "'brook'", "NO_S", "CAST(NULL AS STRING)",
		"B", "true", "NO_B", "CAST(NULL AS BOOLEAN)",
		"TS", "CAST('2024-05-06T07:08:09.010' AS TIMESTAMP)",
		"ROWTIME", "86400000 + 0 * 3000000000",
		"ITEMS", "ARRAY[10, NULL, 30]", "NO_ITEMS", "CAST(NULL AS ARRAY<INT>)",
		"M", "MAP('a' := 1, 'b' := 2)",
		"P", "STRUCT(name := 'ann', home := CAST(NULL AS STRUCT<city STRING>))",
	)
}

func TestArithmetic(t *testing.T) {
	newBench(t).Check(`
		i + 1 → 8
		-i / 2 → -3
		-i % 4 → -3
		2147483647 + i → -2147483642
		-2147483648 / -1 → -2147483648
		-9223372036854775808 / -1 → -9223372036854775808
		i * l → 21000000000
		i / 0 → error: I / 0: division by zero
		price % 0.0 → error: division by zero
		d / 0 → Infinity
		d % 2 → 0.5
		price + d → 15.0
		no_i + 1 → error: NO_I: it is NULL
		-no_i → error: it is NULL
		i + NULL → refused: CAST(NULL AS type)
		i + s → refused: cannot apply + to I (INTEGER) and S (STRING)
		ts - 1 → refused: TIMESTAMPADD
		-s → refused: cannot apply -
		s + 'let' → brooklet
		s + no_s → null [null-joined-as-text]
		s || no_s → brook
	`)
}

func TestDecimals(t *testing.T) {
	newBench(t).Check(`
		TYPE 0.05 → DECIMAL(3, 2)
		TYPE 0.0 → DECIMAL(2, 1)
		TYPE price + 0.125 → DECIMAL(6, 3)
		TYPE price - i → DECIMAL(13, 2)
		TYPE price * l → DECIMAL(24, 2)
		TYPE price / 0.5 → DECIMAL(9, 6)
		TYPE price % 0.125 → DECIMAL(4, 3)
		price - 0.125 → 12.375
		-price * price → -156.2500
		price / 0.5 → 25.000000
		2.0 / 3.0 → 0.666667 [inexact-decimal-quotient]
		-2.0 / 3.0 → -0.666667 [inexact-decimal-quotient]
		9223372036854775807 + 1.0 → 9223372036854775808.0
		99999999999.99999999 * 99999999999.99999999 → 9999999999999999998000.0000000000000001
		price = 12.5 → true
	` + strings.Repeat("CAST(1 AS DECIMAL(1000, 0)) * ", 10) + "1 → refused: limit of 10000 digits")
}

func TestComparisonsAreTwoValued(t *testing.T) {
	newBench(t).Check(`
		no_i = 1 → false
		no_i <> 1 → false
		NOT no_i = 1 → true
		no_i = no_i → false
		no_i IS DISTINCT FROM 1 → true
		no_i IS NOT DISTINCT FROM no_i → true
		i IS DISTINCT FROM 7 → false
		i = NULL → refused: use IS NULL
		NULL IS NULL → true
		no_s IS NOT NULL → false
		i < l AND l > price AND price >= d AND d <= 2.5 → true
		nan = nan OR nan <> nan OR nan > 0 → false
		0e0 = -0e0 → true
		'🌊' < '～' → true
		TO_BYTES('80', 'hex') < TO_BYTES('01', 'hex') → true
		ts > '2024-05' AND '2025' > ts AND ts > CAST(ts AS DATE) → true
		ts > 'May' → error: is not a timestamp
		ts > CAST(ts AS TIME) → refused: cannot compare
		i = '7' → refused: cannot compare I (INTEGER) to '7' (STRING) with =
		b > false → refused: no order
		m = MAP('b' := 2, 'a' := 1) → true
		items <> ARRAY[10, NULL, 30] → false
		items < items → refused: no order
		i BETWEEN 7 AND 7.5 → true
		no_i BETWEEN 1 AND 9 → false
		no_i NOT BETWEEN 1 AND 9 → true
		i + 1 BETWEEN ABS(CASE WHEN i * 2 BETWEEN 14 AND i * 3 THEN 8 END) AND i + 1 → true
	`)
}

func TestWorkThatMultipliesIsBounded(t *testing.T) {
	const levels = 40
	b := newBench(t)
	b.Check(strings.Repeat("TRANSFORM(", levels) + "items" + strings.Repeat(", x => STRUCT(a := x, b := x))", levels) + " → refused: 100000 parts")
	b.Check("LPAD('', 100000, 'a') LIKE '%' + LPAD('b', 50000, 'a') → error: 100000000 steps")
}

func TestNestedBetweenComputesItsOperandOnce(t *testing.T) {
	const levels = 90
	newBench(t).Check(strings.Repeat("CASE WHEN ", levels) + "i" + strings.Repeat(" BETWEEN 1 AND 9 THEN 5 END", levels) + " → 5")
}

func TestLogic(t *testing.T) {
	newBench(t).Check(`
		b OR no_b → true
		NOT b AND no_b → false
		no_b OR b → error: NO_B: it is NULL
		b AND no_b → error: it is NULL
		NOT no_b → error: it is NULL
		b AND i → refused: must be a BOOLEAN
		CASE WHEN i > 9 THEN 'high' WHEN i > 5 THEN 'mid' ELSE 'low' END → mid
		CASE WHEN i > 9 THEN 1 / 0 END → null
		CASE WHEN b THEN NULL ELSE 1 END → null
		CASE WHEN no_b THEN 1 END → error: it is NULL
		CASE WHEN b THEN i ELSE l END → refused: one type
		CASE WHEN b THEN NULL END → refused: no type
		CASE WHEN i THEN 1 END → refused: must be a BOOLEAN
	`)
}

func TestIn(t *testing.T) {
	newBench(t).Check(`
		i IN (9, 7.00, 1) → true
		i IN (1, '7.0') → true
		i IN (l, no_i, i) → true
		i NOT IN (1, NULL) → true
		no_i IN (NULL, no_i) → false
		no_i NOT IN (1) → true
		'10.30' IN (true, 10.30) → true
		b IN ('Ye') → true
		b IN ('maybe') → refused: not a value of type BOOLEAN
		i IN ('seven') → refused: not a value of type INTEGER
		i IN (s) → refused: no common type
		s IN (i) → refused: no common type
		ts IN ('2024-05-06T07:08:09.01') → true
		items IN (ARRAY['10', NULL, '30']) → true
		items IN (ARRAY[b]) → refused: no common type
		m IN (MAP('b' := '2', 'a' := '1')) → true
		STRUCT(a := 1, b := no_i) IN (STRUCT(a := '1')) → true
		STRUCT(a := 1) IN (STRUCT(a := 1, c := 2)) → false
	`)
}

func TestLike(t *testing.T) {
	newBench(t).Check(`
		s LIKE 'b%o_' → true
		s LIKE '%o' → false
		s NOT LIKE 'B%' → true
		'' LIKE '%%' → true
		'' LIKE '_' → false
		'한글' LIKE '_글' → true
		'a.c' LIKE 'a.c' AND 'abc' NOT LIKE 'a.c' → true
		'50%' LIKE '50!%' ESCAPE '!' AND '500' NOT LIKE '50!%' ESCAPE '!' → true
		'a' || CHR(10) || 'b' LIKE 'a%' → false
		'a' || CHR(10) || 'b' LIKE '%' || CHR(10) || '%' → true
		s LIKE 'b!' ESCAPE '!' → error: ends with its escape
		no_s LIKE '%' → error: it is NULL
		i LIKE '7' → refused: LIKE takes strings
	`)
}

func TestContainers(t *testing.T) {
	newBench(t).Check(`
		items[1] + items[-1] → 40
		ARRAY[items[0], items[4], items[-4], no_items[1]] → [null, null, null, null]
		items[no_i] → error: it is NULL
		items[l - 2999999999] → 10
		items[d] → refused: must be an INT
		m['b'] → 2
		m[no_s] → null
		m[1] → refused: keys of this MAP are STRING
		s[1] → refused: takes no subscript
		p->name → ann
		p->home->city → null
		p->nme → refused: did you mean NAME?
		s->name → refused: not a STRUCT
		TYPE ARRAY[i, NULL, 0.5, '3000000000'] → ARRAY<DECIMAL(20, 1)>
		ARRAY[i, 0.5] → [7.0, 0.5]
		ARRAY[NULL] → refused: not NULL
		MAP(s := 1, 10 := 2, 'brook' := 3) → {brook=3, 10=2}
		MAP('a' := NULL) → refused: value that is not NULL
		STRUCT(a := i, b := no_i) → Struct{A=7}
		STRUCT(a := 1, A := 2) → refused: duplicate field name
		STRUCT(a := NULL) → refused: CAST(NULL AS type)
	`)
}

func TestCast(t *testing.T) {
	newBench(t).Check(`
		CAST(l AS INT) → -1294967296
		CAST(1e30 AS INT) → 2147483647
		CAST(-1e30 AS BIGINT) → -9223372036854775808
		CAST(nan AS INT) → 0
		CAST(-18446744073709551617.9 AS BIGINT) → -1
		CAST(1.005e0 AS DECIMAL(4, 2)) → 1.01
		CAST(1.005e0 AS DECIMAL(20, 2)) → 1.00
		ARRAY[CAST(-0.125e0 AS DECIMAL(2, 2)), CAST(0.145e0 AS DECIMAL(2, 2)), CAST(1e-300 AS DECIMAL(2, 2))] → [-0.13, 0.14, 0.00]
		CAST(1e23 AS DECIMAL(30, 0)) → 99999999999999991611392
		CAST(9.99 AS DECIMAL(2, 1)) → 10.0
		CAST(0 AS DECIMAL(2, 2)) → 0.00
		CAST(price AS DECIMAL(2, 1)) → null [logged]
		CAST(nan AS DECIMAL(2, 1)) → null [logged]
		CAST('1e-99999' AS DECIMAL(2, 1)) → 0.0
		CAST('1e99999' AS DECIMAL(2, 1)) → null [logged]
		CAST(' +٤٢ ' AS INT) → 42
		CAST('1.0' AS INT) → null [logged]
		CAST('0x1p3d' AS DOUBLE) → 8.0
		CAST('NaN' AS DOUBLE) → null [logged]
		ARRAY[CAST('TR' AS BOOLEAN), CAST('1' AS BOOLEAN)] → [true, false]
		CAST('2021-02-30T01+02' AS TIMESTAMP) → 2021-02-27T23:00:00.000
		CAST('2021-02-03 01:00' AS TIMESTAMP) → null [logged]
		CAST('2021-02-30' AS DATE) → null [logged]
		CAST('07:08:00.999' AS TIME) → 07:08
		CAST(FROM_UNIXTIME(-1) AS DATE) → 1969-12-31
		CAST(ts AS TIME) → 07:08:09
		CAST(ARRAY[ts] AS STRING) → [2024-05-06 07:08:09.01]
		CAST(ARRAY[0.00000010] AS STRING) → [1.0E-7]
		CAST(ARRAY['1', 'x'] AS ARRAY<INT>) → null [logged]
		CAST(m AS MAP<STRING, DOUBLE>) → {a=1.0, b=2.0}
		CAST(p AS STRUCT<age INT, name STRING>) → Struct{NAME=ann}
		CAST(b AS INT) → refused: cannot cast B (BOOLEAN) to INTEGER
		CAST(TO_BYTES(s, 'utf8') AS STRING) → refused: FROM_BYTES
		CAST(l AS TIMESTAMP) → refused: FROM_UNIXTIME
		CAST(i AS STRNG) → refused: did you mean STRING?
	`)
}

func TestAFailedPartIsNull(t *testing.T) {
	b := newBench(t)
	b.Check(`
		PARSE_DATE(s, 'yyyy') → error: does not fit the pattern
		IFNULL(PARSE_DATE(s, 'yyyy'), FROM_DAYS(1)) → 1970-01-02 [logged]
		IFNULL(i / 0, 1) → error: division by zero
		ARRAY[i / 0, 1] → [null, 1] [logged]
		CAST(s AS INT) IS NULL → true [logged]
		WHERE CAST(s AS INT) IS NULL → error: not a whole number
		WHERE NOT IFNULL(JSON_ARRAY_CONTAINS(no_s, 1), true) → true [logged]
	`)
	b.Properties = map[string]string{"ksql.nested.error.set.null": "false", "ksql.cast.strings.preserve.nulls": "false"}
	b.Check(`
		ARRAY[i / 0, 1] → error: division by zero
		LEN(CAST(no_i AS STRING)) → 4
	`)
}

func TestPredicates(t *testing.T) {
	newBench(t).Check(`
		WHERE i → refused: must be a BOOLEAN
		WHERE rowtime = '1970-01-02' → true
		WHERE '1970-01-02T01+01' >= rowtime → true
		WHERE rowtime BETWEEN '1970' AND '1970-01-01T23' → false
		WHERE rowtime > 'noon' → refused: is not a timestamp
		WHERE l > '1970' → refused: cannot compare
		rowtime > '1970' → refused: cannot compare
	`)
}

func TestCalls(t *testing.T) {
	newBench(t).Check(`
		LENN(s) → refused: did you mean LEN?
		LEN(i) → refused: LEN does not accept parameters (INTEGER)
		SUM(i) + 1 → refused: belongs in SELECT or HAVING
		LEN(EXPLODE(ARRAY[s])) → refused: table function EXPLODE cannot be used here
		ABS(NULL) → refused: ambiguous
		GREATEST(i, l) → refused: ambiguous
		GREATEST(i, l, price, d) → 3.0E9
		TYPE GREATEST(NULL, price, 0.125) → DECIMAL(5, 3)
		ROUND(i, 1) → refused: ambiguous
		SQRT(6.25) → 2.5
		COALESCE(l, 0) → refused: does not accept
		COALESCE(NULL) → refused: cannot be told from NULL
		TYPE ARRAY_MAX(ARRAY[price]) → DECIMAL(4, 2)
		ENTRIES(MAP('a' := price), true) → [Struct{K=a,V=12.5}]
		DATEADD(DAYS, l, '2024') → refused: does not accept
		DATEADD(1, 1, '2024') → refused: does not accept
		ELT(no_i, s) → error: n is NULL
		CONCAT(s, UCASE(CONCAT(s, LCASE('X'))), s) → brookBROOKXbrook
	`)
}

func TestLambdas(t *testing.T) {
	newBench(t).Check(`
		TRANSFORM(items, x => IFNULL(x, i)) → [10, 7, 30]
		TRANSFORM(items, x => x + 1) → error: X: it is NULL
		TRANSFORM(no_items, x => x + 1) → null
		TRANSFORM(ARRAY[1, 2], x => REDUCE(ARRAY[10, 20], x, (a, y) => a + x * y) + x) → [32, 64]
		TRANSFORM(FILTER(items, x => x > 0), x => x / 10) → [1, 3]
		TRANSFORM(items, x => y) → refused: no column Y
		TRANSFORM(items, i => i) → refused: name of a column
		TRANSFORM(items, x => TRANSFORM(items, x => x)) → refused: another parameter
		TRANSFORM(items, (x, y) => x) → refused: a lambda of 2
		TRANSFORM(m, (k, v) => 'same', (k, v) => v) → error: same key
		TRANSFORM(m, (k, v) => k, (k, v) => no_i) → error: is NULL
		FILTER(items, x => x) → refused: does not accept
		FILTER(items, x => no_b) → error: gave NULL
		REDUCE(no_items, 5, (a, x) => a + x) → 5
		REDUCE(items, no_i, (a, x) => 1) → null
		REDUCE(ARRAY[price], 0.00, (a, x) => a + x) → refused: does not accept
	`)
}

func TestCoerce(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct{ sql, to, want string }{
		{"1", "DOUBLE", "1.0"},
		{"NULL", "DATE", "null"},
		{"1.50", "DECIMAL(3, 1)", "1.5"},
		{"1.55", "DECIMAL(3, 1)", "does not fit"},
		{"100", "DECIMAL(3, 1)", "does not fit"},
		{"1.0", "INT", "expected INTEGER"},
		{"1", "STRING", "expected STRING"},
		{"'1'", "INT", "expected INTEGER"},
		{"'2024-05'", "DATE", "2024-05-01"},
		{"'!'", "BYTES", "not base64"},
		{"ARRAY[MAP('a' := 1)]", "ARRAY<MAP<STRING, DOUBLE>>", "[{a=1.0}]"},
		{"STRUCT(b := 1)", "STRUCT<a INT, b DOUBLE>", "Struct{B=1.0}"},
		{"STRUCT(a := 1, c := 2)", "STRUCT<a INT>", "Struct{A=1}"},
		{"STRUCT(a := true)", "STRUCT<a INT>", "expected STRUCT"},
		{"ARRAY[CAST('x' AS INT)]", "ARRAY<INT>", "not a whole number"},
	} {
		got, err := insert(b, c.sql, c.to)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && got != c.want {
			t.Errorf("%s as %s: got %q, %v; want %q", c.sql, c.to, got, err, c.want)
		}
	}
}

func insert(b *exprtest.Bench, sql, typ string) (string, error) {
	to, err := b.Type(b.Parse("CAST(NULL AS " + typ + ")").(*syntax.Cast).Type)
	if err != nil {
		return "", err
	}
	e, err := b.Compile(b.Parse(sql), nil)
	if err != nil {
		return "", err
	}
	if e, err = expr.Coerce(e, to); err != nil {
		return "", err
	}
	v, err := e.Once(nil)
	return string(value.AppendText(nil, v, to)), err
}
