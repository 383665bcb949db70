package jsonschema

import (
	"slices"
	"sync"

	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// node is a schema as Confluent compares it. Each node says one kind of thing, so an
// object with both "type" and "enum" becomes the allOf of two nodes, and a list of
// types an anyOf.
type node struct {
	kind   kind
	source *jsontree.Value // the keywords that it came from
	draft  int

	integer    bool    // numberKind
	combinator string  // combinedKind: "allOf", "anyOf" or "oneOf"
	members    []*node // combinedKind
	target     *node   // refKind, notKind

	// objectKind
	properties   []named
	byName       map[string]*node
	required     map[string]bool
	patterns     []patternProperty
	dependencies []dependency

	// arrayKind
	items *node // the schema of every item
	tuple []*node

	rest rest // the properties or items that nothing above describes

	// Worked out on first use.
	distinctOnce, formOnce sync.Once
	distinct               []*node
	formed                 *form
}

type kind uint8

const (
	anyKind kind = iota
	neverKind
	nullKind
	booleanKind
	stringKind
	numberKind
	objectKind
	arrayKind
	enumKind // or const
	combinedKind
	notKind
	conditionKind
	refKind
)

type named struct {
	name string
	*node
}

type patternProperty struct {
	pattern *pattern
	*node
}

// dependency is what a property, if present, asks for: other names, or a schema.
type dependency struct {
	name   string
	names  []string
	schema *node
}

type rest struct {
	keyword   string // the one that restricts it, if any
	forbidden bool
	schema    *node
}

func (r rest) open() bool { return !r.forbidden && r.schema == nil }

// resolved follows $refs. Loading leaves no circle of them.
func (n *node) resolved() *node {
	for n.kind == refKind {
		n = n.target
	}
	return n
}

// annotation returns a keyword of n, or of what it refers to.
func (n *node) annotation(keyword string) *jsontree.Value {
	if v := n.source.Get(keyword); v != nil {
		return v
	}
	return n.resolved().source.Get(keyword)
}

// values returns the values of an enum, or the one of a const.
func (n *node) values() (keyword string, values []*jsontree.Value) {
	if v := n.source.Get("const"); v != nil {
		return "const", []*jsontree.Value{v}
	}
	return "enum", n.source.Get("enum").Elements()
}

// isOpen reports whether an object accepts any other property with any value.
func (n *node) isOpen() bool { return n.rest.open() && len(n.patterns) == 0 }

// covering returns the schema that an object applies to an undeclared property, if any.
func (n *node) covering(name string) *node {
	if i := slices.IndexFunc(n.patterns, func(p patternProperty) bool { return p.pattern.MatchString(name) }); i >= 0 {
		return n.patterns[i].node
	}
	return n.rest.schema
}

// describe names what n accepts, for a message.
func (n *node) describe() string {
	switch n.kind {
	case combinedKind:
		if n.source.Get(n.combinator) == nil { // not written as such
			return n.source.String()
		}
		return n.combinator
	case numberKind:
		if n.integer {
			return "integer"
		}
	}
	return [...]string{
		anyKind: "any value", neverKind: "no value", nullKind: "null", booleanKind: "boolean", stringKind: "string",
		numberKind: "number", objectKind: "object", arrayKind: "array", enumKind: "an enum",
		notKind: "a not", conditionKind: "an if", refKind: "a $ref",
	}[n.kind]
}
