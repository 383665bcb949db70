package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/state"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// Reset says where a new query starts to read.
type Reset uint8

// The values of auto.offset.reset.
const (
	ResetDefault Reset = iota // streams at the latest offset, tables at the earliest
	ResetEarliest
	ResetLatest
)

// Row is a result for a client.
type Row = task.Row

// QueryConfig describes a query to start.
type QueryConfig struct {
	ID    string
	Plan  *plan.Query
	Reset Reset
	// StopAtEnd ends the query at the offsets where its inputs end now.
	StopAtEnd bool
	// Rows takes the results of a plan that has no sink. While it blocks, only this query
	// waits; it must return when ctx ends. An error ends the query, and becomes its Err.
	Rows func(ctx context.Context, rows []Row) error
	// OnFault hears of records that could not be used, from several goroutines. It must not block.
	OnFault func(op.Fault)
	// Replaces is a query that stops, and hands over its state and its position.
	Replaces *Query
	Paused   bool

	// Durable makes the query commit, if the runtime has somewhere to. Started again under the
	// same ID, it resumes where it was, and each of its results stands once.
	Durable bool
	// Storage stands in for ID in the names of the query's file and internal topics.
	Storage string
	// OnRestore hears how much of the changelog has been applied. It may be nil.
	OnRestore func(percent int)
	// AtLeastOnce writes results outside the transactions of Config.Changelogs.
	AtLeastOnce bool
	// Ends, if set, is where "latest" is: what Runtime.Ends gave when the query was created.
	Ends map[string][]int64
}

// Query is a running query.
type Query struct {
	id        string
	runtime   *Runtime
	config    QueryConfig
	topics    []string    // those it reads
	graph     *task.Graph // nil if it never started
	sinkLimit batch.Limit
	witness   witness
	cancel    context.CancelCauseFunc
	wake      watch.Bell // makes the query's goroutine look around, if it is idle
	done      chan struct{}

	// These belong to the query's goroutine.
	state     *state.State
	reader    reader
	writer    writer
	exchanges exchanges
	commits   commits
	barriers  int
	sent      offsets // the positions last handed to the writer

	// These are guarded by the runtime's lock.
	processed          offsets // all before these has been processed, and readers can see its results
	committed          []int64 // by partition of the sink, the end of the results in committed transactions
	consumed, produced int64
	memory             int // of state that could move to disk
	paused, finishing  bool
	advances           []advance
	hold               *hold
	steps              []*stepRequest
	ended              bool
	err                error
}

// Pause stops the query from taking more records. It keeps its state and position.
func (q *Query) Pause() { q.signal(func() { q.paused = true }) }

// Resume undoes Pause.
func (q *Query) Resume() { q.signal(func() { q.paused = false }) }

// Resume resumes queries all at once, so that none takes another for a paused feeder.
func (rt *Runtime) Resume(queries []*Query) {
	rt.mu.Update(func() {
		for _, q := range queries {
			q.paused = false
			q.wake.Ring()
		}
	})
}

func (q *Query) signal(change func()) {
	q.runtime.mu.Update(change)
	q.wake.Ring()
}

// Finish stops the query between two rounds, with all its results written.
func (q *Query) Finish(ctx context.Context) error {
	q.signal(func() { q.finishing = true })
	select {
	case <-q.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// lastCommitWait is how long Stop waits for a commit that only saves the next start some work.
const lastCommitWait = 3 * time.Second

// Stop ends the query, and returns when it has ended. It must not be called from Rows.
func (q *Query) Stop() {
	if q.commits.active() {
		ctx, cancel := context.WithTimeout(context.Background(), lastCommitWait)
		defer cancel()
		_ = q.Finish(ctx)
	}
	q.cancel(nil)
	<-q.done
	q.runtime.mu.Update(q.unlist)
}

func (q *Query) unlist() {
	q.runtime.queries = slices.DeleteFunc(q.runtime.queries, func(other *Query) bool { return other == q })
}

// Delete stops the query, and deletes its internal topics and its checkpoints.
func (q *Query) Delete(ctx context.Context) error {
	q.cancel(nil)
	q.Stop()
	if q.config.Durable { // an earlier life may have made more topics
		return q.runtime.Purge(ctx, q.config.Storage)
	}
	return q.runtime.deleteTopics(ctx, q.InternalTopics())
}

func (q *Query) internalName(suffix string) string {
	return q.runtime.config.TopicPrefix + q.config.Storage + "-" + suffix
}

// Done is closed when the query has ended: stopped, failed or at its end.
func (q *Query) Done() <-chan struct{} { return q.done }

// Err returns why the query failed, or nil.
func (q *Query) Err() error {
	q.runtime.mu.Lock()
	defer q.runtime.mu.Unlock()
	return q.err
}

// Paused reports whether the query is paused.
func (q *Query) Paused() bool {
	q.runtime.mu.Lock()
	defer q.runtime.mu.Unlock()
	return q.paused
}

// InternalTopics returns the names of the topics that the query has made for itself.
func (q *Query) InternalTopics() []string {
	if log := q.commits.changelog; log != nil {
		return append(q.exchanges.names(), log.topic)
	}
	return q.exchanges.names()
}

// Stats are a query's totals since it started.
type Stats struct {
	op.Counts
	Consumed, Produced int64
	StateMemory        int
	// Positions holds, by topic and partition, the first offset that is not yet processed.
	Positions map[string][]int64
}

// Stats returns the query's totals.
func (q *Query) Stats() Stats {
	var counts op.Counts
	if q.graph != nil {
		counts = q.graph.Counts()
	}
	q.runtime.mu.Lock()
	defer q.runtime.mu.Unlock()
	return Stats{Counts: counts, Consumed: q.consumed, Produced: q.produced, StateMemory: q.memory, Positions: q.processed}
}

// Lookup yields the rows of a key, by window, from a plan that ends in a Materialize. A row is borrowed until yield returns.
func (q *Query) Lookup(key row.Row, yield func(row.Row) bool) error {
	if err := q.Err(); err != nil {
		return err
	}
	return q.graph.View(key, yield)
}

// Scan is Lookup for all keys.
func (q *Query) Scan(yield func(row.Row) bool) error { return q.Lookup(nil, yield) }
