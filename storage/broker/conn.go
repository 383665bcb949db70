package broker

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// conn is one client's connection. One goroutine reads frames; another answers them, in order.
type conn struct {
	*Broker
	socket net.Conn
	stream net.Conn // the socket, or TLS over it
	remote net.Addr
	// inProcess exempts the client from login, deadlines and budgets.
	inProcess bool
	// endpoint is where this client is told to find the broker.
	endpoint endpoint

	loggedIn atomic.Bool
	login    loginStep
	gone     chan struct{} // closed when the client will send no more

	link    *link
	current request
	// afterReply, if a handler sets it, runs once the reply is written or given up.
	afterReply func()
}

func (b *Broker) newConn(socket net.Conn, inProcess bool) *conn {
	c := &conn{Broker: b, socket: socket, stream: socket, inProcess: inProcess, gone: make(chan struct{})}
	c.loggedIn.Store(inProcess || b.account == nil)
	if inProcess {
		c.remote, c.endpoint = loopback(), b.inProcessEndpoint()
		return c
	}
	c.remote, c.endpoint = socket.RemoteAddr(), b.advertised
	if c.endpoint.host == "" {
		c.endpoint.host = socket.LocalAddr().(*net.TCPAddr).IP.String()
	}
	return c
}

func (c *conn) run() {
	ctx, hangUp := context.WithCancel(c.ctx)
	context.AfterFunc(ctx, func() { c.socket.Close() })

	// A pipe has no buffer, and a kgo client that is stuck in one write sends on none of its connections.
	readAhead := 0
	if _, buffered := c.socket.(*net.TCPConn); !buffered {
		readAhead = 16
	}
	frames := make(chan frame, readAhead)
	go func() {
		defer close(frames)
		defer close(c.gone)
		in := bufio.NewReader(c.stream)
		for {
			f, err := c.readFrame(ctx, in)
			if err != nil {
				c.report(err)
				return
			}
			frames <- f
		}
	}()
	for f := range frames {
		answered := false
		if ctx.Err() == nil {
			err := c.answer(*f.data)
			if answered = err == nil; !answered {
				c.report(err)
				hangUp()
			}
		}
		c.release(f, answered)
	}
	hangUp()
	c.dropLink()
}

// answer handles one request. An error ends the connection.
func (c *conn) answer(frame []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, please report it: %v\n%s", cause, debug.Stack())
		}
		if c.afterReply != nil {
			c.afterReply()
		}
		c.current, c.afterReply = request{}, nil
	}()
	if c.current, err = c.decodeRequest(frame); err != nil {
		return err
	}
	// A handler may have both a reply and an error: the client then learns why it is dropped.
	resp, err := c.intercepted()
	if resp == nil {
		return err
	}
	if failure := c.Err(); failure != nil {
		return failure
	}
	if !c.inProcess {
		c.socket.SetWriteDeadline(time.Now().Add(c.limits.transfer))
	}
	_, writeErr := c.stream.Write(c.current.encodeReply(resp))
	if errors.Is(writeErr, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the client did not read its reply within %v", c.limits.transfer)
	}
	return errors.Join(err, writeErr)
}

// report logs why a connection ends, unless the client or the broker simply went away.
func (c *conn) report(err error) {
	_, network := errors.AsType[*net.OpError](err)
	if network || c.Err() != nil {
		return
	}
	for _, ordinary := range []error{io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed, context.Canceled} {
		if errors.Is(err, ordinary) {
			return
		}
	}
	c.refusals.Warn("closed a Kafka connection", "client", c.remote, "reason", err)
}

// roundTrip passes a frame to kfake. The reply is valid until the next call.
func (c *conn) roundTrip(frame []byte) ([]byte, error) {
	if c.link == nil {
		c.link = c.backend.connect(c.remote)
	}
	// Only requests that wait are given up: a producer with acks=0 hangs up as soon as it has written.
	var abandon <-chan struct{}
	switch kmsg.Key(c.current.body.Key()) {
	case kmsg.Fetch, kmsg.ShareFetch, kmsg.JoinGroup, kmsg.SyncGroup:
		abandon = c.gone
	}
	return c.link.roundTrip(frame, abandon)
}

func (c *conn) dropLink() {
	if c.link != nil {
		c.link.Close()
		c.link = nil
	}
}

// relay passes the current request on as it came, and its reply too.
func (c *conn) relay() (kmsg.Response, error) {
	frame, err := c.roundTrip(c.current.frame)
	if err != nil {
		return nil, err
	}
	return encoded{frame: frame}, nil
}

// relayChanged is relay for a request that the handler has changed.
func (c *conn) relayChanged() (kmsg.Response, error) {
	c.current.frame = c.current.encode()
	return c.relay()
}

// forward passes the current request on, with the handler's changes, and decodes the reply.
func forward[R kmsg.Response](c *conn) (R, error) {
	frame, err := c.roundTrip(c.current.encode())
	return decodeReply[R](c.current.body, frame, err)
}

// mended forwards the current request, and lets mend change the reply.
func mended[R kmsg.Response](c *conn, mend func(R)) (kmsg.Response, error) {
	resp, err := forward[R](c)
	if err != nil {
		return nil, err
	}
	mend(resp)
	return resp, nil
}
