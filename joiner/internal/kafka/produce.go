package kafka

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/clock"
)

// produce writes records through a client that flushes by hand, and returns once all are acknowledged.
func produce(ctx context.Context, client *kgo.Client, records iter.Seq[*kgo.Record]) error {
	// Negative until all records have been counted. A WaitGroup's Add for each would slow a fast join by a fiftieth.
	var pending atomic.Int64
	var failure error // kgo calls promises one at a time
	answered := make(chan struct{})
	promise := func(r *kgo.Record, err error) {
		if err != nil && failure == nil {
			failure = fmt.Errorf("write to %s[%d]: %w", r.Topic, r.Partition, err)
		}
		if pending.Add(-1) == 0 {
			close(answered)
		}
	}
	var count int64
	for record := range records {
		client.Produce(context.Background(), record, promise)
		count++
	}
	if err := client.Flush(ctx); err != nil {
		return err
	}
	if pending.Add(count) > 0 { // Flush does not wait for a record that kgo refused at once
		<-answered
	}
	return failure
}

// inserts writes single records, with a client for each topic.
type inserts struct {
	mu      sync.Mutex
	clients map[string]*kgo.Client
	closed  bool
	java    task.Partitioner
	spread  int32 // the partition for the next record without a key

	// The last record that was stamped.
	topic     string
	partition int32
	time      int64
}

// Produce writes records where Java's partitioner would, and returns once they are acknowledged.
// If partitions is 0, each record's own Partition stands.
//
// A record with no timestamp gets the current time. Queries merge inputs by time, so where a tie
// with the previous call could reverse the order of writing, it waits for the next millisecond.
func (rt *Runtime) Produce(ctx context.Context, topic string, partitions int, records ...*kgo.Record) error {
	if err := rt.inserts.prepare(rt, topic, partitions, records); err != nil {
		return err
	}
	if rt.config.Embedded && len(records) == 1 {
		if written, err := rt.cluster.produceOne(ctx, records[0]); err != nil {
			return fmt.Errorf("write to %s: %w", topic, err)
		} else if written {
			return nil
		}
	}
	client, err := rt.inserts.producer(ctx, rt, topic)
	if err != nil {
		return err
	}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		if kerr.IsRetriable(err) || errors.Is(err, kerr.MessageTooLarge) {
			rt.inserts.forget(topic) // the topic may come back, or get another limit
		}
		return fmt.Errorf("write to %s: %w", topic, err)
	}
	return nil
}

// prepare places and stamps records.
func (in *inserts) prepare(rt *Runtime, topic string, partitions int, records []*kgo.Record) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return ErrClosed
	}
	for i, record := range records {
		switch record.Topic = topic; {
		case partitions == 0:
		case record.Key != nil:
			record.Partition = in.java.Of(record.Key, rt.partitions(partitions))
		default:
			record.Partition = in.spread % int32(rt.partitions(partitions))
			in.spread = record.Partition + 1
		}
		if record.Timestamp.IsZero() {
			if i == 0 {
				in.outwaitTie(rt, record)
			}
			record.Timestamp = time.Now()
			in.topic, in.partition, in.time = topic, record.Partition, record.Timestamp.UnixMilli()
		}
	}
	return nil
}

func (in *inserts) producer(ctx context.Context, rt *Runtime, topic string) (client *kgo.Client, err error) {
	in.mu.Lock()
	client = in.clients[topic]
	in.mu.Unlock()
	if client != nil {
		return client, nil
	}
	limit := batch.LimitOf(ctx, rt.Admin(), topic)
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return nil, ErrClosed
	}
	if client = in.clients[topic]; client == nil {
		if client, err = rt.newProducer(kgo.ProducerBatchMaxBytes(int32(limit))); err != nil {
			return nil, err
		}
		if in.clients == nil {
			in.clients = map[string]*kgo.Client{}
		}
		in.clients[topic] = client
	}
	return client, nil
}

// outwaitTie waits for the next millisecond, with the lock released, if a query could take record before the last one.
func (in *inserts) outwaitTie(rt *Runtime, record *kgo.Record) {
	if time.Now().UnixMilli() != in.time {
		return
	}
	inOrder := record.Topic == in.topic && record.Partition >= in.partition ||
		record.Topic != in.topic && rt.config.WinsTies != nil && rt.config.WinsTies(in.topic, record.Topic)
	if tie := in.time; !inOrder {
		in.mu.Unlock()
		defer in.mu.Lock()
		clock.Outwait(tie)
	}
}

func (in *inserts) forget(topic string) {
	in.mu.Lock()
	client := in.clients[topic]
	delete(in.clients, topic)
	in.mu.Unlock()
	if client != nil {
		client.Close()
	}
}

func (in *inserts) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, client := range in.clients {
		client.Close()
	}
	in.clients, in.closed = nil, true
}
