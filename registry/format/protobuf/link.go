package protobuf

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// symbols holds the messages and enums of a schema and of what it imports, by full name.
type symbols map[string]typeRef

// link names the types that f declares, adds them, and resolves those that it uses.
func (s symbols) link(f *file) error {
	l := nameLinker{symbols: s, file: f}
	l.declare(&f.declarations, f.pkg)
	if l.err != nil {
		return l.err
	}
	l.resolveAll(&f.declarations, f.pkg)
	for _, service := range f.services {
		for _, m := range service.methods {
			l.resolve(&m.in, f.pkg)
			l.resolve(&m.out, f.pkg)
		}
	}
	return l.err
}

// find looks for name in scope, then in each scope around it.
func (s symbols) find(name, scope string) (typeRef, bool) {
	if full, absolute := strings.CutPrefix(name, "."); absolute {
		name, scope = full, ""
	}
	for {
		if t, ok := s[qualify(scope, name)]; ok || scope == "" {
			return t, ok
		}
		scope = scope[:max(0, strings.LastIndexByte(scope, '.'))]
	}
}

// nameLinker links one file. It keeps the first error.
type nameLinker struct {
	symbols symbols
	file    *file
	err     error
}

func (l *nameLinker) declare(d *declarations, scope string) {
	for _, m := range d.messages {
		l.declareMessage(m, scope)
	}
	for _, e := range d.enums {
		e.fullName = l.add(scope, e.name, typeRef{kind: protoreflect.EnumKind, enum: e})
	}
	for _, e := range d.extends {
		l.declareGroups(e.fields, scope)
	}
}

func (l *nameLinker) declareMessage(m *message, scope string) {
	m.file = l.file
	m.fullName = l.add(scope, m.name, typeRef{kind: protoreflect.MessageKind, message: m})
	l.declare(&m.declarations, m.fullName)
	l.declareGroups(m.allFields(), m.fullName)
}

func (l *nameLinker) declareGroups(fields []*field, scope string) {
	for _, f := range fields {
		if f.group != nil {
			l.declareMessage(f.group, scope)
		}
	}
}

func (l *nameLinker) add(scope, name string, t typeRef) (fullName string) {
	if len(scope)+len(name) >= maxNameBytes {
		l.err = fmt.Errorf("the full name of %.40s is longer than %d bytes", name, maxNameBytes)
		return ""
	}
	fullName = qualify(scope, name)
	l.symbols[fullName] = t
	return fullName
}

func (l *nameLinker) resolveAll(d *declarations, scope string) {
	for _, m := range d.messages {
		l.resolveMessage(m)
	}
	for _, e := range d.extends {
		l.resolve(&e.target, scope)
		l.resolveFields(e.fields, scope)
	}
}

func (l *nameLinker) resolveMessage(m *message) {
	l.resolveFields(m.allFields(), m.fullName)
	l.resolveAll(&m.declarations, m.fullName)
}

func (l *nameLinker) resolveFields(fields []*field, scope string) {
	for _, f := range fields {
		if f.group == nil {
			l.resolve(&f.typ, scope)
			continue
		}
		f.typ.kind, f.typ.message = protoreflect.GroupKind, f.group
		l.resolveMessage(f.group)
	}
}

func (l *nameLinker) resolve(t *typeRef, scope string) {
	if t.kind = scalarKind(t.name); t.kind != 0 || l.err != nil {
		return
	}
	found, ok := l.symbols.find(t.name, scope)
	if !ok {
		l.err = fmt.Errorf("unknown type %s: declare it, or import its file and list that file among the references", t.name)
		if t.at != "" {
			l.err = fmt.Errorf("%s: %w", t.at, l.err)
		}
	}
	t.kind, t.message, t.enum = found.kind, found.message, found.enum
}
