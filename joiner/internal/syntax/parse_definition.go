package syntax

import (
	"strings"
)

func (p *parser) create() Statement {
	switch {
	case p.accept("TYPE"):
		s := &CreateType{IfNotExists: p.ifNotExists(), Name: p.name("the name of a type")}
		p.expect("AS")
		s.Type = p.dataType()
		return s
	case p.accept("SOURCE", "CONNECTOR"):
		return p.createConnector(false)
	case p.accept("SINK"):
		p.expect("CONNECTOR")
		return p.createConnector(true)
	case p.at("MATERIALIZED"), p.at("VIEW"):
		panic(p.expected("STREAM or TABLE").Hint("CREATE TABLE name AS SELECT … keeps a query's result up to date"))
	}
	s := &CreateSource{OrReplace: p.accept("OR")}
	if s.OrReplace {
		p.expect("REPLACE")
	}
	s.ReadOnly = p.accept("SOURCE")
	s.Kind = SourceKind(p.oneOf("STREAM", "TABLE"))
	s.IfNotExists, s.Name, s.Columns, s.With = p.ifNotExists(), p.sourceName(), p.columnDefs(), p.with()
	switch {
	case p.at("SELECT") && s.Columns == nil:
		panic(p.expected("AS").Hint("write AS before SELECT, or a semicolon if the query is a statement of its own"))
	case !p.at("AS"):
		return s
	case s.Columns != nil:
		panic(p.expected(`";"`).Hint("with AS SELECT the query gives the columns: remove the list"))
	case s.ReadOnly:
		panic(p.expected(`";"`).Hint("a SOURCE is read-only, so no query can write it: remove SOURCE"))
	}
	p.next()
	return &CreateAs{Kind: s.Kind, OrReplace: s.OrReplace, IfNotExists: s.IfNotExists, Name: s.Name, With: s.With, Query: p.query()}
}

func (p *parser) createConnector(sink bool) Statement {
	s := &CreateConnector{Sink: sink, IfNotExists: p.ifNotExists(), Name: p.name("the name of a connector")}
	p.expect("WITH")
	s.With = parenthesized(p, p.property)
	return s
}

func (p *parser) ifNotExists() bool {
	if !p.accept("IF", "NOT") {
		return false
	}
	p.expect("EXISTS")
	return true
}

func (p *parser) drop() Statement {
	what, ifExists := p.oneOf("STREAM", "TABLE", "TYPE", "CONNECTOR"), p.accept("IF", "EXISTS")
	switch what {
	case "TYPE":
		return &DropType{IfExists: ifExists, Name: p.name("the name of a type")}
	case "CONNECTOR":
		return &DropConnector{IfExists: ifExists, Name: p.name("the name of a connector")}
	}
	s := &DropSource{Kind: SourceKind(what), IfExists: ifExists, Name: p.sourceName(), DeleteTopic: p.accept("DELETE")}
	if s.DeleteTopic {
		p.expect("TOPIC")
	}
	return s
}

func (p *parser) alter() Statement {
	what := p.oneOf("STREAM", "TABLE", "SYSTEM")
	if what == "SYSTEM" {
		name, value := p.setting()
		return &AlterSystem{Name: name, Value: value}
	}
	return &AlterSource{Kind: SourceKind(what), Name: p.sourceName(), Add: commaList(p, counted(p, p.addColumn))}
}

func (p *parser) addColumn() *ColumnDef {
	p.expect("ADD")
	// COLUMN is the column's own name when only a type follows it.
	if p.at("COLUMN") && (p.peek(2).kind != symbolToken || isReserved(p.peek(1).text) && !p.peek(1).is("DECIMAL")) {
		p.next()
	}
	return p.plainColumnDef()
}

func (p *parser) columnDefs() []*ColumnDef {
	if !p.at("(") {
		return nil
	}
	return parenthesized(p, counted(p, p.columnDef))
}

// with parses an optional WITH clause whose names ignore case.
func (p *parser) with() []*Property {
	if !p.accept("WITH") {
		return nil
	}
	properties := parenthesized(p, p.property)
	for _, property := range properties {
		property.Name.Name = strings.ToUpper(property.Name.Name)
	}
	return properties
}

func (p *parser) property() *Property {
	var name Ident
	switch {
	case p.tok.kind == stringToken:
		name = p.quotedText("the name of a property")
	case p.tok.kind == wordToken && !p.tok.isName():
		panic(p.expected("the name of a property").
			Hint("a stream's topic is KAFKA_TOPIC; a connector's property goes in quotes: '%s'", strings.ToLower(p.tok.text)))
	default:
		name = p.name("the name of a property")
	}
	if p.at(".") {
		panic(p.expected(`"="`).Hint("a name with dots goes in quotes: 'connector.class' = …"))
	}
	p.expect("=")
	value := p.literal()
	return &Property{name.To(value.Span), name, value}
}

func (p *parser) literal() *Literal {
	literal := p.optionalLiteral()
	if literal == nil {
		panic(p.expected("a string, a number, TRUE or FALSE").Hint("a string goes in single quotes"))
	}
	return literal
}
