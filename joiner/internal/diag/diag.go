// Package diag holds the errors that users see about their SQL.
//
// An error says where (a span of the text), what (a message) and what to do
// next (a hint). It is made where the fault is found, knowing only byte
// offsets, and bound to the file and its text by whoever holds them.
package diag

import (
	"errors"
	"fmt"
)

// Span is a range of bytes in SQL text. The zero Span is no position.
type Span struct{ Start, End int }

// Pos returns the span, so that whatever embeds one can tell its position.
func (s Span) Pos() Span { return s }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Start, last.End} }

// Class says whose fault an error is.
type Class uint8

// The classes of error.
const (
	Refused     Class = iota // well-formed SQL that cannot be run
	Syntax                   // text that is not SQL
	Unsupported              // SQL that ksqlDB runs and brooklet does not
	Internal                 // a fault in brooklet or in what it depends on
)

// Error is a fault at a place in SQL text.
type Error struct {
	Span    Span
	Class   Class
	Message string
	Advice  string // what to do next; may be empty

	cause error
	file  string
	text  string
}

// At returns a refusal of the SQL at span. As with fmt.Errorf, %w wraps a cause.
func At(span Span, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Span: span, Message: err.Error(), cause: errors.Unwrap(err)}
}

// From returns the *Error in err's chain, or else a refusal at span that wraps err.
// An *Error with no position gets span.
func From(err error, span Span) *Error {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return At(span, "%w", err)
	}
	if e.Span == (Span{}) {
		e.Span = span
	}
	return e
}

// ClassOf returns the class of the *Error in err's chain. Any other error is Internal.
func ClassOf(err error) Class {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return Internal
}

// WithClass sets the class and returns e.
func (e *Error) WithClass(class Class) *Error {
	e.Class = class
	return e
}

// Hint sets the advice and returns e.
func (e *Error) Hint(format string, args ...any) *Error {
	e.Advice = fmt.Sprintf(format, args...)
	return e
}

// In binds e to the text that its span points into, and returns e. The file name may be empty.
func (e *Error) In(file, text string) *Error {
	e.file, e.text = file, text
	return e
}

// Unwrap returns the cause that At was given with %w.
func (e *Error) Unwrap() error { return e.cause }
