package broker

import (
	"math"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

func initRequest(transactionalID string, timeoutMillis int32) *kmsg.InitProducerIDRequest {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.TransactionTimeoutMillis = &transactionalID, timeoutMillis
	return req
}

func TestBatchCannotChooseItsEpoch(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1)
	w := dial(t, r.addr)
	producer := call[*kmsg.InitProducerIDResponse](w, initRequest("tx", 1), 4).ProducerID
	send := func(producer int64, epoch, attributes int16) string {
		req := produceRequest("t", batchOf(kmsg.RecordBatch{ProducerID: producer, ProducerEpoch: epoch, Attributes: attributes}, "a"))
		return codeName(call[*kmsg.ProduceResponse](w, req, 12).Topics[0].Partitions[0].ErrorCode)
	}
	equal(t, "a higher epoch", send(producer, math.MaxInt16, batch.Transactional), "INVALID_PRODUCER_EPOCH")
	equal(t, "outside a transaction", send(producer, math.MaxInt16, 0), "INVALID_TXN_STATE")
	equal(t, "an idempotent producer", send(7, math.MaxInt16, 0), "OK")
	equal(t, "its transactional batch", send(7, math.MaxInt16, batch.Transactional), "INVALID_TXN_STATE")
	added := call[*kmsg.AddOffsetsToTxnResponse](w, &kmsg.AddOffsetsToTxnRequest{TransactionalID: "tx", ProducerID: 7, ProducerEpoch: math.MaxInt16, Group: "g"}, 3)
	equal(t, "its transaction", codeName(added.ErrorCode), "INVALID_PRODUCER_ID_MAPPING")

	// Once the transaction has timed out, its producer opens no further one.
	equal(t, "the granted epoch", send(producer, 0, batch.Transactional), "OK")
	for _, stable := r.bounds("t"); stable < 3; {
		_, stable = r.bounds("t")
	}
	for range 2 {
		equal(t, "after the timeout", send(producer, 0, batch.Transactional), "INVALID_PRODUCER_EPOCH")
	}
	contains(t, r.logged, "its transaction timed out")
}

func TestProducerOutlivesItsEpochs(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1)
	for range lastEpoch - 1 {
		_, err := ask[*kmsg.InitProducerIDResponse](r.backend, initRequest("tx", 60_000), 4)
		must(t, err)
	}
	tx := r.newClient(kgo.TransactionalID("tx"))
	for _, text := range []string{"a", "b", "c"} {
		must(t, tx.BeginTransaction())
		r.putWith(tx, "t", text)
		must(t, tx.EndTransaction(r.within, kgo.TryCommit))
	}
	producer, epoch, err := tx.ProducerID(r.within)
	must(t, err)
	equal(t, "epoch", epoch, 1)

	r = r.crash()
	r.expect("t", "0:a 2:b 4:c")
	equal(t, "producer id", call[*kmsg.InitProducerIDResponse](dial(t, r.addr), initRequest("tx", 60_000), 4).ProducerID, producer)
}
