package registry

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/brooklet-dev/brooklet/registry/format"
)

// The key types of the _schemas topic. Any other would stop Confluent's reader.
const (
	schemaKey        = "SCHEMA"
	configKey        = "CONFIG"
	modeKey          = "MODE"
	deleteSubjectKey = "DELETE_SUBJECT"
	clearSubjectKey  = "CLEAR_SUBJECT"
	contextKey       = "CONTEXT"
)

// change is a decoded Record.
type change struct {
	key   changeKey
	value *changeValue // nil is a tombstone
}

// changeKey has its fields in Confluent's order, since compaction compares key bytes.
type changeKey struct {
	Type    string `json:"keytype"`
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	Context string `json:"context,omitempty"`
	Magic   int    `json:"magic"`
}

// changeValue has the fields of every key type; each type sets a few.
type changeValue struct {
	Subject string `json:"subject,omitempty"`
	Version int    `json:"version,omitempty"`
	ID      *int   `json:"id,omitempty"`
	Schema
	Deleted *bool `json:"deleted,omitempty"`
	*Config
	Mode    Mode   `json:"mode,omitempty"`
	Tenant  string `json:"tenant,omitempty"`
	Context string `json:"context,omitempty"`
}

func putVersion(name subjectName, number, id int, schema Schema, deleted bool) change {
	c := dropVersion(name, number)
	c.value = &changeValue{Subject: c.key.Subject, Version: number, ID: &id, Schema: schema, Deleted: &deleted}
	return c
}

func dropVersion(name subjectName, number int) change {
	return change{key: changeKey{Type: schemaKey, Subject: name.String(), Version: number, Magic: 1}}
}

// subjectChange makes a change of one of the types that are keyed by subject alone.
func subjectChange(keyType string, name subjectName, value *changeValue) change {
	if value != nil {
		value.Subject = name.String()
	}
	return change{changeKey{Type: keyType, Subject: name.String()}, value}
}

func contextChange(context string, listed bool) change {
	c := change{key: changeKey{Type: contextKey, Tenant: "default", Context: context}}
	if listed {
		c.value = &changeValue{Tenant: c.key.Tenant, Context: context}
	}
	return c
}

func (c change) encode(timestamp int64) Record {
	record := Record{Key: CompactJSON(c.key), Timestamp: timestamp}
	if c.value != nil {
		record.Value = CompactJSON(c.value)
	}
	return record
}

// CompactJSON encodes a value that consists of this package's types and plain data, without
// white space and, like Confluent's registry, without escaping < and >.
func CompactJSON(v any) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // such a value always encodes
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

func decodeChange(record Record) (change, error) {
	var c change
	if err := json.Unmarshal(record.Key, &c.key); err != nil {
		return c, fmt.Errorf("key: %w", err)
	}
	if record.Value == nil {
		return c, nil
	}
	if err := json.Unmarshal(record.Value, &c.value); err != nil {
		return c, fmt.Errorf("value: %w", err)
	}
	if c.key.Type == schemaKey && c.value != nil {
		if c.value.ID == nil {
			return c, fmt.Errorf("version %d of %s has no id", c.key.Version, c.key.Subject)
		}
		c.value.Type = cmp.Or(c.value.Type, format.Avro)
	}
	return c, nil
}
