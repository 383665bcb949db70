package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// cluster knows where topics live and where they end.
type cluster struct {
	client *kgo.Client

	mu     sync.Mutex
	topics map[string]*topicInfo
}

type topicInfo struct {
	id      [16]byte
	leaders []int32 // by partition
	loaded  time.Time
}

// offsets holds an offset for each partition of some topics.
type offsets map[string][]int64

func (o offsets) at(topic string, partition int32) int64 {
	if int(partition) < len(o[topic]) {
		return o[topic][partition]
	}
	return 0
}

func (o offsets) equal(other offsets) bool { return maps.EqualFunc(o, other, slices.Equal) }

// metadataAge bounds how long a partition that was added goes unnoticed.
const metadataAge = 5 * time.Second

// errTopicGone means that a topic does not exist, or is no longer the one that a query began with.
var errTopicGone = errors.New("the topic has been deleted")

func newCluster(client *kgo.Client) *cluster {
	return &cluster{client: client, topics: map[string]*topicInfo{}}
}

func (c *cluster) forget(topics ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, topic := range topics {
		delete(c.topics, topic)
	}
}

// describe returns what is known of topics, and asks for what is missing or old. A topic that does not exist is left out.
func (c *cluster) describe(ctx context.Context, topics []string) (map[string]*topicInfo, error) {
	known := make(map[string]*topicInfo, len(topics))
	request := kmsg.NewPtrMetadataRequest()
	c.mu.Lock()
	for _, topic := range topics {
		if info := c.topics[topic]; info != nil && time.Since(info.loaded) < metadataAge {
			known[topic] = info
		} else {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		}
	}
	c.mu.Unlock()
	if len(request.Topics) == 0 {
		return known, nil
	}
	response, err := ask(ctx, c.client, -1, request)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range response.(*kmsg.MetadataResponse).Topics {
		if t.Topic == nil || t.ErrorCode == kerr.UnknownTopicOrPartition.Code {
			continue
		}
		info := &topicInfo{id: t.TopicID, leaders: make([]int32, len(t.Partitions)), loaded: time.Now()}
		err := kerr.ErrorForCode(t.ErrorCode)
		for _, p := range t.Partitions {
			if p.Leader < 0 || int(p.Partition) >= len(info.leaders) {
				err = kerr.LeaderNotAvailable
				break
			}
			info.leaders[p.Partition] = p.Leader
		}
		if err != nil {
			return nil, fmt.Errorf("topic %s: %w", *t.Topic, err)
		}
		c.topics[*t.Topic], known[*t.Topic] = info, info
	}
	return known, nil
}

// leader returns where a partition lives that ought to exist. If it seems not to, the broker that answered may not have heard of it yet.
func (c *cluster) leader(ctx context.Context, topic string, partition int32) (leader int32, id [16]byte, err error) {
	known, err := c.describe(ctx, []string{topic})
	if err != nil {
		return 0, id, err
	}
	if info := known[topic]; info != nil && int(partition) < len(info.leaders) {
		return info.leaders[partition], info.id, nil
	}
	c.forget(topic)
	return 0, id, fmt.Errorf("%s[%d]: %w", topic, partition, kerr.UnknownTopicOrPartition)
}

// isolation says whether open and aborted transactions count, in the protocol's numbers.
type isolation int8

const (
	uncommitted isolation = iota
	committed
)

// ends returns the last stable offset of every partition of those topics that exist.
func (c *cluster) ends(ctx context.Context, topics []string) (ends offsets, err error) {
	err = c.persist(ctx, topics, func() error {
		ends, err = c.listOffsets(ctx, topics, latestOffset, committed)
		return err
	})
	return ends, err
}

// highWatermarks returns the ends of a topic that ought to exist, with its open transactions.
func (c *cluster) highWatermarks(ctx context.Context, topic string) ([]int64, error) {
	found, _, err := c.offsetsOf(ctx, topic, 0, latestOffset)
	return found, err
}

// start returns the first offset of a partition that ought to exist, and its topic's id.
func (c *cluster) start(ctx context.Context, topic string, partition int32) (offset int64, id [16]byte, err error) {
	found, id, err := c.offsetsOf(ctx, topic, partition, earliestOffset)
	return offsets{topic: found}.at(topic, partition), id, err
}

// newTopicWait is how long all brokers may take to hear of a topic.
const newTopicWait = 15 * time.Second

func (c *cluster) offsetsOf(ctx context.Context, topic string, partition int32, which int64) (found []int64, id [16]byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, newTopicWait)
	defer cancel()
	err = c.persist(ctx, []string{topic}, func() error {
		all, err := c.listOffsets(ctx, []string{topic}, which, uncommitted)
		if found = all[topic]; err == nil && int(partition) >= len(found) {
			err = fmt.Errorf("%s[%d]: %w", topic, partition, kerr.UnknownTopicOrPartition)
		}
		if err == nil {
			_, id, err = c.leader(ctx, topic, partition)
		}
		return err
	})
	return found, id, err
}

// persist is the function of that name, for an attempt that may fail because topics have moved.
func (c *cluster) persist(ctx context.Context, topics []string, attempt func() error) error {
	return persist(ctx, func() error {
		err := attempt()
		if err != nil {
			c.forget(topics...)
		}
		return err
	})
}

// The timestamps by which ListOffsets names the two ends of a partition.
const (
	latestOffset   = -1
	earliestOffset = -2
)

func (c *cluster) listOffsets(ctx context.Context, topics []string, which int64, level isolation) (offsets, error) {
	known, err := c.describe(ctx, topics)
	if err != nil {
		return nil, err
	}
	found := make(offsets, len(known))
	requests := map[int32]*kmsg.ListOffsetsRequest{}
	for topic, info := range known {
		found[topic] = make([]int64, len(info.leaders))
		// One partition too many is asked for: the answer shows whether the topic has grown.
		for partition := range len(info.leaders) + 1 {
			leader := info.leaders[partition%len(info.leaders)]
			request := requests[leader]
			if request == nil {
				request = kmsg.NewPtrListOffsetsRequest()
				request.IsolationLevel, requests[leader] = int8(level), request
			}
			if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != topic {
				request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic})
			}
			p, t := kmsg.NewListOffsetsRequestTopicPartition(), &request.Topics[len(request.Topics)-1]
			p.Partition, p.Timestamp = int32(partition), which
			t.Partitions = append(t.Partitions, p)
		}
	}
	for leader, request := range requests {
		response, err := ask(ctx, c.client, leader, request)
		if err != nil {
			return nil, err
		}
		for _, t := range response.(*kmsg.ListOffsetsResponse).Topics {
			for _, p := range t.Partitions {
				err := kerr.ErrorForCode(p.ErrorCode)
				switch {
				case int(p.Partition) < len(found[t.Topic]):
					found[t.Topic][p.Partition] = p.Offset
				case err == nil || errors.Is(err, kerr.NotLeaderForPartition):
					err = kerr.NotLeaderForPartition
				default:
					err = nil
				}
				if err != nil {
					return nil, fmt.Errorf("%s[%d]: %w", t.Topic, p.Partition, err)
				}
			}
		}
	}
	return found, nil
}

// persist repeats an attempt for as long as it fails in a way that time may heal.
func persist(ctx context.Context, attempt func() error) error {
	for wait := time.Duration(0); ; wait = min(2*wait+time.Millisecond, time.Second) {
		err := attempt()
		if err == nil || !transient(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(wait):
		}
	}
}

// errUnreachable marks a request that got no answer.
var errUnreachable = errors.New("no answer from the broker")

// ask sends a request to one broker, or to any if leader is negative.
func ask(ctx context.Context, client *kgo.Client, leader int32, request kmsg.Request) (kmsg.Response, error) {
	var to kmsg.Requestor = client
	if leader >= 0 {
		to = client.Broker(int(leader))
	}
	response, err := to.Request(ctx, request)
	if _, refused := errors.AsType[*kerr.Error](err); err != nil && !refused && !errors.Is(err, kgo.ErrClientClosed) {
		err = fmt.Errorf("%w: %w", errUnreachable, err)
	}
	return response, err
}

func transient(err error) bool { return kerr.IsRetriable(err) || errors.Is(err, errUnreachable) }
