package broker

import (
	"runtime"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const maxTopicName = 249

func checkTopicName(name string) *refusal {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || name == "." || name == ".." || len(name) > maxTopicName || strings.Trim(name, legal) != "" {
		return refuse(kerr.InvalidTopicException, "%.300q cannot name a topic: use 1 to %d ASCII letters, digits, '.', '_' and '-'", name, maxTopicName)
	}
	return nil
}

// ensureTopic creates a topic, with one partition, unless it exists.
func (b *Broker) ensureTopic(name string) (*topic, *refusal) {
	if t, unknown := b.topics.named(name); unknown == nil {
		return t, nil
	}
	b.gate.Lock()
	defer b.gate.Unlock()
	if t, unknown := b.topics.named(name); unknown == nil {
		return t, nil
	}
	var given map[string]string
	if name == offsetsTopic {
		given = offsetsTopicConfigs()
	}
	s, why := b.checkNewTopic(name, 1, given)
	if why != nil {
		return nil, why
	}
	return b.createTopic(name, 1, s)
}

// checkNewTopic needs the gate locked, as createTopic does.
func (b *Broker) checkNewTopic(name string, partitions int32, given map[string]string) (*settings, *refusal) {
	if why := checkTopicName(name); why != nil {
		return nil, why
	}
	if _, unknown := b.topics.named(name); unknown == nil {
		return nil, refuse(kerr.TopicAlreadyExists, "Topic '%s' already exists.", name)
	}
	if partitions < 1 {
		return nil, refuse(kerr.InvalidPartitions, "a topic needs at least one partition")
	}
	if why := b.checkRoom(partitions, partitions); why != nil {
		return nil, why
	}
	if b.store != nil && runtime.GOOS != "linux" {
		// Their file systems ignore case by default, so both topics would write to one folder.
		for _, t := range b.topics.all() {
			if strings.EqualFold(t.name, name) {
				return nil, refuse(kerr.InvalidTopicException, "topic %s differs from %s only in case, which this system's file names cannot: choose another name", name, t.name)
			}
		}
	}
	return newSettings(given)
}

func (b *Broker) checkRoom(total, added int32) *refusal {
	if total > maxTopicPartitions {
		return refuse(kerr.InvalidPartitions, "a topic may have at most %d partitions", maxTopicPartitions)
	}
	if b.topics.partitions+int(added) > b.limits.partitions {
		return refuse(kerr.PolicyViolation, "the broker has %d partitions, and holds at most %d: delete topics that are not needed", b.topics.partitions, b.limits.partitions)
	}
	return nil
}

func (b *Broker) createTopic(name string, partitions int32, s *settings) (*topic, *refusal) {
	err := b.backend.CreateTopic(name, partitions, b.storedConfigs(name, s))
	if err == kerr.InvalidTopicException {
		return nil, refuse(kerr.InvalidTopicException, "topic %s collides with one that has '.' for '_', or '_' for '.': choose another name", name)
	}
	if err != nil {
		return nil, refuseWith(err)
	}
	return b.track(name, b.backend.TopicInfo(name).TopicID, int(partitions), s), nil
}

func (b *Broker) createTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	b.gate.Lock()
	defer b.gate.Unlock()
	mentions := make(map[string]int)
	for _, rt := range req.Topics {
		mentions[rt.Topic]++
	}
	resp := req.ResponseKind().(*kmsg.CreateTopicsResponse)
	for _, rt := range distinct(req.Topics, func(rt kmsg.CreateTopicsRequestTopic) string { return rt.Topic }) {
		st := kmsg.NewCreateTopicsResponseTopic()
		st.Topic = rt.Topic
		why := refuse(kerr.InvalidRequest, "the request names the topic twice")
		if mentions[rt.Topic] == 1 {
			why = b.createRequested(rt, req.ValidateOnly, &st)
		}
		st.ErrorCode, st.ErrorMessage = why.wire()
		resp.Topics = append(resp.Topics, st)
	}
	return resp
}

func (b *Broker) createRequested(rt kmsg.CreateTopicsRequestTopic, validateOnly bool, st *kmsg.CreateTopicsResponseTopic) *refusal {
	partitions, why := requestedPartitions(rt)
	if why != nil {
		return why
	}
	given := make(map[string]string, len(rt.Configs))
	for _, config := range rt.Configs {
		if config.Value == nil {
			return refuse(kerr.InvalidConfig, "topic config %s has no value", config.Name)
		}
		given[config.Name] = *config.Value
	}
	s, why := b.checkNewTopic(rt.Topic, partitions, given)
	if why != nil {
		return why
	}
	if !validateOnly {
		t, why := b.createTopic(rt.Topic, partitions, s)
		if why != nil {
			return why
		}
		st.TopicID = t.id
	}
	st.NumPartitions, st.ReplicationFactor = partitions, 1
	for _, config := range s.describe() {
		st.Configs = append(st.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: config.Name, Value: config.Value, Source: int8(config.Source)})
	}
	return nil
}

// requestedPartitions accepts any number of replicas, so that scripts for a real cluster run. The topic gets one.
func requestedPartitions(rt kmsg.CreateTopicsRequestTopic) (int32, *refusal) {
	switch {
	case len(rt.ReplicaAssignment) > 0 && (rt.NumPartitions != -1 || rt.ReplicationFactor != -1):
		return 0, refuse(kerr.InvalidRequest, "give either a replica assignment or the numbers of partitions and replicas")
	case len(rt.ReplicaAssignment) > 0:
		count := len(rt.ReplicaAssignment)
		assigned := make([]bool, count)
		for _, a := range rt.ReplicaAssignment {
			if a.Partition < 0 || int(a.Partition) >= count || assigned[a.Partition] || len(a.Replicas) == 0 {
				return 0, refuse(kerr.InvalidReplicaAssignment, "assign replicas to each of the partitions 0 to %d once", count-1)
			}
			assigned[a.Partition] = true
		}
		return int32(count), nil
	case rt.ReplicationFactor == 0 || rt.ReplicationFactor < -1:
		return 0, refuse(kerr.InvalidReplicationFactor, "the replication factor must be at least 1, or -1 for the default")
	case rt.NumPartitions == -1:
		return 1, nil
	}
	return rt.NumPartitions, nil
}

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
	if why := b.checkRoom(rt.Count, rt.Count-has); why != nil || validateOnly {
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
	for _, rt := range req.Topics {
		st := kmsg.DeleteTopicsResponseTopic{Topic: rt.Topic, TopicID: rt.TopicID}
		t, why := b.topics.find(orEmpty(rt.Topic), rt.TopicID)
		if why == nil {
			if err := b.check(b.store.Deleting(t.id)); err != nil {
				return nil, err
			}
			st.Topic, st.TopicID = &t.name, t.id
			b.topics.remove(t)
			why = refuseWith(b.backend.DeleteTopic(t.name))
		}
		st.ErrorCode, st.ErrorMessage = why.wire()
		resp.Topics = append(resp.Topics, st)
	}
	return resp, nil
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
