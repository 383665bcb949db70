package replica

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/storage/broker"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is a Kafka cluster with a topic name of the test's own.
type site struct {
	*testing.T
	options []kgo.Opt
	client  *kgo.Client
	admin   *kadm.Client
	topic   string
}

// onEachKafka runs a test on the embedded broker and on Apache Kafka.
func onEachKafka(t *testing.T, test func(site)) {
	t.Parallel()
	for name, addr := range map[string]func(testing.TB) string{
		"apache": testenv.Kafka,
		"embedded": func(t testing.TB) string {
			b := must(broker.Start(broker.Config{Addr: "127.0.0.1:0"}))
			t.Cleanup(func() { b.Close() })
			return b.Addr()
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site{T: t, options: []kgo.Opt{kgo.SeedBrokers(addr(t))}, topic: "schemas-" + rand.Text()}
			s.client = must(kgo.NewClient(s.options...))
			s.admin = kadm.NewClient(s.client)
			t.Cleanup(func() {
				s.admin.DeleteTopics(context.Background(), s.topic)
				s.client.Close()
			})
			test(s)
		})
	}
}

type instance struct {
	*Replica
	t   *testing.T
	url string
}

func (s site) config(config Config) Config {
	config.Topic, config.ClientOptions, config.Registry.Languages = s.topic, s.options, []format.Language{avro.Language{}}
	return config
}

// open serves an instance that has not joined the election.
func (s site) open(config Config) instance {
	s.Helper()
	r, err := Open(s.config(config))
	if err != nil {
		s.Fatal(err)
	}
	server := httptest.NewServer(rest.NewHandler(r.Registry(), rest.Info{Peers: r}))
	s.Cleanup(func() {
		r.Close()
		server.Close()
	})
	return instance{r, s.T, server.URL}
}

func (s site) join(config Config) instance {
	s.Helper()
	i := s.open(config)
	if err := i.Join(i.url); err != nil {
		s.Fatal(err)
	}
	return i
}

func (s site) end() int64 {
	end, _ := must(s.admin.ListEndOffsets(s.Context(), s.topic)).Lookup(s.topic, 0)
	return end.Offset
}

// produce writes keys and values in turn, as another registry would. The value "" is a tombstone.
func (s site) produce(texts ...string) {
	for i := 0; i < len(texts); i += 2 {
		record := &kgo.Record{Topic: s.topic, Key: []byte(texts[i])}
		if texts[i+1] != "" {
			record.Value = []byte(texts[i+1])
		}
		must(s.client.ProduceSync(s.Context(), record).First())
	}
}

// expect sends a request, and fails unless the status and reply, with a space between them, hold want.
func (i instance) expect(method, path, body, want string) {
	i.t.Helper()
	request := must(http.NewRequestWithContext(i.t.Context(), method, i.url+path, strings.NewReader(body)))
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	if got := fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body)))); !strings.Contains(got, want) {
		i.t.Errorf("%s %s: got %s, want %s", method, path, got, want)
	}
}

func (i instance) await(wanted func(standing) bool) standing {
	return must(i.standing.Await(i.t.Context(), wanted))
}

func record(name string) string { return `{"type":"record","name":"` + name + `","fields":[]}` }
func body(name string) string {
	return string(registry.CompactJSON(map[string]string{"schema": record(name)}))
}
