package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
)

// ErrInterrupted is in the chain of a query's error if nothing is wrong with the query: its
// transaction was fenced or timed out, or a broker went away. It should start again at once.
var ErrInterrupted = errors.New("interrupted")

// interruption marks the error of a transaction or an internal topic, unless Kafka would only repeat it.
func interruption(err error) error {
	code, refused := errors.AsType[*kerr.Error](err)
	passing := []*kerr.Error{
		kerr.ProducerFenced, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping, kerr.UnknownProducerID, kerr.OutOfOrderSequenceNumber,
		kerr.InvalidTxnState, kerr.TransactionAbortable, kerr.TransactionCoordinatorFenced, kerr.ConcurrentTransactions,
		kerr.OffsetOutOfRange, // another instance that believes the query to be its own has trimmed a topic
	}
	switch {
	case err == nil, code == kerr.UnknownTopicOrPartition, code == kerr.UnknownTopicID:
		return err
	case refused && !code.Retriable && !slices.Contains(passing, code):
		return err
	}
	return fmt.Errorf("%w: %w", ErrInterrupted, err)
}

// Expect says that a query is on its way in or out, and that these topics lack its results meanwhile.
// Until arrived is called, which may be more than once, joins that read them wait, and so does Settle.
func (rt *Runtime) Expect(topics []string) (arrived func()) {
	rt.mu.Update(func() { rt.expected[&topics] = true })
	return func() { rt.mu.Update(func() { delete(rt.expected, &topics) }) }
}

// lacksFeeder reports whether a query that feeds this one is about to start. It runs under the runtime's lock.
func (q *Query) lacksFeeder() bool {
	for topics := range q.runtime.expected {
		if slices.ContainsFunc(*topics, func(topic string) bool { return slices.Contains(q.topics, topic) }) {
			return true
		}
	}
	return slices.ContainsFunc(q.runtime.feeders(q.topics, q), func(feeder *Query) bool { return errors.Is(feeder.err, ErrInterrupted) })
}

// awaitFeeders returns once the queries that feed this one have caught up, or this one is finishing.
func (q *Query) awaitFeeders(ctx context.Context) error {
	rt := q.runtime
	for {
		var lacks, finishing bool
		behind, err := rt.settle(ctx, func() []*Query {
			lacks = q.lacksFeeder()
			return rt.feeders(q.topics, q)
		})
		rt.mu.Lock()
		lacks = lacks || q.lacksFeeder() || slices.ContainsFunc(behind, func(lag Lag) bool { return errors.Is(lag.Err, ErrInterrupted) })
		rt.mu.Unlock()
		if err != nil || !lacks {
			return err
		}
		if err := q.commits.transact(ctx); err != nil { // the wait may outlast a transaction
			return err
		}
		err = rt.mu.Await(ctx, func() bool { finishing = q.finishing; return finishing || !q.lacksFeeder() })
		if err != nil || finishing {
			return err
		}
	}
}
