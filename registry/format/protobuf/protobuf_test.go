package protobuf

import (
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/brooklet-dev/brooklet/registry/format"
)

const proto3 = `syntax = "proto3"; `

func mustParse(t testing.TB, text string, references ...format.Reference) *schema {
	t.Helper()
	return mustParseWith(t, format.ParseOptions{Validate: true}, text, references...)
}

func mustParseWith(t testing.TB, opts format.ParseOptions, text string, references ...format.Reference) *schema {
	t.Helper()
	s, err := New().Parse(format.Source{Text: text, References: references}, opts)
	if err != nil {
		t.Fatalf("%v\nin %s", err, text)
	}
	return s.(*schema)
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestStoredText(t *testing.T) {
	source := readFile(t, "typed.proto")
	for golden, normalize := range map[string]bool{"stored.proto": false, "normalized.proto": true} {
		want := readFile(t, golden)
		for variant, text := range map[string]string{
			"as typed": source, "from Windows": "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n"), "again": want,
		} {
			got := mustParseWith(t, format.ParseOptions{Validate: true, Normalize: normalize}, text).Text()
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", golden, variant, diff)
			}
		}
	}
}

func TestIgnoreExtensions(t *testing.T) {
	text, err := mustParse(t, readFile(t, "typed.proto")).Render("ignore_extensions")
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{"extend ": false, "extensions ": false, "(shop.audit)": false, "java_package": true, "confluent.field_meta": true} {
		if strings.Contains(text, part) != want {
			t.Errorf("has %q: want %v in\n%s", part, want, text)
		}
	}
}

func descriptorOf(t testing.TB, s *schema) *descriptorpb.FileDescriptorProto {
	t.Helper()
	text, err := s.Render("serialized")
	if err != nil {
		t.Fatal(err)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	d := new(descriptorpb.FileDescriptorProto)
	if err := proto.Unmarshal(data, d); err != nil {
		t.Fatal(err)
	}
	return d
}

// A descriptor loses spelling, which normalizing also drops.
func TestSerializedRoundTrip(t *testing.T) {
	money := format.Reference{Name: "money.proto", Text: proto3 + `package shop; message Money { int64 cents = 1; }`}
	for _, text := range []string{
		readFile(t, "typed.proto"),
		readFile(t, "everything.proto"),
		proto3 + `import "money.proto"; message A { map<string, shop.Money> prices = 1; optional string note = 2; message B {} }`,
		`edition = "2023"; message A { reserved old; int32 a = 1 [features.field_presence = IMPLICIT]; }`,
	} {
		serialized, err := mustParse(t, text, money).Render("SERIALIZED")
		if err != nil {
			t.Fatal(err)
		}
		normalize := format.ParseOptions{Validate: true, Normalize: true}
		want := mustParseWith(t, normalize, text, money).Text()
		received := mustParse(t, serialized, money)
		if diff := cmp.Diff(want, mustParseWith(t, normalize, received.Text(), money).Text()); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		// What a client sent as a descriptor comes back as the same one.
		if got, want := descriptorOf(t, received), descriptorOf(t, mustParse(t, text, money)); !proto.Equal(got, want) {
			t.Errorf("got descriptor\n%v\nwant\n%v", got, want)
		}
	}
}

func TestSerializedKeepsMessageIndexes(t *testing.T) {
	s := mustParse(t, proto3+`message A { map<string, int32> counts = 1; message B {} }`)
	if got := descriptorOf(t, s).MessageType[0].NestedType[0].GetName(); got != "B" {
		t.Errorf("message [0, 0] is %s, want B", got)
	}
}

func TestAcceptsWhatOnlyProtocRefuses(t *testing.T) {
	for _, text := range []string{
		proto3 + `enum E { A = 1; } message M { E e = 1 [(undeclared) = 1]; }`,
		proto3 + `message M { repeated XEntry x = 1; message XEntry { option map_entry = true; string key = 1; string value = 2; } }`,
		proto3 + `import "unused.proto"; message M { int32 a_b = 1; int32 aB = 2; }`,
	} {
		if d := descriptorOf(t, mustParse(t, text)); len(d.MessageType) != 1 {
			t.Errorf("%s: got descriptor %v", text, d)
		}
	}
}

func TestBuiltinImports(t *testing.T) {
	paths := []string{"google/protobuf/api.proto", "google/protobuf/descriptor.proto", "google/protobuf/struct.proto"}
	err := fs.WalkDir(bundled, "builtin", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			paths = append(paths, strings.TrimPrefix(path, "builtin/"))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		s := mustParse(t, proto3+`import "`+path+`"; message M {}`)
		if len(s.types) < 2 || !slices.Equal(descriptorOf(t, s).Dependency, []string{path}) {
			t.Errorf("%s brings no type", path)
		}
	}
}

// Some clients register the standard files too, as descriptors.
func TestStandardFilesAsReferences(t *testing.T) {
	var references []format.Reference
	text := proto3 + `import "confluent/meta.proto";`
	for _, name := range []string{"descriptor", "any", "source_context", "type", "api", "struct", "timestamp"} {
		path := "google/protobuf/" + name + ".proto"
		data, err := proto.Marshal(protodesc.ToFileDescriptorProto(standardFile(path)))
		if err != nil {
			t.Fatal(err)
		}
		stored := mustParse(t, base64.StdEncoding.EncodeToString(data), references...).Text()
		references = append(references, format.Reference{Name: path, Text: stored})
		text += `import "` + path + `";`
	}
	text += `message M { google.protobuf.Timestamp at = 1 [(confluent.field_meta).doc = "when"]; google.protobuf.Api api = 2; }`
	for _, supplied := range [][]format.Reference{references, references[:2], nil} {
		s := mustParse(t, text, supplied...)
		serialized, err := s.Render("serialized")
		if err != nil {
			t.Fatalf("with %d references: %v", len(supplied), err)
		}
		if got := mustParse(t, serialized, supplied...).Text(); !strings.Contains(got, `doc: "when"`) {
			t.Errorf("the option is lost in\n%s", got)
		}
		if got := inferredShape(t, s).Columns[0].String(); got != "`at` TIMESTAMP" {
			t.Errorf("got %s", got)
		}
	}
}

func TestRefusals(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "secret.proto")
	if err := os.WriteFile(onDisk, []byte(proto3+"message Secret {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{proto3 + "\nmessage A { int32 a = ; }", "line 2, column 23: syntax error"},
		{proto3 + "\nmessage A { Missing a = 1; }", "line 2, column 13: unknown type Missing"},
		{proto3 + "message A { int32 a; }", "field a has no number"},
		{proto3 + "message A { int32 a = 4294967297; }", "does not fit"},
		{proto3 + "message A { required int32 a = 1; }", "remove the label"},
		{"message A { int32 a = 1; }", "needs a label"},
		{`syntax = "proto4";`, "unknown syntax"},
		{proto3 + "package a; package b;", "second package"},
		{proto3 + "import " + strconv.Quote(onDisk) + "; message A { Secret s = 1; }", "unknown type Secret"},
		{proto3 + "message A {} service S { rpc Get(A) returns (B); }", "unknown type B"},
		{"/////w==", "FileDescriptorProto"},
		{proto3 + strings.Repeat("message A {", 5000) + strings.Repeat("}", 5000), "nested more than 100 deep"},
		{proto3 + "option (a) = " + strings.Repeat("{a:", 5000) + "1" + strings.Repeat("}", 5000) + ";", "nested more than 100 deep"},
		{proto3 + strings.Repeat("message A {", 300_000), "nested more than 100 deep"}, // before the parser has missed a }
		{proto3 + strings.Repeat(";", maxTokens), "limit of 500000 names"},
		{proto3 + "message " + strings.Repeat("A", maxNameBytes) + " {}", "longer than"},
		{strings.Repeat(" ", maxTextBytes+1), "limit"},
	} {
		_, err := New().Parse(format.Source{Text: c.text}, format.ParseOptions{Validate: true})
		wantError(t, err, c.want)
	}
}

func TestFieldNames(t *testing.T) {
	got := mustParse(t, proto3+`message A { int32 a = 1; oneof o { int32 b = 2; } } message B { int32 c = 1; }`).FieldNames()
	if want := []string{"a", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The stored text of any schema parses to itself, and nothing that a schema offers panics.
func FuzzSchema(f *testing.F) {
	for _, name := range []string{"typed.proto", "everything.proto"} {
		serialized, _ := mustParse(f, readFile(f, name)).serialize()
		descriptor, _ := decodeSerialized(serialized)
		f.Add(readFile(f, name), false)
		f.Add(string(descriptor), true)
	}
	f.Add("\"\\\xf7", false)
	language := New()
	f.Fuzz(func(t *testing.T, text string, isDescriptor bool) {
		if isDescriptor {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		parsed, err := language.Parse(format.Source{Text: text}, format.ParseOptions{})
		if err != nil {
			return
		}
		s := parsed.(*schema)
		again := mustParseWith(t, format.ParseOptions{}, s.Text())
		if again.Text() != s.Text() {
			t.Fatalf("the stored text changes:\n%s", cmp.Diff(s.Text(), again.Text()))
		}
		s.CanRead(again, format.CompareOptions{})
		(&printer{normalize: true}).print(s.file)
		_, _ = s.Render("serialized")
		_, _ = s.Type("")
		_, _ = s.ToJSON(nil, []byte{0, 0x0a, 2, 8, 1}, format.JSONOptions{})
	})
}
