package plan

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Record is the row of an INSERT … VALUES: a value for each key column and each value column of Target.
type Record struct {
	Target     *catalog.Source
	Key, Value row.Row
	Time       int64
	HasTime    bool
}

// Writable finds a source that rows may be inserted into.
func (p *Planner) Writable(name string, at diag.Span) (*catalog.Source, error) {
	target, err := p.Source(name, at)
	switch {
	case err != nil:
		return nil, err
	case !p.enabled(insertsEnabled, true):
		return nil, diag.At(at, "INSERT … VALUES is turned off").Hint("SET '%s'='true', or produce to the topic", insertsEnabled)
	case target.ReadOnly:
		return nil, readOnly(target, at)
	case target.Windowed():
		return nil, diag.At(at, "%s is windowed, and an INSERT cannot give a window", target.Name).Hint("insert into the stream that is aggregated instead")
	}
	return target, nil
}

// InsertValues computes the row of an INSERT … VALUES.
func (p *Planner) InsertValues(s *syntax.InsertValues) (*Record, error) {
	target, err := p.Writable(s.Target.Name, s.Target.Span)
	if err != nil {
		return nil, err
	}
	in := &input{Source: target, span: s.Target.Span}
	fields, err := in.listedColumns(s.Columns, slices.Concat(target.Key.Columns, target.Value.Columns, in.headers()))
	if err != nil {
		return nil, err
	}
	for i, field := range fields {
		if column, declared := target.Column(field.Name); column.Header() || !declared && field.Name != rowTime {
			at := s.Target.Span
			if s.Columns != nil {
				at = s.Columns[i].Span
			}
			return nil, diag.At(at, "the column %s is read-only", field.Name).Hint("list the other columns after %s", syntax.QuoteName(target.Name))
		}
	}
	for _, key := range target.Key.Columns {
		if target.Table && row.FieldIndex(fields, key.Name) < 0 {
			return nil, diag.At(s.Target.Span, "a row of the table %s needs its primary key %s", target.Name, key.Name).Hint("add it to the columns and the values")
		}
	}
	values, err := p.constants(s.Values, fields, s.Span)
	if err != nil {
		return nil, err
	}
	valueOf := func(column row.Field) row.Value {
		if i := row.FieldIndex(fields, column.Name); i >= 0 {
			return values[i]
		}
		return row.Value{}
	}
	time := valueOf(row.Field{Name: rowTime})
	if time.Int() < 0 {
		return nil, diag.At(s.Values[row.FieldIndex(fields, rowTime)].Pos(), "ROWTIME cannot be negative").Hint("give milliseconds since 1970")
	}
	return &Record{target, lists.Map(target.Key.Columns, valueOf), lists.Map(target.Value.Columns, valueOf), time.Int(), !time.IsNull()}, nil
}

// listedColumns resolves the column list of an INSERT or an ASSERT, which may be absent.
func (in *input) listedColumns(names []syntax.Ident, byDefault []row.Field) ([]row.Field, error) {
	if len(names) == 0 {
		return byDefault, nil
	}
	all := in.allColumns()
	var fields []row.Field
	for _, name := range names {
		i := row.FieldIndex(all, name.Name)
		if i < 0 {
			return nil, inputs{in}.unknownColumn(&syntax.ColumnRef{Span: name.Span, Name: name.Name})
		}
		if row.FieldIndex(fields, name.Name) >= 0 {
			return nil, diag.At(name.Span, "the column %s is listed twice", name.Name).Hint("remove one, and its value")
		}
		fields = append(fields, all[i])
	}
	return fields, nil
}

// constants computes one value for each column.
func (p *Planner) constants(exprs []syntax.Expr, columns []row.Field, at diag.Span) (row.Row, error) {
	if len(exprs) != len(columns) {
		return nil, diag.At(at, "the number of values, %d, is not that of the columns, %d", len(exprs), len(columns)).
			Hint("give a value for %s, or list the columns that you mean", listed(fieldNames(columns), "and"))
	}
	values := make(row.Row, len(exprs))
	for i, e := range exprs {
		var err error
		if values[i], err = p.constant(e, columns[i]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// constant computes an expression that reads no columns, as a value of a column.
func (p *Planner) constant(e syntax.Expr, column row.Field) (row.Value, error) {
	compiled, err := p.compiler().Compile(e, nil)
	if err != nil {
		return row.Value{}, err
	}
	coerced, err := expr.Coerce(compiled, column.Type)
	if err != nil {
		return row.Value{}, diag.At(e.Pos(), "column %s is of type %s, and %s is of type %s", column.Name, column.Type, compiled.Text, compiled.Type).
			Hint("give a value of that type, or CAST(… AS %s)", column.Type)
	}
	return coerced.Once(p.OnFinding)
}
