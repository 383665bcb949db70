package broker

import (
	"fmt"
	"hash/maphash"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// compactionDue follows Kafka, which compacts only once a segment has filled up or aged.
func (p *partition) compactionDue(s *settings, info *kfake.PartitionInfo, now time.Time) bool {
	if p.dirtySince.IsZero() {
		return false
	}
	age, dirty := now.Sub(p.dirtySince).Milliseconds(), info.NumBytes-p.cleanBytes
	rolled := age >= s.segmentMs || dirty >= s.segmentBytes
	return age >= s.maxCompactLag || rolled && float64(dirty) >= s.minDirtyRatio*float64(info.NumBytes)
}

// compact has kfake compact one topic, by showing it the policy for just that long.
func (b *Broker) compact(t *topic, now time.Time) error {
	if b.cfg.Hold != nil {
		release, ok := b.cfg.Hold(t.name)
		if !ok {
			return nil
		}
		defer release()
	}
	b.gate.Lock()
	defer b.gate.Unlock()
	s := t.settings.Load()
	if len(t.partitions) == 0 || !s.compact || b.Err() != nil {
		return nil // deleted, changed or stopped meanwhile
	}
	before := b.backend.PartitionInfos(t.name)
	for _, info := range before {
		if info.LastStableOffset < info.HighWatermark {
			return nil // kfake would let a value that may yet be aborted replace a committed one
		}
	}
	for _, p := range t.partitions {
		p.dirtySince = time.Time{} // after a failure too, the next try waits its turn
	}
	for _, info := range before {
		if err := b.checkSurvivors(t, info); err != nil {
			return err
		}
	}
	for i, info := range before {
		if err := b.check(b.store.SaveSequences(t.name, t.id, info.Partition)); err != nil {
			return err
		}
		p := t.partitions[i]
		p.CleanedTo = info.HighWatermark
		if err := b.check(b.store.SetBounds(t.id, info.Partition, p.Bounds)); err != nil {
			return err
		}
	}

	// kfake removes the old segments before it writes the new ones.
	if err := b.store.Preserve(t.name, len(t.partitions)); err != nil {
		return err
	}
	t.compacted.Store(true)
	if err := b.storeSettings(t, s, map[string]string{cleanupPolicy: "compact", deleteRetention: strconv.FormatInt(b.tombstoneLife(t, now), 10)}); err != nil {
		return err
	}
	b.backend.Compact()
	if err := b.storeSettings(t, s, nil); err != nil {
		return err // the broker has stopped, and the next start puts the old segments back
	}
	for i, info := range b.backend.PartitionInfos(t.name) {
		p := t.partitions[i]
		p.compactedTo, p.cleanBytes = p.CleanedTo, info.NumBytes
		if info.LogStartOffset < p.Start { // kfake moves the start to the first batch that it kept
			b.backend.DeleteRecords(t.name, info.Partition, p.Start)
		}
	}
	return b.check(b.store.Release())
}

// tombstoneLife returns the age at which kfake may drop a tombstone. It goes by the record's
// timestamp, but a consumer that is halfway through needs delete.retention.ms from its arrival.
func (b *Broker) tombstoneLife(t *topic, now time.Time) int64 {
	life, backdated := t.settings.Load().deleteRetentionMs, t.tombstoneAge.Load()
	// When the tombstones of an earlier run arrived is not known.
	if b.store != nil && now.Sub(b.started).Milliseconds() < life || life > math.MaxInt64-backdated {
		return math.MaxInt64
	}
	return life + backdated
}

// checkSurvivors refuses a partition whose latest records would not fit in memory, where kfake compacts it.
func (b *Broker) checkSurvivors(t *topic, info *kfake.PartitionInfo) error {
	limit := b.limits.survivorBytes
	if info.NumBytes <= limit {
		return nil
	}
	const bytesPerKey = 64 // in kfake's index, and in this one
	seed, sizes, total := maphash.MakeSeed(), make(map[uint64]int), int64(0)
	for offset := info.LogStartOffset; offset < info.HighWatermark; {
		sp, err := b.read(t, info.Partition, offset, maxFetch, 0)
		if err != nil || len(sp.RecordBatches) == 0 {
			return err
		}
		for stored := range batch.All(sp.RecordBatches) {
			offset = stored.EndOffset()
			payload, err := b.codecs.unpack(stored.Payload(), stored.Codec())
			for r := new(batch.Record); err == nil && len(payload) > 0; {
				payload, err = r.Read(payload)
				key, size := maphash.Bytes(seed, r.Key), bytesPerKey+len(r.Key)+len(r.Value)
				total += int64(size - sizes[key])
				sizes[key] = size
			}
			if err != nil {
				return err
			}
			if total > limit {
				return fmt.Errorf("the latest records of partition %d take more than %d bytes, the most that can be compacted: use more partitions", info.Partition, limit)
			}
		}
	}
	return nil
}
