package jsonrow

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

var (
	integer = row.Int.Type()
	text    = row.String.Type()
)

func TestParseValue(t *testing.T) {
	pair := row.StructType(row.Field{Name: "ID", Type: integer}, row.Field{Name: "id", Type: integer})
	for _, c := range []struct {
		t        row.Type
		in, want string // want is JSON, or after "error: " a part of the message
	}{
		{integer, `-12.9`, `-12`},
		{integer, `1e3`, `1000`},
		{integer, `1e-9999`, `0`},
		{integer, `"+12"`, `12`},
		{integer, `"1.5"`, `error: found "1.5", which cannot be read as INTEGER`},
		{integer, `2147483648`, `error: out of range`},
		{integer, `true`, `error: found true`},
		{row.BigInt.Type(), `-9223372036854775808`, `-9223372036854775808`},
		{row.BigInt.Type(), `9223372036854775808`, `error: out of range`},
		{row.BigInt.Type(), `1e9999`, `error: out of range`},
		{row.Double.Type(), `10`, `10.0`},
		{row.Double.Type(), `1e7`, `1.0E7`},
		{row.Double.Type(), `"NaN"`, `"NaN"`},
		{row.Boolean.Type(), `"true"`, `error: cannot be read as BOOLEAN`},
		{row.DecimalType(4, 2), `-1.5`, `-1.50`},
		{row.DecimalType(4, 2), `"1.500"`, `1.50`},
		{row.DecimalType(2, 2), `0.05`, `0.05`},
		{row.DecimalType(4, 2), `1.505`, `error: more digits`},
		{row.DecimalType(4, 2), `100`, `error: more digits`},
		{row.DecimalType(4, 2), `"1.2.3"`, `error: cannot be read as DECIMAL(4, 2)`},
		{row.DecimalType(30, 10), `12345678901234567890.5`, `12345678901234567890.5000000000`},
		{row.Timestamp.Type(), `"1000"`, `1000`},
		{row.Timestamp.Type(), `"2024-01-02T03:04:05"`, `error: use PARSE_TIMESTAMP`},
		{row.Time.Type(), `86400000`, `error: out of range for TIME`},
		{row.Bytes.Type(), `"AP8"`, `"AP8="`},
		{row.Bytes.Type(), `"a b"`, `error: not base64`},
		{text, `"a\u00e9\ud83c\udf0a\b\u001f\/"`, `"aé🌊\b\u001F/"`},
		{text, "\"a\xffb\"", "\"a\uFFFDb\""},
		{text, `1.50`, `"1.50"`},
		{text, `1e3`, `"1E+3"`},
		{text, `[1, "a", [null], {"b" : ["c", 2]}]`, `"[1, a, [null], {\"b\":[\"c\",2]}]"`},
		{row.ArrayType(integer), `[ 1 , null ]`, `[1,null]`},
		{row.ArrayType(row.ArrayType(integer)), `[[1],[2,"x"]]`, `error: [1][1]: found "x"`},
		{row.MapType(text, integer), `{"b":1,"a\n":2,"b":3}`, `{"b":3,"a\n":2}`},
		{row.MapType(text, integer), `[]`, `error: found an array`},
		{pair, `{"id":1}`, `{"ID":1,"id":1}`},
		{pair, `{"ID":1,"Id":"x","other":[{}]}`, `{"ID":1,"id":null}`},
		{pair, "\uFEFF {\"Id\":1}\r\n\x00", `{"ID":1,"id":null}`},
		{pair, `{"id":1}{"id":2}`, `error: not valid JSON at byte 9`},
		{pair, `{"other":tru}`, `error: not valid JSON`},
		{pair, ``, `error: empty`},
		{text, strings.Repeat("[", 1_000_000), `error: not valid JSON`},
	} {
		v, err := ParseValue(c.t, []byte(c.in))
		if message, ok := strings.CutPrefix(c.want, "error: "); ok {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%.40s as %s: error %v, want %q", c.in, c.t, err, message)
			}
		} else if got := string(AppendValue(nil, c.t, v)); err != nil || got != c.want {
			t.Errorf("%s as %s: got %s, error %v; want %s", c.in, c.t, got, err, c.want)
		}
	}
}

func TestRecordsMayChangeTheirKeys(t *testing.T) {
	shape := format.Shape{Wrapped: true, Columns: []row.Field{{Name: "A", Type: integer}, {Name: "B", Type: text}}}
	reader, writer, dst := NewReader(shape, []int{0, 1}), NewWriter(shape), make(row.Row, 2)
	for _, c := range [][2]string{
		{`{"a":1,"b":"x"}`, `{"A":1,"B":"x"}`},
		{`{"b":"y","a":2}`, `{"A":2,"B":"y"}`},
		{`{"b":["z"],"a":null}`, `{"A":null,"B":"[z]"}`},
		{`{"b": "y","a":3}`, `{"A":3,"B":"y"}`},
		{`{"b": "y","a":3,"a":4}`, `{"A":4,"B":"y"}`},
		{`{"b": "y","a":3,"a":04}`, ""},
		{`{"c":3}`, `{"A":null,"B":null}`},
		{`{"c":3}}`, ""},
		{`{}`, `{"A":null,"B":null}`},
		{`{"` + strings.Repeat("k", maxFrameBytes) + `":0,"a":5}`, `{"A":5,"B":null}`},
	} {
		for range 2 { // the second time, it fits the frame of the first
			var got []byte
			if _, err := reader.Read(dst, []byte(c[0])); err == nil {
				got, _ = writer.Append(nil, dst)
			}
			if string(got) != c[1] {
				t.Errorf("%.40s gives %s, want %s", c[0], got, c[1])
			}
		}
	}
}

func TestALargeMapKeepsTheLastOfEqualKeys(t *testing.T) {
	var members []string
	for i := range 100 {
		members = append(members, `"`+strings.Repeat("k", i%50)+`":`+string(rune('0'+i/50)))
	}
	v, err := ParseValue(row.MapType(text, integer), []byte("{"+strings.Join(members, ",")+"}"))
	if items := v.Items(); err != nil || len(items) != 100 || items[1].Int() != 1 || items[99].Int() != 1 {
		t.Errorf("got %d keys and values, error %v", len(items), err)
	}
}

func TestMapKeysOfAnyTypeAreWrittenAsStrings(t *testing.T) {
	got := AppendValue(nil, row.MapType(integer, text), row.NewMap([]row.Value{row.NewInt(1), {}}))
	if !json.Valid(got) || string(got) != `{"1":null}` {
		t.Errorf("got %s", got)
	}
}
