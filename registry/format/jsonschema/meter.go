package jsonschema

import (
	"errors"
	"maps"
	"slices"
	"sync"

	library "github.com/santhosh-tekuri/jsonschema/v6"
)

// The subschemas that one payload may be tried against. Nested unions can double the
// work at each level, so a few hundred bytes could otherwise take years.
const (
	baseSteps    = 100_000
	stepsPerByte = 20
)

var errTooMuchWork = errors.New("checking it against the schema's nested unions takes too many steps: nest the record less deeply")

// meteredValidator validates within a number of steps. The library cannot be cancelled,
// but it checks a subschema's format before it goes deeper, so that is where steps are
// counted and, once they are spent, everything fails.
type meteredValidator struct {
	mu    sync.Mutex
	root  *library.Schema
	steps int
}

func newMeteredValidator(root *library.Schema) *meteredValidator {
	m := &meteredValidator{root: root}
	seen := map[*library.Schema]bool{nil: true}
	for queue := []*library.Schema{root}; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			s.Format = m.metered(s.Format)
			queue = append(queue, subschemas(s)...)
		}
	}
	return m
}

func (m *meteredValidator) metered(stated *library.Format) *library.Format {
	if stated == nil {
		stated = &library.Format{Validate: func(any) error { return nil }}
	}
	return &library.Format{Name: stated.Name, Validate: func(v any) error {
		if m.steps--; m.steps < 0 {
			return errTooMuchWork
		}
		return stated.Validate(v)
	}}
}

func (m *meteredValidator) validate(instance any, payloadBytes int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = baseSteps + stepsPerByte*payloadBytes
	if err := m.root.Validate(instance); m.steps >= 0 {
		return err
	}
	return errTooMuchWork
}

// subschemas lists those directly in s; some are nil.
func subschemas(s *library.Schema) []*library.Schema {
	all := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, s.PrefixItems, []*library.Schema{
		s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else, s.PropertyNames, s.UnevaluatedProperties, s.Contains, s.Items2020, s.UnevaluatedItems,
	})
	if s.DynamicRef != nil {
		all = append(all, s.DynamicRef.Ref)
	}
	all = slices.AppendSeq(all, maps.Values(s.Properties))
	all = slices.AppendSeq(all, maps.Values(s.PatternProperties))
	all = slices.AppendSeq(all, maps.Values(s.DependentSchemas))
	for _, held := range slices.AppendSeq([]any{s.Items, s.AdditionalItems, s.AdditionalProperties}, maps.Values(s.Dependencies)) {
		switch held := held.(type) {
		case *library.Schema:
			all = append(all, held)
		case []*library.Schema:
			all = append(all, held...)
		}
	}
	return all
}
