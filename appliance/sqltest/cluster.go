package sqltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	fetchBytes = 16 << 20
	// retryInterval paces questions to a real cluster whose brokers have yet to learn of a change.
	retryInterval = 10 * time.Millisecond
)

// cluster reads topics with bare requests: a consumer would wait for records, and could not tell that there are none.
type cluster struct{ client *kgo.Client }

func (c *cluster) create(ctx context.Context, topic string, partitions int) error {
	_, err := kadm.NewClient(c.client).CreateTopic(ctx, int32(partitions), -1, nil, topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return err
	}
	_, err = c.read(ctx, topic, new(cursor))
	return err
}

// allowNullKeys turns off compaction, which CREATE TABLE turns on and under which Kafka refuses a record with no key.
func (c *cluster) allowNullKeys(ctx context.Context, topic string) error {
	policy := []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("delete")}}
	responses, err := kadm.NewClient(c.client).AlterTopicConfigs(ctx, policy, topic)
	for _, response := range responses {
		err = errors.Join(err, response.Err)
	}
	return err
}

// describe returns what the cluster says of the named topics, or with none of all.
func (c *cluster) describe(ctx context.Context, topics ...string) ([]kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, fmt.Errorf("ask Kafka about its topics: %w", err)
	}
	return response.Topics, nil
}

// cursor is how far a topic has been read.
type cursor struct {
	topicID [16]byte
	next    map[int32]int64
}

// read returns the records that a topic has past the cursor, partition by partition, and moves the cursor.
func (c *cluster) read(ctx context.Context, topic string, at *cursor) (records []*kgo.Record, err error) {
	err = retry(ctx, func() error {
		described, err := c.describe(ctx, topic)
		if err != nil {
			return err
		}
		t := described[0]
		if at.next == nil || at.topicID != t.TopicID { // a topic of this name was deleted
			*at = cursor{t.TopicID, map[int32]int64{}}
		}
		for err = kerr.ErrorForCode(t.ErrorCode); err == nil; {
			var batch []*kgo.Record
			var done bool
			batch, done, err = c.fetch(ctx, t, at)
			if records = append(records, batch...); done {
				break
			}
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the topic %s: %w", topic, err)
	}
	return records, nil
}

// fetch asks each leader once. done means that every partition has been read to its end.
func (c *cluster) fetch(ctx context.Context, t kmsg.MetadataResponseTopic, at *cursor) (records []*kgo.Record, done bool, err error) {
	byLeader := map[int32][]kmsg.FetchRequestTopicPartition{}
	for _, p := range t.Partitions {
		if p.Leader < 0 {
			return nil, false, kerr.LeaderNotAvailable
		}
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = p.Partition, at.next[p.Partition], fetchBytes
		byLeader[p.Leader] = append(byLeader[p.Leader], partition)
	}
	done = true
	for leader, partitions := range byLeader {
		request := kmsg.NewPtrFetchRequest()
		request.MaxBytes, request.IsolationLevel = fetchBytes, 1
		request.Topics = []kmsg.FetchRequestTopic{{Topic: *t.Topic, TopicID: t.TopicID, Partitions: partitions}}
		response, err := request.RequestWith(ctx, c.client.Broker(int(leader)))
		if err != nil {
			return records, false, err
		}
		if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
			return records, false, err
		}
		for _, answer := range response.Topics {
			for _, p := range answer.Partitions {
				options := kgo.ProcessFetchPartitionOpts{
					Topic: *t.Topic, Partition: p.Partition, Offset: at.next[p.Partition], IsolationLevel: kgo.ReadCommitted(),
				}
				fetched, next := kgo.ProcessFetchPartition(options, &p, kgo.DefaultDecompressor(), nil)
				if err := cmp.Or(kerr.ErrorForCode(p.ErrorCode), fetched.Err); err != nil {
					return records, false, err
				}
				records, at.next[p.Partition] = append(records, fetched.Records...), next
				done = done && next >= p.LastStableOffset
			}
		}
	}
	return records, done, nil
}

// retry repeats an attempt for as long as Kafka calls its error retriable.
func retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !kerr.IsRetriable(err) {
			return err
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
			return err
		}
	}
}
