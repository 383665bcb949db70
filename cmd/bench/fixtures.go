package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/fixtures"
)

const fixtureSQL = `
CREATE STREAM orders (customer STRING KEY, item STRING) WITH (kafka_topic='orders', value_format='AVRO');
CREATE TABLE customers (id STRING PRIMARY KEY, name STRING) WITH (kafka_topic='customers', value_format='AVRO');
CREATE STREAM deliveries AS SELECT customer, item, name FROM orders JOIN customers ON customer = id;`

type delivery struct{ Item, Name string }

// joinOneRow is the body of a small test: three statements, two puts and one expectation.
func joinOneRow(f *fixtures.Fixture) {
	f.Exec(fixtureSQL)
	fixtures.Source[string, string](f, "customers").Put("c1", "Ana")
	fixtures.Source[string, string](f, "orders").Put("c1", "kettle")
	fixtures.Source[string, delivery](f, "deliveries").Expect(delivery{"kettle", "Ana"})
}

// benchFixtures times what a Go test does, in this process.
func benchFixtures(_ context.Context, o options) (err error) {
	if !o.wants("fixtures") {
		return nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			failure, ok := cause.(testFailure)
			if err = failure; !ok {
				panic(cause)
			}
		}
	}()
	var starts, firstRows, wholes []time.Duration
	for range o.scaled(200) * o.runs {
		t, began := new(benchTest), time.Now()
		f := fixtures.New(t)
		starts = append(starts, time.Since(began))
		joinOneRow(f)
		firstRows = append(firstRows, time.Since(began))
		t.end()
		wholes = append(wholes, time.Since(began))
	}
	puts, alternating := settledPuts(o.scaled(2000) * o.runs)

	table := newTable()
	defer table.Flush()
	fmt.Fprintln(table, "fixtures\tmedian\ttarget\tratio")
	for _, m := range []struct {
		name   string
		times  []time.Duration
		target time.Duration
	}{
		{"New", starts, time.Millisecond},
		{"New to a first joined row", firstRows, 25 * time.Millisecond},
		{"the whole test", wholes, 7 * time.Millisecond},
		{"a settled put through a join", puts, 500 * time.Microsecond},
		{"a put to the table, then one to the stream", alternating, 2 * 500 * time.Microsecond},
	} {
		took := median(m.times, time.Duration.Seconds)
		fmt.Fprintf(table, "  %s\t%v\t%v\t%.2f\n", m.name, took.Round(time.Microsecond), m.target, took.Seconds()/m.target.Seconds())
	}
	const targetMB = 3
	for _, m := range []struct {
		name string
		use  func(*fixtures.Fixture)
	}{{"memory when idle", func(*fixtures.Fixture) {}}, {"memory when idle after that test", joinOneRow}} {
		megabytes := idleMemory(m.use) / 1e6
		fmt.Fprintf(table, "  %s\t%.2f MB\t%d MB\t%.2f\n", m.name, megabytes, targetMB, megabytes/targetMB)
	}
	return nil
}

func settledPuts(count int) (puts, pairs []time.Duration) {
	t := new(benchTest)
	defer t.end()
	f := fixtures.New(t)
	joinOneRow(f)
	orders, customers := fixtures.Source[string, string](f, "orders"), fixtures.Source[string, string](f, "customers")
	for range count {
		began := time.Now()
		orders.Put("c1", "kettle")
		puts = append(puts, time.Since(began))
	}
	for range count / 10 {
		began := time.Now()
		customers.Put("c1", "Ana")
		orders.Put("c1", "kettle")
		pairs = append(pairs, time.Since(began))
	}
	fixtures.Source[string, delivery](f, "deliveries").Expect(slices.Repeat([]delivery{{"kettle", "Ana"}}, 1+len(puts)+len(pairs))...)
	return puts, pairs
}

// idleMemory returns the bytes of heap and stack that one fixture keeps.
func idleMemory(use func(*fixtures.Fixture)) float64 {
	const count = 50
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // pools empty at the second
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc + stats.StackInuse)
	}
	t, before := new(benchTest), inUse()
	defer t.end()
	for range count {
		use(fixtures.New(t))
	}
	return (inUse() - before) / count
}

// benchTest is the part of a test that a fixture uses. A failure panics.
type benchTest struct {
	testing.TB
	cleanups []func()
}

type testFailure string

func (f testFailure) Error() string { return string(f) }

func (t *benchTest) Helper()                           {}
func (t *benchTest) Failed() bool                      { return false }
func (t *benchTest) Skipped() bool                     { return false }
func (t *benchTest) Cleanup(f func())                  { t.cleanups = append(t.cleanups, f) }
func (t *benchTest) Error(args ...any)                 { panic(testFailure(fmt.Sprint(args...))) }
func (t *benchTest) Fatal(args ...any)                 { t.Error(args...) }
func (t *benchTest) Errorf(format string, args ...any) { t.Error(fmt.Sprintf(format, args...)) }
func (t *benchTest) Fatalf(format string, args ...any) { t.Errorf(format, args...) }

func (t *benchTest) end() {
	for _, cleanup := range slices.Backward(t.cleanups) {
		cleanup()
	}
}
