package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const httpClients = 8

// exchange is a request as bytes, and a part of the right reply.
type exchange struct {
	request, want []byte
}

func newExchange(method, path string, body []byte, want string) exchange {
	return exchange{fmt.Appendf(nil, "%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s",
		method, path, len(body), body), []byte(want)}
}

func exchanges(first, count int, request func(n int) exchange) []exchange {
	var list []exchange
	for n := range count {
		list = append(list, request(first+n))
	}
	return list
}

// httpClient is one connection. It costs far less than an http.Client, which would hide
// much of the difference between two servers.
type httpClient struct {
	net.Conn
	reader *bufio.Reader
	body   bytes.Buffer
}

func dialHTTP(address string) (*httpClient, error) {
	conn, err := net.Dial("tcp", address)
	return &httpClient{Conn: conn, reader: bufio.NewReader(conn)}, err
}

// send returns the reply's body, which lasts until the next call. It must be the right one.
func (c *httpClient) send(e exchange) ([]byte, error) {
	if _, err := c.Write(e.request); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return nil, err
	}
	c.body.Reset()
	if _, err := c.body.ReadFrom(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !bytes.Contains(c.body.Bytes(), e.want) {
		return nil, fmt.Errorf("want a reply with %s, got %s: %s", e.want, response.Status, &c.body)
	}
	return c.body.Bytes(), nil
}

// sendAll shares the requests among a few connections, and returns the requests per second.
func sendAll(address string, requests []exchange) (float64, error) {
	var group errgroup.Group
	start := time.Now()
	for share := range slices.Chunk(requests, max(1, len(requests)/httpClients)) {
		group.Go(func() error {
			client, err := dialHTTP(address)
			if err != nil {
				return err
			}
			defer client.Close()
			for _, request := range share {
				if _, err := client.send(request); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(len(requests)) / time.Since(start).Seconds(), err
}

// withListener runs a program, with the arguments for a free address, for as long as use runs.
func withListener(ctx context.Context, program string, use func(address string) error, args func(address string) []string) error {
	address, err := freeAddress()
	if err != nil {
		return err
	}
	p, err := startProcess(ctx, program, args(address)...)
	if err != nil {
		return err
	}
	defer p.kill()
	for p.check() == nil {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			return use(address)
		}
		time.Sleep(time.Millisecond)
	}
	return p.check()
}

// withBareHandler runs the handler from a copy of this program. From the same file, it would share its
// code with the client in the processor's caches, as no real server does.
func withBareHandler(ctx context.Context, reply []byte, use func(address string) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	_, err = inFolder(func(folder string) (m measurement, err error) {
		bare := filepath.Join(folder, filepath.Base(self))
		if err := os.WriteFile(bare, program, 0o700); err != nil {
			return m, err
		}
		return m, withListener(ctx, bare, use, func(address string) []string { return []string{"-bare", address, string(reply)} })
	})
	return err
}

// serveBare is the peer of the registry: it answers every request with the same bytes.
func serveBare(address string, reply []byte) error {
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/vnd.schemaregistry.v1+json")
		_, _ = w.Write(reply)
	}))
}
