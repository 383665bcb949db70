package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// joinStep is one JOIN clause. Its left input is the result of everything before it.
type joinStep struct {
	*syntax.Join
	kind  JoinKind
	right *input
	// leftKey and rightKey are the sides of ON, in the order of the inputs.
	leftKey, rightKey syntax.Expr
	// continues is set if the step before is already keyed by leftKey.
	continues bool
	// keyedBy has the texts of the expressions that equal the result's key, unless they are padded.
	keyedBy []string
	// candidates are the columns after which the key may be named, in order of preference.
	candidates []syntax.Expr
}

func (a *analysis) resolveJoins() error {
	for i, clause := range a.query.Joins {
		step := &joinStep{Join: clause, right: a.inputs[i+1]}
		for _, check := range []func(*joinStep) error{a.resolveOn, a.classify, a.checkWithin, a.checkWindows} {
			if err := check(step); err != nil {
				return err
			}
		}
		a.findKey(step)
		a.joins = append(a.joins, step)
	}
	if last := a.lastJoin(); last != nil {
		if last.kind != ForeignKey && last.candidates == nil {
			a.syntheticKey = freeName("ROWKEY", func(name string) bool { return len(a.inputs.having(name)) > 0 })
		}
		return a.checkValueFormats("a join")
	}
	return nil
}

// lastJoin returns the latest step resolved so far, or nil.
func (a *analysis) lastJoin() *joinStep {
	if len(a.joins) == 0 {
		return nil
	}
	return a.joins[len(a.joins)-1]
}

func (a *analysis) checkValueFormats(what string) error {
	for _, in := range a.inputs {
		if in.Value.Format == serde.Kafka {
			return diag.At(in.span, "%s has the KAFKA value format, which %s cannot use", in.Name, what).
				Hint("copy it with CREATE … WITH (VALUE_FORMAT='JSON') AS SELECT, and use the copy")
		}
	}
	return nil
}

// resolveOn splits the condition into the left input's side and the right's.
func (a *analysis) resolveOn(step *joinStep) error {
	on, err := a.inputs.qualify(step.On, nil)
	if err != nil {
		return err
	}
	equality, ok := on.(*syntax.Binary)
	switch {
	case ok && (equality.Op == syntax.And || equality.Op == syntax.Or):
		return diag.At(on.Pos(), "a join takes one condition, not several with %s", equality.Op).
			Hint("keep one equality in ON and move the rest to WHERE, or compare a STRUCT(…) of the columns")
	case !ok || equality.Op != syntax.Equal:
		return diag.At(on.Pos(), "a join's condition must be an equality").Hint("write ON left = right, and put other conditions in WHERE")
	}

	sides := []syntax.Expr{equality.Left, equality.Right}
	var owners []string
	for _, side := range sides {
		aliases := slices.Compact(slices.Sorted(slices.Values(lists.Map(columnRefs(side), func(ref *syntax.ColumnRef) string { return ref.Source }))))
		if len(aliases) != 1 {
			return diag.At(side.Pos(), "each side of a join's = must read exactly one source, but this one reads %d", len(aliases)).
				Hint("compare an expression over one source with an expression over %s; other conditions belong in WHERE", step.right.alias)
		}
		owners = append(owners, aliases[0])
	}
	if owners[0] == owners[1] {
		return diag.At(on.Pos(), "both sides of the condition read %s", owners[0]).Hint("compare %s with a source before it", step.right.alias)
	}
	right := slices.Index(owners, step.right.alias)
	if right < 0 {
		return diag.At(on.Pos(), "the condition does not mention %s, the source being joined", step.right.alias).
			Hint("compare %s with a source before it", step.right.alias)
	}
	if earlier := a.inputs[:len(a.joins)+1].aliases(); !slices.Contains(earlier, owners[1-right]) {
		return diag.At(sides[1-right].Pos(), "%s is joined only later, so this condition cannot use it", owners[1-right]).
			Hint("joins run from left to right: use %s, or reorder them", listed(earlier, "or"))
	}
	step.leftKey, step.rightKey = sides[1-right], sides[right]
	if previous := a.lastJoin(); previous != nil {
		step.continues = slices.Contains(previous.keyedBy, syntax.Format(step.leftKey))
	}
	return nil
}

// classify chooses the algorithm, and refuses the pairs of inputs that have none.
func (a *analysis) classify(step *joinStep) error {
	left, right := a.from(), step.right
	if !right.Table {
		if left.Table {
			return diag.At(right.span, "the table %s is on the left of the stream %s, but the stream must be on the left", left.Name, right.Name).
				Hint("swap them: FROM %s JOIN %s", syntax.QuoteName(right.Name), syntax.QuoteName(left.Name))
		}
		step.kind = StreamStream
		return nil
	}
	if err := checkPrimaryKeySide(step); err != nil {
		return err
	}
	keepsRight := step.Kind == syntax.RightJoin || step.Kind == syntax.FullJoin
	switch {
	case !left.Table:
		step.kind = StreamTable
		if keepsRight {
			return diag.At(step.Span, "a stream and a table cannot have a %s join: only the stream's records give results", step.Kind).
				Hint("use JOIN or LEFT JOIN")
		}
	case step.continues || len(a.joins) == 0 && left.isOnlyKey(step.leftKey):
		step.kind = TableTable
	default:
		step.kind = ForeignKey
		return a.checkForeignKey(step, keepsRight)
	}
	return nil
}

func (in *input) isOnlyKey(e syntax.Expr) bool {
	return slices.Equal(in.texts(in.Key.Columns), []string{syntax.Format(e)})
}

func checkPrimaryKeySide(step *joinStep) error {
	table := step.right
	if table.isOnlyKey(step.rightKey) {
		return nil
	}
	key := table.texts(table.Key.Columns)
	if len(key) != 1 {
		return diag.At(step.rightKey.Pos(), "a table is joined on its whole primary key, but that of %s has %d columns: %s", table.Name, len(key), listed(key, "and")).
			Hint("give the table a single key column, which may be a STRUCT")
	}
	err := diag.At(step.rightKey.Pos(), "the table's side of a join must be its primary key %s, as it stands, not %s", key[0], syntax.Format(step.rightKey))
	if _, bare := step.rightKey.(*syntax.ColumnRef); !bare && slices.Contains(textsOf(columnRefs(step.rightKey)), key[0]) {
		return err.Hint("a table is looked up by its key: write %s alone, and make the other side a %s, with CAST or STRUCT(…)", key[0], table.Key.Columns[0].Type)
	}
	return err.Hint("join on %s, or first make a table with the key that you need, with CREATE TABLE … AS SELECT … GROUP BY", key[0])
}

func (a *analysis) checkForeignKey(step *joinStep, keepsRight bool) error {
	const twoSteps = "save the earlier joins with CREATE TABLE … AS SELECT, and join that table"
	foreignKey := syntax.Format(step.leftKey)
	switch previous := a.lastJoin(); {
	case previous != nil && previous.Kind == syntax.FullJoin:
		return diag.At(step.leftKey.Pos(), "%s is not the key of the FULL join before it, and a table cannot be given a new key", foreignKey).Hint(twoSteps)
	case previous != nil:
		return diag.At(step.leftKey.Pos(), "%s is not the key of the tables before it, and a foreign-key join can only be the first of several", foreignKey).Hint(twoSteps)
	case keepsRight:
		return diag.At(step.Span, "%s is not the primary key of %s, and a foreign-key join cannot be %s", foreignKey, a.from().Name, step.Kind).
			Hint("use JOIN or LEFT JOIN")
	case a.from().Windowed() || step.right.Windowed():
		return diag.At(step.leftKey.Pos(), "%s is not the primary key of %s, and windowed tables cannot have a foreign-key join", foreignKey, a.from().Name).
			Hint("join them on their keys")
	}
	return nil
}

func (a *analysis) checkWithin(step *joinStep) error {
	switch {
	case step.kind == StreamStream && step.Within == nil:
		return diag.At(step.right.span, "a join of two streams needs WITHIN, to say how far apart in time two records may be").
			Hint("put it before ON, as in: WITHIN 1 HOUR GRACE PERIOD 1 MINUTE ON …")
	case step.kind != StreamStream && step.Within != nil:
		return diag.At(step.Within.Span, "a join with the table %s takes no WITHIN: it always uses the table's current row", step.right.Name).
			Hint("remove the WITHIN clause")
	}
	return nil
}

func (a *analysis) checkWindows(step *joinStep) error {
	left, right := a.from(), step.right
	const unwindow = "copy the windowed source's values to a topic with plain keys, and join that"
	switch {
	case !left.Windowed() && !right.Windowed():
		return nil
	case left.Windowed() != right.Windowed():
		return diag.At(right.span, "the keys of %s are %s and those of %s are %s, so they can never be equal", left.Name, describeWindow(left.Window), right.Name, describeWindow(right.Window)).Hint(unwindow)
	case (left.Window.Type == "SESSION") != (right.Window.Type == "SESSION"):
		return diag.At(right.span, "the keys of %s are %s and those of %s are %s, but sessions join only sessions", left.Name, describeWindow(left.Window), right.Name, describeWindow(right.Window)).
			Hint("give both sources the same kind of window")
	case !step.continues && (len(a.joins) > 0 || !left.isOnlyKey(step.leftKey)):
		return windowedRekey(left, step.leftKey)
	case !right.isOnlyKey(step.rightKey):
		return windowedRekey(right, step.rightKey)
	case left.Key.Format.UsesRegistry():
		if right.Table {
			return diag.At(right.span, "keys in %s must be repartitioned for a join, and the windowed table %s cannot be", left.Key.Format, right.Name).
				Hint("give both sources a key format that needs no registry, such as JSON")
		}
	case left.Window.Type != right.Window.Type || left.Window.Size != right.Window.Size || !sameKeyBytes(&left.Key, &right.Key):
		return diag.At(right.span, "the keys of %s are %s in %s and those of %s are %s in %s, and a windowed source cannot be repartitioned",
			left.Name, describeWindow(left.Window), left.Key.Format, right.Name, describeWindow(right.Window), right.Key.Format).
			Hint("give both sources the same window and key format")
	}
	return nil
}

func windowedRekey(in *input, key syntax.Expr) error {
	return diag.At(key.Pos(), "%s is not the key of %s, and a windowed source cannot be repartitioned", syntax.Format(key), in.Name).
		Hint("use its key, %s", listed(in.texts(in.Key.Columns), "and"))
}

// findKey works out what the step's result is keyed by, and what that key may be called.
func (a *analysis) findKey(step *joinStep) {
	if step.Kind == syntax.FullJoin {
		return
	}
	keys := []syntax.Expr{step.leftKey, step.rightKey}
	if step.kind == ForeignKey {
		from := a.from()
		if len(from.Key.Columns) > 1 {
			return
		}
		keys = []syntax.Expr{from.ref(from.Key.Columns[0].Name, from.span)}
	}
	if previous := a.lastJoin(); step.continues {
		step.keyedBy, step.candidates = slices.Clone(previous.keyedBy), slices.Clone(previous.candidates)
	}
	step.keyedBy = append(step.keyedBy, textsOf(keys)...)
	for _, key := range keys {
		if _, bare := key.(*syntax.ColumnRef); bare {
			step.candidates = append(step.candidates, key)
		}
	}
	step.candidates = distinct(step.candidates)
}
