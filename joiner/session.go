package joiner

import (
	"context"
	"fmt"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/op"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// statementTimeout bounds a statement's wait for the broker and the registry.
const statementTimeout = 30 * time.Second

// Session is one client's way to an engine. It is not safe for concurrent use.
type Session struct {
	Settings
	engine *Engine
}

// NewSession returns a session with no properties or variables of its own.
func (e *Engine) NewSession() *Session { return &Session{engine: e} }

// Execute runs a script's statements in order, and returns a result for each one that ran.
//
// All of them are first tried on a scratch copy of the catalogue, the topics and the
// registry: if one fails there, none runs. A later failure undoes nothing. Errors are *Error.
func (s *Session) Execute(ctx context.Context, script Script) ([]Result, error) {
	return s.execute(ctx, script.Split(), nil)
}

// execute is Execute. If the parts are of a file that is applied once, progress has
// an entry for before each, and one for after the last.
func (s *Session) execute(ctx context.Context, parts []Script, progress []fileProgress) ([]Result, error) {
	statements := make([]syntax.Statement, len(parts))
	trial := s.newTrial()
	for i, part := range parts {
		err := task.Guard(func() (err error) {
			if statements[i], err = trial.parse(part); err != nil || len(parts) == 1 && hasOneEffect(statements[i]) {
				return err
			}
			_, err = trial.execute(ctx, part, statements[i])
			return err
		})
		if err != nil {
			return nil, part.failure(i, err)
		}
	}

	request := s.newRequest()
	results := make([]Result, 0, len(parts))
	for i, part := range parts {
		err := task.Guard(func() error {
			if progress != nil {
				request.file = &progress[i+1]
				if err := request.announceInserts(ctx, statements[i:], progress[i:]); err != nil {
					return err
				}
			}
			result, err := request.execute(ctx, part, statements[i])
			if err == nil {
				results = append(results, result)
			}
			return err
		})
		if err != nil {
			return results, part.failure(i, err)
		}
	}
	return results, nil
}

// hasOneEffect reports whether a statement cannot fail halfway, so that by itself it needs no trial.
func hasOneEffect(statement syntax.Statement) bool {
	switch statement.(type) {
	case *syntax.CreateSource, *syntax.CreateAs:
		return false // a topic and schemas
	}
	return true
}

// request is one pass over a script's statements: a trial, or the real one.
type request struct {
	*Settings
	engine  *Engine
	topics  *topics
	schemas serde.Schemas
	codecs  *serde.Codecs
	// defaults are the server's properties: for a stored statement, those of its time.
	defaults map[string]string
	// file is how far the statement takes a file that is applied once, if it is of one.
	file *fileProgress
	// announced has the records of such a file's current insertRun.
	announced map[syntax.Statement]insertion
	// scratch stands in for the engine's state in a trial or for a stored statement, and is otherwise nil.
	scratch *state
	// inserters spares each INSERT VALUES the making of encoders.
	inserters map[*catalog.Source]*Inserter
}

func (s *Session) newRequest() *request {
	e := s.engine
	return &request{
		Settings: &s.Settings, engine: e, topics: e.newTopics(), schemas: e.config.Schemas, codecs: e.codecs,
		defaults: e.defaults, inserters: map[*catalog.Source]*Inserter{},
	}
}

// newTrial returns a request that changes nothing outside itself.
func (s *Session) newTrial() *request {
	e := s.engine
	trial := s.newRequest()
	trial.Settings, trial.topics.trial, trial.scratch = new(s.Settings), true, e.state.Load()
	if e.config.Schemas != nil {
		trial.schemas = newScratchSchemas(e.config.Schemas)
		trial.codecs = serde.New(trial.schemas, e.config.Languages...)
	}
	return trial
}

func (r *request) isTrial() bool { return r.scratch != nil }

func (r *request) state() *state {
	if r.isTrial() {
		return r.scratch
	}
	return r.engine.state.Load()
}

// settings returns the server's properties with the session's over them.
func (r *request) settings() map[string]string {
	if len(r.properties) == 0 {
		return r.defaults
	}
	return merged(r.defaults, r.properties)
}

func (r *request) planner() *plan.Planner {
	planner := &plan.Planner{Catalog: r.state().catalog, Funcs: r.engine.funcs, Codecs: r.codecs, Infer: r.infer, Settings: r.settings()}
	if !r.isTrial() {
		planner.OnFinding = func(cause, message string) {
			r.engine.log.report(&definition{id: "INSERT_VALUES"}, op.Fault{Kind: op.Finding, Cause: cause, Message: message})
		}
	}
	return planner
}

// substitutions returns the variables that ${name} may use.
func (r *request) substitutions() syntax.Variables {
	if len(r.variables) > 0 && setting(r.settings(), substituteEnabled) == "false" {
		return nil
	}
	return r.variables
}

func (r *request) parse(part Script) (syntax.Statement, error) { return part.parse(r.substitutions()) }

func (r *request) sql(part Script) string { return r.substitutions().Substitute(part.SQL()) }

// bounded returns a context that ends with the statement's time.
func (r *request) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, statementTimeout)
}

func (r *request) execute(ctx context.Context, part Script, statement syntax.Statement) (result Result, err error) {
	if r.engine.ctx.Err() != nil {
		return result, ErrClosed
	}
	result.Statement = r.sql(part)
	if _, ok := statement.(*syntax.CreateConnector); ok {
		result.Statement, _ = syntax.Mask(result.Statement)
	}
	switch st := statement.(type) {
	case *syntax.Set, *syntax.Unset, *syntax.Define, *syntax.Undefine:
		result.Warnings, err = r.apply(st)
		return result, err
	case *syntax.AssertTopic: // with a timeout of its own
		result.Reply, err = r.assertTopic(ctx, st)
		return result, err
	case *syntax.AssertSchema:
		result.Reply, err = r.assertSchema(ctx, st)
		return result, err
	}
	ctx, cancel := r.bounded(ctx)
	defer cancel()
	result.Reply, err = r.dispatch(ctx, result.Statement, statement)
	return result, err
}

// planning returns what plans a statement that changes the catalogue, or nil for any other.
func (r *request) planning(sql string, statement syntax.Statement) func(context.Context) (*change, error) {
	switch st := statement.(type) {
	case *syntax.CreateSource:
		return func(ctx context.Context) (*change, error) { return r.createSource(ctx, sql, st) }
	case *syntax.CreateAs:
		return func(ctx context.Context) (*change, error) { return r.createAs(ctx, sql, st) }
	case *syntax.InsertSelect:
		return func(ctx context.Context) (*change, error) { return r.insertSelect(ctx, sql, st) }
	case *syntax.AlterSource:
		return func(context.Context) (*change, error) { return r.alterSource(sql, st) }
	case *syntax.DropSource:
		return func(context.Context) (*change, error) { return r.dropSource(st) }
	case *syntax.CreateType:
		return func(context.Context) (*change, error) { return r.createType(st) }
	case *syntax.DropType:
		return func(context.Context) (*change, error) { return r.dropType(st) }
	case *syntax.ControlQuery:
		return func(context.Context) (*change, error) { return r.controlQuery(st) }
	}
	return nil
}

func (r *request) dispatch(ctx context.Context, sql string, statement syntax.Statement) (Reply, error) {
	if planned := r.planning(sql, statement); planned != nil {
		return r.change(ctx, sql, planned)
	}
	switch st := statement.(type) {
	case *syntax.InsertValues:
		return nil, r.insertValues(ctx, st)
	case *syntax.Show:
		return r.show(ctx, st)
	case *syntax.DescribeSource:
		return r.describeSource(ctx, st)
	case *syntax.DescribeAll:
		return r.describeAll(ctx, st.Kind == syntax.Table, st.Extended)
	case *syntax.DescribeFunction:
		return r.describeFunction(st)
	case *syntax.Explain:
		return r.explain(ctx, sql, st)
	case *syntax.CreateConnector, *syntax.DropConnector, *syntax.DescribeConnector:
		return r.relay(ctx, st)
	}
	return nil, notExecutable(statement)
}

// notExecutable says why Execute does not take a statement.
func notExecutable(statement syntax.Statement) error {
	switch statement.(type) {
	case *syntax.Query, *syntax.Print:
		return classed{WrongEndpoint, refuse("SELECT and PRINT give rows, so they cannot run among other statements").
			Hint("run it as a query by itself: over HTTP, send it to /query or /query-stream")}
	case *syntax.AssertValues, *syntax.AssertSource:
		return refuse("this ASSERT belongs in a SQL test").Hint("run the file with brooklet test").WithClass(diag.Syntax)
	case *syntax.RunScript, *syntax.Spool:
		return refuse("the server reads and writes no files").Hint("run this statement at the prompt of brooklet sql")
	case *syntax.AlterSystem:
		return refuse("ALTER SYSTEM needs ksqlDB's shared runtimes, which are off").
			Hint("use SET, which applies to the statements that follow it")
	}
	return fmt.Errorf("a statement of type %T has no executor", statement)
}

// single parses a script's only statement and hands it to work, whose error it binds to the script.
func (s *Session) single(script Script, work func(r *request, sql string, statement syntax.Statement) error) error {
	part, err := script.only()
	if err != nil {
		return err
	}
	return part.failure(0, task.Guard(func() error {
		r := s.newRequest()
		statement, err := r.parse(part)
		if err != nil {
			return err
		}
		return work(r, r.sql(part), statement)
	}))
}
