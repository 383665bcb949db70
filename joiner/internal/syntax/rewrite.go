package syntax

import "github.com/brooklet-dev/brooklet/storage/lists"

// Rewrite returns a copy of e in which some nodes are replaced; e itself is left as it is.
// replace is asked about each node, outermost first, and returns nil to keep it. What it
// puts in a node's place is not rewritten further.
func Rewrite(e Expr, replace func(Expr) Expr) Expr {
	if e == nil {
		return nil
	}
	if other := replace(e); other != nil {
		return other
	}
	one := func(e Expr) Expr { return Rewrite(e, replace) }
	switch n := e.(type) {
	case *FieldRef:
		return &FieldRef{n.Span, one(n.X), n.Name}
	case *Subscript:
		return &Subscript{n.Span, one(n.X), one(n.Index)}
	case *Call:
		return &Call{n.Span, n.Name, lists.Map(n.Args, one), n.Star}
	case *Lambda:
		return &Lambda{n.Span, n.Params, one(n.Body)}
	case *Unary:
		return &Unary{n.Span, n.Op, one(n.X)}
	case *Binary:
		return &Binary{n.Span, n.Op, one(n.Left), one(n.Right)}
	case *Between:
		return &Between{n.Span, one(n.X), one(n.Low), one(n.High), n.Not}
	case *In:
		return &In{n.Span, one(n.X), lists.Map(n.List, one), n.Not}
	case *Like:
		return &Like{n.Span, one(n.X), one(n.Pattern), n.Escape, n.Not}
	case *IsNull:
		return &IsNull{n.Span, one(n.X), n.Not}
	case *Cast:
		return &Cast{n.Span, one(n.X), n.Type}
	case *Case:
		whens := lists.Map(n.Whens, func(w When) When { return When{one(w.Condition), one(w.Result)} })
		return &Case{n.Span, whens, one(n.Else)}
	case *Array:
		return &Array{n.Span, lists.Map(n.Elements, one)}
	case *Map:
		return &Map{n.Span, lists.Map(n.Entries, func(m MapEntry) MapEntry { return MapEntry{one(m.Key), one(m.Value)} })}
	case *Struct:
		return &Struct{n.Span, lists.Map(n.Fields, func(f StructField) StructField { return StructField{f.Name, one(f.Value)} })}
	}
	return e
}
