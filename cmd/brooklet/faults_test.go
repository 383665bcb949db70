//go:build unix

package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/joinmodel"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

var (
	faultCount   = flag.Int("faults", 4, "the number of faults that the instances must survive")
	faultSeed    = flag.Uint64("fault-seed", 1, "the seed of those faults, and of the records")
	faultBrokers = flag.Int("fault-brokers", 1, "the number of Kafka brokers under those faults")
)

// member is one brooklet serve, across its restarts.
type member struct {
	addr, data string
	cmd        *exec.Cmd
}

// ordeal is the instances of one service on a Kafka of their own.
type ordeal struct {
	*testing.T
	random    *rand.Rand
	kafka     *testenv.Cluster
	client    *kgo.Client
	log       *os.File
	instances []*member
	written   atomic.Int64 // records, to each join
}

func (o *ordeal) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *ordeal) add() {
	i := &member{addr: testenv.FreeAddrs(o, 1)[0], data: o.TempDir()}
	o.instances = append(o.instances, i)
	o.launch(i)
	o.Cleanup(func() { i.end(syscall.SIGKILL) })
}

func (o *ordeal) launch(i *member) {
	i.cmd = exec.Command("brooklet", "serve", "--brokers", strings.Join(o.kafka.Brokers(), ","), "--data", i.data, "--ksql-addr", i.addr,
		"--registry-addr", "off", "--console-addr", "off", "--log-level", "info", "--set", "session.timeout.ms=2000", "--state-memory", "1MiB")
	i.cmd.Stderr = o.log
	o.must(i.cmd.Start())
	o.await("the start of "+i.addr, func() bool { return i.execute("SHOW TYPES;", new(any)) == nil })
}

func (i *member) end(signal os.Signal) {
	_ = i.cmd.Process.Signal(signal) // it may have ended already
	_ = i.cmd.Wait()
}

func (i *member) execute(sql string, reply any) error {
	response, err := http.Post("http://"+i.addr+"/ksql", "application/json", strings.NewReader(fmt.Sprintf(`{"ksql":%q}`, sql)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %v: %v", response.Status, reply, err)
	}
	return nil
}

func (i *member) runs(q rest.QueryInfo) bool {
	return strings.HasSuffix(q.Instance, strings.TrimPrefix(i.addr, "127.0.0.1"))
}

func eventually(holds func() bool) bool {
	ticks, deadline := time.Tick(50*time.Millisecond), time.Now().Add(90*time.Second)
	for ; !holds(); <-ticks {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (o *ordeal) await(what string, holds func() bool) {
	o.Helper()
	if eventually(holds) {
		return
	}
	for _, i := range o.instances {
		var queries json.RawMessage
		err := i.execute("SHOW QUERIES;", &queries)
		fmt.Fprintf(o.log, "%s shows %s, %v\n", i.addr, queries, err)
		i.end(syscall.SIGQUIT) // which logs where its goroutines are
	}
	o.Fatalf("%s did not happen", what)
}

// awaitRunning returns once every query runs, and each of these instances, and no other, has some.
func (o *ordeal) awaitRunning(instances []*member) {
	o.Helper()
	o.await("a recovery", func() bool {
		var reply []rest.Queries
		o.must(instances[0].execute("SHOW QUERIES;", &reply))
		queries := reply[0].Queries
		return !slices.ContainsFunc(instances, func(i *member) bool { return !slices.ContainsFunc(queries, i.runs) }) &&
			!slices.ContainsFunc(queries, func(q rest.QueryInfo) bool {
				return q.State != "RUNNING" || q.RestoredPercent != nil || !slices.ContainsFunc(instances, func(i *member) bool { return i.runs(q) })
			})
	})
}

func (o *ordeal) others(victim *member) []*member {
	return slices.DeleteFunc(slices.Clone(o.instances), func(i *member) bool { return i == victim })
}

const brokerRestart = "broker restart"

// faults returns each kind of fault. They take the instance to harm.
func (o *ordeal) faults() map[string]func(*member) {
	return map[string]func(*member){
		"kill -9": func(i *member) {
			i.end(syscall.SIGKILL)
			o.launch(i)
		},
		"empty disk": func(i *member) {
			i.end(syscall.SIGKILL)
			i.data = o.TempDir()
			o.launch(i)
		},
		"freeze": func(i *member) {
			o.must(i.cmd.Process.Signal(syscall.SIGSTOP))
			o.awaitRunning(o.others(i))
			o.must(i.cmd.Process.Signal(syscall.SIGCONT))
		},
		"one added, one stopped": func(i *member) {
			o.add()
			o.awaitRunning(o.instances)
			i.end(syscall.SIGTERM)
			o.instances = o.others(i)
		},
		brokerRestart: func(*member) { o.kafka.Restart(o, o.random.IntN(*faultBrokers)) },
	}
}

// load writes each join's records in the order of their times, until ctx ends.
func (o *ordeal) load(ctx context.Context, joins []joinmodel.Join, records [][]joinmodel.Record) error {
	for ticks := time.Tick(4 * time.Millisecond); ctx.Err() == nil; <-ticks {
		var batch []*kgo.Record
		for i, j := range joins {
			batch = append(batch, j.Encode(records[i][o.written.Load()]))
		}
		if err := o.client.ProduceSync(o.Context(), batch...).FirstErr(); err != nil {
			return err
		}
		if o.written.Add(1) == int64(len(records[0])) {
			return fmt.Errorf("all %d records were written before the last fault", len(records[0]))
		}
	}
	return nil
}

// countsOf is the model of the aggregate: for each FK on the left side, a running count and sum of ids.
func countsOf(records []joinmodel.Record) (results []joinmodel.Result) {
	last := map[int]joinmodel.Result{}
	for _, r := range records {
		if r.Side == joinmodel.Left && r.FK != joinmodel.Null {
			before := last[r.FK].IDs
			last[r.FK] = joinmodel.Result{Key: r.FK, IDs: [3]int{before[0] + 1, before[1] + r.ID, joinmodel.Null}}
			results = append(results, last[r.FK])
		}
	}
	return withFinalSums(results)
}

// withFinalSums leaves out the times and the earlier sums, which depend on how a single input's partitions interleave.
func withFinalSums(results []joinmodel.Result) []joinmodel.Result {
	seen := map[int]bool{}
	for i, r := range slices.Backward(results) {
		if results[i].Time = 0; seen[r.Key] {
			results[i].IDs[1] = joinmodel.Null
		}
		seen[r.Key] = true
	}
	return results
}

func TestResultsStandOnceThroughFaults(t *testing.T) {
	o := &ordeal{T: t, random: rand.New(rand.NewPCG(*faultSeed, 0)), kafka: testenv.StartCluster(t, testenv.ClusterOptions{Brokers: *faultBrokers})}
	var err error
	o.log, err = os.Create(filepath.Join(t.TempDir(), "instances.log"))
	o.must(err)
	t.Cleanup(func() {
		if text, _ := os.ReadFile(o.log.Name()); t.Failed() || testing.Verbose() {
			t.Logf("the instances' log:\n%s", text)
		}
		o.log.Close()
	})
	o.client, err = kgo.NewClient(kgo.SeedBrokers(o.kafka.Brokers()...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1), kgo.MetadataMinAge(100*time.Millisecond))
	o.must(err)
	t.Cleanup(o.client.Close)
	for range 3 {
		o.add()
	}
	const partitions = 2
	joins := []joinmodel.Join{
		{Name: "LOOKUP", Kind: joinmodel.StreamTable, Type: joinmodel.LeftJoin, OnFK: true, Partitions: partitions},
		{Name: "PAIRS", Kind: joinmodel.StreamStream, Type: joinmodel.FullJoin, Before: 100, After: 450, Grace: 200, Partitions: partitions},
		{Name: "MERGED", Kind: joinmodel.TableTable, Type: joinmodel.FullJoin, Partitions: partitions},
		{Name: "REFERRED", Kind: joinmodel.ForeignKey, Type: joinmodel.LeftJoin, OnFK: true, Partitions: partitions},
	}
	counts := joinmodel.Join{Name: "COUNTS", Partitions: partitions}
	for _, j := range append(joins, counts) { // a table's own topic would be compacted, and lose results that are to be compared
		_, err := kadm.NewClient(o.client).CreateTopic(t.Context(), partitions, -1, nil, j.Name)
		o.must(err)
	}
	var records [][]joinmodel.Record
	for i, j := range joins {
		o.must(j.CreateTopics(t.Context(), o.client))
		o.must(o.instances[i%3].execute(j.Sources()+j.Query(), new(any)))
		records = append(records, j.Generate(o.random, 10_000**faultCount, 200, joinmodel.Mess{Misplaced: true}))
		for n, now := 0, time.Now().UnixMilli(); n < len(records[i]); n++ {
			records[i][n].Time += now // or Kafka would start a segment at each commit, whose marker has the present time
		}
	}
	o.must(o.instances[1].execute(`SET 'auto.offset.reset'='earliest';
		CREATE TABLE counts AS SELECT fk, COUNT(*) AS l, SUM(id) AS r FROM LOOKUP_L GROUP BY fk;`, new(any)))

	loading, stop := context.WithCancel(t.Context())
	defer stop()
	loaded := make(chan error, 1)
	go func() { loaded <- o.load(loading, joins, records) }()
	faults := o.faults()
	var due []string
	laps := 0
	for n := range *faultCount {
		if n == 0 || o.random.IntN(3) > 0 { // the other faults strike during a recovery
			o.awaitRunning(o.instances)
		}
		target := o.written.Load() + 20 + o.random.Int64N(100)
		o.await("more load", func() bool { return o.written.Load() >= target || len(loaded) > 0 })
		if len(due) == 0 {
			due = slices.Sorted(maps.Keys(faults))
			// Every third lap restarts a broker. The first, which CI runs, does not: Kafka itself can then lose a commit.
			if laps++; laps%3 != 2 {
				due = slices.DeleteFunc(due, func(name string) bool { return name == brokerRestart })
			}
			o.random.Shuffle(len(due), func(a, b int) { due[a], due[b] = due[b], due[a] })
		}
		victim := o.instances[o.random.IntN(len(o.instances))]
		fmt.Fprintf(o.log, "%s fault %d, after %d records: %s, %s\n", time.Now().Format(time.TimeOnly), n+1, o.written.Load(), due[0], victim.addr)
		faults[due[0]](victim)
		due = due[1:]
	}
	o.awaitRunning(o.instances)
	stop()
	o.must(<-loaded)

	want := map[joinmodel.Join][]joinmodel.Result{counts: countsOf(records[0][:o.written.Load()])}
	for i, j := range joins {
		want[j] = j.Run(records[i][:o.written.Load()])
	}
	read := func(j joinmodel.Join) []joinmodel.Result {
		got, err := j.Read(t.Context(), kgo.SeedBrokers(o.kafka.Brokers()...))
		if o.must(err); j == counts {
			return withFinalSums(got)
		}
		return got
	}
	for j := range want {
		eventually(func() bool { return len(read(j)) >= len(want[j]) }) // the comparison tells what is missing
	}
	for _, i := range o.instances {
		i.end(syscall.SIGTERM) // so that no result can follow the comparison
	}
	for j := range want {
		if diff := joinmodel.Diff(read(j), want[j]); diff != "" {
			t.Errorf("%s: %s", j.Name, diff)
		}
		t.Logf("%s: %d results of %d records", j.Name, len(want[j]), o.written.Load())
	}
}
