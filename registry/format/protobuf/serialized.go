package protobuf

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// serializedName is the file name that Confluent gives a schema's own descriptor.
const serializedName = "default"

// decodeSerialized returns the bytes of a schema that was sent as a descriptor in
// base64. Source text is never valid base64: it has a semicolon or a brace.
func decodeSerialized(text string) (data []byte, ok bool) {
	data, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	return data, err == nil && len(data) > 0
}

// sourceOf returns the source text of a serialized descriptor.
func (s *schema) sourceOf(data []byte) (string, error) {
	d := new(descriptorpb.FileDescriptorProto)
	decoder := proto.UnmarshalOptions{RecursionLimit: maxDepth}
	if err := decoder.Unmarshal(data, d); err != nil {
		return "", fmt.Errorf("neither .proto source nor a FileDescriptorProto in base64: %w", err)
	}
	text := new(printer).print(fromDescriptor(d))
	if len(d.Dependency) == 0 {
		return text, nil
	}
	// Custom options can be decoded only once their declarations are compiled, and a
	// file that declares or uses any imports something.
	compiled, err := s.newCompiler().compileText(serializedName, text)
	if err != nil {
		return "", err
	}
	decoder.Resolver = linker.ResolverFromFile(compiled)
	if err := decoder.Unmarshal(data, d); err != nil {
		return "", fmt.Errorf("read the descriptor's options: %w", err)
	}
	return new(printer).print(fromDescriptor(d)), nil
}

// serialize returns the schema as a FileDescriptorProto in base64.
func (s *schema) serialize() (string, error) {
	compiled, err := s.newCompiler().compileText(serializedName, s.text)
	if err != nil {
		return "", fmt.Errorf("the schema has no descriptor: %w", err)
	}
	d := compiled.FileDescriptorProto()
	writtenFirst(d.MessageType, s.file.messages, s.normalized)
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(d)
	return base64.StdEncoding.EncodeToString(data), err
}

// writtenFirst moves the messages that stand for maps and groups behind those that the
// text declares, so that a message index means the same in the descriptor as in the text.
func writtenFirst(descriptors []*descriptorpb.DescriptorProto, written []*message, mapsFolded bool) {
	byName := map[string]*message{}
	for _, m := range written {
		if !mapsFolded || !m.isMapEntry() {
			byName[m.name] = m
		}
	}
	rank := func(d *descriptorpb.DescriptorProto) int {
		if byName[d.GetName()] == nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(descriptors, func(a, b *descriptorpb.DescriptorProto) int { return rank(a) - rank(b) })
	for _, d := range descriptors {
		if m := byName[d.GetName()]; m != nil {
			writtenFirst(d.NestedType, m.messages, mapsFolded)
		}
	}
}

// compiler builds descriptors with protocompile's stages, less the validation between
// them, which refuses schemas that the registry holds.
type compiler struct {
	sources map[string]*file
	done    map[string]linker.File // nil while a file's imports are being compiled
	symbols linker.Symbols
}

func (s *schema) newCompiler() *compiler {
	return &compiler{sources: s.imported, done: map[string]linker.File{}}
}

func (c *compiler) compileImport(path string) (linker.File, error) {
	if compiled, begun := c.done[path]; begun {
		if compiled == nil {
			return nil, fmt.Errorf("%s imports itself", path)
		}
		return compiled, nil
	}
	c.done[path] = nil
	f := c.sources[path]
	if f == nil {
		// An import that nothing supplies is empty: linking found no use of it.
		f = cmp.Or(builtinFile(path), new(file))
	}
	compiled, err := c.compileText(path, new(printer).print(f))
	if err != nil {
		return nil, fmt.Errorf("import %s: %w", path, err)
	}
	c.done[path] = compiled
	return compiled, nil
}

func (c *compiler) compileText(name, text string) (linker.Result, error) {
	tree, err := parseTree(name, text)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.ResultFromAST(tree, false, reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	var imports linker.Files
	for _, path := range parsed.FileDescriptorProto().Dependency {
		imported, err := c.compileImport(path)
		if err != nil {
			return nil, err
		}
		imports = append(imports, imported)
	}
	linked, err := linker.Link(parsed, imports, &c.symbols, reporter.NewHandler(reporter.NewReporter(passUnknownOptions, nil)))
	if linked == nil {
		return nil, err
	}
	_, err = options.InterpretOptionsLenient(linked)
	return linked, err
}

// passUnknownOptions lets linking go on past an option that nothing declares, which then
// stays in the descriptor uninterpreted. protocompile has no type for that error.
func passUnknownOptions(err reporter.ErrorWithPos) error {
	if strings.Contains(err.Error(), ": unknown extension ") {
		return nil
	}
	return err
}
