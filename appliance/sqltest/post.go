package sqltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// post is what a query case expects of the catalogue and the topics.
type post struct {
	Sources []postSource
	Topics  struct {
		Blacklist string
		Topics    []postTopic
	}
}

type postSource struct {
	Name, Type, Schema string
	KeyFormat          *struct {
		Format, WindowType string
		WindowSize         int64 // milliseconds
	}
	ValueFormat                string
	KeyFeatures, ValueFeatures []string
	IsSource                   *bool
}

type postTopic struct {
	Name                   string
	Partitions             int
	KeyFormat, ValueFormat postFormat
	KeySchema, ValueSchema json.RawMessage
}

type postFormat struct {
	Format     string
	Features   []string
	Properties map[string]any
	WindowInfo struct {
		Type string
		Size float64 // seconds
	}
}

// mismatches collects the ways in which one thing is not as expected.
type mismatches struct {
	of     string
	errors []error
}

// expect compares two values by their text.
func (m *mismatches) expect(what string, expected, actual any) {
	if e, a := fmt.Sprint(expected), fmt.Sprint(actual); e != a {
		m.errors = append(m.errors, fmt.Errorf("%s has another %s\n  expected %s\n  actual   %s", m.of, what, e, a))
	}
}

func (p post) check(b *bench, queries []joiner.Query) error {
	var problems []error
	for _, source := range p.Sources {
		problems = append(problems, source.check(b))
	}
	for _, topic := range p.Topics.Topics {
		if !strings.HasPrefix(topic.Name, "_confluent") { // the names of Kafka Streams' internal topics
			problems = append(problems, topic.check(b, queries))
		}
	}
	forbidden, err := regexp.Compile("^(?:" + p.Topics.Blacklist + ")$")
	if err != nil {
		return fmt.Errorf("post.topics.blacklist: %w", err)
	}
	for _, query := range queries {
		for _, topic := range slices.Concat(query.SourceTopics, query.InternalTopics, []string{query.SinkTopic}) {
			if forbidden.MatchString(topic) {
				problems = append(problems, fmt.Errorf("%s uses the topic %s, which the blacklist forbids", query.ID, topic))
			}
		}
	}
	return errors.Join(problems...)
}

func (p postSource) check(b *bench) error {
	source, ok := b.engine.Source(p.Name)
	if !ok {
		return fmt.Errorf("there is no stream or table %s", p.Name)
	}
	m := mismatches{of: p.Name}
	kind := "stream"
	if source.Table {
		kind = "table"
	}
	m.expect("type", strings.ToLower(p.Type), kind)
	if p.Schema != "" {
		columns, err := b.engine.ParseColumns(p.Schema)
		if err != nil {
			return fmt.Errorf("the expected schema of %s: %w", p.Name, err)
		}
		m.expect("schema", describeColumns(columns), describeColumns(source.Columns))
	}
	if key := p.KeyFormat; key != nil {
		if key.Format != "" {
			m.expect("key format", strings.ToUpper(key.Format), source.Key.Format)
		}
		m.expect("window type", strings.ToUpper(key.WindowType), source.Window.Type)
		m.expect("window size", key.WindowSize, source.Window.Size.Milliseconds())
	}
	if p.ValueFormat != "" {
		m.expect("value format", strings.ToUpper(p.ValueFormat), source.Value.Format)
	}
	if p.KeyFeatures != nil {
		m.expect("set of key features", p.KeyFeatures, keyFeatures(source))
	}
	if p.ValueFeatures != nil {
		m.expect("set of value features", p.ValueFeatures, valueFeatures(source))
	}
	if p.IsSource != nil {
		m.expect("isSource", *p.IsSource, source.ReadOnly)
	}
	return errors.Join(m.errors...)
}

// describeColumns lists the key columns and then the others, since only the order within each counts.
func describeColumns(columns []joiner.Column) string {
	var keys, values []string
	for _, column := range columns {
		switch text := column.Field.String(); {
		case column.Key:
			keys = append(keys, text+" KEY")
		case column.HeaderKey != "":
			values = append(values, text+" HEADER('"+column.HeaderKey+"')")
		case column.Headers:
			values = append(values, text+" HEADERS")
		default:
			values = append(values, text)
		}
	}
	return strings.Join(append(keys, values...), ", ")
}

func keyFeatures(source joiner.Source) []string {
	if key := source.Key; len(key.Columns) == 1 && !key.Wrapped && key.Format.CanUnwrap() && key.Format != serde.Kafka {
		return []string{"UNWRAP_SINGLES"}
	}
	return nil
}

func valueFeatures(source joiner.Source) []string {
	switch {
	case !source.WrapStated:
		return nil
	case source.Value.Wrapped:
		return []string{"WRAP_SINGLES"}
	}
	return []string{"UNWRAP_SINGLES"}
}

func (p postTopic) check(b *bench, queries []joiner.Query) error {
	source, err := b.sourceOn(p.Name)
	if err != nil {
		return err
	}
	m := mismatches{of: "the topic " + p.Name}
	// For a sink, the cases record their own runner's default, not what ksqlDB would choose.
	if p.Partitions != 0 && !slices.ContainsFunc(queries, func(q joiner.Query) bool { return q.SinkTopic == p.Name }) {
		m.expect("partition count", p.Partitions, source.Partitions)
	}
	m.expectFormat("key", p.KeyFormat, source.Key, keyFeatures(source))
	m.expectFormat("value", p.ValueFormat, source.Value, valueFeatures(source))
	m.expect("window type", p.KeyFormat.WindowInfo.Type, source.Window.Type)
	m.expect("window size", p.KeyFormat.WindowInfo.Size, source.Window.Size.Seconds())
	m.expectSchema(b, p.KeySchema, source.Key.Subject())
	m.expectSchema(b, p.ValueSchema, source.Value.Subject())
	return errors.Join(m.errors...)
}

func (m *mismatches) expectFormat(part string, expected postFormat, spec serde.Spec, features []string) {
	m.expect(part+" format", strings.ToUpper(expected.Format), spec.Format)
	m.expect("set of "+part+" features", expected.Features, features)
	properties := map[string]any{
		"fullSchemaName": spec.FullName, "schemaId": spec.SchemaID, "nullableRepresentation": strings.ToLower(spec.Nullable),
	}
	for name, actual := range properties {
		if value, given := expected.Properties[name]; given {
			m.expect(part+" "+name, value, actual)
		}
	}
}

func (m *mismatches) expectSchema(b *bench, expected json.RawMessage, subject string) {
	if isNull(expected) {
		return
	}
	entry, err := b.Registry().Version(subject, registry.Latest, 0)
	var want, got any = nil, entry.Text
	if err == nil && entry.Type != format.Protobuf {
		err = json.Unmarshal([]byte(entry.Text), &got)
	}
	if err = errors.Join(err, json.Unmarshal(expected, &want)); err != nil {
		m.errors = append(m.errors, fmt.Errorf("the schema of %s: %w", subject, err))
	} else if !reflect.DeepEqual(want, got) {
		m.expect("schema under "+subject, showJSON(want), showJSON(got))
	}
}
