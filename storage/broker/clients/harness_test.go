package clients

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/broker"
)

const user, password = "ann", "secret"

// session is a broker, and a franz-go client to see what the client under test did to it.
type session struct {
	*testing.T
	ctx    context.Context
	broker *broker.Broker
	admin  *kadm.Client
}

func start(t *testing.T, cfg broker.Config) session {
	t.Parallel()
	b, err := broker.Start(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	s := session{T: t, ctx: ctx, broker: b}
	s.admin = kadm.NewClient(s.client())
	return s
}

func startWithLogin(t *testing.T) session {
	return start(t, broker.Config{User: user, Password: password})
}

func (s session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s session) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(s.broker.ClientOptions(), options...)...)
	s.must(err)
	s.Cleanup(client.Close)
	return client
}

// run returns what a program prints.
func (s session) run(stdin string, env []string, program string, args ...string) string {
	s.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.ctx, program, args...)
	cmd.Env, cmd.Stdin, cmd.Stderr = append(os.Environ(), env...), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s%s", program, args, err, out, &stderr)
	}
	return string(out)
}

// words compares output without regard to white space.
func (s session) words(got, want string) {
	s.Helper()
	if !slices.Equal(strings.Fields(got), strings.Fields(want)) {
		s.Errorf("got %q, want %q", got, want)
	}
}

// committed checks the sum of a group's offsets.
func (s session) committed(group string, want int64) {
	s.Helper()
	offsets, err := s.admin.FetchOffsets(s.ctx, group)
	s.must(err)
	var got int64
	offsets.Each(func(o kadm.OffsetResponse) { got += o.At })
	if got != want {
		s.Errorf("group %s committed %d, want %d", group, got, want)
	}
}

// compressible is long enough that clients do compress it.
func compressible(word string) string { return word + strings.Repeat(" ", 500) }

// storedCodecs checks that a topic starts with records compressed by gzip, snappy, lz4 and zstd.
func (s session) storedCodecs(topic string) {
	s.Helper()
	client := s.client(kgo.ConsumeTopics(topic))
	for want := uint8(1); want <= 4; want++ {
		fetches := client.PollRecords(s.ctx, 1)
		s.must(fetches.Err())
		if got := fetches.Records()[0].Attrs.CompressionType(); got != want {
			s.Errorf("a record has codec %d, want %d", got, want)
		}
	}
}
