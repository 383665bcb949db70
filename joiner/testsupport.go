package joiner

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
)

// This file holds what test harnesses need of an engine, beyond SQL.

// Cursor is how far Unread has read a topic.
type Cursor = kafka.Cursor

// Unread returns a topic's records from a cursor to its present end, partition by partition, and moves the cursor.
func (e *Engine) Unread(ctx context.Context, topic string, at *Cursor) ([]*kgo.Record, error) {
	records, err := e.runtime.Unread(ctx, topic, at)
	if err != nil {
		return records, fmt.Errorf("read the topic %s: %w", topic, err)
	}
	return records, nil
}

// Locate returns a topic's id and its number of partitions.
func (e *Engine) Locate(ctx context.Context, topic string) (id [16]byte, partitions int, err error) {
	return e.runtime.Locate(ctx, topic)
}

// EnsureTopic makes a topic unless it exists, and returns its number of partitions once it can be used.
func (e *Engine) EnsureTopic(ctx context.Context, name string, partitions int) (int, error) {
	topics := e.newTopics()
	found, err := topics.find(ctx, name)
	if err != nil {
		return 0, exported(err)
	}
	if found != nil {
		return found.Partitions, nil
	}
	return partitions, topics.create(ctx, catalog.Topic{Name: name, Partitions: partitions, CleanupPolicy: "delete"})
}

// AdvanceTime moves stream time forward on every partition of every running persistent query,
// with no record, and returns once each has written what its closing windows gave.
func (e *Engine) AdvanceTime(ctx context.Context, to time.Time) error {
	return e.runtime.Advance(ctx, to.UnixMilli())
}

// Crash is Close without the queries' last commits: what they leave is what kill -9 would.
func (e *Engine) Crash() {
	e.runtime.Abort()
	e.stop()
}

// CatchUp returns once a push query has processed everything acknowledged so far. Its rows must be read meanwhile.
func (r *Rows) CatchUp(ctx context.Context) error {
	return r.query.Load().CatchUp(ctx)
}
