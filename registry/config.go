package registry

import (
	"cmp"
	"strings"
)

// The compatibility policies.
const (
	Strict  = "STRICT"
	Lenient = "LENIENT" // JSON Schema may add optional properties to an open object
)

// Config holds the settings of a subject or a context. The zero value of a field means not set.
type Config struct {
	Alias              string    `json:"alias,omitempty"`
	AliasForDEKs       string    `json:"aliasForDeks,omitempty"`
	Normalize          *bool     `json:"normalize,omitempty"`
	ValidateFields     *bool     `json:"validateFields,omitempty"`
	ValidateNewSchemas *bool     `json:"validateNewSchemas,omitempty"`
	ValidateRules      *bool     `json:"validateRules,omitempty"`
	Level              Level     `json:"compatibilityLevel,omitempty"`
	Policy             string    `json:"compatibilityPolicy,omitempty"`
	Group              string    `json:"compatibilityGroup,omitempty"`
	DefaultMetadata    *Metadata `json:"defaultMetadata,omitempty"`
	OverrideMetadata   *Metadata `json:"overrideMetadata,omitempty"`
	DefaultRuleSet     *RuleSet  `json:"defaultRuleSet,omitempty"`
	OverrideRuleSet    *RuleSet  `json:"overrideRuleSet,omitempty"`
}

func isTrue(setting *bool) bool  { return setting != nil && *setting }
func isFalse(setting *bool) bool { return setting != nil && !*setting }

// check validates the config, and puts its names into upper case.
func (c *Config) check() (err error) {
	if c.Level != "" {
		if c.Level, err = parseLevel(string(c.Level)); err != nil {
			return err
		}
	}
	if c.Policy = strings.ToUpper(c.Policy); c.Policy != "" && c.Policy != Strict && c.Policy != Lenient {
		return errorf(InvalidLevel, "Invalid compatibility policy '%s'. This registry has STRICT and LENIENT.", c.Policy)
	}
	if c.Alias != "" {
		if err := parseName(c.Alias).validateHolder(); err != nil {
			return err
		}
	}
	return cmp.Or(c.DefaultRuleSet.validate(), c.OverrideRuleSet.validate())
}

// fillFrom takes the settings that reach through a nearer config which leaves them unset.
func (c *Config) fillFrom(outer *Config) {
	c.Level = cmp.Or(c.Level, outer.Level)
	c.Policy = cmp.Or(c.Policy, outer.Policy)
	c.Group = cmp.Or(c.Group, outer.Group)
	c.Normalize = cmp.Or(c.Normalize, outer.Normalize)
	c.ValidateFields = cmp.Or(c.ValidateFields, outer.ValidateFields)
	c.ValidateNewSchemas = cmp.Or(c.ValidateNewSchemas, outer.ValidateNewSchemas)
	c.ValidateRules = cmp.Or(c.ValidateRules, outer.ValidateRules)
}

func (r *Registry) effectiveConfig(name subjectName) Config {
	config, found := r.options.Defaults, false
	if len(r.configs) == 0 {
		return config
	}
	for _, scope := range name.chain() {
		if set := r.configs[scope]; set != nil && found {
			config.fillFrom(set)
		} else if set != nil {
			config, found = *set, true
		}
	}
	config.fillFrom(&r.options.Defaults)
	return config
}

// unalias parses a subject's name, and follows its alias for one hop.
func (s *state) unalias(subject string) subjectName {
	name := parseName(subject)
	if config := s.configs[name]; config != nil && config.Alias != "" && name.local != "" {
		return name.sibling(config.Alias)
	}
	return name
}

// ownConfig returns what is set on name itself, with the level that holds there.
func (r *Registry) ownConfig(name subjectName) (Config, bool) {
	set := r.configs[name]
	if set == nil {
		return Config{}, false
	}
	config := *set
	config.Level = r.effectiveConfig(name).Level
	return config, true
}

// Config returns the config of a subject, a context such as ":.staging:", or, for "", the
// default context. With inherited, it returns what holds there even if nothing is set there.
func (r *Registry) Config(subject string, inherited bool) (Config, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	name := parseName(subject)
	if inherited || name == parseName("") {
		return r.effectiveConfig(name), nil
	}
	config, set := r.ownConfig(name)
	if !set {
		return config, errorf(ConfigNotFound, "Subject '%s' does not have subject-level compatibility configured", name)
	}
	return config, nil
}

// UpdateConfig stores what update makes of the config that is set on a subject or context.
func (r *Registry) UpdateConfig(subject string, update func(Config) (Config, error)) (Config, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	name := parseName(subject)
	if err := cmp.Or(name.validate(), r.checkWritable(name)); err != nil {
		return Config{}, err
	}
	config, err := update(*cmp.Or(r.configs[name], &Config{}))
	if err == nil {
		err = config.check()
	}
	if err != nil {
		return Config{}, err
	}
	return config, r.commit(subjectChange(configKey, name, &changeValue{Config: &config}))
}

// SetLevel changes the compatibility level of a subject or context, and nothing else.
func (r *Registry) SetLevel(subject string, level Level) error {
	_, err := r.UpdateConfig(subject, func(config Config) (Config, error) {
		config.Level = level
		return config, nil
	})
	return err
}

// DeleteConfig removes the config of a subject or context, and returns it.
func (r *Registry) DeleteConfig(subject string) (Config, error) {
	r.writing.Lock()
	defer r.writing.Unlock()
	name := parseName(subject)
	config, set := r.ownConfig(name)
	if name == parseName("") {
		config = r.effectiveConfig(name)
	} else if !set {
		return config, subjectNotFound(name)
	}
	if err := r.checkWritable(name); err != nil || !set {
		return config, err
	}
	return config, r.commit(subjectChange(configKey, name, nil))
}
