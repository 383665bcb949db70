package plan

import (
	"cmp"
	"math"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

const (
	maxTopicName   = 249
	forEver        = -1
	kafkaRetention = 7 * dayMillis // a broker's default
)

// setTopic reads a source's topic from WITH. Where that is silent, the inherited topic speaks.
func setTopic(source *catalog.Source, w *properties, inherited catalog.Topic) {
	topic := catalog.Topic{
		Name:          cmp.Or(w.text("KAFKA_TOPIC"), inherited.Name),
		Partitions:    cmp.Or(w.count("PARTITIONS"), inherited.Partitions),
		Replicas:      cmp.Or(int(w.integer("REPLICAS", 1, math.MaxInt16)), inherited.Replicas),
		RetentionMs:   cmp.Or(w.integer("RETENTION_MS", forEver, math.MaxInt64), inherited.RetentionMs),
		CleanupPolicy: "delete",
	}
	if topic.Name == "" {
		w.refuse("KAFKA_TOPIC", "KAFKA_TOPIC is missing").Hint("add WITH (KAFKA_TOPIC=%s, …)", syntax.QuoteString(strings.ToLower(source.Name)))
	} else if !isTopicName(topic.Name) {
		w.refuse("KAFKA_TOPIC", "Kafka does not allow the topic name %s", syntax.QuoteString(topic.Name)).
			Hint("set KAFKA_TOPIC to at most %d ASCII letters, digits, dots, dashes and underscores", maxTopicName)
	}
	if w.text("RETENTION_MS") == "0" {
		w.refuse("RETENTION_MS", "a RETENTION_MS of 0 would delete records as soon as they are written").Hint("give a longer time, or -1 to keep them for ever")
	}
	switch {
	case source.Table && source.Derived() && source.Windowed():
		topic.CleanupPolicy = "compact,delete"
		if topic.RetentionMs != forEver && source.Window.Retention > cmp.Or(topic.RetentionMs, kafkaRetention) {
			topic.RetentionMs = source.Window.Retention
		}
	case source.Table:
		topic.CleanupPolicy, topic.RetentionMs = "compact", 0
		if w.has("RETENTION_MS") {
			w.refuse("RETENTION_MS", "a table keeps each key's latest row for ever, so it takes no RETENTION_MS").
				Hint("remove it; only streams and windowed aggregates expire")
		}
	}
	source.Topic = topic
}

func isTopicName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return len(name) <= maxTopicName && name != "." && name != ".." && strings.Trim(name, allowed) == ""
}

// UseTopic completes the definition with what the broker says of its topic: nil if there is
// none, in which case Source.Topic is the one to create. It refuses properties that disagree.
func (d *Definition) UseTopic(existing *catalog.Topic) error {
	w, wanted := d.with, &d.Source.Topic
	name := syntax.QuoteString(wanted.Name)
	const keep = "remove %s to use the topic as it is, or name a new topic"
	switch {
	case existing == nil && wanted.Partitions == 0:
		return diag.At(w.span("KAFKA_TOPIC"), "the topic %s does not exist", name).
			Hint("add PARTITIONS=1, or more, to create it; topic names are case-sensitive, and SHOW TOPICS lists them")
	case existing == nil:
		return nil
	case d.trustsTopic:
	case w.has("PARTITIONS") && wanted.Partitions != existing.Partitions:
		return diag.At(w.span("PARTITIONS"), "the topic %s exists with %d partitions, not %d", name, existing.Partitions, wanted.Partitions).Hint(keep, "PARTITIONS")
	case w.has("REPLICAS") && wanted.Replicas > existing.Replicas:
		return diag.At(w.span("REPLICAS"), "the topic %s exists with %d replicas, not %d", name, existing.Replicas, wanted.Replicas).Hint(keep, "REPLICAS")
	case w.has("RETENTION_MS") && existing.RetentionMs != 0 && wanted.RetentionMs != existing.RetentionMs:
		return diag.At(w.span("RETENTION_MS"), "the topic %s exists with a retention of %d ms, not %d", name, existing.RetentionMs, wanted.RetentionMs).Hint(keep, "RETENTION_MS")
	}
	wanted.Partitions, wanted.Replicas, wanted.RetentionMs = existing.Partitions, existing.Replicas, existing.RetentionMs
	if d.Query != nil {
		d.Query.Sink.Partitions = existing.Partitions
	}
	return nil
}
