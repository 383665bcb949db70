package broker

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// metadata creates the topics that a client names, if it allows that. kfake would not save them.
func (c *conn) metadata(req *kmsg.MetadataRequest) (kmsg.Response, error) {
	if req.Version == 0 && len(req.Topics) == 0 {
		// In version 0 an empty list means every topic.
		for _, t := range c.topics.all() {
			req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &t.name})
		}
	}
	refused := make(map[string]*refusal)
	for _, rt := range req.Topics {
		if rt.Topic == nil || rt.TopicID != noID {
			continue
		}
		name := *rt.Topic
		why := checkTopicName(name)
		if why == nil && (req.AllowAutoTopicCreation || req.Version < 4 || name == offsetsTopic) {
			if _, why = c.ensureTopic(name); why != nil {
				c.refusals.Warn("did not create a topic", "topic", name, "client", c.remote, "reason", why.message)
			}
		}
		if why != nil {
			refused[name] = why
		}
	}
	return mended(c, func(resp *kmsg.MetadataResponse) {
		for i, broker := range resp.Brokers {
			resp.Brokers[i] = kmsg.MetadataResponseBroker{NodeID: broker.NodeID, Host: c.endpoint.host, Port: c.endpoint.port}
		}
		for i, st := range resp.Topics {
			if why := refused[orEmpty(st.Topic)]; why != nil && st.TopicID == noID {
				resp.Topics[i].ErrorCode = why.code.Code
			}
			// kfake's order is random, and some clients pick a key's partition by position.
			slices.SortFunc(st.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
		}
		if req.Topics == nil {
			slices.SortFunc(resp.Topics, func(a, b kmsg.MetadataResponseTopic) int { return cmp.Compare(orEmpty(a.Topic), orEmpty(b.Topic)) })
		}
	})
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func (c *conn) advertiseCoordinator(resp *kmsg.FindCoordinatorResponse) {
	resp.Host, resp.Port = c.endpoint.host, c.endpoint.port
	for i := range resp.Coordinators {
		resp.Coordinators[i].Host, resp.Coordinators[i].Port = c.endpoint.host, c.endpoint.port
	}
}

func (c *conn) advertiseCluster(resp *kmsg.DescribeClusterResponse) {
	for i, broker := range resp.Brokers {
		resp.Brokers[i] = kmsg.DescribeClusterResponseBroker{NodeID: broker.NodeID, Host: c.endpoint.host, Port: c.endpoint.port}
	}
}

// fillLeaderLists replaces null lists, at which Java's admin client throws.
func fillLeaderLists(resp *kmsg.DescribeTopicPartitionsResponse) {
	for _, st := range resp.Topics {
		for i := range st.Partitions {
			st.Partitions[i].EligibleLeaderReplicas, st.Partitions[i].LastKnownELR = []int32{}, []int32{}
		}
	}
}

// electLeaders has nobody else to elect. kfake would raise the leader epoch without saving it,
// and after a crash clients would take the broker's metadata for stale.
func (b *Broker) electLeaders(req *kmsg.ElectLeadersRequest) kmsg.Response {
	b.gate.RLock()
	defer b.gate.RUnlock()
	resp := req.ResponseKind().(*kmsg.ElectLeadersResponse)
	for _, rt := range req.Topics {
		st := kmsg.ElectLeadersResponseTopic{Topic: rt.Topic}
		for _, partition := range rt.Partitions {
			code := kerr.ElectionNotNeeded
			if t, unknown := b.topics.named(rt.Topic); unknown != nil || t.partition(partition) == nil {
				code = kerr.UnknownTopicOrPartition
			}
			st.Partitions = append(st.Partitions, kmsg.ElectLeadersResponseTopicPartition{Partition: partition, ErrorCode: code.Code})
		}
		resp.Topics = append(resp.Topics, st)
	}
	return resp
}
