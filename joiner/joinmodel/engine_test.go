package joinmodel_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/joinmodel"
	"github.com/brooklet-dev/brooklet/storage/broker"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// bench is an engine on a broker, and a client that writes where it is told to.
type bench struct {
	*testing.T
	options []kgo.Opt
	engine  *joiner.Engine
	client  *kgo.Client
}

func newBench(t *testing.T) bench {
	b := bench{T: t}
	kafka, err := broker.Start(broker.Config{})
	b.must(err)
	t.Cleanup(func() { b.must(kafka.Close()) })
	return benchOn(t, joiner.Config{ClientOptions: kafka.ClientOptions(), Embedded: true})
}

func benchOn(t *testing.T, config joiner.Config) bench {
	b := bench{T: t, options: slices.Clip(config.ClientOptions)}
	var err error
	b.engine, err = joiner.New(config)
	b.must(err)
	t.Cleanup(b.engine.Close)
	b.must(b.engine.Restore(t.Context()))
	b.client, err = kgo.NewClient(append(b.options, kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	b.must(err)
	t.Cleanup(b.client.Close)
	return b
}

func (b bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) exec(sql string) {
	b.Helper()
	_, err := b.engine.NewSession().Execute(b.Context(), joiner.Script{Text: sql})
	b.must(err)
}

func (b bench) declare(j joinmodel.Join) {
	b.Helper()
	b.must(j.CreateTopics(b.Context(), b.client))
	b.exec(j.Sources())
}

func (b bench) write(j joinmodel.Join, records ...joinmodel.Record) {
	b.Helper()
	encoded := make([]*kgo.Record, len(records))
	for i, r := range records {
		encoded[i] = j.Encode(r)
	}
	b.must(b.client.ProduceSync(b.Context(), encoded...).FirstErr())
}

func (b bench) expect(j joinmodel.Join, processed []joinmodel.Record) {
	b.Helper()
	b.must(b.engine.Settle(b.Context()))
	got, err := j.Read(b.Context(), b.options...)
	b.must(err)
	want := j.Run(processed)
	if diff := joinmodel.Diff(got, want); diff != "" || len(want) == 0 {
		b.Fatalf("%s%s", j.Query(), diff)
	}
}

// eachJoin runs a test on every join, on 1 and 4 partitions, with a seed that its name shows.
func eachJoin(t *testing.T, test func(bench, joinmodel.Join, *rand.Rand)) {
	for _, partitions := range []int{1, 4} {
		for seed, j := range joinmodel.Every(partitions) {
			t.Run(fmt.Sprintf("%s %s on %d partitions, seed %d", j.Type, j.Kind, partitions, seed), func(t *testing.T) {
				t.Parallel()
				b := newBench(t)
				b.declare(j)
				test(b, j, rand.New(rand.NewPCG(uint64(seed), uint64(partitions))))
			})
		}
	}
}

func TestInputsLoadedBeforeTheQueryMergeByTime(t *testing.T) {
	eachJoin(t, func(b bench, j joinmodel.Join, r *rand.Rand) {
		records := j.Generate(r, 1500, 12, joinmodel.Mess{Disorder: true, Misplaced: true})
		b.write(j, records...)
		b.exec(j.Query())
		b.expect(j, joinmodel.Merge(records))
	})
}

func TestSettledRecordsCountInTheOrderOfWriting(t *testing.T) {
	eachJoin(t, func(b bench, j joinmodel.Join, r *rand.Rand) {
		b.exec(j.Query())
		records := j.Generate(r, 200, 6, joinmodel.Mess{Disorder: true, Misplaced: true})
		for _, record := range records {
			b.write(j, record)
			b.must(b.engine.Settle(b.Context()))
		}
		b.expect(j, records)
	})
}

// The records are acknowledged one by one, in the order of their times, while the query runs.
func TestNoRaceDecidesAMatch(t *testing.T) {
	eachJoin(t, func(b bench, j joinmodel.Join, r *rand.Rand) {
		b.exec(j.Query())
		records := j.Generate(r, 300, 6, joinmodel.Mess{Misplaced: r.IntN(2) == 0})
		for _, record := range records {
			b.write(j, record)
		}
		b.expect(j, records)
	})
}

func TestATableRowIsSeenThroughADerivedTable(t *testing.T) {
	b := newBench(t)
	j := joinmodel.Join{Name: "J", Kind: joinmodel.StreamTable, Type: joinmodel.LeftJoin, OnFK: true, Partitions: 4}
	b.declare(j)
	b.exec(`
		CREATE TABLE once AS SELECT * FROM J_R;
		CREATE TABLE twice AS SELECT * FROM once;
		CREATE STREAM J AS SELECT l.fk, l.id AS l, r.id AS r FROM J_L l LEFT JOIN twice r ON l.fk = r.k;`)
	records := j.Generate(rand.New(rand.NewPCG(1, 1)), 2000, 4, joinmodel.Mess{})
	for _, record := range records {
		b.write(j, record)
	}
	b.expect(j, records)
}

// These inputs take many fetches and rounds.
func TestALargeBackfillMergesByTime(t *testing.T) {
	testenv.Slow(t)
	for _, j := range []joinmodel.Join{
		{Name: "J", Kind: joinmodel.StreamTable, Type: joinmodel.LeftJoin, OnFK: true, Chain: true, Partitions: 2},
		{Name: "J", Kind: joinmodel.TableTable, Type: joinmodel.FullJoin, Partitions: 2},
	} {
		b := newBench(t)
		b.declare(j)
		records := j.Generate(rand.New(rand.NewPCG(2, 2)), 120_000, 500, joinmodel.Mess{Disorder: true, Misplaced: true})
		b.write(j, records...)
		b.exec(j.Query())
		b.expect(j, joinmodel.Merge(records))
	}
}

// Two hot keys give far more results in one round than a task may hold.
func TestARoundWithManyResultsComesOutInOrder(t *testing.T) {
	b := newBench(t)
	j := joinmodel.Join{Name: "J", Kind: joinmodel.StreamStream, Type: joinmodel.InnerJoin, OnFK: true, Partitions: 4, Before: 9000, After: 9000, Grace: joinmodel.NoGrace}
	b.declare(j)
	records := j.Generate(rand.New(rand.NewPCG(3, 3)), 1600, 2, joinmodel.Mess{})
	b.write(j, records...)
	b.exec(j.Query())
	b.expect(j, records)
}
