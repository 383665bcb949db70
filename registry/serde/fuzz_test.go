package serde_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// FuzzDecode gives any bytes to the built-in formats. A row that is read must survive
// being written and read again, and only valid JSON may be read as JSON.
func FuzzDecode(f *testing.F) {
	nested := row.ArrayType(row.MapType(row.String.Type(), row.StructType(columns(row.Int, row.String)...)))
	specs := []serde.Spec{
		spec(serde.Kafka, row.String), spec(serde.Kafka, row.Double), spec(serde.JSON, row.String), spec(serde.JSON, nested),
		spec(serde.JSON, row.BigInt, row.String, row.DecimalType(20, 3), row.Double, row.Bytes, row.Time, nested),
		spec(serde.Delimited, row.String), spec(serde.Delimited, row.String, row.Int, row.DecimalType(5, 2), row.Double, row.Bytes),
	}
	seeds := []string{
		`{"a":1e3,"B":[1,{"x":"\n"}],"c":"1.5","d":-0.0,"e":"AP8=","f":5,"g":[{"k":{"a":1,"b":null}}]}`,
		`[{"k":{"a":"2"}},null]`, `"a""b",-1,1.5,1e9,AP8=`, "\x00\x00\x00\x00\x01\x02", "12345678",
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	c := serde.New(nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		if g := c.Guess(t.Context(), data); !json.Valid(g.JSON) {
			t.Fatalf("the guess is %s", g.JSON)
		}
		for _, s := range specs {
			first, err := decode(c, s, data)
			used := must(c.NewDecoder(s, nil))
			_, _ = decodeWith(used, s, []byte(seeds[0]))
			if again, _ := decodeWith(used, s, data); again != first {
				t.Fatalf("%v reads %s, but after another record %s", s, first, again)
			}
			unbuilt := make([]int, len(s.Columns))
			for i := range unbuilt {
				unbuilt[i] = -1
			}
			if _, checkErr := must(c.NewDecoder(s, unbuilt)).Decode(nil, data); (checkErr == nil) != (err == nil) {
				t.Fatalf("%v: building gives %v, but checking %v", s, err, checkErr)
			}
			if err != nil || first[0] == 'n' {
				continue
			}
			if s.Format == serde.JSON && !json.Valid(bytes.TrimRight(bytes.TrimPrefix(data, []byte("\uFEFF")), "\x00 \t\r\n")) {
				t.Fatalf("%v reads invalid JSON as %s", s, first)
			}
			written := must(encode(c, s, first))
			if second, err := decode(c, s, written); written != nil && (err != nil || second != first) {
				t.Fatalf("%v reads %s, writes %q, and reads %s: %v", s, first, written, second, err)
			}
		}
	})
}
