// Package demo makes up a shop's traffic for a join to work on.
//
// Each scenario has one planted problem. The same seed gives the same records, apart from their times.
package demo

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

const (
	partitions = 3
	// tick is the shortest pause between writes. At a higher rate, orders go in batches.
	tick     = 5 * time.Millisecond
	maxBatch = 5000
)

// record is a key and a value for a stream or table, both as JSON.
type record struct {
	source, key, value string
	at                 time.Time
	// raw writes the value's JSON as it is, whatever the source's format.
	raw bool
	// place, if set, chooses the partition in place of Java's partitioner.
	place func(key []byte) int32
}

// Feed writes one scenario's records.
type Feed struct {
	engine   *joiner.Engine
	scenario Scenario
	shop     *shop
	sources  map[string]source
}

type source struct {
	topic      string
	key, value *serde.Converter
}

// Start runs a scenario's SQL, and writes the customers that the shop opens with.
func Start(ctx context.Context, engine *joiner.Engine, scenario Scenario, seed uint64) (*Feed, error) {
	script := joiner.Script{Text: "SET 'auto.offset.reset' = 'earliest';" + scenario.sources + scenario.Join}
	if _, err := engine.NewSession().Execute(ctx, script); err != nil {
		return nil, err
	}
	f := &Feed{engine: engine, scenario: scenario, shop: newShop(seed), sources: map[string]source{}}
	for _, s := range engine.Sources() {
		f.sources[s.Name] = source{s.Topic, engine.Codecs().NewConverter(s.Key, false), engine.Codecs().NewConverter(s.Value, false)}
	}
	if scenario.open != nil {
		scenario.open(f.shop)
	}
	return f, f.write(ctx)
}

// Run writes this many orders a second, the first at once, until ctx ends or they give this many
// joined rows. It writes no more than that, so that which rows they are does not depend on timing.
func (f *Feed) Run(ctx context.Context, rate float64, rows int) error {
	start := time.Now()
	ticker := time.NewTicker(max(time.Duration(float64(time.Second)/rate), tick))
	defer ticker.Stop()
	for written := 0; ; {
		f.shop.now = time.Now()
		due := min(1+int(f.shop.now.Sub(start).Seconds()*rate), written+maxBatch)
		for ; written < due && written-f.shop.lost < rows; written++ {
			f.scenario.step(f.shop)
		}
		if err := f.write(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		if written-f.shop.lost == rows {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

// write sends what the shop has made: orders first, so that what is meant to come after one does.
func (f *Feed) write(ctx context.Context) error {
	for _, name := range []string{orders, customers, payments} {
		var batch []*kgo.Record
		spread := partitions
		for _, r := range f.shop.outbox {
			if r.source != name {
				continue
			}
			encoded, err := f.sources[name].encode(ctx, r)
			if err != nil {
				return fmt.Errorf("encode %s for %s: %w", r.value, name, err)
			}
			if batch = append(batch, encoded); r.place != nil {
				spread = 0
			}
		}
		if len(batch) == 0 {
			continue
		}
		if err := f.engine.Produce(ctx, f.sources[name].topic, spread, batch...); err != nil {
			return err
		}
	}
	f.shop.outbox = f.shop.outbox[:0]
	return nil
}

func (s source) encode(ctx context.Context, r record) (encoded *kgo.Record, err error) {
	encoded = &kgo.Record{Value: []byte(r.value), Timestamp: r.at}
	if encoded.Key, err = s.key.FromJSON(ctx, []byte(r.key)); err != nil {
		return nil, err
	}
	if r.place != nil {
		encoded.Partition = r.place(encoded.Key)
	}
	if !r.raw {
		encoded.Value, err = s.value.FromJSON(ctx, encoded.Value)
	}
	return encoded, err
}
