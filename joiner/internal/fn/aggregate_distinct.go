package fn

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// countDistinct keeps a sketch. For the types whose values ksqlDB mistakes for one
// another it keeps a second, which counts as ksqlDB does.
func countDistinct(c *Call) (*Aggregate, error) {
	t := c.Args[0].Type
	hashes := []func(row.Value) uint32{func(v row.Value) uint32 { return hashValue(v, t) }}
	conflated := t.Contains(row.Bytes) || t.Contains(row.Time)
	if conflated {
		hashes = []func(row.Value) uint32{
			func(v row.Value) uint32 { return hashValue(mapLeaves(v, withMillis), t) },
			func(v row.Value) uint32 { return hashValue(mapLeaves(v, asJavaBuffer), t) },
		}
	}
	a := startingAt(slices.Repeat(emptySketch(), len(hashes))...)
	a.NestedState = true
	a.Result = func(state row.Row) row.Value { return row.NewBigInt(sketchAt(state, 0).estimate()) }
	a.Add = func(state, args row.Row) error {
		if !args[0].IsNull() {
			for i, hash := range hashes {
				sketchAt(state, i).offer(hash(args[0]))
			}
		}
		return nil
	}
	a.Merge = func(state, other row.Row) error {
		for i := range hashes {
			sketchAt(state, i).merge(sketchAt(other, i))
		}
		return nil
	}
	if conflated {
		a.Finding = func(state row.Row) (cause, message string) {
			if sketchAt(state, 0).estimate() == sketchAt(state, 1).estimate() {
				return "", ""
			}
			return causeDistinctByText, "COUNT_DISTINCT tells these values apart; ksqlDB counts BYTES of one length, and TIMEs in one second, as one. Count FROM_BYTES(x, 'hex') or FORMAT_TIME(x, 'A') to get one answer from both"
		}
	}
	return a, nil
}

func mapLeaves(v row.Value, change func(row.Value) row.Value) row.Value {
	if !v.Kind().Container() {
		return change(v)
	}
	items := slices.Clone(v.Items())
	for i := range items {
		items[i] = mapLeaves(items[i], change)
	}
	switch v.Kind() {
	case row.Map:
		return row.NewMap(items)
	case row.Struct:
		return row.NewStruct(items)
	}
	return row.NewArray(items)
}

func withMillis(v row.Value) row.Value {
	if v.Kind() == row.Time && v.Int()%1000 != 0 {
		return row.NewBigInt(v.Int())
	}
	return v
}

func asJavaBuffer(v row.Value) row.Value {
	if v.Kind() == row.Bytes {
		return row.NewString(fmt.Sprintf("java.nio.HeapByteBuffer[pos=0 lim=%d cap=%[1]d]", len(v.Bytes())))
	}
	return v
}

// hashValue is ksqlDB's hash, so that both give the same estimate.
func hashValue(v row.Value, t row.Type) uint32 {
	switch v.Kind() {
	case row.Int, row.BigInt:
		return murmurOfLong(uint64(v.Int()))
	case row.Double:
		return murmurOfLong(math.Float64bits(v.Double()))
	case row.String:
		return murmurOfBytes(v.Bytes())
	}
	return murmurOfBytes(value.AppendNestedText(nil, v, t))
}

// These are MurmurHash2 with the seeds and the signed, reversed tail that ksqlDB's sketch uses.

const murmurFactor = 0x5bd1e995

func murmurMix(hash, word uint32) uint32 {
	word *= murmurFactor
	return hash*murmurFactor ^ (word^word>>24)*murmurFactor
}

func murmurFinish(hash uint32) uint32 {
	hash = (hash ^ hash>>13) * murmurFactor
	return hash ^ hash>>15
}

func murmurOfLong(n uint64) uint32 {
	return murmurFinish(murmurMix(murmurMix(0, uint32(n)), uint32(n>>32)))
}

func murmurOfBytes(b []byte) uint32 {
	hash := ^uint32(len(b))
	for ; len(b) >= 4; b = b[4:] {
		hash = murmurMix(hash, binary.LittleEndian.Uint32(b))
	}
	if len(b) > 0 {
		for i, c := range b {
			hash ^= uint32(int8(c)) << (8 * (len(b) - 1 - i))
		}
		hash *= murmurFactor
	}
	return murmurFinish(hash)
}

// sketch is a HyperLogLog in three values of a state: its registers, how many of them
// are zero, and the sum of 2^-rank over all of them in units of 2^-maxRank. The last two
// give the estimate without a pass over the registers.
//
// The registers are one byte each, or, while that is shorter, a sorted list of the ones
// in use: two bytes of index and one of rank. They are copied only when one rises.
type sketch row.Row

const (
	sketchWidth = 3
	indexBits   = 14
	registers   = 1 << indexBits
	maxRank     = 32 - indexBits + 1
	entrySize   = 3
)

func emptySketch() row.Row {
	return row.Row{row.NewBytes(nil), row.NewBigInt(registers), row.NewBigInt(registers << maxRank)}
}

func sketchAt(state row.Row, i int) sketch { return sketch(state[i*sketchWidth:][:sketchWidth]) }

func (s sketch) offer(hash uint32) {
	index, rank := int(hash>>(32-indexBits)), byte(min(bits.LeadingZeros32(hash<<indexBits)+1, maxRank))
	data := s[0].Bytes()
	at, listed := index, true
	if len(data) != registers {
		indexAt := func(i int) int { return int(binary.BigEndian.Uint16(data[i*entrySize:])) }
		i := sort.Search(len(data)/entrySize, func(i int) bool { return indexAt(i) >= index })
		at, listed = i*entrySize+2, i*entrySize < len(data) && indexAt(i) == index
	}
	switch {
	case !listed:
		s[0] = row.NewBytes(slices.Concat(data[:at-2], []byte{byte(index >> 8), byte(index), rank}, data[at-2:]))
		s.rose(0, rank)
		if len(data)+entrySize > registers {
			s[0] = row.NewBytes(s.dense())
		}
	case data[at] < rank:
		s.rose(data[at], rank)
		data = slices.Clone(data)
		data[at] = rank
		s[0] = row.NewBytes(data)
	}
}

func (s sketch) rose(from, to byte) {
	if from == 0 {
		increase(&s[1], -1)
	}
	increase(&s[2], 1<<(maxRank-to)-1<<(maxRank-from))
}

// ranks yields the registers that are not zero, in order.
func (s sketch) ranks() iter.Seq2[int, byte] {
	return func(yield func(int, byte) bool) {
		data := s[0].Bytes()
		if len(data) == registers {
			for index, rank := range data {
				if rank != 0 && !yield(index, rank) {
					return
				}
			}
			return
		}
		for entry := range slices.Chunk(data, entrySize) {
			if !yield(int(binary.BigEndian.Uint16(entry)), entry[2]) {
				return
			}
		}
	}
}

func (s sketch) dense() []byte {
	all := make([]byte, registers)
	for index, rank := range s.ranks() {
		all[index] = rank
	}
	return all
}

func (s sketch) merge(other sketch) {
	if s[1].Int() == registers { // every record of a session starts so
		copy(s, other)
		return
	}
	all := s.dense()
	for index, rank := range other.ranks() {
		if all[index] < rank {
			s.rose(all[index], rank)
			all[index] = rank
		}
	}
	s[0] = row.NewBytes(all)
	if (registers-s[1].Int())*entrySize < registers {
		var list []byte
		for index, rank := range s.ranks() {
			list = append(list, byte(index>>8), byte(index), rank)
		}
		s[0] = row.NewBytes(list)
	}
}

func (s sketch) estimate() int64 {
	const m = float64(registers)
	const alpha = 0.7213 / (1 + 1.079/m)
	estimate := alpha * m * m / math.Ldexp(float64(s[2].Int()), -maxRank)
	if zeros := s[1].Int(); estimate <= 2.5*m && zeros > 0 {
		estimate = m * math.Log(m/float64(zeros))
	}
	return int64(math.Round(estimate))
}
