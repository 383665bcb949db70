package kafka

import (
	"context"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// stepRequest is a wish for one record. It is guarded by the runtime's lock.
type stepRequest struct {
	reached offsets // the query's positions after that record; nil until it is taken
}

// Step makes a paused query process the one record that it would take next, and returns when
// the results can be read. It reports false if no record was waiting, or the query is not paused.
func (q *Query) Step(ctx context.Context) (stepped bool, err error) {
	ends, err := q.runtime.cluster.ends(ctx, q.topics)
	if err != nil {
		return false, err
	}
	request := new(stepRequest)
	q.signal(func() { q.steps = append(q.steps, request) })
	defer q.runtime.mu.Update(func() {
		q.steps = slices.DeleteFunc(q.steps, func(other *stepRequest) bool { return other == request })
		stepped = request.reached != nil
	})
	return false, q.runtime.mu.Await(ctx, func() bool {
		goal := request.reached
		if goal == nil {
			goal = ends
		}
		_, behind := q.lag(goal)
		return !behind || !q.paused || q.ended
	})
}

// stepIfAsked is a paused query's turn: nothing, or a round of one record.
func (q *Query) stepIfAsked(ctx context.Context) (idle bool, err error) {
	q.runtime.mu.Lock()
	asked := len(q.steps) > 0
	q.runtime.mu.Unlock()
	if !asked {
		return true, nil
	}
	first, needsBarrier := firstLane(q.reader.lanes)
	if first == nil {
		if err := q.process(ctx, nil, fresh); err != nil || !needsBarrier {
			return true, err
		}
		return false, q.barrier(ctx)
	}
	var batches []task.Batch
	q.runtime.mu.Update(func() {
		if len(q.steps) > 0 {
			batches = first.take(nil, 1)
			q.steps[0].reached, q.steps = q.positions(), q.steps[1:]
		}
	})
	return false, q.process(ctx, batches, fresh)
}

// firstLane returns the lane whose record would lead the next round, and takes nothing.
func firstLane(lanes []*lane) (first *lane, needsBarrier bool) {
	trial := make([]*lane, len(lanes))
	for i, l := range lanes {
		trial[i] = &lane{input: l.input, position: l.position, records: l.records, window: l.window}
	}
	_, needsBarrier = nextRound(trial)
	head := func(l *lane) horizon { return horizon{max(l.records[0].Time, 0), l.input} }
	for i, l := range lanes {
		if len(trial[i].records) < len(l.records) && (first == nil || head(l).before(head(first))) {
			first = l
		}
	}
	return first, needsBarrier
}
