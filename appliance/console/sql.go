package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
)

func (c *console) sqlRoutes() {
	c.route("GET /api/sql/words", c.words)
	c.route("GET /api/sql/pipeline", c.pipeline)
	c.route("POST /api/sql/check", c.check)
	c.mux.HandleFunc("POST /api/sql/run", c.run)
}

// editor is what the page sends: its text, its selection, and the settings of earlier statements.
// Positions count UTF-16 code units, as JavaScript does.
type editor struct {
	SQL                   string
	Start, End            int
	Properties, Variables map[string]string
}

func (c *console) readEditor(r *http.Request) (e editor, session *joiner.Session, err error) {
	engine, err := c.engine()
	if err != nil {
		return e, nil, err
	}
	err, session = readJSON(r, &e), engine.NewSession()
	for name, value := range e.Properties {
		err = errors.Join(err, session.Set(name, value))
	}
	for name, value := range e.Variables {
		err = errors.Join(err, session.Define(name, value))
	}
	return e, session, err
}

// statement is a part of the editor's text, with its place there.
type statement struct {
	joiner.Script
	start, end int
}

// statements splits the text. The last one may lack its semicolon.
func (e editor) statements() (list []statement) {
	script := joiner.Script{Text: e.SQL}
	if !script.Complete() {
		script.Text += "\n;"
	}
	read, position := 0, 0
	for _, part := range script.Split() {
		start, end := part.Span()
		position += units(script.Text[read:start])
		list = append(list, statement{part, position, position + units(part.SQL())})
		read, position = end, list[len(list)-1].end
	}
	return list
}

// selected returns the statements that the selection touches. A bare cursor between two picks the one before it.
func (e editor) selected(all []statement) []statement {
	if e.Start < e.End {
		return slices.DeleteFunc(slices.Clone(all), func(s statement) bool { return s.end <= e.Start || s.start >= e.End })
	}
	for i, s := range slices.Backward(all) {
		if s.start <= e.Start || i == 0 {
			return all[i : i+1]
		}
	}
	return nil
}

func units(text string) (count int) {
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}

// mistake is an error at its place in the editor.
type mistake struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Line    int    `json:"line,omitempty"`
	Start   int    `json:"start"`
	End     int    `json:"end"`
}

func (e editor) locate(err error) *mistake {
	failure, ok := errors.AsType[*joiner.Error](err)
	if !ok {
		return &mistake{Message: err.Error()}
	}
	start, end := failure.Span()
	position := func(offset int) int { return units(e.SQL[:min(offset, len(e.SQL))]) }
	return &mistake{failure.Message, failure.Hint, min(failure.Line, strings.Count(e.SQL, "\n")+1), position(start), position(end)}
}

// check answers with the first mistake of the selected statements, or else the first syntax error.
// Other refusals are left out: a CREATE that has run stays in the editor, and would be refused now.
func (c *console) check(r *http.Request) (any, error) {
	e, session, err := c.readEditor(r)
	if err != nil {
		return nil, err
	}
	all := e.statements()
	selected := e.selected(all)
	var found *joiner.Error
	for _, failure := range session.Check(r.Context(), scripts(all)) {
		if slices.Contains(selected, all[failure.Index]) {
			return e.locate(failure), nil
		}
		if found == nil && failure.Class == joiner.SyntaxError {
			found = failure
		}
	}
	if found == nil {
		return nil, nil
	}
	return e.locate(found), nil
}

func scripts(statements []statement) (parts []joiner.Script) {
	for _, s := range statements {
		parts = append(parts, s.Script)
	}
	return parts
}

// run runs the selected statements in order, once all have passed a trial. It answers with a line of JSON for each event.
func (c *console) run(w http.ResponseWriter, r *http.Request) {
	e, session, err := c.readEditor(r)
	if err != nil {
		writeError(w, err)
		return
	}
	out, parts := newEvents(w), scripts(e.selected(e.statements()))
	if len(parts) > 1 {
		if failures := session.Check(r.Context(), parts); len(failures) > 0 {
			out.send(object{"mistake": e.locate(failures[0])})
			return
		}
	}
	for _, part := range parts {
		if err := runStatement(r.Context(), session, part, out, r.Host); err != nil {
			out.send(object{"mistake": e.locate(err)})
			return
		}
	}
}

func runStatement(ctx context.Context, session *joiner.Session, part joiner.Script, out events, host string) error {
	if part.Kind() == joiner.KindQuery {
		rows, err := session.Query(ctx, part)
		if err != nil {
			return err
		}
		defer rows.Close()
		return sendRows(ctx, part.SQL(), rows, out)
	}
	results, err := session.Execute(ctx, part)
	for _, result := range results {
		out.send(object{"done": object{
			// The statement as the engine tells it, which has no passwords.
			"statement": result.Statement, "warnings": orEmpty(result.Warnings), "replies": rest.Present(host, result),
			"properties": session.Properties(), "variables": session.Variables(),
		}})
	}
	return err
}

// words lists what the editor highlights and completes, apart from the names in the pipeline.
func (c *console) words(*http.Request) (any, error) {
	engine, err := c.engine()
	if err != nil {
		return nil, err
	}
	functions := []object{}
	for _, f := range engine.Functions() {
		functions = append(functions, object{"name": f.Name, "doc": f.Doc})
	}
	return object{"keywords": joiner.Keywords(), "functions": functions}, nil
}

// pipeline describes the streams, tables and persistent queries. The page works out rates from their totals.
func (c *console) pipeline(r *http.Request) (any, error) {
	engine, err := c.engine()
	if err != nil {
		return nil, err
	}
	all := engine.Sources()
	var topics []string
	for _, s := range all {
		topics = append(topics, s.Topic)
	}
	slices.Sort(topics)
	spans, err := c.spans(r.Context(), slices.Compact(topics)...)

	sources, queries := []object{}, []object{}
	for _, s := range all {
		columns, written := []object{}, int64(0)
		for _, column := range s.Columns {
			columns = append(columns, object{"name": column.Name, "type": column.Type.String()})
		}
		for _, partition := range spans[s.Topic] {
			written += partition.End
		}
		sources = append(sources, object{"name": s.Name, "table": s.Table, "topic": s.Topic, "columns": columns, "written": written})
	}
	for _, q := range engine.Queries() {
		if q.Kind == joiner.Persistent {
			queries = append(queries, describeQuery(q))
		}
	}
	return object{"sources": sources, "queries": queries}, err
}

func describeQuery(q joiner.Query) object {
	described := object{
		"id": q.ID, "statement": q.Statement, "state": q.State, "sources": q.Sources, "sink": q.Sink,
		"read": q.Read, "written": q.Written, "matched": q.Matched, "missed": q.Missed, "dropped": q.Dropped,
	}
	if q.Err != nil {
		described["error"] = q.Err.Error()
	}
	return described
}
