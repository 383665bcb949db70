package rest

import "encoding/json"

// Entity is one element of a reply from /ksql: a pointer to one of the types that embed Envelope.
type Entity interface{ Common() *Envelope }

// Envelope holds what every entity has.
type Envelope struct {
	Type          string    `json:"@type"`
	StatementText string    `json:"statementText"`
	Warnings      []Warning `json:"warnings"`
}

// Common returns the envelope.
func (e *Envelope) Common() *Envelope { return e }

// Warning is a remark on a statement that succeeded.
type Warning struct {
	Message string `json:"message"`
}

// CurrentStatus answers a statement that changes the catalogue or a persistent query.
type CurrentStatus struct {
	Envelope
	CommandID             string        `json:"commandId"`
	CommandStatus         CommandStatus `json:"commandStatus"`
	CommandSequenceNumber int64         `json:"commandSequenceNumber"`
}

// CommandStatus is the outcome of such a statement.
type CommandStatus struct {
	Status  string  `json:"status"`
	Message string  `json:"message"`
	QueryID *string `json:"queryId"`
}

// WarningEntity answers a statement that had nothing to do.
type WarningEntity struct {
	Envelope
	Message string `json:"message"`
}

// TerminateQuery answers TERMINATE of a push query.
type TerminateQuery struct {
	Envelope
	QueryID       string `json:"queryId"`
	WasTerminated bool   `json:"wasTerminated"`
}

// Streams answers SHOW STREAMS.
type Streams struct {
	Envelope
	Streams []SourceInfo `json:"streams"`
}

// Tables answers SHOW TABLES.
type Tables struct {
	Envelope
	Tables []SourceInfo `json:"tables"`
}

// SourceInfo is a stream or table in a list.
type SourceInfo struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	Topic       string `json:"topic"`
	KeyFormat   string `json:"keyFormat"`
	ValueFormat string `json:"valueFormat"`
	IsWindowed  bool   `json:"isWindowed"`
}

// Topics answers SHOW TOPICS.
type Topics struct {
	Envelope
	Topics []TopicInfo `json:"topics"`
}

// TopicInfo is a topic in a list. The counts come only with EXTENDED.
type TopicInfo struct {
	Name               string `json:"name"`
	ReplicaInfo        []int  `json:"replicaInfo"`
	ConsumerCount      *int   `json:"consumerCount,omitempty"`
	ConsumerGroupCount *int   `json:"consumerGroupCount,omitempty"`
}

// Queries answers SHOW QUERIES.
type Queries struct {
	Envelope
	Queries []QueryInfo `json:"queries"`
}

// QueryInfo is a query in a list.
type QueryInfo struct {
	ID              string         `json:"id"`
	QueryString     string         `json:"queryString"`
	Sinks           []string       `json:"sinks"`
	SinkKafkaTopics []string       `json:"sinkKafkaTopics"`
	QueryType       string         `json:"queryType"`
	State           string         `json:"state"`
	StatusCount     map[string]int `json:"statusCount"`
	// Instance and RestoredPercent are brooklet's own: where a shared query runs, and how far a restore has come.
	Instance        string `json:"instance,omitempty"`
	RestoredPercent *int   `json:"restoredPercent,omitempty"`
}

// QueryDescriptions answers SHOW QUERIES EXTENDED.
type QueryDescriptions struct {
	Envelope
	QueryDescriptions []QueryDescription `json:"queryDescriptions"`
}

// Explanation answers EXPLAIN.
type Explanation struct {
	Envelope
	QueryDescription QueryDescription `json:"queryDescription"`
}

// QueryDescription tells all about a query.
type QueryDescription struct {
	ID                   string            `json:"id"`
	StatementText        string            `json:"statementText"`
	WindowType           *string           `json:"windowType"`
	Fields               []Field           `json:"fields"`
	Sources              []string          `json:"sources"`
	Sinks                []string          `json:"sinks"`
	Topology             string            `json:"topology"`
	ExecutionPlan        string            `json:"executionPlan"`
	OverriddenProperties map[string]string `json:"overriddenProperties"`
	KsqlHostQueryStatus  map[string]string `json:"ksqlHostQueryStatus"`
	QueryType            string            `json:"queryType"`
	State                *string           `json:"state"`
	QueryErrors          []QueryError      `json:"queryErrors"`
	TasksMetadata        []json.RawMessage `json:"tasksMetadata"`
	ConsumerGroupID      string            `json:"consumerGroupId"`
}

// QueryError says why a query failed.
type QueryError struct {
	Timestamp    int64  `json:"timestamp"`
	ErrorMessage string `json:"errorMessage"`
	Type         string `json:"type"`
}

// Description answers DESCRIBE of one stream or table.
type Description struct {
	Envelope
	SourceDescription SourceDescription `json:"sourceDescription"`
}

// Descriptions answers DESCRIBE STREAMS, SHOW STREAMS EXTENDED, and the same for tables.
type Descriptions struct {
	Envelope
	SourceDescriptions []SourceDescription `json:"sourceDescriptions"`
}

// SourceDescription tells all about a stream or table.
type SourceDescription struct {
	Name                 string            `json:"name"`
	Type                 string            `json:"type"`
	WindowType           *string           `json:"windowType"`
	Fields               []Field           `json:"fields"`
	ReadQueries          []QueryInfo       `json:"readQueries"`
	WriteQueries         []QueryInfo       `json:"writeQueries"`
	KeyFormat            string            `json:"keyFormat"`
	ValueFormat          string            `json:"valueFormat"`
	Topic                string            `json:"topic"`
	Timestamp            string            `json:"timestamp"`
	Statement            string            `json:"statement"`
	Extended             bool              `json:"extended"`
	Partitions           int               `json:"partitions"`
	Replication          int               `json:"replication"`
	Statistics           string            `json:"statistics"`
	ErrorStats           string            `json:"errorStats"`
	QueryOffsetSummaries []json.RawMessage `json:"queryOffsetSummaries"`
	SourceConstraints    []string          `json:"sourceConstraints"`
	ClusterStatistics    []json.RawMessage `json:"clusterStatistics"`
	ClusterErrorStats    []json.RawMessage `json:"clusterErrorStats"`
}

// Field is a column, or a member of a STRUCT.
type Field struct {
	Name      string `json:"name"`
	Schema    Schema `json:"schema"`
	Type      string `json:"type,omitempty"` // KEY or HEADER
	HeaderKey string `json:"headerKey,omitempty"`
}

// Schema is a SQL type.
type Schema struct {
	Type         string         `json:"type"`
	Fields       []Field        `json:"fields"`
	MemberSchema *Schema        `json:"memberSchema"`
	Parameters   map[string]int `json:"parameters,omitempty"`
}

// Properties answers SHOW PROPERTIES.
type Properties struct {
	Envelope
	Properties            []Property `json:"properties"`
	OverwrittenProperties []string   `json:"overwrittenProperties"`
	DefaultProperties     []string   `json:"defaultProperties"`
}

// Property is a setting with its value.
type Property struct {
	Name     string `json:"name"`
	Scope    string `json:"scope"`
	Value    string `json:"value"`
	Editable bool   `json:"editable"`
	Level    string `json:"level"`
}

// FunctionNames answers SHOW FUNCTIONS.
type FunctionNames struct {
	Envelope
	Functions []FunctionName `json:"functions"`
}

// FunctionName is a function in a list.
type FunctionName struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Category string `json:"category"`
}

// FunctionDescription answers DESCRIBE FUNCTION.
type FunctionDescription struct {
	Envelope
	Name        string      `json:"name"`
	Description string      `json:"description"`
	Author      string      `json:"author"`
	Version     string      `json:"version"`
	Path        string      `json:"path"`
	Kind        string      `json:"type"`
	Functions   []Signature `json:"functions"`
}

// Signature is one way to call a function.
type Signature struct {
	Arguments   []Argument `json:"arguments"`
	ReturnType  string     `json:"returnType"`
	Description string     `json:"description"`
}

// Argument is one parameter of a Signature.
type Argument struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	IsVariadic  bool   `json:"isVariadic"`
}

// Types answers SHOW TYPES.
type Types struct {
	Envelope
	Types map[string]Schema `json:"types"`
}

// Variables answers SHOW VARIABLES.
type Variables struct {
	Envelope
	Variables []Variable `json:"variables"`
}

// Variable is a name with its value.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// AssertTopic answers an ASSERT TOPIC that held.
type AssertTopic struct {
	Envelope
	TopicName string `json:"topicName"`
	Exists    bool   `json:"exists"`
}

// AssertSchema answers an ASSERT SCHEMA that held.
type AssertSchema struct {
	Envelope
	Subject *string `json:"subject"`
	ID      *int    `json:"id"`
	Exists  bool    `json:"exists"`
}

// Entities is a reply from /ksql.
type Entities []Entity

// UnmarshalJSON gives each entity the type that its @type names, or else a bare Envelope.
func (list *Entities) UnmarshalJSON(data []byte) error {
	var items []json.RawMessage
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	*list = make(Entities, len(items))
	for i, item := range items {
		var envelope Envelope
		if err := json.Unmarshal(item, &envelope); err != nil {
			return err
		}
		(*list)[i] = newEntity(envelope.Type)
		if err := json.Unmarshal(item, (*list)[i]); err != nil {
			return err
		}
	}
	return nil
}

func newEntity(typeName string) Entity {
	switch typeName {
	case "currentStatus":
		return new(CurrentStatus)
	case "warning_entity":
		return new(WarningEntity)
	case "terminate_query":
		return new(TerminateQuery)
	case "streams":
		return new(Streams)
	case "tables":
		return new(Tables)
	case "kafka_topics", "kafka_topics_extended":
		return new(Topics)
	case "queries":
		return new(Queries)
	case "query_descriptions":
		return new(QueryDescriptions)
	case "queryDescription":
		return new(Explanation)
	case "sourceDescription":
		return new(Description)
	case "source_descriptions":
		return new(Descriptions)
	case "properties":
		return new(Properties)
	case "function_names":
		return new(FunctionNames)
	case "describe_function":
		return new(FunctionDescription)
	case "type_list":
		return new(Types)
	case "variables":
		return new(Variables)
	case "assert_topic":
		return new(AssertTopic)
	case "assert_schema":
		return new(AssertSchema)
	case "connector_info":
		return new(ConnectorInfo)
	case "drop_connector":
		return new(DropConnector)
	case "connector_list":
		return new(Connectors)
	case "connector_plugins_list":
		return new(ConnectorPlugins)
	case "connector_description":
		return new(ConnectorDescription)
	}
	return new(Envelope)
}
