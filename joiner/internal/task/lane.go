package task

import (
	"encoding/binary"
	"math"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/state"
)

// Record is an input record, after a Scanner has seen it.
type Record struct {
	Key, Value []byte
	Headers    []kgo.RecordHeader
	Offset     int64
	Time       int64 // its event time, or negative if it has none
	Home       int32 // the partition of the task that must process it
}

// Order is an input record's place among all those of a round.
type Order struct {
	// Time is the latest event time of the round in the record's partition so far: a record
	// never overtakes an earlier one of its partition.
	Time             int64
	Input, Partition int32
	Offset           int64
}

var last = Order{Time: math.MaxInt64, Input: math.MaxInt32}

func (a Order) before(b Order) bool {
	switch {
	case a.Time != b.Time:
		return a.Time < b.Time
	case a.Input != b.Input:
		return a.Input < b.Input
	case a.Partition != b.Partition:
		return a.Partition < b.Partition
	}
	return a.Offset < b.Offset
}

// lane is a task's work from one writer, in Order: a partition's records, or a parcel's frames.
type lane struct {
	port   int
	writer int32
	head   Order
	record *Record // the work at head
	// foreseen counts the records whose state has been warmed.
	foreseen int

	records []Record
	home    int32 // records with another home are skipped

	frames []byte
	frame  Record
}

// advance moves to the next piece of work, and reports whether there is one.
func (l *lane) advance() bool {
	if len(l.frames) > 0 {
		l.record = &l.frame
		l.head, l.frames = cutFrame(l.record, l.frames)
		return true
	}
	for len(l.records) > 0 {
		l.record, l.records = &l.records[0], l.records[1:]
		l.head = Order{max(l.head.Time, l.record.Time), int32(l.port), l.writer, l.record.Offset}
		if l.record.Home == l.home {
			return true
		}
	}
	return false
}

// appendDetours adds a parcel for each task that must process some of a batch's records in place of local.
func appendDetours(parcels []Parcel, batch Batch, local int32, tasks int) []Parcel {
	var frames [][]byte
	var time int64
	for i := range batch.Records {
		r := &batch.Records[i]
		if time = max(time, r.Time); r.Home == local {
			continue
		}
		if frames == nil {
			frames = make([][]byte, tasks)
		}
		frames[r.Home] = appendFrame(frames[r.Home], Order{time, int32(batch.Input), batch.Partition, r.Offset}, r)
	}
	return appendParcels(parcels, batch.Partition, frames)
}

func appendParcels(parcels []Parcel, writer int32, frames [][]byte) []Parcel {
	for partition, data := range frames {
		if len(data) > 0 {
			parcels = append(parcels, Parcel{writer, int32(partition), data})
		}
	}
	return parcels
}

// appendFrame appends a record with its Order. Frames never outlive their round, so their layout may change freely.
func appendFrame(dst []byte, order Order, r *Record) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(order.Time))
	for _, n := range [...]int64{int64(order.Input), int64(order.Partition), order.Offset, order.Time - r.Time, int64(len(r.Headers))} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	for _, header := range r.Headers {
		dst = appendNullable(state.AppendItem(dst, []byte(header.Key)), header.Value)
	}
	return appendNullable(appendNullable(dst, r.Key), r.Value)
}

func cutFrame(r *Record, src []byte) (Order, []byte) {
	time, src := int64(binary.LittleEndian.Uint64(src)), src[8:]
	var fields [5]int64
	for i := range fields {
		n, size := binary.Uvarint(src)
		fields[i], src = int64(n), src[size:]
	}
	order := Order{time, int32(fields[0]), int32(fields[1]), fields[2]}
	r.Offset, r.Time, r.Headers = order.Offset, time-fields[3], nil
	for range fields[4] {
		var key, value []byte
		key, src = state.CutItem(src)
		value, src = cutNullable(src)
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: string(key), Value: value})
	}
	r.Key, src = cutNullable(src)
	r.Value, src = cutNullable(src)
	return order, src
}

func appendNullable(dst, b []byte) []byte {
	if b == nil {
		return append(dst, 0)
	}
	return append(binary.AppendUvarint(dst, uint64(len(b))+1), b...)
}

func cutNullable(src []byte) (b, rest []byte) {
	size, n := binary.Uvarint(src)
	if size == 0 {
		return nil, src[n:]
	}
	end := n + int(size) - 1
	return src[n:end:end], src[end:]
}
