package kafka

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage"
)

// journal makes each result stand once without transactions, whose markers some clients show
// as records, and which the embedded broker could tear.
//
// Before a round's results are written, its cut is saved. After a crash the query returns to its
// checkpoint and runs the same rounds, which give the same results in the same order. All but
// the last round's are known to be written. Of the last, it skips as many, in each partition,
// as it finds there under its own producer ids.
type journal struct {
	query *Query
	file  *bbolt.DB

	replay []cut // rounds to run again; this belongs to the query's goroutine

	// These belong to the writer.
	unwritten []cut // rounds since the last entry
	last      journalEntry
	entries   uint64
	ends      []int64 // by partition of the sink, past the query's last result
	skip      []int64 // by partition, the results of the last entry's round that are there already
}

type journalEntry struct {
	Cuts []cut // the rounds that gave no results, then one that did
	// That round's results come at or after these offsets, from these producers.
	Ends      []int64
	Producers []int64
}

const journalBucket = "journal"

func openJournal(ctx context.Context, q *Query, file *bbolt.DB) (*journal, error) {
	sink := q.config.Plan.Sink
	if sink == nil {
		return nil, nil
	}
	j := &journal{query: q, file: file}
	err := file.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(journalBucket))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(_, text []byte) error {
			j.last = journalEntry{}
			err := json.Unmarshal(text, &j.last)
			j.replay, j.entries = append(j.replay, j.last.Cuts...), j.entries+1
			return err
		})
	})
	if err != nil {
		return nil, storage.Damaged(file.Path(), err)
	}
	// Not the last stable offsets: somebody's open transaction must not hide the query's results.
	ends, err := q.runtime.cluster.highWatermarks(ctx, sink.Topic)
	if err != nil {
		return nil, err
	}
	j.ends, j.skip = append(ends, make([]int64, max(sink.Partitions-len(ends), 0))...), make([]int64, sink.Partitions)
	q.writer.sink = j
	for partition, from := range j.last.Ends[:min(len(j.last.Ends), sink.Partitions)] {
		err := q.runtime.cluster.scan(ctx, q.reader.client, sink.Topic, int32(partition), from, j.ends[partition], uncommitted, func(r *kgo.Record) error {
			if slices.Contains(j.last.Producers, r.ProducerID) {
				j.skip[partition]++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return j, nil
}

// replay runs the journal's next round, once its records have been fetched.
func (q *Query) replay(ctx context.Context) (idle bool, err error) {
	j := q.commits.journal
	for _, l := range q.reader.lanes {
		l.needed = j.replay[0].at(l)
		idle = idle || l.offset < l.needed
	}
	if idle {
		return true, q.reader.request(ctx)
	}
	var batches []task.Batch
	for _, l := range q.reader.lanes {
		count := slices.IndexFunc(l.records, func(r task.Record) bool { return r.Offset >= l.needed })
		if count < 0 {
			count = len(l.records)
		}
		batches = l.take(batches, count)
	}
	if j.replay = j.replay[1:]; len(j.replay) > 0 {
		return false, q.process(ctx, batches, written)
	}
	return false, q.process(ctx, batches, partlyWritten)
}

func (j *journal) write(ctx context.Context, r round) (visible bool, err error) {
	client := j.query.reader.client
	if r.origin == fresh && r.cut != nil {
		j.unwritten = append(j.unwritten, r.cut)
	}
	if r.origin == written || r.output.Len() == 0 {
		return true, nil
	}
	producer, _, err := client.ProducerID(ctx)
	if err != nil {
		return false, err
	}
	if len(j.unwritten) > 0 {
		j.last, j.entries, j.unwritten = journalEntry{Cuts: j.unwritten, Ends: slices.Clone(j.ends)}, j.entries+1, nil
		clear(j.skip)
	}
	if !slices.Contains(j.last.Producers, producer) {
		j.last.Producers = append(j.last.Producers, producer)
		if err := j.save(); err != nil {
			return false, storage.Explain(err)
		}
	}
	newest := make([]*kgo.Record, len(j.skip))
	err = produce(ctx, client, func(yield func(*kgo.Record) bool) {
		for record := range r.output.Records {
			if j.skip[record.Partition] > 0 {
				j.skip[record.Partition]--
			} else if newest[record.Partition] = record; !yield(record) {
				return
			}
		}
	})
	if err != nil {
		return false, err
	}
	for partition, record := range newest {
		if record != nil {
			j.ends[partition] = max(j.ends[partition], record.Offset+1)
		}
	}
	return true, nil
}

func (j *journal) save() error {
	text, err := json.Marshal(j.last)
	if err != nil {
		return err
	}
	return j.file.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(journalBucket))
		if err != nil {
			return err
		}
		return bucket.Put(binary.BigEndian.AppendUint64(nil, j.entries), text)
	})
}

// clear empties the journal, as part of a checkpoint.
func (j *journal) clear(tx *bbolt.Tx) error {
	j.unwritten, j.entries = nil, 0
	if tx.Bucket([]byte(journalBucket)) == nil {
		return nil
	}
	return tx.DeleteBucket([]byte(journalBucket))
}
