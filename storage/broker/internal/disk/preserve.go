package disk

import (
	"errors"
	"fmt"
	"os"

	"github.com/brooklet-dev/brooklet/storage"
)

const (
	// preservedDir holds hard links to a topic's segments while it is compacted.
	preservedDir = "preserved"
	// scratchDir is preservedDir while it is being filled or emptied.
	scratchDir = "preserved.tmp"
)

// Preserve keeps a topic's segments as they are, until Release. If the process ends before
// that, Open puts them back. Nothing may be appended to the topic meanwhile.
func (s *Store) Preserve(topic string, partitions int) error {
	if s == nil {
		return nil
	}
	if err := os.MkdirAll(s.path(scratchDir), 0o700); err != nil {
		return err
	}
	for partition := range int32(partitions) {
		name := partitionDir(topic, partition)
		if err := linkSegments(s.path(partitionsDir, name), s.path(scratchDir, name)); err != nil {
			os.RemoveAll(s.path(scratchDir))
			return fmt.Errorf("compaction needs hard links and a little room in the data directory: %w", err)
		}
	}
	return errors.Join(storage.SyncDir(s.path(scratchDir)), s.rename(scratchDir, preservedDir))
}

// Release drops the segments that Preserve kept.
func (s *Store) Release() error {
	if s == nil {
		return nil
	}
	partitions, err := os.ReadDir(s.path(preservedDir))
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		if err := syncSegments(s.path(partitionsDir, partition.Name()), 0); err != nil {
			return err
		}
	}
	if err := s.rename(preservedDir, scratchDir); err != nil {
		return err
	}
	return os.RemoveAll(s.path(scratchDir))
}

// undoCompaction puts back the segments of a compaction that did not finish.
func (s *Store) undoCompaction() error {
	if err := os.RemoveAll(s.path(scratchDir)); err != nil {
		return err
	}
	partitions, err := os.ReadDir(s.path(preservedDir))
	if err != nil {
		return ignoreMissing(err)
	}
	for _, partition := range partitions {
		dir := s.path(partitionsDir, partition.Name())
		written, err := listSegments(dir)
		for _, base := range written {
			err = errors.Join(err, removeSegment(segmentPath(dir, base)))
		}
		if err != nil {
			return err
		}
		if err := linkSegments(s.path(preservedDir, partition.Name()), dir); err != nil {
			return err
		}
	}
	s.log.Info("put back the records of a compaction that did not finish")
	return s.Release()
}

func linkSegments(from, to string) error {
	bases, err := listSegments(from)
	if err != nil || len(bases) == 0 {
		return err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	for _, base := range bases {
		if err := os.Link(segmentPath(from, base), segmentPath(to, base)); err != nil {
			return err
		}
	}
	return storage.SyncDir(to)
}

func removeSegment(path string) error {
	return errors.Join(ignoreMissing(os.Remove(indexPath(path))), os.Remove(path))
}

func (s *Store) rename(from, to string) error {
	if err := os.Rename(s.path(from), s.path(to)); err != nil {
		return err
	}
	return storage.SyncDir(s.dir)
}
