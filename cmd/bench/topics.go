package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// topics fills, watches and checks the topics of one broker.
type topics struct {
	broker string
	client *kgo.Client
	admin  *kadm.Client
	codecs *serde.Codecs
}

func connect(broker string, codecs *serde.Codecs) (*topics, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.MaxBufferedRecords(200_000), kgo.MetadataMinAge(10*time.Millisecond))
	return &topics{broker, client, kadm.NewClient(client), codecs}, err
}

func valueSpec(topic string, d dataset, format serde.Format) serde.Spec {
	return serde.Spec{Format: format, Topic: topic, Columns: d.columns, Wrapped: true}
}

func (t *topics) create(ctx context.Context, topic string) error {
	_, err := t.admin.CreateTopic(ctx, partitions, -1, nil, topic)
	return err
}

func (t *topics) fill(ctx context.Context, topic string, d dataset, format serde.Format) error {
	if err := t.create(ctx, topic); err != nil {
		return err
	}
	return t.write(ctx, topic, d, format, 0, d.count)
}

// write produces a dataset's records from one number up to another.
func (t *topics) write(ctx context.Context, topic string, d dataset, format serde.Format, from, to int) error {
	encoder, err := t.codecs.NewEncoder(valueSpec(topic, d, format))
	if err != nil {
		return err
	}
	failure := kgo.AbortingFirstErrPromise(t.client)
	for i := from; i < to; i++ {
		key, stamp, values := d.record(i)
		value, _, err := encoder.Append(make([]byte, 0, 96), values)
		if err != nil {
			return err
		}
		record := &kgo.Record{Topic: topic, Key: binary.BigEndian.AppendUint64(nil, uint64(key)), Value: value, Timestamp: time.UnixMilli(stamp)}
		t.client.Produce(ctx, record, failure.Promise())
	}
	return cmp.Or(t.client.Flush(ctx), failure.Err())
}

// stallLimit is how long a contender may write nothing.
const stallLimit = time.Minute

// rate watches a topic until it holds count records. It returns the records a
// second once warm: from the first fifth on, which leaves out start-up and a JVM's compiling.
func (t *topics) rate(ctx context.Context, topic string, count int, contender *process) (float64, error) {
	warm, moved := time.Time{}, time.Now()
	var atWarm, written int64
	for written < int64(count) {
		time.Sleep(5 * time.Millisecond)
		ends, err := t.admin.ListEndOffsets(ctx, topic)
		if err = cmp.Or(err, contender.check()); err != nil {
			return 0, err
		}
		before := written
		written = 0
		ends.Each(func(end kadm.ListedOffset) { written += max(end.Offset, 0) })
		if written > before {
			moved = time.Now()
		} else if time.Since(moved) > stallLimit {
			return 0, fmt.Errorf("%s has stopped at %d of %d records", topic, written, count)
		}
		if warm.IsZero() && written >= int64(count/5) {
			warm, atWarm = time.Now(), written
		}
	}
	return float64(written-atWarm) / time.Since(warm).Seconds(), nil
}

// check reads a topic's committed records, and compares their count and checksum with a
// dataset's. For a table, those are of its final rows. It waits for records that are still to come.
func (t *topics) check(ctx context.Context, topic string, want dataset, format serde.Format) error {
	decoder, err := t.codecs.NewDecoder(valueSpec(topic, want, format), nil)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	var expected, got checksum
	for i := range want.count {
		key, _, values := want.record(i)
		expected.add(key, values, want.table)
	}
	values := make(row.Row, len(want.columns))
	for got.count != expected.count || got.sum != expected.sum {
		poll, cancel := context.WithTimeout(ctx, stallLimit/4)
		fetches := client.PollFetches(poll)
		cancel()
		if err := fetches.Err(); err != nil {
			return fmt.Errorf("%s has %d rows with checksum %x, and should have %d with %x: %w", topic, got.count, got.sum, expected.count, expected.sum, err)
		}
		for record := range fetches.RecordsAll() {
			if null, err := decoder.Decode(values, record.Value); err != nil {
				return err
			} else if !null {
				got.add(int64(binary.BigEndian.Uint64(record.Key)), values, want.table)
			}
		}
	}
	return nil
}

// checksum sums rows in any order.
type checksum struct {
	count int
	sum   uint64
	rows  map[int64]uint64 // a table's
	crc   *crc64.Table
	bytes []byte
}

func (c *checksum) add(key int64, values row.Row, table bool) {
	if c.crc == nil {
		c.crc, c.rows = crc64.MakeTable(crc64.ECMA), map[int64]uint64{}
	}
	c.bytes = row.Append(binary.BigEndian.AppendUint64(c.bytes[:0], uint64(key)), values)
	hash := crc64.Checksum(c.bytes, c.crc)
	if old, replaced := c.rows[key]; replaced {
		c.count, c.sum = c.count-1, c.sum-old
	}
	if c.count, c.sum = c.count+1, c.sum+hash; table {
		c.rows[key] = hash
	}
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
