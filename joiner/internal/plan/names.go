package plan

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// The pseudo-columns.
const (
	rowTime      = "ROWTIME"
	rowPartition = "ROWPARTITION"
	rowOffset    = "ROWOFFSET"
	windowStart  = "WINDOWSTART"
	windowEnd    = "WINDOWEND"
)

func isWindowBound(name string) bool { return name == windowStart || name == windowEnd }

func isReserved(name string) bool {
	return name == rowTime || name == rowPartition || name == rowOffset || isWindowBound(name)
}

func recordColumns() []row.Field {
	return []row.Field{
		{Name: rowTime, Type: row.BigInt.Type()},
		{Name: rowPartition, Type: row.Int.Type()},
		{Name: rowOffset, Type: row.BigInt.Type()},
	}
}

func windowColumns() []row.Field {
	return []row.Field{{Name: windowStart, Type: row.BigInt.Type()}, {Name: windowEnd, Type: row.BigInt.Type()}}
}

// input is a source as one query names it.
type input struct {
	*catalog.Source
	alias string // the source's name, if it has no alias
	span  diag.Span
}

// bounds returns the window's pseudo-columns, if the source has them.
func (in *input) bounds() []row.Field {
	if in.Windowed() {
		return windowColumns()
	}
	return nil
}

func (in *input) headers() []row.Field {
	var fields []row.Field
	for _, column := range in.Columns {
		if column.Header() {
			fields = append(fields, column.Field)
		}
	}
	return fields
}

// starColumns returns what * stands for.
func (in *input) starColumns() []row.Field {
	return slices.Concat(in.Key.Columns, in.bounds(), in.Value.Columns, in.headers())
}

// allColumns returns every column that a query may name. Adding a column to the source appends to it.
func (in *input) allColumns() []row.Field {
	fields := slices.DeleteFunc(slices.Concat(recordColumns(), in.bounds()), func(f row.Field) bool {
		_, shadowed := in.Column(f.Name) // SELECT * … PARTITION BY ROWOFFSET makes such a key
		return shadowed
	})
	for _, column := range in.Columns {
		fields = append(fields, column.Field)
	}
	return fields
}

func (in *input) has(name string) bool {
	_, declared := in.Column(name)
	return declared || isReserved(name) && (in.Windowed() || !isWindowBound(name))
}

func (in *input) ref(name string, at diag.Span) *syntax.ColumnRef {
	return &syntax.ColumnRef{Span: at, Source: in.alias, Name: name}
}

// text returns the qualified name of one of the input's columns.
func (in *input) text(name string) string { return syntax.Format(in.ref(name, diag.Span{})) }

func (in *input) texts(fields []row.Field) []string { return lists.Map(fieldNames(fields), in.text) }

// inputs is the sources of a query, from left to right.
type inputs []*input

func (p *Planner) bindInputs(q *syntax.Query) (inputs, error) {
	var bound inputs
	for _, named := range append([]*syntax.Source{q.From}, lists.Map(q.Joins, func(j *syntax.Join) *syntax.Source { return j.Source })...) {
		source, err := p.Source(named.Name.Name, named.Name.Span)
		if err != nil {
			return nil, err
		}
		in := &input{source, source.Name, named.Span}
		if named.Alias.Name != "" {
			in.alias = named.Alias.Name
		}
		for _, earlier := range bound {
			if earlier.Source == source {
				return nil, diag.At(in.span, "%s %s is in the query twice, and a source cannot be joined to itself", source.Kind(), source.Name).
					Hint("copy it with CREATE … AS SELECT * FROM %s, and join the copy", syntax.QuoteName(source.Name))
			}
			if earlier.alias == in.alias {
				return nil, diag.At(in.span, "%s names both %s and %s", in.alias, earlier.Name, in.Name).Hint("give each source an alias of its own")
			}
		}
		bound = append(bound, in)
	}
	return bound, nil
}

func (ins inputs) names() []string { return lists.Map(ins, func(in *input) string { return in.Name }) }

func (ins inputs) aliases() []string {
	return lists.Map(ins, func(in *input) string { return in.alias })
}

// having returns the inputs that have a column of this name.
func (ins inputs) having(name string) inputs {
	return slices.DeleteFunc(slices.Clone(ins), func(in *input) bool { return !in.has(name) })
}

// named finds an input by its alias.
func (ins inputs) named(name string, at diag.Span) (*input, error) {
	if i := slices.Index(ins.aliases(), name); i >= 0 {
		return ins[i], nil
	}
	if i := slices.Index(ins.names(), name); i >= 0 {
		return nil, diag.At(at, "in this query %s goes by its alias", name).Hint("write %s instead", syntax.QuoteName(ins[i].alias))
	}
	return nil, diag.At(at, "%s is not a stream, table or alias of this query", name).
		Hint("the query reads %s; for a field of a STRUCT, write -> instead of a dot", listed(ins.aliases(), "and")).
		Suggest(name, ins.aliases())
}

// owner finds the one input that a column belongs to.
func (ins inputs) owner(ref *syntax.ColumnRef) (*input, error) {
	searched := ins
	if ref.Source != "" {
		in, err := ins.named(ref.Source, ref.Span)
		if err != nil {
			return nil, err
		}
		searched = inputs{in}
	}
	owners := searched.having(ref.Name)
	switch len(owners) {
	case 0:
		return nil, searched.unknownColumn(ref)
	case 1:
		return owners[0], nil
	}
	return nil, diag.At(ref.Span, "column %s is ambiguous: %s each have one", ref.Name, listed(owners.names(), "and")).
		Hint("write %s", listed(lists.Map(owners, func(in *input) string { return in.text(ref.Name) }), "or"))
}

func (ins inputs) unknownColumn(ref *syntax.ColumnRef) error {
	err := diag.At(ref.Span, "%s have no column %s", listed(ins.names(), "and"), ref.Name)
	if len(ins) == 1 {
		err = diag.At(ref.Span, "%s %s has no column %s", ins[0].Kind(), ins[0].Name, ref.Name)
	}
	if isWindowBound(ref.Name) {
		return err.Hint("window bounds exist on windowed sources, and in the SELECT list of a windowed aggregate that has no join")
	}
	var known []string
	for _, in := range ins {
		known = append(known, in.ColumnNames()...)
	}
	if err.Suggest(ref.Name, known); err.Advice == "" {
		err.Hint("DESCRIBE %s lists its columns", syntax.QuoteName(ins[0].Name))
	}
	return err
}

// qualify copies e with each column prefixed by its input's alias, so that equal expressions
// have equal text. special may resolve a name that no input has; it returns nil for the rest.
func (ins inputs) qualify(e syntax.Expr, special func(*syntax.ColumnRef) syntax.Expr) (syntax.Expr, error) {
	var failure error
	var rewrite func(e syntax.Expr, parameters []string) syntax.Expr
	rewrite = func(e syntax.Expr, parameters []string) syntax.Expr {
		return syntax.Rewrite(e, func(e syntax.Expr) syntax.Expr {
			switch n := e.(type) {
			case *syntax.Lambda:
				return &syntax.Lambda{Span: n.Span, Params: n.Params, Body: rewrite(n.Body, slices.Concat(parameters, n.Params))}
			case *syntax.ColumnRef:
				if failure != nil || n.Source == "" && slices.Contains(parameters, n.Name) {
					return n
				}
				if _, isUnit := syntax.UnitOf(n.Name); isUnit && n.Source == "" && len(ins.having(n.Name)) == 0 {
					return n // as in DATEADD(DAY, 1, d)
				}
				if special != nil {
					if resolved := special(n); resolved != nil {
						return resolved
					}
				}
				var in *input
				if in, failure = ins.owner(n); failure == nil {
					return in.ref(n.Name, n.Span)
				}
			}
			return nil
		})
	}
	qualified := rewrite(e, nil)
	return qualified, failure
}

// freeName returns the first of base, base_1, base_2, … that is not taken.
func freeName(base string, taken func(string) bool) string {
	name := base
	for n := 1; taken(name); n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}

// find returns the outermost nodes of type T in the expressions that match. Nil expressions are skipped.
func find[T syntax.Expr](match func(T) bool, exprs ...syntax.Expr) []T {
	var found []T
	for _, e := range exprs {
		if e == nil {
			continue
		}
		syntax.Walk(e, func(node syntax.Node) bool {
			if n, ok := node.(T); ok && match(n) {
				found = append(found, n)
				return false
			}
			return true
		})
	}
	return found
}

// columnRefs returns the inputs' columns that qualified expressions read.
func columnRefs(exprs ...syntax.Expr) []*syntax.ColumnRef {
	return find(func(ref *syntax.ColumnRef) bool { return ref.Source != "" }, exprs...)
}

func textsOf[T syntax.Expr](exprs []T) []string {
	return lists.Map(exprs, func(e T) string { return syntax.Format(e) })
}
