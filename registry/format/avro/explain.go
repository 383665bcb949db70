package avro

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/format"
)

func (f finding) explain(reader, writer *schema, readerIsOld bool) format.Problem {
	var pointer, place strings.Builder
	for s := f.path; s != nil; s = s.next {
		pointer.WriteString(s.pointer)
	}
	route := f.path.then(f.below)
	for s := route; s != nil; s = s.next {
		place.WriteString(s.label)
	}
	w := wording{cause: f.cause, readerIsOld: readerIsOld, place: "the top-level value", reads: "new", writes: "old"}
	if place.Len() > 0 {
		w.place = "field " + strings.TrimPrefix(place.String(), ".")
	}
	if readerIsOld {
		w.reads, w.writes = w.writes, w.reads
	}
	rule, fix := w.ruleAndFix()
	return format.Problem{
		Kind: f.kind, Path: cmp.Or(pointer.String(), "/"), Rule: rule, Fix: fix,
		Example: unreadableExample(reader, writer, route, f.cause),
	}
}

// wording puts a cause into words. A fix always changes the new schema.
type wording struct {
	*cause
	readerIsOld   bool
	place         string
	reads, writes string // "old" or "new"
}

func (w wording) ruleAndFix() (rule, fix string) {
	var fixReader, fixWriter string
	switch w.kind {
	case missingDefault:
		rule = fmt.Sprintf("%s has no default in the %s schema, and data of the %s schema lacks it", w.place, w.reads, w.writes)
		fixReader, fixWriter = w.addDefault(), fmt.Sprintf("keep field %s; to drop it later, first register a version in which it has a default", w.field.name)
	case missingBranch:
		rule = fmt.Sprintf("%s can be %s in data of the %s schema, and the %s union %s has no branch that reads that", w.place, w.writer, w.writes, w.reads, w.reader)
		fixReader, fixWriter = fmt.Sprintf("add %s to the union", w.writer), fmt.Sprintf("write %s in a new field instead", w.writer)
	case missingSymbols:
		symbols := listed(unknownSymbols(w.reader, w.writer))
		rule = fmt.Sprintf("%s can be %s in data of the %s schema, and the %s %s has neither that nor a default", w.place, symbols, w.writes, w.reads, w.reader)
		fixReader = fmt.Sprintf(`keep %s, or give the enum a "default" symbol`, symbols)
		fixWriter = fmt.Sprintf(`leave out %s; to add it later, first register a version whose enum has a "default"`, symbols)
	case nameMismatch:
		rule = fmt.Sprintf("%s is %s in the %s schema but %s in the %s one, and the names must match", w.place, w.writer, w.writes, w.reader, w.reads)
		fixReader, fixWriter = w.addAlias(), "keep the name "+w.reader.name.short
	case sizeMismatch:
		rule = fmt.Sprintf("%s has %d bytes in the %s schema but %d in the %s one, and a fixed size cannot change", w.place, w.writer.size, w.writes, w.reader.size, w.reads)
		fixReader, fixWriter = fmt.Sprintf(`keep "size": %d`, w.writer.size), fmt.Sprintf(`keep "size": %d`, w.reader.size)
	case incompatible:
		rule = fmt.Sprintf("%s of the %s schema matches more than one field of the %s one, through its name and aliases", w.place, w.reads, w.writes)
		fixReader = fmt.Sprintf("remove from field %s each alias that makes a second match", w.field.name)
		fixWriter = fmt.Sprintf("keep only one of the fields %s, %s", w.field.name, listed(w.field.aliases))
	default:
		rule = fmt.Sprintf("%s can be %s in data of the %s schema, which the %s type %s cannot read", w.place, w.writer, w.writes, w.reads, w.reader)
		fixReader, fixWriter = w.widen(), fmt.Sprintf("keep it as %s, and write %s in a new field", w.reader, w.writer)
		if w.writer.kind == nullKind {
			fixWriter = fmt.Sprintf("keep it as %s, without null", w.reader)
		}
	}
	if w.readerIsOld {
		return rule, fixWriter
	}
	return rule, fixReader
}

func (w wording) addDefault() string {
	fix := fmt.Sprintf(`make field %s a union with "null", and give it "default": null`, w.field.name)
	if fallback := plainDefault(w.field.typ); fallback != "" {
		fix = fmt.Sprintf(`give field %s a default, such as "default": %s`, w.field.name, fallback)
	}
	// A dropped field of the same type suggests a rename.
	for _, old := range w.writer.fields {
		if _, kept := w.reader.byName[old.name]; !kept && old.typ.String() == w.field.typ.String() {
			return fmt.Sprintf(`%s; or, if it is %s renamed, add "aliases": ["%s"]`, fix, old.name, old.name)
		}
	}
	return fix
}

// plainDefault returns the JSON of a default that fits t, or "" if there is no obvious one.
func plainDefault(t *node) string {
	switch t.kind {
	case nullKind:
		return "null"
	case booleanKind:
		return "false"
	case intKind, longKind, floatKind, doubleKind:
		return "0"
	case stringKind:
		return `""`
	case bytesKind:
		return `"\u0000"` // also zero as a decimal
	case arrayKind:
		return "[]"
	case mapKind:
		return "{}"
	}
	switch {
	case t.fallback != nil:
		return t.fallback.String()
	case len(t.symbols) > 0:
		return `"` + t.symbols[0] + `"`
	case t.nullBranch() >= 0:
		return "null"
	case len(t.branches) > 0:
		return plainDefault(t.branches[0])
	}
	return ""
}

func (w wording) addAlias() string {
	if !canAlias(w.reader, w.writer) {
		return "keep the name " + w.writer.name.short
	}
	return fmt.Sprintf(`add "aliases": ["%s"] to %s`, w.writer.name, w.reader)
}

func (w wording) widen() string {
	switch {
	case w.writer.kind == nullKind:
		return fmt.Sprintf(`keep "null" in a union with %s`, w.reader)
	case promotes(w.reader.kind, w.writer.kind):
		return fmt.Sprintf("keep it as %s: a number can only widen, from int to long, float and double", w.writer)
	}
	return fmt.Sprintf("keep it as %s, or make it a union of %s and %s", w.writer, w.writer, w.reader)
}
