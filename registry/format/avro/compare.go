package avro

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Confluent's names for what can be wrong.
const (
	typeMismatch   = "TYPE_MISMATCH"
	nameMismatch   = "NAME_MISMATCH"
	sizeMismatch   = "FIXED_SIZE_MISMATCH"
	missingSymbols = "MISSING_ENUM_SYMBOLS"
	missingDefault = "READER_FIELD_MISSING_DEFAULT_VALUE"
	missingBranch  = "MISSING_UNION_BRANCH"
	incompatible   = "INCOMPATIBLE" // Java gives up without a kind
)

const (
	maxFindings      = 50
	maxComparedPairs = 500_000
	maxCompareDepth  = 10_000
)

// CanRead lists the problems in Java's order, each with Java's kind and JSON pointer.
func (s *schema) CanRead(other format.Schema, opts format.CompareOptions) []format.Problem {
	writer, ok := other.(*schema)
	if !ok {
		return []format.Problem{{Kind: typeMismatch, Path: "/", Rule: "only one of the schemas is Avro", Fix: "use another subject"}}
	}
	c := comparison{results: map[pair][]finding{}}
	findings := c.compare(s.root, writer.root)
	if c.tooLarge {
		return []format.Problem{{
			Kind: incompatible, Path: "/", Fix: "split the schema into several subjects",
			Rule: fmt.Sprintf("comparing the schemas takes more than %d pairs of types, or %d levels", maxComparedPairs, maxCompareDepth),
		}}
	}
	var problems []format.Problem
	for _, f := range findings {
		problems = append(problems, f.explain(s, writer, opts.ReaderIsOld))
	}
	return problems
}

// finding is one incompatibility, seen from some pair of types above it.
type finding struct {
	kind string
	path *step // from that pair to where Java reports it
	*cause
}

// cause is what is wrong at bottom. Java stops at a union that lacks a branch;
// the cause goes on into the branch that was meant to match.
type cause struct {
	kind           string
	below          *step // from the end of the finding's path
	reader, writer *node
	field          *field // the reader's, for missingDefault and incompatible
}

// step leads from a pair of types to a pair inside it.
type step struct {
	pointer string // its part of the JSON pointer
	label   string // its part of the path that people read
	index   int    // the writer's field or branch; -1 where the writer stays as it is
	next    *step
}

type pair struct{ reader, writer *node }

type comparison struct {
	results  map[pair][]finding
	depth    int
	tooLarge bool
}

// compare remembers its results. A pair that is met again inside itself counts as compatible.
func (c *comparison) compare(reader, writer *node) []finding {
	if reader.kind.primitive() && writer.kind.primitive() {
		return c.compareTypes(reader, writer)
	}
	findings, known := c.results[pair{reader, writer}]
	if known {
		return findings
	}
	if c.tooLarge = c.tooLarge || len(c.results) >= maxComparedPairs || c.depth >= maxCompareDepth; c.tooLarge {
		return nil
	}
	c.results[pair{reader, writer}] = nil
	c.depth++
	findings = c.compareTypes(reader, writer)
	c.depth--
	c.results[pair{reader, writer}] = findings
	return findings
}

func (c *comparison) compareTypes(reader, writer *node) (findings []finding) {
	found := func(kind, pointer string) finding {
		return finding{kind, &step{pointer: pointer, index: -1}, &cause{kind: kind, reader: reader, writer: writer}}
	}
	switch {
	case writer.kind == unionKind:
		for i, branch := range writer.branches {
			findings = appendBelow(findings, step{pointer: "/" + strconv.Itoa(i), index: i}, c.compare(reader, branch))
		}
		return findings
	case reader.kind == unionKind:
		return c.compareBranches(reader, writer)
	case reader.kind != writer.kind && !promotes(writer.kind, reader.kind):
		return []finding{found(typeMismatch, "")}
	case reader.elem != nil:
		return appendBelow(nil, step{pointer: "/" + elemKey(reader.kind), label: "[]"}, c.compare(reader.elem, writer.elem))
	case reader.kind.named() && !namesMatch(reader, writer):
		findings = append(findings, found(nameMismatch, "/name"))
	}
	switch {
	case reader.kind == recordKind:
		findings = c.compareFields(findings, reader, writer)
	case reader.kind == fixedKind && reader.size != writer.size:
		findings = append(findings, found(sizeMismatch, "/size"))
	case reader.kind == enumKind && reader.fallback == nil && len(unknownSymbols(reader, writer)) > 0:
		findings = append(findings, found(missingSymbols, "/symbols"))
	}
	return findings
}

func appendBelow(findings []finding, first step, below []finding) []finding {
	for _, f := range below[:min(len(below), max(maxFindings-len(findings), 0))] {
		path := first
		path.next, f.path = f.path, &path
		findings = append(findings, f)
	}
	return findings
}

// compareBranches looks for a branch of the union reader that reads writer, which is no union.
func (c *comparison) compareBranches(reader, writer *node) []finding {
	why := &cause{kind: missingBranch, reader: reader, writer: writer}
	for _, branch := range reader.branches {
		findings := c.compare(branch, writer)
		if len(findings) == 0 {
			return nil
		}
		if i := slices.IndexFunc(findings, func(f finding) bool { return f.kind == incompatible }); i >= 0 {
			return findings[i : i+1] // Java tries no further branch
		}
		if branch.kind == writer.kind && namesMatch(branch, writer) {
			inner := *findings[0].cause
			inner.below = findings[0].path.then(inner.below)
			why = &inner
		}
	}
	return []finding{{kind: missingBranch, cause: why}}
}

// then returns the steps of s followed by those of rest.
func (s *step) then(rest *step) *step {
	if s == nil {
		return rest
	}
	joined := *s
	joined.next = s.next.then(rest)
	return &joined
}

func (c *comparison) compareFields(findings []finding, reader, writer *node) []finding {
	for i, f := range reader.fields {
		pointer := "/fields/" + strconv.Itoa(i)
		found := func(kind, causeKind string) finding {
			return finding{kind, &step{pointer: pointer, label: "." + f.name, index: -1}, &cause{kind: causeKind, reader: reader, writer: writer, field: f}}
		}
		switch sources := writerFields(f, writer); {
		case len(sources) == 1:
			below := c.compare(f.typ, writer.fields[sources[0]].typ)
			findings = appendBelow(findings, step{pointer: pointer + "/type", label: "." + f.name, index: sources[0]}, below)
		case len(sources) > 1:
			findings = append(findings, found(incompatible, incompatible))
		case f.fallback != nil || len(findings) >= maxFindings:
		case f.typ.kind == enumKind && f.typ.fallback != nil:
			// An enum's own default does not fill a missing field; Java files that under this kind.
			pointer += "/type"
			findings = append(findings, found(typeMismatch, missingDefault))
		default:
			findings = append(findings, found(missingDefault, missingDefault))
		}
	}
	return findings
}

// writerFields returns the positions of the writer's fields that f matches by name or alias.
func writerFields(f *field, writer *node) (positions []int) {
	if i, ok := writer.byName[f.name]; ok {
		positions = append(positions, i)
	}
	for _, alias := range f.aliases {
		if i, ok := writer.byName[alias]; ok {
			positions = append(positions, i)
		}
	}
	return positions
}

func promotes(from, to kind) bool {
	return intKind <= from && from < to && to <= doubleKind ||
		from == stringKind && to == bytesKind || from == bytesKind && to == stringKind
}

func namesMatch(reader, writer *node) bool {
	return reader.name.short == writer.name.short || canAlias(reader, writer) && slices.Contains(reader.aliases, writer.name)
}

// canAlias is false where Java ignores an alias: to the empty namespace, from inside another.
func canAlias(reader, writer *node) bool { return writer.name.space != "" || reader.name.space == "" }

func unknownSymbols(reader, writer *node) (unknown []string) {
	for _, symbol := range writer.symbols {
		if _, ok := reader.byName[symbol]; !ok {
			unknown = append(unknown, symbol)
		}
	}
	return unknown
}
