package console

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// What a page gets of one key, value or header, and how many headers.
const (
	maxTextBytes = 16 << 10
	maxRawBytes  = 2 << 10
	maxHeaders   = 100
)

type record struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	Timestamp int64 `json:"timestamp"`
	// AppendTime says that the timestamp is the broker's, not the producer's.
	AppendTime  bool     `json:"appendTime"`
	Key         datum    `json:"key"`
	Value       datum    `json:"value"`
	Headers     []header `json:"headers"`
	MoreHeaders int      `json:"moreHeaders"`
	WindowStart *int64   `json:"windowStart,omitempty"`
}

type header struct {
	Key   string `json:"key"`
	Value datum  `json:"value"`
}

// datum is a key, a value or a header's value. Its text is never parsed by the page, which would round big numbers.
type datum struct {
	Format   string `json:"format"` // empty if it is null or not understood
	Text     string `json:"text"`
	SchemaID int    `json:"schemaId,omitempty"`
	Size     int    `json:"size"` // -1 for null
	Raw      []byte `json:"raw"`
}

// reader decodes one topic's records: as its stream or table declares, or else by what the bytes look like.
type reader struct {
	codecs *serde.Codecs
	source joiner.Source
}

func (c *console) newReader(topic string) reader {
	r := reader{codecs: c.codecs}
	if sources := c.sourcesOn(topic); len(sources) > 0 {
		r.source = sources[0]
	}
	return r
}

func (r reader) describe(ctx context.Context, in *kgo.Record) record {
	out := record{
		Partition: in.Partition, Offset: in.Offset, Timestamp: in.Timestamp.UnixMilli(), AppendTime: in.Attrs.TimestampType() == 1,
		Headers: []header{}, MoreHeaders: max(len(in.Headers)-maxHeaders, 0),
	}
	key := in.Key
	if r.source.Window.Type != "" {
		if inner, start, _, err := r.source.Window.Cut(key); err == nil {
			key, out.WindowStart = inner, &start
		}
	}
	out.Key = r.decode(ctx, r.source.Key, serde.Framed(key, in.Headers, true), in.Key)
	out.Value = r.decode(ctx, r.source.Value, serde.Framed(in.Value, in.Headers, false), in.Value)
	for _, h := range in.Headers[:len(in.Headers)-out.MoreHeaders] {
		out.Headers = append(out.Headers, header{shorten(h.Key), r.decode(ctx, serde.Spec{}, h.Value, h.Value)})
	}
	return out
}

// decode reads data, which is raw without a window, and with the schema id that a header may hold.
func (r reader) decode(ctx context.Context, declared serde.Spec, data, raw []byte) datum {
	if raw == nil {
		return datum{Text: "null", Size: -1}
	}
	d := datum{Size: len(raw), Raw: raw[:min(len(raw), maxRawBytes)]}
	// These two formats leave no mark on their bytes, so a guess could be wrong.
	if declared.Format == serde.Kafka && len(declared.Columns) == 1 || declared.Format == serde.ProtobufNoSR {
		if text, err := r.codecs.NewConverter(declared, false).ToJSON(ctx, data); err == nil {
			d.Format, d.Text = string(declared.Format), shorten(string(text))
			if declared.Format == serde.Kafka {
				d.Format += "_" + declared.Columns[0].Type.String()
			}
			return d
		}
	}
	guess := r.codecs.Guess(ctx, data)
	d.Format, d.Text = guess.Format, shorten(guess.Text)
	if serde.Format(guess.Format).UsesRegistry() {
		d.SchemaID, _, _, _ = serde.SplitHeader(data)
	}
	return d
}

func shorten(text string) string {
	if len(text) <= maxTextBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxTextBytes], "") + "…"
}
