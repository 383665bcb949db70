package broker

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
)

type badBatch struct {
	name, want string
	data       []byte
}

// badBatches get the same errors from Apache Kafka.
func badBatches() []badBatch {
	wrongChecksum := batchOf(plainHeader(), "k=v")
	wrongChecksum[len(wrongChecksum)-2] ^= 1
	count := func(n int32) []byte {
		return tampered(func(b *kmsg.RecordBatch) { b.NumRecords, b.LastOffsetDelta = n, n-1 })
	}
	return []badBatch{
		{"wrong checksum", "CORRUPT_MESSAGE", wrongChecksum},
		{"junk records", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Records = []byte("junk junk junk") })},
		{"negative count", "INVALID_RECORD", count(-5)},
		{"two billion records", "INVALID_RECORD", count(2e9)},
		{"record longer than its batch", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Records[0] = 0x7e })},
		{"bytes after the last record", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Records = append(b.Records, 0) })},
		{"control batch", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Attributes = batch.Control })},
		{"first offset", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.FirstOffset = 7 })},
		{"no sequence number", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.ProducerID, b.ProducerEpoch = 5, 0 })},
		{"two batches", "INVALID_RECORD", append(batchOf(plainHeader(), "a"), batchOf(plainHeader(), "b")...)},
		{"too large", "MESSAGE_TOO_LARGE", batchOf(plainHeader(), strings.Repeat("x", 2<<20))},
	}
}

func TestBadBatchSparesOtherPartitions(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 2)
	w := dial(t, r.addr)
	cases := append(badBatches(),
		badBatch{"junk gzip", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Attributes = 1 })},
		badBatch{"unknown codec", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Attributes = 6 })},
		badBatch{"offset delta", "INVALID_RECORD", tampered(func(b *kmsg.RecordBatch) { b.Records[3] = 8 })},
		badBatch{"LogAppendTime from a client", "INVALID_TIMESTAMP", tampered(func(b *kmsg.RecordBatch) { b.Attributes = batch.LogAppendTime })},
		badBatch{"nothing", "CORRUPT_MESSAGE", nil},
	)
	for i, bad := range cases {
		got := make(map[int32]string)
		for _, sp := range call[*kmsg.ProduceResponse](w, produceRequest("t", bad.data, batchOf(plainHeader(), "good")), 9).Topics[0].Partitions {
			got[sp.Partition] = fmt.Sprint(codeName(sp.ErrorCode), " at ", sp.BaseOffset)
		}
		equal(t, bad.name, got[0], bad.want+" at -1")
		equal(t, "the batch beside "+bad.name, got[1], fmt.Sprint("OK at ", i))
	}
	r.put("t", "a")
	r.expect("t", "0:a")
}

func TestSchemaValidation(t *testing.T) {
	r := start(t, Config{Validate: func(topic string, isKey bool, data []byte) error {
		if string(data) == "panic" {
			panic("in the validator")
		}
		if !bytes.HasPrefix(data, []byte("ok")) {
			return fmt.Errorf("no schema id in %s, isKey %v", topic, isKey)
		}
		return nil
	}})
	r.create("values", 1, "confluent.value.schema.validation=true")
	r.create("keys", 1, "confluent.key.schema.validation=TRUE")
	r.create("any", 1)
	try := func(topic, text string) error {
		return r.newClient(kgo.ProducerBatchCompression(kgo.ZstdCompression())).ProduceSync(r.within, record(topic, text)).FirstErr()
	}
	must(t, errors.Join(try("values", "bad=ok"), try("values", "tombstone="), try("keys", "ok=bad"), try("keys", "keyless"), try("any", "bad=bad")))
	idInHeader := record("keys", "bare=bad")
	idInHeader.Headers = []kgo.RecordHeader{{Key: "__key_schema_id", Value: []byte("ok")}, {Key: "other"}}
	must(t, r.client.ProduceSync(r.within, idInHeader).FirstErr())
	for topic, text := range map[string]string{"values": "ok=" + strings.Repeat("bad", 1000), "keys": "bad=ok"} {
		if err := try(topic, text); !errors.Is(err, kerr.InvalidRecord) {
			t.Errorf("%s: got %v, want INVALID_RECORD", topic, err)
		}
	}
	w := dial(t, r.addr)
	contains(t, *w.produce("values", batchOf(plainHeader(), "a=ok", "b=bad")).ErrorMessage, "value of record 1")
	contains(t, r.logged, "topic=values partition=0", `the value of record 1 of the batch (key \"b\")`, "no schema id in keys, isKey true")

	w.Write(frameOf(produceRequest("values", batchOf(plainHeader(), "panic")), 9))
	w.rest()
	r.put("values", "k=ok")
	r.expect("values", "0:bad=ok 1:tombstone= 2:k=ok")
}

func TestLogAppendTime(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1, "message.timestamp.type=LogAppendTime")
	before := time.Now().Truncate(time.Millisecond)
	sent := []*kgo.Record{record("t", "a="+strings.Repeat("x", 500)), record("t", "b=")}
	sent[0].Timestamp, sent[1].Timestamp = time.UnixMilli(1), time.Now().Add(time.Hour)
	sent[1].Headers = []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}
	must(t, r.newClient(kgo.ProducerBatchCompression(kgo.Lz4Compression())).ProduceSync(r.within, sent...).FirstErr())
	if at := dial(t, r.addr).produce("t", batchOf(plainHeader(), "c")).LogAppendTime; at < before.UnixMilli() {
		t.Errorf("the reply has append time %d", at)
	}

	r = r.crash()
	got := r.readFrom("t", 0)
	equal(t, "records", show(got), "0:a="+strings.Repeat("x", 500)+" 1:b= 2:c")
	equal(t, "header", fmt.Sprintf("%s", got[1].Headers), "[{h v}]")
	for _, record := range got {
		if record.Timestamp.Before(before) || record.Timestamp.After(time.Now()) || record.Attrs.TimestampType() != 1 {
			t.Errorf("record %d has time %v of type %d", record.Offset, record.Timestamp, record.Attrs.TimestampType())
		}
	}
}

func TestTopicCompression(t *testing.T) {
	r := start(t, Config{})
	producer := r.newClient(kgo.ProducerBatchCompression(kgo.GzipCompression()))
	value := strings.Repeat("x", 1000)
	for name, want := range map[string]uint8{"uncompressed": 0, "producer": 1, "snappy": 2, "lz4": 3, "zstd": 4} {
		r.create(name, 1, "compression.type="+name)
		r.putWith(producer, name, value)
		got := r.readFrom(name, 0)
		equal(t, "records", show(got), "0:"+value)
		equal(t, "codec for "+name, got[0].Attrs.CompressionType(), want)
	}
}

func TestMissingLatestTimestampIsFilledIn(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1)
	dial(t, r.addr).produce("t", tampered(func(b *kmsg.RecordBatch) { b.FirstTimestamp, b.MaxTimestamp = 500, -1 }))
	found, err := r.admin.ListOffsetsAfterMilli(r.within, 400, "t")
	must(t, err)
	equal(t, "first offset after 400", found["t"][0].Offset, 0)
}

func TestNoAcknowledgement(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1)
	w := dial(t, r.addr)
	for _, data := range [][]byte{batchOf(plainHeader(), "a"), batchOf(plainHeader(), "b"), []byte("junk")} {
		req := produceRequest("t", data)
		req.Acks = 0
		w.Write(frameOf(req, 9))
	}
	equal(t, "reply", w.rest(), "")
	r.expect("t", "0:a 1:b")
}

func TestLargeRecord(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1, "max.message.bytes=30000000")
	r.putWith(r.newClient(kgo.ProducerBatchMaxBytes(30e6)), "t", strings.Repeat("x", 20e6))
	equal(t, "size", len(r.readFrom("t", 0)[0].Value), 20e6)
}

func TestMemoryLimit(t *testing.T) {
	r := start(t, Config{MemoryLimit: 2500})
	r.create("t", 1)
	large := strings.Repeat("x", 1000)
	r.put("t", large, large)
	contains(t, r.client.ProduceSync(r.within, record("t", large)).FirstErr(), "POLICY_VIOLATION")
	contains(t, r.logged, "give it a data directory")
	must(t, r.deleteBefore("t", 1))
	r.put("t", large)
}
