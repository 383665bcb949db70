package registry_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/sr"
	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage"
)

const student = `{"type":"record","name":"Student","fields":[{"name":"name","type":"string"},{"name":"class","type":"int"}]}`

func open(t testing.TB, opts registry.Options) *registry.Registry {
	t.Helper()
	opts.Languages = []format.Language{avro.Language{}}
	r, err := registry.Open(opts)
	succeed(t, err)
	return r
}

func openDB(t *testing.T, path string) *bbolt.DB {
	t.Helper()
	db, err := bbolt.Open(path, 0o600, nil)
	succeed(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func request(text string) registry.Request {
	return registry.Request{Schema: registry.Schema{Text: text}}
}

func register(t testing.TB, r *registry.Registry, subject, text string) registry.Entry {
	t.Helper()
	entry, _, err := r.Register(subject, request(text))
	succeed(t, err)
	return entry
}

func TestChangesAreRecordsInConfluentsFormat(t *testing.T) {
	for name, db := range map[string]*bbolt.DB{"memory": nil, "file": openDB(t, filepath.Join(t.TempDir(), "db"))} {
		t.Run(name, func(t *testing.T) {
			r := open(t, registry.Options{DB: db})
			register(t, r, "a<b", `"int"`)
			register(t, r, "a<b", `{"type": "int"}`)
			register(t, r, ":.dev:s", `"int"`)
			succeed(t, r.SetLevel("", "full"))
			_, err := r.DeleteVersion(":.dev:s", 1, false)
			succeed(t, err)
			succeed(t, r.SetMode(":.dev:", registry.Import, false))
			for _, permanent := range []bool{false, true} {
				_, err := r.DeleteSubject("a<b", permanent)
				succeed(t, err)
			}
			records, err := r.Records(t.Context(), 0)
			succeed(t, err)
			var got []string
			for _, record := range records {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s", record.Key, record.Value)))
			}
			want := []string{
				`{"keytype":"SCHEMA","subject":"a<b","version":1,"magic":1} {"subject":"a<b","version":1,"id":1,"schemaType":"AVRO","schema":"\"int\"","deleted":false}`,
				`{"keytype":"CONTEXT","tenant":"default","context":".dev","magic":0} {"tenant":"default","context":".dev"}`,
				`{"keytype":"SCHEMA","subject":":.dev:s","version":1,"magic":1} {"subject":":.dev:s","version":1,"id":1,"schemaType":"AVRO","schema":"\"int\"","deleted":false}`,
				`{"keytype":"CONFIG","magic":0} {"compatibilityLevel":"FULL"}`,
				`{"keytype":"SCHEMA","subject":":.dev:s","version":1,"magic":1} {"subject":":.dev:s","version":1,"id":1,"schemaType":"AVRO","schema":"\"int\"","deleted":true}`,
				`{"keytype":"SCHEMA","subject":":.dev:s","version":1,"magic":1}`,
				`{"keytype":"CLEAR_SUBJECT","subject":":.dev:","magic":0} {"subject":":.dev:"}`,
				`{"keytype":"MODE","subject":":.dev:","magic":0} {"subject":":.dev:","mode":"IMPORT"}`,
				`{"keytype":"DELETE_SUBJECT","subject":"a<b","magic":0} {"subject":"a<b","version":1}`,
				`{"keytype":"SCHEMA","subject":"a<b","version":1,"magic":1}`,
				`{"keytype":"MODE","subject":"a<b","magic":0}`,
				`{"keytype":"CONFIG","subject":"a<b","magic":0}`,
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
			if last := records[len(records)-1]; last.Value != nil || last.Timestamp == 0 {
				t.Errorf("a tombstone is %+v", last)
			}
		})
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := openDB(t, path)
	r := open(t, registry.Options{DB: db})
	register(t, r, "kept", `"int"`)
	succeed(t, db.Close())
	if _, _, err := r.Register("lost", request(`"long"`)); registry.CodeOf(err) != registry.StoreFailed {
		t.Fatalf("registering without a file gave %v", err)
	}
	for _, r := range []*registry.Registry{r, open(t, registry.Options{DB: openDB(t, path)})} {
		if got := r.Subjects("", registry.All); len(got) != 1 || r.MaxID("") != 1 {
			t.Errorf("the subjects are %v, and the highest id %d", got, r.MaxID(""))
		}
	}
}

func TestADamagedRecordStopsTheOpening(t *testing.T) {
	for _, stored := range []string{"short", "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01{"} {
		db := openDB(t, filepath.Join(t.TempDir(), "db"))
		register(t, open(t, registry.Options{DB: db}), "s", `"int"`)
		succeed(t, db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("_schemas")).Put(make([]byte, 8), []byte(stored)) }))
		if _, err := registry.Open(registry.Options{DB: db}); err == nil || !strings.Contains(err.Error(), db.Path()+" is damaged (record 0") {
			t.Errorf("opening gave %v", err)
		}
	}
}

func TestADamagedPageStopsTheOpening(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := openDB(t, path)
	register(t, open(t, registry.Options{DB: db}), "s", `{"type":"int","note":"`+strings.Repeat("x", 100_000)+`"}`)
	var page int64
	succeed(t, db.View(func(tx *bbolt.Tx) error {
		page = int64(tx.Bucket([]byte("_schemas")).Root()) * int64(db.Info().PageSize)
		return nil
	}))
	succeed(t, db.Close())
	data, err := os.ReadFile(path)
	succeed(t, err)
	clear(data[page : page+64])
	succeed(t, os.WriteFile(path, data, 0o600))
	if _, err := registry.Open(registry.Options{DB: openDB(t, path)}); !errors.Is(err, storage.ErrDamaged) {
		t.Errorf("opening gave %v", err)
	}
}

func TestOptions(t *testing.T) {
	r := open(t, registry.Options{Defaults: registry.Config{Level: "none"}, FixedModes: true})
	register(t, r, "s", `"int"`)
	register(t, r, "s", `"string"`)
	if err := r.SetMode("", registry.ReadOnly, false); registry.CodeOf(err) != registry.NotPermitted {
		t.Errorf("changing a fixed mode gave %v", err)
	}
	_, _, err := r.Register("p", registry.Request{Schema: registry.Schema{Type: format.Protobuf, Text: "message M {}"}})
	if err == nil || !strings.Contains(err.Error(), "started without") {
		t.Errorf("a language that was not passed in gave %v", err)
	}
}

func TestSchemasThatLeftTheCacheAreParsedAgain(t *testing.T) {
	r := open(t, registry.Options{})
	register(t, r, "first", student)
	for n := range 4 {
		register(t, r, fmt.Sprint("large", n), fmt.Sprintf(`{"type":"int","note":"%d%s"}`, n, strings.Repeat("x", 900_000)))
	}
	if _, _, err := r.Register("first", request(`"int"`)); registry.CodeOf(err) != registry.Incompatible {
		t.Errorf("an incompatible schema gave %v", err)
	}
}

func TestRecordsWaitsForAChange(t *testing.T) {
	r := open(t, registry.Options{})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Records(ended, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("with nothing to read, got %v", err)
	}
	arrived := make(chan []registry.Record)
	go func() {
		records, _ := r.Records(t.Context(), 1)
		arrived <- records
	}()
	register(t, r, "first", `"int"`)
	register(t, r, "second", `"int"`)
	if records := <-arrived; len(records) != 1 || !strings.Contains(string(records[0].Key), "second") {
		t.Errorf("got %v", records)
	}
}

func TestCheckData(t *testing.T) {
	r := open(t, registry.Options{})
	own, other := register(t, r, "students-value", student), register(t, r, "other-value", `"int"`)
	framed := func(id int, payload string) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
	}
	const payload = "\x06Ana\x04"
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"valid":           {framed(own.ID, payload), ""},
		"tombstone":       {nil, ""},
		"by guid":         {[]byte("\x01" + string(own.GUID[:]) + payload), ""},
		"empty":           {[]byte{}, "does not begin with a schema id"},
		"plain JSON":      {[]byte(`{"name":"Ana"}`), "does not begin with a schema id"},
		"unknown id":      {framed(99, payload), "99, is not in this registry"},
		"another subject": {framed(other.ID, "\x02"), "belongs to the subject other-value"},
		"another guid":    {[]byte("\x01" + string(other.GUID[:]) + "\x02"), "is not registered under the subject students-value"},
		"cut short":       {framed(own.ID, "\x06Ana"), "does not decode with schema 1"},
		"trailing bytes":  {framed(own.ID, payload+"!"), "does not decode with schema 1"},
	} {
		if err := r.CheckData("students-value", c.data); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestLocalAnswersAsAClientDoes(t *testing.T) {
	var local serde.Schemas = open(t, registry.Options{}).Local()
	ctx := t.Context()
	id, err := local.RegisterSchema(ctx, "s", sr.Schema{Schema: `{"type": "long"}`}, -1, -1)
	succeed(t, err)
	latest, err := local.SchemaByVersion(ctx, "s", -1)
	succeed(t, err)
	byID, err := local.SchemaByID(ctx, id)
	succeed(t, err)
	byGUID, err := local.SchemaByGUID(ctx, latest.GUID)
	succeed(t, err)
	if latest.ID != id || latest.Version != 1 || byID.Schema != `"long"` || byGUID.Schema.Schema != `"long"` {
		t.Errorf("id %d reads back as %+v, %+v and %+v", id, latest, byID, byGUID)
	}
	if result, err := local.CheckCompatibility(ctx, "s", -2, sr.Schema{Schema: `"int"`}); err != nil || result.Is || len(result.Messages) == 0 {
		t.Errorf("narrowing gave %+v, %v", result, err)
	}
	_, err = local.DeleteSubject(ctx, "s", sr.HardDelete)
	if refusal, ok := errors.AsType[*sr.ResponseError](err); !ok || refusal.StatusCode != 404 || refusal.ErrorCode != 40405 {
		t.Errorf("a permanent delete of a live subject gave %#v", err)
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		open(b, registry.Options{})
	}
}
