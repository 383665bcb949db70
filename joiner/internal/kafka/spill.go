package kafka

import (
	"fmt"
	"math"
	"os"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// smallestSpill keeps a tiny budget from writing a run for every round.
const smallestSpill = 256 << 10

// scratchFolder holds the state of queries that do not commit. Nothing there outlives its query.
const scratchFolder = "scratch"

// share notes a query's memory, and returns how much of it may stay. When the total is over the
// budget, the largest query gives up half.
func (rt *Runtime) share(q *Query, memory int) (keep int) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	if q.memory = memory; rt.config.StateMemory == 0 || rt.config.Dir == nil {
		return math.MaxInt
	}
	total, largest := 0, q
	for _, other := range rt.queries {
		if total += other.memory; other.memory > largest.memory {
			largest = other
		}
	}
	switch {
	case total <= rt.config.StateMemory || memory < smallestSpill && largest == q:
	case largest == q, memory > max(rt.config.StateMemory/4, smallestSpill) && total > rt.config.StateMemory/4*5: // the largest may be waiting for its client
		return memory / 2
	default:
		largest.wake.Ring()
	}
	return math.MaxInt
}

// spill moves state out of memory for a query that has no checkpoints, such as a table's view or a push query.
func (c *commits) spill(keep int) (err error) {
	q := c.query
	if c.scratch == nil {
		name := fmt.Sprintf("%s/%d.db", scratchFolder, q.runtime.scratchFiles.Add(1))
		options := &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType}
		if c.scratch, err = q.runtime.config.Dir.OpenDB(name, options); err != nil {
			return err
		}
	}
	return storage.Explain(q.graph.WithState(func(s *state.State) error { return s.Spill(c.scratch, keep) }))
}

func (c *commits) removeScratch() {
	if c.scratch != nil {
		path := c.scratch.Path()
		_, _ = c.scratch.Close(), os.Remove(path) // the next start clears the folder
	}
}
