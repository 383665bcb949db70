package plan

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// checkGrouping refuses the mixes of GROUP BY, WINDOW, HAVING and EMIT FINAL that mean nothing.
func (a *analysis) checkGrouping() error {
	q := a.query
	switch {
	case a.groupBy != nil && !a.aggregating():
		if unknown := a.callsOf(fn.Unknown, append(a.selected(), a.having)...); unknown != nil {
			if _, err := a.compiler().Compile(&syntax.Call{Span: unknown[0].Span, Name: unknown[0].Name}, scope{}); err != nil {
				return err // a misspelt aggregate
			}
		}
		return diag.At(a.groupBy[0].Pos(), "GROUP BY needs an aggregate function in SELECT or HAVING").
			Hint("add one, such as COUNT(*) or LATEST_BY_OFFSET(column); to change only the key, use PARTITION BY")
	case q.Window != nil && a.groupBy == nil:
		return diag.At(q.Window.Span, "WINDOW needs a GROUP BY").Hint("add one; GROUP BY 1 puts all rows in one group")
	case q.Window != nil && a.from().Table:
		return diag.At(q.Window.Span, "WINDOW needs a stream, but %s is a table", a.from().Name).
			Hint("declare a stream on the topic %s, and aggregate that", syntax.QuoteString(a.from().Topic.Name))
	case q.Emit == syntax.EmitFinal && q.Window == nil:
		return diag.At(q.EmitSpan, "EMIT FINAL needs a windowed aggregate, since only a window has an end").Hint("add WINDOW and GROUP BY, or write EMIT CHANGES")
	case a.having != nil && !a.aggregating():
		return diag.At(a.having.Pos(), "HAVING needs an aggregate").Hint("use WHERE to filter rows")
	case a.aggregating() && a.groupBy == nil && a.persistent:
		return diag.At(a.aggregates[0].Span, "%s needs a GROUP BY, which gives the table its key", a.aggregates[0].Name).
			Hint("for one group of all rows, select 1 AS K and GROUP BY 1")
	case !a.aggregating():
		return nil
	}
	if q.Window != nil {
		early := slices.Concat(a.groupBy, []syntax.Expr{a.having}, lists.Map(a.aggregates, func(c *syntax.Call) syntax.Expr { return c }))
		if refs := find(func(ref *syntax.ColumnRef) bool { return ref.Source != "" && isWindowBound(ref.Name) }, early...); refs != nil {
			return diag.At(refs[0].Span, "in a windowed aggregate, %s can be used only in the SELECT list, outside aggregate functions", refs[0].Name).
				Hint("select it under an alias, and use that column in a second query")
		}
	}
	return a.checkValueFormats("an aggregate")
}

// grouping returns the aggregate's key. Without GROUP BY, all rows share a constant one.
func (a *analysis) grouping() []syntax.Expr {
	if a.groupBy == nil {
		return []syntax.Expr{&syntax.Literal{Kind: syntax.IntLiteral, Text: "1", Int: 1}}
	}
	return a.groupBy
}

// aggregateInput is the narrow row that an aggregate reads: each value that it needs, once.
type aggregateInput struct {
	layout
	outputs []Output
}

// add returns the slot of a compiled expression, making one if there is none.
func (in *aggregateInput) add(text string, e *expr.Expr, key bool) int {
	// Equal texts can differ in type, where a function widens its argument.
	if i := slices.IndexFunc(in.layout, func(s slot) bool { return s.text == text && s.typ.Equal(e.Type) }); i >= 0 {
		return i
	}
	in.layout, in.outputs = append(in.layout, slot{text, e.Type, key}), append(in.outputs, Output{e, key})
	return len(in.layout) - 1
}

func (b *builder) aggregate(f flow) (flow, error) {
	window, err := b.window()
	if err != nil {
		return f, err
	}
	node := &Aggregate{Window: window, Final: b.query.Emit == syntax.EmitFinal}
	var in aggregateInput
	if f.table {
		f = b.byTableKey(f)
		for _, text := range f.key {
			in.add(text, f.column(f.index(text)), true)
		}
	}
	var result layout
	for _, e := range b.grouping() {
		compiled, err := b.compileKey(e, f.layout)
		if err != nil {
			return f, err
		}
		node.Key = append(node.Key, in.add(syntax.Format(e), compiled, false))
		result = append(result, slot{syntax.Format(e), compiled.Type, true})
	}
	key := result.texts()
	for _, written := range b.aggregates {
		call, err := b.aggregateCall(written, f, &in)
		if err != nil {
			return f, err
		}
		node.Calls = append(node.Calls, call)
		result = append(result, slot{text: syntax.Format(written), typ: call.Func.Type})
	}
	for _, bound := range windowColumns() {
		text := "no window"
		if window.Kind != Unwindowed {
			text = b.from().text(bound.Name)
		}
		result = append(result, slot{text, row.BigInt.Type(), true})
	}

	f = b.byGroup(b.project(f, in.outputs, in.layout), key)
	node.Input, b.computed = f.node, true
	if b.having != nil {
		if node.Having, err = b.compiler().Predicate(b.having, scope{result, true}); err != nil {
			return f, err
		}
	}
	f.table, f.key = true, key
	return b.then(f, node, result), nil
}

func (b *builder) aggregateCall(written *syntax.Call, f flow, in *aggregateInput) (Call, error) {
	function, args, err := b.compiler().Aggregate(written, scope{layout: f.layout})
	switch {
	case err != nil:
		return Call{}, err
	case f.table && function.Undo == nil:
		return Call{}, diag.At(written.Span, "%s cannot aggregate a table: it cannot take back a row that is updated or deleted", written.Name).
			Hint("use COUNT, SUM, AVG, COLLECT_LIST or HISTOGRAM, or declare a stream on the topic %s and aggregate that", syntax.QuoteString(b.from().Topic.Name))
	case function.NestedState && b.from().Value.Format == serde.Delimited:
		return Call{}, diag.At(written.Span, "%s keeps a nested state, which ksqlDB cannot store in the DELIMITED format of %s", written.Name, b.from().Name).
			Hint("copy the source with CREATE … WITH (VALUE_FORMAT='JSON') AS SELECT, and aggregate the copy")
	}
	return Call{function, lists.Map(args, func(arg *expr.Expr) int { return in.add(arg.Text, arg, false) })}, nil
}

// byGroup brings each group's rows, and for a table the rows to take back, to one partition.
func (b *builder) byGroup(f flow, key []string) flow {
	if f.table {
		f = b.then(f, &Retract{Input: f.node, TableKey: f.indexes(f.key), GroupKey: f.indexes(key)}, f.layout)
	}
	if f.isPartitionedBy(key) {
		b.relyOnPartitioning(f)
		return f
	}
	cause := "an aggregate without GROUP BY has one group"
	if b.groupBy != nil {
		cause = fmt.Sprintf("GROUP BY %s is not the key of its input", listed(key, "and"))
	}
	return b.repartition(f, key, b.newPlacement(f, key), cause)
}
