package plan

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// slot says what one position of a row holds: the text of a qualified expression, and its type.
type slot struct {
	text string
	typ  row.Type
	key  bool // it has a value in a null event too
}

// layout is the slots of a node's rows. It is the scope of the expressions that read them.
type layout []slot

func (l layout) index(text string) int {
	return slices.IndexFunc(l, func(s slot) bool { return s.text == text })
}

func (l layout) indexes(texts []string) []int { return lists.Map(texts, l.index) }

func (l layout) texts() []string { return lists.Map(l, func(s slot) string { return s.text }) }

func (l layout) column(i int) *expr.Expr {
	column := expr.Column(i, l[i].typ)
	column.Text = l[i].text
	return column
}

// scope resolves expressions to the slots that hold them.
type scope struct {
	layout
	// computed is set if slots may hold more than columns, so that every node must be looked up.
	computed bool
}

// Resolve implements expr.Scope.
func (s scope) Resolve(e syntax.Expr) (int, row.Type, bool, error) {
	ref, isColumn := e.(*syntax.ColumnRef)
	if _, isLiteral := e.(*syntax.Literal); isLiteral || !isColumn && !(s.computed && s.mayHold(e)) {
		return 0, row.Type{}, false, nil // functions need to see their literal arguments
	}
	if i := s.index(syntax.Format(e)); i >= 0 {
		return i, s.layout[i].typ, true, nil
	}
	if isColumn && ref.Source != "" {
		// Only an aggregate drops columns that are still wanted.
		return 0, row.Type{}, false, diag.At(ref.Span, "column %s is neither in GROUP BY nor inside an aggregate", ref.Name).
			Hint("group by it, or aggregate it, as in LATEST_BY_OFFSET(%s); a grouping expression must be written as it is in GROUP BY", syntax.QuoteName(ref.Name))
	}
	return 0, row.Type{}, false, nil
}

// mayHold is false if e has more nodes than any slot's text has bytes. Formatting every part of a long expression would take its square.
func (l layout) mayHold(e syntax.Expr) bool {
	room := 0
	for _, s := range l {
		room = max(room, len(s.text))
	}
	syntax.Walk(e, func(syntax.Node) bool { room--; return room >= 0 })
	return room >= 0
}

// flow is the plan so far, with what the planner knows of its rows.
type flow struct {
	node Node
	layout
	table bool
	// key has the texts of the slots that hold the key. A windowed table's include the bounds.
	key []string
	// partitionedBy lists the ways to write the key that decides a row's partition. It is empty if none does.
	partitionedBy [][]string
	placement     Placement
	// source is set while the partitioning is that of a topic, which anyone may have written.
	source *Source
}

func (f flow) isPartitionedBy(key []string) bool {
	return slices.ContainsFunc(f.partitionedBy, func(known []string) bool { return slices.Equal(known, key) })
}

// builder turns an analysis into nodes.
type builder struct {
	*analysis
	plan *Query
	// computed is set once a slot holds an expression that later clauses refer to by its text.
	computed bool
}

func newBuilder(a *analysis) *builder {
	return &builder{analysis: a, plan: &Query{layouts: map[Node]layout{}}}
}

func (b *builder) compile(e syntax.Expr, l layout) (*expr.Expr, error) {
	if i := l.index(syntax.Format(e)); i >= 0 {
		return l.column(i), nil
	}
	return b.compiler().Compile(e, scope{l, b.computed})
}

// then returns the flow that follows f through a node with these slots.
func (b *builder) then(f flow, node Node, l layout) flow {
	f.node, f.layout = node, l
	b.plan.layouts[node] = l
	return f
}

// reshape keeps the wanted slots, and adds one for each expression that has none yet.
func (b *builder) reshape(f flow, wanted []string, exprs ...syntax.Expr) (flow, error) {
	wanted = slices.Concat(wanted, textsOf(exprs))
	var l layout
	var outputs []Output
	for i, s := range f.layout {
		if slices.Contains(wanted, s.text) && l.index(s.text) < 0 {
			l, outputs = append(l, s), append(outputs, Output{f.column(i), s.key})
		}
	}
	kept := len(l)
	for _, e := range exprs {
		if text := syntax.Format(e); l.index(text) < 0 {
			compiled, err := b.compile(e, f.layout)
			if err != nil {
				return f, err
			}
			l, outputs = append(l, slot{text: text, typ: compiled.Type}), append(outputs, Output{Expr: compiled})
		}
	}
	switch {
	case kept < len(f.layout):
		return b.then(f, &Project{Input: f.node, Outputs: outputs}, l), nil
	case kept < len(l):
		return b.then(f, &Project{Input: f.node, Extend: true, Outputs: outputs[kept:]}, l), nil
	}
	return f, nil
}

// repartition moves the flow's rows to the partitions of a key that they already hold.
func (b *builder) repartition(f flow, key []string, to Placement, cause string) flow {
	f = b.then(f, &Repartition{Input: f.node, Key: f.indexes(key), Placement: to, Cause: cause}, f.layout)
	f.partitionedBy, f.placement, f.source = [][]string{key}, to, nil
	return f
}

// relyOnPartitioning notes that the next step keeps state by the flow's present partitioning.
func (b *builder) relyOnPartitioning(f flow) {
	if f.source != nil && !strings.EqualFold(b.Settings[misplacedKeys], "keep") {
		f.source.Detour = true
	}
}

const scatteredByForeignKey = "a foreign-key join leaves its results in the right table's partitions"

// byTableKey returns a table's flow in which the rows of one key share a partition.
func (b *builder) byTableKey(f flow) flow {
	if len(f.partitionedBy) == 0 {
		return b.repartition(f, f.key, b.newPlacement(f, f.key), scatteredByForeignKey)
	}
	b.relyOnPartitioning(f)
	return f
}

// newPlacement places a new key as ksqlDB's internal topics do, so that the same keys share
// a partition, and with it a stream time. A registry format would need a schema of its own.
func (b *builder) newPlacement(f flow, key []string) Placement {
	placement := Placement{Partitions: f.placement.Partitions}
	columns := lists.Map(f.indexes(key), func(i int) row.Field { return row.Field{Name: f.layout[i].text, Type: f.layout[i].typ} })
	for _, format := range []serde.Format{b.from().Key.Format, serde.JSON} {
		spec := serde.Spec{Format: format, Key: true, Columns: columns}
		if format == serde.Delimited {
			spec.Delimiter = b.from().Key.Delimiter
		}
		if !format.UsesRegistry() && format.CanUnwrap() && b.Codecs.Check(spec) == nil {
			placement.Key = &spec
			break
		}
	}
	return placement
}
