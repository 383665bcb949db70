package state

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

// Index maps a group to members, each with a value. A write costs the same in a group of
// ten and of a million.
//
// A group is a linear hash table of pages, and a page is one table entry. Page 0 starts
// with the number of pages and of members on the other pages, so a small group is a single
// entry, and a new member is an append to it.
type Index struct {
	pages     *Table
	key, page []byte
	members   []Member
}

// Member is one member of a group.
type Member struct{ Key, Value []byte }

const (
	groupHeaderSize = 8
	pageSplitSize   = 2048
)

// Index returns the index of this name.
func (s *Store) Index(name string) *Index { return &Index{pages: s.Table(name)} }

// Put sets a member's value, and reports whether it had one.
func (x *Index) Put(group, member, value []byte) (existed bool) {
	return x.update(group, member, value, true, true)
}

// Add is a quicker Put for a member that the group does not have.
func (x *Index) Add(group, member, value []byte) { x.update(group, member, value, true, false) }

// Delete removes a member.
func (x *Index) Delete(group, member []byte) { x.update(group, member, nil, false, true) }

// Group returns the members in the order of their keys. They stay valid until the index is next used.
func (x *Index) Group(group []byte) []Member {
	x.members = x.members[:0]
	first, pages, _ := x.header(group)
	for number := range pages {
		for m := range membersOf(x.read(group, number, first)) {
			x.members = append(x.members, m)
		}
	}
	slices.SortFunc(x.members, func(a, b Member) int { return bytes.Compare(a.Key, b.Key) })
	return x.members
}

// Values yields the value of every member of every group.
func (x *Index) Values(yield func([]byte) bool) {
	for key, page := range x.pages.All {
		if binary.BigEndian.Uint32(key[len(key)-4:]) == 0 {
			page = page[groupHeaderSize:]
		}
		for m := range membersOf(page) {
			if !yield(m.Value) {
				return
			}
		}
	}
}

func (x *Index) update(group, member, value []byte, put, mayExist bool) (existed bool) {
	first, pages, elsewhere := x.header(group)
	number := pageOf(member, max(pages, 1))
	page := x.read(group, number, first)
	before, after, neighbours := page, []byte(nil), 0
	walk := len(page) > pageSplitSize || mayExist && bytes.Contains(page, member) // a search is quicker, and a new member fails it
	for rest := page; walk && len(rest) > 0 && !existed; neighbours++ {
		key, next := CutItem(rest)
		_, next = CutItem(next)
		if existed = bytes.Equal(key, member); existed {
			before, after = page[:len(page)-len(rest)], next
		}
		rest = next
	}
	if !existed && !put {
		return false
	}
	if x.page = x.page[:0]; existed {
		x.page = append(append(x.page, before...), after...)
	}
	if put {
		x.page = AppendItem(AppendItem(x.page, member), value)
	}
	switch {
	case pages > 0 && !existed:
		x.pages.Append(x.pageKey(group, number), x.page)
	case number == 0:
		first = x.page
		x.writeFirst(group, first, max(pages, 1), elsewhere)
	default:
		x.pages.Put(x.pageKey(group, number), x.page)
	}
	if number > 0 && existed != put {
		if put {
			elsewhere++
		} else {
			elsewhere--
		}
		x.writeFirst(group, first, pages, elsewhere)
	}
	if !put && len(first) == 0 && elsewhere == 0 {
		for number := range pages {
			x.pages.Delete(x.pageKey(group, number))
		}
	}
	if !existed && len(page) > pageSplitSize && int(elsewhere)+neighbours > 4*int(pages) {
		x.split(group)
	}
	return existed
}

// split adds a page, and moves to it its share of the page whose turn it is.
func (x *Index) split(group []byte) {
	first, pages, elsewhere := x.header(group)
	from := pages - 1<<(bits.Len32(pages)-1)
	var stay, move []byte
	var moved uint32
	for m := range membersOf(x.read(group, from, first)) {
		if pageOf(m.Key, pages+1) == from {
			stay = AppendItem(AppendItem(stay, m.Key), m.Value)
		} else {
			move = AppendItem(AppendItem(move, m.Key), m.Value)
			moved++
		}
	}
	x.pages.Put(x.pageKey(group, pages), move)
	if from == 0 {
		first, elsewhere = stay, elsewhere+moved
	} else {
		x.pages.Put(x.pageKey(group, from), stay)
	}
	x.writeFirst(group, first, pages+1, elsewhere)
}

// header returns the members on page 0, and the counts. A missing group has no pages.
func (x *Index) header(group []byte) (first []byte, pages, elsewhere uint32) {
	value, found := x.pages.Get(x.pageKey(group, 0))
	if !found {
		return nil, 0, 0
	}
	return value[groupHeaderSize:], binary.BigEndian.Uint32(value), binary.BigEndian.Uint32(value[4:])
}

func (x *Index) read(group []byte, number uint32, first []byte) []byte {
	if number == 0 {
		return first
	}
	page, _ := x.pages.Get(x.pageKey(group, number))
	return page
}

func (x *Index) writeFirst(group, members []byte, pages, elsewhere uint32) {
	keySize := len(x.pageKey(group, 0))
	x.key = append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(x.key, pages), elsewhere), members...)
	x.pages.Put(x.key[:keySize], x.key[keySize:])
}

func (x *Index) pageKey(group []byte, number uint32) []byte {
	x.key = binary.BigEndian.AppendUint32(append(x.key[:0], group...), number)
	return x.key
}

func pageOf(member []byte, pages uint32) uint32 {
	if pages == 1 {
		return 0
	}
	hash, level := stableHash(member), bits.Len32(pages)
	if number := hash & (1<<level - 1); number < pages {
		return number
	}
	return hash & (1<<(level-1) - 1)
}

func membersOf(page []byte) func(yield func(Member) bool) {
	return func(yield func(Member) bool) {
		for len(page) > 0 {
			var m Member
			m.Key, page = CutItem(page)
			m.Value, page = CutItem(page)
			if !yield(m) {
				return
			}
		}
	}
}
