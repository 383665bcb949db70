package value

import (
	"cmp"
	"math/bits"
	"slices"
	"unicode/utf16"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Set holds distinct values of one type, in the order in which they came.
type Set struct {
	Items []row.Value
	index map[string]int // nil while a scan is quicker
	key   []byte
}

const longestScan = 16

// Find returns the position of v in Items, or -1.
func (s *Set) Find(v row.Value) int {
	if s.index == nil {
		return IndexOf(s.Items, v)
	}
	s.key = row.AppendKey(s.key[:0], canonical(v))
	if i, ok := s.index[string(s.key)]; ok {
		return i
	}
	return -1
}

// Add returns the position of v, and whether it was new.
func (s *Set) Add(v row.Value) (position int, added bool) {
	if i := s.Find(v); i >= 0 {
		return i, false
	}
	s.Items = append(s.Items, v)
	if len(s.Items) > longestScan {
		if s.index == nil {
			s.index = map[string]int{}
		}
		for i := len(s.index); i < len(s.Items); i++ {
			s.key = row.AppendKey(s.key[:0], canonical(s.Items[i]))
			s.index[string(s.key)] = i
		}
	}
	return len(s.Items) - 1, true
}

// IndexOf returns the position of the first item that equals v, or -1.
func IndexOf(items []row.Value, v row.Value) int {
	return slices.IndexFunc(items, func(item row.Value) bool { return Equal(item, v) })
}

// canonical returns v with each map inside it sorted by key, so that equal values encode alike.
func canonical(v row.Value) row.Value {
	if !v.Kind().Container() {
		return v
	}
	items := slices.Clone(v.Items())
	for i := range items {
		items[i] = canonical(items[i])
	}
	if v.Kind() == row.Map {
		return row.NewMap(SortedEntries(row.NewMap(items)))
	}
	return row.NewArray(items)
}

// MapBuilder makes a MAP whose keys are distinct.
type MapBuilder struct {
	keys    Set
	entries []row.Value
}

// Put sets a key's value, and reports whether the key was new.
func (m *MapBuilder) Put(key, v row.Value) (added bool) {
	i, added := m.keys.Add(key)
	if added {
		m.entries = append(m.entries, key, v)
	} else {
		m.entries[2*i+1] = v
	}
	return added
}

// Map returns what was put.
func (m *MapBuilder) Map() row.Value { return row.NewMap(m.entries) }

// KeyIndex returns the position of key among a map's keys and values, or -1.
func KeyIndex(entries []row.Value, key row.Value) int {
	for i := 0; i < len(entries); i += 2 {
		if Equal(entries[i], key) {
			return i
		}
	}
	return -1
}

// SortedEntries returns a map's keys and values in the order of the keys.
func SortedEntries(m row.Value) []row.Value { return sortEntries(m.Items(), Compare) }

// HashedEntries returns a map's keys and values in the order of a Java hash table
// that was sized for them, which is the order that ksqlDB shows.
func HashedEntries(m row.Value) []row.Value {
	count := len(m.Items()) / 2
	buckets := uint32(1) << bits.Len(uint(max(count, 1)-1))
	if 4*count > 3*int(buckets) {
		buckets *= 2
	}
	bucket := func(key row.Value) uint32 {
		var hash uint32
		if key.Kind() != row.String {
			hash = uint32(key.Int() ^ key.Int()>>32)
		}
		for _, unit := range utf16.Encode([]rune(key.Text())) {
			hash = 31*hash + uint32(unit)
		}
		return (hash ^ hash>>16) % buckets
	}
	return sortEntries(m.Items(), func(a, b row.Value) int { return cmp.Compare(bucket(a), bucket(b)) })
}

func sortEntries(entries []row.Value, compareKeys func(a, b row.Value) int) []row.Value {
	pairs := slices.Collect(slices.Chunk(entries, 2))
	slices.SortStableFunc(pairs, func(a, b []row.Value) int { return compareKeys(a[0], b[0]) })
	return slices.Concat(pairs...)
}
