package joiner

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// The properties that this package reads. The planner and the functions read the others.
const (
	offsetReset        = "auto.offset.reset"
	guarantee          = "processing.guarantee"
	sessionTimeout     = "session.timeout.ms"
	scalablePush       = "ksql.query.push.v2.enabled"
	maxPushQueries     = "ksql.max.push.queries"
	firstBackoff       = "ksql.query.retry.backoff.initial.ms"
	longestBackoff     = "ksql.query.retry.backoff.max.ms"
	topicAssertTimeout = "ksql.assert.topic.default.timeout.ms"
	schemaAssertWait   = "ksql.assert.schema.default.timeout.ms"
	substituteEnabled  = "ksql.variable.substitution.enable"
	logTopicName       = "ksql.logging.processing.topic.name"
	logStreamName      = "ksql.logging.processing.stream.name"
	logStreamEnabled   = "ksql.logging.processing.stream.auto.create"
	logRowsIncluded    = "ksql.logging.processing.rows.include"
)

// property is a setting that has an effect.
type property struct {
	name, fallback string
	// parse checks a value, and returns its one spelling.
	parse      func(string) (string, error)
	serverOnly bool
	doc        string
}

// properties lists the settings that have an effect, by name.
func properties() []property {
	return []property{
		{offsetReset, "", oneOf("earliest", "latest"), false, "Where a new query starts. Unset, streams start at the latest offset and tables at the earliest."},
		{"brooklet.misplaced.keys", "move", oneOf("move", "keep"), false, "Whether a record in the wrong partition for its key is moved so that it joins, or kept there as in ksqlDB."},
		{schemaAssertWait, "1000", count, false, "How long ASSERT SCHEMA waits when it has no TIMEOUT."},
		{topicAssertTimeout, "1000", count, false, "How long ASSERT TOPIC waits when it has no TIMEOUT."},
		{"ksql.create.or.replace.enabled", "true", boolean, false, "Whether CREATE OR REPLACE is allowed."},
		{"ksql.create.topic.inherit.source.replicas.enabled", "true", boolean, false, "Whether a sink's topic gets as many replicas as its source's."},
		{"ksql.functions.collect_list.limit", "", integer, false, "The most elements that COLLECT_LIST keeps."},
		{"ksql.functions.collect_set.limit", "", integer, false, "The most elements that COLLECT_SET keeps."},
		{"ksql.insert.into.values.enabled", "true", boolean, false, "Whether INSERT VALUES and /inserts-stream are allowed."},
		{logRowsIncluded, "false", boolean, true, "Whether the processing log holds the bytes of a record that cannot be decoded."},
		{logStreamEnabled, "true", boolean, true, "Whether the processing log is declared as a stream."},
		{logStreamName, "KSQL_PROCESSING_LOG", text, true, "The name of that stream."},
		{logTopicName, "", text, true, "The processing log's topic. Unset, it is the service id followed by ksql_processing_log."},
		{maxPushQueries, "1000", count, true, "The most push queries, pull queries and PRINT statements that may be open at once."},
		{"ksql.output.topic.name.prefix", "", text, false, "What goes before a sink's name to make its topic's."},
		{"ksql.persistence.default.format.key", "KAFKA", formatName, false, "The key format of a source that names none."},
		{"ksql.persistence.default.format.value", "", formatName, false, "The value format of a source that names none."},
		{"ksql.persistence.wrap.single.values", "", boolean, false, "Whether a lone value column is inside a record. Unset, the format decides."},
		{"ksql.pull.queries.enable", "true", boolean, false, "Whether pull queries are allowed."},
		{"ksql.query.pull.range.scan.enabled", "true", boolean, false, "Whether a pull query may ask for a range of keys."},
		{"ksql.query.pull.stream.enabled", "true", boolean, false, "Whether a pull query may read a stream."},
		{"ksql.query.pull.table.scan.enabled", "true", boolean, false, "Whether a pull query may scan a table, rather than look up keys."},
		{scalablePush, "false", boolean, false, "Whether a push query that ksqlDB would run as a scalable one gets that kind of id. Its rows are the same."},
		{firstBackoff, "15000", count, false, "How long a failed query waits before it restarts from its last commit. The wait doubles with each failure."},
		{longestBackoff, "900000", count, false, "The longest such wait."},
		{"ksql.timestamp.throw.on.invalid", "false", boolean, false, "Whether a bad TIMESTAMP column fails the query, rather than skip the record."},
		{substituteEnabled, "true", boolean, false, "Whether ${name} is replaced by a variable's value."},
		{guarantee, "exactly_once_v2", oneOf("exactly_once_v2", "exactly_once", "exactly_once_beta", "at_least_once"), false, "Whether a query on a real cluster writes its results in transactions."},
		{sessionTimeout, "10000", count, false, "How long a silent instance keeps its queries. Only the server's own value counts."},
	}
}

// inertProperties tune Kafka Streams, its clients or ksqlDB's own machinery. Scripts that
// were written for ksqlDB set them, so they are accepted; they have no effect.
const inertProperties = `acceptable.recovery.lag acks batch.size buffer.memory buffered.records.per.partition
cache.max.bytes.buffering client.id commit.interval.ms compression.type connections.max.idle.ms
default.deserialization.exception.handler default.dsl.store default.production.exception.handler
default.timestamp.extractor delivery.timeout.ms enable.idempotence fetch.max.bytes fetch.max.wait.ms
fetch.min.bytes heartbeat.interval.ms isolation.level linger.ms max.block.ms
max.in.flight.requests.per.connection max.partition.fetch.bytes max.poll.interval.ms max.poll.records
max.request.size max.task.idle.ms max.warmup.replicas metadata.max.age.ms metrics.recording.level
num.standby.replicas num.stream.threads poll.ms probing.rebalance.interval.ms
receive.buffer.bytes reconnect.backoff.max.ms reconnect.backoff.ms repartition.purge.interval.ms
replication.factor request.timeout.ms retries retry.backoff.ms rocksdb.config.setter send.buffer.bytes
state.cleanup.delay.ms state.dir statestore.cache.max.bytes task.timeout.ms
topology.optimization transaction.timeout.ms windowstore.changelog.additional.retention.ms
ksql.cast.strings.preserve.nulls ksql.fail.on.deserialization.error ksql.fail.on.production.error
ksql.headers.columns.enabled ksql.internal.topic.min.insync.replicas ksql.internal.topic.replicas
ksql.lambdas.enabled ksql.nested.error.set.null ksql.new.query.planner.enabled
ksql.rowpartition.rowoffset.enabled ksql.runtime.feature.shared.enabled ksql.schema.registry.url
ksql.sink.partitions ksql.sink.replicas ksql.sink.window.change.log.additional.retention
ksql.source.table.materialization.enabled ksql.suppress.buffer.size.bytes ksql.suppress.enabled
ksql.udfs.enabled`

// inertFamilies are the prefixes under which any name is accepted, with no effect.
const inertFamilies = `admin. consumer. global.consumer. main.consumer. producer. restore.consumer. topic. __
ksql.functions. ksql.query.error. ksql.query.persistent. ksql.query.pull. ksql.query.push. ksql.query.retry.
ksql.query.transient.`

// canonicalName drops the prefixes under which ksqlDB also takes a name.
func canonicalName(name string) string {
	name = strings.TrimPrefix(strings.TrimSpace(name), "ksql.streams.")
	if strings.HasSuffix(name, "consumer."+offsetReset) {
		return offsetReset
	}
	return name
}

// findProperty returns the setting of this name. One without an effect takes any value.
func findProperty(name string, server bool) (property, error) {
	name = canonicalName(name)
	var names []string
	for _, p := range properties() {
		if p.name == name && p.serverOnly && !server {
			return p, refuse("'%s' is a setting of the whole server", name).Hint("set it where the server starts")
		}
		if p.name == name {
			return p, nil
		}
		names = append(names, p.name)
	}
	inert := strings.Fields(inertProperties)
	inFamily := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	if slices.Contains(inert, name) || slices.ContainsFunc(strings.Fields(inertFamilies), inFamily) {
		return property{name: name, parse: text}, nil
	}
	return property{}, diag.At(diag.Span{}, "%w '%s'", ErrUnknownProperty, name).
		Hint("SHOW PROPERTIES lists those that have an effect").Suggest(name, append(names, inert...))
}

// CheckPropertyName returns why SET would refuse a name, if it would.
func CheckPropertyName(name string) error {
	_, err := findProperty(name, false)
	return exported(err)
}

// setProperty checks a setting and puts it into a map, both in their one spelling.
func setProperty(into map[string]string, name, value string, server bool) error {
	p, err := findProperty(name, server)
	if err != nil {
		return err
	}
	parsed, err := p.parse(value)
	if err != nil {
		return refuse("'%s' cannot be '%s'", p.name, value).Hint("%v", err)
	}
	into[p.name] = parsed
	return nil
}

func serverProperties(config Config) (map[string]string, error) {
	settings := map[string]string{}
	for name, value := range config.Properties {
		if err := setProperty(settings, name, value, true); err != nil {
			return nil, exported(err)
		}
	}
	if config.OnePartition {
		settings[plan.TrustTopics] = "true"
	}
	return settings, nil
}

// shown hides the value of a property, which may be any Kafka client's, that could hold credentials.
func shown(name, value string) string {
	if syntax.LooksSecret(name) || strings.Contains(value, "://") && syntax.LooksSecret(value) {
		return "[hidden]"
	}
	return value
}

// setting returns a property's value in settings, or else its default.
func setting(settings map[string]string, name string) string {
	if value, ok := settings[name]; ok {
		return value
	}
	all := properties()
	return all[slices.IndexFunc(all, func(p property) bool { return p.name == name })].fallback
}

// countSetting returns a property that count has checked.
func countSetting(settings map[string]string, name string) int {
	n, _ := strconv.Atoi(setting(settings, name))
	return n
}

func text(value string) (string, error) { return value, nil }

func boolean(value string) (string, error) { return oneOf("true", "false")(value) }

func oneOf(choices ...string) func(string) (string, error) {
	return func(value string) (string, error) {
		if value = strings.ToLower(strings.TrimSpace(value)); slices.Contains(choices, value) {
			return value, nil
		}
		return "", fmt.Errorf("write '%s'", strings.Join(choices, "' or '"))
	}
}

func integer(value string) (string, error) {
	n, err := strconv.ParseInt(strings.TrimSpace(value), 10, 32)
	if err != nil {
		return "", errors.New("write a whole number of at most 2147483647")
	}
	return strconv.FormatInt(n, 10), nil
}

func count(value string) (string, error) {
	value, err := integer(value)
	if err == nil && value[0] == '-' {
		return "", errors.New("write a number that is not negative")
	}
	return value, err
}

func formatName(value string) (string, error) {
	format, err := serde.ParseFormat(strings.TrimSpace(value))
	return string(format), err
}
