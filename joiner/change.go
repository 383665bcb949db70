package joiner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// change plans a statement against the current state and carries it out, as one step.
func (r *request) change(ctx context.Context, planned func() (*change, error)) (Reply, error) {
	e := r.engine
	if !r.isTrial() {
		e.changing.Lock()
		defer e.changing.Unlock()
	}
	c, err := planned()
	if err != nil {
		return nil, err
	}
	if c.instead != nil {
		if c.closePush != "" && !r.isTrial() {
			e.CloseQuery(c.closePush)
		}
		return c.instead, nil
	}
	if !r.isTrial() { // a client that leaves now must not leave the change half made
		var cancel context.CancelFunc
		ctx, cancel = r.bounded(e.ctx)
		defer cancel()
	}
	if err := r.provide(ctx, c); err != nil {
		return nil, err
	}
	c.command.Sequence = r.state().sequence
	if r.isTrial() {
		r.scratch = r.scratch.with(c)
	} else if err := e.enact(ctx, c); err != nil {
		return nil, err
	}
	if c.deleteTopic {
		if err := r.remove(ctx, c.drop); err != nil {
			return nil, diag.From(err, diag.Span{}).Hint("%s is dropped; delete what is left of its topic and subjects by hand", c.drop.Name)
		}
	}
	return c.command, nil
}

// provide makes the topic and registers the schemas that a change needs.
func (r *request) provide(ctx context.Context, c *change) error {
	if admit := r.engine.config.AdmitTopic; admit != nil && c.put != nil {
		if err := admit(ctx, c.put.Topic.Name); err != nil {
			return refuse("%w", err)
		}
	}
	if c.createTopic {
		if err := r.topics.create(ctx, c.put.Topic); err != nil {
			return err
		}
	}
	if c.put == nil {
		return nil
	}
	for _, spec := range []serde.Spec{c.put.Key, c.put.Value} {
		var err error
		if r.isTrial() {
			err = r.codecs.CheckRegister(ctx, spec, c.put.Derived())
		}
		if err == nil {
			err = r.codecs.Register(ctx, spec, c.put.Derived())
		}
		if err != nil {
			return diag.From(err, diag.Span{})
		}
	}
	return nil
}

// remove deletes a dropped source's topic and subjects.
func (r *request) remove(ctx context.Context, source *catalog.Source) error {
	err := r.topics.delete(ctx, source.Topic.Name)
	for _, spec := range []serde.Spec{source.Key, source.Value} {
		err = errors.Join(err, r.codecs.DeleteSubject(ctx, spec))
	}
	return err
}

// enact starts and stops the queries of a change, and publishes the state after it.
// Only a start can fail, and then nothing has changed. The caller holds e.changing.
func (e *Engine) enact(ctx context.Context, c *change) error {
	if c.start != nil {
		if err := e.startPersistent(ctx, c.start); err != nil {
			return err
		}
	}
	e.state.Store(e.state.Load().with(c))
	for _, id := range c.stop {
		e.stopPersistent(id)
	}
	for _, id := range c.pause {
		e.running(id).Pause()
	}
	for _, id := range c.resume {
		e.running(id).Resume()
	}
	for _, source := range []*catalog.Source{c.put, c.drop} {
		if source != nil {
			e.dropView(source.Name)
		}
	}
	if c.deleteTopic {
		e.closeReaders(c.drop.Topic.Name)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.commands[c.command.ID] = c.command
	return nil
}

// Commands returns the latest command of each id, sorted by id.
func (e *Engine) Commands() []Command {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.commands), func(a, b Command) int { return strings.Compare(a.ID, b.ID) })
}
