package why_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/joiner/joinmodel"
)

// bed is a join of the topics l and r, with data that a test plants a cause in.
type bed struct {
	*rand.Rand
	kind       joinmodel.Kind
	onValue    bool
	partitions int
	settings   string
	records    []*kgo.Record
	early      int // how many of the records are written before the query starts, at least
	now        int64
}

func (b *bed) add(topic, key, value string) *kgo.Record {
	b.now += 1 + b.Int64N(20)
	r := record(key, value, b.now)
	if r.Topic = topic; r.Key != nil {
		r.Partition = new(task.Partitioner).Of(r.Key, b.partitions)
	}
	b.records = append(b.records, r)
	return r
}

// left adds a record that is joined on key. n decides whether WHERE passes it.
func (b *bed) left(key string, n int) *kgo.Record {
	if !b.onValue {
		return b.add("l", key, fmt.Sprintf(`{"n":%d}`, n))
	}
	fk := fmt.Sprintf("%q", key)
	if key == null {
		fk = "null"
	}
	return b.add("l", "of-"+key, fmt.Sprintf(`{"n":%d,"fk":%s}`, n, fk))
}

func (b *bed) right(key string) *kgo.Record { return b.add("r", key, `{"name":"x"}`) }

// clean adds records that all match, in every partition.
func (b *bed) clean() {
	for range 30 + b.IntN(20) {
		key := fmt.Sprintf("k%x", b.Uint32())
		b.right(key)
		for range 1 + b.IntN(2) {
			b.left(key, 1)
		}
	}
	b.now += 5000
}

const planted = "planted"

// plants has, for each cause, what adds it and returns a record that must be given it. nil means that a kind of join cannot have it.
var plants = map[string]func(b *bed) *kgo.Record{
	"no-such-key": func(b *bed) *kgo.Record { return b.left(planted, 1) },
	"null-key":    func(b *bed) *kgo.Record { return b.left(null, 1) },
	"filtered": func(b *bed) *kgo.Record {
		b.right(planted)
		return b.left(planted, 0)
	},
	"key-arrived-later": func(b *bed) *kgo.Record {
		if b.kind == joinmodel.StreamStream {
			return nil
		}
		early := b.left(planted, 1)
		if b.kind != joinmodel.StreamTable {
			b.left(planted, 2) // a table's row is revised when the key comes, unless it has been replaced
		}
		b.right(planted)
		return early
	},
	"key-deleted": func(b *bed) *kgo.Record {
		if b.kind == joinmodel.StreamStream {
			return nil
		}
		b.right(planted)
		if b.kind != joinmodel.StreamTable && b.IntN(2) == 0 {
			defer b.add("r", planted, null)
			return b.left(planted, 1)
		}
		b.left(planted, 1)
		b.add("r", planted, null)
		return b.left(planted, 1)
	},
	"misplaced-key": func(b *bed) *kgo.Record {
		b.settings = "SET 'brooklet.misplaced.keys'='keep';"
		r := b.right(planted)
		r.Partition = (r.Partition + 1) % int32(b.partitions)
		return b.left(planted, 1)
	},
	"key-looks-alike": func(b *bed) *kgo.Record {
		pairs := [][2]string{
			{"7", "\x00\x00\x00\x07"}, {"7", "007"}, {"ab", `"ab"`}, {"ab", "AB"}, {"ab", "ab "}, {"ab", "\ufeffab"},
			{"ab", "Struct{id=ab}"}, {"ab", `{"id":"ab"}`}, {" Ab", "ab"},
		}
		pair := pairs[b.IntN(len(pairs))]
		b.right(pair[1])
		return b.left(pair[0], 1)
	},
	"outside-window": func(b *bed) *kgo.Record {
		if b.kind != joinmodel.StreamStream {
			return nil
		}
		b.right(planted)
		b.now += 1000
		return b.left(planted, 1)
	},
	"window-open": func(b *bed) *kgo.Record {
		if b.kind != joinmodel.StreamStream {
			return nil
		}
		return b.left(planted, 1)
	},
	"undecodable": func(b *bed) *kgo.Record {
		if b.IntN(2) == 0 {
			return b.add("l", planted, "n=1")
		}
		b.add("r", planted, `{"name":`)
		return b.left(planted, 1)
	},
	"before-start": func(b *bed) *kgo.Record {
		b.records, b.early, b.settings = nil, 1, "SET 'auto.offset.reset'='latest';"
		if b.IntN(2) == 0 {
			b.right(planted)
		}
		return b.left(planted, 1)
	},
	"": func(b *bed) *kgo.Record { return b.records[1] },
}

func (b *bed) sql(joinType string) (sources, query string) {
	left, right, sink, window, on, key := "STREAM l (id STRING KEY", "TABLE r (id STRING PRIMARY KEY", "STREAM", "", "l.id", "l.id"
	switch b.kind {
	case joinmodel.StreamStream:
		right, window = "STREAM r (id STRING KEY", "WITHIN 1 SECOND"+[]string{"", " GRACE PERIOD 1 SECOND"}[b.IntN(2)]
	case joinmodel.TableTable, joinmodel.ForeignKey:
		left, sink = "TABLE l (id STRING PRIMARY KEY", "TABLE"
	}
	if b.onValue {
		if on = "l.fk"; b.kind != joinmodel.ForeignKey {
			key = on
		}
	}
	return "CREATE " + left + ", fk STRING, n INT)" + with("l", b.partitions) + "CREATE " + right + ", name STRING)" + with("r", b.partitions),
		fmt.Sprintf("CREATE %s joined AS SELECT %s, n, name FROM l %s JOIN r %s ON %s = r.id WHERE n > 0;", sink, key, joinType, window, on)
}

// write produces records in their order, so that a running query sees what a later one would.
func (h *harness) write(records []*kgo.Record) {
	for len(records) > 0 {
		run := 1
		for run < len(records) && records[run].Topic == records[0].Topic {
			run++
		}
		h.produce(records[0].Topic, 0, records[:run]...)
		records = records[run:]
	}
}

var seeds = flag.Int("seeds", 2, "data sets for each cause and kind of join")

func TestAPlantedCauseComesBack(t *testing.T) {
	shapes := []bed{
		{kind: joinmodel.StreamStream}, {kind: joinmodel.StreamStream, onValue: true}, {kind: joinmodel.StreamTable},
		{kind: joinmodel.StreamTable, onValue: true}, {kind: joinmodel.TableTable}, {kind: joinmodel.ForeignKey, onValue: true},
	}
	for cause, plant := range plants {
		for number, shape := range shapes {
			for seed := range *seeds {
				b, joinType := shape, []string{"INNER", "LEFT"}[seed%2]
				b.Rand = rand.New(rand.NewPCG(uint64(1000*seed+number), uint64(len(cause))))
				b.partitions = 2 + b.IntN(3)
				b.clean()
				subject := plant(&b)
				if subject == nil {
					continue
				}
				if cause != "window-open" {
					b.now += 5000
					b.clean()
				}
				t.Run(fmt.Sprintf("%s/%s/on-value=%t/%s/%d", cause, b.kind, b.onValue, joinType, seed), func(t *testing.T) {
					t.Parallel()
					b.check(newHarness(t), joinType, cause, subject)
				})
			}
		}
	}
}

func (b *bed) check(h *harness, joinType, cause string, subject *kgo.Record) {
	if b.early == 0 {
		b.early = b.IntN(len(b.records) + 1)
	}
	sources, query := b.sql(joinType)
	h.createTopics(b.partitions, "l", "r")
	h.exec(b.settings + sources)
	h.write(b.records[:b.early])
	h.exec(query)
	h.write(b.records[b.early:])
	h.wantCause("joined", joiner.Place{Topic: subject.Topic, Partition: subject.Partition, Offset: subject.Offset}.String(), cause)
	answer := must(h.Why(h.ctx, "joined", joiner.Question{}))
	if strings.Join(answer.Causes(), " ") != cause {
		h.Errorf("want the cause %q alone, got\n%s", cause, answer)
	}
	equal(h, h.findings(""), nil)
}

// With times out of order and the query running, what meets depends on when each record was written.
func TestTheAnswerHasThePairsThatTheSinkHas(t *testing.T) {
	for seed, join := range joinmodel.Every(3) {
		if join.Chain {
			continue
		}
		t.Run(join.Name, func(t *testing.T) {
			t.Parallel()
			h, random := newHarness(t), rand.New(rand.NewPCG(uint64(seed), 0))
			h.createTopics(3, join.Topic(joinmodel.Left), join.Topic(joinmodel.Right))
			h.exec(join.Sources() + join.Query())
			ids := map[joiner.Place]int{}
			for _, r := range join.Generate(random, 150, 25, joinmodel.Mess{Disorder: true, Misplaced: true}) {
				written := join.Encode(r)
				h.produce(written.Topic, 0, written)
				ids[joiner.Place{Topic: written.Topic, Partition: written.Partition, Offset: written.Offset}] = r.ID
			}
			h.settle()
			var want, got []string
			for _, result := range must(join.Read(h.ctx, h.appliance.ClientOptions()...)) {
				if left, right := result.IDs[joinmodel.Left], result.IDs[joinmodel.Right]; left != joinmodel.Null && right != joinmodel.Null {
					want = append(want, fmt.Sprint(left, right))
				}
			}
			for _, r := range h.why(join.Name, joiner.Question{All: true}).Records {
				for _, met := range r.Met {
					if r.Topic == join.Topic(joinmodel.Left) {
						got = append(got, fmt.Sprint(ids[r.Place], ids[met]))
					}
				}
			}
			slices.Sort(want)
			slices.Sort(got)
			if equal(t, got, slices.Compact(want)); len(want) == 0 {
				t.Error("nothing matched")
			}
		})
	}
}
