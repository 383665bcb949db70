package plan

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// item is one column of the SELECT list, with * expanded.
type item struct {
	name string
	expr syntax.Expr
	span diag.Span
	// spread marks expr->*, which can be expanded only once the type of expr is known.
	spread bool
}

func (a *analysis) resolveItems() error {
	for _, written := range a.query.Items {
		if written.Star && written.Expr == nil {
			items, err := a.expandStar(written)
			if err != nil {
				return err
			}
			a.items = append(a.items, items...)
			continue
		}
		e, err := a.inputs.qualify(written.Expr, a.selectOnlyName)
		if err != nil {
			return err
		}
		it := item{name: written.Alias.Name, expr: e, span: written.Span, spread: written.Star}
		if it.name == "" && !it.spread {
			it.name = a.columnName(e)
		}
		if err := a.checkItemName(it, written); err != nil {
			return err
		}
		a.items = append(a.items, it)
	}
	a.nameExpressions()
	return nil
}

// selectOnlyName resolves the names that exist only in the SELECT list.
func (a *analysis) selectOnlyName(ref *syntax.ColumnRef) syntax.Expr {
	if ref.Source == "" && ref.Name == a.syntheticKey {
		return ref
	}
	return a.ownWindowBound(ref)
}

func (a *analysis) checkItemName(it item, written *syntax.SelectItem) error {
	if !isReserved(it.name) {
		return nil
	}
	if ref, ok := it.expr.(*syntax.ColumnRef); !ok || ref.Name != it.name {
		return diag.At(written.Alias.Span, "%s is reserved for a pseudo-column, and cannot be an alias", it.name).Hint("choose another name")
	}
	if a.persistent {
		return diag.At(it.span, "%s is reserved for a pseudo-column, and cannot name a stored column", it.name).
			Hint("rename it: %s AS %s_COPY", syntax.Format(written.Expr), it.name)
	}
	return nil
}

// columnName returns the name of a bare column in the result, and "" for any other expression.
func (a *analysis) columnName(e syntax.Expr) string {
	ref, ok := e.(*syntax.ColumnRef)
	switch {
	case !ok:
		return ""
	case len(a.inputs.having(ref.Name)) > 1:
		return prefixedName(ref)
	}
	return ref.Name
}

func prefixedName(ref *syntax.ColumnRef) string { return ref.Source + "_" + ref.Name }

// nameExpressions names the items that are neither aliased nor bare columns.
func (a *analysis) nameExpressions() {
	generated := map[string]bool{}
	taken := func(name string) bool { return generated[name] || len(a.inputs.having(name)) > 0 }
	next := 0
	for i := range a.items {
		it := &a.items[i]
		if it.name != "" || it.spread {
			continue
		}
		if field, ok := it.expr.(*syntax.FieldRef); ok {
			it.name = freeName(field.Name, taken)
		}
		for ; it.name == "" || taken(it.name); next++ {
			it.name = fmt.Sprintf("KSQL_COL_%d", next)
		}
		generated[it.name] = true
	}
}

func (a *analysis) expandStar(star *syntax.SelectItem) ([]item, error) {
	ins := a.inputs
	if star.Source.Name != "" {
		in, err := a.inputs.named(star.Source.Name, star.Source.Span)
		if err != nil {
			return nil, err
		}
		ins = inputs{in}
	}
	whole := len(ins) == len(a.inputs)
	var synthetic []syntax.Expr
	if whole && a.syntheticKey != "" {
		synthetic = append(synthetic, &syntax.ColumnRef{Span: star.Span, Name: a.syntheticKey})
	}
	exprs := slices.Concat(synthetic, ins.refs((*input).starColumns, star.Span))
	if whole && a.rekeyed() {
		exprs = distinct(slices.Concat(a.newKey(), ins.refs(a.columnsAfterRekey, star.Span), synthetic))
	}

	var items []item
	for _, e := range exprs {
		it := item{expr: e, span: star.Span}
		if ref, ok := e.(*syntax.ColumnRef); ok {
			it.name = ref.Name
			if len(a.joins) > 0 && ref.Source != "" {
				it.name = prefixedName(ref)
			}
		}
		// A stored row keeps its window in its key.
		if !a.persistent || !isWindowBound(it.name) {
			items = append(items, it)
		}
	}
	return items, nil
}

// columnsAfterRekey returns what * stands for after PARTITION BY: the old key comes last.
// After a join, ksqlDB also lets each side's pseudo-columns through.
func (a *analysis) columnsAfterRekey(in *input) []row.Field {
	var pseudo []row.Field
	if len(a.joins) > 0 {
		pseudo = recordColumns()
	}
	return slices.Concat(in.Value.Columns, in.headers(), pseudo, in.Key.Columns)
}

func (ins inputs) refs(columns func(*input) []row.Field, at diag.Span) []syntax.Expr {
	var refs []syntax.Expr
	for _, in := range ins {
		for _, field := range columns(in) {
			refs = append(refs, in.ref(field.Name, at))
		}
	}
	return refs
}

// spreadItems replaces each expr->* by the struct's fields, and refuses a name that is used twice.
func (b *builder) spreadItems(scope layout) ([]item, error) {
	var items []item
	for _, it := range b.items {
		if !it.spread {
			items = append(items, it)
			continue
		}
		whole, err := b.compile(it.expr, scope)
		if err != nil {
			return nil, err
		}
		if whole.Type.Kind != row.Struct {
			return nil, diag.At(it.span, "->* needs a STRUCT, but %s is of type %s", syntax.Format(it.expr), whole.Type).Hint("select it without ->*")
		}
		for _, field := range whole.Type.Fields {
			if b.persistent && isReserved(field.Name) {
				return nil, diag.At(it.span, "the field %s has the name of a pseudo-column", field.Name).Hint("list the fields, and give that one an alias")
			}
			items = append(items, item{name: field.Name, expr: &syntax.FieldRef{Span: it.span, X: it.expr, Name: field.Name}, span: it.span})
		}
	}
	seen := map[string]bool{}
	for _, it := range items {
		if seen[it.name] {
			return nil, diag.At(it.span, "the result has two columns named %s", it.name).Hint("rename one with AS")
		}
		seen[it.name] = true
	}
	return items, nil
}
