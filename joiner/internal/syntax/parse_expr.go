package syntax

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
)

// expression parses any expression.
func (p *parser) expression() Expr {
	p.descend()
	defer p.ascend()
	return p.chain(p.conjunction, Or)
}

// value parses an expression that has no comparison or logic outside parentheses.
func (p *parser) value() Expr {
	p.descend()
	defer p.ascend()
	return p.concatenation()
}

// chain parses operands that are joined by any of the operators, which associate to the left.
func (p *parser) chain(operand func() Expr, operators ...Op) Expr {
	start := p.tok.Span
	left := operand()
	for op := Op(p.tok.text); slices.Contains(operators, op) && p.operator(string(op)); op = Op(p.tok.text) {
		right := operand()
		left = &Binary{p.since(start), op, left, right}
	}
	return left
}

// operator is accept for an operator that deepens the tree without nesting.
func (p *parser) operator(text string) bool {
	if !p.accept(text) {
		return false
	}
	if p.operators++; p.operators > MaxOperators {
		panic(syntaxError(p.prev.Span, "the expression has more than %d operators", MaxOperators).
			Hint("write a long list of alternatives with IN (…)"))
	}
	return true
}

func (p *parser) conjunction() Expr { return p.chain(p.negation, And) }

func (p *parser) negation() Expr {
	start := p.tok.Span
	if !p.accept("NOT") {
		return p.comparison()
	}
	p.descend()
	defer p.ascend()
	x := p.negation()
	return &Unary{p.since(start), Not, x}
}

func (p *parser) comparison() Expr {
	start := p.tok.Span
	x := p.concatenation()
	if op, ok := p.comparisonOperator(); ok {
		right := p.concatenation()
		return &Binary{p.since(start), op, x, right}
	}
	if p.accept("IS") {
		not := p.accept("NOT")
		if !p.accept("NULL") {
			panic(p.expectedWords([]string{"NULL", "DISTINCT FROM"}).Hint("compare other values with = or <>"))
		}
		return &IsNull{p.since(start), x, not}
	}
	not := p.accept("NOT")
	switch {
	case p.accept("BETWEEN"):
		low := p.concatenation()
		p.expect("AND")
		high := p.concatenation()
		return &Between{p.since(start), x, low, high, not}
	case p.accept("IN"):
		list := parenthesized(p, p.expression)
		return &In{p.since(start), x, list, not}
	case p.accept("LIKE"):
		pattern, escape := p.concatenation(), p.likeEscape()
		return &Like{p.since(start), x, pattern, escape, not}
	case not:
		panic(p.expectedWords([]string{"BETWEEN", "IN", "LIKE"}))
	}
	return x
}

func (p *parser) comparisonOperator() (Op, bool) {
	switch op := Op(p.tok.text); op {
	case Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual:
		return op, p.accept(p.tok.text)
	case "!=":
		return NotEqual, p.accept("!=")
	}
	if p.accept("IS", "DISTINCT", "FROM") {
		return Distinct, true
	}
	return NotDistinct, p.accept("IS", "NOT", "DISTINCT", "FROM")
}

func (p *parser) likeEscape() rune {
	if !p.at("ESCAPE") || p.peek(1).kind != stringToken {
		return 0
	}
	p.next()
	t := p.next()
	r, size := utf8.DecodeRuneInString(t.text)
	if size == 0 || size != len(t.text) {
		panic(syntaxError(t.Span, "ESCAPE needs exactly one character"))
	}
	return r
}

func (p *parser) concatenation() Expr {
	start := p.tok.Span
	left := p.sum()
	for p.operator("||") {
		right := p.sum()
		left = &Call{Span: p.since(start), Name: "CONCAT", Args: []Expr{left, right}}
	}
	return left
}

func (p *parser) sum() Expr     { return p.chain(p.product, Plus, Minus) }
func (p *parser) product() Expr { return p.chain(p.signed, Times, Divide, Modulo) }

func (p *parser) signed() Expr {
	if !p.at("+") && !p.at("-") || p.atNumber() {
		return p.postfix()
	}
	p.descend()
	defer p.ascend()
	sign := p.next()
	x := p.signed()
	return &Unary{p.since(sign.Span), Op(sign.text), x}
}

func (p *parser) postfix() Expr {
	start := p.tok.Span
	x := p.primary()
	for {
		switch {
		case p.operator("["):
			index := p.value()
			p.expect("]")
			x = &Subscript{p.since(start), x, index}
		case !p.at("->", "*") && p.operator("->"):
			field := p.name("the name of a field")
			x = &FieldRef{p.since(start), x, field.Name}
		case p.accept("AT", "TIME", "ZONE"):
			panic(diag.At(p.since(start), "AT TIME ZONE is not available, as in ksqlDB").Hint("use CONVERT_TZ(time, 'from', 'to')"))
		default:
			return x
		}
	}
}

func (p *parser) primary() Expr {
	if literal := p.optionalLiteral(); literal != nil {
		return literal
	}
	start := p.tok.Span
	switch {
	case p.accept("("):
		x := p.expression()
		p.expect(")")
		return x
	case p.accept("CASE"):
		return p.caseExpression(start)
	case p.accept("CAST"):
		p.expect("(")
		x := p.expression()
		p.expect("AS")
		to := p.dataType()
		p.expect(")")
		return &Cast{p.since(start), x, to}
	case p.accept("ARRAY", "["):
		elements := optionalListUntil(p, "]", p.expression)
		return &Array{p.since(start), elements}
	case p.accept("MAP", "("):
		entries := optionalListUntil(p, ")", p.mapEntry)
		return &Map{p.since(start), entries}
	case p.accept("STRUCT", "("):
		fields := optionalListUntil(p, ")", counted(p, p.structField))
		return &Struct{p.since(start), fields}
	}
	name := p.name("an expression")
	switch {
	case p.accept("("):
		return p.call(name)
	case p.accept("."):
		column := p.name("the name of a column")
		if p.at(".") {
			panic(syntaxError(p.tok.Span, "a column has no parts after a dot").Hint("a struct's field is written column->field"))
		}
		return &ColumnRef{p.since(start), name.Name, column.Name}
	case p.tok.kind == stringToken:
		return p.typedLiteral(name)
	}
	return &ColumnRef{Span: name.Span, Name: name.Name}
}

func (p *parser) mapEntry() MapEntry {
	key := p.expression()
	p.expect(":=")
	return MapEntry{key, p.expression()}
}

func (p *parser) structField() StructField {
	name := p.name("the name of a field")
	p.expect(":=")
	return StructField{name, p.expression()}
}

func (p *parser) caseExpression(start diag.Span) Expr {
	if !p.at("WHEN") {
		operand := p.value()
		if p.at("WHEN") {
			panic(diag.At(start.To(operand.Pos()), "CASE with a value before WHEN is not available, as in ksqlDB").
				Hint("write CASE WHEN %s = … THEN …", abbreviate(Format(operand))))
		}
		p.expect("WHEN")
	}
	c := &Case{}
	for p.accept("WHEN") {
		condition := p.expression()
		p.expect("THEN")
		c.Whens = append(c.Whens, When{condition, p.expression()})
	}
	if p.accept("ELSE") {
		c.Else = p.expression()
	}
	p.expect("END")
	c.Span = p.since(start)
	return c
}

// call parses what follows a function's opening parenthesis.
func (p *parser) call(name Ident) Expr {
	c := &Call{Name: strings.ToUpper(name.Name), Star: p.accept("*", ")")}
	if !c.Star {
		c.Args = optionalListUntil(p, ")", p.argument)
	}
	c.Span = p.since(name.Span)
	for i, arg := range c.Args {
		if isLambda(arg) && (i == 0 || i+1 < len(c.Args) && !isLambda(c.Args[i+1])) {
			panic(syntaxError(arg.Pos(), "a lambda must come after the other arguments").
				Hint("as in TRANSFORM(items, x => x + 1)"))
		}
	}
	return c
}

func isLambda(e Expr) bool {
	_, ok := e.(*Lambda)
	return ok
}

func (p *parser) argument() Expr {
	start := p.tok.Span
	if unit, ok := UnitOf(p.tok.text); ok && isReserved(p.tok.text) && p.accept(p.tok.text) {
		return &Unit{start, unit}
	}
	if !p.atLambda() {
		return p.expression()
	}
	parameter := func() string { return p.name("the name of a parameter").Name }
	lambda := &Lambda{}
	if p.at("(") {
		lambda.Params = parenthesized(p, parameter)
	} else {
		lambda.Params = []string{parameter()}
	}
	p.expect("=>")
	lambda.Body = p.expression()
	lambda.Span = p.since(start)
	return lambda
}

func (p *parser) atLambda() bool {
	t := p.peek(1)
	if p.at("(") {
		for t.isName() || t.is(",") {
			t = scan(p.text, t.End)
		}
		return t.is(")") && scan(p.text, t.End).is("=>")
	}
	return t.is("=>")
}

// optionalLiteral parses a literal if one comes next.
func (p *parser) optionalLiteral() *Literal {
	t := p.tok
	switch {
	case t.kind == stringToken:
		p.next()
		return &Literal{Span: t.Span, Kind: StringLiteral, Text: t.text}
	case p.accept("NULL"):
		return &Literal{Span: t.Span, Kind: NullLiteral, Text: "null"}
	case p.accept("TRUE"), p.accept("FALSE"):
		return &Literal{Span: t.Span, Kind: BooleanLiteral, Text: strings.ToLower(t.text), Bool: t.is("TRUE")}
	case !p.atNumber():
		return nil
	}
	text := p.next().text
	if text == "-" {
		text += p.next().text
	}
	return number(p.since(t.Span), text)
}

func (p *parser) atNumber() bool {
	return p.tok.kind == numberToken || p.at("-") && p.peek(1).kind == numberToken
}

func number(span diag.Span, text string) *Literal {
	switch {
	case strings.ContainsAny(text, "eE"):
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			panic(syntaxError(span, "this number is too large for a DOUBLE"))
		}
		return &Literal{Span: span, Kind: DoubleLiteral, Text: strconv.FormatFloat(f, 'E', -1, 64), Double: f}
	case strings.Contains(text, "."):
		return decimal(span, text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(syntaxError(span, "this number is too large for a BIGINT").Hint("end it with a point to make it a DECIMAL"))
	}
	kind := IntLiteral
	if n < math.MinInt32 || n > math.MaxInt32 {
		kind = BigintLiteral
	}
	return &Literal{Span: span, Kind: kind, Text: strconv.FormatInt(n, 10), Int: n}
}

func decimal(span diag.Span, text string) *Literal {
	unsigned, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if whole = strings.TrimLeft(whole, "0"); whole == "" {
		whole = "0"
	}
	if len(whole)+len(fraction) > maxDecimalDigits {
		panic(syntaxError(span, "this number has more than %d digits", maxDecimalDigits))
	}
	text = strings.TrimSuffix(whole+"."+fraction, ".")
	if negative && strings.Trim(text, "0.") != "" {
		text = "-" + text
	}
	return &Literal{Span: span, Kind: DecimalLiteral, Text: text}
}

// typedLiteral parses the string in `name 'text'`. ksqlDB takes that form only for a quoted DECIMAL.
func (p *parser) typedLiteral(name Ident) Expr {
	text := p.next().text
	unsigned := strings.TrimPrefix(text, "-")
	if name.Name == "DECIMAL" && unsigned != "" && numberLength(unsigned) == len(unsigned) && !strings.ContainsAny(text, "eE") {
		return decimal(p.since(name.Span), text)
	}
	err := diag.At(p.since(name.Span), "a string cannot follow the name %s", name.Name)
	switch name.Name {
	case "DATE", "TIME", "TIMESTAMP":
		panic(err.Hint("write CAST(%s AS %s)", abbreviate(QuoteString(text)), name.Name))
	case "INTERVAL":
		panic(err.Hint("add time with TIMESTAMPADD(HOURS, 1, time)"))
	}
	panic(err.Hint("put an operator or a comma between them; an alias goes in backticks"))
}
