package jsonschema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/go-faster/jx"
	library "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsontree"
)

// maxValidatedObjects bounds the library's compiler, whose time grows with their square.
const maxValidatedObjects = 50_000

// CheckPayload validates one JSON value against the schema.
func (s *schema) CheckPayload(payload []byte) error {
	v, err := jsontree.Parse(payload)
	if err != nil {
		return err
	}
	compiled, err := s.validator()
	if err != nil {
		return fmt.Errorf("the schema cannot check records: %w", err)
	}
	instance, err := plain(v, false)
	if err != nil {
		return err
	}
	err = compiled.validate(instance, len(payload))
	if invalid, ok := errors.AsType[*library.ValidationError](err); ok {
		return fmt.Errorf("the JSON does not fit the schema: %.300s", deepestCause(invalid).Error())
	}
	return err
}

// deepestCause picks, of a union's failed branches, the one that got furthest. Of equals it
// takes the last, since a null branch usually comes first.
func deepestCause(e *library.ValidationError) *library.ValidationError {
	best := e
	for _, cause := range e.Causes {
		if leaf := deepestCause(cause); len(leaf.InstanceLocation) >= len(best.InstanceLocation) {
			best = leaf
		}
	}
	return best
}

func (s *schema) compileValidator() (*meteredValidator, error) {
	if len(s.docs.scopes) > maxValidatedObjects {
		return nil, fmt.Errorf("with its references it has more than %d objects", maxValidatedObjects)
	}
	c := library.NewCompiler()
	c.DefaultDraft(map[int]*library.Draft{
		draft4: library.Draft4, 6: library.Draft6, draft7: library.Draft7, draft2019: library.Draft2019, draft2020: library.Draft2020,
	}[s.docs.scopes[s.docs.root].draft])
	c.UseLoader(documentLoader{s.docs}) // the default one reads files
	c.UseRegexpEngine(func(text string) (library.Regexp, error) { return compilePattern(text) })
	root, err := c.Compile(rootURL)
	if err != nil {
		return nil, err
	}
	return newMeteredValidator(root), nil
}

type documentLoader struct{ docs *documents }

func (l documentLoader) Load(address string) (any, error) {
	doc := l.docs.find(address)
	if doc == nil {
		return nil, errors.New("not among the schema's references")
	}
	return plain(doc, true)
}

// plain returns v as the validator takes it. In a schema, it drops what the registry
// lets pass and the validator does not: an unknown $schema, and a name required twice.
func plain(v *jsontree.Value, isSchema bool) (_ any, err error) {
	switch v.Kind {
	case jx.Object:
		object := make(map[string]any, len(v.Members))
		for _, m := range v.Members {
			if isSchema && m.Key == "$schema" && m.Is(jx.String) && draftOf(m.Text) == 0 {
				continue
			}
			if isSchema && m.Key == "required" && m.Is(jx.Array) {
				m.Value = jsontree.Array(distinctStrings(m.Items)...)
			}
			if object[m.Key], err = plain(m.Value, isSchema); err != nil {
				return nil, err
			}
		}
		return object, nil
	case jx.Array:
		array := make([]any, len(v.Items))
		for i, item := range v.Items {
			if array[i], err = plain(item, isSchema); err != nil {
				return nil, err
			}
		}
		return array, nil
	case jx.String:
		return v.Text, nil
	case jx.Number:
		// The validator would work out 1e99999999 in full.
		if d := numberOf(v); d == nil || max(d.Exponent, -d.Exponent) > format.MaxNumberLength {
			return nil, fmt.Errorf("the number %s is out of range", v.String())
		}
		return json.Number(v.Text), nil
	case jx.Bool:
		return v.IsTrue(), nil
	}
	return nil, nil
}

func distinctStrings(items []*jsontree.Value) []*jsontree.Value {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(v *jsontree.Value) bool {
		repeated := v.Is(jx.String) && seen[v.Text]
		seen[v.Text] = true
		return repeated
	})
}
