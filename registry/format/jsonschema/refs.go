package jsonschema

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// rootURL is where a schema without an $id is taken to be. Nothing can fetch it.
const rootURL = "brooklet:///schema/.root"

// The drafts that differ in ways that matter here.
const (
	draft4    = 4
	draft7    = 7
	draft2019 = 2019
	draft2020 = 2020
)

// documents holds a schema and its references, and finds what a $ref means.
type documents struct {
	root       *jsontree.Value
	references []jsontree.Member
	resources  map[string]*jsontree.Value // by URL
	anchors    map[anchor]*jsontree.Value
	scopes     map[*jsontree.Value]*scope // of every object
}

// scope is what a schema inherits from those around it.
type scope struct {
	base     *url.URL
	resource *jsontree.Value // what "#" means
	draft    int
}

type anchor struct {
	resource *jsontree.Value
	name     string
}

func newDocuments(src format.Source) (*documents, error) {
	root, err := parseDocument(src.Text)
	if err != nil {
		return nil, err
	}
	d := &documents{root: root, resources: map[string]*jsontree.Value{}, anchors: map[anchor]*jsontree.Value{}, scopes: map[*jsontree.Value]*scope{}}
	base, _ := url.Parse(rootURL)
	outer := d.add(root, base, draft7)
	for _, ref := range src.References {
		doc, err := parseDocument(ref.Text)
		if err != nil {
			return nil, fmt.Errorf("reference %s: %w", ref.Name, err)
		}
		name, _, _ := strings.Cut(ref.Name, "#")
		d.references = append(d.references, keyed(name, doc))
		d.add(doc, resolveURL(outer.base, name), outer.draft)
	}
	return d, nil
}

func resolveURL(base *url.URL, ref string) *url.URL {
	u, err := url.Parse(ref)
	if err != nil { // a reference's name may be any text
		u = &url.URL{Path: ref}
	}
	return base.ResolveReference(u)
}

func (d *documents) add(doc *jsontree.Value, at *url.URL, draft int) *scope {
	s := &scope{base: at, resource: doc, draft: cmp.Or(draftOf(doc.Get("$schema").Str()), draft)}
	d.register(s)
	d.scopes[doc] = s
	d.scan(doc, s)
	return d.scopes[doc]
}

func (d *documents) register(s *scope) {
	if address := s.base.String(); d.resources[address] == nil {
		d.resources[address] = s.resource
	}
}

// draftOf returns the draft of a metaschema's URL, or 0.
func draftOf(address string) int {
	_, address, _ = strings.Cut(strings.TrimSuffix(address, "#"), "://")
	return map[string]int{
		"json-schema.org/draft-04/schema": draft4, "json-schema.org/draft-06/schema": 6, "json-schema.org/draft-07/schema": draft7,
		"json-schema.org/draft/2019-09/schema": draft2019, "json-schema.org/draft/2020-12/schema": draft2020,
	}[address]
}

func (s *scope) idKeyword() string {
	if s.draft == draft4 {
		return "id"
	}
	return "$id"
}

// maxURLBytes keeps nested ids, each relative to the last, from growing without end.
const maxURLBytes = 2048

// scan notes the scope of each object, and each $id and anchor.
func (d *documents) scan(v *jsontree.Value, s *scope) {
	if v.Is(jx.Object) {
		address, name, _ := strings.Cut(v.Get(s.idKeyword()).Str(), "#")
		if address != "" && len(address)+len(s.base.Path) <= maxURLBytes {
			s = &scope{base: resolveURL(s.base, address), resource: v, draft: s.draft}
			d.register(s)
		}
		for _, name := range []string{name, v.Get("$anchor").Str(), v.Get("$dynamicAnchor").Str()} {
			if name != "" {
				d.anchors[anchor{s.resource, name}] = v
			}
		}
		d.scopes[v] = s
	}
	for _, m := range v.Members {
		d.scan(m.Value, s)
	}
	for _, item := range v.Items {
		d.scan(item, s)
	}
}

// find returns the document at a URL, or else the reference whose name is the longest ending of it.
func (d *documents) find(address string) *jsontree.Value {
	if doc := d.resources[address]; doc != nil {
		return doc
	}
	var best jsontree.Member
	for _, ref := range d.references {
		if name := strings.TrimLeft(ref.Key, "./"); len(name) > len(best.Key) && strings.HasSuffix(address, "/"+name) {
			best = keyed(name, ref.Value)
		}
	}
	return best.Value
}

// resolve returns the schema that a $ref in scope s means.
func (d *documents) resolve(ref string, s *scope) (*jsontree.Value, error) {
	address, fragment, _ := strings.Cut(ref, "#")
	doc := s.resource
	if draftOf(address) != 0 {
		return jsontree.Object(), nil // any schema: nothing to compare, and no column
	}
	if address != "" {
		if doc = d.find(resolveURL(s.base, address).String()); doc == nil {
			return nil, fmt.Errorf("nothing is known as %q, and nothing is fetched: register that schema, and list it among the references under this name", address)
		}
	}
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	target := d.anchors[anchor{doc, fragment}]
	if fragment == "" || fragment[0] == '/' {
		target = follow(doc, fragment)
	}
	if !isSchema(target) {
		return nil, fmt.Errorf("%q leads to no schema", ref)
	}
	return target, nil
}

// follow returns the value at a JSON pointer, or nil.
func follow(v *jsontree.Value, pointer string) *jsontree.Value {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && 0 <= i && i < len(v.Elements()) {
			v = v.Items[i]
		} else {
			v = v.Get(strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~"))
		}
	}
	return v
}

func isSchema(v *jsontree.Value) bool { return v.Is(jx.Object) || v.Is(jx.Bool) }
