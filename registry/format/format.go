// Package format says what a schema language must do for the registry and for serde.
//
// Avro, JSON Schema and Protobuf each live in a package below this one, and are
// passed in, so that a program links only the languages that it asks for. No
// language reads a file or a URL: all that a schema refers to is in its Source.
package format

// The names of the languages, as the registry's schemaType spells them.
const (
	Avro       = "AVRO"
	JSONSchema = "JSON"
	Protobuf   = "PROTOBUF"
)

// Source is a schema's text with the text of all that it refers to.
type Source struct {
	Text string
	// References lists every reference, direct or not, each after those that it needs.
	References []Reference
}

// Reference is a schema under the name by which another one uses it.
type Reference struct {
	Name string // the Avro full name, the JSON $ref or the Protobuf import path
	Text string
}

// ParseOptions choose how strictly a schema is read, and how it is printed.
type ParseOptions struct {
	Validate  bool // apply the checks for a new schema; stored ones are never checked again
	Normalize bool // Text returns the normalized form
}

// Language parses schemas of one type. It is safe for concurrent use.
type Language interface {
	Name() string
	Parse(src Source, opts ParseOptions) (Schema, error)
}

// Schema is a parsed schema. It is immutable, and safe for concurrent use.
type Schema interface {
	// Text returns the form that Confluent's registry stores.
	Text() string
	// Identity is equal for two schemas that count as the same version of one subject.
	Identity() string
	// Render returns the text for a format query parameter, such as "resolved" or
	// "serialized". An unknown one gives Text.
	Render(format string) (string, error)
	// FieldNames lists the top-level fields.
	FieldNames() []string
	// CanRead lists why this schema cannot read what writer writes; nothing means that
	// it can. writer is of the same language.
	CanRead(writer Schema, opts CompareOptions) []Problem
	// CheckPayload returns why payload, the bytes after the schema id, is not a whole
	// and valid datum of this schema.
	CheckPayload(payload []byte) error
}

// CompareOptions adjust a compatibility check.
type CompareOptions struct {
	Lenient bool // the LENIENT policy of JSON Schema
	// ReaderIsOld is set in a FORWARD check, where the writer is the schema that can
	// still be edited. It changes the wording and the fix, never the verdict.
	ReaderIsOld bool
}

// Problem is one reason why a reader cannot read a writer's data.
type Problem struct {
	Kind    string // Confluent's errorType, such as TYPE_MISMATCH
	Path    string // where in the schema
	Rule    string // what is wrong, in a sentence
	Fix     string // the smallest change to the new schema that mends it
	Example string // if known, a datum as JSON that the writer writes and the reader cannot read
}
