package plan

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

const usePush = "add EMIT CHANGES to make it a push query, or save it with CREATE … AS SELECT and pull from that"

// TablePull answers a pull query from the rows that the table's Materialize plan keeps.
type TablePull struct {
	Table *catalog.Source
	// Keys are the distinct keys that can match. If Scan is set instead, any row can.
	Keys []row.Row
	Scan bool
	// TakesAnyKey means that the query picks plain columns WHERE key = literal, so that WithKey may be called, from any goroutine.
	TakesAnyKey bool

	where   *expr.Expr
	outputs []Output
}

// Row filters and projects one stored row. The values in out may borrow from stored.
func (t *TablePull) Row(env *expr.Env, stored row.Row) (out row.Row, ok bool) {
	report := func(err error) {
		if err != nil && env.OnError != nil {
			env.OnError(err)
		}
	}
	env.Begin(stored)
	if t.where != nil {
		holds, err := t.where.Holds(env)
		if report(err); !holds {
			return nil, false
		}
	}
	return lists.Map(t.outputs, func(output Output) row.Value {
		v, err := env.Keep(output.Expr)
		report(err)
		return v
	}), true
}

func (p *Planner) checkPullClauses(q *syntax.Query) error {
	refuse := func(node syntax.Node, clause string) error {
		return diag.At(node.Pos(), "a pull query, which has no EMIT, cannot have %s", clause).Hint(usePush)
	}
	switch {
	case !p.enabled(pullsEnabled, true):
		return diag.At(q.Span, "pull queries are turned off by '%s'", pullsEnabled).Hint("add EMIT CHANGES to make it a push query")
	case len(q.Joins) > 0:
		return refuse(q.Joins[0], "a join")
	case q.Window != nil:
		return refuse(q.Window, "WINDOW")
	case len(q.GroupBy) > 0:
		return refuse(q.GroupBy[0], "GROUP BY")
	case len(q.PartitionBy) > 0:
		return refuse(q.PartitionBy[0], "PARTITION BY")
	case q.Having != nil:
		return refuse(q.Having, "HAVING")
	}
	return nil
}

func (a *analysis) checkPull() error {
	from := a.from()
	for _, ref := range columnRefs(append(a.selected(), a.where)...) {
		if _, declared := from.Column(ref.Name); !declared && (ref.Name == rowPartition || ref.Name == rowOffset) {
			return diag.At(ref.Span, "a pull query cannot read %s", ref.Name).Hint(usePush)
		}
	}
	switch {
	case a.aggregating():
		return diag.At(a.aggregates[0].Span, "a pull query, which has no EMIT, cannot aggregate").Hint(usePush)
	case !from.Table && !a.enabled(streamPullsEnabled, true):
		return diag.At(from.span, "pull queries on streams are turned off").Hint("SET '%s'='true', or add EMIT CHANGES", streamPullsEnabled)
	case from.Table && !from.Derived() && !from.ReadOnly:
		return diag.At(from.span, "the table %s only describes a topic, and no query keeps its rows for a pull query", from.Name).
			Hint("add EMIT CHANGES, declare it with CREATE SOURCE TABLE, or pull from CREATE TABLE %s AS SELECT * FROM %s",
				syntax.QuoteName("QUERYABLE_"+from.Name), syntax.QuoteName(from.Name))
	}
	return nil
}

// Materialize plans the query that keeps a table's current rows, for all its pull queries to share.
func (p *Planner) Materialize(table *catalog.Source) (*Query, error) {
	b := newBuilder(&analysis{Planner: p, inputs: inputs{{Source: table, alias: table.Name}}})
	f, err := b.readStored()
	if err != nil {
		return nil, err
	}
	b.plan.Root = b.then(f, &Materialize{Input: f.node, Key: f.indexes(b.from().texts(table.Key.Columns)), Window: keyWindow(table.Window)}, f.layout).node
	return b.plan, nil
}

// readStored reads every column of the FROM table that a pull query may ask for.
func (b *builder) readStored() (flow, error) {
	from := b.from()
	f, err := b.read(from, append(from.texts(from.starColumns()), from.text(rowTime)))
	if err == nil && from.Derived() {
		f.source.Timestamp = nil // its query has stamped the records already
	}
	return f, err
}

// PullMemo lets the pull queries of one table share the layout of its rows, which is most of
// the work of planning them. It is safe for concurrent use.
type PullMemo struct{ last atomic.Pointer[storedFlow] }

type storedFlow struct {
	table *catalog.Source
	alias string
	flow
}

func (b *builder) recallStored() (flow, error) {
	memo, from := cmp.Or(b.PullMemo, new(PullMemo)), b.from()
	if last := memo.last.Load(); last != nil && last.table == from.Source && last.alias == from.alias {
		return last.flow, nil
	}
	f, err := b.readStored()
	if err == nil {
		memo.last.Store(&storedFlow{from.Source, from.alias, f})
	}
	return f, err
}

func (b *builder) tablePull() (*TablePull, []catalog.Column, error) {
	f, err := b.recallStored()
	if err != nil {
		return nil, nil, err
	}
	from := b.from()
	pull := &TablePull{Table: from.Source}
	items, err := b.spreadItems(f.layout)
	if err != nil {
		return nil, nil, err
	}
	if pull.outputs, err = b.compileItems(items, f.layout); err != nil {
		return nil, nil, err
	}
	if b.where != nil {
		if pull.where, err = b.compiler().Predicate(b.where, scope{layout: f.layout}); err != nil {
			return nil, nil, err
		}
	}
	if pull.Keys, pull.Scan, err = b.keysToLookUp(); err != nil {
		return nil, nil, err
	}
	computes := slices.ContainsFunc(items, func(it item) bool { _, plain := it.expr.(*syntax.ColumnRef); return !plain })
	pull.TakesAnyKey = !computes && !pull.Scan && b.asksForOneKey()
	columns := make([]catalog.Column, len(items))
	for i, it := range items {
		columns[i].Field = row.Field{Name: it.name, Type: pull.outputs[i].Expr.Type}
		// ksqlDB marks the key by name, whatever is selected under it.
		if slices.Contains(f.key, from.text(it.name)) {
			columns[i].Role = catalog.InKey
		}
	}
	return pull, columns, nil
}
