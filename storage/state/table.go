package state

import (
	"bytes"
	"fmt"
	"hash/maphash"
)

// Table maps keys to values. Every other structure in this package is built on it.
//
// Its newest entries are in memory. If it has outgrown the budget, older ones are in runs on disk.
type Table struct {
	store *Store
	name  string

	// A slot holds a key's hash and its entry's ref, or zero. Probing is linear.
	slots   []uint64
	used    int
	arena   arena
	garbage int // bytes in dead entries
	size    int // of the keys that have a value, in memory or on disk: see entrySize

	// What has changed since the last Changes, if the state tracks that. Deletions and appends are noted
	// as they happen. A key that is put is only marked, so that a thousand puts cost one step.
	steps      chunker
	dirty      []ref
	dirtyBytes int

	disk     onDisk
	expected []uint32 // hashes; see Expect
}

// Get returns a key's value. It stays valid until that key is next written, or the store is released.
func (t *Table) Get(key []byte) (value []byte, found bool) {
	if _, e := t.find(key, t.hash(key)); e != nil {
		return e.value(), !e.has(flagDeleted)
	}
	return t.fromRuns(key)
}

// Put sets a key's value, and reports whether it had one.
func (t *Table) Put(key, value []byte) (existed bool) { return t.write(key, value, false) }

// Append adds to the end of a key's value in amortized constant time, and reports whether it had one.
func (t *Table) Append(key, tail []byte) (existed bool) { return t.write(key, tail, true) }

// Delete removes a key, and reports whether it had a value.
func (t *Table) Delete(key []byte) (existed bool) {
	hash := t.hash(key)
	slot, e := t.find(key, hash)
	value, onDisk := t.fromRuns(key)
	if existed = onDisk; e != nil {
		value, existed = e.value(), !e.has(flagDeleted)
	}
	if !existed {
		return false
	}
	if t.size -= entrySize(key, len(value)); t.store.state.tracking {
		t.steps.add(stepDelete, key)
	}
	if e != nil {
		t.vacate(slot)
		t.discard(e)
	}
	if onDisk {
		slot, _ = t.find(key, hash)
		if _, e = t.insert(slot, hash, key, 0); e != nil {
			e.set(flagDeleted)
		}
	}
	return true
}

// All yields every key and value. The table must not be written meanwhile.
func (t *Table) All(yield func(key, value []byte) bool) {
	for e := range t.arena.live {
		if !e.has(flagDeleted) && !yield(e.key(), e.value()) {
			return
		}
	}
	if len(t.disk.runs) == 0 {
		return
	}
	for stored := range mergeRuns(t.store.view(), t.disk.runs, 0) {
		if _, e := t.find(stored.key, t.hash(stored.key)); e == nil && !stored.deleted && !yield(stored.key, stored.value) {
			return
		}
	}
}

func (t *Table) hash(key []byte) uint32 { return uint32(maphash.Bytes(t.store.state.seed, key)) }

// find returns the key's slot and entry, or the free slot where it would go and nil.
func (t *Table) find(key []byte, hash uint32) (int, entry) {
	mask := len(t.slots) - 1
	for i := int(hash) & mask; ; i = (i + 1) & mask {
		slot := t.slots[i]
		if slot == 0 {
			return i, nil
		}
		if uint32(slot>>32) == hash {
			if e := t.arena.at(ref(slot)); bytes.Equal(e.key(), key) {
				return i, e
			}
		}
	}
}

func (t *Table) write(key, data []byte, keep bool) (existed bool) {
	hash := t.hash(key)
	slot, old := t.find(key, hash)
	var kept []byte
	if old != nil {
		kept, existed = old.value(), !old.has(flagDeleted)
	} else {
		kept, existed = t.fromRuns(key)
	}
	if existed {
		t.size -= entrySize(key, len(kept))
	}
	if !keep {
		kept = nil
	}
	room := len(kept) + len(data)
	t.size += entrySize(key, room)
	whole := !keep || old != nil && old.has(flagDirty)
	if !whole && t.store.state.tracking {
		t.steps.add(stepAppend, key, data)
	}
	r, e := ref(t.slots[slot]), old
	moves := old == nil || room > old.room() || old.room() > 4*room+64
	if moves {
		if old != nil {
			room += room / 2 // a value that has grown once tends to grow again
		}
		if r, e = t.insert(slot, hash, key, room); e == nil {
			return existed
		}
		e.write(0, kept)
	}
	e.unset(flagDeleted)
	if e.write(len(kept), data); whole {
		t.touch(r, e)
	}
	if moves && old != nil {
		t.discard(old)
	}
	return existed
}

// insert points a slot at a new entry, which it returns; or nil, having failed the store.
func (t *Table) insert(slot int, hash uint32, key []byte, room int) (ref, entry) {
	r, ok := t.arena.add(key, room)
	if !ok {
		t.store.fail(fmt.Errorf("state %s is full: one partition holds at most 32 GiB in memory, and one key 300 MiB", t.name))
		return 0, nil
	}
	if t.slots[slot] == 0 {
		t.used++
	}
	if t.slots[slot] = uint64(hash)<<32 | uint64(r); t.used > len(t.slots)/4*3 {
		t.resize(2 * len(t.slots))
	}
	return r, t.arena.at(r)
}

func (t *Table) touch(r ref, e entry) {
	if t.store.state.tracking && !e.has(flagDirty) {
		e.set(flagDirty)
		t.dirty, t.dirtyBytes = append(t.dirty, r), t.dirtyBytes+e.size()
	}
}

// vacate frees a slot, and moves later ones back so that no probe ends early.
func (t *Table) vacate(hole int) {
	mask := len(t.slots) - 1
	for i := (hole + 1) & mask; t.slots[i] != 0; i = (i + 1) & mask {
		if home := int(t.slots[i]>>32) & mask; (i-home)&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = 0
	t.used--
}

func (t *Table) resize(size int) {
	old := t.slots
	t.slots = newSlots(size)
	for _, slot := range old {
		if slot != 0 {
			i := int(slot>>32) & (size - 1)
			for t.slots[i] != 0 {
				i = (i + 1) & (size - 1)
			}
			t.slots[i] = slot
		}
	}
}

// discard counts an entry as garbage, and compacts the table once that is half of it.
func (t *Table) discard(e entry) {
	e.set(flagDead)
	if t.garbage += e.size(); t.garbage > max(t.arena.bytes/2, 4096) {
		t.compact()
	}
}

// compact copies the live entries to new slabs. Values that callers hold stay valid in the old ones.
func (t *Table) compact() {
	old := t.arena
	t.reset(t.used)
	for e := range old.live {
		r, _ := t.arena.add(e.key(), e.room()) // it held more a moment ago
		copy(t.arena.at(r), e[:e.size()])
		hash := t.hash(e.key())
		slot, _ := t.find(e.key(), hash)
		t.slots[slot] = uint64(hash)<<32 | uint64(r)
		if t.used++; e.has(flagDirty) {
			t.dirty = append(t.dirty, r)
		}
	}
}

// reset empties the table's memory, leaving slots for this many keys.
func (t *Table) reset(keys int) {
	size := 8
	for size/4*3 < keys {
		size *= 2
	}
	t.slots, t.used, t.arena, t.garbage, t.dirty = newSlots(size), 0, arena{}, 0, nil
}

// newSlots writes to its memory at once: a fresh page that is read first, as a probe would, faults twice.
func newSlots(size int) []uint64 {
	slots := make([]uint64, size)
	clear(slots)
	return slots
}

func (t *Table) memory() int { return t.arena.bytes + 8*len(t.slots) }
