package disk

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// partitionLog is a partition's state, as its segments give it.
type partitionLog struct {
	topic     string
	partition int32
	dir       string
	bounds    Bounds

	snapshot snapshot
	// open has the first batch of each transaction that has no marker, by producer id.
	open      map[int64]openTransaction
	sequences sequences
	// epochs has each producer's highest epoch.
	epochs map[int64]int16
}

type openTransaction struct {
	first int64
	epoch int16
}

func (s *Store) readPartition(t storedTopic, partition int32) (*partitionLog, error) {
	p := &partitionLog{
		topic: t.Name, partition: partition, dir: s.path(partitionsDir, partitionDir(t.Name, partition)),
		bounds: s.bounds[partitionID{t.ID, partition}],
		open:   make(map[int64]openTransaction), sequences: s.savedSequences(partitionID{t.ID, partition}), epochs: make(map[int64]int16),
	}
	for producer, w := range p.sequences.Windows {
		p.epochs[producer] = w.Epoch
	}
	bases, err := listSegments(p.dir)
	if err != nil {
		return nil, err
	}
	for _, base := range bases {
		if err := s.readSegment(p, base); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (s *Store) readSegment(p *partitionLog, base int64) error {
	path := segmentPath(p.dir, base)
	// The checksum does not cover a batch's first offset, so its order is checked.
	next := max(base, p.snapshot.End)
	data, err := s.readSound(path, func(rest []byte) (int, bool) {
		b, whole := batch.Cut(rest)
		sound := whole && b.FirstOffset() >= next && b.Intact()
		if sound {
			next = b.EndOffset()
		}
		return len(b), sound
	})
	if err != nil {
		return err
	}
	if len(data) == 0 || next <= p.bounds.Start {
		return removeSegment(path)
	}
	var index []byte
	for b := range batch.All(data) {
		p.replay(b)
		index = appendIndexEntry(index, b)
	}
	p.snapshot.Segments = append(p.snapshot.Segments, segmentSize{base, int64(len(data))})
	if info, err := os.Stat(indexPath(path)); err == nil && info.Size() == int64(len(index)) {
		return nil
	}
	return os.WriteFile(indexPath(path), index, 0o600)
}

func (p *partitionLog) replay(b batch.Batch) {
	p.snapshot.End, p.snapshot.Epoch = b.EndOffset(), max(p.snapshot.Epoch, b.LeaderEpoch())
	p.sequences.note(b)
	producer := b.ProducerID()
	if producer < 0 {
		return
	}
	p.epochs[producer] = max(p.epochs[producer], b.ProducerEpoch())
	tx, isOpen := p.open[producer]
	if b.Is(batch.Control) {
		if isOpen && !isCommitMarker(b) {
			p.snapshot.Aborted = append(p.snapshot.Aborted, abortedSpan{producer, tx.first, b.FirstOffset()})
		}
		delete(p.open, producer)
		return
	}
	if b.Is(batch.Transactional) && !isOpen {
		p.open[producer] = openTransaction{b.FirstOffset(), b.ProducerEpoch()}
	}
}

func isCommitMarker(b batch.Batch) bool {
	var record batch.Record
	var key kmsg.ControlRecordKey
	_, err := record.Read(b.Payload())
	return err == nil && key.ReadFrom(record.Key) == nil && key.Type == kmsg.ControlRecordKeyTypeCommit
}

// appendMarker ends a producer's open transaction.
func (p *partitionLog) appendMarker(producer int64, epoch int16, commit bool) error {
	key := kmsg.ControlRecordKey{Type: kmsg.ControlRecordKeyTypeAbort}
	if commit {
		key.Type = kmsg.ControlRecordKeyTypeCommit
	}
	marker := batch.Build(kmsg.RecordBatch{
		FirstOffset: p.snapshot.End, PartitionLeaderEpoch: p.snapshot.Epoch, Attributes: batch.Transactional | batch.Control,
		FirstTimestamp: time.Now().UnixMilli(), ProducerID: producer, ProducerEpoch: epoch, FirstSequence: -1,
	}, batch.Record{Key: key.AppendTo(nil), Value: new(kmsg.EndTxnMarker).AppendTo(nil)})

	last := &p.snapshot.Segments[len(p.snapshot.Segments)-1]
	path := segmentPath(p.dir, last.Base)
	if err := errors.Join(appendFile(path, marker), appendFile(indexPath(path), appendIndexEntry(nil, marker))); err != nil {
		return err
	}
	last.Size += int64(len(marker))
	p.replay(marker)
	return nil
}

func appendFile(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

// writeSnapshot needs no sync, since every start writes it anew.
func (p *partitionLog) writeSnapshot() error {
	snap := &p.snapshot
	if len(snap.Segments) == 0 {
		if p.bounds.Start == 0 {
			return nil // never written
		}
		// Without a segment, kfake ignores the snapshot and starts again at offset 0.
		if err := errors.Join(os.MkdirAll(p.dir, 0o700), os.WriteFile(segmentPath(p.dir, p.bounds.Start), nil, 0o600)); err != nil {
			return err
		}
		snap.Segments, snap.End = []segmentSize{{Base: p.bounds.Start}}, p.bounds.Start
	}
	snap.Version, snap.Start, snap.Stable, snap.CreatedAt = kfakeFormat, p.bounds.Start, snap.End, time.Now()
	for _, tx := range p.open {
		snap.Stable = min(snap.Stable, tx.first)
	}
	return os.WriteFile(filepath.Join(p.dir, snapshotFile), encodeJSON(snap), 0o600)
}
