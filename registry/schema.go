package registry

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

// Latest stands for the highest live version of a subject.
const Latest = -1

// Schema is all that one id stands for. The registry shares its slices and maps with
// callers, who must not change them.
type Schema struct {
	Type       string      `json:"schemaType,omitempty"` // empty means Avro
	References []Reference `json:"references,omitempty"`
	Metadata   *Metadata   `json:"metadata,omitempty"`
	RuleSet    *RuleSet    `json:"ruleSet,omitempty"`
	Text       string      `json:"schema,omitempty"`
}

// Reference names a version that a schema uses.
type Reference struct {
	Name    string `json:"name"`
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

// SubjectVersion names one version of one subject.
type SubjectVersion struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
}

func (v SubjectVersion) String() string {
	return fmt.Sprintf("version %d of subject '%s'", v.Version, v.Subject)
}

// Entry is a schema as one version of one subject holds it.
type Entry struct {
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	ID      int    `json:"id"`
	GUID    GUID   `json:"guid,omitzero"`
	Schema
	Timestamp int64    `json:"ts,omitempty"` // of the last change, in Unix milliseconds
	Deleted   bool     `json:"deleted"`
	Aliases   []string `json:"aliases,omitempty"`

	content *content
}

// QuotedText returns Text as a JSON string. For a stored text that is kept, since it is most of what clients fetch.
func (e *Entry) QuotedText() string {
	if e.content == nil || e.content.Text != e.Text {
		return quoted(e.Text)
	}
	return e.content.quoted
}

func quoted(text string) string { return string(jsonrow.AppendString(make([]byte, 0, 1024), text)) }

// GUID identifies a schema by its content, in any registry.
type GUID [16]byte

// String returns the GUID written as a UUID.
func (g GUID) String() string { return string(g.Append(make([]byte, 0, 36))) }

// Append appends what String returns.
func (g GUID) Append(b []byte) []byte {
	b = hex.AppendEncode(b, g[:4])
	for _, group := range [][]byte{g[4:6], g[6:8], g[8:10], g[10:]} {
		b = hex.AppendEncode(append(b, '-'), group)
	}
	return b
}

// MarshalText implements encoding.TextMarshaler.
func (g GUID) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *GUID) UnmarshalText(text []byte) error {
	digest, err := hex.DecodeString(strings.ReplaceAll(string(text), "-", ""))
	if err != nil || len(digest) != len(g) {
		return fmt.Errorf("%q is not a UUID", text)
	}
	copy(g[:], digest)
	return nil
}

// Digest returns the GUID that Confluent's registry gives to the schema, with its text as it stands.
func (s Schema) Digest() GUID {
	b := append(make([]byte, 0, 1024), s.Text...)
	for _, ref := range s.References {
		b = binary.BigEndian.AppendUint32(appendAll(b, ref.Name, ref.Subject), uint32(ref.Version))
	}
	if m := s.Metadata; m != nil {
		b = append(b, 1)
		for _, path := range slices.Sorted(maps.Keys(m.Tags)) {
			b = appendAll(append(b, path...), sortedSet(m.Tags[path])...)
		}
		b = appendAll(appendPairs(b, m.Properties), sortedSet(m.Sensitive)...)
	}
	if set := s.RuleSet; set != nil {
		b = append(b, 1)
		for _, rule := range set.all() {
			b = appendAll(b, rule.Name, rule.Doc, rule.Kind, rule.Mode, rule.Type)
			b = appendPairs(appendAll(b, sortedSet(rule.Tags)...), rule.Params)
			b = appendAll(b, rule.Expr, rule.OnSuccess, rule.OnFailure)
			if rule.Disabled {
				b = append(b, 1)
			}
		}
		b = append(b, set.EnableAt...)
	}
	return md5.Sum(b)
}

// equal compares in full, since a digest leaves out the type and has no separators.
func (s Schema) equal(other Schema) bool {
	return s.Type == other.Type && s.Text == other.Text && slices.Equal(s.References, other.References) &&
		s.Metadata.equal(other.Metadata) && s.RuleSet.equal(other.RuleSet)
}

func appendAll(b []byte, parts ...string) []byte {
	for _, part := range parts {
		b = append(b, part...)
	}
	return b
}

func appendPairs(b []byte, pairs map[string]string) []byte {
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		b = appendAll(b, key, pairs[key])
	}
	return b
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
