package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// advance asks a query's goroutine to move its stream time.
type advance struct {
	time int64
	done chan struct{}
}

// Advance moves stream time forward on every partition of every running query that has a
// sink. A query's time moves once it has processed what its feeders' closing windows gave.
func (rt *Runtime) Advance(ctx context.Context, time int64) error {
	rt.mu.Lock()
	left := slices.DeleteFunc(slices.Clone(rt.queries), func(q *Query) bool { return q.config.Plan.Sink == nil || q.paused || q.ended })
	rt.mu.Unlock()
	for len(left) > 0 {
		fed := fedBy(left)
		// In a cycle, the oldest goes first.
		next := max(0, slices.IndexFunc(left, func(q *Query) bool { return !slices.Contains(fed, q) }))
		if err := left[next].requestAdvance(ctx, time); err != nil {
			return err
		}
		left = slices.Delete(left, next, next+1)
	}
	return nil
}

func (q *Query) requestAdvance(ctx context.Context, time int64) error {
	if _, err := q.runtime.settle(ctx, func() []*Query { return append(q.runtime.feeders(q.topics, q), q) }); err != nil {
		return err
	}
	request := advance{time, make(chan struct{})}
	q.signal(func() { q.advances = append(q.advances, request) })
	select {
	case <-request.done:
		return nil
	case <-q.done:
		return q.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// advanceIfAsked runs between rounds. A journal cannot replay an advance, so a commit stands on either side.
func (q *Query) advanceIfAsked(ctx context.Context) error {
	if q.commits.replaying() {
		return nil
	}
	q.runtime.mu.Lock()
	requests := q.advances
	q.advances = nil
	q.runtime.mu.Unlock()
	for _, request := range requests {
		if err := q.commits.commit(ctx); err != nil {
			return err
		}
		q.witness.seeAdvance(request.time)
		next := round{cut: q.commits.begin()}
		err := q.graph.Advance(request.time, func(output *task.Output) (err error) {
			next.output = output
			err, next.cut = q.writer.send(ctx, next), nil
			return err
		})
		if err = cmp.Or(err, q.commits.commit(ctx)); err != nil {
			return err
		}
		close(request.done)
	}
	return nil
}
