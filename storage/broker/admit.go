package broker

import (
	"errors"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

// brokerTime stands for batch.LogAppendTime in a stored batch, since kfake breaks the checksum
// of one that has the real bit. Kafka leaves this bit unused. A fetch swaps them.
const brokerTime = 0x4000

// admission checks one batch from a producer. kfake stores any bytes with the right
// checksum, and trusts their counts and lengths when it reads them later.
type admission struct {
	*Broker
	topic    *topic
	settings *settings
	now      int64

	// rebuilt says that admit returned other bytes than it was given.
	rebuilt bool
}

// admit returns the batch to store, which it may have changed in place.
func (a *admission) admit(data []byte) ([]byte, *refusal) {
	b, why := a.checkHeader(data)
	if why == nil {
		why = a.reserveMemory(int64(len(b)))
	}
	if why != nil {
		return nil, why
	}
	if b.Codec() != kgo.CodecNone {
		a.codecs.slots <- struct{}{}
		defer func() { <-a.codecs.slots }()
	}
	payload, err := a.codecs.unpack(b.Payload(), b.Codec())
	if errors.Is(err, kgo.ErrMaxDecompress) {
		return nil, refuse(kerr.MessageTooLarge, "the batch unpacks to more than %d bytes: send smaller batches", maxUnpackedBatch)
	}
	if err != nil {
		return nil, refuse(kerr.InvalidRecord, "the batch cannot be decompressed: %v", err)
	}
	latest, why := a.checkRecords(b, payload)
	if why != nil {
		return nil, why
	}

	first, attributes := b.FirstTimestamp(), b.Attributes()&(batch.Codec|batch.Transactional)
	codec := b.Codec()
	if a.settings.recompress {
		codec = a.settings.codec
	}
	if a.settings.logAppendTime {
		first, latest, attributes = a.now, a.now, attributes|brokerTime
		payload = withoutTimestamps(payload)
	}
	a.rebuilt = a.settings.logAppendTime || codec != b.Codec()
	// Some clients leave the latest timestamp unset, and retention and searches by time go by it.
	if !a.rebuilt && latest == b.MaxTimestamp() && attributes == b.Attributes() {
		return b, nil
	}
	b.SetAttributes(attributes)
	b.SetTimestamps(first, latest)
	if a.rebuilt {
		b = b.WithPayload(a.codecs.pack(payload, codec))
	}
	return b.Seal(), nil
}

func (a *admission) checkHeader(data []byte) (batch.Batch, *refusal) {
	b, ok := batch.Cut(data)
	switch {
	case int64(len(data)) > a.settings.maxMessageBytes:
		return nil, refuse(kerr.MessageTooLarge, "the batch has %d bytes: send less, or raise the topic's max.message.bytes from %d", len(data), a.settings.maxMessageBytes)
	case !ok || !b.Intact():
		return nil, refuse(kerr.CorruptMessage, "the batch is cut short, has a wrong checksum, or is not in format 2")
	case len(b) < len(data):
		return nil, refuse(kerr.InvalidRecord, "a request may hold only one batch for a partition")
	case b.FirstOffset() != 0 || b.Count() < 1 || b.EndOffset() != int64(b.Count()):
		return nil, refuse(kerr.InvalidRecord, "the batch claims %d records at offsets %d to %d", b.Count(), b.FirstOffset(), b.EndOffset()-1)
	case b.Is(batch.Control):
		return nil, refuse(kerr.InvalidRecord, "only the broker writes control batches")
	case b.Is(batch.LogAppendTime) && !a.settings.logAppendTime:
		return nil, refuse(kerr.InvalidTimestamp, "only the broker sets LogAppendTime: set message.timestamp.type on the topic")
	case b.ProducerID() >= 0 && (b.FirstSequence() < 0 || b.ProducerEpoch() < 0):
		return nil, refuse(kerr.InvalidRecord, "the batch has a producer id, but no sequence number or epoch")
	}
	return b, a.transactions.checkProducer(b)
}

// checkRecords returns the latest timestamp.
func (a *admission) checkRecords(b batch.Batch, payload []byte) (latest int64, why *refusal) {
	s, base := a.settings, b.FirstTimestamp()
	latest = math.MinInt64
	oldestTombstone := a.now
	var r batch.Record
	for i := range b.Count() {
		var err error
		if payload, err = r.Read(payload); err != nil {
			return 0, refuse(kerr.InvalidRecord, "record %d of the batch is malformed: %v", i, err)
		}
		timestamp := base + r.TimestampDelta
		latest = max(latest, timestamp)
		switch {
		case r.OffsetDelta != i:
			return 0, refuse(kerr.InvalidRecord, "record %d of the batch calls itself record %d", i, r.OffsetDelta)
		case r.Key == nil && s.compact:
			return 0, refuse(kerr.InvalidRecord, "record %d of the batch has no key, which a compacted topic needs", i)
		case s.boundsTime && timestamp != -1 && (a.now-timestamp > s.maxBefore || timestamp-a.now > s.maxAfter):
			return 0, refuse(kerr.InvalidTimestamp, "record %d of the batch has timestamp %d, further from the broker's %d than the topic's message.timestamp.before.max.ms or after.max.ms allows", i, timestamp, a.now)
		case r.Value == nil && !s.logAppendTime:
			// kfake's compaction cuts the delta to 32 bits.
			oldestTombstone = min(oldestTombstone, max(-1, base+int64(int32(r.TimestampDelta))))
		}
		if s.validateKey || s.validateValue {
			if why := a.validate(i, &r); why != nil {
				return 0, why
			}
		}
	}
	if len(payload) > 0 {
		return 0, refuse(kerr.InvalidRecord, "the batch has %d bytes after its last record", len(payload))
	}
	a.topic.noteTombstoneAge(a.now - oldestTombstone)
	return latest, nil
}

func (a *admission) validate(index int32, r *batch.Record) *refusal {
	for _, part := range [...]struct {
		name, header string
		wanted       bool
		data         []byte
	}{{"key", "__key_schema_id", a.settings.validateKey, r.Key}, {"value", "__value_schema_id", a.settings.validateValue, r.Value}} {
		if !part.wanted || part.data == nil {
			continue
		}
		if a.cfg.Validate == nil {
			return refuse(kerr.InvalidRecord, "the topic sets confluent.%s.schema.validation, but the broker runs without a registry", part.name)
		}
		if id := r.Header(part.header); id != nil {
			part.data = slices.Concat(id, part.data)
		}
		if err := a.cfg.Validate(a.topic.name, part.name == "key", part.data); err != nil {
			return refuse(kerr.InvalidRecord, "the %s of record %d of the batch (key %.64q) fails schema validation: %v", part.name, index, r.Key, err)
		}
	}
	return nil
}

// withoutTimestamps gives each record of a checked payload the batch's own time.
func withoutTimestamps(payload []byte) []byte {
	out := make([]byte, 0, len(payload))
	for len(payload) > 0 {
		var r batch.Record
		payload, _ = r.Read(payload)
		r.TimestampDelta = 0
		out = r.Append(out)
	}
	return out
}
