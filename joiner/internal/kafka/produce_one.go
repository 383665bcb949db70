package kafka

import (
	"context"
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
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
	// Where a batch's length ends, and where its checksum begins and ends.
	const lengthEnd, crcStart, crcEnd = 12, 17, 21
	body := kmsg.Record{Key: record.Key, Value: record.Value}
	for _, header := range record.Headers {
		body.Headers = append(body.Headers, kmsg.Header{Key: header.Key, Value: header.Value})
	}
	body.Length = int32(len(body.AppendTo(nil)) - 1) // without the byte for a length of 0
	millis := record.Timestamp.UnixMilli()
	batch := (&kmsg.RecordBatch{
		PartitionLeaderEpoch: -1, Magic: 2, FirstTimestamp: millis, MaxTimestamp: millis,
		ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: body.AppendTo(nil),
	}).AppendTo(nil)
	binary.BigEndian.PutUint32(batch[lengthEnd-4:], uint32(len(batch)-lengthEnd))
	binary.BigEndian.PutUint32(batch[crcStart:], crc32.Checksum(batch[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	return batch
}
