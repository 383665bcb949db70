package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// lane is one partition of one input. Only the query's own goroutine touches it, but for scanner and arrived.
type lane struct {
	input    int
	position                // the next to fetch
	records  []task.Record  // fetched and not yet processed
	memory   *[]task.Record // the array that records is part of
	needed   int64          // a round that is replayed needs all before this
	window                  // which records may be processed

	// These belong to the fetch in flight, if there is one.
	fetching bool
	scanner  *task.Scanner
	arrived  *[]task.Record
}

// next returns the offset of the first record that is not processed.
func (l *lane) next() int64 {
	if len(l.records) > 0 {
		return l.records[0].Offset
	}
	return l.offset
}

// take moves the first records of the lane to a round.
func (l *lane) take(batches []task.Batch, count int) []task.Batch {
	if count > 0 {
		batches = append(batches, task.Batch{Input: l.input, Partition: l.partition, Records: l.records[:count]})
		l.records = l.records[count:]
	}
	return batches
}

var spareRecords = make(task.Spares[[]task.Record], 6)

// giveBack empties an array first, since its records hold on to whole fetches.
func giveBack(memory *[]task.Record) {
	if memory != nil {
		clear(*memory)
		*memory = (*memory)[:0]
		spareRecords.Put(memory)
	}
}

// restock moves what has arrived behind the lane's records. No round may be using those.
func (l *lane) restock() {
	switch {
	case len(l.records) == 0:
		giveBack(l.memory)
		l.memory, l.records = l.arrived, nil
	case l.arrived != nil:
		old := *l.memory
		*l.memory = append(append(old[:0], l.records...), *l.arrived...)
		clear(old[min(len(*l.memory), len(old)):])
		giveBack(l.arrived)
	}
	if l.arrived != nil {
		l.records, l.arrived = *l.memory, nil
	}
}

// wants reports whether the lane runs low, by records or, roughly, by bytes.
func (l *lane) wants(share int) bool {
	if len(l.records) == 0 || l.offset < l.needed {
		return true
	}
	first := &l.records[0]
	return len(l.records) < share && len(l.records)*(len(first.Key)+len(first.Value)) < partitionFetchBytes
}

// reader keeps a query's lanes filled, with at most one request in flight for each broker.
type reader struct {
	query    *Query
	client   *kgo.Client
	lanes    []*lane
	busy     map[int32]context.CancelFunc // by broker, what ends its request
	arrivals chan arrival
	requests sync.WaitGroup
	turn     int
	failures int
}

// arrival is the outcome of one request.
type arrival struct {
	leader  int32
	lanes   []*lane
	results []fetched
	err     error
}

// discover adds a lane for each partition that has none, to start at offset 0. It returns where the topics live.
func (r *reader) discover(ctx context.Context) (known map[string]*topicInfo, err error) {
	q := r.query
	if err = persist(ctx, func() error { known, err = q.runtime.cluster.describe(ctx, q.topics); return err }); err != nil {
		return nil, err
	}
	counts := make([]int, len(q.graph.Inputs))
	for _, l := range r.lanes {
		if counts[l.input]++; known[l.topic] != nil && known[l.topic].id != l.id {
			delete(known, l.topic)
		}
	}
	for input, source := range q.graph.Inputs {
		info := known[source.Topic]
		if info == nil {
			return nil, fmt.Errorf("%s reads topic %s: %w", source.Name, source.Topic, errTopicGone)
		}
		for partition := counts[input]; partition < q.runtime.partitions(len(info.leaders)); partition++ {
			scanner, err := q.graph.NewScanner(input)
			if err != nil {
				return nil, err
			}
			r.lanes = append(r.lanes, &lane{input: input, position: position{source.Topic, info.id, int32(partition), 0}, scanner: scanner})
		}
	}
	return known, nil
}

// request starts the fetches that are due. One may wait for new records only if it covers all
// of the query's lanes on its broker: a lane left out could not be read until it returned.
func (r *reader) request(ctx context.Context) error {
	known, err := r.discover(ctx)
	if err != nil {
		return err
	}
	type plan struct {
		lanes         []*lane
		partial, lags bool
	}
	plans, share := map[int32]plan{}, laneShare(len(r.lanes))
	r.turn++
	for i := range r.lanes {
		l := r.lanes[(i+r.turn)%len(r.lanes)] // a broker fills its answer from the first partition on
		leaders := known[l.topic].leaders
		leader := leaders[int(l.partition)%len(leaders)]
		if r.busy[leader] != nil {
			continue
		}
		p := plans[leader]
		if l.wants(share) && !l.fetching {
			p.lanes, p.lags = append(p.lanes, l), p.lags || l.offset < l.seen
		} else {
			p.partial = true
		}
		plans[leader] = p
	}
	for leader, p := range plans {
		if !p.partial {
			r.start(ctx, leader, p.lanes, parkedFetchWait)
		} else if p.lags {
			r.start(ctx, leader, p.lanes, 0)
		}
	}
	return nil
}

func (r *reader) start(ctx context.Context, leader int32, lanes []*lane, wait time.Duration) {
	slices.SortStableFunc(lanes, func(a, b *lane) int { return cmp.Compare(len(a.records), len(b.records)) })
	a := arrival{leader: leader, lanes: lanes, results: make([]fetched, len(lanes))}
	positions := make([]position, len(lanes))
	for i, l := range lanes {
		l.fetching, positions[i] = true, l.position
	}
	request, interrupt := context.WithCancel(ctx)
	r.busy[leader] = interrupt
	backoff := min(time.Duration(r.failures*r.failures)*time.Millisecond, time.Second)
	r.requests.Go(func() {
		defer interrupt()
		if backoff > 0 {
			select {
			case <-time.After(backoff):
			case <-request.Done():
			}
		}
		a.err = task.Guard(func() error {
			return fetch(request, r.client, leader, positions, committed, wait, func(i int, f fetched) {
				if l := lanes[i]; len(f.records) > 0 {
					l.arrived = spareRecords.Get()
					*l.arrived = l.scanner.Scan(*l.arrived, f.records)
				}
				f.records = nil
				a.results[i] = f
			})
		})
		select {
		case r.arrivals <- a:
		case <-ctx.Done():
		}
	})
}

// absorb moves what a request brought into its lanes.
func (r *reader) absorb(ctx context.Context, a arrival) error {
	delete(r.busy, a.leader)
	failure := a.err
	for i, l := range a.lanes {
		l.fetching = false
		result := a.results[i]
		if errors.Is(result.err, kerr.OffsetOutOfRange) {
			result.err = r.skipExpired(ctx, l)
		}
		if result.err != nil && (failure == nil || transient(failure)) {
			failure = result.err
		}
		l.offset, l.seen = max(l.offset, result.next), max(l.seen, result.end, result.next)
		l.restock()
	}
	if failure == nil {
		r.failures = 0
		return nil
	}
	if !transient(failure) {
		return failure
	}
	if r.failures++; r.failures%32 == 0 {
		r.query.runtime.config.Logger.Warn("a query cannot fetch, and keeps trying", "query", r.query.id, "error", failure)
	}
	r.query.runtime.cluster.forget(r.query.topics...)
	return nil
}

// skipExpired moves a lane to the start of its partition, once retention or a deletion has passed it.
func (r *reader) skipExpired(ctx context.Context, l *lane) error {
	start, _, err := r.query.runtime.cluster.start(ctx, l.topic, l.partition)
	if err != nil {
		return err
	}
	if start <= l.offset {
		return fmt.Errorf("%s[%d] has lost its records from before offset %d, which the query has read; drop the query and create it again", l.topic, l.partition, l.offset)
	}
	if l.offset > 0 {
		r.query.config.OnFault(op.Fault{
			Kind: op.Skipped, Cause: op.CauseExpired, Topic: l.topic, Partition: l.partition, Offset: l.offset,
			Message: fmt.Sprintf("the records up to offset %d were deleted before the query read them; raise the topic's retention", start),
		})
	}
	l.offset = start
	return nil
}

func (rt *Runtime) partitions(count int) int {
	if rt.config.OnePartition {
		return 1
	}
	return count
}
