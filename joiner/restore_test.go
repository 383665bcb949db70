package joiner_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage"
)

// newStoredHarness is newHarness with a data directory for the engine alone.
func newStoredHarness(t testing.TB, adjust ...func(*joiner.Config)) *harness {
	dir := must(storage.Open(t.TempDir()))
	t.Cleanup(func() { dir.Close() })
	return newHarness(t, append(adjust, func(c *joiner.Config) { c.Dir = dir })...)
}

// reopen ends the engine as a crash would, and starts another on the same directory.
func (h *harness) reopen() {
	h.Helper()
	h.Crash()
	h.Engine = must(joiner.New(h.config))
	h.Cleanup(h.Engine.Close)
	if err := h.Restore(h.ctx); err != nil {
		h.Fatal(err)
	}
	h.session = h.NewSession()
	h.exec("SET 'auto.offset.reset' = 'earliest';")
}

func (h *harness) queryStates() (states []string) {
	for _, q := range h.exec("SHOW QUERIES;").(joiner.QueryList).Queries {
		states = append(states, q.ID+" "+q.State)
	}
	return states
}

func (h *harness) queryFiles() []string {
	return must(filepath.Glob(filepath.Join(h.config.Dir.Path(), "queries", "*")))
}

const ordersAndCustomers = `
	CREATE TABLE customers (id INT PRIMARY KEY, tier STRING) WITH (kafka_topic='c', value_format='AVRO', partitions=2);
	CREATE STREAM orders (id INT KEY, customer INT) WITH (kafka_topic='o', value_format='JSON', partitions=2);`

func TestARestartKeepsTheCatalogueAndEachQuerysPlace(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(ordersAndCustomers + `
		CREATE TYPE pair AS STRUCT<a INT, b INT>;
		ALTER STREAM orders ADD COLUMN extra pair;
		INSERT INTO customers VALUES (7, 'gold');
		INSERT INTO orders (id, customer) VALUES (1, 7);
		CREATE STREAM dropped AS SELECT * FROM orders;
		DROP STREAM dropped DELETE TOPIC;
		DEFINE name = 'enriched';
		CREATE STREAM ${name} AS SELECT customer, o.id AS id, tier FROM orders o JOIN customers c ON customer = c.id;
		CREATE TABLE counts AS SELECT customer, COUNT(*) AS n FROM enriched GROUP BY customer;
		UNSET 'auto.offset.reset';
		CREATE STREAM late AS SELECT id, customer FROM orders;
		PAUSE CSAS_LATE_3;
		INSERT INTO orders (id, customer) VALUES (2, 7);`)
	h.wantRows("SELECT * FROM counts;", "7|2")
	types, commands := h.exec("SHOW TYPES;"), h.Commands()

	h.reopen()
	equal(t, h.exec("SHOW TYPES;"), types)
	equal(t, h.Commands(), commands)
	equal(t, h.queryStates(), []string{"CSAS_ENRICHED_1 RUNNING", "CTAS_COUNTS_2 RUNNING", "CSAS_LATE_3 PAUSED"})
	h.exec("RESUME ALL; INSERT INTO orders (id, customer, extra) VALUES (3, 7, STRUCT(a := 1, b := 2));")
	h.wantRows("SELECT * FROM counts;", "7|3")
	h.wantRows("SELECT * FROM enriched;", "7|1|gold", "7|2|gold", "7|3|gold")
	h.wantRows("SELECT id FROM late;", "2", "3")
	equal(t, h.exec("CREATE STREAM next AS SELECT * FROM orders;").(joiner.Command).QueryID, "CSAS_NEXT_4")
}

// brokenSchemas is a registry whose calls go through a hook first.
type brokenSchemas struct {
	serde.Schemas
	hook func(context.Context) error
}

func (s brokenSchemas) SchemaByVersion(ctx context.Context, subject string, version int) (sr.SubjectSchema, error) {
	if err := s.hook(ctx); err != nil {
		return sr.SubjectSchema{}, err
	}
	return s.Schemas.SchemaByVersion(ctx, subject, version)
}

func TestStoredStatementsNeedNoRegistryAndIgnoreNewDefaults(t *testing.T) {
	h := newStoredHarness(t, func(c *joiner.Config) {
		c.Properties = map[string]string{"ksql.persistence.default.format.value": "AVRO", "producer.sasl.jaas.config": "hunter2"}
	})
	h.exec(ordersAndCustomers + "CREATE TABLE inferred (id INT PRIMARY KEY) WITH (kafka_topic='c');")
	before := h.exec("DESCRIBE inferred;")
	h.config.Properties, h.config.Schemas = nil, brokenSchemas{h.schemas, func(context.Context) error { return errors.New("down") }}
	h.reopen()
	equal(t, h.exec("DESCRIBE inferred;"), before)
	if strings.Contains(string(must(os.ReadFile(filepath.Join(h.config.Dir.Path(), "catalog.db")))), "hunter2") {
		t.Error("the catalogue holds a password")
	}
}

// stalledSchemas is a registry whose writes wait for the engine's end.
type stalledSchemas struct {
	serde.Schemas
	reached chan struct{}
}

func (s stalledSchemas) stall(ctx context.Context) error {
	s.reached <- struct{}{}
	<-ctx.Done()
	return ctx.Err()
}

func (s stalledSchemas) RegisterSchema(ctx context.Context, _ string, _ sr.Schema, _, _ int) (int, error) {
	return 0, s.stall(ctx)
}

func (s stalledSchemas) DeleteSubject(ctx context.Context, _ string, _ sr.DeleteHow) ([]int, error) {
	return nil, s.stall(ctx)
}

// crashDuring runs a statement until it writes to the registry, and then reopens the engine.
func (h *harness) crashDuring(sql string) {
	h.Helper()
	stalled := stalledSchemas{h.schemas, make(chan struct{}, 2)}
	h.Close() // so that no query has rounds to run again, which would write to the registry too
	h.config.Schemas = stalled
	h.reopen()
	failed := make(chan error)
	go func() {
		_, err := h.session.Execute(h.ctx, joiner.Script{Text: sql})
		failed <- err
	}()
	<-stalled.reached
	h.Crash()
	if <-failed == nil {
		h.Fatal("the statement was not interrupted")
	}
	h.config.Schemas = h.schemas
	h.reopen()
}

func TestAStatementThatACrashInterruptsIsFinishedAtTheNextStart(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(ordersAndCustomers + "INSERT INTO orders VALUES (1, 7);")
	h.crashDuring("CREATE TABLE counts WITH (value_format='AVRO') AS SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer;")
	h.wantRows("SELECT * FROM counts;", "7|1")

	h.crashDuring("DROP TABLE counts DELETE TOPIC;")
	equal(t, h.topicNames(), []string{"c", "o"})
	equal(t, h.queryFiles(), nil)
	if _, err := h.schemas.SchemaByVersion(h.ctx, "COUNTS-value", -1); err == nil {
		t.Error("the subject is left")
	}
}

func TestAReplacedQueryKeepsItsStateAcrossACrash(t *testing.T) {
	h := newStoredHarness(t)
	const counts = "CREATE OR REPLACE TABLE counts AS SELECT customer, COUNT(*) AS n FROM orders WHERE id %s GROUP BY customer;"
	h.exec(ordersAndCustomers + strings.Replace(counts, "%s", "> 0", 1) + "INSERT INTO orders VALUES (1, 7);")
	h.settle()
	h.exec(strings.Replace(counts, "%s", "> 2", 1) + "INSERT INTO orders VALUES (2, 7); INSERT INTO orders VALUES (3, 7);")
	h.reopen()
	h.wantRows("SELECT * FROM counts;", "7|2")
}

func TestAFailedQueryRestartsFromItsLastCommit(t *testing.T) {
	var broken atomic.Bool
	h := newStoredHarness(t, func(c *joiner.Config) {
		c.SyncLog = func() error {
			if broken.CompareAndSwap(true, false) {
				return errors.New("the disk hiccups")
			}
			return nil
		}
	})
	h.exec(ordersAndCustomers + `SET 'ksql.query.retry.backoff.initial.ms' = '1';
		CREATE TABLE counts AS SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer;`)
	changes := h.open("SELECT * FROM counts EMIT CHANGES;")
	failures := h.open("SELECT message->kafkaStreamsThreadError->errorMessage FROM ksql_processing_log EMIT CHANGES;")
	broken.Store(true)
	h.exec("INSERT INTO orders VALUES (1, 7);")
	if failure := h.read(failures, 1)[0]; !strings.Contains(failure, "hiccups") {
		t.Fatal(failure)
	}
	h.exec("INSERT INTO orders VALUES (2, 7);")
	equal(t, h.read(changes, 2), []string{"7|1", "7|2"})
}

func TestAQueryThatCannotResumeIsShownAndCanBeDropped(t *testing.T) {
	h := newStoredHarness(t)
	h.exec(ordersAndCustomers + "CREATE TABLE counts AS SELECT customer, COUNT(*) AS n FROM orders GROUP BY customer; INSERT INTO orders VALUES (1, 7);")
	h.Close()
	if err := os.Truncate(h.queryFiles()[0], 9000); err != nil {
		t.Fatal(err)
	}
	h.reopen()
	equal(t, h.queryStates(), []string{"CTAS_COUNTS_0 ERROR"})
	if err := h.Settle(h.ctx); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("Settle: %v", err)
	}
	h.exec("DROP TABLE counts;")
	equal(t, h.queryFiles(), nil)
	equal(t, slices.DeleteFunc(h.topicNames(), func(name string) bool { return name[0] != '_' }), []string{})
}

func TestAFileIsAppliedOnce(t *testing.T) {
	var refuse atomic.Bool
	h := newStoredHarness(t, func(c *joiner.Config) {
		var calls atomic.Int32
		c.AdmitTopic = func(_ context.Context, topic string) error {
			if topic == "COPY" && refuse.Load() && calls.Add(1) == 2 { // the first is the trial
				return errors.New("not now")
			}
			return nil
		}
	})
	apply := func(path, text string) (int, error) {
		results, err := h.NewSession().ApplyOnce(h.ctx, path, joiner.Script{Text: text})
		return len(results), err
	}
	const file = ordersAndCustomers + "\nSET 'auto.offset.reset' = 'earliest';\nINSERT INTO orders\nVALUES (1, 7);\nCREATE STREAM copy AS SELECT * FROM orders;"
	refuse.Store(true)
	if ran, err := apply("a.sql", file); ran != 4 || err == nil {
		t.Fatalf("ran %d: %v", ran, err)
	}
	h.reopen()
	equal(t, must(apply("a.sql", file)), 1)
	h.reopen()
	equal(t, must(apply("a.sql", file)), 0)
	equal(t, must(apply("moved.sql", "-- a comment\n"+strings.ReplaceAll(file, "\n", "\r\n"))), 0)
	h.wantRows("SELECT * FROM copy;", "1|7")
	if _, err := apply("a.sql", file+"DROP STREAM copy;"); !errors.Is(err, joiner.ErrChanged) {
		t.Errorf("a changed file: %v", err)
	}
}
