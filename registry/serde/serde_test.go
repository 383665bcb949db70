package serde_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/format/jsonschema"
	"github.com/brooklet-dev/brooklet/registry/format/protobuf"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func languages() []format.Language {
	return []format.Language{avro.Language{}, protobuf.New(), jsonschema.New()}
}

// newCodecs returns codecs over an empty registry.
func newCodecs() (*serde.Codecs, serde.Schemas) {
	schemas := must(registry.Open(registry.Options{Languages: languages()})).Local()
	return serde.New(schemas, languages()...), schemas
}

// columns names the types A, B, C and so on.
func columns(types ...any) (fields []row.Field) {
	for i, t := range types {
		if kind, ok := t.(row.Kind); ok {
			t = kind.Type()
		}
		fields = append(fields, row.Field{Name: string(rune('A' + i)), Type: t.(row.Type)})
	}
	return fields
}

func spec(f serde.Format, types ...any) serde.Spec {
	return serde.Spec{Format: f, Topic: "t", Columns: columns(types...)}
}

func parseRow(s serde.Spec, text string) row.Row {
	return must(jsonrow.ParseValue(row.StructType(s.Columns...), []byte(text))).Items()
}

// encode returns the bytes for a row that is given as JSON.
func encode(c *serde.Codecs, s serde.Spec, text string) ([]byte, error) {
	data, null, err := must(c.NewEncoder(s)).Append(nil, parseRow(s, text))
	if null != (data == nil) && err == nil {
		err = fmt.Errorf("null is %v, but the bytes are %#v", null, data)
	}
	return data, err
}

// decodeWith prints what a decoder reads as JSON. The row starts out dirty.
func decodeWith(d serde.Decoder, s serde.Spec, data []byte) (string, error) {
	dst := make(row.Row, len(s.Columns))
	for i := range dst {
		dst[i] = row.NewString("stale")
	}
	null, err := d.Decode(dst, data)
	if err != nil {
		return "", err
	}
	text := string(jsonrow.AppendValue(nil, row.StructType(s.Columns...), row.NewStruct(dst)))
	if null {
		text = "null " + text
	}
	return text, nil
}

func decode(c *serde.Codecs, s serde.Spec, data []byte) (string, error) {
	return decodeWith(must(c.NewDecoder(s, nil)), s, data)
}

// check wants got, or with a want that begins "error: ", an error that holds the rest.
func check[T string | []byte](t *testing.T, name string, got T, err error, want string) {
	t.Helper()
	if message, ok := strings.CutPrefix(want, "error: "); ok && (err == nil || !strings.Contains(err.Error(), message)) || !ok && (err != nil || string(got) != want) {
		t.Errorf("%s:\n got %q, error %v\nwant %q", name, got, err, want)
	}
}

func TestBytesOfEachFormat(t *testing.T) {
	c, _ := newCodecs()
	with := func(s serde.Spec, change func(*serde.Spec)) serde.Spec { change(&s); return s }
	for _, tc := range []struct {
		spec       serde.Spec
		row, bytes string
	}{
		{spec(serde.Kafka, row.Int), `{"A":-2}`, "\xff\xff\xff\xfe"},
		{spec(serde.Kafka, row.BigInt), `{"A":258}`, "\x00\x00\x00\x00\x00\x00\x01\x02"},
		{spec(serde.Kafka, row.Double), `{"A":1.0}`, "\x3f\xf0\x00\x00\x00\x00\x00\x00"},
		{spec(serde.Kafka, row.String), `{"A":""}`, ""},
		{spec(serde.Kafka, row.Bytes), `{"A":"AP8="}`, "\x00\xff"},
		{spec(serde.JSON, row.String), `{"A":"a"}`, `"a"`},
		{with(spec(serde.JSON, row.Int), func(s *serde.Spec) { s.Wrapped = true }), `{"A":null}`, `{"A":null}`},
		{spec(serde.JSON, row.DecimalType(4, 2), row.Date), `{"A":1.50,"B":3}`, `{"A":1.50,"B":3}`},
		{spec(serde.Delimited, row.Int, row.Int, row.Boolean, row.Bytes), `{"A":-5,"B":-5,"C":null,"D":"AP8="}`, `"-5",-5,,AP8=`},
		{spec(serde.Delimited, row.String, row.String, row.String, row.String), `{"A":"a,b","B":"say \"x\"","C":"b ","D":"1\n2"}`, "\"a,b\",\"say \"\"x\"\"\",\"b \",\"1\n2\""},
		{with(spec(serde.Delimited, row.String, row.Double), func(s *serde.Spec) { s.Delimiter = '§' }), `{"A":"a,b","B":1.0E7}`, "a,b§1.0E7"},
		{spec(serde.Avro, row.Int), `{"A":3}`, "\x00\x00\x00\x00\x01\x06"},
		{spec(serde.ProtobufNoSR, row.Int), `{"A":3}`, "\x08\x03"},
		{spec(serde.ProtobufNoSR, row.Int), `{"A":0}`, ""},
	} {
		data, err := encode(c, tc.spec, tc.row)
		check(t, fmt.Sprint("write ", tc.spec), data, err, tc.bytes)
		got, err := decode(c, tc.spec, []byte(tc.bytes))
		check(t, fmt.Sprint("read ", tc.spec), got, err, tc.row)
	}
}

func TestEveryTypeSurvivesEveryStructuredFormat(t *testing.T) {
	const text = `{"A":true,"B":-1,"C":5000000000,"D":0.5,"E":"é\"","F":"AP8=","G":-12.50,"H":1000,"I":2,"J":3,"K":[1,2],"L":{"k":"v"},"M":{"A":1}}`
	for _, f := range []serde.Format{serde.JSON, serde.JSONSR, serde.Avro, serde.Protobuf, serde.ProtobufNoSR} {
		c, _ := newCodecs()
		s := spec(f, row.Boolean, row.Int, row.BigInt, row.Double, row.String, row.Bytes, row.DecimalType(4, 2), row.Timestamp, row.Date, row.Time,
			row.ArrayType(row.Int.Type()), row.MapType(row.String.Type(), row.String.Type()), row.StructType(columns(row.Int)...))
		data := must(encode(c, s, text))
		got, err := decode(c, s, data)
		check(t, string(f), got, err, text)

		converter := c.NewConverter(s, false)
		asJSON, err := converter.ToJSON(t.Context(), data)
		check(t, string(f)+" to JSON", asJSON, err, text)
		got, err = decode(c, s, must(converter.FromJSON(t.Context(), asJSON)))
		check(t, string(f)+" from JSON", got, err, text)

		if s.Wrapped = true; f.UsesRegistry() && !row.EqualFields(must(c.Infer(t.Context(), s)), s.Columns) {
			t.Errorf("%s infers %v", f, must(c.Infer(t.Context(), s)))
		}
	}
}

func TestNulls(t *testing.T) {
	c, _ := newCodecs()
	key := spec(serde.JSON, row.Int, row.Int)
	key.Key = true
	for _, s := range []serde.Spec{spec(serde.Kafka, row.Int), spec(serde.JSON, row.Int), spec(serde.Avro, row.Int), spec(serde.None), key} {
		if data, err := encode(c, s, `{}`); data != nil || err != nil {
			t.Errorf("%v writes %q, error %v", s, data, err)
		}
	}
	for _, data := range [][]byte{nil, []byte("null")} {
		got, err := decode(c, key, data)
		check(t, "a null datum", got, err, `null {"A":null,"B":null}`)
	}
	got, err := decode(c, spec(serde.None), []byte("ignored"))
	check(t, "NONE", got, err, `null {}`)
}

func TestDelimitedAsPeopleWriteIt(t *testing.T) {
	c, _ := newCodecs()
	for line, want := range map[string]string{
		"\uFEFF1,a,TRUE\r\n": `{"A":1,"B":"a","C":true}`,
		`"1" ,a"b,yes`:       `{"A":1,"B":"a\"b","C":false}`,
		`,"",`:               `{"A":null,"B":null,"C":null}`,
		"1,a":                `error: the line has 2 fields separated by ",", but there are 3 columns`,
		"1;a;true":           `error: try VALUE_DELIMITER=';'`,
		"1,a,true\n2,b,true": `error: field 3: there is a line break`,
		`1,"a,true`:          `error: field 2: the opening quote is never closed`,
		`1,"a"b,true`:        `error: text follows the closing quote`,
		"x,a,true":           `error: A: found "x", which cannot be read as INTEGER`,
	} {
		got, err := decode(c, spec(serde.Delimited, row.Int, row.String, row.Boolean), []byte(line))
		check(t, line, got, err, want)
	}
}

func TestUnusedColumnsAreCheckedButNotBuilt(t *testing.T) {
	c, _ := newCodecs()
	for _, f := range []serde.Format{serde.JSON, serde.Delimited, serde.Avro} {
		written := spec(f, row.String, row.Int)
		data, dst := must(encode(c, written, `{"A":"x","B":7}`)), make(row.Row, 3)
		if _, err := must(c.NewDecoder(written, []int{-1, 2})).Decode(dst, data); err != nil || !dst[0].IsNull() || !dst[1].IsNull() || dst[2].Int() != 7 {
			t.Errorf("%s gives %v, error %v", f, dst, err)
		}
		_, err := must(c.NewDecoder(spec(f, row.Int, row.Int), []int{-1, 2})).Decode(dst, data)
		check(t, string(f), "", err, "error: cannot be read as INTEGER")
	}
}

func TestCheck(t *testing.T) {
	c, _ := newCodecs()
	textMap := row.MapType(row.String.Type(), row.Int.Type())
	for want, s := range map[string]serde.Spec{
		"holds one column":        spec(serde.Kafka, row.Int, row.Int),
		"only INT, BIGINT":        spec(serde.Kafka, row.Boolean),
		"DELIMITED format cannot": spec(serde.Delimited, textMap),
		"holds no columns":        spec(serde.None, row.Int),
		"maps with STRING keys":   spec(serde.JSON, row.ArrayType(row.MapType(row.Int.Type(), row.Int.Type()))),
		"holds a MAP":             {Format: serde.JSON, Key: true, Columns: columns(row.ArrayType(textMap))},
		"has no schema ids":       {Format: serde.JSON, SchemaID: 1},
		"not a valid Avro name":   {Format: serde.Avro, Wrapped: true, Columns: []row.Field{{Name: "a b", Type: textMap}}},
		"unknown format":          {Format: "XML"},
	} {
		check(t, want, "", c.Check(s), "error: "+want)
	}
	check(t, "no registry", "", serde.New(nil, languages()...).Check(spec(serde.Avro, row.Int)), "error: needs a schema registry")
	if err := serde.New(nil).Check(spec(serde.ProtobufNoSR, row.Int)); !errors.Is(err, serde.ErrNoLanguage) || !strings.Contains(err.Error(), "registry/format/protobuf") {
		t.Errorf("a missing language gives %v", err)
	}
}

func TestNamesAndDelimiters(t *testing.T) {
	for source, want := range map[string]string{"MY_TABLE": "MyTableKey", "a-b": "ABKey", "1ST": "_1stKey"} {
		check(t, source, serde.AvroKeyName(source), nil, format.GeneratedNamespace+"."+want)
	}
	for text, want := range map[string]string{"TAB": "\t", "space": " ", "§": "§", " ": "error: 'SPACE'", "ab": "error: one character", `"`: "error: double quote"} {
		delimiter, err := serde.ParseDelimiter(text)
		check(t, text, string(delimiter), err, want)
	}
}

func TestErrorsSayWhatTheBytesLookLike(t *testing.T) {
	c, _ := newCodecs()
	for _, tc := range []struct {
		format     serde.Format
		data, want string
	}{
		{serde.Avro, `{"A":1}`, "look like JSON text: try VALUE_FORMAT='JSON'"},
		{serde.Avro, "\x02\x06\x02\x01\x00", "Avro written without the registry"},
		{serde.Avro, "\x00\x00\x00\x00\x09\x02", "schema 9 was not found"},
		{serde.Protobuf, "\x08\x03", "PROTOBUF_NOSR"},
		{serde.JSON, "\x00\x00\x00\x00\x07\x02\x06", "the id of schema 7: try VALUE_FORMAT='AVRO'"},
		{serde.JSON, "\x00\x00\x00\x00\x07\x02\x06\x00", "'PROTOBUF', or 'KAFKA' if they are the BIGINT 117573120"},
		{serde.JSON, "\x00\x00\x00\x00\x07{\"A\":1}", "try VALUE_FORMAT='JSON_SR'"},
		{serde.JSON, "\x00\x00\x00\x2a", "the binary INTEGER 42: try VALUE_FORMAT='KAFKA'"},
		{serde.JSON, "\x00\x00\x00\x00\x00\x00\x00\x2a", "the binary BIGINT 42"},
		{serde.JSON, "a,b", `the text "a,b"`},
		{serde.JSON, "", "not the same as null"},
		{serde.Kafka, "12", `an INTEGER is 4 bytes, but there are 2; the bytes look like the text "12"`},
	} {
		_, err := decode(c, spec(tc.format, row.Int), []byte(tc.data))
		check(t, tc.data, "", err, "error: "+tc.want)
	}
}

func TestGuess(t *testing.T) {
	c, _ := newCodecs()
	for data, want := range map[string]string{
		string(must(encode(c, spec(serde.Avro, row.Int, row.String), `{"A":1}`))): `AVRO {"A":1,"B":null} {"A":1,"B":null}`,
		`{ "a": 1.50 }`:                    `JSON {"a":1.50} {"a":1.50}`,
		"four":                             `KAFKA_STRING four "four"`,
		"\x00\x00\x00\x2a":                 `KAFKA_INT 42 42`,
		"\x00\x00\x00\x00\x01\x00\x00\x01": `KAFKA_BIGINT 16777217 16777217`,
		"\x3f\xf8\x00\x00\x00\x00\x00\x00": `KAFKA_DOUBLE 1.5 1.5`,
		"\xff\x00":                         ` 0xff00 "0xff00"`,
	} {
		g := c.Guess(t.Context(), []byte(data))
		check(t, data, g.Format+" "+g.Text+" "+string(g.JSON), nil, want)
	}
}

func TestConverterOfPlainFormats(t *testing.T) {
	c, _ := newCodecs()
	for _, tc := range []struct {
		spec        serde.Spec
		text, bytes string
	}{
		{spec(serde.Kafka), `"k"`, "k"},
		{spec(serde.Kafka, row.Bytes), `"AQ=="`, "AQ=="},
		{spec(serde.Kafka, row.Int), `1`, "\x00\x00\x00\x01"},
		{spec(serde.Delimited, row.Int, row.Int), `"1,2"`, "1,2"},
		{spec(serde.JSON, row.Int), `{"x":1.50}`, `{"x":1.50}`},
	} {
		converter := c.NewConverter(tc.spec, false)
		data, err := converter.FromJSON(t.Context(), []byte(tc.text))
		check(t, tc.text, data, err, tc.bytes)
		text, err := converter.ToJSON(t.Context(), data)
		check(t, tc.text, text, err, tc.text)
	}
}
