package rest_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/rest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// evolution is what each client goes through in each format. It registers Shared, and then
// under the subject TYPE-value the three Versions, which refer to it. For the first two it
// writes a student, and a client with empty caches reads it back. The third must be refused.
type evolution struct {
	Type        string   `json:"type"`
	SharedName  string   `json:"sharedName"` // the reference's name and subject
	Shared      string   `json:"shared"`
	Versions    []string `json:"versions"`
	Descriptors [][]byte `json:"descriptors"` // Protobuf: a FileDescriptorSet for each version, as generated code has
}

// written is a record that a client has serialized.
type written struct {
	Subject string
	Data    []byte
}

func students() []map[string]any {
	home := map[string]any{"city": "서울"}
	return []map[string]any{{"name": "Ana", "home": home}, {"name": "Bo", "home": home, "club": "chess"}}
}

func evolutions(t *testing.T) []evolution {
	versions := func(template string, fields ...string) (texts []string) {
		for _, field := range fields {
			texts = append(texts, fmt.Sprintf(template, field))
		}
		return texts
	}
	protobuf := evolution{
		Type: format.Protobuf, SharedName: "school/address.proto",
		Shared: `syntax = "proto3"; package school; message Address { string city = 1; }`,
		Versions: versions(`syntax = "proto3"; package school; import "school/address.proto"; message Student { string name = 1; Address home = 2; %s }`,
			``, `string club = 3;`, `int32 club = 3;`),
	}
	for _, text := range protobuf.Versions {
		file := compileProto(t, map[string]string{"student.proto": text, protobuf.SharedName: protobuf.Shared})
		set, err := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{
			protodesc.ToFileDescriptorProto(file.Imports().Get(0)), protodesc.ToFileDescriptorProto(file)}})
		succeed(t, err)
		protobuf.Descriptors = append(protobuf.Descriptors, set)
	}
	return []evolution{protobuf, {
		Type: format.Avro, SharedName: "school.Address",
		Shared: `{"type": "record", "name": "Address", "namespace": "school", "fields": [{"name": "city", "type": "string"}]}`,
		Versions: versions(`{"type": "record", "name": "Student", "namespace": "school", "fields": [{"name": "name", "type": "string"}, {"name": "home", "type": "school.Address"}%s]}`,
			``, `, {"name": "club", "type": "string", "default": ""}`, `, {"name": "club", "type": "int"}`),
	}, {
		Type: format.JSONSchema, SharedName: "https://school.example/address.json",
		Shared: `{"$id": "https://school.example/address.json", "type": "object", "properties": {"city": {"type": "string"}}}`,
		Versions: versions(`{"title": "Student", "type": "object", "additionalProperties": false, "properties": {"name": {"type": "string"}, "home": {"$ref": "https://school.example/address.json"}%s}}`,
			``, `, "club": {"type": "string"}`, `, "club": {"type": "integer"}`),
	}}
}

func compileProto(t *testing.T, sources map[string]string) protoreflect.FileDescriptor {
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(sources)}}
	compiled, err := compiler.Compile(t.Context(), "student.proto")
	succeed(t, err)
	return compiled[0]
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testClient checks, from the registry's side, what a client has left there and written.
func testClient(t *testing.T, client func(url string, evolutions []evolution) []written) {
	r, all := newRegistry(t, nil), evolutions(t)
	records := client(serve(t, rest.NewHandler(r, rest.Info{})).URL, all)
	for _, e := range all {
		latest, err := r.Version(e.Type+"-value", registry.Latest, registry.Live)
		if err != nil || latest.Version != 2 || latest.Type != e.Type || len(latest.References) != 1 {
			t.Errorf("the latest %s version is %+v, %v", e.Type, latest, err)
		}
	}
	if len(records) < 4 {
		t.Errorf("the client wrote only %d records", len(records))
	}
	for _, record := range records {
		if err := r.CheckData(record.Subject, record.Data); err != nil {
			t.Errorf("%s %q: %v", record.Subject, record.Data, err)
		}
	}
}

// script runs a client that takes its work as JSON on stdin, and prints what it wrote.
func script(t *testing.T, program, name string, env ...string) func(string, []evolution) []written {
	return func(url string, evolutions []evolution) (records []written) {
		cmd := exec.CommandContext(t.Context(), program, "testdata/clients/"+name)
		var stderr bytes.Buffer
		cmd.Env, cmd.Stderr = append(os.Environ(), env...), &stderr
		cmd.Stdin = strings.NewReader(toJSON(t, map[string]any{"url": url, "evolutions": evolutions, "students": students()}))
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, &stderr)
		}
		succeed(t, json.Unmarshal(out, &records))
		return records
	}
}

func TestPythonConfluentKafka(t *testing.T) {
	t.Parallel()
	testClient(t, script(t, testenv.Python(t), "confluent.py"))
}

func TestNodeConfluent(t *testing.T) {
	t.Parallel()
	testClient(t, script(t, testenv.Tool(t, "node"), "confluent.js", "NODE_PATH="+testenv.NodeModules(t)))
}

func TestNodeKafkaJS(t *testing.T) {
	t.Parallel()
	testClient(t, script(t, testenv.Tool(t, "node"), "kafkajs.js", "NODE_PATH="+testenv.NodeModules(t)))
}

func TestFranzGo(t *testing.T) {
	testClient(t, func(url string, evolutions []evolution) (records []written) {
		client, err := sr.NewClient(sr.URLs(url))
		succeed(t, err)
		for _, e := range evolutions {
			records = append(records, evolveWithFranzGo(t, client, e)...)
		}
		return records
	})
}

func evolveWithFranzGo(t *testing.T, client *sr.Client, e evolution) (records []written) {
	ctx, subject := t.Context(), e.Type+"-value"
	schema := sr.Schema{Schema: e.Shared}
	succeed(t, schema.Type.UnmarshalText([]byte(e.Type)))
	shared, err := client.CreateSchema(ctx, e.SharedName, schema)
	succeed(t, err)
	schema.References = []sr.SchemaReference{{Name: e.SharedName, Subject: shared.Subject, Version: shared.Version}}
	for i, student := range students() {
		schema.Schema = e.Versions[i]
		created, err := client.CreateSchema(ctx, subject, schema)
		succeed(t, err)
		var writer, reader sr.Serde
		writer.Register(created.ID, student, codec(t, e.Type, schema.Schema, e.SharedName, e.Shared)...)
		data, err := writer.Encode(student)
		succeed(t, err)

		id, _, err := reader.DecodeID(data)
		succeed(t, err)
		fetched, err := client.SchemaByID(ctx, id)
		succeed(t, err)
		ref := fetched.References[0]
		sharedText, err := client.SchemaByVersion(ctx, ref.Subject, ref.Version)
		succeed(t, err)
		reader.Register(id, student, codec(t, e.Type, fetched.Schema, ref.Name, sharedText.Schema.Schema)...)
		var got map[string]any
		if err := reader.Decode(data, &got); err != nil || !reflect.DeepEqual(got, student) {
			t.Errorf("%s: %v reads back as %v, %v", e.Type, student, got, err)
		}
		records = append(records, written{subject, data})
	}
	schema.Schema = e.Versions[2]
	_, err = client.CreateSchema(ctx, subject, schema)
	if refusal, ok := errors.AsType[*sr.ResponseError](err); !ok || refusal.StatusCode != 409 {
		t.Errorf("%s: the incompatible version gave %v", e.Type, err)
	}
	if users, err := client.SchemaReferences(ctx, shared.Subject, shared.Version); err != nil || len(users) != 2 {
		t.Errorf("%s: the shared schema is used by %v, %v", e.Type, users, err)
	}
	return records
}

// codec supplies what sr leaves to its user: the encoding of a payload.
func codec(t *testing.T, schemaType, text, sharedName, shared string) []sr.EncodingOpt {
	switch schemaType {
	case format.Avro:
		var cache avro.SchemaCache
		_, err := cache.Parse(shared)
		succeed(t, err)
		schema, err := cache.Parse(text)
		succeed(t, err)
		return []sr.EncodingOpt{
			sr.EncodeFn(func(v any) ([]byte, error) { return schema.Encode(v) }),
			sr.DecodeFn(func(data []byte, v any) error { _, err := schema.Decode(data, v); return err }),
		}
	case format.Protobuf:
		message := dynamicpb.NewMessage(compileProto(t, map[string]string{"student.proto": text, sharedName: shared}).Messages().Get(0))
		return []sr.EncodingOpt{
			sr.Index(0),
			sr.EncodeFn(func(v any) ([]byte, error) {
				succeed(t, protojson.Unmarshal([]byte(toJSON(t, v)), message))
				return proto.Marshal(message)
			}),
			sr.DecodeFn(func(data []byte, v any) error {
				succeed(t, proto.Unmarshal(data, message))
				return json.Unmarshal([]byte(protojson.Format(message)), v)
			}),
		}
	}
	return []sr.EncodingOpt{sr.EncodeFn(json.Marshal), sr.DecodeFn(json.Unmarshal)}
}

func TestFranzGoAdministration(t *testing.T) {
	client, err := sr.NewClient(sr.URLs(serve(t, newHandler(t, nil)).URL))
	succeed(t, err)
	ctx := sr.InContext(t.Context(), "staging")
	if set := client.SetCompatibility(ctx, sr.SetCompatibility{Level: sr.CompatFull}, "s")[0]; set.Err != nil || set.Level != sr.CompatFull {
		t.Errorf("setting the level gave %+v", set)
	}
	succeed(t, client.SetMode(ctx, sr.ModeImport, "s")[0].Err)
	created, err := client.CreateSchemaWithIDAndVersion(ctx, "s", sr.Schema{Schema: `"int"`}, 40, 3)
	if err != nil || created.ID != 40 || created.Version != 3 {
		t.Errorf("importing gave %+v, %v", created, err)
	}
	succeed(t, client.ResetMode(ctx, "s")[0].Err)
	if result, err := client.CheckCompatibility(ctx, "s", -2, sr.Schema{Schema: `"long"`}); err != nil || result.Is {
		t.Errorf("int to long under FULL gave %+v, %v", result, err)
	}
	if all, err := client.AllSchemas(ctx); err != nil || len(all) != 1 || all[0].Subject != ":.staging:s" {
		t.Errorf("the context holds %+v, %v", all, err)
	}
	for _, how := range []sr.DeleteHow{sr.SoftDelete, sr.HardDelete} {
		succeed(t, client.DeleteSchema(ctx, "s", 3, how))
	}
	succeed(t, client.DeleteContext(t.Context(), "staging"))
}
