package fn_test

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
)

func TestStringsCountInUTF16(t *testing.T) {
	exprtest.New(t).Check(`
		SUBSTRING('a🌊b', 2, 2) → 🌊
		SUBSTRING('a🌊b', 3) → ?b
		SUBSTRING('brook', 0, 2) → br
		SUBSTRING('brook', -9, 2) → br
		SUBSTRING('brook', 9) →
		SUBSTRING('brook', 2, -1) →
		SUBSTRING('brook', 2, 2147483647) →
		LPAD('🌊', 5, 'é🌊') → é🌊🌊
		RPAD('a', 2, '🌊') → a?
		SPLIT('a🌊', '') → [a, ?, ?]
		ARRAY_LENGTH(SPLIT('', ',')) → 1
		MASK('é🌊É') → x--X
		INSTR('🌊a🌊a', 'a', 4) → 6
		INSTR('🌊a🌊a', 'a', -2) → 3
		ARRAY[INSTR('aaa', 'aa', -1, 2), INSTR('aaa', 'aa', 1, 3), INSTR('a', 'a', 2), INSTR('a', 'a', 0), INSTR('abc', '', 2)] → [1, 0, 0, 0, 2]
		INITCAP('éCOLE o''neil') → École O'neil
		CHR(55296) → ?
		CHR('\u0041\t\101\q') → A	Aq
		CHR('\u00zz') → error: four hex digits
	`)
}

func TestBytesAndEncodings(t *testing.T) {
	exprtest.New(t, "AB", "TO_BYTES('ab', 'utf8')").Check(`
		FROM_BYTES(CONCAT_WS(ab, NULL, SUBSTRING(ab, 2), LPAD(ab, 3, ab)), 'ascii') → babaab
		SPLIT(ab, TO_BYTES('', 'hex')) → [YQ==, Yg==]
		CONCAT_WS('-') → error: at least one part
		CONCAT_WS(NULL, 'a') → null
		FROM_BYTES(TO_BYTES('e282ff41', 'HEX'), 'utf8') → ��A
		FROM_BYTES(ab, 'latin1') → error: not an encoding
		TO_BYTES('0x61', 'hex') → error: pairs of hex digits
		TO_BYTES('YQ=', 'base64') → error: not base64
		ENCODE('0x141', 'hex', 'base64') → AUE=
		ENCODE('X''41''', 'hex', 'ascii') → A
		ENCODE('-_8', 'base64', 'hex') → fbff
		ENCODE('é', 'utf8', 'ascii') → ��
		ENCODE('a', 'hex', 'HEX') → error: two different ones
		INT_FROM_BYTES(TO_BYTES('01000000', 'hex'), 'little_endian') → 1
		INT_FROM_BYTES(ab) → error: needs 4 bytes
		UUID(ab) → null
		UUID() = UUID() → false
		MASK_LEFT(CAST(NULL AS STRING), -1) → error: must not be negative
		MASK('a', 'XX', 'x', 'n', '-') → error: not one character
	`)
}

func TestNumbers(t *testing.T) {
	exprtest.New(t).Check(`
		ABS(-2147483648) → -2147483648
		CEIL(-0.5e0) → -0.0
		CEIL(0.001) → 1.000
		ROUND(0.49999999999999994e0) → 0
		ROUND(1e30) → 9223372036854775807
		ROUND(-2.5) → -2
		ROUND(-0.25, 1) → -0.20
		ROUND(55.5, -2) → 100.0
		ROUND(55.5, -2147483648) → 0.0
		ROUND(1e0 / 0, 1) → error: not a decimal number
		ROUND(CAST(0.5 AS DECIMAL(1, 1))) → refused: no digits before its point
		ROUND(CAST(NULL AS INT)) → error: x is NULL
		TRUNC(CAST(NULL AS INT)) → null
		SIGN(0e0 / 0) → 0
		ARRAY[LN(0), LN(-1), EXP(1000), EXP(-1000), POWER(1e0, 1e0 / 0), POWER(-2, 3), POWER(-8e0, 0.5e0)] → [-Infinity, NaN, Infinity, 0.0, NaN, -8.0, NaN]
		SIN(PI()) → 1.2246467991473532E-16
		GEO_DISTANCE(91, 0, 0, 0) → error: latitude
		GEO_DISTANCE(0, 0, 0, 0, 'feet') → error: not a unit
	`)
}

func TestTimes(t *testing.T) {
	exprtest.New(t).Check(`
		DATEADD(HOURS, 23, '2024-01-01') → 2024-01-01
		DATESUB(HOURS, 1, '2024-01-01') → 2023-12-31
		DATEADD(HOURS, 1, '1960-01-01') → 1960-01-02
		TIMESUB(DAYS, 3, '01:02:03') → 01:02:03
		CONVERT_TZ('2024', 'UTC', 'PST') → error: not a time zone
		PARSE_TIMESTAMP('2024-10-27 02:30', 'yyyy-MM-dd HH:mm', 'Europe/Paris') → 2024-10-27T00:30:00.000
		PARSE_TIMESTAMP('2024-05-06', 'yyyy/MM/dd') → error: expected "/" at "-05-06"
		PARSE_TIME('2024 07', 'yyyy HH') → error: a time has no date
		PARSE_DATE('2024 07', 'yyyy HH') → error: use PARSE_TIMESTAMP
		PARSE_DATE('999999999', 'yyyy') → error: too far from 1970
		FORMAT_DATE('2024', 'HH') → error: a date has nothing to write for HH
		FORMAT_DATE('2024', 'yyyy[ HH]') → 2024
		FORMAT_TIME('07:08', 'yyyy-MM-ddTHH') → error: T is not a pattern letter
	`)
}

func TestCollections(t *testing.T) {
	exprtest.New(t, "NONE", "CAST(NULL AS ARRAY<INT>)").Check(`
		ARRAY_CONTAINS(none, 1) → false
		ARRAY_CONTAINS(ARRAY[1, NULL], CAST(NULL AS INT)) → true
		ARRAY_CONCAT(none, none) → null
		ARRAY_UNION(none, ARRAY[1]) → null
		ARRAY_DISTINCT(ARRAY[0e0, -0e0, 0e0 / 0, 0e0 / 0]) → [0.0, -0.0, NaN]
		ARRAY_LENGTH(ARRAY_DISTINCT(TRANSFORM(GENERATE_SERIES(1, 1000), n => STRUCT(r := n % 70)))) → 70
		ARRAY_EXCEPT(GENERATE_SERIES(1, 40), GENERATE_SERIES(39, 2)) → [1, 40]
		ARRAY_MAX(ARRAY[ARRAY[1]]) → error: has no order
		ARRAY_SORT(ARRAY[1], 'up') → null
		ARRAY_JOIN(ARRAY[FROM_DAYS(1)]) → error: cannot be joined
		SLICE(ARRAY[1, 2], 2, 1) → []
		SLICE(ARRAY[1, 2], 3, 1) → error: is after
		SLICE(ARRAY[1, 2], 1, -1) → error: is after
		GENERATE_SERIES(1, 1) → [1]
		GENERATE_SERIES(1, 3, -1) → error: does not lead
		GENERATE_SERIES(-2147483648, 2147483647, 2147483647) → [-2147483648, -1, 2147483646]
		CUBE_EXPLODE(SLICE(ARRAY[1], 2, 1)) → []
		EXPLODE(none) →
	`)
}

func TestJSON(t *testing.T) {
	exprtest.New(t, "DOC", `' {"a": 1, "n": null, "l": [1e3, 0.0000001, -0, "\u001f\b/é"], "q\"": 2, "a": [true]} junk'`).Check(`
		EXTRACTJSONFIELD(doc, '$') → {"a":[true],"n":null,"l":[1E+3,1E-7,0,"\u001F\b/é"],"q\"":2}
		EXTRACTJSONFIELD(doc, '$[a].0') → true
		EXTRACTJSONFIELD(doc, '$["q\""]') → 2
		LEN(EXTRACTJSONFIELD(doc, '$.n')) → 4
		EXTRACTJSONFIELD(doc, '$.l[4]') IS NULL → true
		EXTRACTJSONFIELD(doc, '$.n.x') IS NULL → true
		EXTRACTJSONFIELD(doc, '$.l[*]') → error: not a JSON path
		EXTRACTJSONFIELD('{"a": 1,}', '$.a') → error: is not JSON
		TRANSFORM(ARRAY['1 x', '1x', 'truex', 'null', ' ', '01', '"a', NULL], s => IS_JSON_STRING(s)) → [true, false, false, true, false, false, false, false]
		JSON_CONCAT('[1e3]') → [1000]
		JSON_CONCAT('1', ' ') → null
		JSON_KEYS(doc) → [a, n, l, q"]
		JSON_KEYS('[]') → null
		JSON_ITEMS('{}') → error: not a JSON array
		ARRAY[JSON_ARRAY_CONTAINS('[[1], 1.0]', 1), JSON_ARRAY_CONTAINS('[1.5]', 1.5), JSON_ARRAY_CONTAINS('[x, 1]', 1), JSON_ARRAY_CONTAINS('1', 1)] → [false, false, false, false]
		ARRAY[JSON_ARRAY_CONTAINS('[1.5]', 1.5e0), JSON_ARRAY_CONTAINS('[{}, null', NULL), JSON_ARRAY_CONTAINS('["a"]', 'a')] → [true, true, true]
		TO_JSON_STRING(MAP('b' := 1e0 / 0, 'a' := NULL)) → {"a":null,"b":"Infinity"}
		TO_JSON_STRING(ARRAY[FROM_DAYS(1)]) → ["1970-01-02"]
	`)
}

func TestResultsAreBounded(t *testing.T) {
	exprtest.New(t, "LONG", "LPAD('', 100000, 'a')", "DEEP", "'"+strings.Repeat("[", 2000)+strings.Repeat("]", 2000)+"'").Check(`
		LPAD('a', 2147483647, 'b') → error: limit of 16 MiB
		REPLACE(long, 'a', long) → error: limit of 16 MiB
		REGEXP_REPLACE(long, 'a', long) → error: limit of 16 MiB
		ARRAY_JOIN(GENERATE_SERIES(1, 1000), long) → error: limit of 16 MiB
		REDUCE(GENERATE_SERIES(1, 99), long, (s, n) => s + s) → error: limit of 16 MiB
		JSON_CONCAT('[' + RPAD('', 7000, '1e9999,') + '1]', '[' + RPAD('', 7000, '1e9999,') + '1]') → error: limit of 16 MiB
		GENERATE_SERIES(-9223372036854775808, 9223372036854775807) → error: limit of 1048576 elements
		TRANSFORM(GENERATE_SERIES(1, 1000), n => STRUCT(s := long)) → error: limit of 64 MiB
		REDUCE(GENERATE_SERIES(1, 1000), ARRAY[''], (kept, n) => ARRAY_CONCAT(kept, ARRAY[long])) → error: limit of 64 MiB
		REDUCE(SPLIT(long, ''), 0, (a, s) => REDUCE(SPLIT(long, ''), a, (b, t) => b)) → error: limit of 10000000 times
		ARRAY[` + strings.Repeat("long, ", 3000) + `''] → error: limit of 256 MiB
		ARRAY_LENGTH(FILTER(GENERATE_SERIES(1, 3000), n => SUBSTRING(long, 2) <> '')) → 3000
		CUBE_EXPLODE(GENERATE_SERIES(1, 21)) → error: the limit is 20
		JSON_KEYS(deep) → error: nests deeper
		REGEXP_EXTRACT(LPAD('', 300, '('), 'a') → error: nests deeper
		REGEXP_EXTRACT('^(a+)+\1b', LPAD('cb', 60, 'a')) → error: backtracks too much
	`)
}
