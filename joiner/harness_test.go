package joiner_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/internal/rowtest"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/broker"
)

// harness is an engine on its own broker and registry, with a session that reads from the earliest offset.
type harness struct {
	testing.TB
	*joiner.Engine
	ctx     context.Context
	session *joiner.Session
	config  joiner.Config
	schemas serde.Schemas
}

func newHarness(t testing.TB, adjust ...func(*joiner.Config)) *harness {
	t.Helper()
	b := must(broker.Start(broker.Config{}))
	t.Cleanup(func() { b.Close() })
	languages := []format.Language{avro.Language{}}
	schemas := must(registry.Open(registry.Options{Languages: languages})).Local()
	config := joiner.Config{ClientOptions: b.ClientOptions(), Schemas: schemas, Languages: languages, Embedded: true, Revision: b.Revision}
	for _, change := range adjust {
		change(&config)
	}
	engine := must(joiner.New(config))
	t.Cleanup(engine.Close)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	h := &harness{t, engine, ctx, engine.NewSession(), config, schemas}
	h.exec("SET 'auto.offset.reset' = 'earliest';")
	return h
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (h *harness) admin() *kadm.Client {
	client := must(kgo.NewClient(h.config.ClientOptions...))
	h.Cleanup(client.Close)
	return kadm.NewClient(client)
}

func (h *harness) topicNames() []string {
	return must(h.admin().ListTopics(h.ctx)).Names()
}

// exec runs statements, and returns the last one's reply.
func (h *harness) exec(sql string) joiner.Reply {
	h.Helper()
	results, err := h.session.Execute(h.ctx, joiner.Script{Text: sql})
	if err != nil {
		h.Fatal(err)
	}
	return results[len(results)-1].Reply
}

func (h *harness) settle() {
	h.Helper()
	if err := h.Settle(h.ctx); err != nil {
		h.Fatal(err)
	}
}

// fails runs a script that must fail in this class, with these words in its message.
func (h *harness) fails(sql string, class joiner.Class, words string) *joiner.Error {
	h.Helper()
	script := joiner.Script{Text: sql}
	var err error
	if script.Kind() == joiner.KindQuery {
		_, err = h.session.Query(h.ctx, script)
	} else {
		_, err = h.session.Execute(h.ctx, script)
	}
	failure, ok := errors.AsType[*joiner.Error](err)
	if !ok || failure.Class != class || !strings.Contains(err.Error(), words) {
		h.Fatalf("%s\ngot %#v: %v\nwant class %d and %q", sql, failure, err, class, words)
	}
	return failure
}

func (h *harness) open(sql string) *joiner.Rows {
	h.Helper()
	rows, err := h.session.Query(h.ctx, joiner.Script{Text: sql})
	if err != nil {
		h.Fatal(err)
	}
	return rows
}

func (h *harness) read(rows *joiner.Rows, n int) []string {
	h.Helper()
	return rowtest.Read(h.ctx, h, rows, n)
}

func (h *harness) wantRows(sql string, want ...string) {
	h.Helper()
	rowtest.Want(h.ctx, h, h.open(sql), want...)
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
