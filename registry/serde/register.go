package serde

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/storage/row"
)

// Register puts spec's schema under its subject: the one of its SchemaID, or else the
// generated one. CREATE ... AS sets always; a plain CREATE leaves a subject alone that has
// a schema, unless it gives an id. Formats without a registry need nothing.
func (c *Codecs) Register(ctx context.Context, spec Spec, always bool) error {
	s, err := c.toRegister(ctx, spec, always)
	if s == nil {
		return err
	}
	_, err = c.register(ctx, spec, s)
	return err
}

// CheckRegister returns why Register would fail, and changes nothing.
func (c *Codecs) CheckRegister(ctx context.Context, spec Spec, always bool) error {
	s, err := c.toRegister(ctx, spec, always)
	if s == nil {
		return err
	}
	verdict, err := c.schemas.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), spec.Subject(), everyVersion, s.stored)
	if err != nil {
		return ignoreNotFound(registryError("subject "+spec.Subject(), err))
	}
	if !verdict.Is {
		return fmt.Errorf("the %s's schema is not compatible with subject %s; keep its columns, write to another topic, or change the subject's compatibility level: %s",
			spec.part(), spec.Subject(), strings.Join(verdict.Messages, "; "))
	}
	return nil
}

// DeleteSubject soft-deletes spec's subject, if its format has one, as DROP ... DELETE TOPIC does.
func (c *Codecs) DeleteSubject(ctx context.Context, spec Spec) error {
	if !spec.Format.UsesRegistry() || c.schemas == nil {
		return nil
	}
	if _, err := c.schemas.DeleteSubject(ctx, spec.Subject(), sr.SoftDelete); err != nil {
		return ignoreNotFound(registryError("subject "+spec.Subject(), err))
	}
	return nil
}

func ignoreNotFound(err error) error {
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// toRegister returns nil where there is nothing to register.
func (c *Codecs) toRegister(ctx context.Context, spec Spec, always bool) (*schema, error) {
	switch {
	case !spec.Format.UsesRegistry() || len(spec.Columns) == 0:
		return nil, nil
	case c.schemas == nil:
		return nil, errNoRegistry(spec.Format)
	case spec.SchemaID != 0:
		s, _, err := c.named(ctx, spec)
		if err == nil {
			err = checkLeadingFields(spec, s)
		}
		if err != nil {
			return nil, err
		}
		return s, nil
	case !always:
		_, err := c.schemas.SchemaByVersion(ctx, spec.Subject(), latestVersion)
		if err == nil {
			return nil, nil
		}
		if err = ignoreNotFound(registryError("subject "+spec.Subject(), err)); err != nil {
			return nil, err
		}
	}
	return c.generated(spec)
}

func (c *Codecs) register(ctx context.Context, spec Spec, s *schema) (id int, err error) {
	if id, err = c.schemas.RegisterSchema(ctx, spec.Subject(), s.stored, anyID, latestVersion); err != nil {
		return 0, registryError("a new schema for subject "+spec.Subject(), err)
	}
	return id, nil
}

// checkLeadingFields checks that spec's columns are the first fields of s, in order.
func checkLeadingFields(spec Spec, s *schema) error {
	fields, err := columnsOf(spec, s, spec.wrapped())
	if err != nil {
		return err
	}
	for i, column := range spec.Columns {
		if i >= len(fields) {
			return fmt.Errorf("schema %d has no field for %s column %s: its fields are %v", spec.SchemaID, spec.part(), column, fields)
		}
		// A bare column has no name in the data.
		if !column.Type.Equal(fields[i].Type) || spec.wrapped() && column.Name != fields[i].Name {
			return fmt.Errorf("%s column %d is %s, but schema %d has %s there: the columns must be its leading fields %v, in that order and letter case",
				spec.part(), i+1, column, spec.SchemaID, fields[i], fields)
		}
	}
	return nil
}

// Infer returns the columns for the schema of spec's SchemaID, with names as they are, or
// else for its subject's latest, with names upper-cased. A bare datum is one column, ROWKEY
// or ROWVAL. Keys are bare where the format allows; values unless spec is Wrapped.
func (c *Codecs) Infer(ctx context.Context, spec Spec) ([]row.Field, error) {
	if !spec.Format.UsesRegistry() {
		return nil, fmt.Errorf("the %s format has no schema to take columns from: list the columns", spec.Format)
	}
	s, _, err := c.named(ctx, spec)
	if errors.Is(err, ErrNotFound) && spec.SchemaID == 0 {
		return nil, fmt.Errorf("%w, so there are no %s columns to infer: list them, or register a schema first", err, spec.part())
	}
	if err != nil {
		return nil, err
	}
	columns, err := columnsOf(spec, s, !spec.Format.CanUnwrap() || spec.Wrapped && !spec.Key)
	if err != nil || spec.SchemaID != 0 {
		return columns, err
	}
	upper, err := upperCased(row.StructType(columns...))
	return upper.Fields, err
}

func columnsOf(spec Spec, s *schema, wrapped bool) ([]row.Field, error) {
	t, err := s.Type(spec.FullName)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the %s schema of topic %s: %w", spec.part(), spec.Topic, err)
	case !wrapped && spec.Key:
		return []row.Field{{Name: "ROWKEY", Type: t}}, nil
	case !wrapped:
		return []row.Field{{Name: "ROWVAL", Type: t}}, nil
	case t.Kind != row.Struct:
		return nil, fmt.Errorf("the %s schema of topic %s is a bare %s, not a record: set WRAP_SINGLE_VALUE=false", spec.part(), spec.Topic, t)
	case len(t.Fields) == 0:
		return nil, fmt.Errorf("the %s schema of topic %s has no field of a type that SQL has", spec.part(), spec.Topic)
	}
	return t.Fields, nil
}

func upperCased(t row.Type) (row.Type, error) {
	if t.Elem != nil {
		elem, err := upperCased(*t.Elem)
		t.Elem = &elem
		return t, err
	}
	original := make(map[string]string, len(t.Fields))
	fields := t.Fields
	t.Fields = nil
	for _, f := range fields {
		name := strings.ToUpper(f.Name)
		if other, taken := original[name]; taken {
			return t, fmt.Errorf("fields %s and %s differ only in letter case: give the schema's id, which keeps their names, or list the columns", other, f.Name)
		}
		original[name] = f.Name
		upper, err := upperCased(f.Type)
		if err != nil {
			return t, err
		}
		t.Fields = append(t.Fields, row.Field{Name: name, Type: upper})
	}
	return t, nil
}
