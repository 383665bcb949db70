package serde

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Encoder writes rows as keys or values. It is not safe for concurrent use.
type Encoder interface {
	// Append appends the bytes for one value per column. null means that the record gets
	// null bytes instead: for a bare null, a key that is all null, or no columns. Otherwise
	// out is not nil, even if it is empty. With null or an error, out is dst.
	Append(dst []byte, values row.Row) (out []byte, null bool, err error)
}

// NewEncoder returns an encoder. One for a registry format gets its schema id at its first write.
func (c *Codecs) NewEncoder(spec Spec) (Encoder, error) {
	if err := c.Check(spec); err != nil {
		return nil, err
	}
	e := &encoder{spec: spec, nullIfEmpty: spec.Key || !spec.wrapped()}
	if spec.NullColumns && len(spec.Columns) > 1 {
		e.nullIfEmpty = false
	}
	switch {
	case len(spec.Columns) == 0:
		e.nullIfEmpty = true
	case spec.Format == Kafka:
		e.writer = kafkaWriter{spec.Columns[0].Type.Kind}
	case spec.Format == Delimited:
		e.writer = &delimitedWriter{delimiter: delimiterOf(spec)}
	case spec.Format == JSON:
		e.writer = jsonrow.NewWriter(spec.shape())
	case spec.Format.UsesRegistry():
		e.writer = &registryWriter{codecs: c, spec: spec}
	default:
		s, err := c.generated(spec)
		if err != nil {
			return nil, err
		}
		if e.writer, err = s.NewWriter(spec.shape()); err != nil {
			return nil, err
		}
	}
	return e, nil
}

type encoder struct {
	spec        Spec
	nullIfEmpty bool // a row of nulls is null bytes
	writer      format.Writer
}

func (e *encoder) Append(dst []byte, values row.Row) (out []byte, null bool, err error) {
	values = values[:len(e.spec.Columns)]
	if e.nullIfEmpty && !slices.ContainsFunc(values, func(v row.Value) bool { return !v.IsNull() }) {
		return dst, true, nil
	}
	if out, err = e.writer.Append(dst, values); err != nil {
		return dst, false, fmt.Errorf("cannot write the %s as %s: %w", e.spec.part(), e.spec.Format, err)
	}
	if out == nil {
		out = []byte{}
	}
	return out, false, nil
}

// registryWriter writes a schema id, then a payload of that schema.
type registryWriter struct {
	codecs *Codecs
	spec   Spec
	id     int
	writer format.Writer // nil until the first write
}

func (w *registryWriter) Append(dst []byte, values row.Row) ([]byte, error) {
	if w.writer == nil {
		if err := w.prepare(); err != nil {
			return nil, err
		}
	}
	return w.writer.Append(appendHeader(dst, w.id), values)
}

func (w *registryWriter) prepare() error {
	ctx, cancel := context.WithTimeout(context.Background(), registryTimeout)
	defer cancel()
	s, id, err := w.codecs.toWrite(ctx, w.spec)
	if err != nil {
		return err
	}
	writer, err := s.NewWriter(w.spec.shape())
	if err != nil {
		return fmt.Errorf("schema %d: %w", id, err)
	}
	w.id, w.writer = id, writer
	return nil
}

// toWrite returns the schema to write with, and registers it if it is generated.
func (c *Codecs) toWrite(ctx context.Context, spec Spec) (s *schema, id int, err error) {
	if spec.SchemaID != 0 || spec.UseLatest {
		s, id, err = c.named(ctx, spec)
		if spec.SchemaID != 0 || len(spec.Columns) == 0 || !errors.Is(err, ErrNotFound) {
			return s, id, err
		}
	}
	if s, err = c.generated(spec); err != nil {
		return nil, 0, err
	}
	id, err = c.register(ctx, spec, s)
	return s, id, err
}
