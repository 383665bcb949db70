package protobuf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// printer writes a file in the layout of Confluent's registry. A schema's guid is a
// hash of that text, so every blank line counts.
type printer struct {
	normalize      bool
	omitExtensions bool

	out     strings.Builder
	depth   int
	midLine bool
	edition bool
}

// write indents each line that it begins. A part has no line end but at its end.
func (p *printer) write(parts ...string) {
	for _, part := range parts {
		if part == "" {
			continue
		}
		if !p.midLine {
			for range p.depth {
				p.out.WriteString("  ")
			}
		}
		p.out.WriteString(part)
		p.midLine = !strings.HasSuffix(part, "\n")
	}
}

// gap ends the line of an opening brace, and leaves a blank line anywhere else. That
// line is indented like the block's braces.
func (p *printer) gap() {
	p.depth--
	p.write("\n")
	p.depth++
}

// section prints items, if there are any, after a gap.
func section[T any](p *printer, items []T, print func(T)) {
	if len(items) > 0 {
		p.gap()
	}
	for _, item := range items {
		print(item)
	}
}

// block prints head and, in braces, what body prints.
func (p *printer) block(head string, body func()) {
	p.write(head, " {")
	p.depth++
	body()
	p.depth--
	p.write("}\n")
}

// ordered returns items as written or, when normalizing, sorted.
func ordered[T any](p *printer, items []T, compare func(a, b T) int) []T {
	if !p.normalize {
		return items
	}
	return slices.SortedStableFunc(slices.Values(items), compare)
}

func (p *printer) print(f *file) string {
	p.edition = f.edition != ""
	switch {
	case p.edition:
		p.write("edition = ", quote(f.edition), ";\n")
	case f.syntax == "proto3", f.syntax != "" && !p.normalize:
		p.write("syntax = ", quote(f.syntax), ";\n")
	}
	if f.pkg != "" {
		p.write("package ", f.pkg, ";\n")
	}
	imports := ordered(p, slices.Clone(f.imports), func(a, b importDecl) int { return cmp.Compare(a.path, b.path) })
	slices.SortStableFunc(imports, func(a, b importDecl) int { return cmp.Compare(a.modifier, b.modifier) })
	if p.normalize {
		imports = slices.Compact(imports)
	}
	section(p, imports, func(i importDecl) { p.write("import ", spaced(i.modifier), quote(i.path), ";\n") })
	section(p, p.options(f.options), p.optionStatement)
	p.types(&f.declarations)
	p.extends(f.extends)
	section(p, f.services, p.service)
	return p.out.String()
}

func (p *printer) types(d *declarations) {
	messages := d.messages
	if p.normalize {
		messages = slices.DeleteFunc(slices.Clone(messages), (*message).isMapEntry)
	}
	if len(messages)+len(d.enums) > 0 {
		p.gap()
	}
	for _, m := range messages {
		p.block("message "+m.name, func() { p.messageBody(m) })
	}
	for _, e := range d.enums {
		p.enum(e)
	}
}

func (p *printer) messageBody(m *message) {
	plain, groups := splitGroups(p.byNumber(m.fields))
	p.reserved(m.reserved, maxFieldNumber)
	section(p, p.options(m.options), p.optionStatement)
	section(p, plain, p.field)
	section(p, ordered(p, m.oneofs, func(a, b *oneof) int { return cmp.Compare(a.lowest(), b.lowest()) }), p.oneof)
	section(p, groups, p.field)
	p.extensionRanges(m.extensions)
	p.extends(m.extends)
	p.types(&m.declarations)
}

func (p *printer) byNumber(fields []*field) []*field {
	return ordered(p, fields, func(a, b *field) int { return cmp.Compare(a.number, b.number) })
}

func splitGroups(fields []*field) (plain, groups []*field) {
	for _, f := range fields {
		if f.group == nil {
			plain = append(plain, f)
		} else {
			groups = append(groups, f)
		}
	}
	return plain, groups
}

func (o *oneof) lowest() int32 {
	lowest := int32(math.MaxInt32)
	for _, f := range o.fields {
		lowest = min(lowest, f.number)
	}
	return lowest
}

func (p *printer) oneof(o *oneof) {
	p.block("oneof "+o.name, func() {
		plain, groups := splitGroups(p.byNumber(o.fields))
		section(p, p.options(o.options), p.optionStatement)
		section(p, plain, p.field)
		section(p, groups, p.field)
	})
}

func (p *printer) field(f *field) {
	number := strconv.Itoa(int(f.number))
	key, value, isMap := f.mapTypes()
	switch {
	case f.group != nil:
		p.write(spaced(f.label), "group ", f.group.name, " = ", number)
		p.bracketed(p.fieldOptions(f.options))
		p.block("", func() { p.messageBody(f.group) })
		return
	case f.mapKey != "" || isMap && p.normalize:
		p.write("map<", key.name, ", ", p.typeName(value), ">")
	default:
		p.write(spaced(f.label), p.typeName(f.typ))
	}
	p.write(" ", f.name, " = ", number)
	p.bracketed(p.fieldOptions(f.options))
	p.write(";\n")
}

func (p *printer) typeName(t typeRef) string {
	if p.normalize {
		return t.fullName()
	}
	return t.name
}

func (p *printer) enum(e *enum) {
	p.block("enum "+e.name, func() {
		p.reserved(e.reserved, math.MaxInt32)
		options := p.options(e.options)
		if len(options)+len(e.values) > 0 {
			p.gap()
		}
		for _, o := range options {
			p.optionStatement(o)
		}
		for _, v := range ordered(p, e.values, func(a, b enumValue) int {
			return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.name, b.name))
		}) {
			p.write(v.name, " = ", strconv.Itoa(int(v.number)))
			p.bracketed(p.options(v.options))
			p.write(";\n")
		}
	})
}

func (p *printer) reserved(statements [][]span, highest int32) {
	if p.normalize {
		statements = slices.Collect(slices.Chunk(ordered(p, slices.Concat(statements...), compareSpans), 1))
	}
	section(p, statements, func(spans []span) { p.write("reserved ", p.spans(spans, highest), ";\n") })
}

func (p *printer) extensionRanges(statements []extensionRanges) {
	if p.omitExtensions {
		return
	}
	if p.normalize {
		var single []extensionRanges
		for _, s := range statements {
			for one := range slices.Chunk(s.spans, 1) {
				single = append(single, extensionRanges{one, s.options})
			}
		}
		statements = ordered(p, single, func(a, b extensionRanges) int { return compareSpans(a.spans[0], b.spans[0]) })
	}
	section(p, statements, func(s extensionRanges) {
		p.write("extensions ", p.spans(s.spans, maxFieldNumber))
		p.bracketed(p.options(s.options))
		p.write(";\n")
	})
}

// compareSpans puts numbers, whose name is empty, before names.
func compareSpans(a, b span) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to))
}

func (p *printer) spans(spans []span, highest int32) string {
	texts := make([]string, len(spans))
	for i, s := range spans {
		switch {
		case p.edition && isIdentifier(s.name):
			texts[i] = s.name
		case s.name != "":
			texts[i] = quote(s.name)
		case s.from == s.to:
			texts[i] = strconv.Itoa(int(s.from))
		case s.to == highest:
			texts[i] = fmt.Sprintf("%d to max", s.from)
		default:
			texts[i] = fmt.Sprintf("%d to %d", s.from, s.to)
		}
	}
	return strings.Join(texts, ", ")
}

func (p *printer) extends(extends []*extend) {
	if p.omitExtensions {
		return
	}
	if p.normalize {
		extends = mergeExtends(extends)
	}
	section(p, extends, func(e *extend) {
		p.block("extend "+p.typeName(e.target), func() { section(p, p.byNumber(e.fields), p.field) })
	})
}

// mergeExtends joins the blocks that extend one message.
func mergeExtends(extends []*extend) []*extend {
	var merged []*extend
	byTarget := map[string]*extend{}
	for _, e := range extends {
		name := e.target.fullName()
		if byTarget[name] == nil {
			byTarget[name] = &extend{target: e.target}
			merged = append(merged, byTarget[name])
		}
		byTarget[name].fields = append(byTarget[name].fields, e.fields...)
	}
	return merged
}

func (p *printer) service(s *service) {
	p.block("service "+s.name, func() {
		section(p, p.options(s.options), p.optionStatement)
		section(p, s.methods, p.method)
	})
}

func (p *printer) method(m *method) {
	side := func(stream bool, t typeRef) string {
		if stream {
			return "(stream " + p.typeName(t) + ")"
		}
		return "(" + p.typeName(t) + ")"
	}
	p.write("rpc ", m.name, " ", side(m.streamIn, m.in), " returns ", side(m.streamOut, m.out))
	if options := p.options(m.options); len(options) > 0 {
		p.write(" {")
		p.depth++
		section(p, options, p.optionStatement)
		p.depth--
		p.write("}")
	}
	p.write(";\n")
}

func spaced(word string) string {
	if word == "" {
		return ""
	}
	return word + " "
}
