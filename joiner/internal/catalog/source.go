package catalog

import (
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Source is a stream or a table. It is never changed once it is in a catalogue.
type Source struct {
	Name     string
	Table    bool
	ReadOnly bool // declared with CREATE SOURCE
	Topic    Topic

	// Columns is in declared order. Key and Value hold the same columns by role: see SetColumns.
	Columns    []Column
	Key, Value serde.Spec
	// WrapStated is set when a property or a setting chose Value.Wrapped, not the format.
	WrapStated bool
	Window     Window

	// Timestamp names the column that gives a row's time. It is empty for the record's own time.
	Timestamp, TimestampFormat string

	// Inputs names the sources that its CREATE … AS SELECT reads. It is empty for a declared source.
	Inputs []string
	// Connector is the SOURCE_CONNECTOR property, kept as information.
	Connector string
	// Statement is the SQL that defined it, and QueryID the query that fills it, if any.
	Statement, QueryID string
}

// Topic describes a Kafka topic.
type Topic struct {
	Name                 string
	Partitions, Replicas int
	// RetentionMs is -1 for ever, and 0 where it is left to the broker.
	RetentionMs   int64
	CleanupPolicy string
}

// Role says which part of a record holds a column.
type Role uint8

// The roles.
const (
	InValue    Role = iota
	InKey           // KEY or PRIMARY KEY
	AllHeaders      // HEADERS
	OneHeader       // HEADER('key')
)

// Column is a column of a source.
type Column struct {
	row.Field
	Role      Role
	HeaderKey string
}

// Header reports whether the column is read from a record's headers.
func (c Column) Header() bool { return c.Role == AllHeaders || c.Role == OneHeader }

// Window describes the window that a source's keys carry. Times are in milliseconds.
type Window struct {
	Type string // TUMBLING, HOPPING or SESSION; empty if the keys are not windowed
	Size int64  // 0 for sessions
	// Retention is how long a windowed aggregate's results stay queryable; 0 for a declared source.
	Retention int64
}

// Kind returns "stream" or "table".
func (s *Source) Kind() string {
	if s.Table {
		return "table"
	}
	return "stream"
}

// Derived reports whether the source was made by CREATE … AS SELECT.
func (s *Source) Derived() bool { return len(s.Inputs) > 0 }

// Windowed reports whether the source's keys carry a window.
func (s *Source) Windowed() bool { return s.Window.Type != "" }

// SetColumns sets Columns, and the columns of Key and Value to match.
func (s *Source) SetColumns(columns []Column) {
	s.Columns, s.Key.Columns, s.Value.Columns = columns, nil, nil
	for _, column := range columns {
		switch column.Role {
		case InKey:
			s.Key.Columns = append(s.Key.Columns, column.Field)
		case InValue:
			s.Value.Columns = append(s.Value.Columns, column.Field)
		}
	}
}

// Column returns the column with exactly this name.
func (s *Source) Column(name string) (Column, bool) {
	for _, column := range s.Columns {
		if column.Name == name {
			return column, true
		}
	}
	return Column{}, false
}

// ColumnNames returns the columns' names in declared order.
func (s *Source) ColumnNames() []string {
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return names
}
