package kafka

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// markerWait is how long a commit's marker may take before the query starts again to supply it.
const markerWait = 10 * time.Second

// awaitMarker returns once readers can pass an offset. The next transaction must not begin on top of
// one that has no marker: its abort would undo both, and only in the partitions that it had written to.
func (l *changelog) awaitMarker(ctx context.Context, offset int64) error {
	ctx, cancel := context.WithTimeoutCause(ctx, markerWait, errors.New("the broker has not marked it"))
	defer cancel()
	return l.query.runtime.cluster.scan(ctx, l.client, l.topic, 0, offset, offset+1, committed, func(*kgo.Record) error { return nil })
}

// endUnmarked ends a transaction that is still open in the changelog after a claim, if there is one before an offset.
//
// A broker that restarts while it ends a transaction can count it as done without marking its
// partitions. No reader passes it then, and no timeout ends it, but the same producer's next marker
// does. A query asks to commit straight after its progress record, and never before, so that tells which marker it lacks.
//
// If the transaction is instead that of an instance with a later claim, this one is fenced, and changes nothing.
func (l *changelog) endUnmarked(ctx context.Context, to int64) error {
	rt := l.query.runtime
	stable, err := rt.cluster.ends(ctx, []string{l.topic})
	from := stable.at(l.topic, 0)
	if err != nil || from >= to {
		return err
	}
	last := &kgo.Record{Topic: l.topic}
	err = rt.cluster.scan(ctx, l.client, l.topic, 0, from, to, uncommitted, func(r *kgo.Record) error {
		last.Key, last.Value = bytes.Clone(r.Key), bytes.Clone(r.Value)
		return nil
	})
	if err = cmp.Or(err, l.begin()); err != nil {
		return err
	}
	if err := l.enlistAll(ctx); err != nil {
		return err
	}
	// kgo ends no transaction without a record. A progress record may stand twice, and any other is aborted.
	if err := produce(ctx, l.client, slices.Values([]*kgo.Record{last})); err != nil {
		return err
	}
	commit := string(last.Key) == progressTag
	if err := l.client.EndTransaction(ctx, kgo.TransactionEndTry(commit)); err != nil {
		return err
	}
	l.open = false
	rt.config.Logger.Warn("ended a transaction that Kafka had left without its markers", "query", l.query.id, "offset", from, "committed", commit)
	return l.awaitMarker(ctx, last.Offset+1)
}

// enlistAll adds the changelog and the sink's partitions to the open transaction at once, so that all get
// the same marker however it ends.
func (l *changelog) enlistAll(ctx context.Context) (err error) {
	sink := kmsg.AddPartitionsToTxnRequestTopic{Topic: l.query.config.Plan.Sink.Topic}
	ends, err := l.query.runtime.cluster.highWatermarks(ctx, sink.Topic)
	for partition := range ends {
		sink.Partitions = append(sink.Partitions, int32(partition))
	}
	request := &kmsg.AddPartitionsToTxnRequest{TransactionalID: l.topic, Topics: []kmsg.AddPartitionsToTxnRequestTopic{sink, {Topic: l.topic, Partitions: []int32{0}}}}
	if err == nil {
		request.ProducerID, request.ProducerEpoch, err = l.client.ProducerID(ctx)
	}
	if err != nil {
		return err
	}
	response, err := request.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return cmp.Or(kerr.ErrorForCode(response.ErrorCode), err)
}
