package state

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
	"strconv"
)

// Log keeps timed values by key, and forgets them once they are a retention period older
// than the newest. Times are not negative.
//
// Time is cut into buckets as wide as a usual search, so that a search reads two table
// entries at most, however many values a key has. Buckets are grouped in segments, a table
// each, and a segment expires whole.
type Log struct {
	store                     *Store
	name                      string
	retention                 int64
	bucketWidth, segmentWidth int64
	newest                    *int64
	segments                  []segment // oldest first
	key, item                 []byte
	found                     []Timed
}

type segment struct {
	number int64
	table  *Table
}

// Timed is a value in a Log.
type Timed struct {
	Time  int64
	Value []byte
}

// segmentsPerRetention bounds the expired values that a log still holds to about a quarter.
const segmentsPerRetention = 4

// Log returns the log of this name, for searches that span about searchWidth.
func (s *Store) Log(name string, searchWidth, retention int64) *Log {
	l := &Log{store: s, name: name + "/", retention: max(retention, 1), bucketWidth: searchWidth + 1, newest: s.Clock(name)}
	l.segmentWidth = l.bucketWidth * max(retention/segmentsPerRetention/l.bucketWidth, 1)
	for suffix, table := range s.tablesUnder(l.name) {
		number, _ := strconv.ParseInt(suffix, 10, 64)
		l.segments = append(l.segments, segment{number, table})
	}
	slices.SortFunc(l.segments, func(a, b segment) int { return cmp.Compare(a.number, b.number) })
	return l
}

// Append adds a value, unless it has already expired.
func (l *Log) Append(key []byte, time int64, value []byte) {
	*l.newest = max(*l.newest, time)
	if time < l.oldest() {
		return
	}
	for len(l.segments) > 0 && l.segments[0].number < l.oldest()/l.segmentWidth {
		l.store.drop(l.segments[0].table)
		l.segments = slices.Delete(l.segments, 0, 1)
	}
	number := time / l.segmentWidth
	at, found := l.locate(number)
	if !found {
		l.segments = slices.Insert(l.segments, at, segment{number, l.store.Table(l.name + strconv.FormatInt(number, 10))})
	}
	l.item = AppendItem(binary.AppendUvarint(l.item[:0], uint64(time%l.bucketWidth)), value)
	l.segments[at].table.Append(l.bucketKey(key, time/l.bucketWidth), l.item)
}

// Search returns a key's values from one time to another, both included, by time and then
// by arrival. They stay valid until the log is next used.
func (l *Log) Search(key []byte, from, to int64) []Timed {
	l.found = l.found[:0]
	from, to = max(from, l.oldest(), 0), min(to, *l.newest)
	for bucket, table := range l.buckets(from, to) {
		start := bucket * l.bucketWidth
		items, _ := table.Get(l.bucketKey(key, bucket))
		for len(items) > 0 {
			offset, n := binary.Uvarint(items)
			item := Timed{Time: start + int64(offset)}
			if item.Value, items = CutItem(items[n:]); from <= item.Time && item.Time <= to {
				l.found = append(l.found, item)
			}
		}
	}
	if len(l.found) > 1 {
		slices.SortStableFunc(l.found, func(a, b Timed) int { return cmp.Compare(a.Time, b.Time) })
	}
	return l.found
}

// buckets yields the buckets that cover two times, each with its table, if it has one.
func (l *Log) buckets(from, to int64) iter.Seq2[int64, *Table] {
	return func(yield func(int64, *Table) bool) {
		for bucket := from / l.bucketWidth; from <= to && bucket <= to/l.bucketWidth; bucket++ {
			if at, found := l.locate(bucket * l.bucketWidth / l.segmentWidth); found && !yield(bucket, l.segments[at].table) {
				return
			}
		}
	}
}

func (l *Log) oldest() int64 { return *l.newest - l.retention + 1 }

// locate searches from the newest segment, where nearly all traffic goes.
func (l *Log) locate(number int64) (at int, found bool) {
	for at = len(l.segments); at > 0 && l.segments[at-1].number >= number; {
		at--
	}
	return at, at < len(l.segments) && l.segments[at].number == number
}

func (l *Log) bucketKey(key []byte, bucket int64) []byte {
	l.key = append(binary.AppendUvarint(l.key[:0], uint64(bucket)), key...)
	return l.key
}
