package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"sort"
)

// stableHash gives the same answer after a restart.
func stableHash(key []byte) uint32 { return crc32.ChecksumIEEE(key) }

// runEntry is a key's value in a run, or its deletion.
type runEntry struct {
	hash       uint32 // the key's stableHash
	key, value []byte
	deleted    bool
}

func (e *runEntry) compare(other *runEntry) int {
	if e.hash != other.hash {
		return cmp.Compare(e.hash, other.hash)
	}
	return bytes.Compare(e.key, other.key)
}

// A block is some of a run's entries, in order: for each a byte that marks a deletion, the key as an
// item, and the value. Then come each one's hash and end, and last their number, in 4 bytes each.
type block []byte

const (
	blockSize = 32 << 10 // at which the next hash starts a new one
	placeSize = 8
)

func (b block) len() int { return int(binary.LittleEndian.Uint32(b[len(b)-4:])) }

func (b block) places() []byte { return b[len(b)-4-b.len()*placeSize:] }

func (b block) at(i int) runEntry {
	places, start := b.places(), uint32(0)
	if i > 0 {
		start = binary.LittleEndian.Uint32(places[i*placeSize-4:])
	}
	end := binary.LittleEndian.Uint32(places[i*placeSize+4:])
	e := runEntry{hash: binary.LittleEndian.Uint32(places[i*placeSize:]), deleted: b[start] == 1}
	e.key, e.value = CutItem(b[start+1 : end : end])
	return e
}

// search returns the position of the first entry that is not before this hash and key.
func (b block) search(hash uint32, key []byte) int {
	places := b.places()
	return sort.Search(b.len(), func(i int) bool {
		if other := binary.LittleEndian.Uint32(places[i*placeSize:]); other != hash {
			return other > hash
		}
		return bytes.Compare(b.at(i).key, key) >= 0
	})
}

// blockWriter makes blocks, one after another in the same memory.
type blockWriter struct {
	bytes  []byte
	start  int // of the open block
	places []byte
}

func (w *blockWriter) add(e *runEntry) {
	var mark byte
	if e.deleted {
		mark = 1
	}
	w.bytes = append(AppendItem(append(w.bytes, mark), e.key), e.value...)
	w.places = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(w.places, e.hash), uint32(len(w.bytes)-w.start))
}

func (w *blockWriter) size() int { return len(w.bytes) - w.start + len(w.places) }

// finish returns the open block, which lasts until reset.
func (w *blockWriter) finish() block {
	w.bytes = binary.LittleEndian.AppendUint32(append(w.bytes, w.places...), uint32(len(w.places)/placeSize))
	b := w.bytes[w.start:]
	w.start, w.places = len(w.bytes), w.places[:0]
	return b
}

func (w *blockWriter) reset() { w.bytes, w.start, w.places = w.bytes[:0], 0, w.places[:0] }
