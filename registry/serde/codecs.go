package serde

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// ErrNoLanguage means that a format's schema language was not passed to New.
var ErrNoLanguage = errors.New("the schema language is not part of this program")

// Codecs makes decoders and encoders, and does their work with the registry.
type Codecs struct {
	schemas   Schemas
	languages map[string]format.RowLanguage

	mu     sync.Mutex
	byRef  boundedMap[schemaRef, *schema]
	byText boundedMap[schemaText, *schema]
}

// New returns codecs for the built-in formats and for those of languages. With nil
// schemas, the formats that need a registry are refused.
func New(schemas Schemas, languages ...format.Language) *Codecs {
	c := &Codecs{schemas: schemas, languages: map[string]format.RowLanguage{}}
	for _, language := range languages {
		if rows, ok := language.(format.RowLanguage); ok {
			c.languages[language.Name()] = rows
		}
	}
	return c
}

// Check returns why spec's format cannot hold its columns or take its options.
// It does not call the registry.
func (c *Codecs) Check(spec Spec) error {
	if _, err := ParseFormat(string(spec.Format)); err != nil {
		return err
	}
	if spec.SchemaID != 0 && !spec.Format.UsesRegistry() {
		return fmt.Errorf("the %s format has no schema ids: remove the id, or use AVRO, JSON_SR or PROTOBUF", spec.Format)
	}
	for _, column := range spec.Columns {
		if err := checkColumn(spec, column); err != nil {
			return err
		}
	}
	switch {
	case len(spec.Columns) == 0:
		return nil
	case spec.Format == Kafka && len(spec.Columns) > 1:
		return fmt.Errorf("the KAFKA format holds one column, but the %s has %d: use JSON, AVRO or DELIMITED", spec.part(), len(spec.Columns))
	case spec.Format.UsesRegistry() && c.schemas == nil:
		return errNoRegistry(spec.Format)
	case spec.Format.language() != "" && spec.SchemaID == 0:
		_, err := c.Generate(spec)
		return err
	}
	return nil
}

func checkColumn(spec Spec, column row.Field) error {
	kind := column.Type.Kind
	switch {
	case spec.Key && column.Type.Contains(row.Map):
		return fmt.Errorf("key column %s holds a MAP, and equal maps can be written as different bytes: use a STRUCT, or make it a value column", column)
	case spec.Format == None:
		return fmt.Errorf("the NONE format holds no columns, but the %s has %s: choose another format", spec.part(), column)
	case spec.Format == Kafka && !slices.Contains([]row.Kind{row.Int, row.BigInt, row.Double, row.String, row.Bytes}, kind):
		return fmt.Errorf("the KAFKA format cannot hold %s column %s, only INT, BIGINT, DOUBLE, STRING or BYTES: set the %[1]s's format to JSON or AVRO", spec.part(), column)
	case spec.Format == Delimited && kind.Container():
		return fmt.Errorf("the DELIMITED format cannot hold %s column %s: use JSON or AVRO for an ARRAY, MAP or STRUCT", spec.part(), column)
	case !hasStringKeys(column.Type):
		return fmt.Errorf("the %s format holds only maps with STRING keys, which %s is not: cast the keys to STRING", spec.Format, column)
	}
	return nil
}

func hasStringKeys(t row.Type) bool {
	return (t.Key == nil || t.Key.Kind == row.String) &&
		(t.Elem == nil || hasStringKeys(*t.Elem)) &&
		!slices.ContainsFunc(t.Fields, func(f row.Field) bool { return !hasStringKeys(f.Type) })
}

// Generate returns the text of the schema that ksqlDB makes for spec's columns.
func (c *Codecs) Generate(spec Spec) (string, error) {
	if spec.Format.language() == "" {
		return "", fmt.Errorf("the %s format has no schemas", spec.Format)
	}
	language, err := c.language(spec.Format.language())
	if err != nil {
		return "", err
	}
	return language.Generate(spec.shape())
}

func (c *Codecs) language(name string) (format.RowLanguage, error) {
	if language, ok := c.languages[name]; ok {
		return language, nil
	}
	path := map[string]string{format.Avro: "avro", format.JSONSchema: "jsonschema", format.Protobuf: "protobuf"}[name]
	return nil, fmt.Errorf("%w: for %s schemas, import github.com/brooklet-dev/brooklet/registry/format/%s and pass its language to the fixture or appliance",
		ErrNoLanguage, name, path)
}

// boundedMap is a cache that forgets an arbitrary entry when it is full.
type boundedMap[K comparable, V any] struct{ entries map[K]V }

const maxCachedSchemas = 1000

func (m *boundedMap[K, V]) get(key K) (V, bool) {
	v, ok := m.entries[key]
	return v, ok
}

func (m *boundedMap[K, V]) put(key K, v V) {
	if m.entries == nil {
		m.entries = map[K]V{}
	}
	for old := range m.entries {
		if len(m.entries) < maxCachedSchemas {
			break
		}
		delete(m.entries, old)
	}
	m.entries[key] = v
}
