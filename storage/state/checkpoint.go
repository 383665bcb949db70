package state

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.etcd.io/bbolt"
)

// A state's file holds parts, a bucket each, and a manifest that says which belong to which
// table. A part is a run, or a journal: the chunks that rebuild what a table has in memory.
// A large part takes many transactions, and counts only once a manifest names it.
type file struct {
	db       *bbolt.DB
	lastPart part

	// Runs share a transaction until it is full, since each costs two syncs.
	tx     *bbolt.Tx
	blocks blockWriter // what it has been given, which bbolt does not copy
}

type part uint64

const partPrefix = "part-"

func (p part) name() []byte { return binary.BigEndian.AppendUint64([]byte(partPrefix), uint64(p)) }

const manifestBucket, manifestKey = "state", "manifest"

// writeSize bounds a transaction, all of which bbolt holds in memory.
const writeSize = 12 << 20

// onDisk is where a table is in the file.
type onDisk struct {
	runs        []*run // oldest first
	journal     part
	journalSize int
	outdated    bool // the journal lacks some changes
}

type manifest struct {
	LastPart part
	Tables   []savedTable
}

type savedTable struct {
	Store, Table string
	Size         int
	Runs         []*run `json:",omitempty"`
	Journal      part   `json:",omitempty"`
}

func (f *file) newPart() part {
	f.lastPart++
	return f.lastPart
}

// writing returns a part's bucket in the open transaction.
func (f *file) writing(p part) (bucket *bbolt.Bucket, err error) {
	if f.tx == nil {
		if f.tx, err = f.db.Begin(true); err != nil {
			return nil, err
		}
	}
	return appendTo(f.tx, p)
}

// endWrite commits the open transaction, if there is one; or, given an error, drops it.
func (f *file) endWrite(err error) error {
	tx := f.tx
	f.tx = nil
	f.blocks.reset()
	switch {
	case tx == nil:
		return err
	case err != nil:
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func appendTo(tx *bbolt.Tx, p part) (*bbolt.Bucket, error) {
	bucket, err := tx.CreateBucketIfNotExists(p.name())
	if err == nil {
		bucket.FillPercent = 1
	}
	return bucket, err
}

// Open returns the state as of the file's last checkpoint. The caller may keep buckets of its own in the file.
func Open(db *bbolt.DB) (*State, error) {
	s := New()
	s.file = &file{db: db}
	err := db.Update(func(tx *bbolt.Tx) error {
		var m manifest
		if bucket := tx.Bucket([]byte(manifestBucket)); bucket != nil {
			if err := json.Unmarshal(bucket.Get([]byte(manifestKey)), &m); err != nil {
				return fmt.Errorf("%w: %w", ErrCorrupt, err)
			}
		}
		s.file.lastPart = m.LastPart
		for _, saved := range m.Tables {
			t := s.Store(saved.Store).Table(saved.Table)
			if err := t.load(tx, saved); err != nil {
				return err
			}
			t.size = saved.Size
		}
		return m.sweep(tx)
	})
	s.tracking = true
	return s, err
}

func (t *Table) load(tx *bbolt.Tx, saved savedTable) error {
	for _, r := range saved.Runs {
		if err := t.openRun(tx, r); err != nil {
			return err
		}
	}
	if t.disk.journal = saved.Journal; saved.Journal == 0 {
		return nil
	}
	journal := tx.Bucket(saved.Journal.name())
	if journal == nil {
		return fmt.Errorf("%w: the journal of %s is missing", ErrCorrupt, t.name)
	}
	return journal.ForEach(func(_, chunk []byte) error {
		t.disk.journalSize += len(chunk)
		return t.store.state.Apply(chunk)
	})
}

// sweep deletes the parts that the manifest does not name.
func (m *manifest) sweep(tx *bbolt.Tx) error {
	named := map[string]bool{}
	for _, t := range m.Tables {
		named[string(t.Journal.name())] = true
		for _, r := range t.Runs {
			named[string(r.Part.name())] = true
		}
	}
	var unnamed [][]byte
	cursor := tx.Cursor()
	for name, _ := cursor.Seek([]byte(partPrefix)); len(name) == len(partPrefix)+8 && string(name[:len(partPrefix)]) == partPrefix; name, _ = cursor.Next() {
		if !named[string(name)] {
			unnamed = append(unnamed, slices.Clone(name))
		}
	}
	for _, name := range unnamed {
		if err := tx.DeleteBucket(name); err != nil {
			return err
		}
	}
	return nil
}

// Checkpoint is the state at one moment, ready to be saved.
type Checkpoint struct {
	db       *bbolt.DB
	journals []journalEntry
	manifest manifest
}

// journalEntry is a chunk, and its place in a journal.
type journalEntry struct {
	journal part
	end     int
	chunk   Chunk
}

// Skip takes chunks that no checkpoint will be given. The next one writes their tables anew.
func (s *State) Skip(changes []Chunk) {
	for _, chunk := range changes {
		store, table, _, _ := chunk.open()
		if t := s.Store(store).tables[table]; t != nil {
			t.disk.outdated = true
		}
	}
}

// Checkpoint prepares to save the state, given all the chunks that Changes has returned since the last
// one, which must have been saved. It moves the largest tables out of memory, until at most keep bytes are left there.
func (s *State) Checkpoint(changes []Chunk, keep int) (*Checkpoint, error) {
	tables := slices.SortedFunc(s.tables, func(a, b *Table) int { return cmp.Compare(b.memory(), a.memory()) })
	rewritten, err := s.file.spill(tables, s.Memory()-keep)
	for _, t := range tables {
		if err == nil && (t.disk.outdated || t.disk.journalSize > 2*t.arena.bytes+chunkSize) {
			rewritten[t], err = true, t.rewriteJournal()
		}
	}
	if err != nil {
		return nil, err
	}
	c := &Checkpoint{db: s.file.db}
	for _, chunk := range changes {
		store, table, steps, _ := chunk.open()
		// The manifest records a drop, and a table of the same name starts with no journal.
		if t := s.Store(store).tables[table]; t != nil && !rewritten[t] && steps[0] != stepDrop {
			c.journals = t.journal(c.journals, chunk)
		}
	}
	c.manifest.LastPart = s.file.lastPart
	for _, t := range tables {
		if t.disk.journal != 0 || len(t.disk.runs) > 0 {
			c.manifest.Tables = append(c.manifest.Tables, savedTable{t.store.name, t.name, t.size, t.disk.runs, t.disk.journal})
		}
	}
	return c, nil
}

// Save writes the checkpoint, and calls also in the transaction that makes it count. Tasks may run meanwhile.
func (c *Checkpoint) Save(also func(*bbolt.Tx) error) error {
	text, err := json.Marshal(c.manifest)
	if err != nil {
		return err
	}
	return c.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(manifestBucket))
		if err != nil {
			return err
		}
		return cmp.Or(writeJournals(tx, c.journals), bucket.Put([]byte(manifestKey), text), c.manifest.sweep(tx), also(tx))
	})
}

// Spill is a checkpoint of a state that need not survive: it only moves tables to a file, which is the same at each call.
func (s *State) Spill(db *bbolt.DB, keep int) error {
	if s.file == nil {
		s.file = &file{db: db}
	}
	c, err := s.Checkpoint(nil, keep)
	if err != nil {
		return err
	}
	return c.Save(func(*bbolt.Tx) error { return nil })
}

// journal gives chunks the next places in the table's journal.
func (t *Table) journal(entries []journalEntry, chunks ...Chunk) []journalEntry {
	for _, chunk := range chunks {
		if t.disk.journal == 0 {
			t.disk.journal = t.store.state.file.newPart()
		}
		t.disk.journalSize += len(chunk)
		entries = append(entries, journalEntry{t.disk.journal, t.disk.journalSize, chunk})
	}
	return entries
}

func writeJournals(tx *bbolt.Tx, entries []journalEntry) error {
	for _, e := range entries {
		bucket, err := appendTo(tx, e.journal)
		if err != nil {
			return err
		}
		if err := bucket.Put(binary.BigEndian.AppendUint64(nil, uint64(e.end)), e.chunk); err != nil {
			return err
		}
	}
	return nil
}

// rewriteJournal starts a new journal with only what is in memory now.
func (t *Table) rewriteJournal() error {
	t.disk = onDisk{runs: t.disk.runs}
	c := t.newChunker()
	write := func(tx *bbolt.Tx) error { return writeJournals(tx, t.journal(nil, c.take()...)) }
	for e := range t.arena.live {
		if c.addEntry(e); len(c.full) >= batchChunks {
			if err := t.store.state.file.db.Update(write); err != nil {
				return err
			}
		}
	}
	return t.store.state.file.db.Update(write)
}
