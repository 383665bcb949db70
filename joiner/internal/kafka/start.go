package kafka

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/placement"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/state"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// Start starts a query. When it returns, the start positions are fixed, and a durable query's state is restored.
func (rt *Runtime) Start(ctx context.Context, config QueryConfig) (*Query, error) {
	q, life := rt.newQuery(config)
	err := q.prepare(ctx, life)
	if err == nil {
		rt.mu.Update(func() {
			if err = ErrClosed; !rt.closed {
				rt.queries, err = append(rt.queries, q), nil
			}
		})
	}
	if err != nil {
		q.cancel(err)
		q.release()
		return nil, err
	}
	go q.run(life)
	return q, nil
}

// Failed returns a stand-in for a query that Start refused, so that Settle names it.
func (rt *Runtime) Failed(config QueryConfig, err error) *Query {
	if old := config.Replaces; old != nil {
		old.Stop()
	}
	config.Replaces = nil
	q, _ := rt.newQuery(config)
	q.cancel(err)
	q.ended, q.err = true, err
	close(q.done)
	q.logFailure(err)
	rt.mu.Update(func() { rt.queries = append(rt.queries, q) })
	return q
}

func (rt *Runtime) newQuery(config QueryConfig) (q *Query, life context.Context) {
	if config.OnFault == nil {
		config.OnFault = func(op.Fault) {}
	}
	config.Storage = cmp.Or(config.Storage, config.ID)
	q = &Query{id: config.ID, runtime: rt, config: config, paused: config.Paused, wake: watch.NewBell(), done: make(chan struct{})}
	life, q.cancel = context.WithCancelCause(context.Background())
	q.exchanges = exchanges{query: q, open: map[string]*exchange{}}
	q.commits.query = q
	for _, source := range task.Inputs(config.Plan) {
		if !slices.Contains(q.topics, source.Topic) {
			q.topics = append(q.topics, source.Topic)
		}
	}
	return q, life
}

// newBulkProducer returns a client that writes a round at a time.
func (q *Query) newBulkProducer(more ...kgo.Opt) (*kgo.Client, error) {
	// Two batches a request let the broker work on one part of a round while the next is sent, and keep kgo's buffers of one size.
	const requestHeaders = 4096
	requestBytes := 2*int32(max(q.sinkLimit, batch.DefaultLimit)) + requestHeaders
	return q.runtime.newProducer(append(more,
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(1<<30), kgo.UnknownTopicRetries(30), kgo.BrokerMaxWriteBytes(requestBytes),
		kgo.ProducerBatchMaxBytesFn(func(topic string) int32 {
			if sink := q.config.Plan.Sink; sink != nil && topic == sink.Topic {
				return int32(q.sinkLimit)
			}
			return int32(batch.DefaultLimit)
		}),
	)...)
}

func (q *Query) prepare(ctx, life context.Context) error {
	rt := q.runtime
	if sink := q.config.Plan.Sink; sink != nil {
		q.sinkLimit = batch.LimitOf(ctx, rt.Admin(), sink.Topic)
	}
	client, err := q.newBulkProducer()
	if err != nil {
		return err
	}
	q.reader = reader{query: q, client: client, busy: map[int32]context.CancelFunc{}, arrivals: make(chan arrival, 1)}
	q.writer = writer{query: q, sink: plainSink{q}, rounds: make(chan round, 1)}

	rt.cluster.forget(q.topics...) // one may have been deleted and made again
	replaced := q.config.Replaces
	resume, err := q.restore(ctx)
	if err != nil {
		return err
	}
	q.graph, err = task.New(life, task.Config{
		Plan: q.config.Plan, Codecs: rt.config.Codecs, OnePartition: rt.config.OnePartition,
		State: q.state, Carry: q.exchanges.carry, OnFault: q.config.OnFault, SinkLimit: q.sinkLimit,
	})
	if err != nil {
		return err
	}
	if err := q.position(ctx, resume); err != nil {
		return err
	}
	q.witness.watch = placement.NewWatch(q.config.Plan, rt.config.Codecs, q.config.OnFault)
	if replaced != nil {
		q.witness.history.Start = replaced.History().Start
	}
	between, _ := q.graph.Topics()
	for _, topic := range between {
		if _, err := q.exchanges.get(ctx, topic); err != nil {
			return err
		}
	}
	if resume == nil {
		return q.commits.commitStart(ctx)
	}
	return nil
}

// restore sets the query's state, and returns where it stopped, or nil if it is new.
func (q *Query) restore(ctx context.Context) (cut, error) {
	old := q.config.Replaces
	if q.config.Replaces = nil; old != nil {
		if err := old.Finish(ctx); err != nil {
			return nil, err
		}
		old.Stop()
		q.paused = q.paused || old.Paused()
	}
	switch rt := q.runtime.config; {
	case q.config.Durable && (rt.Dir != nil || rt.Changelogs):
		return q.commits.restore(ctx)
	case old == nil:
		q.state = state.New()
		return nil, nil
	case old.Err() != nil:
		return nil, fmt.Errorf("query %s has failed, so its state cannot be taken over; drop it and create it again: %w", old.id, old.Err())
	}
	q.state = old.state
	return cutOf(old.reader.lanes), nil
}

// position makes the lanes, and sets where each starts.
func (q *Query) position(ctx context.Context, resume cut) error {
	ends, err := q.runtime.cluster.ends(ctx, q.topics)
	if err != nil {
		return err
	}
	if _, err := q.reader.discover(ctx); err != nil {
		return err
	}
	latest := ends
	if q.config.Ends != nil || resume != nil {
		latest = q.config.Ends
	}
	for _, l := range q.reader.lanes {
		l.seen = ends.at(l.topic, l.partition)
		var start int64
		if reset := q.config.Reset; reset == ResetLatest || reset == ResetDefault && !q.graph.Inputs[l.input].Table {
			start = latest.at(l.topic, l.partition)
		}
		if l.offset = start; resume != nil {
			l.offset = resume.at(l)
		}
		q.witness.begin(l, start)
		if q.config.StopAtEnd {
			l.cleared, l.end = l.seen, l.seen
		}
	}
	q.sent = q.positions()
	q.processed = q.sent
	return nil
}
