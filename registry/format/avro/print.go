package avro

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

// printer writes a schema byte for byte as Java does.
type printer struct {
	buf            []byte
	known          map[*node]bool // named types that are written by name alone
	sorted         bool           // the normalized form: properties and aliases in order
	sortedDefaults bool
	essential      bool // no docs, aliases or enum default, and named types only by name
	depth, deepest int  // of the JSON
}

// essence returns what must be the same if a named type is defined a second time.
func essence(n *node) []byte {
	p := printer{known: map[*node]bool{}, sorted: true, sortedDefaults: true, essential: true}
	p.object(n, "")
	return p.buf
}

func (p *printer) open(bracket byte) {
	p.buf = append(p.buf, bracket)
	p.depth++
	p.deepest = max(p.deepest, p.depth)
}

func (p *printer) close(bracket byte) {
	p.buf = append(p.buf, bracket)
	p.depth--
}

func (p *printer) key(key string) { p.buf = appendKey(p.buf, key) }

func (p *printer) text(key, text string) { p.buf = jsonrow.AppendString(appendKey(p.buf, key), text) }

func (p *printer) optionalText(key string, v *value) {
	if v.Is(jx.String) && !p.essential {
		p.text(key, v.Text)
	}
}

func (p *printer) list(key string, texts []string) {
	p.buf = append(appendKey(p.buf, key), '[')
	for _, text := range texts {
		p.buf = jsonrow.AppendString(comma(p.buf), text)
	}
	p.buf = append(p.buf, ']')
}

// node writes a type that stands in the namespace space.
func (p *printer) node(n *node, space string) {
	switch {
	case n.kind.primitive() && len(n.props) == 0:
		p.buf = jsonrow.AppendString(p.buf, n.kind.String())
	case p.known[n] || p.essential && n.kind.named():
		p.buf = jsonrow.AppendString(p.buf, n.name.seenFrom(space))
	case n.kind == unionKind:
		p.open('[')
		for _, branch := range n.branches {
			p.buf = comma(p.buf)
			p.node(branch, space)
		}
		p.close(']')
	default:
		p.object(n, space)
	}
}

func (n name) seenFrom(space string) string {
	if _, reserved := kindOf(n.short); n.space == space && !reserved {
		return n.short
	}
	return n.String()
}

func (p *printer) object(n *node, space string) {
	p.open('{')
	if n.isError {
		p.text("type", "error")
	} else {
		p.text("type", n.kind.String())
	}
	if n.kind.named() {
		p.known[n] = true
		p.text("name", n.name.short)
		if n.name.space != space {
			p.text("namespace", n.name.space)
		}
		p.optionalText("doc", n.doc)
	}
	switch n.kind {
	case arrayKind, mapKind:
		p.key(elemKey(n.kind))
		p.node(n.elem, space)
	case recordKind:
		p.key("fields")
		p.open('[')
		for _, f := range n.fields {
			p.buf = comma(p.buf)
			p.field(f, n.name.space)
		}
		p.close(']')
	case enumKind:
		p.list("symbols", n.symbols)
		p.optionalText("default", n.fallback)
	case fixedKind:
		p.buf = strconv.AppendInt(appendKey(p.buf, "size"), int64(n.size), 10)
	}
	p.buf = appendMembers(p.buf, p.orderedProps(n), p.sorted)
	p.typeAliases(n)
	p.close('}')
}

// orderedProps puts, in the normalized form, the keys of a logical type before the others.
func (p *printer) orderedProps(n *node) []member {
	if !p.sorted {
		return n.props
	}
	var first, rest []member
	logicalType := lookUp(n.props, "logicalType").Str()
	for _, m := range sortedIf(true, n.props) {
		if m.Key == "logicalType" && logicalType != "" || logicalType == "decimal" && (m.Key == "precision" || m.Key == "scale") {
			first = append(first, m)
		} else {
			rest = append(rest, m)
		}
	}
	return append(first, rest...)
}

func (p *printer) typeAliases(n *node) {
	if len(n.aliases) == 0 || p.essential {
		return
	}
	aliases := n.aliases
	if p.sorted {
		aliases = slices.SortedFunc(slices.Values(aliases), func(a, b name) int { return strings.Compare(a.String(), b.String()) })
	}
	var texts []string
	for _, alias := range aliases {
		texts = append(texts, alias.seenFrom(n.name.space))
	}
	p.list("aliases", texts)
}

func (p *printer) field(f *field, space string) {
	p.open('{')
	p.text("name", f.name)
	p.key("type")
	p.node(f.typ, space)
	p.optionalText("doc", f.doc)
	if f.fallback != nil {
		p.buf = javaStyle(p.sortedDefaults).Append(appendKey(p.buf, "default"), f.fallback)
	}
	if f.order != "" {
		p.text("order", f.order)
	}
	if aliases := f.aliases; len(aliases) > 0 && !p.essential {
		if p.sorted {
			aliases = slices.Sorted(slices.Values(aliases))
		}
		p.list("aliases", aliases)
	}
	p.buf = appendMembers(p.buf, sortedIf(p.sorted, f.props), p.sorted)
	p.close('}')
}
