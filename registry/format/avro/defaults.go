package avro

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// unquoteNumber reads the quoted default of a float or a double, which is how NaN is written.
func unquoteNumber(v *value) (*value, error) {
	text := strings.TrimSpace(v.Text)
	if word := strings.TrimLeft(text, "+-"); word != "NaN" && word != "Infinity" {
		// Java takes a type suffix, but none of Go's other spellings of those two words.
		if text = strings.TrimRight(text, "dDfF"); strings.ContainsAny(text, "iInN_") {
			text = ""
		}
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return nil, fmt.Errorf("the default %s is not a number", v)
	}
	return &value{Kind: jx.Number, Text: strconv.FormatFloat(number, 'e', -1, 64)}, nil
}

func checkDefaults(records []*node) error {
	var c defaultChecker
	for _, record := range records {
		for _, f := range record.fields {
			if err := c.check(f); err != nil {
				return fmt.Errorf("%s: %w", record, err)
			}
		}
	}
	return nil
}

const maxDefaultWork = 10_000_000

type typedValue struct {
	t *node
	v *value
}

// defaultChecker checks that a default fits its type, as loosely as Java does.
type defaultChecker struct {
	verdicts map[typedValue]bool // for records, whose fields' defaults may lead back to them
	work     int
}

func (c *defaultChecker) check(f *field) error {
	fix := "change the default or the type"
	switch {
	case f.fallback == nil || c.fits(f.typ, f.fallback):
		return nil
	case c.work > maxDefaultWork:
		return fmt.Errorf("the default of field %s is too large to check: make it smaller", f.name)
	case f.fallback.Is(jx.Null):
		fix = `for a field that may be null, make its type a union with "null"`
	case f.typ.unfinished:
		fix = "define the type before a field that has a default of it"
	}
	return fmt.Errorf("the default %s of field %s is not a valid %s: %s", f.fallback, f.name, f.typ, fix)
}

func (c *defaultChecker) fits(t *node, v *value) bool {
	if c.work++; v == nil || c.work > maxDefaultWork {
		return false
	}
	switch t.kind {
	case nullKind:
		return v.Is(jx.Null)
	case booleanKind:
		return v.Is(jx.Bool)
	case intKind:
		_, ok := integerOf(v, 32)
		return ok
	case longKind:
		_, ok := integerOf(v, 64)
		return ok
	case floatKind, doubleKind:
		return v.Is(jx.Number)
	case arrayKind:
		return v.Is(jx.Array) && !slices.ContainsFunc(v.Items, func(item *value) bool { return !c.fits(t.elem, item) })
	case mapKind:
		return v.Is(jx.Object) && !slices.ContainsFunc(v.Members, func(m member) bool { return !c.fits(t.elem, m.Value) })
	case unionKind:
		return slices.ContainsFunc(t.branches, func(branch *node) bool { return c.fits(branch, v) })
	case recordKind:
		return v.Is(jx.Object) && !t.unfinished && c.fitsRecord(t, v)
	case undefinedKind:
		return v.Is(jx.Object) // Java takes it for a record until it is defined
	}
	return v.Is(jx.String)
}

func (c *defaultChecker) fitsRecord(t *node, v *value) bool {
	key := typedValue{t, v}
	if verdict, known := c.verdicts[key]; known {
		return verdict
	}
	if c.verdicts == nil {
		c.verdicts = map[typedValue]bool{}
	}
	c.verdicts[key] = false
	c.work += len(t.fields) + len(v.Members)
	values := make([]*value, len(t.fields))
	for _, m := range v.Members {
		if i, ok := t.byName[m.Key]; ok {
			values[i] = m.Value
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
