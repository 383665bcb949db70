package kafka

import (
	"context"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// witness is all that a running query does for diagnosis: it notes its rounds, and watches where keys lie.
type witness struct {
	watch *placement.Watch

	mu      sync.Mutex
	history task.History
}

// begin notes where a lane was to start, and where it does: later, if the query resumes.
func (w *witness) begin(l *lane, start int64) {
	w.history.Start.Set(l.input, l.partition, start)
	w.history.Known.Set(l.input, l.partition, l.offset)
	w.history.Next.Set(l.input, l.partition, l.offset)
}

func (w *witness) see(batches []task.Batch) {
	if len(batches) == 0 {
		return
	}
	w.watch.Check(batches)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.Add(batches)
}

func (w *witness) seeAdvance(time int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.AddAdvance(time)
}

// History returns the query's recent rounds.
func (q *Query) History() *task.History {
	q.witness.mu.Lock()
	defer q.witness.mu.Unlock()
	return q.witness.history.Clone()
}

// Bounds returns the first offset and the last stable offset of each of a topic's partitions.
func (rt *Runtime) Bounds(ctx context.Context, topic string) (starts, ends []int64, err error) {
	err = rt.cluster.persist(ctx, []string{topic}, func() error {
		first, err := rt.cluster.listOffsets(ctx, []string{topic}, earliestOffset, committed)
		if err != nil {
			return err
		}
		last, err := rt.cluster.listOffsets(ctx, []string{topic}, latestOffset, committed)
		count := min(len(first[topic]), len(last[topic]))
		starts, ends = first[topic][:count], last[topic][:count]
		return err
	})
	if err == nil && len(starts) == 0 {
		err = fmt.Errorf("there is no topic %s", topic)
	}
	return starts, ends, err
}

// ReadRange calls each for a partition's committed records between two offsets. A record is borrowed.
func (rt *Runtime) ReadRange(ctx context.Context, topic string, partition int32, from, to int64, each func(*kgo.Record) error) error {
	return rt.cluster.scan(ctx, rt.cluster.client, topic, partition, from, to, committed, each)
}

// HighWatermarks is Ends, but beyond open transactions too.
func (rt *Runtime) HighWatermarks(ctx context.Context, topics ...string) (ends map[string][]int64, err error) {
	err = rt.cluster.persist(ctx, topics, func() error {
		ends, err = rt.cluster.listOffsets(ctx, topics, latestOffset, uncommitted)
		return err
	})
	return ends, err
}

// ReadUncommitted is ReadRange, but no open transaction holds it up, and it skips what has been deleted.
func (rt *Runtime) ReadUncommitted(ctx context.Context, topic string, partition int32, from, to int64, each func(*kgo.Record) error) error {
	return rt.cluster.scan(ctx, rt.cluster.client, topic, partition, from, to, uncommitted, each)
}
