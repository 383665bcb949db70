package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// RuleSet holds the rules of a data contract. The registry keeps them; clients run them.
type RuleSet struct {
	MigrationRules []Rule `json:"migrationRules,omitempty"`
	DomainRules    []Rule `json:"domainRules,omitempty"`
	EncodingRules  []Rule `json:"encodingRules,omitempty"`
	EnableAt       string `json:"enableAt,omitempty"`
}

// Rule is one condition or transformation.
type Rule struct {
	Name      string            `json:"name"`
	Doc       string            `json:"doc,omitempty"`
	Kind      string            `json:"kind,omitempty"`
	Mode      string            `json:"mode,omitempty"`
	Type      string            `json:"type,omitempty"`
	Tags      []string          `json:"tags,omitempty"`
	Params    map[string]string `json:"params,omitempty"`
	Expr      string            `json:"expr,omitempty"`
	OnSuccess string            `json:"onSuccess,omitempty"`
	OnFailure string            `json:"onFailure,omitempty"`
	Disabled  bool              `json:"disabled"`
}

func (s *RuleSet) orEmpty() RuleSet {
	if s == nil {
		return RuleSet{}
	}
	return *s
}

func (s *RuleSet) all() []Rule {
	set := s.orEmpty()
	return slices.Concat(set.MigrationRules, set.DomainRules, set.EncodingRules)
}

func (s *RuleSet) equal(other *RuleSet) bool {
	a, b := s.orEmpty(), other.orEmpty()
	return a.EnableAt == b.EnableAt && slices.EqualFunc(a.MigrationRules, b.MigrationRules, Rule.equal) &&
		slices.EqualFunc(a.DomainRules, b.DomainRules, Rule.equal) &&
		slices.EqualFunc(a.EncodingRules, b.EncodingRules, Rule.equal)
}

func (r Rule) equal(o Rule) bool {
	return r.Name == o.Name && r.Doc == o.Doc && r.Kind == o.Kind && r.Mode == o.Mode && r.Type == o.Type &&
		slices.Equal(r.Tags, o.Tags) && maps.Equal(r.Params, o.Params) && r.Expr == o.Expr &&
		r.OnSuccess == o.OnSuccess && r.OnFailure == o.OnFailure && r.Disabled == o.Disabled
}

// mergeRules returns a copy with defaults filled in, in which later layers win per rule
// name, or nil if all are nil.
func mergeRules(layers ...*RuleSet) *RuleSet {
	var merged *RuleSet
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		under := merged.orEmpty()
		merged = &RuleSet{
			MigrationRules: overlay(under.MigrationRules, layer.MigrationRules),
			DomainRules:    overlay(under.DomainRules, layer.DomainRules),
			EncodingRules:  overlay(under.EncodingRules, layer.EncodingRules),
			EnableAt:       cmp.Or(layer.EnableAt, under.EnableAt),
		}
	}
	return merged
}

func overlay(under, over []Rule) []Rule {
	replaced := make(map[string]bool, len(over))
	for _, rule := range over {
		replaced[rule.Name] = true
	}
	rules := slices.DeleteFunc(under, func(rule Rule) bool { return replaced[rule.Name] })
	for _, rule := range over {
		rule.Kind = strings.ToUpper(cmp.Or(rule.Kind, "TRANSFORM"))
		rule.Mode = strings.ToUpper(cmp.Or(rule.Mode, "WRITEREAD"))
		rule.Tags = sortedSet(rule.Tags)
		rules = append(rules, rule)
	}
	return rules
}

// validate refuses rules that no client could run.
func (s *RuleSet) validate() error {
	if s == nil {
		return nil
	}
	set := mergeRules(s)
	dataModes := []string{"WRITE", "READ", "WRITEREAD"}
	return cmp.Or(
		validateRules("migrationRules", set.MigrationRules, []string{"UPGRADE", "DOWNGRADE", "UPDOWN"}),
		validateRules("domainRules", set.DomainRules, dataModes),
		validateRules("encodingRules", set.EncodingRules, dataModes))
}

func validateRules(list string, rules []Rule, modes []string) error {
	seen := make(map[string]bool, len(rules))
	for i, rule := range rules {
		var fault string
		switch {
		case rule.Name == "":
			fault = "has no name"
		case seen[rule.Name]:
			fault = "repeats the name '" + rule.Name + "'"
		case rule.Type == "":
			fault = "has no type, such as CEL"
		case rule.Kind != "TRANSFORM" && rule.Kind != "CONDITION":
			fault = "has kind " + rule.Kind + "; use TRANSFORM or CONDITION"
		case !slices.Contains(modes, rule.Mode):
			fault = "has mode " + rule.Mode + "; use one of " + strings.Join(modes, ", ")
		default:
			seen[rule.Name] = true
			continue
		}
		return errorf(InvalidRuleSet, "Invalid rule set: %s[%d] %s.", list, i, fault)
	}
	return nil
}
