package protobuf

import (
	"embed"
	"maps"

	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/apipb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/fieldmaskpb"
	"google.golang.org/protobuf/types/known/sourcecontextpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/typepb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// bundled holds the imports that Confluent supplies and Go's protobuf module does not.
//
//go:embed builtin
var bundled embed.FS

// builtinFile returns an import that needs no reference, not yet linked, or nil.
func builtinFile(path string) *file {
	if standard := standardFile(path); standard != nil {
		return fromDescriptor(protodesc.ToFileDescriptorProto(standard))
	}
	text, err := bundled.ReadFile("builtin/" + path)
	if err != nil {
		return nil
	}
	f, _ := parseText(string(text), false) // a test parses them all
	return f
}

// standardFile returns one of the files under google/protobuf, or nil.
func standardFile(path string) protoreflect.FileDescriptor {
	for _, f := range []protoreflect.FileDescriptor{
		anypb.File_google_protobuf_any_proto,
		apipb.File_google_protobuf_api_proto,
		descriptorpb.File_google_protobuf_descriptor_proto,
		durationpb.File_google_protobuf_duration_proto,
		emptypb.File_google_protobuf_empty_proto,
		fieldmaskpb.File_google_protobuf_field_mask_proto,
		sourcecontextpb.File_google_protobuf_source_context_proto,
		structpb.File_google_protobuf_struct_proto,
		timestamppb.File_google_protobuf_timestamp_proto,
		typepb.File_google_protobuf_type_proto,
		wrapperspb.File_google_protobuf_wrappers_proto,
	} {
		if f.Path() == path {
			return f
		}
	}
	return nil
}

// builtinSymbols returns the types of a built-in import, with those that it imports in
// turn. Any other path has none.
func (l *Language) builtinSymbols(path string) (symbols, error) {
	if cached, ok := l.builtins.Load(path); ok {
		return cached.(symbols), nil
	}
	f := builtinFile(path)
	if f == nil {
		return nil, nil
	}
	types := symbols{}
	if err := l.link(f, types, nil); err != nil {
		return nil, err
	}
	cached, _ := l.builtins.LoadOrStore(path, types)
	return cached.(symbols), nil
}

// link links f into types, after the built-in imports that no reference replaces.
func (l *Language) link(f *file, types symbols, references map[string]*file) error {
	for _, i := range f.imports {
		if references[i.path] != nil {
			continue
		}
		builtin, err := l.builtinSymbols(i.path)
		if err != nil {
			return err
		}
		maps.Copy(types, builtin)
	}
	return types.link(f)
}
