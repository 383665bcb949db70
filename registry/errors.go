package registry

import (
	"errors"
	"fmt"
)

// Code is one of Confluent's error codes. Its first three digits are the HTTP status.
type Code int

// The codes of the registry's refusals.
const (
	SubjectNotFound       Code = 40401
	VersionNotFound       Code = 40402
	SchemaNotFound        Code = 40403
	SubjectSoftDeleted    Code = 40404
	SubjectNotSoftDeleted Code = 40405
	VersionSoftDeleted    Code = 40406
	VersionNotSoftDeleted Code = 40407
	ConfigNotFound        Code = 40408
	ModeNotFound          Code = 40409
	Incompatible          Code = 40901
	InvalidSchema         Code = 42201
	InvalidVersion        Code = 42202
	InvalidLevel          Code = 42203
	InvalidMode           Code = 42204
	NotPermitted          Code = 42205
	StillReferenced       Code = 42206
	InvalidSubject        Code = 42208
	TooLarge              Code = 42209
	InvalidRuleSet        Code = 42210
	ContextNotEmpty       Code = 42211
	StoreFailed           Code = 50001
	ForwardFailed         Code = 50003
	NoLeader              Code = 50004
)

// Status returns the HTTP status that goes with the code.
func (c Code) Status() int {
	for c >= 1000 {
		c /= 10
	}
	return int(c)
}

// Error is a refusal, in the shape that Confluent's registry sends.
type Error struct {
	Code    Code   `json:"error_code"`
	Message string `json:"message"`
	// Verdict explains an Incompatible.
	Verdict *Verdict `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the code of the Error in err's chain, or 0.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return 0
}

func errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Some clients match the text of these two, so it is Confluent's and no more.

func subjectNotFound(name subjectName) error {
	return errorf(SubjectNotFound, "Subject '%s' not found.", name)
}

func versionNotFound(number int) error {
	return errorf(VersionNotFound, "Version %d not found.", number)
}
