package broker

import (
	"cmp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// joinGroup keeps from kfake the lists of protocols at which it panics: empty, or with a name twice.
func (c *conn) joinGroup(req *kmsg.JoinGroupRequest) (kmsg.Response, error) {
	if len(req.Protocols) == 0 {
		resp := req.ResponseKind().(*kmsg.JoinGroupResponse)
		resp.ErrorCode = kerr.InconsistentGroupProtocol.Code
		return resp, nil
	}
	req.Protocols = distinct(req.Protocols, func(p kmsg.JoinGroupRequestProtocol) string { return p.Name })
	return c.relayChanged()
}

// askToRejoin gives Kafka's answer to a member whose group is gone, as after a restart. kfake's is fatal to clients.
func askToRejoin(code *int16) {
	if *code == kerr.GroupIDNotFound.Code {
		*code = kerr.UnknownMemberID.Code
	}
}

// listGroups applies the filters itself, since Kafka ignores their case and kfake does not.
func (c *conn) listGroups(req *kmsg.ListGroupsRequest) (kmsg.Response, error) {
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(wanted string) bool { return strings.EqualFold(wanted, value) })
	}
	states, types := req.StatesFilter, req.TypesFilter
	req.StatesFilter, req.TypesFilter = nil, nil
	return mended(c, func(resp *kmsg.ListGroupsResponse) {
		resp.Groups = slices.DeleteFunc(resp.Groups, func(g kmsg.ListGroupsResponseGroup) bool {
			return !passes(states, g.GroupState) || !passes(types, g.GroupType)
		})
		slices.SortFunc(resp.Groups, func(a, b kmsg.ListGroupsResponseGroup) int { return cmp.Compare(a.Group, b.Group) })
	})
}

func (c *conn) describeGroups(req *kmsg.DescribeGroupsRequest) (kmsg.Response, error) {
	req.Groups = distinct(req.Groups, func(group string) string { return group })
	return c.relayChanged()
}

// nameAssignedTopics adds the names that Kafka gives beside the ids, and kfake leaves empty.
func (b *Broker) nameAssignedTopics(resp *kmsg.ConsumerGroupDescribeResponse) {
	for _, group := range resp.Groups {
		for _, member := range group.Members {
			for _, assigned := range [][]kmsg.AssignmentTopicPartition{member.Assignment.TopicPartitions, member.TargetAssignment.TopicPartitions} {
				for i := range assigned {
					if t, unknown := b.topics.find("", assigned[i].TopicID); unknown == nil {
						assigned[i].Topic = t.name
					}
				}
			}
		}
	}
}

// deleteGroups deletes a group's offsets first. kfake saves that, but not the deletion of
// a group, and a group without offsets is dropped at the next start.
func (c *conn) deleteGroups(req *kmsg.DeleteGroupsRequest) (kmsg.Response, error) {
	for _, group := range req.Groups {
		info := c.backend.GroupInfo(group)
		if info == nil || len(info.Members) > 0 || len(info.Commits) == 0 {
			continue
		}
		offsets := &kmsg.OffsetDeleteRequest{Group: group}
		for topic, partitions := range info.Commits {
			rt := kmsg.OffsetDeleteRequestTopic{Topic: topic}
			for partition := range partitions {
				rt.Partitions = append(rt.Partitions, kmsg.OffsetDeleteRequestTopicPartition{Partition: partition})
			}
			offsets.Topics = append(offsets.Topics, rt)
		}
		if _, err := c.offsetDelete(offsets); err != nil {
			return nil, err
		}
	}
	return c.relayShare(req.Groups...)
}
