package kafka

import (
	"context"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// round is results on their way out. A round with many comes in parts.
type round struct {
	output *task.Output
	origin origin
	cut    cut // in the first part, if the query journals its rounds
	// In the last part: how far the round came.
	positions offsets
	consumed  int

	// then, if set, stands in for results: it runs on the writer's goroutine, after all earlier ones.
	then func(context.Context) error
}

// origin says whether a round's results may have been written by an earlier life of the query.
type origin uint8

const (
	fresh origin = iota
	written
	partlyWritten
)

// sink delivers results.
type sink interface {
	// write reports whether readers can see the results when it returns, or only after a commit.
	write(context.Context, round) (visible bool, err error)
}

// plainSink writes to the plan's topic, or to its client, and keeps no record of it.
type plainSink struct{ query *Query }

func (s plainSink) write(ctx context.Context, r round) (bool, error) {
	switch q := s.query; {
	case r.output.Len() == 0:
		return true, nil
	case q.config.Plan.Sink == nil:
		return true, q.config.Rows(ctx, r.output.Rows())
	default:
		return true, produce(ctx, q.reader.client, r.output.Records)
	}
}

// writer writes one round's results while the next is processed.
type writer struct {
	query  *Query
	sink   sink
	rounds chan round
}

func (w *writer) send(ctx context.Context, r round) error {
	select {
	case w.rounds <- r:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// drain returns once the writer has done all that it was sent.
func (w *writer) drain(ctx context.Context) error {
	drained := make(chan struct{})
	if err := w.send(ctx, round{then: func(context.Context) error { close(drained); return nil }}); err != nil {
		return err
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) run(ctx context.Context) error {
	q := w.query
	for r := range w.rounds {
		if r.then != nil {
			if err := r.then(ctx); err != nil {
				return err
			}
			continue
		}
		if r.output == nil {
			r.output = &task.Output{}
		}
		visible, err := w.sink.write(ctx, r)
		if err != nil {
			return err
		}
		q.runtime.mu.Update(func() {
			q.consumed, q.produced = q.consumed+int64(r.consumed), q.produced+int64(r.output.Len())
			if visible && r.positions != nil {
				q.processed = r.positions
			}
		})
		r.output.Release()
	}
	return nil
}
