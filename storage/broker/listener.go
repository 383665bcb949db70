package broker

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"
)

// endpoint is an address as Kafka's replies carry it.
type endpoint struct {
	host string
	port int32
}

func (e endpoint) String() string { return net.JoinHostPort(e.host, strconv.Itoa(int(e.port))) }

// parseEndpoint gives an empty host for one that means every interface.
func parseEndpoint(addr string) (endpoint, error) {
	host, digits, err := net.SplitHostPort(addr)
	if err != nil {
		return endpoint{}, err
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	port, err := strconv.ParseUint(digits, 10, 16)
	return endpoint{host, int32(port)}, err
}

func (b *Broker) listen() (err error) {
	if b.cfg.AdvertisedAddr != "" {
		b.advertised, err = parseEndpoint(b.cfg.AdvertisedAddr)
		if err != nil || b.advertised.host == "" || b.advertised.port == 0 {
			return fmt.Errorf("advertised address %q: give the host and port that clients can reach, such as localhost:9092", b.cfg.AdvertisedAddr)
		}
	}
	if b.cfg.NoListener {
		return nil
	}
	addr := cmp.Or(b.cfg.Addr, "127.0.0.1:0")
	listener := b.cfg.Listener
	if listener == nil {
		listener, err = net.Listen("tcp", addr)
	}
	if errors.Is(err, errnoAddrInUse) {
		err = ErrAddrInUse
	}
	if err != nil {
		return fmt.Errorf("listen for Kafka clients on %s: %w", addr, err)
	}
	b.listener = listener
	if b.cfg.AdvertisedAddr == "" {
		given, _ := parseEndpoint(addr) // only the host matters, which Listen has accepted
		b.advertised = endpoint{given.host, int32(listener.Addr().(*net.TCPAddr).Port)}
	}
	return nil
}

// inProcessEndpoint is the broker's name for clients that come through Dial, which ignores it.
func (b *Broker) inProcessEndpoint() endpoint {
	return endpoint{cmp.Or(b.advertised.host, "localhost"), cmp.Or(b.advertised.port, 9092)}
}

func (b *Broker) accept() {
	defer context.AfterFunc(b.ctx, func() { b.listener.Close() })()
	slots := make(chan struct{}, b.limits.connections)
	for {
		socket, err := b.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			// Most likely the process is out of files, which passes.
			b.refusals.Warn("cannot accept a Kafka connection; trying again", "error", err)
			select {
			case <-time.After(50 * time.Millisecond):
			case <-b.ctx.Done():
			}
			continue
		}
		select {
		case slots <- struct{}{}:
		default:
			b.refusals.Warn("refused a Kafka connection: too many are open; close the clients that are done", "client", socket.RemoteAddr(), "limit", cap(slots))
			socket.Close()
			continue
		}
		b.running.Go(func() {
			defer func() { <-slots }()
			c := b.newConn(socket, false)
			if b.cfg.TLS != nil {
				c.stream = tls.Server(socket, b.cfg.TLS)
			}
			c.run()
		})
	}
}
