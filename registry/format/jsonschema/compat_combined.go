package jsonschema

import (
	"fmt"
	"slices"
)

// combined compares two schemas of which one at least is an allOf, anyOf or oneOf.
func (c *comparison) combined(w, r *node) problems {
	switch {
	case w.kind != combinedKind:
		if (len(r.members) == 1 || r.combinator != "allOf") && slices.ContainsFunc(r.members, func(m *node) bool { return c.reads(w, m) }) {
			return nil
		}
		return c.typeChanged("TYPE_CHANGED", w, r)
	case r.kind != combinedKind:
		if (len(w.members) == 1 || w.combinator == "allOf") && slices.ContainsFunc(w.members, func(m *node) bool { return c.reads(m, r) }) {
			return nil
		}
		return c.typeChanged("TYPE_CHANGED", w, r)
	case !maySwap(w, r):
		before, after := c.oldAndNew(w.combinator, r.combinator)
		return problem("COMBINED_TYPE_CHANGED", fmt.Sprintf("%q became %q", before, after), fmt.Sprintf("keep %q", before))
	}

	var ps problems
	written, read := w.distinctMembers(), r.distinctMembers()
	switch {
	case len(written) < len(read) && r.combinator == "allOf":
		ps = problem("PRODUCT_TYPE_EXTENDED", fmt.Sprintf("the %s schema sets more conditions than the %s one", c.reader, c.writer),
			c.either("remove the added conditions", "keep every condition"))
	case len(written) > len(read) && w.combinator != "allOf":
		ps = problem("SUM_TYPE_NARROWED", fmt.Sprintf("the %s schema has fewer alternatives than the %s one", c.reader, c.writer),
			c.either("keep every alternative", "leave the added alternatives out until every reader has them"))
	}
	ps.add(c.pairMembers(written, read))
	return ps
}

func maySwap(w, r *node) bool {
	return w.combinator == r.combinator || r.combinator == "anyOf" ||
		len(w.members) == 1 && (len(r.members) == 1 || r.combinator == "oneOf") ||
		len(r.members) == 1 && w.combinator == "allOf"
}

// distinctMembers leaves out members that are written twice.
func (n *node) distinctMembers() []*node {
	n.distinctOnce.Do(func() {
		seen := map[string]bool{}
		for _, m := range n.members {
			if m.source != nil && m.source != n.source {
				text := canonical(m.source)
				if seen[text] {
					continue
				}
				seen[text] = true
			}
			n.distinct = append(n.distinct, m)
		}
	})
	return n.distinct
}

// pairMembers gives each member of the shorter list a compatible one of its own in the
// other. An early choice may take the only partner of a later member, so this is a
// maximum matching, by augmenting paths.
func (c *comparison) pairMembers(written, read []*node) problems {
	if len(read) == 0 {
		return nil
	}
	partner := slices.Repeat([]int{-1}, len(read)) // the writer's member that each has
	tried := slices.Repeat([]int{-1}, len(read))   // in which round
	var place func(i, round int) bool
	place = func(i, round int) bool {
		for offset := 0; offset < len(read) && !c.exhausted; offset++ {
			j := (i + offset) % len(read) // members mostly keep their order
			if tried[j] == round || !c.reads(written[i], read[j]) {
				continue
			}
			if tried[j] = round; partner[j] < 0 || place(partner[j], round) {
				partner[j] = i
				return true
			}
		}
		return false
	}
	var unplaced []*node
	for i, m := range written {
		if !place(i, i) {
			unplaced = append(unplaced, m)
		}
	}
	if len(written)-len(unplaced) >= min(len(written), len(read)) {
		return nil
	}
	var free []*node
	for j, m := range read {
		if partner[j] < 0 {
			free = append(free, m)
		}
	}
	return c.unpaired(unplaced[0], free)
}

// unpaired explains a member that has no partner by the likeliest of those that are free.
func (c *comparison) unpaired(w *node, free []*node) problems {
	const kind = "COMBINED_TYPE_SUBSCHEMAS_CHANGED"
	const rule = "a member of the combined schema has no compatible counterpart"
	likeliest := max(0, slices.IndexFunc(free, func(r *node) bool { return r.resolved().kind == w.resolved().kind }))
	reasons := c.compare(w, free[likeliest])
	if len(reasons) == 0 {
		return problem(kind, rule, "keep the members as they were")
	}
	reason := reasons[0]
	if reason.Kind == kind { // nested unions give the innermost reason once
		return problem(kind, reason.Rule, reason.Fix)
	}
	if reason.Path != "" {
		reason.Rule = "at " + reason.Path[1:] + ", " + reason.Rule
	}
	return problem(kind, rule+": "+reason.Rule, reason.Fix)
}
