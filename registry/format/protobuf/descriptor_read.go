package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// fromDescriptor returns the file that a descriptor stands for. Custom options
// that are still unknown fields in it are left out.
func fromDescriptor(d *descriptorpb.FileDescriptorProto) *file {
	f := &file{pkg: d.GetPackage(), syntax: d.GetSyntax(), options: descriptorOptions(d.Options)}
	if f.syntax == "editions" {
		f.syntax, f.edition = "", strings.TrimPrefix(d.GetEdition().String(), "EDITION_")
	}
	for _, path := range d.Dependency {
		f.imports = append(f.imports, importDecl{path: path})
	}
	for modifier, places := range map[string][]int32{"public": d.PublicDependency, "weak": d.WeakDependency} {
		for _, i := range places {
			if 0 <= i && int(i) < len(f.imports) {
				f.imports[i].modifier = max(f.imports[i].modifier, modifier)
			}
		}
	}
	r := descriptorReader{labelled: f.syntax != "proto3" && f.edition == ""}
	f.declarations = r.declarations(d.MessageType, d.EnumType, d.Extension, nil)
	for _, s := range d.Service {
		out := &service{name: s.GetName(), options: descriptorOptions(s.Options)}
		for _, m := range s.Method {
			out.methods = append(out.methods, &method{
				name: m.GetName(), options: descriptorOptions(m.Options),
				in: typeRef{name: m.GetInputType()}, streamIn: m.GetClientStreaming(),
				out: typeRef{name: m.GetOutputType()}, streamOut: m.GetServerStreaming(),
			})
		}
		f.services = append(f.services, out)
	}
	return f
}

type descriptorReader struct {
	labelled bool // proto2, where every plain field has a label
}

// declarations converts what a scope declares. A group's body, which a descriptor
// lists among the messages, moves to its field: one of fields, or an extension.
func (r descriptorReader) declarations(messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto,
	extensions []*descriptorpb.FieldDescriptorProto, fields []*field,
) declarations {
	var out declarations
	for _, e := range extensions {
		f := r.field(e)
		fields = append(fields, f)
		out.extends = append(out.extends, &extend{target: typeRef{name: e.GetExtendee()}, fields: []*field{f}})
	}
	out.extends = mergeExtends(out.extends)
	groups := map[string]*field{}
	for _, f := range fields {
		if f.typ.kind == protoreflect.GroupKind && r.labelled {
			groups[f.typ.name[strings.LastIndexByte(f.typ.name, '.')+1:]] = f
		}
	}
	for _, d := range messages {
		if m := r.message(d); groups[m.name] != nil {
			groups[m.name].group = m
		} else {
			out.messages = append(out.messages, m)
		}
	}
	for _, e := range enums {
		out.enums = append(out.enums, descriptorEnum(e))
	}
	return out
}

func (r descriptorReader) message(d *descriptorpb.DescriptorProto) *message {
	m := &message{name: d.GetName(), options: descriptorOptions(d.Options)}
	for _, o := range d.OneofDecl {
		m.oneofs = append(m.oneofs, &oneof{name: o.GetName(), options: descriptorOptions(o.Options)})
	}
	for _, fd := range d.Field {
		f, i := r.field(fd), int(fd.GetOneofIndex())
		if fd.OneofIndex == nil || fd.GetProto3Optional() || i < 0 || i >= len(m.oneofs) {
			m.fields = append(m.fields, f)
			continue
		}
		f.label = ""
		m.oneofs[i].fields = append(m.oneofs[i].fields, f)
	}
	// A descriptor makes up a oneof for each optional field of proto3.
	m.oneofs = slices.DeleteFunc(m.oneofs, func(o *oneof) bool { return len(o.fields) == 0 })
	for _, s := range d.ReservedRange {
		m.reserved = append(m.reserved, []span{{from: s.GetStart(), to: s.GetEnd() - 1}})
	}
	m.reserved = append(m.reserved, reservedNames(d.ReservedName)...)
	for _, s := range d.ExtensionRange {
		m.extensions = append(m.extensions, extensionRanges{[]span{{from: s.GetStart(), to: s.GetEnd() - 1}}, descriptorOptions(s.Options)})
	}
	m.declarations = r.declarations(d.NestedType, d.EnumType, d.Extension, m.allFields())
	return m
}

func (r descriptorReader) field(d *descriptorpb.FieldDescriptorProto) *field {
	kind := protoreflect.Kind(d.GetType())
	f := &field{
		name: d.GetName(), number: d.GetNumber(), options: descriptorOptions(d.Options),
		typ: typeRef{name: cmp.Or(d.GetTypeName(), kind.String()), kind: kind},
	}
	if d.GetLabel() != descriptorpb.FieldDescriptorProto_LABEL_OPTIONAL || r.labelled || d.GetProto3Optional() {
		f.label = protoreflect.Cardinality(d.GetLabel()).String()
	}
	if d.DefaultValue != nil {
		value := optionValue{text: d.GetDefaultValue()}
		switch kind {
		case protoreflect.StringKind:
			value.shape = stringShape
		case protoreflect.BytesKind: // kept escaped
			value.text = `"` + value.text + `"`
		}
		f.options = append(f.options, option{"default", value})
	}
	if d.JsonName != nil && d.GetJsonName() != defaultJSONName(f.name) {
		f.options = append(f.options, option{"json_name", optionValue{shape: stringShape, text: d.GetJsonName()}})
	}
	return f
}

// defaultJSONName drops each underscore and capitalizes the letter after it.
func defaultJSONName(name string) string {
	first, rest, _ := strings.Cut(name, "_")
	return first + upperCamel(rest)
}

func upperCamel(name string) string {
	var out strings.Builder
	for word := range strings.SplitSeq(name, "_") {
		if word != "" {
			out.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return out.String()
}

func descriptorEnum(d *descriptorpb.EnumDescriptorProto) *enum {
	e := &enum{name: d.GetName(), options: descriptorOptions(d.Options)}
	for _, v := range d.Value {
		e.values = append(e.values, enumValue{v.GetName(), v.GetNumber(), descriptorOptions(v.Options)})
	}
	for _, s := range d.ReservedRange { // unlike a message's, these include their end
		e.reserved = append(e.reserved, []span{{from: s.GetStart(), to: s.GetEnd()}})
	}
	e.reserved = append(e.reserved, reservedNames(d.ReservedName)...)
	return e
}

func reservedNames(names []string) [][]span {
	statements := make([][]span, len(names))
	for i, name := range names {
		statements[i] = []span{{name: name}}
	}
	return statements
}

// descriptorOptions lists an options message. A repeated option is given once for each value.
func descriptorOptions(m proto.Message) []option {
	var options []option
	for _, member := range setFields(m.ProtoReflect(), "(%s)") {
		if member.name == "uninterpreted_option" {
			continue
		}
		for _, value := range member.value.elements() {
			options = append(options, option{member.name, value})
		}
	}
	return options
}

// setFields lists the fields of m that are set, by number.
func setFields(m protoreflect.Message, extensionFormat string) []option {
	var fields []protoreflect.FieldDescriptor
	for fd := range m.Range {
		fields = append(fields, fd)
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.Number(), b.Number()) })
	members := make([]option, len(fields))
	for i, fd := range fields {
		members[i] = option{fd.TextName(), fieldValue(fd, m.Get(fd))}
		if fd.IsExtension() {
			members[i].name = fmt.Sprintf(extensionFormat, fd.FullName())
		}
	}
	return members
}

func fieldValue(fd protoreflect.FieldDescriptor, v protoreflect.Value) optionValue {
	list := optionValue{shape: listShape}
	switch {
	case fd.IsList():
		for i := range v.List().Len() {
			list.items = append(list.items, singleValue(fd, v.List().Get(i)))
		}
	case fd.IsMap():
		for key, value := range v.Map().Range {
			list.items = append(list.items, entryValue(singleValue(fd.MapKey(), key.Value()), singleValue(fd.MapValue(), value)))
		}
		slices.SortFunc(list.items, func(a, b optionValue) int {
			return cmp.Compare(a.members[0].value.text, b.members[0].value.text)
		})
	default:
		return singleValue(fd, v)
	}
	return list
}

func entryValue(key, value optionValue) optionValue {
	return optionValue{shape: messageShape, members: []option{{"key", key}, {"value", value}}}
}

func singleValue(fd protoreflect.FieldDescriptor, v protoreflect.Value) optionValue {
	switch fd.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return optionValue{shape: messageShape, members: setFields(v.Message(), "[%s]")}
	case protoreflect.StringKind:
		return optionValue{shape: stringShape, text: v.String()}
	case protoreflect.BytesKind:
		return optionValue{shape: stringShape, text: string(v.Bytes())}
	case protoreflect.EnumKind:
		if named := fd.Enum().Values().ByNumber(v.Enum()); named != nil {
			return optionValue{text: string(named.Name())}
		}
		return optionValue{text: strconv.Itoa(int(v.Enum()))}
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		if f := v.Float(); math.IsInf(f, 0) || math.IsNaN(f) {
			return optionValue{text: strings.ToLower(strings.TrimPrefix(v.String(), "+"))}
		}
	}
	return optionValue{text: v.String()}
}
