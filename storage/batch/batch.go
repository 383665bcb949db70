// Package batch reads and edits Kafka's record batches (format 2) where they lie,
// without decoding them into structs.
package batch

import (
	"encoding/binary"
	"hash/crc32"
	"iter"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Positions in a batch's header.
const (
	lengthAt          = 8
	leaderEpochAt     = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	firstTimestampAt  = 27
	maxTimestampAt    = 35
	producerIDAt      = 43
	producerEpochAt   = 51
	firstSequenceAt   = 53
	countAt           = 57
	headerSize        = 61
)

// Bits of a batch's attributes.
const (
	Codec         = 0x07
	LogAppendTime = 0x08
	Transactional = 0x10
	Control       = 0x20
)

// Batch is the bytes of one whole batch.
type Batch []byte

// Cut returns the batch that data starts with, if its header makes sense and all of it is there.
func Cut(data []byte) (Batch, bool) {
	if len(data) < headerSize || data[magicAt] != 2 {
		return nil, false
	}
	size := leaderEpochAt + int64(Batch(data).int32(lengthAt))
	if size < headerSize || size > int64(len(data)) {
		return nil, false
	}
	return data[:size], true
}

// All yields the batches that follow each other in data.
func All(data []byte) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		for b, ok := Cut(data); ok && yield(b); b, ok = Cut(data) {
			data = data[len(b):]
		}
	}
}

func (b Batch) int16(at int) int16 { return int16(binary.BigEndian.Uint16(b[at:])) }
func (b Batch) int32(at int) int32 { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b Batch) int64(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }

func (b Batch) FirstOffset() int64    { return b.int64(0) }
func (b Batch) LeaderEpoch() int32    { return b.int32(leaderEpochAt) }
func (b Batch) Attributes() int16     { return b.int16(attributesAt) }
func (b Batch) FirstTimestamp() int64 { return b.int64(firstTimestampAt) }
func (b Batch) MaxTimestamp() int64   { return b.int64(maxTimestampAt) }
func (b Batch) ProducerID() int64     { return b.int64(producerIDAt) }
func (b Batch) ProducerEpoch() int16  { return b.int16(producerEpochAt) }
func (b Batch) FirstSequence() int32  { return b.int32(firstSequenceAt) }
func (b Batch) Count() int32          { return b.int32(countAt) }

// EndOffset returns the offset after the batch's last.
func (b Batch) EndOffset() int64 { return b.FirstOffset() + int64(b.int32(lastOffsetDeltaAt)) + 1 }

// Is reports whether any of the attribute bits is set.
func (b Batch) Is(bits int16) bool { return b.Attributes()&bits != 0 }

// Codec returns how the payload is compressed.
func (b Batch) Codec() kgo.CompressionCodecType {
	return kgo.CompressionCodecType(b.Attributes() & Codec)
}

// Payload returns the records as they are stored, compressed or not.
func (b Batch) Payload() []byte { return b[headerSize:] }

// Intact reports whether the checksum holds.
func (b Batch) Intact() bool { return uint32(b.int32(crcAt)) == Checksum(b[attributesAt:]) }

// Checksum returns the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// SetAttributes changes the header. Call Seal after the last change.
func (b Batch) SetAttributes(bits int16) { binary.BigEndian.PutUint16(b[attributesAt:], uint16(bits)) }

// SetTimestamps changes the header. Call Seal after the last change.
func (b Batch) SetTimestamps(first, latest int64) {
	binary.BigEndian.PutUint64(b[firstTimestampAt:], uint64(first))
	binary.BigEndian.PutUint64(b[maxTimestampAt:], uint64(latest))
}

// WithPayload returns a copy of the batch around other records. Call Seal after the last change.
func (b Batch) WithPayload(payload []byte, codec kgo.CompressionCodecType) Batch {
	changed := append(b[:headerSize:headerSize], payload...)
	changed.SetAttributes(b.Attributes()&^Codec | int16(codec))
	return changed
}

// Seal sets the length and the checksum.
func (b Batch) Seal() Batch {
	binary.BigEndian.PutUint32(b[lengthAt:], uint32(len(b)-leaderEpochAt))
	binary.BigEndian.PutUint32(b[crcAt:], Checksum(b[attributesAt:]))
	return b
}

// Build returns an uncompressed batch of the records, all at header's FirstTimestamp.
func Build(header kmsg.RecordBatch, records ...Record) Batch {
	header.Magic = 2
	header.MaxTimestamp = header.FirstTimestamp
	header.NumRecords = int32(len(records))
	header.LastOffsetDelta = header.NumRecords - 1
	for i, r := range records {
		r.OffsetDelta = int32(i)
		header.Records = r.Append(header.Records)
	}
	return Batch(header.AppendTo(nil)).Seal()
}
