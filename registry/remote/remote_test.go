package remote_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/remote"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

func must[T any](v T, err error) T {
	succeed(err)
	return v
}

func succeed(err error) {
	if err != nil {
		panic(err)
	}
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func start(t *testing.T) (*registry.Registry, *remote.Client) {
	r := must(registry.Open(registry.Options{Languages: []format.Language{avro.Language{}}}))
	return r, must(remote.New(listen(t, rest.NewHandler(r, rest.Info{})).URL))
}

func request(text string, refs ...registry.Reference) registry.Request {
	return registry.Request{Schema: registry.Schema{Text: text, References: refs}}
}

func TestExportAndImportMoveEverything(t *testing.T) {
	ctx := t.Context()
	source, from := start(t)
	const enum, list = `{"type":"enum","name":"E","symbols":["A"]}`, `{"type":"array","items":"E"}`
	must(from.Register(ctx, "gap", request(`"null"`)))
	must(from.DeleteSubject(ctx, "gap", false))
	must(from.DeleteSubject(ctx, "gap", true))
	for _, context := range []string{"", ":.dev:"} {
		must(from.Register(ctx, context+"z/enum", request(enum)))
		must(from.Register(ctx, context+"a", request(list, registry.Reference{Name: "E", Subject: "z/enum", Version: 1})))
	}
	must(from.DeleteSubject(ctx, "a", false))
	must(from.DeleteSubject(ctx, "z/enum", false))
	must(from.Register(ctx, "z/enum", request(enum)))
	must(from.Register(ctx, "..", request(`"int"`)))
	ruled := request(`"long"`)
	ruled.Metadata = &registry.Metadata{Properties: map[string]string{"owner": "kim"}}
	ruled.RuleSet = &registry.RuleSet{EncodingRules: []registry.Rule{{Name: "seal", Type: "ENCRYPT_PAYLOAD"}}, EnableAt: "CLIENT"}
	must(from.Register(ctx, "..", ruled))
	succeed(from.UpdateConfig(ctx, "nick", registry.Config{Alias: "z/enum"}))
	for _, scope := range []string{"..", ":.dev:", ""} {
		succeed(from.UpdateConfig(ctx, scope, registry.Config{Level: registry.Full, Normalize: new(true)}))
		succeed(source.SetMode(scope, registry.ReadOnly, false))
	}

	var archive remote.Archive
	succeed(json.Unmarshal(must(json.Marshal(must(from.Export(ctx)))), &archive))
	target, to := start(t)
	for range 2 {
		succeed(to.Import(ctx, &archive))
		everything := registry.Filter{Prefix: registry.AllContexts, Show: registry.All, Aliases: true}
		ignored := cmp.Options{cmpopts.IgnoreUnexported(registry.Entry{}), cmpopts.IgnoreFields(registry.Entry{}, "Timestamp"), cmpopts.EquateEmpty()}
		if diff := cmp.Diff(source.Entries(everything), target.Entries(everything), ignored); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff(&archive, must(to.Export(ctx)), ignored); diff != "" || len(archive.Configs) != 4 || len(archive.Modes) != 3 {
			t.Errorf("%s\nconfigs %v, modes %v", diff, archive.Configs, archive.Modes)
		}
	}
}

func TestImportStopsAtATakenID(t *testing.T) {
	ctx := t.Context()
	_, from := start(t)
	target, to := start(t)
	must(from.Register(ctx, "s", request(`"int"`)))
	must(to.Register(ctx, "mine", request(`"string"`)))
	if err := to.Import(ctx, must(from.Export(ctx))); registry.CodeOf(err) != registry.NotPermitted {
		t.Errorf("got %v", err)
	}
	if mode, text := must(target.Mode("s", true)), must(target.ByID(1, "")).Text; mode != registry.ReadWrite || text != `"string"` {
		t.Errorf("the mode is left at %s, and id 1 holds %s", mode, text)
	}
	if err := to.Import(ctx, &remote.Archive{}); err == nil {
		t.Error("a file that is no export was accepted")
	}
}

func TestARefusalComesWithItsVerdict(t *testing.T) {
	_, client := start(t)
	must(client.Register(t.Context(), "s", request(`"long"`)))
	_, err := client.Register(t.Context(), "s", request(`"int"`))
	if text := registry.Explain(err).Error(); !strings.Contains(text, "version 1 under BACKWARD:\n  TYPE_MISMATCH") {
		t.Error(text)
	}
}

func TestAnOlderRegistryAnswersWithTheIDAlone(t *testing.T) {
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"/subjects/s/versions": `{"id":7}`, "/subjects/s": `{"id":7,"version":3}`}[r.URL.Path])
	}))
	if entry := must(must(remote.New(server.URL)).Register(t.Context(), "s", request(`"int"`))); entry.ID != 7 || entry.Version != 3 {
		t.Errorf("got %+v", entry)
	}
}

func TestCredentialsAreSentAndNeverShown(t *testing.T) {
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "s3cret/" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, `{"schema":"\"int\""}`)
	}))
	host := server.Listener.Addr().String()
	var schemas serde.Schemas = must(remote.New("kim:s3cret%2F@" + host)).Client
	must(schemas.SchemaByID(t.Context(), 1))

	client := must(remote.New("http://kim:s3cret@" + host))
	_, refused := client.ByID(t.Context(), 1)
	server.Close()
	_, unreachable := client.ByID(t.Context(), 1)
	_, malformed := remote.New("http://kim:s3cret%@" + host)
	for want, err := range map[string]error{"valid user and password": refused, "does not answer": unreachable, "is not valid": malformed} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
