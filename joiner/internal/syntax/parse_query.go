package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

func (p *parser) query() *Query {
	q := &Query{Span: p.tok.Span}
	p.expect("SELECT")
	q.Items = listUntil(p, "FROM", counted(p, p.selectItem))
	q.From = p.source()
	for p.at("JOIN") || p.at("INNER") || p.at("LEFT") || p.at("RIGHT") || p.at("FULL") {
		q.Joins = append(q.Joins, p.join())
	}
	if p.at(",") {
		panic(syntaxError(p.tok.Span, "FROM takes one stream or table").Hint("add others with JOIN … ON"))
	}
	if p.at("WINDOW") {
		q.Window = p.window()
	}
	if p.accept("WHERE") {
		q.Where = p.expression()
	}
	if p.accept("GROUP") {
		q.GroupBy = p.keyList()
	}
	if p.accept("PARTITION") {
		q.PartitionBy = p.keyList()
	}
	if p.accept("HAVING") {
		q.Having = p.expression()
	}
	if start := p.tok.Span; p.accept("EMIT") {
		if q.Emit = EmitChanges; p.oneOf("CHANGES", "FINAL") == "FINAL" {
			q.Emit = EmitFinal
		}
		q.EmitSpan = p.since(start)
	}
	if p.accept("LIMIT") {
		start := p.tok.Span
		n := p.integer("the limit", math.MinInt32, math.MaxInt32)
		q.Limit = &Literal{Span: p.since(start), Kind: IntLiteral, Text: strconv.FormatInt(n, 10), Int: n}
	}
	p.endOfQuery()
	q.Span = p.since(q.Span)
	return q
}

// endOfQuery explains a clause that is out of order or misspelled.
func (p *parser) endOfQuery() {
	if p.at(";") || p.tok.kind == endToken || p.atStatement() {
		return
	}
	clauses := strings.Fields("JOIN WINDOW WHERE GROUP PARTITION HAVING EMIT LIMIT")
	err := p.expected(`another clause or ";"`)
	if slices.ContainsFunc(clauses, p.tok.is) {
		err.Hint("each clause comes once, in the order FROM, JOIN, WINDOW, WHERE, GROUP BY, PARTITION BY, HAVING, EMIT, LIMIT")
	}
	panic(p.orMisspelled(err, clauses))
}

func (p *parser) selectItem() *SelectItem {
	item := &SelectItem{Span: p.tok.Span}
	if p.peek(1).is(".") && p.peek(2).is("*") {
		item.Source = p.sourceName()
		p.next()
	}
	if item.Star = p.accept("*"); !item.Star {
		item.Expr = p.expression()
		item.Star = p.accept("->", "*")
	}
	if item.Star && item.Expr != nil && bindingOf(item.Expr) < bindsAsPrimary {
		panic(syntaxError(p.since(item.Span), "->* cannot be part of a larger expression"))
	}
	if !item.Star && (p.accept("AS") || p.tok.isName()) {
		item.Alias = p.name("an alias")
	}
	item.Span = p.since(item.Span)
	return item
}

func (p *parser) source() *Source {
	s := &Source{Name: p.sourceName()}
	if p.at("CROSS", "JOIN") && !p.joinHasCondition() {
		panic(syntaxError(p.tok.Span, "there is no CROSS JOIN").Hint("join on a key with JOIN … ON a.column = b.column"))
	}
	startsClause := p.at("EMIT") && !p.peek(1).is("EMIT") && p.peek(1).isName() || p.at("PARTITION", "BY")
	if p.accept("AS") || p.tok.isName() && !startsClause {
		s.Alias = p.sourceName()
	}
	s.Span = p.since(s.Name.Span)
	return s
}

// joinHasCondition tells a source whose alias is CROSS from a cross join.
func (p *parser) joinHasCondition() bool {
	for n := 3; n <= 5; n++ {
		if t := p.peek(n); t.is("ON") || t.is("WITHIN") {
			return true
		}
	}
	return false
}

func (p *parser) join() *Join {
	j := &Join{Span: p.tok.Span, Kind: InnerJoin}
	if !p.at("JOIN") {
		if j.Kind = JoinKind(p.next().text); j.Kind != InnerJoin {
			p.accept("OUTER")
		}
	}
	p.expect("JOIN")
	j.Source = p.source()
	if p.at("WITHIN") {
		j.Within = p.within()
	}
	p.expect("ON")
	j.On = p.expression()
	if p.at("WITHIN") {
		panic(syntaxError(p.tok.Span, "WITHIN is out of place").Hint("it goes before ON: JOIN b WITHIN 1 HOUR ON …"))
	}
	j.Span = p.since(j.Span)
	return j
}

func (p *parser) within() *Within {
	w := &Within{Span: p.next().Span}
	if p.accept("(") {
		w.Before = p.duration()
		p.expect(",")
		w.After = p.duration()
		p.expect(")")
	} else {
		w.Before = p.duration()
		w.After = w.Before
	}
	if p.accept("GRACE") {
		p.expect("PERIOD")
		w.Grace = p.duration()
	}
	w.Span = p.since(w.Span)
	return w
}

func (p *parser) window() *Window {
	w := &Window{Span: p.next().Span}
	if p.tok.isName() && !p.peek(1).is("(") {
		p.next() // a window's name means nothing
	}
	w.Kind = WindowKind(p.oneOf("TUMBLING", "HOPPING", "SESSION"))
	p.expect("(")
	if w.Kind != Session {
		p.expect("SIZE")
	}
	w.Size = p.duration()
	if w.Kind == Hopping {
		p.expect(",", "ADVANCE", "BY")
		w.Advance = p.duration()
	}
	if p.accept(",", "RETENTION") {
		w.Retention = p.duration()
	}
	if p.accept(",", "GRACE") {
		p.expect("PERIOD")
		w.Grace = p.duration()
	}
	if !p.accept(")") {
		panic(p.expected(`")"`).Hint("a window may end with [, RETENTION n DAYS] [, GRACE PERIOD n MINUTES], in that order"))
	}
	w.Span = p.since(w.Span)
	return w
}

// keyList parses what follows GROUP or PARTITION.
func (p *parser) keyList() []Expr {
	p.expect("BY")
	if p.at("(", ")") {
		panic(syntaxError(p.tok.To(p.peek(1).Span), "the list is empty").Hint("name at least one column"))
	}
	if p.atParenthesizedList() {
		return parenthesized(p, counted(p, p.value))
	}
	return commaList(p, counted(p, p.value))
}

// atParenthesizedList tells `(a, b)` from `(a) + b`.
func (p *parser) atParenthesizedList() bool {
	if !p.at("(") {
		return false
	}
	for t, depth := p.peek(1), 1; depth > 0 && t.kind != endToken; t = scan(p.text, t.End) {
		switch {
		case t.is("(") || t.is("["):
			depth++
		case t.is(")") || t.is("]"):
			depth--
		case t.is(",") && depth == 1:
			return true
		}
	}
	return false
}
