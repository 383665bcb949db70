package joinmodel

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Kind is what is joined with what.
type Kind string

// The kinds of join.
const (
	StreamStream Kind = "stream-stream"
	StreamTable  Kind = "stream-table"
	TableTable   Kind = "table-table"
	ForeignKey   Kind = "foreign-key"
)

// Type says which side's unmatched rows are kept.
type Type string

// The types of join.
const (
	InnerJoin Type = "INNER"
	LeftJoin  Type = "LEFT"
	RightJoin Type = "RIGHT"
	FullJoin  Type = "FULL OUTER"
)

// NoGrace leaves out the GRACE PERIOD.
const NoGrace = -1

// Join describes one query over topics of its own.
type Join struct {
	Name       string // of the sink, and the start of the inputs' names; upper case
	Kind       Kind
	Type       Type
	Partitions int
	// OnFK joins the left side's FK column, and not its key. A foreign-key join always does.
	OnFK bool
	// Chain joins a stream-table join's result with a third table, on the right side's FK.
	Chain                bool
	Before, After, Grace int64 // milliseconds
}

// Every returns each kind and type of join, in each of its shapes.
func Every(partitions int) []Join {
	var joins []Join
	add := func(j Join) {
		j.Name, j.Partitions = fmt.Sprintf("J%d", len(joins)), partitions
		joins = append(joins, j)
	}
	for _, t := range []Type{InnerJoin, LeftJoin, RightJoin, FullJoin} {
		add(Join{Kind: TableTable, Type: t})
		for _, onFK := range []bool{false, true} {
			add(Join{Kind: StreamStream, Type: t, OnFK: onFK, Before: 30, After: 30, Grace: NoGrace})
			add(Join{Kind: StreamStream, Type: t, OnFK: onFK, Before: 10, After: 45, Grace: 20})
			if t == InnerJoin || t == LeftJoin {
				add(Join{Kind: StreamTable, Type: t, OnFK: onFK})
				add(Join{Kind: StreamTable, Type: t, OnFK: onFK, Chain: true})
			}
		}
		if t == InnerJoin || t == LeftJoin {
			add(Join{Kind: ForeignKey, Type: t, OnFK: true})
		}
	}
	return joins
}

// Topic returns the name of an input's topic, and of its stream or table.
func (j Join) Topic(side Side) string { return j.Name + "_" + "LRT"[side:side+1] }

// CreateTopics makes the inputs' topics. CREATE TABLE would make compacted ones, which refuse null keys.
func (j Join) CreateTopics(ctx context.Context, client *kgo.Client) error {
	for side := range j.sides() {
		if _, err := kadm.NewClient(client).CreateTopic(ctx, int32(j.Partitions), -1, nil, j.Topic(side)); err != nil {
			return err
		}
	}
	return nil
}

// Sources returns the SQL that declares the inputs.
func (j Join) Sources() string {
	var sql strings.Builder
	for side := range j.sides() {
		kind, key := "TABLE", "PRIMARY KEY"
		if j.Kind == StreamStream || j.Kind == StreamTable && side == Left {
			kind, key = "STREAM", "KEY"
		}
		fmt.Fprintf(&sql, "CREATE %s %s (k INT %s, id INT, fk INT) WITH (kafka_topic='%[2]s', value_format='JSON', partitions=%[4]d);\n",
			kind, j.Topic(side), key, j.Partitions)
	}
	return sql.String()
}

func (j Join) sides() Side {
	if j.Chain {
		return 3
	}
	return 2
}

// Query returns the SQL that starts the join, from the earliest offsets.
func (j Join) Query() string {
	kind, on, within, third, chain := "STREAM", "l.k", "", "", ""
	if j.OnFK {
		on = "l.fk"
	}
	key := on
	switch {
	case j.Kind == ForeignKey:
		key = "l.k"
	case j.Type == FullJoin:
		key = "ROWKEY"
	case j.Chain:
		key, third, chain = "r.fk", ", t.id AS t", fmt.Sprintf("%s JOIN %s t ON r.fk = t.k", j.Type, j.Topic(Third))
	}
	if j.Kind == TableTable || j.Kind == ForeignKey {
		kind = "TABLE"
	}
	if j.Kind == StreamStream {
		if within = fmt.Sprintf("WITHIN (%d MILLISECONDS, %d MILLISECONDS)", j.Before, j.After); j.Grace != NoGrace {
			within += fmt.Sprintf(" GRACE PERIOD %d MILLISECONDS", j.Grace)
		}
	}
	return fmt.Sprintf("SET 'auto.offset.reset'='earliest';\nCREATE %s %s AS SELECT %s, l.id AS l, r.id AS r%s FROM %s l %s JOIN %s r %s ON %s = r.k %s;\n",
		kind, j.Name, key, third, j.Topic(Left), j.Type, j.Topic(Right), within, on, chain)
}

// Mess says what is wrong with generated records, apart from nulls and tombstones.
type Mess struct {
	Disorder  bool // times that go back
	Misplaced bool // keys in any partition
}

// Generate returns records for a join, over this many keys. No two have the same time.
func (j Join) Generate(r *rand.Rand, count, keys int, mess Mess) []Record {
	keyOrNull := func() int {
		if r.IntN(12) == 0 {
			return Null
		}
		return r.IntN(keys)
	}
	records := make([]Record, count)
	for i := range records {
		record := Record{Side: Side(r.IntN(int(j.sides()))), Key: keyOrNull(), FK: keyOrNull(), ID: i, Time: int64(1000 + 3*i)}
		if r.IntN(8) == 0 {
			record.ID, record.FK = Null, Null
		}
		if record.Partition = r.Int32N(int32(j.Partitions)); record.Key != Null && !(mess.Misplaced && r.IntN(3) == 0) {
			record.Partition = Home(record.Key, j.Partitions)
		}
		if records[i] = record; mess.Disorder && r.IntN(4) == 0 {
			earlier := &records[max(0, i-r.IntN(40))]
			earlier.Time, records[i].Time = records[i].Time, earlier.Time
		}
	}
	return records
}

func keyBytes(key int) []byte {
	if key == Null {
		return nil
	}
	return binary.BigEndian.AppendUint32(nil, uint32(key))
}

var java = sync.OnceValue(func() kgo.TopicPartitioner { return kgo.StickyKeyPartitioner(nil).ForTopic("") })

// Home returns the partition that Java's producer gives a key.
func Home(key, partitions int) int32 {
	return int32(java().Partition(&kgo.Record{Key: keyBytes(key)}, partitions))
}

// Encode returns a record for a client that uses kgo.ManualPartitioner.
func (j Join) Encode(r Record) *kgo.Record {
	record := &kgo.Record{Topic: j.Topic(r.Side), Partition: r.Partition, Key: keyBytes(r.Key), Timestamp: time.UnixMilli(r.Time)}
	switch {
	case r.ID == Null:
	case r.FK == Null:
		record.Value = fmt.Appendf(nil, `{"id":%d,"fk":null}`, r.ID)
	default:
		record.Value = fmt.Appendf(nil, `{"id":%d,"fk":%d}`, r.ID, r.FK)
	}
	return record
}

// Read returns the committed results that are in the join's sink now.
func (j Join) Read(ctx context.Context, options ...kgo.Opt) ([]Result, error) {
	client, err := kgo.NewClient(slices.Concat(options, []kgo.Opt{
		kgo.ConsumeTopics(j.Name), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.DisableFetchSessions(),
	})...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ends, err := kadm.NewClient(client).ListCommittedOffsets(ctx, j.Name)
	if err = cmp.Or(err, ends.Error()); err != nil {
		return nil, err
	}
	unread := 0
	ends.Each(func(end kadm.ListedOffset) { unread += int(min(end.Offset, 1)) })
	var results []Result
	for unread > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, err
		}
		for record := range fetches.RecordsAll() {
			if record.Offset+1 == ends[j.Name][record.Partition].Offset {
				unread--
			}
			if record.Attrs.IsControl() {
				continue
			}
			result, err := j.decode(record)
			if err != nil {
				return nil, err
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func (j Join) decode(record *kgo.Record) (Result, error) {
	key, ids := Null, struct{ L, R, T int }{Null, Null, Null} // JSON's null leaves a field as it is
	if record.Key != nil {
		if key = int(binary.BigEndian.Uint32(record.Key)); record.Partition != Home(key, j.Partitions) {
			return Result{}, fmt.Errorf("key %d is in partition %d of %s", key, record.Partition, j.Name)
		}
	}
	var err error
	if record.Value != nil {
		err = json.Unmarshal(record.Value, &ids)
	}
	return Result{key, [3]int{ids.L, ids.R, ids.T}, record.Timestamp.UnixMilli()}, err
}

// Diff describes the first difference between two lists of results, or returns "". Order
// counts only within a key, and not for null keys, which may be in any partition.
func Diff(got, want []Result) string {
	byKey := func(a, b Result) int {
		if a.Key == Null && b.Key == Null {
			return slices.Compare(a.IDs[:], b.IDs[:])
		}
		return cmp.Compare(a.Key, b.Key)
	}
	got, want = slices.SortedStableFunc(slices.Values(got), byKey), slices.SortedStableFunc(slices.Values(want), byKey)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			around := func(results []Result) []Result { return results[max(0, i-1):min(i+3, len(results))] }
			return fmt.Sprintf("%d results, want %d; they part at number %d:\n got %v\nwant %v", len(got), len(want), i, around(got), around(want))
		}
	}
	return ""
}
