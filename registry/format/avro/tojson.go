package avro

import (
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (s *schema) ToJSON(dst, payload []byte, opts format.JSONOptions) ([]byte, error) {
	c := newCursor(s.withLength(payload))
	dst = jsonPrinter{cursor: c, asConnect: opts.AsConnect}.append(dst, s.root)
	if err := c.finish(); err != nil {
		return nil, err
	}
	return dst, nil
}

// jsonPrinter prints what its cursor reads. After an error, its output means nothing.
type jsonPrinter struct {
	*cursor
	// A union of several types is bare, unless one of these is set.
	asConnect bool // {"int": 1, "string": null}
	tagged    bool // {"int": 1}
}

func (p jsonPrinter) append(dst []byte, n *node) []byte {
	switch n.kind {
	case nullKind:
		return append(dst, "null"...)
	case floatKind:
		return appendDouble(dst, shortestDouble(p.float()))
	case unionKind:
		return p.appendUnion(dst, n)
	case arrayKind, mapKind:
		return p.appendItems(dst, n)
	case recordKind:
		if !p.enter() {
			return dst
		}
		dst = append(dst, '{')
		for _, f := range n.fields {
			if dst = p.append(appendKey(dst, f.name), f.typ); p.inField(f.name) {
				return dst
			}
		}
		p.depth--
		p.work -= len(n.fields)
		return append(dst, '}')
	}
	return jsonrow.AppendValue(dst, row.Type{}, scalarReader(n)(p.cursor, true))
}

func (p jsonPrinter) appendUnion(dst []byte, n *node) []byte {
	branch := p.index(len(n.branches), "union branch")
	if p.err != nil {
		return dst
	}
	if inner, _ := n.optional(); !p.asConnect && !p.tagged || inner != nil || branch == n.nullBranch() {
		return p.append(dst, n.branches[branch])
	}
	dst = append(dst, '{')
	for i, name := range n.branchNames() {
		if i == branch {
			dst = p.append(appendKey(dst, name), n.branches[i])
		} else if name != "" && p.asConnect {
			dst = append(appendKey(dst, name), "null"...)
		}
	}
	return append(dst, '}')
}

func (p jsonPrinter) appendItems(dst []byte, n *node) []byte {
	key, value, isMap := n.entry()
	if !isMap {
		dst = append(dst, '[')
		for range p.items() {
			dst = p.append(comma(dst), n.elem)
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for range p.items() {
		if text := p.append(nil, key); len(text) > 0 && text[0] == '"' {
			dst = append(append(comma(dst), text...), ':')
		} else {
			dst = appendKey(dst, string(text))
		}
		dst = p.append(dst, value)
	}
	return append(dst, '}')
}
