package joiner_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
)

func TestBadRecordsReachTheProcessingLog(t *testing.T) {
	h := newHarness(t, func(c *joiner.Config) {
		c.Properties = map[string]string{"ksql.logging.processing.rows.include": "true"}
	})
	h.exec(orders + "CREATE STREAM shares AS SELECT id, 100 / total AS share FROM orders;")
	equal(t, h.topicNames(), []string{"SHARES", "orders"})
	h.produce("orders", &kgo.Record{Value: []byte("!"), Partition: 1}, &kgo.Record{Value: []byte(`{"total": 0}`), Partition: 1})

	h.wantRows(`SELECT logger, message->deserializationError->recordB64, message->deserializationError->target,
		message->deserializationError->`+"`topic`"+` FROM ksql_processing_log WHERE message->type = 0;`, "processing.CSAS_SHARES_0|IQ==|value|orders")
	h.wantRows("SELECT SUBSTRING(message->recordProcessingError->errorMessage, 1, 23) FROM ksql_processing_log WHERE message->type = 1;",
		"orders[1]@1: expression")
	h.wantRows("SELECT share FROM shares;", "null")
	faults := h.Faults()
	equal(t, []any{len(faults), faults[0].Cause, faults[0].Topic, faults[0].Offset}, []any{2, "undecodable", "orders", int64(0)})
	equal(t, h.Queries()[0].Counts, joiner.Counts{Read: 2, Written: 1, Dropped: 1, Failed: 1})
}

func TestTheLastEntriesOutliveTheEngine(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(orders + "CREATE STREAM copy AS SELECT * FROM orders;")
	h.produce("orders", &kgo.Record{Value: []byte("!")})
	h.settle()
	h.Close()
	h.reopen()
	h.wantRows("SELECT logger FROM ksql_processing_log;", "processing.CSAS_COPY_0")
}

func TestTheProcessingLogDoesNotFeedItself(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + `CREATE STREAM copy AS SELECT * FROM orders;
		CREATE STREAM levels AS SELECT level FROM ksql_processing_log;
		CREATE STREAM broken AS SELECT CAST(level AS INT) AS n FROM levels;`)
	h.produce("orders", &kgo.Record{Value: []byte("secret")})
	h.settle()
	h.wantRows("SELECT message->deserializationError->recordB64 FROM ksql_processing_log;", "null")
	h.wantRows("SELECT n FROM broken;", "null")
	equal(t, len(h.Faults()), 2)
}

func TestAFloodOfFaultsIsBoundedInMemory(t *testing.T) {
	h := newHarness(t)
	h.exec(orders + "CREATE STREAM copy AS SELECT * FROM orders;")
	records := make([]*kgo.Record, 2500)
	for i := range records {
		records[i] = &kgo.Record{Value: []byte("!")}
	}
	h.produce("orders", records...)
	equal(t, len(h.read(h.open("SELECT level FROM ksql_processing_log;"), -1)), len(records))
	faults := h.Faults()
	equal(t, []int64{faults[0].Offset, faults[len(faults)-1].Offset}, []int64{1500, 2499})
}

func TestAFindingInAnInsertIsRaisedOnce(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM s (n DOUBLE) WITH (kafka_topic='s', value_format='JSON', partitions=1); INSERT INTO s VALUES (1.0 / 3.0);`)
	equal(t, len(h.Faults()), 1)
	equal(t, h.Faults()[0].Finding, true)
	h.wantRows("SELECT level FROM ksql_processing_log;", "WARN")
}

func TestAFailedQueryIsNamed(t *testing.T) {
	h := newHarness(t)
	h.exec(`SET 'ksql.timestamp.throw.on.invalid' = 'true';
		CREATE STREAM s (at_time BIGINT, n INT) WITH (kafka_topic='s', value_format='JSON', partitions=1, timestamp='at_time');
		CREATE STREAM copy AS SELECT * FROM s;`)
	log := h.open("SELECT message->kafkaStreamsThreadError->threadName FROM ksql_processing_log WHERE message->type = 4 EMIT CHANGES LIMIT 1;")
	h.exec("INSERT INTO s VALUES (NULL, 1);")
	equal(t, h.read(log, -1), []string{"CSAS_COPY_0"})
	equal(t, h.queryIDs(), []string{"CSAS_COPY_0 ERROR"})
	if err := h.Settle(h.ctx); err == nil || !strings.Contains(err.Error(), "CSAS_COPY_0") {
		t.Errorf("Settle gave %v", err)
	}
	if _, err := h.open("SELECT * FROM s EMIT CHANGES;").Next(h.ctx); err == nil || !strings.Contains(err.Error(), "has failed") {
		t.Errorf("the push query gave %v", err)
	}
}
