package jsonschema

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
)

const modern = `"$schema":"https://json-schema.org/draft/2020-12/schema",`

func mustParse(t testing.TB, text string, references ...format.Reference) *schema {
	t.Helper()
	s, err := New().Parse(format.Source{Text: text, References: references}, format.ParseOptions{Validate: true})
	if err != nil {
		t.Fatalf("%v\nin %s", err, text)
	}
	return s.(*schema)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestStoredText(t *testing.T) {
	const typed = "\uFEFF{\r\n \"title\": \"<\\u00e9\\/\\u001f\\n\", \"enum\": [2.50, 1e3, -0, {\"b\": 1, \"a\": 2, \"b\": 3}] }\r\n"
	for normalize, want := range map[bool]string{
		false: `{"title":"<é/\u001F\n","enum":[2.50,1E+3,0,{"b":3,"a":2}]}`,
		true:  `{"enum":[2.50,1E+3,0,{"a":2,"b":3}],"title":"<é/\u001F\n"}`,
	} {
		s, err := New().Parse(format.Source{Text: typed}, format.ParseOptions{Validate: true, Normalize: normalize})
		if err != nil || s.Text() != want {
			t.Errorf("got %v, %v\nwant %s", s, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "secret.json")
	if err := os.WriteFile(onDisk, []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		text, want string
		stored     bool // a registry may hold it all the same
	}{
		{``, "not valid JSON", false},
		{`{"type":}`, "not valid JSON at line 1, column 9", false},
		{`"string"`, "an object or a boolean", false},
		{strings.Repeat(`{"not":`, 5000) + `{}` + strings.Repeat(`}`, 5000), "nested more than 1000 levels deep", false},
		{strings.Repeat(" ", maxTextBytes+1), "limit", false},
		{`{"properties":{"a":{"type":"int"}}}`, `#/properties/a/type: "int" is not a type`, true},
		{`{"properties":{"a":"string"}}`, `#/properties/a: found "string" where a schema`, true},
		{`{"properties":{"a":{"required":true}}}`, "#/properties/a/required: found true", true},
		{`{"minLength":1.5}`, "a whole number", true},
		{`{"multipleOf":0}`, "above 0", true},
		{`{"pattern":"("}`, "#/pattern: not a regular expression", true},
		{`{"$ref":"#/definitions/missing"}`, "leads to no schema", true},
		{`{"$ref":"#"}`, "only back to itself", true},
		{`{"$ref":"other.json"}`, `nothing is known as "other.json"`, true},
		{`{"$ref":` + strconv.Quote("file://"+filepath.ToSlash(onDisk)) + `}`, "nothing is fetched", true},
	} {
		_, err := New().Parse(format.Source{Text: c.text}, format.ParseOptions{Validate: true})
		wantError(t, err, c.want)
		s, err := New().Parse(format.Source{Text: c.text}, format.ParseOptions{})
		if (err == nil) != c.stored {
			t.Errorf("%.50s without validation: %v", c.text, err)
		}
		if strings.Contains(c.text, "file:") {
			wantError(t, s.CheckPayload([]byte(`"a"`)), "not among the schema's references")
		}
	}
}

// Each schema comes, by its own route, to an integer.
func TestRefs(t *testing.T) {
	references := []format.Reference{
		{Name: "leaf.json", Text: `{"type":"integer","definitions":{"a/b":{"type":"integer"}}}`},
		{Name: "dir/middle.json", Text: `{"$ref":"leaf.json"}`},
		{Name: "https://example.com/named", Text: `{"$id":"https://example.com/own","type":"integer"}`},
	}
	for _, text := range []string{
		`{"$ref":"leaf.json"}`,
		`{"$ref":"./leaf.json#/definitions/a~1b"}`,
		`{"$ref":"dir/middle.json"}`,
		`{"$id":"https://example.com/x/root.json","allOf":[{"$ref":"dir/middle.json"}]}`,
		`{"$ref":"https://example.com/named"}`,
		`{"$ref":"https://example.com/own#"}`,
		`{"allOf":[{"$ref":"#n"}],"definitions":{"n":{"$id":"#n","type":"integer"}}}`,
		`{` + modern + `"$ref":"#n","$defs":{"n":{"$anchor":"n","type":"integer"}}}`,
		`{` + modern + `"$ref":"#/$defs/a%20b/allOf/0","$defs":{"a b":{"allOf":[{"type":"integer"}]}}}`,
	} {
		s := mustParse(t, text, references...)
		if typ, err := s.Type(""); err != nil || typ.String() != "BIGINT" {
			t.Errorf("%s has type %s, %v", text, typ, err)
		}
		if err := s.CheckPayload([]byte(`1`)); err != nil {
			t.Errorf("%s: %v", text, err)
		}
		wantError(t, s.CheckPayload([]byte(`"a"`)), "want integer")
	}
}

func TestCheckPayload(t *testing.T) {
	s := mustParse(t, `{"$schema":"https://example.com/house-style","required":["id","id"],"properties":{
		"id":{"pattern":"^(?!test)"},"pair":{"items":[{"type":"string"}]},"n":{"oneOf":[{"type":"null"},{"maximum":5,"type":"number"}]}}}`)
	if err := s.CheckPayload([]byte(`{"id":"a","pair":["a",1],"n":null}`)); err != nil {
		t.Error(err)
	}
	for payload, want := range map[string]string{
		`{}`:                        "missing property 'id'",
		`{"id":"test"}`:             "'/id'",
		`{"id":"a","pair":[1]}`:     "'/pair/0'",
		`{"id":"a","n":6}`:          "maximum",
		`{"id":"a","n":1e99999999}`: "out of range",
		`{"id":"a"} x`:              "not valid JSON",
	} {
		wantError(t, s.CheckPayload([]byte(payload)), want)
	}
}

func TestCheckPayloadBoundsItsWork(t *testing.T) {
	const branch = `{"type":"array","items":{"$ref":"#"}}`
	s := mustParse(t, `{"anyOf":[`+branch+`,`+branch+`,{"type":"string","format":"date"}]}`)
	nested := func(depth int, leaf string) []byte {
		return []byte(strings.Repeat("[", depth) + leaf + strings.Repeat("]", depth))
	}
	wantError(t, s.CheckPayload(nested(60, `1`)), "too many steps")
	wantError(t, s.CheckPayload(nested(2, `"soon"`)), "not valid date")
	if err := s.CheckPayload(nested(60, `"2024-02-29"`)); err != nil {
		t.Error(err)
	}
}

func TestFieldNames(t *testing.T) {
	got := mustParse(t, `{"allOf":[{"properties":{"b":{},"a":{}}},{"properties":{"c":{}}}]}`).FieldNames()
	if want := []string{"b", "a", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Any schema can read itself, keeps its stored text, and takes any payload without a panic.
func FuzzSchema(f *testing.F) {
	f.Add(irregular, `{"id":"a","tags":[{"key":1,"value":"x"}],"pet":{"kind":"cat","lives":9}}`)
	f.Add(`{`+modern+`"$defs":{"a":{"prefixItems":[{"$ref":"#"}],"items":false}},"anyOf":[{"$ref":"#/$defs/a"},{"enum":[1]}]}`, `[[1]]`)
	f.Add(`{"patternProperties":{"^a":{"multipleOf":2}},"dependencies":{"a":["b"]},"not":{"type":["null"]}}`, `{"a":2}`)
	f.Fuzz(func(t *testing.T, text, payload string) {
		parsed, err := New().Parse(format.Source{Text: text}, format.ParseOptions{})
		if err != nil {
			return
		}
		s := parsed.(*schema)
		again, err := New().Parse(format.Source{Text: s.Text()}, format.ParseOptions{})
		if err != nil || again.Text() != s.Text() {
			t.Fatalf("%s is stored as %s, and then: %v", text, s.Text(), err)
		}
		if problems := s.CanRead(again, format.CompareOptions{}); len(problems) > 0 {
			t.Fatalf("%s cannot read itself: %v", text, problems)
		}
		_ = s.CheckPayload([]byte(payload))
		_, _ = s.FromJSON(nil, []byte(payload), format.JSONOptions{AsConnect: true})
		_, _ = s.ToJSON(nil, []byte(payload), format.JSONOptions{AsConnect: true})
		if typ, err := s.Type(""); err == nil {
			if v, err := read(s, typ, payload); err == nil && !v.IsNull() {
				_, _ = write(s, typ, v)
			}
		}
	})
}
