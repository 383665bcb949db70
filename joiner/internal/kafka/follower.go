package kafka

import (
	"context"
	"sync/atomic"
)

// Follower makes a query's CatchUp cheap enough to call before each read of its state.
type Follower struct {
	query   *Query
	current atomic.Pointer[moment] // at the start of the last catch-up that succeeded

	turn      chan struct{} // holds a token while a catch-up runs
	begun     atomic.Int64  // the number of catch-ups so far
	succeeded int64         // the number of the last that did; belongs to who has the turn
}

// moment stays the same for as long as neither the broker's records nor any query changes.
type moment struct {
	revision int64
	progress <-chan struct{}
}

func (rt *Runtime) now() (m moment) {
	if rt.config.Revision != nil {
		m.revision = rt.config.Revision()
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	m.progress = rt.mu.Changed()
	return m
}

// NewFollower returns a follower of q. It is safe for concurrent use.
func NewFollower(q *Query) *Follower { return &Follower{query: q, turn: make(chan struct{}, 1)} }

// Current reports whether nothing has happened since the query last caught up. It asks no broker.
func (f *Follower) Current() bool {
	then := f.current.Load()
	return then != nil && then.revision != 0 && *then == f.query.runtime.now()
}

// CatchUp is the query's, but calls that wait together share one: the first that begins after them.
func (f *Follower) CatchUp(ctx context.Context) error {
	before := f.begun.Load()
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if f.succeeded > before {
		return nil
	}
	number, start := f.begun.Add(1), f.query.runtime.now()
	err := f.query.CatchUp(ctx)
	if err == nil {
		f.succeeded = number
		f.current.Store(&start)
	}
	return err
}
