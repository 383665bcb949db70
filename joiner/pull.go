package joiner

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/expr"
	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// view keeps a table's current rows for pull queries, by reading the table's own topic.
// It starts at the first pull, so a table that nobody pulls from costs no memory.
type view struct {
	*running
	table    *catalog.Source
	follower *kafka.Follower
	memo     plan.PullMemo
	loaded   atomic.Bool // it has caught up once
}

// startPull answers a few keys of a loaded table before it returns, and anything longer in the background.
func (e *Engine) startPull(d *definition, pull *plan.TablePull, limit int) (*Rows, error) {
	rows, err := e.newRows(d.id, d.kind, lists.Map(d.columns, exportColumn), limit, nil)
	if err != nil {
		return nil, err
	}
	if v := e.currentView(pull.Table); v != nil && v.loaded.Load() && !pull.Scan && len(pull.Keys) <= pullBatchRows {
		return e.fill(rows, func() error { return e.pullTable(rows, d, v, pull, limit) })
	}
	return e.feed(rows, func() error {
		v, err := e.view(rows.ctx, pull.Table)
		if err != nil {
			return err
		}
		return e.pullTable(rows, d, v, pull, limit)
	})
}

// pullTable gives rows the table's current rows that pull asks for.
func (e *Engine) pullTable(rows *Rows, d *definition, v *view, pull *plan.TablePull, limit int) error {
	err := e.catchUp(rows.ctx, v)
	if err != nil {
		return err
	}
	report := func(kind op.FaultKind, cause, message string) {
		e.log.report(d, op.Fault{Kind: kind, Cause: cause, Message: message})
	}
	env := &expr.Env{
		OnError:   func(err error) { report(op.RowError, op.CauseExpression, err.Error()) },
		OnFinding: func(cause, message string) { report(op.Finding, cause, message) },
	}
	var found collector = &inArrivalOrder{}
	if pull.Scan && limit > 0 {
		if found, err = newInKeyOrder(e.codecs, pull.Table, v.definition.plan, limit); err != nil {
			return err
		}
	}
	var stopped error
	yield := func(stored row.Row) bool {
		if out, ok := pull.Row(env, stored); ok {
			if ready := found.add(stored, out); len(ready) > 0 {
				stopped = rows.put(rows.ctx, ready...)
			}
		}
		return stopped == nil
	}
	if pull.Scan {
		err = v.Scan(yield)
	}
	for i := 0; i < len(pull.Keys) && err == nil && stopped == nil; i++ {
		err = v.Lookup(pull.Keys[i], yield)
	}
	if err = errors.Join(err, stopped); err != nil {
		return err
	}
	return rows.put(rows.ctx, found.rest()...)
}

// catchUp waits for a view to load, however long that takes: part of a table would be a wrong
// answer. Once it has, only the embedded broker's pulls wait, and not for long.
func (e *Engine) catchUp(ctx context.Context, v *view) error {
	if e.config.Embedded && !v.follower.Current() {
		e.awaitFeeders(ctx, v.table.Topic.Name, v.follower.CatchUp)
	}
	for !v.loaded.Load() && ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, feederWait)
		err := v.CatchUp(attempt)
		cancel()
		unsettled, lags := errors.AsType[*Unsettled](err)
		if err != nil && !lags {
			return refuse("the table %s could not be read: %w", v.table.Name, err)
		}
		// Its feeders may be behind for ever; only its own lag counts.
		if !lags || v.Paused() || v.Err() != nil || !slices.ContainsFunc(unsettled.Behind, v.isMine) {
			v.loaded.Store(true)
		}
	}
	if err := v.Err(); err != nil {
		return refuse("the table %s could not be read: %w", v.table.Name, err)
	}
	return ctx.Err()
}

func (v *view) isMine(lag kafka.Lag) bool { return lag.Query == v.definition.id }

// view returns the table's view, which it starts if there is none or the last one failed.
func (e *Engine) view(ctx context.Context, table *catalog.Source) (*view, error) {
	if v := e.currentView(table); v != nil {
		return v, nil
	}
	e.changing.Lock() // so that no view starts for a table that is being dropped
	defer e.changing.Unlock()
	if v := e.currentView(table); v != nil {
		return v, nil
	}
	r := e.NewSession().newRequest()
	if !sameRows(r.state().catalog.Source(table.Name), table) {
		return nil, refuse("the table %s was replaced or dropped while the query started", table.Name).Hint("run the query again")
	}
	e.dropView(table.Name)
	v := &view{table: table}
	if table.ReadOnly {
		v.running = e.running(table.QueryID)
	} else {
		var err error
		if v.running, err = r.startView(ctx, table); err != nil {
			return nil, err
		}
	}
	v.follower = kafka.NewFollower(v.Query)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.views[table.Name] = v
	return v, nil
}

func (r *request) startView(ctx context.Context, table *catalog.Source) (*running, error) {
	ctx, cancel := r.bounded(ctx)
	defer cancel()
	current, err := r.topics.refresh(ctx, table)
	if err != nil {
		return nil, err
	}
	query, err := r.planner().Materialize(current)
	if err != nil {
		return nil, err
	}
	return r.engine.start(ctx, &definition{id: "VIEW_" + table.Name, plan: query, reset: "earliest"}, kafka.QueryConfig{})
}

func (e *Engine) currentView(table *catalog.Source) *view {
	if table == nil {
		return nil
	}
	e.mu.Lock()
	v := e.views[table.Name]
	e.mu.Unlock()
	if v == nil || !sameRows(v.table, table) || v.Err() != nil || table.ReadOnly && v.running != e.running(table.QueryID) {
		return nil
	}
	return v
}

// sameRows reports whether a view of one definition serves the other. a may be nil.
func sameRows(a, b *catalog.Source) bool { return a != nil && (a == b || a.Statement == b.Statement) }

// dropView stops a table's view, if it has one. The caller holds e.changing.
func (e *Engine) dropView(table string) {
	e.mu.Lock()
	v := e.views[table]
	delete(e.views, table)
	e.mu.Unlock()
	if v != nil && !v.table.ReadOnly {
		e.discard(v.running)
	}
}
