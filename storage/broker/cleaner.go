package broker

import (
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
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
