// Package backtrack runs regular expressions that need backtracking, within a limit of processor time.
//
// regexp2 stops a search by the wall clock, which on a busy machine would fail a harmless one.
// Here a search fails only once it has had the processor for most of its limit.
package backtrack

import (
	"errors"
	"runtime"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	*regexp2.Regexp
	options []regexp2.CompileOption
}

// Compile reads a pattern in regexp2's syntax.
func Compile(pattern string, limit time.Duration, options ...regexp2.CompileOption) (*Regexp, error) {
	re, err := regexp2.Compile(pattern, options...)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = limit
	return &Regexp{re, options}, nil
}

// Search returns the error of search. After regexp2.ErrMatchTimeout it calls search again, with a
// longer MatchTimeout each time, until that ends otherwise or has really used its time.
func (r *Regexp) Search(search func(*regexp2.Regexp) error) error {
	if err := search(r.Regexp); !errors.Is(err, regexp2.ErrMatchTimeout) {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	patient := regexp2.MustCompile(r.String(), r.options...)
	for patient.MatchTimeout = r.MatchTimeout; ; patient.MatchTimeout *= 2 {
		before := processorTime()
		if err := search(patient); !errors.Is(err, regexp2.ErrMatchTimeout) || processorTime()-before >= r.MatchTimeout*3/4 {
			return err
		}
	}
}

// Matches reports whether text has a match that is found within the limit.
func (r *Regexp) Matches(text string) (found bool) {
	_ = r.Search(func(re *regexp2.Regexp) (err error) { // found stays false
		found, err = re.MatchString(text)
		return err
	})
	return found
}
