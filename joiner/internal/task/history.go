package task

import (
	"slices"
	"sort"
)

// History is a bounded account of a query's rounds. The same rounds always give the same
// output, so with the topics it tells what the query did with each record, and in what order.
type History struct {
	// These hold an offset for each input and partition: the first that the query was to read,
	// the first that Steps accounts for, and the first that it has not processed.
	Start, Known, Next Offsets
	Steps              []Step
	Advances           []Advance
	rounds             int64
}

// Advance says that stream time was moved, with no record, after a round.
type Advance struct{ Round, Time int64 }

// Offsets holds an offset for each partition of each of Graph.Inputs.
type Offsets [][]int64

// At returns an offset, or 0 if there is none.
func (o Offsets) At(input int, partition int32) int64 {
	if input < len(o) && int(partition) < len(o[input]) {
		return o[input][partition]
	}
	return 0
}

// Set stores an offset, and makes room for it.
func (o *Offsets) Set(input int, partition int32, offset int64) {
	for input >= len(*o) {
		*o = append(*o, nil)
	}
	for int(partition) >= len((*o)[input]) {
		(*o)[input] = append((*o)[input], 0)
	}
	(*o)[input][partition] = offset
}

func (o Offsets) clone() Offsets {
	copied := make(Offsets, len(o))
	for i := range o {
		copied[i] = slices.Clone(o[i])
	}
	return copied
}

// Step says that a round took a partition's records up to End.
type Step struct {
	Round, End       int64
	Input, Partition int32
}

// keptSteps is the least number of steps that a history remembers.
const keptSteps = 1 << 14

// Add notes a round.
func (h *History) Add(batches []Batch) {
	if len(h.Steps) >= 2*keptSteps {
		for _, step := range h.Steps[:keptSteps] {
			h.Known.Set(int(step.Input), step.Partition, step.End)
		}
		h.Steps = slices.Delete(h.Steps, 0, keptSteps)
	}
	h.rounds++
	for _, batch := range batches {
		end := batch.Records[len(batch.Records)-1].Offset + 1
		h.Steps = append(h.Steps, Step{h.rounds, end, int32(batch.Input), batch.Partition})
		h.Next.Set(batch.Input, batch.Partition, end)
	}
}

// AddAdvance notes a call of Graph.Advance.
func (h *History) AddAdvance(time int64) {
	h.Advances = append(h.Advances[max(len(h.Advances)-keptSteps, 0):], Advance{h.rounds, time})
}

// Clone returns a copy that shares nothing.
func (h *History) Clone() *History {
	return &History{h.Start.clone(), h.Known.clone(), h.Next.clone(), slices.Clone(h.Steps), slices.Clone(h.Advances), h.rounds}
}

// Rounds returns a function that gives the round of a partition's record; 0 if it is too old to be known.
func (h *History) Rounds(input int, partition int32) func(offset int64) int64 {
	var own []Step
	for _, step := range h.Steps {
		if int(step.Input) == input && step.Partition == partition {
			own = append(own, step)
		}
	}
	return func(offset int64) int64 {
		i := sort.Search(len(own), func(i int) bool { return own[i].End > offset })
		if i == len(own) || offset < h.Known.At(input, partition) {
			return 0
		}
		return own[i].Round
	}
}
