package rest_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/rest"
)

// record returns an Avro record of int fields. A name that ends in ? has a default.
func record(fields ...string) registry.Schema {
	var list []string
	for _, field := range fields {
		name, optional := strings.CutSuffix(field, "?")
		list = append(list, fmt.Sprintf(`{"name":%q,"type":"int"%s}`, name, map[bool]string{true: `,"default":0`}[optional]))
	}
	return registry.Schema{Text: `{"type":"record","name":"R","fields":[` + strings.Join(list, ",") + `]}`}
}

func TestLevels(t *testing.T) {
	const b, bt, f, ft, full, fullT = "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FORWARD_TRANSITIVE", "FULL", "FULL_TRANSITIVE"
	for name, c := range map[string]struct {
		versions []registry.Schema
		passes   []string
	}{
		"add a field with a default":       {[]registry.Schema{record("a"), record("a", "b?")}, []string{b, bt, f, ft, full, fullT}},
		"add a field without a default":    {[]registry.Schema{record("a"), record("a", "b")}, []string{f, ft}},
		"remove a field with a default":    {[]registry.Schema{record("a", "b?"), record("a")}, []string{b, bt, f, ft, full, fullT}},
		"remove a field without a default": {[]registry.Schema{record("a", "b"), record("a")}, []string{b, bt}},
		"rename a field":                   {[]registry.Schema{record("a"), record("b")}, nil},
		"add in two steps":                 {[]registry.Schema{record("a"), record("a", "b?"), record("a", "b")}, []string{b, f, ft, full}},
		"remove in two steps":              {[]registry.Schema{record("a", "b"), record("a", "b?"), record("a")}, []string{b, bt, f, full}},
	} {
		for _, level := range []string{"NONE", b, bt, f, ft, full, fullT} {
			t.Run(name+"/"+level, func(t *testing.T) {
				s := serve(t, newHandler(t, nil))
				must[any](t, s, "PUT", "/config", map[string]string{"compatibility": level})
				last := len(c.versions) - 1
				for _, schema := range c.versions[:last] {
					s.register(t, "s", schema)
				}
				want := level == "NONE" || slices.Contains(c.passes, level)
				if got := must[verdict](t, s, "POST", "/compatibility/subjects/s/versions", c.versions[last]); got.Compatible != want {
					t.Errorf("compatible is %v, want %v", got.Compatible, want)
				}
				if resp, text := s.send(t, "POST", "/subjects/s/versions", toJSON(t, c.versions[last])); (resp.StatusCode == http.StatusOK) != want {
					t.Errorf("registering gave %s", text)
				}
			})
		}
	}
}

func TestConcurrentRegistrations(t *testing.T) {
	const clients, subjects, schemas = 32, 3, 12
	db, err := bbolt.Open(filepath.Join(t.TempDir(), "registry.db"), 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s := serve(t, newHandler(t, db))
	s.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = clients

	var seen [clients][subjects * schemas]registry.Entry
	var group sync.WaitGroup
	for client := range clients {
		group.Go(func() {
			t.Run(fmt.Sprint("client", client), func(t *testing.T) {
				for _, n := range rand.New(rand.NewPCG(1, uint64(client))).Perm(subjects * schemas) {
					subject, schema := fmt.Sprint("s", n/schemas), record(fmt.Sprintf("f%d?", n%schemas))
					schema.Text += strings.Repeat(" ", client%3) // several spellings
					seen[client][n] = s.register(t, subject, schema)
					found := must[registry.Entry](t, s, "POST", "/subjects/"+subject, schema)
					byID := must[registry.Entry](t, s, "GET", fmt.Sprint("/schemas/ids/", found.ID, "?format=resolved"), nil)
					if found.ID != seen[client][n].ID || byID.Text != strings.TrimSpace(schema.Text) {
						t.Errorf("registered as id %d, found as %d, which holds %s", seen[client][n].ID, found.ID, byID.Text)
					}
				}
			})
		})
	}
	group.Wait()

	ids := map[int]bool{}
	for client := range clients {
		for n, got := range seen[client] {
			if ids[got.ID] = true; got.ID != seen[0][n%schemas].ID || got.Version != seen[0][n].Version {
				t.Fatalf("client %d got id %d and version %d for schema %d, unlike client 0", client, got.ID, got.Version, n)
			}
		}
	}
	if len(ids) != schemas {
		t.Errorf("%d schemas got %d ids", schemas, len(ids))
	}
	reopened := serve(t, newHandler(t, db))
	for subject := range subjects {
		versions := must[[]int](t, reopened, "GET", fmt.Sprintf("/subjects/s%d/versions", subject), nil)
		if len(versions) != schemas || versions[schemas-1] != schemas {
			t.Errorf("subject %d has the versions %v", subject, versions)
		}
	}
}

func TestMediaTypes(t *testing.T) {
	const v1 = "application/vnd.schemaregistry.v1+json"
	s := serve(t, newHandler(t, nil))
	for _, c := range []struct {
		sent, accept, reply string
		status              int
	}{
		{"", "", v1, 200},
		{"application/json; charset=UTF-8", "application/json", "application/json", 200},
		{"application/octet-stream", "application/json, text/plain, */*", "application/json", 200},
		{"application/vnd.schemaregistry+json", "application/json, " + v1, v1, 200},
		{v1, "text/html,*/*;q=0.8", v1, 200},
		{"application/x-www-form-urlencoded", "*/*", v1, 415},
		{"text/plain", "", v1, 415},
		{v1, "text/html", v1, 406},
	} {
		resp, text := s.send(t, "POST", "/subjects/s/versions", "\ufeff"+toJSON(t, record("a"))+"\r\n", "Content-Type", c.sent, "Accept", c.accept)
		if got := resp.Header.Get("Content-Type"); resp.StatusCode != c.status || got != c.reply {
			t.Errorf("%+v: got %d as %s: %s", c, resp.StatusCode, got, text)
		}
	}
}

func TestLimits(t *testing.T) {
	s := serve(t, newHandler(t, nil))
	refused := func(subject string, schema registry.Schema, code int) {
		t.Helper()
		_, text := s.send(t, "POST", "/subjects/"+subject+"/versions", toJSON(t, schema))
		if !strings.Contains(text, fmt.Sprintf(`"error_code":%d,`, code)) || len(text) > 1000 {
			t.Errorf("want a short refusal with code %d, got %.1000s", code, text)
		}
	}
	withDoc := func(size int) registry.Schema {
		return registry.Schema{Text: `{"type":"record","name":"R","fields":[],"doc":"` + strings.Repeat("x", size) + `"}`}
	}
	s.register(t, "large", withDoc(registry.MaxRecordBytes-1000))
	s.register(t, "airy", registry.Schema{Text: `"int"` + strings.Repeat(" ", 2*registry.MaxRecordBytes)})
	refused("s", withDoc(registry.MaxRecordBytes), 42209)
	refused("s", withDoc(rest.MaxBodyBytes), 413)
	refused(strings.Repeat("s", registry.MaxSubjectBytes+1), record(), 42208)

	const deep = 20_000
	refused("s", registry.Schema{Text: strings.Repeat(`{"type":"array","items":`, deep) + `"int"` + strings.Repeat("}", deep)}, 42201)
	refused("s", registry.Schema{Type: format.JSONSchema, Text: strings.Repeat(`{"not":`, deep) + `{}` + strings.Repeat("}", deep)}, 42201)
	refused("s", registry.Schema{Type: format.Protobuf, Text: strings.Repeat(`message M {`, deep) + strings.Repeat("}", deep)}, 42201)

	link := func(n int) registry.Schema {
		schema := registry.Schema{Type: format.Protobuf, Text: fmt.Sprintf(`syntax = "proto3"; message M%d {}`, n)}
		if below := fmt.Sprint("link", n-1); n > 0 {
			schema.Text += fmt.Sprintf("import %q;", below)
			schema.References = []registry.Reference{{Name: below, Subject: below, Version: 1}}
		}
		return schema
	}
	for n := range registry.MaxReferenceDepth + 1 {
		s.register(t, fmt.Sprint("link", n), link(n))
	}
	refused("s", link(registry.MaxReferenceDepth+1), 42201)
	if got := must[[]string](t, s, "GET", "/subjects?subjectPrefix=s", nil); len(got) > 0 {
		t.Errorf("refusals left the subjects %v", got)
	}
}

func TestSchemasComeInPagesOfAThousand(t *testing.T) {
	s := serve(t, newHandler(t, nil))
	for n := range 1001 {
		s.register(t, fmt.Sprint("s", n), record())
	}
	for path, want := range map[string]int{"/schemas": 1000, "/schemas?limit=5000": 1000, "/schemas?offset=1000": 1, "/subjects": 1001} {
		if got := len(must[[]any](t, s, "GET", path, nil)); got != want {
			t.Errorf("%s has %d items, want %d", path, got, want)
		}
	}
}
