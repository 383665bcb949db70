package why_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// wantProblems checks the causes of the problems, and returns all the messages.
func wantProblems(t testing.TB, findings []joiner.Diagnosis, causes string) string {
	t.Helper()
	var got, messages []string
	for _, f := range findings {
		if messages = append(messages, f.Message); f.Problem {
			got = append(got, f.Cause)
		}
	}
	slices.Sort(got)
	if strings.Join(slices.Compact(got), " ") != causes {
		t.Errorf("want the problems %q, got %q:\n%s", causes, got, strings.Join(messages, "\n"))
	}
	return strings.Join(messages, "\n")
}

func TestDoctorFindsWhatIsWrongWithOrWithoutSQL(t *testing.T) {
	const today = 1_700_000_000_000
	customers := func(h *harness) { h.place("customers", java, 0, 100, today) }
	orders := func(h *harness) { h.place("orders", java, 0, 100, today+1000) }
	both := func(more func(h *harness)) func(*harness) {
		return func(h *harness) { customers(h); orders(h); more(h) }
	}
	for name, c := range map[string]struct {
		write          func(h *harness)
		topics, script string // the problems
		words          []string
	}{
		"clean": {both(func(*harness) {}), "", "", []string{"4 partitions", "Java's murmur2", "keys in KAFKA STRING", "values in JSON", "100% (100 of 100)"}},
		"one other client": {func(h *harness) {
			h.place("customers", byCRC, 0, 100, today)
			h.place("orders", byCRC, 50, 100, today+1000)
		}, "", "", []string{"librdkafka's CRC32", "50% (50 of 100)"}},
		"two clients": {func(h *harness) { customers(h); h.place("orders", byCRC, 0, 100, today+1000) },
			"misplaced-key", "misplaced-key", []string{"ksqlDB", "partitioner=murmur2_random"}},
		"null keys":     {both(func(h *harness) { h.put("customers", null, `{"id":"c1"}`, today) }), "null-key", "null-key", []string{"customers[0]@", "PARTITION BY"}},
		"a stray value": {both(func(h *harness) { h.produce("orders", 4, record("c1", "oid=1", today+2000)) }), "undecodable", "undecodable", []string{"oid=1"}},
		"quoted keys": {func(h *harness) {
			customers(h)
			h.fill("orders", 4, 100, today+1000, func(i int) (string, string) { return fmt.Sprintf(`"c%d"`, i), "{}" })
		}, "key-looks-alike", "key-looks-alike", []string{"quotes"}},
		"nothing in common": {func(h *harness) { customers(h); h.place("orders", java, 500, 100, today+1000) }, "no-such-key", "no-such-key", []string{"0% (0 of 100)"}},
		"a table loaded late": {func(h *harness) { h.place("customers", java, 0, 100, today+3_600_000); orders(h) },
			"skewed-timestamps", "key-arrived-later", []string{"59m59s"}},
		"seconds": {func(h *harness) { h.place("customers", java, 0, 100, today/1000); orders(h) }, "skewed-timestamps", "skewed-timestamps", []string{"looks like seconds"}},
		"the future": {func(h *harness) { customers(h); h.place("orders", java, 0, 100, time.Now().Add(time.Hour).UnixMilli()) },
			"skewed-timestamps", "skewed-timestamps", []string{"in the future"}},
		"Connect's wrapper": {func(h *harness) {
			h.fill("customers", 4, 100, today, func(i int) (string, string) {
				return fmt.Sprint("c", i), `{"schema":{"fields":[{"field":"debt","name":"org.apache.kafka.connect.data.Decimal"}]},"payload":{"name":"Ana","debt":"AJY="}}`
			})
			orders(h)
		}, "base64-decimal wrapped-json", "wrapped-json", []string{"schemas.enable=false", "PAYLOAD STRUCT<"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHarness(t)
			h.createTopics(4, "orders", "customers")
			c.write(h)
			mentions(t, wantProblems(t, must(h.Doctor(h.ctx, joiner.Checkup{Topics: []string{"orders", "customers"}})), c.topics), c.words...)
			script := joiner.Script{Text: ordersAndCustomers(4) + enrich}
			mentions(t, wantProblems(t, must(h.Doctor(h.ctx, joiner.Checkup{Scripts: []joiner.Script{script}})), c.script), c.words...)
		})
	}
}

func TestDoctorComparesPartitionCounts(t *testing.T) {
	h := newHarness(t)
	h.createTopics(4, "orders")
	h.createTopics(2, "customers")
	wantProblems(t, must(h.Doctor(h.ctx, joiner.Checkup{Topics: []string{"orders", "customers", "typo"}})), "no-such-topic partition-count")
	script := joiner.Script{Name: "x.sql", Text: strings.ReplaceAll(ordersAndCustomers(4), ", PARTITIONS=4", "") + "\n" + enrich}
	mentions(t, wantProblems(t, must(h.Doctor(h.ctx, joiner.Checkup{Scripts: []joiner.Script{script}})), "refused"), "x.sql:2:", "same number of partitions")
}

func TestDoctorFindsTheFieldThatIsJoinedOn(t *testing.T) {
	h := newHarness(t)
	h.createTopics(4, "orders", "customers")
	h.place("customers", byCRC, 0, 5000, 0)
	h.fill("orders", 4, 100, 10_000, func(i int) (string, string) { return null, fmt.Sprintf(`{"n":%d,"buyer":"c%d"}`, i, 4990-10*i) })
	findings := must(h.Doctor(h.ctx, joiner.Checkup{Topics: []string{"customers", "orders"}, Recent: 200}))
	mentions(t, wantProblems(t, findings, "misplaced-key"), `100% (100 of 100) of the records of orders have in the field "buyer"`, "customers fits librdkafka's CRC32")
}

// requests notes the kinds of request that clients send.
type requests struct {
	sync.Mutex
	names []string
}

func (r *requests) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	r.Lock()
	defer r.Unlock()
	if name := kmsg.NameForKey(key); !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
}

func TestDoctorChangesNothingInApacheKafkaOrTheRegistry(t *testing.T) {
	broker, h := kgo.SeedBrokers(testenv.Kafka(t)), newHarness(t)
	client := must(kgo.NewClient(broker))
	defer client.Close()
	admin, prefix := kadm.NewClient(client), fmt.Sprint("doctor", time.Now().UnixNano())
	orders, customers := prefix+"_orders", prefix+"_customers"
	h.check(must(admin.CreateTopics(h.ctx, 3, 1, nil, orders, customers)).Error())
	defer admin.DeleteTopics(h.ctx, orders, customers)
	h.check(client.ProduceSync(h.ctx, &kgo.Record{Topic: customers, Key: []byte("c1"), Value: []byte(`{"name":"Ana"}`)}).FirstErr())
	h.check(client.ProduceSync(h.ctx, &kgo.Record{Topic: orders, Key: []byte("o1"), Value: []byte(`{"cid":"c1"}`)}).FirstErr())

	var sent requests
	schemas := h.appliance.Registry().Local()
	engine := must(joiner.New(joiner.Config{
		ClientOptions: []kgo.Opt{broker, kgo.WithHooks(&sent), kgo.DisableClientMetrics()}, Schemas: schemas, Languages: []format.Language{avro.Language{}},
	}))
	findings := must(engine.Doctor(h.ctx, joiner.Checkup{
		Topics: []string{orders, customers, prefix + "_missing"}, Variables: map[string]string{"p": prefix},
		Scripts: []joiner.Script{{Text: `
			CREATE STREAM orders (id STRING KEY, cid STRING) WITH (KAFKA_TOPIC='${p}_orders', VALUE_FORMAT='JSON');
			CREATE TABLE customers (id STRING PRIMARY KEY, name STRING) WITH (KAFKA_TOPIC='${p}_customers', VALUE_FORMAT='JSON');
			CREATE STREAM fresh (n INT) WITH (KAFKA_TOPIC='${p}_fresh', VALUE_FORMAT='AVRO', PARTITIONS=1);
			CREATE STREAM log (message STRING) WITH (KAFKA_TOPIC='brooklet_ksql_processing_log', VALUE_FORMAT='JSON', PARTITIONS=1);
			INSERT INTO orders VALUES ('o2', 'c2');
			CREATE STREAM rekeyed WITH (KAFKA_TOPIC='${p}_rekeyed', FORMAT='AVRO') AS SELECT * FROM orders PARTITION BY cid;
			CREATE TABLE counts WITH (KAFKA_TOPIC='${p}_counts') AS SELECT cid, COUNT(*) FROM rekeyed GROUP BY cid;
			CREATE STREAM enriched WITH (KAFKA_TOPIC='${p}_enriched') AS SELECT cid, name FROM rekeyed r JOIN customers c ON r.cid = c.id;
			DROP STREAM enriched; DROP TABLE customers DELETE TOPIC;`}},
	}))
	engine.Close()
	mentions(t, wantProblems(t, findings, "no-such-topic"), "ksqlDB would match 100% (1 of 1) of the records of REKEYED")

	slices.Sort(sent.names)
	equal(t, sent.names, []string{"ApiVersions", "DescribeConfigs", "Fetch", "ListOffsets", "Metadata"})
	// A Metadata request can create a topic.
	topics := slices.DeleteFunc(must(admin.ListTopics(kadm.WithAuthorizedOps(h.ctx))).Names(), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	equal(t, topics, []string{customers, orders})
	if schema, err := schemas.SchemaByID(h.ctx, 1); err == nil {
		t.Errorf("a schema was registered: %s", schema.Schema)
	}
}
