package broker

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// produce passes on the batches that admit accepts, and answers for the others itself.
func (c *conn) produce(req *kmsg.ProduceRequest) (kmsg.Response, error) {
	now := time.Now().UnixMilli()
	// kfake must answer even when the client wants no reply: the link carries one request at a time.
	silent := req.Acks == 0
	changed := silent
	if silent {
		req.Acks = 1
	}
	var refused []kmsg.ProduceResponseTopic
	var stamped []*topic
	written := make([]*topic, 0, 4)
	var transactional batch.Batch // one of the batches that belong to a transaction
	for i := range req.Topics {
		rt := &req.Topics[i]
		t, unknown := c.topics.find(rt.Topic, rt.TopicID)
		if unknown == nil && t.name == offsetsTopic {
			unknown = refuse(kerr.InvalidTopicException, "only the broker writes to %s", offsetsTopic)
		}
		var s *settings
		if unknown == nil {
			written = append(written, t)
			if s = t.settings.Load(); s.logAppendTime {
				stamped = append(stamped, t)
			}
		}
		kept, dropped := rt.Partitions[:0], []kmsg.ProduceResponseTopicPartition(nil)
		for _, rp := range rt.Partitions {
			why := unknown
			if why == nil {
				a := admission{Broker: c.Broker, topic: t, settings: s, now: now}
				if rp.Records, why = a.admit(rp.Records); why != nil {
					c.refusals.Warn("refused a batch", "topic", t.name, "partition", rp.Partition, "client", c.remote, "error", why.code.Message, "reason", why.message)
				}
				changed = changed || a.rebuilt
			}
			if why == nil {
				if kept = append(kept, rp); batch.Batch(rp.Records).Is(batch.Transactional) {
					transactional = rp.Records
					t.transactional.Store(true)
				}
				continue
			}
			sp := kmsg.NewProduceResponseTopicPartition()
			sp.Partition, sp.BaseOffset = rp.Partition, -1
			sp.ErrorCode, sp.ErrorMessage = why.wire()
			dropped = append(dropped, sp)
		}
		if rt.Partitions = kept; dropped != nil {
			refused = append(refused, kmsg.ProduceResponseTopic{Topic: rt.Topic, TopicID: rt.TopicID, Partitions: dropped})
		}
	}

	frame := c.current.frame
	if changed || refused != nil {
		frame = c.current.encode()
	}
	c.gate.RLock()
	for _, t := range written {
		t.written.Store(true)
	}
	frame, err := c.roundTrip(frame)
	c.gate.RUnlock()
	if err == nil && !silent && refused == nil && stamped == nil && transactional == nil {
		return encoded{frame: frame}, nil
	}
	resp, err := decodeReply[*kmsg.ProduceResponse](req, frame, err)
	if err != nil {
		return nil, err
	}
	if transactional != nil {
		c.transactions.noteFenced(transactional, resp)
	}
	for _, st := range resp.Topics {
		if slices.ContainsFunc(stamped, func(t *topic) bool { return t.name == st.Topic || t.id == st.TopicID }) {
			for i := range st.Partitions {
				st.Partitions[i].LogAppendTime = now
			}
		}
	}
	addRefused(resp, refused)
	if silent {
		return nil, firstProduceError(resp)
	}
	return resp, nil
}

// addRefused keeps to one entry for each topic, which some clients rely on.
func addRefused(resp *kmsg.ProduceResponse, refused []kmsg.ProduceResponseTopic) {
	answered := len(resp.Topics)
	for _, rt := range refused {
		i := slices.IndexFunc(resp.Topics[:answered], func(st kmsg.ProduceResponseTopic) bool { return st.Topic == rt.Topic && st.TopicID == rt.TopicID })
		if i < 0 {
			resp.Topics = append(resp.Topics, rt)
		} else {
			resp.Topics[i].Partitions = append(resp.Topics[i].Partitions, rt.Partitions...)
		}
	}
}

// firstProduceError ends the connection: as in Kafka, that is all the news a producer with acks=0 gets.
func firstProduceError(resp *kmsg.ProduceResponse) error {
	for _, st := range resp.Topics {
		for _, sp := range st.Partitions {
			if err := kerr.ErrorForCode(sp.ErrorCode); err != nil {
				return fmt.Errorf("a batch sent with acks=0 was refused: %w", err)
			}
		}
	}
	return nil
}
