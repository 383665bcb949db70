package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// Selection is the plan of a SELECT whose rows go to a client.
type Selection struct {
	// Columns is the result, in SELECT order. Only a table pull gives them roles.
	Columns []catalog.Column
	Table   bool
	Inputs  []string
	Limit   int // -1 for none
	// Pull is set for a query without EMIT, which reads what there is and ends.
	Pull bool
	// Query is nil for a pull from a table, which has a Lookup instead.
	Query  *Query
	Lookup *TablePull
}

// Select plans a push or pull query.
func (p *Planner) Select(q *syntax.Query) (*Selection, error) {
	s := &Selection{Pull: q.Emit == syntax.NoEmit, Limit: -1}
	if q.Limit != nil {
		if s.Limit = int(q.Limit.Int); s.Limit < 0 {
			return nil, diag.At(q.Limit.Span, "LIMIT cannot be negative").Hint("leave it out to get all rows")
		}
	}
	if s.Pull {
		if err := p.checkPullClauses(q); err != nil {
			return nil, err
		}
	}
	a, err := p.analyze(q, false)
	if err != nil {
		return nil, err
	}
	s.Inputs, s.Table = a.inputs.names(), a.resultIsTable()
	b := newBuilder(a)
	if s.Pull {
		if err := a.checkPull(); err != nil {
			return nil, err
		}
		if a.from().Table {
			s.Lookup, s.Columns, err = b.tablePull()
			return s, err
		}
	}
	s.Query = b.plan
	s.Columns, err = b.build()
	return s, err
}

func (a *analysis) resultIsTable() bool { return a.aggregating() || a.from().Table }

// build makes the plan's nodes, in the order in which a query's clauses run, and returns the result's columns.
func (b *builder) build() ([]catalog.Column, error) {
	f, err := b.joinAll(b.wantedColumns())
	for _, step := range []func(flow) (flow, error){b.filter, b.checkPartitionBy, b.explode} {
		if err == nil {
			f, err = step(f)
		}
	}
	if err == nil && b.aggregating() {
		f, err = b.aggregate(f)
	}
	if err != nil {
		return nil, err
	}
	return b.result(f)
}

// wantedColumns returns the inputs' columns that the clauses after the joins read.
func (b *builder) wantedColumns() []string {
	if b.remembersRows() {
		return b.from().texts(b.from().allColumns())
	}
	storedKey := b.storedJoinKey()
	selected := slices.DeleteFunc(b.selected(), func(e syntax.Expr) bool { return syntax.Format(e) == storedKey })
	return textsOf(columnRefs(slices.Concat(selected, b.partitionBy, b.groupBy, []syntax.Expr{b.where, b.having})...))
}

// remembersRows reports whether the query keeps its table's rows whole, to test them
// with whatever condition a later CREATE OR REPLACE brings.
func (a *analysis) remembersRows() bool {
	return a.persistent && a.from().Table && len(a.joins) == 0 && !a.aggregating()
}

func (b *builder) filter(f flow) (flow, error) {
	if b.where == nil && !b.remembersRows() {
		return f, nil
	}
	node := &Filter{}
	if b.where != nil {
		var err error
		if node.Where, err = b.compiler().Predicate(b.where, scope{layout: f.layout}); err != nil {
			return f, err
		}
		if f.table {
			f = b.byTableKey(f)
		}
	}
	if f.table {
		node.TableKey = f.indexes(f.key)
	}
	if b.remembersRows() {
		node.Remember = f.indexes(f.texts())
	}
	node.Input = f.node
	return b.then(f, node, f.layout), nil
}

// rekeyed reports whether PARTITION BY gives the rows a key that is not the FROM source's own.
func (a *analysis) rekeyed() bool {
	from := a.from()
	return a.partitionBy != nil && (len(a.joins) > 0 || !slices.Equal(textsOf(a.partitionBy), from.texts(from.Key.Columns)))
}

func isNull(e syntax.Expr) bool {
	literal, ok := e.(*syntax.Literal)
	return ok && literal.Kind == syntax.NullLiteral
}

func (a *analysis) dropsKey() bool { return slices.ContainsFunc(a.partitionBy, isNull) }

// newKey returns the expressions of PARTITION BY that become key columns.
func (a *analysis) newKey() []syntax.Expr {
	if a.dropsKey() {
		return nil
	}
	return a.partitionBy
}

// checkPartitionBy adds no node: the result computes the new key, and the sink places rows by it.
func (b *builder) checkPartitionBy(f flow) (flow, error) {
	if !b.rekeyed() {
		return f, nil
	}
	first := b.partitionBy[0]
	moves := !f.isPartitionedBy(textsOf(b.partitionBy))
	switch {
	case b.dropsKey() && len(b.partitionBy) > 1:
		return f, diag.At(first.Pos(), "PARTITION BY NULL drops the key, and cannot be combined with other expressions").Hint("remove NULL, or the others")
	case f.table && moves:
		return f, diag.At(first.Pos(), "PARTITION BY cannot change the key of a table, since rows with one new key would overwrite each other").
			Hint("use GROUP BY with an aggregate, or declare a stream on the topic %s and repartition that", syntax.QuoteString(b.from().Topic.Name))
	case b.from().Windowed() && moves:
		return f, windowedRekey(b.from(), first)
	}
	for _, e := range b.newKey() {
		if _, err := b.compileKey(e, f.layout); err != nil {
			return f, err
		}
	}
	return f, nil
}

func (b *builder) explode(f flow) (flow, error) {
	if len(b.tableCalls) == 0 {
		return f, nil
	}
	node, l := &Explode{Input: f.node}, slices.Clone(f.layout)
	for _, call := range b.tableCalls {
		rows, err := b.compiler().TableFunction(call, scope{layout: f.layout})
		if err != nil {
			return f, err
		}
		node.Calls, l = append(node.Calls, rows), append(l, slot{text: syntax.Format(call), typ: *rows.Type.Elem})
	}
	b.computed = true
	return b.then(f, node, l), nil
}
