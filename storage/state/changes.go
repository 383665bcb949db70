package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// A Chunk is some changes to one table: the store's name, the table's name, then steps.
// Chunks are what a checkpoint appends to the file, and what a changelog holds.
type Chunk []byte

// The steps of a chunk.
const (
	stepPut    = iota // a key and a value follow
	stepDelete        // a key follows
	stepDrop          // the whole table goes
	stepAppend        // a key and the end of its value follow
)

const (
	chunkSize = 256 << 10
	// batchChunks bounds what is held in memory while a whole table is written out.
	batchChunks = 32
)

// chunker cuts one table's steps into chunks.
type chunker struct {
	store, table string
	chunk        Chunk
	full         []Chunk
	bytes        int // in steps, since the last take
	lastSize     int // the best guess at the next chunk's size
}

func (c *chunker) add(step byte, items ...[]byte) {
	size := 1
	for _, item := range items {
		size += binary.MaxVarintLen32 + len(item)
	}
	if len(c.chunk)+size > chunkSize {
		c.cut()
	}
	if c.chunk == nil {
		c.chunk = AppendItem(AppendItem(make([]byte, 0, c.lastSize), []byte(c.store)), []byte(c.table))
	}
	if len(c.chunk)+size > cap(c.chunk) { // append would grow it a quarter at a time
		c.chunk = slices.Grow(c.chunk, max(size, min(len(c.chunk), chunkSize-len(c.chunk))))
	}
	c.chunk, c.bytes = append(c.chunk, step), c.bytes+size
	for _, item := range items {
		c.chunk = AppendItem(c.chunk, item)
	}
}

func (c *chunker) addEntry(e entry) {
	if e.has(flagDeleted) {
		c.add(stepDelete, e.key())
	} else {
		c.add(stepPut, e.key(), e.value())
	}
}

func (c *chunker) cut() {
	if c.chunk != nil {
		c.full, c.chunk = append(c.full, c.chunk), nil
		c.lastSize = min(c.bytes, chunkSize)
	}
}

// take returns all the steps so far.
func (c *chunker) take() (chunks []Chunk) {
	c.cut()
	chunks, c.full, c.bytes = c.full, nil, 0
	return chunks
}

func (t *Table) newChunker() chunker { return chunker{store: t.store.name, table: t.name} }

// Track makes a state in memory note what changes, as one with a file always does.
func (s *State) Track() { s.tracking = true }

// Changed returns roughly the bytes that Changes would give.
func (s *State) Changed() (bytes int) {
	for t := range s.tables {
		bytes += t.dirtyBytes + t.steps.bytes
	}
	return bytes
}

// Changes returns all that has changed since it was last called.
func (s *State) Changes() []Chunk {
	var chunks []Chunk
	for _, store := range s.stores {
		store.saveClocks()
		for _, name := range store.dropped {
			c := chunker{store: store.name, table: name}
			c.add(stepDrop)
			chunks = append(chunks, c.take()...)
		}
		store.dropped = nil
		for _, t := range store.tables {
			// These come last, since each holds its key's whole value.
			for _, r := range t.dirty {
				if e := t.arena.at(r); !e.has(flagDead) {
					e.unset(flagDirty)
					t.steps.addEntry(e)
				}
			}
			chunks = append(chunks, t.steps.take()...)
			t.dirty, t.dirtyBytes = t.dirty[:0], 0
		}
	}
	return chunks
}

func (s *Store) saveClocks() {
	for name, time := range s.clocks {
		saved, value := s.Table(clocksTable), binary.AppendVarint(nil, *time)
		if old, _ := saved.Get([]byte(name)); !bytes.Equal(old, value) {
			saved.Put([]byte(name), value)
		}
	}
	_ = s.Release() // a failure sticks, and the next task to run reports it
}

// Snapshot calls write with batches of chunks that put every key. It is called straight after Changes.
func (s *State) Snapshot(write func([]Chunk) error) error {
	var batch []Chunk
	for t := range s.tables {
		c := t.newChunker()
		var err error
		for key, value := range t.All {
			if c.add(stepPut, key, value); len(batch)+len(c.full) >= batchChunks {
				if err, batch = write(append(batch, c.take()...)), nil; err != nil {
					break
				}
			}
		}
		if batch, err = append(batch, c.take()...), cmp.Or(t.store.Release(), err); err != nil {
			return err
		}
	}
	return write(batch)
}

// ErrCorrupt means that saved state is not what this package wrote.
var ErrCorrupt = errors.New("the saved state is corrupt")

// Apply makes a chunk's changes. It must come before any log, queue or clock is opened.
func (s *State) Apply(chunk Chunk) error {
	store, table, steps, err := chunk.open()
	if err != nil {
		return err
	}
	t := s.Store(store).Table(table)
	for len(steps) > 0 && err == nil {
		step := steps[0]
		if step == stepDrop {
			t.store.drop(t)
			break
		}
		var key, value []byte
		if key, steps, err = cutChecked(steps[1:]); err == nil && step == stepDelete {
			t.Delete(key)
		} else if value, steps, err = cutChecked(steps); err == nil {
			t.write(key, value, step == stepAppend)
		}
	}
	return errors.Join(err, t.store.Release())
}

func (c Chunk) open() (store, table string, steps []byte, err error) {
	storeName, rest, _ := cutChecked(c)
	tableName, steps, err := cutChecked(rest)
	return string(storeName), string(tableName), steps, err
}

// cutChecked is CutItem for bytes that come from outside the process.
func cutChecked(list []byte) (item, rest []byte, err error) {
	if size, n := binary.Uvarint(list); n <= 0 || size > uint64(len(list)-n) {
		return nil, nil, fmt.Errorf("%w: a chunk ends too soon", ErrCorrupt)
	}
	item, rest = CutItem(list)
	return item, rest, nil
}
