package rest_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
)

const (
	delimited = "application/vnd.ksqlapi.delimited.v1"
	orders    = `CREATE STREAM orders (id INT KEY, item STRING) WITH (kafka_topic='orders', value_format='JSON', partitions=1);`
)

// server is an appliance, with a client for one of the two protocols.
type server struct {
	testing.TB
	engine *joiner.Engine
	url    string
	client *http.Client
}

func newServer(t testing.TB, http2 bool) *server {
	a := must(appliance.Start(appliance.Config{
		Languages: []format.Language{protobuf.New()}, Version: "test", Properties: map[string]string{"auto.offset.reset": "earliest"},
	}))
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		a.Close()
	})
	return &server{t, a.Engine(), a.KsqlURL(), &http.Client{Transport: transport, Timeout: time.Minute}}
}

func overBothProtocols(t *testing.T, test func(*server)) {
	t.Run("HTTP1", func(t *testing.T) { test(newServer(t, false)) })
	t.Run("HTTP2", func(t *testing.T) { test(newServer(t, true)) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// open sends a POST, or a GET if there is no body.
func (s *server) open(path, accept string, body io.Reader) *http.Response {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request := must(http.NewRequest(method, s.url+path, body))
	if accept != "" {
		request.Header.Set("Accept", accept)
	}
	response := must(s.client.Do(request))
	s.Cleanup(func() { response.Body.Close() })
	return response
}

var queryID = regexp.MustCompile(`"queryId":"(transient|query)_[^"]*"`)

// call returns a whole reply's status and body, with the random ids of queries left out.
func (s *server) call(path, accept, body string) (int, string) {
	var reader io.Reader
	if body != "" {
		reader = strings.NewReader(body)
	}
	response := s.open(path, accept, reader)
	return response.StatusCode, queryID.ReplaceAllString(string(must(io.ReadAll(response.Body))), `"queryId":"…"`)
}

func (s *server) want(path, accept, body, reply string) {
	s.Helper()
	status, got := s.call(path, accept, body)
	equal(s, []any{status, got}, []any{http.StatusOK, reply})
}

func (s *server) wantError(path, accept, body string, code int, words string) *rest.Error {
	s.Helper()
	status, reply := s.call(path, accept, body)
	failure := new(rest.Error)
	if json.Unmarshal([]byte(reply), failure) != nil || status != code/100 || failure.Code != code || !strings.Contains(failure.Message, words) {
		s.Errorf("%s gave %d %s, want code %d and %q", path, status, reply, code, words)
	}
	return failure
}

// sql returns a request that holds the text under the names of both /query and /query-stream.
func sql(text string) string {
	return string(must(json.Marshal(map[string]string{"ksql": text, "sql": text})))
}

func (s *server) exec(text string) string {
	s.Helper()
	status, reply := s.call("/ksql", "", sql(text))
	if status != http.StatusOK {
		s.Fatal(reply)
	}
	return reply
}

func lines(response *http.Response) func() string {
	reader := bufio.NewReader(response.Body)
	return func() string {
		line, _ := reader.ReadString('\n') // at the end it is empty, which the test then sees
		return line
	}
}
