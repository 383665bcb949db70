package expr

import (
	"slices"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/joiner/internal/value"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func (c *compilation) newArray(n *syntax.Array) (*Expr, error) {
	parts, err := c.compileAll(n.Elements...)
	if err != nil {
		return nil, err
	}
	items, elem, err := typedItems(n, parts, "an ARRAY", "element")
	if err != nil {
		return nil, err
	}
	return c.construct(row.ArrayType(elem), parts, items, row.NewArray), nil
}

func (c *compilation) newMap(n *syntax.Map) (*Expr, error) {
	count := len(n.Entries)
	nodes := make([]syntax.Expr, 2*count)
	for i, entry := range n.Entries {
		nodes[i], nodes[count+i] = entry.Key, entry.Value
	}
	parts, err := c.compileAll(nodes...)
	if err != nil {
		return nil, err
	}
	keys, key, err := typedItems(n, parts[:count], "a MAP", "key")
	if err != nil {
		return nil, err
	}
	values, elem, err := typedItems(n, parts[count:], "a MAP", "value")
	if err != nil {
		return nil, err
	}
	if err := CheckSize(n.Span, row.MapType(key, elem)); err != nil {
		return nil, err
	}
	return c.construct(row.MapType(key, elem), parts, slices.Concat(keys, values), func(items []row.Value) row.Value {
		var m value.MapBuilder
		for i := range count {
			m.Put(items[i], items[count+i])
		}
		return m.Map()
	}), nil
}

func typedItems(n syntax.Expr, parts []*Expr, container, item string) ([]*Expr, row.Type, error) {
	items, common, err := toCommonType(parts)
	if err == nil && common.Kind == row.Null {
		err = diag.At(n.Pos(), "%s needs at least one %s that is not NULL, to know its type", container, item).
			Hint("add one, or write CAST(NULL AS type)")
	}
	return items, common, err
}

func (c *compilation) newStruct(n *syntax.Struct) (*Expr, error) {
	var fields fieldList
	parts := make([]*Expr, len(n.Fields))
	for i, field := range n.Fields {
		var err error
		if parts[i], err = c.compile(field.Value); err != nil {
			return nil, err
		}
		if parts[i].Type.Kind == row.Null {
			return nil, diag.At(parts[i].span(), "the type of field %s cannot be told from NULL", field.Name.Name).
				Hint("write CAST(NULL AS type)")
		}
		if err := fields.add(field.Name, parts[i].Type); err != nil {
			return nil, err
		}
	}
	t := row.StructType(fields.list...)
	return c.construct(t, parts, parts, row.NewStruct), CheckSize(n.Span, t)
}

// construct evaluates items and hands them to build. parts are the items before any cast.
func (c *compilation) construct(t row.Type, parts, items []*Expr, build func([]row.Value) row.Value) *Expr {
	contained := make([]*Expr, len(items))
	for i, item := range items {
		contained[i] = c.contained(item)
	}
	return folded(&Expr{Type: t, parts: parts, Eval: func(env *Env) (_ row.Value, err error) {
		values := make([]row.Value, len(contained))
		for i, item := range contained {
			if values[i], err = item.Eval(env); err != nil {
				return row.Value{}, err
			}
		}
		return build(values), nil
	}}, items...)
}

func (c *compilation) field(n *syntax.FieldRef) (*Expr, error) {
	base, err := c.compile(n.X)
	if err != nil {
		return nil, err
	}
	if base.Type.Kind != row.Struct {
		return nil, diag.At(n.Span, "%s is not a STRUCT, so it has no field %s", base.describe(), n.Name).
			Hint("read an ARRAY or a MAP with [ ], and JSON text with EXTRACTJSONFIELD")
	}
	fields := base.Type.Fields
	i := row.FieldIndex(fields, n.Name)
	if i < 0 {
		names := make([]string, len(fields))
		for i, field := range fields {
			names[i] = field.Name
		}
		return nil, diag.At(n.Span, "%s has no field %s", base.describe(), n.Name).Suggest(n.Name, names)
	}
	return derive(fields[i].Type, base, func(v row.Value) (row.Value, error) {
		if v.IsNull() {
			return v, nil
		}
		return v.Items()[i], nil
	}), nil
}

func (c *compilation) subscript(n *syntax.Subscript) (*Expr, error) {
	operands, err := c.compileAll(n.X, n.Index)
	if err != nil {
		return nil, err
	}
	base, index := operands[0], operands[1]
	switch base.Type.Kind {
	case row.Array:
		return element(base, index)
	case row.Map:
		return entry(base, index)
	}
	return nil, diag.At(n.Span, "%s is not an ARRAY or a MAP, so it takes no subscript", base.describe()).
		Hint("read a STRUCT with ->, and part of a string with SUBSTRING")
}

func element(array, index *Expr) (*Expr, error) {
	if kind := index.Type.Kind; kind != row.Int && kind != row.BigInt {
		return nil, diag.At(index.span(), "an ARRAY's index must be an INT or a BIGINT, not %s", index.describe()).Hint("CAST it to INT")
	}
	nullIndex := nullOperand(index)
	return combine(*array.Type.Elem, array, index, func(_ *Env, a, i row.Value) (row.Value, error) {
		if i.IsNull() && !a.IsNull() {
			return row.Value{}, nullIndex
		}
		items, at := a.Items(), int(i.Int())
		if at < 0 {
			at += len(items) + 1
		}
		if at < 1 || at > len(items) {
			return row.Value{}, nil
		}
		return items[at-1], nil
	}), nil
}

func entry(m, key *Expr) (*Expr, error) {
	keyType, ok := widerType(*m.Type.Key, key.Type)
	if !ok {
		return nil, diag.At(key.span(), "the keys of this MAP are %s, not %s", m.Type.Key, key.describe()).Hint("CAST the key")
	}
	m = castTo(m, row.MapType(keyType, *m.Type.Elem))
	return combine(*m.Type.Elem, m, castTo(key, keyType), func(_ *Env, m, key row.Value) (row.Value, error) {
		if i := value.KeyIndex(m.Items(), key); i >= 0 {
			return m.Items()[i+1], nil
		}
		return row.Value{}, nil
	}), nil
}
