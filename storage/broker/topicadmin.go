package broker

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (b *Broker) createPartitions(req *kmsg.CreatePartitionsRequest) kmsg.Response {
	b.gate.Lock()
	defer b.gate.Unlock()
	resp := req.ResponseKind().(*kmsg.CreatePartitionsResponse)
	for _, rt := range req.Topics {
		st := kmsg.CreatePartitionsResponseTopic{Topic: rt.Topic}
		st.ErrorCode, st.ErrorMessage = b.addPartitions(rt, req.ValidateOnly).wire()
		resp.Topics = append(resp.Topics, st)
	}
	return resp
}

func (b *Broker) addPartitions(rt kmsg.CreatePartitionsRequestTopic, validateOnly bool) *refusal {
	t, why := b.topics.named(rt.Topic)
	if why != nil {
		return why
	}
	has := int32(len(t.partitions))
	if rt.Count <= has {
		return refuse(kerr.InvalidPartitions, "topic %s has %d partitions, and can only get more", t.name, has)
	}
	if len(rt.Assignment) > 0 && len(rt.Assignment) != int(rt.Count-has) {
		return refuse(kerr.InvalidReplicaAssignment, "assign replicas to each of the %d new partitions", rt.Count-has)
	}
	if why := b.checkRoom(rt.Count, int(rt.Count-has)); why != nil || validateOnly {
		return why
	}
	req := &kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: t.name, Count: rt.Count}}}
	if _, err := ask[*kmsg.CreatePartitionsResponse](b.backend, req, 3); err != nil {
		return refuseWith(err)
	}
	b.grow(t, int(rt.Count))
	return nil
}

func (b *Broker) deleteTopics(req *kmsg.DeleteTopicsRequest) (kmsg.Response, error) {
	b.gate.Lock()
	defer b.gate.Unlock()
	for _, name := range req.TopicNames {
		req.Topics = append(req.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
	}
	resp := req.ResponseKind().(*kmsg.DeleteTopicsResponse)
	var ids []topicID
	var names []string
	for _, rt := range req.Topics {
		st := kmsg.DeleteTopicsResponseTopic{Topic: rt.Topic, TopicID: rt.TopicID}
		t, why := b.topics.find(orEmpty(rt.Topic), rt.TopicID)
		if why == nil {
			st.Topic, st.TopicID = &t.name, t.id
			ids, names = append(ids, t.id), append(names, t.name)
			b.topics.remove(t)
		}
		st.ErrorCode, st.ErrorMessage = why.wire()
		resp.Topics = append(resp.Topics, st)
	}
	if len(ids) == 0 {
		return resp, nil
	}
	if err := b.check(b.store.Deleting(ids...)); err != nil {
		return nil, err
	}
	// It could only refuse a topic that it does not have.
	_, err := ask[*kmsg.DeleteTopicsResponse](b.backend, &kmsg.DeleteTopicsRequest{TopicNames: names}, 5)
	return resp, cmp.Or(err, b.Err())
}

func (b *Broker) deleteRecords(req *kmsg.DeleteRecordsRequest) kmsg.Response {
	resp := req.ResponseKind().(*kmsg.DeleteRecordsResponse)
	for _, rt := range req.Topics {
		st := kmsg.DeleteRecordsResponseTopic{Topic: rt.Topic}
		t, unknown := b.topics.named(rt.Topic)
		for _, rp := range rt.Partitions {
			sp := kmsg.DeleteRecordsResponseTopicPartition{Partition: rp.Partition, LowWatermark: -1}
			switch {
			case unknown != nil:
				sp.ErrorCode = unknown.code.Code
			case !t.settings.Load().delete:
				sp.ErrorCode = kerr.PolicyViolation.Code
			default:
				var err error
				sp.LowWatermark, err = b.trim(t, rp.Partition, rp.Offset)
				sp.ErrorCode, _ = refuseWith(err).wire()
			}
			st.Partitions = append(st.Partitions, sp)
		}
		resp.Topics = append(resp.Topics, st)
	}
	return resp
}

// trim removes a partition's records before an offset, or all for -1, and returns its new start.
func (b *Broker) trim(t *topic, index int32, offset int64) (int64, error) {
	b.gate.Lock()
	defer b.gate.Unlock()
	p := t.partition(index)
	if p == nil {
		return -1, kerr.UnknownTopicOrPartition
	}
	info := b.backend.PartitionInfo(t.name, index)
	if offset == -1 {
		offset = info.HighWatermark
	}
	if offset < 0 || offset > info.HighWatermark {
		return -1, kerr.OffsetOutOfRange
	}
	if offset > p.Start {
		// The note goes first: once the last segment is removed, nothing else says where offsets go on.
		p.Start = offset
		if err := b.check(b.store.SetBounds(t.id, index, p.Bounds)); err != nil {
			return -1, err
		}
	}
	if offset <= info.LogStartOffset {
		return info.LogStartOffset, nil
	}
	return offset, b.backend.DeleteRecords(t.name, index, offset)
}
