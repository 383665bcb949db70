package joiner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// cleanupTimeout bounds the deletion of a stopped query's internal topics.
const cleanupTimeout = 10 * time.Second

// running is a query that the runtime has started.
type running struct {
	*kafka.Query
	definition *definition
	startedAt  time.Time
	backoff    time.Duration // how long it waited to start, if that was after a failure

	mu       sync.Mutex
	failure  error
	failedAt time.Time
	logged   map[string]bool // the causes of faults that the logger has heard of
}

// start hands a query to the runtime. config brings what only some queries have. A durable
// query that does not start is returned too, as one that has failed.
func (e *Engine) start(ctx context.Context, d *definition, config kafka.QueryConfig) (*running, error) {
	q := &running{definition: d, logged: map[string]bool{}, startedAt: time.Now()}
	config.ID, config.Plan, config.Ends = d.id, d.plan, d.ends
	if config.Storage = d.storage; !config.Durable && !e.config.Embedded {
		config.Storage = storageName(d.id)
	}
	config.Reset = map[string]kafka.Reset{"earliest": kafka.ResetEarliest, "latest": kafka.ResetLatest}[d.reset]
	config.OnFault = func(fault op.Fault) {
		if e.log.report(d, fault); q.isFirst(fault.Cause) {
			e.config.Logger.Warn(fault.Message, "query", d.id, "cause", fault.Cause, "topic", fault.Topic,
				"partition", fault.Partition, "offset", fault.Offset, "more", "see the processing log")
		}
	}
	var err error
	if q.Query, err = e.runtime.Start(ctx, config); err == nil {
		return q, nil
	}
	if err = fmt.Errorf("start the query %s: %w", d.id, err); !config.Durable {
		return nil, err
	}
	q.Query = e.runtime.Failed(config, err)
	return q, err
}

func (q *running) isFirst(cause string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	first := !q.logged[cause]
	q.logged[cause] = true
	return first
}

// startPersistent starts a query, in place of the one with its id if there is one. The caller holds e.changing.
func (e *Engine) startPersistent(ctx context.Context, d *definition, paused bool) error {
	config := kafka.QueryConfig{Durable: e.commandLog != nil, Paused: paused}
	old := e.running(d.id)
	if old != nil {
		config.Replaces = old.Query
	}
	q, err := e.start(ctx, d, config)
	if q == nil {
		if old != nil && old.Err() == nil {
			old.Stop()
			e.fail(old, fmt.Errorf("it stopped for a replacement that did not start; TERMINATE it and create it again: %w", err))
		}
		return err
	}
	if old != nil && old.definition == d && old.Err() != nil {
		q.backoff = old.nextBackoff(e.defaults)
	}
	e.mu.Lock()
	e.persistent[d.id] = q
	e.mu.Unlock()
	if err == nil {
		e.config.Logger.Info("started a query", "query", d.id)
	}
	return cmp.Or(e.spawn(func() { e.watch(q) }), err)
}

// watch reports a query's failure, and restarts it from its last commit if it has commits.
func (e *Engine) watch(q *running) {
	select {
	case <-q.Done():
	case <-e.ctx.Done():
	}
	if e.ctx.Err() != nil || q.Err() == nil {
		return
	}
	if e.fail(q, q.Err()); e.commandLog == nil || !retry.Pause(e.ctx, q.nextBackoff(e.defaults)) {
		return
	}
	e.changing.Lock()
	defer e.changing.Unlock()
	if e.running(q.definition.id) == q {
		e.restart(q)
	}
}

// restart starts a durable query again, from its last commit. The caller holds e.changing.
func (e *Engine) restart(q *running) {
	_ = e.startPersistent(e.ctx, q.definition, e.state.Load().paused[q.definition.id]) // the new query keeps the error
}

// nextBackoff returns how long a query that has failed waits. The wait doubles with each failure,
// unless the query had run for longer than the longest wait.
func (q *running) nextBackoff(defaults map[string]string) time.Duration {
	settings := merged(defaults, q.definition.overrides)
	first := time.Duration(countSetting(settings, firstBackoff)) * time.Millisecond
	longest := time.Duration(countSetting(settings, longestBackoff)) * time.Millisecond
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.failedAt.Sub(q.startedAt) > longest {
		return min(first, longest)
	}
	return min(max(first, 2*q.backoff), longest)
}

func (e *Engine) fail(q *running, err error) {
	q.mu.Lock()
	q.failure, q.failedAt = err, time.Now()
	q.mu.Unlock()
	e.log.reportFailure(q.definition, err)
}

func (e *Engine) resume(ids []string) {
	e.runtime.Resume(lists.Map(ids, func(id string) *kafka.Query { return e.running(id).Query }))
}

func (e *Engine) stopPersistent(id string) {
	q := e.running(id)
	e.mu.Lock()
	delete(e.persistent, id)
	e.mu.Unlock()
	e.discard(q)
	e.config.Logger.Info("terminated a query", "query", id)
}

// discard stops a query for good.
func (e *Engine) discard(q *running) { e.cleanUp(q.definition.id, q.Delete) }

// purge deletes what queries that no longer run have left, by their storage names.
func (e *Engine) purge(names ...string) {
	e.cleanUp(strings.Join(names, ", "), func(ctx context.Context) error { return e.runtime.Purge(ctx, names...) })
}

// discardUnstored keeps the queries that end with the engine from leaving topics on a real cluster.
func (e *Engine) discardUnstored() {
	if e.config.Embedded {
		return
	}
	var discarding sync.WaitGroup
	defer discarding.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, v := range e.views {
		if !v.table.ReadOnly {
			discarding.Go(func() { e.discard(v.running) })
		}
	}
	for _, q := range e.persistent {
		if e.commandLog == nil {
			discarding.Go(func() { e.discard(q) })
		}
	}
}

// cleanUp only warns: topics that cannot be deleted are no reason to fail a statement.
func (e *Engine) cleanUp(id string, remove func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := remove(ctx); err != nil {
		e.config.Logger.Warn("could not delete a stopped query's internal topics", "query", id, "error", err)
	}
}

// running returns the persistent query with this id, or nil.
func (e *Engine) running(id string) *running {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.persistent[id]
}

// describe adds how the query is doing to what it is.
func (q *running) describe() Query {
	described, stats := q.definition.describe(), q.Stats()
	described.InternalTopics = q.InternalTopics()
	described.Counts = Counts{
		Read: stats.Consumed, Written: stats.Produced,
		Matched: stats.Matched, Missed: stats.Missed, Dropped: stats.Dropped, Failed: stats.Failed,
	}
	q.mu.Lock()
	described.Err, described.FailedAt = q.failure, q.failedAt
	q.mu.Unlock()
	if err := q.Err(); err != nil && described.Err == nil { // the watcher has yet to hear of it
		described.Err, described.FailedAt = err, time.Now()
	}
	switch {
	case described.Err != nil:
		described.State = "ERROR"
	case q.Paused():
		described.State = "PAUSED"
	default:
		described.State = "RUNNING"
	}
	return described
}
