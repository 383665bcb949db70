package joiner

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/storage"
)

// commandLog keeps, in order, the records of the statements that made the catalogue.
type commandLog interface {
	// read returns the records from this sequence number on. The first of all has number 0.
	read(ctx context.Context, from int64) ([][]byte, error)
	// append adds the record with this number. Once it returns nil, a crash cannot lose the record.
	append(ctx context.Context, sequence int64, record []byte) error
}

const (
	catalogFileName = "catalog.db"
	commandsBucket  = "commands"
	// The bucket holds, under its own name, the record whose work on topics and schemas is under way.
	unfinishedBucket = "unfinished"
)

// catalogFile is the engine's file in a data directory. It is a commandLog.
type catalogFile struct{ db *bbolt.DB }

func openCatalogFile(dir *storage.Dir) (*catalogFile, error) {
	db, err := dir.OpenDB(catalogFileName, nil)
	if err != nil {
		return nil, err
	}
	return &catalogFile{db}, nil
}

func sequenceKey(sequence int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(sequence)) }

func (f *catalogFile) read(_ context.Context, from int64) (records [][]byte, err error) {
	err = f.view(commandsBucket, func(bucket *bbolt.Bucket) {
		cursor := bucket.Cursor()
		for key, value := cursor.Seek(sequenceKey(from)); key != nil; key, value = cursor.Next() {
			records = append(records, bytes.Clone(value))
		}
	})
	return records, err
}

func (f *catalogFile) append(_ context.Context, sequence int64, record []byte) error {
	return f.put(commandsBucket, sequenceKey(sequence), record)
}

// unfinished returns the record that setUnfinished last had. A nil file has none.
func (f *catalogFile) unfinished() (*record, error) {
	if f == nil {
		return nil, nil
	}
	var data []byte
	err := f.view(unfinishedBucket, func(bucket *bbolt.Bucket) { data = bytes.Clone(bucket.Get([]byte(unfinishedBucket))) })
	if err != nil || len(data) == 0 {
		return nil, err
	}
	rec, err := decodeRecord(data)
	if err != nil {
		return nil, storage.Damaged(f.db.Path(), err)
	}
	return rec, nil
}

// setUnfinished notes the record whose work begins, or with nil that the work has ended.
func (f *catalogFile) setUnfinished(rec *record) (err error) {
	if f == nil {
		return nil
	}
	var data []byte
	if rec != nil {
		if data, err = json.Marshal(rec); err != nil {
			return err
		}
	}
	return f.put(unfinishedBucket, []byte(unfinishedBucket), data)
}

func (f *catalogFile) view(name string, look func(*bbolt.Bucket)) error {
	return storage.View(f.db, func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket([]byte(name)); bucket != nil {
			look(bucket)
		}
		return nil
	})
}

func (f *catalogFile) put(name string, key, value []byte) error {
	err := f.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(name))
		if err != nil {
			return err
		}
		return bucket.Put(key, value)
	})
	if err != nil {
		return fmt.Errorf("store the statement in %s: %w", f.db.Path(), storage.Explain(err))
	}
	return nil
}

func (f *catalogFile) close() {
	if f != nil {
		_ = f.db.Close() // every write has been synced
	}
}
