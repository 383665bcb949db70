//go:build linux

package broker

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage/batch"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// TestFuzzedFrames sends random requests to a broker in memory and to one on disk, which must
// then also start again. The state of groups and transactions matters more than the path through
// one request, so this is not a Go fuzz target. One client sends a fixed number, so that a run
// can be repeated; for BROOKLET_FUZZ_SECONDS, eight race each other.
func TestFuzzedFrames(t *testing.T) {
	testenv.Slow(t)
	seed := uint64(setting(t, "BROOKLET_SEED", 1))
	clients, enough := uint64(1), func(sent int) bool { return sent >= 2000 }
	if seconds := setting(t, "BROOKLET_FUZZ_SECONDS", 0); seconds > 0 {
		end := time.Now().Add(time.Duration(seconds) * time.Second)
		clients, enough = 8, func(int) bool { return time.Now().After(end) }
	}
	for name, dir := range map[string]string{"memory": "", "disk": t.TempDir()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := spawn(t, "127.0.0.1:0", dirVariable+"="+dir)
			c := connect(t, p.ready())
			f := &fuzzer{apis: call[*kmsg.ApiVersionsResponse](dial(t, c.addr), kmsg.NewPtrApiVersionsRequest(), 0).ApiKeys, seen: make(map[string][]reflect.Value)}
			var wg sync.WaitGroup
			for client := range clients {
				wg.Go(func() { f.run(c.addr, rand.New(rand.NewPCG(seed, client)), enough) })
			}
			wg.Wait()
			c.serves("after")
			t.Logf("seed %d: %d frames, peak memory %s", seed, f.sent, p.peakMemory())
			p.kill()
			if _, panicked, ok := strings.Cut(p.logged.String(), "internal error"); ok {
				t.Errorf("a request's handler panicked: %.3000s", panicked)
			}
			connect(t, spawn(t, "127.0.0.1:0", dirVariable+"="+dir).ready()).serves("restarted")
		})
	}
}

type fuzzer struct {
	apis []kmsg.ApiVersionsResponseApiKey

	mu   sync.Mutex
	sent int
	// seen has recent values from replies by field name, so that requests carry real member, producer and topic ids.
	seen map[string][]reflect.Value
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (f *fuzzer) run(addr string, random *rand.Rand, enough func(sent int) bool) {
	for sent := 0; !enough(sent); {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		for ; err == nil && !enough(sent); sent++ {
			err = f.exchange(wire{Conn: conn}, random)
		}
		conn.Close()
	}
}

func (f *fuzzer) exchange(w wire, random *rand.Rand) error {
	api := pick(random, f.apis...)
	if random.IntN(2) == 0 {
		stateful := pick(random, kmsg.Produce, kmsg.Fetch, kmsg.JoinGroup, kmsg.JoinGroup, kmsg.SyncGroup, kmsg.LeaveGroup, kmsg.OffsetCommit,
			kmsg.EndTxn, kmsg.ConsumerGroupHeartbeat, kmsg.ShareGroupHeartbeat, kmsg.ShareFetch)
		api = f.apis[slices.IndexFunc(f.apis, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == stateful.Int16() })]
	}
	req := kmsg.RequestForKey(api.ApiKey)
	f.mu.Lock()
	f.sent++
	f.fill(reflect.ValueOf(req).Elem(), "", random)
	f.mu.Unlock()
	frame := frameOf(req, pick(random, api.MaxVersion, api.MinVersion+int16(random.IntN(int(api.MaxVersion-api.MinVersion)+1))))
	if len(frame) == 0 {
		return nil // that version cannot hold these values
	}
	for random.IntN(10) == 0 {
		frame[random.IntN(len(frame))] = pick(random, 0, 0x7f, 0xff, byte(random.Uint32()))
	}

	w.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := w.Write(frame); err != nil {
		return err
	}
	reply, err := w.readFrame()
	if os.IsTimeout(err) || len(reply) < 9 {
		return os.ErrDeadlineExceeded
	}
	if resp, err := decodeReply[kmsg.Response](req, reply, err); err == nil {
		f.mu.Lock()
		f.remember(reflect.ValueOf(resp), "")
		f.mu.Unlock()
	}
	return err
}

func (f *fuzzer) remember(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.Pointer:
		f.remember(v.Elem(), name)
	case reflect.Struct:
		for field, value := range v.Fields() {
			f.remember(value, field.Name)
		}
	case reflect.Slice:
		for i := range min(v.Len(), 3) {
			f.remember(v.Index(i), "")
		}
	default:
		isID := slices.Contains([]string{"MemberID", "MemberEpoch", "Generation", "ProducerID", "ProducerEpoch", "TopicID"}, name)
		if isID && v.IsValid() && !v.IsZero() && (!v.CanInt() || v.Int() > 0) {
			f.seen[name] = append(f.seen[name][max(0, len(f.seen[name])-3):], v)
		}
	}
}

// likely has values that get a field past the first checks.
func likely(name string) []any {
	switch name {
	case "Topic", "TopicNames", "ResourceName", "SubscribedTopicNames":
		return []any{"t", "u", "v", offsetsTopic}
	case "Group", "GroupID", "Groups", "TransactionalID", "TransactionID", "InstanceID":
		return []any{"g", "h", "i"}
	case "ProtocolType":
		return []any{"consumer"}
	case "MemberID":
		return []any{"", "m", "n"}
	case "ServerAssignor":
		return []any{"range", "uniform"}
	case "Name":
		return []any{"range", "sticky", cleanupPolicy, "segment.ms", "retention.ms", "retention.bytes", "consumer.session.timeout.ms", "share.auto.offset.reset", "share.record.lock.duration.ms"}
	case "Value":
		return []any{"compact", "compact,delete", "earliest", "1", "0", "-1"}
	case "ResourceType":
		return []any{2, 32}
	case "SessionTimeoutMillis":
		return []any{6000}
	case "RebalanceTimeoutMillis", "MaxWaitMillis", "TransactionTimeoutMillis", "TimeoutMillis":
		return []any{1, 10, 40}
	case "Acks", "ReplicationFactor", "CurrentLeaderEpoch", "SessionEpoch", "ReplicaID":
		return []any{-1}
	case "MaxBytes", "PartitionMaxBytes", "MaxRecords":
		return []any{100, 1 << 20}
	}
	return nil
}

func (f *fuzzer) fill(v reflect.Value, name string, random *rand.Rand) {
	if seen := f.seen[name]; len(seen) > 0 && random.IntN(3) > 0 && seen[0].CanConvert(v.Type()) {
		v.Set(pick(random, seen...).Convert(v.Type()))
		return
	}
	if values := likely(name); values != nil && random.IntN(10) > 0 {
		if value := reflect.ValueOf(pick(random, values...)); value.Kind() == v.Kind() || value.CanInt() && v.CanInt() {
			v.Set(value.Convert(v.Type()))
			return
		}
	}
	switch {
	case name == "Records":
		header := plainHeader()
		if random.IntN(2) == 0 {
			f.fill(reflect.ValueOf(&header.ProducerID).Elem(), "ProducerID", random)
			f.fill(reflect.ValueOf(&header.ProducerEpoch).Elem(), "ProducerEpoch", random)
			header.FirstSequence, header.Attributes = pick[int32](random, 0, 2), pick[int16](random, 0, batch.Transactional)
		}
		data := batchOf(header, fmt.Sprint(random.IntN(5), "=v"), "k=")
		if random.IntN(4) == 0 {
			data[21+random.IntN(len(data)-21)] = byte(random.Uint32())
		}
		v.SetBytes(data.Seal())
	case v.Kind() == reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case v.CanInt() && random.IntN(8) > 0:
		v.SetInt(pick[int64](random, 0, 0, 0, 1, 1, 2, -1))
	case v.CanInt():
		v.SetInt(pick[int64](random, -2, -3, 5, math.MaxInt16, math.MaxInt32, math.MinInt32, math.MaxInt64, math.MinInt64))
	case v.Kind() == reflect.String && random.IntN(50) > 0:
		v.SetString(pick(random, "", "t", "g", "0", ".*", "(", "../x", "\xff"))
	case v.Kind() == reflect.String:
		v.SetString(strings.Repeat("x", pick(random, 300, maxString, 40_000)))
	case v.Kind() == reflect.Pointer && random.IntN(2) == 0:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem(), name, random)
	case v.Kind() == reflect.Slice && random.IntN(8) > 0:
		length := pick(random, 0, 1, 1, 1, 2, 3)
		v.Set(reflect.MakeSlice(v.Type(), length, length))
		for i := range length {
			f.fill(v.Index(i), name, random)
		}
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if value.CanSet() {
				f.fill(value, field.Name, random)
			}
		}
	}
}
