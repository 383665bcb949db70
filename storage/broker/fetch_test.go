package broker

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestFullReplyNamesEveryPartition(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 3)
	w, data := dial(t, r.addr), batchOf(plainHeader(), strings.Repeat("x", 1000))
	call[*kmsg.ProduceResponse](w, produceRequest("t", data, data, data), 9)
	partitions := call[*kmsg.FetchResponse](w, fetchRequest("t", 3, 1500), 12).Topics[0].Partitions
	equal(t, "partitions", len(partitions), 3)
	equal(t, "bytes of the first", len(partitions[0].RecordBatches), len(data))
	equal(t, "bytes of the last", len(partitions[2].RecordBatches), 0)
	equal(t, "end of the last", partitions[2].HighWatermark, 1)
}

func TestFullReplyHidesAbortedRecords(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1)
	tx, value := r.begin("tx"), strings.Repeat("x", 1000)
	r.putWith(tx, "t", value, value, value)
	must(t, tx.EndTransaction(r.within, kgo.TryAbort))
	r.put("t", "a")

	req := fetchRequest("t", 1, 1<<20)
	req.MaxBytes, req.IsolationLevel = 1500, readCommitted
	got := call[*kmsg.FetchResponse](dial(t, r.addr), req, 12).Topics[0].Partitions[0]
	equal(t, "aborted transactions", len(got.AbortedTransactions), 1)
	equal(t, "records", show(r.readFrom("t", 0, kgo.FetchMaxBytes(1500))), "4:a")
}

func TestClosingFetchDoesNotWait(t *testing.T) {
	r := start(t, Config{})
	req := kmsg.NewPtrFetchRequest()
	req.SessionID, req.MinBytes, req.MaxWaitMillis = 1, 1, 1<<30
	w := dial(t, r.addr)
	equal(t, "error", call[*kmsg.FetchResponse](w, req, 12).ErrorCode, 0)
	req.SessionEpoch = 3
	equal(t, "a session's next fetch", codeName(call[*kmsg.FetchResponse](w, req, 12).ErrorCode), "FETCH_SESSION_ID_NOT_FOUND")
}

func TestLeaderChangeLosesNothing(t *testing.T) {
	r := start(t, Config{})
	for _, topic := range []string{"full", "emptied"} {
		r.create(topic, 1)
		r.put(topic, "a", "b", "c")
		if topic == "emptied" {
			must(t, r.deleteBefore(topic, 3))
		}
		must(t, r.backend.MoveTopicPartition(topic, 0, 0))

		req := kmsg.NewPtrOffsetForLeaderEpochRequest()
		req.ReplicaID = -1
		req.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: 1}}}}
		got := call[*kmsg.OffsetForLeaderEpochResponse](dial(t, r.addr), req, 4).Topics[0].Partitions[0]
		equal(t, "epoch and end of "+topic, [2]int64{int64(got.LeaderEpoch), got.EndOffset}, [2]int64{0, 3})
	}
}
