package joinmodel_test

import (
	"crypto/rand"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/joinmodel"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// finalRows returns the table that some changes leave. Times are left out, since in Streams a foreign-key join's depend on a race.
func finalRows(changes []joinmodel.Result) []joinmodel.Result {
	rows := map[int]joinmodel.Result{}
	for _, change := range changes {
		change.Time = 0
		if rows[change.Key] = change; change.IDs == [3]int{joinmodel.Null, joinmodel.Null, joinmodel.Null} {
			delete(rows, change.Key)
		}
	}
	return slices.Collect(maps.Values(rows))
}

// grace outlasts the records' disorder. Streams may pad a row some time after its window has closed, so the
// order of padded rows is not compared, and a record that came after the grace period could still match there.
const grace = 1000

// Both read the same topics on Apache Kafka. Only joins whose inputs need no repartition are
// compared, apart from foreign-key joins: behind a repartition, a race decides what Streams matches.
func TestKafkaStreamsGivesTheSameResults(t *testing.T) {
	java, classpath, address := testenv.Tool(t, "java"), testenv.Classpath(t), testenv.Kafka(t)
	mark := "S" + rand.Text()[:8]
	testenv.DeleteTopicsAfter(t, mark)
	b := benchOn(t, joiner.Config{ClientOptions: []kgo.Opt{kgo.SeedBrokers(address)}, ServiceID: mark, Shared: true})
	joins := slices.DeleteFunc(joinmodel.Every(2), func(j joinmodel.Join) bool {
		// Streams no longer has the windows without a grace period that ksqlDB uses.
		return j.Chain || j.OnFK && j.Kind != joinmodel.ForeignKey || j.Grace == joinmodel.NoGrace
	})
	args := []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classpath, "testdata/Judge.java", address, mark, t.TempDir()}
	judged := func(j joinmodel.Join) joinmodel.Join { j.Name += "_JUDGED"; return j }
	for seed := range joins {
		joins[seed].Name = mark + joins[seed].Name
		joins[seed].Grace = grace
		j := joins[seed]
		b.declare(j)
		b.write(j, j.Generate(mathrand.New(mathrand.NewPCG(uint64(seed), 0)), 2000, 40, joinmodel.Mess{Disorder: true})...)
		for key := range 8 { // these close the windows of each partition
			b.write(j, joinmodel.Record{Key: key, ID: 9000 + key, FK: key, Time: 1e6, Partition: joinmodel.Home(key, j.Partitions)})
		}
		b.exec(j.Query())
		_, err := kadm.NewClient(b.client).CreateTopic(t.Context(), int32(j.Partitions), -1, nil, judged(j).Name)
		b.must(err)
		args = append(args, fmt.Sprintf("%s,%s,%s,%s,%s,%d,%d,%d", j.Kind, j.Type, j.Topic(joinmodel.Left), j.Topic(joinmodel.Right), judged(j).Name, j.Before, j.After, j.Grace))
	}
	if output, err := exec.CommandContext(t.Context(), java, args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	b.must(b.engine.Settle(t.Context()))
	for _, j := range joins {
		got, err := j.Read(t.Context(), b.options...)
		b.must(err)
		want, err := judged(j).Read(t.Context(), b.options...)
		b.must(err)
		if j.Kind == joinmodel.TableTable || j.Kind == joinmodel.ForeignKey {
			got, want = finalRows(got), finalRows(want)
		} else if j.Kind == joinmodel.StreamStream && j.Type != joinmodel.InnerJoin {
			byIDs := func(a, b joinmodel.Result) int { return slices.Compare(a.IDs[:], b.IDs[:]) }
			slices.SortFunc(got, byIDs)
			slices.SortFunc(want, byIDs)
		}
		if diff := joinmodel.Diff(got, want); diff != "" || len(want) == 0 {
			t.Errorf("%s %s: %s", j.Type, j.Kind, diff)
		}
		t.Logf("%s %s: %d rows", j.Type, j.Kind, len(want))
	}
}
