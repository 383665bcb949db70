package expr_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// columns is a scope of plain columns.
type columns []row.Field

func (c columns) Resolve(e syntax.Expr) (int, row.Type, bool, error) {
	if ref, ok := e.(*syntax.ColumnRef); ok {
		if i := row.FieldIndex(c, ref.Name); i >= 0 {
			return i, c[i].Type, true, nil
		}
	}
	return 0, row.Type{}, false, nil
}

// bench holds one row, and evaluates SQL over it.
type bench struct {
	t testing.TB
	expr.Compiler
	scope columns
	env   expr.Env
	notes []string // nested errors and findings
}

// newBench makes a row from pairs of a column's name and the SQL of its value.
func newBench(t testing.TB, definitions ...string) *bench {
	b := &bench{t: t, Compiler: expr.Compiler{Funcs: fn.Builtins()}}
	b.env.OnError = func(error) { b.notes = append(b.notes, "logged") }
	b.env.OnFinding = func(cause, _ string) { b.notes = append(b.notes, cause) }
	for definition := range slices.Chunk(definitions, 2) {
		v, typ := b.constant(definition[1])
		b.scope, b.env.Row = append(b.scope, row.Field{Name: definition[0], Type: typ}), append(b.env.Row, v)
	}
	return b
}

func (b *bench) parse(sql string) syntax.Expr {
	b.t.Helper()
	node, err := syntax.ParseExpr(sql)
	if err != nil {
		b.t.Fatalf("%s: %v", sql, err)
	}
	return node
}

func (b *bench) constant(sql string) (row.Value, row.Type) {
	b.t.Helper()
	v, typ, err := b.Constant(b.parse(sql))
	if err != nil {
		b.t.Fatalf("%s: %v", sql, err)
	}
	return v, typ
}

func show(v row.Value, t row.Type) string { return string(value.AppendText(nil, v, t)) }

// run returns the outcome of an expression: its text, "refused: …" or "error: …", and then any notes in brackets.
// A prefix "WHERE " makes it a predicate and "TYPE " asks for its type. An aggregate is followed by "over" and its rows.
func (b *bench) run(sql string) string {
	b.notes = nil
	outcome := b.outcome(sql)
	if b.notes != nil {
		outcome += " " + fmt.Sprint(slices.Compact(b.notes))
	}
	return outcome
}

func (b *bench) outcome(sql string) string {
	if call, rows, ok := strings.Cut(sql, " over "); ok {
		return b.aggregate(call, rows)
	}
	sql, isPredicate := strings.CutPrefix(sql, "WHERE ")
	sql, wantsType := strings.CutPrefix(sql, "TYPE ")
	node := b.parse(sql)
	call, _ := node.(*syntax.Call)
	explodes := call != nil && b.Funcs.Kind(call.Name) == fn.Table
	var e *expr.Expr
	var err error
	switch {
	case explodes:
		e, err = b.TableFunction(call, b.scope)
	case isPredicate:
		e, err = b.Predicate(node, b.scope)
	default:
		e, err = b.Compile(node, b.scope)
	}
	if err != nil {
		return "refused: " + err.Error()
	}
	if wantsType {
		return e.Type.String()
	}
	v, err := e.Eval(&b.env)
	if err != nil {
		return "error: " + err.Error()
	}
	if !v.IsNull() && v.Kind() != e.Type.Kind {
		return fmt.Sprintf("a %s value of type %s", v.Kind(), e.Type)
	}
	if !explodes {
		return show(v, e.Type)
	}
	var rows []string
	for _, item := range v.Items() {
		rows = append(rows, show(item, *e.Type.Elem))
	}
	return strings.Join(rows, "; ")
}

// aggregate runs a call over values of x. Its state goes through bytes after each, as an operator's does.
// The values may go on with "undo" and values to take back, or "merge" and those of a second session.
func (b *bench) aggregate(sql, rows string) string {
	rows, undone, _ := strings.Cut(rows, " undo ")
	rows, merged, _ := strings.Cut(rows, " merge ")
	_, listType := b.constant("ARRAY[" + rows + "]")
	a, args, err := b.Aggregate(b.parse(sql).(*syntax.Call), columns{{Name: "X", Type: *listType.Elem}})
	if err != nil {
		return "refused: " + err.Error()
	}
	if undone != "" && a.Undo == nil {
		return "refused: it cannot undo"
	}
	feed := func(state row.Row, list string, step func(state, args row.Row) error) {
		if list == "" {
			return
		}
		values, _ := b.constant(fmt.Sprintf("CAST(ARRAY[%s] AS %s)", list, listType))
		for _, x := range values.Items() {
			inputs := make(row.Row, len(args))
			for i, arg := range args {
				inputs[i], _ = arg.Eval(&expr.Env{Row: row.Row{x}})
			}
			if failure := step(state, inputs); failure != nil {
				err = failure
			}
			if _, err := row.Decode(state, row.Append(nil, state)); err != nil {
				b.t.Fatal(err)
			}
		}
	}
	state, other := make(row.Row, a.Width), make(row.Row, a.Width)
	a.Init(state)
	a.Init(other)
	feed(state, rows, a.Add)
	feed(other, merged, a.Add)
	feed(state, undone, a.Undo)
	if err == nil {
		err = a.Merge(state, other)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	if a.Finding != nil {
		if cause, _ := a.Finding(state); cause != "" {
			b.notes = append(b.notes, cause)
		}
	}
	return show(a.Result(state), a.Type)
}

// check runs lines of "SQL → outcome". For a refusal or an error, the outcome gives part of the message.
func (b *bench) check(lines string) {
	b.t.Helper()
	for line := range strings.Lines(lines) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		sql, want, ok := strings.Cut(line, " →")
		if !ok {
			b.t.Fatalf("no outcome in %q", line)
		}
		want = strings.TrimPrefix(want, " ")
		got := b.run(sql)
		class, part, _ := strings.Cut(want, ": ")
		isFailure := (class == "refused" || class == "error") && strings.HasPrefix(got, class) && strings.Contains(got, part)
		if got != want && !isFailure {
			b.t.Errorf("%s\n got: %s\nwant: %s", sql, got, want)
		}
	}
}
