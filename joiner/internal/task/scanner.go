package task

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// Scanner works out what a round must know of an input's records in advance: their event
// times, and the partitions where their keys belong. It leaves faults for the tasks to report.
type Scanner struct {
	decoder
	placer *placer // nil if records stay where they are
	tasks  int32
}

// NewScanner returns a scanner for one of Inputs. It serves one goroutine at a time.
func (g *Graph) NewScanner(input int) (*Scanner, error) {
	n := g.Inputs[input]
	timeOnly := slices.Clone(n.ValueSlots)
	for i, slot := range timeOnly {
		if n.Timestamp == nil || slot != n.Timestamp.Slot {
			timeOnly[i] = plan.Unused
		}
	}
	d, err := newDecoder(g, n, timeOnly)
	s := &Scanner{decoder: d, tasks: int32(g.partitions(n.Partitions))}
	if err == nil && n.Detour && s.tasks > 1 && d.key != nil {
		s.placer, err = newPlacer(g, n.KeySlots, plan.Placement{Partitions: n.Partitions, Key: &n.Key})
	}
	return s, err
}

// Scan appends one partition's records to dst. It keeps their bytes, but not the records.
func (s *Scanner) Scan(dst []Record, records []*kgo.Record) []Record {
	dst = slices.Grow(dst, len(records))
	for _, r := range records {
		scanned := Record{Key: r.Key, Value: r.Value, Offset: r.Offset, Time: r.Timestamp.UnixMilli(), Home: r.Partition % s.tasks}
		if len(r.Headers) > 0 {
			scanned.Headers = s.unframe(r)
			scanned.Key, scanned.Value = r.Key, r.Value
		}
		if s.plan.Timestamp != nil {
			scanned.Time = s.time(r)
		}
		if s.placer != nil && r.Key != nil {
			scanned.Home = s.home(r.Key, scanned.Home)
		}
		dst = append(dst, scanned)
	}
	return dst
}

// unframe moves schema ids from a record's headers to the front of its key and value, and
// returns the other headers. Those that name a schema must not reach a sink with another one.
func (s *Scanner) unframe(r *kgo.Record) []kgo.RecordHeader {
	if s.plan.Key.Format.UsesRegistry() {
		r.Key = serde.Framed(r.Key, r.Headers, true)
	}
	if s.plan.Value.Format.UsesRegistry() {
		r.Value = serde.Framed(r.Value, r.Headers, false)
	}
	return slices.DeleteFunc(slices.Clone(r.Headers), func(h kgo.RecordHeader) bool {
		return h.Key == "__key_schema_id" || h.Key == "__value_schema_id"
	})
}

func (s *Scanner) time(r *kgo.Record) int64 {
	column := s.plan.Timestamp
	codec, data := s.value, r.Value
	if slices.Contains(s.plan.KeySlots, column.Slot) {
		codec = s.key
		data, _, _ = cutWindow(r.Key, &s.plan.Window)
	}
	if _, err := s.decode(codec, data); err != nil {
		return -1
	}
	time, _ := columnTime(column, s.row)
	return time
}

func (s *Scanner) home(key []byte, local int32) int32 {
	key, _, err := cutWindow(key, &s.plan.Window)
	if err != nil {
		return local
	}
	if s.plan.Key.Format == serde.Kafka {
		return s.placer.java.Of(key, int(s.tasks)) // the one format in which a key has a single spelling
	}
	if _, err := s.decode(s.key, key); err != nil {
		return local
	}
	return s.placer.place(s.row, local)
}
