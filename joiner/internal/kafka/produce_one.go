package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// produceOne writes a record to the embedded broker with a bare request, since starting a
// producer for each topic is a quarter of a small test. No reply is lost there, so it needs no
// idempotence. If the broker refuses, nothing is written, and a producer may try in its place.
func (c *cluster) produceOne(ctx context.Context, record *kgo.Record) (written bool, err error) {
	leader, id, err := c.leader(ctx, record.Topic, record.Partition)
	if err != nil {
		return false, nil
	}
	request := kmsg.NewPtrProduceRequest()
	request.Topics = []kmsg.ProduceRequestTopic{{
		Topic: record.Topic, TopicID: id,
		Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: record.Partition, Records: batchOf(record)}},
	}}
	response, err := ask(ctx, c.client, leader, request)
	if err != nil {
		return false, err
	}
	answer := response.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
	if answer.ErrorCode != 0 {
		c.forget(record.Topic)
		return false, nil
	}
	record.Offset = answer.BaseOffset
	return true, nil
}

// batchOf returns an uncompressed batch of one record.
func batchOf(record *kgo.Record) []byte {
	body := batch.Record{Key: record.Key, Value: record.Value}
	body.SetHeaders(record.Headers)
	return batch.Build(kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, FirstTimestamp: record.Timestamp.UnixMilli(), ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
	}, body)
}
