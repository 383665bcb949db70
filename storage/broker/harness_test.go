package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

const patience = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t testing.TB, text any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			t.Errorf("%q is missing from: %v", part, text)
		}
	}
}

func codeName(code int16) string {
	if code == 0 {
		return "OK"
	}
	return kerr.TypedErrorForCode(code).Message
}

type logBuffer struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
}

func newLogBuffer() *logBuffer { return &logBuffer{grown: make(chan struct{}, 1)} }

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case l.grown <- struct{}{}:
	default:
	}
	return l.text.Write(p)
}

func (l *logBuffer) await(t testing.TB, part string) {
	t.Helper()
	for timeout := time.After(patience); !strings.Contains(l.String(), part); {
		select {
		case <-l.grown:
		case <-timeout:
			t.Fatalf("%q is missing from: %v", part, l)
		}
	}
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// cluster drives any Kafka through real clients.
type cluster struct {
	t       testing.TB
	within  context.Context
	addr    string
	options []kgo.Opt
	client  *kgo.Client
	admin   *kadm.Client
}

func connect(t testing.TB, addr string, options ...kgo.Opt) *cluster {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	c := &cluster{t: t, within: ctx, addr: addr, options: append([]kgo.Opt{
		kgo.SeedBrokers(addr), kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond), kgo.HeartbeatInterval(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableClientMetrics(), kgo.FetchMaxWait(100 * time.Millisecond),
	}, options...)}
	c.client = c.newClient()
	c.admin = kadm.NewClient(c.client)
	return c
}

func (c *cluster) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(slices.Concat(c.options, options)...)
	must(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

// create takes configs as "name=value".
func (c *cluster) create(topic string, partitions int32, configs ...string) {
	c.t.Helper()
	must(c.t, c.tryCreate(topic, partitions, configs...))
}

func (c *cluster) tryCreate(topic string, partitions int32, configs ...string) error {
	given := make(map[string]*string)
	for _, config := range configs {
		name, value, _ := strings.Cut(config, "=")
		given[name] = &value
	}
	_, err := c.admin.CreateTopic(c.within, partitions, -1, given, topic)
	return err
}

// record reads "value", "key=value", or "key=" for a tombstone.
func record(topic, text string) *kgo.Record {
	key, value, keyed := strings.Cut(text, "=")
	switch {
	case !keyed:
		return &kgo.Record{Topic: topic, Value: []byte(text)}
	case value == "":
		return &kgo.Record{Topic: topic, Key: []byte(key)}
	}
	return &kgo.Record{Topic: topic, Key: []byte(key), Value: []byte(value)}
}

// put writes each record as a batch of its own.
func (c *cluster) put(topic string, texts ...string) {
	c.t.Helper()
	c.putWith(c.client, topic, texts...)
}

func (c *cluster) putWith(client *kgo.Client, topic string, texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		must(c.t, client.ProduceSync(c.within, record(topic, text)).FirstErr())
	}
}

func (c *cluster) putAt(at time.Time, topic, text string) {
	c.t.Helper()
	r := record(topic, text)
	r.Timestamp = at
	must(c.t, c.client.ProduceSync(c.within, r).FirstErr())
}

func (c *cluster) begin(id string) *kgo.Client {
	client := c.newClient(kgo.TransactionalID(id))
	must(c.t, client.BeginTransaction())
	return client
}

// bounds returns the start and the last stable offset of partition 0.
func (c *cluster) bounds(topic string) (start, stable int64) {
	c.t.Helper()
	starts, err := c.admin.ListStartOffsets(c.within, topic)
	must(c.t, err)
	stables, err := c.admin.ListCommittedOffsets(c.within, topic)
	must(c.t, err)
	must(c.t, stables.Error())
	return starts[topic][0].Offset, stables[topic][0].Offset
}

// readFrom returns the committed records of partition 0 from an offset, or from the start for -1.
func (c *cluster) readFrom(topic string, from int64, options ...kgo.Opt) []*kgo.Record {
	c.t.Helper()
	start, stable := c.bounds(topic)
	if from < 0 {
		from = start
	}
	client := c.newClient(append(options, kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {0: kgo.NewOffset().At(from)}}))...)
	defer client.Close()
	var records []*kgo.Record
	for from < stable {
		fetches := client.PollFetches(c.within)
		must(c.t, fetches.Err())
		for _, r := range fetches.Records() {
			if from = r.Offset + 1; !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	return records
}

// show writes records as "offset:key=value".
func show(records []*kgo.Record) string {
	var texts []string
	for _, r := range records {
		if r.Key == nil {
			texts = append(texts, fmt.Sprintf("%d:%s", r.Offset, r.Value))
		} else {
			texts = append(texts, fmt.Sprintf("%d:%s=%s", r.Offset, r.Key, r.Value))
		}
	}
	return strings.Join(texts, " ")
}

func (c *cluster) expect(topic, want string) {
	c.t.Helper()
	equal(c.t, "records of "+topic, show(c.readFrom(topic, -1)), want)
}

func offsetAt(topic string, at int64) kadm.Offsets {
	return kadm.OffsetsList{{Topic: topic, At: at, LeaderEpoch: -1}}.Offsets()
}

func (c *cluster) commit(group, topic string, at int64) {
	c.t.Helper()
	must(c.t, c.admin.CommitAllOffsets(c.within, group, offsetAt(topic, at)))
}

// committed returns -1 if the group has no offset in partition 0.
func (c *cluster) committed(group, topic string) int64 {
	c.t.Helper()
	offsets, err := c.admin.FetchOffsets(c.within, group)
	must(c.t, err)
	if offset, ok := offsets.Lookup(topic, 0); ok {
		return offset.At
	}
	return -1
}

func (c *cluster) deleteBefore(topic string, offset int64) error {
	deleted, err := c.admin.DeleteRecords(c.within, offsetAt(topic, offset))
	must(c.t, err)
	return deleted.Error()
}

// running is a broker under test, reached through its port.
type running struct {
	*cluster
	*Broker
	logged *logBuffer
}

func start(t testing.TB, cfg Config, options ...kgo.Opt) running {
	t.Helper()
	logged := newLogBuffer()
	cfg.Logger = slog.New(slog.NewTextHandler(logged, nil))
	b, err := Start(cfg)
	must(t, err)
	t.Cleanup(func() { b.Close() })
	return running{connect(t, b.Addr(), options...), b, logged}
}

func openDir(t testing.TB, path string) *storage.Dir {
	t.Helper()
	dir, err := storage.Open(path)
	must(t, err)
	t.Cleanup(func() { dir.Close() })
	return dir
}

func startOnDisk(t testing.TB) running {
	return start(t, Config{Dir: openDir(t, t.TempDir()), Addr: testenv.FreeAddrs(t, 1)[0]})
}

// image copies an idle broker's directory, which is what kill -9 would leave.
func (r running) image() *storage.Dir {
	r.cleaning.Lock()
	defer r.cleaning.Unlock()
	path := r.t.TempDir()
	must(r.t, os.CopyFS(path, os.DirFS(r.cfg.Dir.Path())))
	return openDir(r.t, path)
}

// crash returns a broker that starts from this one's image, on the same port.
func (r running) crash() running { return r.restartFrom(r.image()) }

func (r running) restart() running { return r.restartFrom(r.cfg.Dir) }

func (r running) restartFrom(dir *storage.Dir) running {
	r.t.Helper()
	must(r.t, r.Close())
	return start(r.t, Config{Dir: dir, Addr: r.addr})
}

// wire is a bare connection, for what no client library would send.
type wire struct {
	t testing.TB
	net.Conn
}

func dial(t testing.TB, addr string) wire {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	conn.SetDeadline(time.Now().Add(patience))
	return wire{t, conn}
}

func frameOf(req kmsg.Request, version int16) []byte {
	req.SetVersion(version)
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("test")).AppendRequest(nil, req, 1)
}

func (w wire) readFrame() ([]byte, error) {
	frame := make([]byte, 4)
	if _, err := io.ReadFull(w, frame); err != nil {
		return nil, err
	}
	frame = append(frame, make([]byte, binary.BigEndian.Uint32(frame))...)
	_, err := io.ReadFull(w, frame[4:])
	return frame, err
}

func call[R kmsg.Response](w wire, req kmsg.Request, version int16) R {
	w.t.Helper()
	_, err := w.Write(frameOf(req, version))
	must(w.t, err)
	frame, err := w.readFrame()
	resp, err := decodeReply[R](req, frame, err)
	must(w.t, err)
	return resp
}

// rest waits for the broker to hang up, and returns what it sent before.
func (w wire) rest() string {
	w.t.Helper()
	var rest bytes.Buffer
	if _, err := rest.ReadFrom(w); os.IsTimeout(err) {
		w.t.Fatal("the broker kept the connection open")
	}
	return rest.String()
}

func produceRequest(topic string, batches ...[]byte) *kmsg.ProduceRequest {
	rt := kmsg.ProduceRequestTopic{Topic: topic}
	for partition, data := range batches {
		rt.Partitions = append(rt.Partitions, kmsg.ProduceRequestTopicPartition{Partition: int32(partition), Records: data})
	}
	return &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 10_000, Topics: []kmsg.ProduceRequestTopic{rt}}
}

func (w wire) produce(topic string, data []byte) kmsg.ProduceResponseTopicPartition {
	w.t.Helper()
	return call[*kmsg.ProduceResponse](w, produceRequest(topic, data), 9).Topics[0].Partitions[0]
}

func plainHeader() kmsg.RecordBatch {
	return kmsg.RecordBatch{FirstTimestamp: time.Now().UnixMilli(), ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1}
}

func batchOf(header kmsg.RecordBatch, texts ...string) batch.Batch {
	var records []batch.Record
	for _, text := range texts {
		r := record("", text)
		records = append(records, batch.Record{Key: r.Key, Value: r.Value})
	}
	return batch.Build(header, records...)
}

// tampered returns a batch of one record, changed and then given a true length and checksum.
func tampered(change func(*kmsg.RecordBatch)) []byte {
	var b kmsg.RecordBatch
	b.ReadFrom(batchOf(plainHeader(), "k=v"))
	change(&b)
	return batch.Batch(b.AppendTo(nil)).Seal()
}

func fetchRequest(topic string, partitions int32, maxBytes int32) *kmsg.FetchRequest {
	rt := kmsg.FetchRequestTopic{Topic: topic}
	for partition := range partitions {
		rp := kmsg.NewFetchRequestTopicPartition()
		rp.Partition, rp.PartitionMaxBytes = partition, maxBytes
		rt.Partitions = append(rt.Partitions, rp)
	}
	req := kmsg.NewPtrFetchRequest()
	req.MaxBytes, req.Topics = maxBytes, []kmsg.FetchRequestTopic{rt}
	return req
}
