// Package records moves Kafka records to and from text: the work of produce and consume.
//
// A record that is printed as JSON has all that is needed to write the same bytes again.
package records

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Format says how a JSON value becomes a key's or a value's bytes. A pointer to one is a flag's value.
type Format string

// The formats.
const (
	Auto   Format = ""       // Schema if the subject has one; otherwise String
	Schema Format = "schema" // the subject's latest schema, behind its id
	String Format = "string" // a string's own bytes; anything else as JSON
	JSON   Format = "json"
	Int    Format = "int" // as Kafka's serializers write these three
	BigInt Format = "bigint"
	Double Format = "double"
	Base64 Format = "base64"
)

// Formats lists the names that Set takes.
func Formats() []string {
	return []string{string(Schema), string(String), string(JSON), string(Int), string(BigInt), string(Double), string(Base64)}
}

// Set reads a format's name in any letter case.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), strings.ToLower(name)) {
		return fmt.Errorf("%q is no format: write one of %s", name, strings.Join(Formats(), ", "))
	}
	*f = Format(strings.ToLower(name))
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in a command's help.
func (f *Format) Type() string { return "format" }

// datum is a key or a value as text has it.
type datum struct {
	json     []byte // nil is the same as null
	format   Format
	schemaID int
	// exact is the bytes themselves, where encoding json would give others with the same meaning.
	exact []byte
}

// Codec converts the keys, or the values, of one topic.
type Codec struct {
	schemas serde.Schemas
	codecs  *serde.Codecs
	spec    serde.Spec
	latest  int    // the id of the subject's latest schema; 0 if there is none
	forced  Format // from a flag, which wins over what a line says

	bySchema map[int]*serde.Converter
	byNumber map[Format]*serde.Converter
}

// NewCodec looks up the topic's subject. schemas is nil where there is no registry.
// Errors that do not come from the registry's own answer wrap serde.ErrUnavailable.
func NewCodec(ctx context.Context, schemas serde.Schemas, languages []format.Language, topic string, key bool, forced Format) (*Codec, error) {
	c := &Codec{
		schemas: schemas, codecs: serde.New(schemas, languages...), spec: serde.Spec{Format: serde.Avro, Topic: topic, Key: key}, forced: forced,
		bySchema: map[int]*serde.Converter{}, byNumber: map[Format]*serde.Converter{},
	}
	for name, kind := range map[Format]row.Kind{Int: row.Int, BigInt: row.BigInt, Double: row.Double} {
		c.byNumber[name] = c.codecs.NewConverter(serde.Spec{Format: serde.Kafka, Columns: []row.Field{{Type: kind.Type()}}}, false)
	}
	if schemas != nil && (forced == Auto || forced == Schema) {
		latest, err := schemas.SchemaByVersion(ctx, c.spec.Subject(), -1)
		refusal, refused := errors.AsType[*sr.ResponseError](err)
		switch {
		case err != nil && !refused:
			return nil, fmt.Errorf("%w: %w", serde.ErrUnavailable, err)
		case refused && refusal.ErrorCode != sr.ErrSubjectNotFound.Code:
			return nil, fmt.Errorf("ask the registry for the subject %s: %w", c.spec.Subject(), err)
		}
		c.latest = latest.ID
	}
	if forced == Schema && c.latest == 0 {
		return nil, c.noSchema()
	}
	return c, nil
}

func (c *Codec) noSchema() error {
	return fmt.Errorf("the subject %[1]s has no schema; register one with: brooklet schemas register %[1]s FILE", c.spec.Subject())
}

// schemaSpec returns the spec for writing with the schema of this id.
func (c *Codec) schemaSpec(ctx context.Context, id int) (serde.Spec, error) {
	if c.schemas == nil {
		return serde.Spec{}, fmt.Errorf("schema %d is named, but the registry is off", id)
	}
	schema, err := c.schemas.SchemaByID(ctx, id)
	if err != nil {
		return serde.Spec{}, fmt.Errorf("get schema %d: %w", id, err)
	}
	spec := c.spec
	spec.SchemaID, spec.Wrapped = id, true
	spec.Format = serde.FormatOf(schema.Type)
	return spec, nil
}

// fields returns the fields of the subject's schema, or nil if it has none that SQL has types for.
func (c *Codec) fields(ctx context.Context) []row.Field {
	if c.latest == 0 {
		return nil
	}
	spec, err := c.schemaSpec(ctx, c.latest)
	if err != nil {
		return nil // the first record will meet the same error
	}
	fields, _ := c.codecs.Infer(ctx, spec)
	return fields
}

// encode returns a datum's bytes, which share no memory with it. headers are the record's.
func (c *Codec) encode(ctx context.Context, d datum, headers []kgo.RecordHeader) ([]byte, error) {
	if c.forced != Auto {
		d = datum{json: d.json, format: c.forced}
	}
	// An edit to the JSON wins over the bytes that were printed beside it.
	if d.exact != nil && sameJSON(c.show(ctx, d.exact, headers).json, d.json) {
		return d.exact, nil
	}
	switch {
	case d.isNull():
		return nil, nil
	case d.schemaID != 0:
		return c.encodeWith(ctx, d.schemaID, d.json)
	case d.format == Schema || d.format == Auto && c.latest != 0:
		return c.encodeWith(ctx, c.latest, d.json)
	case c.byNumber[d.format] != nil:
		if d.format != Double && bytes.ContainsAny(d.json, ".eE") { // which the converter would cut off
			return nil, fmt.Errorf("%s is not a whole number", format.Excerpt(bytes.Trim(d.json, `"`)))
		}
		return c.byNumber[d.format].FromJSON(ctx, d.json)
	}
	return d.plainBytes()
}

func (d datum) isNull() bool { return d.json == nil || string(d.json) == "null" }

// plainBytes encodes a datum in one of the formats that need no converter.
func (d datum) plainBytes() ([]byte, error) {
	switch {
	case d.isNull():
		return nil, nil
	case d.format == Base64:
		data, err := jx.DecodeBytes(d.json).Base64Append([]byte{})
		if err != nil {
			return nil, fmt.Errorf("%s is not a base64 string", format.Excerpt(d.json))
		}
		return data, nil
	case d.format != JSON && d.json[0] == '"':
		return jx.DecodeBytes(d.json).StrAppend([]byte{})
	}
	return slices.Clone(d.json), nil
}

func (c *Codec) encodeWith(ctx context.Context, id int, text []byte) ([]byte, error) {
	if id == 0 {
		return nil, c.noSchema()
	}
	if c.bySchema[id] == nil {
		spec, err := c.schemaSpec(ctx, id)
		if err != nil {
			return nil, err
		}
		c.bySchema[id] = c.codecs.NewConverter(spec, false)
	}
	return c.bySchema[id].FromJSON(ctx, text)
}

func sameJSON(a, b []byte) bool {
	a, errA := jsonrow.Compact(nil, a)
	b, errB := jsonrow.Compact(nil, b)
	return errA == nil && errB == nil && bytes.Equal(render.AppendJSON(nil, a), render.AppendJSON(nil, b))
}

// show returns the likeliest reading of a key or value. Its format is Auto where Auto would write it.
func (c *Codec) show(ctx context.Context, data []byte, headers []kgo.RecordHeader) datum {
	framed := serde.Framed(data, headers, c.spec.Key)
	guess := c.codecs.Guess(ctx, framed)
	d := datum{json: guess.JSON}
	switch guess.Format {
	case "":
		if data != nil {
			d = datum{json: quotedBase64(data), format: Base64}
		}
	case "KAFKA_STRING", string(serde.JSON):
		if d.format = String; guess.Format == string(serde.JSON) && d.json[0] == '"' {
			d.format = JSON
		} else if c.latest == 0 {
			d.format = Auto
		}
	case "KAFKA_INT", "KAFKA_BIGINT", "KAFKA_DOUBLE":
		d.format = Format(strings.ToLower(strings.TrimPrefix(guess.Format, "KAFKA_")))
	default:
		d.schemaID, _, _, _ = serde.SplitHeader(framed)
	}
	return d
}

// showExactly is like show, but encode gives the same bytes back, and the JSON is safe on a terminal.
func (c *Codec) showExactly(ctx context.Context, data []byte, headers []kgo.RecordHeader) datum {
	d := c.show(ctx, data, headers)
	if len(data) > len(d.json) && data[0] > ' ' && len(bytes.TrimSpace(data)) == len(data) && !bytes.ContainsAny(data, "\t\r\n") && jx.Valid(data) {
		d.json = data // JSON keeps its spaces
	}
	d.json = render.AppendJSON(nil, d.json)
	if again, err := c.encode(ctx, d, headers); err != nil || !bytes.Equal(again, data) || (again == nil) != (data == nil) {
		d.exact = data
	}
	return d
}

func quotedBase64(data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode([]byte{'"'}, data), '"')
}
