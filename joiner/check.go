package joiner

import (
	"context"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
)

// Check returns why each of these statements, the parts of a script, would fail after those
// before it. It changes nothing, starts no query and waits for no ASSERT. An error's Index is into parts.
func (s *Session) Check(ctx context.Context, parts []Script) (failures []*Error) {
	trial := s.newTrial()
	for i, part := range parts {
		if err := task.Guard(func() error { return trial.check(ctx, part) }); err != nil {
			failures = append(failures, part.failure(i, err).(*Error))
		}
	}
	return failures
}

func (r *request) check(ctx context.Context, part Script) error {
	statement, err := r.parse(part)
	if err != nil {
		return err
	}
	switch st := statement.(type) {
	case *syntax.Print, *syntax.AssertTopic, *syntax.AssertSchema:
	case *syntax.Query:
		ctx, cancel := r.bounded(ctx)
		defer cancel()
		_, _, err = r.planSelect(ctx, r.sql(part), st)
	default:
		_, err = r.execute(ctx, part, statement)
	}
	return err
}

// Span returns the byte offsets of a part's statement in its Text.
func (s Script) Span() (start, end int) { return s.span.Start, s.span.End }

// Span returns the byte offsets of what is wrong, in the Text of a script that has no FirstLine.
func (e *Error) Span() (start, end int) { return e.fault.Span.Start, e.fault.Span.End }
