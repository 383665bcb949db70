package broker

import (
	"context"
	"errors"
	"io"
	"net"
	"time"
)

// link is a connection to kfake that carries one request at a time, as whole frames.
// kfake sees a net.Conn, and writes each reply with one call.
type link struct {
	remote            net.Addr
	ctx               context.Context
	cancel            func()
	requests, replies chan []byte
	unread            []byte
}

var errUnanswered = errors.New("the request is not one that the broker can answer")

// roundTrip returns kfake's reply, which is valid until the next call. It stops waiting
// when abandon is closed. After an error the link is closed.
func (l *link) roundTrip(frame []byte, abandon <-chan struct{}) ([]byte, error) {
	if l.ctx.Err() != nil {
		return nil, net.ErrClosed
	}
	l.requests <- frame
	select {
	case reply := <-l.replies:
		if l.ctx.Err() == nil { // else the write may have failed
			return reply, nil
		}
	case <-l.ctx.Done():
	case <-abandon:
		l.cancel()
		return nil, net.ErrClosed
	}
	return nil, errUnanswered
}

func (l *link) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		select {
		case l.unread = <-l.requests:
		case <-l.ctx.Done():
			return 0, io.EOF
		}
	}
	n := copy(p, l.unread)
	if l.unread = l.unread[n:]; len(l.unread) == 0 {
		l.unread = nil // an idle link must not keep its last frame alive
	}
	return n, nil
}

func (l *link) Write(p []byte) (int, error) {
	select {
	case l.replies <- p:
		return len(p), nil
	case <-l.ctx.Done():
		return 0, net.ErrClosed
	}
}

func (l *link) Close() error                   { l.cancel(); return nil }
func (l *link) RemoteAddr() net.Addr           { return l.remote }
func (*link) LocalAddr() net.Addr              { return loopback() }
func (*link) SetDeadline(time.Time) error      { return nil }
func (*link) SetReadDeadline(time.Time) error  { return nil }
func (*link) SetWriteDeadline(time.Time) error { return nil }

// linkListener hands links to kfake.
type linkListener struct {
	opened chan *link
	closed chan struct{}
	close  func()
}

func (l *linkListener) Accept() (net.Conn, error) {
	select {
	case link := <-l.opened:
		return link, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *linkListener) Close() error { l.close(); return nil }
func (*linkListener) Addr() net.Addr { return loopback() }
