package jsonschema

import (
	"fmt"
	"slices"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// Limits on one comparison. Unions compare each branch with each, and $refs nest
// without limit, so a small schema can ask for a great deal of work.
const (
	maxComparisons  = 500_000
	maxCompareDepth = 2000
	maxProblems     = 100
)

// CanRead compares as Confluent does, where the writer is its "original" schema.
func (s *schema) CanRead(writer format.Schema, opts format.CompareOptions) []format.Problem {
	c := comparison{CompareOptions: opts, reader: "new", writer: "old", known: map[pair]*verdict{}}
	if opts.ReaderIsOld {
		c.reader, c.writer = c.writer, c.reader
	}
	found := c.compare(writer.(*schema).root, s.root)
	if c.exhausted {
		found = problem("SCHEMA_TOO_COMPLEX", "the schemas have too many branches, or too long a chain of $refs, to be compared",
			"keep the branches of each union in their old order, or set the subject's compatibility to NONE")
	}
	found = found.under("#")
	for i := range found {
		if found[i].Path == "#" {
			found[i].Path = "#/"
		}
	}
	return found
}

type comparison struct {
	format.CompareOptions
	reader, writer string // "old" or "new"

	known       map[pair]*verdict
	agreed      []pair // found compatible, in order
	work, depth int
	exhausted   bool
}

type pair struct{ writer, reader *node }

type verdict struct {
	problems problems
	pending  bool
	assumed  bool // a cycle took it as compatible while it was pending
}

// problems have paths that are relative to the schemas that were compared.
type problems []format.Problem

func problem(kind, rule, fix string) problems {
	return problems{{Kind: kind, Rule: rule, Fix: fix}}
}

// under returns a copy whose paths begin with prefix.
func (ps problems) under(prefix string) problems {
	ps = slices.Clone(ps)
	for i := range ps {
		ps[i].Path = prefix + ps[i].Path
	}
	return ps
}

// add appends what was found at a place inside the schemas.
func (ps *problems) add(found problems, steps ...string) {
	found = found[:min(len(found), max(0, maxProblems-len(*ps)))]
	for _, step := range slices.Backward(steps) {
		if len(found) > 0 {
			found = found.under("/" + step)
		}
	}
	*ps = append(*ps, found...)
}

// either picks the fix for a new schema that reads, or for one that writes.
func (c *comparison) either(newReader, newWriter string) string {
	if c.ReaderIsOld {
		return newWriter
	}
	return newReader
}

// oldAndNew puts what the writer and the reader have in the order of their versions.
func (c *comparison) oldAndNew(writers, readers string) (before, after string) {
	return c.either(writers, readers), c.either(readers, writers)
}

// compare lists why r refuses values that w accepts. A cycle counts as compatible.
func (c *comparison) compare(w, r *node) problems {
	if c.work++; c.work > maxComparisons || c.depth > maxCompareDepth {
		c.exhausted = true
	}
	if c.exhausted {
		return nil
	}
	p := pair{w.resolved(), r.resolved()}
	if v := c.known[p]; v != nil {
		v.assumed = v.assumed || v.pending
		return v.problems
	}
	v, agreedBefore := &verdict{pending: true}, len(c.agreed)
	c.known[p] = v
	c.depth++
	v.problems = c.compareResolved(p.writer, p.reader)
	c.depth--
	v.pending = false
	if len(v.problems) == 0 {
		c.agreed = append(c.agreed, p)
	} else if v.assumed {
		// What was agreed on a false assumption must be looked at again.
		for _, doubtful := range c.agreed[agreedBefore:] {
			delete(c.known, doubtful)
		}
		c.agreed = c.agreed[:agreedBefore]
	}
	return v.problems
}

func (c *comparison) reads(w, r *node) bool { return len(c.compare(w, r)) == 0 }

func (c *comparison) compareResolved(w, r *node) problems {
	switch {
	case w.kind == neverKind || r.kind == anyKind:
		return nil
	case w.kind == combinedKind || r.kind == combinedKind:
		return c.combined(w, r)
	case isBytes(w) && isBytes(r):
		return nil
	case w.kind != r.kind:
		return c.typeChanged("TYPE_CHANGED", w, r)
	}
	switch w.kind {
	case stringKind:
		return c.strings(w, r)
	case numberKind:
		return c.numbers(w, r)
	case enumKind:
		return c.enums(w, r)
	case objectKind:
		return c.objects(w, r)
	case arrayKind:
		return c.arrays(w, r)
	case notKind:
		if !c.reads(r.target, w.target) {
			return problem("NOT_TYPE_EXTENDED", fmt.Sprintf(`the %s schema's "not" excludes values that the %s one allows`, c.reader, c.writer),
				c.either(`exclude no more than before`, `exclude at least what was excluded before`)).under("/not")
		}
	}
	return nil
}

// isBytes reports whether Kafka Connect wrote n for bytes. Its decimals were once
// strings and are now numbers.
func isBytes(n *node) bool { return n.source.Get("connect.type").Str() == "bytes" }

func (c *comparison) typeChanged(kind string, w, r *node) problems {
	before, after := c.oldAndNew(w.describe(), r.describe())
	return problem(kind, fmt.Sprintf("the type changed from %s to %s", before, after),
		c.either(`keep the old type, or accept both with "oneOf"`, "keep the old type, and put the new one under a new name"))
}
