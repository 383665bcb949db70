package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const stateMemory = 256 << 20

// benchState checks that state stays within bounds. It takes a quarter of an hour, so -only must ask for it.
func benchState(ctx context.Context, o options) error {
	for _, check := range []struct {
		name string
		run  func(*stateRun, context.Context) error
	}{{"state/table", (*stateRun).largeTable}, {"state/window", (*stateRun).longWindow}} {
		if !strings.HasPrefix(o.only.String(), "state") || !o.wants(check.name) {
			continue
		}
		_, err := inFolder(func(data string) (measurement, error) {
			r, err := startStateRun(ctx, o, data)
			if err != nil {
				return measurement{}, err
			}
			defer r.topics.client.Close()
			defer r.server.kill()
			return measurement{}, check.run(r, ctx)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", check.name, err)
		}
	}
	return nil
}

// stateRun is a server with a data directory, which reports each garbage collection.
type stateRun struct {
	options
	data   string
	server *server
	topics *topics
}

func startStateRun(ctx context.Context, o options, data string) (r *stateRun, err error) {
	broker, err := freeAddress()
	if err = cmp.Or(err, os.Setenv("GODEBUG", "gctrace=1")); err != nil {
		return nil, err
	}
	defer os.Unsetenv("GODEBUG")
	r = &stateRun{options: o, data: data}
	if r.server, err = startServer(ctx, o.binary, "--data", data, "--kafka-addr", broker, "--state-memory", strconv.Itoa(stateMemory)); err != nil {
		return nil, err
	}
	if r.topics, err = connect(broker, serde.New(nil)); err != nil {
		r.server.kill()
	}
	return r, err
}

// start declares two empty topics, and joins them into the topic "out".
func (r *stateRun) start(ctx context.Context, left, right dataset, query string) error {
	if err := r.topics.create(ctx, left.name, right.name); err != nil {
		return err
	}
	return r.server.execute(left.declare(left.name, serde.JSON) + right.declare(right.name, serde.JSON) +
		"CREATE STREAM result WITH (kafka_topic='out') AS " + query + ";")
}

// loadLimit is how long a query may take to read a table, during which it writes nothing.
const loadLimit = 30 * time.Minute

func (r *stateRun) verify(ctx context.Context, want dataset) error {
	loading, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	first, err := kgo.NewClient(kgo.SeedBrokers(r.topics.broker), kgo.ConsumeTopics("out"))
	if err != nil {
		return err
	}
	err = first.PollRecords(loading, 1).Err()
	if first.Close(); err != nil {
		return cmp.Or(r.server.check(), fmt.Errorf("there is no result: %w", err))
	}
	if _, err := r.topics.rate(ctx, want.count, r.server.process, "out"); err != nil {
		return err
	}
	return r.topics.check(ctx, expect(want), serde.JSON, "out")
}

// largeTable joins a stream with random rows of a table that is many times the budget.
func (r *stateRun) largeTable(ctx context.Context) error {
	rows := r.scaled(20_000_000)
	key := func(i int) int64 { return int64(uint64(i) * 0x9E3779B97F4A7C15) }
	name := func(i int) row.Value { return row.NewString(fmt.Sprintf("customer %d of the northern district", i)) }
	customers := dataset{name: "customers", table: true, count: rows, columns: []row.Field{field("NAME", row.String)},
		record: func(i int) (int64, int64, row.Row) { return key(i), epoch - 1, row.Row{name(i)} }}
	orders := dataset{name: "orders", count: rows / 20, columns: []row.Field{field("ID", row.BigInt)},
		record: func(i int) (int64, int64, row.Row) {
			return key(scatter(i, rows)), epoch, row.Row{row.NewBigInt(int64(i))}
		}}
	want := dataset{count: orders.count, columns: slices.Concat(orders.columns, customers.columns),
		record: func(i int) (int64, int64, row.Row) {
			return key(scatter(i, rows)), epoch, row.Row{row.NewBigInt(int64(i)), name(scatter(i, rows))}
		}}
	err := r.start(ctx, orders, customers, "SELECT o.k, id, name FROM orders o JOIN customers c ON o.k = c.k")
	for _, input := range []dataset{customers, orders} {
		if err == nil {
			err = r.topics.write(ctx, input, serde.JSON, 0, input.count, input.name)
		}
	}
	if err == nil {
		err = r.verify(ctx, want)
	}
	if err != nil {
		return err
	}
	cpu, peak := r.server.kill(), 0
	for _, c := range r.collections() {
		peak = max(peak, c.peak)
	}
	fmt.Printf("state/table: %d rows, %d lookups, all right; peak heap %d MiB, state file %d MiB, CPU %.0f s\n", rows, want.count, peak, r.bytesOf("queries")>>20, cpu.Seconds())
	if peak == 0 || peak<<20 > 2*stateMemory {
		return errors.New("the heap was not under twice the budget")
	}
	return nil
}

// longWindow joins two repartitioned streams for ten minutes, and compares the last third with the middle one.
func (r *stateRun) longWindow(ctx context.Context) error {
	const perSecond, parts = 2000, 3
	seconds := r.scaled(600)
	side := func(name string) dataset {
		return dataset{name: name, count: seconds * perSecond, columns: []row.Field{field("ID", row.BigInt), field("NOTE", row.String)},
			record: func(i int) (int64, int64, row.Row) {
				return int64(scatter(i, 1000)), epoch + int64(i*1000/perSecond), row.Row{row.NewBigInt(int64(i)), row.NewString(fmt.Sprintf("%s %060d", name, i))}
			}}
	}
	orders, payments := side("orders"), side("payments")
	err := r.start(ctx, orders, payments, "SELECT o.id, o.note AS note, p.note AS paid FROM orders o JOIN payments p WITHIN 20 SECONDS GRACE PERIOD 10 SECONDS ON o.id = p.id")
	var heap, files, between [parts]int
	tick := time.Tick(time.Second)
	for second := 0; second < seconds && err == nil; second++ {
		for _, input := range []dataset{orders, payments} {
			err = cmp.Or(err, r.topics.write(ctx, input, serde.JSON, second*perSecond, (second+1)*perSecond, input.name))
		}
		<-tick
		part := second * parts / seconds
		files[part], between[part] = max(files[part], r.bytesOf("queries")>>20), max(between[part], r.bytesOf("repartition")>>20)
	}
	if err == nil {
		err = r.verify(ctx, dataset{count: orders.count, columns: []row.Field{field("NOTE", row.String), field("PAID", row.String)},
			record: func(i int) (int64, int64, row.Row) {
				_, _, order := orders.record(i)
				_, _, payment := payments.record(i)
				return int64(i), 0, row.Row{order[1], payment[1]}
			}})
	}
	if err != nil {
		return err
	}
	r.server.kill()
	for _, c := range r.collections() {
		if part := c.second * parts / seconds; part < parts {
			heap[part] = max(heap[part], c.live)
		}
	}
	fmt.Printf("state/window: %d s, %d results, all right; most MiB in each third: live heap %v, state file %v, repartition topics %v\n", seconds, orders.count, heap, files, between)
	for _, sizes := range [][parts]int{heap, files, between} {
		if sizes[2] > sizes[1]*5/4 {
			return errors.New("something grew by more than a quarter in the last third")
		}
	}
	return nil
}

// collection is a garbage collection: its time, and the MiB of heap at its end and that it kept.
type collection struct{ second, peak, live int }

// collections may be called once the server has ended.
func (r *stateRun) collections() (all []collection) {
	for _, match := range regexp.MustCompile(`gc \d+ @(\d+).* \d+->(\d+)->(\d+) MB`).FindAllStringSubmatch(r.server.output.String(), -1) {
		var c collection
		for i, number := range []*int{&c.second, &c.peak, &c.live} {
			*number, _ = strconv.Atoi(match[i+1])
		}
		all = append(all, c)
	}
	return all
}

// bytesOf sums the files of the data directory whose paths hold a word.
func (r *stateRun) bytesOf(word string) (total int) {
	_ = filepath.Walk(r.data, func(path string, info fs.FileInfo, err error) error { // files come and go meanwhile
		if err == nil && strings.Contains(path, word) {
			total += int(info.Size())
		}
		return nil
	})
	return total
}
