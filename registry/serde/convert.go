package serde

import (
	"context"
	"fmt"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Converter turns JSON into a record's key or value and back, led by the format and its
// schema, not by columns. It is for tests and tools, and is safe for concurrent use.
//
// Null is null bytes. JSON stays as it is. DELIMITED is a string that holds the line.
// KAFKA is a value of the one column, or with none a string; its BYTES are the string's
// own, not base64. PROTOBUF_NOSR uses the schema generated from the columns.
type Converter struct {
	codecs  *Codecs
	spec    Spec
	options format.JSONOptions

	mu     sync.Mutex
	schema *schema // to write with; nil until the first write
	id     int
}

// NewConverter returns a converter for spec. asConnect is format.JSONOptions.AsConnect.
func (c *Codecs) NewConverter(spec Spec, asConnect bool) *Converter {
	spec.UseLatest = true
	return &Converter{codecs: c, spec: spec, options: format.JSONOptions{
		FullName: spec.FullName, NoIndexes: spec.Format == ProtobufNoSR, AsConnect: asConnect,
	}}
}

// FromJSON returns the bytes for one JSON value. A registry format uses the schema of the
// spec's SchemaID, or else the latest that its subject had at the first call.
func (c *Converter) FromJSON(ctx context.Context, text []byte) ([]byte, error) {
	text, err := jsonrow.Compact(nil, text)
	if err != nil || string(text) == "null" || c.spec.Format == None {
		return nil, err
	}
	switch c.spec.Format {
	case JSON:
		return text, nil
	case Kafka, Delimited:
		t := c.plainType()
		v, err := jsonrow.ParseValue(t, text)
		if err != nil {
			return nil, err
		}
		return kafkaWriter{t.Kind}.Append([]byte{}, row.Row{v})
	case ProtobufNoSR:
		s, err := c.codecs.generated(c.spec)
		if err != nil {
			return nil, err
		}
		return s.FromJSON([]byte{}, text, c.options)
	}
	s, id, err := c.writerSchema(ctx)
	if err != nil {
		return nil, err
	}
	data, err := s.FromJSON(appendHeader(nil, id), text, c.options)
	if err != nil {
		return nil, fmt.Errorf("the %s does not fit schema %d: %w", c.spec.part(), id, err)
	}
	return data, nil
}

func (c *Converter) writerSchema(ctx context.Context) (s *schema, id int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.schema == nil {
		if s, id, err = c.codecs.toWrite(ctx, c.spec); err != nil {
			return nil, 0, err
		}
		c.schema, c.id = s, id
	}
	return c.schema, c.id, nil
}

// ToJSON returns a key or value as compact JSON. A registry format is read with the schema
// that data names, of whichever language.
func (c *Converter) ToJSON(ctx context.Context, data []byte) ([]byte, error) {
	if data == nil || c.spec.Format == None {
		return []byte("null"), nil
	}
	switch c.spec.Format {
	case JSON:
		return jsonrow.Compact(nil, data)
	case Kafka, Delimited:
		t, v := c.plainType(), make(row.Row, 1)
		if _, err := (kafkaReader{kind: t.Kind}).Read(v, data); err != nil {
			return nil, err
		}
		return jsonrow.AppendValue(nil, t, v[0]), nil
	case ProtobufNoSR:
		s, err := c.codecs.generated(c.spec)
		if err != nil {
			return nil, err
		}
		return s.ToJSON(nil, data, c.options)
	}
	text, _, err := c.codecs.framedToJSON(ctx, data, c.options)
	return text, err
}

// plainType returns the type whose KAFKA bytes are the whole key or value.
func (c *Converter) plainType() row.Type {
	if columns := c.spec.Columns; c.spec.Format == Kafka && len(columns) == 1 && columns[0].Type.Kind != row.Bytes {
		return columns[0].Type
	}
	return row.String.Type()
}

func (c *Codecs) framedToJSON(ctx context.Context, data []byte, options format.JSONOptions) ([]byte, Format, error) {
	ref, payload, err := splitHeader(data)
	if err != nil {
		return nil, "", err
	}
	s, err := c.fetch(ctx, ref)
	if err != nil {
		return nil, "", err
	}
	text, err := s.ToJSON(nil, payload, options)
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", ref, err)
	}
	return text, s.format(), nil
}
