package state

import (
	"bytes"
	"container/heap"
	"encoding/binary"
	"math"
	"slices"
)

// Queue holds keys that fall due at a time.
type Queue struct {
	keys   *Table // a time's keys, as a list
	times  timeHeap
	time   [8]byte
	item   []byte
	popped [][]byte
}

// Queue returns the queue of this name.
func (s *Store) Queue(name string) *Queue {
	q := &Queue{keys: s.Table(name)}
	for time := range q.keys.All {
		q.times = append(q.times, int64(binary.BigEndian.Uint64(time)))
	}
	heap.Init(&q.times)
	return q
}

// Add makes a key due at a time.
func (q *Queue) Add(time int64, key []byte) {
	q.item = AppendItem(q.item[:0], key)
	if !q.keys.Append(q.timeKey(time), q.item) {
		q.times = append(q.times, time)
		heap.Fix(&q.times, len(q.times)-1)
	}
}

// Next returns the earliest time that has keys, or the largest int64 if none has.
func (q *Queue) Next() int64 {
	if len(q.times) == 0 {
		return math.MaxInt64
	}
	return q.times[0]
}

// Pop removes the keys of the earliest time, and returns them sorted. They stay valid until the next Pop.
func (q *Queue) Pop() [][]byte {
	time := q.timeKey(q.times[0])
	heap.Pop(&q.times)
	list, _ := q.keys.Get(time)
	q.popped = q.popped[:0]
	for len(list) > 0 {
		var key []byte
		key, list = CutItem(list)
		q.popped = append(q.popped, key)
	}
	q.keys.Delete(time)
	slices.SortFunc(q.popped, bytes.Compare)
	return q.popped
}

func (q *Queue) timeKey(time int64) []byte {
	return binary.BigEndian.AppendUint64(q.time[:0], uint64(time))
}

// timeHeap's Push and Pop carry no value, which would cost an allocation.
type timeHeap []int64

func (h timeHeap) Len() int           { return len(h) }
func (h timeHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h timeHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *timeHeap) Push(any)          {}
func (h *timeHeap) Pop() any          { *h = (*h)[:len(*h)-1]; return nil }
