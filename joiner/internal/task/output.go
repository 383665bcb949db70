package task

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// buffer holds one task's results, in Order: records for a sink, or else rows.
type buffer struct {
	orders  []Order
	records []result
	bytes   []byte // the records' keys and values
	headers [][]kgo.RecordHeader
	rows    []Row
	// strays is set if a record is for another partition than its task's.
	strays bool
}

// result is a record that waits for the sink. It has no pointers, so the collector passes it over.
type result struct {
	time               int64
	start              int   // of its key, in bytes
	keySize, valueSize int32 // or null
	partition          int32
	headers            int32 // a position in headers, or null
}

const null = -1

func (b *buffer) record(i int, topic string, record *kgo.Record) {
	r := &b.records[i]
	*record = kgo.Record{Topic: topic, Partition: r.partition, Timestamp: time.UnixMilli(r.time)}
	rest := b.bytes[r.start:]
	if r.keySize != null {
		record.Key, rest = rest[:r.keySize], rest[r.keySize:]
	}
	if r.valueSize != null {
		record.Value = rest[:r.valueSize]
	}
	if r.headers != null {
		record.Headers = b.headers[r.headers]
	}
}

// copyFrom gives an empty buffer another's results, from a position on.
func (b *buffer) copyFrom(other *buffer, first int) {
	b.orders, b.strays = append(b.orders, other.orders[first:]...), other.strays
	if len(other.rows) > 0 {
		b.rows = append(b.rows, other.rows[first:]...)
		return
	}
	start := other.records[first].start
	b.bytes = append(b.bytes, other.bytes[start:]...)
	for _, r := range other.records[first:] {
		if r.start -= start; r.headers != null {
			b.headers, r.headers = append(b.headers, other.headers[r.headers]), int32(len(b.headers))
		}
		b.records = append(b.records, r)
	}
}

// spareBuffers serves all tasks, so that an idle one holds nothing.
var spareBuffers = sync.Pool{New: func() any { return &buffer{bytes: []byte{}} }}

// Output is results that are ready to leave. It may be read while the graph runs on.
type Output struct {
	parts      []part
	topic      string
	partitions int           // of the topic
	lent       *[]kgo.Record // what Records yields
}

var spareRecords = make(Spares[[]kgo.Record], 2)

// part is the results of one task, up to end.
type part struct {
	*buffer
	end int
}

// place locates a result in an Output.
type place struct{ part, index int32 }

func (g *Graph) collect(limit Order) *Output {
	o := &Output{}
	if sink := g.config.Plan.Sink; sink != nil {
		o.topic, o.partitions = sink.Topic, g.partitions(sink.Partitions)
	}
	for _, t := range g.stages[len(g.stages)-1].tasks {
		if t.results != nil {
			if p := t.results.take(limit); p.end > 0 {
				o.parts = append(o.parts, p)
			}
		}
	}
	return o
}

// Len returns the number of results.
func (o *Output) Len() (n int) {
	for _, p := range o.parts {
		n += p.end
	}
	return n
}

// Records yields a sink's records, in Order within each of its partitions. They last until Release.
func (o *Output) Records(yield func(*kgo.Record) bool) {
	o.lent = spareRecords.Get()
	*o.lent = slices.Grow((*o.lent)[:0], o.Len())[:o.Len()]
	unused := *o.lent
	visit := func(at place) bool {
		record := &unused[0]
		unused = unused[1:]
		o.parts[at.part].record(int(at.index), o.topic, record)
		return yield(record)
	}
	if slices.ContainsFunc(o.parts, func(p part) bool { return p.strays }) {
		slices.Values(o.byPartition())(visit)
		return
	}
	for i, p := range o.parts {
		for index := range p.end {
			if !visit(place{int32(i), int32(index)}) {
				return
			}
		}
	}
}

// byPartition sorts the records by partition, and then by Order. The producer reads them
// a partition at a time, which is much quicker if they lie together.
func (o *Output) byPartition() []place {
	next := make([]int, o.partitions+1) // where each partition's next record goes
	for _, p := range o.parts {
		for _, r := range p.records[:p.end] {
			next[r.partition+1]++
		}
	}
	for partition := range o.partitions {
		next[partition+1] += next[partition]
	}
	sorted := make([]place, o.Len())
	for at := range o.inOrder {
		partition := o.parts[at.part].records[at.index].partition
		sorted[next[partition]] = at
		next[partition]++
	}
	return sorted
}

// Rows returns a client's rows in Order.
func (o *Output) Rows() []Row {
	rows := make([]Row, 0, o.Len())
	for at := range o.inOrder {
		rows = append(rows, o.parts[at.part].rows[at.index])
	}
	return rows
}

// Release lets later rounds reuse the memory of the records.
func (o *Output) Release() {
	for _, p := range o.parts {
		clear(p.rows)
		clear(p.headers)
		*p.buffer = buffer{orders: p.orders[:0], records: p.records[:0], bytes: p.bytes[:0], headers: p.headers[:0], rows: p.rows[:0]}
		spareBuffers.Put(p.buffer)
	}
	if o.lent != nil {
		spareRecords.Put(o.lent)
	}
}

func (o *Output) inOrder(yield func(place) bool) {
	var heads ranking
	for i, p := range o.parts {
		heads.add(rank{p.orders[0], int32(i), int32(i)})
	}
	for next := make([]int32, len(o.parts)); len(heads) > 0; {
		i := heads[0].run
		if !yield(place{i, next[i]}) {
			return
		}
		if next[i]++; int(next[i]) < o.parts[i].end {
			heads.advanceFirst(o.parts[i].orders[next[i]])
		} else {
			heads.removeFirst()
		}
	}
}
