package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
)

// topics fills, watches and checks the topics of one broker.
type topics struct {
	broker     string
	client     *kgo.Client
	admin      *kadm.Client
	codecs     *serde.Codecs
	partitions int // of new topics
}

func connect(broker string, codecs *serde.Codecs) (*topics, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.MaxBufferedRecords(200_000), kgo.MetadataMinAge(10*time.Millisecond))
	return &topics{broker, client, kadm.NewClient(client), codecs, usualPartitions}, err
}

func valueSpec(topic string, d dataset, format serde.Format) serde.Spec {
	return serde.Spec{Format: format, Topic: topic, Columns: d.columns, Wrapped: true}
}

func (t *topics) create(ctx context.Context, names ...string) error {
	created, err := t.admin.CreateTopics(ctx, int32(t.partitions), -1, nil, names...)
	if err = cmp.Or(err, created.Error()); err != nil {
		return err
	}
	for { // until the broker has heard of them from its controller
		ends, err := t.admin.ListEndOffsets(ctx, names...)
		if err = cmp.Or(err, ends.Error()); !kerr.IsRetriable(err) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (t *topics) fill(ctx context.Context, topic string, d dataset, format serde.Format) error {
	if err := t.create(ctx, topic); err != nil {
		return err
	}
	return t.write(ctx, d, format, 0, d.count, topic)
}

// write produces a dataset's records from one number up to another, to each of some topics.
func (t *topics) write(ctx context.Context, d dataset, format serde.Format, from, to int, names ...string) error {
	encoder, err := t.codecs.NewEncoder(valueSpec(names[0], d, format))
	if err != nil {
		return err
	}
	failure := kgo.AbortingFirstErrPromise(t.client)
	var encoded []byte
	for i := from; i < to; i++ {
		key, stamp, values := d.record(i)
		if encoded, _, err = encoder.Append(binary.BigEndian.AppendUint64(encoded[:0], uint64(key)), values); err != nil {
			return err
		}
		own := slices.Clone(encoded)
		for _, topic := range names {
			t.client.Produce(ctx, &kgo.Record{Topic: topic, Key: own[:8], Value: own[8:], Timestamp: time.UnixMilli(stamp)}, failure.Promise())
		}
	}
	return cmp.Or(t.client.Flush(ctx), failure.Err())
}

// stallLimit is how long a contender may write nothing.
const stallLimit = time.Minute

// rate watches topics until they hold count records. It returns the records a
// second once warm: from the first fifth on, which leaves out start-up and a JVM's compiling.
func (t *topics) rate(ctx context.Context, count int, contender *process, names ...string) (float64, error) {
	warm, moved := time.Time{}, time.Now()
	var atWarm, written int64
	for written < int64(count) {
		time.Sleep(5*time.Millisecond + time.Duration(len(names)*t.partitions)*time.Millisecond/4) // asking costs the broker more for more partitions
		ends, err := t.admin.ListEndOffsets(ctx, names...)
		if err = cmp.Or(err, contender.check()); err != nil {
			return 0, err
		}
		before := written
		written = 0
		ends.Each(func(end kadm.ListedOffset) { written += max(end.Offset, 0) })
		if written > before {
			moved = time.Now()
		} else if time.Since(moved) > stallLimit {
			return 0, fmt.Errorf("%s has stopped at %d of %d records", names[0], written, count)
		}
		if warm.IsZero() && written >= int64(count/5) {
			warm, atWarm = time.Now(), written
		}
	}
	return float64(written-atWarm) / time.Since(warm).Seconds(), nil
}

// deleteAll deletes the topics whose names hold a mark.
func (t *topics) deleteAll(mark string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	listed, _ := t.admin.ListTopics(ctx)
	if names := slices.DeleteFunc(listed.Names(), func(name string) bool { return !strings.Contains(name, mark) }); len(names) > 0 {
		_, _ = t.admin.DeleteTopics(ctx, names...) // what is left only takes disk space
	}
}
