// Package avro is the Avro schema language.
//
// What it accepts, the text that it prints and its compatibility verdicts are those of
// Apache Avro 1.12 for Java, as Confluent's registry uses it. Payloads are written with
// hamba/avro's Writer. They are read by a cursor of our own, which borrows strings and
// bounds depth and work by the payload's size: hamba's decoders do neither.
package avro

import (
	"fmt"
	"strings"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// Language is Avro. The zero value is ready to use.
type Language struct{}

var _ format.RowLanguage = Language{}

// Name returns the registry's name for Avro.
func (Language) Name() string { return format.Avro }

// Parse reads a schema, which may use any named type of its references.
// The result is a format.RowSchema.
func (Language) Parse(src format.Source, opts format.ParseOptions) (format.Schema, error) {
	s, err := parseSource(src, opts)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func parseSource(src format.Source, opts format.ParseOptions) (*schema, error) {
	p := parser{named: map[string]*node{}}
	for _, reference := range src.References {
		if _, err := p.parseText(reference.Text); err != nil {
			return nil, fmt.Errorf("reference %s: %w", reference.Name, err)
		}
	}
	imported := make(map[*node]bool, len(p.named))
	for _, n := range p.named {
		imported[n] = true
	}
	p.validate = opts.Validate
	root, err := p.parseText(src.Text)
	if err != nil {
		return nil, err
	}
	out := printer{known: imported, sorted: opts.Normalize}
	if out.node(root, ""); out.deepest > jsontree.MaxDepth {
		return nil, jsontree.ErrTooDeep
	}
	s := &schema{root: root, text: string(out.buf)}
	s.identity = sync.OnceValue(func() string {
		out := printer{known: map[*node]bool{}, sorted: true, sortedDefaults: true}
		out.node(root, "")
		return string(out.buf)
	})
	return s, nil
}

type schema struct {
	root     *node
	text     string
	identity func() string
}

var _ format.RowSchema = (*schema)(nil)

func (s *schema) Text() string     { return s.text }
func (s *schema) Identity() string { return s.identity() }

func (s *schema) Render(style string) (string, error) {
	if !strings.EqualFold(style, "resolved") {
		return s.text, nil
	}
	out := printer{known: map[*node]bool{}}
	out.node(s.root, "")
	return string(out.buf), nil
}

func (s *schema) FieldNames() []string { return s.root.fieldNames() }
