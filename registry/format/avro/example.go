package avro

import (
	"slices"

	hamba "github.com/hamba/avro/v2"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// unreadableExample returns, as JSON, a small datum of writer that leads along route to
// the cause. It is "" unless reading that datum with reader really fails.
func unreadableExample(reader, writer *schema, route *step, why *cause) string {
	b := exampleBuilder{out: newOutput(), why: why, room: maxExampleSize}
	if b.write(writer.root, route); b.room < 0 {
		return ""
	}
	// The JSON is what gets checked: bare, it may fit another branch of a union than was meant.
	for _, tagged := range []bool{false, true} {
		text := jsonPrinter{cursor: newCursor(b.out.Buffer()), tagged: tagged}.append(nil, writer.root)
		payload, err := writer.FromJSON(nil, text, format.JSONOptions{})
		if err != nil {
			continue
		}
		if c := newCursor(writer.withLength(payload)); !resolves(c, reader.root, writer.root) && c.err == nil {
			return string(text)
		}
	}
	return ""
}

// maxExampleSize counts values and fixed bytes. It also ends a record that must hold itself.
const maxExampleSize = 1000

type exampleBuilder struct {
	out  *hamba.Writer
	why  *cause
	room int
}

// write appends a datum of t. Off the route, where route is nil, it is as small as can be.
func (b *exampleBuilder) write(t *node, route *step) {
	for route != nil && route.index < 0 {
		route = route.next
	}
	if b.room -= 1 + t.size; b.room < 0 {
		return
	}
	switch t.kind {
	case booleanKind:
		b.out.WriteBool(true)
	case intKind:
		b.out.WriteInt(1)
	case longKind:
		b.out.WriteLong(5_000_000_000)
	case floatKind:
		b.out.WriteFloat(1.5)
	case doubleKind:
		b.out.WriteDouble(1.5)
	case bytesKind:
		b.out.WriteBytes([]byte{1})
	case stringKind:
		b.out.WriteString("text")
	case fixedKind:
		writeRaw(b.out, make([]byte, t.size))
	case enumKind:
		symbol := 0
		if t == b.why.writer && b.why.kind == missingSymbols {
			symbol = t.byName[unknownSymbols(b.why.reader, t)[0]]
		}
		b.out.WriteLong(int64(symbol))
	case arrayKind, mapKind:
		if route != nil {
			if b.out.WriteLong(1); t.kind == mapKind {
				b.out.WriteString("key")
			}
			b.write(t.elem, route.next)
		}
		b.out.WriteLong(0)
	case recordKind:
		for i, f := range t.fields {
			if route != nil && route.index == i {
				b.write(f.typ, route.next)
			} else {
				b.write(f.typ, nil)
			}
		}
	case unionKind:
		b.writeUnion(t, route)
	}
}

func (b *exampleBuilder) writeUnion(t *node, route *step) {
	branch := t.nullBranch()
	switch {
	case len(t.branches) == 0:
		b.room = -1
		return
	case route != nil:
		branch, route = route.index, route.next
	case branch < 0:
		branch = max(slices.IndexFunc(t.branches, func(n *node) bool { return n.kind != recordKind }), 0)
	}
	b.out.WriteLong(int64(branch))
	b.write(t.branches[branch], route)
}

// resolves reads one datum of writer as reader, by the specification's rules of schema resolution.
func resolves(c *cursor, reader, writer *node) bool {
	if writer.kind == unionKind {
		branch := c.index(len(writer.branches), "union branch")
		return c.err == nil && resolves(c, reader, writer.branches[branch])
	}
	if reader.kind == unionKind {
		start := *c
		return slices.ContainsFunc(reader.branches, func(branch *node) bool {
			work := c.work
			*c = start
			c.work = work
			return resolves(c, branch, writer)
		})
	}
	if reader.kind != writer.kind && !promotes(writer.kind, reader.kind) || !namesMatch(reader, writer) || reader.size != writer.size {
		return false
	}
	switch writer.kind {
	case enumKind:
		symbol := c.index(len(writer.symbols), "enum symbol")
		if c.err != nil {
			return false
		}
		_, known := reader.byName[writer.symbols[symbol]]
		return known || reader.fallback != nil
	case arrayKind, mapKind:
		for range c.items() {
			if writer.kind == mapKind {
				c.bytes()
			}
			if !resolves(c, reader.elem, writer.elem) {
				return false
			}
		}
	case recordKind:
		return c.spend() && resolvesFields(c, reader, writer)
	default:
		c.skip(writer)
	}
	return true
}

func resolvesFields(c *cursor, reader, writer *node) bool {
	targets := make([]*node, len(writer.fields))
	for _, f := range reader.fields {
		if sources := writerFields(f, writer); len(sources) > 0 {
			targets[sources[0]] = f.typ
		} else if f.fallback == nil {
			return false
		}
	}
	for i, f := range writer.fields {
		if targets[i] == nil {
			c.skip(f.typ)
		} else if !resolves(c, targets[i], f.typ) {
			return false
		}
	}
	return true
}
