package rest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func readCases[T any](t *testing.T, name string) (cases T) {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "conformance/registry/"+name))
	if err == nil {
		err = json.Unmarshal(text, &cases)
	}
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

// must sends a request that has to succeed, and decodes the reply.
func must[T any](t testing.TB, s server, method, path string, body any) (reply T) {
	t.Helper()
	resp, text := s.send(t, method, path, toJSON(t, body))
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, path, text)
	}
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		t.Fatal(err)
	}
	return reply
}

func (s server) register(t testing.TB, subject string, schema registry.Schema) registry.Entry {
	t.Helper()
	return must[registry.Entry](t, s, "POST", "/subjects/"+url.PathEscape(subject)+"/versions", schema)
}

type verdict struct {
	Compatible bool `json:"is_compatible"`
	Messages   []string
}

func (s server) check(t testing.TB, subject string, schema registry.Schema) verdict {
	t.Helper()
	return must[verdict](t, s, "POST", "/compatibility/subjects/"+subject+"/versions/latest?verbose=true", schema)
}

// expectChange tests a change through the compatibility route, and then by registering it.
func expectChange(t *testing.T, s server, subject string, old, update registry.Schema, want bool) {
	t.Helper()
	s.register(t, subject, old)
	if got := s.check(t, subject, update); got.Compatible != want {
		t.Errorf("compatible is %v, want %v: %s", got.Compatible, want, got.Messages)
	}
	status := map[bool]int{true: http.StatusOK, false: http.StatusConflict}[want]
	if resp, text := s.send(t, "POST", "/subjects/"+subject+"/versions", toJSON(t, update)); resp.StatusCode != status {
		t.Errorf("registering gave %d, want %d: %s", resp.StatusCode, status, text)
	}
}

func TestJSONSchemaConformance(t *testing.T) {
	type change struct {
		Description string
		Original    json.RawMessage `json:"original_schema"`
		Update      json.RawMessage `json:"update_schema"`
		Compatible  bool
		Lenient     *bool `json:"compatible_lenient"`
	}
	for _, file := range []string{"json-schema.json", "json-schema-2020.json", "json-schema-combined.json", "json-schema-combined-2020.json"} {
		for _, c := range readCases[[]change](t, file) {
			t.Run(file+"/"+c.Description, func(t *testing.T) {
				s := serve(t, newHandler(t, nil))
				old := registry.Schema{Type: format.JSONSchema, Text: string(c.Original)}
				update := registry.Schema{Type: format.JSONSchema, Text: string(c.Update)}
				expectChange(t, s, "strict", old, update, c.Compatible)
				if c.Lenient != nil {
					must[any](t, s, "PUT", "/config/lenient", registry.Config{Policy: registry.Lenient})
					expectChange(t, s, "lenient", old, update, *c.Lenient)
				}
			})
		}
	}
}

func TestProtobufConformance(t *testing.T) {
	type dependency struct{ Name, Dependency string }
	type change struct {
		Description          string
		Original             string             `json:"original_schema"`
		Update               string             `json:"update_schema"`
		OriginalDependencies []dependency       `json:"original_dependencies"`
		UpdateDependencies   []dependency       `json:"update_dependencies"`
		OriginalMetadata     *registry.Metadata `json:"original_metadata"`
		UpdateMetadata       *registry.Metadata `json:"update_metadata"`
		Compatible           bool
	}
	for _, c := range readCases[[]change](t, "protobuf.json") {
		t.Run(c.Description, func(t *testing.T) {
			s := serve(t, newHandler(t, nil))
			side := func(name, text string, metadata *registry.Metadata, dependencies []dependency) registry.Schema {
				schema := registry.Schema{Type: format.Protobuf, Text: text, Metadata: metadata}
				for _, d := range dependencies {
					subject := name + "/" + d.Name
					s.register(t, subject, registry.Schema{Type: format.Protobuf, Text: d.Dependency, References: schema.References})
					schema.References = append(schema.References, registry.Reference{Name: d.Name, Subject: subject, Version: 1})
				}
				return schema
			}
			must[any](t, s, "PUT", "/config", registry.Config{ValidateFields: new(true)})
			expectChange(t, s, "s", side("old", c.Original, c.OriginalMetadata, c.OriginalDependencies),
				side("new", c.Update, c.UpdateMetadata, c.UpdateDependencies), c.Compatible)
		})
	}
}

func TestAvroParseConformance(t *testing.T) {
	type parse struct {
		Name, Schema, Stored string
		Valid                bool
	}
	for _, c := range readCases[[]parse](t, "avro-parse.json") {
		t.Run(c.Name, func(t *testing.T) {
			s := serve(t, newHandler(t, nil))
			resp, text := s.send(t, "POST", "/subjects/s/versions", toJSON(t, registry.Schema{Text: c.Schema}))
			if !c.Valid {
				if !strings.Contains(text, `"error_code":42201`) {
					t.Errorf("an invalid schema gave %d %s", resp.StatusCode, text)
				}
			} else if _, stored := s.send(t, "GET", "/schemas/ids/1/schema", ""); stored != c.Stored {
				t.Errorf("registering gave %s\nstored %s\n  want %s", text, stored, c.Stored)
			}
		})
	}
}

func TestAvroPairsConformance(t *testing.T) {
	pairs := readCases[struct {
		Schemas  []string
		Verdicts [][]string
	}](t, "avro-pairs.json")
	s := serve(t, newHandler(t, nil))
	for w, writer := range pairs.Schemas {
		subject := fmt.Sprint("writer", w)
		s.register(t, subject, registry.Schema{Text: writer})
		for r, reader := range pairs.Schemas {
			got, want := s.check(t, subject, registry.Schema{Text: reader}), pairs.Verdicts[r][w]
			kind, _, _ := strings.Cut(want, " ")
			if got.Compatible != (want == "ok") || !got.Compatible && !strings.Contains(fmt.Sprint(got.Messages), "{errorType:'"+kind+"'") {
				t.Errorf("%s reading %s: got %v, want %s", reader, writer, got, want)
			}
		}
	}
}

func TestGUIDConformance(t *testing.T) {
	cases := readCases[struct {
		Schemas        map[string]string
		References     []registry.Reference
		Metadata       *registry.Metadata
		Rules          *registry.RuleSet
		ExpectedHashes map[string]map[string]string
	}](t, "guids.json")
	checked := 0
	for schemaType, hashes := range cases.ExpectedHashes {
		for bits, want := range hashes {
			schema := registry.Schema{Text: cases.Schemas[strings.ToLower(schemaType)]}
			if bits[0] == '1' {
				schema.References = cases.References
			}
			if bits[1] == '1' {
				schema.Metadata = cases.Metadata
			}
			if bits[2] == '1' {
				schema.RuleSet = cases.Rules
			}
			if checked++; schema.Digest().String() != want {
				t.Errorf("%s %s: got %s, want %s", schemaType, bits, schema.Digest(), want)
			}
		}
	}
	if checked == 0 {
		t.Error("the file lists no guid")
	}
}
