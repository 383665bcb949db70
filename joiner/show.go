package joiner

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (r *request) show(ctx context.Context, st *syntax.Show) (Reply, error) {
	switch st.What {
	case syntax.ShowStreams, syntax.ShowTables:
		tables := st.What == syntax.ShowTables
		if st.Extended {
			return r.describeAll(ctx, tables, true)
		}
		return SourceList{tables, lists.Map(r.sources(tables), exportSource)}, nil
	case syntax.ShowQueries:
		return QueryList{st.Extended, r.engine.Queries()}, nil
	case syntax.ShowTopics, syntax.ShowAllTopics:
		return r.showTopics(ctx, st)
	case syntax.ShowProperties:
		return PropertyList{r.listProperties()}, nil
	case syntax.ShowFunctions:
		return FunctionList{r.engine.Functions()}, nil
	case syntax.ShowTypes:
		types := r.state().catalog
		return TypeList{lists.Map(types.TypeNames(), func(name string) row.Field {
			t, _ := types.Type(name)
			return row.Field{Name: name, Type: t}
		})}, nil
	case syntax.ShowVariables:
		names := slices.Sorted(maps.Keys(r.variables))
		return VariableList{lists.Map(names, func(name string) Variable { return Variable{name, r.variables[name]} })}, nil
	}
	return r.relay(ctx, st)
}

func (r *request) sources(tables bool) []*catalog.Source {
	return lists.Filter(r.state().catalog.Sources(), func(s *catalog.Source) bool { return s.Table == tables })
}

func (r *request) showTopics(ctx context.Context, st *syntax.Show) (Reply, error) {
	if r.isTrial() {
		return nil, nil
	}
	details, err := r.topics.list(ctx)
	if err != nil {
		return nil, err
	}
	var groups kadm.DescribedGroups
	if st.Extended {
		if groups, err = r.topics.admin.DescribeGroups(ctx); err != nil {
			return nil, fmt.Errorf("describe the consumer groups: %w", err)
		}
	}
	list := TopicList{Extended: st.Extended}
	for _, detail := range details.Sorted() {
		if st.What == syntax.ShowAllTopics || !detail.IsInternal && !isReserved(detail.Topic) {
			topic := Topic{Name: detail.Topic, Replicas: lists.Map(detail.Partitions.Sorted(), func(p kadm.PartitionDetail) int { return len(p.Replicas) })}
			topic.Consumers, topic.Groups = consumersOf(detail.Topic, groups)
			list.Topics = append(list.Topics, topic)
		}
	}
	slices.SortFunc(list.Topics, func(a, b Topic) int { return strings.Compare(a.Name, b.Name) })
	return list, nil
}

// consumersOf counts the group members that have partitions of a topic, and their groups.
func consumersOf(topic string, all kadm.DescribedGroups) (consumers, groups int) {
	for _, group := range all {
		before := consumers
		for _, member := range group.Members {
			if assignment, ok := member.Assigned.AsConsumer(); ok {
				for _, assigned := range assignment.Topics {
					if assigned.Topic == topic {
						consumers++
					}
				}
			}
		}
		if consumers > before {
			groups++
		}
	}
	return consumers, groups
}

// listProperties gives every property that has an effect, and any other that is set.
func (r *request) listProperties() []Property {
	settings, listed := r.settings(), map[string]Property{}
	for name := range settings {
		if _, err := findProperty(name, true); err == nil {
			listed[name] = Property{Name: name, Doc: "Accepted for ksqlDB's sake. It has no effect."}
		}
	}
	for _, p := range properties() {
		listed[p.name] = Property{Name: p.name, Value: p.fallback, Doc: p.doc, Default: true}
	}
	return lists.Map(slices.Sorted(maps.Keys(listed)), func(name string) Property {
		p := listed[name]
		if value, set := settings[name]; set {
			p.Value, p.Default = shown(name, value), false
		}
		_, p.Overridden = r.properties[name]
		return p
	})
}

func (r *request) describeSource(ctx context.Context, st *syntax.DescribeSource) (Reply, error) {
	source, err := r.planner().Source(st.Name.Name, st.Name.Span)
	if err != nil {
		return nil, err
	}
	return r.describe(ctx, source, r.engine.Queries(), st.Extended)
}

func (r *request) describeAll(ctx context.Context, tables, extended bool) (Reply, error) {
	var list DescriptionList
	queries := r.engine.Queries()
	for _, source := range r.sources(tables) {
		description, err := r.describe(ctx, source, queries, extended)
		if err != nil {
			return nil, err
		}
		list.Descriptions = append(list.Descriptions, description)
	}
	return list, nil
}

func (r *request) describe(ctx context.Context, source *catalog.Source, queries []Query, extended bool) (Description, error) {
	d := Description{
		Source: exportSource(source), Dependents: r.state().catalog.Dependents(source.Name).Derived,
		Readers:  lists.Filter(queries, func(q Query) bool { return slices.Contains(q.Sources, source.Name) }),
		Writers:  lists.Filter(queries, func(q Query) bool { return q.Sink == source.Name }),
		Extended: extended, Replicas: source.Topic.Replicas,
	}
	if !extended || r.isTrial() {
		return d, nil
	}
	topic, err := r.topics.find(ctx, source.Topic.Name)
	if topic == nil {
		d.Partitions, d.Replicas = 0, 0
		return d, err
	}
	d.Partitions, d.Replicas = topic.Partitions, topic.Replicas
	d.Records, err = r.topics.records(ctx, topic.Name)
	return d, err
}

// Functions returns every function, sorted by name.
func (e *Engine) Functions() []Function { return lists.Map(e.funcs.All(), exportFunction) }

func (r *request) describeFunction(st *syntax.DescribeFunction) (Reply, error) {
	f, ok := r.engine.funcs.Lookup(st.Name.Name)
	if !ok {
		return nil, diag.At(st.Name.Span, "there is no function %s", st.Name.Name).
			Hint("SHOW FUNCTIONS lists them").Suggest(st.Name.Name, r.engine.funcs.Names())
	}
	return exportFunction(f), nil
}

func exportFunction(f *fn.Func) Function {
	return Function{
		Name: f.Name, Doc: f.Doc, Category: f.Category, Kind: string(f.Kind),
		Examples: lists.Map(f.Examples, func(e fn.Example) string { return e.SQL + " → " + e.Result }),
		Signatures: lists.Map(f.Overloads, func(o fn.Overload) Signature {
			return Signature{Returns: o.Result.String(), Parameters: lists.Map(o.Params, func(p fn.Param) Parameter {
				return Parameter{p.Name, p.Type.String(), p.Variadic}
			})}
		}),
	}
}

// explain describes a running query, or plans a statement's and starts nothing.
func (r *request) explain(ctx context.Context, sql string, st *syntax.Explain) (Reply, error) {
	sql = strings.TrimSpace(sql[len("EXPLAIN"):])
	var c *change
	var err error
	switch inner := st.Statement.(type) {
	case nil:
		return r.explainRunning(st.QueryID)
	case *syntax.Query:
		selection, d, err := r.planSelect(ctx, sql, inner)
		if err != nil {
			return nil, err
		}
		q := d.describe()
		if q.ID = ""; selection.Lookup != nil {
			q.Plan = selection.Lookup.Explain()
		}
		return Explanation{q}, nil
	case *syntax.CreateAs:
		c, err = r.createAs(ctx, sql, inner)
	case *syntax.InsertSelect:
		c, err = r.insertSelect(ctx, sql, inner)
	default:
		return nil, diag.At(inner.Pos(), "this statement has no query to explain").
			Hint("EXPLAIN takes a query's id, a SELECT, a CREATE … AS SELECT or an INSERT INTO … SELECT")
	}
	if err != nil {
		return nil, err
	}
	if c.start == nil {
		return c.instead, nil
	}
	return Explanation{c.start.describe()}, nil
}

func (r *request) explainRunning(id syntax.Ident) (Reply, error) {
	if d := r.state().query(id.Name); d != nil {
		return Explanation{r.engine.describeQuery(d)}, nil
	}
	if rows := r.engine.openRows(id.Name); rows != nil && rows.query.Load() != nil {
		return Explanation{rows.query.Load().describe()}, nil
	}
	return nil, r.unknownQuery(id)
}
