package joiner

import (
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/lists"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// entryKind is the number in an entry's MESSAGE->TYPE, as in ksqlDB.
type entryKind int

const (
	deserializationEntry entryKind = 0
	processingEntry      entryKind = 1
	failureEntry         entryKind = 4
)

// logEntry is a fault on its way to the log's topic.
type logEntry struct {
	Fault
	query *definition // nil for the log's own remarks
	kind  entryKind
	inKey bool
	data  []byte
}

// layout returns the entry as ksqlDB lays it out in JSON.
func (e logEntry) layout() any {
	type detail struct {
		Target       string   `json:"target,omitempty"`
		ErrorMessage string   `json:"errorMessage"`
		RecordB64    []byte   `json:"recordB64,omitempty"`
		ThreadName   string   `json:"threadName,omitempty"`
		Cause        []string `json:"cause"`
		Topic        string   `json:"topic,omitempty"`
	}
	var entry struct {
		Logger  string `json:"logger"`
		Level   string `json:"level"`
		Time    int64  `json:"time"`
		Message struct {
			Type            entryKind `json:"type"`
			Deserialization *detail   `json:"deserializationError"`
			Processing      *detail   `json:"recordProcessingError"`
			Failure         *detail   `json:"kafkaStreamsThreadError"`
		} `json:"message"`
	}
	entry.Logger, entry.Level, entry.Time, entry.Message.Type = "processing."+e.Query, "ERROR", e.Time.UnixMilli(), e.kind
	if e.Finding {
		entry.Level = "WARN"
	}
	d := &detail{ErrorMessage: e.located(), Cause: []string{e.Cause, e.Message}}
	switch e.kind {
	case deserializationEntry:
		entry.Message.Deserialization, d.Target, d.RecordB64, d.Topic = d, "value", e.data, e.Topic
		if e.inKey {
			d.Target = "key"
		}
	case processingEntry:
		entry.Message.Processing = d
	case failureEntry:
		entry.Message.Failure, d.ThreadName = d, e.Query
	}
	return entry
}

// stream returns the log's declaration, or nil if it is turned off. It is built by hand,
// since planning a statement would be much of the cost of starting an engine.
func (l *processingLog) stream() *catalog.Source {
	if setting(l.engine.defaults, logStreamEnabled) == "false" {
		return nil
	}
	member := func(name, fields string) row.Field {
		return row.Field{Name: name, Type: row.StructType(lists.Map(strings.Fields(fields), func(name string) row.Field {
			if name == "CAUSE" {
				return row.Field{Name: name, Type: row.ArrayType(row.String.Type())}
			}
			return row.Field{Name: name, Type: row.String.Type()}
		})...)}
	}
	fields := []row.Field{
		{Name: "LOGGER", Type: row.String.Type()},
		{Name: "LEVEL", Type: row.String.Type()},
		{Name: "TIME", Type: row.BigInt.Type()},
		{Name: "MESSAGE", Type: row.StructType(
			row.Field{Name: "TYPE", Type: row.Int.Type()},
			member("DESERIALIZATIONERROR", "TARGET ERRORMESSAGE RECORDB64 CAUSE topic"),
			member("RECORDPROCESSINGERROR", "ERRORMESSAGE RECORD CAUSE"),
			member("PRODUCTIONERROR", "ERRORMESSAGE"),
			member("SERIALIZATIONERROR", "TARGET ERRORMESSAGE RECORD CAUSE topic"),
			member("KAFKASTREAMSTHREADERROR", "ERRORMESSAGE THREADNAME CAUSE"),
		)},
	}
	source := &catalog.Source{
		Name:  strings.ToUpper(setting(l.engine.defaults, logStreamName)),
		Topic: catalog.Topic{Name: l.topic, Partitions: 1},
		Key:   serde.Spec{Format: serde.Kafka, Topic: l.topic, Key: true},
		Value: serde.Spec{Format: serde.JSON, Topic: l.topic, Wrapped: true},
	}
	source.SetColumns(lists.Map(fields, func(f row.Field) catalog.Column { return catalog.Column{Field: f} }))
	source.Statement = fmt.Sprintf("CREATE STREAM `%s` (%s) WITH (KAFKA_TOPIC=%s, VALUE_FORMAT='JSON');",
		source.Name, strings.Join(lists.Map(fields, row.Field.String), ", "), syntax.QuoteString(l.topic))
	return source
}
