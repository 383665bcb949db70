package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/state"
)

func (q *Query) run(ctx context.Context) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		if err := task.Guard(func() error { return q.writer.run(ctx) }); err != nil {
			q.cancel(err)
		}
	}()
	err := task.Guard(func() error { return q.drive(ctx) })
	close(q.writer.rounds)
	<-written // the results of earlier rounds stand, even if this one failed
	q.cancel(err)
	if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
		err = nil
	} else if q.config.Plan.Sink != nil {
		q.logFailure(err)
	}
	q.release()
	q.runtime.mu.Update(func() {
		// A failed query with a sink stays listed, so that Settle can name it.
		if q.ended, q.err, q.memory = true, err, 0; q.config.Rows != nil {
			q.unlist()
		}
	})
	close(q.done)
}

func (q *Query) logFailure(err error) {
	switch logger := q.runtime.config.Logger; {
	case errors.Is(err, context.Canceled):
	case errors.Is(err, ErrInterrupted):
		logger.Warn("a query goes back to its last commit", "query", q.id, "error", err)
	default:
		logger.Error("a query has failed", "query", q.id, "error", err)
	}
}

func (q *Query) release() {
	q.reader.requests.Wait()
	if q.reader.client != nil {
		q.reader.client.Close()
	}
	q.exchanges.close()
	if q.graph != nil {
		// A task that failed may have left a read of the file open, which closing it would wait for.
		_ = q.graph.WithState((*state.State).Release)
	}
	q.commits.close()
}

// drive is the query's loop. Fetching and writing go on beside it.
func (q *Query) drive(ctx context.Context) error {
	for idle := false; ; {
		if err := q.commits.commitIfDue(ctx, idle); err != nil {
			return err
		}
		if err := q.receive(ctx, idle); err != nil {
			return err
		}
		if err := q.advanceIfAsked(ctx); err != nil {
			return err
		}
		if err := q.holdIfAsked(ctx); err != nil {
			return err
		}
		q.runtime.mu.Lock()
		paused, finishing := q.paused, q.finishing
		q.runtime.mu.Unlock()
		if finishing && !q.commits.replaying() {
			return q.commits.commit(ctx)
		}
		var err error
		switch {
		case q.commits.replaying():
			idle, err = q.replay(ctx)
		case paused:
			idle, err = q.stepIfAsked(ctx)
		default:
			idle, err = q.step(ctx)
		}
		if err != nil || q.config.StopAtEnd && !slices.ContainsFunc(q.reader.lanes, func(l *lane) bool { return l.next() < l.end }) {
			return err
		}
	}
}

// step runs a round, or the barrier that stands before one. idle means that only a fetch can bring more work.
func (q *Query) step(ctx context.Context) (idle bool, err error) {
	batches, needsBarrier := nextRound(q.reader.lanes)
	if err := q.process(ctx, batches, fresh); err != nil || len(batches) > 0 {
		return false, err
	}
	if needsBarrier && !q.config.StopAtEnd {
		return false, q.barrier(ctx)
	}
	return true, nil
}

// receive absorbs the fetches that have returned. If wait is set, it first waits for one, or for a signal.
func (q *Query) receive(ctx context.Context, wait bool) error {
	for wait || len(q.reader.arrivals) > 0 {
		select {
		case a := <-q.reader.arrivals:
			if err := q.reader.absorb(ctx, a); err != nil {
				return err
			}
		case <-q.wake:
		case <-ctx.Done():
			return ctx.Err()
		}
		wait = false
	}
	return ctx.Err()
}

// process runs a round and hands its results to the writer. Positions can move without
// records too, past transaction markers and deleted records.
func (q *Query) process(ctx context.Context, batches []task.Batch, origin origin) error {
	// Asked for now, so that the broker works while the round does.
	if err := q.reader.request(ctx); err != nil {
		return err
	}
	positions := q.positions()
	if len(batches) == 0 && positions.equal(q.sent) {
		return nil
	}
	q.sent = positions
	q.witness.see(batches)
	next := round{origin: origin, cut: q.commits.begin()}
	err := q.graph.Run(batches, func(output *task.Output) (err error) {
		if next.output != nil {
			err, next.cut = q.writer.send(ctx, next), nil
		}
		next.output = output
		return err
	})
	if err != nil {
		return err
	}
	next.positions = positions
	for _, batch := range batches {
		next.consumed += len(batch.Records)
	}
	return q.writer.send(ctx, next)
}

// positions returns the first offset of each partition that is not processed.
func (q *Query) positions() offsets {
	next := make(offsets, len(q.topics))
	for _, l := range q.reader.lanes {
		if int(l.partition) == len(next[l.topic]) {
			next[l.topic] = append(next[l.topic], l.next())
		} else { // two inputs read this topic
			next[l.topic][l.partition] = min(next[l.topic][l.partition], l.next())
		}
	}
	return next
}
