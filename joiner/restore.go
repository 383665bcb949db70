package joiner

import (
	"context"
	"fmt"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// Restore reads the stored catalogue and resumes its queries. An engine that stores its
// catalogue needs this once, before its first statement. A query that cannot resume is
// no error here: it shows as failed, and is tried again.
func (e *Engine) Restore(ctx context.Context) error {
	if e.commandLog == nil {
		return nil
	}
	if err := e.shared.createTopics(ctx); err != nil {
		return err
	}
	e.changing.Lock()
	last, err := e.restore(ctx)
	e.changing.Unlock()
	if err == nil {
		err = e.shared.join()
	}
	if err != nil {
		return err
	}
	return e.finishInterrupted(ctx, last)
}

func (e *Engine) restore(ctx context.Context) (last *change, err error) {
	err = e.readLog(ctx, func(c *change) {
		e.publish(c)
		last = c
	})
	if err != nil {
		return nil, err
	}
	// None may run until all are there: a query waits only for the feeders that it can see.
	s := e.state.Load()
	direct := lists.Filter(s.queries, func(d *definition) bool { return !e.shared.assigns(d) })
	for _, d := range direct {
		_ = e.startPersistent(ctx, d, true) // the query keeps the error
	}
	e.resume(lists.Filter(s.queryIDs(), func(id string) bool { return !s.paused[id] && !e.shared.assigns(s.query(id)) }))
	return last, ctx.Err()
}

// readLog plans each stored record that the state does not have yet, and hands its change to
// apply, which must publish it. The caller holds e.changing.
func (e *Engine) readLog(ctx context.Context, apply func(*change)) error {
	records, err := e.commandLog.read(ctx, e.state.Load().sequence)
	if err != nil {
		return err
	}
	for _, data := range records {
		s := e.state.Load()
		rec, err := decodeRecord(data)
		if err != nil {
			return fmt.Errorf("stored statement %d: %w", s.sequence, err)
		}
		var c *change
		if err := task.Guard(func() (err error) { c, err = e.replan(ctx, s, rec); return err }); err != nil {
			return fmt.Errorf("stored statement %d no longer works: %w\n  statement: %s\n  hint: start with the functions and schema languages that it was first run with",
				s.sequence, err, rec.SQL)
		}
		apply(c)
	}
	return nil
}

// finishInterrupted completes the statement that a crash cut short, if there is one. If it was
// stored, what it drops may be left. If not, its topic may be there with nothing that uses it.
func (e *Engine) finishInterrupted(ctx context.Context, last *change) error {
	rec, err := e.file.unfinished()
	if rec == nil {
		return err
	}
	r := (&Session{Settings{properties: rec.Overrides}, e}).newRequest()
	bounded, cancel := r.bounded(ctx)
	defer cancel()
	switch {
	case rec.Sequence == e.state.Load().sequence:
		r.file = rec.File
		err = task.Guard(func() error { return r.redo(bounded, rec.SQL) })
	case last != nil && last.record.Sequence == rec.Sequence && last.record.SQL == rec.SQL:
		for _, id := range last.stop {
			e.purge(id)
		}
		err = r.remove(bounded, last)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		e.config.Logger.Warn("could not finish a statement that a crash had interrupted", "statement", rec.SQL, "error", err)
	}
	return e.file.setUnfinished(nil)
}

func (r *request) redo(ctx context.Context, sql string) error {
	statement, err := r.parse(Script{Text: sql}.Split()[0])
	if err == nil {
		_, err = r.dispatch(ctx, sql, statement)
	}
	return err
}
