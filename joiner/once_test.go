package joiner_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/joiner"
)

// Two records are equal, and one is different each time that it is made.
const insertingFile = `CREATE STREAM s (n INT, note STRING) WITH (kafka_topic='${p}s', value_format='JSON', partitions=2);
	INSERT INTO s VALUES (1, 'same'); INSERT INTO s VALUES (2, UUID()); INSERT INTO s VALUES (1, 'same'); INSERT INTO s VALUES (3, 'last');`

// cutOff ends a context once the broker has acknowledged some writes.
type cutOff struct {
	left   atomic.Int32
	cancel func()
}

func (c *cutOff) count() {
	if c.left.Add(-1) == 0 {
		c.cancel()
	}
}

// afterWrites counts every Produce request.
type afterWrites struct{ *cutOff }

func (a afterWrites) OnBrokerRead(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if kmsg.Key(key) == kmsg.Produce {
		a.count()
	}
}

// afterRecords leaves out the engine's own topics.
type afterRecords struct{ *cutOff }

func (a afterRecords) OnProduceRecordUnbuffered(record *kgo.Record, _ error) {
	if !strings.HasPrefix(record.Topic, "_") {
		a.count()
	}
}

func newCutOff(t *testing.T, writes int32) (context.Context, *cutOff) {
	ctx, cancel := context.WithCancel(t.Context())
	c := &cutOff{cancel: cancel}
	c.left.Store(writes)
	return ctx, c
}

func TestAFileThatWasCutShortRepeatsNoInsert(t *testing.T) {
	file := joiner.Script{Text: "DEFINE p = 't';" + insertingFile}
	for writes := int32(1); writes <= 3; writes++ {
		ctx, c := newCutOff(t, writes)
		h := newStoredHarness(t, func(config *joiner.Config) {
			config.ClientOptions = append(config.ClientOptions, kgo.WithHooks(afterWrites{c}))
		})
		if _, err := h.session.ApplyOnce(ctx, "a.sql", file); !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d writes: %v", writes, err)
		}
		h.reopen()
		edited := joiner.Script{Text: strings.Replace(file.Text, "(1, ", "(7, ", 1)}
		if _, err := h.session.ApplyOnce(h.ctx, "a.sql", edited); !errors.Is(err, joiner.ErrChanged) {
			t.Errorf("an INSERT that had run was edited: %v", err)
		}
		equal(t, len(must(h.session.ApplyOnce(h.ctx, "a.sql", file))), int(4-writes))
		h.wantRows("SELECT n FROM s;", "1", "1", "2", "3")
	}
}

func TestAnOpenTransactionHidesNoInsertOfAFile(t *testing.T) {
	ctx, c := newCutOff(t, 2)
	var options []kgo.Opt
	h := newStoredHarness(t, func(config *joiner.Config) {
		options = slices.Clone(config.ClientOptions)
		config.ClientOptions = append(config.ClientOptions, kgo.WithHooks(afterWrites{c}))
	})
	h.exec("CREATE STREAM s (n INT) WITH (kafka_topic='s', value_format='JSON', partitions=1);")
	other := must(kgo.NewClient(append(options, kgo.TransactionalID("other"))...))
	t.Cleanup(other.Close)
	equal(t, other.BeginTransaction(), nil)
	equal(t, other.ProduceSync(h.ctx, &kgo.Record{Topic: "s", Value: []byte(`{"N":9}`)}).FirstErr(), nil)

	file := joiner.Script{Text: "INSERT INTO s VALUES (1); INSERT INTO s VALUES (2); INSERT INTO s VALUES (3);"}
	if _, err := h.session.ApplyOnce(ctx, "a.sql", file); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	equal(t, len(must(h.session.ApplyOnce(h.ctx, "a.sql", file))), 1)
	equal(t, other.EndTransaction(h.ctx, kgo.TryAbort), nil)
	h.wantRows("SELECT n FROM s;", "1", "2", "3")
}

func TestAnInstanceFinishesTheFileOfOneThatDied(t *testing.T) {
	onEachBroker(t, func(s service) {
		ctx, c := newCutOff(s.T, 2)
		dying := s
		dying.options = append(slices.Clone(s.options), kgo.WithHooks(afterRecords{c}))
		a, file := dying.start("a", nil), joiner.Script{Text: insertingFile}
		if _, err := a.session.ApplyOnce(ctx, "a.sql", file); !errors.Is(err, context.Canceled) {
			s.Fatal(err)
		}
		a.Close()
		b := s.start("b", nil)
		must(b.session.ApplyOnce(b.ctx, "a.sql", file))
		b.wantRows("SELECT n FROM s;", "1", "1", "2", "3")
	})
}
