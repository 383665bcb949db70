package broker

import (
	"cmp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Sizes in bytes. docs/broker.md states them for users.
const (
	maxProduceFrame = 100 << 20 // as in Kafka
	// A request can take a hundred times its size once it is decoded, apart from its records.
	maxFrame      = 1 << 20
	maxLoginFrame = 64 << 10
	// kfake panics when it must put a string of 32 KiB into an older version of a reply.
	maxString        = 16 << 10
	maxUnpackedBatch = 32 << 20
	maxFetch         = 8 << 20
	// smallFetch is the size of a reply when fetchBudget is spent.
	smallFetch = 256 << 10

	// Budgets for all connections on the port together.
	requestBudget = 128 << 20
	fetchBudget   = 128 << 20

	defaultMemoryLimit = 4 << 30
)

const (
	maxTopicPartitions = 10_000
	maxDescribed       = 10_000 // resources in one DescribeConfigs
	// A client that has gone cannot be told from one that waits, so no fetch waits longer.
	maxFetchWait = 30 * time.Second
)

type limits struct {
	connections int
	partitions  int
	// transfer is how long a client may take to send a frame, to read a reply, or to log in.
	transfer time.Duration
	// survivorBytes is the most that a compaction may leave of one partition.
	survivorBytes int64
}

func defaultLimits(onDisk bool) *limits {
	// Sockets get a quarter of the files, and partitions, at two each, half.
	files := openFileLimit()
	l := &limits{connections: min(2000, files/4), partitions: 100_000, transfer: 30 * time.Second, survivorBytes: 2 << 30}
	if onDisk {
		l.partitions = min(10_000, files/4)
	}
	return l
}

// reserveMemory refuses records that would take a broker in memory past its limit. The
// count only grows, and is set right when it reaches the limit.
func (b *Broker) reserveMemory(size int64) *refusal {
	limit := cmp.Or(b.cfg.MemoryLimit, defaultMemoryLimit)
	if b.store != nil || b.held.Add(size) <= limit {
		return nil
	}
	held := size
	for _, t := range b.topics.all() {
		for _, info := range b.backend.PartitionInfos(t.name) {
			held += info.NumBytes
		}
	}
	if b.held.Store(held); held <= limit {
		return nil
	}
	return refuse(kerr.PolicyViolation, "the broker has reached its limit of %d bytes of records in memory: delete some, or give it a data directory", limit)
}
