package jsonschema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// toConnect gives a datum the shape of its SQL type: a union becomes an object with a
// member for its branch, a list of pairs an object, and a missing property its default.
// With exact, an object has the schema's properties and no others. What does not fit
// the schema stays as it is, for the row reader to refuse.
func toConnect(n *node, v *jsontree.Value, exact bool) *jsontree.Value {
	f := n.form()
	inner := func(n *node, v *jsontree.Value) *jsontree.Value { return toConnect(n, v, exact) }
	out := jsontree.Object()
	switch {
	case v.Is(jx.Null):
		return v
	case f.union:
		branch := f.branchFor(v)
		if branch < 0 {
			return v
		}
		for i, field := range f.fields {
			if i == branch {
				out.Set(field.name, inner(field.node, v))
			} else if exact {
				out.Set(field.name, jsontree.Null())
			}
		}
	case f.pairs && v.Is(jx.Array):
		for _, pair := range v.Items {
			if pair.Get("key") == nil {
				return v
			}
			out.Set(pair.Get("key").Text, inner(f.elem, cmp.Or(pair.Get("value"), jsontree.Null())))
		}
	case f.typ.Kind == row.Map && v.Is(jx.Object):
		for _, m := range v.Members {
			out.Set(m.Key, inner(f.elem, m.Value))
		}
	case f.typ.Kind == row.Array && v.Is(jx.Array):
		out = jsontree.Array()
		for _, item := range v.Items {
			out.Items = append(out.Items, inner(f.elem, item))
		}
	case len(f.fields) > 0 && v.Is(jx.Object):
		if !exact {
			out = jsontree.Object(v.Members...)
		}
		for _, field := range f.fields {
			if m := v.Get(field.name); m != nil {
				out.Set(field.name, inner(field.node, m))
			} else if fallback := field.defaultValue(); fallback != nil {
				out.Set(field.name, field.wrapBranch(fallback))
			} else if exact {
				out.Set(field.name, jsontree.Null())
			}
		}
	default:
		return v
	}
	return out
}

// wrapBranch puts a default in its union's branch. It goes no deeper, since defaults
// that call for each other would have no end.
func (n *node) wrapBranch(v *jsontree.Value) *jsontree.Value {
	if f := n.form(); f.union && f.branchFor(v) >= 0 {
		return jsontree.Object(keyed(f.fields[f.branchFor(v)].name, v))
	}
	return v
}

// branchFor returns the first branch of a union that takes v or, for an object, the
// one that declares most of its properties; -1 if there is none.
func (f *form) branchFor(v *jsontree.Value) int {
	best, bestScore := -1, 0
	for i, branch := range f.fields {
		if score := branch.form().fit(v); score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// fit is 0 if f cannot take v, and otherwise the higher the more of v it declares.
func (f *form) fit(v *jsontree.Value) int {
	var takes bool
	switch kind := f.typ.Kind; {
	case f.union, kind == row.Null:
	case kind == row.Array, f.pairs:
		takes = v.Is(jx.Array)
	case kind == row.Map, kind == row.Struct:
		takes = v.Is(jx.Object)
	case kind == row.Boolean:
		takes = v.Is(jx.Bool)
	case kind == row.String, kind == row.Bytes:
		takes = v.Is(jx.String)
	case kind == row.Double, kind == row.Decimal:
		takes = v.Is(jx.Number)
	default:
		takes = isWhole(v)
	}
	if !takes {
		return 0
	}
	score := 1
	for _, field := range f.fields {
		if m := v.Get(field.name); m != nil && field.allows(m) {
			score++
		} else if m != nil || field.required {
			return 0
		}
	}
	return score
}

// allows is false only where an enum or a const lacks v: such a property often tells a
// union's objects apart.
func (n *node) allows(v *jsontree.Value) bool {
	n = n.resolved()
	if n.source.Get("enum") == nil && n.source.Get("const") == nil {
		return true
	}
	_, values := n.values()
	text := canonical(v)
	return slices.ContainsFunc(values, func(allowed *jsontree.Value) bool { return canonical(allowed) == text })
}

// appendFromConnect appends the payload for JSON in the shape that toConnect gives.
// dst may be the memory before text.
func appendFromConnect(dst []byte, root *node, text []byte) ([]byte, error) {
	v, err := jsontree.Parse(text)
	if err == nil {
		v, err = fromConnect(root, v)
	}
	if err != nil {
		return nil, err
	}
	return v.Append(dst), nil
}

func fromConnect(n *node, v *jsontree.Value) (*jsontree.Value, error) {
	f := n.form()
	switch kind := f.typ.Kind; {
	case v.Is(jx.Null), kind == row.Null:
		return v, nil
	case !kind.Container():
		return scalarFromConnect(f.typ, v)
	case f.union:
		return f.unionFromConnect(v)
	case v.Is(jx.Array) != (kind == row.Array) || !v.Is(jx.Array) && !v.Is(jx.Object):
		return nil, fmt.Errorf("found %s where the schema has a %s", v.String(), kind)
	case kind == row.Struct:
		return f.objectFromConnect(v)
	}
	return f.itemsFromConnect(v)
}

func scalarFromConnect(t row.Type, v *jsontree.Value) (*jsontree.Value, error) {
	if t.Kind == row.Boolean && v.Is(jx.String) {
		v = &jsontree.Value{Kind: jx.Bool, Text: strings.ToLower(v.Text)}
	}
	scalar, err := jsonrow.ParseValue(t, v.Append(nil))
	if err != nil {
		return nil, err
	}
	return jsontree.Parse(jsonrow.AppendValue(nil, t, scalar))
}

// unionFromConnect takes the object with a member for the branch, or else the bare value.
func (f *form) unionFromConnect(v *jsontree.Value) (*jsontree.Value, error) {
	out, isWrapped := jsontree.Null(), false
	for _, branch := range f.fields {
		m := getFolded(v, branch.name)
		isWrapped = isWrapped || m != nil
		if m == nil || m.Is(jx.Null) {
			continue
		}
		if !out.Is(jx.Null) {
			return nil, errors.New("several branches of a union are set, but it holds only one")
		}
		var err error
		if out, err = fromConnect(branch.node, m); err != nil {
			return nil, err
		}
	}
	if !isWrapped {
		return v, nil
	}
	return out, nil
}

func getFolded(v *jsontree.Value, key string) *jsontree.Value {
	if exact := v.Get(key); exact != nil {
		return exact
	}
	if i := slices.IndexFunc(v.Members, func(m jsontree.Member) bool { return strings.EqualFold(m.Key, key) }); i >= 0 {
		return v.Members[i].Value
	}
	return nil
}

func (f *form) objectFromConnect(v *jsontree.Value) (*jsontree.Value, error) {
	if len(f.fields) == 0 {
		return v, nil
	}
	out := jsontree.Object()
	for _, field := range f.fields {
		given := getFolded(v, field.name)
		m, err := fromConnect(field.node, cmp.Or(given, jsontree.Null()))
		switch nullable := field.form().nullable; {
		case err != nil:
			return nil, format.InField(field.name, err)
		case !m.Is(jx.Null), nullable && given != nil:
			out.Set(field.name, m)
		case field.defaultValue() != nil:
			out.Set(field.name, field.defaultValue())
		case nullable:
			out.Set(field.name, m)
		case field.required:
			return nil, fmt.Errorf("the schema requires a value for %s", field.name)
		}
	}
	return out, nil
}

func (f *form) itemsFromConnect(v *jsontree.Value) (*jsontree.Value, error) {
	item := func(at any, v *jsontree.Value) (*jsontree.Value, error) {
		v, err := fromConnect(f.elem, v)
		if err == nil && v.Is(jx.Null) && !f.elem.form().nullable {
			err = errors.New("the schema does not allow null here")
		}
		if err != nil {
			return nil, format.InItem(at, err)
		}
		return v, nil
	}
	out := jsontree.Array()
	if f.typ.Kind == row.Map && !f.pairs {
		out = jsontree.Object()
	}
	for i, element := range v.Items {
		element, err := item(i, element)
		if err != nil {
			return nil, err
		}
		out.Items = append(out.Items, element)
	}
	for _, m := range v.Members {
		element, err := item(m.Key, m.Value)
		if err != nil {
			return nil, err
		}
		if !f.pairs {
			out.Set(m.Key, element)
			continue
		}
		key, err := fromConnect(f.origin.items.resolved().byName["key"], jsontree.String(m.Key))
		if err != nil {
			return nil, err
		}
		out.Items = append(out.Items, jsontree.Object(keyed("key", key), keyed("value", element)))
	}
	return out, nil
}
