package serde_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func record(name, fields string) string {
	return `{"type":"record","name":"` + name + `","fields":[` + fields + `]}`
}

func register(t *testing.T, schemas serde.Schemas, subject, text string, references ...sr.SchemaReference) int {
	return must(schemas.RegisterSchema(t.Context(), subject, sr.Schema{Schema: text, References: references}, -1, -1))
}

// produce returns a datum in the schema of an id.
func produce(t *testing.T, c *serde.Codecs, id int, text string) []byte {
	return must(c.NewConverter(serde.Spec{Format: serde.Avro, SchemaID: id}, false).FromJSON(t.Context(), []byte(text)))
}

func TestOneDecoderFollowsAnEvolvingSchema(t *testing.T) {
	c, schemas := newCodecs()
	s := spec(serde.Avro, row.BigInt, row.String)
	decoder := must(c.NewDecoder(s, nil))
	first := produce(t, c, register(t, schemas, "t-value", record("R", `{"name":"a","type":"int"}`)), `{"a":1}`)
	got, err := decodeWith(decoder, s, first)
	check(t, "first", got, err, `{"A":1,"B":null}`)

	id := register(t, schemas, "t-value", record("R", `{"name":"b","type":"string","default":""},{"name":"a","type":"long"}`))
	got, err = decodeWith(decoder, s, produce(t, c, id, `{"a":2,"b":"x"}`))
	check(t, "second", got, err, `{"A":2,"B":"x"}`)
	got, err = decodeWith(decoder, s, first)
	check(t, "first again", got, err, `{"A":1,"B":null}`)
}

func TestMoreSchemasThanTheCacheHolds(t *testing.T) {
	c, schemas := newCodecs()
	s := spec(serde.Avro, row.Int)
	s.Wrapped = true
	decoder := must(c.NewDecoder(s, nil))
	const count = 1100
	for i := range 2 * count {
		name := fmt.Sprint("R", i%count)
		id := register(t, schemas, name, record(name, `{"name":"a","type":"int"}`))
		got, err := decodeWith(decoder, s, produce(t, c, id, fmt.Sprintf(`{"a":%d}`, i)))
		check(t, name, got, err, fmt.Sprintf(`{"A":%d}`, i))
	}
}

func TestGUIDInARecordHeader(t *testing.T) {
	c, schemas := newCodecs()
	register(t, schemas, "t-value", `"string"`)
	const guid = "095d71cf-1255-6b9d-5e33-0ad575b3df5d"
	header := append([]byte{1}, must(hex.DecodeString(strings.ReplaceAll(guid, "-", "")))...)
	headers := []kgo.RecordHeader{{Key: "__value_schema_id", Value: []byte("older")}, {Key: "__value_schema_id", Value: header}, {Key: "other"}}
	data := serde.Framed([]byte("\x02a"), headers, false)
	got, err := decode(c, spec(serde.Avro, row.String), data)
	check(t, "value", got, err, `{"A":"a"}`)
	_, found, _, err := serde.SplitHeader(data)
	check(t, "guid", found, err, guid)
	check(t, "the key", serde.Framed([]byte("k"), headers, true), nil, "k")
	if serde.Framed(nil, headers, false) != nil {
		t.Error("a tombstone is no longer null")
	}
}

func TestInfer(t *testing.T) {
	c, schemas := newCodecs()
	register(t, schemas, "zip", `{"type":"enum","name":"Zip","symbols":["A"]}`)
	register(t, schemas, "address", record("Address", `{"name":"zip","type":"Zip"}`), sr.SchemaReference{Name: "Zip", Subject: "zip", Version: 1})
	id := register(t, schemas, "t-value", record("R", `{"name":"home","type":{"type":"array","items":"Address"}}`), sr.SchemaReference{Name: "Address", Subject: "address", Version: 1})
	register(t, schemas, "t-key", record("K", `{"name":"id","type":"int"}`))
	register(t, schemas, "bare-value", `"long"`)
	register(t, schemas, "twins-value", record("R", `{"name":"id","type":"int"},{"name":"Id","type":"int"}`))
	for want, s := range map[string]serde.Spec{
		"[`HOME` ARRAY<STRUCT<`ZIP` STRING>>]": {Format: serde.Avro, Topic: "t", Wrapped: true},
		"[`home` ARRAY<STRUCT<`zip` STRING>>]": {Format: serde.Avro, Topic: "other", Wrapped: true, SchemaID: id},
		"[`ROWKEY` STRUCT<`ID` INTEGER>]":      {Format: serde.Avro, Topic: "t", Key: true},
		"[`ROWVAL` BIGINT]":                    {Format: serde.Avro, Topic: "bare"},
		"error: WRAP_SINGLE_VALUE=false":       {Format: serde.Avro, Topic: "bare", Wrapped: true},
		"error: differ only in letter case":    {Format: serde.Avro, Topic: "twins", Wrapped: true},
		"error: subject none-value was not":    {Format: serde.Avro, Topic: "none"},
		"error: use the format AVRO":           {Format: serde.Protobuf, Topic: "t"},
		"error: list the columns":              {Format: serde.JSON, Topic: "t"},
	} {
		got, err := c.Infer(t.Context(), s)
		check(t, fmt.Sprint(s), fmt.Sprint(got), err, want)
	}
}

func TestRegister(t *testing.T) {
	c, schemas := newCodecs()
	ctx := t.Context()
	version := func() string {
		latest, _ := schemas.SchemaByVersion(ctx, "t-value", -1)
		return fmt.Sprint(latest.Version)
	}
	first, wider, clashing := spec(serde.Avro, row.Int, row.Int), spec(serde.Avro, row.Int, row.Int, row.Int), spec(serde.Avro, row.Boolean, row.Int)
	for _, step := range []struct {
		name string
		do   func() error
		want string
	}{
		{"a check changes nothing", func() error { return c.CheckRegister(ctx, first, true) }, "0"},
		{"CREATE fills an empty subject", func() error { return c.Register(ctx, first, false) }, "1"},
		{"CREATE leaves a schema alone", func() error { return c.Register(ctx, clashing, false) }, "1"},
		{"CREATE AS adds a version", func() error { return c.Register(ctx, wider, true) }, "2"},
		{"a check finds a clash", func() error { return c.CheckRegister(ctx, clashing, true) }, "error: not compatible with subject t-value"},
		{"so does the registry", func() error { return c.Register(ctx, clashing, true) }, "error: refused a new schema for subject t-value"},
		{"DROP deletes the subject", func() error { return c.DeleteSubject(ctx, first) }, "0"},
		{"also twice", func() error { return c.DeleteSubject(ctx, first) }, "0"},
	} {
		err := step.do()
		check(t, step.name, version(), err, step.want)
	}
}

func TestWritingWithAChosenSchema(t *testing.T) {
	c, schemas := newCodecs()
	id := register(t, schemas, "t-value", record("R", `{"name":"A","type":"int"},{"name":"b","type":"int","default":5}`))
	s := spec(serde.Avro, row.Int)
	s.Wrapped = true
	byID, latest := s, s
	byID.SchemaID, latest.UseLatest = id, true
	for _, s := range []serde.Spec{byID, latest} {
		data, err := encode(c, s, `{"A":1}`)
		check(t, fmt.Sprint(s), data, err, "\x00\x00\x00\x00\x01\x02\x0a")
	}
	check(t, "leading fields", "", c.CheckRegister(t.Context(), byID, true), "")
	byID.Columns = columns(row.Int, row.Int)
	check(t, "another letter case", "", c.CheckRegister(t.Context(), byID, true), "error: value column 2 is `B` INTEGER, but schema 1 has `b` INTEGER")
}

func TestARegistryThatIsDownIsNotTheRecordsFault(t *testing.T) {
	status := http.StatusServiceUnavailable
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, `{"schema":"\"int\"","id":1}`)
	}))
	defer server.Close()
	c, s := serde.New(must(sr.NewClient(sr.URLs(server.URL))), languages()...), spec(serde.Avro, row.Int)
	decoder, data := must(c.NewDecoder(s, nil)), []byte("\x00\x00\x00\x00\x01\x06")
	for _, status = range []int{http.StatusServiceUnavailable, http.StatusUnauthorized, http.StatusNotFound} {
		if _, err := decodeWith(decoder, s, data); !errors.Is(err, serde.ErrUnavailable) {
			t.Errorf("status %d: reading gives %v", status, err)
		}
		if _, err := encode(c, s, `{"A":1}`); !errors.Is(err, serde.ErrUnavailable) {
			t.Errorf("status %d: writing gives %v", status, err)
		}
	}
	status = http.StatusOK
	got, err := decodeWith(decoder, s, data)
	check(t, "once it is back", got, err, `{"A":3}`)
}
