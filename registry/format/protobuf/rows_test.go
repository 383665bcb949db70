package protobuf

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func column(name string, t row.Type) row.Field { return row.Field{Name: name, Type: t} }

func shapeOf(columns ...row.Field) format.Shape { return format.Shape{Columns: columns, Wrapped: true} }

func inferredShape(t testing.TB, s *schema) format.Shape {
	t.Helper()
	typ, err := s.Type("")
	if err != nil {
		t.Fatal(err)
	}
	return shapeOf(typ.Fields...)
}

func generated(t testing.TB, shape format.Shape) *schema {
	t.Helper()
	text, err := New().Generate(shape)
	if err != nil {
		t.Fatal(err)
	}
	return mustParse(t, text)
}

func allSlots(shape format.Shape) []int {
	slots := make([]int, len(shape.Columns))
	for i := range slots {
		slots[i] = i
	}
	return slots
}

func readRow(s *schema, shape format.Shape, payload []byte) (row.Row, error) {
	r, err := s.NewReader(shape, allSlots(shape))
	if err != nil {
		return nil, err
	}
	values := make(row.Row, len(shape.Columns))
	_, err = r.Read(values, payload)
	return values, err
}

func writeRow(s *schema, shape format.Shape, values row.Row) ([]byte, error) {
	w, err := s.NewWriter(shape)
	if err != nil {
		return nil, err
	}
	return w.Append(nil, values)
}

func rowOf(t testing.TB, shape format.Shape, text string) row.Row {
	t.Helper()
	v, err := jsonrow.ParseValue(row.StructType(shape.Columns...), []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v.Items()
}

func rowText(shape format.Shape, values row.Row) string {
	return string(jsonrow.AppendValue(nil, row.StructType(shape.Columns...), row.NewStruct(values)))
}

func fromHex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func everyType() format.Shape {
	return shapeOf(
		column("B", row.Boolean.Type()), column("I", row.Int.Type()), column("L", row.BigInt.Type()),
		column("D", row.Double.Type()), column("S", row.String.Type()), column("Y", row.Bytes.Type()),
		column("N", row.DecimalType(30, 2)), column("TS", row.Timestamp.Type()), column("DT", row.Date.Type()), column("TM", row.Time.Type()),
		column("A", row.ArrayType(row.Int.Type())), column("M", row.MapType(row.String.Type(), row.ArrayType(row.String.Type()))),
		column("R", row.StructType(column("X", row.Int.Type()))),
	)
}

func TestGeneratedText(t *testing.T) {
	if diff := cmp.Diff(readFile(t, "generated.proto"), generated(t, everyType()).Text()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	shape := shapeOf(column("A", row.Int.Type()))
	shape.FullName, shape.Nullable = "com.example.Order", "OPTIONAL"
	want := "syntax = \"proto3\";\npackage com.example;\n\nmessage Order {\n  optional int32 A = 1;\n}\n"
	if got := generated(t, shape).Text(); got != want {
		t.Errorf("got %s", got)
	}
}

func TestGenerateRefuses(t *testing.T) {
	ints := row.ArrayType(row.Int.Type())
	for want, shape := range map[string]format.Shape{
		"A: an ARRAY of ARRAY":   shapeOf(column("A", row.ArrayType(ints))),
		`A: "b c" cannot name`:   shapeOf(column("A", row.StructType(column("b c", ints)))),
		"always a message":       {Columns: []row.Field{column("A", ints)}},
		"name a Protobuf messag": {Columns: []row.Field{column("A", ints)}, Wrapped: true, FullName: "a-b"},
	} {
		_, err := New().Generate(shape)
		wantError(t, err, want)
	}
}

func TestRowsRoundTrip(t *testing.T) {
	const (
		full = `{"B":true,"I":-1,"L":9007199254740993,"D":-0.0,"S":"시내","Y":"AAE=","N":-1234567890123456789012345678.90,` +
			`"TS":-1,"DT":-719162,"TM":86399999,"A":[0,-1],"M":{"":["a"],"b":[]},"R":{"X":0}}`
		zeros = `{"B":false,"I":0,"L":0,"D":0.0,"S":"","Y":"","N":0.00,"TS":0,"DT":0,"TM":0,"A":[],"M":{},"R":{"X":0}}`
		kept  = `{"B":null,"I":null,"L":null,"D":null,"S":null,"Y":null,"N":null,"TS":null,"DT":null,"TM":null,"A":[],"M":{},"R":null}`
		lost  = `{"B":false,"I":0,"L":0,"D":0.0,"S":"","Y":"","N":null,"TS":null,"DT":null,"TM":null,"A":[],"M":{},"R":null}`
	)
	for nullable, nulls := range map[string]string{"": lost, "OPTIONAL": kept, "WRAPPER": kept} {
		shape := everyType()
		shape.Nullable, shape.NoIndexes = nullable, nullable == "OPTIONAL"
		s := generated(t, shape)
		if got := inferredShape(t, s); !row.EqualFields(got.Columns, shape.Columns) {
			t.Errorf("%q: inferred %v", nullable, got.Columns)
		}
		for in, want := range map[string]string{full: full, zeros: zeros, `{}`: nulls} {
			payload, err := writeRow(s, shape, rowOf(t, shape, in))
			if err != nil {
				t.Fatal(err)
			}
			values, err := readRow(s, shape, payload)
			if got := rowText(shape, values); err != nil || got != want {
				t.Errorf("%q: got %s, %v\nwant %s", nullable, got, err, want)
			}
			opts := format.JSONOptions{NoIndexes: shape.NoIndexes, AsConnect: true}
			if got, err := s.ToJSON(nil, payload, opts); err != nil || string(got) != want {
				t.Errorf("%q: ToJSON gives %s, %v\nwant %s", nullable, got, err, want)
			}
			if got, err := s.FromJSON(nil, []byte(in), opts); err != nil || string(got) != string(payload) {
				t.Errorf("%q: FromJSON(%s) gives %x, %v\nwant %x", nullable, in, got, err, payload)
			}
		}
	}
}

func TestWellKnownBytes(t *testing.T) {
	shape := shapeOf(column("N", row.DecimalType(6, 2)), column("TS", row.Timestamp.Type()), column("DT", row.Date.Type()), column("TM", row.Time.Type()))
	got, err := writeRow(generated(t, shape), shape, rowOf(t, shape, `{"N":1.28,"TS":2001,"DT":32,"TM":3723000}`))
	// 128 in two bytes, 3 digits, scale 2; 2 s and 10^6 ns; 1970-02-02; 01:02:03
	want := fromHex(t, "00  0a08 0a020080 1003 1802  1206 0802 10c0843d  1a07 08b20f 1002 1802  2206 0801 1002 1803")
	if err != nil || string(got) != string(want) {
		t.Errorf("got %x, %v\nwant %x", got, err, want)
	}
}

func TestInference(t *testing.T) {
	s := mustParse(t, proto3+`import "google/protobuf/wrappers.proto"; import "confluent/type/decimal.proto";
		message M { uint32 u = 1; M next = 2; oneof pay { float cash = 3; E card = 4; } map<int32, bytes> m = 5;
			google.protobuf.UInt64Value w = 6; confluent.type.Decimal d = 7; enum E { X = 0; } }`)
	want := "STRUCT<`pay_0` STRUCT<`cash` DOUBLE, `card` STRING>, `u` BIGINT, `m` MAP<STRING, BYTES>, `w` BIGINT, `d` DECIMAL(64, 0)>"
	if got, err := s.Type("M"); err != nil || got.String() != want {
		t.Errorf("got %s, %v", got, err)
	}
	_, err := s.Type("N")
	wantError(t, err, "no message N: it has M")

	doubling := proto3
	for i := range 50 {
		doubling += fmt.Sprintf("message M%d { M%d a = 1; M%[2]d b = 2; }", i, i+1)
	}
	_, err = mustParse(t, doubling+"message M50 {}").Type("")
	wantError(t, err, "spells out to more than")
}

func TestReading(t *testing.T) {
	s := mustParse(t, proto3+`message M { int32 a = 1; P p = 2; repeated int32 r = 3; map<string, int32> m = 4; E e = 5; string s = 6;
		oneof o { int32 x = 7; int32 y = 8; } message P { int32 b = 1; int32 c = 2; } enum E { ZERO = 0; } } message N { int64 a = 9; }`)
	integer, text := row.Int.Type(), row.String.Type()
	a := column("A", integer)
	for _, c := range []struct {
		name    string
		column  row.Field
		payload string
		want    string
	}{
		{"the last value counts", a, "00 0801 0802", `{"A":2}`},
		{"unknown fields are skipped", a, "00 7801 7a0100 7b 0805 7c 0803", `{"A":3}`},
		{"a missing field is null", column("Z", integer), "00 0801", `{"Z":null}`},
		{"an integer widens", column("A", row.BigInt.Type()), "00 0801", `{"A":1}`},
		{"a string takes a number", column("A", text), "00 0801", `{"A":"1"}`},
		{"parts of a message merge", column("P", row.StructType(column("B", integer), column("C", integer))), "00 12020801 0800 12021002", `{"P":{"B":1,"C":2}}`},
		{"packed and not mix", column("R", row.ArrayType(integer)), "00 1801 1a020203 0809 1a00 1804", `{"R":[1,2,3,4]}`},
		{"the last of a map's keys counts", column("M", row.MapType(text, integer)), "00 22050a01611001 2200 22050a01611002", `{"M":{"a":2,"":0}}`},
		{"an enum value with no name", column("E", text), "00 2807", `{"E":"UNKNOWN_ENUM_VALUE_E_7"}`},
		{"the last member of a oneof counts", column("O_0", row.StructType(column("X", integer), column("Y", integer))), "00 3801 4000", `{"O_0":{"X":null,"Y":0}}`},
		{"a nested message by its indexes", column("B", integer), "04 00 00 0805", `{"B":5}`},
		{"the first message by a full index", a, "02 00 0805", `{"A":5}`},
		{"BIGINT does not narrow", a, "02 02 4801", "A: found BIGINT"},
		{"no indexes", a, "", "no message indexes"},
		{"an index past the end", a, "02 04", "name no message"},
		{"a cut value", a, "00 3205 61", "ends inside a field"},
		{"a cut packed value", column("R", row.ArrayType(integer)), "00 1a0180", "R: the data ends"},
		{"another wire type", a, "00 0a00", "a: field 1 has wire type 2"},
		{"not UTF-8", column("S", text), "00 3201ff", "S: the string is not UTF-8"},
		{"a scalar is no array", column("A", row.ArrayType(integer)), "00", "cannot be read as ARRAY"},
	} {
		t.Run(c.name, func(t *testing.T) {
			shape, payload := shapeOf(c.column), fromHex(t, c.payload)
			values, err := readRow(s, shape, payload)
			if c.want[0] == '{' {
				if got := rowText(shape, values); err != nil || got != c.want {
					t.Errorf("got %s, %v", got, err)
				}
				return
			}
			wantError(t, err, c.want)
			unbuilt, _ := s.NewReader(shape, []int{-1})
			_, err = unbuilt.Read(nil, payload)
			wantError(t, err, c.want)
		})
	}
}

func TestReaderFollowsTheIndexes(t *testing.T) {
	s := mustParse(t, proto3+`package p; message M { int32 a = 1; } message N { int32 a = 2; message O { int32 a = 3; } }`)
	shape := shapeOf(column("A", row.Int.Type()))
	r, _ := s.NewReader(shape, []int{0})
	for i, name := range []string{"", "p.N", "N.O", "M"} {
		shape.FullName = name
		payload, err := writeRow(s, shape, row.Row{row.NewInt(int32(i + 1))})
		if err != nil {
			t.Fatal(err)
		}
		got := make(row.Row, 1)
		if _, err := r.Read(got, payload); err != nil || got[0].Int() != int64(i+1) {
			t.Errorf("%s: %x reads as %d, %v", name, payload, got[0].Int(), err)
		}
	}
}

func TestProto2(t *testing.T) {
	s := mustParse(t, `message M { required int32 a = 1; optional int32 b = 2; repeated int32 c = 3; optional group G = 4 { optional int32 d = 1; } }`)
	shape := inferredShape(t, s)
	const text = `{"a":0,"b":null,"c":[1,2],"g":{"d":5}}`
	payload, err := writeRow(s, shape, rowOf(t, shape, text))
	if want := fromHex(t, "00 0800 1801 1802 23 0805 24"); err != nil || string(payload) != string(want) {
		t.Fatalf("got %x, %v", payload, err)
	}
	if values, err := readRow(s, shape, payload); err != nil || rowText(shape, values) != text {
		t.Errorf("got %s, %v", rowText(shape, values), err)
	}
	_, err = writeRow(s, shape, rowOf(t, shape, `{"b":1}`))
	wantError(t, err, "requires a value for [a]")
	wantError(t, s.CheckPayload(fromHex(t, "00 1001")), "lacks its required field a")
}

func TestWritingRefuses(t *testing.T) {
	s := mustParse(t, readFile(t, "everything.proto"))
	shape := inferredShape(t, s)
	for text, want := range map[string]string{
		`{"u32":-1}`:                          "u32: -1 is out of range",
		`{"single":1e300}`:                    "out of range for a float",
		`{"suit":"CLUBS"}`:                    `has no value "CLUBS"`,
		`{"texts":["a",null]}`:                "texts[1]: a repeated field cannot hold a null",
		`{"by_number":{"x":1}}`:               "by_number: found",
		`{"choice_0":{"count":1,"word":"a"}}`: "oneof choice holds only one",
	} {
		_, err := writeRow(s, shape, rowOf(t, shape, text))
		wantError(t, err, want)
	}
	for want, c := range map[string]row.Field{
		"no field for `OTHER`":        column("OTHER", row.Int.Type()),
		"BIGINT cannot be written to": column("I32", row.BigInt.Type()),
	} {
		_, err := s.NewWriter(shapeOf(c))
		wantError(t, err, want)
	}
}

func TestPlainJSON(t *testing.T) {
	s := mustParse(t, proto3+`message T { uint64 big_id = 1; float size = 2; repeated T children = 3; oneof o { string a = 4; int32 b = 5; } }`)
	payload, err := s.FromJSON(nil, []byte(` {"bigId": "18446744073709551615", "SIZE": 1.1, "children": [{"b": 0.0, "bigId": 1e3}]}`), format.JSONOptions{})
	if err != nil {
		t.Fatal(err)
	}
	want := `{"big_id":18446744073709551615,"size":1.1,"children":[{"big_id":1000,"size":0,"children":[],"b":0}]}`
	if got, err := s.ToJSON(nil, payload, format.JSONOptions{}); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	for text, want := range map[string]string{
		`{"c":1}`: `no field "c"`, `{"b":1.5}`: "b: found 1.5", `{"b":1.00000000000000000001}`: "b: found 1.0", `{"bigId":-1}`: "unsigned",
		`{"children":[1]}`: "children[0]: found 1", `{"children":{}}`: "needs an array", `{`: "not valid JSON",
		strings.Repeat(`{"children":[`, 200) + strings.Repeat(`]}`, 200): "nested more than",
	} {
		_, err := s.FromJSON(nil, []byte(text), format.JSONOptions{})
		wantError(t, err, want)
	}
}

func TestMapValuesAreNeverNull(t *testing.T) {
	s := mustParse(t, proto3+`import "google/protobuf/timestamp.proto";
		message M { map<string, M> a = 1; map<string, google.protobuf.Timestamp> b = 2; }`)
	payload, err := s.FromJSON(nil, []byte(`{"a":{"x":null},"b":{"y":5}}`), format.JSONOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := s.ToJSON(nil, payload, format.JSONOptions{}); err != nil || string(got) != `{"a":{"x":{"a":{},"b":{}}},"b":{"y":5}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDeepPayloadIsRefused(t *testing.T) {
	var body []byte
	for range 2 * maxDepth {
		outer, start := beginDelimited(nil, 1)
		body = endDelimited(append(outer, body...), start)
	}
	wantError(t, mustParse(t, proto3+`message T { T t = 1; }`).CheckPayload(append([]byte{0}, body...)), "nested more than")
}

func scalarCodec(t testing.TB) (format.Reader, format.Writer, row.Row) {
	shape := shapeOf(everyType().Columns[:10]...)
	s := generated(t, shape)
	r, err := s.NewReader(shape, allSlots(shape))
	if err != nil {
		t.Fatal(err)
	}
	w, err := s.NewWriter(shape)
	if err != nil {
		t.Fatal(err)
	}
	return r, w, rowOf(t, shape, `{"B":true,"I":7,"L":123456789012,"D":2.5,"S":"a short name","Y":"AAE=","N":19.99,"TS":1700000000123,"DT":19000,"TM":5000}`)
}

func TestScalarsDoNotAllocate(t *testing.T) {
	r, w, values := scalarCodec(t)
	var payload []byte
	read := make(row.Row, len(values))
	allocations := testing.AllocsPerRun(10, func() {
		payload, _ = w.Append(payload[:0], values)
		if _, err := r.Read(read, payload); err != nil {
			t.Fatal(err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations a record", allocations)
	}
}
