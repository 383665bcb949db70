package task

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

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
	record := result{time: e.Time, start: len(out.bytes), valueSize: null, partition: t.partition, headers: null}
	var err error
	if record.keySize, err = r.encode(r.key, e.Row[:keyWidth]); record.keySize == null {
		record.partition %= int32(r.partitions)
	} else {
		record.partition = r.java.Of(out.bytes[record.start:], r.partitions)
		out.bytes = appendWindow(out.bytes, r.sink.Window, e.Window)
		record.keySize = int32(len(out.bytes) - record.start)
	}
	if err == nil && e.Change != op.Delete {
		record.valueSize, err = r.encode(r.value, e.Row[keyWidth:])
	}
	if limit := t.graph.config.SinkLimit; err == nil && limit > 0 {
		err = limit.Check(len(out.bytes)-record.start, t.headers)
	}
	if err != nil {
		return fmt.Errorf("the result cannot be written to %s: %w", r.sink.Topic, err)
	}
	if len(t.headers) > 0 {
		out.headers, record.headers = append(out.headers, t.headers), int32(len(out.headers))
	}
	out.orders, out.records = append(out.orders, t.cause), append(out.records, record)
	out.strays = out.strays || record.partition != t.partition
	t.written += rowCost + len(out.bytes) - record.start
	return nil
}

// encode writes at the end of the buffer, and returns the size of that, or null.
func (r *results) encode(encoder serde.Encoder, values row.Row) (int32, error) {
	const room = 1024
	start := len(r.out.bytes)
	if start > room && cap(r.out.bytes)-start < room { // append would grow it a quarter at a time
		r.out.bytes = slices.Grow(r.out.bytes, start)
	}
	bytes, isNull, err := r.task.graph.encode(encoder, r.out.bytes, values)
	if isNull || err != nil {
		return null, err
	}
	r.out.bytes = bytes
	return int32(len(bytes) - start), nil
}

// appendWindow is the reverse of cutWindow.
func appendWindow(key []byte, kind plan.WindowKind, w op.Window) []byte {
	if kind == plan.Session {
		key = binary.BigEndian.AppendUint64(key, uint64(w.End))
	}
	if kind != plan.Unwindowed {
		key = binary.BigEndian.AppendUint64(key, uint64(w.Start))
	}
	return key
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
	if r.out = nil; count < len(out.orders) {
		r.out = spareBuffers.Get().(*buffer)
		r.out.copyFrom(out, count)
	}
	return part{buffer: out, end: count}
}
