// Package kafka runs queries against a Kafka cluster, embedded or real. It alone moves
// records: it fetches each query's inputs, decides which of them may be processed now,
// carries rows through internal topics, and writes the results.
//
// Its promise is that no race decides a match. A record is processed only when every other
// input of its query has a later record waiting, or has been read to an end offset that was
// asked for after the record was known to exist.
package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// Config says where a Runtime connects and where it reports.
type Config struct {
	ClientOptions []kgo.Opt
	Codecs        *serde.Codecs
	// TopicPrefix starts the name of each internal topic; the query's id follows it.
	TopicPrefix string
	// Embedded says that the broker is in this process.
	Embedded bool
	// WinsTies reports whether, at equal times, every query takes one topic's records before another's. It may be nil.
	WinsTies func(first, second string) bool
	// OnePartition reads and writes only partition 0 of every topic.
	OnePartition bool

	// Dir holds the checkpoints of durable queries. Without it, all state is in memory.
	Dir *storage.Dir
	// StateMemory is the heap that queries may use for state, all together. 0 means no limit.
	StateMemory int
	// SyncLog puts all that the embedded broker has acknowledged on the disk. It may be nil.
	SyncLog func() error
	// Revision stays the same, and is not 0, only for as long as the embedded broker's records do. It may be nil.
	Revision func() int64
	// Changelogs makes durable queries commit in Kafka transactions, so that any instance can
	// resume them. Dir then only shortens restores, and takes the state that memory cannot hold.
	Changelogs bool

	Logger *slog.Logger
}

// Runtime holds the running queries. It is safe for concurrent use.
type Runtime struct {
	config  Config
	cluster *cluster
	inserts inserts

	scratchFiles atomic.Int64

	mu       watch.Mutex // updated whenever a query moves or changes state
	queries  []*Query
	expected map[*[]string]bool // see Expect
	closed   bool
}

// ErrClosed means that the runtime has shut down.
var ErrClosed = errors.New("brooklet is shutting down")

// New returns a runtime. It connects on first use.
func New(config Config) (*Runtime, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	if config.Dir != nil {
		if err := config.Dir.Remove(scratchFolder); err != nil {
			return nil, err
		}
	}
	client, err := kgo.NewClient(config.ClientOptions...)
	if err != nil {
		return nil, err
	}
	return &Runtime{config: config, cluster: newCluster(client), expected: map[*[]string]bool{}}, nil
}

// Admin returns a client for topics and groups.
func (rt *Runtime) Admin() *kadm.Client { return kadm.NewClient(rt.cluster.client) }

// Client returns the client behind Admin, for requests that must not be answered from its cache.
func (rt *Runtime) Client() *kgo.Client { return rt.cluster.client }

// ForgetTopic drops what is cached of a deleted topic, so that its name can be used again.
func (rt *Runtime) ForgetTopic(topic string) {
	rt.cluster.forget(topic)
	rt.inserts.forget(topic)
}

// Ends returns where the partitions of topics end now.
func (rt *Runtime) Ends(ctx context.Context, topics ...string) (map[string][]int64, error) {
	return rt.cluster.ends(ctx, topics)
}

// createTopic makes an internal topic, or takes over the one that an earlier life of its query left.
func (rt *Runtime) createTopic(ctx context.Context, name string, partitions int, configs map[string]*string) error {
	configs["cleanup.policy"], configs["segment.bytes"], configs["max.message.bytes"] = new("delete"), new("52428800"), new("1048588")
	_, err := rt.Admin().CreateTopic(ctx, int32(partitions), -1, configs, name)
	if errors.Is(err, kerr.TopicAlreadyExists) && partitions == 1 {
		return nil
	}
	if errors.Is(err, kerr.TopicAlreadyExists) {
		_, err = rt.Admin().UpdatePartitions(ctx, partitions, name) // each topic's own answer, "it has as many", is no error
	}
	if err != nil {
		return fmt.Errorf("create internal topic %s: %w", name, err)
	}
	return nil
}

// Forever is the retention of a topic that keeps every record.
const Forever = -time.Millisecond

// CreateLog makes an internal topic of one partition, unless it exists, and returns once it can be read.
func (rt *Runtime) CreateLog(ctx context.Context, name string, retention time.Duration) error {
	configs := map[string]*string{"retention.ms": new(strconv.FormatInt(retention.Milliseconds(), 10)), "retention.bytes": new("-1")}
	if retention != Forever {
		configs["segment.ms"] = configs["retention.ms"]
	}
	if err := rt.createTopic(ctx, name, 1, configs); err != nil {
		return err
	}
	_, err := rt.cluster.highWatermarks(ctx, name)
	return err
}

func (rt *Runtime) deleteTopics(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	rt.cluster.forget(names...)
	responses, err := rt.Admin().DeleteTopics(ctx, slices.Compact(names)...)
	for _, response := range responses {
		if response.Err != nil && !errors.Is(response.Err, kerr.UnknownTopicOrPartition) && !errors.Is(response.Err, kerr.UnknownTopicID) {
			err = fmt.Errorf("delete internal topic %s: %w", response.Topic, response.Err)
		}
	}
	return err
}

// Abort ends every query at once, with no commit.
func (rt *Runtime) Abort() {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for _, q := range rt.queries {
		q.cancel(nil)
	}
}

// Close stops every query and closes the connections.
func (rt *Runtime) Close() {
	rt.mu.Lock()
	rt.closed = true
	queries := slices.Clone(rt.queries)
	for _, q := range queries {
		// All at once: a query does not wait for a feeder that has ended, and would go on without its rows.
		q.finishing = q.finishing || q.config.Durable
	}
	rt.mu.Unlock()
	var stopping sync.WaitGroup
	for _, q := range queries {
		stopping.Go(q.Stop)
	}
	stopping.Wait()
	rt.inserts.close()
	rt.cluster.client.Close()
}

// newProducer returns a client for one topic: kgo's first write takes 1 ms, but its first to a further topic 10.
func (rt *Runtime) newProducer(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(rt.config.ClientOptions, []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), // kafkajs cannot read kgo's default, snappy
		kgo.DisableClientMetrics(),
	}, options)...)
}
