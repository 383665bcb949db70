package appliance

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"
)

const (
	readHeaderTimeout = 30 * time.Second
	idleTimeout       = 5 * time.Minute
	// drainTimeout is how long Close lets requests finish before it cuts their connections.
	drainTimeout = time.Second

	windowsAddrInUse = syscall.Errno(10048)
)

// serve opens a part's HTTP port and returns its URL. The handler is built at the first request, which most tests never make.
func (a *Appliance) serve(part Part, addr string, build func() http.Handler) (url string, err error) {
	if addr, err = a.config.bindAddr(part, addr); err != nil {
		return "", err
	}
	listener := a.config.Listeners[part]
	if listener == nil {
		listener, err = net.Listen("tcp", addr)
	}
	if errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddrInUse) {
		err = ErrPortTaken
	}
	if err != nil {
		return "", &ListenError{part, addr, err}
	}
	bound := *listener.Addr().(*net.TCPAddr)
	a.bound[part] = new(bound)
	handler := sync.OnceValue(func() http.Handler { return a.observed(part, build()) })
	guard := &guard{part: part, next: handler, probe: a.probe, loopback: bound.IP.IsLoopback(), config: &a.config}
	busy := busyConns{conns: map[net.Conn]bool{}}
	server := &http.Server{
		Handler: guard, ConnState: busy.note, ReadHeaderTimeout: readHeaderTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(a.config.Logger.Handler(), slog.LevelWarn), Protocols: new(http.Protocols),
	}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	accept := server.Serve
	if a.config.TLS != nil {
		server.Protocols.SetHTTP2(true)
		server.TLSConfig = a.config.TLS.Clone()
		accept = func(listener net.Listener) error {
			defer listener.Close() // ServeTLS does not, if it fails at once
			return server.ServeTLS(listener, "", "")
		}
	}

	var serving sync.WaitGroup
	serving.Go(func() {
		if err := accept(keyable{listener}); !errors.Is(err, http.ErrServerClosed) {
			a.config.Logger.Error("a port stopped accepting clients", "part", part, "error", err)
		}
	})
	a.closers = append(a.closers, func() error {
		defer serving.Wait()
		// Shutdown alone would also wait for connections that are open but have sent nothing.
		if busy.any() {
			ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
			defer cancel()
			if server.Shutdown(ctx) == nil {
				return nil
			}
		}
		return server.Close()
	})
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	return a.config.scheme() + bound.String(), nil
}
