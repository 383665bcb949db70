package state

import "encoding/binary"

// An entry is a header, its key, and room for its value, padded to a multiple of 8 bytes.
// The header holds the key's length, the value's length, and the room with the flags.
type entry []byte

const (
	headerSize = 12
	flagBits   = 3

	flagDead    = 1 << 0 // moved or removed: nothing points here
	flagDirty   = 1 << 1 // changed since the last checkpoint
	flagDeleted = 1 << 2 // hides a key that the disk still holds

	// maxValueSize is what the header can describe.
	maxValueSize = 1<<(32-flagBits) - 8
)

func entrySize(key []byte, room int) int { return headerSize + len(key) + room }

func (e entry) keyLen() int   { return int(binary.LittleEndian.Uint32(e)) }
func (e entry) valueLen() int { return int(binary.LittleEndian.Uint32(e[4:])) }
func (e entry) room() int     { return int(binary.LittleEndian.Uint32(e[8:]) >> flagBits) }
func (e entry) size() int     { return headerSize + e.keyLen() + e.room() }
func (e entry) key() []byte   { return e[headerSize : headerSize+e.keyLen()] }

func (e entry) value() []byte {
	start := headerSize + e.keyLen()
	end := start + e.valueLen()
	return e[start:end:end]
}

func (e entry) has(flag byte) bool { return e[8]&flag != 0 }
func (e entry) set(flag byte)      { e[8] |= flag }
func (e entry) unset(flag byte)    { e[8] &^= flag }

// write keeps the first kept bytes of the value and puts tail after them.
func (e entry) write(kept int, tail []byte) {
	copy(e[headerSize+e.keyLen()+kept:], tail)
	binary.LittleEndian.PutUint32(e[4:], uint32(kept+len(tail)))
}

// A ref locates an entry: its slab's number plus one, then its offset in units of 8 bytes.
type ref uint32

const (
	firstSlabSize = 256
	fullSlabSize  = 1 << 20
	offsetBits    = 17
	maxSlabs      = 1<<(32-offsetBits) - 1
)

// arena hands out entries from a few large slabs, which the collector need not look into.
type arena struct {
	slabs [][]byte
	bytes int // the slabs' capacity
}

func (a *arena) at(r ref) entry {
	return a.slabs[r>>offsetBits-1][r&(1<<offsetBits-1)*8:]
}

// add makes an entry with an empty value. ok is false if the arena or the header cannot hold it.
func (a *arena) add(key []byte, room int) (r ref, ok bool) {
	size := (entrySize(key, room) + 7) &^ 7
	last := len(a.slabs) - 1
	if last < 0 || len(a.slabs[last])+size > cap(a.slabs[last]) {
		if len(a.slabs) == maxSlabs || room > maxValueSize {
			return 0, false
		}
		slab := make([]byte, 0, max(size, min(max(a.bytes, firstSlabSize), fullSlabSize)))
		a.slabs, a.bytes, last = append(a.slabs, slab), a.bytes+cap(slab), last+1
	}
	offset := len(a.slabs[last])
	a.slabs[last] = a.slabs[last][:offset+size]
	e := entry(a.slabs[last][offset:])
	binary.LittleEndian.PutUint32(e, uint32(len(key)))
	binary.LittleEndian.PutUint32(e[8:], uint32(size-headerSize-len(key))<<flagBits)
	copy(e[headerSize:], key)
	return ref((last+1)<<offsetBits | offset/8), true
}

// live yields the entries that are not dead, oldest first.
func (a *arena) live(yield func(entry) bool) {
	for _, slab := range a.slabs {
		for e := entry(slab); len(e) > 0; e = e[e.size():] {
			if !e.has(flagDead) && !yield(e) {
				return
			}
		}
	}
}
