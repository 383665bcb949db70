package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/shell"
)

// The exit statuses besides 0.
const (
	statusFailed      = 1
	statusUsage       = 2
	statusUnreachable = 3
	statusInterrupted = 130
)

// statusError is an error with an exit status of its own.
type statusError struct {
	status int
	error
}

func (e statusError) Unwrap() error { return e.error }

// usageError is the error for a wrong flag or argument.
func usageError(format string, args ...any) error {
	return statusError{statusUsage, fmt.Errorf(format, args...)}
}

func exitStatus(err error) int {
	if e, ok := errors.AsType[statusError](err); ok {
		return e.status
	}
	if errors.Is(err, shell.ErrInterrupted) || errors.Is(err, context.Canceled) {
		return statusInterrupted
	}
	return statusFailed
}

// unreachable is the error for a server that does not answer at the address that flag gives.
func unreachable(what, address, flag string, cause error) error {
	return statusError{statusUnreachable, fmt.Errorf(
		"no %s answers at %s: %w\n  hint: start one with \"brooklet serve\", or name another with %s", what, address, cause, flag)}
}
