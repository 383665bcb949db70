package expr

import (
	"slices"
	"strconv"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// toCommonType casts the items of an IN list, ARRAY or MAP to one type. The first
// item that is not NULL sets its kind; the type is of kind row.Null if there is none.
func toCommonType(items []*Expr) ([]*Expr, row.Type, error) {
	common, err := widenAll(row.Type{}, items)
	if err != nil {
		return nil, common, err
	}
	cast := make([]*Expr, len(items))
	for i, item := range items {
		if value.Cast(item.Type, common) == nil {
			return nil, common, mismatch(common, item)
		}
		cast[i] = castTo(item, common)
	}
	return cast, common, nil
}

func widenAll(common row.Type, items []*Expr) (_ row.Type, err error) {
	for _, item := range items {
		if common, err = widen(common, item); err != nil {
			break
		}
	}
	return common, err
}

// widen returns the type that holds both common and e. Literals, also inside constructors, may change their kind.
func widen(common row.Type, e *Expr) (row.Type, error) {
	if wider, ok := widerType(common, e.Type); ok {
		return wider, nil
	}
	if literal, ok := e.node.(*syntax.Literal); ok {
		if common.Kind == row.String {
			return common, nil
		}
		if literal.Kind == syntax.StringLiteral && !common.Kind.Container() {
			return widenForText(common, literal)
		}
	}
	if e.parts == nil || e.Type.Kind != common.Kind {
		return common, mismatch(common, e)
	}
	switch common.Kind {
	case row.Array:
		elem, err := widenAll(*common.Elem, e.parts)
		return row.ArrayType(elem), err
	case row.Map:
		half := len(e.parts) / 2
		key, err := widenAll(*common.Key, e.parts[:half])
		if err != nil {
			return common, err
		}
		elem, err := widenAll(*common.Elem, e.parts[half:])
		return row.MapType(key, elem), err
	}
	var err error
	merged, _ := mergeFields(common, e.Type, func(t row.Type, i int) (row.Type, bool) {
		t, err = widen(t, e.parts[i])
		return t, err == nil
	})
	return merged, err
}

func mismatch(common row.Type, e *Expr) error {
	return diag.At(e.span(), "%s has no common type with the %s before it", e.describe(), common).Hint("CAST them to one type")
}

// widerType returns the type that holds the values of both a and b.
func widerType(a, b row.Type) (row.Type, bool) {
	switch {
	case a.Kind == row.Null:
		return b, true
	case b.Kind == row.Null:
		return a, true
	case a.Kind.Numeric() && b.Kind.Numeric():
		return value.WiderNumber(a, b), true
	case a.Kind != b.Kind:
		return a, false
	case a.Kind == row.Array:
		elem, ok := widerType(*a.Elem, *b.Elem)
		return row.ArrayType(elem), ok
	case a.Kind == row.Map:
		key, keyOK := widerType(*a.Key, *b.Key)
		elem, ok := widerType(*a.Elem, *b.Elem)
		return row.MapType(key, elem), ok && keyOK
	case a.Kind == row.Struct:
		return mergeFields(a, b, func(t row.Type, i int) (row.Type, bool) { return widerType(t, b.Fields[i].Type) })
	}
	return a, true
}

// mergeFields returns a STRUCT with the fields of both. merge gives the type of a field of a that is also b's ith.
func mergeFields(a, b row.Type, merge func(t row.Type, i int) (row.Type, bool)) (row.Type, bool) {
	fields := slices.Clone(a.Fields)
	for i, field := range b.Fields {
		at := row.FieldIndex(a.Fields, field.Name)
		if at < 0 {
			fields = append(fields, field)
			continue
		}
		var ok bool
		if fields[at].Type, ok = merge(fields[at].Type, i); !ok {
			return a, false
		}
	}
	return row.StructType(fields...), true
}

// widenForText reads a string literal as a value of common's kind.
func widenForText(common row.Type, literal *syntax.Literal) (row.Type, error) {
	text := value.Trim(literal.Text)
	switch {
	case common.Kind == row.Boolean:
		if _, ok := value.ParseBool(text); ok {
			return common, nil
		}
	case common.Kind.Numeric():
		if _, err := strconv.ParseInt(text, 10, 32); err == nil {
			return value.WiderNumber(common, row.Int.Type()), nil
		}
		if _, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.WiderNumber(common, row.BigInt.Type()), nil
		}
		if d, err := value.ParseDecimal(text); err == nil {
			wider := value.WiderNumber(common, value.DecimalTypeOf(d))
			return wider, checkPrecision(literal.Span, wider)
		}
	default:
		_, err := value.Cast(row.String.Type(), common)(row.NewString(text))
		if err != nil {
			return common, diag.At(literal.Span, "%w", err)
		}
		return common, nil
	}
	return common, diag.At(literal.Span, "%s is not a value of type %s", value.Quote(literal.Text), common.Kind).
		Hint("the first item sets the type; CAST it to STRING to list strings")
}
