package registry

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"sync"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/storage"
)

// Record is one change, as a record of Confluent's _schemas topic.
type Record struct {
	Key       []byte
	Value     []byte // nil is a tombstone
	Timestamp int64  // Unix milliseconds
	// HighestID is set on a version's record in a shared log: the highest id of its context so
	// far. It keeps an id taken after compaction has removed the last record that held it.
	HighestID int
}

// Records returns some of the changes from position from on, in order. The first change
// ever made has position 0. If there are none yet, it waits until there are or ctx ends.
func (r *Registry) Records(ctx context.Context, from int64) ([]Record, error) {
	for {
		changed := r.changeAfter(from)
		if changed == nil {
			return r.log.read(from)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Position returns the number of changes ever made.
func (r *Registry) Position() int64 {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.applied
}

// changeAfter returns a channel that the next change closes, or nil if position is already filled.
func (r *Registry) changeAfter(position int64) <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if position < r.applied {
		return nil
	}
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// changeLog numbers records from 0. One read returns at most readBatch of them.
type changeLog interface {
	append(records []Record) error
	read(from int64) ([]Record, error)
}

const readBatch = 256

type memoryLog struct {
	mu      sync.Mutex
	records []Record
}

func (l *memoryLog) append(records []Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.records = append(l.records, records...)
	return nil
}

func (l *memoryLog) read(from int64) ([]Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	rest := l.records[from:]
	return rest[:min(len(rest), readBatch)], nil
}

// boltLog keeps each record under its position, as 8 big-endian bytes. The value is the
// timestamp in 8 bytes, the key's length in 4, the key, and the value unless it is null.
type boltLog struct {
	db *bbolt.DB
}

const (
	logBucket      = "_schemas"
	boltHeaderSize = 12
)

func (l boltLog) append(records []Record) error {
	return l.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(logBucket))
		if err != nil {
			return err
		}
		bucket.FillPercent = 1 // keys only rise
		for _, record := range records {
			count, err := bucket.NextSequence()
			if err != nil {
				return err
			}
			stored := binary.BigEndian.AppendUint64(nil, uint64(record.Timestamp))
			stored = binary.BigEndian.AppendUint32(stored, uint32(len(record.Key)))
			stored = append(append(stored, record.Key...), record.Value...)
			if err := bucket.Put(binary.BigEndian.AppendUint64(nil, count-1), stored); err != nil {
				return err
			}
		}
		return nil
	})
}

func (l boltLog) read(from int64) (records []Record, err error) {
	err = storage.View(l.db, func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(logBucket))
		if bucket == nil {
			return nil
		}
		cursor := bucket.Cursor()
		key, stored := cursor.Seek(binary.BigEndian.AppendUint64(nil, uint64(from)))
		for ; key != nil && len(records) < readBatch; key, stored = cursor.Next() {
			if len(stored) < boltHeaderSize || int64(binary.BigEndian.Uint32(stored[8:])) > int64(len(stored)-boltHeaderSize) {
				return fmt.Errorf("record %d is cut short", from+int64(len(records)))
			}
			body, keySize := bytes.Clone(stored[boltHeaderSize:]), int(binary.BigEndian.Uint32(stored[8:]))
			record := Record{Key: body[:keySize], Timestamp: int64(binary.BigEndian.Uint64(stored))}
			if len(body) > keySize {
				record.Value = body[keySize:]
			}
			records = append(records, record)
		}
		return nil
	})
	return records, err
}
