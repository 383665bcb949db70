package broker

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

// transactions notes what kfake keeps only in memory: the offsets of open transactions, and
// that a commit has begun. With these notes, a start after a crash ends each one as a whole.
type transactions struct {
	// mu is held around each request that can end a transaction, so a noted commit cannot race an abort.
	mu     sync.Mutex
	staged map[int64]disk.Transaction // by producer id

	// granted has the epoch, an int16, that each transactional producer id was last given.
	granted sync.Map
}

// open returns the producer's transaction. What an earlier epoch staged was aborted.
func (ts *transactions) open(producerID int64, epoch int16) disk.Transaction {
	if tx, ok := ts.staged[producerID]; ok && tx.Epoch == epoch {
		return tx
	}
	return disk.Transaction{ProducerID: producerID, Epoch: epoch}
}

// forwardEnding forwards a request that may end a transaction, and so append markers. transactions.mu is held.
func forwardEnding[R kmsg.Response](c *conn) (R, error) {
	c.gate.RLock()
	defer c.gate.RUnlock()
	return forward[R](c)
}

func (c *conn) initProducerID(req *kmsg.InitProducerIDRequest) (kmsg.Response, error) {
	if req.TransactionalID == nil {
		return c.relay()
	}
	if req.ProducerID >= 0 {
		if _, ok := c.transactions.granted.Load(req.ProducerID); !ok {
			return &kmsg.InitProducerIDResponse{Version: req.Version, ErrorCode: kerr.InvalidProducerIDMapping.Code, ProducerID: -1, ProducerEpoch: -1}, nil
		}
	}
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	resp, err := forwardEnding[*kmsg.InitProducerIDResponse](c)
	if err == nil && resp.ErrorCode == 0 {
		err = c.grant(*req.TransactionalID, &resp.ProducerID, &resp.ProducerEpoch)
	}
	if err != nil {
		return nil, err
	}
	return resp, nil
}

func (b *Broker) expectMarker(topic string) {
	if t, unknown := b.topics.named(topic); unknown == nil {
		t.transactional.Store(true)
	}
}

func (c *conn) addPartitionsToTxn(req *kmsg.AddPartitionsToTxnRequest) (kmsg.Response, error) {
	for _, rt := range req.Topics {
		c.expectMarker(rt.Topic)
	}
	req.ProducerID = c.transactions.vouch(req.ProducerID, req.ProducerEpoch)
	return c.relayChanged()
}

// writeTxnMarkers serves tools that abort a transaction by force.
func (c *conn) writeTxnMarkers(req *kmsg.WriteTxnMarkersRequest) (kmsg.Response, error) {
	for _, marker := range req.Markers {
		for _, rt := range marker.Topics {
			c.expectMarker(rt.Topic)
		}
	}
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	resp, err := forwardEnding[*kmsg.WriteTxnMarkersResponse](c)
	if err != nil {
		return nil, err
	}
	return resp, nil
}

func (c *conn) txnOffsetCommit(req *kmsg.TxnOffsetCommitRequest) (kmsg.Response, error) {
	req.ProducerID = c.transactions.vouch(req.ProducerID, req.ProducerEpoch)
	cs := commits{topics: &c.topics}
	for _, rt := range req.Topics {
		for _, rp := range rt.Partitions {
			cs.ask(rt.Topic, rt.TopicID, disk.Offset{Group: req.Group, Partition: rp.Partition, Offset: rp.Offset, LeaderEpoch: rp.LeaderEpoch, Metadata: rp.Metadata})
		}
	}
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	return mended(c, func(resp *kmsg.TxnOffsetCommitResponse) {
		for _, st := range resp.Topics {
			for _, sp := range st.Partitions {
				cs.answer(st.Topic, st.TopicID, sp.Partition, sp.ErrorCode)
			}
		}
		if len(cs.accepted) == 0 {
			return
		}
		type key struct {
			group, topic string
			partition    int32
		}
		tx := c.transactions.open(req.ProducerID, req.ProducerEpoch)
		tx.Offsets = distinct(slices.Concat(cs.accepted, tx.Offsets), func(o disk.Offset) key { return key{o.Group, o.Topic, o.Partition} })
		c.transactions.staged[req.ProducerID] = tx
		c.check(c.store.SetTransaction(tx))
	})
}

func (c *conn) endTxn(req *kmsg.EndTxnRequest) (kmsg.Response, error) {
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	req.ProducerID = c.transactions.vouch(req.ProducerID, req.ProducerEpoch)
	tx := c.transactions.open(req.ProducerID, req.ProducerEpoch)
	if req.Commit {
		committing := tx
		committing.Committing, committing.BumpsEpoch = true, req.Version >= 5
		if err := c.check(c.store.SetTransaction(committing)); err != nil {
			return nil, err
		}
	}
	resp, err := forwardEnding[*kmsg.EndTxnResponse](c)
	if err == nil && resp.ErrorCode == 0 && req.Version >= 5 && resp.ProducerID >= 0 {
		err = c.grant(req.TransactionalID, &resp.ProducerID, &resp.ProducerEpoch)
	}
	if err != nil {
		return nil, err
	}

	// The request may be a fenced producer's, or a retry, while a later epoch has offsets staged.
	left, staged := c.transactions.staged[req.ProducerID]
	if !staged || resp.ErrorCode == 0 && left.Epoch <= req.ProducerEpoch {
		delete(c.transactions.staged, req.ProducerID)
		left = disk.Transaction{ProducerID: req.ProducerID}
	}
	if err := c.check(c.store.SetTransaction(left)); err != nil {
		return nil, err
	}
	if req.Commit && resp.ErrorCode == 0 {
		c.showOffsets(tx.Offsets, false)
	}
	return resp, nil
}
