package joiner

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

var (
	// ErrClosed is in the chain of errors that come from the engine being closed.
	ErrClosed = kafka.ErrClosed
	// ErrUnknownProperty is in the chain of the refusal of a property's name.
	ErrUnknownProperty = errors.New("unknown property")
)

// Class says whose fault an error is.
type Class uint8

// The classes of error.
const (
	Refused         Class = iota // well-formed SQL that cannot be run
	SyntaxError                  // text that is not SQL
	Unsupported                  // SQL that ksqlDB runs and brooklet does not
	Internal                     // a bug in brooklet
	AssertionFailed              // an ASSERT did not hold
	WrongEndpoint                // a SELECT or PRINT was given to Execute
	TooManyQueries               // the limit on clients' queries is reached
	Unavailable                  // the broker or the registry did not answer in time
	Forbidden                    // the broker's access rules refused
)

// Error is how every statement fails. Its text gives the position, the line and the hint.
type Error struct {
	Class         Class
	Message, Hint string
	// Index says which statement of the script failed, counting from 0, and Statement is its
	// text. The text is empty when the error is not about a statement.
	Index     int
	Statement string
	// Line and Column count from 1. They are 0 when the error has no position.
	Line, Column int

	fault *diag.Error
}

func (e *Error) Error() string { return e.fault.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.fault }

// classed gives an error a class that diag does not have.
type classed struct {
	class Class
	error
}

func (c classed) Unwrap() error { return c.error }

// newError describes err, which lies at span unless it has a position of its own.
func newError(err error, span diag.Span) *Error {
	fault := diag.From(err, span)
	return &Error{Class: classOf(err), Message: fault.Message, Hint: fault.Advice, fault: fault}
}

// exported gives an error that is not about a statement the form that callers expect.
func exported(err error) error {
	if err == nil {
		return nil
	}
	return newError(err, diag.Span{})
}

func classOf(err error) Class {
	if c, ok := errors.AsType[classed](err); ok {
		return c.class
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return classOfKafka(refusal)
	}
	_, network := errors.AsType[net.Error](err) // which a passed deadline is too
	outages := []error{context.Canceled, io.EOF, serde.ErrUnavailable, kgo.ErrClientClosed, ErrClosed}
	if network || slices.ContainsFunc(outages, func(outage error) bool { return errors.Is(err, outage) }) {
		return Unavailable
	}
	if errors.Is(err, serde.ErrNoLanguage) {
		return Unsupported
	}
	switch diag.ClassOf(err) {
	case diag.Refused:
		return Refused
	case diag.Syntax:
		return SyntaxError
	case diag.Unsupported:
		return Unsupported
	}
	return Internal
}

func classOfKafka(err *kerr.Error) Class {
	switch {
	case err == kerr.TopicAuthorizationFailed, err == kerr.GroupAuthorizationFailed, err == kerr.ClusterAuthorizationFailed:
		return Forbidden
	case err.Retriable:
		return Unavailable
	}
	return Refused
}

// refuse returns a refusal that will point at the whole statement.
func refuse(format string, args ...any) *diag.Error { return diag.At(diag.Span{}, format, args...) }
