package joiner

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// change plans a statement against the current state and carries it out, as one step.
func (r *request) change(ctx context.Context, sql string, planned func(context.Context) (*change, error)) (Reply, error) {
	e := r.engine
	attempt := func() (Reply, error) { return r.attempt(ctx, sql, planned) }
	if r.isTrial() {
		return attempt()
	}
	e.changing.Lock()
	defer e.changing.Unlock()
	if e.shared != nil {
		return e.shared.contend(ctx, r, attempt)
	}
	return attempt()
}

func (r *request) attempt(ctx context.Context, sql string, planned func(context.Context) (*change, error)) (Reply, error) {
	e := r.engine
	rec := r.newRecord(sql)
	r.topics.record = rec
	c, err := planned(ctx)
	r.topics.record = nil
	if err != nil {
		return nil, err
	}
	if c.instead != nil {
		if c.closePush != "" && !r.isTrial() {
			e.CloseQuery(c.closePush)
		}
		return c.instead, nil
	}
	c.record, c.command.Sequence = rec, rec.Sequence
	rec.QueryID, rec.File = c.command.QueryID, r.file
	if r.isTrial() {
		err = r.try(ctx, c)
	} else {
		err = r.carryOut(c)
	}
	if err != nil {
		return nil, err
	}
	return c.command, nil
}

// try makes a change on a trial's scratch copies.
func (r *request) try(ctx context.Context, c *change) error {
	if err := r.provide(ctx, c); err != nil {
		return err
	}
	r.scratch = r.scratch.with(c)
	return r.remove(ctx, c)
}

// carryOut makes a change. It takes no client's context, since one that leaves must not leave
// the change half made. If the process ends first, Restore finishes it.
func (r *request) carryOut(c *change) (err error) {
	e := r.engine
	ctx, cancel := r.bounded(e.ctx)
	defer cancel()
	if c.reachesKafka() {
		if err := e.file.setUnfinished(c.record); err != nil {
			return err
		}
		defer func() {
			if e.ctx.Err() == nil {
				err = errors.Join(err, e.file.setUnfinished(nil))
			}
		}()
	}
	if err := r.provide(ctx, c); err != nil {
		return err
	}
	if err := e.store(ctx, c); err != nil {
		return err
	}
	if err := e.enact(ctx, c); err != nil {
		return err
	}
	e.shared.awaitInstances(ctx, c.record.Sequence)
	return r.remove(ctx, c)
}

// store fixes where a change's query starts, and appends the change's record to the log, if there is one.
func (e *Engine) store(ctx context.Context, c *change) (err error) {
	if e.commandLog == nil {
		return nil
	}
	if d := c.start; d != nil {
		if e.shared != nil {
			if d.storage = storageName(d.id); e.state.Load().query(d.id) != nil {
				d.storage = e.state.Load().query(d.id).storage
			}
		} else if old := e.running(d.id); old != nil {
			// After a crash, the new plan must find no rounds of the old one to run again.
			err = old.Finish(ctx)
			defer func() {
				if err != nil {
					e.restart(old)
				}
			}()
		} else {
			err = e.runtime.Purge(ctx, d.id) // an earlier query of this id may have left topics
		}
		if err != nil {
			return err
		}
		if d.ends, err = e.runtime.Ends(ctx, d.sourceTopics()...); err != nil {
			return err
		}
		c.record.Ends, c.record.Storage = d.ends, d.storage
	}
	data, err := json.Marshal(c.record)
	if err == nil && e.config.SyncLog != nil && (c.put != nil || c.start != nil) {
		err = e.config.SyncLog() // a power cut must not leave the record without its topic
	}
	if err != nil {
		return err
	}
	return e.commandLog.append(ctx, c.record.Sequence, data)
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

// remove deletes the topic and the subjects of a DROP … DELETE TOPIC.
func (r *request) remove(ctx context.Context, c *change) error {
	if !c.deleteTopic {
		return nil
	}
	err := r.topics.delete(ctx, c.drop.Topic.Name)
	for _, spec := range []serde.Spec{c.drop.Key, c.drop.Value} {
		err = errors.Join(err, r.codecs.DeleteSubject(ctx, spec))
	}
	if err != nil {
		return diag.From(err, diag.Span{}).Hint("%s is dropped; delete what is left of its topic and subjects by hand", c.drop.Name)
	}
	return nil
}

// enact starts and stops the queries of a change, and publishes the state after it. Only a
// start can fail. A stored change then holds all the same, and any other changes nothing.
// The caller holds e.changing.
func (e *Engine) enact(ctx context.Context, c *change) (err error) {
	before := e.state.Load()
	// The queries that are assigned to instances follow the published state by themselves.
	direct := func(ids []string) []string {
		return lists.Filter(ids, func(id string) bool { return !e.shared.assigns(before.query(id)) })
	}
	if d := c.start; d != nil && !e.shared.assigns(d) {
		if err = e.startPersistent(ctx, d, e.state.Load().paused[d.id]); err != nil {
			if e.commandLog == nil {
				return err
			}
			err = diag.From(err, diag.Span{}).Hint("the statement is stored, and its query will be tried again; to give up, TERMINATE %s", d.id)
		}
	}
	e.publish(c)
	for _, id := range direct(c.stop) {
		e.stopPersistent(id)
	}
	for _, id := range direct(c.pause) {
		e.running(id).Pause()
	}
	e.resume(direct(c.resume))
	for _, source := range []*catalog.Source{c.put, c.drop} {
		if source != nil {
			e.dropView(source.Name)
		}
	}
	if c.deleteTopic {
		e.closeReaders(c.drop.Topic.Name)
	}
	return err
}

// publish makes the state after a change the current one. The caller holds e.changing.
func (e *Engine) publish(c *change) {
	before := e.state.Load()
	e.state.Store(before.with(c))
	e.shared.noteChange(before, c)
	if c.command.ID != "" {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.commands[c.command.ID] = c.command
	}
}

// Commands returns the latest command of each id, sorted by id.
func (e *Engine) Commands() []Command {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.commands), func(a, b Command) int { return strings.Compare(a.ID, b.ID) })
}
