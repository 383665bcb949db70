package why_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/rowtest"
)

// harness is an appliance, with a session that reads from the earliest offset.
type harness struct {
	testing.TB
	*joiner.Engine
	appliance *appliance.Appliance
	ctx       context.Context
	session   *joiner.Session
}

func newHarness(t testing.TB) *harness { return harnessWith(t, appliance.Config{}) }

func harnessWith(t testing.TB, config appliance.Config) *harness {
	a := must(appliance.Start(config))
	t.Cleanup(func() { a.Close() })
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	h := &harness{t, a.Engine(), a, ctx, a.Engine().NewSession()}
	h.exec("SET 'auto.offset.reset' = 'earliest';")
	return h
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func (h *harness) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *harness) exec(sql string) {
	h.Helper()
	_, err := h.session.Execute(h.ctx, joiner.Script{Text: sql})
	h.check(err)
}

func (h *harness) settle() { h.check(h.Settle(h.ctx)) }

func (h *harness) open(sql string) *joiner.Rows {
	return must(h.session.Query(h.ctx, joiner.Script{Text: sql}))
}

func (h *harness) read(rows *joiner.Rows, n int) []string {
	h.Helper()
	return rowtest.Read(h.ctx, h, rows, n)
}

func (h *harness) wantRows(sql string, want ...string) {
	h.Helper()
	rowtest.Want(h.ctx, h, h.open(sql), want...)
}

func with(topic string, partitions int) string {
	return fmt.Sprintf(" WITH (KAFKA_TOPIC='%s', KEY_FORMAT='KAFKA', VALUE_FORMAT='JSON', PARTITIONS=%d);", topic, partitions)
}

func ordersAndCustomers(partitions int) string {
	return "CREATE STREAM orders (cid STRING KEY, oid STRING)" + with("orders", partitions) +
		"CREATE TABLE customers (id STRING PRIMARY KEY, name STRING)" + with("customers", partitions)
}

const enrich = "CREATE STREAM enriched AS SELECT o.cid AS cid, o.oid AS oid, c.name AS name FROM orders o LEFT JOIN customers c ON o.cid = c.id;"

// createTopics makes topics that are not compacted, and so take null keys.
func (h *harness) createTopics(partitions int, names ...string) {
	h.check(must(h.admin().CreateTopics(h.ctx, int32(partitions), 1, nil, names...)).Error())
}

func (h *harness) admin() *kadm.Client {
	client := must(kgo.NewClient(h.appliance.ClientOptions()...))
	h.Cleanup(client.Close)
	return kadm.NewClient(client)
}

// null stands for absent bytes.
const null = "<null>"

func record(key, value string, millis int64) *kgo.Record {
	r := &kgo.Record{Timestamp: time.UnixMilli(millis)}
	if key != null {
		r.Key = []byte(key)
	}
	if value != null {
		r.Value = []byte(value)
	}
	return r
}

// putAt writes a record to a partition, and waits until it is processed.
func (h *harness) putAt(topic string, partition int32, key, value string, millis int64) {
	h.Helper()
	r := record(key, value, millis)
	r.Partition = partition
	h.produce(topic, 0, r)
	h.settle()
}

func (h *harness) put(topic, key, value string, millis int64) {
	h.Helper()
	h.putAt(topic, 0, key, value, millis)
}

// produce places records by murmur2, or with 0 partitions where they say.
func (h *harness) produce(topic string, partitions int, records ...*kgo.Record) {
	h.Helper()
	h.check(h.Produce(h.ctx, topic, partitions, records...))
}

func (h *harness) why(name string, question joiner.Question) joiner.Report {
	h.Helper()
	answer, err := h.Why(h.ctx, name, question)
	if err != nil || len(answer) != 1 {
		h.Fatalf("why %s: %d reports: %v", name, len(answer), err)
	}
	return answer[0]
}

// wantCause checks the answer for one record; an empty cause means that it has none.
func (h *harness) wantCause(name, place, cause string, words ...string) joiner.Explained {
	h.Helper()
	report := h.why(name, joiner.Question{Record: new(must(joiner.ParsePlace(place)))})
	if len(report.Records) != 1 || report.Records[0].Cause != cause {
		h.Fatalf("want the cause %q for %s, got\n%s", cause, place, report)
	}
	mentions(h, report.Records[0].Message, words...)
	return report.Records[0]
}

func mentions(t testing.TB, text string, words ...string) {
	t.Helper()
	t.Log(text)
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("want %q in: %s", word, text)
		}
	}
}

// findings returns the messages of the findings that running queries have raised.
func (h *harness) findings(cause string) (messages []string) {
	for _, fault := range h.Faults() {
		if fault.Finding && (cause == "" || fault.Cause == cause) {
			messages = append(messages, fault.Message)
		}
	}
	return messages
}

func (h *harness) wantFinding(cause string, words ...string) {
	h.Helper()
	messages := h.findings(cause)
	if len(messages) == 0 {
		h.Fatalf("no finding %s was raised", cause)
	}
	mentions(h, messages[len(messages)-1], words...)
}

func (h *harness) avro(subject, schema, payload string) string {
	id := must(h.appliance.Registry().Local().RegisterSchema(h.ctx, subject, sr.Schema{Schema: schema}, -1, -1))
	return "\x00\x00\x00\x00" + string(rune(id)) + payload
}
