package joiner_test

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner"
)

func TestStepTakesOneRecordInTimeOrder(t *testing.T) {
	h := newHarness(t)
	id := h.exec(`
		CREATE TABLE tiers (id INT PRIMARY KEY, tier STRING) WITH (kafka_topic='tiers', partitions=3, value_format='JSON');
		CREATE STREAM buys (n INT KEY, who INT) WITH (kafka_topic='buys', partitions=3, value_format='JSON');
		CREATE STREAM rated AS SELECT who, n, tier FROM buys LEFT JOIN tiers ON who = id;`).(joiner.Command).QueryID
	if _, err := h.Step(h.ctx, id); err == nil || !strings.Contains(err.Error(), "not paused") {
		t.Fatalf("a step of a running query: %v", err)
	}
	h.exec(`PAUSE ` + id + `;
		INSERT INTO buys (rowtime, n, who) VALUES (10, 1, 7);
		INSERT INTO buys (rowtime, n, who) VALUES (20, 2, 7);
		INSERT INTO buys (rowtime, n, who) VALUES (40, 3, 7);
		INSERT INTO tiers (rowtime, id, tier) VALUES (20, 7, 'gold');
		INSERT INTO tiers (rowtime, id, tier) VALUES (30, 7, 'iron');`)
	for i, written := range []int64{1, 1, 2, 2, 3} {
		equal(t, must(h.Step(h.ctx, id)), true)
		counts := h.Queries()[0].Counts
		equal(t, [2]int64{counts.Read, counts.Written}, [2]int64{int64(i + 1), written})
	}
	equal(t, must(h.Step(h.ctx, id)), false)

	// The step that found nothing is not kept for a later record.
	h.exec(`INSERT INTO buys (rowtime, n, who) VALUES (50, 4, 7);`)
	equal(t, must(h.Step(h.ctx, id)), true)
	h.exec(`INSERT INTO buys (rowtime, n, who) VALUES (60, 5, 7); RESUME ` + id + `;`)
	h.wantRows(`SELECT n, tier FROM rated;`, "1|null", "2|gold", "3|iron", "4|iron", "5|iron")
}

func TestCheckChangesNothing(t *testing.T) {
	h := newHarness(t)
	script := joiner.Script{Text: `
		CREATE STREAM s (n INT) WITH (kafka_topic='s', partitions=1, value_format='AVRO');
		SELECT m FROM s EMIT CHANGES;
		SELECT n FROM s EMIT CHANGES;
		INSERT INTO s VALUES (1 +);`}
	topics := h.topicNames()
	var wrong []string
	for _, failure := range h.session.Check(h.ctx, script.Split()) {
		start, end := failure.Span()
		wrong = append(wrong, script.Text[start:end])
	}
	equal(t, wrong, []string{"m", ")"})
	equal(t, h.topicNames(), topics)
	equal(t, len(h.Queries()), 0)
}
