package joiner_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
)

func (h *harness) produce(topic string, records ...*kgo.Record) {
	h.Helper()
	if err := h.Produce(h.ctx, topic, 0, records...); err != nil {
		h.Fatal(err)
	}
}

func TestPushQueryStartsWhereThePropertySays(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "INSERT INTO orders VALUES (1, 10);")
	h.wantRows("SELECT total FROM orders EMIT CHANGES LIMIT 1;", "10")
	h.wantRows("SELECT total FROM orders EMIT CHANGES LIMIT 0;")

	h.exec("UNSET 'auto.offset.reset';")
	rows := h.open("SELECT total FROM orders EMIT CHANGES LIMIT 2;")
	h.exec("INSERT INTO orders VALUES (1, 20);")
	h.produce("orders", &kgo.Record{}) // a stream's null value gives no row
	h.exec("INSERT INTO orders VALUES (1, 30); INSERT INTO orders VALUES (1, 40);")
	equal(t, h.read(rows, -1), []string{"20", "30"})
	equal(t, rows.LimitReached(), true)
}

func TestPushQueryGivesATablesTombstones(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='JSON', partitions=1);
		INSERT INTO t VALUES (1, 5); INSERT INTO t VALUES (1, 0);`)
	equal(t, h.read(h.open("SELECT * FROM t WHERE n > 0 EMIT CHANGES LIMIT 2;"), -1), []string{"1|5", "1|null|deleted"})
}

func TestEndingAPushQueryRemovesItsTopics(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "INSERT INTO orders VALUES (1, 10);")
	rows := h.open("SELECT total, COUNT(*) FROM orders GROUP BY total EMIT CHANGES;")
	equal(t, h.read(rows, 1), []string{"10|1"})
	equal(t, h.queryIDs(), []string{rows.ID + " RUNNING"})
	h.fails("PAUSE "+rows.ID+";", joiner.Refused, "persistent")
	equal(t, h.exec("TERMINATE "+rows.ID+";"), joiner.Reply(joiner.Terminated{QueryID: rows.ID}))
	equal(t, h.read(rows, -1), nil)
	equal(t, h.topicNames(), []string{"orders"})
}

func TestOpenQueriesEndWithTheirTopicOrTheEngine(t *testing.T) {
	h := newHarness(t)
	h.exec(orders)
	push, printing, log := h.open("SELECT * FROM orders EMIT CHANGES;"), h.open("PRINT orders;"), h.open("SELECT * FROM ksql_processing_log EMIT CHANGES;")
	h.exec("DROP STREAM orders DELETE TOPIC;")
	for _, rows := range []*joiner.Rows{push, printing} {
		if _, err := rows.Next(h.ctx); !strings.Contains(fmt.Sprint(err), "was deleted") {
			t.Errorf("%s ended with %v", rows.ID, err)
		}
	}
	h.Close()
	if _, err := log.Next(h.ctx); !errors.Is(err, joiner.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestOpenQueriesAreLimited(t *testing.T) {
	h := newHarness(t, func(c *joiner.Config) { c.Properties = map[string]string{"ksql.max.push.queries": "1"} })
	h.exec(orders)
	rows := h.open("SELECT * FROM orders EMIT CHANGES;")
	h.fails("SELECT * FROM orders EMIT CHANGES;", joiner.TooManyQueries, "ksql.max.push.queries")
	rows.Close()
	h.wantRows("SELECT * FROM orders;")
}

func TestAClientThatDoesNotReadHoldsUpOnlyItself(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "CREATE STREAM copy AS SELECT * FROM orders;")
	stuck := h.open("SELECT * FROM orders EMIT CHANGES;")
	const batches, each = 40, 2000
	for range batches {
		records := make([]*kgo.Record, each)
		for i := range records {
			records[i] = &kgo.Record{Value: []byte(`{"total": 1}`)}
		}
		h.produce("orders", records...)
		h.settle()
	}
	queries := h.Queries()
	equal(t, queries[0].Written, batches*each)
	if waiting := len(must(stuck.Next(h.ctx))); waiting > batches*each/4 || queries[1].Read > batches*each/2 {
		t.Errorf("the stuck query had read %d records and held %d rows", queries[1].Read, waiting)
	} else {
		equal(t, waiting+len(h.read(stuck, batches*each-waiting)), batches*each)
	}
}

func TestTablePullReadsWhatWasWritten(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "CREATE TABLE sums AS SELECT id, SUM(total) AS total FROM orders GROUP BY id HAVING SUM(total) < 100;")
	for i := 1; i <= 20; i++ {
		h.exec("INSERT INTO orders VALUES (1, 1); INSERT INTO orders VALUES (2, 2);")
		h.wantRows("SELECT total FROM sums WHERE id = 1;", fmt.Sprint(i))
	}
	h.wantRows("SELECT * FROM sums WHERE id IN (2, 3);", "2|40")
	h.wantRows("SELECT 1 FROM sums LIMIT 1;", "1")

	h.exec(`CREATE OR REPLACE TABLE sums AS SELECT id, SUM(total) AS total, 'new' AS tag FROM orders GROUP BY id HAVING SUM(total) < 100;
		INSERT INTO orders VALUES (1, 1); INSERT INTO orders VALUES (2, 100);`)
	h.wantRows("SELECT * FROM sums;", "1|21|new")

	h.exec("PAUSE ALL; INSERT INTO orders VALUES (1, 1);")
	h.wantRows("SELECT total FROM sums;", "21")
}

func TestPullsSideBySideEachSeeTheirOwnWrites(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "CREATE TABLE counts AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id;")
	var clients sync.WaitGroup
	for id := range 4 {
		client := *h
		client.session = h.NewSession()
		clients.Go(func() {
			for n := 1; n <= 30; n++ {
				client.exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 1);", id))
				for _, alias := range []string{"a", "a", "b"} {
					client.wantRows(fmt.Sprintf("SELECT %[1]s.n FROM counts %[1]s WHERE id = %d;", alias, id), fmt.Sprint(n))
				}
			}
		})
	}
	clients.Wait()
}

func TestAPullSeesANewFeederAndAResumedOne(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE STREAM older (id INT KEY, total INT) WITH (kafka_topic='older', value_format='JSON', partitions=2);
		CREATE TABLE counts AS SELECT id, COUNT(*) AS n FROM orders GROUP BY id;
		INSERT INTO older VALUES (1, 1);`)
	for n, change := range []string{"INSERT INTO orders VALUES (1, 1);", "INSERT INTO orders SELECT * FROM older;"} {
		h.exec(change)
		for range 3 { // the later ones find that nothing has changed
			h.wantRows("SELECT n FROM counts WHERE id = 1;", fmt.Sprint(n+1))
		}
	}
	h.exec("PAUSE ALL; INSERT INTO older VALUES (1, 1);")
	h.wantRows("SELECT n FROM counts WHERE id = 1;", "2")
	h.exec("RESUME ALL;")
	h.wantRows("SELECT n FROM counts WHERE id = 1;", "3")
}

func TestARowsColumnsShareOneSizeLimit(t *testing.T) {
	h := newHarness(t)
	h.exec("CREATE SOURCE TABLE t (id STRING PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='JSON', partitions=1);")
	h.produce("t", &kgo.Record{Key: []byte("a"), Value: []byte(`{"n": 16000000}`)}, &kgo.Record{Key: []byte("b"), Value: []byte(`{"n": 1}`)})
	columns := strings.Repeat("SUBSTRING(RPAD(id, n, id), 1, 1), ", 19) + "SUBSTRING(RPAD(id, n, id), 1, 1)"
	for _, form := range []string{"", "EMIT CHANGES"} {
		rows := h.read(h.open("SELECT "+columns+" FROM t "+form+" LIMIT 2;"), 2)
		equal(t, []int{strings.Count(rows[0], "a"), strings.Count(rows[1], "b")}, []int{16, 20})
	}
}

func TestAScanWithALimitPicksTheLowestKeys(t *testing.T) {
	h := newHarness(t)
	h.exec("CREATE SOURCE TABLE t (id STRING PRIMARY KEY, n INT) WITH (kafka_topic='t', value_format='JSON', partitions=1);")
	for _, n := range rand.New(rand.NewPCG(1, 2)).Perm(100) {
		h.produce("t", &kgo.Record{Key: fmt.Appendf(nil, "%02d", n), Value: fmt.Appendf(nil, `{"n": %d}`, n)})
	}
	equal(t, h.read(h.open("SELECT n FROM t WHERE n % 2 = 1 LIMIT 3;"), -1), []string{"1", "3", "5"})
	equal(t, len(h.read(h.open("SELECT n FROM t LIMIT 2147483647;"), -1)), 100)
}

func TestPullsAndStatementsRunTogether(t *testing.T) {
	h := newHarness(t)
	const counts = "CREATE TABLE counts AS SELECT id, COUNT(*) FROM orders GROUP BY id;"
	h.exec(orders + counts + "INSERT INTO orders VALUES (1, 1);")
	var pullers sync.WaitGroup
	done := make(chan struct{})
	for range 3 {
		pullers.Go(func() {
			for session := h.NewSession(); ; {
				rows, err := session.Query(h.ctx, joiner.Script{Text: "SELECT * FROM counts;"})
				for err == nil {
					_, err = rows.Next(h.ctx)
				}
				if failure, ok := errors.AsType[*joiner.Error](err); !errors.Is(err, io.EOF) && (!ok || failure.Class != joiner.Refused) {
					t.Error(err)
				}
				select {
				case <-done:
					return
				default:
				}
			}
		})
	}
	for range 10 {
		h.exec("DROP TABLE counts DELETE TOPIC;" + counts)
	}
	close(done)
	pullers.Wait()
	h.wantRows("SELECT * FROM counts;", "1|1")
}

func TestPrint(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM s (id INT KEY, n INT) WITH (kafka_topic='s', value_format='AVRO', partitions=1);
		CREATE TABLE w WITH (value_format='JSON') AS SELECT id, COUNT(*) AS c FROM s WINDOW SESSION (1 SECOND) GROUP BY id;
		INSERT INTO s (rowtime, id, n) VALUES (1000, 1, 2);`)
	fromNow := h.open("PRINT s LIMIT 1;")
	h.produce("s", &kgo.Record{Value: []byte("two\nlines"), Timestamp: time.UnixMilli(2000)}, &kgo.Record{Timestamp: time.UnixMilli(3000)})
	second := `rowtime: 1970/01/01 00:00:02.000 Z, key: <null>, value: two\nlines, partition: 0`
	equal(t, h.read(fromNow, -1), []string{"Key format: unknown", "Value format: KAFKA_STRING", second})
	equal(t, h.read(h.open("PRINT 's' FROM BEGINNING INTERVAL 2 LIMIT 2;"), -1), []string{
		"Key format: KAFKA_INT", "Value format: AVRO", `rowtime: 1970/01/01 00:00:01.000 Z, key: 1, value: {"N":2}, partition: 0`,
		"rowtime: 1970/01/01 00:00:03.000 Z, key: <null>, value: <null>, partition: 0",
	})
	equal(t, h.read(h.open("PRINT W FROM BEGINNING LIMIT 1;"), -1), []string{
		"Key format: SESSION(KAFKA_INT)", "Value format: JSON", `rowtime: 1970/01/01 00:00:01.000 Z, key: [1@1000/1000], value: {"C":1}, partition: 0`,
	})
	h.fails("PRINT w;", joiner.Refused, "did you mean W?")
}

func TestARepeatedPullTakesOnlyItsKeyFromTheText(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE TABLE sums AS SELECT id, SUM(total) AS total FROM orders GROUP BY id;
		CREATE STREAM words (word STRING KEY, n INT) WITH (kafka_topic='words', value_format='JSON', partitions=2);
		CREATE TABLE named AS SELECT word, SUM(n) AS n FROM words GROUP BY word;
		INSERT INTO words VALUES ('a=', 1); INSERT INTO words VALUES ('a''', 2);
		INSERT INTO orders VALUES (1, 10); INSERT INTO orders VALUES (2, 20); INSERT INTO orders VALUES (-3, 30);`)
	const byID = "SELECT * FROM sums WHERE id ="
	for range 2 {
		h.wantRows(byID+" 1;", "1|10")
		h.wantRows(byID+"-3;", "-3|30")
		h.wantRows(byID + " 4;")
		h.wantRows(byID+" 1 + 1;", "2|20")
		h.wantRows(byID + " 2 AND total < 5;")
		h.wantRows(byID + " 2 LIMIT 0;")
		h.wantRows(byID+" -- =\n 2;", "2|20")
		h.wantRows(byID+" -- = 1\n 2;", "2|20")
		h.wantRows("SELECT * FROM sums WHERE (id = 2);", "2|20")
		h.wantRows("SELECT total FROM sums WHERE total = 20;", "20")
		h.wantRows("SELECT n FROM named WHERE word = 'a''';", "2")
		h.wantRows("SELECT n FROM named WHERE word = 'a=';", "1")
		h.wantRows("SELECT n FROM named WHERE word = 'b';")
		h.fails(byID+" NULL;", joiner.Refused, "NULL")
		h.fails(byID+" 4294967297;", joiner.Refused, "BIGINT")
	}

	h.exec(`CREATE OR REPLACE TABLE sums AS SELECT id, SUM(total) AS total, 'new' AS tag FROM orders GROUP BY id; INSERT INTO orders VALUES (1, 1);`)
	h.wantRows(byID+" 1;", "1|11|new")
	h.exec("SET 'ksql.pull.queries.enable' = 'false';")
	h.fails(byID+" 1;", joiner.Refused, "turned off")
}
