package jsonschema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

func (c *comparison) objects(w, r *node) (ps problems) {
	for _, p := range w.properties {
		counterpart := r.byName[p.name]
		if counterpart == nil {
			ps.add(c.removedProperty(p, r), "properties", p.name)
			continue
		}
		ps.add(c.compare(p.node, counterpart), "properties", p.name)
		if r.needs(p.name) && !w.required[p.name] {
			ps.add(c.nowRequired("REQUIRED_ATTRIBUTE_ADDED", p.name), "required", p.name)
		}
	}
	for _, p := range r.properties {
		if w.byName[p.name] == nil {
			ps.add(c.addedProperty(p, w, r), "properties", p.name)
		}
	}
	ps.add(c.dependencies(w, r))
	ps.add(c.rest(w.rest, r.rest, "additionalProperties", c.Lenient))
	ps.add(c.bounds(w, r, "maxProperties", "minProperties"))
	return ps
}

// needs reports whether a declared property is required and has no default.
func (n *node) needs(name string) bool {
	return n.required[name] && n.byName[name].annotation("default") == nil
}

func (c *comparison) nowRequired(kind, name string) problems {
	return problem(kind, fmt.Sprintf("the %s schema requires %q, which %s records may lack", c.reader, name, c.writer),
		c.either(`give it a "default", or take it out of "required"`, `keep it among the "required" properties`))
}

// removedProperty judges a property that only the writer declares.
func (c *comparison) removedProperty(p named, r *node) problems {
	switch cover := r.covering(p.name); {
	case r.isOpen():
		return nil
	case cover != nil:
		return c.uncovered("PROPERTY_REMOVED", strconv.Quote(p.name), p.node, cover, c.Lenient)
	case c.Lenient || p.resolved().kind == neverKind:
		return nil
	}
	return problem("PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL",
		fmt.Sprintf("%s records may have %q, and the %s schema refuses properties that it does not declare", c.writer, p.name, c.reader),
		c.either(`keep the property, outside "required"`, "leave the property out until every reader declares it"))
}

// addedProperty judges a property that only the reader declares.
func (c *comparison) addedProperty(p named, w, r *node) problems {
	if !w.isOpen() {
		var ps problems
		if cover := w.covering(p.name); cover != nil {
			ps = c.uncovered("PROPERTY_ADDED", strconv.Quote(p.name), cover, p.node, c.Lenient)
		}
		if r.needs(p.name) {
			ps.add(c.nowRequired("REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL", p.name))
		}
		return ps
	}
	if p.resolved().kind == anyKind || c.Lenient && !r.needs(p.name) {
		return nil
	}
	const kind = "_ADDED_TO_OPEN_CONTENT_MODEL"
	if c.Lenient {
		return c.nowRequired("REQUIRED_PROPERTY"+kind, p.name)
	}
	subject := "OPTIONAL_PROPERTY"
	if r.needs(p.name) {
		subject = "REQUIRED_PROPERTY"
	} else if r.required[p.name] {
		subject = "REQUIRED_PROPERTY_WITH_DEFAULT"
	}
	return problem(subject+kind,
		fmt.Sprintf("the %s schema is open, so its records may already have %q with any value, and the %s schema accepts only some", c.writer, p.name, c.reader),
		c.either(`give the property the schema {}, or set the subject's compatibilityPolicy to LENIENT; a schema that has "additionalProperties": false from its first version can gain optional properties`,
			`keep the property, or set the subject's compatibilityPolicy to LENIENT`))
}

// uncovered compares a property or an item with the schema that the other side has for undeclared ones.
func (c *comparison) uncovered(change, what string, w, r *node, lenient bool) problems {
	var ps problems
	if ps.add(c.compare(w, r)); len(ps) > 0 && !lenient {
		ps.add(problem(change+"_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL",
			fmt.Sprintf("only one schema declares %s, and the %s schema refuses values that the %s one allows there", what, c.reader, c.writer),
			"give it the same schema that the other version has for what it does not declare"))
	}
	return ps
}

func (c *comparison) dependencies(w, r *node) (ps problems) {
	type key struct {
		name     string
		isSchema bool
	}
	written := map[key]dependency{}
	for _, d := range w.dependencies {
		written[key{d.name, d.schema != nil}] = d
	}
	for _, d := range r.dependencies {
		kind := "DEPENDENCY_SCHEMA_ADDED"
		had, ok := written[key{d.name, d.schema != nil}]
		switch {
		case ok && d.schema != nil:
			ps.add(c.compare(had.schema, d.schema), "dependencies", d.name)
			continue
		case ok && containsAll(had.names, d.names):
			continue
		case ok && containsAll(d.names, had.names):
			kind = "DEPENDENCY_ARRAY_EXTENDED"
		case ok:
			kind = "DEPENDENCY_ARRAY_CHANGED"
		case d.schema == nil:
			kind = "DEPENDENCY_ARRAY_ADDED"
		}
		ps.add(problem(kind, fmt.Sprintf("the %s schema asks more of a record that has %q than the %s one does", c.reader, d.name, c.writer),
			"keep its dependencies as they were"), "dependencies", d.name)
	}
	return ps
}

func containsAll(all, some []string) bool {
	set := map[string]bool{}
	for _, name := range all {
		set[name] = true
	}
	for _, name := range some {
		if !set[name] {
			return false
		}
	}
	return true
}

// rest compares what two schemas say of undeclared properties or items.
func (c *comparison) rest(w, r rest, usualKeyword string, lenient bool) (ps problems) {
	keyword := usualKeyword
	if stated := cmp.Or(r.keyword, w.keyword); strings.HasPrefix(stated, "unevaluated") {
		keyword = stated
	}
	report := func(change, verb string) {
		ps.add(problem(upperSnake(keyword)+change,
			fmt.Sprintf("the %s schema's %q %s what the %s one allows beyond its declarations", c.reader, r.keyword, verb, c.writer),
			fmt.Sprintf("keep %q as it was", r.keyword)), keyword)
	}
	switch {
	case w.forbidden || r.open():
	case w.schema != nil && r.schema != nil:
		ps.add(c.compare(w.schema, r.schema), keyword)
	case lenient:
	case r.forbidden:
		report("_REMOVED", "forbids")
	default:
		report("_NARROWED", "restricts")
	}
	return ps
}

func (c *comparison) arrays(w, r *node) (ps problems) {
	switch {
	case r.items == nil:
	case w.items == nil:
		ps.add(problem("SCHEMA_ADDED", fmt.Sprintf(`only the %s schema has one "items" schema, which %s arrays need not meet`, c.reader, c.writer),
			c.either(`remove "items"`, `keep "items"`)), "items")
	default:
		ps.add(c.compare(w.items, r.items), "items")
	}
	for i := range max(len(w.tuple), len(r.tuple)) {
		ps.add(c.tupleItem(i, w, r), "items", strconv.Itoa(i))
	}
	ps.add(c.rest(w.rest, r.rest, "additionalItems", false))
	ps.add(c.bounds(w, r, "maxItems", "minItems", "maxContains", "minContains"))
	if unique := r.source.Get("uniqueItems"); unique.IsTrue() && !w.source.Get("uniqueItems").IsTrue() {
		ps.add(c.added("uniqueItems", unique), "uniqueItems")
	}
	return ps
}

func (c *comparison) tupleItem(i int, w, r *node) problems {
	item := "item " + strconv.Itoa(i)
	switch onlyWriter, onlyReader := i >= len(r.tuple), i >= len(w.tuple); {
	case onlyWriter && r.rest.schema != nil:
		return c.uncovered("ITEM_REMOVED", item, w.tuple[i], r.rest.schema, false)
	case onlyWriter && r.rest.forbidden && w.tuple[i].resolved().kind != neverKind:
		return problem("ITEM_REMOVED_FROM_CLOSED_CONTENT_MODEL",
			fmt.Sprintf("%s arrays may have an %s, and the %s schema refuses items that it does not declare", c.writer, item, c.reader),
			c.either("keep the item", "leave the item out until every reader declares it"))
	case onlyReader && w.rest.schema != nil:
		return c.uncovered("ITEM_ADDED", item, w.rest.schema, r.tuple[i], false)
	case onlyReader && w.rest.open() && r.tuple[i].resolved().kind != anyKind:
		return problem("ITEM_ADDED_TO_OPEN_CONTENT_MODEL",
			fmt.Sprintf("%s arrays may already have any value as %s, and the %s schema accepts only some", c.writer, item, c.reader),
			c.either("give the item the schema {}", "keep the item"))
	case onlyWriter || onlyReader:
		return nil
	}
	return c.compare(w.tuple[i], r.tuple[i])
}
