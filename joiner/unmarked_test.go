package joiner_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// writeUnmarked leaves a record in a transaction that the coordinator knows nothing of, as a broker's restart can.
func writeUnmarked(t *testing.T, client *kgo.Client, topic string, record batch.Record) {
	producer, epoch, err := client.ProducerID(t.Context())
	equal(t, err, nil)
	records := batch.Build(kmsg.RecordBatch{Attributes: batch.Transactional, FirstTimestamp: time.Now().UnixMilli(), ProducerID: producer, ProducerEpoch: epoch}, record)
	request := kmsg.NewPtrProduceRequest()
	request.TransactionID = new(client.OptValue(kgo.TransactionalID).(string))
	request.Topics = []kmsg.ProduceRequestTopic{{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: records}}}}
	equal(t, kerr.ErrorForCode(must(request.RequestWith(t.Context(), client)).Topics[0].Partitions[0].ErrorCode), nil)
}

func TestATransactionThatKafkaLeftUnmarkedIsEnded(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, testenv.ClusterOptions{Brokers: 1, Properties: map[string]string{"transaction.partition.verification.enable": "false"}})
	seeds := kgo.SeedBrokers(cluster.Brokers()...)
	unverified := kversion.Stable()
	unverified.SetMaxKeyVersion(kmsg.Produce.Int16(), 11)
	for id, results := range map[string][]string{"COMMITTED": {"1", "2", "3"}, "ABORTED": {"1", "3"}} {
		s := service{t, id, []kgo.Opt{seeds}}
		h := s.start("a", nil)
		h.exec(`CREATE STREAM orders (n INT) WITH (kafka_topic='${p}orders', value_format='JSON', partitions=1);
			CREATE STREAM copy AS SELECT * FROM orders; INSERT INTO orders VALUES (1);`)
		h.settle()
		changelog, sink := s.internalTopics(h)[0], h.Queries()[0].SinkTopic
		h.Close()

		client := must(kgo.NewClient(seeds, kgo.MaxVersions(unverified), kgo.TransactionalID(changelog), kgo.ConsumeTopics(changelog)))
		t.Cleanup(client.Close)
		last := batch.Record{Key: []byte("piece"), Value: []byte("half")}
		if id == "COMMITTED" {
			var records []*kgo.Record
			for len(records) < 2 || string(records[len(records)-1].Key) != "progress" { // the start's and the insert's
				records = append(records, client.PollFetches(h.ctx).Records()...)
				equal(t, h.ctx.Err(), nil)
			}
			last = batch.Record{Key: records[len(records)-1].Key, Value: records[len(records)-1].Value}
		}
		writeUnmarked(t, client, sink, batch.Record{Value: []byte(`{"N":2}`)})
		writeUnmarked(t, client, changelog, last)

		h = s.start("a", nil)
		h.exec("INSERT INTO orders VALUES (3);")
		h.awaitRows("SELECT n FROM copy;", results...)
	}
}
