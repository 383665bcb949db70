// Package exprtest evaluates SQL expressions for tests, which list them with their outcomes.
package exprtest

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

// Bench holds one row, and evaluates SQL over it.
type Bench struct {
	t testing.TB
	expr.Compiler
	Scope columns
	Env   expr.Env
	notes []string // nested errors and findings
}

// New makes a row from pairs of a column's name and the SQL of its value.
func New(t testing.TB, definitions ...string) *Bench {
	b := &Bench{t: t, Compiler: expr.Compiler{Funcs: fn.Builtins()}}
	b.Env.OnError = func(error) { b.notes = append(b.notes, "logged") }
	b.Env.OnFinding = func(cause, _ string) { b.notes = append(b.notes, cause) }
	for definition := range slices.Chunk(definitions, 2) {
		v, typ := b.constant(definition[1])
		b.Scope, b.Env.Row = append(b.Scope, row.Field{Name: definition[0], Type: typ}), append(b.Env.Row, v)
	}
	return b
}

// Parse parses an expression.
func (b *Bench) Parse(sql string) syntax.Expr {
	b.t.Helper()
	node, err := syntax.ParseExpr(sql)
	if err != nil {
		b.t.Fatalf("%s: %v", sql, err)
	}
	return node
}

func (b *Bench) constant(sql string) (row.Value, row.Type) {
	b.t.Helper()
	v, typ, err := b.Constant(b.Parse(sql))
	if err != nil {
		b.t.Fatalf("%s: %v", sql, err)
	}
	return v, typ
}

func show(v row.Value, t row.Type) string { return string(value.AppendText(nil, v, t)) }

// Run returns the outcome of an expression: its text, "refused: …" or "error: …", and then any notes in brackets.
// A prefix "WHERE " makes it a predicate and "TYPE " asks for its type. An aggregate is followed by "over" and its rows.
func (b *Bench) Run(sql string) string {
	b.notes = nil
	outcome := b.Outcome(sql)
	if b.notes != nil {
		outcome += " " + fmt.Sprint(slices.Compact(b.notes))
	}
	return outcome
}

// Outcome is Run without the notes.
func (b *Bench) Outcome(sql string) string {
	if call, rows, ok := strings.Cut(sql, " over "); ok {
		return b.aggregate(call, rows)
	}
	sql, isPredicate := strings.CutPrefix(sql, "WHERE ")
	sql, wantsType := strings.CutPrefix(sql, "TYPE ")
	node := b.Parse(sql)
	call, _ := node.(*syntax.Call)
	explodes := call != nil && b.Funcs.Kind(call.Name) == fn.Table
	var e *expr.Expr
	var err error
	switch {
	case explodes:
		e, err = b.TableFunction(call, b.Scope)
	case isPredicate:
		e, err = b.Predicate(node, b.Scope)
	default:
		e, err = b.Compile(node, b.Scope)
	}
	if err != nil {
		return "refused: " + err.Error()
	}
	if wantsType {
		return e.Type.String()
	}
	b.Env.Begin(b.Env.Row)
	v, err := e.Eval(&b.Env)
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
func (b *Bench) aggregate(sql, rows string) string {
	rows, undone, _ := strings.Cut(rows, " undo ")
	rows, merged, _ := strings.Cut(rows, " merge ")
	_, listType := b.constant("ARRAY[" + rows + "]")
	a, args, err := b.Aggregate(b.Parse(sql).(*syntax.Call), columns{{Name: "X", Type: *listType.Elem}})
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

// Check runs lines of "SQL → outcome". For a refusal or an error, the outcome gives part of the message.
func (b *Bench) Check(lines string) {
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
		got := b.Run(sql)
		class, part, _ := strings.Cut(want, ": ")
		isFailure := (class == "refused" || class == "error") && strings.HasPrefix(got, class) && strings.Contains(got, part)
		if got != want && !isFailure {
			b.t.Errorf("%s\n got: %s\nwant: %s", sql, got, want)
		}
	}
}
