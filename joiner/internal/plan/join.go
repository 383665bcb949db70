package plan

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// joinSide is one input of a join, cut down to the wanted slots and the one joined on.
type joinSide struct {
	flow
	name string // for messages
	on   string // the text of the slot joined on
	// keyed is set if the rows are already partitioned by that slot.
	keyed bool
}

// joinAll reads the inputs and joins them from left to right. wanted is what later clauses read.
func (b *builder) joinAll(wanted []string) (flow, error) {
	wantedFrom := func(step int) []string {
		all := slices.Clone(wanted)
		for _, later := range b.joins[step:] {
			all = append(all, textsOf(columnRefs(later.rightKey))...)
			if !later.continues {
				all = append(all, textsOf(columnRefs(later.leftKey))...)
			}
		}
		return all
	}
	f, err := b.read(b.from(), wantedFrom(0))
	for i := 0; i < len(b.joins) && err == nil; i++ {
		var right flow
		if right, err = b.read(b.joins[i].right, wantedFrom(i)); err == nil {
			f, err = b.join(i, f, right, wantedFrom(i+1))
		}
	}
	return f, err
}

func (b *builder) join(i int, leftFlow, rightFlow flow, wanted []string) (flow, error) {
	step := b.joins[i]
	left, err := b.leftSide(i, leftFlow, wanted)
	if err != nil {
		return flow{}, err
	}
	right, err := b.side(rightFlow, step.right.Name, step.rightKey, wanted)
	if err != nil {
		return flow{}, err
	}
	if err := checkJoinTypes(step, left, right); err != nil {
		return flow{}, err
	}

	node := &Join{
		Kind: step.kind, LeftKey: left.index(left.on), RightKey: right.index(right.on),
		KeepLeft:  step.Kind == syntax.LeftJoin || step.Kind == syntax.FullJoin,
		KeepRight: step.Kind == syntax.RightJoin || step.Kind == syntax.FullJoin,
		Window:    windowKind(b.from().Window.Type),
	}
	setBounds(node, step.Within)
	result := flow{table: left.table, placement: left.placement}
	var key layout
	if step.kind == ForeignKey {
		node.PrimaryKey = left.indexes(left.key)
		key = lists.Map(node.PrimaryKey, func(i int) slot { return left.layout[i] })
		b.relyOnPartitioning(left.flow)
		node.Placement = b.placeReferencedTable(&right)
	} else {
		key = layout{{text: b.joinKeyText(i), typ: left.layout[node.LeftKey].typ, key: true}}
		if result.placement, err = b.coPartition(i, &left, &right); err != nil {
			return flow{}, err
		}
		result.partitionedBy = lists.Map(append(key.texts(), textsOf(step.candidates)...), func(text string) []string { return []string{text} })
	}
	node.Left, node.Right, result.key = left.node, right.node, key.texts()
	values := lists.Map(slices.Concat(left.layout, right.layout), func(s slot) slot { return slot{text: s.text, typ: s.typ} })
	return b.then(result, node, slices.Concat(key, values)), nil
}

// joinKeyText names the slot that holds the value that a step joined on.
func (b *builder) joinKeyText(step int) string {
	if step == len(b.joins)-1 && b.syntheticKey != "" {
		return b.syntheticKey
	}
	return fmt.Sprintf("key of join %d", step+1)
}

func (b *builder) leftSide(i int, f flow, wanted []string) (joinSide, error) {
	step, name := b.joins[i], b.from().Name
	if i > 0 {
		name = "the join of " + listed(b.inputs[:i+1].names(), "and")
	}
	if step.continues {
		// The earlier step's key is used, not the column: in a padded row only the key has the value.
		f, err := b.reshape(f, slices.Concat(wanted, f.key))
		return joinSide{f, name, f.key[0], f.isPartitionedBy(f.key)}, err
	}
	if step.kind == ForeignKey {
		wanted = slices.Concat(wanted, f.key)
	}
	return b.side(f, name, step.leftKey, wanted)
}

func (b *builder) side(f flow, name string, on syntax.Expr, wanted []string) (joinSide, error) {
	text := syntax.Format(on)
	f, err := b.reshape(f, wanted, on)
	return joinSide{f, name, text, f.isPartitionedBy([]string{text})}, err
}

func checkJoinTypes(step *joinStep, left, right joinSide) error {
	leftType, rightType := left.layout[left.index(left.on)].typ, right.layout[right.index(right.on)].typ
	leftText := syntax.Format(step.leftKey)
	if !leftType.Equal(rightType) {
		return diag.At(step.On.Pos(), "the sides of a join must have the same type, but %s is %s and %s is %s", leftText, leftType, right.on, rightType).
			Hint("convert the left side: CAST(%s AS %s)", leftText, rightType)
	}
	return checkKeyType(leftText, leftType, step.leftKey.Pos())
}

func setBounds(node *Join, within *syntax.Within) {
	if within == nil {
		return
	}
	node.Before, node.After = within.Before.Millis(), within.After.Millis()
	node.Grace = dayMillis - 2*min(node.Before, dayMillis/2)
	if within.Grace != nil {
		node.Grace, node.Hold = within.Grace.Millis(), true
	}
}

// coPartition brings equal keys of both sides to one partition, moving as few sides as it can.
func (b *builder) coPartition(i int, left, right *joinSide) (Placement, error) {
	if left.placement.Partitions != right.placement.Partitions {
		return Placement{}, b.partitionMismatch(i, left.placement.Partitions)
	}
	var to Placement
	switch {
	case left.canStay():
		to = left.placement
	case right.canStay():
		to = right.placement
	default:
		to = b.newPlacement(left.flow, []string{left.on})
	}
	for _, side := range []*joinSide{left, right} {
		if side.canStay() && sameKeyBytes(side.placement.Key, to.Key) {
			b.relyOnPartitioning(side.flow)
		} else {
			side.flow = b.repartition(side.flow, []string{side.on}, to, side.whyMoved(to))
		}
	}
	return to, nil
}

// placeReferencedTable returns where the keys of a foreign-key join's right table are.
func (b *builder) placeReferencedTable(right *joinSide) Placement {
	if right.canStay() {
		b.relyOnPartitioning(right.flow)
	} else {
		to := Placement{Partitions: right.placement.Partitions}
		right.flow = b.repartition(right.flow, []string{right.on}, to, right.whyMoved(to))
	}
	return right.placement
}

// canStay reports whether another input could be sent to meet this one's rows. A registry
// format rules that out: its bytes hold a schema id, which the topic's writer chose.
func (s *joinSide) canStay() bool {
	return s.keyed && (s.placement.Key == nil || !s.placement.Key.Format.UsesRegistry())
}

func (s *joinSide) whyMoved(to Placement) string {
	switch {
	case s.table && len(s.partitionedBy) == 0:
		return scatteredByForeignKey
	case !s.keyed:
		return fmt.Sprintf("%s is not the key of %s", s.on, s.name)
	case !s.canStay():
		return fmt.Sprintf("the keys of %s are in %s, where equal keys can carry different schema ids", s.name, s.placement.Key.Format)
	case to.Key == nil:
		return fmt.Sprintf("%s must follow the partitioning of the join before it", s.name)
	}
	return fmt.Sprintf("the keys of %s are in %s, and those that they meet are in %s", s.name, s.placement.Key.Format, to.Key.Format)
}

func (b *builder) partitionMismatch(i, leftCount int) error {
	right := b.joins[i].right
	// A foreign-key join's result counts as partitioned like its left table alone.
	agreeing := slices.DeleteFunc(slices.Clone(b.inputs[:i+1]), func(in *input) bool { return in.Topic.Partitions != leftCount })
	return diag.At(right.span, "joined sources need the same number of partitions, but %s has %d, against %d for %s",
		right.Name, right.Topic.Partitions, leftCount, listed(agreeing.names(), "and")).
		Hint("copy it with CREATE … WITH (PARTITIONS=%d) AS SELECT * FROM %s, and join the copy", leftCount, syntax.QuoteName(right.Name))
}

// sameKeyBytes reports whether two single-column keys of one type are written alike. Nil is the engine's own encoding.
func sameKeyBytes(a, b *serde.Spec) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Format == b.Format && a.Nullable == b.Nullable && a.Delimiter == b.Delimiter
}
