package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/words"
)

// maxExpansion bounds the conditions, and the key values, that a WHERE is expanded to. Past it, the table is scanned.
const maxExpansion = 100_000

// keysToLookUp returns the keys that a table pull's WHERE can match, or else that it needs a scan.
// The keys may be more than match: the whole condition is still applied to each row.
func (a *analysis) keysToLookUp() (keys []row.Row, scan bool, err error) {
	branches := orBranches(a.where)
	restricted := !a.enabled(tableScanEnabled, true)
	scan = branches == nil
	seen, expanded := map[string]bool{}, 0
	for _, branch := range branches {
		conditions, err := a.keyConditions(branch)
		if err != nil {
			return nil, false, err
		}
		if restricted && len(branches) == 1 && a.isRangeScan(conditions) {
			return nil, true, nil
		}
		found := combineKeys(conditions)
		for _, condition := range slices.Concat(conditions...) {
			expanded += len(condition.values)
		}
		if expanded += len(found); found == nil || expanded > maxExpansion || restricted && !isPlainLookup(conditions) {
			scan = true
			break
		}
		for _, key := range found {
			if encoded := string(row.AppendKey(nil, row.NewStruct(key))); !seen[encoded] {
				seen[encoded], keys = true, append(keys, key)
			}
		}
	}
	switch {
	case !scan:
		return keys, false, nil
	case restricted:
		return nil, false, a.needsScan()
	}
	return nil, true, nil
}

// orBranches rewrites a condition as branches joined by OR, each a list of conditions joined
// by AND. It returns nil if there is no condition, or if there are too many branches.
func orBranches(e syntax.Expr) [][]syntax.Expr {
	if e == nil {
		return nil
	}
	logic, ok := e.(*syntax.Binary)
	if !ok || logic.Op != syntax.And && logic.Op != syntax.Or {
		return [][]syntax.Expr{{e}}
	}
	left, right := orBranches(logic.Left), orBranches(logic.Right)
	if logic.Op == syntax.And {
		return product(left, right)
	}
	if left == nil || right == nil || len(left)+len(right) > maxExpansion {
		return nil
	}
	return append(left, right...)
}

// product joins each list on the left to each on the right. It returns nil past maxExpansion items.
func product[S ~[]E, E any](left, right []S) []S {
	var all []S
	items := 0
	for _, l := range left {
		for _, r := range right {
			if items += len(l) + len(r); items > maxExpansion {
				return nil
			}
			all = append(all, slices.Concat(l, r))
		}
	}
	return all
}

// keyCondition compares a key column with constants. values is nil unless it is = or IN.
type keyCondition struct {
	values []row.Row // each of one value
	ranges bool      // <, <=, > or >=
}

// keyConditions returns, for each key column, what a branch asks of it.
func (a *analysis) keyConditions(branch []syntax.Expr) ([][]keyCondition, error) {
	from := a.from()
	conditions := make([][]keyCondition, len(from.Key.Columns))
	for _, e := range branch {
		subject, op, operands := comparison(e)
		if subject == nil || len(columnRefs(operands...)) > 0 {
			continue
		}
		i := row.FieldIndex(from.Key.Columns, subject.Name)
		if i < 0 {
			continue
		}
		condition := keyCondition{ranges: slices.Contains([]syntax.Op{syntax.Less, syntax.LessOrEqual, syntax.Greater, syntax.GreaterOrEqual}, op)}
		if op != syntax.Equal {
			operands = nil
		}
		for _, operand := range operands {
			if isNull(operand) {
				return nil, diag.At(operand.Pos(), "the primary key %s is never NULL", subject.Name).Hint("remove this value")
			}
			v, err := a.constant(operand, from.Key.Columns[i])
			if err != nil {
				return nil, err
			}
			condition.values = append(condition.values, row.Row{v})
		}
		conditions[i] = append(conditions[i], condition)
	}
	return conditions, nil
}

// comparison takes apart a comparison that has a bare column on one side. IN counts as =.
func comparison(e syntax.Expr) (subject *syntax.ColumnRef, op syntax.Op, operands []syntax.Expr) {
	switch n := e.(type) {
	case *syntax.In:
		if ref, ok := n.X.(*syntax.ColumnRef); ok && !n.Not {
			return ref, syntax.Equal, n.List
		}
	case *syntax.Binary:
		if ref, ok := n.Left.(*syntax.ColumnRef); ok {
			return ref, n.Op, []syntax.Expr{n.Right}
		}
		if ref, ok := n.Right.(*syntax.ColumnRef); ok {
			return ref, n.Op, []syntax.Expr{n.Left}
		}
	}
	return nil, "", nil
}

// combineKeys returns the whole keys that a branch allows, or nil if it leaves a column open.
func combineKeys(conditions [][]keyCondition) []row.Row {
	keys := []row.Row{nil}
	for _, column := range conditions {
		i := slices.IndexFunc(column, func(c keyCondition) bool { return c.values != nil })
		if i < 0 {
			return nil
		}
		keys = product(keys, column[i].values)
	}
	return keys
}

// isPlainLookup reports whether each key column has one condition, which is = or IN.
func isPlainLookup(conditions [][]keyCondition) bool {
	return !slices.ContainsFunc(conditions, func(column []keyCondition) bool { return len(column) != 1 || column[0].values == nil })
}

// isRangeScan reports whether ksqlDB could answer from a range of key bytes: one bound on an unwindowed STRING key.
func (a *analysis) isRangeScan(conditions [][]keyCondition) bool {
	from := a.from()
	return a.enabled(rangeScanEnabled, false) && !from.Windowed() &&
		len(conditions) == 1 && len(conditions[0]) == 1 && conditions[0][0].ranges && from.Key.Columns[0].Type.Kind == row.String
}

func (a *analysis) needsScan() error {
	from := a.from()
	at := from.span
	if a.where != nil {
		at = a.where.Pos()
	}
	return diag.At(at, "this query would scan all of %s, and table scans are turned off", from.Name).
		Hint("in each OR branch, compare %s once with = or IN, or SET '%s'='true'", listed(fieldNames(from.Key.Columns), "and"), tableScanEnabled)
}

// asksForOneKey reports whether the query ends in WHERE key = literal.
func (a *analysis) asksForOneKey() bool {
	where, ok := a.where.(*syntax.Binary)
	if !ok || where.Op != syntax.Equal || a.query.Limit != nil || len(a.from().Key.Columns) != 1 {
		return false
	}
	column, isColumn := where.Left.(*syntax.ColumnRef)
	_, isLiteral := where.Right.(*syntax.Literal)
	return isColumn && isLiteral && column.Name == a.from().Key.Columns[0].Name
}

// WithKey returns the same pull for another key. It returns nil for one that needs a conversion, and so a plan of its own.
func (t *TablePull) WithKey(literal *syntax.Literal) *TablePull {
	var key row.Value
	switch kind := t.Table.Key.Columns[0].Type.Kind; {
	case kind == row.String && literal.Kind == syntax.StringLiteral:
		key = row.NewString(literal.Text)
	case kind == row.Int && literal.Kind == syntax.IntLiteral,
		kind == row.BigInt && (literal.Kind == syntax.IntLiteral || literal.Kind == syntax.BigintLiteral):
		key = row.NewInteger(kind, literal.Int)
	default:
		return nil
	}
	return &TablePull{Table: t.Table, Keys: []row.Row{{key}}, outputs: t.outputs}
}

// Explain says how the pull query finds its rows.
func (t *TablePull) Explain() string {
	if t.Scan {
		return "Scan all the current rows of table " + t.Table.Name + "\n"
	}
	return "Look up " + words.Count(len(t.Keys), "key") + " in the current rows of table " + t.Table.Name + "\n"
}
