package rest

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/brooklet-dev/brooklet/joiner"
)

// ksqlDB's error codes. The HTTP status is the code divided by 100.
const (
	codeBadRequest     = 40000
	codeBadStatement   = 40001
	codeQueryEndpoint  = 40002
	codeTooManyQueries = 40003
	codeNeedsHTTP2     = 40004
	codeForbidden      = 40301
	codeNotFound       = 40400
	codeNotAcceptable  = 40600
	codeTooLarge       = 41300
	codeAssertion      = 41700
	codeInternal       = 50000
	codeShuttingDown   = 50303
)

// Error is the body of a failed request.
type Error struct {
	Type    string `json:"@type"` // generic_error or statement_error
	Code    int    `json:"error_code"`
	Message string `json:"message"`
	// StatementText is the statement that failed, and Entities the replies to those that had run.
	StatementText string   `json:"statementText,omitempty"`
	Entities      Entities `json:"entities,omitzero"`
	// Unsupported is brooklet's own: ksqlDB would run the statement.
	Unsupported bool `json:"unsupported,omitempty"`
}

func (e *Error) Error() string { return e.Message }

func errorf(code int, format string, args ...any) *Error {
	return &Error{Type: "generic_error", Code: code, Message: fmt.Sprintf(format, args...)}
}

// asError gives any error its code and shape.
func asError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	failure, ok := errors.AsType[*joiner.Error](err)
	if !ok {
		return errorf(codeInternal, "%v", err)
	}
	e := errorf(codeOf(failure), "%v", failure)
	e.Unsupported = failure.Class == joiner.Unsupported
	if failure.Statement != "" && e.Code != codeAssertion {
		e.Type, e.StatementText, e.Entities = "statement_error", failure.Statement, Entities{}
	}
	return e
}

func codeOf(failure *joiner.Error) int {
	switch {
	case errors.Is(failure, joiner.ErrClosed):
		return codeShuttingDown
	case failure.Class == joiner.Forbidden:
		return codeForbidden
	case failure.Class == joiner.WrongEndpoint:
		return codeQueryEndpoint
	case failure.Class == joiner.TooManyQueries:
		return codeTooManyQueries
	case failure.Class == joiner.AssertionFailed:
		return codeAssertion
	case failure.Class == joiner.Internal, failure.Class == joiner.Unavailable:
		return codeInternal
	case failure.Statement == "":
		return codeBadRequest
	}
	return codeBadStatement
}

func writeError(w http.ResponseWriter, err error) {
	e := asError(err)
	writeJSON(w, e.Code/100, mediaJSON, e)
}
