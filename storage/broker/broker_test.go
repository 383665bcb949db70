package broker

import (
	"errors"
	"fmt"
	"net"
	"testing"
	"testing/synctest"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestTakenPort(t *testing.T) {
	r := start(t, Config{})
	_, err := Start(Config{Addr: r.addr})
	if !errors.Is(err, ErrAddrInUse) {
		t.Errorf("got %v, want ErrAddrInUse", err)
	}
	contains(t, err, r.addr)
}

// synctest fails the test if a goroutine outlives it.
func TestCloseLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, err := Start(Config{NoListener: true})
		must(t, err)
		client, err := kgo.NewClient(append(b.ClientOptions(), kgo.AllowAutoTopicCreation(), kgo.ConsumeTopics("t"), kgo.ConsumerGroup("g"))...)
		must(t, err)
		must(t, client.ProduceSync(t.Context(), record("t", "a")).FirstErr())
		equal(t, "records", show(client.PollFetches(t.Context()).Records()), "0:a")
		client.Close()

		must(t, b.Close())
		must(t, b.Close())
		equal(t, "Sync after Close", b.Sync(), ErrClosed)
		_, err = b.Dial(t.Context(), "", "")
		equal(t, "Dial after Close", err, ErrClosed)
	})
}

func TestAdvertisedAddress(t *testing.T) {
	r := start(t, Config{AdvertisedAddr: "kafka.example:19092"})
	w := dial(t, r.addr)
	broker := call[*kmsg.MetadataResponse](w, kmsg.NewPtrMetadataRequest(), 12).Brokers[0]
	old := call[*kmsg.FindCoordinatorResponse](w, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"}, 1)
	coordinator := call[*kmsg.FindCoordinatorResponse](w, &kmsg.FindCoordinatorRequest{CoordinatorKeys: []string{"g"}}, 4).Coordinators[0]
	node := call[*kmsg.DescribeClusterResponse](w, kmsg.NewPtrDescribeClusterRequest(), 1).Brokers[0]
	for _, got := range []endpoint{{broker.Host, broker.Port}, {old.Host, old.Port}, {coordinator.Host, coordinator.Port}, {node.Host, node.Port}} {
		equal(t, "advertised address", got.String(), "kafka.example:19092")
	}

	inProcess := connect(t, r.addr, r.ClientOptions()...)
	inProcess.create("t", 1)
	inProcess.put("t", "a")
	inProcess.expect("t", "0:a")

	for _, unreachable := range []string{"kafka.example", "0.0.0.0:9092", "kafka.example:0", "kafka.example:70000"} {
		_, err := Start(Config{AdvertisedAddr: unreachable})
		contains(t, err, unreachable, "host and port")
	}
}

func TestWildcardAdvertisesTheAddressReached(t *testing.T) {
	r := start(t, Config{Addr: "0.0.0.0:0", User: "u", Password: "p"})
	_, port, _ := net.SplitHostPort(r.addr)
	w := dial(t, "127.0.0.1:"+port)
	w.login("u", "p")
	broker := call[*kmsg.MetadataResponse](w, kmsg.NewPtrMetadataRequest(), 12).Brokers[0]
	equal(t, "advertised address", fmt.Sprint(broker.Host, ":", broker.Port), "127.0.0.1:"+port)
}

func TestOfferedVersions(t *testing.T) {
	r := start(t, Config{})
	oldest := make(map[kmsg.Key]int16)
	for _, api := range call[*kmsg.ApiVersionsResponse](dial(t, r.addr), kmsg.NewPtrApiVersionsRequest(), 0).ApiKeys {
		oldest[kmsg.Key(api.ApiKey)] = api.MinVersion
	}
	equal(t, "oldest Produce", oldest[kmsg.Produce], 0)
	equal(t, "oldest SASLHandshake", oldest[kmsg.SASLHandshake], 0)
	_, telemetry := oldest[kmsg.GetTelemetrySubscriptions]
	equal(t, "telemetry offered", telemetry, false)

	w := dial(t, r.addr)
	w.Write(frameOf(kmsg.NewPtrApiVersionsRequest(), 99))
	frame, err := w.readFrame()
	resp, err := decodeReply[*kmsg.ApiVersionsResponse](kmsg.NewPtrApiVersionsRequest(), frame, err)
	must(t, err)
	equal(t, "a version from the future", codeName(resp.ErrorCode), "UNSUPPORTED_VERSION")

	w.Write(frameOf(produceRequest("t"), 2))
	w.rest()
	contains(t, r.logged, "version 2 of Produce is too old")
}
