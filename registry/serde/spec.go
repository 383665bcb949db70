// Package serde turns the keys and values of Kafka records into SQL rows, and back.
//
// KAFKA, JSON, DELIMITED and NONE are built in. The other formats need their schema
// language, which is passed in, and all but PROTOBUF_NOSR need a registry. Codecs is
// safe for concurrent use; each Decoder and Encoder belongs to one goroutine.
package serde

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Format is a KEY_FORMAT or VALUE_FORMAT.
type Format string

// The formats.
const (
	None         Format = "NONE"
	Kafka        Format = "KAFKA"
	Delimited    Format = "DELIMITED"
	JSON         Format = "JSON"
	JSONSR       Format = "JSON_SR"
	Avro         Format = "AVRO"
	Protobuf     Format = "PROTOBUF"
	ProtobufNoSR Format = "PROTOBUF_NOSR"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{Avro, Delimited, JSON, JSONSR, Kafka, None, Protobuf, ProtobufNoSR}
}

// ParseFormat reads a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	f := Format(strings.ToUpper(strings.TrimSpace(name)))
	if !slices.Contains(Formats(), f) {
		return "", fmt.Errorf("unknown format %q: use AVRO, DELIMITED, JSON, JSON_SR, KAFKA, NONE, PROTOBUF or PROTOBUF_NOSR", name)
	}
	return f, nil
}

// FormatOf returns the format whose records carry the id of a schema of this type.
func FormatOf(t sr.SchemaType) Format {
	if t == sr.TypeJSON {
		return JSONSR
	}
	return Format(t.String())
}

// UsesRegistry reports whether records carry a schema id, so that columns can be inferred.
func (f Format) UsesRegistry() bool { return f == Avro || f == JSONSR || f == Protobuf }

// CanWrap reports whether a single column can be written as the one field of a record.
func (f Format) CanWrap() bool { return f == JSON || f.language() != "" }

// CanUnwrap reports whether a single column can be written bare.
func (f Format) CanUnwrap() bool { return f != None && f.language() != format.Protobuf }

func (f Format) language() string {
	switch f {
	case Avro:
		return format.Avro
	case JSONSR:
		return format.JSONSchema
	case Protobuf, ProtobufNoSR:
		return format.Protobuf
	}
	return ""
}

// Spec describes the keys, or the values, of one topic.
type Spec struct {
	Format  Format
	Topic   string
	Key     bool
	Columns []row.Field
	// Wrapped makes a single column the field of a record. It counts only in formats
	// that have the choice; several columns are always wrapped.
	Wrapped   bool
	Delimiter rune   // DELIMITED; 0 is a comma
	SchemaID  int    // the schema to infer from and to write with; 0 is none
	FullName  string // the Avro record or Protobuf message; "" is the default
	Nullable  string // Protobuf's nullable representation: "OPTIONAL", "WRAPPER" or ""
	// UseLatest writes with the subject's latest schema, if it has one, as INSERT VALUES
	// does. Otherwise an encoder registers the generated schema.
	UseLatest bool
	// NullColumns writes a key of several columns even if all are null, as PARTITION BY
	// does. Otherwise such a key is null bytes.
	NullColumns bool
}

// Subject returns the registry subject that holds the spec's schemas.
func (s Spec) Subject() string { return s.Topic + "-" + s.part() }

func (s Spec) part() string {
	if s.Key {
		return "key"
	}
	return "value"
}

func (s Spec) wrapped() bool {
	return len(s.Columns) > 1 || !s.Format.CanUnwrap() || s.Wrapped && s.Format.CanWrap()
}

func (s Spec) shape() format.Shape {
	return format.Shape{
		Columns: s.Columns, Wrapped: s.wrapped(), FullName: s.FullName,
		Nullable: strings.ToUpper(s.Nullable), NoIndexes: s.Format == ProtobufNoSR,
	}
}

// ParseDelimiter reads a KEY_DELIMITER or VALUE_DELIMITER: one character, TAB or SPACE.
func ParseDelimiter(text string) (rune, error) {
	switch strings.ToUpper(text) {
	case "TAB":
		return '\t', nil
	case "SPACE":
		return ' ', nil
	}
	if strings.TrimSpace(text) == "" {
		return 0, errors.New("the delimiter is blank: for a tab or a space, write 'TAB' or 'SPACE'")
	}
	delimiter, size := utf8.DecodeRuneInString(text)
	if size != len(text) || delimiter == '"' || delimiter == 0 {
		return 0, fmt.Errorf("%q cannot be a delimiter: use 'TAB', 'SPACE', or one character other than a double quote", text)
	}
	return delimiter, nil
}

// AvroKeyName returns the FullName that ksqlDB gives the Avro key record of a stream or
// table: MY_TABLE gives io.confluent.ksql.avro_schemas.MyTableKey.
func AvroKeyName(source string) string {
	var name strings.Builder
	for word := range strings.FieldsFuncSeq(source, func(r rune) bool { return r == '_' || r == '-' }) {
		if name.Len() == 0 && unicode.IsDigit(rune(word[0])) {
			name.WriteByte('_')
		}
		name.WriteString(strings.ToUpper(word[:1]) + strings.ToLower(word[1:]))
	}
	return format.GeneratedNamespace + "." + name.String() + "Key"
}
