package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// keyColumn is one column of a result's key.
type keyColumn struct {
	// text is the expression that the SELECT list must have for it; value gives its content.
	text  string
	value Output
}

// result ends the plan with the SELECT list. A persistent query's key columns come first.
func (b *builder) result(f flow) ([]catalog.Column, error) {
	items, err := b.spreadItems(f.layout)
	if err != nil {
		return nil, err
	}
	outputs, err := b.compileItems(items, f.layout)
	if err != nil {
		return nil, err
	}
	key, err := b.resultKey(f)
	if err != nil {
		return nil, err
	}
	texts := lists.Map(items, func(it item) string { return syntax.Format(it.expr) })
	order := make([]int, 0, len(items))
	if b.persistent {
		if order, err = b.keyItems(key, items, texts); err != nil {
			return nil, err
		}
	}
	keyCount := len(order)
	for i, text := range texts {
		if k := slices.IndexFunc(key, func(k keyColumn) bool { return k.text == text }); k >= 0 && (b.persistent || !b.padded(items[i].expr)) {
			outputs[i] = key[k].value
		}
		if !slices.Contains(order[:keyCount], i) {
			order = append(order, i)
		}
	}
	if len(order) == keyCount {
		return nil, diag.At(b.selectSpan(), "the result has only key columns, but a stored row needs a value").
			Hint("select another column; AS_VALUE(column) copies a key column to the value")
	}
	if err := checkWidth(lists.Map(outputs, func(o Output) row.Type { return o.Expr.Type }), b.selectSpan()); err != nil {
		return nil, err
	}

	columns := make([]catalog.Column, len(order))
	l := make(layout, len(order))
	for position, i := range order {
		columns[position].Field = row.Field{Name: items[i].name, Type: outputs[i].Expr.Type}
		if position < keyCount {
			columns[position].Role = catalog.InKey
		}
		l[position] = slot{text: syntax.QuoteName(items[i].name)}
	}
	root := &Project{Input: f.node, Outputs: lists.Map(order, func(i int) Output { return outputs[i] })}
	if b.persistent && slices.ContainsFunc(key, func(k keyColumn) bool { return !k.value.FromKey }) {
		root.OldKey = lists.Map(f.indexes(f.key), f.column)
	}
	b.plan.Root = b.then(f, root, l).node
	return columns, nil
}

func (b *builder) compileItems(items []item, l layout) ([]Output, error) {
	outputs, storedKey := make([]Output, len(items)), b.storedJoinKey()
	for i, it := range items {
		text := syntax.Format(it.expr)
		if text == storedKey {
			continue
		}
		compiled, err := b.compile(it.expr, l)
		if err != nil {
			return nil, err
		}
		if compiled.Type.Kind == row.Null {
			return nil, untypedNull(it.span)
		}
		// A client sees a deleted row's key and window.
		slot := l.index(text)
		outputs[i] = Output{compiled, !b.persistent && slot >= 0 && l[slot].key}
	}
	return outputs, nil
}

func untypedNull(at diag.Span) error {
	return diag.At(at, "a bare NULL has no type").Hint("give it one, as in CAST(NULL AS STRING)")
}

func (b *builder) compileKey(e syntax.Expr, l layout) (*expr.Expr, error) {
	compiled, err := b.compile(e, l)
	if err != nil {
		return nil, err
	}
	if compiled.Type.Kind == row.Null {
		return nil, untypedNull(e.Pos())
	}
	return compiled, checkKeyType(syntax.Format(e), compiled.Type, e.Pos())
}

func (b *builder) resultKey(f flow) ([]keyColumn, error) {
	fromSlot := func(text string) keyColumn { return keyColumn{text, Output{f.column(f.index(text)), true}} }
	last := b.lastJoin()
	switch {
	case b.aggregating() || !b.rekeyed() && last != nil && last.kind == ForeignKey:
		return lists.Map(f.key, fromSlot), nil
	case b.rekeyed() && !f.table:
		return b.partitionKey(f)
	case b.rekeyed():
		return []keyColumn{{syntax.Format(b.partitionBy[0]), fromSlot(f.key[0]).value}}, nil
	case last != nil:
		return []keyColumn{{b.keyCandidate(), fromSlot(f.key[0]).value}}, nil
	}
	return lists.Map(b.from().texts(b.from().Key.Columns), fromSlot), nil
}

func (b *builder) partitionKey(f flow) ([]keyColumn, error) {
	var key []keyColumn
	for _, e := range b.newKey() {
		compiled, err := b.compileKey(e, f.layout)
		if err != nil {
			return nil, err
		}
		readsValue := slices.ContainsFunc(f.indexes(textsOf(columnRefs(e))), func(i int) bool { return !f.layout[i].key })
		key = append(key, keyColumn{syntax.Format(e), Output{compiled, !readsValue}})
	}
	return key, nil
}

// keyCandidate returns the column that the last join's key is named after: the first candidate that is selected.
func (a *analysis) keyCandidate() string {
	selected := textsOf(a.selected())
	for _, candidate := range textsOf(a.lastJoin().candidates) {
		if slices.Contains(selected, candidate) {
			return candidate
		}
	}
	return a.syntheticKey
}

// storedJoinKey returns the selected column, if any, that is read from a join's key and so need not be carried through it.
func (a *analysis) storedJoinKey() string {
	if !a.persistent || len(a.joins) == 0 || a.aggregating() || a.rekeyed() {
		return ""
	}
	return a.keyCandidate()
}

// padded reports whether an outer join can make a column null although its key is not.
func (a *analysis) padded(e syntax.Expr) bool {
	ref, ok := e.(*syntax.ColumnRef)
	if !ok || ref.Source == "" || a.aggregating() {
		return false
	}
	position := slices.Index(a.inputs.aliases(), ref.Source)
	for i, step := range a.joins {
		onRight, onLeft := position == i+1, position <= i
		if onRight && step.Kind == syntax.LeftJoin || onLeft && step.Kind == syntax.RightJoin || (onRight || onLeft) && step.Kind == syntax.FullJoin {
			return true
		}
	}
	return false
}

// keyItems finds each key column in the SELECT list, where a stored result must have it exactly once.
func (b *builder) keyItems(key []keyColumn, items []item, texts []string) ([]int, error) {
	var found []int
	var missing []string
	for _, column := range key {
		i := slices.Index(texts, column.text)
		if i < 0 {
			missing = append(missing, column.text)
			continue
		}
		if again := slices.Index(texts[i+1:], column.text); again >= 0 {
			second := items[i+1+again]
			return nil, diag.At(second.span, "the key column %s is selected twice, as %s and as %s, but a record has one key", column.text, items[i].name, second.name).
				Hint("for a copy in the value, write AS_VALUE(%s) AS %s", column.text, syntax.QuoteName(second.name))
		}
		found = append(found, i)
	}
	if missing != nil {
		return nil, b.missingKey(missing)
	}
	return found, nil
}

func (b *builder) missingKey(missing []string) error {
	why, add := "the key of "+b.from().Name, listed(missing, "and")
	switch last := b.lastJoin(); {
	case b.aggregating():
		why = "what it is grouped by"
	case b.rekeyed():
		why = "what it is partitioned by"
	case last == nil:
	case last.kind == ForeignKey:
		why = "the primary key of the left table"
	case b.syntheticKey != "":
		why = "a new column that holds the value joined on, since the join is FULL or neither side of ON is a bare column"
	default:
		why, add = "the column joined on", listed(textsOf(last.candidates), "or")
	}
	return diag.At(b.selectSpan(), "the SELECT list lacks the result's key, which is %s", why).Hint("add %s to it", add)
}

func (a *analysis) selectSpan() diag.Span {
	items := a.query.Items
	return items[0].Span.To(items[len(items)-1].Span)
}

// project follows f with computed slots, unless they are the ones that it has.
func (b *builder) project(f flow, outputs []Output, l layout) flow {
	if slices.EqualFunc(f.layout, l, func(a, b slot) bool { return a.text == b.text && a.typ.Equal(b.typ) }) {
		return f
	}
	return b.then(f, &Project{Input: f.node, Outputs: outputs}, l)
}
