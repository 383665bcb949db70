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
	"github.com/brooklet-dev/brooklet/storage/row"
)

// toConnect gives a datum the shape of its SQL type: a union becomes an object with a
// member for its branch, a list of pairs an object, and a missing property its default.
// With exact, an object has the schema's properties and no others. What does not fit
// the schema stays as it is, for the row reader to refuse.
func toConnect(n *node, v *value, exact bool, depth int) *value {
	f := n.form()
	inner := func(n *node, v *value) *value { return toConnect(n, v, exact, depth+1) }
	out := newObject()
	switch {
	case v.is(jx.Null) || depth > maxDepth:
		return v
	case f.union:
		branch := f.branchFor(v)
		if branch < 0 {
			return v
		}
		for i, field := range f.fields {
			if i == branch {
				out.set(field.name, inner(field.node, v))
			} else if exact {
				out.set(field.name, newNull())
			}
		}
	case f.pairs && v.is(jx.Array):
		for _, pair := range v.items {
			if pair.get("key") == nil {
				return v
			}
			out.set(pair.get("key").text, inner(f.elem, cmp.Or(pair.get("value"), newNull())))
		}
	case f.typ.Kind == row.Map && v.is(jx.Object):
		for _, m := range v.members {
			out.set(m.key, inner(f.elem, m.value))
		}
	case f.typ.Kind == row.Array && v.is(jx.Array):
		out = newArray()
		for _, item := range v.items {
			out.items = append(out.items, inner(f.elem, item))
		}
	case len(f.fields) > 0 && v.is(jx.Object):
		if !exact {
			out = newObject(v.members...)
		}
		for _, field := range f.fields {
			if m := v.get(field.name); m != nil {
				out.set(field.name, inner(field.node, m))
			} else if fallback := field.defaultValue(); fallback != nil {
				out.set(field.name, field.wrapBranch(fallback))
			} else if exact {
				out.set(field.name, newNull())
			}
		}
	default:
		return v
	}
	return out
}

// wrapBranch puts a default in its union's branch. It goes no deeper, since defaults
// that call for each other would have no end.
func (n *node) wrapBranch(v *value) *value {
	if f := n.form(); f.union && f.branchFor(v) >= 0 {
		return newObject(member{f.fields[f.branchFor(v)].name, v})
	}
	return v
}

// branchFor returns the first branch of a union that takes v or, for an object, the
// one that declares most of its properties; -1 if there is none.
func (f *form) branchFor(v *value) int {
	best, bestScore := -1, 0
	for i, branch := range f.fields {
		if score := branch.form().fit(v); score > bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// fit is 0 if f cannot take v, and otherwise the higher the more of v it declares.
func (f *form) fit(v *value) int {
	var takes bool
	switch kind := f.typ.Kind; {
	case f.union, kind == row.Null:
	case kind == row.Array, f.pairs:
		takes = v.is(jx.Array)
	case kind == row.Map, kind == row.Struct:
		takes = v.is(jx.Object)
	case kind == row.Boolean:
		takes = v.is(jx.Bool)
	case kind == row.String, kind == row.Bytes:
		takes = v.is(jx.String)
	case kind == row.Double, kind == row.Decimal:
		takes = v.is(jx.Number)
	default:
		takes = v.isWhole()
	}
	if !takes {
		return 0
	}
	score := 1
	for _, field := range f.fields {
		if m := v.get(field.name); m != nil && field.allows(m) {
			score++
		} else if m != nil || field.required {
			return 0
		}
	}
	return score
}

// allows is false only where an enum or a const lacks v: such a property often tells a
// union's objects apart.
func (n *node) allows(v *value) bool {
	n = n.resolved()
	if n.source.get("enum") == nil && n.source.get("const") == nil {
		return true
	}
	_, values := n.values()
	text := v.print(canonical)
	return slices.ContainsFunc(values, func(allowed *value) bool { return allowed.print(canonical) == text })
}

// appendFromConnect appends the payload for JSON in the shape that toConnect gives.
// dst may be the memory before text.
func appendFromConnect(dst []byte, root *node, text []byte) ([]byte, error) {
	v, err := parseJSON(text)
	if err == nil {
		v, err = fromConnect(root, v)
	}
	if err != nil {
		return nil, err
	}
	return v.append(dst, asWritten), nil
}

func fromConnect(n *node, v *value) (*value, error) {
	f := n.form()
	switch kind := f.typ.Kind; {
	case v.is(jx.Null), kind == row.Null:
		return v, nil
	case !kind.Container():
		return scalarFromConnect(f.typ, v)
	case f.union:
		return f.unionFromConnect(v)
	case v.is(jx.Array) != (kind == row.Array) || !v.is(jx.Array) && !v.is(jx.Object):
		return nil, fmt.Errorf("found %s where the schema has a %s", v.excerpt(), kind)
	case kind == row.Struct:
		return f.objectFromConnect(v)
	}
	return f.itemsFromConnect(v)
}

func scalarFromConnect(t row.Type, v *value) (*value, error) {
	if t.Kind == row.Boolean && v.is(jx.String) {
		v = &value{kind: jx.Bool, text: strings.ToLower(v.text)}
	}
	scalar, err := jsonrow.ParseValue(t, v.append(nil, asWritten))
	if err != nil {
		return nil, err
	}
	return parseJSON(jsonrow.AppendValue(nil, t, scalar))
}

// unionFromConnect takes the object with a member for the branch, or else the bare value.
func (f *form) unionFromConnect(v *value) (*value, error) {
	out, isWrapped := newNull(), false
	for _, branch := range f.fields {
		m := v.getFolded(branch.name)
		isWrapped = isWrapped || m != nil
		if m == nil || m.is(jx.Null) {
			continue
		}
		if !out.is(jx.Null) {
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

func (v *value) getFolded(key string) *value {
	if exact := v.get(key); exact != nil {
		return exact
	}
	if i := slices.IndexFunc(v.members, func(m member) bool { return strings.EqualFold(m.key, key) }); i >= 0 {
		return v.members[i].value
	}
	return nil
}

func (f *form) objectFromConnect(v *value) (*value, error) {
	if len(f.fields) == 0 {
		return v, nil
	}
	out := newObject()
	for _, field := range f.fields {
		given := v.getFolded(field.name)
		m, err := fromConnect(field.node, cmp.Or(given, newNull()))
		switch nullable := field.form().nullable; {
		case err != nil:
			return nil, format.InField(field.name, err)
		case !m.is(jx.Null), nullable && given != nil:
			out.set(field.name, m)
		case field.defaultValue() != nil:
			out.set(field.name, field.defaultValue())
		case nullable:
			out.set(field.name, m)
		case field.required:
			return nil, fmt.Errorf("the schema requires a value for %s", field.name)
		}
	}
	return out, nil
}

func (f *form) itemsFromConnect(v *value) (*value, error) {
	item := func(at any, v *value) (*value, error) {
		v, err := fromConnect(f.elem, v)
		if err == nil && v.is(jx.Null) && !f.elem.form().nullable {
			err = errors.New("the schema does not allow null here")
		}
		if err != nil {
			return nil, format.InItem(at, err)
		}
		return v, nil
	}
	out := newArray()
	if f.typ.Kind == row.Map && !f.pairs {
		out = newObject()
	}
	for i, element := range v.items {
		element, err := item(i, element)
		if err != nil {
			return nil, err
		}
		out.items = append(out.items, element)
	}
	for _, m := range v.members {
		element, err := item(m.key, m.value)
		if err != nil {
			return nil, err
		}
		if !f.pairs {
			out.set(m.key, element)
			continue
		}
		key, err := fromConnect(f.origin.items.resolved().byName["key"], newString(m.key))
		if err != nil {
			return nil, err
		}
		out.items = append(out.items, newObject(member{"key", key}, member{"value", element}))
	}
	return out, nil
}
