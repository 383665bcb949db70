package avro

import (
	"fmt"
	"slices"

	"github.com/go-faster/jx"
)

// checkDefaults checks that each field's default fits its type, as loosely as Java does.
func checkDefaults(records []*node) error {
	c := defaultChecker{verdicts: map[typedValue]bool{}}
	for _, record := range records {
		for _, f := range record.fields {
			if f.fallback == nil || c.fits(f.typ, f.fallback) {
				continue
			}
			if c.work > maxDefaultWork {
				return fmt.Errorf("%s: the default of field %s is too large to check: make it smaller", record, f.name)
			}
			fix := "change the default or the type"
			if f.fallback.is(jx.Null) {
				fix = `for a field that may be null, make its type a union with "null"`
			}
			return fmt.Errorf("%s: the default %s of field %s is not a valid %s: %s", record, f.fallback, f.name, f.typ, fix)
		}
	}
	return nil
}

const maxDefaultWork = 10_000_000

type typedValue struct {
	t *node
	v *value
}

type defaultChecker struct {
	verdicts map[typedValue]bool // for records, whose fields' defaults may lead back to them
	work     int
}

func (c *defaultChecker) fits(t *node, v *value) bool {
	if c.work++; v == nil || c.work > maxDefaultWork {
		return false
	}
	switch t.kind {
	case nullKind:
		return v.is(jx.Null)
	case booleanKind:
		return v.is(jx.Bool)
	case intKind:
		_, ok := v.integer(32)
		return ok
	case longKind:
		_, ok := v.integer(64)
		return ok
	case floatKind, doubleKind:
		return v.is(jx.Number)
	case arrayKind:
		return v.is(jx.Array) && !slices.ContainsFunc(v.items, func(item *value) bool { return !c.fits(t.elem, item) })
	case mapKind:
		return v.is(jx.Object) && !slices.ContainsFunc(v.members, func(m member) bool { return !c.fits(t.elem, m.value) })
	case unionKind:
		return slices.ContainsFunc(t.branches, func(branch *node) bool { return c.fits(branch, v) })
	case recordKind:
		return v.is(jx.Object) && c.fitsRecord(t, v)
	}
	return v.is(jx.String)
}

func (c *defaultChecker) fitsRecord(t *node, v *value) bool {
	key := typedValue{t, v}
	if verdict, known := c.verdicts[key]; known {
		return verdict
	}
	c.verdicts[key] = false
	c.work += len(t.fields) + len(v.members)
	values := make([]*value, len(t.fields))
	for _, m := range v.members {
		if i, ok := t.byName[m.key]; ok {
			values[i] = m.value
		}
	}
	for i, f := range t.fields {
		if values[i] == nil {
			values[i] = f.fallback
		}
		if !c.fits(f.typ, values[i]) {
			return false
		}
	}
	c.verdicts[key] = true
	return true
}
