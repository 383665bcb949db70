//go:build linux

package broker

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func rawFrame(key, version int16, body []byte) []byte {
	frame := binary.BigEndian.AppendUint16(make([]byte, 4), uint16(key))
	frame = binary.BigEndian.AppendUint16(frame, uint16(version))
	return withSize(append(append(frame, 0, 0, 0, 1, 0xff, 0xff), body...))
}

// serves checks that the broker still does its job.
func (c *cluster) serves(topic string) {
	c.t.Helper()
	fresh := connect(c.t, c.addr)
	fresh.create(topic, 1)
	fresh.put(topic, "a")
	fresh.expect(topic, "0:a")
}

func TestBadFrames(t *testing.T) {
	p := spawn(t, "127.0.0.1:0")
	c := connect(t, p.ready())
	hugeCount := []byte{0xff, 0xff, 0xff, 0xff, 0x07}
	// Each of 20 million topics takes two bytes here, and eighty once it is decoded.
	emptyTopics := append(binary.AppendUvarint([]byte{0, 0, 0, 1, 0, 0, 0, 0}, 20e6), bytes.Repeat([]byte{1, 1, 0}, 20e6)...)
	longName := &kmsg.OffsetCommitRequest{Group: strings.Repeat("g", 20_000), Generation: -1}
	for name, data := range map[string][]byte{
		"key 999":          rawFrame(999, 0, nil),
		"key -1":           rawFrame(-1, 0, nil),
		"unimplemented":    rawFrame(kmsg.DescribeQuorum.Int16(), 0, nil),
		"future version":   rawFrame(kmsg.Metadata.Int16(), 99, nil),
		"framed text":      withSize([]byte("....hello, broker")),
		"4 GB":             {0xff, 0xff, 0xff, 0xff},
		"zero length":      {0, 0, 0, 0},
		"huge array":       rawFrame(kmsg.Metadata.Int16(), 1, []byte{0x7f, 0xff, 0xff, 0xff}),
		"huge tag count":   rawFrame(kmsg.Metadata.Int16(), 12, hugeCount),
		"large Metadata":   rawFrame(kmsg.Metadata.Int16(), 1, make([]byte, 2<<20)),
		"Produce of husks": rawFrame(kmsg.Produce.Int16(), 9, emptyTopics),
		"long name":        frameOf(longName, 8),
	} {
		w := dial(t, c.addr)
		w.Write(data)
		equal(t, "reply to "+name, w.rest(), "")
	}

	resp, err := http.Get("http://" + c.addr + "/subjects")
	must(t, err)
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	contains(t, string(page), "Kafka port")
	if err := tls.Client(dial(t, c.addr), &tls.Config{ServerName: "localhost"}).Handshake(); err == nil {
		t.Error("a TLS handshake succeeded")
	}
	c.serves("after")
	p.kill()
	contains(t, p.logged, "API key 999", "speaks HTTP", "speaks TLS", "beside its records", "other text of more than")
}

func TestEmptyRequestOfEveryVersion(t *testing.T) {
	c := connect(t, spawn(t, "127.0.0.1:0").ready())
	for _, api := range call[*kmsg.ApiVersionsResponse](dial(t, c.addr), kmsg.NewPtrApiVersionsRequest(), 0).ApiKeys {
		for version := api.MinVersion; version <= api.MaxVersion; version++ {
			req := kmsg.RequestForKey(api.ApiKey)
			if produce, ok := req.(*kmsg.ProduceRequest); ok {
				produce.Acks = 1
			}
			w := dial(t, c.addr)
			w.Write(frameOf(req, version))
			w.readFrame()
			w.Close()
		}
	}
	c.serves("after")
}

func TestDecompressionBombs(t *testing.T) {
	testenv.Slow(t)
	p := spawn(t, "127.0.0.1:0")
	c := connect(t, p.ready())
	c.create("t", 1, "max.message.bytes=50000000")
	var wg sync.WaitGroup
	for codec, repeats := range map[kgo.CompressionCodecType]int{kgo.CodecGzip: 8, kgo.CodecZstd: 75, kgo.CodecSnappy: 1, kgo.CodecLz4: 1} {
		// Streams of gzip and of zstd may follow each other: 320 MB and 3 GB.
		packed, _ := newCodecs().pack(make([]byte, 40e6), codec)
		bomb := tampered(func(b *kmsg.RecordBatch) { b.Attributes, b.Records = int16(codec), bytes.Repeat(packed, repeats) })
		for range 5 {
			w := dial(t, c.addr)
			wg.Go(func() {
				equal(t, fmt.Sprint("codec ", codec), codeName(w.produce("t", bomb).ErrorCode), "MESSAGE_TOO_LARGE")
			})
		}
	}
	wg.Wait()
	c.serves("after")
	t.Log("peak memory:", p.peakMemory())
}

func TestReadersThatNeverRead(t *testing.T) {
	testenv.Slow(t)
	p := spawn(t, "127.0.0.1:0")
	c := connect(t, p.ready())
	c.create("t", 1)
	for range 60 {
		c.put("t", strings.Repeat("x", 900_000))
	}
	for range 60 {
		w := dial(t, c.addr)
		w.Write(frameOf(fetchRequest("t", 1, 60e6), 12))
		_, err := w.Read(make([]byte, 1))
		must(t, err)
	}
	equal(t, "records that another reader gets", len(c.readFrom("t", 0)), 60)
	t.Log("peak memory:", p.peakMemory())
}

func TestOutOfFiles(t *testing.T) {
	p := spawn(t, "127.0.0.1:0", filesVariable+"=32")
	c := connect(t, p.ready())
	var flood []wire
	for range 64 {
		flood = append(flood, dial(t, c.addr))
	}
	p.logged.await(t, "too many open files")
	for _, w := range flood {
		w.Close()
	}
	c.serves("after")
}

func TestSlowAndSurplusConnections(t *testing.T) {
	r := start(t, Config{limits: &limits{connections: 2, partitions: 10, transfer: 200 * time.Millisecond}})
	idle, truncated := dial(t, r.addr), dial(t, r.addr)
	for _, w := range []wire{idle, truncated} {
		call[*kmsg.MetadataResponse](w, kmsg.NewPtrMetadataRequest(), 12)
	}
	dial(t, r.addr).rest()
	truncated.Write(frameOf(kmsg.NewPtrMetadataRequest(), 12)[:10])
	truncated.rest()
	contains(t, r.logged, "too many are open", "sent no whole request within 200ms")

	inProcess := connect(t, r.addr, r.ClientOptions()...)
	inProcess.create("t", 1)
	inProcess.put("t", strings.Repeat("x", 900_000))
	idle.Write(bytes.Repeat(frameOf(fetchRequest("t", 1, 1e6), 12), 100))
	r.logged.await(t, "did not read its reply")
}
