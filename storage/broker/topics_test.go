package broker

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAutoCreation(t *testing.T) {
	r := start(t, Config{})
	w := dial(t, r.addr)
	describe := func(name string, allow bool) string {
		st := call[*kmsg.MetadataResponse](w, &kmsg.MetadataRequest{AllowAutoTopicCreation: allow, Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}, 12).Topics[0]
		return fmt.Sprint(codeName(st.ErrorCode), " ", len(st.Partitions))
	}
	equal(t, "not allowed", describe("t", false), "UNKNOWN_TOPIC_OR_PARTITION 0")
	equal(t, "allowed", describe("t", true), "OK 1")
	equal(t, "bad name", describe("../x", true), "INVALID_TOPIC_EXCEPTION 0")
	equal(t, "topics in version 0", len(call[*kmsg.MetadataResponse](w, &kmsg.MetadataRequest{}, 0).Topics), 1)
}

func TestProductionScriptsRun(t *testing.T) {
	r := start(t, Config{})
	created, err := r.admin.CreateTopic(r.within, 30, 3, map[string]*string{"min.insync.replicas": new("2")}, "t")
	must(t, err)
	r.put("t", "a")
	// Java's admin client throws at a config without a source, and at a null list of leaders.
	equal(t, "source", created.Configs["min.insync.replicas"].Source, kmsg.ConfigSourceDynamicTopicConfig)
	equal(t, "retention", *created.Configs["retention.ms"].Value, "-1")
	w := dial(t, r.addr)
	described := call[*kmsg.DescribeTopicPartitionsResponse](w, kmsg.NewPtrDescribeTopicPartitionsRequest(), 0).Topics[0].Partitions[0]
	equal(t, "null lists", described.EligibleLeaderReplicas == nil || described.LastKnownELR == nil, false)
	for i, sp := range call[*kmsg.MetadataResponse](w, kmsg.NewPtrMetadataRequest(), 12).Topics[0].Partitions {
		equal(t, "partition order", sp.Partition, int32(i))
	}
}

func TestPartitionLimits(t *testing.T) {
	few := defaultLimits(false)
	few.partitions = 5
	r := start(t, Config{limits: few})
	r.create("a", 4)
	contains(t, r.tryCreate("b", 2), "POLICY_VIOLATION")
	contains(t, r.tryCreate("b", 2e9), "INVALID_PARTITIONS")
	grown, err := r.admin.CreatePartitions(r.within, 2, "a")
	must(t, err)
	contains(t, grown["a"].ErrMessage, "holds at most 5")
	_, err = r.admin.DeleteTopic(r.within, "a")
	must(t, err)
	r.create("b", 5)
}

func TestOneRequestCreatesAndDeletesSeveralTopics(t *testing.T) {
	few := defaultLimits(false)
	few.partitions = 8
	r := start(t, Config{limits: few})
	r.create("a.b", 1)
	w := dial(t, r.addr)
	create := kmsg.NewPtrCreateTopicsRequest()
	for _, name := range []string{"x", "a.b", "a_b", "../x", "y", "z"} {
		create.Topics = append(create.Topics, kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: 2, ReplicationFactor: 1})
	}
	var answers []string
	for _, st := range call[*kmsg.CreateTopicsResponse](w, create, 7).Topics {
		answers = append(answers, codeName(st.ErrorCode))
	}
	equal(t, "created", strings.Join(answers, " "), "OK TOPIC_ALREADY_EXISTS INVALID_TOPIC_EXCEPTION INVALID_TOPIC_EXCEPTION OK POLICY_VIOLATION")
	r.put("y", "v")

	answers = nil
	for _, st := range call[*kmsg.DeleteTopicsResponse](w, &kmsg.DeleteTopicsRequest{TopicNames: []string{"x", "z", "y"}}, 5).Topics {
		answers = append(answers, codeName(st.ErrorCode))
	}
	equal(t, "deleted", strings.Join(answers, " "), "OK UNKNOWN_TOPIC_OR_PARTITION OK")
	r.create("y", 7)
	r.expect("y", "")
}

func TestBrokerSettingsAreFixed(t *testing.T) {
	r := start(t, Config{})
	change := []kadm.AlterConfig{{Name: "log.cleaner.backoff.ms", Value: new("0")}}
	incremental, err := r.admin.AlterBrokerConfigs(r.within, change)
	must(t, err)
	whole, err := r.admin.AlterBrokerConfigsState(r.within, change)
	must(t, err)
	contains(t, incremental[0].ErrMessage, "set the config on a topic")
	contains(t, whole[0].ErrMessage, "set the config on a topic")
	r.create("t", 1, "cleanup.policy=compact")

	described, err := r.admin.DescribeBrokerConfigs(r.within, 0)
	must(t, err)
	equal(t, "log.retention.ms", configValue(described[0], "log.retention.ms"), "-1")
}

func TestOffsetsTopicShowsCommits(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1)
	r.commit("g", "t", 7)
	tx := r.begin("tx")
	r.putWith(tx, "t", "a")
	r.stage(tx, "tx", "h", "t", 9)
	must(t, tx.EndTransaction(r.within, kgo.TryCommit))
	_, err := r.admin.DeleteGroup(r.within, "g")
	must(t, err)

	var got []string
	for _, record := range r.readFrom(offsetsTopic, 0) {
		var key kmsg.OffsetCommitKey
		value := kmsg.OffsetCommitValue{Offset: -1}
		must(t, key.ReadFrom(record.Key))
		if record.Value != nil {
			must(t, value.ReadFrom(record.Value))
		}
		got = append(got, fmt.Sprint(key.Group, "/", key.Topic, "=", value.Offset))
	}
	equal(t, "commits", strings.Join(got, " "), "g/t=7 h/t=9 g/t=-1")

	listed, err := r.admin.ListTopicsWithInternal(r.within)
	must(t, err)
	equal(t, "internal", listed[offsetsTopic].IsInternal, true)
	if err := r.client.ProduceSync(r.within, record(offsetsTopic, "k=v")).FirstErr(); !errors.Is(err, kerr.InvalidTopicException) {
		t.Errorf("a client's write: %v", err)
	}
}
