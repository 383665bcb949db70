// Package mirror copies a registry's changes to the _schemas topic of the embedded
// broker, where people and tools can read them.
//
// The topic is a copy, never the truth. Change n goes to offset n, so the topic's end
// says where to resume: each change stands there once, whichever side crashed, and a
// topic that was deleted is written again in full.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// Topic is the name that Confluent's registry uses.
const Topic = "_schemas"

const (
	// A test that ends sooner after its first registration pays for no Kafka client.
	firstWait = 50 * time.Millisecond
	maxWait   = 30 * time.Second

	maxBatchBytes = 1 << 20 // above registry.MaxRecordBytes, below Kafka's max.message.bytes
)

// Run copies changes until ctx ends. It connects only once there is one. It logs a
// failure and tries again, since the registry does not depend on the copy.
func Run(ctx context.Context, r *registry.Registry, logger *slog.Logger, opts ...kgo.Opt) {
	if _, err := r.Records(ctx, 0); err != nil && ctx.Err() != nil {
		return
	}
	for wait := firstWait; retry.Pause(ctx, wait); wait = min(2*wait, maxWait) {
		if err := copyChanges(ctx, r, opts); ctx.Err() == nil {
			logger.Warn("copying schema changes to the topic failed, and will be tried again", "topic", Topic, "error", err)
		}
	}
}

func copyChanges(ctx context.Context, r *registry.Registry, opts []kgo.Opt) error {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.DefaultProduceTopic(Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(maxBatchBytes),
	}, opts...)...)
	if err != nil {
		return err
	}
	defer client.Close()
	// Only closing gives up on records that are already on their way.
	defer context.AfterFunc(ctx, client.Close)()

	end, err := topicEnd(ctx, kadm.NewClient(client))
	if err != nil {
		return err
	}
	// The end lies further on only if someone else wrote to the topic.
	for next := min(end, r.Position()); ; {
		changes, err := r.Records(ctx, next)
		if err != nil {
			return err
		}
		records := make([]*kgo.Record, len(changes))
		for i, change := range changes {
			records[i] = &kgo.Record{Key: change.Key, Value: change.Value, Timestamp: time.UnixMilli(change.Timestamp)}
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return fmt.Errorf("write change %d: %w", next, err)
		}
		next += int64(len(records))
	}
}

// topicEnd creates the topic if need be, and returns its end offset.
func topicEnd(ctx context.Context, admin *kadm.Client) (int64, error) {
	_, err := admin.CreateTopic(ctx, 1, 1, map[string]*string{"cleanup.policy": new("compact")}, Topic)
	if !errors.Is(err, kerr.TopicAlreadyExists) {
		return 0, err
	}
	ends, err := admin.ListEndOffsets(ctx, Topic)
	if err != nil {
		return 0, err
	}
	end, _ := ends.Lookup(Topic, 0)
	return end.Offset, ends.Error()
}
