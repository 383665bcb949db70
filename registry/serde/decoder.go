package serde

import (
	"context"
	"errors"
	"fmt"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Decoder reads keys or values into rows. It is not safe for concurrent use.
type Decoder interface {
	// Decode sets every slot that the decoder has. null means nil data, or a datum that is
	// null as a whole. Strings and bytes may borrow data, but nothing that the next call
	// changes. After an error, the slots hold anything.
	Decode(dst row.Row, data []byte) (null bool, err error)
}

// NewDecoder returns a decoder that puts column i in dst[slots[i]]. A column whose slot
// is -1 is checked, but not built. With nil slots, column i goes to dst[i].
func (c *Codecs) NewDecoder(spec Spec, slots []int) (Decoder, error) {
	if err := c.Check(spec); err != nil {
		return nil, err
	}
	if slots == nil {
		for i := range spec.Columns {
			slots = append(slots, i)
		}
	}
	if len(slots) != len(spec.Columns) {
		return nil, fmt.Errorf("a decoder of %d columns was given %d slots", len(spec.Columns), len(slots))
	}
	d := &decoder{codecs: c, spec: spec, slots: slots}
	switch {
	case len(spec.Columns) == 0:
	case spec.Format == Kafka:
		d.reader = kafkaReader{spec.Columns[0].Type.Kind, slots[0]}
	case spec.Format == Delimited:
		d.reader = &delimitedReader{spec.Columns, slots, delimiterOf(spec)}
	case spec.Format == JSON:
		d.reader = jsonrow.NewReader(spec.shape(), slots)
	case spec.Format.UsesRegistry():
		d.reader = &registryReader{codecs: c, spec: spec, slots: slots}
	default:
		s, err := c.generated(spec)
		if err != nil {
			return nil, err
		}
		if d.reader, err = s.NewReader(spec.shape(), slots); err != nil {
			return nil, err
		}
	}
	return d, nil
}

type decoder struct {
	codecs *Codecs
	spec   Spec
	slots  []int
	reader format.Reader // nil with no columns
}

func (d *decoder) Decode(dst row.Row, data []byte) (null bool, err error) {
	if data == nil || d.reader == nil {
		for _, slot := range d.slots {
			if slot >= 0 {
				dst[slot] = row.Value{}
			}
		}
		return data == nil || d.spec.Format == None, nil
	}
	if null, err = d.reader.Read(dst, data); err != nil {
		return false, d.explain(data, err)
	}
	return null, nil
}

// explain adds what the bytes look like, where that points to another format.
func (d *decoder) explain(data []byte, err error) error {
	if errors.Is(err, ErrUnavailable) {
		return err
	}
	if hint := wrongFormatHint(d.spec, data); hint != "" {
		err = fmt.Errorf("%w; %s", err, hint)
	}
	return fmt.Errorf("cannot read the %s as %s: %w", d.spec.part(), d.spec.Format, err)
}

// registryReader reads each record with the schema that wrote it.
type registryReader struct {
	codecs  *Codecs
	spec    Spec
	slots   []int
	readers boundedMap[schemaRef, format.Reader]
	lastRef schemaRef
	last    format.Reader
}

func (r *registryReader) Read(dst row.Row, data []byte) (null bool, err error) {
	ref, payload, err := splitHeader(data)
	if err != nil {
		return false, err
	}
	if r.last == nil || ref != r.lastRef {
		reader, ok := r.readers.get(ref)
		if !ok {
			if reader, err = r.compile(ref); err != nil {
				return false, err
			}
			r.readers.put(ref, reader)
		}
		r.last, r.lastRef = reader, ref
	}
	if null, err = r.last.Read(dst, payload); err != nil {
		return false, fmt.Errorf("%s: %w", ref, err)
	}
	return null, nil
}

func (r *registryReader) compile(ref schemaRef) (format.Reader, error) {
	ctx, cancel := context.WithTimeout(context.Background(), registryTimeout)
	defer cancel()
	s, err := r.codecs.fetch(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := s.checkFormat(ref, r.spec); err != nil {
		return nil, err
	}
	reader, err := s.NewReader(r.spec.shape(), r.slots)
	if err != nil {
		return failedReader{err}, nil
	}
	return reader, nil
}

// failedReader stands for a schema that does not fit the columns, so that it is compiled once.
type failedReader struct{ err error }

func (r failedReader) Read(row.Row, []byte) (bool, error) { return false, r.err }
