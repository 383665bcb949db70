package why_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

// fill writes count records where Java would, a millisecond apart.
func (h *harness) fill(topic string, partitions, count int, from int64, each func(i int) (key, value string)) {
	records := make([]*kgo.Record, count)
	for i := range records {
		key, value := each(i)
		records[i] = record(key, value, from+int64(i))
	}
	h.produce(topic, partitions, records...)
}

func customer(i int) (key, value string) { return fmt.Sprint("c", i), `{"name":"Ana"}` }

func TestOlderRecordsAreSearchedAsFarAsAsked(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(3) + enrich)
	h.fill("customers", 3, 5000, 0, customer)
	h.fill("orders", 3, 5000, 10000, func(i int) (string, string) { return fmt.Sprint("c", 4999-i), `{"oid":"o"}` })

	report := h.why("enriched", joiner.Question{Recent: 90})
	equal(t, report.Inputs[0].Outcomes, map[string]int{"matched": 90})
	mentions(t, report.String(), "the counts for orders are of its newest 90 records")
	equal(t, report.Inputs[1].Partial, false)

	report = h.why("enriched", joiner.Question{Recent: 90, Search: 300})
	equal(t, report.Inputs[1].Partial, true)
	mentions(t, report.String(), "in the part of customers that was read", "the oldest records of customers were not read")

	report = h.why("enriched", joiner.Question{Recent: 90, Key: "c2500"})
	equal(t, len(report.Records), 2)
	equal(t, report.Records[1].Rows, []string{`{"CID":"c2500","OID":"o","NAME":"Ana"}`})
	equal(t, h.why("enriched", joiner.Question{Recent: 90, Record: &report.Records[1].Place}).Records, report.Records[1:])
	equal(t, len(h.why("enriched", joiner.Question{Recent: 90, All: true}).Records), 3*90)
}

func TestAHotKeyShrinksTheSample(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + "CREATE STREAM pays (cid STRING KEY, pid STRING)" + with("pays", 1))
	for _, topic := range []string{"orders", "pays"} {
		h.fill(topic, 1, 1100, 0, func(int) (string, string) { return "c1", "{}" })
	}
	h.exec("CREATE STREAM paid AS SELECT o.cid, pid FROM orders o JOIN pays p WITHIN 1 HOUR ON o.cid = p.cid WHERE pid = 'p';")
	mentions(t, h.why("paid", joiner.Question{}).String(), "the counts for orders are of its newest", "filtered")
}

func TestAChainNamesTheJoinThatMissed(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + "CREATE TABLE tiers (name STRING PRIMARY KEY, tier STRING)" + with("tiers", 1) + `
		CREATE TABLE sales AS SELECT tier, COUNT(*) AS n FROM orders o
		JOIN customers c ON o.cid = c.id JOIN tiers t ON c.name = t.name GROUP BY tier;`)
	h.put("tiers", "Ana", `{"tier":"gold"}`, 1)
	h.put("tiers", "bo", `{"tier":"tin"}`, 2)
	h.put("customers", "c1", `{"name":"Ana"}`, 3)
	h.put("customers", "c2", `{"name":"Bo"}`, 4)
	for i, key := range []string{"c1", "c2", "c3"} {
		h.put("orders", key, "{}", int64(10+i))
	}
	met := h.wantCause("sales", "orders:0:0", "")
	equal(t, met.Rows, []string{`{"TIER":"gold","N":1}`})
	equal(t, met.Met, []joiner.Place{{Topic: "customers"}, {Topic: "tiers"}})
	h.wantCause("sales", "orders:0:1", "key-looks-alike", "TIERS has no key", "letter case")
	h.wantCause("sales", "orders:0:2", "no-such-key", "CUSTOMERS has no key")
}

func TestAPausedQueryHasPendingRecords(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + enrich + "PAUSE ALL;")
	h.produce("orders", 1, record("c1", "{}", 1))
	equal(t, h.why("enriched", joiner.Question{}).Inputs[0].Outcomes, map[string]int{"pending": 1})
}

func TestMovingTimeClosesAWindowInTheAnswerToo(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + "CREATE STREAM pays (cid STRING KEY, pid STRING)" + with("pays", 1) + `
		CREATE STREAM paid AS SELECT o.cid, pid FROM orders o LEFT JOIN pays p WITHIN 1 SECOND GRACE PERIOD 1 SECOND ON o.cid = p.cid;`)
	h.put("orders", "c1", "{}", 1000)
	h.check(h.AdvanceTime(h.ctx, time.UnixMilli(3001)))
	equal(t, h.wantCause("paid", "orders:0:0", "no-such-key").RowCount, 1)
}

func TestWhyOverHTTP(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(1) + enrich + "INSERT INTO enriched SELECT cid, oid, 'x' AS name FROM orders WHERE oid = 'o2';")
	h.put("orders", "c1", `{"oid":"o1"}`, 1000)
	client := must(rest.NewClient(h.appliance.KsqlURL(), nil))
	answer := must(client.Why(h.ctx, "enriched", joiner.Question{Key: "c1"}))
	equal(t, answer.Causes(), []string{"filtered", "no-such-key"})
	equal(t, answer, must(h.Why(h.ctx, "ENRICHED", joiner.Question{Key: "c1"})))
	mentions(t, must(client.Why(h.ctx, "enriched", joiner.Question{Key: "c9"})).String(), `no record that was read has the key "c9"`)
	mentions(t, must(client.Why(h.ctx, "enriched", joiner.Question{Record: &joiner.Place{Topic: "orders", Partition: 7}})).String(), "no record orders[7]@0")
	for _, c := range []struct {
		name     string
		question joiner.Question
		want     string
	}{
		{"enrichd", joiner.Question{}, "did you mean ENRICHED"},
		{"", joiner.Question{}, "say which"},
		{"enriched", joiner.Question{Recent: 1 << 30}, "from 1 to 200000"},
		{"enriched", joiner.Question{Key: "c1", Record: &joiner.Place{}}, "not both"},
	} {
		if _, err := client.Why(h.ctx, c.name, c.question); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want an error with %q, got %v", c.want, err)
		}
	}
}

func TestWhyAfterARestart(t *testing.T) {
	config := appliance.Config{DataDir: t.TempDir()}
	h := harnessWith(t, config)
	h.exec("UNSET 'auto.offset.reset';" + ordersAndCustomers(1))
	h.put("orders", "c1", "{}", 1000)
	h.exec(enrich)
	h.put("orders", "c1", "{}", 2000)
	h.put("customers", "c1", `{"name":"Ana"}`, 3000)
	h.check(h.appliance.Close())

	h = harnessWith(t, config)
	h.put("orders", "c1", "{}", 4000)
	h.wantCause("enriched", "orders:0:0", "before-start", "began at offset 1")
	h.wantCause("enriched", "orders:0:1", "key-arrived-later")
	h.wantCause("enriched", "orders:0:2", "")
	mentions(t, h.why("enriched", joiner.Question{}).String(), "before a restart")
}

func TestWhyOfAJoinOnWindowedKeys(t *testing.T) {
	h := newHarness(t)
	h.exec(`CREATE STREAM a (k STRING KEY, n INT) WITH (KAFKA_TOPIC='a', VALUE_FORMAT='JSON', PARTITIONS=1, WINDOW_TYPE='TUMBLING', WINDOW_SIZE='1 SECOND');
		CREATE STREAM b (k STRING KEY, m INT) WITH (KAFKA_TOPIC='b', VALUE_FORMAT='JSON', PARTITIONS=1, WINDOW_TYPE='TUMBLING', WINDOW_SIZE='1 SECOND');
		CREATE STREAM ab AS SELECT a.k, n, m FROM a JOIN b WITHIN 1 SECOND ON a.k = b.k;`)
	const first, second = "k\x00\x00\x00\x00\x00\x00\x00\x00", "k\x00\x00\x00\x00\x00\x00\x03\xe8"
	h.put("a", first, "{}", 1)
	h.put("a", second, "{}", 2)
	h.put("b", first, "{}", 3)
	h.put("b", first, "{}", 5000)
	h.wantCause("ab", "a:0:0", "")
	h.wantCause("ab", "a:0:1", "no-such-key", "in the window that starts at 1000")
}
