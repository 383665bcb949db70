package kafka

import (
	"context"
	"slices"
	"sync"
)

// hold asks a query to commit, to forget what it has fetched of a topic, and to stand still.
type hold struct {
	topic          string
	held, released chan struct{}
}

// Hold makes it safe to compact a topic until release is called. A journal needs the records
// that its rounds read and wrote, so each durable query on the topic first commits. It reports
// false if one has failed, and so cannot, or if ctx ends first.
func (rt *Runtime) Hold(ctx context.Context, topic string) (release func(), ok bool) {
	rt.mu.Lock()
	if rt.closed {
		rt.mu.Unlock()
		return nil, false
	}
	left := slices.DeleteFunc(slices.Clone(rt.queries), func(q *Query) bool {
		return !q.config.Durable || q.config.Plan.Sink == nil || !slices.Contains(q.topics, topic) && !q.writes([]string{topic})
	})
	// A query may be waiting for its feeders, so it goes before them: it has more than they do.
	slices.SortFunc(left, func(a, b *Query) int { return len(rt.feeders(b.topics, nil)) - len(rt.feeders(a.topics, nil)) })
	rt.mu.Unlock()
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	for _, q := range left {
		request := &hold{topic, make(chan struct{}), released}
		q.signal(func() { q.hold = request })
		select {
		case <-request.held:
			continue
		case <-q.done:
		case <-ctx.Done():
		}
		release()
		return nil, false
	}
	return release, true
}

// holdIfAsked runs between rounds.
func (q *Query) holdIfAsked(ctx context.Context) error {
	if q.commits.replaying() {
		return nil
	}
	q.runtime.mu.Lock()
	request := q.hold
	q.hold = nil
	q.runtime.mu.Unlock()
	if request == nil {
		return nil
	}
	if err := q.commits.commit(ctx); err != nil {
		return err
	}
	if err := q.reader.rewind(ctx, request.topic); err != nil {
		return err
	}
	close(request.held)
	select {
	case <-request.released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// rewind ends the fetches in flight, and drops the records of a topic that are not processed.
func (r *reader) rewind(ctx context.Context, topic string) error {
	for _, interrupt := range r.busy {
		interrupt()
	}
	for len(r.busy) > 0 {
		select {
		case a := <-r.arrivals:
			a.err = nil // if it is not the interruption, the next fetch meets it too
			if err := r.absorb(ctx, a); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for _, l := range r.lanes {
		if l.topic == topic {
			l.offset, l.records = l.next(), nil
		}
	}
	return nil
}
