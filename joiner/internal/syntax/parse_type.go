package syntax

import "strings"

func (p *parser) dataType() *Type {
	p.descend()
	defer p.ascend()
	start := p.tok.Span
	t := p.baseType()
	t.Span = p.since(start)
	for p.accept("ARRAY") {
		p.descend()
		defer p.ascend()
		t = &Type{Span: p.since(start), Name: "ARRAY", Elem: t}
	}
	return t
}

func (p *parser) baseType() *Type {
	t := &Type{Name: p.tok.text}
	if !p.accept("DECIMAL") {
		if !p.tok.isName() {
			panic(p.expected("a type, such as INT or STRING"))
		}
		p.name("a type")
	}
	switch t.Name {
	case "DECIMAL":
		p.decimalSize(t)
		return t
	case "ARRAY":
		p.expect("<")
		t.Elem = p.dataType()
		p.expect(">")
		return t
	case "MAP":
		p.expect("<")
		t.Key = p.dataType()
		p.expect(",")
		t.Elem = p.dataType()
		p.expect(">")
		return t
	case "STRUCT":
		if p.at("<>") {
			panic(syntaxError(p.tok.Span, "<> is an operator").Hint("a struct with no fields is written STRUCT< >"))
		}
		p.expect("<")
		t.Fields = optionalListUntil(p, ">", counted(p, func() TypeField { return TypeField{p.name("the name of a field"), p.dataType()} }))
		return t
	case "INT":
		t.Name = "INTEGER"
	case "VARCHAR":
		t.Name = "STRING"
	}
	if p.at("(") {
		parenthesized(p, p.ignoredTypeParameter)
	}
	return t
}

func (p *parser) decimalSize(t *Type) {
	const hint = "give the digits in all and those after the point, as in DECIMAL(10, 2)"
	if !p.accept("(") {
		panic(p.expected("a precision and a scale").Hint(hint))
	}
	t.Precision = int(p.integer("the precision", 1, maxDecimalDigits))
	if !p.accept(",") {
		panic(p.expected("a scale").Hint(hint))
	}
	t.Scale = int(p.integer("the scale", 0, int64(t.Precision)))
	p.expect(")")
}

// ignoredTypeParameter parses the 10 of VARCHAR(10), or the STRING of VARCHAR(STRING).
func (p *parser) ignoredTypeParameter() token {
	if p.at("KEY") {
		panic(p.expected("a length").Hint("write KEY without parentheses"))
	}
	if p.tok.kind != numberToken && !p.at("STRING") {
		panic(p.expected("a length"))
	}
	return p.next()
}

func (p *parser) columnDef() *ColumnDef {
	if p.at("PRIMARY", "KEY", "(") {
		panic(p.expected("a column").Hint("write PRIMARY KEY after the type of each key column"))
	}
	c := p.plainColumnDef()
	switch {
	case p.accept("KEY"):
		c.Constraint = Key
	case p.accept("PRIMARY"):
		p.expect("KEY")
		c.Constraint = PrimaryKey
	case p.accept("HEADERS"):
		c.Constraint = Headers
	case p.accept("HEADER"):
		p.expect("(")
		c.Constraint, c.HeaderKey = Header, strings.TrimSpace(p.quotedText("the name of a header").Name)
		p.expect(")")
	}
	c.Span = p.since(c.Span)
	return c
}

func (p *parser) plainColumnDef() *ColumnDef {
	name, t := p.name("the name of a column"), p.dataType()
	return &ColumnDef{Span: p.since(name.Span), Name: name, Type: t}
}
