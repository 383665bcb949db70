package syntax

import (
	"math"
	"slices"
	"strings"
)

const statementWords = "SELECT CREATE INSERT DROP ALTER SHOW LIST DESCRIBE EXPLAIN PRINT TERMINATE PAUSE RESUME" +
	" SET UNSET DEFINE UNDEFINE ASSERT RUN SPOOL"

func (p *parser) atStatement() bool {
	return slices.ContainsFunc(strings.Fields(statementWords), p.tok.is)
}

// statement parses a statement and, if it stands alone, its semicolon.
func (p *parser) statement(alone bool) Statement {
	start := p.tok.Span
	if alone && p.at(";") {
		panic(syntaxError(start, "the statement is empty").Hint("remove this semicolon"))
	}
	if !p.atStatement() {
		panic(p.orMisspelled(p.expected("a statement, such as SELECT, CREATE or SHOW"), strings.Fields(statementWords)))
	}
	s := p.statementBody()
	if alone && !p.accept(";") {
		err := p.expected(`";"`)
		if p.tok.kind == endToken || p.atStatement() {
			err.Hint("end each statement with a semicolon")
		}
		panic(err)
	}
	*s.span() = p.since(start)
	return s
}

func (p *parser) statementBody() Statement {
	if p.at("SELECT") {
		return p.query()
	}
	switch word := p.next().text; word {
	case "CREATE":
		return p.create()
	case "INSERT":
		return p.insert()
	case "DROP":
		return p.drop()
	case "ALTER":
		return p.alter()
	case "SHOW", "LIST":
		return p.show()
	case "DESCRIBE":
		return p.describe()
	case "EXPLAIN":
		return p.explain()
	case "PRINT":
		return p.print()
	case "SET":
		name, value := p.setting()
		return &Set{Name: name, Value: value}
	case "UNSET":
		return &Unset{Name: p.quotedText("the name of a property")}
	case "DEFINE":
		name := p.variableName()
		p.expect("=")
		return &Define{Name: name, Value: p.quotedText("a value").Name}
	case "UNDEFINE":
		return &Undefine{Name: p.variableName()}
	case "ASSERT":
		return p.assert()
	case "RUN":
		p.expect("SCRIPT")
		return &RunScript{File: p.quotedText("a file name").Name}
	case "SPOOL":
		if p.accept("OFF") {
			return &Spool{}
		}
		return &Spool{File: p.quotedText("OFF, or a file name").Name}
	default:
		if p.accept("ALL") {
			return &ControlQuery{Action: Action(word), All: true}
		}
		return &ControlQuery{Action: Action(word), QueryID: p.name("a query id or ALL")}
	}
}

func (p *parser) setting() (name Ident, value string) {
	name = p.quotedText("the name of a property")
	p.expect("=")
	return name, p.quotedText("a value").Name
}

func (p *parser) variableName() Ident {
	t := p.tok
	if t.kind != wordToken || t.substituted || isKeyword(t.text) || isDigit(t.text[0]) {
		panic(p.expected("the name of a variable").Hint("use letters, digits and _, with no quotes, and no keyword"))
	}
	p.next()
	return Ident{t.Span, p.text[t.Start:t.End]}
}

func (p *parser) insert() Statement {
	p.expect("INTO")
	target := p.sourceName()
	if p.at("WITH") || p.at("SELECT") {
		return &InsertSelect{Target: target, With: p.with(), Query: p.query()}
	}
	s := &InsertValues{Target: target, Columns: p.columnNames()}
	if p.at("SELECT") {
		panic(p.expected("VALUES").Hint("INSERT INTO … SELECT takes no list of columns; name them with AS in the query"))
	}
	p.expect("VALUES")
	s.Values = parenthesized(p, p.value)
	if p.at(",") {
		panic(syntaxError(p.tok.Span, "INSERT takes one row").Hint("write an INSERT for each row"))
	}
	return s
}

func (p *parser) columnNames() []Ident {
	if !p.at("(") {
		return nil
	}
	return parenthesized(p, func() Ident { return p.name("the name of a column") })
}

func (p *parser) show() Statement {
	listings := []Listing{
		ShowStreams, ShowTables, ShowQueries, ShowTopics, ShowAllTopics, ShowProperties, ShowFunctions, ShowTypes,
		ShowVariables, ShowConnectors, ShowSourceConnectors, ShowSinkConnectors, ShowConnectorPlugins,
	}
	var names []string
	for i, what := range listings {
		if p.accept(strings.Fields(string(what))...) {
			return &Show{What: what, Extended: i <= slices.Index(listings, ShowAllTopics) && p.accept("EXTENDED")}
		}
		names = append(names, string(what))
	}
	panic(p.expectedWords(names))
}

func (p *parser) describe() Statement {
	switch {
	case p.at("EXTENDED"):
		panic(syntaxError(p.tok.Span, "EXTENDED is out of place").Hint("it comes last: DESCRIBE name EXTENDED;"))
	case p.accept("STREAMS"):
		return &DescribeAll{Kind: Stream, Extended: p.accept("EXTENDED")}
	case p.accept("TABLES"):
		return &DescribeAll{Kind: Table, Extended: p.accept("EXTENDED")}
	case p.accept("CONNECTOR"):
		return &DescribeConnector{Name: p.name("the name of a connector")}
	case !p.at("FUNCTION", ";") && !p.at("FUNCTION", "EXTENDED") && p.accept("FUNCTION"):
		return &DescribeFunction{Name: p.name("the name of a function")}
	case p.at("STREAM"), p.at("TABLE"):
		panic(p.expected("a name").Hint("leave out %s: DESCRIBE name;", p.tok.text))
	}
	return &DescribeSource{Name: p.sourceName(), Extended: p.accept("EXTENDED")}
}

func (p *parser) explain() Statement {
	if !p.atStatement() || p.tok.isName() && p.peek(1).is(";") {
		return &Explain{QueryID: p.name("a query id or a statement")}
	}
	p.descend()
	defer p.ascend()
	return &Explain{Statement: p.statement(false)}
}

func (p *parser) print() Statement {
	s := &Print{Topic: p.externalName("the name of a topic"), Interval: 1}
	if s.FromBeginning = p.accept("FROM"); s.FromBeginning {
		p.expect("BEGINNING")
	}
	if p.accept("INTERVAL") || p.accept("SAMPLE") {
		s.Interval = p.integer("the interval", 1, math.MaxInt32)
	}
	if p.accept("LIMIT") {
		s.Limit = p.integer("the limit", 1, math.MaxInt32)
	}
	return s
}

func (p *parser) assert() Statement {
	if p.accept("NOT") {
		p.expect("EXISTS")
		if p.oneOf("TOPIC", "SCHEMA") == "TOPIC" {
			return p.assertTopic(true)
		}
		return p.assertSchema(true)
	}
	switch word := p.oneOf("TOPIC", "SCHEMA", "VALUES", "NULL", "STREAM", "TABLE"); word {
	case "TOPIC":
		return p.assertTopic(false)
	case "SCHEMA":
		return p.assertSchema(false)
	case "VALUES":
		return p.assertValues(false, "VALUES")
	case "NULL":
		p.expect("VALUES")
		return p.assertValues(true, "KEY")
	default:
		return &AssertSource{Kind: SourceKind(word), Name: p.sourceName(), Columns: p.columnDefs(), With: p.with()}
	}
}

func (p *parser) assertValues(tombstone bool, keyword string) Statement {
	s := &AssertValues{Tombstone: tombstone, Source: p.sourceName(), Columns: p.columnNames()}
	p.expect(keyword)
	s.Values = parenthesized(p, p.value)
	return s
}

func (p *parser) assertTopic(notExists bool) Statement {
	return &AssertTopic{NotExists: notExists, Topic: p.externalName("the name of a topic"), With: p.with(), Timeout: p.timeout()}
}

func (p *parser) assertSchema(notExists bool) Statement {
	s := &AssertSchema{NotExists: notExists}
	if !p.at("SUBJECT") && !p.at("ID") {
		panic(p.expectedWords([]string{"SUBJECT", "ID"}))
	}
	if p.accept("SUBJECT") {
		s.Subject = p.externalName("the name of a subject")
	}
	if p.accept("ID") {
		if s.ID = p.literal(); s.ID.Kind != IntLiteral {
			panic(syntaxError(s.ID.Span, "a schema id is a whole number of 32 bits"))
		}
	}
	s.Timeout = p.timeout()
	return s
}

func (p *parser) timeout() *Duration {
	if !p.accept("TIMEOUT") {
		return nil
	}
	return p.duration()
}
