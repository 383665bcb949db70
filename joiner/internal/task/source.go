package task

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// decoder fills a row from a source's records.
type decoder struct {
	graph      *Graph
	plan       *plan.Source
	key, value serde.Decoder // key is nil if there are no key columns
	row        row.Row
}

func newDecoder(g *Graph, n *plan.Source, valueSlots []int) (d decoder, err error) {
	d = decoder{graph: g, plan: n, row: make(row.Row, n.Width())}
	if len(n.KeySlots) > 0 {
		if d.key, err = g.config.Codecs.NewDecoder(n.Key, n.KeySlots); err != nil {
			return d, err
		}
	}
	d.value, err = g.config.Codecs.NewDecoder(n.Value, valueSlots)
	return d, err
}

func (d *decoder) decode(codec serde.Decoder, data []byte) (null bool, err error) {
	for codec != nil {
		if null, err = codec.Decode(d.row, data); !d.graph.retry(err) {
			return null, err
		}
	}
	return true, nil
}

// cutWindow splits a key from its window: 8 bytes of start, after 8 bytes of end for a session.
func cutWindow(key []byte, w *plan.Window) (inner []byte, window op.Window, err error) {
	if w.Kind == plan.Unwindowed || key == nil {
		return key, window, nil
	}
	size := 8
	if w.Kind == plan.Session {
		size = 16
	}
	if len(key) < size {
		return nil, window, fmt.Errorf("cannot read the key: it has %d bytes, too few to end in a window; is WINDOW_TYPE right?", len(key))
	}
	window.Start = int64(binary.BigEndian.Uint64(key[len(key)-8:]))
	window.End = window.Start + w.Size
	if w.Kind == plan.Session {
		window.End = int64(binary.BigEndian.Uint64(key[len(key)-16:]))
	}
	return key[:len(key)-size], window, nil
}

func columnTime(column *plan.Timestamp, r row.Row) (int64, error) {
	if r[column.Slot].IsNull() {
		return -1, errors.New("the TIMESTAMP column is null")
	}
	time, err := column.Millis(r[column.Slot])
	if err != nil {
		return -1, fmt.Errorf("the TIMESTAMP column holds no time: %w", err)
	}
	if time < 0 {
		return -1, fmt.Errorf("the TIMESTAMP column gives %d, which is before 1970", time)
	}
	return time, nil
}

// source turns a task's records into events.
type source struct {
	decoder
	task   *task
	latest *int64 // the latest event time
	event  op.Event
	next   op.Operator
	raised bool

	keySlots []int // those that the query uses
	foreseen []byte
}

func newSource(t *task, n *plan.Source, next op.Operator) (*source, error) {
	d, err := newDecoder(t.graph, n, n.ValueSlots)
	keySlots := lists.Filter(n.KeySlots, func(slot int) bool { return slot != plan.Unused })
	return &source{decoder: d, task: t, latest: t.context.Store.Clock(t.context.Name("source")), next: next, keySlots: keySlots}, err
}

func (s *source) push(r *Record) error {
	n, c := s.plan, s.task.context
	key, window, err := cutWindow(r.Key, &n.Window)
	var nullKey bool
	if err == nil {
		nullKey, err = s.decode(s.key, key)
	}
	if err != nil {
		return s.undecodable(true, r.Key, err)
	}
	nullValue, err := s.decode(s.value, r.Value)
	if err != nil {
		return s.undecodable(false, r.Value, err)
	}
	if nullKey && n.Table {
		c.Drop(op.CauseNullKey, "table %s skips a record whose key is null; if the key is in the value, read the topic as a stream and re-key it with PARTITION BY", n.Name)
		return nil
	}
	s.event = op.Event{Row: s.row, Time: r.Time, Window: window}
	if nullValue {
		s.event.Change = op.Delete
	}
	if len(n.Headers) > 0 {
		s.fillHeaders(r.Headers)
	}
	if r.Time < 0 {
		if usable, err := s.untimed(); !usable {
			return err
		}
	}
	*s.latest = max(*s.latest, s.event.Time)
	s.fill(n.RowTime, row.NewBigInt(s.event.Time))
	s.fill(n.RowPartition, row.NewInt(s.task.cause.Partition))
	s.fill(n.RowOffset, row.NewBigInt(r.Offset))
	s.fill(n.WindowStart, row.NewBigInt(window.Start))
	s.fill(n.WindowEnd, row.NewBigInt(window.End))
	return s.next.Push(&s.event)
}

func (s *source) fill(slot int, value row.Value) {
	if slot != plan.Unused {
		s.row[slot] = value
	}
}

func (s *source) undecodable(inKey bool, data []byte, err error) error {
	if errors.Is(err, serde.ErrUnavailable) {
		return err // the query is stopping
	}
	s.task.context.Counts.Dropped++
	s.task.report(op.Fault{
		Kind: op.Undecodable, Cause: op.CauseUndecodable, InKey: inKey, Data: data,
		Message: fmt.Sprintf("%s %v", s.plan.Name, err), // each begins "cannot read the"
	})
	return nil
}

// untimed deals with a record that has no event time, and reports whether it goes on.
func (s *source) untimed() (usable bool, err error) {
	n := s.plan
	if n.Timestamp != nil && n.Table && s.event.Change == op.Delete {
		s.event.Time = max(*s.latest, 0)
		if !s.raised {
			s.raised = true
			s.task.report(op.Fault{Kind: op.Finding, Cause: op.CauseDeleteLost, Message: fmt.Sprintf(
				"table %s takes its time from a value column, which a tombstone lacks. brooklet deletes the row; ksqlDB would skip the tombstone and keep it", n.Name)})
		}
		return true, nil
	}
	why := errors.New("the record has no timestamp")
	if n.Timestamp != nil {
		_, err := columnTime(n.Timestamp, s.row)
		if why = cmp.Or(err, why); n.Timestamp.Strict {
			return false, why
		}
	}
	s.task.context.Drop(op.CauseBadTimestamp, "%s skips the record: %v", n.Name, why)
	return false, nil
}

func (s *source) fillHeaders(headers []kgo.RecordHeader) {
	for _, column := range s.plan.Headers {
		s.fill(column.Slot, headerValue(column, headers))
	}
}

func headerValue(column plan.HeaderColumn, headers []kgo.RecordHeader) row.Value {
	var all []row.Value
	var named row.Value
	for _, header := range headers {
		var value row.Value
		if header.Value != nil {
			value = row.NewBytes(header.Value)
		}
		if column.All {
			all = append(all, row.NewStruct([]row.Value{row.NewString(header.Key), value}))
		} else if header.Key == column.Key {
			named = value
		}
	}
	if column.All {
		return row.NewArray(all)
	}
	return named
}
