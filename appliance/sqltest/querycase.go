package sqltest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry"
)

// casePartitions is the partition count of a topic for which a case gives none.
const casePartitions = 4

// queryCase feeds records to persistent queries, and checks what they write.
//
// The cases assume that queries run one after another, each taking one record at a time
// to completion. So each query gets a bench on which the others are terminated, and is
// fed the inputs and then what earlier queries wrote. Most cases need only the first bench.
type queryCase struct {
	*testCase
	script joiner.Script
}

// queryRun is the state of one run of a queryCase.
type queryRun struct {
	*queryCase
	trial *trial

	definitions, inserts []joiner.Script // the INSERT VALUES statements, and all the others
	queries              []joiner.Query  // those that write to a topic
	written              map[string][]*kgo.Record
	schemas              []registry.Entry // that written may refer to
	generated            []registry.Entry // to register before the case's own
}

func (c *queryCase) run(ctx context.Context, t *trial) error {
	r := &queryRun{queryCase: c, trial: t, written: map[string][]*kgo.Record{}}
	err := r.runQueries(ctx)
	if c.ExpectedException == nil {
		return err
	}
	return c.checkException(err)
}

func (c *queryCase) expectsQueryFailure() bool {
	return c.ExpectedException != nil && strings.HasSuffix(c.ExpectedException.Type, "StreamsException")
}

// checkException returns nil if err occurred where the case expects one.
func (c *queryCase) checkException(err error) error {
	if c.expectsQueryFailure() {
		if _, failed := errors.AsType[queryFailure](err); failed {
			return nil
		}
		if err == nil {
			return errors.New("a query should have failed on an input, but none did")
		}
		return fmt.Errorf("a query should have failed on an input, but instead: %w", err)
	}
	failure := refusal(err)
	switch {
	case err == nil:
		return errors.New("the last statement should have been refused, but all were accepted")
	case failure == nil:
		return err
	case failure.Index == len(c.script.Split())-1:
		return nil
	case failure.Class == joiner.SyntaxError && strings.HasSuffix(c.ExpectedException.Type, "ParseFailedException"):
		return nil
	}
	return fmt.Errorf("the last statement should have been refused, but an earlier one was: %w", err)
}

func (r *queryRun) runQueries(ctx context.Context) error {
	if strings.Contains(strings.ToUpper(r.script.Text), "_SCHEMA_ID") {
		if err := r.onBench(ctx, func(b *bench) error { return r.findGenerated(ctx, b) }); err != nil {
			return err
		}
	}
	finished := false
	err := r.onBench(ctx, func(b *bench) error {
		results, err := b.session.Execute(ctx, r.script)
		if finished = r.ExpectedException != nil && !r.expectsQueryFailure(); err != nil || finished {
			return err
		}
		if err := r.survey(b, results); err != nil {
			return err
		}
		if finished = len(r.queries) <= 1 && len(r.inserts) == 0; finished {
			return r.runQuery(ctx, b, 0)
		}
		return nil
	})
	if err != nil || finished {
		return err
	}
	if len(r.inserts) > 0 {
		if err := r.withOnly(ctx, "", func(b *bench) error { return r.recordInserts(ctx, b) }); err != nil {
			return err
		}
	}
	for i, query := range r.queries {
		if err := r.withOnly(ctx, query.ID, func(b *bench) error { return r.runQuery(ctx, b, i) }); err != nil {
			return err
		}
	}
	return nil
}

func (r *queryRun) onBench(ctx context.Context, work func(*bench) error) error {
	config := appliance.Config{OnePartition: true, DefaultPartitions: casePartitions, Properties: map[string]string{"auto.offset.reset": "earliest"}}
	return r.trial.onBench(ctx, config, func(b *bench) error {
		for name, value := range r.settings() {
			if err := b.session.Set(name, value); err != nil {
				return fmt.Errorf("set the case's properties: %v", err) // not %w: it is no statement's refusal
			}
		}
		// The cases were written against a registry that takes any change to a sink's schema.
		if err := b.Registry().SetLevel("", registry.None); err != nil {
			return err
		}
		for _, entry := range r.generated {
			if err := b.register(entry.Subject, entry.Schema, 0); err != nil {
				return err
			}
		}
		if err := b.prepare(ctx, r.Topics); err != nil {
			return err
		}
		return work(b)
	})
}

// findGenerated notes the schemas that plain CREATE statements make from their columns. A case that
// names a schema by an id that it did not set counts those first, and then the ones in its topics.
func (r *queryRun) findGenerated(ctx context.Context, b *bench) error {
	declared := b.Registry().Subjects("", 0)
	for _, statement := range r.script.Split() {
		if _, err := b.session.Execute(ctx, statement); err != nil || len(b.engine.Queries()) > 0 {
			break // the real run reports the error, if it stays
		}
		r.generated = slices.DeleteFunc(b.Registry().Entries(registry.Filter{}), func(e registry.Entry) bool {
			return slices.Contains(declared, e.Subject)
		})
	}
	slices.SortStableFunc(r.generated, func(a, b registry.Entry) int { return a.ID - b.ID })
	return nil
}

// survey notes what the script did.
func (r *queryRun) survey(b *bench, results []joiner.Result) error {
	for i, part := range r.script.Split() {
		if sql := strings.ToUpper(part.SQL()); results[i].Reply == nil && strings.HasPrefix(sql, "INSERT") {
			r.inserts = append(r.inserts, part)
		} else {
			r.definitions = append(r.definitions, part)
		}
	}
	all := b.engine.Queries()
	if len(all) == 0 && len(r.inserts) == 0 {
		return errors.New("the statements start no query, so there is nothing to test")
	}
	r.queries = slices.DeleteFunc(all, func(q joiner.Query) bool {
		sink, ok := b.engine.Source(q.Sink)
		return !ok || sink.ReadOnly
	})
	for _, topic := range topicsOf(r.Inputs) {
		if _, err := b.sourceOn(topic); err != nil {
			return fmt.Errorf("an input cannot be written: %w", err)
		}
	}
	return nil
}

// withOnly runs work on a bench that has the script's definitions and no data, and of its queries only the one named.
func (r *queryRun) withOnly(ctx context.Context, id string, work func(*bench) error) error {
	return r.onBench(ctx, func(b *bench) error {
		statements := slices.Clone(r.definitions)
		for _, query := range r.queries {
			if query.ID != id {
				statements = append(statements, joiner.Script{Text: "TERMINATE `" + query.ID + "`;"})
			}
		}
		if err := b.executeEach(ctx, statements); err != nil {
			return err
		}
		for _, entry := range r.schemas {
			if _, err := b.Registry().ByID(entry.ID, ""); err != nil {
				if err := b.register(entry.Subject, entry.Schema, entry.ID); err != nil {
					return err
				}
			}
		}
		defer func() { r.schemas = b.Registry().Entries(registry.Filter{}) }()
		return work(b)
	})
}

func (b *bench) executeEach(ctx context.Context, statements []joiner.Script) error {
	for _, statement := range statements {
		if _, err := b.session.Execute(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (r *queryRun) recordInserts(ctx context.Context, b *bench) (err error) {
	if err := b.executeEach(ctx, r.inserts); err != nil {
		return err
	}
	for _, source := range b.engine.Sources() {
		if strings.HasSuffix(source.Topic, "ksql_processing_log") {
			continue // its topic is made on first use
		}
		if r.written[source.Topic], err = b.engine.Unread(ctx, source.Topic, new(joiner.Cursor)); err != nil {
			return err
		}
	}
	if len(r.queries) == 0 {
		return r.check(ctx, b)
	}
	return nil
}

// runQuery feeds query number i, if there is one, and after the last checks the case.
func (r *queryRun) runQuery(ctx context.Context, b *bench, i int) error {
	if i < len(r.queries) {
		query := r.queries[i]
		if err := r.feed(ctx, b, query); err != nil {
			return err
		}
		records, err := b.engine.Unread(ctx, query.SinkTopic, new(joiner.Cursor))
		if err != nil {
			return err
		}
		r.written[query.SinkTopic] = append(r.written[query.SinkTopic], records...)
	}
	if i < len(r.queries)-1 || r.expectsQueryFailure() {
		return nil
	}
	return r.check(ctx, b)
}

func (r *queryRun) feed(ctx context.Context, b *bench, query joiner.Query) (err error) {
	codecs := map[string]*codec{}
	var earlier, records []*kgo.Record
	for _, topic := range query.SourceTopics {
		if codecs[topic] == nil && !slices.Contains(topicsOf(r.Inputs), topic) {
			earlier = append(earlier, r.written[topic]...)
		}
		if codecs[topic], err = b.codecOn(topic, query.Sources...); err != nil {
			return err
		}
	}
	for _, input := range r.Inputs {
		if c := codecs[input.Topic]; c != nil {
			encoded, err := c.encode(ctx, input)
			if err != nil {
				return err
			}
			records = append(records, encoded)
		}
	}
	for _, record := range append(records, earlier...) {
		if err := b.produce(ctx, codecs[record.Topic].source, record); err != nil {
			return err
		}
		if err := b.settle(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *queryRun) check(ctx context.Context, b *bench) error {
	var sinks []string
	for _, query := range r.queries {
		sinks = append(sinks, query.Sink)
	}
	var problems []error
	for _, topic := range topicsOf(r.Outputs) {
		c, err := b.codecOn(topic, sinks...)
		if err != nil {
			return fmt.Errorf("an output cannot be read: %w", err)
		}
		j := judge{source: c.source, inexact: fmt.Sprint(r.Properties["use.exact.numeric.comparison"]) == "false"}
		problems = append(problems, j.checkTopic(ctx, c, onTopic(r.Outputs, topic), r.written[topic]))
	}
	return errors.Join(append(problems, r.Post.check(b, r.queries))...)
}
