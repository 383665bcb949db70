package joiner

import (
	"encoding/binary"
	"errors"
)

const windowTimeBytes = 8

// Cut takes the window off the end of a windowed key, and returns its bounds in epoch milliseconds.
func (w Window) Cut(key []byte) (inner []byte, start, end int64, err error) {
	size := len(w.Append(nil, 0, 0))
	if len(key) < size {
		return nil, 0, 0, errors.New("its key is too short to hold a window")
	}
	start = int64(binary.BigEndian.Uint64(key[len(key)-windowTimeBytes:]))
	if end = start + w.Size.Milliseconds(); w.Type == "SESSION" {
		end = int64(binary.BigEndian.Uint64(key[len(key)-size:]))
	}
	return key[:len(key)-size], start, end, nil
}

// Append is the reverse of Cut.
func (w Window) Append(key []byte, start, end int64) []byte {
	if w.Type == "SESSION" {
		key = binary.BigEndian.AppendUint64(key, uint64(end))
	}
	return binary.BigEndian.AppendUint64(key, uint64(start))
}
