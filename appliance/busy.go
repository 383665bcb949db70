package appliance

import (
	"net"
	"net/http"
	"reflect"
	"sync"
)

// busyConns are the connections that owe a reply. That outlasts its handler, until the last bytes are written.
type busyConns struct {
	mu    sync.Mutex
	conns map[net.Conn]bool
}

func (b *busyConns) note(conn net.Conn, state http.ConnState) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if state == http.StateActive {
		b.conns[conn] = true
	} else {
		delete(b.conns, conn)
	}
}

func (b *busyConns) any() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.conns) > 0
}

// keyable gives connections that can be a map's keys, which those of a Config's Listeners need not be.
type keyable struct{ net.Listener }

func (l keyable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil && !reflect.ValueOf(conn).Comparable() {
		conn = &struct{ net.Conn }{conn}
	}
	return conn, err
}
