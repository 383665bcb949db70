package protobuf

import (
	"slices"
	"strings"
	"sync"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// file is a schema as it was written, less its comments. A descriptor cannot
// stand in for it: the stored text keeps type names, labels and options as typed,
// and the registry accepts files that protoc does not.
type file struct {
	syntax  string // "proto2", "proto3" or, if not stated, empty
	edition string
	pkg     string
	imports []importDecl
	options []option
	declarations
	services []*service
}

type importDecl struct {
	modifier string // "public", "weak" or empty
	path     string
}

// declarations are what both a file and a message may hold.
type declarations struct {
	messages []*message
	enums    []*enum
	extends  []*extend
}

type message struct {
	name       string
	reserved   [][]span // one list a statement
	options    []option
	fields     []*field // those outside a oneof
	oneofs     []*oneof
	extensions []extensionRanges
	declarations

	// Set by linking.
	fullName string
	file     *file
}

type field struct {
	label   string // "optional", "required", "repeated" or empty
	mapKey  string // K of map<K, V>, whose V is typ
	typ     typeRef
	name    string
	number  int32
	options []option
	group   *message // the body of a proto2 group
}

// typeRef is a type's name as written and, once linked, what it names.
type typeRef struct {
	name    string
	at      string // line:column, if known
	kind    protoreflect.Kind
	message *message
	enum    *enum
}

type oneof struct {
	name    string
	options []option
	fields  []*field
}

type enum struct {
	name     string
	reserved [][]span
	options  []option
	values   []enumValue
	fullName string // set by linking

	tabulate sync.Once
	names    map[int32]string
	numbers  map[string]int32
}

type enumValue struct {
	name    string
	number  int32
	options []option
}

// span is a reserved name, or a range of numbers with both its ends.
type span struct {
	name     string
	from, to int32
}

type extensionRanges struct {
	spans   []span
	options []option
}

type extend struct {
	target typeRef
	fields []*field
}

type service struct {
	name    string
	options []option
	methods []*method
}

type method struct {
	name                string
	in, out             typeRef
	streamIn, streamOut bool
	options             []option
}

// allFields returns the plain fields, then the members of each oneof.
func (m *message) allFields() []*field {
	all := slices.Clone(m.fields)
	for _, o := range m.oneofs {
		all = append(all, o.fields...)
	}
	return all
}

// localName returns the full name less the package.
func (m *message) localName() string {
	if m.file.pkg == "" {
		return m.fullName
	}
	return strings.TrimPrefix(m.fullName, m.file.pkg+".")
}

// entry returns the fields of a message that holds a key and a value, and nothing else.
func (m *message) entry() (key, value *field, ok bool) {
	if len(m.fields) != 2 || len(m.oneofs) != 0 {
		return nil, nil, false
	}
	key, value = m.fields[0], m.fields[1]
	if key.name != "key" {
		key, value = value, key
	}
	return key, value, key.name == "key" && value.name == "value"
}

// isMapEntry reports whether m is the spelled-out form of a map's entry.
func (m *message) isMapEntry() bool {
	_, _, ok := m.entry()
	return ok && findOption(m.options, "map_entry").text == "true"
}

// mapTypes returns the key and value of a map, however it is spelled.
func (f *field) mapTypes() (key, value typeRef, ok bool) {
	if f.mapKey != "" {
		return typeRef{name: f.mapKey, kind: scalarKind(f.mapKey)}, f.typ, true
	}
	if entry := f.typ.message; entry != nil && entry.isMapEntry() {
		k, v, _ := entry.entry()
		return k.typ, v.typ, true
	}
	return typeRef{}, typeRef{}, false
}

// fullName returns the name that means this type in any scope.
func (t typeRef) fullName() string {
	switch {
	case t.message != nil:
		return "." + t.message.fullName
	case t.enum != nil:
		return "." + t.enum.fullName
	}
	return t.name
}

// scalarKind returns the kind of a built-in type, or 0 for any other name.
func scalarKind(name string) protoreflect.Kind {
	for k := protoreflect.DoubleKind; k <= protoreflect.Sint64Kind; k++ {
		named := k == protoreflect.GroupKind || k == protoreflect.MessageKind || k == protoreflect.EnumKind
		if !named && k.String() == name {
			return k
		}
	}
	return 0
}

func qualify(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "." + name
}
