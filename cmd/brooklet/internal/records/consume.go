package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

// Consumer prints a topic's committed records.
type Consumer struct {
	Topic      string
	Key, Value *Codec
	From       Position
	// Partitions are those to read; none means all.
	Partitions []int32
	// Follow waits for more records, where it would otherwise stop at the topic's present end.
	Follow bool
	Limit  uint64 // 0 is none
	// Group, if set, is joined, and is told what was printed. From applies where it has no offset.
	Group string
	Out   render.Output

	printed uint64
	ends    map[int32]int64 // of the partitions that have records left
}

// Run returns how many records it printed. When it follows, the end of ctx is its usual end.
func (c *Consumer) Run(ctx context.Context, admin *kadm.Client, options []kgo.Opt) (count uint64, err error) {
	start, err := c.plan(ctx, admin)
	if err != nil {
		return 0, err
	}
	client, err := kgo.NewClient(slices.Concat(options, start, []kgo.Opt{
		// A transaction's marker may be the last record before the end.
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
	})...)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	out := c.newPrinter()
	for err == nil && (c.Follow || len(c.ends) > 0) && (c.Limit == 0 || c.printed < c.Limit) {
		err = c.step(ctx, client, out)
	}
	if ctx.Err() != nil && c.Follow {
		err = nil
	}
	if c.Group != "" {
		committing, cancel := context.WithTimeout(context.WithoutCancel(ctx), brokerTimeout)
		defer cancel()
		err = errors.Join(err, client.CommitMarkedOffsets(committing))
	}
	return c.printed, cmp.Or(err, out.close())
}

// plan fixes where to start and where to stop, and returns the client's options for that.
func (c *Consumer) plan(ctx context.Context, admin *kadm.Client) ([]kgo.Opt, error) {
	starts, ends, err := c.From.Offsets(ctx, admin, c.Topic)
	if err != nil {
		return nil, err
	}
	for _, partition := range c.Partitions {
		if _, ok := starts[partition]; !ok {
			return nil, fmt.Errorf("%s has no partition %d, only 0 to %d", c.Topic, partition, len(starts)-1)
		}
	}
	maps.DeleteFunc(starts, func(p int32, _ int64) bool { return c.Partitions != nil && !slices.Contains(c.Partitions, p) })
	offsets := map[int32]kgo.Offset{}
	for partition, start := range starts {
		offsets[partition] = kgo.NewOffset().At(start)
	}
	options := []kgo.Opt{kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{c.Topic: offsets})}
	if c.Group != "" {
		if options, err = c.planGroup(ctx, admin, starts, offsets); err != nil {
			return nil, err
		}
	}
	c.ends = ends
	maps.DeleteFunc(c.ends, func(p int32, end int64) bool {
		start, read := starts[p]
		return !read || start >= end
	})
	return options, nil
}

// planGroup moves starts to the group's offsets, where it has any.
func (c *Consumer) planGroup(ctx context.Context, admin *kadm.Client, starts map[int32]int64, fallback map[int32]kgo.Offset) ([]kgo.Opt, error) {
	lags, err := admin.Lag(ctx, c.Group)
	if err != nil {
		return nil, fmt.Errorf("ask for the group %s: %w", c.Group, err)
	}
	if len(lags[c.Group].Members) > 0 && !c.Follow {
		return nil, fmt.Errorf("the group %s has other members, which hold its partitions: add --follow to share them", c.Group)
	}
	for partition, lag := range lags[c.Group].Lag[c.Topic] {
		if lag.Commit.At >= 0 {
			starts[partition] = max(lag.Commit.At, lag.Start.Offset)
		}
	}
	fillIn := func(_ context.Context, assigned map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
		for partition, offset := range assigned[c.Topic] {
			if start, ok := fallback[partition]; ok && offset.EpochOffset().Offset < 0 {
				assigned[c.Topic][partition] = start
			}
		}
		return assigned, nil
	}
	return []kgo.Opt{kgo.ConsumerGroup(c.Group), kgo.ConsumeTopics(c.Topic), kgo.AutoCommitMarks(), kgo.AdjustFetchOffsetsFn(fillIn)}, nil
}

// sortedBytes is how much of a topic is held back to be printed in the order of its partitions.
const sortedBytes = 4 << 20

// poll returns the next records, by partition. Brokers answer in any order, so unless it follows
// it waits for all of a small topic, which then prints the same at each run.
func (c *Consumer) poll(ctx context.Context, client *kgo.Client) (parts []kgo.FetchTopicPartition, err error) {
	if !c.Follow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, brokerTimeout)
		defer cancel()
	}
	awaited, held := maps.Clone(c.ends), 0
	for {
		fetches := client.PollFetches(ctx)
		if errors.Is(fetches.Err(), context.DeadlineExceeded) {
			if parts == nil {
				return nil, fmt.Errorf("no record came for %s, though %s had more: check the broker", brokerTimeout, c.Topic)
			}
			break
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) { parts = append(parts, p) })
		if c.Follow || fetches.Err() != nil {
			break
		}
		fetches.EachPartition(func(p kgo.FetchTopicPartition) {
			held += memoryOf(p.Records)
			if n := len(p.Records); n > 0 && p.Records[n-1].Offset+1 >= awaited[p.Partition] {
				delete(awaited, p.Partition)
			}
		})
		if len(awaited) == 0 || held >= sortedBytes {
			break
		}
	}
	slices.SortStableFunc(parts, func(a, b kgo.FetchTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
	return parts, nil
}

func memoryOf(records []*kgo.Record) (bytes int) {
	const recordOverhead = 200
	for _, r := range records {
		bytes += recordOverhead + len(r.Key) + len(r.Value)
	}
	return bytes
}

// step prints the records of one poll.
func (c *Consumer) step(ctx context.Context, client *kgo.Client, out *printer) error {
	parts, err := c.poll(ctx, client)
	if err != nil {
		return err
	}
	for _, part := range parts {
		taken, err := c.take(ctx, part.Records, out)
		if err == nil && c.Group != "" && len(taken) > 0 {
			if err = out.flush(); err == nil { // an offset is committed only for what was printed
				client.MarkCommitRecords(taken[len(taken)-1])
			}
		}
		if err != nil {
			return err
		}
		if part.Err != nil {
			return fmt.Errorf("read %s: %w", c.Topic, part.Err)
		}
	}
	return out.flushLines()
}

// take prints one partition's records up to the limit or the end, and returns those that it used.
func (c *Consumer) take(ctx context.Context, records []*kgo.Record, out *printer) ([]*kgo.Record, error) {
	for i, r := range records {
		end, open := c.ends[r.Partition]
		if r.Offset+1 >= end {
			delete(c.ends, r.Partition)
		}
		if c.printed == c.Limit && c.Limit > 0 || !c.Follow && (!open || r.Offset >= end) {
			return records[:i], nil
		}
		if r.Attrs.IsControl() {
			continue
		}
		if err := out.print(ctx, r); err != nil {
			return nil, err
		}
		c.printed++
	}
	return records, nil
}
