package serde

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Schemas is the part of a schema registry that codecs use. An *sr.Client is one.
// A refusal is an *sr.ResponseError; any other error counts as ErrUnavailable.
type Schemas interface {
	SchemaByID(ctx context.Context, id int) (sr.Schema, error)
	SchemaByGUID(ctx context.Context, guid string) (sr.SubjectSchema, error)
	SchemaByVersion(ctx context.Context, subject string, version int) (sr.SubjectSchema, error)
	RegisterSchema(ctx context.Context, subject string, s sr.Schema, id, version int) (int, error)
	CheckCompatibility(ctx context.Context, subject string, version int, s sr.Schema) (sr.CheckCompatibilityResult, error)
	DeleteSubject(ctx context.Context, subject string, how sr.DeleteHow) ([]int, error)
}

var (
	// ErrUnavailable means that the registry did not answer. The record is not at fault,
	// and the same call may succeed later.
	ErrUnavailable = errors.New("the schema registry is unavailable")
	// ErrNotFound means that the registry has no such subject or schema.
	ErrNotFound = errors.New("not found in the schema registry")
)

// Arguments that Schemas takes in place of an id or a version.
const (
	anyID         = -1
	latestVersion = -1
	everyVersion  = -2 // as many as the subject's compatibility level asks for
)

const (
	// registryTimeout bounds the calls of decoders and encoders, which have no context.
	registryTimeout = 10 * time.Second
	maxReferences   = 1000
)

// schema is a parsed schema with the form in which the registry holds it.
type schema struct {
	format.RowSchema
	stored sr.Schema
}

func (s *schema) language() string { return s.stored.Type.String() }

type schemaText struct{ language, text string }

func errNoRegistry(f Format) error {
	return fmt.Errorf("the %s format needs a schema registry, and none is set: turn on the built-in one, or give --registry-url", f)
}

// registryError sorts the failure of a call about subject, such as "schema 7".
func registryError(subject string, err error) error {
	refusal, answered := errors.AsType[*sr.ResponseError](err)
	switch {
	case !answered:
	case refusal.StatusCode == http.StatusNotFound && refusal.ErrorCode > 40400:
		return fmt.Errorf("%s was %w", subject, ErrNotFound)
	case refusal.StatusCode == http.StatusConflict, refusal.StatusCode == http.StatusUnprocessableEntity,
		refusal.StatusCode == http.StatusBadRequest, refusal.StatusCode == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("the schema registry refused %s: %w", subject, err)
	}
	return fmt.Errorf("%w: %s: %w", ErrUnavailable, subject, err)
}

// fetch returns the schema that a record's header names.
func (c *Codecs) fetch(ctx context.Context, ref schemaRef) (*schema, error) {
	c.mu.Lock()
	s, ok := c.byRef.get(ref)
	c.mu.Unlock()
	if ok {
		return s, nil
	}
	if c.schemas == nil {
		return nil, fmt.Errorf("%s cannot be looked up, as no schema registry is set", ref)
	}
	var found sr.SubjectSchema
	var err error
	if ref.byGUID {
		found, err = c.schemas.SchemaByGUID(ctx, ref.guidText())
	} else {
		found.Schema, err = c.schemas.SchemaByID(ctx, ref.id)
	}
	if err != nil {
		return nil, registryError(ref.String(), err)
	}
	return c.parseStored(ctx, ref, found.Schema)
}

// latest returns the newest schema of a subject, and its id.
func (c *Codecs) latest(ctx context.Context, subject string) (*schema, int, error) {
	found, err := c.schemas.SchemaByVersion(ctx, subject, latestVersion)
	if err != nil {
		return nil, 0, registryError("subject "+subject, err)
	}
	ref := schemaRef{id: found.ID}
	c.mu.Lock()
	s, ok := c.byRef.get(ref)
	c.mu.Unlock()
	if !ok {
		s, err = c.parseStored(ctx, ref, found.Schema)
	}
	return s, found.ID, err
}

// named returns the schema that spec stands for: that of its id, or else its subject's latest.
func (c *Codecs) named(ctx context.Context, spec Spec) (s *schema, id int, err error) {
	switch id = spec.SchemaID; {
	case c.schemas == nil:
		return nil, 0, errNoRegistry(spec.Format)
	case id != 0:
		s, err = c.fetch(ctx, schemaRef{id: id})
	default:
		s, id, err = c.latest(ctx, spec.Subject())
	}
	if err != nil {
		return nil, 0, err
	}
	return s, id, s.checkFormat(schemaRef{id: id}, spec)
}

func (s *schema) checkFormat(ref schemaRef, spec Spec) error {
	if s.language() == spec.Format.language() {
		return nil
	}
	return fmt.Errorf("%s is of type %s, but the %s's format is %s: use the format %s", ref, s.language(), spec.part(), spec.Format, s.format())
}

func (s *schema) format() Format { return FormatOf(s.stored.Type) }

func (c *Codecs) parseStored(ctx context.Context, ref schemaRef, stored sr.Schema) (*schema, error) {
	source := format.Source{Text: stored.Schema}
	if err := c.addReferences(ctx, &source, stored.References, map[string]bool{}); err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	s, err := c.parse(stored, source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byRef.put(ref, s)
	return s, nil
}

// addReferences fetches references, each after those that it needs.
func (c *Codecs) addReferences(ctx context.Context, source *format.Source, references []sr.SchemaReference, seen map[string]bool) error {
	for _, reference := range references {
		if seen[reference.Name] {
			continue
		}
		if seen[reference.Name] = true; len(seen) > maxReferences {
			return fmt.Errorf("it refers to more than %d schemas", maxReferences)
		}
		found, err := c.schemas.SchemaByVersion(ctx, reference.Subject, reference.Version)
		if err != nil {
			return registryError(fmt.Sprintf("version %d of subject %s", reference.Version, reference.Subject), err)
		}
		if err := c.addReferences(ctx, source, found.References, seen); err != nil {
			return err
		}
		source.References = append(source.References, format.Reference{Name: reference.Name, Text: found.Schema.Schema})
	}
	return nil
}

func (c *Codecs) parse(stored sr.Schema, source format.Source) (*schema, error) {
	language, err := c.language(stored.Type.String())
	if err != nil {
		return nil, err
	}
	parsed, err := language.Parse(source, format.ParseOptions{})
	if err != nil {
		return nil, err
	}
	return &schema{parsed.(format.RowSchema), stored}, nil
}

// generated returns the schema for spec's columns.
func (c *Codecs) generated(spec Spec) (*schema, error) {
	text, err := c.Generate(spec)
	if err != nil {
		return nil, err
	}
	key := schemaText{spec.Format.language(), text}
	c.mu.Lock()
	s, ok := c.byText.get(key)
	c.mu.Unlock()
	if ok {
		return s, nil
	}
	stored := sr.Schema{Schema: text}
	if err := stored.Type.UnmarshalText([]byte(key.language)); err != nil {
		return nil, err
	}
	if s, err = c.parse(stored, format.Source{Text: text}); err != nil {
		return nil, fmt.Errorf("the %s columns give no valid schema: %w", spec.part(), err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byText.put(key, s)
	return s, nil
}
