package clients

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
	"github.com/segmentio/kafka-go"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

const (
	partitions = 6
	keyCount   = 60
	value      = `{"name":"x"}`
)

// client writes a record for each key. Clients that have one partitioner put a key in one place, unless that is round robin.
type client struct {
	partitioner string
	write       func(ctx context.Context, broker, topic string, keys []string) error
}

const (
	java       = "Java's murmur2"
	fnv        = "sarama's FNV-1a"
	roundRobin = "round robin"
)

// realClients has each client with its default partitioner, and with the setting that a finding recommends.
func realClients(t *testing.T) map[string]client {
	kcat, classpath := testenv.Tool(t, "kcat"), testenv.Classpath(t)
	librdkafka := func(options ...string) func(context.Context, string, string, []string) error {
		return func(ctx context.Context, broker, topic string, keys []string) error {
			return pipe(exec.CommandContext(ctx, kcat, append(options, "-P", "-K|", "-b", broker, "-t", topic)...), keys)
		}
	}
	return map[string]client{
		"java": {java, func(ctx context.Context, broker, topic string, keys []string) error {
			return pipe(exec.CommandContext(ctx, "java", "-XX:TieredStopAtLevel=1", "-cp", classpath, "testdata/Produce.java", broker, topic), keys)
		}},
		"librdkafka":       {"librdkafka's CRC32", librdkafka()},
		"sarama":           {fnv, withSarama(sarama.NewConfig().Producer.Partitioner)},
		"kafkago":          {roundRobin, withKafkaGo(nil)},
		"kafkago_hash":     {fnv, withKafkaGo(&kafka.Hash{})},
		"librdkafka_fixed": {java, librdkafka("-X", "partitioner=murmur2_random")},
		"sarama_fixed":     {java, withSarama(sarama.NewMurmur2Partitioner)},
		"kafkago_fixed":    {java, withKafkaGo(kafka.Murmur2Balancer{})},
	}
}

func pipe(cmd *exec.Cmd, keys []string) error {
	cmd.Stdin = strings.NewReader(strings.Join(keys, "|"+value+"\n") + "|" + value + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func withSarama(partitioner sarama.PartitionerConstructor) func(context.Context, string, string, []string) error {
	return func(_ context.Context, broker, topic string, keys []string) error {
		config := sarama.NewConfig()
		config.Producer.Return.Successes, config.Producer.Partitioner = true, partitioner
		producer, err := sarama.NewSyncProducer([]string{broker}, config)
		if err != nil {
			return err
		}
		defer producer.Close()
		var messages []*sarama.ProducerMessage
		for _, key := range keys {
			messages = append(messages, &sarama.ProducerMessage{Topic: topic, Key: sarama.StringEncoder(key), Value: sarama.StringEncoder(value)})
		}
		return producer.SendMessages(messages)
	}
}

func withKafkaGo(balancer kafka.Balancer) func(context.Context, string, string, []string) error {
	return func(ctx context.Context, broker, topic string, keys []string) error {
		writer := &kafka.Writer{Addr: kafka.TCP(broker), Topic: topic, Balancer: balancer, BatchSize: 1, RequiredAcks: kafka.RequireAll}
		defer writer.Close()
		var messages []kafka.Message
		for _, key := range keys {
			messages = append(messages, kafka.Message{Key: []byte(key), Value: []byte(value)})
		}
		return writer.WriteMessages(ctx, messages...)
	}
}

func TestEveryPairOfClientsJoinsCompletely(t *testing.T) {
	clients := realClients(t)
	names := slices.Sorted(maps.Keys(clients))
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	a, err := appliance.Start(appliance.Config{Properties: map[string]string{"auto.offset.reset": "earliest"}})
	must(err)
	defer a.Close()
	engine := a.Engine()
	execute := func(format string, args ...any) {
		_, err := engine.NewSession().Execute(t.Context(), joiner.Script{Text: fmt.Sprintf(format, args...)})
		must(err)
	}
	eachPair := func(when string, visit func(sink, orders, customers string)) {
		for _, orders := range names {
			for _, customers := range names {
				if !strings.HasSuffix(orders, "_fixed") && !strings.HasSuffix(customers, "_fixed") || customers == "java" {
					visit(strings.ToUpper(when+"_"+orders+"_to_"+customers), orders, customers)
				}
			}
		}
	}
	start := func(sink, orders, customers string) {
		execute("CREATE STREAM %s AS SELECT o.id, c.name FROM orders_%s o JOIN customers_%s c ON o.id = c.id;", sink, orders, customers)
	}

	for _, name := range names {
		execute(`CREATE STREAM orders_%s (id STRING KEY, name STRING) WITH (KAFKA_TOPIC='orders_%[1]s', VALUE_FORMAT='JSON', PARTITIONS=%d);
			CREATE TABLE customers_%[1]s (id STRING PRIMARY KEY, name STRING) WITH (KAFKA_TOPIC='customers_%[1]s', VALUE_FORMAT='JSON', PARTITIONS=%[2]d);`, name, partitions)
	}
	eachPair("running", start)
	random := rand.New(rand.NewPCG(1, 2))
	for _, prefix := range []string{"customers_", "orders_"} {
		for _, name := range names {
			var keys []string
			for _, n := range random.Perm(keyCount) {
				keys = append(keys, fmt.Sprint("customer-", n))
			}
			must(clients[name].write(t.Context(), a.Brokers()[0], prefix+name, keys))
		}
	}
	eachPair("later", start)
	must(engine.Settle(t.Context()))

	check := func(sink, orders, customers string) {
		answer, err := engine.Why(t.Context(), sink, joiner.Question{})
		must(err)
		report, finding := answer[0], ""
		for _, fault := range engine.Faults() {
			if fault.Query == report.Query {
				finding = fault.Message
			}
		}
		rows, err := engine.NewSession().Query(t.Context(), joiner.Script{Text: "SELECT * FROM " + sink + ";"})
		must(err)
		count := 0
		for err == nil {
			var batch []joiner.Row
			batch, err = rows.Next(t.Context())
			count += len(batch)
		}
		if count != keyCount || report.Inputs[0].Outcomes["matched"] != keyCount {
			t.Errorf("%s has %d rows, want %d:\n%s", sink, count, keyCount, report)
		}
		left, right := clients[orders].partitioner, clients[customers].partitioner
		if !strings.HasPrefix(report.Inputs[0].Partitioner, left) || !strings.HasPrefix(report.Inputs[1].Partitioner, right) {
			t.Errorf("%s: want %s and %s, got %+v", sink, left, right, report.Inputs)
		}
		if left == right && left != roundRobin {
			if finding != "" || len(report.Findings) > 0 {
				t.Errorf("%s: want no finding, got %q and %v", sink, finding, report.Findings)
			}
		} else if !strings.Contains(finding, "orders_"+orders+" fits "+left) || !strings.Contains(finding, "customers_"+customers+" fits "+right) {
			t.Errorf("%s: want a finding that names %s and %s, got %q", sink, left, right, finding)
		}
	}
	eachPair("running", check)
	eachPair("later", check)
}
