package state

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"go.etcd.io/bbolt"
)

// A run is a bucket of entries that have left memory. It is written once, as blocks in the order of
// hash and key, so that bbolt handles a few large values. A newer run hides an older one's keys.
type run struct {
	Part  part
	Keys  int
	Level int // the number of merges behind it

	filter filter
	// The bucket, as of one transaction.
	tx     *bbolt.Tx
	cursor *bbolt.Cursor
}

// blockKey names a block by its last hash. All keys with one hash are in one block.
func blockKey(dst []byte, hash uint32) []byte { return binary.BigEndian.AppendUint32(dst, hash) }

// runRead is a store's last search of runs. A key that is read is most often written next.
type runRead struct {
	table      *Table
	key, value []byte
	found      bool
	blockKey   [4]byte
}

func (t *Table) fromRuns(key []byte) (value []byte, found bool) {
	if len(t.disk.runs) == 0 {
		return nil, false
	}
	last := &t.store.lastRead
	if last.table != t || !bytes.Equal(last.key, key) {
		last.table, last.key = t, append(last.key[:0], key...)
		last.value, last.found = t.searchRuns(key)
	}
	return last.value, last.found
}

func (t *Table) searchRuns(key []byte) (value []byte, found bool) {
	hash := stableHash(key)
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
		_, stored := r.cursor.Seek(blockKey(t.store.lastRead.blockKey[:0], hash))
		if b := block(stored); b != nil {
			// The block's last hash is not below this one, but its last key may be.
			if i := b.search(hash, key); i < b.len() {
				if e := b.at(i); bytes.Equal(e.key, key) {
					return e.value, !e.deleted
				}
			}
		}
	}
	return nil, false
}

// runReader stands at an entry of a run.
type runReader struct {
	runEntry
	cursor *bbolt.Cursor
	block  block
	next   int
}

// advance moves to the next entry, and reports whether there is one.
func (r *runReader) advance() bool {
	if r.next == r.block.len() {
		if _, r.block = r.cursor.Next(); r.block == nil {
			return false
		}
		r.next = 0
	}
	r.runEntry, r.next = r.block.at(r.next), r.next+1
	return true
}

// mergeRuns yields the newest entry of each key, in the runs' order, from a hash on.
func mergeRuns(tx *bbolt.Tx, runs []*run, from uint32) iter.Seq[runEntry] {
	return func(yield func(runEntry) bool) {
		if tx == nil {
			return
		}
		var readers []*runReader
		for _, r := range runs {
			reader := &runReader{cursor: tx.Bucket(r.Part.name()).Cursor()}
			if _, reader.block = reader.cursor.Seek(blockKey(nil, from)); reader.block != nil {
				reader.next = reader.block.search(from, nil)
				reader.advance()
				readers = append(readers, reader)
			}
		}
		for len(readers) > 0 {
			newest := readers[0]
			for _, r := range readers[1:] {
				if r.compare(&newest.runEntry) <= 0 {
					newest = r
				}
			}
			least := newest.runEntry
			if !yield(least) {
				return
			}
			readers = slices.DeleteFunc(readers, func(r *runReader) bool { return r.compare(&least) == 0 && !r.advance() })
		}
	}
}

// openRun builds a run's filter.
func (t *Table) openRun(tx *bbolt.Tx, r *run) error {
	if tx.Bucket(r.Part.name()) == nil {
		return fmt.Errorf("%w: a run of %s is missing", ErrCorrupt, t.name)
	}
	keys := 0
	r.filter = newFilter(r.Keys)
	for e := range mergeRuns(tx, []*run{r}, 0) {
		r.filter.add(e.hash)
		keys++
	}
	if keys != r.Keys {
		return fmt.Errorf("%w: a run of %s has %d keys, and should have %d", ErrCorrupt, t.name, keys, r.Keys)
	}
	t.disk.runs = append(t.disk.runs, r)
	return nil
}
