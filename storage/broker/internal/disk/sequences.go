package disk

import (
	"math"
	"os"
	"time"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// producerExpiry is how long an idle producer's retry is recognised, as by Kafka's producer.id.expiration.ms.
const producerExpiry = 24 * time.Hour

// sequences are what tells a producer's retry from a new batch, in one partition. They follow
// from its batches, so they are saved before compaction removes or rewrites any.
type sequences struct {
	// To is the offset up to which the batches have been noted.
	To      int64                    `json:"to"`
	Windows map[int64]sequenceWindow `json:"windows,omitempty"` // by producer id
}

func (q *sequences) note(b batch.Batch) {
	if b.FirstOffset() < q.To {
		return
	}
	q.To = b.EndOffset()
	if b.ProducerID() < 0 || b.Is(batch.Control) {
		return
	}
	w := q.Windows[b.ProducerID()]
	if !w.Seen || w.Epoch != b.ProducerEpoch() {
		w = sequenceWindow{ProducerID: b.ProducerID(), Epoch: b.ProducerEpoch(), Seen: true}
	}
	w.Next = int32((int64(b.FirstSequence()) + int64(b.Count())) % math.MaxInt32)
	w.Entries[w.At] = sequenceEntry{b.FirstSequence(), w.Next, b.FirstOffset()}
	w.At, w.Count, w.NotedAt = (w.At+1)%len(w.Entries), min(w.Count+1, len(w.Entries)), time.Now()
	q.Windows[b.ProducerID()] = w
}

// savedSequences returns a copy of what SaveSequences last saved, without the producers that have expired.
func (s *Store) savedSequences(id partitionID) sequences {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := sequences{To: s.sequences[id].To, Windows: make(map[int64]sequenceWindow)}
	for producer, w := range s.sequences[id].Windows {
		if time.Since(w.NotedAt) < producerExpiry {
			q.Windows[producer] = w
		}
	}
	return q
}

// SaveSequences must come before the SetBounds of a compaction. Nothing may be appended meanwhile.
func (s *Store) SaveSequences(topic string, topicID [16]byte, partition int32) error {
	if s == nil {
		return nil
	}
	id, dir := partitionID{topicID, partition}, s.path(partitionsDir, partitionDir(topic, partition))
	q := s.savedSequences(id)
	// After a power cut, the journal must not know of batches that the segments lack.
	if err := syncSegments(dir, q.To); err != nil {
		return err
	}
	segments, err := segmentsFrom(dir, q.To)
	if err != nil {
		return err
	}
	for _, path := range segments {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for b := range batch.All(data) {
			q.note(b)
		}
	}
	return s.write(note{Partition: &id, Sequences: &q}, false)
}
