package jsonschema

import (
	"fmt"
	"regexp"
	"time"

	"github.com/brooklet-dev/brooklet/registry/format/backtrack"
)

// maxMatchTime bounds the processor time of a pattern that needs backtracking. One that runs out does not match.
const maxMatchTime = 100 * time.Millisecond

// pattern is a regular expression. It runs in linear time unless it uses what RE2
// lacks, such as lookahead.
type pattern struct {
	text         string
	linear       *regexp.Regexp
	backtracking *backtrack.Regexp
}

func compilePattern(text string) (*pattern, error) {
	if linear, err := regexp.Compile(text); err == nil {
		return &pattern{text: text, linear: linear}, nil
	}
	const mostBytes = 10_000 // its parser recurses
	if len(text) > mostBytes {
		return nil, fmt.Errorf("a regular expression that is not in RE2's syntax may have at most %d bytes", mostBytes)
	}
	backtracking, err := backtrack.Compile(text, maxMatchTime)
	if err != nil {
		return nil, fmt.Errorf("not a regular expression: %w", err)
	}
	return &pattern{text: text, backtracking: backtracking}, nil
}

func (p *pattern) String() string { return p.text }

func (p *pattern) MatchString(s string) bool {
	if p.linear != nil {
		return p.linear.MatchString(s)
	}
	return p.backtracking.Matches(s)
}
