package disk

import (
	"maps"
	"math"
	"slices"
	"time"
)

// producer is a producer id's state, from pids.log and the batches that carry it.
type producer struct {
	transactionalID string
	timeout         int32
	epoch           int16
	// committed says that the last transaction was committed, so a retry of that commit succeeds.
	committed bool
	// ended is the entry of the last EndTxn, if nothing but the epoch's rise came after it.
	ended      *producerEntry
	hasBatches bool
}

// fence moves past an epoch whose transaction did not commit.
func (p *producer) fence(epoch int16) {
	if p.epoch <= epoch && epoch < math.MaxInt16 {
		p.epoch, p.committed = epoch+1, false
	}
}

type producers map[int64]*producer

func (ps producers) get(id int64) *producer {
	if ps[id] == nil {
		ps[id] = new(producer)
	}
	return ps[id]
}

func (s *Store) readProducers(partitions []*partitionLog) (producers, error) {
	entries, err := readLog[producerEntry](s, producersFile)
	ps, holders := make(producers), make(map[string]*producer)
	for _, entry := range entries {
		p := ps.get(entry.ProducerID)
		// The entry for the new epoch that follows an EndTxn does not repeat its outcome.
		if rise := entry.Type == "init" && p.ended != nil && entry.Epoch == p.ended.Epoch+1; !rise {
			p.committed, p.ended = entry.Commit != nil && *entry.Commit, nil
		}
		p.epoch = entry.Epoch
		switch entry.Type {
		case "init":
			if earlier := holders[entry.TransactionalID]; earlier != nil {
				earlier.transactionalID = "" // it may have used up its epochs, and got another id
			}
			holders[entry.TransactionalID] = p
			p.transactionalID, p.timeout = entry.TransactionalID, entry.Timeout
		case "endtx":
			p.ended = &entry
		}
	}
	for _, partition := range partitions {
		for id, epoch := range partition.epochs {
			p := ps.get(id)
			p.hasBatches = true
			p.fence(epoch - 1) // an abort's markers are written before its epoch is
		}
	}
	return ps, err
}

// commitStands reports whether kfake accepted a commit that had begun, or would have.
func (p *producer) commitStands(tx Transaction) bool {
	ended := tx.BumpsEpoch && p.ended != nil && p.ended.Epoch == tx.Epoch && p.committed
	return tx.Committing && p.transactionalID != "" && (p.epoch == tx.Epoch || ended)
}

// endTransactions completes the commits that had begun, and returns their offsets. It leaves open
// what a clean stop left open. It aborts the rest and fences their producers, who would otherwise
// commit the second half of a transaction.
func (s *Store) endTransactions(ps producers, partitions []*partitionLog) (committed []Offset, err error) {
	commits := make(map[int64]Transaction)
	for id, tx := range s.transactions {
		if ps.get(id).commitStands(tx) {
			commits[id] = tx
			committed = append(committed, tx.Offsets...)
		}
	}
	staysOpen, err := s.repairSession(commits)
	if err != nil {
		return nil, err
	}

	for _, partition := range partitions {
		for id, open := range partition.open {
			tx, committing := commits[id]
			switch p := ps.get(id); {
			case staysOpen[id]:
			case committing && tx.Epoch == open.epoch:
				err = partition.appendMarker(id, tx.Epoch, true)
			default:
				p.fence(open.epoch)
				err = partition.appendMarker(id, p.epoch, false)
				s.log.Info("aborted a transaction that was open at the crash", "transactional_id", p.transactionalID, "topic", partition.topic, "partition", partition.partition)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	for id, tx := range s.transactions {
		p := ps.get(id)
		if _, committing := commits[id]; committing {
			if p.committed = true; tx.BumpsEpoch {
				p.epoch = max(p.epoch, tx.Epoch+1)
			}
		} else if !staysOpen[id] {
			p.fence(tx.Epoch)
		}
	}
	maps.DeleteFunc(s.transactions, func(id int64, tx Transaction) bool { return tx.Committing || !staysOpen[id] })
	return committed, nil
}

// repairSession returns the producers whose transactions stay open.
func (s *Store) repairSession(commits map[int64]Transaction) (map[int64]bool, error) {
	var last session
	if found, err := s.readJSON(sessionFile, &last); !found {
		return nil, err
	}
	last.StoppedAt = time.Now()
	last.Transactions = slices.DeleteFunc(last.Transactions, func(tx sessionTransaction) bool {
		_, committing := commits[tx.ProducerID]
		return committing
	})
	staysOpen := make(map[int64]bool)
	for _, tx := range last.Transactions {
		staysOpen[tx.ProducerID] = true
	}
	return staysOpen, s.replace(sessionFile, encodeJSON(last))
}

// writeProducers forgets an idempotent producer with no batch left: kfake takes it up again if it writes.
func (s *Store) writeProducers(ps producers) error {
	var log []byte
	s.epochs = make(map[int64]int16)
	for _, id := range slices.Sorted(maps.Keys(ps)) {
		p := ps[id]
		if p.transactionalID != "" {
			s.epochs[id] = p.epoch
		}
		if p.transactionalID != "" || p.hasBatches {
			log = appendEntry(log, producerEntry{"init", id, p.epoch, p.transactionalID, p.timeout, &p.committed})
		}
	}
	return s.replace(producersFile, log)
}
