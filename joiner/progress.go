package joiner

import (
	"context"
	"maps"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// Progress is how a persistent query that runs on this instance is doing.
type Progress struct {
	Query
	// StateMemory is the bytes of its state that are in memory.
	StateMemory int
	// Lag is, by input topic, how many offsets it has yet to process. It is nil if Kafka did not answer.
	Lag map[string]int64
}

// Progress describes the persistent queries that run on this instance.
func (e *Engine) Progress(ctx context.Context) []Progress {
	e.mu.Lock()
	queries := slices.Collect(maps.Values(e.persistent))
	e.mu.Unlock()
	if len(queries) == 0 {
		return nil
	}
	lags, err := e.runtime.Backlogs(ctx, lists.Map(queries, func(q *running) *kafka.Query { return q.Query }))
	all := make([]Progress, len(queries))
	for i, q := range queries {
		all[i] = Progress{Query: q.describe(), StateMemory: q.Stats().StateMemory}
		if err == nil {
			all[i].Lag = lags[i]
		}
	}
	return all
}
