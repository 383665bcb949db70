package why_test

import (
	"fmt"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// placer gives the partition of the i-th record of a topic with four.
type placer func(i int, key []byte) int32

func java(_ int, key []byte) int32   { return new(task.Partitioner).Of(key, 4) }
func byCRC(_ int, key []byte) int32  { return int32(crc32.ChecksumIEEE(key) % 4) }
func byTurn(i int, _ []byte) int32   { return int32(i % 4) }
func byLast(_ int, key []byte) int32 { return int32(key[len(key)-1] % 3) }

// grown is Java's partitioner on a topic that had three partitions for its first hundred records.
func grown(i int, key []byte) int32 { return new(task.Partitioner).Of(key, min(3+i/100, 4)) }

// place writes the keys from c<first> on, each with its own key in the field cid.
func (h *harness) place(topic string, by placer, first, count int, from int64) {
	records := make([]*kgo.Record, count)
	for i := range records {
		key := fmt.Sprint("c", first+i)
		records[i] = record(key, fmt.Sprintf(`{"oid":%q,"name":"Ana"}`, key), from+int64(i))
		records[i].Partition = by(i, records[i].Key)
	}
	h.produce(topic, 0, records...)
}

func TestMisplacedKeysRaiseAFindingOnlyWhereRowsWouldBeLost(t *testing.T) {
	const (
		onValue = "CREATE STREAM enriched AS SELECT o.oid, c.name FROM orders o JOIN customers c ON o.oid = c.id;"
		grouped = "CREATE TABLE counts AS SELECT cid, COUNT(*) FROM orders GROUP BY cid;"
	)
	for name, c := range map[string]struct {
		query             string
		customers, orders placer
		count, firstOrder int
		want              []string
	}{
		"Java alone":            {enrich, java, java, 200, 0, nil},
		"one other hash":        {enrich, byCRC, byCRC, 200, 0, nil},
		"one rule of their own": {enrich, byLast, byLast, 200, 0, nil},
		"no key in common":      {enrich, java, byCRC, 200, 1000, nil},
		"two hashes":            {enrich, byCRC, java, 200, 0, []string{"customers fits librdkafka's CRC32", "orders fits Java's murmur2"}},
		"round robin":           {enrich, java, byTurn, 200, 0, []string{"orders fits round robin", "Murmur2Balancer"}},
		"an unknown rule":       {enrich, java, byLast, 200, 0, []string{"orders fits no known partitioner"}},
		"a changed count":       {enrich, grown, java, 200, 0, []string{"customers fits Java's murmur2 with a changed partition count, from 3 to 4"}},
		"a repartitioned side":  {onValue, byCRC, byCRC, 200, 0, []string{"customers fits librdkafka's CRC32"}},
		"only that side astray": {onValue, java, byCRC, 200, 0, nil},
		"a group in one place":  {grouped, java, byCRC, 200, 0, nil},
		"many keys, one hash":   {enrich, byCRC, byCRC, 40_000, 39_800, nil},
		"many keys, two hashes": {enrich, java, byCRC, 40_000, 39_800, []string{"orders fits librdkafka's CRC32"}},
		"many keys astray":      {enrich, byCRC, java, 40_000, 39_800, []string{"customers fits librdkafka's CRC32"}},
	} {
		for _, preloaded := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/preloaded=%t", name, preloaded), func(t *testing.T) {
				t.Parallel()
				h := newHarness(t)
				if h.exec(ordersAndCustomers(4)); !preloaded {
					h.exec(c.query)
				}
				h.place("customers", c.customers, 0, c.count, 0)
				h.settle()
				if h.place("orders", c.orders, c.firstOrder, 200, 100_000); preloaded {
					h.exec(c.query)
				}
				if h.settle(); c.want == nil {
					equal(t, h.findings(""), nil)
					return
				}
				h.wantFinding("misplaced-key", c.want...)
				equal(t, len(h.read(h.open("SELECT name FROM enriched WHERE name = 'Ana';"), -1)), 200)
			})
		}
	}
}

func TestAGroupWhoseKeyIsSpreadCountsWhole(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(4) + "CREATE TABLE counts AS SELECT cid, COUNT(*) AS n FROM orders GROUP BY cid;")
	for i := range 8 {
		h.putAt("orders", int32(i%4), "c1", "{}", int64(i))
	}
	h.wantRows("SELECT * FROM counts;", "c1|8")
	h.wantFinding("misplaced-key", `key "c1" is in orders[1] and in orders[0]`, "round robin")
}

func TestAProducerThatJoinsLateIsNoticed(t *testing.T) {
	h := newHarness(t)
	h.exec(ordersAndCustomers(4) + "CREATE TABLE counts AS SELECT cid, COUNT(*) AS n FROM orders GROUP BY cid;")
	h.place("orders", java, 0, 30_000, 0)
	h.settle()
	equal(t, h.findings(""), nil)
	h.place("orders", byCRC, 29_800, 200, 100_000)
	h.settle()
	h.wantFinding("misplaced-key", "a mix of Java's murmur2 and librdkafka's CRC32")
}
