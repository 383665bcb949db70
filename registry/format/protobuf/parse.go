package protobuf

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"text/scanner"

	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/encoding/protowire"
)

const maxFieldNumber = int32(protowire.MaxValidNumber)

// parseText reads .proto source. strict also refuses labels that the syntax forbids.
func parseText(text string, strict bool) (*file, error) {
	tree, err := parseTree("", text)
	if err != nil {
		return nil, err
	}
	r := treeReader{tree: tree, file: new(file), strict: strict}
	r.readFile()
	return r.file, r.err
}

func parseTree(name, text string) (*ast.FileNode, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	// protocompile panics on an escape that a byte outside UTF-8 follows.
	tree, err := parser.Parse(name, strings.NewReader(strings.ToValidUTF8(text, "\uFFFD")), reporter.NewHandler(nil))
	if placed, ok := errors.AsType[reporter.ErrorWithPos](err); ok {
		return nil, fmt.Errorf("%s: %w", position(placed.Start()), placed.Unwrap())
	}
	return tree, err
}

// checkSize goes before protocompile, which takes hundreds of bytes for each token and kilobytes
// for each level. Not every bracket is a level, so it is lax there: treeReader has the exact limit.
func checkSize(text string) error {
	var tokens scanner.Scanner // Go's strings and comments end where Protobuf's do
	tokens.Init(strings.NewReader(text))
	tokens.Mode &^= scanner.ScanRawStrings
	tokens.Error = func(*scanner.Scanner, string) {} // the parser reports those that count
	for count, depth := 0, 0; count <= maxTokens; count++ {
		switch tokens.Scan() {
		case scanner.EOF:
			return nil
		case '{', '<', '[':
			if depth++; depth > 4*maxDepth {
				return fmt.Errorf("line %d, column %d: nested more than %d deep", tokens.Line, tokens.Column, maxDepth)
			}
		case '}', '>', ']':
			depth = max(depth-1, 0)
		}
	}
	return fmt.Errorf("the schema is over the limit of %d names, numbers and signs: split it into references", maxTokens)
}

func position(p ast.SourcePos) string { return fmt.Sprintf("line %d, column %d", p.Line, p.Col) }

// treeReader turns protocompile's syntax tree into a file. It keeps the first error.
type treeReader struct {
	tree   *ast.FileNode
	file   *file
	strict bool
	err    error
}

func (r *treeReader) fail(n ast.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s: %s", position(r.tree.NodeInfo(n).Start()), fmt.Sprintf(format, args...))
	}
}

func (r *treeReader) tooDeep(n ast.Node, depth int) bool {
	if depth > maxDepth {
		r.fail(n, "nested more than %d deep", maxDepth)
	}
	return depth > maxDepth
}

func (r *treeReader) readFile() {
	f := r.file
	if n := r.tree.Syntax; n != nil {
		if f.syntax = n.Syntax.AsString(); f.syntax != "proto2" && f.syntax != "proto3" {
			r.fail(n.Syntax, `unknown syntax %q: write "proto2" or "proto3"`, f.syntax)
		}
	}
	if n := r.tree.Edition; n != nil {
		f.edition = n.Edition.AsString()
	}
	for _, decl := range r.tree.Decls {
		switch n := decl.(type) {
		case *ast.PackageNode:
			if f.pkg != "" {
				r.fail(n, "a second package: a file has only one")
			}
			f.pkg = string(n.Name.AsIdentifier())
		case *ast.ImportNode:
			decl := importDecl{path: n.Name.AsString()}
			if n.Public != nil {
				decl.modifier = "public"
			} else if n.Weak != nil {
				decl.modifier = "weak"
			}
			f.imports = append(f.imports, decl)
		case *ast.OptionNode:
			f.options = append(f.options, r.option(n))
		case *ast.ServiceNode:
			f.services = append(f.services, r.service(n))
		default:
			r.declaration(&f.declarations, n, 1)
		}
	}
}

func (r *treeReader) declaration(into *declarations, decl ast.Node, depth int) {
	switch n := decl.(type) {
	case *ast.MessageNode:
		into.messages = append(into.messages, r.message(n.Name, n.Decls, depth))
	case *ast.EnumNode:
		into.enums = append(into.enums, r.enum(n))
	case *ast.ExtendNode:
		e := &extend{target: r.typeRef(n.Extendee)}
		for _, member := range n.Decls {
			if f := r.field(member, depth); f != nil {
				e.fields = append(e.fields, f)
			}
		}
		into.extends = append(into.extends, e)
	}
}

func (r *treeReader) message(name *ast.IdentNode, decls []ast.MessageElement, depth int) *message {
	m := &message{name: name.Val}
	if r.tooDeep(name, depth) {
		return m
	}
	for _, decl := range decls {
		switch n := decl.(type) {
		case *ast.OptionNode:
			m.options = append(m.options, r.option(n))
		case *ast.ReservedNode:
			m.reserved = append(m.reserved, r.reserved(n, maxFieldNumber))
		case *ast.ExtensionRangeNode:
			m.extensions = append(m.extensions, extensionRanges{r.spans(n.Ranges, maxFieldNumber), r.options(n.Options)})
		case *ast.OneofNode:
			m.oneofs = append(m.oneofs, r.oneof(n, depth+1))
		case *ast.FieldNode, *ast.MapFieldNode, *ast.GroupNode:
			f := r.field(n, depth+1)
			r.checkLabel(n, f)
			m.fields = append(m.fields, f)
		default:
			r.declaration(&m.declarations, n, depth+1)
		}
	}
	return m
}

func (r *treeReader) checkLabel(n ast.Node, f *field) {
	switch {
	case !r.strict || r.file.edition != "" || f.mapKey != "":
	case r.file.syntax == "proto3" && f.label == "required":
		r.fail(n, "field %s is required, which proto3 does not allow: remove the label", f.name)
	case r.file.syntax != "proto3" && f.label == "":
		r.fail(n, `field %s needs a label in proto2: add optional, or begin the file with syntax = "proto3";`, f.name)
	}
}

func (r *treeReader) oneof(n *ast.OneofNode, depth int) *oneof {
	o := &oneof{name: n.Name.Val}
	for _, member := range n.Decls {
		if opt, ok := member.(*ast.OptionNode); ok {
			o.options = append(o.options, r.option(opt))
		} else if f := r.field(member, depth); f != nil {
			o.fields = append(o.fields, f)
		}
	}
	return o
}

// field returns nil for a declaration that is not a field.
func (r *treeReader) field(decl ast.Node, depth int) *field {
	var (
		f     field
		label ast.FieldLabel
		tag   *ast.UintLiteralNode
	)
	switch n := decl.(type) {
	case *ast.FieldNode:
		label, tag = n.Label, n.Tag
		f = field{name: n.Name.Val, typ: r.typeRef(n.FldType), options: r.options(n.Options)}
	case *ast.MapFieldNode:
		tag = n.Tag
		f = field{name: n.Name.Val, mapKey: n.MapType.KeyType.Val, typ: r.typeRef(n.MapType.ValueType), options: r.options(n.Options)}
	case *ast.GroupNode:
		label, tag = n.Label, n.Tag
		f = field{name: strings.ToLower(n.Name.Val), typ: r.typeRef(n.Name), options: r.options(n.Options)}
		f.group = r.message(n.Name, n.Decls, depth)
	default:
		return nil
	}
	if label.IsPresent() {
		f.label = label.Val
	}
	if tag == nil {
		r.fail(decl, "field %s has no number", f.name)
	} else {
		f.number = r.number(tag)
	}
	return &f
}

func (r *treeReader) typeRef(n ast.IdentValueNode) typeRef {
	t := typeRef{name: string(n.AsIdentifier())}
	if scalarKind(t.name) == 0 {
		t.at = position(r.tree.NodeInfo(n).Start())
	}
	return t
}

func (r *treeReader) number(n ast.IntValueNode) int32 {
	number, ok := ast.AsInt32(n, math.MinInt32, math.MaxInt32)
	if !ok {
		r.fail(n, "the number %v does not fit 32 bits", n.Value())
	}
	return number
}

func (r *treeReader) enum(n *ast.EnumNode) *enum {
	e := &enum{name: n.Name.Val}
	for _, decl := range n.Decls {
		switch n := decl.(type) {
		case *ast.OptionNode:
			e.options = append(e.options, r.option(n))
		case *ast.ReservedNode:
			e.reserved = append(e.reserved, r.reserved(n, math.MaxInt32))
		case *ast.EnumValueNode:
			e.values = append(e.values, enumValue{n.Name.Val, r.number(n.Number), r.options(n.Options)})
		}
	}
	return e
}

func (r *treeReader) reserved(n *ast.ReservedNode, highest int32) []span {
	spans := r.spans(n.Ranges, highest)
	for _, name := range n.Names {
		if name.AsString() == "" {
			r.fail(name, "a reserved name is empty")
		}
		spans = append(spans, span{name: name.AsString()})
	}
	for _, name := range n.Identifiers {
		spans = append(spans, span{name: name.Val})
	}
	return spans
}

func (r *treeReader) spans(ranges []*ast.RangeNode, highest int32) []span {
	var spans []span
	for _, n := range ranges {
		from := r.number(n.StartVal)
		to := from
		if n.Max != nil {
			to = highest
		} else if n.EndVal != nil {
			to = r.number(n.EndVal)
		}
		spans = append(spans, span{from: from, to: to})
	}
	return spans
}

func (r *treeReader) service(n *ast.ServiceNode) *service {
	s := &service{name: n.Name.Val}
	for _, decl := range n.Decls {
		switch n := decl.(type) {
		case *ast.OptionNode:
			s.options = append(s.options, r.option(n))
		case *ast.RPCNode:
			m := &method{
				name: n.Name.Val,
				in:   r.typeRef(n.Input.MessageType), streamIn: n.Input.Stream != nil,
				out: r.typeRef(n.Output.MessageType), streamOut: n.Output.Stream != nil,
			}
			for _, decl := range n.Decls {
				if opt, ok := decl.(*ast.OptionNode); ok {
					m.options = append(m.options, r.option(opt))
				}
			}
			s.methods = append(s.methods, m)
		}
	}
	return s
}

func (r *treeReader) options(n *ast.CompactOptionsNode) []option {
	var options []option
	for _, opt := range n.GetElements() {
		options = append(options, r.option(opt))
	}
	return options
}

func (r *treeReader) option(n *ast.OptionNode) option {
	if r.tooDeep(n, len(n.Name.Parts)) {
		return option{}
	}
	parts := make([]string, len(n.Name.Parts))
	for i, part := range n.Name.Parts {
		parts[i] = part.Value()
	}
	return option{strings.Join(parts, "."), r.optionValue(n.Val, 1)}
}

func (r *treeReader) optionValue(value ast.ValueNode, depth int) optionValue {
	if r.tooDeep(value, depth) {
		return optionValue{}
	}
	switch n := value.(type) {
	case ast.StringValueNode:
		return optionValue{shape: stringShape, text: n.AsString()}
	case *ast.ArrayLiteralNode:
		list := optionValue{shape: listShape}
		for _, item := range n.Elements {
			list.items = append(list.items, r.optionValue(item, depth+1))
		}
		return list
	case *ast.MessageLiteralNode:
		members := make([]option, len(n.Elements))
		for i, member := range n.Elements {
			members[i] = option{member.Name.Value(), r.optionValue(member.Val, depth+1)}
		}
		return optionValue{shape: messageShape, members: mergeRepeats(members)}
	case ast.IdentValueNode:
		return optionValue{text: string(n.AsIdentifier())}
	case ast.CompositeNode: // a sign and a number
		var text string
		for _, part := range n.Children() {
			text += r.tree.NodeInfo(part).RawText()
		}
		return optionValue{text: text}
	}
	return optionValue{text: r.tree.NodeInfo(value).RawText()}
}
