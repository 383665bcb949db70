package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/joinmodel"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

func crashLoads(r *rand.Rand) []crashLoad {
	own := func() *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), 0)) }
	loads := []crashLoad{
		&compactedLoad{random: own(), acknowledged: map[string]int{}},
		&ledgerLoad{random: own(), outcomes: map[int]int{}},
		&schemaLoad{byID: map[int]int{}},
		&offsetLoad{},
		&statementLoad{random: own(), exists: map[string]bool{}, queryIDs: map[string]bool{}},
	}
	for _, j := range []joinmodel.Join{
		{Name: "SS", Kind: joinmodel.StreamStream, Type: joinmodel.FullJoin, OnFK: true, Before: 100, After: 450, Grace: 20},
		{Name: "ST", Kind: joinmodel.StreamTable, Type: joinmodel.LeftJoin, OnFK: true},
		{Name: "TT", Kind: joinmodel.TableTable, Type: joinmodel.FullJoin},
		{Name: "FK", Kind: joinmodel.ForeignKey, Type: joinmodel.LeftJoin, OnFK: true},
	} {
		j.Partitions = 3
		records := slices.DeleteFunc(j.Generate(own(), 2000+200**crashKills, 40, joinmodel.Mess{Misplaced: true}), func(r joinmodel.Record) bool {
			return r.Key == joinmodel.Null && j.Kind != joinmodel.StreamStream // a table's topic refuses these
		})
		loads = append(loads, &joinLoad{Join: j, records: records, acknowledged: map[int64]bool{}})
	}
	return loads
}

func readTopic(t *testing.T, a *appliance.Appliance, topic string) []*kgo.Record {
	t.Helper()
	records, err := a.Engine().Unread(t.Context(), topic, new(joiner.Cursor))
	need(t, err)
	return records
}

// finalRows returns each key's last value, and no key whose last record is a tombstone.
func finalRows(records []*kgo.Record) map[string]string {
	rows := map[string]string{}
	for _, record := range records {
		if rows[string(record.Key)] = string(record.Value); record.Value == nil {
			delete(rows, string(record.Key))
		}
	}
	return rows
}

func wantSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got)\n%.2000s", what, diff)
	}
}

// joinLoad feeds a join one record at a time, in the order of their times. The stream-table join is also counted.
type joinLoad struct {
	joinmodel.Join
	records      []joinmodel.Record
	sent         int
	acknowledged map[int64]bool // by time
}

func (j *joinLoad) sql() string {
	if j.Kind == joinmodel.StreamTable {
		return j.Sources() + j.Query() + "CREATE TABLE counts WITH (value_format='DELIMITED') AS SELECT r % 7, COUNT(*) FROM ST GROUP BY r % 7;\n"
	}
	return j.Sources() + j.Query()
}

func (j *joinLoad) step(ctx context.Context, l *life) error {
	if j.sent == len(j.records) {
		return nil
	}
	record := j.records[j.sent]
	j.sent++
	err := l.kafka.ProduceSync(ctx, j.Encode(record)).FirstErr()
	j.acknowledged[record.Time] = err == nil
	return err
}

func (j *joinLoad) check(t *testing.T, a *appliance.Appliance) {
	copies := map[int64]int{}
	for _, record := range slices.Concat(readTopic(t, a, j.Topic(joinmodel.Left)), readTopic(t, a, j.Topic(joinmodel.Right))) {
		copies[record.Timestamp.UnixMilli()]++
	}
	stored := slices.DeleteFunc(j.records[:j.sent], func(r joinmodel.Record) bool {
		if n := copies[r.Time]; n > 1 || n == 0 && j.acknowledged[r.Time] {
			t.Fatalf("%s: %+v is stored %d times", j.Name, r, n)
		}
		return copies[r.Time] == 0
	})
	got, err := j.Read(t.Context(), a.ClientOptions()...)
	need(t, err)
	want := j.Run(stored)
	if diff := joinmodel.Diff(got, want); diff != "" || len(want) == 0 {
		t.Errorf("%s: %s", j.Kind, diff)
	}
	t.Logf("%s: %d records gave %d results", j.Kind, len(stored), len(got))
	if j.Kind == joinmodel.StreamTable {
		checkCounts(t, readTopic(t, a, "COUNTS"), want)
	}
}

// checkCounts wants each group to count up by one, to the number of its joined rows.
func checkCounts(t *testing.T, updates []*kgo.Record, joined []joinmodel.Result) {
	got, want := map[int]int{}, map[int]int{}
	for _, result := range joined {
		if id := result.IDs[joinmodel.Right]; id != joinmodel.Null {
			want[id%7]++
		}
	}
	for _, update := range updates {
		group := int(update.Key[3])
		if got[group]++; string(update.Value) != strconv.Itoa(got[group]) {
			t.Fatalf("update %d of group %d is the count %s", got[group], group, update.Value)
		}
	}
	wantSame(t, "the counts", got, want)
}

// compactedLoad rewrites a table whose topic is compacted every second, under a filter and a sum.
// Its rows are large, so that their state moves to disk.
type compactedLoad struct {
	random       *rand.Rand
	configured   bool
	version      int
	acknowledged map[string]int // by key, the latest version
}

func (*compactedLoad) sql() string {
	return `CREATE TABLE stock (k STRING PRIMARY KEY, version INT, note STRING) WITH (kafka_topic='stock', value_format='DELIMITED', partitions=2);
		CREATE TABLE even AS SELECT * FROM stock WHERE version % 2 = 0;
		CREATE TABLE sums AS SELECT CAST(version % 5 AS STRING), SUM(version + LEN(note) - 2000) FROM stock GROUP BY CAST(version % 5 AS STRING);`
}

func (c *compactedLoad) step(ctx context.Context, l *life) error {
	if !c.configured {
		responses, err := kadm.NewClient(l.kafka).AlterTopicConfigs(ctx, []kadm.AlterConfig{
			{Name: "max.compaction.lag.ms", Value: new("1")}, {Name: "segment.bytes", Value: new("1048576")}, {Name: "min.cleanable.dirty.ratio", Value: new("0")},
		}, "stock", "EVEN")
		for _, response := range responses {
			err = cmp.Or(err, response.Err)
		}
		c.configured = err == nil
		return err
	}
	c.version++
	n := c.random.IntN([]int{4, 600}[c.version%3%2]) // some keys change all the time
	key := strconv.Itoa(n)
	err := l.kafka.ProduceSync(ctx, &kgo.Record{Topic: "stock", Partition: int32(n % 2), Key: []byte(key), Value: fmt.Appendf(nil, "%d,n%01999d", c.version, 0)}).FirstErr()
	if err == nil {
		c.acknowledged[key] = c.version
	}
	return err
}

func (c *compactedLoad) check(t *testing.T, a *appliance.Appliance) {
	// On a fast machine, no life of the server may have lasted until the cleaner's second look.
	var records []*kgo.Record
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if retry.Until(ctx, 100*time.Millisecond, func() (bool, error) {
		records = readTopic(t, a, "stock")
		return len(records) <= c.version-*crashKills, nil
	}) != nil {
		t.Error("nothing was compacted")
	}
	rows, sums := finalRows(records), map[string]int{}
	versionOf := func(value string) int {
		text, _, _ := strings.Cut(value, ",")
		version, _ := strconv.Atoi(text) // a missing row has version 0
		return version
	}
	for key, version := range c.acknowledged {
		if versionOf(rows[key]) < version {
			t.Errorf("key %s has version %d, but %d was acknowledged", key, versionOf(rows[key]), version)
		}
	}
	for _, value := range rows {
		sums[strconv.Itoa(versionOf(value)%5)] += versionOf(value)
	}
	gotSums := map[string]int{}
	for group, value := range finalRows(readTopic(t, a, "SUMS")) {
		gotSums[group] = versionOf(value)
	}
	wantSame(t, "the sums", gotSums, sums)
	maps.DeleteFunc(rows, func(_, value string) bool { return versionOf(value)%2 == 1 })
	wantSame(t, "the filtered table", finalRows(readTopic(t, a, "EVEN")), rows)
	t.Logf("compaction left %d of %d records", len(records), c.version)
}

// ledgerLoad commits or aborts transactions over three partitions, which a query copies.
type ledgerLoad struct {
	random   *rand.Rand
	sent     int
	outcomes map[int]int // by transaction, how many of its records must be there
}

const ledgerPartitions = 3

func (*ledgerLoad) sql() string {
	return `CREATE STREAM ledger (n INT) WITH (kafka_topic='ledger', value_format='DELIMITED', partitions=3);
		CREATE STREAM ledger_copy AS SELECT * FROM ledger;`
}

func (g *ledgerLoad) step(ctx context.Context, l *life) error {
	g.sent++
	if err := l.transactional.BeginTransaction(); err != nil {
		return err
	}
	g.outcomes[g.sent] = 0
	for partition := range int32(ledgerPartitions) {
		if err := l.transactional.ProduceSync(ctx, &kgo.Record{Topic: "ledger", Partition: partition, Value: []byte(strconv.Itoa(g.sent))}).FirstErr(); err != nil {
			return err
		}
	}
	if g.random.IntN(4) == 0 {
		return l.transactional.EndTransaction(ctx, kgo.TryAbort)
	}
	delete(g.outcomes, g.sent)
	err := l.transactional.EndTransaction(ctx, kgo.TryCommit)
	if err == nil {
		g.outcomes[g.sent] = ledgerPartitions
	}
	return err
}

func (g *ledgerLoad) check(t *testing.T, a *appliance.Appliance) {
	count := func(topic string) map[string]int {
		counts := map[string]int{}
		for _, record := range readTopic(t, a, topic) {
			counts[string(record.Value)]++
		}
		return counts
	}
	counts := count("ledger")
	for n := 1; n <= g.sent; n++ {
		got := counts[strconv.Itoa(n)]
		if want, known := g.outcomes[n]; known && got != want || got != 0 && got != ledgerPartitions {
			t.Errorf("transaction %d has %d records", n, got)
		}
	}
	wantSame(t, "the ledger's copy", count("LEDGER_COPY"), counts)
	t.Logf("%d of %d transactions were committed", len(counts), g.sent)
}

// schemaLoad registers schemas that all differ.
type schemaLoad struct {
	sent int
	byID map[int]int
}

func (*schemaLoad) sql() string { return "" }

func numberedSchema(n int) string { return fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, n) }

func (s *schemaLoad) step(ctx context.Context, l *life) error {
	client, err := sr.NewClient(sr.URLs(l.addresses["Registry"]))
	if err != nil {
		return err
	}
	s.sent++
	id, err := client.RegisterSchema(ctx, fmt.Sprint("subject-", s.sent), sr.Schema{Schema: numberedSchema(s.sent)}, -1, -1)
	if err != nil {
		return err
	}
	if earlier, used := s.byID[id]; used {
		return fmt.Errorf("schemas %d and %d both have the id %d", earlier, s.sent, id)
	}
	s.byID[id] = s.sent
	return nil
}

func (s *schemaLoad) check(t *testing.T, a *appliance.Appliance) {
	for id, n := range s.byID {
		found, err := a.Schemas().SchemaByVersion(t.Context(), fmt.Sprint("subject-", n), 1)
		var schema struct{ Size int }
		if err = cmp.Or(err, json.Unmarshal([]byte(found.Schema.Schema), &schema)); err != nil || found.ID != id || schema.Size != n {
			t.Fatalf("schema %d had the id %d, and is now %+v: %v", n, id, found, err)
		}
	}
	t.Logf("%d schemas", len(s.byID))
}

// offsetLoad commits an offset that only grows, and reads it back before each commit.
type offsetLoad struct{ sent, acknowledged int64 }

func (*offsetLoad) sql() string { return "" }

func (o *offsetLoad) compare(ctx context.Context, admin *kadm.Client) error {
	if o.acknowledged == 0 {
		return nil
	}
	offsets, err := admin.FetchOffsets(ctx, "readers")
	if stored, _ := offsets.Lookup("ledger", 0); err == nil && (stored.At < o.acknowledged || stored.At > o.sent) {
		return fmt.Errorf("the committed offset is %d, but %d was acknowledged", stored.At, o.acknowledged)
	}
	return err
}

func (o *offsetLoad) step(ctx context.Context, l *life) error {
	admin := kadm.NewClient(l.kafka)
	if err := o.compare(ctx, admin); err != nil {
		return err
	}
	o.sent++
	var offsets kadm.Offsets
	offsets.AddOffset("ledger", 0, o.sent, -1)
	err := admin.CommitAllOffsets(ctx, "readers", offsets)
	if err == nil {
		o.acknowledged = o.sent
	}
	return err
}

func (o *offsetLoad) check(t *testing.T, a *appliance.Appliance) {
	client, err := kgo.NewClient(a.ClientOptions()...)
	need(t, err)
	defer client.Close()
	need(t, o.compare(t.Context(), kadm.NewClient(client)))
	t.Logf("%d committed offsets", o.acknowledged)
}

// statementLoad creates and drops queries. Now and then it pauses the joins, which gives them large rounds.
type statementLoad struct {
	random   *rand.Rand
	steps    int
	exists   map[string]bool // by name, where that is known
	queryIDs map[string]bool
}

func (*statementLoad) sql() string {
	return "CREATE STREAM quiet (n INT) WITH (kafka_topic='quiet', value_format='AVRO', partitions=2);"
}

func (s *statementLoad) step(ctx context.Context, l *life) error {
	if s.steps++; s.steps%4 != 0 {
		return nil
	}
	name := fmt.Sprint("TEMP", s.random.IntN(3))
	sql, creates := "DROP TABLE IF EXISTS "+name+" DELETE TOPIC;", s.random.IntN(2) == 0
	if creates {
		sql = "CREATE TABLE IF NOT EXISTS " + name + " AS SELECT n, COUNT(*) FROM quiet GROUP BY n;"
	}
	sql += []string{"PAUSE ALL;", "RESUME ALL;", "RESUME ALL;", "", "", "", "", ""}[s.random.IntN(8)]
	existed, known := s.exists[name]
	delete(s.exists, name)
	entities, err := l.ksql.Execute(ctx, joiner.Script{Text: sql})
	if err != nil {
		return err
	}
	s.exists[name] = creates
	reply, _ := json.Marshal(entities)
	_, rest, started := strings.Cut(string(reply), "Created query with ID ")
	id, _, _ := strings.Cut(rest, `"`)
	if started && s.queryIDs[id] || creates && known && existed == started {
		return fmt.Errorf("%s existed: %t; %s gave %s", name, existed, sql, reply)
	}
	s.queryIDs[id] = true
	return nil
}

// check wants each table, if it is there at all, to have its query's topics and files.
func (s *statementLoad) check(t *testing.T, a *appliance.Appliance) {
	client, err := kgo.NewClient(a.ClientOptions()...)
	need(t, err)
	defer client.Close()
	topics, err := kadm.NewClient(client).ListTopics(t.Context())
	need(t, err)
	files, err := os.ReadDir(filepath.Join(a.DataDir(), "queries"))
	need(t, err)
	parts := topics.Names()
	for _, file := range files {
		parts = append(parts, file.Name())
	}
	for _, name := range []string{"TEMP0", "TEMP1", "TEMP2"} {
		_, err := a.Engine().NewSession().Execute(t.Context(), joiner.Script{Text: "DESCRIBE " + name + ";"})
		if want, known := s.exists[name]; known && want != (err == nil) {
			t.Errorf("%s should exist: %t; %v", name, want, err)
		}
		const whole = 4 // the sink, a repartition, a checkpoint and a journal
		own := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return !strings.Contains(part, name) })
		if err == nil && len(own) != whole || err != nil && len(own) != 0 {
			t.Errorf("%s (%v) has %q", name, err, own)
		}
	}
	t.Logf("%d queries were created", len(s.queryIDs)-1)
}
