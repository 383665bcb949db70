package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

const (
	// brokerTimeout bounds the wait for a broker that has stopped answering.
	brokerTimeout = 30 * time.Second
	maxSentBytes  = 32 << 20 // that the broker has yet to confirm
)

// sink writes records to one topic, and keeps track of the lines that did not get there.
type sink struct {
	client     *kgo.Client
	topic      string
	partitions int32 // 0 until open
	limit      batch.Limit
	byKey      kgo.TopicPartitioner
	keyless    int32

	pending sync.WaitGroup
	failed  atomic.Bool

	mu                   sync.Mutex
	failure              error // the first
	refused, unconfirmed []int
}

func newSink(options []kgo.Opt, topic string) (s *sink, err error) {
	// With no hasher of its own, this partitioner is Java's.
	s = &sink{topic: topic, limit: batch.DefaultLimit, byKey: kgo.StickyKeyPartitioner(nil).ForTopic(topic)}
	s.client, err = kgo.NewClient(slices.Concat(options, []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), // not every client reads kgo's default, snappy
		kgo.ProducerBatchMaxBytesFn(func(string) int32 { return int32(s.limit) }),
		kgo.MaxBufferedBytes(maxSentBytes),
		kgo.RecordDeliveryTimeout(brokerTimeout), kgo.AllowIdempotentProduceCancellation(),
	})...)
	return s, err
}

// open finds the topic, or creates it: with these partitions, or else as many as the topic model has.
func (s *sink) open(ctx context.Context, partitions int32, model string) (created bool, err error) {
	admin := kadm.NewClient(s.client)
	if created, err = s.ensureTopic(ctx, admin, partitions, model); err == nil {
		s.limit = batch.LimitOf(ctx, admin, s.topic)
	}
	return created, err
}

func (s *sink) ensureTopic(ctx context.Context, admin *kadm.Client, partitions int32, model string) (created bool, err error) {
	topics, err := admin.ListTopics(ctx, s.topic, cmp.Or(model, s.topic))
	if err != nil {
		return false, err
	}
	if topic := topics[s.topic]; !errors.Is(topic.Err, kerr.UnknownTopicOrPartition) {
		if s.partitions = int32(len(topic.Partitions)); topic.Err != nil {
			return false, fmt.Errorf("topic %s: %w", s.topic, topic.Err)
		}
		return false, nil
	}
	const brokerDefault = -1
	topic, err := admin.CreateTopic(ctx, cmp.Or(partitions, int32(len(topics[model].Partitions)), brokerDefault), brokerDefault, nil, s.topic)
	if err != nil {
		return false, fmt.Errorf("create the topic %s: %w", s.topic, Explain(err, topic.ErrMessage))
	}
	s.partitions = topic.NumPartitions
	return true, nil
}

// Explain prefers the broker's own words for an error, if it gave any.
func Explain(err error, message string) error {
	if err == nil || message == "" {
		return err
	}
	return errors.New(message)
}

// send returns an error for a record that it does not try. The broker's answer comes later.
func (s *sink) send(ctx context.Context, r *kgo.Record, line int) error {
	if err := s.limit.Check(len(r.Key)+len(r.Value), r.Headers); err != nil {
		return err
	}
	switch {
	case r.Partition >= s.partitions:
		return fmt.Errorf("%s has no partition %d: add --repartition to place each record by its key", s.topic, r.Partition)
	case r.Partition != anyPartition:
	case r.Key != nil:
		r.Partition = int32(s.byKey.Partition(r, int(s.partitions)))
	default:
		r.Partition, s.keyless = s.keyless, (s.keyless+1)%s.partitions
	}
	s.pending.Add(1)
	s.client.Produce(context.WithoutCancel(ctx), r, func(_ *kgo.Record, err error) {
		if err != nil {
			s.fail(line, err)
		}
		s.pending.Done()
	})
	return nil
}

func (s *sink) fail(line int, err error) {
	s.failed.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil {
		s.failure = fmt.Errorf("write to %s: %w", s.topic, err)
		switch { // kgo does not pass on the broker's own reason
		case errors.Is(err, kerr.InvalidRecord):
			s.failure = fmt.Errorf("%w\n  hint: a compacted topic needs keys, from --key; the broker's log names any other cause", s.failure)
		case errors.Is(err, kerr.PolicyViolation):
			s.failure = fmt.Errorf("%w\n  hint: the broker's log names the limit; with --ephemeral, its memory may be full", s.failure)
		}
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable {
		s.refused = append(s.refused, line)
	} else {
		s.unconfirmed = append(s.unconfirmed, line)
	}
}

// finish waits for the broker's answers, even after an interrupt, and adds them to the outcome.
func (s *sink) finish(ctx context.Context, result *outcome) {
	_ = s.client.Flush(context.WithoutCancel(ctx)) // each record has a timeout, and reports for itself
	s.client.Close()
	s.pending.Wait()
	for _, line := range slices.Sorted(slices.Values(s.refused)) {
		result.refused.add(line)
	}
	for _, line := range slices.Sorted(slices.Values(s.unconfirmed)) {
		result.unconfirmed.add(line)
	}
	result.cause = errors.Join(result.cause, s.failure)
}
