package protobuf

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// findings returns each problem as its kind and path, and checks that a FORWARD check
// differs only in its words.
func findings(t *testing.T, writer, reader *schema) []string {
	t.Helper()
	var both [2][]string
	for i, readerIsOld := range []bool{false, true} {
		for _, p := range reader.CanRead(writer, format.CompareOptions{ReaderIsOld: readerIsOld}) {
			if p.Rule == "" || p.Fix == "" {
				t.Errorf("%+v lacks a rule or a fix", p)
			}
			both[i] = append(both[i], p.Kind+" "+p.Path)
		}
	}
	if !slices.Equal(both[0], both[1]) {
		t.Errorf("BACKWARD finds %v, FORWARD %v", both[0], both[1])
	}
	slices.Sort(both[0])
	return both[0]
}

func TestCompatibility(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`int32 a = 1;`, `bool b = 1; string c = 2;`, ""},
		{`int32 a = 1; string b = 2;`, `reserved 2; E a = 1; enum E { X = 0; }`, ""},
		{`E a = 1; enum E { X = 0; Y = 1; }`, `F a = 1; enum F { Z = 0; }`, ""},
		{`sint32 a = 1; fixed32 b = 2; fixed64 c = 3; string d = 4;`, `sint64 a = 1; sfixed32 b = 2; sfixed64 c = 3; bytes d = 4;`, ""},
		{`int32 a = 1;`, `sint32 a = 1;`, "FIELD_SCALAR_KIND_CHANGED #/M/1"},
		{`float a = 1;`, `double a = 1;`, "FIELD_SCALAR_KIND_CHANGED #/M/1"},
		{`fixed32 a = 1;`, `fixed64 a = 1;`, "FIELD_SCALAR_KIND_CHANGED #/M/1"},
		{`bytes a = 1;`, `M a = 1;`, "FIELD_KIND_CHANGED #/M/1"},
		{`map<string, M> a = 1;`, `repeated M a = 1;`, "FIELD_KIND_CHANGED #/M/1"},
		{`map<string, int32> a = 1;`, `map<int32, int64> a = 1;`, "FIELD_SCALAR_KIND_CHANGED #/M/1"},
		{`repeated AEntry a = 1; message AEntry { option map_entry = true; string key = 1; int32 value = 2; }`, `map<string, int64> a = 1;`, ""},
		{`N a = 1; message N {} message O {}`, `O a = 1; message O {} message N {}`, "FIELD_NAMED_TYPE_CHANGED #/M/1"},
		{`message N { message O {} }`, `message N {}`, "MESSAGE_REMOVED #/M/N/O"},
		{`int32 a = 1; optional string b = 2;`, `repeated int32 a = 1; repeated string b = 2;`, ""},
		{`optional double a = 1;`, `repeated double a = 1;`, "FIELD_NUMERIC_LABEL_CHANGED #/M/1"},
		{``, `required int32 a = 1;`, "REQUIRED_FIELD_ADDED #/M/1"},
		{`required int32 a = 1;`, ``, "REQUIRED_FIELD_REMOVED #/M/1"},
		{`oneof o { int32 a = 1; int32 b = 2; }`, ``, ""},
		{`oneof o { int32 a = 1; int32 b = 2; }`, `int32 a = 1; oneof p { int32 b = 2; int32 c = 3; }`, ""},
		{`oneof o { int32 a = 1; }`, `oneof o { int32 b = 2; }`, "ONEOF_FIELD_REMOVED #/M/o/1"},
		{`oneof o { int32 a = 1; }`, `oneof o { string a = 1; }`, "FIELD_SCALAR_KIND_CHANGED #/M/1"},
		{`int32 a = 1; int32 b = 2;`, `oneof o { int32 a = 1; int32 b = 2; }`, "MULTIPLE_FIELDS_MOVED_TO_ONEOF #/M/o"},
		{`oneof o { int32 a = 1; } oneof p { int32 b = 2; }`, `oneof q { int32 a = 1; int32 b = 2; }`, "FIELD_MOVED_TO_EXISTING_ONEOF #/M/q"},
	} {
		parse := func(body string) *schema { return mustParseWith(t, format.ParseOptions{}, "message M { "+body+" }") }
		if got := strings.Join(findings(t, parse(c.old), parse(c.new)), ", "); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.old, c.new, got, c.want)
		}
	}
}

func TestImportThatHoldsItself(t *testing.T) {
	version := func(leaf string) *schema {
		tree := format.Reference{Name: "tree.proto", Text: proto3 + `message Tree { repeated Tree children = 1; ` + leaf + ` leaf = 2; }`}
		return mustParse(t, proto3+`import "tree.proto"; message M { Tree root = 1; }`, tree)
	}
	if got := findings(t, version("int32"), version("int64")); got != nil {
		t.Errorf("got %v", got)
	}
	want := []string{"FIELD_NAMED_TYPE_CHANGED #/M/1", "FIELD_SCALAR_KIND_CHANGED #/Tree/2"}
	if got := findings(t, version("int32"), version("string")); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFixIsForTheNewSchema(t *testing.T) {
	old, updated := mustParse(t, proto3+`message M { int32 a = 1; }`), mustParse(t, proto3+`message M { string a = 1; }`)
	for _, problems := range [][]format.Problem{
		updated.CanRead(old, format.CompareOptions{}), old.CanRead(updated, format.CompareOptions{ReaderIsOld: true}),
	} {
		if p := problems[0]; !strings.Contains(p.Rule, "from `int32 a` to `string a`") || !strings.Contains(p.Fix, "keep `int32 a = 1`") {
			t.Errorf("got %+v", p)
		}
	}
}

func TestConfluentCases(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "conformance/registry/protobuf.json"))
	if err != nil {
		t.Fatal(err)
	}
	type dependency struct {
		Name string
		Text string `json:"dependency"`
	}
	var cases []struct {
		Description string
		Compatible  bool
		Changes     []string
		Old         string       `json:"original_schema"`
		New         string       `json:"update_schema"`
		OldImports  []dependency `json:"original_dependencies"`
		NewImports  []dependency `json:"update_dependencies"`
	}
	if err := json.Unmarshal(data, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	parse := func(text string, imports []dependency) *schema {
		var references []format.Reference
		for _, d := range imports {
			references = append(references, format.Reference(d))
		}
		return mustParse(t, text, references...)
	}
	for _, c := range cases {
		got := findings(t, parse(c.Old, c.OldImports), parse(c.New, c.NewImports))
		unlisted := slices.ContainsFunc(got, func(found string) bool { return !slices.Contains(c.Changes, found) })
		if (len(got) == 0) != c.Compatible || unlisted {
			t.Errorf("%s: got %v, want compatible=%v with %v", c.Description, got, c.Compatible, c.Changes)
		}
	}
}
