package why

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/registry/serde"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// The shapes that Kafka Connect writes, and that a declaration easily misses.
const (
	WrappedJSON    = "wrapped-json"
	StructKey      = "struct-key"
	Base64Decimal  = "base64-decimal"
	ChangeEnvelope = "change-envelope"
)

// shape is a way in which records differ from their declaration, with what to do about it.
type shape struct {
	cause, advice string
	inKey         bool
}

func (r *record) shapes() []shape {
	in := r.input
	shapes := []shape{in.valueShape(r.Value)}
	if in.Value.Format == serde.JSON {
		shapes = append(shapes, in.decimalShape(r.Value))
	}
	if in.keyed || in.Table || r.badKey {
		shapes = append(shapes, in.keyShape(r.Key))
	}
	return slices.DeleteFunc(shapes, func(s shape) bool { return s.cause == "" })
}

// valueShape tells of values in which no declared column is at the top.
func (in *input) valueShape(value []byte) shape {
	columns := in.Value.Columns
	fields := objectOf(in.speller.guess(value).JSON)
	if len(columns) == 0 || !in.Value.Format.CanWrap() || len(columns) == 1 && !in.Value.Wrapped ||
		slices.ContainsFunc(columns, func(column row.Field) bool { return member(fields, column.Name) != nil }) {
		return shape{}
	}
	declared := row.StructType(columns...)
	if payload, wrapped := payloadOf(fields); wrapped {
		if isEnvelope(objectOf(payload)) && !declares(columns, "after") {
			declared = row.StructType(row.Field{Name: "AFTER", Type: declared}, row.Field{Name: "OP", Type: row.String.Type()})
		}
		return shape{cause: WrappedJSON, advice: fmt.Sprintf(`the values of %s are wrapped in "schema" and "payload", so its columns read as null. `+
			"Set value.converter.schemas.enable=false on the connector, or declare the one value column PAYLOAD %s", in.Name, declared)}
	}
	if isEnvelope(fields) {
		return shape{cause: ChangeEnvelope, advice: fmt.Sprintf(`the values of %s are Debezium's envelopes, with the row under "after", so its columns read as null. `+
			"Add the transform io.debezium.transforms.ExtractNewRecordState to the connector, or declare the value columns AFTER %s, OP STRING", in.Name, declared)}
	}
	return shape{}
}

func isEnvelope(fields map[string]json.RawMessage) bool {
	return fields["op"] != nil && fields["after"] != nil && fields["before"] != nil
}

func member(fields map[string]json.RawMessage, column string) json.RawMessage {
	for name, text := range fields {
		if strings.EqualFold(name, column) {
			return text
		}
	}
	return nil
}

// keyShape tells of a struct that is read as one plain key, or of a key in Connect's wrapper.
func (in *input) keyShape(key []byte) shape {
	if len(in.Key.Columns) != 1 {
		return shape{}
	}
	column, role := in.Key.Columns[0], "KEY"
	if in.Table {
		role = "PRIMARY KEY"
	}
	guess := in.speller.guess(key)
	fields := objectOf(guess.JSON)
	_, wrapped := payloadOf(fields)
	declare := func(text json.RawMessage) string {
		return fmt.Sprintf("KEY_FORMAT='%s' with %s %s %s", guess.Format, syntax.QuoteName(column.Name), typeOf(text), role)
	}
	switch {
	case wrapped && !declares(column.Type.Fields, "payload"):
		return shape{WrappedJSON, fmt.Sprintf(`the keys of %s are wrapped in "schema" and "payload". Set key.converter.schemas.enable=false on the connector, and declare %s`,
			in.Name, declare(fields["payload"])), true}
	case column.Type.Kind == row.Struct, !in.Key.Format.CanUnwrap(): // the declaration reads a struct
	case len(fields) > 0:
		return shape{StructKey, fmt.Sprintf("the keys of %s are structs, such as %s, but are read as a plain %s. Declare %s, and join on a STRUCT(…) of that type; or %s",
			in.Name, clip(guess.Text, 100), column.Type, declare(guess.JSON), extractField(slices.Sorted(maps.Keys(fields))[0])), true}
	case isStructText(key):
		return shape{StructKey, fmt.Sprintf("the keys of %s are %s", in.Name, structTextAdvice(key)), true}
	}
	return shape{}
}

func isStructText(key []byte) bool {
	return bytes.HasPrefix(key, []byte("Struct{")) && bytes.HasSuffix(key, []byte("}"))
}

func structTextAdvice(key []byte) string {
	field, _, _ := strings.Cut(string(key[len("Struct{"):]), "=")
	return fmt.Sprintf("Connect's text for a struct, such as %s, which no format reads; %s", quoted(string(key)), extractField(field))
}

func extractField(name string) string {
	return "have the connector write the bare key, with the transform org.apache.kafka.connect.transforms.ExtractField$Key and field=" + clip(name, 100)
}

// typeOf returns a type that reads a JSON value.
func typeOf(text json.RawMessage) row.Type {
	if object := objectOf(text); len(object) > 0 {
		var fields []row.Field
		for _, name := range slices.Sorted(maps.Keys(object)) {
			fields = append(fields, row.Field{Name: strings.ToUpper(name), Type: typeOf(object[name])})
		}
		return row.StructType(fields...)
	}
	var items []json.RawMessage
	n, err := strconv.ParseInt(string(text), 10, 64)
	_, floatErr := strconv.ParseFloat(string(text), 64)
	switch {
	case json.Unmarshal(text, &items) == nil && len(items) > 0:
		return row.ArrayType(typeOf(items[0]))
	case string(text) == "true", string(text) == "false":
		return row.Boolean.Type()
	case err != nil && floatErr == nil:
		return row.Double.Type()
	case err != nil:
		return row.String.Type()
	case n == int64(int32(n)):
		return row.Int.Type()
	}
	return row.BigInt.Type()
}

const decimalAdvice = "Set value.converter.decimal.format=NUMERIC on the connector, or in Debezium decimal.handling.mode=string"

func (in *input) decimalShape(value []byte) shape {
	if name := base64Number(in.Value.Columns, value); name != "" {
		return shape{cause: Base64Decimal, advice: fmt.Sprintf(
			"%s of %s is a decimal in base64, as Connect's JsonConverter writes it, and no declaration reads that as a number. %s", name, in.Name, decimalAdvice)}
	}
	return shape{}
}

// base64Number returns the name of a numeric column for which a JSON object has base64 text.
func base64Number(columns []row.Field, object []byte) string {
	fields := objectOf(object)
	if payload, wrapped := payloadOf(fields); wrapped && !declares(columns, "payload") {
		fields = objectOf(payload)
	}
	for _, column := range columns {
		text := member(fields, column.Name)
		if column.Type.Kind == row.Struct {
			if name := base64Number(column.Type.Fields, text); name != "" {
				return column.Name + "->" + name
			}
		} else if (column.Type.Kind == row.Decimal || column.Type.Kind == row.Double) && isBase64(text) {
			return column.Name
		}
	}
	return ""
}

// connectDecimal returns the name of a field that Connect's schema calls a decimal, and that the payload has in base64.
func connectDecimal(schema, payload json.RawMessage) string {
	var described struct {
		Name, Field string
		Fields      []json.RawMessage
	}
	if json.Unmarshal(schema, &described) != nil {
		return ""
	}
	if described.Field != "" {
		payload = objectOf(payload)[described.Field]
	}
	if described.Name == "org.apache.kafka.connect.data.Decimal" && isBase64(payload) {
		return described.Field
	}
	for _, field := range described.Fields {
		if name := connectDecimal(field, payload); name != "" {
			return name
		}
	}
	return ""
}

func isBase64(text json.RawMessage) bool {
	var content string
	if json.Unmarshal(text, &content) != nil || content == "" {
		return false
	}
	_, numberErr := strconv.ParseFloat(content, 64)
	_, err := base64.StdEncoding.Strict().DecodeString(content)
	return err == nil && numberErr != nil
}
