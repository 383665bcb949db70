package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Cursor is how far a topic has been read. The zero value stands at its start.
type Cursor struct {
	// Next holds, by partition, the first offset that has not been read.
	Next []int64
	// TopicID changes when the topic is deleted and made again.
	TopicID [16]byte
}

// Unread returns a topic's committed records from a cursor to its present end, partition by
// partition, and moves the cursor. It never waits for records. A topic that was deleted and
// made again is read from its start. With an error come the records that the cursor has passed.
func (rt *Runtime) Unread(ctx context.Context, topic string, at *Cursor) (records []*kgo.Record, err error) {
	ends, err := rt.cluster.ends(ctx, []string{topic})
	if err != nil {
		return nil, err
	}
	id, _, err := rt.Locate(ctx, topic)
	if err != nil {
		return nil, err
	}
	if at.TopicID != id && at.TopicID != ([16]byte{}) {
		at.Next = nil
	}
	at.TopicID, at.Next = id, append(at.Next, make([]int64, max(len(ends[topic])-len(at.Next), 0))...)
	for partition, end := range ends[topic] {
		scan := func() error {
			return rt.cluster.scan(ctx, rt.cluster.client, topic, int32(partition), at.Next[partition], end, committed, func(r *kgo.Record) error {
				kept := *r
				kept.Headers, kept.Context = slices.Clone(r.Headers), nil
				records, at.Next[partition] = append(records, &kept), r.Offset+1
				return nil
			})
		}
		if err = scan(); errors.Is(err, kerr.OffsetOutOfRange) {
			if at.Next[partition], _, err = rt.cluster.start(ctx, topic, int32(partition)); err == nil {
				err = scan()
			}
		}
		if err != nil {
			return records, err
		}
		at.Next[partition] = max(at.Next[partition], end)
	}
	return records, nil
}

// Locate returns a topic's id and its number of partitions, as they were a few seconds ago at most.
func (rt *Runtime) Locate(ctx context.Context, topic string) (id [16]byte, partitions int, err error) {
	var known map[string]*topicInfo
	err = persist(ctx, func() error { known, err = rt.cluster.describe(ctx, []string{topic}); return err })
	if err != nil {
		return id, 0, err
	}
	if known[topic] == nil {
		return id, 0, fmt.Errorf("topic %s: %w", topic, kerr.UnknownTopicOrPartition)
	}
	return known[topic].id, len(known[topic].leaders), nil
}
