package batch

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func init() { testenv.SeedRapid() }

// Whatever Read accepts, kmsg, which kfake uses, must read the same way.
func TestReadAgreesWithKmsg(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOfN(rapid.Byte(), 0, 200))
		sent := Record{TimestampDelta: rapid.Int64().Draw(t, "time"), OffsetDelta: rapid.Int32().Draw(t, "offset"), Key: data.Draw(t, "key"), Value: data.Draw(t, "value")}
		encoded := sent.Append(nil)
		damaged := rapid.Bool().Draw(t, "damaged")
		if damaged {
			encoded[rapid.IntRange(0, len(encoded)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		}
		var got Record
		if _, err := got.Read(encoded); err != nil {
			if !damaged {
				t.Fatal(err)
			}
			return
		}
		var want kmsg.Record
		same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
		if err := want.ReadFrom(encoded); err != nil || want.TimestampDelta64 != got.TimestampDelta || want.OffsetDelta != got.OffsetDelta || !same(want.Key, got.Key) || !same(want.Value, got.Value) {
			t.Fatalf("read %+v, but kmsg reads %+v, %v", got, want, err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	encoded := (&Record{OffsetDelta: 5000, Key: make([]byte, 8), Value: make([]byte, 100)}).Append(nil)
	var r Record
	for b.Loop() {
		r.Read(encoded)
	}
}
