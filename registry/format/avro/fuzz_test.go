package avro

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// FuzzSchemas wants stored text to be a fixed point, and any two schemas to be comparable.
func FuzzSchemas(f *testing.F) {
	for seed := range uint64(40) {
		before, after := evolution(seed)
		f.Add(before, after)
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		var parsed []*schema
		for _, text := range []string{a, b} {
			s, err := parseNew(text)
			if err != nil {
				return
			}
			if !json.Valid([]byte(s.Text())) {
				t.Fatalf("%s is stored as %s", text, s.Text())
			}
			again, err := parseSource(format.Source{Text: s.Text()}, format.ParseOptions{})
			if err != nil || again.Text() != s.Text() {
				t.Fatalf("%s is stored as %s, which gives %v, error %v", text, s.Text(), again, err)
			}
			parsed = append(parsed, s)
		}
		for _, p := range parsed[0].CanRead(parsed[1], format.CompareOptions{}) {
			if p.Rule == "" || p.Fix == "" || p.Example != "" && !json.Valid([]byte(p.Example)) {
				t.Fatalf("%+v", p)
			}
		}
	})
}

// FuzzData gives any bytes to a schema, as a payload and as JSON. What is read must be
// written again as a valid payload that reads the same.
func FuzzData(f *testing.F) {
	for seed := range uint64(40) {
		text, _ := evolution(seed)
		if s, err := parseNew(text); err == nil {
			b := exampleBuilder{out: newOutput(), why: new(cause), room: maxExampleSize}
			b.write(s.root, nil)
			asJSON, _ := s.ToJSON(nil, b.out.Buffer(), format.JSONOptions{})
			f.Add(text, b.out.Buffer())
			f.Add(text, asJSON)
		}
	}
	f.Add(debeziumEnvelope, []byte("\x00\x02\x0e\x04\x04\xd2\x02\x00\x02c\x00"))
	f.Add(oneField(entriesType), []byte(`{"f":{"1":"a"}}`))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		s, err := parseNew(text)
		if err != nil {
			return
		}
		for _, opts := range []format.JSONOptions{{}, {AsConnect: true}} {
			if payload, err := s.FromJSON(nil, data, opts); err == nil {
				if _, err := s.ToJSON(nil, payload, opts); err == errTruncated {
					t.Fatalf("%s is written as %x: %v", data, payload, err)
				}
			}
			if asJSON, err := s.ToJSON(nil, data, opts); err == nil && !json.Valid(asJSON) {
				t.Fatalf("%x is printed as %s", data, asJSON)
			}
		}
		valid := s.CheckPayload(data) == nil
		inferred, err := s.Type("")
		if err != nil {
			return
		}
		shape, first := format.Shape{Columns: []row.Field{column("V", inferred)}}, make(row.Row, 1)
		reader := must(s.NewReader(shape, []int{0}))
		if null, err := reader.Read(first, data); null || err != nil || !valid {
			return
		}
		// Fields that inference left out may have no default.
		writer, err := s.NewWriter(shape)
		if err != nil {
			return
		}
		payload, err := writer.Append(nil, first)
		if err != nil {
			return
		}
		second := make(row.Row, 1)
		if _, err := reader.Read(second, payload); err != nil || s.CheckPayload(payload) != nil {
			t.Fatalf("%x is written again as %x: %v", data, payload, err)
		}
		if again, err := writer.Append(nil, second); err != nil || !bytes.Equal(again, payload) {
			t.Fatalf("%x is written as %x, and then as %x: %v", data, payload, again, err)
		}
	})
}
