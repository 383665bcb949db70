package joiner

import (
	"strings"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// maxIndent keeps a script that is all on one line from growing with the square of its length in Alone.
const maxIndent = 2000

// Keywords returns the dialect's words and type names, sorted, for completion.
func Keywords() []string { return syntax.Keywords() }

// Alone returns a part as a script of its own, to send to a server. Its errors keep their line and column.
func (s Script) Alone() Script {
	before := s.Text[max(s.span.Start-maxIndent, 0):s.span.Start]
	indent := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	return Script{Name: s.Name, Text: strings.Repeat(" ", indent) + s.SQL(), FirstLine: s.Line()}
}

// Fail returns err as an *Error that points at a part's statement.
func (s Script) Fail(err error) error { return s.failure(0, refuse("%w", err)) }

// FileStatement is a RUN SCRIPT or a SPOOL. A client carries them out, as the server touches no files.
type FileStatement struct {
	Spool bool
	Path  string // empty for SPOOL OFF
}

// FileStatement reads a part, with variables replaced. It returns nil for any other kind of statement.
func (s *Settings) FileStatement(part Script) (*FileStatement, error) {
	if first, _ := part.keywords(); first != "RUN" && first != "SPOOL" {
		return nil, nil
	}
	statement, err := part.parse(s.variables)
	switch st := statement.(type) {
	case *syntax.RunScript:
		return &FileStatement{Path: st.File}, nil
	case *syntax.Spool:
		return &FileStatement{Spool: true, Path: st.File}, nil
	}
	return nil, part.failure(0, err)
}
