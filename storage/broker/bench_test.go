package broker

import (
	"context"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		broker, err := Start(Config{})
		must(b, err)
		broker.Close()
	}
}

// eachWay runs a benchmark on bare kfake, which is the measure, and on the broker.
func eachWay(b *testing.B, run func(b *testing.B, c *cluster)) {
	for _, way := range []struct {
		name  string
		start func(b *testing.B) *cluster
	}{
		{"kfake", func(b *testing.B) *cluster {
			bare := kfake.MustCluster(kfake.NumBrokers(1))
			b.Cleanup(bare.Close)
			return connect(b, bare.ListenAddrs()[0])
		}},
		{"port", func(b *testing.B) *cluster { return start(b, Config{}).cluster }},
		{"process", func(b *testing.B) *cluster {
			r := start(b, Config{})
			return connect(b, r.addr, r.ClientOptions()...)
		}},
		{"disk", func(b *testing.B) *cluster { return startOnDisk(b).cluster }},
	} {
		b.Run(way.name, func(b *testing.B) {
			c := way.start(b)
			c.create("t", 1)
			run(b, c)
		})
	}
}

func fill(b *testing.B, c *cluster, records int) {
	client, value := c.newClient(kgo.MaxBufferedRecords(100_000)), make([]byte, 100)
	for range records {
		client.Produce(context.Background(), &kgo.Record{Topic: "t", Value: value}, nil)
	}
	must(b, client.Flush(c.within))
}

func BenchmarkProduce(b *testing.B) {
	eachWay(b, func(b *testing.B, c *cluster) {
		b.ResetTimer()
		fill(b, c, b.N)
	})
}

func BenchmarkFetch(b *testing.B) {
	eachWay(b, func(b *testing.B, c *cluster) {
		fill(b, c, b.N)
		client := c.newClient(kgo.ConsumeTopics("t"))
		b.ResetTimer()
		for read := 0; read < b.N; {
			fetches := client.PollFetches(c.within)
			must(b, fetches.Err())
			read += fetches.NumRecords()
		}
	})
}

func BenchmarkOneAcknowledgedRecord(b *testing.B) {
	eachWay(b, func(b *testing.B, c *cluster) {
		for b.Loop() {
			c.put("t", "a")
		}
	})
}

func BenchmarkNewClientFirstRecord(b *testing.B) {
	eachWay(b, func(b *testing.B, c *cluster) {
		for b.Loop() {
			client, err := kgo.NewClient(c.options...)
			must(b, err)
			c.putWith(client, "t", "a")
			client.Close()
		}
	})
}
