package files_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/files"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/format/jsonschema"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
)

// load writes the files and loads them twice, which must be the same as once.
func load(t *testing.T, contents map[string]string) ([]registry.Entry, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range contents {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	r, err := registry.Open(registry.Options{Languages: []format.Language{avro.Language{}, jsonschema.New(), protobuf.New()}})
	for i := 0; i < 2 && err == nil; i++ {
		err = files.LoadDir(t.Context(), r, dir)
	}
	return r.Entries(registry.Filter{}), err
}

func TestLoadFindsVersionsAndReferences(t *testing.T) {
	entries, err := load(t, map[string]string{
		"a-value.v2.avsc":   `{"type":"record","name":"A","namespace":"shop","fields":[{"name":"n","type":"int"}]}`,
		"a-value.v10.avsc":  `{"type":"record","name":"A","namespace":"shop","fields":[{"name":"c","type":["null",{"type":"array","items":"City"}],"default":null},{"name":"next","type":["null","A"],"default":null}]}`,
		"types/city.json":   `{"type":"enum","name":"shop.City","symbols":["SEOUL"]}`,
		"b-value.JSON":      `{"type":"object","properties":{"p":{"$ref":"types/price.json#/definitions/p"},"t":{"$ref":"https://shop.example/tag"}}}`,
		"types/price.json":  `{"definitions":{"p":{"type":"number"}}}`,
		"types/tag.json":    `{"$id":"https://shop.example/tag","type":"string"}`,
		"c-value.proto":     "syntax = \"proto3\";\n// import \"gone.proto\";\nimport /* it */ 'types/money.proto';\nimport \"d-key.proto\";\nimport \"google/protobuf/any.proto\";\nmessage C { Money m = 1; D d = 2; }",
		"d-key.proto":       `syntax = "proto3"; message D {}`,
		"types/money.proto": `syntax = "proto3"; message Money { int64 cents = 1; }`,
		"README.md":         "not a schema",
		".git/x.json":       "{",
	})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, e := range entries {
		got = append(got, fmt.Sprint(e.Subject, " ", e.Version, " ", e.Type, " ", e.References))
	}
	want := []string{
		"a-value 1 AVRO []",
		"a-value 2 AVRO [{shop.City city 1}]",
		"b-value 1 JSON [{types/price.json price 1} {https://shop.example/tag tag 1}]",
		"c-value 1 PROTOBUF [{types/money.proto types/money.proto 1} {d-key.proto d-key.proto 1}]",
		"city 1 AVRO []",
		"d-key 1 PROTOBUF []",
		"d-key.proto 1 PROTOBUF []",
		"price 1 JSON []",
		"tag 1 JSON []",
		"types/money.proto 1 PROTOBUF []",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "{\"type\":\"enum\",\n\"name\":\"E\",\"doc\":\"학생\",\"symbols\":[\"A\"]}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	entries, err := load(t, map[string]string{
		"clean.avsc": text, "bom.avsc": "\ufeff" + text, "crlf.AVSC": strings.ReplaceAll(text, "\n", "\r\n"), "wide.avsc": wide,
	})
	if err != nil || len(entries) != 4 {
		t.Fatalf("got %d entries and %v", len(entries), err)
	}
	for _, entry := range entries {
		if entry.ID != 1 {
			t.Errorf("%s reads as %s", entry.Subject, entry.Text)
		}
	}
}

func TestACommentEndsAtAnyLineBreak(t *testing.T) {
	entries, err := load(t, map[string]string{"s.proto": "// note\rmessage M {}\r"})
	if err != nil || !strings.Contains(entries[0].Text, "message M") {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestLoadRefusals(t *testing.T) {
	const e = `{"type":"enum","name":"E","symbols":["A"]}`
	for want, contents := range map[string]map[string]string{
		"holds no schema":          {"notes.txt": "x"},
		"s.avsc is empty":          {"s.avsc": "\n"},
		"s.avsc is not UTF-8":      {"s.avsc": "{\"type\":\"int\",\"doc\":\"caf\xe9\"}"},
		"s.avsc: Invalid schema":   {"s.avsc": `{"type":"record"}`},
		"are for the subject s":    {"one/s.avsc": `"int"`, "two/s.avsc": `"int"`},
		"name them s.v1 and s.v2":  {"s.avsc": `"int"`, "s.v2.avsc": `"int"`},
		"uses E, which both":       {"a.avsc": e, "b.avsc": e, "c.avsc": `{"type":"array","items":"E"}`},
		"refer to each other":      {"a.proto": `import "b.proto";`, "b.proto": `import "a.proto";`, "c.proto": `message C {}`},
		"version 1 under BACKWARD": {"s.v1.avsc": `"long"`, "s.v2.avsc": `"int"`},
		"../outside.json":          {"../outside.json": `{}`, "s.json": `{"$ref":"../outside.json"}`},
	} {
		if _, err := load(t, contents); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
