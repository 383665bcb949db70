// Package jsonschema is the JSON Schema language, from draft 4 to 2020-12.
//
// A schema without a known $schema is of draft 7, as in Confluent's registry. A $ref
// leads into the schema itself or one of its references; nothing is ever fetched or read.
package jsonschema

import (
	"fmt"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

const (
	maxTextBytes = 4 << 20 // of one document
	maxTypeDepth = 100     // of SQL types
)

// Language parses JSON Schemas.
type Language struct{}

// New returns the JSON Schema language.
func New() *Language { return new(Language) }

// Name returns the registry's name for the language.
func (*Language) Name() string { return format.JSONSchema }

// Parse reads a schema. Without opts.Validate, a keyword of the wrong form is ignored,
// and a $ref that leads nowhere accepts anything.
func (*Language) Parse(src format.Source, opts format.ParseOptions) (format.Schema, error) {
	docs, err := newDocuments(src)
	if err != nil {
		return nil, err
	}
	root, err := load(docs)
	if err != nil && opts.Validate {
		return nil, err
	}
	s := &schema{docs: docs, root: root}
	s.text = jsontree.Style{Sorted: opts.Normalize, Number: appendAsJava}.Print(docs.root)
	s.validator = sync.OnceValues(s.compileValidator)
	return s, nil
}

type schema struct {
	text      string
	docs      *documents
	root      *node
	validator func() (*meteredValidator, error)
}

var (
	_ format.RowLanguage = (*Language)(nil)
	_ format.RowSchema   = (*schema)(nil)
)

func parseDocument(text string) (*jsontree.Value, error) {
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("the schema has %d bytes and the limit is %d: split it into references", len(text), maxTextBytes)
	}
	v, err := jsontree.Parse([]byte(text))
	if err == nil && !isSchema(v) {
		err = fmt.Errorf(`a schema is an object or a boolean, such as {"type":"string"}, but this is %s`, v.String())
	}
	return v, err
}

func (s *schema) Text() string { return s.text }

func (s *schema) Identity() string { return s.text }

func (s *schema) Render(string) (string, error) { return s.text, nil }

func (s *schema) FieldNames() []string {
	if f := s.root.form(); !f.union {
		return f.fieldNames()
	}
	return nil
}
