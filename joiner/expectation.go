package joiner

import (
	"context"
	"errors"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Expectation is what an ASSERT VALUES or ASSERT NULL VALUES says of a source's next record.
type Expectation struct {
	Source    Source
	Tombstone bool
	// Columns are those that it lists, which may include ROWTIME, WINDOWSTART and WINDOWEND.
	Columns []row.Field
	Values  row.Row
}

// Expectation evaluates a SQL test's one ASSERT VALUES or ASSERT NULL VALUES. It reads no records.
func (s *Session) Expectation(_ context.Context, script Script) (expectation Expectation, err error) {
	err = s.single(script, func(r *request, _ string, statement syntax.Statement) error {
		st, ok := statement.(*syntax.AssertValues)
		if !ok {
			return refuse("this is not an ASSERT VALUES or an ASSERT NULL VALUES")
		}
		source, columns, values, err := r.planner().Expected(st)
		if err == nil {
			expectation = Expectation{exportSource(source), st.Tombstone, columns, values}
		}
		return err
	})
	return expectation, err
}

// CheckSource runs a SQL test's one ASSERT STREAM or ASSERT TABLE. A mismatch has the class AssertionFailed.
func (s *Session) CheckSource(_ context.Context, script Script) error {
	return s.single(script, func(r *request, _ string, statement syntax.Statement) error {
		st, ok := statement.(*syntax.AssertSource)
		if !ok {
			return refuse("this is not an ASSERT STREAM or an ASSERT TABLE")
		}
		err := r.planner().AssertSource(st)
		if errors.Is(err, plan.ErrMismatch) {
			return classed{AssertionFailed, err}
		}
		return err
	})
}

// ParseColumns reads a list of columns as CREATE STREAM has it, without the parentheses.
func (e *Engine) ParseColumns(text string) ([]Column, error) {
	definitions, err := syntax.ParseColumns(text)
	if err != nil {
		return nil, exported(err)
	}
	columns, err := e.NewSession().newRequest().planner().Columns(definitions)
	return lists.Map(columns, exportColumn), exported(err)
}
