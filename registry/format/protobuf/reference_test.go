package protobuf

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// reference returns a schema, with its message for Go's own Protobuf library.
func reference(t testing.TB, text string) (*schema, protoreflect.MessageDescriptor) {
	t.Helper()
	s := mustParse(t, text)
	file, err := protodesc.NewFile(descriptorOf(t, s), nil)
	if err != nil {
		t.Fatal(err)
	}
	return s, file.Messages().Get(0)
}

func randomMessage(random *rand.Rand, d protoreflect.MessageDescriptor) *dynamicpb.Message {
	m := dynamicpb.NewMessage(d)
	for i := range d.Fields().Len() {
		switch fd := d.Fields().Get(i); {
		case random.IntN(3) == 0:
		case fd.IsMap():
			for range random.IntN(4) {
				m.Mutable(fd).Map().Set(randomValue(random, fd.MapKey()).MapKey(), randomValue(random, fd.MapValue()))
			}
		case fd.IsList():
			for range random.IntN(40) {
				m.Mutable(fd).List().Append(randomValue(random, fd))
			}
		default:
			m.Set(fd, randomValue(random, fd))
		}
	}
	return m
}

func randomValue(random *rand.Rand, fd protoreflect.FieldDescriptor) protoreflect.Value {
	n := int64(random.Uint64()) >> random.IntN(65) // of every size, and often 0 or -1
	text := strings.Repeat("é", random.IntN(3)*random.IntN(50))
	switch fd.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return protoreflect.ValueOfMessage(randomMessage(random, fd.Message()))
	case protoreflect.EnumKind:
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(n % 2))
	}
	return protoreflect.ValueOf(map[protoreflect.Kind]any{
		protoreflect.Int32Kind: int32(n), protoreflect.Sint32Kind: int32(n), protoreflect.Sfixed32Kind: int32(n),
		protoreflect.Uint32Kind: uint32(n), protoreflect.Fixed32Kind: uint32(n),
		protoreflect.Int64Kind: n, protoreflect.Sint64Kind: n, protoreflect.Sfixed64Kind: n,
		protoreflect.Uint64Kind: uint64(n), protoreflect.Fixed64Kind: uint64(n),
		protoreflect.FloatKind: float32(n) / 3, protoreflect.DoubleKind: float64(n) / math.Pi,
		protoreflect.BoolKind: n > 0, protoreflect.StringKind: text, protoreflect.BytesKind: []byte(text),
	}[fd.Kind()])
}

// agree checks that a body means to our codecs what it means to the library.
func agree(t *testing.T, s *schema, shape format.Shape, body []byte, want *dynamicpb.Message) {
	t.Helper()
	payload := append([]byte{0}, body...)
	values, err := readRow(s, shape, payload)
	if err != nil {
		t.Fatal(err)
	}
	written, err := writeRow(s, shape, values)
	if err != nil {
		t.Fatal(err)
	}
	got := dynamicpb.NewMessage(want.Descriptor())
	if err := proto.Unmarshal(written[1:], got); err != nil || !proto.Equal(got, want) {
		t.Fatalf("through a row: got %v, %v\nwant %v", got, err, want)
	}
	// The library's JSON reader shows that values were understood, not only carried.
	text, err := s.ToJSON(nil, payload, format.JSONOptions{})
	if err != nil || !json.Valid(text) {
		t.Fatalf("got %s, %v", text, err)
	}
	if strings.Contains(string(text), "UNKNOWN_ENUM_VALUE") {
		return
	}
	if err := protojson.Unmarshal(text, got); err != nil || !proto.Equal(got, want) {
		t.Fatalf("through JSON: got %s, %v\nwant %v", text, err, want)
	}
}

func TestAgreesWithDynamicpb(t *testing.T) {
	agreeOnRandomMessages(t, readFile(t, "everything.proto"))
}

func TestEditionFeaturesAgreeWithDynamicpb(t *testing.T) {
	agreeOnRandomMessages(t, `edition = "2023"; option features.message_encoding = DELIMITED;
		message A {
			B one = 1; repeated B many = 2; map<string, B> by_name = 3; B sized = 4 [features.message_encoding = LENGTH_PREFIXED];
			repeated int32 apart = 5 [features.repeated_field_encoding = EXPANDED]; int32 plain = 6 [features.field_presence = IMPLICIT];
		}
		message B { int32 n = 1; }`)
	s := mustParse(t, `edition = "2023"; message A { int32 n = 1 [features.field_presence = LEGACY_REQUIRED]; }`)
	wantError(t, s.CheckPayload([]byte{0}), "lacks its required field n")
}

func agreeOnRandomMessages(t *testing.T, text string) {
	s, d := reference(t, text)
	shape, random := inferredShape(t, s), rand.New(rand.NewPCG(1, 2))
	for range 300 {
		// Two messages in a row are one: fields repeat, merge and displace each other.
		var body []byte
		for range 1 + random.IntN(2) {
			body, _ = proto.MarshalOptions{}.MarshalAppend(body, randomMessage(random, d))
		}
		want := dynamicpb.NewMessage(d)
		if err := proto.Unmarshal(body, want); err != nil {
			t.Fatal(err)
		}
		agree(t, s, shape, body, want)

		text, _ := protojson.Marshal(want)
		payload, err := s.FromJSON(nil, text, format.JSONOptions{NoIndexes: true})
		got := dynamicpb.NewMessage(d)
		if err != nil || proto.Unmarshal(payload, got) != nil || !proto.Equal(got, want) {
			t.Fatalf("FromJSON(%s): got %v, %v", text, got, err)
		}
		if len(payload) != proto.Size(want) && !strings.Contains(string(text), `"by`) { // entries may leave zeros out
			t.Fatalf("FromJSON(%s) has %d bytes, the library %d", text, len(payload), proto.Size(want))
		}
	}
}

func FuzzPayload(f *testing.F) {
	s, d := reference(f, readFile(f, "everything.proto"))
	shape, random := inferredShape(f, s), rand.New(rand.NewPCG(3, 4))
	for range 5 {
		body, _ := proto.Marshal(randomMessage(random, d))
		f.Add(body)
	}
	wellKnown := generated(f, everyType())
	f.Add(fromHex(f, "3a08 0a020080 1003 1802  4206 0802 10c0843d  4a07 08b20f 1002 1802  5206 0801 1002 1803"))
	f.Fuzz(func(t *testing.T, body []byte) {
		payload := append([]byte{0}, body...)
		_, _ = wellKnown.ToJSON(nil, payload, format.JSONOptions{})
		_, _ = readRow(wellKnown, everyType(), payload)
		_ = s.CheckPayload(body)
		// We refuse a wrong wire type, which the library skips; it refuses faults in values that later ones replace.
		want := dynamicpb.NewMessage(d)
		if s.CheckPayload(payload) == nil && (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(body, want) == nil {
			agree(t, s, shape, body, want)
		}
	})
}

func FuzzFromJSON(f *testing.F) {
	schemas := []*schema{mustParse(f, readFile(f, "everything.proto")), generated(f, everyType())}
	f.Add(`{"i32":1,"u64":"2","parts":[{"sizes":[1.5]}],"by_number":{"1":2},"choice_0":{"word":"a"},"suit":"HEARTS"}`, true)
	f.Add(`{"N":1.5,"TS":-5,"DT":3,"TM":4,"M":{"a":["b"]},"Y":"AA=="}`, false)
	f.Add("{\"M\":{\"\xed\":[]}}", true)
	f.Fuzz(func(t *testing.T, text string, asConnect bool) {
		for _, s := range schemas {
			if payload, err := s.FromJSON(nil, []byte(text), format.JSONOptions{AsConnect: asConnect}); err == nil {
				if err := s.CheckPayload(payload); err != nil {
					t.Fatalf("%s gives %x: %v", text, payload, err)
				}
			}
		}
	})
}

func BenchmarkCodec(b *testing.B) {
	s, d := reference(b, proto3+`message Order { int64 id = 1; int32 customer = 2; string item = 3; double price = 4; int32 count = 5; string note = 6; bool gift = 7; }`)
	shape := inferredShape(b, s)
	values := rowOf(b, shape, `{"id":123456789,"customer":4711,"item":"green kettle","price":19.99,"count":2,"note":"leave at the door","gift":true}`)
	r, _ := s.NewReader(shape, allSlots(shape))
	w, _ := s.NewWriter(shape)
	payload, _ := w.Append(nil, values)
	m, read, out := dynamicpb.NewMessage(d), make(row.Row, len(values)), make([]byte, 0, 100)
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"read", func() error { _, err := r.Read(read, payload); return err }},
		{"read/dynamicpb", func() error { return proto.Unmarshal(payload[1:], m) }},
		{"write", func() error { _, err := w.Append(out, values); return err }},
		{"write/dynamicpb", func() error { _, err := proto.MarshalOptions{}.MarshalAppend(out, m); return err }},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := c.run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
