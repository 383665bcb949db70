package joiner

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
)

// cleanupTimeout bounds the deletion of a stopped query's internal topics.
const cleanupTimeout = 10 * time.Second

// running is a query that the runtime has started.
type running struct {
	*kafka.Query
	definition *definition

	mu       sync.Mutex
	failure  error
	failedAt time.Time
	logged   map[string]bool // the causes of faults that the logger has heard of
}

// start hands a query to the runtime. config brings what only some queries have.
func (e *Engine) start(ctx context.Context, d *definition, config kafka.QueryConfig) (*running, error) {
	q := &running{definition: d, logged: map[string]bool{}}
	config.ID, config.Plan = d.id, d.plan
	config.Reset = map[string]kafka.Reset{"earliest": kafka.ResetEarliest, "latest": kafka.ResetLatest}[d.reset]
	config.OnFault = func(fault op.Fault) {
		if e.log.report(d, fault); q.isFirst(fault.Cause) {
			e.config.Logger.Warn(fault.Message, "query", d.id, "cause", fault.Cause, "topic", fault.Topic,
				"partition", fault.Partition, "offset", fault.Offset, "more", "see the processing log")
		}
	}
	var err error
	if q.Query, err = e.runtime.Start(ctx, config); err != nil {
		return nil, fmt.Errorf("start the query %s: %w", d.id, err)
	}
	return q, nil
}

func (q *running) isFirst(cause string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	first := !q.logged[cause]
	q.logged[cause] = true
	return first
}

// startPersistent starts a query, in place of the one with its id if there is one.
func (e *Engine) startPersistent(ctx context.Context, d *definition) error {
	var config kafka.QueryConfig
	old := e.running(d.id)
	if old != nil {
		config.Replaces = old.Query
	}
	q, err := e.start(ctx, d, config)
	if err != nil {
		if old != nil && old.Err() == nil {
			old.Stop()
			e.fail(old, fmt.Errorf("it stopped for a replacement that did not start; TERMINATE it and create it again: %w", err))
		}
		return err
	}
	e.mu.Lock()
	e.persistent[d.id] = q
	e.mu.Unlock()
	e.config.Logger.Info("started a query", "query", d.id)
	return e.spawn(func() {
		select {
		case <-q.Done():
			if err := q.Err(); err != nil {
				e.fail(q, err)
			}
		case <-e.ctx.Done():
		}
	})
}

func (e *Engine) fail(q *running, err error) {
	q.mu.Lock()
	q.failure, q.failedAt = err, time.Now()
	q.mu.Unlock()
	e.log.reportFailure(q.definition, err)
}

func (e *Engine) stopPersistent(id string) {
	q := e.running(id)
	e.mu.Lock()
	delete(e.persistent, id)
	e.mu.Unlock()
	e.discard(q)
	e.config.Logger.Info("terminated a query", "query", id)
}

// discard stops a query for good. Topics that cannot be deleted are no reason to fail its statement.
func (e *Engine) discard(q *running) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	if err := q.Delete(ctx); err != nil {
		e.config.Logger.Warn("could not delete a stopped query's internal topics", "query", q.definition.id, "error", err)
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
