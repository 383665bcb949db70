package broker

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

// kfake saves share groups and group configs only at a clean stop. After a crash a share group
// would start again at the latest offset, and skip records. So the journal notes both.

// relayShare passes on a request that may move the start offsets of share groups, and notes where they are then.
func (c *conn) relayShare(groups ...string) (kmsg.Response, error) {
	resp, err := c.relayChanged()
	if err != nil || c.store == nil {
		return resp, err
	}
	c.notingGroups.Lock()
	defer c.notingGroups.Unlock()
	for _, group := range groups {
		starts, err := c.shareStarts(group)
		if err == nil {
			err = c.check(c.store.ChangeGroup(group, func(g *disk.Group) { g.Starts = starts }))
		}
		if err != nil {
			return nil, err
		}
	}
	return resp, nil
}

// shareStarts returns, in a fixed order, the first offset of each partition that a share group has not finished with.
func (b *Broker) shareStarts(group string) (starts []disk.ShareStart, err error) {
	req := &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: group}}}
	resp, err := ask[*kmsg.DescribeShareGroupOffsetsResponse](b.backend, req, 0)
	if err != nil {
		return nil, err
	}
	for _, st := range resp.Groups[0].Topics {
		for _, sp := range st.Partitions {
			if sp.StartOffset >= 0 {
				starts = append(starts, disk.ShareStart{Topic: st.TopicID, Partition: sp.Partition, Offset: sp.StartOffset})
			}
		}
	}
	slices.SortFunc(starts, func(a, b disk.ShareStart) int {
		return cmp.Or(slices.Compare(a.Topic[:], b.Topic[:]), cmp.Compare(a.Partition, b.Partition))
	})
	return starts, nil
}

// noteGroupConfigs notes edits that kfake has accepted. notingGroups is held.
func (b *Broker) noteGroupConfigs(group string, edits []configEdit) {
	b.check(b.store.ChangeGroup(group, func(g *disk.Group) {
		for _, edit := range edits {
			if delete(g.Configs, edit.Name); edit.Op == kmsg.IncrementalAlterConfigOpSet && edit.Value != nil {
				g.Configs[edit.Name] = *edit.Value
			}
		}
	}))
}

// restoreGroups gives kfake what the journal has of groups. What a clean stop saved is more exact, and stays.
func (b *Broker) restoreGroups() error {
	for name, group := range b.store.Groups() {
		if len(group.Configs) > 0 {
			b.backend.SetGroupConfigs(name, group.Configs)
		}
		saved, err := b.shareStarts(name)
		if err != nil {
			return err
		}
		req := &kmsg.AlterShareGroupOffsetsRequest{GroupID: name}
		for _, start := range group.Starts {
			if t, deleted := b.topics.find("", start.Topic); deleted == nil {
				partition := kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: start.Partition, StartOffset: start.Offset}
				req.Topics = append(req.Topics, kmsg.AlterShareGroupOffsetsRequestTopic{Topic: t.name, Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{partition}})
			}
		}
		if len(saved) == 0 && len(req.Topics) > 0 {
			if _, err := ask[*kmsg.AlterShareGroupOffsetsResponse](b.backend, req, 0); err != nil {
				return err
			}
		}
	}
	return nil
}
