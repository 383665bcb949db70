package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/maphash"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// expectation is a dataset with its checksum.
type expectation struct {
	dataset
	seed maphash.Seed
	sum  checksum
}

func expect(d dataset) expectation {
	e := expectation{dataset: d, seed: maphash.MakeSeed()}
	tally := e.newTally()
	for i := range d.count {
		key, _, values := d.record(i)
		tally.add(key, values)
	}
	e.sum = tally.checksum
	return e
}

// check reads the committed records of topics, and compares each one's count and checksum
// with those expected. It waits for records that are still to come.
func (t *topics) check(ctx context.Context, want expectation, format serde.Format, names ...string) error {
	decoder, err := t.codecs.NewDecoder(valueSpec(names[0], want.dataset, format), nil)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(t.broker), kgo.ConsumeTopics(names...), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	if err != nil {
		return err
	}
	defer client.Close()
	tallies := map[string]*tally{}
	for _, name := range names {
		tallies[name] = want.newTally()
	}
	decoded := make(row.Row, len(want.columns))
	for _, name := range names {
		for got := tallies[name]; got.checksum != want.sum; {
			poll, cancel := context.WithTimeout(ctx, stallLimit/4)
			fetches := client.PollFetches(poll)
			cancel()
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("%s has %v, and should have %v: %w", name, got.checksum, want.sum, err)
			}
			for record := range fetches.RecordsAll() {
				values := decoded
				if null, err := decoder.Decode(values, record.Value); err != nil {
					return err
				} else if null {
					values = nil
				}
				tallies[record.Topic].add(int64(binary.BigEndian.Uint64(record.Key)), values)
			}
		}
	}
	return nil
}

// checksum sums rows in any order.
type checksum struct {
	rows int
	sum  uint64
}

func (c checksum) String() string { return fmt.Sprintf("%d rows with checksum %x", c.rows, c.sum) }

type tally struct {
	checksum
	seed   maphash.Seed
	latest map[int64]uint64 // if only final rows count
	bytes  []byte
}

func (e expectation) newTally() *tally {
	t := &tally{seed: e.seed}
	if e.finalRows {
		t.latest = make(map[int64]uint64, e.count)
	}
	return t
}

func (t *tally) add(key int64, values row.Row) {
	t.bytes = row.Append(binary.BigEndian.AppendUint64(t.bytes[:0], uint64(key)), values)
	hash := maphash.Bytes(t.seed, t.bytes)
	if old, replaced := t.latest[key]; replaced {
		t.rows, t.sum = t.rows-1, t.sum-old
	}
	if t.rows, t.sum = t.rows+1, t.sum+hash; t.latest != nil {
		t.latest[key] = hash
	}
}
