package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// presenter turns the engine's results into entities. Lists are never nil, since
// ksqlDB's Java clients reject a null where they expect one.
type presenter struct {
	host string // as the client named this server
}

func (p presenter) entities(results []joiner.Result) Entities {
	entities := Entities{}
	for _, result := range results {
		if result.Reply == nil {
			continue
		}
		typeName, entity := p.entity(result.Reply)
		warnings := lists.Map(result.Warnings, func(message string) Warning { return Warning{message} })
		*entity.Common() = Envelope{typeName, result.Statement, warnings}
		entities = append(entities, entity)
	}
	return entities
}

func (p presenter) entity(reply joiner.Reply) (typeName string, entity Entity) {
	switch r := reply.(type) {
	case joiner.Command:
		return "currentStatus", &CurrentStatus{CommandID: r.ID, CommandStatus: commandStatus(r), CommandSequenceNumber: r.Sequence}
	case joiner.Skipped:
		return "warning_entity", &WarningEntity{Message: r.Message}
	case joiner.Terminated:
		return "terminate_query", &TerminateQuery{QueryID: r.QueryID, WasTerminated: true}
	case joiner.SourceList:
		if r.Tables {
			return "tables", &Tables{Tables: lists.Map(r.Sources, sourceInfo)}
		}
		return "streams", &Streams{Streams: lists.Map(r.Sources, sourceInfo)}
	case joiner.Description:
		return "sourceDescription", &Description{SourceDescription: sourceDescription(r)}
	case joiner.DescriptionList:
		return "source_descriptions", &Descriptions{SourceDescriptions: lists.Map(r.Descriptions, sourceDescription)}
	case joiner.TopicList:
		return topics(r)
	case joiner.QueryList:
		if r.Extended {
			return "query_descriptions", &QueryDescriptions{QueryDescriptions: lists.Map(r.Queries, p.queryDescription)}
		}
		return "queries", &Queries{Queries: lists.Map(r.Queries, queryInfo)}
	case joiner.Explanation:
		return "queryDescription", &Explanation{QueryDescription: p.queryDescription(r.Query)}
	case joiner.PropertyList:
		return "properties", properties(r)
	case joiner.FunctionList:
		return "function_names", &FunctionNames{Functions: lists.Map(r.Functions, func(f joiner.Function) FunctionName {
			return FunctionName{f.Name, f.Kind, f.Category}
		})}
	case joiner.Function:
		return "describe_function", functionDescription(r)
	case joiner.TypeList:
		types := &Types{Types: map[string]Schema{}}
		for _, t := range r.Types {
			types.Types[t.Name] = schema(t.Type)
		}
		return "type_list", types
	case joiner.VariableList:
		return "variables", &Variables{Variables: lists.Map(r.Variables, func(v joiner.Variable) Variable { return Variable(v) })}
	case joiner.TopicAssertion:
		return "assert_topic", &AssertTopic{TopicName: r.Topic, Exists: r.Exists}
	case joiner.SchemaAssertion:
		return "assert_schema", &AssertSchema{Subject: orNull(r.Subject), ID: orNull(r.ID), Exists: r.Exists}
	}
	if typeName, entity = connectorEntity(reply); entity != nil {
		return typeName, entity
	}
	return "warning_entity", &WarningEntity{Message: fmt.Sprintf("the statement ran, but its reply (%T) has no HTTP form", reply)}
}

func commandStatus(command joiner.Command) CommandStatus {
	return CommandStatus{Status: "SUCCESS", Message: command.Message, QueryID: orNull(command.QueryID)}
}

func sourceInfo(s joiner.Source) SourceInfo {
	return SourceInfo{sourceType(s), s.Name, s.Topic, string(s.Key.Format), string(s.Value.Format), s.Window.Type != ""}
}

func sourceType(s joiner.Source) string {
	if s.Table {
		return "TABLE"
	}
	return "STREAM"
}

func sourceDescription(d joiner.Description) SourceDescription {
	description := SourceDescription{
		Name: d.Name, Type: sourceType(d.Source), WindowType: orNull(d.Window.Type), Fields: lists.Map(d.Columns, field),
		ReadQueries: lists.Map(d.Readers, queryInfo), WriteQueries: lists.Map(d.Writers, queryInfo),
		KeyFormat: string(d.Key.Format), ValueFormat: string(d.Value.Format), Topic: d.Topic,
		Timestamp: d.Timestamp, Statement: d.Statement, Extended: d.Extended,
		Partitions: d.Partitions, Replication: d.Replicas, SourceConstraints: append([]string{}, d.Dependents...),
		QueryOffsetSummaries: []json.RawMessage{}, ClusterStatistics: []json.RawMessage{}, ClusterErrorStats: []json.RawMessage{},
	}
	if d.Extended {
		description.Statistics, description.ErrorStats = statistics(d)
	}
	return description
}

// statistics gives a line for the topic, and one for each query that reads or writes it.
func statistics(d joiner.Description) (counts, failures string) {
	countLines, failureLines := []string{fmt.Sprintf("total-messages: %d", d.Records)}, []string{}
	for _, queries := range [][]joiner.Query{d.Writers, d.Readers} {
		for _, q := range queries {
			countLines = append(countLines, q.ID+": "+q.Counts.String())
			if q.Err != nil {
				failureLines = append(failureLines, fmt.Sprintf("%s failed: %v", q.ID, q.Err))
			}
		}
	}
	return strings.Join(countLines, "\n"), strings.Join(failureLines, "\n")
}

func topics(list joiner.TopicList) (string, Entity) {
	entity := &Topics{Topics: lists.Map(list.Topics, func(t joiner.Topic) TopicInfo {
		if list.Extended {
			return TopicInfo{t.Name, t.Replicas, &t.Consumers, &t.Groups}
		}
		return TopicInfo{Name: t.Name, ReplicaInfo: t.Replicas}
	})}
	if list.Extended {
		return "kafka_topics_extended", entity
	}
	return "kafka_topics", entity
}

func queryInfo(q joiner.Query) QueryInfo {
	info := QueryInfo{q.ID, q.Statement, listOf(q.Sink), listOf(q.SinkTopic), queryType(q), q.State, map[string]int{q.State: 1}, q.Instance, nil}
	if q.Restoring {
		info.RestoredPercent = &q.Restored
	}
	return info
}

func queryType(q joiner.Query) string {
	if q.Kind == joiner.Persistent {
		return "PERSISTENT"
	}
	return "PUSH"
}

func (p presenter) queryDescription(q joiner.Query) QueryDescription {
	description := QueryDescription{
		ID: q.ID, StatementText: q.Statement, WindowType: orNull(q.Window.Type), Fields: lists.Map(q.Columns, field),
		Sources: q.Sources, Sinks: listOf(q.Sink), ExecutionPlan: q.Plan, OverriddenProperties: q.Properties,
		KsqlHostQueryStatus: map[string]string{}, QueryType: queryType(q), State: orNull(q.State),
		QueryErrors: []QueryError{}, TasksMetadata: []json.RawMessage{},
	}
	if q.State != "" {
		description.KsqlHostQueryStatus[cmp.Or(q.Instance, p.host)] = q.State
	}
	if q.Err != nil {
		description.QueryErrors = []QueryError{{q.FailedAt.UnixMilli(), q.Err.Error(), "UNKNOWN"}}
	}
	return description
}

func properties(list joiner.PropertyList) *Properties {
	entity := &Properties{Properties: []Property{}, OverwrittenProperties: []string{}, DefaultProperties: []string{}}
	for _, p := range list.Properties {
		entity.Properties = append(entity.Properties, Property{Name: p.Name, Scope: "KSQL", Value: p.Value, Level: "QUERY"})
		if p.Overridden {
			entity.OverwrittenProperties = append(entity.OverwrittenProperties, p.Name)
		}
		if p.Default {
			entity.DefaultProperties = append(entity.DefaultProperties, p.Name)
		}
	}
	return entity
}

func functionDescription(f joiner.Function) *FunctionDescription {
	signatures := lists.Map(f.Signatures, func(s joiner.Signature) Signature {
		return Signature{ReturnType: s.Returns, Arguments: lists.Map(s.Parameters, func(p joiner.Parameter) Argument {
			return Argument{Name: p.Name, Type: p.Type, IsVariadic: p.Variadic}
		})}
	})
	return &FunctionDescription{Name: f.Name, Description: strings.Join(append([]string{f.Doc}, f.Examples...), "\n"), Path: "internal", Kind: f.Kind, Functions: signatures}
}

func field(c joiner.Column) Field {
	f := Field{Name: c.Name, Schema: schema(c.Type), HeaderKey: c.HeaderKey}
	switch {
	case c.Key:
		f.Type = "KEY"
	case c.Headers:
		f.Type = "HEADER"
	}
	return f
}

func schema(t row.Type) Schema {
	s := Schema{Type: t.Kind.String()}
	switch t.Kind {
	case row.Decimal:
		s.Parameters = map[string]int{"precision": t.Precision, "scale": t.Scale}
	case row.Array, row.Map:
		s.MemberSchema = new(schema(*t.Elem))
	case row.Struct:
		s.Fields = lists.Map(t.Fields, func(f row.Field) Field { return Field{Name: f.Name, Schema: schema(f.Type)} })
	}
	return s
}

// String returns the type as SQL.
func (s Schema) String() string {
	switch {
	case s.Type == "DECIMAL" && s.Parameters != nil:
		return fmt.Sprintf("DECIMAL(%d, %d)", s.Parameters["precision"], s.Parameters["scale"])
	case s.Type == "MAP" && s.MemberSchema != nil:
		return fmt.Sprintf("MAP<STRING, %s>", s.MemberSchema)
	case s.MemberSchema != nil:
		return fmt.Sprintf("%s<%s>", s.Type, s.MemberSchema)
	case s.Type == "STRUCT":
		fields := lists.Map(s.Fields, func(f Field) string { return f.Name + " " + f.Schema.String() })
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	}
	return s.Type
}

func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func listOf(name string) []string {
	if name == "" {
		return []string{}
	}
	return []string{name}
}
