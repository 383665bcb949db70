package sqltest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
)

// serviceID is the name that ksqlDB's cases expect the engine to have.
const serviceID = "some.ksql.service.id"

// bench is a fresh appliance with a session, and the runner's own connection to its Kafka.
type bench struct {
	*appliance.Appliance
	engine  *joiner.Engine
	session *joiner.Session
	kafka   *cluster
	guest   *guest // nil on the embedded broker
}

// onBench runs work on a bench of its own.
func (t *trial) onBench(ctx context.Context, config appliance.Config, work func(*bench) error) (err error) {
	config.Brokers, config.Languages, config.ServiceID = t.Brokers, t.Languages, serviceID
	var g *guest
	if len(t.Brokers) > 0 {
		g = &guest{made: map[string]bool{}}
		config.ClientProperties, config.AdmitTopic = t.ClientProperties, g.admit
		config.ServiceID = "test_" + rand.Text() + "_"
	}
	a, err := appliance.Start(config)
	if err != nil {
		return err
	}
	defer a.Close()
	client, err := kgo.NewClient(a.ClientOptions()...)
	if err != nil {
		return err
	}
	defer client.Close()

	b := &bench{Appliance: a, engine: a.Engine(), session: a.Engine().NewSession(), kafka: &cluster{client}, guest: g}
	if g != nil {
		g.kafka = b.kafka
		if g.existing, err = g.list(ctx); err != nil {
			return err
		}
		defer func() {
			a.Close()
			err = errors.Join(cmp.Or(g.refusal, err), g.leave(ctx, config.ServiceID))
		}()
	}
	defer func() { t.faults = append(t.faults, b.engine.Faults()...) }()
	return work(b)
}

// queryFailure is a persistent query that has stopped on an error.
type queryFailure struct{ joiner.Query }

func (f queryFailure) Error() string { return fmt.Sprintf("the query %s failed: %v", f.ID, f.Err) }

// settle waits for the queries that are running. One that has failed gives a queryFailure.
func (b *bench) settle(ctx context.Context) error {
	err := b.engine.Settle(ctx)
	for _, query := range b.engine.Queries() {
		switch {
		case query.State == "ERROR":
			return queryFailure{query}
		case query.State == "PAUSED" && ctx.Err() == nil:
			err = nil // Settle names it as behind, which is what PAUSE is for
		}
	}
	return err
}

// sourceOn returns a stream or table that is declared on a topic: one of those preferred, or else the first.
func (b *bench) sourceOn(topic string, preferred ...string) (joiner.Source, error) {
	var topics []string
	var found *joiner.Source
	for _, source := range b.engine.Sources() {
		topics = append(topics, source.Topic)
		if source.Topic == topic && (found == nil || slices.Contains(preferred, source.Name)) {
			found = &source
		}
	}
	if found == nil {
		slices.Sort(topics)
		return joiner.Source{}, fmt.Errorf("no stream or table is on the topic %q; their topics are %s", topic, strings.Join(slices.Compact(topics), ", "))
	}
	return *found, nil
}

// prepare makes the topics and schemas that a case declares.
func (b *bench) prepare(ctx context.Context, topics []topic) error {
	for _, t := range topics {
		if b.guest != nil {
			if err := b.guest.admit(ctx, t.Name); err != nil {
				return err
			}
		}
		_, err := b.engine.EnsureTopic(ctx, t.Name, cmp.Or(t.Partitions, 1))
		err = errors.Join(err,
			b.declareSchema(t.Name+"-key", t.KeyFormat, t.KeySchema, t.KeySchemaID, t.KeySchemaReferences),
			b.declareSchema(t.Name+"-value", t.ValueFormat, t.ValueSchema, t.ValueSchemaID, t.ValueSchemaReferences))
		if err != nil {
			return fmt.Errorf("set up the topic %s: %w", t.Name, err)
		}
	}
	return nil
}

func (b *bench) declareSchema(subject, formatName string, text json.RawMessage, id int, references []reference) error {
	if isNull(text) {
		return nil
	}
	schema := registry.Schema{Text: string(text)}
	switch strings.ToUpper(formatName) {
	case "", "AVRO":
	case "JSON", "JSON_SR":
		schema.Type = format.JSONSchema
	case "PROTOBUF", "PROTOBUF_NOSR":
		schema.Type = format.Protobuf
		if err := json.Unmarshal(text, &schema.Text); err != nil {
			return fmt.Errorf("a Protobuf schema is written as a string: %w", err)
		}
	default:
		return nil // the format has no schemas
	}
	if schema.Type != "" && !slices.Contains(b.Registry().Types(), schema.Type) {
		return fmt.Errorf("%s schemas are %w in this program", schema.Type, errUnsupported)
	}
	for _, r := range references {
		if err := b.declareSchema(r.Name, r.Format, r.Schema, 0, nil); err != nil {
			return err
		}
		schema.References = append(schema.References, registry.Reference{Name: r.Name, Subject: r.Name, Version: 1})
	}
	return b.register(subject, schema, id)
}

// register adds a schema to a subject, under the given id unless that is 0.
func (b *bench) register(subject string, schema registry.Schema, id int) error {
	request := registry.Request{Schema: schema, Force: true}
	if id != 0 {
		request.ID = &id
		if err := b.Registry().SetMode(subject, registry.Import, true); err != nil {
			return err
		}
		defer b.Registry().DeleteMode(subject, false)
	}
	_, _, err := b.Registry().Register(subject, request)
	return err
}
