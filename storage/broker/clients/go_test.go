package clients

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/segmentio/kafka-go"
	kafkascram "github.com/segmentio/kafka-go/sasl/scram"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const fourCodecs = "gzip snappy lz4 zstd"

func TestFranzGo(t *testing.T) {
	s := startWithLogin(t)
	connect := func(options ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(options, kgo.SeedBrokers(s.broker.Addr()), kgo.AllowAutoTopicCreation(), kgo.SASL(scram.Auth{User: user, Pass: password}.AsSha512Mechanism()))...)
		s.must(err)
		t.Cleanup(client.Close)
		return client
	}
	for i, codec := range []kgo.CompressionCodec{kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		value := compressible(strings.Fields(fourCodecs)[i])
		s.must(connect(kgo.ProducerBatchCompression(codec)).ProduceSync(s.ctx, &kgo.Record{Topic: "t", Value: []byte(value)}).FirstErr())
	}
	consumer, got := connect(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t")), ""
	for range 4 {
		fetches := consumer.PollRecords(s.ctx, 1)
		s.must(fetches.Err())
		got += string(fetches.Records()[0].Value)
	}
	s.must(consumer.CommitUncommittedOffsets(s.ctx))
	s.words(got, fourCodecs)
	s.storedCodecs("t")
	s.committed("g", 4)
}

func TestSarama(t *testing.T) {
	for _, version := range []sarama.KafkaVersion{sarama.V1_0_0_0, sarama.DefaultVersion, sarama.MaxVersion} {
		t.Run(version.String(), func(t *testing.T) {
			s := startWithLogin(t)
			addrs := []string{s.broker.Addr()}
			config := func() *sarama.Config {
				c := sarama.NewConfig()
				c.Version, c.Producer.Return.Successes, c.Consumer.Offsets.Initial = version, true, sarama.OffsetOldest
				c.Net.SASL.Enable, c.Net.SASL.User, c.Net.SASL.Password = true, user, password
				return c
			}
			admin, err := sarama.NewClusterAdmin(addrs, config())
			s.must(err)
			defer admin.Close()
			s.must(admin.CreateTopic("t", &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 3}, false))

			for _, codec := range []sarama.CompressionCodec{sarama.CompressionGZIP, sarama.CompressionSnappy, sarama.CompressionLZ4, sarama.CompressionZSTD} {
				c := config()
				if c.Producer.Compression = codec; codec == sarama.CompressionZSTD && !version.IsAtLeast(sarama.V2_1_0_0) {
					c.Version = sarama.V2_1_0_0
				}
				producer, err := sarama.NewSyncProducer(addrs, c)
				s.must(err)
				_, _, err = producer.SendMessage(&sarama.ProducerMessage{Topic: "t", Value: sarama.StringEncoder(compressible(codec.String()))})
				s.must(err)
				s.must(producer.Close())
			}

			group, err := sarama.NewConsumerGroup(addrs, "g", config())
			s.must(err)
			ctx, done := context.WithCancel(s.ctx)
			handler := &saramaHandler{left: 4, done: done}
			s.must(group.Consume(ctx, []string{"t"}, handler))
			s.must(group.Close())
			s.words(handler.got, fourCodecs)
			s.storedCodecs("t")
			s.committed("g", 4)
		})
	}
}

type saramaHandler struct {
	left int
	got  string
	done func()
}

func (*saramaHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*saramaHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h *saramaHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		h.got += string(message.Value)
		session.MarkMessage(message, "")
		if h.left--; h.left == 0 {
			h.done()
		}
	}
	return nil
}

func TestKafkaGo(t *testing.T) {
	s := startWithLogin(t)
	login, err := kafkascram.Mechanism(kafkascram.SHA256, user, password)
	s.must(err)
	transport := &kafka.Transport{SASL: login}
	defer transport.CloseIdleConnections()
	for _, codec := range []kafka.Compression{kafka.Gzip, kafka.Snappy, kafka.Lz4, kafka.Zstd} {
		writer := &kafka.Writer{Addr: kafka.TCP(s.broker.Addr()), Topic: "t", Transport: transport, AllowAutoTopicCreation: true, Compression: codec, BatchSize: 1, RequiredAcks: kafka.RequireAll}
		s.must(writer.WriteMessages(s.ctx, kafka.Message{Value: []byte(compressible(codec.String()))}))
		s.must(writer.Close())
	}
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: []string{s.broker.Addr()}, Topic: "t", GroupID: "g", MaxWait: 100 * time.Millisecond, Dialer: &kafka.Dialer{SASLMechanism: login}})
	defer reader.Close()
	got := ""
	for range 4 {
		message, err := reader.ReadMessage(s.ctx)
		s.must(err)
		got += string(message.Value)
	}
	s.words(got, fourCodecs)
	s.storedCodecs("t")
	s.committed("g", 4)
}
