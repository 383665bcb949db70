package joiner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// job keeps a query running for as long as it is assigned to this instance.
type job struct {
	definition *definition
	cancel     context.CancelFunc
	done       chan struct{}
	restored   atomic.Int32 // in percent
}

// assigns reports whether one instance runs a query for all. A SOURCE TABLE's runs on each, to answer its pull queries.
func (s *sharing) assigns(d *definition) bool { return s != nil && !d.materializes() }

// units groups the assigned queries by which must run on one instance: a join and all that feed
// it, since it waits for them before it takes a record.
func (s *state) units() [][]string {
	s.grouping.Do(func() { s.grouped = s.group() })
	return s.grouped
}

func (s *state) group() (units [][]string) {
	queries := lists.Filter(s.queries, func(d *definition) bool { return !d.materializes() })
	unitOf := make([]int, len(queries)) // the index of the unit's oldest query
	for i := range unitOf {
		unitOf[i] = i
	}
	inputs := lists.Map(queries, (*definition).sourceTopics)
	for f, feeder := range queries {
		fed := s.downstream(feeder.sink.Topic.Name)
		for j := range queries {
			if len(inputs[j]) < 2 || !slices.ContainsFunc(inputs[j], func(topic string) bool { return slices.Contains(fed, topic) }) {
				continue
			}
			kept, absorbed := min(unitOf[f], unitOf[j]), max(unitOf[f], unitOf[j])
			for i := range unitOf {
				if unitOf[i] == absorbed {
					unitOf[i] = kept
				}
			}
		}
	}
	units = make([][]string, len(queries))
	for i, d := range queries {
		units[unitOf[i]] = append(units[unitOf[i]], d.id)
	}
	return lists.Filter(units, func(unit []string) bool { return len(unit) > 0 })
}

// noteChange tells the placement of a change that has been published. before is the state that it replaced.
func (s *sharing) noteChange(before *state, c *change) {
	if s == nil {
		return
	}
	s.mu.Update(func() {
		for _, id := range c.stop {
			s.dropped = append(s.dropped, before.query(id).storage)
		}
	})
	s.moved.Ring()
}

func (s *sharing) followPlacement() {
	for {
		select {
		case <-s.moved:
			s.place()
		case <-s.engine.ctx.Done():
			return
		}
	}
}

// place stops the queries that are no longer this instance's, and starts those that now are.
func (s *sharing) place() {
	e := s.engine
	s.mu.Lock()
	jobs, dropped := maps.Clone(s.jobs), s.dropped
	s.dropped = nil
	s.mu.Unlock()
	current := e.state.Load() // after dropped, so that it has none of them
	roster, _ := s.group.Roster()
	owners := roster.Place(current.units())
	share := lists.Filter(current.queries, func(d *definition) bool { return owners[d.id].ID == s.group.ID() })
	expect := func(d *definition) func() { return e.runtime.Expect(current.downstream(d.sink.Topic.Name)) }

	arrivals := map[*definition]func(){}
	for _, d := range share {
		if j := jobs[d.id]; j == nil || j.definition != d {
			arrivals[d] = expect(d)
		}
	}
	leaving := lists.Filter(slices.Collect(maps.Values(jobs)), func(j *job) bool { return !slices.Contains(share, j.definition) })
	departures := lists.Map(leaving, func(j *job) func() { return expect(j.definition) })
	for _, j := range leaving {
		j.cancel()
	}
	for _, j := range leaving {
		<-j.done
		delete(jobs, j.definition.id)
	}
	for _, departed := range departures {
		departed()
	}
	for d, arrived := range arrivals {
		ctx, cancel := context.WithCancel(e.ctx)
		j := &job{definition: d, cancel: cancel, done: make(chan struct{})}
		if e.spawn(func() { s.keep(ctx, j, arrived) }) != nil {
			cancel()
			arrived()
			continue
		}
		jobs[d.id] = j
	}
	for _, d := range share {
		s.followPause(d.id)
	}
	if len(dropped) > 0 {
		e.purge(dropped...)
	}
	s.group.Claim(lists.Map(share, func(d *definition) string { return d.id }))
	s.mu.Update(func() {
		s.jobs, s.owners, s.placed = jobs, owners, roster != nil
		if len(s.dropped) == 0 { // or else another pass is due, and the state may have been newer than the list
			s.applied = current.sequence
		}
		maps.DeleteFunc(s.reports, func(id string, _ report) bool { return roster != nil && !roster.Has(id) })
	})
	s.reported.Ring()
}

// followPause pauses or resumes a query, if it runs here, as the catalogue says.
func (s *sharing) followPause(id string) {
	s.pausing.Lock()
	defer s.pausing.Unlock()
	q, paused := s.engine.running(id), s.engine.state.Load().paused[id]
	switch {
	case q == nil || q.Paused() == paused:
	case paused:
		q.Pause()
	default:
		q.Resume()
	}
}

// The first and the longest wait before a query that was interrupted starts again.
const (
	firstRetry   = 50 * time.Millisecond
	longestRetry = 3 * time.Second
)

// keep runs a job's query until ctx ends, and starts it again from its last commit whenever it fails.
func (s *sharing) keep(ctx context.Context, j *job, arrived func()) {
	e, d := s.engine, j.definition
	defer close(j.done)
	defer func() {
		s.retire(d.id)
		arrived()
	}()
	var backoff time.Duration
	for delay := firstRetry; s.awaitConfirmation(ctx, d); delay = min(2*delay, longestRetry) {
		s.retire(d.id)
		j.restored.Store(0)
		q, err := e.start(ctx, d, kafka.QueryConfig{
			Durable: true, Paused: true, AtLeastOnce: d.atLeastOnce, OnRestore: func(percent int) { j.restored.Store(int32(percent)) },
		})
		q.backoff = backoff
		e.mu.Lock()
		e.persistent[d.id] = q
		e.mu.Unlock()
		s.followPause(d.id)
		arrived()
		if s.reported.Ring(); err == nil {
			e.config.Logger.Info("started a query", "query", d.id)
		}
		select {
		case <-q.Done():
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		if time.Since(q.startedAt) > longestRetry {
			delay = firstRetry
		}
		wait := delay
		if !errors.Is(q.Err(), kafka.ErrInterrupted) {
			e.fail(q, q.Err())
			backoff = q.nextBackoff(e.defaults)
			wait = backoff
			s.reported.Ring()
		}
		if !retry.Pause(ctx, wait) {
			return
		}
		arrived = e.runtime.Expect(e.state.Load().downstream(d.sink.Topic.Name))
	}
}

// awaitConfirmation reports true once Kafka confirms that a query is this instance's. Starting it
// fences whoever runs it, so an instance that has been frozen must not go by what it remembers.
func (s *sharing) awaitConfirmation(ctx context.Context, d *definition) bool {
	for told := time.Now(); ; {
		roster, err := s.group.Confirm(ctx)
		if current := s.engine.state.Load(); err == nil && current.query(d.id) == d && roster.Place(current.units())[d.id].ID == s.group.ID() {
			return true
		}
		if time.Since(told) > joinWait {
			told = time.Now()
			s.engine.config.Logger.Warn("a query waits for Kafka to confirm this instance's place in its group", "query", d.id, "error", err)
		}
		if !retry.Pause(ctx, 4*firstRetry) {
			return false
		}
	}
}

// retire stops a query if it runs here, and keeps all that it has stored.
func (s *sharing) retire(id string) {
	e := s.engine
	if q := e.running(id); q != nil {
		q.Stop()
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.persistent, id)
	}
}
