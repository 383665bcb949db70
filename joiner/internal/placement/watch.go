package placement

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// Watch raises a finding when a query's detours save rows that ksqlDB would lose.
//
// Its proof is a key in two partitions whose records must meet, so inputs that all follow
// one partitioner, whichever it is, raise nothing. It remembers a bounded number of keys. Past
// that, keys that murmur2 placed cost one comparison each, until a misplaced one appears.
type Watch struct {
	inputs []*input // by position in task.Inputs; nil if it has no detour
	groups []*group
	codecs *serde.Codecs
	report func(op.Fault)
	seed   maphash.Seed
}

// group is inputs whose records of one key must share a partition.
type group struct {
	inputs []*input
	// moved is set if the engine places one side by murmur2, so that the others must follow it.
	moved bool
	// keepsKey is set if state is kept for a key of a single input, as by GROUP BY.
	keepsKey bool
	astray   bool // murmur2 would not have placed every record

	proof     *op.Fault
	told      string // what the last finding said of the partitioners
	toldAfter int    // and from how many keys
}

type input struct {
	source *plan.Source
	group  *group
	census *Census
	// where holds a key's partition by its hash; spread if it has several.
	where       map[uint64]int32
	unread      int // records that are still looked at even if all is well
	forgot      bool
	firstAstray *op.Fault
}

const (
	rememberedKeys = 1 << 14
	spread         = -1
)

// NewWatch returns a watch over the inputs of a plan that have detours.
func NewWatch(query *plan.Query, codecs *serde.Codecs, report func(op.Fault)) *Watch {
	sources := task.Inputs(query)
	w := &Watch{inputs: make([]*input, len(sources)), codecs: codecs, report: report, seed: maphash.MakeSeed()}
	var groupOf func(plan.Node) *group
	groupOf = func(node plan.Node) *group {
		switch n := node.(type) {
		case *plan.Source:
			if !n.Detour || n.Partitions == 1 {
				return &group{}
			}
			in := &input{source: n, census: NewCensus(n.Partitions), where: map[uint64]int32{}, unread: rememberedKeys}
			in.group = &group{inputs: []*input{in}}
			w.inputs[slices.Index(sources, n)] = in
			return in.group
		case *plan.Repartition:
			groupOf(n.Input)
			return &group{moved: true}
		case *plan.Join:
			left, right := groupOf(n.Left), groupOf(n.Right)
			if n.Kind == plan.ForeignKey {
				left.keepsKey, right.moved = true, true
				return right
			}
			return left.absorb(right)
		}
		g := groupOf(node.Inputs()[0])
		g.keepsKey = g.keepsKey || keepsKey(node)
		return g
	}
	groupOf(query.Root)
	for _, in := range w.inputs {
		if in != nil && !slices.Contains(w.groups, in.group) {
			w.groups = append(w.groups, in.group)
		}
	}
	return w
}

func keepsKey(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Aggregate, *plan.Retract:
		return true
	case *plan.Filter:
		return n.TableKey != nil
	}
	return false
}

func (g *group) absorb(other *group) *group {
	for _, in := range other.inputs {
		in.group, g.inputs = g, append(g.inputs, in)
	}
	g.moved, g.keepsKey = g.moved || other.moved, g.keepsKey || other.keepsKey
	return g
}

// Check looks at a round's records.
func (w *Watch) Check(batches []task.Batch) {
	for _, batch := range batches {
		in := w.inputs[batch.Input]
		if in == nil {
			continue
		}
		for i := range batch.Records {
			r := &batch.Records[i]
			astray := r.Home != batch.Partition
			if in.unread > 0 || astray || in.group.astray && in.group.proof == nil {
				w.note(in, r, batch.Partition, astray)
			} else {
				in.forgot = true
			}
		}
	}
	for _, g := range w.groups {
		w.tell(g)
	}
}

func (w *Watch) note(in *input, r *task.Record, partition int32, astray bool) {
	g := in.group
	if in.unread--; r.Key == nil {
		return
	}
	key := task.InnerKey(r.Key, in.source)
	in.census.Add(key, partition)
	fault := func(elsewhere string) *op.Fault {
		return &op.Fault{
			Kind: op.Finding, Cause: op.CauseMisplacedKey, Topic: in.source.Topic, Partition: partition, Offset: r.Offset,
			Message: fmt.Sprintf("key %.100q is in %s[%d]%s", w.codecs.Guess(context.Background(), key).Text, in.source.Topic, partition, elsewhere),
		}
	}
	if astray && in.firstAstray == nil {
		g.astray, in.firstAstray = true, fault(fmt.Sprintf(", but the rows that it must meet are in partition %d", r.Home))
	}
	if g.proof != nil {
		return
	}
	hash := maphash.Bytes(w.seed, r.Key)
	for _, other := range g.inputs {
		there, seen := other.where[hash]
		switch {
		case !seen || there == partition || other == in && !g.keepsKey:
		case there == spread:
			g.proof = fault(" and in several partitions of " + other.source.Topic)
		default:
			g.proof = fault(fmt.Sprintf(" and in %s[%d]", other.source.Topic, there))
		}
	}
	switch there, seen := in.where[hash]; {
	case seen && there != partition:
		in.where[hash] = spread
	case len(in.where) < rememberedKeys:
		in.where[hash] = partition
	case !seen:
		in.forgot = true
	}
}

// inferred returns a misplaced record that must lose rows, although its key was not seen twice:
// because the other side is moved by murmur2, or follows another partitioner and there are too many keys to remember.
func (g *group) inferred() *op.Fault {
	for _, in := range g.inputs {
		if in.firstAstray == nil {
			continue
		}
		if g.moved || slices.ContainsFunc(g.inputs, func(other *input) bool { return g.disagree(in, other) }) {
			return in.firstAstray
		}
	}
	return nil
}

func (g *group) disagree(a, b *input) bool {
	if !a.forgot && !b.forgot {
		return false
	}
	own, other := a.census.Fit(), b.census.Fit()
	if a == b {
		return g.keepsKey && own.hashes == 0 && own.Name != nameUnknown // a mix of rules spreads keys
	}
	// A few keys fit some hash by chance, even if they follow a rule that is not known.
	isSure := func(in *input) bool { return in.census.Fit().hashes != 0 && in.census.size >= keysForChange }
	return b.census.size > 0 && own.hashes&other.hashes == 0 && (isSure(a) || isSure(b))
}

// tell raises the group's finding, and again when more keys give the partitioners other names.
// The census is bounded, so that ends.
func (w *Watch) tell(g *group) {
	if !g.astray {
		return
	}
	if g.proof == nil {
		if g.proof = g.inferred(); g.proof == nil {
			return
		}
	}
	topics, keys := make([]Topic, len(g.inputs)), 0
	for i, in := range g.inputs {
		topics[i], keys, in.where = Topic{in.source.Topic, in.census}, keys+in.census.size, nil
	}
	if keys == g.toldAfter && g.told != "" {
		return
	}
	described := Describe(topics...)
	if g.toldAfter = keys; described != g.told {
		g.told = described
		finding := *g.proof
		finding.Message += ". ksqlDB keeps state by partition and would lose these rows, with no error; brooklet brings them together. " + described
		w.report(finding)
	}
}
