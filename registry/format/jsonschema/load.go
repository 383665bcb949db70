package jsonschema

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// load builds the nodes of a schema. It returns the first fault that it finds, with
// a root that is whole all the same.
func load(docs *documents) (*node, error) {
	l := loader{docs: docs, nodes: map[*jsontree.Value]*node{}}
	root := l.node(docs.root, &path{step: "#"})
	// A queue, not recursion: a chain of $refs can be far longer than any nesting.
	for i := 0; i < len(l.refs); i++ {
		r := l.refs[i]
		target, err := docs.resolve(r.text, r.scope)
		if err != nil {
			l.fail(r.at, "%v", err)
			target = jsontree.Object()
		}
		r.node.target = l.node(target, &path{step: r.text})
	}
	l.shortenRefs()
	return root, l.err
}

type loader struct {
	docs  *documents
	nodes map[*jsontree.Value]*node
	refs  []pendingRef
	err   error
}

type pendingRef struct {
	node  *node
	text  string
	scope *scope
	at    *path
}

// path is a place in a document, spelled out only for an error.
type path struct {
	parent *path
	step   string
}

func (p *path) in(step string) *path { return &path{p, step} }

func (p *path) String() string {
	if p.parent == nil {
		return p.step
	}
	return p.parent.String() + "/" + p.step
}

func (l *loader) fail(at *path, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("%s: %s", at, fmt.Sprintf(format, args...))
	}
}

// shortenRefs points each $ref at the end of its chain, and breaks a chain that has none.
func (l *loader) shortenRefs() {
	for _, r := range l.refs {
		chain := map[*node]bool{}
		end := r.node
		for ; end.kind == refKind && !chain[end]; end = end.target {
			chain[end] = true
		}
		if end.kind == refKind {
			l.fail(r.at, "%q leads only back to itself", r.text)
			end = &node{kind: anyKind}
		}
		for link := range chain {
			link.target = end
		}
	}
}

func (l *loader) node(v *jsontree.Value, at *path) *node {
	if l.nodes[v] == nil {
		l.nodes[v] = l.build(v, at)
	}
	return l.nodes[v]
}

func (l *loader) build(v *jsontree.Value, at *path) *node {
	switch {
	case v.Is(jx.Bool) && !v.IsTrue():
		return &node{kind: neverKind}
	case !isSchema(v):
		l.fail(at, "found %s where a schema is needed: an object or a boolean", v.String())
		return &node{kind: anyKind}
	case len(v.Members) == 0:
		return &node{kind: anyKind}
	}
	b := builder{loader: l, source: v, scope: l.docs.scopes[v], at: at}
	b.checkKeywords()
	switch parts := b.parts(); len(parts) {
	case 0:
		return b.new(anyKind)
	case 1:
		return parts[0]
	default:
		return b.combined("allOf", parts)
	}
}

// builder builds the nodes of one object.
type builder struct {
	*loader
	source *jsontree.Value
	scope  *scope
	at     *path
}

func (b builder) new(k kind) *node { return &node{kind: k, source: b.source, draft: b.scope.draft} }

// get returns a keyword's value, if the draft has that keyword.
func (b builder) get(keyword string) *jsontree.Value {
	if b.scope.draft < firstDraft(keyword) {
		return nil
	}
	return b.source.Get(keyword)
}

func (b builder) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(k string) bool { return b.get(k) != nil })
}

func (b builder) child(keyword string) *node { return b.node(b.get(keyword), b.at.in(keyword)) }

func (b builder) children(keyword string) []*node {
	var nodes []*node
	for i, item := range b.get(keyword).Elements() {
		nodes = append(nodes, b.node(item, b.at.in(keyword).in(strconv.Itoa(i))))
	}
	return nodes
}

func (b builder) namedChildren(keyword string) []named {
	var nodes []named
	for _, m := range b.get(keyword).Entries() {
		nodes = append(nodes, named{m.Key, b.node(m.Value, b.at.in(keyword).in(m.Key))})
	}
	return nodes
}

func (b builder) combined(combinator string, members []*node) *node {
	n := b.new(combinedKind)
	n.combinator, n.members = combinator, members
	return n
}

// parts returns a node for each kind of thing that the object says.
func (b builder) parts() []*node {
	var parts []*node
	for _, keyword := range []string{"$ref", "$recursiveRef", "$dynamicRef"} {
		if ref := b.get(keyword); ref.Is(jx.String) {
			parts = append(parts, b.new(refKind))
			b.refs = append(b.refs, pendingRef{parts[len(parts)-1], ref.Text, b.scope, b.at.in(keyword)})
		}
	}
	if len(parts) > 0 && b.scope.draft < draft2019 { // these drafts ignore what stands beside a $ref
		return parts
	}
	if b.has("enum", "const") {
		parts = append(parts, b.new(enumKind))
	}
	for _, combinator := range []string{"allOf", "anyOf", "oneOf"} {
		if b.has(combinator) {
			parts = append(parts, b.combined(combinator, b.children(combinator)))
		}
	}
	if b.has("not") {
		n := b.new(notKind)
		n.target = b.child("not")
		parts = append(parts, n)
	}
	parts = append(parts, b.types()...)
	if b.has("if", "then", "else") {
		parts = append(parts, b.new(conditionKind))
	}
	for _, uncompared := range []string{"if", "then", "else", "contains", "propertyNames"} {
		if b.has(uncompared) {
			b.child(uncompared) // for its faults
		}
	}
	return parts
}

// types returns the node for "type" or, without one, for each type whose keywords are used.
func (b builder) types() []*node {
	var nodes []*node
	switch t := b.get("type"); {
	case t.Is(jx.Array):
		seen := map[string]bool{}
		for _, name := range t.Items {
			if !seen[name.Text] {
				seen[name.Text] = true
				nodes = append(nodes, b.typed(name))
			}
		}
		return []*node{b.combined("anyOf", nodes)}
	case t != nil:
		return []*node{b.typed(t)}
	}
	for _, name := range []string{"array", "object", "number", "string"} {
		if b.has(keywordsOf(name)...) {
			nodes = append(nodes, b.typed(jsontree.String(name)))
		}
	}
	return nodes
}

func (b builder) typed(name *jsontree.Value) *node {
	switch name.Str() {
	case "null":
		return b.new(nullKind)
	case "boolean":
		return b.new(booleanKind)
	case "string":
		return b.new(stringKind)
	case "integer", "number":
		n := b.new(numberKind)
		n.integer = name.Text == "integer"
		return n
	case "object":
		return b.object()
	case "array":
		return b.array()
	}
	b.fail(b.at.in("type"), "%s is not a type: use object, array, string, integer, number, boolean or null", name.String())
	return b.new(anyKind)
}

func (b builder) object() *node {
	n := b.new(objectKind)
	n.properties, n.byName, n.required = b.namedChildren("properties"), map[string]*node{}, map[string]bool{}
	for _, p := range n.properties {
		n.byName[p.name] = p.node
	}
	for _, name := range b.get("required").Elements() {
		n.required[name.Str()] = true
	}
	for _, p := range b.namedChildren("patternProperties") {
		if pattern, err := compilePattern(p.name); err != nil {
			b.fail(b.at.in("patternProperties"), "%v", err)
		} else {
			n.patterns = append(n.patterns, patternProperty{pattern, p.node})
		}
	}
	for _, keyword := range []string{"dependencies", "dependentRequired", "dependentSchemas"} {
		for _, m := range b.get(keyword).Entries() {
			d := dependency{name: m.Key}
			for _, name := range m.Items {
				d.names = append(d.names, name.Str())
			}
			if !m.Is(jx.Array) {
				d.schema = b.node(m.Value, b.at.in(keyword).in(m.Key))
			}
			n.dependencies = append(n.dependencies, d)
		}
	}
	n.rest = b.rest("additionalProperties", "unevaluatedProperties")
	return n
}

func (b builder) array() *node {
	n := b.new(arrayKind)
	items, additional := b.get("items"), "additionalItems"
	switch {
	case b.has("prefixItems") || b.scope.draft >= draft2020 && items.Is(jx.Bool):
		n.tuple, additional = b.children("prefixItems"), "items"
	case items.Is(jx.Array):
		n.tuple = b.children("items")
	case items != nil:
		n.items = b.child("items")
	}
	n.rest = b.rest(additional, "unevaluatedItems")
	return n
}

// rest reads the first of the keywords that is there: it leaves nothing for the second.
func (b builder) rest(keywords ...string) rest {
	for _, keyword := range keywords {
		if v := b.get(keyword); v.Is(jx.Bool) {
			return rest{keyword: keyword, forbidden: !v.IsTrue()}
		} else if v != nil {
			return rest{keyword: keyword, schema: b.child(keyword)}
		}
	}
	return rest{}
}
