package task

import (
	"container/heap"
	"encoding/binary"
	"fmt"
	"sort"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Row is a result for a client. It owns its memory.
type Row struct {
	Values row.Row
	Time   int64
	// Null is set for a table's tombstone, and for a stream record whose value is null.
	Null bool
}

// buffer holds one task's results, in Order: records for a sink, or else rows.
type buffer struct {
	orders  []Order
	records []kgo.Record
	rows    []Row
	bytes   []byte // the records' keys and values
	// strays is set if a record is for another partition than its task's.
	strays bool
}

// spareBuffers serves all tasks, so that an idle one holds nothing.
var spareBuffers = sync.Pool{New: func() any { return &buffer{bytes: []byte{}} }}

// results is the end of the last stage.
type results struct {
	task       *task
	sink       *plan.Sink // nil for a client
	partitions int
	key, value serde.Encoder
	java       Partitioner
	out        *buffer // nil while there are none
}

func newResults(t *task, sink *plan.Sink) (r *results, err error) {
	r = &results{task: t, sink: sink}
	if sink == nil {
		return r, nil
	}
	r.partitions = t.graph.partitions(sink.Partitions)
	if r.key, err = t.graph.config.Codecs.NewEncoder(sink.Key); err != nil {
		return nil, err
	}
	r.value, err = t.graph.config.Codecs.NewEncoder(sink.Value)
	return r, err
}

// rowCost stands for a result's size apart from its bytes.
const rowCost = 200

func (r *results) Push(e *op.Event) error {
	if r.out == nil {
		r.out = spareBuffers.Get().(*buffer)
	}
	t, out := r.task, r.out
	if r.sink == nil {
		out.orders, out.rows = append(out.orders, t.cause), append(out.rows, Row{e.Row.Clone(), e.Time, e.Change == op.Delete})
		t.written += rowCost * len(e.Row)
		return nil
	}
	if r.sink.Timestamp != nil {
		if time, err := columnTime(r.sink.Timestamp, e.Row); err == nil {
			e.Time = time
		} else if e.Change != op.Delete {
			t.context.Drop(op.CauseBadTimestamp, "the result is not written to %s: %v", r.sink.Topic, err)
			return nil
		}
	}
	keyWidth := len(r.sink.Key.Columns)
	key, err := r.encode(r.key, e.Row[:keyWidth])
	partition := t.partition % int32(r.partitions)
	if key != nil {
		partition = r.java.Of(key, r.partitions)
		key = r.appendWindow(key, e.Window)
	}
	var value []byte
	if err == nil && e.Change != op.Delete {
		value, err = r.encode(r.value, e.Row[keyWidth:])
	}
	if err != nil {
		return fmt.Errorf("the result cannot be written to %s: %w", r.sink.Topic, err)
	}
	out.orders = append(out.orders, t.cause)
	out.records = append(out.records, kgo.Record{
		Topic: r.sink.Topic, Partition: partition, Key: key, Value: value, Headers: t.headers, Timestamp: time.UnixMilli(e.Time),
	})
	out.strays = out.strays || partition != t.partition
	t.written += rowCost + len(key) + len(value)
	return nil
}

// encode writes at the end of the buffer. When that grows, earlier records keep the old array.
func (r *results) encode(encoder serde.Encoder, values row.Row) ([]byte, error) {
	start := len(r.out.bytes)
	bytes, null, err := r.task.graph.encode(encoder, r.out.bytes, values)
	if null || err != nil {
		return nil, err
	}
	r.out.bytes = bytes
	return bytes[start:], nil
}

// appendWindow extends the key, which was the last thing encoded.
func (r *results) appendWindow(key []byte, w op.Window) []byte {
	if r.sink.Window == plan.Unwindowed {
		return key
	}
	start := len(r.out.bytes) - len(key)
	if r.sink.Window == plan.Session {
		r.out.bytes = binary.BigEndian.AppendUint64(r.out.bytes, uint64(w.End))
	}
	r.out.bytes = binary.BigEndian.AppendUint64(r.out.bytes, uint64(w.Start))
	return r.out.bytes[start:]
}

// take removes the results that come before a limit.
func (r *results) take(limit Order) part {
	out := r.out
	if out == nil {
		return part{}
	}
	count := sort.Search(len(out.orders), func(i int) bool { return !out.orders[i].before(limit) })
	if count == 0 {
		return part{}
	}
	if count == len(out.orders) {
		r.out = nil
		return part{buffer: out, end: count, whole: true, task: r.task.partition}
	}
	r.out = spareBuffers.Get().(*buffer)
	// The rest still points into the old buffer, so that one is not reused.
	r.out.orders, r.out.strays = append(r.out.orders, out.orders[count:]...), out.strays
	r.out.records = append(r.out.records, out.records[min(count, len(out.records)):]...)
	r.out.rows = append(r.out.rows, out.rows[min(count, len(out.rows)):]...)
	return part{buffer: out, end: count, task: r.task.partition}
}

// Output is results that are ready to leave. It may be read while the graph runs on.
type Output struct{ parts []part }

// part is the results of one task from next to end.
type part struct {
	*buffer
	next, end int
	task      int32
	whole     bool // no later part shares its buffer
}

func (g *Graph) collect(limit Order) *Output {
	o := &Output{}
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

// Records yields a sink's records, in Order within each of its partitions.
func (o *Output) Records(yield func(*kgo.Record) bool) {
	for _, p := range o.parts {
		if p.strays {
			o.merge(func(p *part) bool { return yield(&p.records[p.next]) })
			return
		}
	}
	for _, p := range o.parts {
		for i := range p.records[:p.end] {
			if !yield(&p.records[i]) {
				return
			}
		}
	}
}

// Rows returns a client's rows in Order.
func (o *Output) Rows() []Row {
	rows := make([]Row, 0, o.Len())
	o.merge(func(p *part) bool {
		rows = append(rows, p.rows[p.next])
		return true
	})
	return rows
}

// Release lets later rounds reuse the memory of the records.
func (o *Output) Release() {
	for _, p := range o.parts {
		if p.whole {
			clear(p.rows)
			*p.buffer = buffer{orders: p.orders[:0], records: p.records[:0], rows: p.rows[:0], bytes: p.bytes[:0]}
			spareBuffers.Put(p.buffer)
		}
	}
}

func (o *Output) merge(visit func(*part) bool) {
	var parts partHeap
	for _, p := range o.parts {
		parts = append(parts, &p)
	}
	for heap.Init(&parts); len(parts) > 0 && visit(parts[0]); {
		if parts[0].next++; parts[0].next == parts[0].end {
			heap.Pop(&parts)
		} else {
			heap.Fix(&parts, 0)
		}
	}
}

type partHeap []*part

func (h partHeap) Len() int      { return len(h) }
func (h partHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *partHeap) Push(any)     {}
func (h *partHeap) Pop() any     { *h = (*h)[:len(*h)-1]; return nil }

func (h partHeap) Less(i, j int) bool {
	a, b := h[i].orders[h[i].next], h[j].orders[h[j].next]
	return a.before(b) || a == b && h[i].task < h[j].task
}
