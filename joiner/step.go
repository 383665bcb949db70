package joiner

import "context"

// Step makes a paused query process one record, the one that it would take next, and returns when
// the results can be read. It reports false if no record was waiting. Errors are *Error.
func (e *Engine) Step(ctx context.Context, queryID string) (stepped bool, err error) {
	q := e.running(queryID)
	if q == nil {
		return false, exported(refuse("no query with the id %s runs here", queryID).Hint("SHOW QUERIES lists them"))
	}
	if !q.Paused() {
		return false, exported(refuse("the query %s is not paused", queryID).Hint("PAUSE it first"))
	}
	if stepped, err = q.Step(ctx); err == nil {
		err = q.Err()
	}
	return stepped, exported(err)
}
