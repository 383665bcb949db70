package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

type server struct {
	*testing.T
	*appliance.Appliance
}

func start(t *testing.T, config appliance.Config) server {
	config.Console = NewHandler
	a := must(appliance.Start(config))
	t.Cleanup(func() { a.Close() })
	return server{t, a}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s server) call(method, path string, body any) (status int, reply []byte) {
	request := must(http.NewRequestWithContext(s.Context(), method, s.ConsoleURL()+path, bytes.NewReader(must(json.Marshal(body)))))
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return response.StatusCode, must(io.ReadAll(response.Body))
}

func (s server) get(path string, into any) {
	s.Helper()
	if status, reply := s.call("GET", path, nil); status != http.StatusOK || json.Unmarshal(reply, into) != nil {
		s.Fatalf("GET %s: %d %s", path, status, reply)
	}
}

func (s server) sql(text string) {
	must(s.Engine().NewSession().Execute(s.Context(), joiner.Script{Text: text}))
}

func (s server) client(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append(s.ClientOptions(), options...)...))
	s.Cleanup(client.Close)
	return client
}

func TestPagingShowsEachCommittedRecordOnce(t *testing.T) {
	t.Run("embedded", func(t *testing.T) { checkPaging(start(t, appliance.Config{})) })
	t.Run("Apache Kafka", func(t *testing.T) {
		checkPaging(start(t, appliance.Config{Brokers: []string{testenv.Kafka(t)}, KsqlAddr: appliance.Off, RegistryAddr: appliance.Off}))
	})
}

func checkPaging(s server) {
	ctx, random, topic := s.Context(), rand.New(rand.NewPCG(1, 2)), fmt.Sprint("console-", time.Now().UnixNano())
	client := s.client(kgo.TransactionalID(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(kadm.NewClient(client).CreateTopic(ctx, 4, 1, nil, topic))
	var want []string
	for _, commit := range []kgo.TransactionEndTry{true, false, true, false} {
		var records []*kgo.Record
		for range 200 {
			// The times are out of order, one partition is busy and one is empty.
			value, at := fmt.Sprint(random.Int64()), time.Now().Add(-time.Duration(random.IntN(1000))*time.Second)
			records = append(records, &kgo.Record{Topic: topic, Partition: min(random.Int32N(8), 2), Value: []byte(value), Timestamp: at})
			if commit {
				want = append(want, value)
			}
		}
		must(0, client.BeginTransaction())
		must(0, client.ProduceSync(ctx, records...).FirstErr())
		must(0, client.EndTransaction(ctx, commit))
	}
	slices.Sort(want)
	for _, direction := range []string{"older", "newer"} {
		var got []string
		for from := (cursor{}); from != nil; {
			var p page
			s.get(fmt.Sprintf("/api/topics/%s/records?direction=%s&from=%s", topic, direction, url.QueryEscape(string(must(json.Marshal(from))))), &p)
			if len(p.Records) > pageSize {
				s.Fatalf("a page has %d records", len(p.Records))
			}
			for _, r := range p.Records {
				got = append(got, r.Value.Text)
			}
			from = map[string]cursor{"older": p.Older, "newer": p.Newer}[direction]
		}
		slices.Sort(got)
		if diff := cmp.Diff(want, got); diff != "" {
			s.Errorf("%s (-want +got)\n%s", direction, diff)
		}
	}
}

func TestRecordsAreReadAsDeclared(t *testing.T) {
	s := start(t, appliance.Config{})
	// This INT's four bytes are also the text ABCD.
	s.sql(`CREATE STREAM s (k INT KEY, v STRING) WITH (kafka_topic='s', partitions=1, value_format='JSON');
		CREATE TABLE counts AS SELECT k, COUNT(*) AS n FROM s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY k;
		INSERT INTO s (rowtime, k, v) VALUES (5500, 1094861636, '` + strings.Repeat("한", maxTextBytes) + `');`)
	must(0, s.Engine().Settle(t.Context()))
	var in, out page
	s.get("/api/topics/s/records", &in)
	s.get("/api/topics/COUNTS/records", &out)
	if value := in.Records[0].Value; len(value.Raw) != maxRawBytes || len(value.Text) > maxTextBytes+3 || !strings.HasSuffix(value.Text, "한…") {
		t.Errorf("a large value has %d raw bytes and %d of text", len(value.Raw), len(value.Text))
	}
	if r := out.Records[0]; r.Key.Text != "1094861636" || *r.WindowStart != 5000 {
		t.Errorf("the windowed key is %s at %d", r.Key.Text, *r.WindowStart)
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	whole, bare := start(t, appliance.Config{}), start(t, appliance.Config{KafkaAddr: "off", RegistryAddr: "off", KsqlAddr: "off"})
	whole.sql(`CREATE STREAM s (n INT) WITH (kafka_topic='s', partitions=1, value_format='JSON');`)
	value := func(encoding, text string) object {
		return object{"key": typed{Encoding: asNull}, "value": typed{encoding, text}}
	}
	for _, test := range []struct {
		server
		request string
		body    any
		want    string
	}{
		{bare, "GET /api/topics", nil, "Kafka is off"},
		{bare, "GET /api/registry/subjects", nil, "the registry is off"},
		{bare, "POST /api/sql/run", nil, "the SQL engine is off"},
		{whole, "GET /api/topics/S/records", nil, "case-sensitive"},
		{whole, "POST /api/topics", object{"name": "t", "partitions": 0}, "1 to 1000 partitions"},
		{whole, "POST /api/topics/s/records", value(asJSON, `{"n":`), "nothing was written, because of the value"},
		{whole, "POST /api/topics/s/records", value(asJSON, " "), "choose null"},
		{whole, "POST /api/topics/s/records", value(asSchema, "1"), "latest schema of s-value"},
		{whole, "POST /api/topics/s/records", value("int", "3000000000"), "nothing was written"},
		{whole, "POST /api/sql/check", object{"sql": strings.Repeat(" ", maxBodyBytes)}, "at most 16 MiB"},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		if status, reply := test.call(method, path, test.body); status < 400 || !bytes.Contains(reply, []byte(test.want)) {
			t.Errorf("%s: %d %s; want %q", test.request, status, reply, test.want)
		}
	}
}

func TestARecordMayBeAsLargeAsItsTopicAllows(t *testing.T) {
	s := start(t, appliance.Config{})
	must(kadm.NewClient(s.client()).CreateTopic(t.Context(), 1, 1, map[string]*string{"max.message.bytes": new("3000000")}, "large"))
	for size, want := range map[int]string{2_900_000: `"offset":0`, 3_100_000: "raise its max.message.bytes"} {
		form := object{"key": typed{Encoding: asNull}, "value": typed{asText, strings.Repeat("x", size)}}
		if _, reply := s.call("POST", "/api/topics/large/records", form); !bytes.Contains(reply, []byte(want)) {
			t.Errorf("%d bytes: %s; want %s", size, reply, want)
		}
	}
}

func TestAScriptWithAMistakeRunsNothing(t *testing.T) {
	s := start(t, appliance.Config{})
	sql := "CREATE STREAM s (n INT) WITH (kafka_topic='s', partitions=1, value_format='JSON');\nSELECT m FROM s"
	_, reply := s.call("POST", "/api/sql/run", editor{SQL: sql, End: len(sql)})
	var event struct{ Mistake mistake }
	must(0, json.Unmarshal(reply, &event))
	if m := event.Mistake; m.Line != 2 || sql[m.Start:m.End] != "m" {
		t.Errorf("the reply is %s", reply)
	}
	if _, created := s.Engine().Source("S"); created {
		t.Error("the first statement has run")
	}
}

func TestOtherPagesAreKeptOut(t *testing.T) {
	s := start(t, appliance.Config{})
	for header, want := range map[string]int{"": http.StatusOK, "Origin": http.StatusForbidden, "Host": http.StatusForbidden} {
		request := must(http.NewRequest("GET", s.ConsoleURL(), nil))
		switch header {
		case "Origin":
			request.Header.Set(header, "http://elsewhere.example")
		case "Host":
			request.Host = "elsewhere.example"
		}
		response := must(http.DefaultClient.Do(request))
		response.Body.Close()
		if response.StatusCode != want {
			t.Errorf("with a foreign %q: status %d", header, response.StatusCode)
		}
		if want == http.StatusOK && !strings.HasPrefix(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("the page comes with the headers %v", response.Header)
		}
	}
}

func TestSteppingAJoinOnApacheKafka(t *testing.T) {
	name := fmt.Sprint("console-", time.Now().UnixNano())
	s := start(t, appliance.Config{Brokers: []string{testenv.Kafka(t)}, ServiceID: name, RegistryAddr: appliance.Off})
	s.sql(fmt.Sprintf(`
		CREATE TABLE t (id INT PRIMARY KEY, v INT) WITH (kafka_topic='%[1]s-t', partitions=2, value_format='JSON');
		CREATE STREAM s (k INT KEY, n INT) WITH (kafka_topic='%[1]s-s', partitions=2, value_format='JSON');
		CREATE STREAM j WITH (kafka_topic='%[1]s-j') AS SELECT * FROM s JOIN t ON k = id;
		PAUSE ALL;
		INSERT INTO s VALUES (1, 1); INSERT INTO t VALUES (1, 1); INSERT INTO s VALUES (1, 2);`, name))
	path := "/api/joins/" + s.Engine().Queries()[0].ID
	for _, want := range []string{"missed pending pending", "missed stored pending", "missed stored matched"} {
		if _, reply := s.call("POST", path+"/step", nil); string(reply) != "true\n" {
			t.Fatalf("a step: %s", reply)
		}
		var report joiner.Report
		s.get(path, &report)
		var outcomes []string
		for _, r := range report.Records {
			outcomes = append(outcomes, r.Outcome)
		}
		if got := strings.Join(outcomes, " "); got != want {
			t.Errorf("the records are %s; want %s", got, want)
		}
	}
}
