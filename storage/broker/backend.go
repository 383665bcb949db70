package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"net"
	"os"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/storage"
	"github.com/brooklet-dev/brooklet/storage/broker/internal/disk"
)

// backend is kfake, and the way to reach it.
type backend struct {
	*kfake.Cluster
	broker *Broker
	links  linkListener

	mu  sync.Mutex
	own *link // for the broker's own requests
}

func startBackend(b *Broker) (*backend, error) {
	const century = "3153600000000" // in milliseconds
	k := &backend{broker: b, links: linkListener{opened: make(chan *link), closed: make(chan struct{})}}
	k.links.close = sync.OnceFunc(func() { close(k.links.closed) })
	configs := map[string]string{
		// The cleaner decides about retention and compaction, and produce about size.
		"log.retention.ms":       "-1",
		"log.cleaner.backoff.ms": century,
		"message.max.bytes":      strconv.Itoa(math.MaxInt32),
		// A group that comes back after a holiday finds its records, so it must find its offsets.
		"offset.retention.ms":                  century,
		"group.consumer.heartbeat.interval.ms": "500",
		// A segment in memory grows by doubling: small ones spare the copies and the slack.
		"log.segment.bytes": strconv.Itoa(256 << 10),
	}
	options := []kfake.Opt{
		kfake.NumBrokers(1),
		kfake.ClusterID(disk.NewClusterID()),
		kfake.WithLogger(k),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return &k.links, nil }),
	}
	if b.store != nil {
		// kfake reads a whole segment of every partition at once when it starts.
		configs["log.segment.bytes"] = strconv.Itoa(8 << 20)
		options = append(options, kfake.DataDir(b.store.Path()))
	}
	var err error
	if k.Cluster, err = kfake.NewCluster(append(options, kfake.BrokerConfigs(configs))...); err != nil {
		if isFileError(err) {
			return nil, storage.Explain(err)
		}
		return nil, storage.Damaged(b.store.Path(), err)
	}
	return k, nil
}

// Logf receives kfake's log, which is the only place where it reports a failed write.
func (k *backend) Logf(level kfake.LogLevel, format string, args ...any) {
	if level != kfake.LogLevelError && level != kfake.LogLevelWarn {
		return
	}
	for _, arg := range args {
		if err, ok := arg.(error); ok && isFileError(err) {
			k.broker.check(err)
			return
		}
	}
	// Its warnings are about slow calls and late heartbeats.
	severity := slog.LevelDebug
	if level == kfake.LogLevelError {
		severity = slog.LevelError
	}
	k.broker.log.Log(context.Background(), severity, fmt.Sprintf(format, args...))
}

func isFileError(err error) bool {
	_, path := errors.AsType[*fs.PathError](err)
	_, rename := errors.AsType[*os.LinkError](err)
	return path || rename
}

// ask sends a request of the broker's own, which must not be one that waits.
func ask[R kmsg.Response](k *backend, req kmsg.Request, version int16) (R, error) {
	req.SetVersion(version)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.own == nil {
		k.own = k.connect(loopback())
	}
	frame, err := k.own.roundTrip(kmsg.NewRequestFormatter().AppendRequest(nil, req, 0), nil)
	if err != nil {
		k.own = nil
	}
	return decodeReply[R](req, bytes.Clone(frame), err)
}

func loopback() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// connect opens a link for the client at remote.
func (k *backend) connect(remote net.Addr) *link {
	l := &link{remote: remote, requests: make(chan []byte, 1), replies: make(chan []byte, 1)}
	l.ctx, l.cancel = context.WithCancel(k.broker.ctx)
	select {
	case k.links.opened <- l:
	case <-l.ctx.Done():
	}
	return l
}
