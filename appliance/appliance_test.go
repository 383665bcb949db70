package appliance_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

const createAvroStream = `CREATE STREAM orders (id INT KEY, total INT) WITH (kafka_topic='orders', partitions=1, value_format='AVRO');`

func start(t testing.TB, config appliance.Config) *appliance.Appliance {
	t.Helper()
	a, err := appliance.Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := a.Close(); err != nil {
			t.Error(err)
		}
	})
	return a
}

func execute(t *testing.T, a *appliance.Appliance, sql string) error {
	_, err := a.Engine().NewSession().Execute(t.Context(), joiner.Script{Text: sql})
	return err
}

func kafkaClient(t *testing.T, a *appliance.Appliance, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(a.Brokers()...))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// send makes a request with headers given as name, value, name, value.
func send(t *testing.T, client *http.Client, method, url, body string, headers ...string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(text)
}

func TestPartsWorkTogether(t *testing.T) {
	a := start(t, appliance.Config{})
	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	response, body := send(t, &http.Client{Transport: h2c}, "POST", a.KsqlURL()+"/ksql", `{"ksql": "`+createAvroStream+`"}`)
	if response.StatusCode != http.StatusOK || response.ProtoMajor != 2 {
		t.Fatalf("%s %s: %s", response.Proto, response.Status, body)
	}
	if _, body := send(t, http.DefaultClient, "GET", a.RegistryURL()+"/subjects", ""); !strings.Contains(body, `"orders-value"`) {
		t.Errorf("subjects: %s", body)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	mirrored := kafkaClient(t, a, kgo.ConsumeTopics("_schemas"), kgo.MetadataMinAge(10*time.Millisecond))
	for found := false; !found; {
		fetches := mirrored.PollFetches(ctx)
		if ctx.Err() != nil {
			t.Fatal("the schema never reached _schemas")
		}
		fetches.EachRecord(func(r *kgo.Record) { found = found || strings.Contains(string(r.Key), "orders-value") })
	}
}

func TestBrokerValidatesAgainstTheRegistry(t *testing.T) {
	a := start(t, appliance.Config{})
	client := kafkaClient(t, a)
	validated := map[string]*string{"confluent.value.schema.validation": new("true")}
	if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 1, 1, validated, "orders"); err != nil {
		t.Fatal(err)
	}
	if err := execute(t, a, createAvroStream+"INSERT INTO orders VALUES (1, 2);"); err != nil {
		t.Fatal(err)
	}
	err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("not Avro")}).FirstErr()
	if !errors.Is(err, kerr.InvalidRecord) {
		t.Errorf("got %v, want INVALID_RECORD", err)
	}
}

func TestUsesAnotherClusterAndRegistry(t *testing.T) {
	outside := start(t, appliance.Config{KsqlAddr: appliance.Off})
	a := start(t, appliance.Config{Brokers: outside.Brokers(), RegistryURL: outside.RegistryURL()})
	if err := execute(t, a, createAvroStream); err != nil {
		t.Fatal(err)
	}
	topics, err := kadm.NewClient(kafkaClient(t, outside)).ListTopics(t.Context())
	if err != nil || !topics.Has("orders") || len(outside.Registry().Subjects("orders-value", 0)) != 1 {
		t.Errorf("the outside parts did not get the topic and schema: %v, %v", topics.Names(), err)
	}
	if outside.Engine() != nil || outside.KsqlURL() != "" || a.Registry() != nil {
		t.Error("a part that was left out is running")
	}
}

func TestPartsLeftOut(t *testing.T) {
	if err := execute(t, start(t, appliance.Config{RegistryAddr: "OFF"}), createAvroStream); err == nil || !strings.Contains(err.Error(), "registry") {
		t.Errorf("Avro with no registry: %v", err)
	}
	if a := start(t, appliance.Config{KafkaAddr: appliance.Off, KsqlAddr: appliance.Off}); a.Brokers() != nil || a.RegistryURL() == "" {
		t.Errorf("registry alone: %v, %q", a.Brokers(), a.RegistryURL())
	}
	if _, err := appliance.Start(appliance.Config{KafkaAddr: appliance.Off}); err == nil {
		t.Error("an engine with no Kafka started")
	}
}

func TestListenErrorsNameThePart(t *testing.T) {
	holder, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	_, port, _ := net.SplitHostPort(holder.Addr().String())
	for addr, cause := range map[string]error{port: appliance.ErrPortTaken, "0.0.0.0:0": appliance.ErrNotLoopback, "localhost": nil} {
		for part, config := range map[appliance.Part]appliance.Config{
			appliance.Kafka: {KafkaAddr: addr}, appliance.Registry: {RegistryAddr: addr}, appliance.Ksql: {KsqlAddr: addr},
		} {
			_, err := appliance.Start(config)
			if failure, ok := errors.AsType[*appliance.ListenError](err); !ok || failure.Part != part || cause != nil && !errors.Is(err, cause) {
				t.Errorf("%s on %s: got %v", part, addr, err)
			}
		}
	}
}

func TestGuard(t *testing.T) {
	const friend = "http://localhost:3000"
	a := start(t, appliance.Config{AllowedOrigins: []string{friend}})
	for _, base := range []string{a.KsqlURL(), a.RegistryURL()} {
		for _, c := range []struct {
			method  string
			headers []string
			status  int
			shared  bool
		}{
			{"GET", nil, 200, false},
			{"GET", []string{"Host", "localhost:1"}, 200, false},
			{"GET", []string{"Host", "[::1]:1"}, 200, false},
			{"GET", []string{"Host", "rebound.example"}, 403, false},
			{"GET", []string{"Origin", base}, 200, false},
			{"GET", []string{"Origin", "http://localhost:3001"}, 403, false},
			{"GET", []string{"Origin", "null"}, 403, false},
			{"GET", []string{"Origin", friend}, 200, true},
			{"OPTIONS", []string{"Origin", friend, "Access-Control-Request-Method", "POST"}, 204, true},
		} {
			response, body := send(t, http.DefaultClient, c.method, base+"/v1/metadata/id", "", c.headers...)
			if response.StatusCode != c.status || c.shared != (response.Header.Get("Access-Control-Allow-Origin") == friend) {
				t.Errorf("%s %s %q: %s %v %s", c.method, base, c.headers, response.Status, response.Header, body)
			}
		}
	}
}

func TestCloseEndsAnOpenQueryAndFreesThePorts(t *testing.T) {
	addrs := testenv.FreeAddrs(t, 3)
	config := appliance.Config{KafkaAddr: addrs[0], RegistryAddr: addrs[1], KsqlAddr: addrs[2]}
	a := start(t, config)
	if err := execute(t, a, createAvroStream); err != nil {
		t.Fatal(err)
	}
	response, err := http.Post(a.KsqlURL()+"/query", "application/json", strings.NewReader(`{"ksql": "SELECT * FROM orders EMIT CHANGES;"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := a.Close(); err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(body), "shut") {
		t.Errorf("the reply ended with %s, %v", body, err)
	}
	start(t, config)
}

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		a, err := appliance.Start(appliance.Config{})
		if err != nil {
			b.Fatal(err)
		}
		a.Close()
	}
}
