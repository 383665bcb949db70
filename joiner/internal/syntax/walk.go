package syntax

// Walk calls visit for n and, where visit returns true, for the nodes within it, in the order of the text.
// It visits statements, queries, select items, sources, joins and expressions. n may be nil.
func Walk(n Node, visit func(Node) (descend bool)) {
	if n == nil || !visit(n) {
		return
	}
	each := func(expressions ...Expr) { walkAll(expressions, visit) }
	switch n := n.(type) {
	case *FieldRef:
		each(n.X)
	case *Subscript:
		each(n.X, n.Index)
	case *Call:
		each(n.Args...)
	case *Lambda:
		each(n.Body)
	case *Unary:
		each(n.X)
	case *Binary:
		each(n.Left, n.Right)
	case *Between:
		each(n.X, n.Low, n.High)
	case *In:
		each(n.X)
		each(n.List...)
	case *Like:
		each(n.X, n.Pattern)
	case *IsNull:
		each(n.X)
	case *Cast:
		each(n.X)
	case *Case:
		for _, when := range n.Whens {
			each(when.Condition, when.Result)
		}
		each(n.Else)
	case *Array:
		each(n.Elements...)
	case *Map:
		for _, entry := range n.Entries {
			each(entry.Key, entry.Value)
		}
	case *Struct:
		for _, field := range n.Fields {
			each(field.Value)
		}
	case *SelectItem:
		each(n.Expr)
	case *Join:
		Walk(n.Source, visit)
		each(n.On)
	case *Query:
		walkAll(n.Items, visit)
		Walk(n.From, visit)
		walkAll(n.Joins, visit)
		each(n.Where)
		each(n.GroupBy...)
		each(n.PartitionBy...)
		each(n.Having)
	case *CreateAs:
		Walk(n.Query, visit)
	case *InsertSelect:
		Walk(n.Query, visit)
	case *InsertValues:
		each(n.Values...)
	case *AssertValues:
		each(n.Values...)
	case *Explain:
		Walk(n.Statement, visit)
	}
}

func walkAll[T Node](nodes []T, visit func(Node) bool) {
	for _, n := range nodes {
		Walk(n, visit)
	}
}
