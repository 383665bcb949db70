package disk

import (
	"fmt"
	"os"
	"time"

	"github.com/brooklet-dev/brooklet/storage"
)

// salvageSuffix names the empty file with which a user lets Open drop a file's damaged parts.
const salvageSuffix = ".salvage"

// readSound returns a file that is a row of checksummed items, all of them sound. cut returns
// the size of the item that its argument starts with, or 0 if not all of one is there.
//
// Bytes at the end that are no item are a write that a crash cut short, which nobody was told
// had succeeded: they are set aside. Any other damage would lose acknowledged data, so it is
// an error until the user agrees.
func (s *Store) readSound(path string, cut func(rest []byte) (size int, sound bool)) ([]byte, error) {
	data, err := readIfThere(path)
	if err != nil {
		return nil, err
	}
	sound := 0
	size, ok := cut(data)
	for ; ok; size, ok = cut(data[sound:]) {
		sound += size
	}
	if sound == len(data) {
		return data, nil
	}

	unfinished, kept := size == 0, data[:sound:sound]
	for at := sound + 1; at < len(data); {
		if size, ok := cut(data[at:]); ok {
			kept, at = append(kept, data[at:at+size]...), at+size
		} else {
			at++
		}
	}
	aside := fmt.Sprintf("%s.%d.damaged", path, time.Now().UnixMilli())
	if unfinished && len(kept) == sound {
		// On a full disk the copy may fail, and must not keep the broker from starting.
		os.WriteFile(aside, data[sound:], 0o600)
		s.log.Warn("set aside the unfinished write at the end of a file", "file", path, "bytes", len(data)-sound, "copy", aside)
		return kept, os.Truncate(path, int64(sound))
	}

	if _, err := os.Stat(path + salvageSuffix); err != nil {
		return nil, fmt.Errorf("%s is %w at byte %d; it was left as it is. Restore the data directory from a backup, or go on without the %d damaged bytes by creating an empty file %s",
			path, storage.ErrDamaged, sound, len(data)-len(kept), path+salvageSuffix)
	}
	if err := storage.WriteFile(aside, data); err != nil {
		return nil, err
	}
	if err := storage.WriteFile(path, kept); err != nil {
		return nil, err
	}
	s.log.Warn("dropped the damaged part of a file", "file", path, "bytes", len(data)-len(kept), "copy", aside)
	return kept, os.Remove(path + salvageSuffix)
}
