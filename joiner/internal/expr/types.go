package expr

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// maxPrecision bounds the digits of a computed DECIMAL, and so the cost of one operation.
const maxPrecision = 10_000

// A registered type or a lambda can double a type with a few words. These bound it as it is spelled out.
const (
	maxTypeParts = 100_000
	maxTypeDepth = 1000
)

// CheckSize refuses a type that is too large.
func CheckSize(span diag.Span, t row.Type) error {
	room := maxTypeParts
	var fits func(t *row.Type, depth int) bool
	fits = func(t *row.Type, depth int) bool {
		if t == nil {
			return true
		}
		room--
		return room >= 0 && depth <= maxTypeDepth && fits(t.Key, depth+1) && fits(t.Elem, depth+1) &&
			!slices.ContainsFunc(t.Fields, func(f row.Field) bool { return !fits(&f.Type, depth+1) })
	}
	if !fits(&t, 1) {
		return diag.At(span, "spelled out, the type here has more than the limit of %d parts or %d levels", maxTypeParts, maxTypeDepth).Hint("keep only the fields that you need")
	}
	return nil
}

// Type returns the type that t names.
func (c *Compiler) Type(t *syntax.Type) (row.Type, error) {
	named, err := c.typeOf(t)
	if err != nil {
		return named, err
	}
	return named, CheckSize(t.Span, named)
}

func (c *Compiler) typeOf(t *syntax.Type) (row.Type, error) {
	switch t.Name {
	case "DECIMAL":
		return row.DecimalType(t.Precision, t.Scale), nil
	case "ARRAY":
		elem, err := c.typeOf(t.Elem)
		return row.ArrayType(elem), err
	case "MAP":
		key, err := c.typeOf(t.Key)
		if err != nil {
			return row.Type{}, err
		}
		elem, err := c.typeOf(t.Elem)
		return row.MapType(key, elem), err
	case "STRUCT":
		return c.structType(t)
	}
	var names []string
	for kind := row.Boolean; !kind.Container(); kind++ {
		if kind.String() == t.Name {
			return kind.Type(), nil
		}
		names = append(names, kind.String())
	}
	if c.Types != nil {
		if registered, ok := c.Types(t.Name); ok {
			return registered, nil
		}
	}
	return row.Type{}, diag.At(t.Span, "there is no type %s", t.Name).
		Hint("use BOOLEAN, INT, BIGINT, DOUBLE, DECIMAL(p,s), STRING, BYTES, DATE, TIME, TIMESTAMP, ARRAY, MAP, STRUCT or a name from SHOW TYPES").
		Suggest(t.Name, names)
}

func (c *Compiler) structType(t *syntax.Type) (row.Type, error) {
	var fields fieldList
	for _, field := range t.Fields {
		fieldType, err := c.typeOf(field.Type)
		if err == nil {
			err = fields.add(field.Name, fieldType)
		}
		if err != nil {
			return row.Type{}, err
		}
	}
	return row.StructType(fields.list...), nil
}

// fieldList gathers the fields of a STRUCT.
type fieldList struct {
	list  []row.Field
	taken map[string]bool
}

func (f *fieldList) add(name syntax.Ident, t row.Type) error {
	if f.taken[name.Name] {
		return diag.At(name.Span, "duplicate field name %s in STRUCT", name.Name).Hint("rename or remove one of them")
	}
	if f.taken == nil {
		f.taken = map[string]bool{}
	}
	f.taken[name.Name] = true
	f.list = append(f.list, row.Field{Name: name.Name, Type: t})
	return nil
}

func checkPrecision(span diag.Span, t row.Type) error {
	if t.Precision > maxPrecision {
		return diag.At(span, "%s has more than the limit of %d digits", t, maxPrecision).Hint("use a smaller DECIMAL")
	}
	return nil
}
