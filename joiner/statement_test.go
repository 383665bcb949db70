package joiner_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/udf"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const orders = `CREATE STREAM orders (id INT KEY, total INT) WITH (kafka_topic='orders', value_format='JSON', partitions=2);`

func (h *harness) queryIDs() (ids []string) {
	for _, q := range h.Queries() {
		ids = append(ids, q.ID+" "+q.State)
	}
	return ids
}

func (h *harness) hasSubject(subject string) bool {
	_, err := h.schemas.SchemaByVersion(h.ctx, subject, -1)
	return err == nil
}

func (h *harness) topicConfig(topic, key string) string {
	configs := must(h.admin().DescribeTopicConfigs(h.ctx, topic))[0].Configs
	return configs[slices.IndexFunc(configs, func(c kadm.Config) bool { return c.Key == key })].MaybeValue()
}

func TestABadStatementStopsItsWholeRequest(t *testing.T) {
	h := newHarness(t)
	failure := h.fails(`SET 'ksql.output.topic.name.prefix' = 'p-';
		CREATE STREAM a (id INT KEY, n INT) WITH (kafka_topic='a', value_format='AVRO', partitions=1);
		CREATE STREAM b AS SELECT * FROM a;
		INSERT INTO a VALUES (1, 2);
		INSERT INTO b (m) VALUES (3);`, joiner.Refused, "5:18")
	equal(t, []any{failure.Index, failure.Line, failure.Statement}, []any{4, 5, "INSERT INTO b (m) VALUES (3);"})
	equal(t, len(h.topicNames())+len(h.Queries())+len(h.Commands()), 0)
	equal(t, len(h.Sources()), 1) // the processing log
	equal(t, h.hasSubject("a-value"), false)
	equal(t, h.session.Properties(), map[string]string{"auto.offset.reset": "earliest"})
}

func TestATrialSeesWhatEarlierStatementsWouldMake(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM a (id INT KEY, n INT) WITH (kafka_topic='t', value_format='AVRO', partitions=1);
		CREATE STREAM inferred (id INT KEY) WITH (kafka_topic='t', value_format='AVRO');
		INSERT INTO a VALUES (1, 2);`)
	h.wantRows("SELECT * FROM inferred;", "1|2")

	h.exec(`DROP STREAM inferred; DROP STREAM a DELETE TOPIC;
		CREATE STREAM a (id INT KEY, n STRING) WITH (kafka_topic='t', value_format='AVRO', partitions=3);
		INSERT INTO a VALUES (1, 'two');`)
	h.wantRows("SELECT * FROM a;", "1|two")
}

func TestAnIncompatibleSinkLeavesNoTopic(t *testing.T) {
	h := newHarness(t)
	must(h.schemas.RegisterSchema(h.ctx, "COPY-value", sr.Schema{Schema: `"string"`}, -1, -1))
	h.exec(orders)
	h.fails("CREATE STREAM copy WITH (value_format='AVRO') AS SELECT * FROM orders;", joiner.Refused, "not compatible")
	equal(t, h.topicNames(), []string{"orders"})
}

func TestTopicsAreMadeWithTheirPolicies(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM s (id INT KEY, n INT) WITH (kafka_topic='s', value_format='JSON', partitions=2, retention_ms=5000);
		CREATE TABLE t AS SELECT id, COUNT(*) FROM s GROUP BY id;
		CREATE TABLE w AS SELECT id, COUNT(*) FROM s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY id;`)
	policies := []string{h.topicConfig("s", "cleanup.policy"), h.topicConfig("T", "cleanup.policy"), h.topicConfig("W", "cleanup.policy")}
	equal(t, policies, []string{"delete", "compact", "compact,delete"})
	equal(t, h.topicConfig("s", "retention.ms"), "5000")
	h.fails("CREATE STREAM u (n INT) WITH (kafka_topic='s', value_format='JSON', retention_ms=6000);", joiner.Refused, "RETENTION_MS")
	h.fails("CREATE STREAM u (n INT) WITH (kafka_topic='missing', value_format='JSON');", joiner.Refused, "PARTITIONS")
	h.fails("CREATE STREAM u (n INT) WITH (kafka_topic='no spaces', value_format='JSON', partitions=1);", joiner.Refused, "no spaces")
	h.fails("CREATE STREAM u (n INT) WITH (kafka_topic='u', value_format='JSON', partitions=2000000);", joiner.Refused, "at most")
}

func TestQueriesAndInsertsFollowATopicThatHasGrown(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='JSON', partitions=3);")
	must(h.admin().UpdatePartitions(h.ctx, 3, "orders"))
	h.exec(`INSERT INTO t VALUES (2, 20); INSERT INTO orders VALUES (2, 5);
		CREATE STREAM j AS SELECT o.id, n FROM orders o JOIN t ON o.id = t.id;`)
	h.wantRows("SELECT * FROM j;", "2|20")
	equal(t, h.Faults(), nil)

	must(h.admin().DeleteTopic(h.ctx, "t"))
	h.fails("INSERT INTO t VALUES (1, 1);", joiner.Refused, "has been deleted")
}

func TestTheLifeOfAPersistentQuery(t *testing.T) {
	h := newHarness(t)
	h.exec(orders)
	equal(t, h.exec("CREATE STREAM big AS SELECT * FROM orders WHERE total > 10;"),
		joiner.Reply(joiner.Command{ID: "stream/`BIG`/create", Sequence: 1, Message: "Created query with ID CSAS_BIG_0", QueryID: "CSAS_BIG_0"}))
	h.exec("INSERT INTO orders VALUES (1, 5); INSERT INTO orders VALUES (2, 50);")
	h.wantRows("SELECT * FROM big;", "2|50")

	h.exec("PAUSE csas_big_0; INSERT INTO orders VALUES (3, 7);")
	equal(t, h.queryIDs(), []string{"CSAS_BIG_0 PAUSED"})
	if _, named := errors.AsType[*joiner.Unsettled](h.Settle(h.ctx)); !named {
		t.Error("Settle did not name the paused query")
	}
	h.exec("CREATE OR REPLACE STREAM big AS SELECT * FROM orders WHERE total > 6; RESUME ALL;")
	equal(t, h.queryIDs(), []string{"CSAS_BIG_0 RUNNING"})
	h.wantRows("SELECT * FROM big;", "2|50", "3|7")

	h.exec("TERMINATE CSAS_BIG_0; INSERT INTO orders VALUES (4, 99);")
	h.wantRows("SELECT * FROM big;", "2|50", "3|7")
	h.fails("TERMINATE CSAS_BIG_0;", joiner.Refused, "no query has the id")
	h.exec("CREATE OR REPLACE STREAM big AS SELECT * FROM orders WHERE total > 98;")
	equal(t, h.queryIDs(), []string{"CSAS_BIG_1 RUNNING"})
}

func TestDrop(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE TABLE sums WITH (format='AVRO') AS SELECT total, COUNT(*) FROM orders GROUP BY total;
		CREATE STREAM more (id INT KEY, total INT) WITH (kafka_topic='more', value_format='JSON', partitions=1);
		INSERT INTO orders WITH (query_id='merge') SELECT * FROM more;`)
	equal(t, len(h.Queries()[0].InternalTopics), 1)
	h.fails("DROP STREAM more;", joiner.Refused, "MERGE")
	h.fails("INSERT INTO orders WITH (query_id='merge') SELECT * FROM more;", joiner.Refused, "is running")
	h.fails("DROP STREAM orders;", joiner.Refused, "SUMS")

	h.exec("CREATE OR REPLACE TABLE sums (total INT PRIMARY KEY, ksql_col_0 BIGINT) WITH (kafka_topic='SUMS', format='AVRO');")
	h.exec("DROP TABLE sums DELETE TOPIC; TERMINATE merge; DROP STREAM more; DROP STREAM IF EXISTS more;")
	equal(t, h.queryIDs(), nil)
	equal(t, h.topicNames(), []string{"more", "orders"})
	equal(t, h.hasSubject("SUMS-key") || h.hasSubject("SUMS-value"), false)
}

func TestOtherProgramsTopicsAreReadOnly(t *testing.T) {
	h := newHarness(t)
	must(h.admin().CreateTopic(h.ctx, 1, 1, nil, "_schemas"))
	h.exec(orders + "CREATE STREAM s (id INT KEY, total INT) WITH (kafka_topic='_schemas', value_format='JSON');")
	h.fails("INSERT INTO s VALUES (1, 1);", joiner.Refused, "read-only")
	h.fails("INSERT INTO s SELECT * FROM orders;", joiner.Refused, "read-only")
	h.fails("CREATE STREAM c WITH (kafka_topic='_schemas', partitions=1) AS SELECT * FROM orders;", joiner.Refused, "read-only")
	h.fails("DROP STREAM s DELETE TOPIC;", joiner.Refused, "leave out DELETE TOPIC")
	h.fails("INSERT INTO ksql_processing_log (level) VALUES ('x');", joiner.Refused, "read-only")
	equal(t, h.exec("SHOW TOPICS;").(joiner.TopicList).Topics, []joiner.Topic{{Name: "orders", Replicas: []int{1, 1}}})
	equal(t, h.exec("SHOW ALL TOPICS EXTENDED;").(joiner.TopicList).Topics[len(h.topicNames())-2].Name, "_schemas")
}

func TestSourceTable(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `INSERT INTO orders VALUES (1, 5); SET 'auto.offset.reset' = 'latest';
		CREATE SOURCE TABLE latest (id INT PRIMARY KEY, total INT) WITH (kafka_topic='orders', value_format='JSON');
		INSERT INTO orders VALUES (2, 6); INSERT INTO orders VALUES (2, 7); TERMINATE ALL;`)
	h.wantRows("SELECT * FROM latest;", "1|5", "2|7")
	h.fails("TERMINATE CST_LATEST_0;", joiner.Refused, "DROP TABLE")
	h.exec("DROP TABLE latest;")
	equal(t, h.queryIDs(), nil)
}

func TestTypesAlterAndIfNotExists(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE TYPE point AS STRUCT<x INT, y INT>; CREATE TYPE IF NOT EXISTS point AS INT;
		INSERT INTO orders VALUES (1, 5);
		ALTER STREAM orders ADD COLUMN place point;
		INSERT INTO orders VALUES (2, 6, STRUCT(x := 3, y := 4));`)
	h.wantRows("SELECT id, place->y FROM orders;", "1|null", "2|4")
	equal(t, h.exec("SHOW TYPES;").(joiner.TypeList).Types[0].String(), "`POINT` STRUCT<`X` INTEGER, `Y` INTEGER>")
	h.fails("CREATE TYPE point AS INT;", joiner.Refused, "exists already")
	h.fails("DROP TYPE pont;", joiner.Refused, "POINT")
	h.exec("DROP TYPE point; DROP TYPE IF EXISTS point;")
	if reply, ok := h.exec("CREATE TABLE IF NOT EXISTS orders AS SELECT id, COUNT(*) FROM orders GROUP BY id;").(joiner.Skipped); !ok {
		t.Errorf("got %v", reply)
	}
}

func TestAnAddedColumnCanBeWrittenInAvro(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM s (a INT) WITH (kafka_topic='s', value_format='AVRO', partitions=1); INSERT INTO s VALUES (1);
		ALTER STREAM s ADD COLUMN b INT; INSERT INTO s VALUES (2, 3);
		CREATE OR REPLACE STREAM s (a INT, b INT, c INT) WITH (kafka_topic='s', value_format='AVRO'); INSERT INTO s VALUES (4, 5, 6);`)
	h.wantRows("SELECT * FROM s;", "1|null|null", "2|3|null", "4|5|6")
}

func TestPropertiesAndVariables(t *testing.T) {
	h := newHarness(t)
	h.exec(`SET 'ksql.streams.cache.max.bytes.buffering' = '0'; SET 'producer.sasl.jaas.config' = 'hunter2';
		SET 'ksql.schema.registry.url' = 'https://ada:hunter2@registry.example';
		SET 'ksql.persistence.default.format.value' = 'json'; DEFINE name = 'things'; DEFINE n = '7';
		CREATE STREAM ${name} (n INT, s STRING) WITH (kafka_topic='${name}-topic', partitions=1);
		INSERT INTO things VALUES (${n}, '${n} ${unknown}');
		UNSET 'ksql.persistence.default.format.value'; UNDEFINE n;`)
	h.wantRows("SELECT * FROM ${NAME};", "7|7 ${unknown}")
	source, _ := h.Source("THINGS")
	equal(t, source.Statement, "CREATE STREAM things (n INT, s STRING) WITH (kafka_topic='things-topic', partitions=1);")
	equal(t, h.exec("SHOW VARIABLES;").(joiner.VariableList).Variables, []joiner.Variable{{Name: "name", Value: "things"}})

	var overridden []string
	for _, p := range h.exec("SHOW PROPERTIES;").(joiner.PropertyList).Properties {
		if p.Overridden {
			overridden = append(overridden, p.Name+"="+p.Value)
		}
	}
	equal(t, overridden, []string{"auto.offset.reset=earliest", "cache.max.bytes.buffering=0", "ksql.schema.registry.url=[hidden]", "producer.sasl.jaas.config=[hidden]"})

	if err := h.fails("SET 'auto.offset.rest' = 'latest';", joiner.Refused, "auto.offset.reset?"); !errors.Is(err, joiner.ErrUnknownProperty) {
		t.Errorf("%v is not ErrUnknownProperty", err)
	}
	h.fails("SET 'auto.offset.reset' = 'soon';", joiner.Refused, "'earliest' or 'latest'")
	h.fails("SET 'ksql.max.push.queries' = '5';", joiner.Refused, "whole server")
	h.fails("SET 'ksql.variable.substitution.enable' = 'false'; DESCRIBE ${name};", joiner.Refused, "not defined")
}

func TestAssertTopicAndSchema(t *testing.T) {
	h := newHarness(t)
	h.exec(`SET 'ksql.assert.topic.default.timeout.ms' = '0'; ASSERT NOT EXISTS TOPIC a;
		CREATE STREAM a (n INT) WITH (kafka_topic='a', value_format='AVRO', partitions=2);
		ASSERT TOPIC a WITH (partitions=2, replicas=1); ASSERT SCHEMA SUBJECT 'a-value' ID 1; ASSERT SCHEMA ID 1;
		ASSERT NOT EXISTS SCHEMA SUBJECT 'a-key'; ASSERT NOT EXISTS SCHEMA SUBJECT 'a-value' ID 2;`)
	h.fails("ASSERT TOPIC a WITH (partitions=3);", joiner.AssertionFailed, "2 partitions, not 3")
	h.fails("ASSERT NOT EXISTS TOPIC a;", joiner.AssertionFailed, "exists")
	h.fails("ASSERT TOPIC a WITH (colour=3);", joiner.Refused, "PARTITIONS and REPLICAS")
	h.fails("ASSERT SCHEMA ID 2 TIMEOUT 0 SECONDS;", joiner.AssertionFailed, "does not exist")

	admin := h.admin()
	go admin.CreateTopic(h.ctx, 1, 1, nil, "later")
	h.exec("ASSERT TOPIC later TIMEOUT 1 MINUTE;")
}

func TestDescribeAndExplain(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='JSON', partitions=2);
		CREATE STREAM j AS SELECT total, n FROM orders JOIN t ON total = t.id;
		INSERT INTO t VALUES (5, 50); INSERT INTO orders VALUES (1, 5); INSERT INTO orders VALUES (2, 6);`)
	h.settle()
	d := h.exec("DESCRIBE orders EXTENDED;").(joiner.Description)
	equal(t, []any{d.Records, d.Partitions, d.Dependents, len(d.Writers)}, []any{int64(2), 2, []string{"J"}, 0})
	equal(t, d.Readers[0].Counts, joiner.Counts{Read: 3, Written: 1, Matched: 1, Missed: 1})

	for _, sql := range []string{"CSAS_J_0", "CREATE STREAM k AS SELECT total, n FROM orders JOIN t ON total = t.id", "SELECT n FROM orders JOIN t ON total = t.id EMIT CHANGES"} {
		q := h.exec("EXPLAIN " + sql + ";").(joiner.Explanation)
		if !strings.Contains(strings.ToLower(q.Plan), "repartition") || !slices.Equal(q.Sources, []string{"ORDERS", "T"}) {
			t.Errorf("EXPLAIN %s gave %+v", sql, q)
		}
	}
	equal(t, h.queryIDs(), []string{"CSAS_J_0 RUNNING"})
	h.fails("EXPLAIN SHOW STREAMS;", joiner.Refused, "no query to explain")
	h.fails("DESCRIBE FUNCTION UCAS;", joiner.Refused, "UCASE")
	equal(t, h.exec("DESCRIBE FUNCTION count;").(joiner.Function).Kind, "AGGREGATE")
}

func TestStatementsThatExecuteDoesNotTake(t *testing.T) {
	h := newHarness(t)
	h.fails("SHOW STREAMS; SELECT * FROM ksql_processing_log;", joiner.WrongEndpoint, "by itself")
	h.fails("SHOW CONNECTORS;", joiner.Refused, "--connect-url")
	h.fails("RUN SCRIPT '/etc/passwd';", joiner.Refused, "no files")
	h.fails("ALTER SYSTEM 'a' = 'b';", joiner.Refused, "SET")
	h.fails("SHOW STREAMS", joiner.SyntaxError, ";")
	h.fails("SELECT * FROM ksql_processing_log; SHOW STREAMS;", joiner.Refused, "only statement")
	h.Close()
	if err := h.fails("SHOW STREAMS;", joiner.Unavailable, "shutting down"); !errors.Is(err, joiner.ErrClosed) {
		t.Errorf("%v is not ErrClosed", err)
	}
}

func TestInsertChecksItsValues(t *testing.T) {
	h := newHarness(t)
	h.exec(orders)
	insert := func(name string, v row.Value) error {
		return h.Insert(h.ctx, "ORDERS", map[string]row.Value{"ID": row.NewInt(1), name: v})
	}
	equal(t, insert("ROWTIME", row.NewBigInt(0)), nil)
	for words, err := range map[string]error{"TOTAL?": insert("TOTL", row.NewInt(1)), "is INTEGER": insert("TOTAL", row.NewString("1"))} {
		if err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	h.wantRows("SELECT ROWTIME, * FROM orders;", "0|1|null")
}

func TestUserFunctionsAndTheirPanics(t *testing.T) {
	h := newHarness(t, func(c *joiner.Config) {
		c.DefaultPartitions = 3
		c.Functions = []udf.Func{udf.Scalar("share", "Divides a hundred.", func(n int32) int32 { return 100 / n })}
	})
	h.exec(`CREATE STREAM s (n INT) WITH (kafka_topic='s', value_format='JSON');
		INSERT INTO s VALUES (share(25)); INSERT INTO s VALUES (0);`)
	h.wantRows("SELECT share(n) FROM s;", "25", "null")
	h.fails("INSERT INTO s VALUES (share(0));", joiner.Refused, "divide by zero")
	equal(t, h.exec("DESCRIBE FUNCTION share;").(joiner.Function).Doc, "Divides a hundred.")
	equal(t, h.exec("DESCRIBE s;").(joiner.Description).Partitions, 3)
}

func TestScriptParts(t *testing.T) {
	parts := joiner.Script{Name: "x.sql", Text: "\ufeff--@test: a\r\nselect 1;\r\n\r\n-- plain\r\n--@b\r\nassert null values;run script 'f.sql'; ASSERT TOPIC"}.Split()
	var got []any
	for _, part := range parts {
		got = append(got, part.Line(), part.Kind(), part.Directives(), part.Complete())
	}
	none := []string(nil)
	equal(t, got, []any{
		2, joiner.KindQuery, []string{"test: a"}, true, 6, joiner.KindExpectation, []string{"b"}, true,
		6, joiner.KindRunScript, none, true, 6, joiner.KindCommand, none, false,
	})
	equal(t, parts[2].Path(), "f.sql")

	_, err := newHarness(t).session.Execute(context.Background(), joiner.Script{Name: "y.sql", Text: "\nDESCRIBE x;", FirstLine: 40})
	equal(t, strings.Fields(err.Error())[0], "y.sql:41:10:")
}
