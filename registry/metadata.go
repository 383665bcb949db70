package registry

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Metadata properties that the registry itself reads.
const (
	versionProperty  = "confluent:version"
	reservedProperty = "confluent:reserved"
)

// Metadata annotates a schema, and is part of its identity.
type Metadata struct {
	Tags       map[string][]string `json:"tags,omitempty"`
	Properties map[string]string   `json:"properties,omitempty"`
	Sensitive  []string            `json:"sensitive,omitempty"`
}

func (m *Metadata) orEmpty() Metadata {
	if m == nil {
		return Metadata{}
	}
	return *m
}

func (m *Metadata) property(name string) string { return m.orEmpty().Properties[name] }

// mergeMetadata returns a sorted copy in which later layers win per key, or nil if all are nil.
func mergeMetadata(layers ...*Metadata) *Metadata {
	var merged *Metadata
	for _, layer := range layers {
		if layer == nil {
			continue
		}
		if merged == nil {
			merged = &Metadata{Tags: map[string][]string{}, Properties: map[string]string{}}
		}
		for path, tags := range layer.Tags {
			merged.Tags[path] = sortedSet(tags)
		}
		maps.Copy(merged.Properties, layer.Properties)
		merged.Sensitive = sortedSet(append(merged.Sensitive, layer.Sensitive...))
	}
	return merged
}

func (m *Metadata) withVersion(number int) *Metadata {
	return mergeMetadata(m, &Metadata{Properties: map[string]string{versionProperty: strconv.Itoa(number)}})
}

func (m *Metadata) withoutVersion() *Metadata {
	if m.property(versionProperty) == "" {
		return m
	}
	stripped := mergeMetadata(m)
	delete(stripped.Properties, versionProperty)
	return stripped
}

func (m *Metadata) equal(other *Metadata) bool {
	a, b := m.orEmpty(), other.orEmpty()
	return maps.EqualFunc(a.Tags, b.Tags, slices.Equal) && maps.Equal(a.Properties, b.Properties) &&
		slices.Equal(a.Sensitive, b.Sensitive)
}

// matches is equal, except that it ignores a version property that only one side has.
func (m *Metadata) matches(other *Metadata) bool {
	if m.property(versionProperty) == "" || other.property(versionProperty) == "" {
		return m.withoutVersion().equal(other.withoutVersion())
	}
	return m.equal(other)
}

// reserved lists the names that no top-level field may have.
func (m *Metadata) reserved() []string {
	var names []string
	for name := range strings.SplitSeq(m.property(reservedProperty), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}
