package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// A Chunk is some changes to one table: the store's name, the table's name, then steps.
// Chunks are what a checkpoint appends to the file, and what a changelog holds.
type Chunk []byte

// The steps of a chunk.
const (
	stepPut    = iota // a key and a value follow
	stepDelete        // a key follows
	stepDrop          // the whole table goes
)

const chunkSize = 256 << 10

// chunker cuts one table's steps into chunks.
type chunker struct {
	store, table string
	chunk        Chunk
	yield        func(Chunk) bool
	stopped      bool
}

func (c *chunker) add(step byte, items ...[]byte) {
	if c.chunk == nil {
		c.chunk = AppendItem(AppendItem(nil, []byte(c.store)), []byte(c.table))
	}
	c.chunk = append(c.chunk, step)
	for _, item := range items {
		c.chunk = AppendItem(c.chunk, item)
	}
	if len(c.chunk) >= chunkSize {
		c.flush()
	}
}

func (c *chunker) addEntry(e entry) {
	if e.has(flagDeleted) {
		c.add(stepDelete, e.key())
	} else {
		c.add(stepPut, e.key(), e.value())
	}
}

func (c *chunker) flush() {
	if c.chunk != nil && !c.stopped {
		c.stopped = !c.yield(c.chunk)
	}
	c.chunk = nil
}

// Track makes a state in memory note what changes, as one with a file always does.
func (s *State) Track() { s.tracking = true }

// Changed returns roughly the bytes that Changes would give.
func (s *State) Changed() (bytes int) {
	for t := range s.tables {
		bytes += t.dirtyBytes + len(t.removed)
	}
	return bytes
}

// Changes returns all that has changed since it was last called.
func (s *State) Changes() []Chunk {
	var chunks []Chunk
	collect := func(chunk Chunk) bool { chunks = append(chunks, chunk); return true }
	for _, store := range s.stores {
		store.saveClocks()
		for _, name := range store.dropped {
			c := chunker{store: store.name, table: name, yield: collect}
			c.add(stepDrop)
			c.flush()
		}
		store.dropped = nil
		for _, t := range store.tables {
			c := chunker{store: store.name, table: t.name, yield: collect}
			// Removals come first: a key that is in both lists was put after it was removed.
			for key, rest := []byte(nil), t.removed; len(rest) > 0; {
				key, rest = CutItem(rest)
				c.add(stepDelete, key)
			}
			for _, r := range t.dirty {
				if e := t.arena.at(r); !e.has(flagDead) {
					e.unset(flagDirty)
					c.addEntry(e)
				}
			}
			c.flush()
			t.dirty, t.dirtyBytes, t.removed = t.dirty[:0], 0, t.removed[:0]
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

// Snapshot yields chunks that put every key. It is called straight after Changes.
func (s *State) Snapshot(yield func(Chunk) bool) error {
	for t := range s.tables {
		c := chunker{store: t.store.name, table: t.name, yield: yield}
		for key, value := range t.All {
			if c.add(stepPut, key, value); c.stopped {
				break
			}
		}
		c.flush()
		if err := t.store.Release(); err != nil || c.stopped {
			return err
		}
	}
	return nil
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
			t.Put(key, value)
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
