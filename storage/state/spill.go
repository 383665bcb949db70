package state

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"go.etcd.io/bbolt"
)

// runsPerLevel is the number of runs that are merged into one.
const runsPerLevel = 8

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
		hash uint32
		ref  ref
	}
	sorted := make([]sortable, 0, t.used)
	for _, slot := range t.slots {
		if slot != 0 {
			sorted = append(sorted, sortable{stableHash(t.arena.at(ref(slot)).key()), ref(slot)})
		}
	}
	slices.SortFunc(sorted, func(a, b sortable) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return bytes.Compare(t.arena.at(a.ref).key(), t.arena.at(b.ref).key())
	})
	r, err := t.store.state.file.writeRun(len(sorted), 0, func(*bbolt.Tx, uint32) iter.Seq[runEntry] {
		return func(yield func(runEntry) bool) {
			for ; len(sorted) > 0; sorted = sorted[1:] {
				if e := t.arena.at(sorted[0].ref); !yield(runEntry{sorted[0].hash, e.key(), e.value(), e.has(flagDeleted)}) {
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
		if r, err = t.store.state.file.merge(t.disk.runs[first:], first == 0); err != nil {
			return err
		}
		t.disk.runs = append(t.disk.runs[:first], r)
	}
	return nil
}

// merge writes several runs as one. Deletions can go if nothing is older.
func (f *file) merge(runs []*run, oldest bool) (*run, error) {
	keys := 0
	for _, r := range runs {
		keys += r.Keys
	}
	return f.writeRun(keys, runs[0].Level+1, func(tx *bbolt.Tx, from uint32) iter.Seq[runEntry] {
		return func(yield func(runEntry) bool) {
			for e := range mergeRuns(tx, runs, from) {
				if !(e.deleted && oldest) && !yield(e) {
					return
				}
			}
		}
	})
}

// writeRun makes a run of at most this many keys. entries yields them in order, from a hash on.
func (f *file) writeRun(keys, level int, entries func(tx *bbolt.Tx, from uint32) iter.Seq[runEntry]) (*run, error) {
	r := &run{Part: f.newPart(), Level: level, filter: newFilter(keys)}
	var last uint32
transactions:
	for {
		bucket, err := f.writing(r.Part)
		if err != nil {
			return nil, err
		}
		for e := range entries(bucket.Tx(), last) {
			if f.blocks.size() >= blockSize && e.hash != last {
				if err := bucket.Put(blockKey(nil, last), f.blocks.finish()); err != nil {
					return nil, err
				}
			}
			if last = e.hash; f.blocks.size() == 0 && len(f.blocks.bytes) > writeSize {
				if err := f.endWrite(nil); err != nil {
					return nil, err
				}
				continue transactions
			}
			f.blocks.add(&e)
			r.filter.add(e.hash)
			r.Keys++
		}
		if f.blocks.size() == 0 {
			return r, nil
		}
		return r, bucket.Put(blockKey(nil, last), f.blocks.finish())
	}
}
