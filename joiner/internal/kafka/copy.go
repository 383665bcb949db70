package kafka

import (
	"context"
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// startCopy has a file that only copies the changelog written while the query runs on, once the
// changelog has all that the file will hold.
func (c *commits) startCopy(ctx context.Context, saved progress, keep int) error {
	q := c.query
	if err := c.awaitCopy(ctx); err != nil {
		return err
	}
	checkpoint, err := c.checkpoint(keep)
	if err != nil {
		return err
	}
	copied := make(chan error, 1)
	c.copied = copied
	return q.writer.send(ctx, round{then: func(context.Context) error {
		saved.Changelog = c.changelog.mark
		c.copying.Go(func() { copied <- task.Guard(func() error { return c.save(checkpoint, saved) }) })
		return nil
	}})
}

func (c *commits) awaitCopy(ctx context.Context) error {
	if c.copied == nil {
		return nil
	}
	select {
	case err := <-c.copied:
		c.copied = nil
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// isBackfilling reports whether a query with a changelog is rounds behind, and has changed so much of
// its state that writing it all once it has caught up costs about as much as following each change.
// That lasts until it has caught up, or the last results of a backlog would wait for the write.
func (c *commits) isBackfilling(memory, changed int) bool {
	lanes := c.query.reader.lanes
	behind := slices.ContainsFunc(lanes, func(l *lane) bool { return l.seen-l.next() > int64(laneShare(len(lanes))) })
	return c.changelog != nil && !c.query.Paused() && (c.skipping || behind && 4*(changed+c.unsavedSize) > memory)
}

// skipCopy leaves the file as it is for now. After a crash, the changelog makes up for that.
func (c *commits) skipCopy(ctx context.Context) error {
	if err := c.transact(ctx); err != nil {
		return err
	}
	err := c.query.graph.WithState(func(s *state.State) error { s.Skip(c.unsaved); return nil })
	c.unsaved, c.unsavedSize, c.skipping = nil, 0, true
	c.scheduleCheckpoint()
	return err
}
