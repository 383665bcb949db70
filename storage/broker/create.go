package broker

import (
	"runtime"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/lists"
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
	var batch creations
	c := &creation{name: name, partitions: 1}
	c.why = b.planTopic(&batch, c, given)
	b.createAll(batch)
	return c.created, c.why
}

// creations is topics that are made together, since kfake rewrites its list of all topics for each request.
type creations struct {
	topics     []*creation
	partitions int // in all of them
}

type creation struct {
	name       string
	partitions int32
	settings   *settings

	// The outcome is one of these.
	created *topic
	why     *refusal
}

// planTopic adds a topic to a batch, unless it must be refused. It needs the gate locked, as createAll does.
func (b *Broker) planTopic(batch *creations, c *creation, given map[string]string) (why *refusal) {
	name, partitions := c.name, c.partitions
	if why := checkTopicName(name); why != nil {
		return why
	}
	if _, unknown := b.topics.named(name); unknown == nil {
		return refuse(kerr.TopicAlreadyExists, "Topic '%s' already exists.", name)
	}
	if partitions < 1 {
		return refuse(kerr.InvalidPartitions, "a topic needs at least one partition")
	}
	if why := b.checkRoom(partitions, batch.partitions+int(partitions)); why != nil {
		return why
	}
	if b.store != nil && runtime.GOOS != "linux" {
		// Their file systems ignore case by default, so both topics would write to one folder.
		existing := lists.Map(b.topics.all(), func(t *topic) string { return t.name })
		for _, other := range append(existing, lists.Map(batch.topics, func(other *creation) string { return other.name })...) {
			if strings.EqualFold(other, name) {
				return refuse(kerr.InvalidTopicException, "topic %s differs from %s only in case, which this system's file names cannot: choose another name", name, other)
			}
		}
	}
	if c.settings, why = newSettings(given); why == nil {
		batch.topics = append(batch.topics, c)
		batch.partitions += int(partitions)
	}
	return why
}

func (b *Broker) checkRoom(total int32, added int) *refusal {
	if total > maxTopicPartitions {
		return refuse(kerr.InvalidPartitions, "a topic may have at most %d partitions", maxTopicPartitions)
	}
	if b.topics.partitions+added > b.limits.partitions {
		return refuse(kerr.PolicyViolation, "the broker has %d partitions, and holds at most %d: delete topics that are not needed", b.topics.partitions, b.limits.partitions)
	}
	return nil
}

// createAll gives each topic of a batch its outcome.
func (b *Broker) createAll(batch creations) {
	if len(batch.topics) == 0 {
		return
	}
	req := kmsg.NewPtrCreateTopicsRequest()
	for _, c := range batch.topics {
		rt := kmsg.CreateTopicsRequestTopic{Topic: c.name, NumPartitions: c.partitions, ReplicationFactor: 1}
		for name, value := range b.storedConfigs(c.name, c.settings) {
			rt.Configs = append(rt.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: name, Value: &value})
		}
		req.Topics = append(req.Topics, rt)
	}
	resp, err := ask[*kmsg.CreateTopicsResponse](b.backend, req, 7)
	for i, c := range batch.topics {
		switch {
		case err != nil:
			c.why = refuseWith(err)
		case resp.Topics[i].ErrorCode == kerr.InvalidTopicException.Code:
			c.why = refuse(kerr.InvalidTopicException, "topic %s collides with one that has '.' for '_', or '_' for '.': choose another name", c.name)
		case resp.Topics[i].ErrorCode != 0:
			c.why = refuseWith(kerr.ErrorForCode(resp.Topics[i].ErrorCode))
		default:
			c.created = b.track(c.name, resp.Topics[i].TopicID, int(c.partitions), c.settings)
		}
	}
}

func (b *Broker) createTopics(req *kmsg.CreateTopicsRequest) kmsg.Response {
	b.gate.Lock()
	defer b.gate.Unlock()
	mentions := make(map[string]int)
	for _, rt := range req.Topics {
		mentions[rt.Topic]++
	}
	resp := req.ResponseKind().(*kmsg.CreateTopicsResponse)
	var batch creations
	var asked []*creation
	for _, rt := range distinct(req.Topics, func(rt kmsg.CreateTopicsRequestTopic) string { return rt.Topic }) {
		c := &creation{name: rt.Topic, why: refuse(kerr.InvalidRequest, "the request names the topic twice")}
		if mentions[rt.Topic] == 1 {
			c.why = b.planRequested(&batch, c, rt)
		}
		asked = append(asked, c)
	}
	if !req.ValidateOnly {
		b.createAll(batch)
	}
	resp.Topics = lists.Map(asked, (*creation).answer)
	return resp
}

func (b *Broker) planRequested(batch *creations, c *creation, rt kmsg.CreateTopicsRequestTopic) (why *refusal) {
	if c.partitions, why = requestedPartitions(rt); why != nil {
		return why
	}
	given := make(map[string]string, len(rt.Configs))
	for _, config := range rt.Configs {
		if config.Value == nil {
			return refuse(kerr.InvalidConfig, "topic config %s has no value", config.Name)
		}
		given[config.Name] = *config.Value
	}
	return b.planTopic(batch, c, given)
}

func (c *creation) answer() kmsg.CreateTopicsResponseTopic {
	st := kmsg.NewCreateTopicsResponseTopic()
	st.Topic = c.name
	if st.ErrorCode, st.ErrorMessage = c.why.wire(); c.why != nil {
		return st
	}
	if c.created != nil {
		st.TopicID = c.created.id
	}
	st.NumPartitions, st.ReplicationFactor = c.partitions, 1
	for _, config := range c.settings.describe() {
		st.Configs = append(st.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: config.Name, Value: config.Value, Source: int8(config.Source)})
	}
	return st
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
