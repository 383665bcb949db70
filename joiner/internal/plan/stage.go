package plan

import "fmt"

// Stage is the part of a plan that runs between two topics. It has a task for each partition.
type Stage struct {
	// Root is the stage's last node. A Repartition there is the stage's output; so is a
	// foreign-key Join, for the stage that holds its left input.
	Root       Node
	Partitions int
	// Name names the topic that the stage writes. It is empty for the last stage.
	Name string
}

// Stages cuts the plan at its internal topics. A stage comes after those that feed it.
func (q *Query) Stages() []Stage {
	var stages []Stage
	cut := func(root Node, partitions int, kind string) {
		stages = append(stages, Stage{root, partitions, fmt.Sprintf("%d-%s", len(stages)+1, kind)})
	}
	var partitionsOf func(Node) int
	partitionsOf = func(node Node) int {
		switch n := node.(type) {
		case *Source:
			return n.Partitions
		case *Repartition:
			cut(n, partitionsOf(n.Input), "repartition")
			return n.Placement.Partitions
		case *Join:
			if left := partitionsOf(n.Left); n.Kind == ForeignKey {
				cut(n, left, "subscription")
			}
			return partitionsOf(n.Right)
		}
		return partitionsOf(node.Inputs()[0])
	}
	last := partitionsOf(q.Root)
	return append(stages, Stage{Root: q.Root, Partitions: last})
}

// Walk calls visit for node and all below it: inputs first, left before right.
func Walk(node Node, visit func(Node)) {
	for _, input := range node.Inputs() {
		Walk(input, visit)
	}
	visit(node)
}

// Sources returns the plan's sources from left to right.
func (q *Query) Sources() []*Source {
	var sources []*Source
	Walk(q.Root, func(node Node) {
		if source, ok := node.(*Source); ok {
			sources = append(sources, source)
		}
	})
	return sources
}
