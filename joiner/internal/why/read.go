package why

import (
	"bytes"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Topics reads a cluster.
type Topics interface {
	// Bounds returns where each partition of a topic begins and ends.
	Bounds(ctx context.Context, topic string) (starts, ends []int64, err error)
	// ReadRange calls each for the records from one offset up to another. A record is borrowed.
	ReadRange(ctx context.Context, topic string, partition int32, from, to int64, each func(*kgo.Record) error) error
}

// cursor reads a topic from its newest records to its oldest, in all partitions alike.
type cursor struct {
	topics       Topics
	topic        string
	starts, next []int64 // by partition; next is the oldest offset that has been read
}

const (
	firstStep   = 64
	largestStep = 1 << 16
	// keptBytes bounds the keys and values that one read of a topic keeps.
	keptBytes = 32 << 20
)

func (c *cursor) clone() *cursor { return &cursor{c.topics, c.topic, c.starts, slices.Clone(c.next)} }

// open lists the partitions that have older records.
func (c *cursor) open() (partitions []int32) {
	for partition, next := range c.next {
		if next > c.starts[partition] {
			partitions = append(partitions, int32(partition))
		}
	}
	return partitions
}

// back offers about count older records to keep, and returns copies of those that it took.
// It stops early once it has maxRecent records, or keptBytes.
func (c *cursor) back(ctx context.Context, count int, keep func(*kgo.Record) (bool, error)) (kept []*kgo.Record, err error) {
	var read, offsets, size int
	for step := firstStep; read < count && len(kept) < maxRecent && size < keptBytes; step *= 8 {
		open := c.open()
		if len(open) == 0 {
			break
		}
		// A step is sized by what the last ones found: a compacted topic has gaps, and records may be large.
		room := float64(count-read) * float64(offsets+1) / float64(read+1)
		if size > 0 {
			room = min(room, float64(offsets)*float64(keptBytes-size)/float64(size), float64(offsets)*float64(maxRecent-len(kept))/float64(len(kept)))
		}
		step = max(1, min(step, largestStep*(offsets+1)/(read+1), int(room)/len(open)))
		for _, partition := range open {
			to := c.next[partition]
			from := max(c.starts[partition], to-int64(step))
			err := c.topics.ReadRange(ctx, c.topic, partition, from, to, func(r *kgo.Record) error {
				read++
				wanted, err := keep(r)
				if wanted {
					kept, size = append(kept, copyOf(r)), size+len(r.Key)+len(r.Value)+1
				}
				return err
			})
			if err != nil {
				return nil, err
			}
			c.next[partition], offsets = from, offsets+int(to-from)
		}
	}
	return kept, nil
}

// newest returns about count of the newest records.
func (c *cursor) newest(ctx context.Context, count int) ([]*kgo.Record, error) {
	return c.back(ctx, count, func(*kgo.Record) (bool, error) { return true, nil })
}

// copyOf does not hold on to the fetch that brought a record.
func copyOf(r *kgo.Record) *kgo.Record {
	copied := &kgo.Record{
		Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Timestamp: r.Timestamp,
		Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value),
	}
	for _, header := range r.Headers {
		copied.Headers = append(copied.Headers, kgo.RecordHeader{Key: header.Key, Value: bytes.Clone(header.Value)})
	}
	return copied
}
