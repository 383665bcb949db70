package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// restoreBench is a stream-table join whose state is one large table.
type restoreBench struct {
	options
	*topics
	mark      string
	customers dataset
	lookups   int // stream records so far
}

// benchRestore times an instance from its start until a look-up in its state has a committed, correct result.
func benchRestore(ctx context.Context, o options) error {
	if !o.wants("restore") || o.kafka == "" {
		return nil
	}
	fmt.Fprintln(os.Stderr, "measuring restore")
	t, err := connect(o.kafka, serde.New(nil))
	if err != nil {
		return err
	}
	defer t.client.Close()
	b := &restoreBench{options: o, topics: t, mark: fmt.Sprintf("bench%d", time.Now().UnixNano())}
	defer t.deleteAll(b.mark)
	b.customers = dataset{
		name: "customers", table: true, count: o.scaled(3_000_000), columns: []row.Field{field("ADDRESS", row.String)},
		record: func(i int) (int64, int64, row.Row) {
			return int64(i), epoch, row.Row{row.NewString(fmt.Sprintf("%0100d", scatter(i, 1<<30)))}
		},
	}
	if err := t.fill(ctx, b.mark+"-customers", b.customers, serde.JSON); err != nil {
		return err
	}
	if err := t.create(ctx, b.mark+"-orders"); err != nil {
		return err
	}
	_, err = inFolder(func(folder string) (measurement, error) { return measurement{}, b.run(ctx, folder) })
	return err
}

func (b *restoreBench) run(ctx context.Context, folder string) error {
	orders := dataset{name: "orders", columns: []row.Field{field("ID", row.BigInt)}}
	sql := "SET 'auto.offset.reset'='earliest';" + b.customers.declare(b.mark+"-customers", serde.JSON) + orders.declare(b.mark+"-orders", serde.JSON) +
		fmt.Sprintf("CREATE STREAM sent WITH (kafka_topic='%s-sent') AS SELECT o.k, address FROM orders o JOIN customers c ON o.k = c.k;", b.mark)
	built, err := b.timeStart(ctx, filepath.Join(folder, "first"), sql)
	if err != nil {
		return err
	}
	var fromChangelog, fromFile []time.Duration
	for run := range b.runs {
		for _, times := range []*[]time.Duration{&fromChangelog, &fromFile} { // the first start fills the folder
			took, err := b.timeStart(ctx, filepath.Join(folder, fmt.Sprint(run)), "")
			if *times = append(*times, took); err != nil {
				return err
			}
		}
	}
	table := newTable()
	fmt.Fprintf(table, "restore: %d rows of 108 bytes\ttime\trows/s\tMB/s\tagainst the first build\n", b.customers.count)
	for i, took := range []time.Duration{built, median(fromChangelog, time.Duration.Seconds), median(fromFile, time.Duration.Seconds)} {
		rate := float64(b.customers.count) / took.Seconds()
		fmt.Fprintf(table, "%s\t%.2f s\t%.0fk\t%.0f\t%.1f×\n", []string{"built from the input", "from the changelog", "from the local file"}[i],
			took.Seconds(), rate/1e3, rate*108/1e6, built.Seconds()/took.Seconds())
	}
	return table.Flush()
}

func (b *restoreBench) timeStart(ctx context.Context, data, sql string) (time.Duration, error) {
	const perStart = 1000
	sent := dataset{count: b.lookups + perStart, columns: b.customers.columns, record: func(i int) (int64, int64, row.Row) {
		return b.customers.record(scatter(i, b.customers.count))
	}}
	var orders []*kgo.Record
	for ; b.lookups < sent.count; b.lookups++ {
		key, _, _ := sent.record(b.lookups)
		orders = append(orders, &kgo.Record{Topic: b.mark + "-orders", Key: binary.BigEndian.AppendUint64(nil, uint64(key)), Value: []byte("{}")})
	}
	if err := b.client.ProduceSync(ctx, orders...).FirstErr(); err != nil {
		return 0, err
	}
	began := time.Now()
	s, err := startServer(ctx, b.binary, "--brokers", b.kafka, "--data", data, "--service-id", b.mark)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	if sql != "" {
		if err := s.execute(sql); err != nil {
			return 0, err
		}
	}
	if _, err := b.rate(ctx, sent.count, s.process, b.mark+"-sent"); err != nil { // it waits longer than check
		return 0, err
	}
	err = b.check(ctx, expect(sent), serde.JSON, b.mark+"-sent")
	return time.Since(began), err
}
