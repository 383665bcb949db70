package broker

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// frameStart is the size, the API key and the version.
	frameStart = 8
	// Smaller frames need no share of the budget, so a large upload holds up no heartbeat.
	budgetedFrame  = 64 << 10
	maxPooledFrame = 2 << 20
)

// frame is a request's bytes, with the size in front.
type frame struct {
	data     *[]byte
	reserved int64
}

// readFrame allocates nothing until the frame's first bytes have passed for Kafka's.
func (c *conn) readFrame(ctx context.Context, in *bufio.Reader) (f frame, err error) {
	defer func() {
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = fmt.Errorf("the client sent no whole request within %v", c.limits.transfer)
		} else if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
			err = errors.New("this port needs TLS: set the client's security.protocol to SSL or SASL_SSL")
		}
	}()
	c.hurry(!c.loggedIn.Load())
	_, err = in.Peek(1)
	if errors.Is(err, os.ErrDeadlineExceeded) && c.loggedIn.Load() {
		c.hurry(false) // the login ended while this read waited, and a client may idle after it
		_, err = in.Peek(1)
	}
	if err != nil {
		return frame{}, err
	}
	c.hurry(true)
	size, err := c.checkStart(in)
	if err != nil {
		return frame{}, err
	}
	if size > budgetedFrame && !c.inProcess {
		if err := c.requestBytes.Acquire(ctx, int64(size)); err != nil {
			return frame{}, err
		}
		f.reserved = int64(size)
		c.hurry(true)
	}
	if f.data, _ = c.frames.Get().(*[]byte); f.data == nil {
		f.data = new([]byte)
	}
	*f.data = slices.Grow((*f.data)[:0], size)[:size]
	if _, err := io.ReadFull(in, *f.data); err != nil {
		c.release(f, true)
		return frame{}, err
	}
	return f, nil
}

// hurry sets or lifts the deadline for reading.
func (c *conn) hurry(on bool) {
	if c.inProcess {
		return
	}
	var deadline time.Time
	if on {
		deadline = time.Now().Add(c.limits.transfer)
	}
	c.socket.SetReadDeadline(deadline)
}

// release frees a frame. One that kfake may still be reading is not reused.
func (c *conn) release(f frame, reuse bool) {
	if f.reserved > 0 {
		c.requestBytes.Release(f.reserved)
	}
	if reuse && cap(*f.data) <= maxPooledFrame {
		c.frames.Put(f.data)
	}
}

const httpRefusal = "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n" +
	"This is brooklet's Kafka port, which does not speak HTTP. Use a Kafka client here, or one of the HTTP addresses that `brooklet serve` printed.\n"

// checkStart returns the next frame's size, with its four bytes of length.
func (c *conn) checkStart(in *bufio.Reader) (int, error) {
	start, err := in.Peek(4)
	if err != nil {
		return 0, err
	}
	size := binary.BigEndian.Uint32(start)
	switch {
	case len(bytes.TrimLeft(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ")) == 0:
		c.stream.Write([]byte(httpRefusal))
		return 0, errors.New("the client speaks HTTP, but this is the Kafka port")
	case start[0] == 0x16 && start[1] == 3:
		return 0, errors.New("the client speaks TLS, but this port does not: set its security.protocol to PLAINTEXT or SASL_PLAINTEXT")
	case size < frameStart || size > maxProduceFrame:
		return 0, fmt.Errorf("a request claims %d bytes, and the limit is %d: is this a Kafka client?", size, maxProduceFrame)
	}
	if start, err = in.Peek(frameStart); err != nil {
		return 0, err
	}
	key, limit := kmsg.Key(binary.BigEndian.Uint16(start[4:])), uint32(maxFrame)
	if !c.loggedIn.Load() {
		limit = maxLoginFrame
	} else if key == kmsg.Produce {
		limit = maxProduceFrame
	}
	if size > limit {
		return 0, fmt.Errorf("a %s request has %d bytes, and the limit is %d: ask for less at once", key.Name(), size, limit)
	}
	return 4 + int(size), nil
}

// request is a decoded request, whose byte slices point into its frame.
type request struct {
	body        kmsg.Request
	frame       []byte
	header      []byte // the frame up to the body
	correlation int32
}

func (c *conn) decodeRequest(frame []byte) (request, error) {
	in := kbin.Reader{Src: frame[4:]}
	key, version := in.Int16(), in.Int16()
	r := request{body: kmsg.RequestForKey(key), frame: frame, correlation: in.Int32()}
	if err := c.checkVersion(key, version); err != nil {
		return request{}, err
	}
	r.body.SetVersion(version)
	if key == kmsg.ApiVersions.Int16() && version > r.body.MaxVersion() {
		return r, nil // unreadable, but answered with the versions to try
	}
	clientID := in.UnsafeNullableString()
	if r.body.IsFlexible() {
		kmsg.SkipTags(&in)
	}
	r.header = frame[:len(frame)-len(in.Src)]
	if len(frame) > maxFrame && !mostlyRecords(in, version) {
		return request{}, fmt.Errorf("a Produce request is malformed, or has more than %d bytes beside its records", maxFrame)
	}
	if !in.Ok() || r.body.ReadFrom(in.Src) != nil {
		return request{}, fmt.Errorf("a %s request of version %d is malformed", kmsg.NameForKey(key), version)
	}
	if len(frame) > maxString && (len(orEmpty(clientID)) > maxString || hasLongString(reflect.ValueOf(r.body))) {
		return request{}, fmt.Errorf("a %s request has a name or other text of more than %d bytes", kmsg.NameForKey(key), maxString)
	}
	return r, nil
}

func hasLongString(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return v.Len() > maxString
	case reflect.Pointer:
		return hasLongString(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if hasLongString(v.Field(i)) {
				return true
			}
		}
	case reflect.Slice:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			if hasLongString(v.Index(i)) {
				return true
			}
		}
	}
	return false
}

// mostlyRecords walks a large Produce request before kmsg does, which allocates whatever its counts claim.
func mostlyRecords(in kbin.Reader, version int16) bool {
	str, count, records, tags := in.UnsafeNullableString, in.ArrayLen, in.NullableBytes, func() {}
	if version >= 9 {
		str, count, records = in.UnsafeCompactNullableString, in.CompactArrayLen, in.CompactNullableBytes
		tags = func() { kmsg.SkipTags(&in) }
	}
	beside := len(in.Src)
	str()      // transactional id
	in.Span(6) // acks and timeout
	for topics := count(); topics > 0 && in.Ok(); topics-- {
		if version >= 13 {
			in.Uuid()
		} else {
			str()
		}
		for partitions := count(); partitions > 0 && in.Ok(); partitions-- {
			in.Int32()
			beside -= len(records())
			tags()
		}
		tags()
	}
	return in.Ok() && beside <= maxFrame
}

// encode returns a frame with the body as it is now.
func (r *request) encode() []byte {
	return withSize(r.body.AppendTo(slices.Clip(r.header)))
}

// encoded stands for a reply whose frame can go out as kfake wrote it.
type encoded struct {
	kmsg.Response
	frame []byte
}

func (r *request) encodeReply(resp kmsg.Response) []byte {
	if resp, ok := resp.(encoded); ok {
		return resp.frame
	}
	frame := make([]byte, replyHeaderSize(resp), 256)
	binary.BigEndian.PutUint32(frame[4:], uint32(r.correlation))
	return withSize(resp.AppendTo(frame))
}

// decodeReply takes what a round trip returned. The result's byte slices point into frame.
func decodeReply[R kmsg.Response](req kmsg.Request, frame []byte, err error) (R, error) {
	resp := req.ResponseKind().(R)
	if err != nil {
		return resp, err
	}
	return resp, resp.ReadFrom(frame[replyHeaderSize(resp):])
}

// replyHeaderSize counts the size, the correlation id and, where there is one, an empty list of tags.
func replyHeaderSize(resp kmsg.Response) int {
	if resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16() {
		return 9
	}
	return 8
}

func withSize(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}
