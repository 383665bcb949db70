package replica

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

const (
	// writeTimeout is also how long a dead leader's open transaction can hold up readers if nobody succeeds it.
	writeTimeout  = 10 * time.Second
	maxBatchBytes = 1 << 20 // above registry.MaxRecordBytes, below Kafka's max.message.bytes
	// noopKey marks the record by which a new leader, here as at Confluent, finds the topic's end.
	noopKey = `{"keytype":"NOOP","magic":0}`
)

// term is one holding of the transactional id. It ends at its first failure: kgo would
// otherwise take the id again by itself, and write on from a state that is out of date.
type term struct {
	producer *kgo.Client
	topic    *topic
	ctx      context.Context
	end      context.CancelCauseFunc
}

// lead keeps a term going until ctx ends.
func (r *Replica) lead(ctx context.Context) {
	for {
		err := r.serveTerm(ctx)
		if ctx.Err() != nil {
			return
		}
		if denied(err) {
			needed := fmt.Sprintf("Write on the topic %s and on the transactional-id %s, or else --leader-eligibility=false", r.config.Topic, r.ownName())
			r.refuse(fmt.Errorf("the registry's leader cannot write: %w", explainDenial(err, needed)))
		} else {
			r.config.Logger.Warn("the registry's leader cannot write, and tries again", "error", err)
		}
		if !retry.Pause(ctx, retryPause) {
			return
		}
	}
}

func (r *Replica) serveTerm(ctx context.Context) error {
	producer, err := kgo.NewClient(append([]kgo.Opt{
		kgo.TransactionalID(r.ownName()), kgo.TransactionTimeout(writeTimeout), kgo.DefaultProduceTopic(r.config.Topic),
		kgo.ProducerBatchMaxBytes(maxBatchBytes), kgo.ProducerLinger(0), kgo.ConcurrentTransactionsBackoff(2 * time.Millisecond),
	}, r.config.ClientOptions...)...)
	if err != nil {
		return err
	}
	t := &term{producer: producer, topic: r.topic}
	t.ctx, t.end = context.WithCancelCause(context.Background())
	// Only closing gives up on records that are already on their way.
	context.AfterFunc(t.ctx, producer.Close)
	defer t.end(nil)

	keep := context.AfterFunc(ctx, func() { t.end(nil) })
	if err := t.write([]registry.Record{{Key: []byte(noopKey)}}); !keep() || err != nil {
		return err
	}
	r.registry.CatchUp()
	r.standing.Update(func(s *standing) { s.term, s.refusal, s.fault = t, nil, nil })
	select {
	case <-ctx.Done():
	case <-t.ctx.Done():
	}
	r.standing.Update(func(s *standing) { s.term = nil })
	r.registry.CatchUp() // lets a change that is under way end
	return context.Cause(t.ctx)
}

// write commits records in one transaction, and returns once they have been read back.
func (t *term) write(records []registry.Record) error {
	timer := time.AfterFunc(writeTimeout, func() { t.end(fmt.Errorf("there was no answer from Kafka within %s", writeTimeout)) })
	defer timer.Stop()
	if err := t.transact(records); err != nil {
		t.end(err)
		return context.Cause(t.ctx)
	}
	return nil
}

func (t *term) transact(records []registry.Record) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	if err := t.producer.BeginTransaction(); err != nil {
		return err
	}
	batch := make([]*kgo.Record, len(records))
	for i, record := range records {
		batch[i] = toKafka(record)
	}
	if err := t.producer.ProduceSync(t.ctx, batch...).FirstErr(); err != nil {
		return err
	}
	if err := t.producer.EndTransaction(t.ctx, kgo.TryCommit); err != nil {
		return err
	}
	return t.topic.reach(t.ctx, batch[len(batch)-1].Offset+1)
}

// sharedLog is the topic as the registry sees it.
type sharedLog struct{ *Replica }

func (l sharedLog) Append(records []registry.Record) error {
	now := l.standing.Get()
	switch {
	case len(records) == 0:
		return nil
	case l.Err() != nil:
		return &registry.Error{Code: registry.StoreFailed, Message: "The change was not stored: " + l.Err().Error()}
	case now.refusal != nil:
		return now.refusal
	case now.term == nil || now.term.ctx.Err() != nil:
		return l.errNoLeader()
	}
	if err := now.term.write(records); err != nil {
		return &registry.Error{Code: registry.StoreFailed, Message: fmt.Sprintf("The change may not have been stored: %v. Send it again.", err)}
	}
	return nil
}

func (l sharedLog) Take() (records []registry.Record) {
	l.topic.read.Update(func(p *progress) { records, p.arrived = p.arrived, nil })
	return records
}

func (l sharedLog) Skipped(record registry.Record, cause error) {
	l.config.Logger.Warn("the registry skipped a record that it cannot read", "key", fmt.Sprintf("%.200s", record.Key), "error", cause)
}
