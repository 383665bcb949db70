package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// benchServer times the binary as a whole: its start, its latency, its idling and its pull queries.
func benchServer(ctx context.Context, o options) error {
	table := newTable()
	defer table.Flush()
	for _, m := range []struct {
		name string
		run  func(context.Context, options, io.Writer) error
	}{{"start", timeStart}, {"latency", timeLatency}, {"idle", watchIdle}, {"pull", timePulls}} {
		if name := "server/" + m.name; o.wants(name) {
			fmt.Fprintf(table, "%s\t", name)
			if err := m.run(ctx, o, table); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	return nil
}

func timeStart(ctx context.Context, o options, out io.Writer) error {
	var times []time.Duration
	for range 21 {
		demo := exec.CommandContext(ctx, o.binary, "demo", "--rows", "1", "--output", "json")
		rows, err := demo.StdoutPipe()
		began := time.Now()
		if err = cmp.Or(err, demo.Start()); err != nil {
			return err
		}
		first, err := bufio.NewReader(rows).ReadString('\n')
		times = append(times, time.Since(began))
		if err = cmp.Or(err, demo.Wait()); err != nil || !strings.Contains(first, "NAME") {
			return fmt.Errorf("the demo printed %q: %v", first, err)
		}
	}
	fmt.Fprintf(out, "%v to a first joined row\n", median(times, time.Duration.Seconds).Round(100*time.Microsecond))
	return nil
}

const serverSQL = `SET 'auto.offset.reset'='earliest';
	CREATE STREAM orders (k BIGINT KEY, n BIGINT) WITH (kafka_topic='orders', value_format='JSON', partitions=4);
	CREATE TABLE customers (k BIGINT PRIMARY KEY, name STRING) WITH (kafka_topic='customers', value_format='JSON', partitions=4);`

const serverCustomers = 1000

// withShop runs a server that has customers, and then some SQL.
func withShop(ctx context.Context, o options, sql string, use func(s *server, broker string) error) error {
	broker, err := freeAddress()
	if err != nil {
		return err
	}
	s, err := startServer(ctx, o.binary, "--ephemeral", "--kafka-addr", broker)
	if err != nil {
		return err
	}
	defer s.kill()
	var inserts strings.Builder
	for k := range serverCustomers {
		fmt.Fprintf(&inserts, "INSERT INTO customers (rowtime, k, name) VALUES (1, %d, 'customer %[1]d');", k)
	}
	if err := s.execute(serverSQL + inserts.String() + sql); err != nil {
		return err
	}
	return use(s, broker)
}

func joinAs(name string) string {
	return fmt.Sprintf("CREATE STREAM %s AS SELECT o.k, n, name FROM orders o JOIN customers c ON o.k = c.k;", name)
}

// timeLatency sends 10,000 orders a second, each with the time in a header, which its joined row keeps.
func timeLatency(ctx context.Context, o options, out io.Writer) error {
	return withShop(ctx, o, joinAs("joined"), func(_ *server, broker string) error {
		client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics("JOINED"), kgo.DefaultProduceTopic("orders"),
			kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.ProducerBatchCompression(kgo.NoCompression()))
		if err != nil {
			return err
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		const warmUp, count, interval = 5000, 55_000, 100 * time.Microsecond
		began := time.Now()
		go func() {
			for sent := 0; sent < count && ctx.Err() == nil; time.Sleep(interval) {
				for ; sent < min(count, int(time.Since(began)/interval)); sent++ {
					client.Produce(ctx, &kgo.Record{
						Key: binary.BigEndian.AppendUint64(nil, uint64(scatter(sent, serverCustomers))), Value: []byte(`{"n":1}`),
						Headers: []kgo.RecordHeader{{Key: "sent", Value: binary.BigEndian.AppendUint64(nil, uint64(time.Since(began)))}},
					}, nil)
				}
			}
		}()
		var waits []time.Duration
		for len(waits) < count {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				return fmt.Errorf("after %d of %d rows: %w", len(waits), count, err)
			}
			for record := range fetches.RecordsAll() {
				waits = append(waits, time.Since(began)-time.Duration(binary.BigEndian.Uint64(record.Headers[0].Value)))
			}
		}
		waits = slices.Sorted(slices.Values(waits[warmUp:]))
		fmt.Fprintf(out, "%v at the median, %v at the 99th percentile\n", waits[len(waits)/2].Round(10*time.Microsecond), waits[len(waits)*99/100].Round(10*time.Microsecond))
		return nil
	})
}

// watchIdle reads Linux's account of the process.
func watchIdle(ctx context.Context, o options, out io.Writer) error {
	sql := ""
	for i := range 10 {
		sql += joinAs(fmt.Sprint("joined", i))
	}
	return withShop(ctx, o, sql, func(s *server, _ string) error {
		const span = 10 * time.Second
		time.Sleep(time.Second)
		before := s.cpuTime()
		time.Sleep(span)
		fmt.Fprintf(out, "%.2f%% of a core, and %d MB (%d at the peak), with ten joins\n",
			100*(s.cpuTime()-before).Seconds()/span.Seconds(), s.memory("VmRSS")/1e6, s.peakMemory()/1e6)
		return nil
	})
}

func timePulls(ctx context.Context, o options, out io.Writer) error {
	return withShop(ctx, o, "CREATE TABLE named AS SELECT * FROM customers;", func(s *server, _ string) error {
		rates, err := beside(ctx, o, strings.TrimPrefix(s.url, "http://"), func(n int) exchange {
			k := scatter(n, serverCustomers)
			return newExchange("POST", "/query", fmt.Appendf(nil, `{"ksql":"SELECT name FROM named WHERE k = %d;"}`, k), fmt.Sprint("customer ", k))
		})
		fmt.Fprintf(out, "%.0f a second by key, %.0f%% of a bare handler\n", rates.ours, 100*rates.ratio())
		return err
	})
}
