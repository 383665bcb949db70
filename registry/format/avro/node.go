package avro

import (
	"slices"
	"strings"
)

type kind uint8

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	arrayKind
	mapKind
	unionKind
	recordKind
	enumKind
	fixedKind
	undefinedKind // a name that is used before its definition
)

func (k kind) String() string {
	return [...]string{
		"null", "boolean", "int", "long", "float", "double", "bytes", "string",
		"array", "map", "union", "record", "enum", "fixed", "type",
	}[k]
}

func kindOf(word string) (kind, bool) {
	for k := range undefinedKind {
		if k.String() == word {
			return k, true
		}
	}
	return 0, false
}

func (k kind) primitive() bool { return k <= stringKind }
func (k kind) named() bool     { return k >= recordKind }

// name is a type's name with its namespace, which may be empty.
type name struct{ space, short string }

// nameIn reads text as a full name if it has a dot, and else as a name in space.
func nameIn(space, text string) name {
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 {
		return name{text[:dot], text[dot+1:]}
	}
	return name{space, text}
}

func (n name) String() string {
	if n.space == "" {
		return n.short
	}
	return n.space + "." + n.short
}

// node is a type. Every use of a named type is the same node, so nodes can form cycles.
type node struct {
	kind    kind
	props   []member // custom properties, logicalType among them
	logical logical

	name    name // named types
	doc     *value
	aliases []name
	// unfinished is set while the parser has not seen the end of the definition.
	unfinished bool

	isError  bool           // a record that was written as "error"
	fields   []*field       // record
	byName   map[string]int // positions of a record's fields, or of an enum's symbols
	symbols  []string       // enum
	fallback *value         // an enum's default
	size     int            // fixed
	elem     *node          // array, map
	branches []*node        // union
}

type field struct {
	name     string
	typ      *node
	doc      *value
	fallback *value // the default
	order    string // "" for ascending
	aliases  []string
	props    []member
}

func (n *node) fieldNames() []string {
	var names []string
	for _, f := range n.fields {
		names = append(names, f.name)
	}
	return names
}

// unionName is what no two branches of a union may share.
func (n *node) unionName() string {
	if n.kind.named() {
		return n.name.String()
	}
	return n.kind.String()
}

// nullBranch returns the position of null in a union, or -1.
func (n *node) nullBranch() int {
	return slices.IndexFunc(n.branches, func(b *node) bool { return b.kind == nullKind })
}

// optional returns T, and its position, for a union of only null and T.
func (n *node) optional() (t *node, branch int) {
	if len(n.branches) != 2 || n.nullBranch() < 0 {
		return nil, 0
	}
	branch = 1 - n.nullBranch()
	return n.branches[branch], branch
}

// String describes a type for a message.
func (n *node) String() string { return n.describe(3) }

func (n *node) describe(depth int) string {
	switch {
	case n.kind.named():
		return n.kind.String() + " " + n.name.String()
	case n.kind.primitive() || depth == 0:
		return n.kind.String()
	case n.elem != nil:
		return n.kind.String() + " of " + n.elem.describe(depth-1)
	}
	var branches []string
	for _, branch := range n.branches {
		branches = append(branches, branch.describe(depth-1))
	}
	return "[" + listed(branches) + "]"
}

// listed joins the first few words for a message.
func listed(words []string) string {
	const most = 12
	if len(words) > most {
		return strings.Join(words[:most], ", ") + ", …"
	}
	return strings.Join(words, ", ")
}
