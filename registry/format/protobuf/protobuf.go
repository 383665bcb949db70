// Package protobuf is the Protobuf schema language.
//
// It accepts what Confluent's registry accepts, which is more than protoc does: a
// schema must parse, and its type names must resolve. Imports come from the schema's
// references or are built in; no file is ever read.
package protobuf

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
)

const (
	maxTextBytes = 4 << 20 // of one file
	maxTokens    = 500_000 // of one file; more than a registry can store
	maxDepth     = 100     // of declarations, of option values, and of messages in a payload
	maxNameBytes = 1024    // of a type's full name
)

// Language parses Protobuf schemas.
type Language struct {
	builtins sync.Map // import path → symbols
}

// New returns the Protobuf language.
func New() *Language { return new(Language) }

// Name returns the registry's name for the language.
func (*Language) Name() string { return format.Protobuf }

// Parse reads .proto source, or a FileDescriptorProto in base64.
func (l *Language) Parse(src format.Source, opts format.ParseOptions) (format.Schema, error) {
	s := &schema{imported: map[string]*file{}, types: symbols{}, normalized: opts.Normalize}
	for _, ref := range src.References {
		if s.imported[ref.Name] != nil {
			continue
		}
		f, err := l.load(s, ref.Text, false)
		if err != nil {
			return nil, fmt.Errorf("reference %s: %w", ref.Name, err)
		}
		s.imported[ref.Name] = f
	}
	f, err := l.load(s, src.Text, opts.Validate)
	if err != nil {
		return nil, err
	}
	s.file, s.text = f, (&printer{normalize: opts.Normalize}).print(f)
	if s.text == "" && opts.Validate {
		return nil, errors.New("the schema is empty")
	}
	return s, nil
}

// load parses one file of s and links it to those loaded before.
func (l *Language) load(s *schema, text string, strict bool) (*file, error) {
	if len(text) > maxTextBytes {
		return nil, fmt.Errorf("the schema has %d bytes and the limit is %d: split it into references", len(text), maxTextBytes)
	}
	if data, ok := decodeSerialized(text); ok {
		var err error
		if text, err = s.sourceOf(data); err != nil {
			return nil, err
		}
	}
	f, err := parseText(text, strict)
	if err != nil {
		return nil, err
	}
	return f, l.link(f, s.types, s.imported)
}

type schema struct {
	file       *file
	text       string
	normalized bool
	imported   map[string]*file // the references, by import path
	types      symbols

	mu      sync.Mutex
	layouts layouts // built on first use
}

var (
	_ format.RowLanguage = (*Language)(nil)
	_ format.RowSchema   = (*schema)(nil)
)

func (s *schema) Text() string { return s.text }

func (s *schema) Identity() string { return s.text }

func (s *schema) Render(form string) (string, error) {
	switch strings.ToLower(form) {
	case "serialized":
		return s.serialize()
	case "ignore_extensions":
		return (&printer{normalize: s.normalized, omitExtensions: true}).print(s.file), nil
	}
	return s.text, nil
}

// FieldNames lists the fields of the first message.
func (s *schema) FieldNames() []string {
	if len(s.file.messages) == 0 {
		return nil
	}
	var names []string
	for _, f := range s.file.messages[0].allFields() {
		names = append(names, f.name)
	}
	return names
}
