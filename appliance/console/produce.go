package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// The ways to write a key or a value, besides those of binaryNumbers.
const (
	asNull   = "null"
	asText   = "text"
	asJSON   = "json"
	asSchema = "schema" // JSON, encoded by the subject's latest schema
)

func binaryNumbers() map[string]row.Kind {
	return map[string]row.Kind{"int": row.Int, "bigint": row.BigInt, "double": row.Double}
}

type typed struct{ Encoding, Text string }

func (c *console) produce(r *http.Request) (any, error) {
	var form struct {
		Key, Value typed
		Headers    []struct{ Key, Value string }
		Partition  *int32
		Timestamp  *int64
	}
	if err := readJSON(r, &form); err != nil {
		return nil, err
	}
	ctx, record := r.Context(), &kgo.Record{Topic: r.PathValue("topic")}
	spans, err := c.spansOf(ctx, record.Topic)
	if err != nil {
		return nil, err
	}
	if record.Key, err = c.encode(ctx, serde.Spec{Topic: record.Topic, Key: true}, form.Key); err != nil {
		return nil, refuse(http.StatusBadRequest, "nothing was written, because of the key: %w", err)
	}
	if record.Value, err = c.encode(ctx, serde.Spec{Topic: record.Topic}, form.Value); err != nil {
		return nil, refuse(http.StatusBadRequest, "nothing was written, because of the value: %w", err)
	}
	for _, h := range form.Headers {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: h.Key, Value: []byte(h.Value)})
	}
	if form.Timestamp != nil {
		record.Timestamp = time.UnixMilli(*form.Timestamp)
	}
	partitioner := kgo.StickyKeyPartitioner(nil) // Java's
	if form.Partition != nil {
		if !slices.ContainsFunc(spans, func(s span) bool { return s.Partition == *form.Partition }) {
			return nil, refuse(http.StatusBadRequest, "%s has no partition %d", record.Topic, *form.Partition)
		}
		partitioner, record.Partition = kgo.ManualPartitioner(), *form.Partition
	}
	admin, err := c.admin()
	if err != nil {
		return nil, err
	}
	limit := batch.LimitOf(ctx, admin, record.Topic)
	if err := limit.Check(len(record.Key)+len(record.Value), record.Headers); err != nil {
		return nil, refuse(http.StatusBadRequest, "nothing was written: %w", err)
	}
	client, err := c.newClient(kgo.RecordPartitioner(partitioner), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(int32(limit)))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := client.ProduceSync(ctx, record).FirstErr(); err != nil {
		return nil, fmt.Errorf("write to %s: %w", record.Topic, err)
	}
	return object{"partition": record.Partition, "offset": record.Offset}, nil
}

func (c *console) encode(ctx context.Context, spec serde.Spec, in typed) ([]byte, error) {
	switch kind, isNumber := binaryNumbers()[in.Encoding]; {
	case in.Encoding == asNull:
		return nil, nil
	case in.Encoding == asText:
		return []byte(in.Text), nil
	case in.Encoding == asJSON:
		spec.Format = serde.JSON
	case in.Encoding == asSchema:
		latest, err := c.latestSchema(ctx, spec)
		if err != nil {
			return nil, err
		}
		spec.Format = serde.FormatOf(latest.Type)
	case isNumber:
		spec.Format, spec.Columns = serde.Kafka, []row.Field{{Type: kind.Type()}}
	default:
		return nil, fmt.Errorf("there is no encoding %q", in.Encoding)
	}
	if strings.TrimSpace(in.Text) == "" {
		return nil, fmt.Errorf("it is empty; to write none, choose %s", asNull)
	}
	return c.codecs.NewConverter(spec, false).FromJSON(ctx, []byte(in.Text))
}

func (c *console) latestSchema(ctx context.Context, spec serde.Spec) (sr.SubjectSchema, error) {
	if c.appliance.Schemas() == nil {
		return sr.SubjectSchema{}, errRegistryOff()
	}
	latest, err := c.appliance.Schemas().SchemaByVersion(ctx, spec.Subject(), -1)
	if err != nil {
		err = fmt.Errorf("get the latest schema of %s: %w", spec.Subject(), err)
	}
	return latest, err
}

// suggestEncodings answers with the encodings that the topic's readers most likely expect.
func (c *console) suggestEncodings(r *http.Request) (any, error) {
	topic := r.PathValue("topic")
	suggest := func(declared serde.Spec, otherwise string) string {
		switch declared.Format {
		case serde.JSON:
			return asJSON
		case serde.None:
			return asNull
		case serde.Kafka, serde.Delimited:
			for name, kind := range binaryNumbers() {
				if declared.Format == serde.Kafka && len(declared.Columns) == 1 && declared.Columns[0].Type.Kind == kind {
					return name
				}
			}
			return asText
		}
		if _, err := c.latestSchema(r.Context(), declared); err == nil {
			return asSchema
		}
		return otherwise
	}
	key, value := serde.Spec{Topic: topic, Key: true}, serde.Spec{Topic: topic}
	if sources := c.sourcesOn(topic); len(sources) > 0 {
		key, value = sources[0].Key, sources[0].Value
	}
	return object{"key": suggest(key, asText), "value": suggest(value, asJSON)}, nil
}
