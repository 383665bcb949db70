package protobuf

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// CanRead compares as Confluent does: messages pair up by name, and fields by number.
func (s *schema) CanRead(writer format.Schema, opts format.CompareOptions) []format.Problem {
	w := writer.(*schema)
	c := comparison{CompareOptions: opts, writer: w.file, reader: s.file, imported: map[[2]*message]bool{}}
	if w.file.pkg != s.file.pkg {
		before, after := oldAndNew(opts, w.file.pkg, s.file.pkg)
		c.report("PACKAGE_CHANGED", "#/", fmt.Sprintf("the package changed from %q to %q, which renames every message", before, after),
			fmt.Sprintf("keep the package %q", before))
	}
	c.messages(w.file.messages, s.file.messages)
	return c.problems
}

type comparison struct {
	format.CompareOptions
	writer, reader *file
	imported       map[[2]*message]bool // pairs met through an import: are they compatible?
	problems       []format.Problem
}

// oldAndNew puts what the writer and the reader have in the order of their versions.
func oldAndNew[T any](opts format.CompareOptions, writers, readers T) (before, after T) {
	if opts.ReaderIsOld {
		return readers, writers
	}
	return writers, readers
}

// either picks the fix for a new schema that reads, or for one that writes.
func (c *comparison) either(newReader, newWriter string) string {
	if c.ReaderIsOld {
		return newWriter
	}
	return newReader
}

func (c *comparison) report(kind, path, rule, fix string) {
	c.problems = append(c.problems, format.Problem{Kind: kind, Path: path, Rule: rule, Fix: fix})
}

func messagePath(m *message) string { return "#/" + strings.ReplaceAll(m.localName(), ".", "/") }

func (c *comparison) messages(written, read []*message) {
	byName := map[string]*message{}
	for _, m := range read {
		byName[m.name] = m
	}
	for _, w := range written {
		if r := byName[w.name]; r != nil {
			c.message(w, r)
		} else if !w.isMapEntry() {
			c.report("MESSAGE_REMOVED", messagePath(w),
				fmt.Sprintf("the %s schema has no message %s, so it cannot read records of that type", c.either("new", "old"), w.localName()),
				c.either("keep message "+w.name+", even if no field uses it", "declare "+w.name+" in a file of its own, and import that"))
		}
	}
}

// member is a field with the oneof that it is in, if any.
type member struct {
	*field
	oneof *oneof
}

// members lists the fields that Confluent compares, which leaves out groups.
func members(m *message) (list []member, byNumber map[int32]member) {
	byNumber = map[int32]member{}
	add := func(fields []*field, in *oneof) {
		for _, f := range fields {
			if f.group == nil {
				list = append(list, member{f, in})
				byNumber[f.number] = member{f, in}
			}
		}
	}
	add(m.fields, nil)
	for _, o := range m.oneofs {
		add(o.fields, o)
	}
	return list, byNumber
}

func (c *comparison) message(w, r *message) {
	path := messagePath(w)
	writtenList, written := members(w)
	readList, read := members(r)
	for _, f := range writtenList {
		at := fmt.Sprintf("%s/%d", path, f.number)
		if counterpart, ok := read[f.number]; ok {
			c.field(at, f.field, counterpart.field)
		} else if f.label == "required" {
			c.report("REQUIRED_FIELD_REMOVED", at, fmt.Sprintf("only the %s schema has the required field %s", c.either("old", "new"), f.name),
				c.either("keep the field", "make the field optional"))
		}
	}
	for _, f := range readList {
		if _, ok := written[f.number]; !ok && f.label == "required" {
			c.report("REQUIRED_FIELD_ADDED", fmt.Sprintf("%s/%d", path, f.number),
				fmt.Sprintf("the %s schema requires field %s, which %s records lack", c.either("new", "old"), f.name, c.either("old", "new")),
				c.either("make the field optional", "keep the field"))
		}
	}
	readOneofs := map[string]bool{}
	for _, o := range r.oneofs {
		readOneofs[o.name] = true
		c.gatheredFields(path+"/"+o.name, o, written)
	}
	for _, o := range w.oneofs {
		c.lostMembers(path+"/"+o.name, o, readOneofs[o.name], read)
	}
	c.messages(w.messages, r.messages)
}

// gatheredFields reports a reader's oneof whose members a writer may set together.
func (c *comparison) gatheredFields(path string, o *oneof, written map[int32]member) {
	var plain, all []string
	origins := map[*oneof]bool{}
	for _, f := range o.fields {
		if source, ok := written[f.number]; ok {
			all = append(all, f.name)
			origins[source.oneof] = true
			if source.oneof == nil {
				plain = append(plain, f.name)
			}
		}
	}
	report := func(kind string, names []string, fix string) {
		c.report(kind, path,
			fmt.Sprintf("%s records may set several of %s, and oneof %s keeps only the last", c.either("old", "new"), strings.Join(names, ", "), o.name),
			c.either(fix, "keep these fields together in oneof "+o.name))
	}
	if len(plain) > 1 {
		report("MULTIPLE_FIELDS_MOVED_TO_ONEOF", plain, "move at most one existing field into the oneof, and give its other members new numbers")
	}
	if len(origins) > 1 {
		report("FIELD_MOVED_TO_EXISTING_ONEOF", all, "leave each field where it was, and give the oneof a member with a new number")
	}
}

// lostMembers reports the members that the reader lacks of a oneof that it has in part.
func (c *comparison) lostMembers(path string, o *oneof, sameName bool, read map[int32]member) {
	isRead := func(f *field) bool { return f.group != nil || read[f.number].field != nil }
	if !sameName && !slices.ContainsFunc(o.fields, isRead) {
		return
	}
	for _, f := range o.fields {
		if !isRead(f) {
			c.report("ONEOF_FIELD_REMOVED", fmt.Sprintf("%s/%d", path, f.number),
				fmt.Sprintf("the %s schema lacks member %s of oneof %s, so a record that sets it looks as if it set none", c.either("new", "old"), f.name, o.name),
				c.either("keep the member, and mark it [deprecated = true]", "declare the field outside the oneof"))
		}
	}
}

func (c *comparison) field(path string, w, r *field) {
	before, after := oldAndNew(c.CompareOptions, w, r)
	report := func(kind, why string) {
		c.report(kind, path, fmt.Sprintf("field %d changed from `%s` to `%s`: %s", w.number, before.signature(), after.signature(), why),
			fmt.Sprintf("keep `%s = %d`, and give the changed field a new number", before.signature(), w.number))
	}
	wKey, wValue, wIsMap := w.mapTypes()
	rKey, rValue, rIsMap := r.mapTypes()
	switch {
	case wIsMap && rIsMap:
		c.types(wKey, rKey, report)
		c.types(wValue, rValue, report)
	case wIsMap || rIsMap:
		report("FIELD_KIND_CHANGED", "only a map reads a map")
	case c.types(w.typ, r.typ, report) && w.label != "" && r.label != "" && w.label != r.label && isNumeric(w.typ.kind):
		report("FIELD_NUMERIC_LABEL_CHANGED", "the label of a number is part of its encoding")
	}
}

// types reports why r cannot read w, and returns whether it can.
func (c *comparison) types(w, r typeRef, report func(kind, why string)) bool {
	switch {
	case (w.message == nil) != (r.message == nil):
		report("FIELD_KIND_CHANGED", "a message and a scalar are encoded differently")
	case w.message == nil && encodingGroup(w.kind) != encodingGroup(r.kind):
		report("FIELD_SCALAR_KIND_CHANGED", "these types are encoded differently")
	case w.message == nil:
		return true
	case w.message.localName() != r.message.localName():
		report("FIELD_NAMED_TYPE_CHANGED", "these are different messages")
	case !c.importsAgree(w.message, r.message):
		report("FIELD_NAMED_TYPE_CHANGED", "the imported message changed in a way that is not compatible")
	default:
		return true
	}
	return false
}

// importsAgree compares two messages of one name, unless both are the schemas' own,
// which are compared where they are declared.
func (c *comparison) importsAgree(w, r *message) bool {
	if w == r || w.file == c.writer && r.file == c.reader {
		return true
	}
	pair := [2]*message{w, r}
	if _, met := c.imported[pair]; !met {
		c.imported[pair] = true // for a message that holds itself
		before := len(c.problems)
		c.message(w, r)
		c.imported[pair] = len(c.problems) == before
	}
	return c.imported[pair]
}

// encodingGroup returns one kind for all the scalars that read each other.
func encodingGroup(k protoreflect.Kind) protoreflect.Kind {
	switch k {
	case protoreflect.Int32Kind, protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.BoolKind, protoreflect.EnumKind:
		return protoreflect.Int64Kind
	case protoreflect.Sint32Kind:
		return protoreflect.Sint64Kind
	case protoreflect.StringKind:
		return protoreflect.BytesKind
	case protoreflect.Sfixed32Kind:
		return protoreflect.Fixed32Kind
	case protoreflect.Sfixed64Kind:
		return protoreflect.Fixed64Kind
	}
	return k
}

// isNumeric reports whether values of a kind can be packed.
func isNumeric(k protoreflect.Kind) bool {
	return k != protoreflect.StringKind && k != protoreflect.BytesKind && k != protoreflect.MessageKind && k != protoreflect.GroupKind
}

// signature returns the field's declaration up to its name.
func (f *field) signature() string {
	if key, value, ok := f.mapTypes(); ok {
		return fmt.Sprintf("map<%s, %s> %s", key.name, value.name, f.name)
	}
	return spaced(f.label) + f.typ.name + " " + f.name
}
