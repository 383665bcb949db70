// Package javaregex matches regular expressions of Java's dialect.
//
// A pattern is rewritten for regexp2, which has the lookarounds and backreferences that
// Go's own package lacks. It backtracks, so each search has a time limit.
package javaregex

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"

	"github.com/brooklet-dev/brooklet/registry/format/backtrack"
)

// timeLimit bounds the processor time for the search of one text.
const timeLimit = time.Second

const (
	maxPatternLength = 64 << 10
	maxNesting       = 200
	maxBacktracking  = 4 << 20 // slots of the matcher's stack
)

// errTooSlow means that a search passed its time limit, or needed too much memory.
var errTooSlow = errors.New("the regular expression backtracks too much on this text: make its repeats more specific, or possessive")

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	re     *backtrack.Regexp
	groups int
}

// Compile reads a pattern.
func Compile(pattern string) (*Regexp, error) {
	var re *backtrack.Regexp
	translated, err := translate(pattern)
	if err == nil {
		re, err = backtrack.Compile(translated, timeLimit, regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(maxBacktracking))
	}
	if e, ok := errors.AsType[*syntax.Error](err); ok { // its own text shows the rewritten pattern
		err = fmt.Errorf(string(e.Code), e.Args...)
	}
	if err != nil {
		return nil, fmt.Errorf("%.60q is not a valid regular expression: %w", pattern, err)
	}
	return &Regexp{re, len(re.GetGroupNumbers()) - 1}, nil
}

// Groups returns the number of capturing groups.
func (r *Regexp) Groups() int { return r.groups }

// Match is one match. It is valid until the function that got it returns.
type Match struct {
	view    regexp2.MatchView
	text    string
	offsets []int // of each character in text; nil if all are ASCII
}

// Range returns the bytes that a group matched. Group 0 is the whole match.
func (m Match) Range(group int) (start, end int, ok bool) {
	start, length, ok := m.view.GroupRange(group)
	if m.offsets == nil {
		return start, start + length, ok
	}
	return m.offsets[start], m.offsets[start+length], ok
}

// Group returns the text that a group matched, if it took part.
func (m Match) Group(group int) (string, bool) {
	start, end, ok := m.Range(group)
	return m.text[start:end], ok
}

// Each calls yield for each match in text, until it returns false.
func (r *Regexp) Each(text string, yield func(Match) bool) error {
	runes := []rune(text)
	var offsets []int
	if len(runes) != len(text) || !utf8.ValidString(text) {
		offsets = make([]int, 0, len(runes)+1)
		for at := range text {
			offsets = append(offsets, at)
		}
		offsets = append(offsets, len(text))
	}
	yielded := 0 // a search that is run again passes these matches by
	err := r.re.Search(func(re *regexp2.Regexp) error {
		// The library's limit is for each match, and a text may have many.
		start, found, late := time.Now(), 0, false
		err := re.FindRunesMatches(runes, 0, func(view regexp2.MatchView) bool {
			if found++; found > yielded {
				if yielded++; !yield(Match{view, text, offsets}) {
					return false
				}
			}
			late = time.Since(start) > re.MatchTimeout
			return !late
		})
		if late {
			return regexp2.ErrMatchTimeout
		}
		return err
	})
	if err != nil {
		return errTooSlow
	}
	return nil
}

// Split returns the pieces of text between matches. If the pattern matches the empty
// string, empty pieces at the end are dropped.
func (r *Regexp) Split(text string) (pieces []string, err error) {
	from := 0
	err = r.Each(text, func(m Match) bool {
		if start, end, _ := m.Range(0); end > 0 {
			pieces, from = append(pieces, text[from:start]), end
		}
		return true
	})
	if pieces = append(pieces, text[from:]); len(pieces) == 1 {
		return pieces, err
	}
	if r.re.Matches("") {
		for len(pieces) > 0 && pieces[len(pieces)-1] == "" {
			pieces = pieces[:len(pieces)-1]
		}
	}
	return pieces, err
}
