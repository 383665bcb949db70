package records

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"pgregory.net/rapid"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/storage/row"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func init() { testenv.SeedRapid() }

func check(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// start returns an appliance whose topic t has a value schema, with id 1, that JSON cannot always give back.
func start(t *testing.T) (a *appliance.Appliance, key, value *Codec) {
	a, err := appliance.Start(appliance.Config{KsqlAddr: appliance.Off})
	check(t, err)
	t.Cleanup(func() { a.Close() })
	schemas, languages := a.Registry().Local(), []format.Language{avro.Language{}}
	_, err = schemas.RegisterSchema(t.Context(), "t-value", sr.Schema{Schema: `["int", "long", "string"]`}, -1, -1)
	check(t, err)
	key, err = NewCodec(t.Context(), schemas, languages, "t", true, Auto)
	check(t, err)
	value, err = NewCodec(t.Context(), schemas, languages, "t", false, Auto)
	check(t, err)
	return a, key, value
}

func TestAnyRecordComesBackByteForByte(t *testing.T) {
	_, key, value := start(t)
	ctx, header := t.Context(), []byte{0, 0, 0, 0, 1}
	pieces := rapid.SampledFrom([]string{`"`, `"a"`, "7", "null", "{", "}", "[1, 2]", " ", "\n", "\u2028", "\u009b", "\ufeff", "\x00", "한", "\xff"})
	data := rapid.OneOf(
		rapid.Just[[]byte](nil), rapid.SliceOfN(rapid.Byte(), 0, 9),
		rapid.Map(rapid.SliceOfN(pieces, 0, 3), func(parts []string) []byte { return []byte(strings.Join(parts, "")) }),
		rapid.Map(rapid.Uint64(), func(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }),
		rapid.Map(rapid.SliceOfN(rapid.ByteMax(4), 2, 3), func(datum []byte) []byte { return append(header[:5:5], datum...) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		want := &kgo.Record{
			Topic: "t", Partition: 3, Timestamp: time.UnixMilli(rapid.Int64Range(0, 1<<45).Draw(t, "time")),
			Key: data.Draw(t, "key"), Value: data.Draw(t, "value"),
			Headers: []kgo.RecordHeader{{Key: rapid.SampledFrom([]string{"", "\x1b", "__value_schema_id"}).Draw(t, "name"), Value: data.Draw(t, "header")}},
		}
		line := appendRecord(nil, want, key.showExactly(ctx, want.Key, want.Headers), value.showExactly(ctx, want.Value, want.Headers))
		if text := strings.TrimSuffix(string(line), "\n"); render.Line(text) != text {
			t.Fatalf("not safe on a terminal: %q", text)
		}
		got, _, err := (&Producer{Topic: "t", Key: key, Value: value}).encode(ctx, line)
		check(t, err)
		parts := func(r *kgo.Record) []any { return []any{r.Partition, r.Timestamp, r.Key, r.Value, r.Headers} }
		if diff := cmp.Diff(parts(want), parts(got)); diff != "" {
			t.Fatalf("%s(-want +got):\n%s", line, diff)
		}
	})
}

func TestConsumeEndsAtATransactionMarker(t *testing.T) {
	a, key, value := start(t)
	client, err := kgo.NewClient(append(a.ClientOptions(), kgo.TransactionalID("x"), kgo.AllowAutoTopicCreation())...)
	check(t, err)
	defer client.Close()
	for _, text := range []string{"kept", "aborted"} {
		check(t, client.BeginTransaction())
		check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Value: []byte(text)}).FirstErr())
		check(t, client.EndTransaction(t.Context(), text == "kept"))
	}
	var out bytes.Buffer
	consumer := Consumer{Topic: "t", Key: key, Value: value, Out: render.Output{To: &out}}
	count, err := consumer.Run(t.Context(), kadm.NewClient(client), a.ClientOptions())
	if err != nil || count != 1 || !strings.Contains(out.String(), "kept") {
		t.Errorf("got %d records and error %v:\n%s", count, err, &out)
	}
}

func TestASmallTopicPrintsByPartitionHoweverItIsFetched(t *testing.T) {
	a, key, value := start(t)
	client, err := kgo.NewClient(append(a.ClientOptions(), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	check(t, err)
	defer client.Close()
	_, err = kadm.NewClient(client).CreateTopic(t.Context(), 4, 1, nil, "t")
	check(t, err)
	for i, text := range strings.Fields("<a> <c> <e> <g> <b> <d> <f> <h>") {
		check(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Partition: int32(i % 4), Value: []byte(text)}).FirstErr())
	}
	var out bytes.Buffer
	consumer := Consumer{Topic: "t", Key: key, Value: value, Out: render.Output{To: &out}}
	_, err = consumer.Run(t.Context(), kadm.NewClient(client), append(a.ClientOptions(), kgo.FetchMaxBytes(1), kgo.FetchMaxPartitionBytes(1)))
	check(t, err)
	if got := regexp.MustCompile(`<.>`).FindAllString(out.String(), -1); len(got) != 8 || !slices.IsSorted(got) {
		t.Errorf("the values are %v", got)
	}
}

func TestRecordsAndBatchesFollowTheTopicsLimit(t *testing.T) {
	a, key, _ := start(t)
	client, err := kgo.NewClient(a.ClientOptions()...)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for limit, text := range map[string]string{"2000": strings.Repeat("1234567890\n", 1000), "3000000": `"` + strings.Repeat("x", 2_000_000) + `"`} {
		if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": &limit}, limit); err != nil {
			t.Fatal(err)
		}
		p := Producer{Topic: limit, Key: key, Value: key, Messages: io.Discard}
		if err := p.Run(t.Context(), a.ClientOptions(), Input{Name: "in.jsonl", Text: strings.NewReader(text)}); err != nil {
			t.Errorf("with a limit of %s: %.200v", limit, err)
		}
	}
}

func TestOversizedInputIsRefused(t *testing.T) {
	a, key, _ := start(t)
	long := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	for _, c := range []struct{ name, text, want string }{
		{"in.jsonl", "1\n" + long(1<<20), "in.jsonl:2: the record has"},
		{"in.jsonl", "1\n" + long(maxEntryBytes), "in.jsonl:2: an entry is longer"},
		{"in.json", "[1,\n" + long(3*maxEntryBytes) + "]", "in.json:2: entry 2: an entry is longer"},
	} {
		p := Producer{Topic: "u", Key: key, Value: key, Messages: io.Discard}
		err := p.Run(t.Context(), a.ClientOptions(), Input{Name: c.name, Text: strings.NewReader(c.text)})
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "Wrote 1 record") {
			t.Errorf("got %.200v, want %s", err, c.want)
		}
	}
}

func TestCells(t *testing.T) {
	for kind, cases := range map[row.Kind]map[string]string{ // "" is a refusal
		row.BigInt:    {"007": "7", "+0": "0", "−3.0": "-3", "1.000": "", "1.2E+15": "", "1 000": "", "--1": "", "NULL": "null", "[1]": ""},
		row.Double:    {".5": "0.5", "-00.25": "-0.25", "1e3": "1e3", "1,5": "", "5%": "", ".": "", "-": ""},
		row.Boolean:   {"TRUE": "true", "no": "false", "2": ""},
		row.Date:      {"1970. 1. 3.": "2", "1969-12-31": "-1", "45720": "", "20250331": "", "1970-01-02 10:00": "", "2/1/1970": ""},
		row.Time:      {"0:01": "60000", "1:00 PM": "46800000", "25:00": ""},
		row.Timestamp: {"1970-01-01T09:00:01.5+09:00": "1500", "1970/01/01 00:00:02": "2000", "1743379200000": "1743379200000", "1743379200": ""},
		row.Array:     {`[1, "a"]`: `[1,"a"]`, "a;b": ""},
	} {
		for cell, want := range cases {
			got, err := appendCell(nil, cell, kind, false)
			if (err != nil) != (want == "") || err == nil && string(got) != want {
				t.Errorf("%s %q: got %s and error %v, want %q", kind, cell, got, err, want)
			}
		}
	}
}

func TestSavedFormsOfOneSheet(t *testing.T) {
	for _, text := range []string{
		"id,city\n7,서울\n", "id,city\r\n7,서울", "id,city\r7,서울\r", "sep=;\nid;city\n7;서울\n",
		"\n Cities\t\nid\tcity\t\n\t\t\n7\t서울\t\nid\tcity\t\n", `"id", "city"` + "\n" + `"7", "서울"`,
	} {
		var got []string
		for e := range (&Producer{Messages: io.Discard}).entries(t.Context(), Input{Name: "in.CSV", Text: strings.NewReader(text)}) {
			check(t, e.err)
			got = append(got, string(e.json))
		}
		if diff := cmp.Diff([]string{`{"id":"7","city":"서울"}`}, got); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	for _, row := range []string{strings.Repeat(",", 2*maxRowBytes), `8,"` + strings.Repeat("Busan\n", maxRowBytes)} {
		entries := slices.Collect((&Producer{Messages: io.Discard}).entries(t.Context(), Input{Name: "in.csv", Text: strings.NewReader("id,city\n7,Seoul\n" + row)}))
		if len(entries) != 2 || entries[1].line != 3 || !strings.Contains(fmt.Sprint(entries[1].err), "longer than 2 MiB") {
			t.Errorf("%.10s: %d entries, the last with the error %v", row, len(entries), entries[len(entries)-1].err)
		}
	}
}
