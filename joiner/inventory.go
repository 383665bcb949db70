package joiner

import (
	"fmt"
	"slices"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Source describes a stream or a table.
type Source struct {
	Name            string
	Table, ReadOnly bool
	Topic           string
	Partitions      int
	Columns         []Column // key columns first
	Key, Value      serde.Spec
	// WrapStated is set when a property chose Value.Wrapped, and not the format's default.
	WrapStated bool
	Window     Window
	// Timestamp names the column that gives a row's time; it is empty for the record's own.
	Timestamp, TimestampFormat string
	Statement                  string
}

// Column is a column of a source or of a query's result.
type Column struct {
	row.Field
	Key       bool
	Headers   bool   // HEADERS or HEADER('key')
	HeaderKey string // of the latter
}

// Window describes the window that keys carry.
type Window struct {
	Type string // TUMBLING, HOPPING or SESSION; empty for none
	Size time.Duration
}

// QueryKind says where a query's rows go, and when it ends.
type QueryKind uint8

// The kinds of query.
const (
	Persistent QueryKind = iota
	Push
	StreamPull
	TablePull
	Print
)

// Query describes a persistent query or a push query.
type Query struct {
	ID, Statement string
	Kind          QueryKind
	// State is RUNNING, PAUSED or ERROR, and empty for a query that EXPLAIN only planned.
	State    string
	Err      error
	FailedAt time.Time
	// Instance runs the query, if instances share the work; State is UNRESPONSIVE until it has
	// said so. While it is Restoring the query's state, Restored is the percentage done.
	Instance  string
	Restoring bool
	Restored  int

	Sources, SourceTopics []string
	Sink, SinkTopic       string // empty for a push query
	InternalTopics        []string
	Columns               []Column
	Window                Window
	Plan                  string
	Properties            map[string]string // those that its session had set
	Counts
}

// Counts are a query's totals since it started.
type Counts struct {
	Read, Written   int64
	Matched, Missed int64 // its joins' look-ups
	Dropped         int64 // records that it could not use
	Failed          int64 // expressions that failed and gave null
}

func (c Counts) String() string {
	text := fmt.Sprintf("read %d, written %d", c.Read, c.Written)
	if c.Matched+c.Missed > 0 {
		text += fmt.Sprintf(", matched %d, missed %d", c.Matched, c.Missed)
	}
	return text + fmt.Sprintf(", dropped %d, failed expressions %d", c.Dropped, c.Failed)
}

// Sources returns the streams and tables, sorted by name.
func (e *Engine) Sources() []Source { return lists.Map(e.state.Load().catalog.Sources(), exportSource) }

// Source returns the stream or table of exactly this name.
func (e *Engine) Source(name string) (Source, bool) {
	if source := e.state.Load().catalog.Source(name); source != nil {
		return exportSource(source), true
	}
	return Source{}, false
}

// Queries returns the persistent queries in order of creation, then the push queries.
func (e *Engine) Queries() []Query {
	queries := lists.Map(e.state.Load().queries, e.describeQuery)
	for _, rows := range e.allOpenRows() {
		if q := rows.query.Load(); q != nil && rows.Kind == Push {
			queries = append(queries, q.describe())
		}
	}
	return queries
}

// describeQuery describes a persistent query, which in a trial may not have started.
func (e *Engine) describeQuery(d *definition) Query {
	if e.shared.assigns(d) {
		return e.shared.describe(d)
	}
	if q := e.running(d.id); q != nil {
		return q.describe()
	}
	return d.describe()
}

func (d *definition) describe() Query {
	q := Query{
		ID: d.id, Statement: d.sql, Kind: d.kind, Sources: slices.Clone(d.inputs), SourceTopics: d.sourceTopics(),
		Columns: lists.Map(d.columns, exportColumn), Properties: merged(d.overrides),
	}
	for name, value := range q.Properties {
		q.Properties[name] = shown(name, value)
	}
	if d.plan != nil {
		q.Plan = d.plan.Explain()
	}
	if d.sink != nil {
		q.Columns, q.Window = keysFirst(q.Columns), exportWindow(d.sink.Window)
		if !d.materializes() {
			q.Sink, q.SinkTopic = d.sink.Name, d.sink.Topic.Name
		}
	}
	return q
}

func exportSource(s *catalog.Source) Source {
	return Source{
		Name: s.Name, Table: s.Table, ReadOnly: s.ReadOnly, Topic: s.Topic.Name, Partitions: s.Topic.Partitions,
		Columns: keysFirst(lists.Map(s.Columns, exportColumn)), Key: s.Key, Value: s.Value, WrapStated: s.WrapStated,
		Window: exportWindow(s.Window), Timestamp: s.Timestamp, TimestampFormat: s.TimestampFormat, Statement: s.Statement,
	}
}

func exportWindow(w catalog.Window) Window {
	return Window{w.Type, time.Duration(w.Size) * time.Millisecond}
}

func exportColumn(c catalog.Column) Column {
	return Column{c.Field, c.Role == catalog.InKey, c.Header(), c.HeaderKey}
}

func keysFirst(columns []Column) []Column {
	return append(lists.Filter(columns, func(c Column) bool { return c.Key }), lists.Filter(columns, func(c Column) bool { return !c.Key })...)
}
