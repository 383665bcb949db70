package joiner

import (
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Result is the outcome of one statement.
type Result struct {
	Statement string // its text, with variables replaced
	Warnings  []string
	// Reply is nil for INSERT VALUES, SET, UNSET, DEFINE and UNDEFINE.
	Reply Reply
}

// Reply is one of the types below. Each names the statements that give it.
type Reply interface{ reply() }

// Command answers a statement that changes the catalogue or a persistent query.
type Command struct {
	ID       string // such as stream/`ORDERS`/create
	Sequence int64
	Message  string
	QueryID  string // set if the statement started a query
}

// Skipped answers CREATE ... IF NOT EXISTS for a name that exists.
type Skipped struct{ Message string }

// Terminated answers TERMINATE of a push query.
type Terminated struct{ QueryID string }

// SourceList answers SHOW STREAMS and SHOW TABLES.
type SourceList struct {
	Tables  bool
	Sources []Source
}

// Description answers DESCRIBE of one stream or table.
type Description struct {
	Source
	Readers, Writers []Query
	// Dependents names the streams and tables that must be dropped before this one.
	Dependents []string

	// Extended says whether Topic was looked up, to fill in the rest.
	Extended bool
	Replicas int
	Records  int64 // those that the topic holds now
}

// DescriptionList answers SHOW STREAMS EXTENDED, DESCRIBE STREAMS, and the same for tables.
type DescriptionList struct{ Descriptions []Description }

// TopicList answers SHOW TOPICS.
type TopicList struct {
	Extended bool
	Topics   []Topic
}

// Topic is one line of SHOW TOPICS.
type Topic struct {
	Name              string
	Replicas          []int // the count for each partition
	Consumers, Groups int   // only with EXTENDED
}

// QueryList answers SHOW QUERIES.
type QueryList struct {
	Extended bool
	Queries  []Query
}

// Explanation answers EXPLAIN.
type Explanation struct{ Query }

// PropertyList answers SHOW PROPERTIES.
type PropertyList struct{ Properties []Property }

// Property is a setting with its value in a session.
type Property struct {
	Name, Value string
	Doc         string
	Overridden  bool // by the session
	Default     bool // by neither the session nor the server
}

// FunctionList answers SHOW FUNCTIONS.
type FunctionList struct{ Functions []Function }

// Function answers DESCRIBE FUNCTION.
type Function struct {
	Name, Doc, Category string
	Kind                string // SCALAR, AGGREGATE or TABLE
	Signatures          []Signature
	Examples            []string // each a call, an arrow and its result
}

// Signature is one way to call a function.
type Signature struct {
	Parameters []Parameter
	Returns    string
}

// Parameter is one parameter of a Signature.
type Parameter struct {
	Name, Type string
	Variadic   bool
}

// TypeList answers SHOW TYPES.
type TypeList struct{ Types []row.Field }

// VariableList answers SHOW VARIABLES.
type VariableList struct{ Variables []Variable }

// Variable is a name that DEFINE gave a value.
type Variable struct{ Name, Value string }

// TopicAssertion answers an ASSERT TOPIC that held.
type TopicAssertion struct {
	Topic  string
	Exists bool
}

// SchemaAssertion answers an ASSERT SCHEMA that held.
type SchemaAssertion struct {
	Subject string // empty if the statement gave none
	ID      int    // 0 if the statement gave none
	Exists  bool
}

func (Command) reply()         {}
func (Skipped) reply()         {}
func (Terminated) reply()      {}
func (SourceList) reply()      {}
func (Description) reply()     {}
func (DescriptionList) reply() {}
func (TopicList) reply()       {}
func (QueryList) reply()       {}
func (Explanation) reply()     {}
func (PropertyList) reply()    {}
func (FunctionList) reply()    {}
func (Function) reply()        {}
func (TypeList) reply()        {}
func (VariableList) reply()    {}
func (TopicAssertion) reply()  {}
func (SchemaAssertion) reply() {}
