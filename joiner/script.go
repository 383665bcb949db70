package joiner

import (
	"strings"
	"unicode"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// Script is SQL text with its origin, which errors name.
type Script struct {
	Name string // of the file; may be empty
	Text string
	// FirstLine is the number of Text's first line, if that is not 1.
	FirstLine int

	// A part that Split made is the one statement at span. Its comments begin at lead.
	span              diag.Span
	lead, linesBefore int
}

// Kind says which method of a Session takes a statement.
type Kind uint8

// The kinds of statement.
const (
	KindCommand     Kind = iota // for Execute, as is anything that does not parse
	KindQuery                   // SELECT and PRINT, for Query
	KindExpectation             // ASSERT VALUES and ASSERT NULL VALUES, for Expectation
	KindSourceCheck             // ASSERT STREAM and ASSERT TABLE, for CheckSource
	KindRunScript               // RUN SCRIPT, for the caller: see Path
)

// Split returns a script for each statement, without parsing them. Each keeps the whole
// Text, so that its errors give the file's own line numbers.
func (s Script) Split() []Script {
	if s.isPart() {
		return []Script{s}
	}
	spans, _ := syntax.Split(s.Text)
	parts := make([]Script, len(spans))
	for i, span := range spans {
		s.linesBefore += strings.Count(s.Text[s.span.Start:span.Start], "\n")
		s.span = span
		parts[i] = s
		s.lead = span.End
	}
	return parts
}

func (s Script) isPart() bool { return s.span != diag.Span{} }

// Complete reports whether the text ends after a statement's semicolon, rather than within a statement.
func (s Script) Complete() bool {
	_, complete := syntax.Split(s.SQL())
	return complete
}

// SQL returns the text, which for a part is its statement alone.
func (s Script) SQL() string {
	if s.isPart() {
		return s.Text[s.span.Start:s.span.End]
	}
	return s.Text
}

// LooksSecret reports whether the text seems to hold a password or the like.
func (s Script) LooksSecret() bool { return syntax.LooksSecret(s.SQL()) }

// Line returns the number of the line where SQL begins.
func (s Script) Line() int { return max(s.FirstLine, 1) + s.linesBefore }

// Directives returns the --@ comments between a part and the statement before it, without the --@.
func (s Script) Directives() []string { return syntax.Directives(s.Text[s.lead:]) }

// Kind returns the kind of the first statement.
func (s Script) Kind() Kind {
	switch first, second := s.keywords(); {
	case first == "SELECT", first == "PRINT":
		return KindQuery
	case first == "ASSERT" && (second == "VALUES" || second == "NULL"):
		return KindExpectation
	case first == "ASSERT" && (second == "STREAM" || second == "TABLE"):
		return KindSourceCheck
	case first == "RUN" && s.Path() != "":
		return KindRunScript
	}
	return KindCommand
}

// keywords returns the first two words of the first statement, in upper case.
func (s Script) keywords() (first, second string) {
	parts := s.Split()
	if len(parts) == 0 {
		return "", ""
	}
	for word := range strings.FieldsFuncSeq(parts[0].SQL(), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if first != "" {
			return first, strings.ToUpper(word)
		}
		first = strings.ToUpper(word)
	}
	return first, ""
}

// Path returns the file that a RUN SCRIPT names. The engine itself reads no files.
func (s Script) Path() string {
	for _, part := range s.Split() {
		statement, _ := part.parse(nil)
		if run, ok := statement.(*syntax.RunScript); ok {
			return run.File
		}
	}
	return ""
}

func (s Script) parse(variables syntax.Variables) (syntax.Statement, error) {
	return syntax.ParseAt(s.Text, s.span, variables)
}

// only returns the script's one statement.
func (s Script) only() (Script, error) {
	switch parts := s.Split(); len(parts) {
	case 0:
		return s, exported(refuse("there is no statement, only comments or space").WithClass(diag.Syntax))
	case 1:
		return parts[0], nil
	default:
		return s, parts[1].failure(1, refuse("a query must be the only statement of its request").
			Hint("send each statement by itself; give SET and DEFINE as the request's properties and variables"))
	}
}

// failure binds err, if there is one, to this part, which is the script's statement number index.
func (s Script) failure(index int, err error) error {
	if err == nil {
		return nil
	}
	e := newError(err, s.span)
	var secrets []string
	s.Text, secrets = syntax.Mask(s.Text)
	e.Message = syntax.Hide(e.Message, secrets)
	e.fault.Message = e.Message
	e.Index, e.Statement = index, s.SQL()
	padding := max(s.FirstLine-1, 0)
	e.fault.Span = diag.Span{Start: e.fault.Span.Start + padding, End: e.fault.Span.End + padding}
	e.Line, e.Column = e.fault.In(s.Name, strings.Repeat("\n", padding)+s.Text).Position()
	return e
}
