package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// Queries send their own fetch requests, since kgo's consumer cannot be told which partitions
// to read next without stalling behind a parked fetch. kgo still connects, and decodes the batches.

const (
	partitionFetchBytes = 1<<20 + 1<<16 // room for a batch of Kafka's default largest size
	fetchBytes          = 16 << 20
	parkedFetchWait     = 5 * time.Second
)

// position is where to read in one partition.
type position struct {
	topic     string
	id        [16]byte
	partition int32
	offset    int64
}

// whole is the same for all positions in one partition.
func (p position) whole() position { return position{p.topic, p.id, p.partition, 0} }

// fetched is what one partition gave. The records are borrowed, but not their bytes.
type fetched struct {
	records []*kgo.Record
	next    int64 // the offset to read next, past any transaction markers
	end     int64 // the last stable offset
	// err is set if nothing could be read.
	err error
}

// fetch reads records from one broker, and calls got with the index of each position that it answered for.
// A request may name a partition only once, so of two inputs on one topic, the one that is ahead waits.
func fetch(ctx context.Context, client *kgo.Client, leader int32, positions []position, level isolation, wait time.Duration, got func(int, fetched)) error {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	request.IsolationLevel, request.SessionEpoch = int8(level), -1
	asked := map[position]int64{} // the lowest offset of each partition
	for _, at := range positions {
		if lowest, seen := asked[at.whole()]; !seen || at.offset < lowest {
			asked[at.whole()] = at.offset
		}
	}
	named := map[position]bool{}
	for _, at := range positions {
		if named[at] || at.offset != asked[at.whole()] {
			continue
		}
		named[at] = true
		i := slices.IndexFunc(request.Topics, func(t kmsg.FetchRequestTopic) bool { return t.Topic == at.topic })
		if i < 0 {
			i, request.Topics = len(request.Topics), append(request.Topics, kmsg.FetchRequestTopic{Topic: at.topic, TopicID: at.id})
		}
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = at.partition, at.offset, partitionFetchBytes
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, p)
	}
	raw, err := ask(ctx, client, leader, request)
	if err != nil {
		return err
	}
	response := raw.(*kmsg.FetchResponse)
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return err
	}
	slab := recordSlabs.Get()
	defer recordSlabs.Put(slab)
	for _, t := range response.Topics {
		for j := range t.Partitions {
			p := &t.Partitions[j]
			for i, at := range positions {
				if at.partition == p.Partition && (at.topic == t.Topic || t.Topic == "" && at.id == t.TopicID) && named[at] {
					got(i, slab.decode(at, p))
					slab.reset()
				}
			}
		}
	}
	return nil
}

// scan calls each for one partition's records between two offsets. An uncommitted scan skips those that have been deleted.
func (c *cluster) scan(ctx context.Context, client *kgo.Client, topic string, partition int32, from, to int64, level isolation, each func(*kgo.Record) error) error {
	for from < to {
		err := c.persist(ctx, []string{topic}, func() error {
			leader, id, err := c.leader(ctx, topic, partition)
			if err != nil {
				return err
			}
			var failure error
			err = fetch(ctx, client, leader, []position{{topic, id, partition, from}}, level, parkedFetchWait, func(_ int, f fetched) {
				from, failure = f.next, f.err
				for _, record := range f.records {
					if failure == nil && record.Offset < to {
						failure = each(record)
					}
				}
			})
			return cmp.Or(err, failure)
		})
		if errors.Is(err, kerr.OffsetOutOfRange) && level == uncommitted {
			if start, _, _ := c.start(ctx, topic, partition); start > from {
				from, err = start, nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordSlab lends kgo the memory for decoded records, which would otherwise be most of the garbage.
type recordSlab struct{ records []kgo.Record }

var (
	recordSlabs  = make(task.Spares[recordSlab], 2)
	decompressor = sync.OnceValue(func() kgo.Decompressor { return kgo.DefaultDecompressor() })
)

func (s *recordSlab) decode(at position, p *kmsg.FetchResponseTopicPartition) fetched {
	partition, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Topic: at.topic, Partition: at.partition, Offset: at.offset, IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{s},
	}, p, decompressor(), nil)
	result := fetched{records: partition.Records, next: next, end: p.LastStableOffset}
	if partition.Err != nil && next == at.offset {
		result.err = fmt.Errorf("%s[%d] at offset %d: %w", at.topic, at.partition, at.offset, partition.Err)
	}
	return result
}

func (s *recordSlab) GetRecords(n int) []kgo.Record {
	start := len(s.records)
	if start+n > cap(s.records) {
		s.records, start = make([]kgo.Record, 0, 2*cap(s.records)+n), 0
	}
	s.records = s.records[:start+n]
	return s.records[start : start+n : start+n]
}

func (s *recordSlab) PutRecords([]kgo.Record) {}

func (s *recordSlab) reset() {
	clear(s.records)
	s.records = s.records[:0]
}
