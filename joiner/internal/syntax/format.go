package syntax

import (
	"fmt"
	"strings"
)

// Format returns the canonical SQL for a node: one line, keywords in upper case, and only the
// quotes and parentheses that it needs. A statement comes without its semicolon. The text parses to an equal tree.
func Format(n Node) string {
	var f formatter
	f.write(n)
	return f.String()
}

// QuoteName returns a name as it must be written: bare if it can be, else in backticks.
func QuoteName(name string) string {
	t := scan(name, 0)
	switch name {
	case "ARRAY", "MAP", "STRUCT", "TABLES", "FUNCTION": // names that can be mistaken for keywords
	default:
		if t.kind == wordToken && t.text == name && !isReserved(name) && !isDigit(name[0]) {
			return name
		}
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// QuoteString returns text as a string literal.
func QuoteString(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

type formatter struct{ strings.Builder }

// write appends each part: a string or keyword as it stands, and a node as SQL.
func (f *formatter) write(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			f.WriteString(part)
		case Ident:
			f.WriteString(QuoteName(part.Name))
		case Expr:
			f.expr(part)
		case Statement:
			f.statement(part)
		case Node:
			f.clause(part)
		default:
			fmt.Fprint(f, part)
		}
	}
}

func (f *formatter) writeIf(condition bool, parts ...any) {
	if condition {
		f.write(parts...)
	}
}

// writeList writes items between two strings, with commas.
func writeList[T any](f *formatter, opening string, items []T, closing string) {
	f.write(opening)
	for i, item := range items {
		f.writeIf(i > 0, ", ")
		switch item := any(item).(type) {
		case MapEntry:
			f.write(item.Key, " := ", item.Value)
		case StructField:
			f.write(item.Name, " := ", item.Value)
		case TypeField:
			f.write(item.Name, " ", item.Type)
		default:
			f.write(item)
		}
	}
	f.write(closing)
}

// writeOptionalList is writeList, but writes nothing for no items.
func writeOptionalList[T any](f *formatter, opening string, items []T, closing string) {
	if len(items) > 0 {
		writeList(f, opening, items, closing)
	}
}

// binding orders expressions by how tightly they hold together.
type binding int

const (
	bindsAsOr binding = iota
	bindsAsAnd
	bindsAsNot
	bindsAsComparison
	bindsAsSum
	bindsAsProduct
	bindsAsSign
	bindsAsPrimary
)

func bindingOf(e Expr) binding {
	switch e := e.(type) {
	case *Between, *In, *Like, *IsNull:
		return bindsAsComparison
	case *Unary:
		if e.Op == Not {
			return bindsAsNot
		}
		return bindsAsSign
	case *Binary:
		switch e.Op {
		case Or:
			return bindsAsOr
		case And:
			return bindsAsAnd
		case Plus, Minus:
			return bindsAsSum
		case Times, Divide, Modulo:
			return bindsAsProduct
		}
		return bindsAsComparison
	}
	return bindsAsPrimary
}

// operand is an expression in a place that needs it to bind at least so tightly.
type operand struct {
	Expr
	needs binding
}

func asValue(e Expr) operand { return operand{e, bindsAsSum} }

func asValues(expressions []Expr) []operand {
	values := make([]operand, len(expressions))
	for i, e := range expressions {
		values[i] = asValue(e)
	}
	return values
}

func (f *formatter) expr(e Expr) {
	switch e := e.(type) {
	case operand:
		if bindingOf(e.Expr) < e.needs {
			f.write("(", e.Expr, ")")
		} else {
			f.write(e.Expr)
		}
	case *Literal:
		f.literal(e)
	case *ColumnRef:
		f.writeIf(e.Source != "", Ident{Name: e.Source}, ".")
		f.write(QuoteName(e.Name))
	case *FieldRef:
		f.write(operand{e.X, bindsAsPrimary}, "->", QuoteName(e.Name))
	case *Subscript:
		f.write(operand{e.X, bindsAsPrimary}, "[", asValue(e.Index), "]")
	case *Call:
		f.write(QuoteName(e.Name), "(")
		f.writeIf(e.Star, "*")
		writeList(f, "", e.Args, ")")
	case *Lambda:
		params := make([]Ident, len(e.Params))
		for i, name := range e.Params {
			params[i].Name = name
		}
		writeList(f, "(", params, ") => ")
		f.write(e.Body)
	case *Unit:
		f.write(unitName(e.Unit))
	case *Unary:
		f.unary(e)
	case *Binary:
		left, right := bindingOf(e), bindingOf(e)+1
		if left == bindsAsComparison {
			left = right
		}
		f.write(operand{e.Left, left}, " ", string(e.Op), " ", operand{e.Right, right})
	case *Between:
		f.write(asValue(e.X), notIf(e.Not), " BETWEEN ", asValue(e.Low), " AND ", asValue(e.High))
	case *In:
		f.write(asValue(e.X), notIf(e.Not))
		writeList(f, " IN (", e.List, ")")
	case *Like:
		f.write(asValue(e.X), notIf(e.Not), " LIKE ", asValue(e.Pattern))
		f.writeIf(e.Escape != 0, " ESCAPE ", QuoteString(string(e.Escape)))
	case *IsNull:
		f.write(asValue(e.X), " IS", notIf(e.Not), " NULL")
	case *Cast:
		f.write("CAST(", e.X, " AS ", e.Type, ")")
	case *Case:
		f.write("CASE")
		for _, when := range e.Whens {
			f.write(" WHEN ", when.Condition, " THEN ", when.Result)
		}
		f.writeIf(e.Else != nil, " ELSE ", e.Else)
		f.write(" END")
	case *Array:
		writeList(f, "ARRAY[", e.Elements, "]")
	case *Map:
		writeList(f, "MAP(", e.Entries, ")")
	case *Struct:
		writeList(f, "STRUCT(", e.Fields, ")")
	}
}

func notIf(not bool) string {
	if not {
		return " NOT"
	}
	return ""
}

func (f *formatter) unary(e *Unary) {
	if e.Op == Not {
		f.write("NOT ", operand{e.X, bindsAsNot})
		return
	}
	// A number would absorb the sign, and a second minus would start a comment.
	text := Format(operand{e.X, bindsAsPrimary})
	if text[0] == '-' || isDigit(text[0]) {
		text = "(" + text + ")"
	}
	f.write(string(e.Op), text)
}

func (f *formatter) literal(l *Literal) {
	switch l.Kind {
	case StringLiteral:
		f.write(QuoteString(l.Text))
	case NullLiteral, BooleanLiteral:
		f.write(strings.ToUpper(l.Text))
	default:
		f.write(l.Text)
		f.writeIf(l.Kind == DecimalLiteral && !strings.Contains(l.Text, "."), ".")
	}
}
