package jsonschema

import (
	"fmt"
	"math/big"
	"strings"
	"unicode"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

func (c *comparison) strings(w, r *node) problems {
	ps := c.bounds(w, r, "maxLength", "minLength")
	switch had, has := w.source.Get("pattern"), r.source.Get("pattern"); {
	case has == nil:
	case had == nil:
		ps.add(c.added("pattern", has), "pattern")
	case had.Text != has.Text:
		ps.add(c.changed("PATTERN_CHANGED", "pattern", had, has, "which cannot be shown to accept the same strings"), "pattern")
	}
	return ps
}

func (c *comparison) numbers(w, r *node) problems {
	ps := c.bounds(w, r, "maximum", "minimum", "exclusiveMaximum", "exclusiveMinimum")
	const keyword = "multipleOf"
	switch had, has := w.source.Get(keyword), r.source.Get(keyword); {
	case numberOf(has) == nil:
	case numberOf(had) == nil:
		ps.add(c.added(keyword, has), keyword)
	case !divides(has, had):
		kind := "MULTIPLE_OF_CHANGED"
		if divides(had, has) {
			kind = "MULTIPLE_OF_EXPANDED"
		}
		ps.add(c.changed(kind, keyword, had, has, fmt.Sprintf("and %s does not divide %s", has, had)), keyword)
	}
	if r.integer && !w.integer {
		ps.add(c.typeChanged("TYPE_NARROWED", w, r))
	}
	return ps
}

func divides(divisor, n *jsontree.Value) bool {
	d, ok := new(big.Rat).SetString(divisor.Text)
	m, ok2 := new(big.Rat).SetString(n.Text)
	return ok && ok2 && d.Sign() != 0 && m.Quo(m, d).IsInt()
}

func (c *comparison) enums(w, r *node) problems {
	_, written := w.values()
	keyword, read := r.values()
	unmatched, known := map[string]bool{}, map[string]bool{}
	for _, v := range read {
		key := canonical(v)
		unmatched[key], known[key] = true, true
	}
	var lost []*jsontree.Value
	for _, v := range written {
		key := canonical(v)
		if delete(unmatched, key); !known[key] {
			lost = append(lost, v)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	kind := "ENUM_ARRAY_NARROWED"
	if len(unmatched) > 0 {
		kind = "ENUM_ARRAY_CHANGED"
	}
	values := jsontree.Array(lost...).String()
	return problem(kind, fmt.Sprintf("the %s schema does not accept the values %s", c.reader, values),
		c.either(`keep these values in an "enum"`, "leave these values out until every reader accepts them")).under("/" + keyword)
}

// bounds reports each limit that the reader has and the writer lacks, or has looser.
func (c *comparison) bounds(w, r *node, keywords ...string) (ps problems) {
	for _, keyword := range keywords {
		had, has := w.bound(keyword), r.bound(keyword)
		tighter, change := 1, "_INCREASED"
		if strings.Contains(strings.ToLower(keyword), "max") {
			tighter, change = -1, "_DECREASED"
		}
		switch {
		case numberOf(has) == nil:
		case numberOf(had) == nil:
			ps.add(c.added(keyword, has), keyword)
		case numberOf(has).Cmp(numberOf(had)) == tighter:
			ps.add(c.changed(upperSnake(keyword)+change, keyword, had, has, fmt.Sprintf("so the %s schema is stricter", c.reader)), keyword)
		}
	}
	return ps
}

// bound returns a limit that is in force.
func (n *node) bound(keyword string) *jsontree.Value {
	v := n.source.Get(keyword)
	switch {
	case n.draft < firstDraft(keyword):
		return nil
	case v == nil && keyword == "minContains" && n.source.Get("contains") != nil:
		return &jsontree.Value{Kind: jx.Number, Text: "1"}
	}
	return v
}

// added is the problem of a restriction that only the reader has.
func (c *comparison) added(keyword string, v *jsontree.Value) problems {
	setting := fmt.Sprintf("%q: %s", keyword, v.String())
	return problem(upperSnake(keyword)+"_ADDED", fmt.Sprintf("only the %s schema has %s, which %s records need not meet", c.reader, setting, c.writer),
		c.either("remove ", "keep ")+setting)
}

func (c *comparison) changed(kind, keyword string, writers, readers *jsontree.Value, why string) problems {
	before, after := c.oldAndNew(writers.String(), readers.String())
	return problem(kind, fmt.Sprintf("%q changed from %s to %s, %s", keyword, before, after, why), fmt.Sprintf("keep %q: %s", keyword, before))
}

// upperSnake turns maxLength into MAX_LENGTH.
func upperSnake(keyword string) string {
	var out strings.Builder
	for _, r := range keyword {
		if unicode.IsUpper(r) {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToUpper(r))
	}
	return out.String()
}
