package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

const (
	// ownRetention is the delete.retention.ms of a topic that brooklet makes, and tells it from
	// others. A tombstone carries the highest id, and an old local copy must still meet it.
	ownRetention = 100 * 365 * 24 * time.Hour
	// ownHeader is on each record that brooklet writes, with Record.HighestID. Other registries ignore it.
	ownHeader = "brooklet.highest.id"

	fetchWait  = time.Second
	fetchBytes = 4 << 20
)

var errReplaced = errors.New("the topic was deleted and made again, so its ids may mean other schemas now: restart brooklet")

// topic reads the one partition of the schemas' topic.
type topic struct {
	client *kgo.Client
	admin  *kadm.Client
	logger *slog.Logger
	name   string
	id     kadm.TopicID
	copy   *localCopy
	read   watch.Value[progress]
}

type progress struct {
	next    int64             // the offset that has been read up to
	arrived []registry.Record // read, but not yet taken
	foreign bool              // another registry made the topic, or has written to it
	failure error             // why the reading has ended
}

// entry is a record as it stood in the topic.
type entry struct {
	registry.Record
	Offset  int64
	Foreign bool
}

func openTopic(ctx context.Context, client *kgo.Client, config Config) (*topic, error) {
	t := &topic{client: client, admin: kadm.NewClient(client), logger: config.Logger, name: config.Topic}
	var retention time.Duration
	var end int64
	err := retry.Kafka(ctx, retryPause, func() (err error) {
		if err = t.findOrCreate(ctx, cmp.Or(config.Replicas, 3)); err == nil {
			retention, err = t.checkConfig(ctx)
		}
		if err == nil {
			end, err = t.end(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t.read.Set(progress{foreign: retention != ownRetention})
	t.copy = &localCopy{db: config.Registry.DB, logger: t.logger, topic: t.name, id: t.id.String()}
	if entries := t.copy.load(end, retention); len(entries) > 0 {
		t.publish(entries, entries[len(entries)-1].Offset+1)
	}
	return t, nil
}

// describe asks a broker. kadm would answer from a cache, which hides a new leader or a new topic.
func (t *topic) describe(ctx context.Context) (*kmsg.MetadataResponse, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return response, kerr.UnknownTopicOrPartition
	}
	return response, kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

func (t *topic) findOrCreate(ctx context.Context, replicas int) error {
	metadata, err := t.describe(ctx)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		configs := map[string]*string{"cleanup.policy": new("compact"), "delete.retention.ms": new(strconv.FormatInt(ownRetention.Milliseconds(), 10))}
		_, refusal := t.admin.CreateTopic(ctx, 1, int16(min(replicas, len(metadata.Brokers))), configs, t.name)
		if refusal != nil && !errors.Is(refusal, kerr.TopicAlreadyExists) {
			return fmt.Errorf("create it: %w", refusal)
		}
		metadata, err = t.describe(ctx)
	}
	if err != nil {
		return err
	}
	if count := len(metadata.Topics[0].Partitions); count != 1 {
		return fmt.Errorf("it has %d partitions, and a registry needs exactly one: name another topic with --registry-topic", count)
	}
	t.id = metadata.Topics[0].TopicID
	return nil
}

// checkConfig returns how long the topic keeps its tombstones.
func (t *topic) checkConfig(ctx context.Context) (time.Duration, error) {
	described, err := t.admin.DescribeTopicConfigs(ctx, t.name)
	if err != nil {
		return 0, err
	}
	resource, err := described.On(t.name, nil)
	if err = cmp.Or(err, resource.Err); err != nil {
		return 0, err
	}
	configs := map[string]string{}
	for _, config := range resource.Configs {
		configs[config.Key] = config.MaybeValue()
	}
	if policy := configs["cleanup.policy"]; policy != "compact" {
		return 0, fmt.Errorf("its cleanup.policy is %s, so Kafka would delete old schemas: set it to compact, or name another topic with --registry-topic", policy)
	}
	millis, err := strconv.ParseInt(configs["delete.retention.ms"], 10, 64)
	return time.Duration(min(millis, 2*ownRetention.Milliseconds())) * time.Millisecond, err
}

// end returns the offset before which every transaction has ended.
func (t *topic) end(ctx context.Context) (int64, error) {
	return t.offset(t.admin.ListCommittedOffsets(ctx, t.name))
}

func (t *topic) offset(listed kadm.ListedOffsets, err error) (int64, error) {
	found, ok := listed.Lookup(t.name, 0)
	if err = cmp.Or(err, listed.Error()); err == nil && !ok {
		err = kerr.UnknownTopicOrPartition
	}
	return found.Offset, err
}

// reach waits until the records before an offset have arrived.
func (t *topic) reach(ctx context.Context, offset int64) error {
	now, err := t.read.Await(ctx, func(p progress) bool { return p.next >= offset || p.failure != nil })
	return cmp.Or(now.failure, err)
}

func (t *topic) publish(entries []entry, next int64) {
	t.read.Update(func(p *progress) {
		for _, e := range entries {
			p.arrived, p.foreign = append(p.arrived, e.Record), p.foreign || e.Foreign
		}
		p.next = next
	})
}

// follow reads until ctx ends or the topic is replaced.
func (t *topic) follow(ctx context.Context) {
	defer t.copy.flush()
	for everFetched, warned := false, false; ; {
		fetched, err := t.followLeader(ctx)
		everFetched = everFetched || fetched
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, errReplaced), denied(err) && !everFetched:
			t.logger.Error("the registry has stopped reading its topic", "error", err)
			t.read.Update(func(p *progress) { p.failure = err })
			return
		case fetched:
			warned = false // one failure is a change of the partition's leader
		case !warned:
			t.logger.Warn("the registry cannot read its topic, and answers from what it has", "error", err)
			warned = true
		}
		retry.Pause(ctx, retryPause)
	}
}

// followLeader fetches from the partition's present leader until that fails, and reports whether it ever worked.
// kgo's consumer would not tell of passing offsets that compaction has emptied, for which reach may be waiting.
func (t *topic) followLeader(ctx context.Context) (fetched bool, err error) {
	metadata, err := t.describe(ctx)
	if err != nil {
		return false, err
	}
	if metadata.Topics[0].TopicID != t.id || len(metadata.Topics[0].Partitions) == 0 {
		return false, errReplaced
	}
	leader := t.client.Broker(int(metadata.Topics[0].Partitions[0].Leader))
	for ; err == nil; fetched = fetched || err == nil {
		err = t.fetch(ctx, leader)
	}
	if errors.Is(err, kerr.OffsetOutOfRange) {
		if start, failure := t.offset(t.admin.ListStartOffsets(ctx, t.name)); failure == nil {
			t.read.Update(func(p *progress) { fetched, p.next = start > p.next, max(start, p.next) })
		}
	}
	return fetched, err
}

func (t *topic) fetch(ctx context.Context, leader *kgo.Broker) error {
	now := t.read.Get()
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = now.next, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.IsolationLevel, request.SessionEpoch = int32(fetchWait.Milliseconds()), 1, 1, -1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	response, err := request.RequestWith(ctx, leader)
	if err != nil {
		return err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return cmp.Or(kerr.ErrorForCode(response.ErrorCode), ctx.Err()) // a throttled client gets an empty answer
	}
	options := kgo.ProcessFetchPartitionOpts{Topic: t.name, Offset: now.next, IsolationLevel: kgo.ReadCommitted()}
	got, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	entries := make([]entry, len(got.Records))
	for i, record := range got.Records {
		entries[i] = toEntry(record)
	}
	t.publish(entries, next)
	t.copy.add(entries, next == now.next)
	return got.Err
}

func toEntry(record *kgo.Record) entry {
	e := entry{registry.Record{Key: record.Key, Value: record.Value, Timestamp: record.Timestamp.UnixMilli()}, record.Offset, true}
	for _, header := range record.Headers {
		if id, err := strconv.ParseInt(string(header.Value), 10, 32); header.Key == ownHeader && err == nil {
			e.HighestID, e.Foreign = int(id), false
		}
	}
	return e
}

func toKafka(record registry.Record) *kgo.Record {
	return &kgo.Record{Key: record.Key, Value: record.Value, Headers: []kgo.RecordHeader{{Key: ownHeader, Value: []byte(strconv.Itoa(record.HighestID))}}}
}
