package joiner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/task"
	"github.com/brooklet-dev/brooklet/joiner/internal/why"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// What Why takes and gives. docs/why.md describes the causes.
type (
	// Question picks the records to explain; the zero value asks for a summary of the recent ones.
	Question = why.Question
	// Answer has a report for each query. Its String is what brooklet why prints.
	Answer = why.Answer
	// Report explains one query.
	Report = why.Report
	// Explained is an input record, with the rows that it gave or the cause for which it gave none.
	Explained = why.Record
	// Place is a record's topic, partition and offset.
	Place = why.Place
	// Diagnosis is something to know of a topic or a query as a whole.
	Diagnosis = why.Finding
)

// ParsePlace reads topic:partition:offset, or a Place's String.
func ParsePlace(text string) (Place, error) { return why.ParsePlace(text) }

// diagnosisTimeout bounds the reading of topics for one answer.
const diagnosisTimeout = 2 * time.Minute

// Why explains what became of the input records of the queries that write a stream or table.
// name may also be a query's id. For a source that no query writes, it says which of its own
// records can be read. It first lets the queries catch up, for five seconds at most. Errors are *Error.
func (e *Engine) Why(ctx context.Context, name string, question Question) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	err = task.Guard(func() error {
		if err := question.Check(); err != nil {
			return refuse("%v", err)
		}
		jobs, err := e.jobsFor(ctx, name)
		for i := 0; i < len(jobs) && err == nil; i++ {
			var report Report
			report, err = jobs[i].Explain(ctx, question)
			answer = append(answer, report)
		}
		return err
	})
	if err != nil {
		return nil, exported(err)
	}
	return answer, nil
}

func (e *Engine) jobsFor(ctx context.Context, name string) (jobs []*why.Job, err error) {
	s := e.state.Load()
	source := s.sourceCalled(name)
	for _, d := range s.queries {
		if source != nil && d.sink.Name == source.Name || source == nil && strings.EqualFold(d.id, name) {
			jobs = append(jobs, e.liveJob(ctx, s, d, e.running(d.id)))
		}
	}
	if rows := e.openRows(name); rows != nil && rows.query.Load() != nil {
		q := rows.query.Load()
		jobs = append(jobs, e.liveJob(ctx, s, q.definition, q))
	}
	if jobs != nil {
		return jobs, nil
	}
	if source == nil {
		return nil, refuse("there is no stream, table or query called %s", name).
			Hint("SHOW STREAMS, SHOW TABLES and SHOW QUERIES list them").Suggest(strings.ToUpper(name), slices.Concat(s.catalog.SourceNames(), s.queryIDs()))
	}
	job, err := e.NewSession().newRequest().readingJob(ctx, source)
	return []*why.Job{job}, err
}

// sourceCalled finds a stream or table by its name as SQL would read it, or else by its topic.
func (s *state) sourceCalled(name string) *catalog.Source {
	for _, spelling := range []string{strings.Trim(name, "`\""), strings.ToUpper(name)} {
		if source := s.catalog.Source(spelling); source != nil {
			return source
		}
	}
	if sources := s.catalog.OnTopic(name); len(sources) == 1 {
		return sources[0]
	}
	return nil
}

// liveJob describes a query as it has run. q is nil if it does not run in this process.
func (e *Engine) liveJob(ctx context.Context, s *state, d *definition, q *running) *why.Job {
	job := e.newJob(s, d)
	if q != nil {
		ctx, cancel := context.WithTimeout(ctx, feederWait)
		defer cancel()
		_ = q.CatchUp(ctx) // the answer shows what a paused or slow query has yet to read
		job.History = q.History()
	}
	return job
}

// readingJob describes a query that reads all of a source.
func (r *request) readingJob(ctx context.Context, source *catalog.Source) (*why.Job, error) {
	sql := fmt.Sprintf("SELECT * FROM %s EMIT CHANGES;", syntax.QuoteName(source.Name))
	statements, err := syntax.Parse(sql)
	if err != nil {
		return nil, err
	}
	_, d, err := r.planSelect(ctx, sql, statements[0].(*syntax.Query))
	if err != nil {
		return nil, err
	}
	d.id = source.Name
	return r.engine.newJob(r.state(), d), nil
}

func (e *Engine) newJob(s *state, d *definition) *why.Job {
	job := &why.Job{Name: d.id, Plan: d.plan, Codecs: e.codecs, Topics: e.runtime, OnePartition: e.config.OnePartition}
	job.Columns = lists.Map(d.columns, func(column catalog.Column) row.Field { return column.Field })
	if sink := d.plan.Sink; sink != nil {
		job.Columns = slices.Concat(sink.Key.Columns, sink.Value.Columns)
	}
	for _, other := range s.queries {
		if !other.materializes() {
			job.Derived = append(job.Derived, other.sink.Name)
		}
	}
	return job
}
