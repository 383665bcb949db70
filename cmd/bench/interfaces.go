package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/remote"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// session is a server whose orders are written and read through each interface in turn.
type session struct {
	options
	*topics
	server           *server
	registry, folder string
	orders           expectation
	format           serde.Format
	stream           string // and its topic
}

// way is one interface. It times only its own work, and checks that afterwards.
type way struct {
	name   string
	writes bool
	run    func(*session, context.Context) (time.Duration, error)
}

// ways lists writers and then readers, each after the plain Kafka client that they are compared with.
func ways() []way {
	return []way{
		{"write-client", true, (*session).writeWithClient},
		{"produce-jsonl", true, producing("orders.jsonl", "", `{"K":%d,"ID":%d,"CUSTOMER":%d,"ITEM":%q,"QUANTITY":%d,"PRICE":%v}`)},
		{"produce-csv", true, producing("orders.csv", "K,ID,CUSTOMER,ITEM,QUANTITY,PRICE\n", "%d,%d,%d,%s,%d,%v")},
		{"read-client", false, (*session).readWithClient},
		{"consume-json", false, consuming("json")},
		{"consume-table", false, consuming("table")},
		{"push-http1", false, pushing("/query", "ksql", false, "")},
		{"push-http2", false, pushing("/query-stream", "sql", true, "Go-http-client/2.0")},
		{"push-http2-frame-per-row", false, pushing("/query-stream", "sql", true, "")},
		{"push-sql", false, func(s *session, ctx context.Context) (time.Duration, error) {
			return s.timeListing(func(out io.Writer) error { return s.command(ctx, out, "sql", "--output", "json", "-e", s.pushQuery()) })
		}},
	}
}

// benchInterfaces times produce, consume and push queries, from their start to their end, on few records and on many.
func benchInterfaces(ctx context.Context, o options) error {
	table := newTable()
	defer table.Flush()
	for _, format := range []serde.Format{serde.JSON, serde.Avro} {
		for _, count := range []int{10, o.scaled(500_000)} {
			name := fmt.Sprintf("interfaces/%s/%d", strings.ToLower(string(format)), count)
			if !o.wants(name) {
				continue
			}
			fmt.Fprintf(table, "%s\ttime\trecords/s\tof the client's rate\n", name)
			s := &session{options: o, format: format, orders: expect(shop{options{scale: 1}}.orders(count, orderCustomer))}
			if _, err := inFolder(func(folder string) (measurement, error) { return measurement{}, s.run(ctx, folder, table) }); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (s *session) run(ctx context.Context, folder string, table io.Writer) error {
	broker, err := freeAddress()
	registry, registryErr := freeAddress()
	if err = cmp.Or(err, registryErr); err != nil {
		return err
	}
	s.registry, s.folder = "http://"+registry, folder
	if s.server, err = startServer(ctx, s.binary, "--ephemeral", "--kafka-addr", broker, "--registry-addr", registry, "--set", "auto.offset.reset=earliest"); err != nil {
		return err
	}
	defer s.server.kill()
	schemas, err := remote.New(s.registry)
	if err != nil {
		return err
	}
	if s.topics, err = connect(broker, serde.New(schemas.Client, avro.Language{})); err != nil {
		return err
	}
	defer s.client.Close()
	var client time.Duration
	for _, w := range ways() {
		times := make([]time.Duration, s.runs)
		for i := 0; i < len(times) && err == nil; i++ {
			if w.writes {
				err = s.renewStream(ctx)
			}
			if err == nil {
				times[i], err = w.run(s, ctx)
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		took := median(times, time.Duration.Seconds)
		if strings.HasSuffix(w.name, "-client") {
			client = took
		}
		fmt.Fprintf(table, "  %s\t%v\t%.0f\t%.0f%%\n", w.name, took.Round(100*time.Microsecond), float64(s.orders.count)/took.Seconds(), 100*client.Seconds()/took.Seconds())
	}
	return nil
}

func (s *session) renewStream(ctx context.Context) error {
	if s.stream != "" {
		if err := s.server.execute("DROP STREAM orders DELETE TOPIC;"); err != nil {
			return err
		}
	}
	s.stream = fmt.Sprint("orders", time.Now().UnixNano())
	return cmp.Or(s.create(ctx, s.stream), s.server.execute(s.orders.declare(s.stream, s.format)))
}

func timed(work func() error) (time.Duration, error) {
	began := time.Now()
	err := work()
	return time.Since(began), err
}

func (s *session) timeWriting(ctx context.Context, write func() error) (time.Duration, error) {
	took, err := timed(write)
	if err != nil {
		return 0, err
	}
	return took, s.check(ctx, s.orders, s.format, s.stream)
}

func (s *session) writeWithClient(ctx context.Context) (time.Duration, error) {
	return s.timeWriting(ctx, func() error { return s.write(ctx, s.orders.dataset, s.format, 0, s.orders.count, s.stream) })
}

func (s *session) readWithClient(ctx context.Context) (time.Duration, error) {
	return timed(func() error { return s.check(ctx, s.orders, s.format, s.stream) })
}

func (s *session) command(ctx context.Context, out io.Writer, args ...string) error {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, s.binary, args...)
	cmd.Env = append(os.Environ(), "BROOKLET_BROKERS="+s.broker, "BROOKLET_REGISTRY_URL="+s.registry, "BROOKLET_SERVER="+s.server.url)
	cmd.Stdout, cmd.Stderr = out, &messages
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &messages)
	}
	return nil
}

func producing(file, header, line string) func(*session, context.Context) (time.Duration, error) {
	return func(s *session, ctx context.Context) (time.Duration, error) {
		text, path := []byte(header), filepath.Join(s.folder, file)
		for i := range s.orders.count {
			key, _, o := s.orders.record(i)
			text = fmt.Appendf(text, line+"\n", key, o[orderID].Int(), o[orderCustomer].Int(), o[orderItem].Text(), o[orderQuantity].Int(), o[orderPrice].Double())
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return 0, err
		}
		return s.timeWriting(ctx, func() error { return s.command(ctx, io.Discard, "produce", s.stream, path) })
	}
}

// timeListing checks text of any layout by the count and the sum of the item numbers in it.
func (s *session) timeListing(list func(out io.Writer) error) (time.Duration, error) {
	text := bytes.NewBuffer(make([]byte, 0, 300*s.orders.count))
	took, err := timed(func() error { return list(text) })
	var got, want checksum
	for i := range s.orders.count {
		want.rows, want.sum = want.rows+1, want.sum+uint64(i%itemCount)
	}
	for _, rest := range bytes.Split(text.Bytes(), []byte("item-"))[1:] {
		var number uint64
		for ; len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9'; rest = rest[1:] {
			number = 10*number + uint64(rest[0]-'0')
		}
		got.rows, got.sum = got.rows+1, got.sum+number
	}
	if err == nil && got != want {
		err = fmt.Errorf("got %v, and should have %v; the text begins %.300q", got, want, text)
	}
	return took, err
}

func consuming(output string) func(*session, context.Context) (time.Duration, error) {
	return func(s *session, ctx context.Context) (time.Duration, error) {
		return s.timeListing(func(out io.Writer) error { return s.command(ctx, out, "consume", s.stream, "--output", output) })
	}
}

func (s *session) pushQuery() string {
	return fmt.Sprintf("SELECT * FROM orders EMIT CHANGES LIMIT %d;", s.orders.count)
}

func pushing(path, field string, http2 bool, userAgent string) func(*session, context.Context) (time.Duration, error) {
	return func(s *session, ctx context.Context) (time.Duration, error) {
		transport := &http.Transport{Protocols: new(http.Protocols)}
		transport.Protocols.SetHTTP1(!http2)
		transport.Protocols.SetUnencryptedHTTP2(http2)
		defer transport.CloseIdleConnections()
		return s.timeListing(func(out io.Writer) error {
			body := strings.NewReader(fmt.Sprintf(`{%q:%q}`, field, s.pushQuery()))
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.server.url+path, body)
			if err != nil {
				return err
			}
			request.Header.Set("User-Agent", userAgent)
			response, err := transport.RoundTrip(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			_, err = io.Copy(out, response.Body)
			return err
		})
	}
}
