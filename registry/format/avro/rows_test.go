package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"

	twmb "github.com/twmb/avro"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func column(name string, t row.Type) row.Field { return row.Field{Name: name, Type: t} }

func wrapped(columns ...row.Field) format.Shape { return format.Shape{Columns: columns, Wrapped: true} }

func inOrder(count int) (slots []int) {
	for i := range count {
		slots = append(slots, i)
	}
	return slots
}

// oneField returns the text of a record whose field f has the given type.
func oneField(typeText string) string {
	return `{"type":"record","name":"R","fields":[{"name":"f","type":` + typeText + `}]}`
}

// readAsJSON reads a payload as columns, and prints the row.
func readAsJSON(s *schema, shape format.Shape, payload []byte) (string, error) {
	dst := make(row.Row, len(shape.Columns))
	if _, err := must(s.NewReader(shape, inOrder(len(dst)))).Read(dst, payload); err != nil {
		return "", err
	}
	return string(must(jsonrow.NewWriter(shape).Append(nil, dst))), nil
}

// writeFromJSON writes the row that text gives for the columns.
func writeFromJSON(s *schema, shape format.Shape, text string) ([]byte, error) {
	values := make(row.Row, len(shape.Columns))
	must(jsonrow.NewReader(shape, inOrder(len(values))).Read(values, []byte(text)))
	w, err := s.NewWriter(shape)
	if err != nil {
		return nil, err
	}
	return w.Append(nil, values)
}

// check wants got, or with a want that begins "error: ", an error that holds the rest.
func check(t *testing.T, name, got string, err error, want string) {
	t.Helper()
	if message, ok := strings.CutPrefix(want, "error: "); ok && (err == nil || !strings.Contains(err.Error(), message)) || !ok && (err != nil || got != want) {
		t.Errorf("%s:\n got %s, error %v\nwant %s", name, got, err, want)
	}
}

const (
	decimal42   = `{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`
	microsType  = `{"type":"long","logicalType":"timestamp-micros"}`
	colourEnum  = `{"type":"enum","name":"Colour","symbols":["RED","GREEN"]}`
	entriesType = `{"type":"array","items":{"type":"record","name":"E","connect.internal.type":"MapEntry","fields":[{"name":"key","type":"int"},{"name":"value","type":"string"}]}}`
)

var choiceType = row.StructType(column("INT", row.Int.Type()), column("STRING", row.String.Type()), column("COLOUR", row.String.Type()))

func TestReadConvertsAsKsqlDB(t *testing.T) {
	for _, c := range []struct {
		avro, datum string
		as          row.Type
		want        string
	}{
		{`"int"`, `-7`, row.BigInt.Type(), `-7`},
		{`"int"`, `7`, row.String.Type(), `"7"`},
		{`"int"`, `7`, row.Date.Type(), `7`},
		{`"int"`, `7`, row.Double.Type(), `error: f: found INTEGER, which cannot be read as DOUBLE`},
		{`["null","long"]`, `null`, row.Int.Type(), `error: found BIGINT`},
		{`"float"`, `0.1`, row.Double.Type(), `0.10000000149011612`},
		{`"float"`, `0.1`, row.String.Type(), `"0.1"`},
		{`"boolean"`, `true`, row.String.Type(), `"true"`},
		{`"bytes"`, `"AQ=="`, row.String.Type(), `error: found BYTES`},
		{`{"type":"fixed","name":"X","size":2}`, `"AQI="`, row.Bytes.Type(), `"AQI="`},
		{colourEnum, `"GREEN"`, row.String.Type(), `"GREEN"`},
		{decimal42, `-1.28`, row.DecimalType(6, 3), `-1.280`},
		{decimal42, `1.28`, row.DecimalType(4, 1), `error: more digits`},
		{`{"type":"fixed","name":"X","size":16,"logicalType":"decimal","precision":30}`, `-5`, row.DecimalType(30, 0), `-5`},
		{microsType, `-1500`, row.Timestamp.Type(), `-2`},
		{microsType, `1500`, row.BigInt.Type(), `1500`},
		{`["string","null"]`, `null`, row.String.Type(), `null`},
		{`["string"]`, `"a"`, row.String.Type(), `"a"`},
		{`["null","int","string",` + colourEnum + `]`, `{"Colour":"RED"}`, choiceType, `{"INT":null,"STRING":null,"COLOUR":"RED"}`},
		{`["null","int","string"]`, `null`, choiceType, `null`},
		{`{"type":"array","items":["null","int"]}`, `[1,null]`, row.ArrayType(row.String.Type()), `["1",null]`},
		{`{"type":"array","items":"string"}`, `["a"]`, row.ArrayType(row.Int.Type()), `error: f[0]: found STRING`},
		{`{"type":"map","values":"int"}`, `{"b":1,"a":2}`, row.MapType(row.String.Type(), row.Int.Type()), `{"b":1,"a":2}`},
		{entriesType, `{"1":"a"}`, row.MapType(row.String.Type(), row.String.Type()), `{"1":"a"}`},
		{`["null","R"]`, `{"f":{"f":null}}`, row.StructType(column("OTHER", row.Int.Type())), `{"OTHER":null}`},
	} {
		s := mustParse(t, oneField(c.avro))
		payload := must(s.FromJSON(nil, []byte(`{"f":`+c.datum+`}`), format.JSONOptions{}))
		shape := wrapped(column("F", c.as))
		got, err := readAsJSON(s, shape, payload)
		check(t, fmt.Sprint(c.avro, " as ", c.as), strings.TrimSuffix(strings.TrimPrefix(got, `{"F":`), "}"), err, c.want)
		if _, unbuilt := must(s.NewReader(shape, []int{-1})).Read(nil, payload); (unbuilt == nil) != (err == nil) {
			t.Errorf("%s as %s: a column that is not built gives error %v", c.avro, c.as, unbuilt)
		}
	}
}

func TestWriteInAGivenSchema(t *testing.T) {
	for _, c := range []struct {
		avro        string
		from        row.Type
		value, want string
	}{
		{`"long"`, row.Int.Type(), `7`, `7`},
		{`"int"`, row.BigInt.Type(), `7`, `error: BIGINT cannot be written as int`},
		{`"int"`, row.Int.Type(), `null`, `error: f: it is null or missing`},
		{`"int","default":3`, row.Int.Type(), `null`, `3`},
		{`["int","null"],"default":3`, row.Int.Type(), `null`, `null`},
		{`"int"},{"name":"g","type":"bytes","default":"\u00ff"`, row.Int.Type(), `1`, `1,"g":"/w=="`},
		{`"int"},{"name":"g","type":"int"`, row.Int.Type(), `1`, `error: g: it is null or missing`},
		{`"float"`, row.Double.Type(), `1e300`, `error: out of range`},
		{colourEnum, row.String.Type(), `"BLUE"`, `error: not a symbol`},
		{decimal42, row.DecimalType(3, 1), `-1.5`, `-1.50`},
		{decimal42, row.DecimalType(5, 3), `1.505`, `error: more digits`},
		{microsType, row.Timestamp.Type(), `2`, `2000`},
		{`["null","int","string",` + colourEnum + `]`, choiceType, `{"colour":"RED"}`, `{"int":null,"string":null,"Colour":"RED"}`},
		{`["null","int","string",` + colourEnum + `]`, choiceType, `{"int":1,"string":"a"}`, `error: more than one`},
		{`["long","int"]`, row.Int.Type(), `1`, `{"long":null,"int":1}`},
		{entriesType, row.MapType(row.String.Type(), row.String.Type()), `{"1":"a"}`, `{"1":"a"}`},
		{`{"type":"record","name":"I","fields":[]}`, choiceType, `{}`, "error: record I has no field for `INT`"},
	} {
		s := mustParse(t, oneField(c.avro))
		payload, err := writeFromJSON(s, wrapped(column("F", c.from)), `{"F":`+c.value+`}`)
		got, _ := s.ToJSON(nil, payload, format.JSONOptions{AsConnect: true})
		check(t, fmt.Sprint(c.from, " as ", c.avro), strings.TrimSuffix(strings.TrimPrefix(string(got), `{"f":`), "}"), err, c.want)
	}
}

func TestGeneratedSchemaIsReadByAnotherLibrary(t *testing.T) {
	inner := row.StructType(column("B", row.StructType(column("N", row.Int.Type()))))
	shape := wrapped(
		column("OK", row.Boolean.Type()), column("BIG", row.BigInt.Type()), column("D", row.Double.Type()), column("S", row.String.Type()),
		column("RAW", row.Bytes.Type()), column("PRICE", row.DecimalType(30, 2)), column("AT", row.Timestamp.Type()), column("DAY", row.Date.Type()),
		column("T", row.Time.Type()), column("LIST", row.ArrayType(row.Int.Type())), column("M", row.MapType(row.String.Type(), inner)),
		column("A", inner), column("A_B", row.StructType()),
	)
	const text = `{"OK":true,"BIG":-9223372036854775808,"D":0.5,"S":"é","RAW":"AP8=","PRICE":-1234567890123456789012345678.90,"AT":1000,"DAY":2,` +
		`"T":3000,"LIST":[1,null],"M":{"k":{"B":null}},"A":{"B":{"N":1}},"A_B":null}`
	s := mustParse(t, must(Language{}.Generate(shape)))
	if got := must(s.Type("")); !row.EqualFields(got.Fields, shape.Columns) {
		t.Errorf("the generated schema is inferred as %s", got)
	}
	payload := must(writeFromJSON(s, shape, text))
	got, err := readAsJSON(s, shape, payload)
	check(t, "round trip", got, err, text)

	var theirs map[string]any
	if rest := must(must(twmb.Parse(s.Text())).Decode(payload, &theirs)); len(rest) > 0 {
		t.Errorf("%d bytes are left", len(rest))
	}
	if price := theirs["PRICE"].(*big.Rat).FloatString(2); price != "-1234567890123456789012345678.90" {
		t.Errorf("PRICE is %s", price)
	}
	for name, want := range map[string]any{
		"OK": true, "BIG": int64(math.MinInt64), "D": 0.5, "S": "é", "RAW": []byte{0, 255}, "LIST": []any{int32(1), nil},
		"M": map[string]any{"k": map[string]any{"B": nil}}, "A": map[string]any{"B": map[string]any{"N": int32(1)}}, "A_B": nil,
	} {
		if !reflect.DeepEqual(theirs[name], want) {
			t.Errorf("%s is %#v, want %#v", name, theirs[name], want)
		}
	}
}

func TestGenerate(t *testing.T) {
	id := column("ID", row.Int.Type())
	for want, shape := range map[string]format.Shape{
		`"int"`: {Columns: []row.Field{id}},
		`{"type":"record","name":"K","namespace":"a","fields":[{"name":"ID","type":["null","int"],"default":null}],"connect.name":"a.K"}`: {
			Columns: []row.Field{id}, Wrapped: true, FullName: "a.K",
		},
		`error: S: "1st" is not a valid Avro name`: wrapped(column("S", row.StructType(column("1st", row.Int.Type())))),
		`error: full name`:                         {Columns: []row.Field{id}, FullName: "a-b"},
	} {
		got, err := Language{}.Generate(shape)
		check(t, "Generate", got, err, want)
	}
}

const debeziumEnvelope = `{"type":"record","name":"Envelope","namespace":"shop.public.orders","fields":[
 {"name":"before","type":["null",{"type":"record","name":"Value","fields":[
   {"name":"id","type":{"type":"int","connect.default":0},"default":0},
   {"name":"total","type":{"type":"bytes","connect.name":"org.apache.kafka.connect.data.Decimal","connect.parameters":{"scale":"2"}}},
   {"name":"placed","type":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}},
   {"name":"note","type":["null","string"],"default":null}]}],"default":null},
 {"name":"after","type":["null","Value"],"default":null},
 {"name":"op","type":"string"},
 {"name":"cause","type":["null","Envelope"],"default":null},
 {"name":"nothing","type":"null"}]}`

func TestDebeziumEnvelopeWrittenByAnotherLibrary(t *testing.T) {
	s := mustParse(t, debeziumEnvelope)
	const value = "STRUCT<`id` INTEGER, `total` DECIMAL(64, 2), `placed` BIGINT, `note` STRING>"
	inferred := must(s.Type(""))
	check(t, "type", inferred.String(), nil, "STRUCT<`before` "+value+", `after` "+value+", `op` STRING>")

	payload := must(must(twmb.Parse(debeziumEnvelope)).Encode(map[string]any{
		"before": nil, "after": map[string]any{"id": int32(7), "total": []byte{0x04, 0xD2}, "placed": int64(1_500_000), "note": "gift"},
		"op": "c", "cause": nil, "nothing": nil,
	}))
	got, err := readAsJSON(s, wrapped(inferred.Fields...), payload)
	check(t, "inferred", got, err, `{"before":null,"after":{"id":7,"total":12.34,"placed":1500000,"note":"gift"},"op":"c"}`)
	got, err = readAsJSON(s, wrapped(column("OP", row.String.Type()), column("AFTER", row.StructType(column("PLACED", row.Timestamp.Type())))), payload)
	check(t, "declared", got, err, `{"OP":"c","AFTER":{"PLACED":1500}}`)
}

func TestBareData(t *testing.T) {
	s, shape := mustParse(t, `"bytes"`), format.Shape{Columns: []row.Field{column("B", row.Bytes.Type())}}
	if payload := must(writeFromJSON(s, shape, `"AQI="`)); !bytes.Equal(payload, []byte{1, 2}) {
		t.Errorf("bare bytes are %x, want no length in front", payload)
	}
	got, err := readAsJSON(s, shape, []byte{1, 2})
	check(t, "bare bytes", got, err, `"AQI="`)
	got, err = readAsJSON(s, wrapped(shape.Columns...), nil)
	check(t, "bare read as a record", got, err, "error: WRAP_SINGLE_VALUE=false")

	dst := row.Row{row.NewInt(1)}
	reader := must(mustParse(t, `["null",`+oneField(`"int"`)+`]`).NewReader(wrapped(column("F", row.Int.Type())), []int{0}))
	if null := must(reader.Read(dst, []byte{0})); !null || !dst[0].IsNull() {
		t.Errorf("a null record gives null=%v", null)
	}
	if null := must(reader.Read(dst, []byte{2, 6})); null || dst[0].Int() != 3 {
		t.Errorf("an optional record gives null=%v and %d", null, dst[0].Int())
	}
}

func TestFromJSON(t *testing.T) {
	s := mustParse(t, `{"type":"record","name":"R","fields":[{"name":"id","type":"int"},{"name":"u","type":["null","long","string"]},{"name":"d","type":"string","default":"x"}]}`)
	for _, c := range []struct {
		asConnect  bool
		text, want string
	}{
		{false, `{"ID":"1"}`, `{"id":1,"u":null,"d":"x"}`},
		{false, `{"id":1,"u":"2","d":3}`, `{"id":1,"u":"2","d":"3"}`},
		{false, `{"id":1,"u":{"long":2}}`, `{"id":1,"u":2,"d":"x"}`},
		{false, `{"id":1,"typo":2}`, `error: no field "typo", only id, u, d`},
		{false, `{"id":1001.0,"u":9.007199254740993e15}`, `{"id":1001,"u":9007199254740993,"d":"x"}`},
		{false, `{"id":1e10}`, `error: out of range`},
		{false, `{"id":1.5}`, `error: id: found "1.5"`},
		{false, `{"id":2147483648}`, `error: out of range`},
		{false, `{}`, `error: id: it is null or missing`},
		{false, "{\n\"id\" 1}", `error: line 2, column 6`},
		{true, `{"id":1,"typo":2,"u":{"LONG":2,"string":null},"d":null}`, `{"id":1,"u":{"long":2,"string":null},"d":"x"}`},
	} {
		opts := format.JSONOptions{AsConnect: c.asConnect}
		payload, err := s.FromJSON(nil, []byte(c.text), opts)
		got, _ := s.ToJSON(nil, payload, opts)
		check(t, c.text, string(got), err, c.want)
	}
	for text, branch := range map[string]byte{"1": 0, "1.0": 2} {
		if payload := must(mustParse(t, `["long","double"]`).FromJSON(nil, []byte(text), format.JSONOptions{})); payload[0] != branch {
			t.Errorf("%s is written as %x", text, payload)
		}
	}
}

func TestMalformedPayloadsAreRefusedAtOnce(t *testing.T) {
	long := func(n int64) []byte { return binary.AppendVarint(nil, n) }
	doubling := `{"type":"record","name":"R0","fields":[]}`
	for i := range 60 {
		doubling = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s},{"name":"b","type":"R%d"}]}`, i+1, doubling, i)
	}
	for _, c := range []struct {
		avro    string
		payload []byte
		want    string
	}{
		{`"int"`, nil, "ends too early"},
		{`"int"`, []byte{0x80}, "ends too early"},
		{`"int"`, long(1 << 40), "too large"},
		{`"long"`, bytes.Repeat([]byte{0xFF}, 11), "more than 64 bits"},
		{`"boolean"`, []byte{2}, "not 0 or 1"},
		{`"string"`, long(1 << 40), "ends too early"},
		{`"string"`, long(-1), "length is -1"},
		{colourEnum, long(2), "no enum symbol 2"},
		{`["null","int"]`, long(-1), "no union branch -1"},
		{`{"type":"fixed","name":"X","size":2000000000}`, []byte{1}, "ends too early"},
		{`{"type":"array","items":"null"}`, long(1 << 60), "far more values"},
		{`{"type":"array","items":"null"}`, bytes.Repeat(long(60_000), 1000), "far more values"},
		{`{"type":"map","values":"int"}`, append(long(math.MinInt64), 0), "far more values"},
		{`"R"`, nil, "levels deep"},
		{`["null","R"]`, bytes.Repeat([]byte{2}, 1_000_000), "levels deep"},
		{doubling, nil, "far more values"},
	} {
		s := mustParse(t, oneField(c.avro))
		name, want := shorten(c.avro), "error: "+c.want
		check(t, name+" checked", "", s.CheckPayload(c.payload), want)
		_, err := s.ToJSON(nil, c.payload, format.JSONOptions{})
		check(t, name+" as JSON", "", err, want)
		_, err = readAsJSON(s, wrapped(column("OTHER", row.Int.Type())), c.payload)
		check(t, name+" skipped", "", err, want)
	}
	_, err := mustParse(t, doubling).Type("")
	check(t, "inference", "", err, "error: list the columns")
	check(t, "bytes left", "", mustParse(t, `"int"`).CheckPayload([]byte{2, 2}), "error: 1 bytes are left")
	check(t, "not UTF-8", "", mustParse(t, `"string"`).CheckPayload([]byte{2, 0xFF}), "error: not UTF-8")
	check(t, "sized block", "", mustParse(t, `{"type":"array","items":"int"}`).CheckPayload([]byte{3, 4, 2, 2, 0}), "")
}
