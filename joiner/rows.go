package joiner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// bufferedRows is how many rows may wait for a client before its query does.
const bufferedRows = 1024

// errLimitReached stops the producer of rows that has given as many as were asked for.
// It is a cancellation, so that the query is not listed as failed.
var errLimitReached = fmt.Errorf("the limit is reached: %w", context.Canceled)

// Row is one row of a query's result.
type Row struct {
	Values row.Row
	// Tombstone says that a table's row was deleted. Only its key columns have values.
	Tombstone bool
}

// Rows is a client's open query. It runs until its end or until Close.
type Rows struct {
	ID      string
	Kind    QueryKind
	Columns []Column

	topics []string
	filled bool                    // all rows were put before the client got any
	query  atomic.Pointer[running] // nil for a table pull or a PRINT

	// ctx ends when the producer is to stop, and done is closed once it has cleaned up.
	ctx            context.Context
	stop           context.CancelCauseFunc
	done           chan struct{}
	arrived, taken watch.Bell

	mu        sync.Mutex
	pending   []Row
	remaining int // negative for no limit
	err       error
}

// Next waits for rows, and returns all that have come. The caller owns them.
// At the end it returns io.EOF, or an *Error if the query failed.
func (r *Rows) Next(ctx context.Context) ([]Row, error) {
	for ended := false; ; {
		r.mu.Lock()
		batch, err := r.pending, r.err
		r.pending = nil
		r.mu.Unlock()
		if len(batch) > 0 {
			r.taken.Ring()
			return batch, nil
		}
		if ended {
			return nil, cmp.Or(exported(err), io.EOF)
		}
		select {
		case <-r.arrived:
		case <-r.done:
			ended = true
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Ready reports whether the query has ended, so that Next will not wait again.
func (r *Rows) Ready() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// LimitReached reports whether the query has given as many rows as its LIMIT.
func (r *Rows) LimitReached() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.remaining == 0
}

// Close ends the query, and returns when it has stopped. Any goroutine may call it.
func (r *Rows) Close() {
	r.stop(io.EOF)
	<-r.done
}

// put hands rows to the client, and then waits while too many are unread.
// An error means that no more are wanted.
func (r *Rows) put(ctx context.Context, batch ...Row) error {
	r.mu.Lock()
	if r.remaining >= 0 {
		batch = batch[:min(len(batch), r.remaining)]
		r.remaining -= len(batch)
	}
	r.pending = append(r.pending, batch...)
	r.mu.Unlock()
	r.arrived.Ring()
	for {
		r.mu.Lock()
		remaining, full := r.remaining, len(r.pending) >= bufferedRows && !r.filled
		r.mu.Unlock()
		if remaining == 0 {
			return errLimitReached
		}
		if !full {
			return ctx.Err()
		}
		select {
		case <-r.taken:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// newRows lists a client's query, if there is room for one. The caller must go on to feed or abandon it.
func (e *Engine) newRows(id string, kind QueryKind, columns []Column, limit int, topics []string) (*Rows, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.transient) >= e.mostOpen {
		return nil, classed{TooManyQueries, refuse("%d queries are open, which is the limit", e.mostOpen).
			Hint("close some (SHOW QUERIES lists push queries, and TERMINATE ends one), or raise %s", maxPushQueries)}
	}
	r := &Rows{
		ID: id, Kind: kind, Columns: columns, topics: topics, remaining: limit,
		done: make(chan struct{}), arrived: watch.NewBell(), taken: watch.NewBell(),
	}
	r.ctx, r.stop = context.WithCancelCause(e.ctx)
	e.transient[id] = r
	return r, nil
}

// feed runs produce in the background, and ends the rows when it returns. It must return when r.ctx ends.
func (e *Engine) feed(r *Rows, produce func() error) (*Rows, error) {
	if r.LimitReached() {
		r.stop(io.EOF) // LIMIT 0
	}
	if err := e.spawn(func() { e.end(r, task.Guard(produce)) }); err != nil {
		return nil, e.abandon(r, err)
	}
	return r, nil
}

// fill is feed for a few rows, which need no goroutine.
func (e *Engine) fill(r *Rows, produce func() error) (*Rows, error) {
	if e.ctx.Err() != nil {
		return nil, e.abandon(r, ErrClosed)
	}
	r.filled = true
	e.end(r, task.Guard(produce))
	return r, nil
}

// abandon ends rows that could not be started, and returns err.
func (e *Engine) abandon(r *Rows, err error) error {
	e.end(r, err)
	return err
}

func (e *Engine) end(r *Rows, err error) {
	switch cause := context.Cause(r.ctx); {
	case errors.Is(err, errLimitReached), errors.Is(cause, io.EOF):
		err = nil
	case e.ctx.Err() != nil:
		err = ErrClosed
	case cause != nil:
		err = cause
	}
	r.stop(io.EOF)
	e.mu.Lock()
	delete(e.transient, r.ID)
	e.mu.Unlock()
	r.mu.Lock()
	r.err = err
	r.mu.Unlock()
	close(r.done)
}

// CloseQuery ends the client's query with this id, and reports whether there was one.
func (e *Engine) CloseQuery(id string) bool {
	rows := e.openRows(id)
	if rows != nil {
		rows.Close()
	}
	return rows != nil
}

// openRows finds a client's query. Case is ignored, since SQL folds an id that is not quoted.
func (e *Engine) openRows(id string) *Rows {
	for _, rows := range e.allOpenRows() {
		if strings.EqualFold(rows.ID, id) {
			return rows
		}
	}
	return nil
}

func (e *Engine) allOpenRows() []*Rows {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.transient), func(a, b *Rows) int { return strings.Compare(a.ID, b.ID) })
}

// closeReaders fails the clients' queries that read a topic which is about to be deleted.
func (e *Engine) closeReaders(topic string) {
	for _, rows := range e.allOpenRows() {
		if slices.Contains(rows.topics, topic) {
			rows.stop(refuse("the query has ended because its topic %s was deleted", topic))
		}
	}
}
