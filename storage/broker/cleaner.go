package broker

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/broker/internal/batch"
)

const (
	cleanInterval = time.Second
	// A record with an old timestamp still stays this long, or for retention.ms if that is less.
	// Kafka's check every five minutes gives it about as long.
	retentionGrace = 5 * time.Minute
)

// sample says that a partition had reached an end offset by some time.
type sample struct {
	at  time.Time
	end int64
}

func (b *Broker) cleanRegularly() {
	ticker := time.NewTicker(cleanInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			b.clean(time.Now())
		case <-b.ctx.Done():
			return
		}
	}
}

// clean applies retention and compaction to the topics that ask for them.
func (b *Broker) clean(now time.Time) {
	b.cleaning.Lock()
	defer b.cleaning.Unlock()
	for _, t := range b.topics.all() {
		s := t.settings.Load()
		expires := s.delete && (s.retentionMs >= 0 || s.retentionBytes >= 0)
		if !expires && !s.compact {
			continue
		}
		b.gate.RLock()
		partitions, infos := t.partitions, b.backend.PartitionInfos(t.name)
		b.gate.RUnlock()

		var errs []error
		due, held := false, false
		for i, p := range partitions {
			p.observe(now, infos[i])
			if expires {
				errs = append(errs, b.expire(t, p, infos[i], now))
			}
			due = due || p.compactionDue(s, infos[i], now)
			held = held || now.Sub(p.growth[len(p.growth)-1].at).Milliseconds() < s.minCompactLag
		}
		if s.compact && due && !held {
			errs = append(errs, b.compact(t, now))
		}
		_, deleted := b.topics.find("", t.id)
		if err := errors.Join(errs...); err != nil && deleted == nil && b.Err() == nil {
			b.refusals.Warn("did not clean a topic, which keeps all its records", "topic", t.name, "reason", err)
		}
	}
}

func (p *partition) observe(now time.Time, info *kfake.PartitionInfo) {
	if n := len(p.growth); n == 0 || p.growth[n-1].end < info.HighWatermark {
		p.growth = append(p.growth, sample{now, info.HighWatermark})
	}
	for len(p.growth) > 1 && now.Sub(p.growth[1].at) >= retentionGrace {
		p.growth = p.growth[1:]
	}
	if p.dirtySince.IsZero() && info.HighWatermark > p.CleanedTo {
		p.dirtySince = now
	}
	p.cleanBytes = min(p.cleanBytes, info.NumBytes)
}

// expire removes the oldest records for as long as each is past retention. kfake's own
// retention removes everything before the last such record, however fresh.
func (b *Broker) expire(t *topic, p *partition, info *kfake.PartitionInfo, now time.Time) error {
	s := t.settings.Load()
	byTime, err := b.endOfExpired(t, p, info, s.retentionMs, now)
	if err != nil {
		return err
	}
	bySize, err := b.endOfExcess(t, info, s.retentionBytes)
	if err != nil {
		return err
	}
	if start := min(max(byTime, bySize), info.LastStableOffset); start > info.LogStartOffset {
		_, err = b.trim(t, info.Partition, start)
	}
	return err
}

func (b *Broker) endOfExpired(t *topic, p *partition, info *kfake.PartitionInfo, retentionMs int64, now time.Time) (int64, error) {
	var end int64
	for _, reached := range p.growth {
		if now.Sub(reached.at).Milliseconds() >= min(retentionMs, retentionGrace.Milliseconds()) {
			end = reached.end
		}
	}
	cutoff := now.UnixMilli() - retentionMs
	if retentionMs < 0 || cutoff < 0 || end <= info.LogStartOffset {
		return 0, nil
	}
	rp := kmsg.NewListOffsetsRequestTopicPartition()
	rp.Partition, rp.Timestamp = info.Partition, cutoff
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: t.name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{rp}}}
	resp, err := ask[*kmsg.ListOffsetsResponse](b.backend, req, 7)
	if err != nil {
		return 0, err
	}
	fresh := resp.Topics[0].Partitions[0]
	if fresh.Offset >= 0 {
		end = min(end, fresh.Offset)
	}
	return end, kerr.ErrorForCode(fresh.ErrorCode)
}

// endOfExcess goes by whole batches and, as Kafka does, leaves at least retentionBytes.
func (b *Broker) endOfExcess(t *topic, info *kfake.PartitionInfo, retentionBytes int64) (int64, error) {
	end := info.LogStartOffset
	for excess := info.NumBytes - retentionBytes; retentionBytes >= 0 && excess > 0; {
		sp, err := b.read(t, info.Partition, end, int(min(excess, maxFetch)), 0)
		if err != nil || len(sp.RecordBatches) == 0 {
			return end, err
		}
		for oldest := range batch.All(sp.RecordBatches) {
			if excess -= int64(len(oldest)); excess >= 0 {
				end = oldest.EndOffset()
			}
		}
	}
	return end, nil
}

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
	for i, info := range before {
		if info.NumBytes > maxCompactedPartition {
			return errors.New("a partition is larger than 2 GiB, the most that can be compacted: use more partitions")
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
