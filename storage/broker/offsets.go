package broker

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

// offsetsTopic shows each commit as Kafka stores it. It is there to be read: kfake keeps the offsets that count.
const offsetsTopic = "__consumer_offsets"

func offsetsTopicConfigs() map[string]string {
	return map[string]string{cleanupPolicy: "compact", "segment.bytes": "4194304"}
}

// commits holds the offsets of a request until the reply says which were accepted.
type commits struct {
	topics   *topicTable
	asked    map[commitKey]disk.Offset
	accepted []disk.Offset
}

type commitKey struct {
	topic     *topic
	partition int32
}

func (cs *commits) ask(name string, id topicID, offset disk.Offset) {
	if t, unknown := cs.topics.find(name, id); unknown == nil {
		if cs.asked == nil {
			cs.asked = make(map[commitKey]disk.Offset)
		}
		offset.Topic = t.name
		cs.asked[commitKey{t, offset.Partition}] = offset
	}
}

func (cs *commits) answer(name string, id topicID, partition int32, code int16) {
	t, _ := cs.topics.find(name, id)
	if offset, ok := cs.asked[commitKey{t, partition}]; ok && code == 0 {
		cs.accepted = append(cs.accepted, offset)
	}
}

func (c *conn) offsetCommit(req *kmsg.OffsetCommitRequest) (kmsg.Response, error) {
	cs := commits{topics: &c.topics}
	for _, rt := range req.Topics {
		for _, rp := range rt.Partitions {
			cs.ask(rt.Topic, rt.TopicID, disk.Offset{Group: req.Group, Partition: rp.Partition, Offset: rp.Offset, LeaderEpoch: rp.LeaderEpoch, Metadata: rp.Metadata})
		}
	}
	return mended(c, func(resp *kmsg.OffsetCommitResponse) {
		for _, st := range resp.Topics {
			for _, sp := range st.Partitions {
				cs.answer(st.Topic, st.TopicID, sp.Partition, sp.ErrorCode)
			}
		}
		c.showOffsets(cs.accepted, false)
	})
}

func (b *Broker) offsetDelete(req *kmsg.OffsetDeleteRequest) (kmsg.Response, error) {
	resp, err := ask[*kmsg.OffsetDeleteResponse](b.backend, req, req.Version)
	if err != nil {
		return nil, err
	}
	var deleted []disk.Offset
	for _, st := range resp.Topics {
		for _, sp := range st.Partitions {
			if _, unknown := b.topics.named(st.Topic); unknown == nil && sp.ErrorCode == 0 {
				deleted = append(deleted, disk.Offset{Group: req.Group, Topic: st.Topic, Partition: sp.Partition})
			}
		}
	}
	b.showOffsets(deleted, true)
	return resp, nil
}

// showOffsets appends commits, or their tombstones, to the offsets topic.
func (b *Broker) showOffsets(offsets []disk.Offset, deleted bool) {
	// Each key repeats the group's name, so a long one would multiply a request's size.
	const maxShownGroup = 1000
	now := time.Now().UnixMilli()
	var records []batch.Record
	for _, o := range offsets {
		if len(o.Group) > maxShownGroup {
			continue
		}
		key := kmsg.OffsetCommitKey{Version: 1, Group: o.Group, Topic: o.Topic, Partition: o.Partition}
		value := kmsg.OffsetCommitValue{Version: 3, Offset: o.Offset, LeaderEpoch: o.LeaderEpoch, Metadata: orEmpty(o.Metadata), CommitTimestamp: now}
		record := batch.Record{Key: key.AppendTo(nil)}
		if !deleted {
			record.Value = value.AppendTo(nil)
		}
		records = append(records, record)
	}
	if len(records) == 0 {
		return
	}
	t, why := b.ensureTopic(offsetsTopic)
	if why != nil {
		b.refusals.Warn("commits are not shown in "+offsetsTopic, "reason", why.message)
		return
	}
	data := batch.Build(kmsg.RecordBatch{FirstTimestamp: now, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1}, records...)
	req := &kmsg.ProduceRequest{Acks: 1, Topics: []kmsg.ProduceRequestTopic{{Topic: offsetsTopic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: data}}}}}
	b.gate.RLock()
	defer b.gate.RUnlock()
	t.written.Store(true)
	ask[*kmsg.ProduceResponse](b.backend, req, 9) // it fails only once the broker has stopped
}

// offsetFetch mends the answer for a group that has never committed: Kafka says that it has no offsets, not that it is unknown.
func (c *conn) offsetFetch(req *kmsg.OffsetFetchRequest) (kmsg.Response, error) {
	req.Groups = distinct(req.Groups, func(g kmsg.OffsetFetchRequestGroup) string { return g.Group })
	return mended(c, func(resp *kmsg.OffsetFetchResponse) {
		if resp.ErrorCode == kerr.GroupIDNotFound.Code {
			resp.ErrorCode = 0
			for _, rt := range req.Topics {
				st := kmsg.OffsetFetchResponseTopic{Topic: rt.Topic}
				for _, partition := range rt.Partitions {
					st.Partitions = append(st.Partitions, kmsg.OffsetFetchResponseTopicPartition{Partition: partition, Offset: -1, LeaderEpoch: -1, Metadata: new("")})
				}
				resp.Topics = append(resp.Topics, st)
			}
		}
		for i := range resp.Groups {
			group := &resp.Groups[i]
			if group.ErrorCode != kerr.GroupIDNotFound.Code {
				continue
			}
			group.ErrorCode = 0
			for _, rt := range req.Groups[i].Topics {
				st := kmsg.OffsetFetchResponseGroupTopic{Topic: rt.Topic, TopicID: rt.TopicID}
				for _, partition := range rt.Partitions {
					st.Partitions = append(st.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition{Partition: partition, Offset: -1, LeaderEpoch: -1, Metadata: new("")})
				}
				group.Topics = append(group.Topics, st)
			}
		}
	})
}
