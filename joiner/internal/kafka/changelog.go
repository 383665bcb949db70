package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/state"
)

// changelog commits a query in Kafka transactions: its results, the changes to its state and its
// input offsets, all or nothing. Opening one fences whichever instance ran the query before.
//
// The topic has one partition, and its records hold chunks of changes, not single keys, so Kafka
// cannot compact it. Instead, once it has grown enough, the query writes all its state again and
// deletes what came before.
type changelog struct {
	query  *Query
	topic  string
	client *kgo.Client

	// These belong to the writer.
	open    bool
	mark    changelogMark
	written []int64 // by partition, where the results in the sink end

	size int // in bytes, from the start of the last snapshot; belongs to the query's goroutine
}

// changelogMark says how far a changelog has been applied.
type changelogMark struct {
	ID     [16]byte
	Offset int64
}

// The keys of a changelog's records.
const (
	chunkKey    = "chunk"    // a chunk, or the end of a long one
	pieceKey    = "piece"    // part of a long chunk
	progressTag = "progress" // ends each commit
)

// transactionTimeout is how long a dead instance's open transaction can hold up a reader, if no other instance takes over.
const transactionTimeout = 30 * time.Second

// restoreLogInterval is how often a long restore tells of its progress.
const restoreLogInterval = 2 * time.Second

// restoreChangelog brings the state from the file's checkpoint, if any, to the last commit.
func (c *commits) restoreChangelog(ctx context.Context, saved *progress) (*progress, error) {
	q, rt := c.query, c.query.runtime
	log := &changelog{query: q, topic: q.internalName("changelog")}
	start, end, err := log.claim(ctx)
	if c.changelog = log; err != nil {
		return nil, interruption(err)
	}
	q.writer.sink = log
	if saved != nil && saved.Changelog.ID == log.mark.ID && start <= saved.Changelog.Offset && saved.Changelog.Offset <= end {
		start = saved.Changelog.Offset
	} else if saved != nil {
		if saved, err = nil, c.emptyFile(); err != nil {
			return nil, err
		}
	}
	began, told := time.Now(), time.Now()
	var chunk state.Chunk
	var bytes int
	err = rt.cluster.scan(ctx, log.client, log.topic, 0, start, end, committed, func(r *kgo.Record) error {
		bytes += len(r.Value)
		if string(r.Key) == progressTag {
			saved = new(progress)
			return json.Unmarshal(r.Value, saved)
		}
		if chunk = append(chunk, r.Value...); string(r.Key) == pieceKey {
			return nil
		}
		if err := q.state.Apply(chunk); err != nil {
			return fmt.Errorf("%s at offset %d: %w", log.topic, r.Offset, err)
		}
		chunk = chunk[:0]
		percent := int(100 * (r.Offset - start) / (end - start))
		if q.config.OnRestore != nil {
			q.config.OnRestore(percent)
		}
		if time.Since(told) > restoreLogInterval {
			told = time.Now()
			rt.config.Logger.Warn("a query is restoring its state", "query", q.id, "percent", percent, "bytes", bytes)
		}
		if q.state.Changed() < changeLimit {
			return nil
		}
		return c.saveRestored(saved, changelogMark{log.mark.ID, r.Offset + 1})
	})
	if errors.Is(err, kerr.OffsetOutOfRange) { // the last owner has just finished a snapshot
		err = interruption(err)
	}
	if err != nil || saved == nil || saved.Cut == nil {
		return nil, err
	}
	rt.config.Logger.Info("restored a query", "query", q.id, "bytes", bytes, "took", time.Since(began).Round(time.Millisecond))
	log.mark.Offset, log.size = end, saved.LoggedBytes
	return saved, c.saveRestored(saved, log.mark)
}

// saveRestored moves restored changes to the file, so that they are not written to the changelog again.
func (c *commits) saveRestored(saved *progress, mark changelogMark) error {
	if c.file == nil {
		c.query.state.Changes()
		return nil
	}
	p := *cmp.Or(saved, &progress{})
	p.Changelog = mark
	return c.checkpointNow(p, cmp.Or(c.query.runtime.config.StateMemory/4, math.MaxInt))
}

// claim makes the topic, takes the query from any other instance, and returns the topic's two ends.
func (l *changelog) claim(ctx context.Context) (start, end int64, err error) {
	rt := l.query.runtime
	if err := rt.CreateLog(ctx, l.topic, Forever); err != nil {
		return 0, 0, err
	}
	if l.client, err = l.query.newBulkProducer(kgo.TransactionalID(l.topic), kgo.TransactionTimeout(transactionTimeout)); err != nil {
		return 0, 0, err
	}
	// This returns only once the previous owner's last transaction has ended, one way or the other.
	if err := persist(ctx, func() error { _, _, err := l.client.ProducerID(ctx); return err }); err != nil {
		return 0, 0, fmt.Errorf("query %s cannot begin a transaction: %w", l.query.id, err)
	}
	ends, err := rt.cluster.highWatermarks(ctx, l.topic)
	if err != nil {
		return 0, 0, err
	}
	if err := l.endUnmarked(ctx, ends[0]); err != nil {
		return 0, 0, fmt.Errorf("end the open transaction in %s: %w", l.topic, err)
	}
	start, l.mark.ID, err = rt.cluster.start(ctx, l.topic, 0)
	return start, ends[0], err
}

func (l *changelog) close() {
	if l.client == nil {
		return
	}
	if l.open { // left open, it would hold up the sink's readers until it timed out
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		if l.client.AbortBufferedRecords(ctx) == nil {
			_ = l.client.EndTransaction(ctx, kgo.TryAbort)
		}
	}
	l.client.Close()
}

func (l *changelog) begin() error {
	if l.open {
		return nil
	}
	l.open = true
	return l.client.BeginTransaction()
}

func (l *changelog) write(ctx context.Context, r round) (visible bool, err error) {
	if l.query.config.AtLeastOnce {
		return plainSink{l.query}.write(ctx, r)
	}
	if r.output.Len() == 0 {
		return !l.open, nil
	}
	if err := l.begin(); err != nil {
		return false, interruption(err)
	}
	var last []*kgo.Record // by partition
	err = produce(ctx, l.client, func(yield func(*kgo.Record) bool) {
		for record := range r.output.Records {
			last = append(last, make([]*kgo.Record, max(int(record.Partition)+1-len(last), 0))...)
			if last[record.Partition] = record; !yield(record) {
				return
			}
		}
	})
	if err != nil {
		return false, interruption(err)
	}
	l.written = append(l.written, make([]int64, max(len(last)-len(l.written), 0))...)
	for partition, record := range last {
		if record != nil {
			l.written[partition] = record.Offset + 1
		}
	}
	return false, nil
}

// commitAt ends a transaction, and returns the offset of its first record in the changelog.
func (l *changelog) commitAt(ctx context.Context, chunks []state.Chunk, p progress) (first int64, err error) {
	var records []*kgo.Record
	for _, chunk := range chunks {
		for piece := range slices.Chunk(chunk, pieceSize) {
			records = append(records, &kgo.Record{Topic: l.topic, Key: []byte(pieceKey), Value: piece})
		}
		records[len(records)-1].Key = []byte(chunkKey)
	}
	text, err := json.Marshal(p)
	if err != nil {
		return 0, err
	}
	records = append(records, &kgo.Record{Topic: l.topic, Key: []byte(progressTag), Value: text})
	if err = l.begin(); err == nil {
		err = produce(ctx, l.client, slices.Values(records))
	}
	if err == nil {
		err = l.client.EndTransaction(ctx, kgo.TryCommit)
	}
	end := records[len(records)-1].Offset + 1
	if err == nil {
		l.open, err = false, l.awaitMarker(ctx, end)
	}
	if err != nil {
		return 0, interruption(fmt.Errorf("commit: %w", err))
	}
	l.mark.Offset = max(l.mark.Offset, end)
	return records[0].Offset, nil
}

func (l *changelog) commit(ctx context.Context, chunks []state.Chunk, p progress) error {
	_, err := l.commitAt(ctx, chunks, p)
	return err
}

// transact has the writer commit the rounds that it has been sent, if any, while the query runs on.
func (c *commits) transact(ctx context.Context) error {
	if !c.uncommitted {
		return nil
	}
	q, log := c.query, c.changelog
	var chunks []state.Chunk
	_ = q.graph.WithState(func(s *state.State) error { chunks = s.Changes(); return nil })
	size := progressSize + sizeOf(chunks)
	if log.size += size; c.file != nil {
		c.unsaved, c.unsavedSize = append(c.unsaved, chunks...), c.unsavedSize+size
	}
	c.uncommitted, c.committed = false, time.Now()
	saved, positions := c.progress(), q.sent
	err := q.writer.send(ctx, round{then: func(ctx context.Context) error {
		err := log.commit(ctx, chunks, saved)
		if err == nil {
			q.runtime.mu.Update(func() { q.processed, q.committed = positions, slices.Clone(log.written) })
		}
		return err
	}})
	if err != nil || log.size < 3*max(q.state.Size(), q.state.Memory())+snapshotSlack {
		return err
	}
	return c.snapshot(ctx, saved)
}

const (
	progressSize  = 512 // about what a commit costs with no changes
	snapshotSlack = 64 << 20
)

func sizeOf(chunks []state.Chunk) (bytes int) {
	for _, chunk := range chunks {
		bytes += len(chunk)
	}
	return bytes
}

// snapshot writes all the state again, and deletes the changelog before it. It only repeats what
// is committed, so it may take many transactions, and may break off at any point.
func (c *commits) snapshot(ctx context.Context, saved progress) error {
	q, log := c.query, c.changelog
	if err := q.writer.drain(ctx); err != nil {
		return err
	}
	start, size := int64(math.MaxInt64), 0
	err := q.graph.WithState(func(s *state.State) error {
		return s.Snapshot(func(chunks []state.Chunk) error {
			first, err := log.commitAt(ctx, chunks, saved)
			start, size = min(start, first), size+sizeOf(chunks)
			return err
		})
	})
	if err != nil {
		return err
	}
	log.size = size
	var before kadm.Offsets
	before.AddOffset(log.topic, 0, start, -1)
	_, _ = q.runtime.Admin().DeleteRecords(ctx, before) // a failure only leaves the records to the next snapshot
	return nil
}
