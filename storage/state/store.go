// Package state holds a query's state as bytes: hash tables in large slabs, which cost the
// garbage collector nothing, and the indexes, logs and queues that are built on them. With a
// bbolt file, the state survives a crash as of its last checkpoint, and may outgrow memory.
//
// A Store and all that it hands out belong to one task, and need no locks. No method of
// theirs returns an error: the first failure sticks, and the task calls Release before it
// lets any result out. The methods of State run while no task does.
package state

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"math"
	"strings"

	"go.etcd.io/bbolt"
)

// State is all the state of one query.
type State struct {
	seed   maphash.Seed
	stores map[string]*Store
	// tracking is set if tables note what changes.
	tracking bool
	file     *file // nil if the state is only in memory
}

// New returns an empty state that lives in memory.
func New() *State { return &State{seed: maphash.MakeSeed(), stores: map[string]*Store{}} }

// Store returns the store of this name, which is empty at first.
func (s *State) Store(name string) *Store {
	if s.stores[name] == nil {
		s.stores[name] = &Store{state: s, name: name, tables: map[string]*Table{}, clocks: map[string]*int64{}}
	}
	return s.stores[name]
}

func (s *State) tables(yield func(*Table) bool) {
	for _, store := range s.stores {
		for _, t := range store.tables {
			if !yield(t) {
				return
			}
		}
	}
}

// Memory returns the bytes that a checkpoint could move to disk.
func (s *State) Memory() (bytes int) {
	for _, store := range s.stores {
		bytes += store.Memory()
	}
	return bytes
}

// Size returns about the bytes of a snapshot, wherever the state is.
func (s *State) Size() (bytes int) {
	for t := range s.tables {
		bytes += t.size
	}
	return bytes
}

// Release releases every store, and returns their failures.
func (s *State) Release() (err error) {
	for _, store := range s.stores {
		err = errors.Join(err, store.Release())
	}
	return err
}

// Store is the state of one task.
type Store struct {
	state    *State
	name     string
	tables   map[string]*Table
	clocks   map[string]*int64
	dropped  []string  // tables that have gone since the last Changes
	tx       *bbolt.Tx // open from the first read of a run until Release
	lastRead runRead
	err      error

	expecting []*Table
	warmed    byte // keeps the compiler from dropping Warm's reads
}

// Table returns the table of this name, which is empty at first.
func (s *Store) Table(name string) *Table {
	t := s.tables[name]
	if t == nil {
		t = &Table{store: s, name: name}
		t.steps = t.newChunker()
		t.reset(0)
		s.tables[name] = t
	}
	return t
}

// Memory returns the bytes that the store's tables take.
func (s *Store) Memory() (bytes int) {
	for _, t := range s.tables {
		bytes += t.memory()
	}
	return bytes
}

const clocksTable = "clocks"

// Clock returns a time that is kept with the state. It starts at Never.
func (s *Store) Clock(name string) *int64 {
	if s.clocks[name] == nil {
		s.clocks[name] = new(int64(Never))
		if saved := s.tables[clocksTable]; saved != nil {
			if value, found := saved.Get([]byte(name)); found {
				*s.clocks[name], _ = binary.Varint(value)
			}
		}
	}
	return s.clocks[name]
}

// Never is earlier than any time, and far enough from the smallest int64 to subtract from.
const Never = math.MinInt64 / 2

// Release ends the life of the values that the store has handed out, and returns its first failure.
func (s *Store) Release() error {
	if s.lastRead.table = nil; s.tx != nil {
		s.fail(s.tx.Rollback())
		s.tx = nil
	}
	return s.err
}

// view returns the transaction that reads runs, or nil, having failed the store.
func (s *Store) view() *bbolt.Tx {
	if s.tx == nil {
		var err error
		s.tx, err = s.state.file.db.Begin(false)
		s.fail(err)
	}
	return s.tx
}

func (s *Store) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *Store) drop(t *Table) {
	if delete(s.tables, t.name); s.state.tracking {
		s.dropped = append(s.dropped, t.name)
	}
}

// tablesUnder yields the tables whose names start with prefix, and the rest of each name.
func (s *Store) tablesUnder(prefix string) func(yield func(string, *Table) bool) {
	return func(yield func(string, *Table) bool) {
		for name, t := range s.tables {
			if rest, ok := strings.CutPrefix(name, prefix); ok && !yield(rest, t) {
				return
			}
		}
	}
}

// AppendItem appends an item to a list of byte strings.
func AppendItem(list, item []byte) []byte {
	return append(binary.AppendUvarint(list, uint64(len(item))), item...)
}

// CutItem splits the first item off a list that AppendItem made.
func CutItem(list []byte) (item, rest []byte) {
	size, n := binary.Uvarint(list)
	return list[n : n+int(size)], list[n+int(size):]
}
