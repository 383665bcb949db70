package joiner_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func bookScript(t testing.TB, name string) joiner.Script {
	return joiner.Script{Name: name, Text: string(must(os.ReadFile(testenv.Shared(t, "book/"+name))))}
}

// runScript runs statements one at a time, and returns the rows of the last query.
func (h *harness) runScript(script joiner.Script) (rows []string) {
	h.Helper()
	for _, part := range script.Split() {
		if part.Kind() == joiner.KindQuery {
			rows = h.read(h.open(part.SQL()), -1)
		} else {
			h.exec(part.SQL())
		}
	}
	return rows
}

func (h *harness) wantLabResults() {
	h.Helper()
	h.wantRows("SELECT b_activity_id, name FROM user_pairs;", "1|John", "2|Merry", "3|Tom", "3|Tommy")
	h.wantRows("SELECT a_activity_id, name FROM named_activity;", "1|John", "2|Merry", "3|Tommy")
	h.wantRows("SELECT order_id, amount, name FROM named_orders;", "10|12.50|Kim", "11|7.00|Lee", "12|99.99|Park")
	h.wantRows("SELECT name, activities FROM user_totals;", "John|1", "Merry|1", "Tommy|1")
	h.wantRows("SELECT account_id, name FROM account_owners;", "100|John", "101|John", "102|Elli")
	equal(h, h.Faults(), nil)
}

func TestLabGivesItsRowsEveryTime(t *testing.T) {
	lab, runs := bookScript(t, "lab.sql"), 200
	if testing.Short() {
		runs = 5
	}
	for range runs {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			equal(t, len(h.runScript(lab)), 7)
			h.wantLabResults()
		})
	}
}

// onKafka returns a harness on Apache Kafka, and the prefix that its topics must have.
func onKafka(t *testing.T) (h *harness, prefix string) {
	address, prefix := testenv.Kafka(t), "t"+rand.Text()[:8]+"_"
	testenv.DeleteTopicsAfter(t, prefix)
	h = newHarness(t, func(config *joiner.Config) {
		config.ClientOptions, config.Embedded, config.ServiceID = []kgo.Opt{kgo.SeedBrokers(address)}, false, prefix
		config.Shared, config.Properties = true, map[string]string{"ksql.output.topic.name.prefix": prefix}
	})
	equal(t, h.Restore(h.ctx), nil)
	return h, prefix
}

func TestLabOnApacheKafka(t *testing.T) {
	lab := bookScript(t, "lab.sql")
	h, prefix := onKafka(t)
	lab.Text = strings.ReplaceAll(lab.Text, "KAFKA_TOPIC = '", "KAFKA_TOPIC = '"+prefix)
	equal(t, len(h.runScript(lab)), 7)
	h.settle() // on a real cluster, a pull query does not wait for its feeders
	h.wantLabResults()
}

func TestBookRefusalsGivePositionReasonAndWayOut(t *testing.T) {
	h := newHarness(t)
	h.runScript(bookScript(t, "lab.sql"))
	reasons := []string{"pull", "WITHIN", "USER_ID", "left", "WITHIN", "STRING", "primary key", "primary key", "partitions", "USER_PAIRS"}
	parts := bookScript(t, "refused.sql").Split()
	equal(t, len(parts), len(reasons))
	for i, part := range parts {
		failure := h.fails(part.SQL(), joiner.Refused, "")
		if failure.Line != 1 || failure.Column == 0 || failure.Hint == "" || !strings.Contains(failure.Message+failure.Hint, reasons[i]) {
			t.Errorf("want a position, a hint and %q in:\n%v", reasons[i], failure)
		}
	}
	equal(t, len(h.Queries()), 6)
}
