package syntax

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// statements holds a statement on each line, then " ==> " and its canonical text where that differs.
const statements = `
select a, b c, s.*, x->y->*, * from s t ==> SELECT A, B AS C, S.*, X->Y->*, * FROM S AS T
select "a b", 1a, "SELECT", id from "my-s" emit changes limit 3 ==> SELECT ~a b~, ~1A~, ~SELECT~, ID FROM ~my-s~ EMIT CHANGES LIMIT 3
select a from s emit emit final ==> SELECT A FROM S AS EMIT EMIT FINAL
select a from s partition partition by (a, b) ==> SELECT A FROM S AS PARTITION PARTITION BY A, B
SELECT A FROM S WHERE A > 1 GROUP BY (A + B) * 2, (A = B) HAVING COUNT(*) > 1 LIMIT -1
select * from a join b within 1 hour on a.x = b.x left outer join c on x = y ==> SELECT * FROM A INNER JOIN B WITHIN 1 HOURS ON A.X = B.X LEFT JOIN C ON X = Y
SELECT * FROM A FULL JOIN B WITHIN (1 SECONDS, 2 DAYS) GRACE PERIOD 0 MILLISECONDS ON X = Y RIGHT JOIN C ON X = Z
select a from s window w tumbling (size 1 minute) ==> SELECT A FROM S WINDOW TUMBLING (SIZE 1 MINUTES)
SELECT A FROM S WINDOW HOPPING (SIZE 2 HOURS, ADVANCE BY 1 HOURS, RETENTION 1 DAYS, GRACE PERIOD 1 SECONDS)
SELECT A FROM S WINDOW SESSION (5 SECONDS, GRACE PERIOD 1 SECONDS)
create stream s (k int key, v varchar(10), w varchar(string) array) with ('kafka_topic'='t', partitions=2) ==> CREATE STREAM S (K INTEGER KEY, V STRING, W ARRAY<STRING>) WITH (KAFKA_TOPIC='t', PARTITIONS=2)
CREATE OR REPLACE SOURCE TABLE IF NOT EXISTS T (K DECIMAL(4, 2) PRIMARY KEY, M MAP<STRING, STRUCT<A ADDRESS, B STRUCT< >>>)
CREATE STREAM IF (H ARRAY<STRUCT<KEY STRING, VALUE BYTES>> HEADERS, G BYTES HEADER('g'))
CREATE OR REPLACE TABLE T WITH (WRAP_SINGLE_VALUE=FALSE) AS SELECT A FROM S
alter stream s add a int, add column b int, add column int ==> ALTER STREAM S ADD COLUMN A INTEGER, ADD COLUMN B INTEGER, ADD COLUMN COLUMN INTEGER
DROP TABLE IF EXISTS T DELETE TOPIC
CREATE TYPE IF NOT EXISTS ADDRESS AS STRUCT<CITY STRING>
DROP TYPE IF EXISTS ADDRESS
create sink connector c with ("connector.class"='x', 'tasks.max'=1, name='t') ==> CREATE SINK CONNECTOR C WITH ('connector.class'='x', 'tasks.max'=1, NAME='t')
CREATE SOURCE CONNECTOR IF NOT EXISTS C WITH (A='b')
DROP CONNECTOR IF EXISTS C
INSERT INTO S WITH (QUERY_ID='q') SELECT * FROM R
INSERT INTO S (A, B) VALUES ('it''s', (1 = 2))
list all topics extended ==> SHOW ALL TOPICS EXTENDED
SHOW CONNECTOR PLUGINS
SHOW SINK CONNECTORS
DESCRIBE S EXTENDED
DESCRIBE TABLES EXTENDED
describe function ==> DESCRIBE ~FUNCTION~
DESCRIBE FUNCTION ABS
DESCRIBE CONNECTOR C
explain csas_s_0 ==> EXPLAIN CSAS_S_0
EXPLAIN CREATE STREAM S AS SELECT * FROM R
print myTopic from beginning sample 2 limit 5 ==> PRINT 'myTopic' FROM BEGINNING INTERVAL 2 LIMIT 5
TERMINATE ALL
PAUSE Q_1
SET 'a.b' = 'c'
UNSET 'a.b'
ALTER SYSTEM 'a' = 'b'
DEFINE myName = 'x'
UNDEFINE myName
ASSERT NOT EXISTS TOPIC 't' WITH (PARTITIONS=1) TIMEOUT 1 SECONDS
assert schema subject mySubject id 3 ==> ASSERT SCHEMA SUBJECT 'mySubject' ID 3
ASSERT VALUES S (A) VALUES (1)
ASSERT NULL VALUES T (K) KEY (1)
ASSERT TABLE T (K INTEGER PRIMARY KEY) WITH (FORMAT='JSON')
RUN SCRIPT 'a.sql'
SPOOL OFF
SPOOL 'out.txt'`

// examples splits a table of lines. A tilde stands for a backtick.
func examples(table string) (pairs [][2]string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(table), "~", "`"), "\n") {
		left, right, ok := strings.Cut(line, " ==> ")
		if !ok {
			right = left
		}
		pairs = append(pairs, [2]string{left, right})
	}
	return pairs
}

func TestStatements(t *testing.T) {
	for _, example := range examples(statements) {
		text := example[0] + ";"
		parsed, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if got := Format(parsed[0]); got != example[1] {
			t.Errorf("got  %s\nwant %s", got, example[1])
		}
		if parsed[0].Pos() != (diag.Span{End: len(text)}) {
			t.Errorf("%s: span %v", text, parsed[0].Pos())
		}
	}
}

func TestExpressions(t *testing.T) {
	for _, example := range examples(`
(a or (b and (not (c = (d + (e * (-f))))))) ==> A OR B AND NOT C = D + E * -F
((a - b) - c) - (d - e) ==> A - B - C - (D - E)
(A OR B) AND (A = B) IS NOT NULL
a || b + c || d ==> CONCAT(CONCAT(A, B + C), D)
a != b ==> A <> B
A IS NOT DISTINCT FROM B
A NOT BETWEEN 1 AND 2 AND B NOT IN (1, 2) OR C NOT LIKE 'a!%' ESCAPE '!'
a-1 - - 1 + -(1) - - - b ==> A - 1 - -1 + -(1) - -(-B)
f(.5, 007.50, 1., 1e3, -0.0) ==> F(0.5, 7.50, 1., 1E+03, 0.0)
"DECIMAL" '1.50' ==> 1.50
S.A[1]->B['c']
CASE WHEN A THEN 1 WHEN B THEN NULL ELSE CAST(C AS INTEGER) END
ARRAY[MAP('a' := 1), STRUCT(A := ARRAY[]), STRUCT()]
reduce(a, (b), (s, x) => s + x, y => y) ==> REDUCE(A, B, (S, X) => S + X, (Y) => Y)
dateadd(millisecond, day, d) ==> DATEADD(MILLISECONDS, DAY, D)`) {
		e, err := ParseExpr(example[0])
		if err != nil {
			t.Errorf("%s: %v", example[0], err)
		} else if got := Format(e); got != example[1] {
			t.Errorf("got  %s\nwant %s", got, example[1])
		}
	}
}

func TestNumberKinds(t *testing.T) {
	for text, want := range map[string]LiteralKind{
		"-2147483648": IntLiteral, "2147483648": BigintLiteral, "-9223372036854775808": BigintLiteral,
		"1.": DecimalLiteral, "1e0": DoubleLiteral,
	} {
		if e, err := ParseExpr(text); err != nil || e.(*Literal).Kind != want {
			t.Errorf("%s: got %+v, %v", text, e, err)
		}
	}
}

func TestErrors(t *testing.T) {
	// The fault is marked «thus»; the right side is part of the message or hint.
	for _, example := range examples(`
«SELEC» * FROM s; ==> did you mean SELECT
SELECT * FROM «s» ==> end each statement with a semicolon
SELECT * FROM s «SELECT» * FROM r; ==> end each statement with a semicolon
SHOW TYPES;«;» ==> the statement is empty
SELECT a, «FROM» s; ==> remove the comma
SELECT a FORM «s»; ==> did you mean FROM instead of FORM
SELECT * FROM s WHER «a» = 1; ==> did you mean WHERE
SELECT * FROM s EMIT «CHANGE»; ==> did you mean CHANGES
SELECT * FROM s LIMIT 1 «EMIT» CHANGES; ==> in the order
SELECT * FROM s ORDER «BY» a; ==> no ORDER BY
SELECT «DISTINCT» a FROM s; ==> no DISTINCT
SELECT * FROM «(»SELECT * FROM s); ==> no subqueries
SELECT * FROM a«,» b; ==> JOIN … ON
SELECT * FROM a «CROSS» JOIN b; ==> no CROSS JOIN
SELECT * FROM a JOIN b ON x = y «WITHIN» 1 HOUR; ==> before ON
SELECT * FROM a JOIN b WITHIN 1 «WEEK» ON x = y; ==> HOURS or DAYS
SELECT * FROM a JOIN b WITHIN «9223372036854775807 DAYS» ON x = y; ==> does not fit
SELECT * FROM s WHERE a =«=» 1; ==> one =
SELECT * FROM s WHERE a < b «<» c; ==> another clause
SELECT * FROM s GROUP BY a «AND» b; ==> another clause
SELECT * FROM s GROUP BY «()»; ==> empty
SELECT «'»a FROM s; ==> never closed
SELECT a «/*» FROM s; ==> never closed
SELECT «‘»a’ FROM s; ==> straight quotes
SELECT «고»객 FROM s; ==> backticks
SELECT «9223372036854775808» FROM s; ==> too large for a BIGINT
SELECT «-2e308» FROM s; ==> too large for a DOUBLE
SELECT «DATE '2020-01-01'» FROM s; ==> CAST('2020-01-01' AS DATE)
SELECT «CASE a» WHEN 1 THEN 2 END FROM s; ==> CASE WHEN A =
SELECT «a AT TIME ZONE» 'UTC' FROM s; ==> CONVERT_TZ
SELECT f(«x => x», a) FROM s; ==> after the other arguments
SELECT CAST(a AS «NULL») FROM s; ==> expected a type
SELECT * FROM «~a.b~»; ==> cannot contain '.'
CREATE STREAM s («size» INT); ==> as a name it is written ~SIZE~
CREATE STREAM s (a INT («KEY»)); ==> without parentheses
CREATE STREAM s (a DECIMAL«)»; ==> DECIMAL(10, 2)
CREATE STREAM s (a DECIMAL(2, «3»)); ==> from 0 to 2
CREATE STREAM s (a INT «NOT» NULL); ==> constraint
CREATE STREAM s (a INT) «AS» SELECT * FROM r; ==> remove the list
CREATE STREAM s WITH (format=«JSON»); ==> single quotes
INSERT INTO s VALUES (1)«,» (2); ==> one row
DESCRIBE «EXTENDED» s; ==> comes last
PRINT «my-»topic; ==> needs quotes
SELECT * FROM «${s}»; ==> DEFINE s =`) {
		start, end := strings.Index(example[0], "«"), strings.Index(example[0], "»")-len("«")
		text := strings.NewReplacer("«", "", "»", "").Replace(example[0])
		_, err := Parse(text)
		e, ok := errors.AsType[*diag.Error](err)
		if !ok {
			t.Errorf("%s: got %v", text, err)
		} else if e.Span != (diag.Span{Start: start, End: end}) || !strings.Contains(e.Error(), example[1]) {
			t.Errorf("want %s ==> %s, got\n%v", example[0], example[1], e.In("", text))
		}
	}
}

func TestLimits(t *testing.T) {
	const many = 100_000
	for text, want := range map[string]string{
		"SELECT " + strings.Repeat("(", many):                     "nested more than",
		"SELECT " + strings.Repeat("a, ", many):                   "more than 10000 columns",
		"SELECT " + strings.Repeat("NOT ", many):                  "nested more than",
		"SELECT " + strings.Repeat("- ", many):                    "nested more than",
		"CREATE TYPE t AS " + strings.Repeat("ARRAY<", many):      "nested more than",
		"CREATE TYPE t AS INT" + strings.Repeat(" ARRAY", many):   "nested more than",
		strings.Repeat("EXPLAIN ", many):                          "nested more than",
		"SELECT a" + strings.Repeat("+a", many):                   "operators",
		"SELECT a" + strings.Repeat("->a", many):                  "operators",
		"SELECT 0." + strings.Repeat("1", many):                   "digits",
		"SELECT '" + strings.Repeat("a", MaxStatementBytes) + "'": "longer than the limit",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
	wide := "SELECT a" + strings.Repeat(", a + 1", MaxColumns-1) + " FROM s WHERE a IN (1" + strings.Repeat(", -1", many) + ");"
	if _, err := Parse(wide); err != nil {
		t.Errorf("long lists: %v", err)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		text     string
		want     []string
		complete bool
	}{
		{" -- nothing;\n/* ; */", nil, true},
		{"\ufeffa ';' `;`;\r\n-- x\r\nb; -- y", []string{"a ';' `;`;", "b;"}, true},
		{"a; b -- c;", []string{"a;", "b"}, false},
		{"a 'b;", []string{"a 'b;"}, false},
		{"a; /* b;", []string{"a;", "/* b;"}, false},
	} {
		spans, complete := Split(c.text)
		var got []string
		for _, span := range spans {
			got = append(got, c.text[span.Start:span.End])
		}
		if !slices.Equal(got, c.want) || complete != c.complete {
			t.Errorf("%q: got %q, %v", c.text, got, complete)
		}
	}
	if got := Directives("--@test: a\r\n-- b\n/* --@c */ --@d\nSHOW --@e"); !slices.Equal(got, []string{"test: a", "d"}) {
		t.Errorf("directives: got %q", got)
	}
}

func TestVariables(t *testing.T) {
	variables := Variables{
		"name": "orders", "quoted": "`a b`", "n": "-5", "yes": "true", "text": "it's", "literal": "'x'",
		"two": "a; DROP STREAM b", "word": "EMIT", "big": strings.Repeat("x", 1<<20),
	}
	variables.Define("N", "-7")
	for _, example := range examples(`
SELECT ${quoted}, 1-${n}, ${yes}, ${literal}, '${TEXT} ${other} ${' FROM ${Name}; ==> SELECT ~a b~, 1 - -7, TRUE, 'x', 'it''s ${other} ${' FROM ORDERS
PRINT ${name}; ==> PRINT 'orders'
SELECT * FROM ${two}; ==> not one name or literal
SELECT * FROM s ${word} CHANGES; ==> expected another clause
SELECT * FROM s LIMIT ${n}; ==> a variable cannot supply the limit
SELECT * FROM ${nme}; ==> did you mean name?
SET 'a' = '${big}${big}${big}${big}${big}${big}'; ==> longer than the limit`) {
		s, err := ParseAt(example[0], diag.Span{End: len(example[0])}, variables)
		if err != nil {
			if !strings.Contains(err.Error(), example[1]) {
				t.Errorf("%s: %v", example[0], err)
			}
			continue
		}
		again, err := Parse(variables.Substitute(example[0]))
		if Format(s) != example[1] || err != nil || Format(again[0]) != example[1] {
			t.Errorf("%s: got %s and %s", example[0], Format(s), variables.Substitute(example[0]))
		}
	}
	if !variables.Undefine("NAME") || variables.Undefine("name") {
		t.Error("Undefine should succeed once")
	}
}

func TestWalk(t *testing.T) {
	parsed, err := Parse(`INSERT INTO t SELECT CASE WHEN a THEN b[c] END, SKIP(z), MAP(d := STRUCT(x := e->x)) FROM s JOIN r ON f = g
		WHERE h BETWEEN i AND -j AND k IN (ARRAY[l]) GROUP BY CAST(m AS INT) PARTITION BY F(n, x => o) HAVING p LIKE q OR r IS NULL;`)
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	Walk(parsed[0], func(n Node) bool {
		if ref, ok := n.(*ColumnRef); ok {
			got += ref.Name
		}
		call, ok := n.(*Call)
		return !ok || call.Name != "SKIP"
	})
	if got != "ABCDEFGHIJKLMNOPQR" {
		t.Errorf("got %s", got)
	}
}

// FuzzParse checks that any text gives either an error that can be shown, or a tree that Format preserves.
func FuzzParse(f *testing.F) {
	for _, example := range examples(statements) {
		f.Add(example[0] + ";")
	}
	f.Add("SELECT -a[1] || 'b', CASE WHEN x NOT LIKE ${s} ESCAPE '!' THEN 1.5 ELSE f(DAYS, (x, y) => ${n}e3) END FROM ${t};")
	f.Fuzz(func(t *testing.T, text string) {
		spans, _ := Split(text)
		for _, span := range spans {
			s, err := ParseAt(text, span, Variables{"s": "'a'", "n": "-1", "t": "b"})
			if err != nil {
				if e := err.(*diag.Error); e.Span.Start < span.Start || e.Span.End > span.End || e.In("", text).Error() == "" {
					t.Fatalf("the error lies outside its statement: %+v", e)
				}
				continue
			}
			again, err := Parse(Format(s) + ";")
			if err != nil {
				if strings.Contains(err.Error(), "nested more than") {
					continue // a || b || … is written as nested calls
				}
				t.Fatalf("%s: %v", Format(s), err)
			}
			if diff := cmp.Diff(s, again[0], cmpopts.IgnoreTypes(diag.Span{})); diff != "" {
				t.Fatalf("%s:\n%s", Format(s), diff)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	const text = `CREATE STREAM enriched WITH (kafka_topic='enriched', value_format='AVRO') AS
		SELECT o.id, o.total * 1.2 AS gross, UCASE(c.name) name FROM orders o LEFT JOIN customers c ON o.customer = c.id
		WHERE o.total > 10 AND c.tier IN ('gold', 'silver') EMIT CHANGES;`
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Parse(text); err != nil {
			b.Fatal(err)
		}
	}
}
