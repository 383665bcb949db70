package joiner

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
)

// feederWait is how long a pull query on the embedded broker waits for the queries that feed it.
const feederWait = 5 * time.Second

// Query starts a script's one SELECT or PRINT. Where it starts to read is fixed on return.
// ctx bounds only the start. Errors are *Error.
func (s *Session) Query(ctx context.Context, script Script) (rows *Rows, err error) {
	part, err := script.only()
	if err != nil {
		return nil, err
	}
	if pull, d := s.recall(part.SQL()); pull != nil {
		rows, err = s.engine.startPull(d, pull, -1)
		return rows, part.failure(0, err)
	}
	err = s.single(part, func(r *request, sql string, statement syntax.Statement) (err error) {
		ctx, cancel := r.bounded(ctx)
		defer cancel()
		switch st := statement.(type) {
		case *syntax.Query:
			rows, err = r.startSelect(ctx, part, sql, st)
		case *syntax.Print:
			rows, err = r.startPrint(ctx, st)
		default:
			err = refuse("only SELECT and PRINT give rows").Hint("execute it as a statement: over HTTP, send it to /ksql")
		}
		return err
	})
	return rows, err
}

func (r *request) startSelect(ctx context.Context, part Script, sql string, st *syntax.Query) (*Rows, error) {
	planned := r.state()
	selection, d, err := r.planSelect(ctx, sql, st)
	if err != nil {
		return nil, err
	}
	e, topics := r.engine, d.sourceTopics()
	if d.kind == TablePull {
		r.prepare(part, st, planned, selection.Lookup, d)
		return e.startPull(d, selection.Lookup, selection.Limit)
	}
	rows, err := e.newRows(d.id, d.kind, lists.Map(d.columns, exportColumn), selection.Limit, topics)
	if err != nil {
		return nil, err
	}
	if d.kind == StreamPull && e.config.Embedded {
		e.awaitFeeders(ctx, topics[0], func(ctx context.Context) error { return e.runtime.CatchUp(ctx, topics[0]) })
	}
	q, err := e.start(ctx, d, kafka.QueryConfig{
		StopAtEnd: d.kind == StreamPull,
		Rows: func(ctx context.Context, results []kafka.Row) error {
			return rows.put(ctx, clientRows(results, selection.Table)...)
		},
	})
	if err != nil {
		return nil, e.abandon(rows, err)
	}
	rows.query.Store(q)
	return e.feed(rows, func() error {
		select {
		case <-q.Done():
		case <-rows.ctx.Done():
		}
		if e.discard(q); q.Err() != nil {
			return refuse("the query has failed: %w", q.Err())
		}
		return nil
	})
}

func (r *request) planSelect(ctx context.Context, sql string, st *syntax.Query) (*plan.Selection, *definition, error) {
	planner := r.planner()
	if from := planner.Catalog.Source(st.From.Name.Name); st.Emit != syntax.NoEmit || from != nil && !from.Table {
		var err error // a table pull reads no topic itself, so it is spared this round trip
		if planner, err = r.queryPlanner(ctx, st); err != nil {
			return nil, nil, err
		}
	} else if v := r.engine.currentView(from); v != nil {
		planner.PullMemo = &v.memo
	}
	selection, err := planner.Select(st)
	if err != nil {
		return nil, nil, err
	}
	d := &definition{
		id: fmt.Sprintf("transient_%s_%d", selection.Inputs[0], rand.Int64()), sql: sql, kind: Push, plan: selection.Query,
		columns: selection.Columns, inputs: selection.Inputs, overrides: r.properties, reset: planner.Settings[offsetReset],
	}
	switch {
	case selection.Lookup != nil:
		d.kind, d.id = TablePull, newPullID()
	case selection.Pull:
		d.kind, d.reset = StreamPull, "earliest"
	case isScalable(planner, st):
		d.id = fmt.Sprintf("SCALABLE_PUSH_QUERY_%d", rand.Int64())
	}
	return selection, d, nil
}

func newPullID() string {
	return "query_" + strconv.FormatInt(time.Now().UnixMilli(), 10) + "_" + strconv.FormatUint(uint64(rand.Uint32()), 10)
}

// isScalable reports whether ksqlDB would serve a push query from a persistent query's output.
// Clients tell that by the query's id.
func isScalable(planner *plan.Planner, st *syntax.Query) bool {
	return planner.Settings[scalablePush] == "true" && planner.Settings[offsetReset] == "latest" &&
		planner.Catalog.Source(st.From.Name.Name).QueryID != "" && st.Emit == syntax.EmitChanges &&
		len(st.Joins) == 0 && st.Window == nil && st.GroupBy == nil && st.PartitionBy == nil && st.Having == nil
}

// clientRows keeps a table's tombstones, but leaves out a stream's null values, as ksqlDB does.
func clientRows(results []kafka.Row, table bool) []Row {
	rows := make([]Row, 0, len(results))
	for _, result := range results {
		if table || !result.Null {
			rows = append(rows, Row{result.Values, result.Null})
		}
	}
	return rows
}

// awaitFeeders lets a script read what it wrote. A feeder that is slow, paused or failed
// is no reason to refuse the query, which then gives what there is.
func (e *Engine) awaitFeeders(ctx context.Context, topic string, catchUp func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, feederWait)
	defer cancel()
	if e.log.feeds(topic) {
		catchUp = e.Settle // every query feeds the log
	}
	if err := catchUp(ctx); err != nil && !errors.Is(err, context.Canceled) {
		e.config.Logger.Info("a pull query went ahead of what feeds it", "reason", err)
	}
}
