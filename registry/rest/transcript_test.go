package rest_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/format/jsonschema"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
	"github.com/brooklet-dev/brooklet/registry/rest"
)

func newRegistry(t testing.TB, db *bbolt.DB) *registry.Registry {
	t.Helper()
	r, err := registry.Open(registry.Options{DB: db, Languages: []format.Language{avro.Language{}, jsonschema.New(), protobuf.New()}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func newHandler(t testing.TB, db *bbolt.DB) http.Handler {
	return rest.NewHandler(newRegistry(t, db), rest.Info{KafkaCluster: "kafka-1", Version: "1.2.3", Commit: "abc"})
}

// server is a registry behind a real listener.
type server struct {
	*httptest.Server
}

func serve(t testing.TB, handler http.Handler) server {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return server{s}
}

// send takes header names and values in turn.
func (s server) send(t testing.TB, method, path, body string, header ...string) (*http.Response, string) {
	t.Helper()
	req, err := http.NewRequest(method, s.URL, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.URL.Opaque = path // sent as written
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := s.Client().Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp, string(reply)
}

// TestTranscripts replays testdata/*.txt. Each starts empty, and has lines of these kinds:
//
//	let NAME = text          later, $NAME is that text as a JSON string
//	METHOD /path [body]      a request
//	=> status [JSON]         its reply; without this line, status 200 with any body
//
// An expected object lists only the fields that matter. There, null means absent, and a
// string "~a~b" means one that contains a and b.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path)+"/in memory", func(t *testing.T) {
			replay(t, path, serve(t, newHandler(t, nil)))
		})
		t.Run(filepath.Base(path)+"/reopened for each request", func(t *testing.T) {
			db, err := bbolt.Open(filepath.Join(t.TempDir(), "registry.db"), 0o600, &bbolt.Options{NoSync: true})
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			replay(t, path, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				newHandler(t, db).ServeHTTP(w, r)
			})))
		})
	}
}

func replay(t *testing.T, path string, s server) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	variable, values := regexp.MustCompile(`\$[A-Z]\w*`), map[string]string{}
	lines := strings.Split(string(text), "\n")
	next := func(i int) (verb, first, rest string) {
		verb, rest, _ = strings.Cut(variable.ReplaceAllStringFunc(lines[i], func(name string) string { return values[name] }), " ")
		first, rest, _ = strings.Cut(rest, " ")
		return verb, first, rest
	}
	for i := range lines {
		switch verb, target, body := next(i); verb {
		case "", "#", "=>":
		case "let":
			values["$"+target] = toJSON(t, strings.ReplaceAll(strings.TrimPrefix(body, "= "), `\n`, "\n"))
		default:
			arrow, status, want := next(i + 1)
			if arrow != "=>" {
				status, want = "200", ""
			}
			resp, got := s.send(t, verb, target, body)
			if strconv.Itoa(resp.StatusCode) != status || want != "" && !replyFits(t, want, got) {
				t.Fatalf("%s:%d: %s\n got %d %s\nwant %s %s", path, i+1, lines[i], resp.StatusCode, got, status, want)
			}
		}
	}
}

func toJSON(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func replyFits(t *testing.T, wantText, gotText string) bool {
	var want, got any
	if err := json.Unmarshal([]byte(wantText), &want); err != nil {
		t.Fatalf("%s: %v", wantText, err)
	}
	if json.Unmarshal([]byte(gotText), &got) != nil {
		got = gotText // Protobuf text
	}
	return fits(want, got)
}

func fits(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			field, present := object[key]
			ok = ok && present == (value != nil) && fits(value, field)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := range want {
			ok = ok && fits(want[i], list[i])
		}
		return ok
	case string:
		if parts, partial := strings.CutPrefix(want, "~"); partial {
			text, ok := got.(string)
			for part := range strings.SplitSeq(parts, "~") {
				ok = ok && strings.Contains(text, part)
			}
			return ok
		}
	}
	return want == got
}
