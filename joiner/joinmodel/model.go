// Package joinmodel is a slow and obvious model of every kind of join, for brooklet's own
// tests and for nothing else. It shares no code with the engine: it takes one record at a
// time, in one goroutine, and keeps plain maps and lists.
package joinmodel

import (
	"cmp"
	"maps"
	"slices"
)

// Null stands for a null key or foreign key; and, as an ID, for a null value or a padded side.
const Null = -1

// Side names an input.
type Side int

// The inputs. Third is the table that a chain joins last.
const (
	Left Side = iota
	Right
	Third
)

// Record is an input record.
type Record struct {
	Side      Side
	Key, FK   int
	ID        int // unique
	Time      int64
	Partition int32
}

// Result is an output record. A tombstone has no IDs.
type Result struct {
	Key  int
	IDs  [3]int // by Side
	Time int64
}

// Run returns what a join gives for records that are processed in this order.
func (j Join) Run(records []Record) []Result {
	m := &model{Join: j, tasks: map[int32]*windowTask{}}
	for side := range m.tables {
		m.tables[side], m.latest[side] = map[int]Record{}, map[int]Record{}
	}
	for _, r := range records {
		switch {
		case j.Kind == StreamStream:
			m.streamStream(r)
		case j.Kind == StreamTable && r.Side == Left:
			m.streamTable(r)
		default:
			m.tableChange(r)
		}
	}
	return m.results
}

// Merge returns the order in which records are processed if all are written before the query
// starts: always the earliest of the partitions' first records.
func Merge(records []Record) []Record {
	partitions := map[[2]int32][]Record{}
	for _, r := range records {
		id := [2]int32{int32(r.Side), r.Partition}
		partitions[id] = append(partitions[id], r)
	}
	var merged []Record
	for len(partitions) > 0 {
		id := slices.MinFunc(slices.Collect(maps.Keys(partitions)), func(a, b [2]int32) int {
			return cmp.Compare(partitions[a][0].Time, partitions[b][0].Time)
		})
		merged, partitions[id] = append(merged, partitions[id][0]), partitions[id][1:]
		if len(partitions[id]) == 0 {
			delete(partitions, id)
		}
	}
	return merged
}

type model struct {
	Join
	tables  [3]map[int]Record // current rows
	latest  [3]map[int]Record // the same, with tombstones
	tasks   map[int32]*windowTask
	results []Result
}

// absent stands in for the record of a side that has none.
func absent() Record { return Record{ID: Null, FK: Null, Time: -1} }

func (m *model) row(side Side, key int) Record {
	if r, found := m.tables[side][key]; found {
		return r
	}
	return absent()
}

func (m *model) emit(key int, time int64, records ...Record) {
	result := Result{Key: key, Time: time, IDs: [3]int{Null, Null, Null}}
	for _, r := range records {
		if r.ID != Null {
			result.IDs[r.Side] = r.ID
		}
	}
	m.results = append(m.results, result)
}

func (m *model) keeps(side Side) bool {
	return m.Type == FullJoin || m.Type == LeftJoin && side == Left || m.Type == RightJoin && side == Right
}

func (m *model) joinKey(r Record) int {
	if m.OnFK && r.Side == Left {
		return r.FK
	}
	return r.Key
}

func (m *model) streamTable(r Record) {
	key := m.joinKey(r)
	match := m.row(Right, key)
	if r.ID == Null || match.ID == Null && !m.keeps(Left) {
		return
	}
	if !m.Chain {
		m.emit(key, r.Time, r, match)
	} else if third := m.row(Third, match.FK); third.ID != Null || m.keeps(Left) {
		m.emit(match.FK, r.Time, r, match, third)
	}
}

func (m *model) tableChange(r Record) {
	if last, seen := m.latest[r.Side][r.Key]; r.Key == Null || seen && last.Partition != r.Partition && last.Time > r.Time {
		return
	}
	old := m.row(r.Side, r.Key)
	if m.latest[r.Side][r.Key], m.tables[r.Side][r.Key] = r, r; r.ID == Null {
		delete(m.tables[r.Side], r.Key)
	}
	switch {
	case m.Kind == TableTable:
		m.tableTable(r, old)
	case m.Kind == ForeignKey && r.Side == Left:
		m.referrerChange(r, old)
	case m.Kind == ForeignKey:
		for _, key := range slices.Sorted(maps.Keys(m.tables[Left])) {
			if referrer := m.tables[Left][key]; referrer.FK == r.Key && (r.ID != Null || m.keeps(Left)) {
				m.emit(key, r.Time, referrer, r)
			} else if referrer.FK == r.Key {
				m.emit(key, r.Time)
			}
		}
	}
}

func (m *model) tableTable(r, old Record) {
	other := m.row(1-r.Side, r.Key)
	time := max(r.Time, other.Time)
	gives := func(own Record) bool {
		return own.ID != Null && (other.ID != Null || m.keeps(r.Side)) || other.ID != Null && m.keeps(1-r.Side)
	}
	if gives(r) {
		m.emit(r.Key, time, r, other)
	} else if r.ID == Null && (other.ID != Null || gives(old)) {
		m.emit(r.Key, time)
	}
}

func (m *model) referrerChange(r, old Record) {
	if r.ID == Null {
		if old.ID != Null {
			m.emit(r.Key, max(r.Time, m.row(Right, old.FK).Time))
		}
		return
	}
	if match := m.row(Right, r.FK); match.ID != Null || m.keeps(Left) {
		m.emit(r.Key, max(r.Time, match.Time), r, match)
	} else if old.ID != Null && old.FK != r.FK {
		m.emit(r.Key, r.Time)
	}
}

// windowTask is one partition of a stream-stream join.
type windowTask struct {
	streamTime int64
	stored     [2][]Record
	held       []Record
}

// reach returns how far before and after its own time a side's record matches.
func (m *model) reach(side Side) (back, ahead int64) {
	if (side == Left) != (m.Type == RightJoin) {
		return m.Before, m.After
	}
	return m.After, m.Before
}

func (m *model) streamStream(r Record) {
	key, partition := m.joinKey(r), r.Partition
	if key != Null {
		partition = Home(key, m.Partitions)
	}
	if m.tasks[partition] == nil {
		m.tasks[partition] = &windowTask{}
	}
	t := m.tasks[partition]
	t.streamTime = max(t.streamTime, r.Time)
	if r.ID == Null || key == Null {
		if r.ID != Null && m.keeps(r.Side) {
			m.emit(Null, r.Time, r)
		}
		return
	}
	if r.Time == t.streamTime {
		m.release(t)
	}
	back, ahead := m.reach(r.Side)
	others := t.stored[1-r.Side]
	matched := false
	for _, other := range others {
		expired := m.Grace != NoGrace && other.Time <= others[len(others)-1].Time-m.Before-m.After-m.Grace
		if m.joinKey(other) == key && r.Time-back <= other.Time && other.Time <= r.Time+ahead && !expired {
			m.emit(key, max(r.Time, other.Time), r, other)
			matched, t.held = true, slices.DeleteFunc(t.held, func(held Record) bool { return held.ID == other.ID })
		}
	}
	t.stored[r.Side] = byTime(append(t.stored[r.Side], r))
	switch {
	case matched || !m.keeps(r.Side):
	case m.Grace == NoGrace || r.Time+ahead < t.streamTime:
		m.emit(key, r.Time, r)
	default:
		t.held = byTime(append(t.held, r))
	}
}

func (m *model) release(t *windowTask) {
	t.held = slices.DeleteFunc(t.held, func(held Record) bool {
		_, ahead := m.reach(held.Side)
		closed := held.Time+ahead+m.Grace < t.streamTime
		if closed {
			m.emit(m.joinKey(held), held.Time, held)
		}
		return closed
	})
}

func byTime(records []Record) []Record {
	slices.SortStableFunc(records, func(a, b Record) int { return cmp.Compare(a.Time, b.Time) })
	return records
}
