package task

import (
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
)

// Probe is a node that a diagnosis puts into its own copy of a plan, to watch the events
// that pass. It has one input. A running query has no probes.
type Probe interface {
	plan.Node
	Operator(partition int32, next op.Operator) op.Operator
}

// InnerKey returns the part of a record's key that a partitioner hashes: all but its window.
func InnerKey(key []byte, source *plan.Source) []byte {
	inner, _, _ := cutWindow(key, &source.Window)
	return inner
}
