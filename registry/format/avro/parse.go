package avro

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// maxNamedTypes also bounds how deep a walk over a schema can go.
const maxNamedTypes = 20_000

// parser reads the texts of one source, which share their named types.
type parser struct {
	validate bool // check defaults and namespaces
	named    map[string]*node
	early    []*node // used before they were defined
	records  []*node // whose defaults are checked again, once every name is defined
	defaults defaultChecker
}

func (p *parser) parseText(text string) (*node, error) {
	tree, err := jsontree.Parse(blankComments(text))
	if err != nil {
		return nil, err
	}
	p.early, p.records = nil, nil
	root, err := p.parse(tree, "")
	if err != nil {
		return nil, err
	}
	for _, n := range p.early {
		if n.kind == undefinedKind {
			return nil, undefinedError(n.name)
		}
	}
	if p.validate && len(p.early) > 0 {
		return root, checkDefaults(p.records)
	}
	return root, nil
}

func undefinedError(n name) error {
	meant := strings.ToLower(n.short)
	switch meant {
	case "integer":
		meant = "int"
	case "bool":
		meant = "boolean"
	case "bigint":
		meant = "long"
	}
	switch k, ok := kindOf(meant); {
	case ok && k.primitive():
		return fmt.Errorf("there is no type %q: write %q", n.short, meant)
	case ok && k != unionKind:
		return fmt.Errorf(`there is no type %q: write it as an object of its own, such as "type": {"type": %q, …}`, n.short, meant)
	}
	return fmt.Errorf("type %s is not defined: define it, or add a reference to the schema that does", n)
}

func (p *parser) parse(v *value, space string) (*node, error) {
	switch v.Kind {
	case jx.String:
		return p.find(v.Text, space)
	case jx.Array:
		return p.parseUnion(v, space)
	case jx.Null:
		return nil, errors.New(`null is not a type: write "null", in quotes`)
	}
	if !v.Get("type").Is(jx.String) {
		return nil, fmt.Errorf(`%s is not a type: write a name, a union in [], or an object whose "type" is a string`, v)
	}
	word := v.Get("type").Text
	k, builtIn := kindOf(word)
	switch {
	case word == "error":
		return p.parseNamed(v, recordKind, space)
	case !builtIn || k == unionKind:
		return p.find(word, space)
	case k.named():
		return p.parseNamed(v, k, space)
	}
	n := &node{kind: k}
	if !k.primitive() {
		key := elemKey(k)
		if v.Get(key) == nil {
			return nil, fmt.Errorf("the %s lacks %q, the type of what it holds", k, key)
		}
		var err error
		if n.elem, err = p.parse(v.Get(key), space); err != nil {
			return nil, err
		}
	}
	n.setProps(v)
	return n, nil
}

func elemKey(k kind) string {
	if k == arrayKind {
		return "items"
	}
	return "values"
}

func (n *node) setProps(v *value) {
	for _, m := range v.Members {
		switch m.Key {
		case "type", "name", "namespace", "doc", "aliases", "fields", "symbols", "size", "items", "values":
		default:
			if m.Key != "default" || n.kind != enumKind {
				n.props = append(n.props, m)
			}
		}
	}
	n.logical = logicalOf(n)
}

// find returns the type of a name. One that is not defined yet is filled in when it is.
func (p *parser) find(text, space string) (*node, error) {
	if k, ok := kindOf(text); ok && k.primitive() {
		return &node{kind: k}, nil
	}
	full := nameIn(space, text)
	if strings.HasPrefix(text, ".") {
		return nil, fmt.Errorf("type %s is not defined: leave out the leading dot", text)
	}
	n, bare := p.named[full.String()], p.named[text]
	switch {
	case n != nil && !n.unfinished:
	case bare != nil && !bare.unfinished:
		n = bare
	case n == nil:
		n = &node{kind: undefinedKind, name: full, unfinished: true}
		p.named[full.String()], p.early = n, append(p.early, n)
	}
	return n, nil
}

func (p *parser) parseUnion(v *value, space string) (*node, error) {
	n := &node{kind: unionKind}
	seen := map[string]bool{}
	for _, item := range v.Items {
		branch, err := p.parse(item, space)
		switch {
		case err != nil:
			return nil, err
		case branch.kind == unionKind:
			return nil, errors.New("a union holds another union: list all the branches in one")
		case seen[branch.unionName()]:
			return nil, fmt.Errorf("a union has %s twice: remove one, or wrap it in a record", branch.unionName())
		}
		seen[branch.unionName()] = true
		n.branches = append(n.branches, branch)
	}
	return n, nil
}

func (p *parser) parseNamed(v *value, k kind, space string) (*node, error) {
	if !v.Get("name").Is(jx.String) {
		return nil, fmt.Errorf(`the %s lacks a "name"`, k)
	}
	if v.Get("namespace").Is(jx.String) {
		space = v.Get("namespace").Text
	}
	full, err := p.parseName(v.Get("name").Text, space)
	if err != nil {
		return nil, err
	}
	if builtIn, ok := kindOf(full.String()); ok && builtIn.primitive() {
		return nil, fmt.Errorf("a %s cannot be named %s, which is a primitive type", k, full)
	}
	if len(p.named) >= maxNamedTypes {
		return nil, fmt.Errorf("the schema has more than %d named types: split it", maxNamedTypes)
	}
	n, earlier := p.named[full.String()], (*node)(nil)
	if n == nil || n.kind != undefinedKind {
		n, earlier = new(node), n
	}
	*n = node{kind: k, name: full, doc: v.Get("doc"), isError: v.Get("type").Text == "error", unfinished: true}
	if earlier == nil {
		p.named[full.String()] = n
	}
	switch k {
	case recordKind:
		err = p.parseFields(n, v.Get("fields"))
	case enumKind:
		err = parseSymbols(n, v)
	default:
		err = parseSize(n, v.Get("size"))
	}
	if err == nil {
		err = parseAliases(n, v)
	}
	if _, inField := err.(*format.FieldError); inField {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", n, err)
	}
	n.setProps(v)
	n.unfinished = false
	if earlier == nil {
		return n, nil
	}
	if earlier.unfinished || !bytes.Equal(essence(n), essence(earlier)) {
		return nil, fmt.Errorf("type %s is defined twice, in different ways: rename one, or write only the name the second time", full)
	}
	return earlier, nil
}

func (p *parser) parseName(text, space string) (name, error) {
	full := nameIn(space, text)
	if p.validate && full.space != "" {
		for part := range strings.SplitSeq(full.space, ".") {
			if err := checkName(part); err != nil {
				return name{}, fmt.Errorf("namespace %q: %w", full.space, err)
			}
		}
	}
	return full, checkName(full.short)
}

func checkName(text string) error {
	valid := text != ""
	for i, c := range text {
		valid = valid && (c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || i > 0 && '0' <= c && c <= '9')
	}
	if !valid {
		return fmt.Errorf("%q is not a valid Avro name: use ASCII letters, digits and _, and do not begin with a digit", shorten(text))
	}
	return nil
}

func parseAliases(n *node, v *value) error {
	texts, err := aliasesOf(v)
	seen := map[name]bool{}
	for _, text := range texts {
		alias := nameIn(n.name.space, text)
		if err := checkName(alias.short); err != nil {
			return err
		}
		if !seen[alias] {
			seen[alias], n.aliases = true, append(n.aliases, alias)
		}
	}
	return err
}

func aliasesOf(v *value) (aliases []string, err error) {
	list := v.Get("aliases")
	if list == nil {
		return nil, nil
	}
	if !list.Is(jx.Array) || slices.ContainsFunc(list.Items, func(item *value) bool { return !item.Is(jx.String) }) {
		return nil, fmt.Errorf(`"aliases" is %s: it must be an array of strings`, list)
	}
	seen := map[string]bool{}
	for _, item := range list.Items {
		if !seen[item.Text] {
			seen[item.Text], aliases = true, append(aliases, item.Text)
		}
	}
	return aliases, nil
}

func parseSize(n *node, v *value) error {
	const most = 1<<31 - 1 - 8 // Java's largest array
	size, ok := integerOf(v, 32)
	if !ok || size < 0 || size > most {
		return errors.New(`"size" must be a whole number of bytes, without quotes`)
	}
	n.size = int(size)
	return nil
}

func parseSymbols(n *node, v *value) error {
	if !v.Get("symbols").Is(jx.Array) {
		return errors.New(`"symbols" must be an array of names`)
	}
	n.byName = map[string]int{}
	for i, item := range v.Get("symbols").Items {
		if !item.Is(jx.String) {
			return fmt.Errorf("symbol %s is not a string", item)
		}
		if err := checkName(item.Text); err != nil {
			return err
		}
		if _, repeated := n.byName[item.Text]; repeated {
			return fmt.Errorf("symbol %s is listed twice", item.Text)
		}
		n.byName[item.Text], n.symbols = i, append(n.symbols, item.Text)
	}
	if fallback := v.Get("default"); fallback.Is(jx.String) {
		if _, ok := n.byName[fallback.Text]; !ok {
			return fmt.Errorf("the default %s is not one of its symbols", fallback)
		}
		n.fallback = fallback
	}
	return nil
}

func (p *parser) parseFields(n *node, list *value) error {
	if !list.Is(jx.Array) {
		return errors.New(`"fields" must be an array`)
	}
	n.byName = make(map[string]int, len(list.Items))
	for i, v := range list.Items {
		if !v.Get("name").Is(jx.String) {
			return fmt.Errorf(`field %d lacks a "name"`, i+1)
		}
		f := &field{name: v.Get("name").Text, doc: v.Get("doc"), fallback: v.Get("default")}
		if err := checkName(f.name); err != nil {
			return err
		}
		if _, repeated := n.byName[f.name]; repeated {
			return fmt.Errorf("there are two fields named %s", f.name)
		}
		if err := p.parseField(f, v, n.name.space); err != nil {
			return format.InField(f.name, err)
		}
		if p.validate {
			if err := p.defaults.check(f); err != nil {
				return err
			}
		}
		n.byName[f.name], n.fields = i, append(n.fields, f)
	}
	p.records = append(p.records, n)
	return nil
}

func (p *parser) parseField(f *field, v *value, space string) (err error) {
	if v.Get("type") == nil {
		return errors.New(`the field lacks a "type"`)
	}
	if f.typ, err = p.parse(v.Get("type"), space); err != nil {
		return err
	}
	if order := v.Get("order"); order != nil {
		switch f.order = strings.ToLower(order.Str()); f.order {
		case "ascending":
			f.order = ""
		case "descending", "ignore":
		default:
			return fmt.Errorf(`"order" is %s: it must be ascending, descending or ignore`, order)
		}
	}
	if (f.typ.kind == floatKind || f.typ.kind == doubleKind) && f.fallback.Is(jx.String) {
		if f.fallback, err = unquoteNumber(f.fallback); err != nil {
			return err
		}
	}
	for _, m := range v.Members {
		if !slices.Contains([]string{"name", "type", "doc", "default", "order", "aliases"}, m.Key) {
			f.props = append(f.props, m)
		}
	}
	f.aliases, err = aliasesOf(v)
	return err
}
