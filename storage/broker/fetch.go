package broker

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

const readCommitted = 1

func clampWait(millis int32) int32 { return min(millis, int32(maxFetchWait.Milliseconds())) }

// fetch bounds a fetch and mends its reply. It declines fetch sessions, as Kafka does when
// its cache is full, so that each request says in full what the client wants.
func (c *conn) fetch(req *kmsg.FetchRequest) (kmsg.Response, error) {
	if req.SessionEpoch > 0 {
		return &kmsg.FetchResponse{Version: req.Version, ErrorCode: kerr.FetchSessionIDNotFound.Code}, nil
	}
	req.SessionID, req.SessionEpoch, req.ForgottenTopics = 0, -1, nil
	req.MaxWaitMillis = clampWait(req.MaxWaitMillis)
	var wanted int64
	partitions := 0
	for _, rt := range req.Topics {
		for _, rp := range rt.Partitions {
			wanted += int64(max(rp.PartitionMaxBytes, 1))
			partitions++
		}
	}
	if partitions == 0 {
		return req.ResponseKind(), nil
	}
	limit := c.reserveFetch(min(wanted, int64(max(req.MaxBytes, 0)), maxFetch))
	mayBeCut := wanted > limit
	if req.MaxBytes = math.MaxInt32; mayBeCut {
		req.MaxBytes = int32(limit)
	}
	req.MinBytes = min(req.MinBytes, int32(max(limit, 1)))

	frame, err := c.roundTrip(c.current.encode())
	resp, err := decodeReply[*kmsg.FetchResponse](req, frame, err)
	if err != nil {
		return nil, err
	}
	if len(frame) > maxPooledFrame && !c.inProcess {
		c.dropLink() // kfake keeps a buffer of the largest reply for as long as a link lives
	}
	changed, err := c.mendFetch(req, resp, mayBeCut)
	if err != nil {
		return nil, err
	}
	for _, st := range resp.Topics {
		for _, sp := range st.Partitions {
			showBrokerTime(sp.RecordBatches)
		}
	}
	if changed {
		return resp, nil
	}
	return encoded{frame: frame}, nil
}

// reserveFetch returns how large the reply may be. Clients that do not read their replies
// use up the budget, and everyone on the port then gets small ones.
func (c *conn) reserveFetch(size int64) int64 {
	if c.inProcess || size <= smallFetch {
		return size
	}
	if !c.fetchBytes.TryAcquire(size) {
		return smallFetch
	}
	c.afterReply = func() { c.fetchBytes.Release(size) }
	return size
}

func showBrokerTime(batches []byte) {
	for b := range batch.All(batches) {
		if b.Is(brokerTime) {
			b.SetAttributes(b.Attributes()&^brokerTime | batch.LogAppendTime)
			b.Seal()
		}
	}
}

// mendFetch walks the request beside its reply, which kfake fills in the same order. When the
// reply is full, kfake leaves out the remaining partitions, for which Java discards all of it,
// and the last partition's aborted transactions, which a consumer then takes for committed.
func (c *conn) mendFetch(req *kmsg.FetchRequest, resp *kmsg.FetchResponse, mayBeCut bool) (changed bool, err error) {
	type topicKey struct {
		name string
		id   [16]byte
	}
	type progress struct{ index, next int }
	seen := make(map[topicKey]progress, len(resp.Topics))
	for i, st := range resp.Topics {
		seen[topicKey{st.Topic, st.TopicID}] = progress{index: i}
	}
	var last struct {
		topic  *topic
		asked  kmsg.FetchRequestTopicPartition
		answer kmsg.FetchResponseTopicPartition
		at     progress
	}
	for _, rt := range req.Topics {
		key := topicKey{rt.Topic, rt.TopicID}
		t, _ := c.topics.find(rt.Topic, rt.TopicID)
		for _, rp := range rt.Partitions {
			at, ok := seen[key]
			if !ok {
				at.index = len(resp.Topics)
				resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{Topic: rt.Topic, TopicID: rt.TopicID})
			}
			seen[key] = progress{at.index, at.next + 1}
			st := &resp.Topics[at.index]
			if at.next == len(st.Partitions) {
				st.Partitions, changed = append(st.Partitions, c.withoutRecords(t, rp.Partition)), true
				continue
			}
			sp := &st.Partitions[at.next]
			if t != nil && t.compacted.Load() && (sp.ErrorCode == kerr.OffsetOutOfRange.Code || len(sp.AbortedTransactions) > 0) {
				if *sp, err = c.refetch(t, rp, len(sp.RecordBatches), req.IsolationLevel); err != nil {
					return false, err
				}
				changed = true
			}
			last.topic, last.asked, last.answer, last.at = t, rp, *sp, at
		}
	}
	if mayBeCut && req.IsolationLevel == readCommitted && last.topic != nil && len(last.answer.AbortedTransactions) == 0 && hasTransaction(last.answer.RecordBatches) {
		resp.Topics[last.at.index].Partitions[last.at.next], err = c.refetch(last.topic, last.asked, len(last.answer.RecordBatches), readCommitted)
		changed = true
	}
	return changed, err
}

func hasTransaction(batches []byte) bool {
	for b := range batch.All(batches) {
		if b.Is(batch.Transactional) {
			return true
		}
	}
	return false
}

func (b *Broker) withoutRecords(t *topic, partition int32) kmsg.FetchResponseTopicPartition {
	sp := kmsg.NewFetchResponseTopicPartition()
	sp.Partition, sp.RecordBatches, sp.ErrorCode = partition, []byte{}, kerr.UnknownTopicOrPartition.Code
	if t == nil {
		return sp
	}
	if info := b.backend.PartitionInfo(t.name, partition); info != nil {
		sp.ErrorCode, sp.HighWatermark, sp.LastStableOffset, sp.LogStartOffset = 0, info.HighWatermark, info.LastStableOffset, info.LogStartOffset
	}
	return sp
}

// refetch reads one partition while no compaction runs, and undoes two of its effects in kfake.
// It moves the log's start up, where a consumer behind it would jump to the end. And it keeps
// listing an aborted transaction whose marker it removed, which hides that producer's later commits.
func (b *Broker) refetch(t *topic, rp kmsg.FetchRequestTopicPartition, size int, isolation int8) (kmsg.FetchResponseTopicPartition, error) {
	b.gate.RLock()
	defer b.gate.RUnlock()
	p, info := t.partition(rp.Partition), b.backend.PartitionInfo(t.name, rp.Partition)
	if p == nil || info == nil {
		return b.withoutRecords(nil, rp.Partition), nil
	}
	offset := rp.FetchOffset
	if offset >= p.Start {
		offset = max(offset, info.LogStartOffset)
	}
	sp, err := b.read(t, rp.Partition, offset, size, isolation)
	sp.AbortedTransactions = slices.DeleteFunc(sp.AbortedTransactions, func(aborted kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return aborted.FirstOffset < p.compactedTo
	})
	return sp, err
}

// read returns about size bytes of a partition, and at least one batch if there is any.
func (b *Broker) read(t *topic, partition int32, offset int64, size int, isolation int8) (kmsg.FetchResponseTopicPartition, error) {
	rp := kmsg.NewFetchRequestTopicPartition()
	rp.Partition, rp.FetchOffset, rp.PartitionMaxBytes = partition, offset, int32(size)
	req := kmsg.NewPtrFetchRequest()
	req.MaxBytes, req.IsolationLevel = math.MaxInt32, isolation
	req.Topics = []kmsg.FetchRequestTopic{{TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{rp}}}
	resp, err := ask[*kmsg.FetchResponse](b.backend, req, 13)
	if err != nil {
		return kmsg.FetchResponseTopicPartition{}, err
	}
	return resp.Topics[0].Partitions[0], nil
}

// offsetForLeaderEpoch mends the answer for an epoch after which nothing was written. kfake gives
// none, or offset 0, and the consumer concludes that records were lost and starts again.
func (c *conn) offsetForLeaderEpoch(req *kmsg.OffsetForLeaderEpochRequest) (kmsg.Response, error) {
	resp, err := forward[*kmsg.OffsetForLeaderEpochResponse](c)
	if err != nil {
		return nil, err
	}
	type partitionKey struct {
		topic     string
		partition int32
	}
	asked := make(map[partitionKey]int32)
	for _, rt := range req.Topics {
		for _, rp := range rt.Partitions {
			asked[partitionKey{rt.Topic, rp.Partition}] = rp.LeaderEpoch
		}
	}
	for _, st := range resp.Topics {
		for i, sp := range st.Partitions {
			if sp.ErrorCode != 0 || sp.EndOffset > 0 {
				continue
			}
			epoch := asked[partitionKey{st.Topic, sp.Partition}]
			// One broker has one log, which is never cut back: whatever a client has read is in it.
			if info := c.backend.PartitionInfo(st.Topic, sp.Partition); info != nil && epoch >= 0 && epoch <= info.Epoch {
				st.Partitions[i].LeaderEpoch, st.Partitions[i].EndOffset = epoch, info.HighWatermark
			}
		}
	}
	return resp, nil
}
