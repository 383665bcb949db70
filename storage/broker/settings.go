package broker

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	cleanupPolicy   = "cleanup.policy"
	deleteRetention = "delete.retention.ms"
	unlimited       = "9223372036854775807"
)

// settings is a topic's configuration. It never changes once it is made.
type settings struct {
	given map[string]string

	maxMessageBytes            int64
	recompress                 bool
	codec                      kgo.CompressionCodecType
	logAppendTime              bool
	boundsTime                 bool
	maxBefore, maxAfter        int64
	validateKey, validateValue bool

	delete, compact              bool
	retentionMs, retentionBytes  int64
	segmentMs, segmentBytes      int64
	minCompactLag, maxCompactLag int64
	deleteRetentionMs            int64
	minDirtyRatio                float64
}

// newSettings checks the configs that a client gave, by Kafka's rules.
func newSettings(given map[string]string) (*settings, *refusal) {
	known := topicConfigs()
	s := &settings{given: make(map[string]string, len(given))}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		def, ok := known.find(name)
		if !ok {
			return nil, refuse(kerr.InvalidConfig, "Unknown topic config name: %s", name)
		}
		value := strings.TrimSpace(given[name])
		if err := def.check(value); err != nil {
			return nil, refuse(kerr.InvalidConfig, "Invalid value %.100q for topic config %s: %v", value, name, err)
		}
		s.given[name] = value
	}
	text := func(name string) string {
		if value, ok := s.given[name]; ok {
			return value
		}
		def, _ := known.find(name)
		return def.fallback
	}
	// The checks have passed, so nothing fails to parse.
	number := func(name string) int64 { n, _ := strconv.ParseInt(text(name), 10, 64); return n }

	s.maxMessageBytes = number("max.message.bytes")
	if codec := slices.Index(codecNames(), text("compression.type")); codec >= 0 {
		s.recompress, s.codec = true, kgo.CompressionCodecType(codec)
	}
	s.logAppendTime = text("message.timestamp.type") == "LogAppendTime"
	s.maxBefore, s.maxAfter = number("message.timestamp.before.max.ms"), number("message.timestamp.after.max.ms")
	s.boundsTime = !s.logAppendTime && min(s.maxBefore, s.maxAfter) < math.MaxInt64
	s.validateKey = strings.EqualFold(text("confluent.key.schema.validation"), "true")
	s.validateValue = strings.EqualFold(text("confluent.value.schema.validation"), "true")

	policies := splitList(text(cleanupPolicy))
	s.delete, s.compact = slices.Contains(policies, "delete"), slices.Contains(policies, "compact")
	s.retentionMs, s.retentionBytes = number("retention.ms"), number("retention.bytes")
	s.segmentMs, s.segmentBytes = number("segment.ms"), number("segment.bytes")
	s.minCompactLag, s.maxCompactLag = number("min.compaction.lag.ms"), number("max.compaction.lag.ms")
	s.deleteRetentionMs = number(deleteRetention)
	s.minDirtyRatio, _ = strconv.ParseFloat(text("min.cleanable.dirty.ratio"), 64)
	if s.minCompactLag > s.maxCompactLag {
		return nil, refuse(kerr.InvalidConfig, "min.compaction.lag.ms (%d) must not exceed max.compaction.lag.ms (%d)", s.minCompactLag, s.maxCompactLag)
	}
	return s, nil
}

// describe lists every config with its value and where that comes from.
func (s *settings) describe() []kmsg.DescribeConfigsResponseResourceConfig {
	known := topicConfigs()
	configs := make([]kmsg.DescribeConfigsResponseResourceConfig, 0, len(known))
	for _, def := range known {
		value, given := s.given[def.name]
		source := kmsg.ConfigSourceDynamicTopicConfig
		if !given {
			// Tools that copy a topic's configs to Apache Kafka must not find Confluent's among them.
			if strings.HasPrefix(def.name, "confluent.") {
				continue
			}
			value, source = def.fallback, kmsg.ConfigSourceDefaultConfig
		}
		configs = append(configs, kmsg.DescribeConfigsResponseResourceConfig{Name: def.name, Value: &value, Source: source, IsDefault: !given, ConfigType: def.kind})
	}
	return configs
}

// codecNames is in the order of Kafka's codec numbers.
func codecNames() []string { return []string{"uncompressed", "gzip", "snappy", "lz4", "zstd"} }

// configDef is one topic config: a number between low and high, or a choice.
type configDef struct {
	name, fallback string
	kind           kmsg.ConfigType
	low, high      int64
	choices        []string
}

type configDefs []configDef

func (defs configDefs) find(name string) (configDef, bool) {
	i := slices.IndexFunc(defs, func(def configDef) bool { return def.name == name })
	if i < 0 {
		return configDef{}, false
	}
	return defs[i], true
}

// topicConfigs has Kafka's names, types and defaults, except that records are kept for ever
// and may have any timestamp. Those that settings has no field for have no effect.
func topicConfigs() configDefs {
	long := func(name, fallback string, low int64) configDef {
		return configDef{name: name, fallback: fallback, kind: kmsg.ConfigTypeLong, low: low, high: math.MaxInt64}
	}
	between := func(name, fallback string, low, high int64) configDef {
		return configDef{name: name, fallback: fallback, kind: kmsg.ConfigTypeInt, low: low, high: high}
	}
	flag := func(name string) configDef {
		return configDef{name: name, fallback: "false", kind: kmsg.ConfigTypeBoolean}
	}
	choice := func(name string, choices ...string) configDef {
		return configDef{name: name, fallback: choices[0], kind: kmsg.ConfigTypeString, choices: choices}
	}
	const byTopicName = "io.confluent.kafka.serializers.subject.TopicNameStrategy"
	return configDefs{
		{name: cleanupPolicy, fallback: "delete", kind: kmsg.ConfigTypeList, choices: []string{"compact", "delete"}},
		between("compression.gzip.level", "-1", -1, 9),
		between("compression.lz4.level", "9", 1, 17),
		choice("compression.type", append([]string{"producer"}, codecNames()...)...),
		between("compression.zstd.level", "3", -131072, 22),
		flag("confluent.key.schema.validation"),
		choice("confluent.key.subject.name.strategy", byTopicName),
		flag("confluent.value.schema.validation"),
		choice("confluent.value.subject.name.strategy", byTopicName),
		long(deleteRetention, "86400000", 0),
		flag("errors.deadletterqueue.group.enable"),
		long("file.delete.delay.ms", "60000", 0),
		long("flush.messages", unlimited, 1),
		long("flush.ms", unlimited, 0),
		{name: "follower.replication.throttled.replicas", kind: kmsg.ConfigTypeList},
		between("index.interval.bytes", "4096", 0, math.MaxInt32),
		{name: "leader.replication.throttled.replicas", kind: kmsg.ConfigTypeList},
		long("local.retention.bytes", "-2", -2),
		long("local.retention.ms", "-2", -2),
		long("max.compaction.lag.ms", unlimited, 1),
		between("max.decompressed.message.bytes", "2147483639", 1, math.MaxInt32),
		between("max.message.bytes", "1048588", 0, math.MaxInt32),
		long("message.timestamp.after.max.ms", unlimited, 0),
		long("message.timestamp.before.max.ms", unlimited, 0),
		choice("message.timestamp.type", "CreateTime", "LogAppendTime"),
		{name: "min.cleanable.dirty.ratio", fallback: "0.5", kind: kmsg.ConfigTypeDouble},
		long("min.compaction.lag.ms", "0", 0),
		between("min.insync.replicas", "1", 1, math.MaxInt32),
		flag("preallocate"),
		long("remote.copy.lag.bytes", "-1", -1),
		long("remote.copy.lag.ms", "0", -1),
		flag("remote.log.copy.disable"),
		flag("remote.log.delete.on.disable"),
		flag("remote.storage.enable"),
		long("retention.bytes", "-1", math.MinInt64),
		long("retention.ms", "-1", -1),
		between("segment.bytes", "1073741824", 1<<20, math.MaxInt32),
		between("segment.index.bytes", "10485760", 4, math.MaxInt32),
		long("segment.jitter.ms", "0", 0),
		long("segment.ms", "604800000", 1),
		flag("unclean.leader.election.enable"),
	}
}

func (def configDef) check(value string) error {
	const maxValue = 10_000
	if len(value) > maxValue {
		return fmt.Errorf("it is longer than %d bytes", maxValue)
	}
	switch def.kind {
	case kmsg.ConfigTypeInt, kmsg.ConfigTypeLong:
		if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < def.low || n > def.high {
			return fmt.Errorf("give a whole number from %d to %d, with no unit", def.low, def.high)
		}
	case kmsg.ConfigTypeDouble:
		if ratio, err := strconv.ParseFloat(value, 64); err != nil || !(ratio >= 0 && ratio <= 1) {
			return errors.New("give a number from 0 to 1")
		}
	case kmsg.ConfigTypeBoolean:
		if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return errors.New("give true or false")
		}
	default:
		items := []string{value}
		if def.kind == kmsg.ConfigTypeList {
			items = splitList(value)
		}
		for _, item := range items {
			if def.choices != nil && !slices.Contains(def.choices, item) {
				return fmt.Errorf("choose from %s", strings.Join(def.choices, ", "))
			}
		}
	}
	return nil
}

func splitList(value string) []string {
	if value == "" {
		return nil
	}
	items := strings.Split(value, ",")
	for i, item := range items {
		items[i] = strings.TrimSpace(item)
	}
	return items
}
