package sqltest_test

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonschema"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
)

func run(t *testing.T, options sqltest.Options, paths ...string) []sqltest.Result {
	t.Helper()
	tests, err := sqltest.Load(paths...)
	if err != nil {
		t.Fatal(err)
	}
	options.Languages = []format.Language{protobuf.New(), jsonschema.New()}
	return slices.Collect(sqltest.Run(t.Context(), tests, options))
}

// folder writes files, given as name, text, name, text.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// change is an edit to a passing test, and a part of the report that it must then give.
type change struct{ old, new, report string }

// checkChanges requires that a test file passes as it is, and fails after each change.
func checkChanges(t *testing.T, options sqltest.Options, name, text string, changes []change) {
	t.Helper()
	for _, c := range append(changes, change{}) {
		if c.old != "" && strings.Count(text, c.old) != 1 {
			t.Fatalf("%q does not stand exactly once in the test", c.old)
		}
		want := sqltest.Fail
		if c.report == "" {
			want = sqltest.Pass
		}
		for _, result := range run(t, options, folder(t, name, strings.Replace(text, c.old, c.new, 1))) {
			if result.Status != want || !strings.Contains(result.Detail, c.report) {
				t.Errorf("%s, with %s as %s: %s, want %s with %q\n%s", result.ID(), c.old, c.new, result.Status, want, c.report, result.Detail)
			}
		}
	}
}

func TestQueryCaseIsStrict(t *testing.T) {
	t.Parallel()
	const first = `{"topic": "PAID", "key": 7, "value": {"TOTAL": 1.50, "TIER": null}, "timestamp": 10}`
	const second = `{"topic": "PAID", "key": 7, "value": {"total": 2.00, "tier": "gold"}, "timestamp": 30}`
	checkChanges(t, sqltest.Options{}, "join.json", `{"tests": [{
		"name": "join", // comments are allowed
		"format": ["JSON", "AVRO"],
		"properties": {"no.such.property": 1},
		"statements": [
			"CREATE STREAM orders (customer INT KEY, total DECIMAL(4,2)) WITH (kafka_topic='o', value_format='{FORMAT}');",
			"CREATE TABLE customers (id INT PRIMARY KEY, tier STRING) WITH (kafka_topic='c', value_format='{FORMAT}');",
			"CREATE STREAM paid AS SELECT customer, total, tier FROM orders LEFT JOIN customers ON customer = id;"],
		"inputs": [
			{"topic": "o", "key": 7, "value": {"total": 1.5}, "timestamp": 10},
			{"topic": "c", "key": 7, "value": {"tier": "gold"}, "timestamp": 5},
			{"topic": "o", "key": 7, "value": {"total": 2}, "timestamp": 30}],
		"outputs": [`+first+`, `+second+`],
		"post": {
			"sources": [{"name": "PAID", "type": "stream", "schema": "CUSTOMER INT KEY, TOTAL DECIMAL(4,2), TIER STRING", "keyFormat": {"format": "KAFKA"}}],
			"topics": {"blacklist": ".*-repartition"}}
	}]}`, []change{
		{`"tier": "gold"}, "timestamp": 30`, `"tier": "tin"}, "timestamp": 30`, "record 2 of the topic PAID has another value"},
		{`1.50`, `1.5`, "another value"},
		{`, "TIER": null`, ``, "another value"},
		{`"key": 7, "value": {"TOTAL"`, `"key": 8, "value": {"TOTAL"`, "another key"},
		{`"key": 7, "value": {"TOTAL"`, `"value": {"TOTAL"`, "another key"},
		{`null}, "timestamp": 10`, `null}, "timestamp": 11`, "another timestamp"},
		{`null}, "timestamp": 10`, `null}, "window": {"start": 0, "end": 1, "type": "time"}`, "another window"},
		{`null}, "timestamp": 10`, `null}, "headers": [{"KEY": "a", "VALUE": null}]`, "another list of headers"},
		{first + `, ` + second, second + `, ` + first, "in another order"},
		{`, ` + second, ``, "has 2 records, not 1\nunexpected:"},
		{second, second + `, ` + second, "has 2 records, not 3\nmissing:"},
		{`"topic": "c"`, `"topic": "C"`, `no stream or table is on the topic "C"`},
		{`"type": "stream"`, `"type": "table"`, "another type"},
		{`TIER STRING"`, `TIER INT"`, "another schema"},
		{`"format": "KAFKA"`, `"format": "JSON"`, "another key format"},
		{`".*-repartition"`, `"PA.*"`, "blacklist"},
	})
}

func TestQueriesRunOneAfterAnother(t *testing.T) {
	t.Parallel()
	checkChanges(t, sqltest.Options{}, "merge.json", `{"tests": [{
		"name": "merge",
		"statements": [
			"CREATE STREAM a (n INT) WITH (kafka_topic='a', value_format='AVRO');",
			"CREATE STREAM both AS SELECT n FROM a;",
			"INSERT INTO both SELECT n * 10 AS n FROM a;",
			"CREATE STREAM texts WITH (value_format='DELIMITED') AS SELECT n FROM both;"],
		"inputs": [{"topic": "a", "value": {"n": 1}}, {"topic": "a", "value": {"n": 2}}],
		"outputs": [{"topic": "TEXTS", "value": "1"}, {"topic": "TEXTS", "value": "2"}, {"topic": "TEXTS", "value": "10"}, {"topic": "TEXTS", "value": "20"}]
	}]}`, []change{{`"value": "20"`, `"value": "21"`, "record 4"}})
}

func TestExpectedExceptionIsJudgedByPlace(t *testing.T) {
	t.Parallel()
	const text = `{"tests": [{
		"name": "refused",
		"statements": ["CREATE STREAM a (n INT) WITH (kafka_topic='a', value_format='JSON');", "CREATE STREAM b AS SELECT m FROM a;"],
		"expectedException": {"type": "KsqlStatementException", "message": "other words"}
	}]}`
	checkChanges(t, sqltest.Options{}, "refused.json", text, []change{
		{"SELECT m", "SELECT n", "all were accepted"},
		{"n INT", "n NUMBER", "an earlier one was"},
		{"KsqlStatementException", "StreamsException", "should have failed on an input"},
	})

	// Without its language, a format is not built, which is no refusal.
	tests, err := sqltest.Load(folder(t, "a.json", strings.Replace(text, "b AS SELECT m", "b WITH (value_format='PROTOBUF') AS SELECT n", 1)))
	if err != nil {
		t.Fatal(err)
	}
	if results := slices.Collect(sqltest.Run(t.Context(), tests, sqltest.Options{})); results[0].Status != sqltest.Unsupported {
		t.Errorf("got %+v", results[0])
	}
}

func TestRESTCaseIsStrict(t *testing.T) {
	t.Parallel()
	const create = `"CREATE STREAM a (k INT KEY, n DOUBLE) WITH (kafka_topic='a', value_format='JSON');"`
	checkChanges(t, sqltest.Options{}, "pull.json", `{"tests": [{
		"name": "pull", "testPullWithProtoFormat": true,
		"statements": [`+create+`, "SELECT * FROM a;"],
		"inputs": [{"topic": "a", "key": 1, "value": {"n": 1}}, {"topic": "a", "key": 2, "value": {"n": 2}}],
		"responses": [
			{"admin": {"@type": "currentStatus", "statementText": "{STATEMENT}"}},
			{"query": [{"header": {"schema|starts_with": "`+"`K`"+`"}}, {"row": {"columns": [2, 2.0]}}, {"row": {"columns": [1, 1.0]}}, {"finalMessage": "Query Completed"}]},
			{"queryProto": [{"header": {}}, {"row": "K: 1 N: 1.0"}, {"row": "K: 2 N: 2.0"}, {}]}]
	}]}`, []change{
		{`"currentStatus"`, `"streams"`, "response 1 differs"},
		{"`K`", "`N`", "response 2 differs"},
		{`[2, 2.0]`, `[2, 2]`, "missing:"},
		{`{"row": {"columns": [2, 2.0]}}, `, ``, "unexpected:"},
		{`K: 2 N: 2.0`, `K: 2 N: 3.0`, "response 3 differs"},
		{`"testPullWithProtoFormat": true,`, ``, "there are 2 responses, not 3"},
	})
	checkChanges(t, sqltest.Options{}, "error.json", `{"tests": [{
		"name": "error", "statements": [`+create+`, "SELECT m FROM a;"],
		"expectedError": {"type": "KsqlStatementErrorMessage", "status": 400}
	}]}`, []change{
		{"SELECT m", "SELECT n", "all were accepted"},
		{"n DOUBLE", "n NUMBER", "an earlier one was"},
		{"400", "403", "should have been 403"},
	})
}

const scriptTest = `
--@test: totals
--@expected.end: totals
CREATE STREAM orders (customer INT KEY, amount INT) WITH (kafka_topic='sqltest_orders', value_format='AVRO');
CREATE TABLE totals WITH (kafka_topic='sqltest_totals') AS
  SELECT customer, SUM(amount) AS total FROM orders WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY customer HAVING SUM(amount) < 10;
ASSERT TABLE totals (customer INT PRIMARY KEY, total INT);
INSERT INTO orders (rowtime, customer, amount) VALUES (1500, 1, 4);
INSERT INTO orders (rowtime, customer, amount) VALUES (1600, 2, 5);
INSERT INTO orders (rowtime, customer, amount) VALUES (1700, 1, 6);
ASSERT VALUES totals (rowtime, customer, windowend, total) VALUES (1500, 1, 2000, 4);
ASSERT VALUES totals (customer, total) VALUES (2, 5);
ASSERT NULL VALUES totals (customer) KEY (1);
`

func TestScriptIsStrict(t *testing.T) {
	t.Parallel()
	for _, partitions := range []int{0, 4} {
		checkChanges(t, sqltest.Options{Partitions: partitions}, "totals.sql", scriptTest, []change{
			{"2000, 4)", "2000, 5)", "totals.sql:11: the next row of TOTALS is not as expected"},
			{"(1500, 1, 2000", "(1501, 1, 2000", "ROWTIME=1500"},
			{"2000", "3000", "WINDOWEND=2000"},
			{"ASSERT VALUES totals (customer, total) VALUES (2, 5)", "ASSERT NULL VALUES totals (customer) KEY (2)", "expected a tombstone"},
			{"ASSERT NULL VALUES totals (customer) KEY (1);", "", "unexpected:\n  a tombstone with"},
			{"KEY (1);", "KEY (1); ASSERT VALUES totals (total) VALUES (1);", "no more rows"},
			{"total INT)", "total BIGINT)", "BIGINT"},
			{"expected.end: totals", "expected.ned: totals", "no directive"},
			{"KEY (1);", "KEY (1);\n--@expected.finding: some-cause", "not raised"},
			{"expected.end: totals", "expected.error: refused", "should have failed"},
		})
	}
}

func TestScriptExpectsAnError(t *testing.T) {
	t.Parallel()
	checkChanges(t, sqltest.Options{}, "error.sql", `
--@test: one name
--@test: another name
--@expected.message: column AMUONT
CREATE STREAM orders (amount INT) WITH (kafka_topic='o', value_format='JSON');
CREATE STREAM copy AS SELECT amuont FROM orders;`, []change{
		{"column AMUONT", "SELECT amuont", "should have said"},
		{"amount INT", "amount NUMBER", "NUMBER"},
		{"expected.message: column AMUONT", "expected.error: io.confluent.ksql.util.KsqlException\n--@expected.message: other words", ""},
		{"expected.message: column AMUONT", "expected.error: java.lang.AssertionError", "not with a java.lang.AssertionError"},
	})
}

func TestFolders(t *testing.T) {
	t.Parallel()
	const create = "CREATE STREAM a (n INT) WITH (kafka_topic='a', value_format='DELIMITED');\nCREATE STREAM b AS SELECT n + 1 AS n FROM a;\n"
	const check = "RUN SCRIPT 'setup.sql';\r\nINSERT INTO a VALUES (1);\r\nASSERT VALUES b VALUES (2);\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(check)
	results := run(t, sqltest.Options{}, folder(t,
		"setup.sql", create, "package.json", `{"name": "x"}`, "list.json", `[1]`, "notes.txt", "ASSERT VALUES",
		"a.SQL", "\ufeff--@Test: bom\r\n"+check, "b.sql", utf16, "c.json", `{"tests": [`, "d.sql", "--@test: loop\nRUN SCRIPT 'd.sql';",
		"statements.sql", create+"INSERT INTO a VALUES (4);", "output.json", `{"outputs": [{"topic": "B", "value": "5", "timestamp": 0}]}`))
	var got []string
	for _, result := range results {
		got = append(got, result.Name+" "+string(result.Status))
	}
	if want := []string{"bom pass", "b.sql pass", "c.json fail", "loop fail", "statements.sql pass"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q\n%+v", got, want, results)
	}
	if _, err := sqltest.Load(folder(t, "setup.sql", create)); err == nil {
		t.Error("a folder with no tests was accepted")
	}
}

func TestJUnit(t *testing.T) {
	var text bytes.Buffer
	err := sqltest.WriteJUnit(&text, []sqltest.Result{
		{Test: sqltest.Test{File: "a.sql", Name: "good"}, Status: sqltest.Pass},
		{Test: sqltest.Test{File: "a.sql", Name: "<bad>", Variant: "AVRO"}, Status: sqltest.Fail, Detail: "a & b\n]]>\x00"},
		{Test: sqltest.Test{File: "b.sql", Name: "new"}, Status: sqltest.Unsupported},
	})
	var report struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name    string `xml:"name,attr"`
			Failure string `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if err != nil || xml.Unmarshal(text.Bytes(), &report) != nil || report.Tests != 3 || report.Failures != 1 || report.Errors != 1 ||
		report.Cases[1].Name != "<bad> - AVRO" || !strings.HasPrefix(report.Cases[1].Failure, "a & b\n]]>") {
		t.Errorf("%v\n%s", err, &text)
	}
}
