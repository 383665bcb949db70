package broker

import (
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// When a transaction times out in one of the last two epochs, kfake loops until memory runs out.
// So a producer gets a new id after lastEpoch, and opens transactions only in an epoch that it was given.
const (
	lastEpoch = math.MaxInt16 - 10
	fenced    = int16(-1)
)

// grant notes the id and epoch that a reply gives a transactional producer, and replaces them if they are used up.
func (b *Broker) grant(transactionalID string, producerID *int64, epoch *int16) error {
	for *epoch > lastEpoch {
		b.transactions.granted.Delete(*producerID)
		req := kmsg.NewPtrInitProducerIDRequest()
		req.TransactionalID, req.TransactionTimeoutMillis = &transactionalID, 60_000 // kfake keeps the timeout that it has
		resp, err := ask[*kmsg.InitProducerIDResponse](b.backend, req, 4)
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err != nil {
			return err
		}
		*producerID, *epoch = resp.ProducerID, resp.ProducerEpoch
	}
	b.transactions.granted.Store(*producerID, *epoch)
	return nil
}

// checkProducer keeps kfake from taking a batch's word for the epoch, and from storing a
// transactional batch that belongs to no transaction, which would block readers for ever.
func (ts *transactions) checkProducer(b batch.Batch) *refusal {
	switch epoch, transactional := ts.granted.Load(b.ProducerID()); {
	case transactional != b.Is(batch.Transactional):
		return refuse(kerr.InvalidTxnState, "a batch must be transactional if, and only if, its producer has a transactional id that the broker knows")
	case transactional && (epoch != b.ProducerEpoch() || b.ProducerEpoch() > lastEpoch):
		return refuse(kerr.InvalidProducerEpoch, "the producer was fenced: its transaction timed out, or another has taken its transactional id")
	}
	return nil
}

// noteFenced learns from a reply to a transactional batch that its epoch has timed out.
func (ts *transactions) noteFenced(b batch.Batch, resp *kmsg.ProduceResponse) {
	for _, st := range resp.Topics {
		for _, sp := range st.Partitions {
			if sp.ErrorCode == kerr.InvalidProducerEpoch.Code {
				ts.granted.CompareAndSwap(b.ProducerID(), b.ProducerEpoch(), fenced)
			}
		}
	}
}

// vouch returns the producer id, or one that kfake refuses if this one may open no transaction.
func (ts *transactions) vouch(producerID int64, epoch int16) int64 {
	if _, ok := ts.granted.Load(producerID); !ok || epoch > lastEpoch {
		return -1
	}
	return producerID
}
