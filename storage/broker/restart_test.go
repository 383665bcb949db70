package broker

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

func afterStopAndCrash(t *testing.T, test func(t *testing.T, r running, again func(running) running)) {
	t.Run("stop", func(t *testing.T) { test(t, startOnDisk(t), running.restart) })
	t.Run("crash", func(t *testing.T) { test(t, startOnDisk(t), running.crash) })
}

func (c *cluster) stage(tx *kgo.Client, id, group, topic string, at int64) {
	c.t.Helper()
	must(c.t, c.tryStage(tx, id, group, topic, at))
}

// tryStage adds a group's offset to the client's open transaction.
func (c *cluster) tryStage(tx *kgo.Client, id, group, topic string, at int64) error {
	producer, epoch, err := tx.ProducerID(c.within)
	if err != nil {
		return err
	}
	added, err := (&kmsg.AddOffsetsToTxnRequest{TransactionalID: id, ProducerID: producer, ProducerEpoch: epoch, Group: group}).RequestWith(c.within, tx)
	if err != nil || added.ErrorCode != 0 {
		return errors.Join(err, fmt.Errorf("add offsets: %v", added))
	}
	req := &kmsg.TxnOffsetCommitRequest{TransactionalID: id, Group: group, ProducerID: producer, ProducerEpoch: epoch, Generation: -1}
	req.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: at, LeaderEpoch: -1}}}}
	resp, err := req.RequestWith(c.within, tx)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.Topics[0].Partitions[0].ErrorCode)
}

func kafkaFile(dir *storage.Dir, names ...string) string {
	return filepath.Join(append([]string{dir.Path(), "kafka"}, names...)...)
}

func edit(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

func TestTopicsAndOffsetsSurvive(t *testing.T) {
	afterStopAndCrash(t, func(t *testing.T, r running, again func(running) running) {
		long := strings.Repeat("x", maxTopicName)
		r.create(long, 2, "max.message.bytes=500")
		r.create("gone", 1)
		r.put(long, "a")
		r.put("gone", "old")
		r.commit("g", long, 1)
		r.commit("g", "gone", 1)
		_, err := r.admin.CreatePartitions(r.within, 1, long)
		must(t, err)
		_, err = r.admin.DeleteTopic(r.within, "gone")
		must(t, err)
		r.putWith(r.newClient(kgo.AllowAutoTopicCreation()), "auto", "b")
		before, err := r.admin.Metadata(r.within)
		must(t, errors.Join(err, r.Sync()))

		r = again(again(r))
		after, err := r.admin.Metadata(r.within)
		must(t, err)
		equal(t, "cluster, topics, ids and partitions", fmt.Sprint(after), fmt.Sprint(before))
		r.expect(long, "0:a")
		r.expect("auto", "0:b")
		equal(t, "offset", r.committed("g", long), 1)
		equal(t, "config", codeName(dial(t, r.addr).produce(long, batchOf(plainHeader(), long+long)).ErrorCode), "MESSAGE_TOO_LARGE")
		r.create("gone", 1)
		r.expect("gone", "")
		equal(t, "offset in a deleted topic", r.committed("g", "gone"), -1)
	})
}

func TestDeletedStaysDeleted(t *testing.T) {
	afterStopAndCrash(t, func(t *testing.T, r running, again func(running) running) {
		for topic, before := range map[string]int64{"part": 2, "all": 3} {
			r.create(topic, 1)
			r.put(topic, "a", "b", "c")
			must(t, r.deleteBefore(topic, before))
		}
		r.commit("deleted", "part", 3)
		_, err := r.admin.DeleteGroup(r.within, "deleted")
		must(t, err)

		r = again(again(r))
		r.expect("part", "2:c")
		r.put("all", "d")
		r = again(r)
		r.expect("all", "3:d")
		groups, err := r.admin.ListGroups(r.within)
		must(t, err)
		equal(t, "groups", len(groups), 0)
	})
}

func TestRetryIsStoredOnce(t *testing.T) {
	afterStopAndCrash(t, func(t *testing.T, r running, again func(running) running) {
		r.create("t", 1)
		header := plainHeader()
		header.ProducerID, header.ProducerEpoch = call[*kmsg.InitProducerIDResponse](dial(t, r.addr), kmsg.NewPtrInitProducerIDRequest(), 4).ProducerID, 0
		send := func(sequence int32) string {
			header.FirstSequence = sequence
			got := dial(t, r.addr).produce("t", batchOf(header, fmt.Sprint(sequence)))
			return fmt.Sprint(codeName(got.ErrorCode), " ", got.BaseOffset)
		}
		for sequence := range int32(7) {
			send(sequence)
		}
		r = again(r)
		equal(t, "the oldest that may be in flight", send(2), "OK 2")
		equal(t, "the last", send(6), "OK 6")
		contains(t, send(9), "OUT_OF_ORDER_SEQUENCE_NUMBER")
		equal(t, "the next", send(7), "OK 7")
		equal(t, "stored producer id", r.readFrom("t", 7)[0].ProducerID, header.ProducerID)
	})
}

func TestRetryOfACompactedBatchIsStoredOnce(t *testing.T) {
	afterStopAndCrash(t, func(t *testing.T, r running, again func(running) running) {
		r.create("t", 1, "cleanup.policy=compact", compactHourly)
		header := plainHeader()
		header.ProducerID, header.ProducerEpoch = call[*kmsg.InitProducerIDResponse](dial(t, r.addr), kmsg.NewPtrInitProducerIDRequest(), 4).ProducerID, 0
		send := func(sequence int32, texts ...string) string {
			header.FirstSequence = sequence
			got := dial(t, r.addr).produce("t", batchOf(header, texts...))
			return fmt.Sprint(codeName(got.ErrorCode), " ", got.BaseOffset)
		}
		send(0, "a=old", "b=old")
		for _, text := range []string{"a=new", "b=new", "c=1"} { // the batch shrinks, and then goes
			r.put("t", text, "z=1")
			r.cleanAfter(2 * time.Hour)
			r = again(r)
			equal(t, "the retry after "+text, send(0, "a=old", "b=old"), "OK 0")
		}
		equal(t, "the next", send(2, "d=1"), "OK 8")
		r = again(r)
		equal(t, "its retry", send(2, "d=1"), "OK 8")
		r.expect("t", "2:a=new 4:b=new 5:z=1 6:c=1 7:z=1 8:d=1")
	})
}

func TestDeadMemberHoldsNoGroupUp(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	r.put("t", "a", "b")
	r.commit("g", "t", 1)
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = "g", 300_000, 300_000
	join.ProtocolType, join.Protocols = "consumer", []kmsg.JoinGroupRequestProtocol{{Name: "cooperative-sticky"}}
	equal(t, "join", call[*kmsg.JoinGroupResponse](dial(t, r.addr), join, 3).ErrorCode, 0)

	r = r.restart()
	equal(t, "records", show(r.newClient(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t")).PollFetches(r.within).Records()), "1:b")
}

func TestShareGroupSkipsNothing(t *testing.T) {
	afterStopAndCrash(t, func(t *testing.T, r running, again func(running) running) {
		consume := func() string {
			client := r.newClient(kgo.ShareGroup("s"), kgo.ConsumeTopics("t"))
			defer client.Close()
			fetches := client.PollFetches(r.within)
			must(t, fetches.Err())
			client.MarkAcks(kgo.AckAccept)
			must(t, client.FlushAcks(r.within))
			return show(fetches.Records())
		}
		r.create("t", 1)
		r.put("t", "a")
		earliest := kmsg.IncrementalAlterConfigsRequestResource{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "s", Configs: []configEdit{{Name: "share.auto.offset.reset", Value: new("earliest")}},
		}
		call[*kmsg.IncrementalAlterConfigsResponse](dial(t, r.addr), &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{earliest}}, 1)
		r = again(r)
		equal(t, "by the group's config", consume(), "0:a")
		r.put("t", "b")
		r = again(again(r))
		equal(t, "by the group's position", consume(), "1:b")
	})
}

func TestOpenTransactionCommitsAfterStop(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	tx := r.begin("tx")
	r.putWith(tx, "t", "a")
	r.stage(tx, "tx", "g", "t", 5)
	r = r.restart().restart()
	r.expect("t", "")
	r.putWith(tx, "t", "b")
	must(t, tx.EndTransaction(r.within, kgo.TryCommit))
	r = r.crash()
	r.expect("t", "0:a 1:b")
	equal(t, "offset", r.committed("g", "t"), 5)
}

func TestCrashAbortsOpenTransaction(t *testing.T) {
	for name, interrupt := range map[string]func(running) running{
		"crash":       running.crash,
		"stop, crash": func(r running) running { return r.restart().crash() },
	} {
		t.Run(name, func(t *testing.T) {
			r := startOnDisk(t)
			r.create("t", 1)
			zombie := r.begin("tx")
			r.putWith(zombie, "t", "aborted")
			r.stage(zombie, "tx", "g", "t", 5)
			r.put("t", "plain")

			r = interrupt(r)
			r.expect("t", "1:plain")
			if err := zombie.EndTransaction(r.within, kgo.TryCommit); err == nil {
				t.Error("the aborted transaction was committed")
			}
			tx := r.begin("tx")
			r.putWith(tx, "t", "committed")
			must(t, tx.EndTransaction(r.within, kgo.TryCommit))
			r.expect("t", "1:plain 3:committed")
			r = r.crash()
			r.expect("t", "1:plain 3:committed")
			equal(t, "offset", r.committed("g", "t"), -1)
		})
	}
}

func TestCrashFencesTransactionThatHasOnlyOffsets(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	tx := r.begin("tx")
	r.stage(tx, "tx", "g", "t", 5)
	r = r.crash()
	if err := tx.ProduceSync(r.within, record("t", "without its offset")).FirstErr(); err == nil {
		t.Error("the producer went on with half a transaction")
	}
}

func TestCrashBetweenCommitMarkers(t *testing.T) {
	r := startOnDisk(t)
	r.create("a", 1)
	r.create("b", 1)
	tx := r.begin("tx")
	r.putWith(tx, "a", "1")
	r.putWith(tx, "b", "2")
	r.stage(tx, "tx", "g", "a", 5)
	producer, epoch, err := tx.ProducerID(r.within)
	must(t, err)
	// The first steps of endTxn, up to the first marker.
	begun := r.transactions.open(producer, epoch)
	begun.Committing, begun.BumpsEpoch = true, true
	must(t, r.store.SetTransaction(begun))
	marker := kmsg.WriteTxnMarkersRequestMarker{ProducerID: producer, ProducerEpoch: epoch, Committed: true, Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: "a", Partitions: []int32{0}}}}
	call[*kmsg.WriteTxnMarkersResponse](dial(t, r.addr), &kmsg.WriteTxnMarkersRequest{Markers: []kmsg.WriteTxnMarkersRequestMarker{marker}}, 1)

	r = r.crash().crash()
	r.expect("a", "0:1")
	r.expect("b", "0:2")
	equal(t, "offset", r.committed("g", "a"), 5)
	must(t, tx.EndTransaction(r.within, kgo.TryCommit))
}

func TestCrashDuringCompaction(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 2, "cleanup.policy=compact")
	r.put("t", "a=1", "a=2", "b=1")
	// The first steps of compact, and of kfake's.
	table, _ := r.topics.named("t")
	must(t, r.store.Preserve("t", 2))
	must(t, r.storeSettings(table, table.settings.Load(), map[string]string{cleanupPolicy: "compact"}))
	image := r.image()
	must(t, os.Rename(kafkaFile(image, "partitions", "t-0", "0.dat"), kafkaFile(image, "partitions", "t-0", "1.dat")))
	must(t, os.Truncate(kafkaFile(image, "partitions", "t-0", "1.dat"), 30))

	r = r.restartFrom(image)
	r.backend.Compact() // as for another topic
	r.expect("t", "0:a=1 1:a=2 2:b=1")
}

func TestCrashDuringTopicDeletion(t *testing.T) {
	r := startOnDisk(t)
	var ids []topicID
	for _, name := range []string{"t", "u", "kept"} {
		r.create(name, 2)
		r.put(name, "a")
		created, _ := r.topics.named(name)
		ids = append(ids, created.id)
	}
	must(t, r.store.Deleting(ids[:2]...))
	r = r.crash()
	for _, name := range []string{"t", "u"} {
		r.create(name, 1)
		r.expect(name, "")
	}
	r.expect("kept", "0:a")
}

func TestUnfinishedWritesAreSetAside(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	r.put("t", "a")
	r.commit("g", "t", 1)
	image := r.image()
	for _, file := range []string{"partitions/t-0/0.dat", "groups.log", "pids.log"} {
		edit(t, kafkaFile(image, file), func(data []byte) []byte { return append(data, data[:20]...) })
	}
	must(t, os.Truncate(kafkaFile(image, "partitions/t-0/0.idx"), 0))

	r = r.restartFrom(image)
	contains(t, r.logged, "set aside the unfinished write", "0.dat", "groups.log")
	r.put("t", "b")
	r.commit("g", "t", 2)
	r = r.crash()
	r.expect("t", "0:a 1:b")
	equal(t, "offset", r.committed("g", "t"), 2)
}

func TestDamageStopsTheStartAndDestroysNothing(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	r.put("t", "a", "b", "c")
	r.commit("g", "t", 1)
	flipMiddle := func(data []byte) []byte { data[len(data)/2] ^= 1; return data }
	cut := func(data []byte) []byte { return data[:len(data)/2] }
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte
		want   string
	}{
		{"partitions/t-0/0.dat", flipMiddle, "0.dat.salvage"},
		{"groups.log", flipMiddle, "groups.log.salvage"},
		{"topics.json", cut, "brooklet reset"},
		{"meta.json", func([]byte) []byte { return []byte(`{"version":2}`) }, "upgrade brooklet"},
	} {
		image := r.image()
		path, damaged := kafkaFile(image, c.file), ""
		edit(t, path, func(data []byte) []byte { damaged = string(c.damage(data)); return []byte(damaged) })
		_, err := Start(Config{Dir: image})
		contains(t, err, path, c.want)
		after, _ := os.ReadFile(path)
		equal(t, c.file+" unchanged", string(after) == damaged, true)
	}

	image := r.image()
	segment := kafkaFile(image, "partitions/t-0/0.dat")
	edit(t, segment, flipMiddle)
	must(t, os.WriteFile(segment+".salvage", nil, 0o600))
	r = r.restartFrom(image).crash()
	r.put("t", "d")
	r.expect("t", "0:a 2:c 3:d")
}

func TestFullDiskAcknowledgesNothingMore(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	for file, write := range map[string]kmsg.Request{
		"partitions/empty-0/0.dat": produceRequest("empty", batchOf(plainHeader(), "lost")),
		"groups.log":               &kmsg.OffsetCommitRequest{Group: "g", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "t", Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 1)}}},
	} {
		r := startOnDisk(t)
		r.create("t", 1)
		r.create("empty", 1)
		r.put("t", "a")
		path := kafkaFile(r.cfg.Dir, file)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink("/dev/full", path)))

		w := dial(t, r.addr)
		w.Write(frameOf(write, 8))
		equal(t, "reply", w.rest(), "")
		<-r.Done()
		os.Remove(path)
		contains(t, r.Close(), file, "the disk is full", "free some space")
		start(t, Config{Dir: r.cfg.Dir}).expect("t", "0:a")
	}
}

func TestJournalStaysSmall(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	r.put("t", "a", "b")
	must(t, r.deleteBefore("t", 1))
	for range 20 {
		must(t, r.store.SetTransaction(disk.Transaction{Offsets: []disk.Offset{{Group: strings.Repeat("g", 1<<20)}}}))
	}
	if info, err := os.Stat(kafkaFile(r.cfg.Dir, "journal.log")); err != nil || info.Size() > 8<<20 {
		t.Errorf("journal: %v, %v", info, err)
	}
	r.crash().expect("t", "1:b")
}

// testdata/format1 is what writeSample and a crash left. Every later version must read it.
func TestFormat1Opens(t *testing.T) {
	if os.Getenv("BROOKLET_WRITE_SAMPLE") != "" {
		must(t, os.CopyFS("testdata/format1", os.DirFS(writeSample(startOnDisk(t)).Path())))
	}
	path := t.TempDir()
	must(t, os.CopyFS(path, os.DirFS("testdata/format1")))
	r := start(t, Config{Dir: openDir(t, path)})
	r.expect("events", "1:b 2:committed")
	r.expect("table", "1:a=2 2:b=1")
	equal(t, "timestamp type", r.readFrom("table", 0)[0].Attrs.TimestampType(), 1)
	equal(t, "offset", r.committed("g", "events"), 2)
	configs, err := r.admin.DescribeTopicConfigs(r.within, "table")
	must(t, err)
	equal(t, "policy", configValue(configs[0], cleanupPolicy), "compact")
}

func configValue(resource kadm.ResourceConfig, name string) string {
	for _, config := range resource.Configs {
		if config.Key == name {
			return config.MaybeValue()
		}
	}
	return ""
}

func writeSample(r running) *storage.Dir {
	r.create("events", 1)
	r.create("table", 1, "cleanup.policy=compact", compactHourly, "message.timestamp.type=LogAppendTime")
	r.put("events", "a", "b")
	r.put("table", "a=1", "a=2", "b=1")
	r.cleanAfter(2 * time.Hour)
	must(r.t, r.deleteBefore("events", 1))
	tx := r.begin("tx")
	r.putWith(tx, "events", "committed")
	r.stage(tx, "tx", "g", "events", 2)
	must(r.t, tx.EndTransaction(r.within, kgo.TryCommit))
	must(r.t, tx.BeginTransaction())
	r.putWith(tx, "events", "open")
	r.stage(tx, "tx", "g", "events", 3)
	image := r.image()
	edit(r.t, filepath.Join(image.Path(), "brooklet.json"), func([]byte) []byte { return []byte(`{"format": 1, "entries": ["kafka"]}`) })
	return image
}
