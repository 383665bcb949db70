package jsonschema

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// irregular has all that makes JSON differ from its SQL shape.
const irregular = `{"type":"object","required":["id"],"properties":{
	"id":{"type":["integer","string"]},
	"size":{"type":"integer","default":1},
	"note":{"type":"string","enum":["a","b"]},
	"tags":{"type":"array","connect.type":"map","items":{"properties":{"key":{"type":"integer"},"value":{"type":"string"}}}},
	"pet":{"oneOf":[{"type":"null"},
		{"properties":{"kind":{"const":"dog"},"lives":{"type":"integer"}}},
		{"properties":{"kind":{"const":"cat"},"lives":{"type":"integer"}}}]},
	"parent":{"$ref":"#"},
	"extra":{}}}`

func column(name string, t row.Type) row.Field { return row.Field{Name: name, Type: t} }

func bare(t row.Type) format.Shape { return format.Shape{Columns: []row.Field{column("V", t)}} }

func read(s *schema, t row.Type, payload string) (row.Value, error) {
	r, err := s.NewReader(bare(t), []int{0})
	if err != nil {
		return row.Value{}, err
	}
	values := make(row.Row, 1)
	_, err = r.Read(values, []byte(payload))
	return values[0], err
}

func write(s *schema, t row.Type, v row.Value) (string, error) {
	w, err := s.NewWriter(bare(t))
	if err != nil {
		return "", err
	}
	payload, err := w.Append([]byte("head"), row.Row{v})
	return strings.TrimPrefix(string(payload), "head"), err
}

// short abbreviates the names of a union's fields.
func short(text string) string { return strings.ReplaceAll(text, connectBranch, "#") }

func TestGeneratedText(t *testing.T) {
	for want, shape := range map[string]format.Shape{
		`{"oneOf":[{"type":"null"},{"type":"integer","connect.type":"int32"}]}`: bare(row.Int.Type()),
		`{"type":"object","properties":{"A":{"connect.index":0,"oneOf":[{"type":"null"},{"type":"string"}]}},"title":"Order"}`: {
			Columns: []row.Field{column("A", row.String.Type())}, Wrapped: true, FullName: "Order",
		},
	} {
		if got, err := New().Generate(shape); err != nil || got != want {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
	}
}

func TestGeneratedRoundTrip(t *testing.T) {
	shape := format.Shape{Wrapped: true, Columns: []row.Field{
		column("B", row.Boolean.Type()), column("I", row.Int.Type()), column("L", row.BigInt.Type()),
		column("D", row.Double.Type()), column("S", row.String.Type()), column("Y", row.Bytes.Type()),
		column("N", row.DecimalType(6, 2)), column("TS", row.Timestamp.Type()), column("DT", row.Date.Type()), column("TM", row.Time.Type()),
		column("A", row.ArrayType(row.MapType(row.String.Type(), row.StructType(column("x y", row.Int.Type()))))),
	}}
	text, err := New().Generate(shape)
	if err != nil {
		t.Fatal(err)
	}
	// Normalizing sorts the properties, and connect.index restores their order.
	parsed, err := New().Parse(format.Source{Text: text}, format.ParseOptions{Validate: true, Normalize: true})
	if err != nil {
		t.Fatal(err)
	}
	s := mustParse(t, parsed.Text())
	typ, err := s.Type("")
	if err != nil || !row.EqualFields(typ.Fields, shape.Columns) {
		t.Fatalf("inferred %s, %v", typ, err)
	}
	const payload = `{"B":true,"I":null,"L":2,"D":0.5,"S":"시내","Y":"AAE=","N":1.50,"TS":-1,"DT":2,"TM":3,"A":[null,{"k":{"x y":1}}]}`
	v, err := read(s, typ, payload)
	if err != nil {
		t.Fatal(err)
	}
	w, err := s.NewWriter(shape)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := w.Append(nil, v.Items()); err != nil || string(got) != payload {
		t.Errorf("got %s, %v", got, err)
	}
	if err := s.CheckPayload([]byte(payload)); err != nil {
		t.Error(err)
	}
}

func TestIrregularRows(t *testing.T) {
	s := mustParse(t, irregular)
	typ, err := s.Type("")
	const pet = "STRUCT<`kind` STRING, `lives` BIGINT>"
	want := "STRUCT<`id` STRUCT<`#0` BIGINT, `#1` STRING>, `size` BIGINT, `note` STRING, `tags` MAP<STRING, STRING>, `pet` STRUCT<`#0` " + pet + ", `#1` " + pet + ">>"
	if err != nil || short(typ.String()) != want {
		t.Fatalf("got %s, %v", short(typ.String()), err)
	}
	v, err := read(s, typ, `{"id":"a","tags":[{"key":1,"value":"x"}],"pet":{"kind":"cat","lives":9},"other":0}`)
	want = `{"id":{"#0":null,"#1":"a"},"size":1,"note":null,"tags":{"1":"x"},"pet":{"#0":null,"#1":{"kind":"cat","lives":9}}}`
	if got := short(string(jsonrow.AppendValue(nil, typ, v))); err != nil || got != want {
		t.Fatalf("got %s, %v", got, err)
	}
	want = `{"id":"a","size":1,"tags":[{"key":1,"value":"x"}],"pet":{"kind":"cat","lives":9},"extra":null}`
	if got, err := write(s, typ, v); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
	if err := s.CheckPayload([]byte(want)); err != nil {
		t.Error(err)
	}
	_, err = write(s, typ, row.NewStruct(make(row.Row, len(typ.Fields))))
	wantError(t, err, "requires a value for id")
}

func TestColumnsMustFit(t *testing.T) {
	s := mustParse(t, `{"properties":{"n":{"type":"integer"},"list":{"items":{"type":"string"}},"free":{"type":"object"}}}`)
	one := func(name string, t row.Type) row.Type { return row.StructType(column(name, t)) }
	_, err := read(s, one("N", row.Int.Type()), `{"n":1}`)
	wantError(t, err, "N: found BIGINT")
	_, err = write(s, one("N", row.Double.Type()), row.Value{})
	wantError(t, err, "N: DOUBLE cannot be written")
	_, err = write(s, one("M", row.Int.Type()), row.Value{})
	wantError(t, err, "no property for `M`")
	_, err = write(s, one("LIST", row.ArrayType(row.String.Type())), row.NewStruct(row.Row{row.NewArray(row.Row{{}})}))
	wantError(t, err, "list[0]: the schema does not allow null")

	if got, err := write(s, one("N", row.Int.Type()), row.NewStruct(row.Row{row.NewInt(1)})); err != nil || got != `{"n":1}` {
		t.Errorf("got %s, %v", got, err)
	}
	free := one("FREE", row.MapType(row.String.Type(), row.Int.Type()))
	if v, err := read(s, free, `{"free":{"a":1}}`); err != nil || string(jsonrow.AppendValue(nil, free, v)) != `{"FREE":{"a":1}}` {
		t.Errorf("got %v", err)
	}
}

func TestJSON(t *testing.T) {
	s := mustParse(t, `{"properties":{"n":{"type":"integer"},"s":{"type":"string"},"b":{"type":"boolean"}}}`)
	connect := format.JSONOptions{AsConnect: true}
	if got, err := s.FromJSON(nil, []byte(`{"N":"1","s":2,"x":0}`), connect); err != nil || string(got) != `{"n":1,"s":"2"}` {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := s.ToJSON(nil, []byte(`{"n":1,"x":0}`), connect); err != nil || string(got) != `{"n":1,"s":null,"b":null}` {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := s.FromJSON(nil, []byte(`{ "n": 1, "x": 0 }`), format.JSONOptions{}); err != nil || string(got) != `{"n":1,"x":0}` {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := s.FromJSON(nil, []byte(`{"n":"1"}`), format.JSONOptions{})
	wantError(t, err, "'/n'")
}
