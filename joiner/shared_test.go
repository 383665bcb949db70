package joiner_test

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// service starts the instances of one service. Topics that its tests name begin with ${p}.
type service struct {
	*testing.T
	id      string
	options []kgo.Opt
}

// onEachBroker runs a test on the embedded broker, which stands in for a cluster, and on Apache Kafka.
func onEachBroker(t *testing.T, test func(service)) {
	t.Parallel()
	id := func() string { return "S" + rand.Text()[:8] }
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		b := must(broker.Start(broker.Config{}))
		t.Cleanup(func() { b.Close() })
		test(service{t, id(), b.ClientOptions()})
	})
	t.Run("Apache Kafka", func(t *testing.T) {
		t.Parallel()
		s := service{t, id(), []kgo.Opt{kgo.SeedBrokers(testenv.Kafka(t))}}
		testenv.DeleteTopicsAfter(t, s.id)
		test(s)
	})
}

func (s service) dir() *storage.Dir {
	dir := must(storage.Open(s.TempDir()))
	s.Cleanup(func() { dir.Close() })
	return dir
}

func (s service) start(name string, dir *storage.Dir) *harness {
	return s.startWith(joiner.Config{Shared: true, Instance: name, Dir: dir})
}

func (s service) startWith(config joiner.Config) *harness {
	config.ClientOptions, config.ServiceID = s.options, s.id
	config.Properties = map[string]string{"auto.offset.reset": "earliest", "ksql.output.topic.name.prefix": s.id}
	engine := must(joiner.New(config))
	s.Cleanup(engine.Close)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	s.Cleanup(cancel)
	if err := engine.Restore(ctx); err != nil {
		s.Fatal(err)
	}
	h := &harness{TB: s.T, Engine: engine, ctx: ctx, session: engine.NewSession(), config: config}
	h.exec("DEFINE p = '" + s.id + "';")
	h.settle()
	return h
}

// internalTopics returns the service's own topics, apart from its commands and reports.
func (s service) internalTopics(h *harness) []string {
	return slices.DeleteFunc(must(h.admin().ListTopics(kadm.WithAuthorizedOps(context.Background()))).Names(), func(name string) bool {
		rest, own := strings.CutPrefix(name, "_brooklet-"+s.id)
		return !own || strings.HasPrefix(rest, "-")
	})
}

// eventually waits for what another instance or the brokers bring about.
func (h *harness) eventually(what string, holds func() bool) {
	h.Helper()
	for ticks := time.Tick(10 * time.Millisecond); !holds(); <-ticks {
		if h.ctx.Err() != nil {
			h.Fatalf("%s did not happen; the queries are %+v", what, h.places())
		}
	}
}

func (h *harness) places() (places []string) {
	for _, q := range h.Queries() {
		if q.Restoring {
			q.State = "RESTORING"
		}
		places = append(places, q.State+" on "+q.Instance)
	}
	return places
}

func (h *harness) awaitPlaces(want ...string) {
	h.Helper()
	h.eventually(fmt.Sprint("the placement ", want), func() bool { return slices.Equal(h.places(), want) })
}

func (h *harness) awaitRows(sql string, want ...string) {
	h.Helper()
	h.eventually(fmt.Sprint(sql, want), func() bool { return slices.Equal(slices.Sorted(slices.Values(h.read(h.open(sql), -1))), want) })
}

const (
	sharedOrders = `CREATE STREAM orders (id INT KEY, shop STRING, total INT) WITH (kafka_topic='${p}orders', value_format='JSON', partitions=2);`
	sharedSums   = `CREATE TABLE sums AS SELECT shop, SUM(total) AS total FROM orders GROUP BY shop;`
	sharedCopy   = `CREATE STREAM copy AS SELECT * FROM orders;`
)

func TestAQueryResumesFromKafkaWhateverTheLocalFileHolds(t *testing.T) {
	onEachBroker(t, func(s service) {
		first := s.dir()
		h := s.start("a", first)
		h.exec(sharedOrders + sharedSums + sharedCopy)
		var copies []string
		// A current file, no file, an empty directory, a file that has fallen behind, and a damaged one.
		for i, dir := range []*storage.Dir{first, nil, s.dir(), first, first, nil} {
			h.exec(fmt.Sprintf("INSERT INTO orders VALUES (%d, 'x', 10);", i))
			copies = append(copies, fmt.Sprint(i, "|x|10"))
			h.settle()
			h.wantRows("SELECT * FROM sums;", fmt.Sprint("x|", 10*(i+1)))
			if h.Close(); i == 4 {
				files := must(filepath.Glob(filepath.Join(first.Path(), "queries", "*.db")))
				equal(s, len(files), 2)
				for _, file := range files {
					equal(s, os.WriteFile(file, []byte(strings.Repeat("damage", 9000)), 0o600), nil)
				}
			}
			h = s.start("a", dir)
		}
		h.wantRows("SELECT * FROM copy;", copies...)
	})
}

func TestInstancesShareQueriesAndEachAnswersForAll(t *testing.T) {
	onEachBroker(t, func(s service) {
		a := s.start("a", s.dir())
		a.exec(sharedOrders + sharedSums + sharedCopy + "INSERT INTO orders VALUES (1, 'x', 1);")
		b := s.start("b", s.dir())
		a.awaitPlaces("RUNNING on a", "RUNNING on b")
		b.awaitPlaces("RUNNING on a", "RUNNING on b")
		b.exec("INSERT INTO orders VALUES (2, 'x', 2);")
		b.awaitRows("SELECT * FROM sums;", "x|3")
		a.awaitRows("SELECT id FROM copy;", "1", "2")

		a.exec("PAUSE CSAS_COPY_1;")
		b.awaitPlaces("RUNNING on a", "PAUSED on b")
		a.exec("CREATE OR REPLACE STREAM copy AS SELECT * FROM orders WHERE total > 3; RESUME CSAS_COPY_1;")
		a.exec("INSERT INTO orders VALUES (3, 'x', 3); INSERT INTO orders VALUES (4, 'x', 4);")
		a.awaitRows("SELECT id FROM copy;", "1", "2", "4")

		a.Close()
		b.awaitPlaces("RUNNING on b", "RUNNING on b")
		b.exec("INSERT INTO orders VALUES (5, 'x', 5);")
		b.awaitRows("SELECT * FROM sums;", "x|15")

		equal(s, len(s.internalTopics(b)), 3) // two changelogs and a repartition
		b.exec("DROP TABLE sums DELETE TOPIC; TERMINATE ALL;")
		b.eventually("the deletion of the internal topics", func() bool { return len(s.internalTopics(b)) == 0 })
	})
}

func TestAJoinRunsWhereItsFeedersDo(t *testing.T) {
	onEachBroker(t, func(s service) {
		a, b := s.start("a", nil), s.start("b", nil)
		a.exec(sharedOrders + sharedSums + sharedCopy)
		a.awaitPlaces("RUNNING on a", "RUNNING on b")
		b.exec(`CREATE STREAM visits (shop STRING KEY, n INT) WITH (kafka_topic='${p}visits', value_format='JSON', partitions=2);
			CREATE STREAM seen AS SELECT v.shop, n, total FROM visits v LEFT JOIN sums s ON v.shop = s.shop;`)
		b.awaitPlaces("RUNNING on a", "RUNNING on b", "RUNNING on a")
		var want []string
		for i := 1; i <= 30; i++ {
			b.exec(fmt.Sprintf("INSERT INTO orders VALUES (1, 'x', 1); INSERT INTO visits VALUES ('x', %d);", i))
			if want = append(want, fmt.Sprint(i, "|", i)); i == 15 {
				a.Close()
			}
		}
		b.awaitPlaces("RUNNING on b", "RUNNING on b", "RUNNING on b")
		b.settle()
		b.wantRows("SELECT n, total FROM seen;", want...)
	})
}

func TestOfTwoStatementsThatClashOneWins(t *testing.T) {
	onEachBroker(t, func(s service) {
		instances := []*harness{s.start("a", nil), s.start("b", nil)}
		const names = 5
		var won [2][names]bool
		var racing sync.WaitGroup
		for i, h := range instances {
			racing.Go(func() {
				for n := range names {
					_, err := h.session.Execute(h.ctx, joiner.Script{Text: fmt.Sprintf(
						"CREATE STREAM s%d (c%d INT) WITH (kafka_topic='${p}%[1]d', value_format='JSON', partitions=1);", n, i)})
					if won[i][n] = err == nil; err != nil && !strings.Contains(err.Error(), "there is already a stream") {
						s.Error(err)
					}
					if _, err := h.session.Execute(h.ctx, joiner.Script{Text: fmt.Sprintf("CREATE TYPE t%d_%d AS INT;", i, n)}); err != nil {
						s.Error(err)
					}
				}
			})
		}
		racing.Wait()
		for _, h := range append(instances, s.start("c", nil)) {
			h.exec("DROP TYPE IF EXISTS none;")
			equal(s, len(h.exec("SHOW TYPES;").(joiner.TypeList).Types), 2*names)
			for n := range names {
				source, _ := h.Source(fmt.Sprint("S", n))
				equal(s, [2]bool{won[0][n], won[1][n]}, [2]bool{source.Columns[0].Name == "C0", source.Columns[0].Name == "C1"})
			}
		}
	})
}

func TestInstancesThatStartTogetherRunAFileOnce(t *testing.T) {
	onEachBroker(t, func(s service) {
		instances := []*harness{s.start("a", nil), s.start("b", nil), s.start("c", nil)}
		file := joiner.Script{Text: sharedOrders + "INSERT INTO orders VALUES (1, 'x', 1);" + sharedCopy + "INSERT INTO orders VALUES (2, 'x', 1);"}
		var starting sync.WaitGroup
		for _, h := range instances {
			starting.Go(func() {
				_, err := h.session.ApplyOnce(h.ctx, "start.sql", file)
				equal(s, fmt.Sprint(err, len(h.Queries())), "<nil> 1")
			})
		}
		starting.Wait()
		instances[0].wantRows("SELECT id FROM orders;", "1", "2")
	})
}

func TestALongChangelogIsCutToASnapshot(t *testing.T) {
	testenv.Slow(t)
	onEachBroker(t, func(s service) {
		stale := s.dir()
		h := s.start("a", stale)
		h.exec(sharedOrders + `CREATE TABLE sizes AS SELECT id, COUNT(*) AS n, LEN(LATEST_BY_OFFSET(shop)) AS bytes FROM orders GROUP BY id;
			INSERT INTO orders VALUES (0, 'only before the snapshot', 0);`)
		h.settle()
		h.Close()

		h = s.start("a", nil)
		admin, changelog, count := h.admin(), s.internalTopics(h)[0], 0
		insert := func() {
			h.exec("INSERT INTO orders VALUES (1, '" + strings.Repeat("x", 900_000) + "', 0);")
			count++
			h.settle()
		}
		for must(admin.ListStartOffsets(h.ctx, changelog))[changelog][0].Offset == 0 {
			insert()
		}
		for i, dir := range []*storage.Dir{stale, nil} {
			h.Close()
			h = s.start("a", dir)
			h.exec("INSERT INTO orders VALUES (0, 'four', 0);")
			insert()
			h.wantRows("SELECT * FROM sizes;", fmt.Sprint("0|", i+2, "|4"), fmt.Sprint("1|", count, "|900000"))
		}
	})
}

func TestAFileThatWasLeftAloneDuringABacklogGetsAllTheState(t *testing.T) {
	testenv.Slow(t)
	onEachBroker(t, func(s service) {
		const keys = 50_000
		dir := s.dir()
		h := s.start("a", dir)
		h.exec(sharedOrders + "CREATE TABLE sizes AS SELECT id, COUNT(*) AS n, LEN(LATEST_BY_OFFSET(LPAD(shop, 1000, 'x'))) AS bytes FROM orders GROUP BY id; PAUSE ALL;")
		records := make([]*kgo.Record, keys)
		for i := range records {
			records[i] = &kgo.Record{Key: binary.BigEndian.AppendUint32(nil, uint32(i)), Value: []byte(`{"shop":"x"}`)}
		}
		h.produce(h.Queries()[0].SourceTopics[0], records...)
		h.exec("RESUME ALL;")
		h.settle()
		h.Close()

		h = s.start("a", dir)
		h.exec(fmt.Sprintf("INSERT INTO orders VALUES (0, 'x', 0); INSERT INTO orders VALUES (%d, 'x', 0);", keys-1))
		h.settle()
		h.wantRows("SELECT * FROM sizes WHERE n > 1;", "0|2|1000", fmt.Sprint(keys-1, "|2|1000"))
	})
}

func TestAQueryThatIsFencedGoesBackToItsLastCommit(t *testing.T) {
	onEachBroker(t, func(s service) {
		h := s.start("a", s.dir())
		h.exec(sharedOrders + "CREATE TABLE sums AS SELECT id, SUM(total) AS total FROM orders GROUP BY id;")
		var want []string
		for i := 1; i <= 3; i++ {
			h.exec("INSERT INTO orders VALUES (1, 'x', 1);")
			h.awaitRows("SELECT total FROM sums;", fmt.Sprint(i))
			want = append(want, fmt.Sprint(i))
			zombie := must(kgo.NewClient(append(slices.Clone(s.options), kgo.TransactionalID(s.internalTopics(h)[0]))...))
			_, _, err := zombie.ProducerID(h.ctx)
			zombie.Close()
			equal(s, err, nil)
		}
		h.exec("CREATE STREAM updates (id INT KEY, total INT) WITH (kafka_topic='${p}SUMS', value_format='JSON');")
		h.wantRows("SELECT total FROM updates;", want...)
	})
}

func TestAtLeastOnceWritesResultsOutsideTransactions(t *testing.T) {
	onEachBroker(t, func(s service) {
		h := s.start("a", nil)
		h.exec(sharedOrders + sharedCopy + `SET 'processing.guarantee'='at_least_once'; CREATE STREAM loose AS SELECT * FROM orders;
			INSERT INTO orders VALUES (1, 'x', 1);`)
		h.settle()
		offsets := func(name string) int64 { return h.exec("DESCRIBE " + name + " EXTENDED;").(joiner.Description).Records }
		equal(s, []int64{offsets("copy"), offsets("loose")}, []int64{2, 1}) // a commit's marker takes an offset
	})
}

func TestAnEphemeralEngineLeavesNoInternalTopics(t *testing.T) {
	onEachBroker(t, func(s service) {
		h := s.startWith(joiner.Config{})
		h.exec(sharedOrders + sharedSums)
		h.eventually("the repartition topic", func() bool { return len(s.internalTopics(h)) == 1 })
		h.Close()
		h.eventually("the deletion of the internal topics", func() bool { return len(s.internalTopics(h)) == 0 })
	})
}
