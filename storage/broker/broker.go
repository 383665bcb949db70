// Package broker runs a single Kafka broker inside the process: franz-go's
// kfake behind a listener that checks what clients send.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Config describes a broker. The zero value is an in-memory broker on a free loopback port.
type Config struct {
	// Addr is the address to listen on. The default is 127.0.0.1:0.
	Addr string
	// Logger receives refused input and repairs. The default discards them.
	Logger *slog.Logger
}

// Broker is a running broker. Its methods are safe for concurrent use.
type Broker struct {
	cluster  *kfake.Cluster
	listener net.Listener
}

// ErrAddrInUse is in the chain of Start's error when another program has the port.
var ErrAddrInUse = errors.New("the port is taken")

// Start returns a broker that already accepts clients.
func Start(cfg Config) (*Broker, error) {
	addr := cmp.Or(cfg.Addr, "127.0.0.1:0")
	listener, err := net.Listen("tcp", addr)
	if errors.Is(err, syscall.EADDRINUSE) {
		err = ErrAddrInUse
	}
	if err != nil {
		return nil, fmt.Errorf("listen for Kafka clients on %s: %w", addr, err)
	}
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.AllowAutoTopicCreation(),
		kfake.DefaultNumPartitions(1),
		kfake.BrokerConfigs(map[string]string{"log.retention.ms": "-1"}),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
	)
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("start the broker: %w", err)
	}
	return &Broker{cluster: cluster, listener: listener}, nil
}

// Addr returns the host and port that the broker listens on.
func (b *Broker) Addr() string { return b.listener.Addr().String() }

// ClientOptions returns options that connect a kgo client in this process to the
// broker, without the waits that suit a remote cluster.
func (b *Broker) ClientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.SeedBrokers(b.Addr()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.HeartbeatInterval(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }),
		kgo.DisableClientMetrics(),
	}
}

// Close stops the broker. Close its clients first: a group member that finds no broker waits long.
func (b *Broker) Close() error {
	b.cluster.Close()
	return nil
}
