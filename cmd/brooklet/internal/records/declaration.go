package records

import (
	"cmp"
	"fmt"

	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Declaration is how a stream or table reads a topic, and so how to write what no schema describes.
// Of a column's type, only the kind is set. The zero value declares nothing.
type Declaration struct {
	Name                   string
	Table                  bool
	KeyFormat, ValueFormat serde.Format
	Key, Value             []row.Field
}

// keyColumn returns the column that is the whole key, or one with no name.
func (d Declaration) keyColumn() row.Field {
	if len(d.Key) != 1 || d.KeyFormat == serde.Protobuf || d.KeyFormat == serde.ProtobufNoSR { // whose key is a message
		return row.Field{}
	}
	return d.Key[0]
}

// keyFormat returns the format that writes a key as the declaration reads it.
func (d Declaration) keyFormat() Format {
	switch d.KeyFormat {
	case serde.JSON:
		return JSON
	case serde.Kafka:
		return map[row.Kind]Format{row.Int: Int, row.BigInt: BigInt, row.Double: Double, row.String: String, row.Bytes: Base64}[d.keyColumn().Type.Kind]
	}
	return Auto
}

// follow fits an entry to the declaration, where no flag and no member of its own says otherwise.
func (p *Producer) follow(r *record) error {
	d := p.Declared
	if r.key.schemaID == 0 {
		r.key.format = cmp.Or(r.key.format, d.keyFormat())
	}
	if key := d.keyColumn().Name; d.Table && key != "" && r.key.json == nil && !*p.wholeRecord {
		return fmt.Errorf("the table %s skips a record with no key, and this one has no %s: name its key's field with --key", d.Name, key)
	}
	isObject := len(r.value.json) > 0 && r.value.json[0] == '{'
	if isObject && (d.ValueFormat == serde.Delimited || d.ValueFormat == serde.ProtobufNoSR) && p.Value.forced == Auto && r.value.format == Auto {
		return fmt.Errorf("%s reads %s, and this would be written as JSON: give each value as it is stored, with --layout text or --value-format", d.Name, d.ValueFormat)
	}
	return nil
}
