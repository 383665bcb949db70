package kafka

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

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
//
// The file is a line of JSON for each entry. Like the broker's log, it is not synced, which
// would cost each round two waits for the disk. After a power cut either may be ahead, so an
// entry counts only as far as the topics bear it out.
type journal struct {
	query *Query
	file  *os.File

	replay []replayed // this belongs to the query's goroutine

	// These belong to the writer.
	checkpoint uint64
	stale      bool    // the file holds entries from before the checkpoint
	unwritten  []cut   // rounds since the last entry
	producers  []int64 // those that the file names for its last round
	ends       []int64 // by partition of the sink, past the query's last result
	skip       []int64 // by partition, the results of the last rounds that are there already
}

// replayed is a round to run again.
type replayed struct {
	cut    cut
	origin origin
}

type journalEntry struct {
	Checkpoint uint64 // the one that it follows
	// Cuts are the rounds that gave no results, then one that did. An entry without any adds a producer to the one before.
	Cuts []cut `json:",omitempty"`
	// That round's results come at or after these offsets, from these producers.
	Ends      []int64 `json:",omitempty"`
	Producers []int64
}

// journalBucket, in the query's bbolt file, counts the checkpoints.
const journalBucket = "journal"

// journalOf names the journal that goes with a query's bbolt file.
func journalOf(file string) string { return strings.TrimSuffix(file, ".db") + ".journal" }

// openJournal makes the query write through a journal, unless it has no sink.
func openJournal(ctx context.Context, q *Query, db *bbolt.DB) (*journal, error) {
	sink := q.config.Plan.Sink
	if sink == nil {
		return nil, nil
	}
	j := &journal{query: q, skip: make([]int64, sink.Partitions)}
	err := storage.View(db, func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket([]byte(journalBucket)); bucket != nil {
			j.checkpoint = bucket.Sequence()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Not the last stable offsets: somebody's open transaction must not hide the query's results.
	ends, err := q.runtime.cluster.highWatermarks(ctx, sink.Topic)
	if err != nil {
		return nil, err
	}
	j.ends = append(ends, make([]int64, max(sink.Partitions-len(ends), 0))...)
	path := journalOf(db.Path())
	if err := j.recover(ctx, path); err != nil {
		return nil, err
	}
	if j.file, err = os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return nil, storage.Explain(err)
	}
	q.writer.sink = j
	return j, nil
}

// recover finds the rounds to run again, and leaves only those in the file.
func (j *journal) recover(ctx context.Context, path string) error {
	q := j.query
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return storage.Explain(err)
	}
	entries := parseJournal(text, j.checkpoint)
	if j.stale = len(entries) == 0; j.stale {
		return nil
	}
	inputEnds, err := q.runtime.cluster.ends(ctx, q.topics)
	if err != nil {
		return err
	}
	entries = borneOut(entries, j.ends, func(c cut) bool { return q.shortInput(c, inputEnds) == nil })
	text = nil
	for i, entry := range entries {
		origin := written
		if text = entry.appendLine(text); i == len(entries)-1 {
			origin, j.producers = partlyWritten, entry.Producers
		}
		for _, c := range entry.Cuts {
			j.replay = append(j.replay, replayed{c, origin})
		}
	}
	if err := storage.WriteFile(path, text); err != nil {
		return err
	}
	return j.countWritten(ctx, entries[len(entries)-1])
}

// parseJournal returns the entries that follow a checkpoint, up to the first line that is torn.
func parseJournal(text []byte, checkpoint uint64) (entries []journalEntry) {
	for line := range bytes.Lines(text) {
		var entry journalEntry
		if json.Unmarshal(line, &entry) != nil || entry.Checkpoint != checkpoint {
			break
		}
		if len(entry.Cuts) > 0 || len(entries) == 0 {
			entries = append(entries, entry)
		} else {
			entries[len(entries)-1].absorb(entry)
		}
	}
	return entries
}

// borneOut undoes what a power cut can do. Rounds whose input is lost are dropped, and those
// whose results may be lost become one last entry.
func borneOut(entries []journalEntry, sinkEnds []int64, hasInput func(cut) bool) (kept []journalEntry) {
	lost := false
	for _, entry := range entries {
		for partition, end := range entry.Ends {
			lost = lost || partition >= len(sinkEnds) || sinkEnds[partition] < end
		}
		short := slices.IndexFunc(entry.Cuts, func(c cut) bool { return !hasInput(c) })
		if short >= 0 {
			entry.Cuts = entry.Cuts[:short]
		}
		if lost && len(kept) > 0 {
			kept[len(kept)-1].absorb(entry)
		} else {
			kept = append(kept, entry)
		}
		if short >= 0 {
			break
		}
	}
	return kept
}

func (e *journalEntry) absorb(next journalEntry) {
	e.Cuts, e.Producers = append(e.Cuts, next.Cuts...), append(e.Producers, next.Producers...)
}

func (e *journalEntry) appendLine(text []byte) []byte {
	line, _ := json.Marshal(e) // only numbers
	return append(append(text, line...), '\n')
}

func (j *journal) countWritten(ctx context.Context, last journalEntry) error {
	q := j.query
	for partition, from := range last.Ends[:min(len(last.Ends), len(j.skip))] {
		err := q.runtime.cluster.scan(ctx, q.reader.client, q.config.Plan.Sink.Topic, int32(partition), from, j.ends[partition], uncommitted, func(r *kgo.Record) error {
			if slices.Contains(last.Producers, r.ProducerID) {
				j.skip[partition]++
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// replay runs the journal's next round, once its records have been fetched.
func (q *Query) replay(ctx context.Context) (idle bool, err error) {
	j := q.commits.journal
	next := j.replay[0]
	for _, l := range q.reader.lanes {
		l.needed = next.cut.at(l)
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
	j.replay = j.replay[1:]
	return false, q.process(ctx, batches, next.origin)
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
	if err := j.announce(producer); err != nil {
		return false, storage.Explain(err)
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

// announce saves which round a producer is about to write, unless the file says so already.
func (j *journal) announce(producer int64) error {
	entry := journalEntry{Checkpoint: j.checkpoint, Producers: []int64{producer}}
	if len(j.unwritten) > 0 {
		entry.Cuts, entry.Ends, j.unwritten, j.producers = j.unwritten, j.ends, nil, nil
		clear(j.skip)
	}
	if slices.Contains(j.producers, producer) {
		return nil
	}
	j.producers = append(j.producers, producer)
	if j.stale {
		if err := os.Truncate(j.file.Name(), 0); err != nil {
			return err
		}
		j.stale = false
	}
	_, err := j.file.Write(entry.appendLine(nil))
	return err
}

// clear outdates the file's entries, as part of a checkpoint.
func (j *journal) clear(tx *bbolt.Tx) error {
	bucket, err := tx.CreateBucketIfNotExists([]byte(journalBucket))
	if err == nil {
		j.checkpoint, err = bucket.NextSequence()
	}
	j.unwritten, j.stale = nil, true
	return err
}

func (j *journal) close() {
	if j != nil {
		_ = j.file.Close() // each write has had its own answer
	}
}
