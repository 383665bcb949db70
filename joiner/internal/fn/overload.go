package fn

import (
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Overload is one list of parameters that a function takes.
type Overload struct {
	Params []Param
	// Result is the result's type. A DECIMAL is the first argument's, unless Bind says otherwise.
	Result Pattern
	// Bind sets the call's Body, HigherOrder or Aggregate. Its error refuses the statement.
	Bind func(*Call) error
}

// Param is a parameter of an overload.
type Param struct {
	Name     string
	Type     Pattern
	Variadic bool // takes zero or more arguments
	Literal  bool // an aggregate's setting, which is the same for every row
	OnNull   NullRule
}

// NullRule says what a NULL argument does to a scalar or table function.
type NullRule uint8

// The rules for NULL.
const (
	GivesNull NullRule = iota // the result is NULL
	TakesNull                 // the function decides
	FailsOnNull
)

// Body computes a scalar function, or the array of a table function's rows.
// It may keep what args point at, but not args itself.
type Body func(args row.Row) (row.Value, error)

// Signature returns the overload as a call of name, with its result.
func (o Overload) Signature(name string) string {
	params := make([]string, len(o.Params))
	for i, p := range o.Params {
		params[i] = p.Name + " " + p.Type.String()
		if p.Variadic {
			params[i] += "..."
		}
	}
	return name + "(" + strings.Join(params, ", ") + ") → " + o.Result.String()
}

// declare reads a signature such as
//
//	"text X, start INT | length INT -> X for STRING BYTES"
//
// It gives an overload for each type after "for", in place of X, and for each place
// where "|" lets the list end. After a name, "?" takes NULL, "!" fails on it and "="
// wants a literal. After a type, "..." repeats it. Other single letters are type
// variables, and a lambda is written (K,V)=>R.
func declare(signature string, bind func(*Call) error) []Overload {
	signature, choices, _ := strings.Cut(signature, " for ")
	list, result, _ := strings.Cut(signature, "-> ")
	var overloads []Overload
	for x := range strings.SplitSeq(choices, " ") {
		var params []Param
		for group := range strings.SplitSeq(list, "|") {
			for param := range strings.SplitSeq(strings.TrimSpace(group), ", ") {
				if param != "" {
					params = append(params, parseParam(param, x))
				}
			}
			overloads = append(overloads, Overload{slices.Clip(params), parsePattern(result, x), bind})
		}
	}
	return overloads
}

// scalar declares overloads whose body is the same for every call.
func scalar(signature string, body Body) []Overload {
	return specialized(signature, func(*Call) Body { return body })
}

// specialized declares overloads whose body depends on the call's types or constants.
func specialized(signature string, build func(*Call) Body) []Overload {
	return declare(signature, func(c *Call) error {
		c.Body = build(c)
		return nil
	})
}

func parseParam(text, x string) Param {
	name, typ, _ := strings.Cut(text, " ")
	typ, variadic := strings.CutSuffix(typ, "...")
	p := Param{Name: strings.TrimRight(name, "?!="), Type: parsePattern(typ, x), Variadic: variadic}
	switch name[len(p.Name):] {
	case "?":
		p.OnNull = TakesNull
	case "!":
		p.OnNull = FailsOnNull
	case "=":
		p.Literal = true
	}
	return p
}

// parsePattern reads a type of a signature. Only an ARRAY's element may itself have parts.
func parsePattern(text, x string) Pattern {
	list := func(text string) (parts []Pattern) {
		for part := range strings.SplitSeq(text, ",") {
			parts = append(parts, parsePattern(part, x))
		}
		return parts
	}
	switch {
	case text == "X":
		return parsePattern(x, "")
	case len(text) == 1:
		return Pattern{form: variable, name: text}
	case text == "ANY":
		return Pattern{form: anything, name: text}
	case text == "UNIT":
		return Pattern{form: timeUnit, name: text}
	case text == "INT":
		return Pattern{kind: row.Int}
	case text[0] == '(':
		return Pattern{form: lambda, parts: list(strings.Replace(text[1:], ")=>", ",", 1))}
	case strings.HasPrefix(text, "ARRAY<"):
		return Pattern{kind: row.Array, parts: []Pattern{parsePattern(text[len("ARRAY<"):len(text)-1], x)}}
	case strings.HasPrefix(text, "MAP<"):
		return Pattern{kind: row.Map, parts: list(text[len("MAP<") : len(text)-1])}
	}
	for kind := row.Boolean; kind <= row.Struct; kind++ {
		if kind.String() == text {
			return Pattern{kind: kind}
		}
	}
	panic("fn: a built-in signature has the unknown type " + text)
}
