package protobuf

import (
	"cmp"
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// layout is how a message lies on the wire. It is immutable once built.
type layout struct {
	name     string
	fields   []*wireField // as declared
	oneofs   []string
	low      []*wireField // by number, for the small numbers that most fields have
	high     map[protowire.Number]*wireField
	required []*wireField
	// natural binds each field to a value of its own type, for work that has no columns.
	natural *binding
}

const lowNumbers = 256

type wireField struct {
	name     string
	number   protowire.Number
	index    int // in layout.fields
	oneof    int // in layout.oneofs, or -1
	kind     protoreflect.Kind
	wire     protowire.Type // of one value
	required bool
	repeated bool
	isMap    bool // repeated, and message has a key and then a value
	packed   bool
	implicit bool // absence reads as zero, so a primitive's zero is not written

	// One of these is set. A message that stands for a SQL scalar has a scalar.
	scalar  *scalar
	message *layout
}

func (l *layout) field(number protowire.Number) *wireField {
	if int(number) < len(l.low) {
		return l.low[number]
	}
	return l.high[number]
}

// layoutOf returns the layout of m, with those of all the messages that it can hold.
func (s *schema) layoutOf(m *message) (*layout, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.layouts == nil {
		s.layouts = layouts{}
	}
	l, err := s.layouts.build(m)
	if err != nil {
		s.layouts = nil // some are half built
	}
	return l, err
}

type layouts map[*message]*layout

func (built layouts) build(m *message) (*layout, error) {
	if l := built[m]; l != nil {
		return l, nil
	}
	l := &layout{name: m.fullName}
	l.natural = &binding{layout: l}
	built[m] = l
	plain := m.fields
	if key, value, ok := m.entry(); ok {
		plain = []*field{key, value}
	}
	for _, f := range plain {
		if err := built.addField(l, m, f, -1); err != nil {
			return nil, err
		}
	}
	for i, o := range m.oneofs {
		l.oneofs = append(l.oneofs, o.name)
		for _, f := range o.fields {
			if err := built.addField(l, m, f, i); err != nil {
				return nil, err
			}
		}
	}
	l.bindNaturally()
	return l, nil
}

func (built layouts) addField(l *layout, m *message, f *field, oneof int) (err error) {
	number := protowire.Number(f.number)
	if !number.IsValid() || l.field(number) != nil {
		return fmt.Errorf("field %s of message %s has the number %d, which is out of range or taken", f.name, m.fullName, f.number)
	}
	kind := f.typ.kind
	if f.mapKey != "" {
		f, kind = spelledOut(f, m), protoreflect.MessageKind
	} else if kind == protoreflect.MessageKind && !m.isMapEntry() && !f.typ.message.isMapEntry() && m.file.feature(f, "message_encoding") == "DELIMITED" {
		kind = protoreflect.GroupKind
	}
	w := &wireField{
		name: f.name, number: number, index: len(l.fields), oneof: oneof,
		kind: kind, wire: wireType(kind), repeated: f.label == "repeated",
		required: f.label == "required" || m.file.feature(f, "field_presence") == "LEGACY_REQUIRED",
	}
	w.packed = w.repeated && isNumeric(w.kind) && m.file.packs(f)
	w.implicit = !w.repeated && oneof < 0 && (m.isMapEntry() || f.typ.message == nil && m.file.omitsZero(f))
	if held := f.typ.message; held == nil {
		w.scalar = primitive(f.typ, m.file.syntax == "proto3")
	} else if w.message, err = built.build(held); err != nil {
		return err
	} else if w.scalar = wellKnown(w, f); w.scalar != nil {
		w.message = nil
	} else {
		w.isMap = w.repeated && holdsEntry(held)
	}

	l.fields = append(l.fields, w)
	if w.required {
		l.required = append(l.required, w)
	}
	if number >= lowNumbers {
		if l.high == nil {
			l.high = map[protowire.Number]*wireField{}
		}
		l.high[number] = w
		return nil
	}
	for len(l.low) <= int(number) {
		l.low = append(l.low, nil)
	}
	l.low[number] = w
	return nil
}

// holdsEntry reports whether m is a map's entry. Kafka Connect, and so ksqlDB, declares
// one without the map_entry option, and may wrap its key.
func holdsEntry(m *message) bool {
	key, _, ok := m.entry()
	return ok && strings.HasSuffix(m.name, "Entry") && key.label != "repeated" && key.mapKey == "" &&
		(key.typ.message == nil || key.typ.kind == protoreflect.MessageKind && isWrapper(key.typ.message))
}

// spelledOut returns a map field as the repeated entry that it is on the wire.
func spelledOut(f *field, in *message) *field {
	key, value, _ := f.mapTypes()
	entry := &message{
		name: "Entry", fullName: in.fullName + "." + upperCamel(f.name) + "Entry", file: in.file,
		options: []option{{"map_entry", optionValue{text: "true"}}},
		fields:  []*field{{name: "key", number: 1, typ: key}, {name: "value", number: 2, typ: value}},
	}
	return &field{label: "repeated", name: f.name, number: f.number, typ: typeRef{kind: protoreflect.MessageKind, message: entry}}
}

// feature returns an edition's setting for a field: its own, or else the file's.
func (file *file) feature(f *field, name string) string {
	if file.edition == "" {
		return ""
	}
	in := func(options []option) string {
		return findOption(findOption(folded(options), "features").members, name).text
	}
	return cmp.Or(in(f.options), in(file.options))
}

func (file *file) packs(f *field) bool {
	if file.edition != "" {
		return file.feature(f, "repeated_field_encoding") != "EXPANDED"
	}
	packed := findOption(f.options, "packed").text
	return packed == "true" || packed == "" && file.syntax == "proto3"
}

func (file *file) omitsZero(f *field) bool {
	return file.syntax == "proto3" && f.label == "" || file.feature(f, "field_presence") == "IMPLICIT"
}

func wireType(k protoreflect.Kind) protowire.Type {
	switch k {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return protowire.Fixed32Type
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return protowire.Fixed64Type
	}
	return protowire.VarintType
}

// property is a field of a message as Kafka Connect sees it: a plain field, or a
// oneof as a struct of its members.
type property struct {
	name    string
	field   *wireField
	members []property
}

// properties lists the oneofs, each with its position after its name, then the plain fields.
func (l *layout) properties() []property {
	list := make([]property, len(l.oneofs))
	for i, name := range l.oneofs {
		list[i].name = fmt.Sprintf("%s_%d", name, i)
	}
	for _, f := range l.fields {
		if p := (property{name: f.name, field: f}); f.oneof < 0 {
			list = append(list, p)
		} else {
			list[f.oneof].members = append(list[f.oneof].members, p)
		}
	}
	return list
}
