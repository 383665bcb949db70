// Package disk makes kfake's data directory safe in a crash.
//
// While the broker runs, a journal notes what kfake forgets. Before kfake starts, Open reads
// the segments and the journal and writes the files that kfake would have left at a clean
// stop, so kfake's own recovery never runs. A crash during Open is repaired by the next.
//
// The package knows the files of the kfake version in go.mod; files.go has that knowledge.
package disk

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// Bounds is what a partition's segments do not say.
type Bounds struct {
	// Start is the offset before which records were deleted.
	Start int64 `json:"start,omitempty"`
	// CleanedTo is the end offset at the last compaction. Earlier batches may have lost records.
	CleanedTo int64 `json:"cleanedTo,omitempty"`
}

// Offset is a group's position in a partition.
type Offset struct {
	Group       string  `json:"g"`
	Topic       string  `json:"t"`
	Partition   int32   `json:"p"`
	Offset      int64   `json:"o"`
	LeaderEpoch int32   `json:"e"`
	Metadata    *string `json:"m,omitempty"`
}

// Transaction is an open transaction that has offsets, or has begun to commit.
type Transaction struct {
	ProducerID int64    `json:"producer"`
	Epoch      int16    `json:"epoch"`
	Offsets    []Offset `json:"offsets,omitempty"`
	Committing bool     `json:"committing,omitempty"`
	// BumpsEpoch says that the commit ends the epoch, as it does from version 5 of EndTxn.
	BumpsEpoch bool `json:"bumpsEpoch,omitempty"`
}

type partitionID struct {
	Topic     topicID `json:"topic"`
	Partition int32   `json:"partition"`
}

// note is one entry of the journal. It has Partition with Bounds or Sequences, or one of the others.
type note struct {
	Partition   *partitionID `json:"partition,omitempty"`
	Bounds      Bounds       `json:"bounds,omitzero"`
	Sequences   *sequences   `json:"sequences,omitempty"`
	Transaction *Transaction `json:"transaction,omitempty"`
	Group       *Group       `json:"group,omitempty"`
	Deleting    []topicID    `json:"deleting,omitempty"`
}

const (
	journalFile = "journal.log"
	// The journal is rewritten each time it has grown by this much.
	journalGrowth = 4 << 20
)

// Store is an open directory. Its methods are safe for concurrent use. A nil Store stands
// for a broker in memory: it notes nothing, and knows nothing.
type Store struct {
	dir    string
	log    *slog.Logger
	epochs map[int64]int16

	mu           sync.Mutex
	journal      *os.File
	appended     int
	bounds       map[partitionID]Bounds
	sequences    map[partitionID]sequences
	transactions map[int64]Transaction
	groups       map[string]Group
	deleting     map[topicID]bool // the topics of the last deletion that began
}

// Open repairs the directory, which it creates if need be. kfake can then load it.
func Open(dir string, log *slog.Logger) (*Store, error) {
	s := &Store{
		dir: dir, log: log, bounds: make(map[partitionID]Bounds), sequences: make(map[partitionID]sequences),
		transactions: make(map[int64]Transaction), groups: make(map[string]Group),
	}
	if err := os.MkdirAll(s.path(partitionsDir), 0o700); err != nil {
		return nil, err
	}
	notes, err := readLog[note](s, journalFile)
	if err != nil {
		return nil, err
	}
	for _, n := range notes {
		s.apply(n)
	}
	if err := s.repair(); err != nil {
		return nil, err
	}
	return s, s.rewriteJournal()
}

// NewClusterID returns a random id in Kafka's form.
func NewClusterID() string {
	var id [16]byte
	rand.Read(id[:])
	return base64.RawURLEncoding.EncodeToString(id[:])
}

// Path returns the directory.
func (s *Store) Path() string {
	if s == nil {
		return ""
	}
	return s.dir
}

func (s *Store) path(names ...string) string {
	return filepath.Join(append([]string{s.dir}, names...)...)
}

// Bounds returns what SetBounds last noted.
func (s *Store) Bounds(topic [16]byte, partition int32) Bounds {
	if s == nil {
		return Bounds{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bounds[partitionID{topic, partition}]
}

// Transactions returns the noted transactions by producer id. After Open, those that a clean stop left open.
func (s *Store) Transactions() map[int64]Transaction {
	if s == nil {
		return make(map[int64]Transaction)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.transactions)
}

// Epochs returns the epoch that Open found for each transactional producer id.
func (s *Store) Epochs() map[int64]int16 { return s.epochs }

// SetBounds must come before the records are removed.
func (s *Store) SetBounds(topic [16]byte, partition int32, bounds Bounds) error {
	return s.write(note{Partition: &partitionID{topic, partition}, Bounds: bounds}, true)
}

// SetTransaction replaces the producer's note. One with no offsets that is not committing removes it.
func (s *Store) SetTransaction(tx Transaction) error { return s.write(note{Transaction: &tx}, false) }

// Deleting must come before a deletion of topics, which a start after a crash then completes.
// One deletion runs at a time.
func (s *Store) Deleting(topics ...[16]byte) error {
	return s.write(note{Deleting: lists.Map(topics, func(id [16]byte) topicID { return id })}, true)
}

func (s *Store) write(n note, sync bool) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.apply(n)
	if s.appended > journalGrowth {
		return s.rewriteJournal()
	}
	written, err := s.journal.Write(appendEntry(nil, n))
	if s.appended += written; err != nil || !sync {
		return err
	}
	return s.journal.Sync()
}

func (s *Store) apply(n note) {
	switch tx := n.Transaction; {
	case n.Partition != nil && n.Sequences != nil:
		s.sequences[*n.Partition] = *n.Sequences
	case n.Partition != nil:
		s.bounds[*n.Partition] = n.Bounds
	case n.Group != nil && len(n.Group.Configs)+len(n.Group.Starts) > 0:
		s.groups[n.Group.Name] = *n.Group
	case n.Group != nil:
		delete(s.groups, n.Group.Name)
	case n.Deleting != nil:
		s.deleting = make(map[topicID]bool)
		for _, id := range n.Deleting {
			s.deleting[id] = true
		}
		maps.DeleteFunc(s.bounds, func(p partitionID, _ Bounds) bool { return s.deleting[p.Topic] })
		maps.DeleteFunc(s.sequences, func(p partitionID, _ sequences) bool { return s.deleting[p.Topic] })
	case tx != nil && (tx.Committing || len(tx.Offsets) > 0):
		s.transactions[tx.ProducerID] = *tx
	case tx != nil:
		delete(s.transactions, tx.ProducerID)
	}
}

func (s *Store) rewriteJournal() (err error) {
	var data []byte
	if s.deleting != nil {
		data = appendEntry(data, note{Deleting: slices.Collect(maps.Keys(s.deleting))})
	}
	for partition, bounds := range s.bounds {
		data = appendEntry(data, note{Partition: &partition, Bounds: bounds})
	}
	for partition, q := range s.sequences {
		data = appendEntry(data, note{Partition: &partition, Sequences: &q})
	}
	for _, tx := range s.transactions {
		data = appendEntry(data, note{Transaction: &tx})
	}
	for _, g := range s.groups {
		data = appendEntry(data, note{Group: &g})
	}
	s.journal.Close() // Windows replaces no open file
	if err := s.replace(journalFile, data); err != nil {
		return err
	}
	s.appended = 0
	s.journal, err = os.OpenFile(s.path(journalFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	return err
}

// replace rewrites a file of the directory safely, unless it already has that content.
func (s *Store) replace(name string, data []byte) error {
	if old, err := readIfThere(s.path(name)); err != nil || string(old) == string(data) {
		return err
	}
	return storage.WriteFile(s.path(name), data)
}

// readJSON leaves v as it is if the file is missing.
func (s *Store) readJSON(name string, v any) (found bool, err error) {
	data, err := readIfThere(s.path(name))
	if data == nil || err != nil {
		return false, err
	}
	if err := json.Unmarshal(data, v); err != nil {
		return false, storage.Damaged(s.path(name), err)
	}
	return true, nil
}

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return data, ignoreMissing(err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// SyncPartition syncs the segments that hold offsets from the given one on.
func (s *Store) SyncPartition(topic string, partition int32, from int64) error {
	return syncSegments(s.path(partitionsDir, partitionDir(topic, partition)), from)
}

func syncSegments(dir string, from int64) error {
	segments, err := segmentsFrom(dir, from)
	if err != nil || len(segments) == 0 {
		return err
	}
	for _, path := range segments {
		if err := storage.Sync(path); err != nil {
			return err
		}
	}
	return storage.SyncDir(dir)
}

// SyncState syncs all but the segments.
func (s *Store) SyncState() error {
	var errs []error
	for _, name := range []string{groupsFile, producersFile, journalFile} {
		errs = append(errs, ignoreMissing(storage.Sync(s.path(name))))
	}
	return errors.Join(append(errs, storage.SyncDir(s.path(partitionsDir)), storage.SyncDir(s.dir))...)
}

// Close comes after kfake's, which rewrites its logs without syncing them.
func (s *Store) Close() error {
	if s == nil {
		return nil
	}
	return errors.Join(s.SyncState(), s.journal.Close())
}
