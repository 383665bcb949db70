package broker

import (
	"net"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Interceptor stands between the broker and the clients on its port, to watch them or to
// inject faults. It returns what serve does, or a reply of its own; net.ErrClosed with no reply
// drops the connection. It is called from many goroutines, may block, and must not keep req.
type Interceptor func(from Client, req kmsg.Request, serve func() (kmsg.Response, error)) (kmsg.Response, error)

// Client is the sender of a request.
type Client struct {
	ID   string
	Conn net.Conn // only to tell connections apart
}

// intercepted serves the current request, through Config.Intercept if that applies.
func (c *conn) intercepted() (kmsg.Response, error) {
	req := c.current.body
	if c.cfg.Intercept == nil || c.inProcess || !c.loggedIn.Load() {
		return c.serve(req)
	}
	const beforeClientID = frameStart + 4 // and the correlation id
	header := kbin.Reader{Src: c.current.frame[beforeClientID:]}
	return c.cfg.Intercept(Client{orEmpty(header.NullableString()), c.socket}, req, func() (kmsg.Response, error) { return c.serve(req) })
}

// RaiseLeaderEpoch does to each partition of a topic what an election does, though the one
// broker stays its leader. It is for tests: the new epoch survives Close, but not a crash.
func (b *Broker) RaiseLeaderEpoch(topic string) error {
	if err := b.enter(); err != nil {
		return err
	}
	defer b.running.Done()
	b.gate.Lock()
	defer b.gate.Unlock()
	for _, info := range b.backend.PartitionInfos(topic) {
		if err := b.backend.MoveTopicPartition(topic, info.Partition, info.Leader); err != nil {
			return err
		}
	}
	return nil
}
