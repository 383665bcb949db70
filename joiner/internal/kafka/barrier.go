package kafka

import (
	"context"
	"math"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// window is three end offsets of a lane, each known no earlier than the one before.
//
// Whatever was acknowledged before a record below cleared was written lies below end, in
// every lane. So such a record may go as soon as no record below an end is earlier in time.
type window struct {
	cleared int64 // what had been seen when the last barrier began
	end     int64 // what that barrier found
	seen    int64 // the highest end known, from any source
	overdue int64 // what was cleared some barriers ago
}

// laneShare returns the most records that a round takes from each of so many lanes.
func laneShare(lanes int) int {
	const roundSize, least, most = 1 << 16, 512, 8192
	return min(max(roundSize/lanes, least), most)
}

// horizon is a place in the order of processing: by time, then by input.
type horizon struct {
	time  int64
	input int
}

func (a horizon) before(b horizon) bool {
	return a.time < b.time || a.time == b.time && a.input < b.input
}

// nextRound takes from the lanes the records that nothing can still precede. If there are
// none, needsBarrier says whether a barrier would help, rather than a fetch.
func nextRound(lanes []*lane) (batches []task.Batch, needsBarrier bool) {
	limit, share := horizon{math.MaxInt64, math.MaxInt}, laneShare(len(lanes))
	needsBarrier = slices.ContainsFunc(lanes, func(l *lane) bool { return len(l.records) > 0 })
	for _, l := range lanes {
		count, time := l.reach(limit, share)
		switch bound := (horizon{time, l.input}); {
		case !bound.before(limit):
		case count < len(l.records) && l.records[count].Offset < l.end:
			if bound.time = max(time, l.records[count].Time); bound.before(limit) {
				limit, needsBarrier = bound, true
			}
		case count == len(l.records) && l.offset < l.end:
			limit, needsBarrier = bound, false
		}
	}
	for _, l := range lanes {
		count, _ := l.reach(limit, share)
		batches = l.take(batches, count)
	}
	return batches, needsBarrier
}

// reach counts the cleared records that are not after limit, and returns the latest of their times.
// A record that has no time counts as time 0.
func (l *lane) reach(limit horizon, share int) (count int, time int64) {
	time = -1
	for count < min(len(l.records), share) && l.records[count].Offset < l.cleared {
		next := max(time, l.records[count].Time, 0)
		if limit.before(horizon{next, l.input}) {
			break
		}
		count, time = count+1, next
	}
	return count, time
}

// patience is the number of barriers after which a record goes although earlier ones keep
// arriving. Without it, one dated in the future could wait for ever on a busy topic.
const patience = 16

// barrier clears what has been seen, and finds the ends that it must be merged with.
func (q *Query) barrier(ctx context.Context) error {
	lanes := q.reader.lanes
	if q.barriers++; q.barriers%patience == 0 {
		if slices.ContainsFunc(lanes, func(l *lane) bool { return l.next() < l.overdue }) {
			for _, l := range lanes {
				l.cleared, l.end = l.overdue, l.overdue
			}
			return nil
		}
		for _, l := range lanes {
			l.overdue = l.seen
		}
	}
	for _, l := range lanes {
		l.cleared, l.end = l.seen, l.seen
	}
	if len(q.graph.Inputs) == 1 {
		return nil // there is nothing to match with
	}
	if err := q.awaitFeeders(ctx); err != nil {
		return err
	}
	ends, err := q.runtime.cluster.ends(ctx, q.topics)
	if err != nil {
		return err
	}
	if _, err := q.reader.discover(ctx); err != nil {
		return err
	}
	for _, l := range q.reader.lanes {
		if int(l.partition) < len(ends[l.topic]) {
			l.seen = max(l.seen, ends[l.topic][l.partition])
			l.end = l.seen
		}
	}
	return nil
}
