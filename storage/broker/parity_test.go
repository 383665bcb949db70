package broker

import (
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// TestSameAsApacheKafka plays one scenario on both, and compares what clients saw.
func TestSameAsApacheKafka(t *testing.T) {
	kafka := testenv.Kafka(t)
	for name, part := range map[string]func(*scenario){
		"topics": (*scenario).topics, "configs": (*scenario).configs, "records": (*scenario).records, "offsets": (*scenario).offsets,
		"rebalances": (*scenario).rebalances, "transactions": (*scenario).transactions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := play(connect(t, kafka), part)
			for where, r := range map[string]running{"memory": start(t, Config{}), "disk": startOnDisk(t)} {
				if diff := cmp.Diff(want, play(r.cluster, part)); diff != "" {
					t.Errorf("-Kafka +brooklet in %s:\n%s", where, diff)
				}
			}
			t.Log(len(want), "observations")
		})
	}
}

type scenario struct {
	*cluster
	prefix string
	seen   []string
}

func play(c *cluster, part func(*scenario)) []string {
	s := &scenario{cluster: c, prefix: "parity-" + rand.Text()[:8] + "-"}
	part(s)
	listed, err := s.admin.ListTopics(s.within)
	must(s.t, err)
	_, err = s.admin.DeleteTopics(s.within, slices.DeleteFunc(listed.Names(), func(name string) bool { return !strings.HasPrefix(name, s.prefix) })...)
	must(s.t, err)
	return s.seen
}

// see notes an observation. Of an error only the code counts, since the words are each broker's own.
func (s *scenario) see(what string, values ...any) {
	for i, value := range values {
		if err, ok := value.(error); ok {
			if code, ok := errors.AsType[*kerr.Error](err); ok {
				values[i] = code.Message
			}
		}
	}
	s.seen = append(s.seen, strings.ReplaceAll(what+": "+fmt.Sprintln(values...), s.prefix, ""))
}

// until waits for what Kafka does only after it has answered.
func (s *scenario) until(holds func() bool) {
	s.t.Helper()
	for !holds() {
		must(s.t, s.within.Err())
	}
}

func (s *scenario) topic(name string, partitions int32, configs ...string) string {
	name = s.prefix + name
	s.create(name, partitions, configs...)
	w := dial(s.t, s.addr)
	s.until(func() bool {
		return call[*kmsg.FetchResponse](w, fetchRequest(name, partitions, 1), 12).Topics[0].Partitions[partitions-1].ErrorCode == 0
	})
	return name
}

func (s *scenario) topics() {
	t := s.topic("a.b", 2)
	for _, name := range []string{"", ".", "..", "a b", "../x", "é", strings.Repeat("x", 250), t, s.prefix + "a_b"} {
		s.see("create "+name, s.tryCreate(name, 1))
	}
	for _, size := range [][2]int16{{0, 1}, {-2, 1}, {1, 0}, {1, -2}, {-1, -1}} {
		checked, err := s.admin.ValidateCreateTopics(s.within, int32(size[0]), size[1], nil, s.prefix+"sized")
		must(s.t, err)
		s.see(fmt.Sprint("partitions and replicas ", size), checked.Error(), checked[s.prefix+"sized"].NumPartitions)
	}
	for _, count := range []int{1, 2, 3} {
		grown, err := s.admin.UpdatePartitions(s.within, count, t, s.prefix+"sized")
		must(s.t, err)
		s.see(fmt.Sprint("grow to ", count), grown[t].Err, grown[s.prefix+"sized"].Err)
	}
	elected, err := s.admin.ElectLeaders(s.within, kadm.ElectPreferredReplica, kadm.TopicsSet{t: {0: {}}})
	must(s.t, err)
	s.see("elect", elected[t][0].Err)
	_, err = s.admin.DeleteTopic(s.within, s.prefix+"sized")
	s.see("delete an unknown topic", err)
	w := dial(s.t, s.addr)
	s.see("ACLs", codeName(call[*kmsg.DescribeACLsResponse](w, &kmsg.DescribeACLsRequest{ResourceType: 1, ResourcePatternType: 1, Operation: 1, PermissionType: 1}, 3).ErrorCode))
}

func (s *scenario) configs() {
	for _, config := range []string{
		"retention.ms=abc", "retention.ms=-2", "retention.ms= 5 ", "max.message.bytes=1MB", "max.message.bytes=3000000000", "retention=5", "cleanup.policy=shred",
		"cleanup.policy=compact, delete", "cleanup.policy=Compact", "cleanup.policy=", "compression.type=none", "message.timestamp.type=logappendtime",
		"segment.bytes=1000", "segment.ms=0", "min.cleanable.dirty.ratio=2", "min.insync.replicas=0", "preallocate=TRUE", "preallocate=1",
	} {
		s.see(config, s.tryCreate(s.prefix+rand.Text(), 1, config))
	}
	t := s.topic("t", 1, "retention.ms=5000")
	describe := func() kadm.ResourceConfig {
		described, err := s.admin.DescribeTopicConfigs(s.within, t)
		must(s.t, err)
		return described[0]
	}
	for _, config := range describe().Configs {
		// The first is unlimited here and an hour in Kafka; .ci/kafka changes the second.
		if config.Key != "message.timestamp.after.max.ms" && config.Key != "file.delete.delay.ms" {
			s.see(config.Key, config.MaybeValue(), config.Source == kmsg.ConfigSourceDynamicTopicConfig)
		}
	}
	slices.Sort(s.seen)
	for _, change := range []kadm.AlterConfig{
		{Op: kadm.SetConfig, Name: "retention.ms", Value: new("soon")},
		{Op: kadm.AppendConfig, Name: "retention.ms", Value: new("1")},
		{Op: kadm.DeleteConfig, Name: "retention.ms"},
		{Op: kadm.AppendConfig, Name: cleanupPolicy, Value: new("compact")},
	} {
		altered, err := s.admin.AlterTopicConfigs(s.within, []kadm.AlterConfig{change}, t, s.prefix+"unknown")
		must(s.t, err)
		answer, _ := altered.On(t, nil)
		s.see(fmt.Sprint("alter ", change.Op, change.Name), answer.Err)
	}
	s.until(func() bool { return configValue(describe(), cleanupPolicy) != "delete" })
	s.see("altered", configValue(describe(), cleanupPolicy), configValue(describe(), "retention.ms"))
}

func (s *scenario) records() {
	t, w := s.topic("t", 1), dial(s.t, s.addr)
	for _, bad := range badBatches() {
		s.see(bad.name, codeName(w.produce(t, bad.data).ErrorCode))
	}
	one := batchOf(plainHeader(), "keyless")
	table := s.topic("table", 1, "cleanup.policy=compact")
	s.see("no key", codeName(w.produce(table, one).ErrorCode))
	s.see("unknown topic", codeName(w.produce(s.prefix+"unknown", one).ErrorCode))
	s.commit(s.prefix+"g", t, 0)
	s.see("internal topic", codeName(w.produce(offsetsTopic, batchOf(plainHeader(), "k=v")).ErrorCode))
	s.see("too old", codeName(w.produce(s.topic("recent", 1, "message.timestamp.before.max.ms=1000"), batchOf(kmsg.RecordBatch{FirstTimestamp: 5, ProducerID: -1}, "a")).ErrorCode))
	stamped := s.topic("stamped", 1, "message.timestamp.type=LogAppendTime")
	s.putAt(time.UnixMilli(5), stamped, "a")
	first := s.readFrom(stamped, 0)[0]
	s.see("LogAppendTime", first.Attrs.TimestampType(), time.Since(first.Timestamp) < time.Hour)

	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		r := record(t, "k="+strings.Repeat("v", 200))
		r.Timestamp, r.Headers = time.UnixMilli(int64(100*(i+1))), []kgo.RecordHeader{{Key: "h"}, {Key: "h", Value: []byte{}}}
		must(s.t, s.newClient(kgo.ProducerBatchCompression(codec)).ProduceSync(s.within, r).FirstErr())
	}
	for _, r := range s.readFrom(t, 0) {
		s.see("record", r.Offset, r.Timestamp.UnixMilli(), r.Attrs.CompressionType(), len(r.Value), fmt.Sprintf("%#v", r.Headers))
	}
	for _, at := range []int64{0, 250, 500, 501} {
		found, err := s.admin.ListOffsetsAfterMilli(s.within, at, t)
		must(s.t, err)
		s.see(fmt.Sprint("offset at ", at), found[t][0].Offset, found[t][0].Timestamp)
	}
	for _, before := range []int64{2, 1, 9, -5} {
		err := s.deleteBefore(t, before)
		start, end := s.bounds(t)
		s.see(fmt.Sprint("delete before ", before), err, start, end)
	}
	s.see("delete from a table", s.deleteBefore(table, 0))
	fetched := make(map[int32]string)
	for _, sp := range call[*kmsg.FetchResponse](w, fetchRequest(t, 2, 1000), 12).Topics[0].Partitions {
		fetched[sp.Partition] = codeName(sp.ErrorCode)
	}
	s.see("fetch of deleted records and of an unknown partition", fetched)

	header, sequenced := plainHeader(), s.topic("sequenced", 1)
	header.ProducerID = call[*kmsg.InitProducerIDResponse](w, kmsg.NewPtrInitProducerIDRequest(), 4).ProducerID
	for _, step := range [][2]int16{{0, 0}, {0, 1}, {0, 0}, {0, 5}, {1, 3}, {1, 0}, {0, 2}} {
		header.ProducerEpoch, header.FirstSequence = step[0], int32(step[1])
		got := w.produce(sequenced, batchOf(header, "a"))
		s.see(fmt.Sprint("epoch and sequence ", step), codeName(got.ErrorCode), max(got.BaseOffset, 0))
	}
}

func (s *scenario) offsets() {
	t, group := s.topic("t", 1), s.prefix+"g"
	s.see("never committed", s.committed(group, t))
	w := dial(s.t, s.addr)
	old := call[*kmsg.OffsetFetchResponse](w, &kmsg.OffsetFetchRequest{Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: t, Partitions: []int32{0}}}}, 5)
	s.see("never committed, old version", codeName(old.ErrorCode), old.Topics[0].Partitions[0].Offset)
	_, err := s.admin.DeleteGroup(s.within, group)
	s.see("delete an unknown group", err)
	s.see("commit to an unknown topic", codeName(call[*kmsg.OffsetCommitResponse](w, &kmsg.OffsetCommitRequest{Group: group, Generation: -1,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: s.prefix + "unknown", Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1)}}}, 8).Topics[0].Partitions[0].ErrorCode))
	s.commit(group, t, 99)
	s.see("beyond the end", s.committed(group, t))
	listed := call[*kmsg.ListGroupsResponse](w, &kmsg.ListGroupsRequest{TypesFilter: []string{"Classic"}, StatesFilter: []string{"EMPTY"}}, 5)
	s.see("listed", slices.ContainsFunc(listed.Groups, func(g kmsg.ListGroupsResponseGroup) bool { return g.Group == group }))
	deleted, err := s.admin.DeleteOffsets(s.within, group, kadm.TopicsSet{t: {0: {}}})
	s.see("delete an offset", err, deleted.Error(), s.committed(group, t))
	s.commit(group, t, 1)
	_, err = s.admin.DeleteGroup(s.within, group)
	s.see("delete the group", err, s.committed(group, t))
	s.see("heartbeat of nobody", codeName(call[*kmsg.HeartbeatResponse](w, &kmsg.HeartbeatRequest{Group: group, MemberID: "m"}, 4).ErrorCode))
	s.see("sync of nobody", codeName(call[*kmsg.SyncGroupResponse](w, &kmsg.SyncGroupRequest{Group: group, MemberID: "m"}, 4).ErrorCode))
	s.see("leave of nobody", codeName(call[*kmsg.LeaveGroupResponse](w, &kmsg.LeaveGroupRequest{Group: group, MemberID: "m"}, 2).ErrorCode))
	join := &kmsg.JoinGroupRequest{Group: group, SessionTimeoutMillis: 10_000, ProtocolType: "consumer"}
	s.see("join without a protocol", codeName(call[*kmsg.JoinGroupResponse](w, join, 5).ErrorCode))
	join.SessionTimeoutMillis, join.Protocols = 1, make([]kmsg.JoinGroupRequestProtocol, 1)
	s.see("join with a short session", codeName(call[*kmsg.JoinGroupResponse](w, join, 5).ErrorCode))
}

func (s *scenario) rebalances() {
	t := s.topic("t", 4)
	s.put(t, "a", "b")
	for _, balancer := range []kgo.GroupBalancer{kgo.RangeBalancer(), kgo.CooperativeStickyBalancer()} {
		group := s.prefix + balancer.ProtocolName()
		join := func() *kgo.Client {
			return s.newClient(kgo.ConsumerGroup(group), kgo.ConsumeTopics(t), kgo.Balancers(balancer), kgo.DisableAutoCommit())
		}
		settle := func(members int) {
			var g kadm.DescribedGroup
			shares := make(map[string]int)
			s.until(func() bool {
				described, _ := s.admin.DescribeGroups(s.within, group)
				g, shares = described[group], make(map[string]int)
				for _, m := range g.Members {
					if assigned, ok := m.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
						shares[m.MemberID] = len(assigned.Topics[0].Partitions)
					}
				}
				return len(g.Members) == members && len(shares) == members && (g.State == "Stable" || g.State == "Empty")
			})
			s.see("group", g.State, g.ProtocolType, g.Protocol, slices.Sorted(maps.Values(shares)))
		}
		first := join()
		records := first.PollRecords(s.within, 1).Records()
		s.see("first member", show(records), first.CommitRecords(s.within, records...))
		settle(1)
		second := join()
		settle(2)
		_, err := s.admin.DeleteGroup(s.within, group)
		s.see("while it has members", err, s.admin.CommitAllOffsets(s.within, group, offsetAt(t, 0)))
		first.Close()
		settle(1)
		s.see("second member", show(second.PollRecords(s.within, 1).Records()))
		second.Close()
		settle(0)
	}
}

func (s *scenario) transactions() {
	t, id, group := s.topic("t", 1), s.prefix+"tx", s.prefix+"g"
	look := func(what string, end int64) {
		s.until(func() bool { _, stable := s.bounds(t); return stable >= end })
		s.see(what, show(s.readFrom(t, 0)))
	}
	tx := s.begin(id)
	s.putWith(tx, t, "committed")
	s.stage(tx, id, group, t, 1)
	s.put(t, "plain")
	look("open", 0)
	described, err := s.admin.DescribeTransactions(s.within, id)
	s.see("state", err, described[id].State, described[id].Topics.Lookup(t, 0), s.committed(group, t))
	s.see("commit", tx.EndTransaction(s.within, kgo.TryCommit))
	look("committed", 3)

	must(s.t, tx.BeginTransaction())
	s.putWith(tx, t, "aborted")
	s.stage(tx, id, group, t, 2)
	s.see("abort", tx.EndTransaction(s.within, kgo.TryAbort))
	look("aborted", 5)

	must(s.t, tx.BeginTransaction())
	s.putWith(tx, t, "fenced")
	s.see("offset", s.committed(group, t))
	successor := s.begin(id)
	s.putWith(successor, t, "successor")
	s.see("commit of the fenced", tx.EndTransaction(s.within, kgo.TryCommit))
	s.see("commit of the successor", successor.EndTransaction(s.within, kgo.TryCommit))
	look("at the end", 9)
	_, _, err = s.newClient(kgo.TransactionalID(id+"-slow"), kgo.TransactionTimeout(time.Hour)).ProducerID(s.within)
	s.see("timeout too long", err)
}
