package syntax

import "github.com/brooklet-dev/brooklet/joiner/internal/diag"

// Statement is a whole statement. Its span includes the closing semicolon, unless it stands inside an Explain.
type Statement interface {
	Node
	span() *diag.Span
}

// SourceKind is STREAM or TABLE.
type SourceKind string

// The kinds of source.
const (
	Stream SourceKind = "STREAM"
	Table  SourceKind = "TABLE"
)

// Property is `Name = Value` in a WITH clause. Name is upper case, except that a connector's quoted names keep their case.
type Property struct {
	diag.Span
	Name  Ident
	Value *Literal
}

// Constraint is what follows a column's type.
type Constraint string

// The constraints.
const (
	NoConstraint Constraint = ""
	Key          Constraint = "KEY"
	PrimaryKey   Constraint = "PRIMARY KEY"
	Headers      Constraint = "HEADERS"
	Header       Constraint = "HEADER"
)

// ColumnDef declares a column.
type ColumnDef struct {
	diag.Span
	Name       Ident
	Type       *Type
	Constraint Constraint
	HeaderKey  string // for Header; trimmed
}

// CreateSource is `CREATE [OR REPLACE] [SOURCE] Kind [IF NOT EXISTS] Name [(Columns…)] [WITH (…)]`.
type CreateSource struct {
	diag.Span
	Kind        SourceKind
	OrReplace   bool
	ReadOnly    bool // SOURCE
	IfNotExists bool
	Name        Ident
	Columns     []*ColumnDef
	With        []*Property
}

// CreateAs is `CREATE [OR REPLACE] Kind [IF NOT EXISTS] Name [WITH (…)] AS Query`.
type CreateAs struct {
	diag.Span
	Kind        SourceKind
	OrReplace   bool
	IfNotExists bool
	Name        Ident
	With        []*Property
	Query       *Query
}

// AlterSource is `ALTER Kind Name ADD COLUMN …`.
type AlterSource struct {
	diag.Span
	Kind SourceKind
	Name Ident
	Add  []*ColumnDef
}

// DropSource is `DROP Kind [IF EXISTS] Name [DELETE TOPIC]`.
type DropSource struct {
	diag.Span
	Kind        SourceKind
	IfExists    bool
	Name        Ident
	DeleteTopic bool
}

// CreateType is `CREATE TYPE [IF NOT EXISTS] Name AS Type`.
type CreateType struct {
	diag.Span
	IfNotExists bool
	Name        Ident
	Type        *Type
}

// DropType is `DROP TYPE [IF EXISTS] Name`.
type DropType struct {
	diag.Span
	IfExists bool
	Name     Ident
}

// CreateConnector is `CREATE {SOURCE / SINK} CONNECTOR [IF NOT EXISTS] Name WITH (…)`.
type CreateConnector struct {
	diag.Span
	Sink        bool
	IfNotExists bool
	Name        Ident
	With        []*Property
}

// DropConnector is `DROP CONNECTOR [IF EXISTS] Name`.
type DropConnector struct {
	diag.Span
	IfExists bool
	Name     Ident
}

// InsertSelect is `INSERT INTO Target [WITH (…)] Query`.
type InsertSelect struct {
	diag.Span
	Target Ident
	With   []*Property
	Query  *Query
}

// InsertValues is `INSERT INTO Target [(Columns…)] VALUES (Values…)`.
type InsertValues struct {
	diag.Span
	Target  Ident
	Columns []Ident
	Values  []Expr
}

// Listing is what a Show lists.
type Listing string

// The listings.
const (
	ShowStreams          Listing = "STREAMS"
	ShowTables           Listing = "TABLES"
	ShowQueries          Listing = "QUERIES"
	ShowTopics           Listing = "TOPICS"
	ShowAllTopics        Listing = "ALL TOPICS"
	ShowProperties       Listing = "PROPERTIES"
	ShowFunctions        Listing = "FUNCTIONS"
	ShowTypes            Listing = "TYPES"
	ShowVariables        Listing = "VARIABLES"
	ShowConnectors       Listing = "CONNECTORS"
	ShowSourceConnectors Listing = "SOURCE CONNECTORS"
	ShowSinkConnectors   Listing = "SINK CONNECTORS"
	ShowConnectorPlugins Listing = "CONNECTOR PLUGINS"
)

// Show is `{SHOW / LIST} What [EXTENDED]`.
type Show struct {
	diag.Span
	What     Listing
	Extended bool
}

// DescribeSource is `DESCRIBE Name [EXTENDED]`.
type DescribeSource struct {
	diag.Span
	Name     Ident
	Extended bool
}

// DescribeAll is `DESCRIBE {STREAMS / TABLES} [EXTENDED]`.
type DescribeAll struct {
	diag.Span
	Kind     SourceKind
	Extended bool
}

// DescribeFunction is `DESCRIBE FUNCTION Name`.
type DescribeFunction struct {
	diag.Span
	Name Ident
}

// DescribeConnector is `DESCRIBE CONNECTOR Name`.
type DescribeConnector struct {
	diag.Span
	Name Ident
}

// Explain is `EXPLAIN QueryID` or `EXPLAIN Statement`.
type Explain struct {
	diag.Span
	QueryID   Ident
	Statement Statement // nil with a QueryID
}

// Print is `PRINT Topic [FROM BEGINNING] [INTERVAL n] [LIMIT n]`. The topic keeps its case.
type Print struct {
	diag.Span
	Topic         Ident
	FromBeginning bool
	Interval      int64 // at least 1
	Limit         int64 // 0 if absent
}

// Action is what a ControlQuery does.
type Action string

// The actions.
const (
	Terminate Action = "TERMINATE"
	Pause     Action = "PAUSE"
	Resume    Action = "RESUME"
)

// ControlQuery is `Action {QueryID / ALL}`.
type ControlQuery struct {
	diag.Span
	Action  Action
	All     bool
	QueryID Ident
}

// Set is `SET 'Name' = 'Value'`.
type Set struct {
	diag.Span
	Name  Ident
	Value string
}

// Unset is `UNSET 'Name'`.
type Unset struct {
	diag.Span
	Name Ident
}

// AlterSystem is `ALTER SYSTEM 'Name' = 'Value'`.
type AlterSystem struct {
	diag.Span
	Name  Ident
	Value string
}

// Define is `DEFINE Name = 'Value'`. The name keeps its case, which Variables ignores.
type Define struct {
	diag.Span
	Name  Ident
	Value string
}

// Undefine is `UNDEFINE Name`.
type Undefine struct {
	diag.Span
	Name Ident
}

// AssertTopic is `ASSERT [NOT EXISTS] TOPIC Topic [WITH (…)] [TIMEOUT …]`. The topic keeps its case.
type AssertTopic struct {
	diag.Span
	NotExists bool
	Topic     Ident
	With      []*Property
	Timeout   *Duration
}

// AssertSchema is `ASSERT [NOT EXISTS] SCHEMA [SUBJECT Subject] [ID n] [TIMEOUT …]`, with a subject, an id or both.
type AssertSchema struct {
	diag.Span
	NotExists bool
	Subject   Ident
	ID        *Literal // an IntLiteral, or nil
	Timeout   *Duration
}

// AssertValues is `ASSERT VALUES Source [(Columns…)] VALUES (…)`, or with
// Tombstone set, `ASSERT NULL VALUES Source [(Columns…)] KEY (…)`. It belongs in test scripts only.
type AssertValues struct {
	diag.Span
	Tombstone bool
	Source    Ident
	Columns   []Ident
	Values    []Expr
}

// AssertSource is `ASSERT Kind Name [(Columns…)] [WITH (…)]`. It belongs in test scripts only.
type AssertSource struct {
	diag.Span
	Kind    SourceKind
	Name    Ident
	Columns []*ColumnDef
	With    []*Property
}

// RunScript is `RUN SCRIPT 'File'`, which a client carries out.
type RunScript struct {
	diag.Span
	File string
}

// Spool is `SPOOL {'File' / OFF}`, which a client carries out. File is empty for OFF.
type Spool struct {
	diag.Span
	File string
}

func (s *Query) span() *diag.Span             { return &s.Span }
func (s *CreateSource) span() *diag.Span      { return &s.Span }
func (s *CreateAs) span() *diag.Span          { return &s.Span }
func (s *AlterSource) span() *diag.Span       { return &s.Span }
func (s *DropSource) span() *diag.Span        { return &s.Span }
func (s *CreateType) span() *diag.Span        { return &s.Span }
func (s *DropType) span() *diag.Span          { return &s.Span }
func (s *CreateConnector) span() *diag.Span   { return &s.Span }
func (s *DropConnector) span() *diag.Span     { return &s.Span }
func (s *InsertSelect) span() *diag.Span      { return &s.Span }
func (s *InsertValues) span() *diag.Span      { return &s.Span }
func (s *Show) span() *diag.Span              { return &s.Span }
func (s *DescribeSource) span() *diag.Span    { return &s.Span }
func (s *DescribeAll) span() *diag.Span       { return &s.Span }
func (s *DescribeFunction) span() *diag.Span  { return &s.Span }
func (s *DescribeConnector) span() *diag.Span { return &s.Span }
func (s *Explain) span() *diag.Span           { return &s.Span }
func (s *Print) span() *diag.Span             { return &s.Span }
func (s *ControlQuery) span() *diag.Span      { return &s.Span }
func (s *Set) span() *diag.Span               { return &s.Span }
func (s *Unset) span() *diag.Span             { return &s.Span }
func (s *AlterSystem) span() *diag.Span       { return &s.Span }
func (s *Define) span() *diag.Span            { return &s.Span }
func (s *Undefine) span() *diag.Span          { return &s.Span }
func (s *AssertTopic) span() *diag.Span       { return &s.Span }
func (s *AssertSchema) span() *diag.Span      { return &s.Span }
func (s *AssertValues) span() *diag.Span      { return &s.Span }
func (s *AssertSource) span() *diag.Span      { return &s.Span }
func (s *RunScript) span() *diag.Span         { return &s.Span }
func (s *Spool) span() *diag.Span             { return &s.Span }
