package records

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
)

// BenchmarkFiles writes 50,000 orders to the embedded broker, and reads them back, in each operation.
func BenchmarkFiles(b *testing.B) {
	const orders = 50_000
	const schema = `{"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}, {"name": "customer", "type": "string"},
		{"name": "note", "type": ["null", "string"], "default": null}, {"name": "amount", "type": "double"},
		{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}}]}`
	var lines, rows strings.Builder
	rows.WriteString("id,customer,note,amount,at\n")
	for i := range orders {
		fmt.Fprintf(&lines, `{"id": %d, "customer": "김하늘", "note": "gift", "amount": %d.25, "at": 1741083630000}`+"\n", i, i%1000)
		fmt.Fprintf(&rows, "%d,김하늘,%s,%d.25,2025-03-04 10:20:30\n", i, []string{"", "gift"}[i%2], i%1000)
	}
	a, err := appliance.Start(appliance.Config{KsqlAddr: appliance.Off})
	check(b, err)
	defer a.Close()
	client, err := kgo.NewClient(a.ClientOptions()...)
	check(b, err)
	defer client.Close()
	ctx, schemas, languages := b.Context(), a.Registry().Local(), []format.Language{avro.Language{}}

	for _, c := range []struct{ topic, file, text string }{
		{"jsonl-plain", "in.jsonl", lines.String()}, {"jsonl-avro", "in.jsonl", lines.String()}, {"csv-avro", "in.csv", rows.String()},
	} {
		if strings.HasSuffix(c.topic, "avro") {
			_, err = schemas.RegisterSchema(ctx, c.topic+"-value", sr.Schema{Schema: schema}, -1, -1)
			check(b, err)
		}
		key, err := NewCodec(ctx, schemas, languages, c.topic, true, Auto)
		check(b, err)
		value, err := NewCodec(ctx, schemas, languages, c.topic, false, Auto)
		check(b, err)
		b.Run("produce/"+c.topic, func(b *testing.B) {
			for b.Loop() {
				p := Producer{Topic: c.topic, Key: key, Value: value, KeyField: "id", Messages: io.Discard}
				check(b, p.Run(ctx, a.ClientOptions(), Input{Name: c.file, Text: strings.NewReader(c.text)}))
			}
		})
		b.Run("consume/"+c.topic, func(b *testing.B) {
			for b.Loop() {
				consumer := Consumer{Topic: c.topic, Key: key, Value: value, Limit: orders, Out: render.Output{To: io.Discard, Format: render.JSON}}
				_, err := consumer.Run(ctx, kadm.NewClient(client), a.ClientOptions())
				check(b, err)
			}
		})
	}
}
