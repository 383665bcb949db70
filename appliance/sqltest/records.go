package sqltest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// record is a Kafka record as a case writes it: an input, an expectation, or an output that has been decoded.
type record struct {
	Topic     string          `json:"topic,omitempty"`
	Key       json.RawMessage `json:"key"`
	Value     json.RawMessage `json:"value"`
	Window    *window         `json:"window,omitempty"`
	Timestamp *int64          `json:"timestamp,omitempty"`
	Headers   []header        `json:"headers,omitempty"`

	partition int32
}

type window struct {
	Start int64  `json:"start"`
	End   int64  `json:"end"`
	Type  string `json:"type"` // time or session
}

type header struct {
	Key   string `json:"KEY"`
	Value []byte `json:"VALUE"`
}

func (r record) String() string {
	r.Topic = ""
	return showJSON(r)
}

func showJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}

func isNull(text json.RawMessage) bool { return len(text) == 0 || string(text) == "null" }

// topicsOf returns the topics that records name, in order of first appearance.
func topicsOf(records []record) []string {
	var topics []string
	for _, r := range records {
		if !slices.Contains(topics, r.Topic) {
			topics = append(topics, r.Topic)
		}
	}
	return topics
}

func onTopic(records []record, topic string) []record {
	return slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.Topic != topic })
}

// codec converts the records of one source. It goes by formats and registered schemas, not by the engine's row codecs.
type codec struct {
	source     joiner.Source
	key, value *serde.Converter
}

func (b *bench) codecOn(topic string, preferred ...string) (*codec, error) {
	source, err := b.sourceOn(topic, preferred...)
	if err != nil {
		return nil, err
	}
	converter := func(spec serde.Spec) *serde.Converter {
		spec.SchemaID = 0 // a producer knows only the subject
		return b.engine.Codecs().NewConverter(spec, true)
	}
	return &codec{source, converter(source.Key), converter(source.Value)}, nil
}

func (c *codec) encode(ctx context.Context, r record) (*kgo.Record, error) {
	if r.Value == nil {
		return nil, fmt.Errorf(`the input %s for %s has no "value": for a tombstone, write null`, r, r.Topic)
	}
	encoded := &kgo.Record{Topic: r.Topic, Timestamp: time.UnixMilli(0)}
	var keyErr, valueErr error
	if !isNull(r.Key) {
		encoded.Key, keyErr = c.key.FromJSON(ctx, r.Key)
	}
	encoded.Value, valueErr = c.value.FromJSON(ctx, r.Value)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return nil, fmt.Errorf("the input %s does not fit %s: %w", r, c.source.Name, err)
	}
	if r.Window != nil {
		encoded.Key = joiner.Window{Type: strings.ToUpper(r.Window.Type)}.Append(encoded.Key, r.Window.Start, r.Window.End)
	}
	if r.Timestamp != nil {
		encoded.Timestamp = time.UnixMilli(*r.Timestamp)
	}
	for _, h := range r.Headers {
		encoded.Headers = append(encoded.Headers, kgo.RecordHeader{Key: h.Key, Value: h.Value})
	}
	return encoded, nil
}

func (c *codec) decode(ctx context.Context, encoded *kgo.Record) (r record, err error) {
	r.Topic, r.partition, r.Timestamp = encoded.Topic, encoded.Partition, new(encoded.Timestamp.UnixMilli())
	for _, h := range encoded.Headers {
		r.Headers = append(r.Headers, header{h.Key, h.Value})
	}
	var key []byte
	if key, r.Window, err = splitWindow(encoded.Key, c.source.Window); err == nil {
		r.Key, err = c.key.ToJSON(ctx, key)
	}
	if err == nil {
		r.Value, err = c.value.ToJSON(ctx, encoded.Value)
	}
	if err != nil {
		return r, fmt.Errorf("record %d of the topic %s is not in the format of %s: %w", encoded.Offset+1, r.Topic, c.source.Name, err)
	}
	return r, nil
}

// splitWindow takes the window off the end of a key, if the source's keys have one.
func splitWindow(key []byte, declared joiner.Window) ([]byte, *window, error) {
	if declared.Type == "" || key == nil {
		return key, nil, nil
	}
	key, start, end, err := declared.Cut(key)
	if declared.Type == "SESSION" {
		return key, &window{start, end, "session"}, err
	}
	return key, &window{start, end, "time"}, err
}

// produce writes copies of records, which are all of one source.
func (b *bench) produce(ctx context.Context, source joiner.Source, records ...*kgo.Record) error {
	if source.Table && slices.ContainsFunc(records, func(r *kgo.Record) bool { return r.Key == nil }) {
		if err := b.kafka.allowNullKeys(ctx, source.Topic); err != nil {
			return err
		}
	}
	copies := make([]*kgo.Record, len(records))
	for i, r := range records {
		copies[i] = &kgo.Record{Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp}
	}
	return b.engine.Produce(ctx, source.Topic, source.Partitions, copies...)
}

func sameHeader(a, b header) bool {
	return a.Key == b.Key && bytes.Equal(a.Value, b.Value) && (a.Value == nil) == (b.Value == nil)
}

func sameWindow(a, b *window) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Start == b.Start && a.End == b.End && strings.EqualFold(a.Type, b.Type)
}
