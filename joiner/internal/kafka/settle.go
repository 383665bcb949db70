package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Unsettled says which queries have input that they did not process.
type Unsettled struct {
	Behind []Lag
	// Cause is why the wait ended, if these queries could still have caught up.
	Cause error
}

// Lag is one query's first partition with records that it has not processed.
type Lag struct {
	Query     string
	Paused    bool
	Err       error // why the query failed, if it has
	Topic     string
	Partition int32
	Records   int64
}

func (u *Unsettled) Error() string {
	lines := make([]string, len(u.Behind))
	for i, lag := range u.Behind {
		lines[i] = fmt.Sprintf("query %s is %d behind on %s[%d]", lag.Query, lag.Records, lag.Topic, lag.Partition)
		if lag.Err != nil {
			lines[i] += fmt.Sprintf(", and has failed: %v", lag.Err)
		} else if lag.Paused {
			lines[i] += ", and is paused; RESUME it"
		}
	}
	if u.Cause != nil {
		lines = append(lines, u.Cause.Error())
	}
	return strings.Join(lines, "; ")
}

func (u *Unsettled) Unwrap() error { return u.Cause }

// Settle returns once every query has processed all that was acknowledged before the call, and
// all that follows from it. Queries that give rows to a client are left out. A paused or
// failed query is not waited for: once the others have settled, an *Unsettled names it.
func (rt *Runtime) Settle(ctx context.Context) error {
	if err := rt.mu.Await(ctx, func() bool { return len(rt.expected) == 0 }); err != nil {
		return err
	}
	return rt.settleAndTell(ctx, func() []*Query {
		return slices.DeleteFunc(slices.Clone(rt.queries), func(q *Query) bool { return q.config.Rows != nil })
	})
}

// CatchUp is Settle for the queries that feed a topic, directly or not.
func (rt *Runtime) CatchUp(ctx context.Context, topic string) error {
	return rt.settleAndTell(ctx, func() []*Query { return rt.feeders([]string{topic}, nil) })
}

// CatchUp is Settle for this query and those that feed it.
func (q *Query) CatchUp(ctx context.Context) error {
	return q.runtime.settleAndTell(ctx, func() []*Query { return append(q.runtime.feeders(q.topics, q), q) })
}

func (rt *Runtime) settleAndTell(ctx context.Context, choose func() []*Query) error {
	behind, err := rt.settle(ctx, choose)
	if len(behind) > 0 {
		return &Unsettled{Behind: behind, Cause: err}
	}
	return err
}

// settle waits for the chosen queries to reach the current ends of their inputs. That moves
// the ends of the topics that they write, so it repeats: once for each link of the longest
// chain, or until nothing moves if the chain is a cycle. choose runs under the lock.
func (rt *Runtime) settle(ctx context.Context, choose func() []*Query) (behind []Lag, err error) {
	rt.mu.Lock()
	queries := choose()
	rt.mu.Unlock()
	var topics []string
	for _, q := range queries {
		topics = append(topics, q.topics...)
	}
	slices.Sort(topics)
	topics = slices.Compact(topics)
	var previous offsets
	// After each pass, the queries that are left are those that an unsettled one feeds.
	for unsettled := queries; len(unsettled) > 0; unsettled = fedBy(unsettled) {
		ends, err := rt.cluster.ends(ctx, topics)
		if err != nil || previous != nil && ends.equal(previous) {
			return behind, err
		}
		err = rt.mu.Await(ctx, func() bool {
			behind = behind[:0]
			settled := true
			for _, q := range queries {
				lag, lags := q.lag(ends)
				awaited := !q.paused && !q.ended && slices.Contains(unsettled, q)
				if lags && (awaited || q.paused || q.err != nil) {
					behind, settled = append(behind, lag), settled && !awaited
				}
			}
			return settled
		})
		if err == nil {
			err = rt.awaitMarkers(ctx, unsettled)
		}
		if previous = ends; err != nil {
			return behind, err
		}
	}
	return behind, nil
}

// awaitMarkers returns once readers can see what the queries have committed. Kafka acknowledges
// a commit before it has marked the transaction's partitions.
func (rt *Runtime) awaitMarkers(ctx context.Context, queries []*Query) error {
	for _, q := range queries {
		rt.mu.Lock()
		committed := q.committed
		rt.mu.Unlock()
		if committed == nil {
			continue
		}
		topic := q.config.Plan.Sink.Topic
		err := persist(ctx, func() error {
			ends, err := rt.cluster.ends(ctx, []string{topic})
			for partition, end := range ends[topic][:min(len(ends[topic]), len(committed))] {
				if end < committed[partition] && q.Err() == nil {
					return fmt.Errorf("%s[%d] has an open transaction: %w", topic, partition, kerr.OffsetNotAvailable)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lag runs under the runtime's lock.
func (q *Query) lag(ends offsets) (Lag, bool) {
	for _, topic := range q.topics {
		for partition, end := range ends[topic][:min(len(ends[topic]), q.runtime.partitions(len(ends[topic])))] {
			if at := q.processed.at(topic, int32(partition)); at < end {
				return Lag{Query: q.id, Paused: q.paused, Err: q.err, Topic: topic, Partition: int32(partition), Records: end - at}, true
			}
		}
	}
	return Lag{}, false
}

func (q *Query) writes(topics []string) bool {
	return q.config.Plan.Sink != nil && slices.Contains(topics, q.config.Plan.Sink.Topic)
}

// fedBy returns those of the queries that read what one of them writes.
func fedBy(queries []*Query) []*Query {
	return slices.DeleteFunc(slices.Clone(queries), func(q *Query) bool {
		return !slices.ContainsFunc(queries, func(feeder *Query) bool { return feeder.writes(q.topics) })
	})
}

// feeders returns the queries whose results reach these topics. It leaves out those that
// reader feeds in turn, since each would wait for the other. It runs under the runtime's lock.
func (rt *Runtime) feeders(topics []string, reader *Query) []*Query {
	var found []*Query
	for topics = slices.Clip(topics); ; {
		i := slices.IndexFunc(rt.queries, func(q *Query) bool { return q.writes(topics) && !slices.Contains(found, q) })
		if i < 0 {
			break
		}
		found, topics = append(found, rt.queries[i]), append(topics, rt.queries[i].topics...)
	}
	if reader == nil || !slices.Contains(found, reader) {
		return found
	}
	return slices.DeleteFunc(found, func(q *Query) bool { return slices.Contains(rt.feeders(q.topics, nil), reader) })
}
