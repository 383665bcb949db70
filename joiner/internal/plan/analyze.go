package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// analysis is a query with its names resolved. Every expression in it is qualified,
// so two of them mean the same exactly when their texts are equal.
type analysis struct {
	*Planner
	query      *syntax.Query
	persistent bool
	inputs     inputs

	joins                []*joinStep
	where, having        syntax.Expr
	partitionBy, groupBy []syntax.Expr
	items                []item
	// syntheticKey names the key of a last join that has no candidate column. It stays unqualified.
	syntheticKey string

	aggregates, tableCalls []*syntax.Call
}

func (p *Planner) analyze(q *syntax.Query, persistent bool) (*analysis, error) {
	ins, err := p.bindInputs(q)
	if err != nil {
		return nil, err
	}
	a := &analysis{Planner: p, query: q, persistent: persistent, inputs: ins}
	for _, step := range []func() error{a.resolveJoins, a.resolveClauses, a.resolveItems, a.findCalls, a.checkGrouping} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *analysis) from() *input { return a.inputs[0] }

func (a *analysis) aggregating() bool { return len(a.aggregates) > 0 }

func (a *analysis) resolveClauses() (err error) {
	if a.where, err = a.inputs.qualify(a.query.Where, nil); err != nil {
		return err
	}
	if a.partitionBy, err = a.resolveKeys(a.query.PartitionBy, "PARTITION BY"); err != nil {
		return err
	}
	if a.groupBy, err = a.resolveKeys(a.query.GroupBy, "GROUP BY"); err != nil {
		return err
	}
	a.having, err = a.inputs.qualify(a.query.Having, a.ownWindowBound)
	return err
}

func (a *analysis) resolveKeys(exprs []syntax.Expr, clause string) ([]syntax.Expr, error) {
	var keys []syntax.Expr
	for _, e := range exprs {
		key, err := a.inputs.qualify(e, nil)
		if err != nil {
			return nil, a.explainAlias(err, e, clause)
		}
		if slices.Contains(textsOf(keys), syntax.Format(key)) {
			return nil, diag.At(e.Pos(), "%s lists %s twice", clause, syntax.Format(e)).Hint("remove one of them")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// explainAlias improves the error for a key that is written as an alias of the SELECT list.
func (a *analysis) explainAlias(err error, e syntax.Expr, clause string) error {
	if ref, ok := e.(*syntax.ColumnRef); ok && ref.Source == "" {
		for _, item := range a.query.Items {
			if item.Alias.Name == ref.Name {
				return diag.From(err, e.Pos()).Hint("%s comes before SELECT and cannot use its aliases: write %s", clause, syntax.Format(item.Expr))
			}
		}
	}
	return err
}

// ownWindowBound resolves WINDOWSTART and WINDOWEND of the query's WINDOW clause.
func (a *analysis) ownWindowBound(ref *syntax.ColumnRef) syntax.Expr {
	from := a.from()
	if a.query.Window != nil && len(a.joins) == 0 && isWindowBound(ref.Name) && (ref.Source == "" || ref.Source == from.alias) {
		return from.ref(ref.Name, ref.Span)
	}
	return nil
}

func (a *analysis) selected() []syntax.Expr {
	return lists.Map(a.items, func(it item) syntax.Expr { return it.expr })
}

func (a *analysis) callsOf(kind fn.Kind, exprs ...syntax.Expr) []*syntax.Call {
	return find(func(call *syntax.Call) bool { return a.Funcs.Kind(call.Name) == kind }, exprs...)
}

// findCalls collects the distinct aggregate and table-function calls, and refuses misplaced ones.
func (a *analysis) findCalls() error {
	a.aggregates = distinct(a.callsOf(fn.Aggregating, append(a.selected(), a.having)...))
	a.tableCalls = distinct(a.callsOf(fn.Table, a.selected()...))

	for _, call := range a.aggregates {
		if inner := a.callsOf(fn.Aggregating, call.Args...); inner != nil {
			return diag.At(inner[0].Span, "%s is inside %s, but aggregates cannot be nested", inner[0].Name, call.Name).
				Hint("save the inner aggregate with CREATE TABLE … AS SELECT, and aggregate that table")
		}
	}
	if calls := a.callsOf(fn.Aggregating, a.where); calls != nil {
		return diag.At(calls[0].Span, "WHERE cannot use the aggregate %s, since it runs before GROUP BY", calls[0].Name).Hint("move the condition to HAVING")
	}
	if calls := a.callsOf(fn.Aggregating, slices.Concat(a.groupBy, a.partitionBy)...); calls != nil {
		return diag.At(calls[0].Span, "a key cannot use the aggregate %s", calls[0].Name).Hint("use aggregates in SELECT or HAVING only")
	}
	return a.checkTableCalls()
}

func (a *analysis) checkTableCalls() error {
	const stepwise = "use it in the SELECT list of a CREATE STREAM … AS SELECT, and query that stream"
	if calls := a.callsOf(fn.Table, slices.Concat(a.groupBy, a.partitionBy, []syntax.Expr{a.where, a.having})...); calls != nil {
		return diag.At(calls[0].Span, "the table function %s belongs in the SELECT list", calls[0].Name).Hint(stepwise)
	}
	for _, call := range a.tableCalls {
		if inner := a.callsOf(fn.Table, call.Args...); inner != nil {
			return diag.At(inner[0].Span, "%s is inside %s, but table functions cannot be nested", inner[0].Name, call.Name).Hint(stepwise)
		}
		if a.aggregating() || a.groupBy != nil {
			return diag.At(call.Span, "the table function %s cannot be mixed with aggregation", call.Name).Hint(stepwise)
		}
		if a.from().Table {
			return diag.At(call.Span, "the table function %s needs a stream, but %s is a table, which has one row for each key", call.Name, a.from().Name).
				Hint("declare a stream on the topic %s, and query that", syntax.QuoteString(a.from().Topic.Name))
		}
	}
	for _, choice := range find(func(*syntax.Case) bool { return true }, a.selected()...) {
		if calls := a.callsOf(fn.Table, choice); calls != nil {
			return diag.At(calls[0].Span, "the table function %s cannot be used in CASE", calls[0].Name).Hint(stepwise)
		}
	}
	return nil
}

// checkKeyType refuses a type that cannot be a key.
func checkKeyType(name string, t row.Type, at diag.Span) error {
	if t.Contains(row.Map) {
		return diag.At(at, "%s is of type %s, and a key cannot be or contain a MAP: equal maps can be written as different bytes", name, t).
			Hint("use one of the map's values, or a STRUCT")
	}
	return nil
}

func distinct[T syntax.Expr](exprs []T) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(exprs, func(e T) bool {
		text := syntax.Format(e)
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}
