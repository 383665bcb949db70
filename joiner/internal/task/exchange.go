package task

import (
	"encoding/binary"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Partitioner places keys as Java's producer does: by murmur2.
type Partitioner struct{ record kgo.Record }

// murmur2 is costly to make, and keeps no state for records that have a key.
var murmur2 = sync.OnceValue(func() kgo.TopicPartitioner { return kgo.StickyKeyPartitioner(nil).ForTopic("") })

// Of returns the partition of a key that is not nil.
func (p *Partitioner) Of(key []byte, partitions int) int32 {
	if partitions == 1 {
		return 0
	}
	p.record.Key = key
	return int32(murmur2().Partition(&p.record, partitions))
}

// placer finds the partition of a key in a row.
type placer struct {
	graph      *Graph
	slots      []int
	partitions int
	encoder    serde.Encoder // nil if any encoding will do
	java       Partitioner
	values     row.Row
	key        []byte
}

func newPlacer(g *Graph, slots []int, placement plan.Placement) (p *placer, err error) {
	p = &placer{graph: g, slots: slots, partitions: g.partitions(placement.Partitions), values: make(row.Row, len(slots)), key: []byte{}}
	if placement.Key != nil && p.partitions > 1 {
		p.encoder, err = g.config.Codecs.NewEncoder(*placement.Key)
	}
	return p, err
}

// place returns the key's partition. A null key, or one that the other input's format
// cannot hold, has nothing to meet, and stays near local.
func (p *placer) place(r row.Row, local int32) int32 {
	null := true
	for i, slot := range p.slots {
		p.values[i] = r[slot]
		null = null && r[slot].IsNull()
	}
	key := p.key[:0]
	if p.encoder == nil {
		for _, value := range p.values {
			key = row.AppendKey(key, value)
		}
	} else if !null {
		var err error
		if key, null, err = p.graph.encode(p.encoder, key, p.values); err != nil {
			null = true
		}
	}
	if null {
		return local % int32(p.partitions)
	}
	p.key = key
	return p.java.Of(key, p.partitions)
}

func (g *Graph) encode(encoder serde.Encoder, dst []byte, values row.Row) (out []byte, null bool, err error) {
	for {
		if out, null, err = encoder.Append(dst, values); !g.retry(err) {
			return out, null, err
		}
	}
}

// exchange is the end of a stage: it writes each event, as a frame, for the task that has its key.
type exchange struct {
	task   *task
	placer *placer
	frames [][]byte // by partition
	record Record
}

func newExchange(t *task, key []int, placement plan.Placement) (*exchange, error) {
	placer, err := newPlacer(t.graph, key, placement)
	return &exchange{task: t, placer: placer, frames: make([][]byte, placer.partitions)}, err
}

func (x *exchange) Push(e *op.Event) error {
	t, body := x.task, append(x.record.Value[:0], byte(e.Change))
	for _, n := range [...]int64{t.cause.Time - e.Time, e.Window.Start, e.Window.End} {
		body = binary.AppendVarint(body, n)
	}
	x.record.Value, x.record.Headers, x.record.Time = row.Append(body, e.Row), t.headers, t.cause.Time
	x.record.Key = op.AppendKey(x.record.Key[:0], e.Row, x.placer.slots) // for foresight
	frames := &x.frames[x.placer.place(e.Row, t.partition)]
	*frames = appendFrame(*frames, t.cause, &x.record)
	t.written += len(x.record.Value)
	return nil
}

// take appends the frames written so far. They are valid until the next Push.
func (x *exchange) take(parcels []Parcel) []Parcel {
	parcels = appendParcels(parcels, x.task.partition, x.frames)
	for i := range x.frames {
		x.frames[i] = x.frames[i][:0]
	}
	return parcels
}

// receiver is the start of the next stage: it turns frames back into events.
type receiver struct {
	row   row.Row
	event op.Event
	next  op.Operator
}

func newReceiver(width int, next op.Operator) *receiver {
	return &receiver{row: make(row.Row, width), next: next}
}

func (r *receiver) push(frame *Record) error {
	change, body := op.Change(frame.Value[0]), frame.Value[1:]
	var fields [3]int64
	for i := range fields {
		n, size := binary.Varint(body)
		fields[i], body = n, body[size:]
	}
	if _, err := row.Decode(r.row, body); err != nil {
		return err
	}
	r.event = op.Event{Row: r.row, Time: frame.Time - fields[0], Window: op.Window{Start: fields[1], End: fields[2]}, Change: change}
	return r.next.Push(&r.event)
}
