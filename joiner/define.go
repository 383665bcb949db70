package joiner

import (
	"context"
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (r *request) createSource(ctx context.Context, sql string, st *syntax.CreateSource) (*change, error) {
	planner := r.planner()
	defined, err := planner.Define(ctx, st)
	if err != nil {
		return nil, err
	}
	if topic := &defined.Source.Topic; !defined.Exists && topic.Partitions == 0 && len(st.Columns) > 0 {
		topic.Partitions = r.defaultPartitions()
	}
	c, err := r.create(ctx, sql, defined)
	if err != nil || c.put == nil || !c.put.ReadOnly || !c.put.Table {
		return c, err
	}
	materialize, err := planner.Materialize(c.put)
	if err != nil {
		return nil, err
	}
	c.put.QueryID = r.newQueryID("CST", c.put.Name)
	c.starts(r.define(c.put.QueryID, sql, materialize, []string{c.put.Name}, c.put))
	c.start.reset = "earliest"
	return c, nil
}

func (r *request) defaultPartitions() int {
	if rec := r.topics.record; rec != nil {
		return rec.DefaultPartitions
	}
	return r.engine.config.DefaultPartitions
}

func (r *request) createAs(ctx context.Context, sql string, st *syntax.CreateAs) (*change, error) {
	planner, err := r.queryPlanner(ctx, st.Query)
	if err != nil {
		return nil, err
	}
	var id string
	var replaced *plan.Query
	if old := planner.Catalog.Source(st.Name.Name); old != nil {
		if d := r.state().query(old.QueryID); d != nil {
			id, replaced = d.id, d.plan
		}
	}
	defined, err := planner.DefineAs(st, replaced)
	if err != nil {
		return nil, err
	}
	c, err := r.create(ctx, sql, defined)
	if err != nil || c.put == nil {
		return c, err
	}
	if err := r.engine.checkWritable(c.put.Topic.Name); err != nil {
		return nil, err
	}
	if id == "" {
		id = r.newQueryID("C"+string(st.Kind[0])+"AS", c.put.Name)
	}
	c.put.QueryID = id
	c.starts(r.define(id, sql, defined.Query, c.put.Inputs, c.put))
	return c, nil
}

// create settles a definition's topic, and returns the change that adds it to the catalogue.
func (r *request) create(ctx context.Context, sql string, defined *plan.Definition) (*change, error) {
	source := defined.Source
	if defined.Exists {
		return &change{instead: Skipped{fmt.Sprintf("The %s %s exists already, so nothing was changed.", source.Kind(), source.Name)}}, nil
	}
	existing, err := r.topics.record.topic(source.Topic.Name, func() (*catalog.Topic, error) {
		return r.topics.withRetention(ctx, source.Topic.Name)
	})
	if err != nil {
		return nil, err
	}
	if err := defined.UseTopic(existing); err != nil {
		return nil, err
	}
	source.Statement = sql
	command := Command{ID: createID(source), Message: titled(source.Kind()) + " created"}
	return &change{command: command, put: source, createTopic: existing == nil}, nil
}

func (r *request) insertSelect(ctx context.Context, sql string, st *syntax.InsertSelect) (*change, error) {
	planner, err := r.queryPlanner(ctx, st.Query, st.Target)
	if err != nil {
		return nil, err
	}
	insertion, err := planner.InsertSelect(st)
	if err != nil {
		return nil, err
	}
	target, id := planner.Catalog.Source(insertion.Target), insertion.QueryID
	if err := r.engine.checkWritable(target.Topic.Name); err != nil {
		return nil, diag.From(err, st.Target.Span)
	}
	if r.state().query(id) != nil {
		return nil, refuse("a query with the id %s is running", id).Hint("choose another QUERY_ID, or TERMINATE %s first", id)
	}
	if id == "" {
		id = fmt.Sprintf("INSERTQUERY_%d", r.state().started)
	}
	c := &change{command: Command{ID: createID(target)}}
	c.starts(r.define(id, sql, insertion.Query, insertion.Inputs, target))
	c.start.inserts = true
	return c, nil
}

// queryPlanner returns a planner that knows how many partitions a query's topics have now.
// A count that has grown since its source was declared would otherwise leave records unread.
func (r *request) queryPlanner(ctx context.Context, query *syntax.Query, others ...syntax.Ident) (*plan.Planner, error) {
	names := append(others, query.From.Name)
	for _, join := range query.Joins {
		names = append(names, join.Source.Name)
	}
	planner := r.planner()
	for _, name := range names {
		declared := planner.Catalog.Source(name.Name)
		if declared == nil {
			continue // the planner refuses it
		}
		current, err := r.topics.refresh(ctx, declared)
		if err != nil {
			return nil, diag.From(err, name.Span)
		}
		if current != declared {
			planner.Catalog = planner.Catalog.Clone()
			planner.Catalog.Put(current)
		}
	}
	return planner, nil
}

func (r *request) newQueryID(prefix, sink string) string {
	return fmt.Sprintf("%s_%s_%d", prefix, strings.ToUpper(sink), r.state().started)
}

// define describes a persistent query, with the properties that it keeps for life.
func (r *request) define(id, sql string, query *plan.Query, inputs []string, sink *catalog.Source) *definition {
	return &definition{
		id: id, sql: sql, kind: Persistent, plan: query, columns: sink.Columns, inputs: inputs, sink: sink,
		overrides: r.properties, reset: r.settings()[offsetReset], atLeastOnce: r.settings()[guarantee] == "at_least_once",
	}
}

func (c *change) starts(d *definition) {
	c.start, c.command.QueryID, c.command.Message = d, d.id, "Created query with ID "+d.id
}

func (r *request) alterSource(sql string, st *syntax.AlterSource) (*change, error) {
	source, err := r.planner().Alter(st)
	if err != nil {
		return nil, err
	}
	source.Statement += "\n" + sql
	message := fmt.Sprintf("%s %s altered.", titled(source.Kind()), source.Name)
	return &change{command: Command{ID: commandID(source.Kind(), source.Name, "alter"), Message: message}, put: source}, nil
}

func (r *request) dropSource(st *syntax.DropSource) (*change, error) {
	source, err := r.planner().Drop(st)
	if err != nil {
		return nil, err
	}
	c := &change{command: Command{ID: commandID(string(st.Kind), st.Name.Name, "drop")}}
	if source == nil {
		c.command.Message = fmt.Sprintf("Source `%s` does not exist.", st.Name.Name)
		return c, nil
	}
	if err := r.engine.checkWritable(source.Topic.Name); err != nil && st.DeleteTopic {
		return nil, diag.From(err, st.Name.Span).Hint("leave out DELETE TOPIC")
	}
	c.command.Message = fmt.Sprintf("Source `%s` (topic: %s) was dropped.", source.Name, source.Topic.Name)
	c.drop, c.deleteTopic = source, st.DeleteTopic
	if source.QueryID != "" {
		c.stop = []string{source.QueryID}
	}
	return c, nil
}

func (r *request) createType(st *syntax.CreateType) (*change, error) {
	planner, name := r.planner(), st.Name.Name
	c := &change{command: Command{ID: commandID("type", name, "create")}}
	if existing, exists := planner.Catalog.Type(name); exists {
		if !st.IfNotExists {
			return nil, diag.At(st.Name.Span, "the type %s exists already, as %s", name, existing).
				Hint("DROP TYPE %s first, or write CREATE TYPE IF NOT EXISTS", syntax.QuoteName(name))
		}
		c.command.Message = fmt.Sprintf("The type %s exists already, as %s, so nothing was changed.", name, existing)
		return c, nil
	}
	t, err := planner.Type(st.Type)
	if err != nil {
		return nil, err
	}
	c.putType, c.command.Message = &row.Field{Name: name, Type: t}, fmt.Sprintf("Registered the type %s as %s.", name, t)
	return c, nil
}

func (r *request) dropType(st *syntax.DropType) (*change, error) {
	types, name := r.state().catalog, st.Name.Name
	c := &change{command: Command{ID: commandID("type", name, "drop"), Message: "Dropped the type " + name + "."}, dropType: name}
	if _, exists := types.Type(name); !exists {
		if !st.IfExists {
			return nil, diag.At(st.Name.Span, "there is no type %s", name).
				Hint("write DROP TYPE IF EXISTS to allow that").Suggest(name, types.TypeNames())
		}
		c.command.Message = "The type " + name + " does not exist."
	}
	return c, nil
}

func (r *request) controlQuery(st *syntax.ControlQuery) (*change, error) {
	state, id := r.state(), st.QueryID.Name
	var ids []string
	switch d := state.query(id); {
	case st.All:
		id = "ALL"
		for _, d := range state.queries {
			if st.Action != syntax.Terminate || !d.materializes() {
				ids = append(ids, d.id)
			}
		}
	case d != nil && d.materializes() && st.Action == syntax.Terminate:
		return nil, diag.At(st.QueryID.Span, "the query %s serves the source table %s, and stops only with it", id, d.sink.Name).
			Hint("DROP TABLE %s", syntax.QuoteName(d.sink.Name))
	case d != nil:
		ids = []string{id}
	default:
		return r.controlPush(st)
	}

	c := &change{command: Command{ID: commandID(string(st.Action), id, "execute")}}
	switch st.Action {
	case syntax.Terminate:
		c.stop, c.command.Message = ids, "Query terminated."
	case syntax.Pause:
		c.pause, c.command.Message = ids, "Query paused."
	case syntax.Resume:
		c.resume, c.command.Message = ids, "Query resumed."
	}
	return c, nil
}

// controlPush handles an id that no persistent query has.
func (r *request) controlPush(st *syntax.ControlQuery) (*change, error) {
	rows := r.engine.openRows(st.QueryID.Name)
	switch {
	case rows == nil || rows.Kind == TablePull:
		return nil, r.unknownQuery(st.QueryID)
	case st.Action != syntax.Terminate:
		return nil, diag.At(st.QueryID.Span, "%s takes a persistent query, and %s is a client's", st.Action, rows.ID).
			Hint("TERMINATE it, or stop reading its rows")
	}
	return &change{instead: Terminated{rows.ID}, closePush: rows.ID}, nil
}

func (r *request) unknownQuery(id syntax.Ident) error {
	return diag.At(id.Span, "no query has the id %s", id.Name).
		Hint("SHOW QUERIES lists them").Suggest(id.Name, r.state().queryIDs())
}

func commandID(kind, name, action string) string {
	return strings.ToLower(kind) + "/" + name + "/" + action
}

// createID alone has back quotes, as in ksqlDB.
func createID(source *catalog.Source) string {
	return commandID(source.Kind(), "`"+source.Name+"`", "create")
}

func titled(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
