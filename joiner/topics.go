package joiner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// internalTopicPrefix begins the names of the topics that queries make for themselves.
const internalTopicPrefix = "_brooklet-"

// OwnPrefix begins the name of each topic, group and transactional id that an engine makes for itself.
func OwnPrefix(serviceID string) string {
	return internalTopicPrefix + cmp.Or(serviceID, DefaultServiceID)
}

// topicPollInterval is how often a real cluster is asked whether a topic has come or gone.
const topicPollInterval = 10 * time.Millisecond

// isReserved reports whether a topic belongs to Kafka, the registry, Connect or an engine.
// SHOW TOPICS hides these, and no statement writes or deletes one.
func isReserved(topic string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(topic, prefix) }
	return slices.ContainsFunc([]string{internalTopicPrefix, "_confluent", "__confluent"}, hasPrefix) ||
		slices.Contains([]string{
			"_schemas", "__consumer_offsets", "__transaction_state", "__share_group_state",
			"connect-configs", "connect-offsets", "connect-status", "connect-statuses",
		}, topic)
}

func (e *Engine) checkWritable(topic string) error {
	switch {
	case isReserved(topic):
		return refuse("the topic %s belongs to Kafka, the registry or an engine, so it is read-only", topic).Hint("write to another topic")
	case topic == e.log.topic:
		return refuse("the topic %s is the processing log, so it is read-only", topic).Hint("write to another topic")
	}
	return nil
}

// topics is the cluster's topics as one request sees them. It asks about each once.
// In a trial it only pretends to create and delete.
type topics struct {
	engine *Engine
	admin  *kadm.Client
	trial  bool
	// readOnly makes a trial send nothing that asks for a right to change the cluster.
	readOnly bool
	known    map[string]*catalog.Topic // nil for one that is missing
	// record is that of the statement being planned, if it changes the catalogue.
	record *record
}

func (e *Engine) newTopics() *topics {
	return &topics{engine: e, admin: e.runtime.Admin(), known: map[string]*catalog.Topic{}}
}

// ask returns the broker's facts about a topic, without its configuration; nil if it is missing.
func (t *topics) ask(ctx context.Context, name string) (*catalog.Topic, error) {
	metadata, err := t.admin.Metadata(uncached(ctx), name)
	detail := metadata.Topics[name]
	switch err = cmp.Or(err, detail.Err); {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return nil, nil
	case errors.Is(err, kerr.InvalidTopicException):
		return nil, refuse("'%s' cannot be a topic's name", name).Hint("use at most 249 ASCII letters, digits, '.', '_' and '-'")
	case err != nil:
		return nil, fmt.Errorf("ask the broker about the topic %s: %w", name, err)
	}
	return &catalog.Topic{Name: name, Partitions: len(detail.Partitions), Replicas: detail.Partitions.NumReplicas()}, nil
}

// find is ask with a memory. The processing log's topic is made when it is first looked for.
func (t *topics) find(ctx context.Context, name string) (*catalog.Topic, error) {
	if topic, ok := t.known[name]; ok {
		return topic, nil
	}
	topic, err := t.ask(ctx, name)
	if err == nil && topic == nil && name == t.engine.log.topic && !t.readOnly {
		if err = t.engine.log.createTopic(ctx); err == nil {
			topic, err = t.ask(ctx, name)
		}
	}
	if err == nil {
		t.known[name] = topic
	}
	return topic, err
}

// withRetention is find with the topic's retention and cleanup policy.
func (t *topics) withRetention(ctx context.Context, name string) (*catalog.Topic, error) {
	topic, err := t.find(ctx, name)
	if topic == nil || topic.CleanupPolicy != "" {
		return topic, err
	}
	described, err := t.admin.DescribeTopicConfigs(ctx, name)
	resource, _ := described.On(name, nil) // a missing one has no configs, which leaves the defaults
	if err = cmp.Or(err, resource.Err); err != nil && !errors.Is(err, kerr.TopicAuthorizationFailed) {
		return nil, fmt.Errorf("ask the broker for the configuration of the topic %s: %w", name, err)
	}
	for _, config := range resource.Configs {
		switch config.Key {
		case "retention.ms":
			topic.RetentionMs, _ = strconv.ParseInt(config.MaybeValue(), 10, 64) // else 0, for unknown
		case "cleanup.policy":
			topic.CleanupPolicy = config.MaybeValue()
		}
	}
	return topic, nil
}

// refresh returns source, or a copy if its topic's partition count has changed.
func (t *topics) refresh(ctx context.Context, source *catalog.Source) (*catalog.Source, error) {
	topic, err := t.record.topic(source.Topic.Name, func() (*catalog.Topic, error) { return t.find(ctx, source.Topic.Name) })
	switch {
	case err != nil:
		return nil, err
	case topic == nil:
		return nil, refuse("the topic %s, which holds the %s %s, has been deleted", source.Topic.Name, source.Kind(), source.Name).
			Hint("create the topic again, or DROP the %s and declare it anew", source.Kind())
	case topic.Partitions == source.Topic.Partitions:
		return source, nil
	}
	current := *source
	current.Topic.Partitions = topic.Partitions
	return &current, nil
}

// create makes a topic and returns once it can be used.
func (t *topics) create(ctx context.Context, topic catalog.Topic) error {
	if t.readOnly {
		t.known[topic.Name] = &topic
		return nil
	}
	configs := map[string]*string{"cleanup.policy": &topic.CleanupPolicy}
	if topic.RetentionMs != 0 {
		configs["retention.ms"] = new(strconv.FormatInt(topic.RetentionMs, 10))
	}
	create := t.admin.CreateTopics
	if t.trial {
		create = t.admin.ValidateCreateTopics
	}
	const brokerDefault = -1
	responses, err := create(ctx, int32(topic.Partitions), int16(cmp.Or(topic.Replicas, brokerDefault)), configs, topic.Name)
	response := responses[topic.Name]
	switch {
	case err != nil:
		return fmt.Errorf("create the topic %s: %w", topic.Name, err)
	case t.trial && errors.Is(response.Err, kerr.TopicAlreadyExists): // an earlier statement deletes it
	case response.Err != nil:
		return fmt.Errorf("create the topic %s: %w", topic.Name, detailed{response.Err, response.ErrMessage})
	}
	topic.Replicas = max(topic.Replicas, int(response.ReplicationFactor))
	t.known[topic.Name] = &topic
	return t.await(ctx, topic.Name, "is not usable yet", func() (bool, error) {
		// Only a partition's leader answers this, and only once it has opened the log.
		ends, err := t.admin.ListEndOffsets(uncached(ctx), topic.Name)
		return err == nil && ends.Error() == nil && len(ends[topic.Name]) == topic.Partitions, nil
	})
}

// delete removes a topic and returns once it is gone.
func (t *topics) delete(ctx context.Context, name string) error {
	t.known[name] = nil
	if t.trial {
		return nil
	}
	response, err := t.admin.DeleteTopic(ctx, name)
	if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return fmt.Errorf("delete the topic %s: %w", name, detailed{err, response.ErrMessage})
	}
	defer t.engine.runtime.ForgetTopic(name)
	return t.await(ctx, name, "is still there", func() (bool, error) {
		topic, err := t.ask(ctx, name)
		return topic == nil, err
	})
}

// await waits for a real cluster's brokers to learn what its controller has done.
func (t *topics) await(ctx context.Context, name, problem string, done func() (bool, error)) error {
	if t.trial || t.engine.config.Embedded {
		return nil
	}
	if err := retry.Until(ctx, topicPollInterval, done); err != nil {
		return fmt.Errorf("the topic %s %s: %w", name, problem, err)
	}
	return nil
}

// detailed is a broker's refusal in its own words, since the stock text of its code can mislead.
type detailed struct {
	code   error
	detail string
}

func (d detailed) Error() string { return cmp.Or(d.detail, d.code.Error()) }
func (d detailed) Unwrap() error { return d.code }

// list returns the cluster's topics.
func (t *topics) list(ctx context.Context) (kadm.TopicDetails, error) {
	metadata, err := t.admin.Metadata(uncached(ctx))
	if err != nil {
		return nil, fmt.Errorf("list the topics: %w", err)
	}
	return metadata.Topics, nil
}

// records returns how many records a topic's offsets span.
func (t *topics) records(ctx context.Context, name string) (n int64, err error) {
	starts, startErr := t.admin.ListStartOffsets(uncached(ctx), name)
	ends, endErr := t.admin.ListEndOffsets(uncached(ctx), name)
	if err := cmp.Or(startErr, endErr, starts.Error(), ends.Error()); err != nil {
		return 0, fmt.Errorf("count the records of the topic %s: %w", name, err)
	}
	for partition, end := range ends[name] {
		n += end.Offset - starts[name][partition].Offset
	}
	return n, nil
}
