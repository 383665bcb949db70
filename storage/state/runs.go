package state

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"go.etcd.io/bbolt"
)

// A run is a bucket of entries that have left memory. It is written once, in key order, which
// costs bbolt a tenth of what scattered updates do. A newer run hides an older one's keys.
type run struct {
	Part  part
	Keys  int
	Level int // the number of merges behind it

	filter filter
	// The bucket, as of one transaction.
	tx     *bbolt.Tx
	cursor *bbolt.Cursor
}

// runsPerLevel is the number of runs that are merged into one.
const runsPerLevel = 8

// runEntry is a key's value in a run, or its deletion.
type runEntry struct {
	key, value []byte
	deleted    bool
}

// A run's value is these flags, the key if it is not the bucket's own, and the value.
const (
	runDeleted = 1 << iota
	runHashedKey
)

// runKey replaces a key that bbolt refuses, or would handle badly, with its digest.
func runKey(key []byte) []byte {
	if len(key) == 0 || len(key) > 512 {
		digest := sha256.Sum256(key)
		return digest[:]
	}
	return key
}

func (e runEntry) appendValue(dst []byte) []byte {
	var flags byte
	if e.deleted {
		flags = runDeleted
	}
	if !bytes.Equal(runKey(e.key), e.key) {
		return append(AppendItem(append(dst, flags|runHashedKey), e.key), e.value...)
	}
	return append(append(dst, flags), e.value...)
}

func decodeRunEntry(key, stored []byte) runEntry {
	e := runEntry{key: key, value: stored[1:], deleted: stored[0]&runDeleted != 0}
	if stored[0]&runHashedKey != 0 {
		e.key, e.value = CutItem(e.value)
	}
	return e
}

func (t *Table) fromRuns(key []byte, hash uint32) (value []byte, found bool) {
	for _, r := range slices.Backward(t.disk.runs) {
		if !r.filter.mayHold(hash) {
			continue
		}
		tx := t.store.view()
		if tx == nil {
			break
		}
		if r.tx != tx {
			r.tx, r.cursor = tx, tx.Bucket(r.Part.name()).Cursor()
		}
		wanted := runKey(key)
		if at, stored := r.cursor.Seek(wanted); bytes.Equal(at, wanted) {
			e := decodeRunEntry(at, stored)
			return e.value, !e.deleted
		}
	}
	return nil, false
}

// mergeRuns yields the newest entry of each key, in the runs' order, from a run key on.
func mergeRuns(tx *bbolt.Tx, runs []*run, from []byte) iter.Seq[runEntry] {
	type head struct {
		cursor      *bbolt.Cursor
		key, stored []byte
	}
	return func(yield func(runEntry) bool) {
		if tx == nil {
			return
		}
		heads := make([]head, len(runs))
		for i, r := range runs {
			heads[i].cursor = tx.Bucket(r.Part.name()).Cursor()
			heads[i].key, heads[i].stored = heads[i].cursor.Seek(from)
		}
		for {
			var least head
			for _, h := range heads {
				if h.key != nil && (least.key == nil || bytes.Compare(h.key, least.key) <= 0) {
					least = h
				}
			}
			if least.key == nil || !yield(decodeRunEntry(least.key, least.stored)) {
				return
			}
			for i := range heads {
				if h := &heads[i]; bytes.Equal(h.key, least.key) {
					h.key, h.stored = h.cursor.Next()
				}
			}
		}
	}
}

// writeRun makes a run of at most this many keys. entries yields them in order, from a run key on.
func (t *Table) writeRun(keys, level int, entries func(tx *bbolt.Tx, from []byte) iter.Seq[runEntry]) (*run, error) {
	f := t.store.state.file
	r := &run{Part: f.newPart(), Level: level, filter: newFilter(keys)}
	for from := []byte(nil); ; {
		bucket, err := f.writing(r.Part)
		if err != nil {
			return nil, err
		}
		rest := entries(bucket.Tx(), from)
		from = nil
		for e := range rest {
			key := runKey(e.key)
			if f.txSize > writeSize {
				from = bytes.Clone(key)
				break
			}
			start := len(f.values)
			f.values = e.appendValue(f.values)
			if err := bucket.Put(key, f.values[start:]); err != nil {
				return nil, err
			}
			r.filter.add(t.hash(e.key))
			r.Keys, f.txSize = r.Keys+1, f.txSize+nodeCost+len(key)+len(f.values)-start
		}
		if from == nil {
			return r, nil
		}
		if err := f.endWrite(nil); err != nil {
			return nil, err
		}
	}
}

// nodeCost is about what bbolt holds in memory for each key of a transaction.
const nodeCost = 128

// spill moves the first tables out of memory, until so many bytes have gone, and returns them.
func (f *file) spill(tables []*Table, bytes int) (spilled map[*Table]bool, err error) {
	defer func() {
		if f.tx != nil { // after a panic; left open, it would keep the file from closing
			_ = f.tx.Rollback()
		}
	}()
	spilled = map[*Table]bool{}
	for _, t := range tables {
		if err == nil && bytes > 0 && t.used > 0 {
			bytes -= t.memory()
			spilled[t], err = true, t.spill()
		}
	}
	err = f.endWrite(err)
	for t := range spilled {
		if err == nil {
			err = f.endWrite(t.mergeLevels())
		}
	}
	return spilled, err
}

// spill writes the table's memory as a new run.
func (t *Table) spill() error {
	type sortable struct {
		prefix uint64
		ref    ref
	}
	keyOf := func(s sortable) []byte { return runKey(t.arena.at(s.ref).key()) }
	sorted := make([]sortable, 0, t.used)
	for _, slot := range t.slots {
		if slot != 0 {
			var prefix [8]byte
			copy(prefix[:], keyOf(sortable{ref: ref(slot)}))
			sorted = append(sorted, sortable{binary.BigEndian.Uint64(prefix[:]), ref(slot)})
		}
	}
	slices.SortFunc(sorted, func(a, b sortable) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return bytes.Compare(keyOf(a), keyOf(b))
	})
	r, err := t.writeRun(len(sorted), 0, func(*bbolt.Tx, []byte) iter.Seq[runEntry] {
		return func(yield func(runEntry) bool) {
			for ; len(sorted) > 0; sorted = sorted[1:] {
				if e := t.arena.at(sorted[0].ref); !yield(runEntry{e.key(), e.value(), e.has(flagDeleted)}) {
					return
				}
			}
		}
	})
	if err != nil {
		return err
	}
	t.reset(0)
	t.disk = onDisk{runs: append(t.disk.runs, r)}
	return nil
}

// mergeLevels merges the newest runs while enough are of one level.
func (t *Table) mergeLevels() (err error) {
	r := t.disk.runs[len(t.disk.runs)-1]
	for first := len(t.disk.runs) - runsPerLevel; first >= 0 && t.disk.runs[first].Level == r.Level; first = len(t.disk.runs) - runsPerLevel {
		if err := t.store.state.file.endWrite(nil); err != nil {
			return err
		}
		if r, err = t.merge(t.disk.runs[first:], first == 0); err != nil {
			return err
		}
		t.disk.runs = append(t.disk.runs[:first], r)
	}
	return nil
}

// merge writes several runs as one. Deletions can go if nothing is older.
func (t *Table) merge(runs []*run, oldest bool) (*run, error) {
	keys := 0
	for _, r := range runs {
		keys += r.Keys
	}
	return t.writeRun(keys, runs[0].Level+1, func(tx *bbolt.Tx, from []byte) iter.Seq[runEntry] {
		return func(yield func(runEntry) bool) {
			for e := range mergeRuns(tx, runs, from) {
				if !(e.deleted && oldest) && !yield(e) {
					return
				}
			}
		}
	})
}

// openRun builds a run's filter, whose hash differs in each process.
func (t *Table) openRun(tx *bbolt.Tx, r *run) error {
	if tx.Bucket(r.Part.name()) == nil {
		return fmt.Errorf("%w: a run of %s is missing", ErrCorrupt, t.name)
	}
	r.filter = newFilter(r.Keys)
	for e := range mergeRuns(tx, []*run{r}, nil) {
		r.filter.add(t.hash(e.key))
	}
	t.disk.runs = append(t.disk.runs, r)
	return nil
}

// filter is a Bloom filter that touches one word for each key. With 16 bits a key, it is wrong about 1 time in 200.
type filter []uint64

func newFilter(keys int) filter { return make(filter, keys/4+1) }

func (f filter) place(hash uint32) (word *uint64, bits uint64) {
	mixed := uint64(hash) * 0x9E3779B97F4A7C15
	return &f[uint64(hash)*uint64(len(f))>>32], 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63) | 1<<(mixed>>40&63)
}

func (f filter) add(hash uint32) {
	word, bits := f.place(hash)
	*word |= bits
}

func (f filter) mayHold(hash uint32) bool {
	word, bits := f.place(hash)
	return *word&bits == bits
}
