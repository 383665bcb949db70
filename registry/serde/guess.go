package serde

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// Guess is the likeliest reading of a key or value whose format is not known.
type Guess struct {
	// Format is AVRO, PROTOBUF, JSON_SR, JSON, KAFKA_STRING, KAFKA_INT, KAFKA_BIGINT or
	// KAFKA_DOUBLE, as PRINT names them. It is "" for null, and for bytes that are none of these.
	Format string
	Text   string // for people: a string as it is, unknown bytes in hexadecimal
	JSON   []byte // the same as one JSON value
}

// Guess reads data in the first format that fits it whole.
func (c *Codecs) Guess(ctx context.Context, data []byte) Guess {
	if data == nil {
		return Guess{Text: "<null>", JSON: []byte("null")}
	}
	if looksFramed(data) {
		if text, f, err := c.framedToJSON(ctx, data, format.JSONOptions{}); err == nil {
			return Guess{string(f), string(text), text}
		}
	}
	if mayBeJSON(data) {
		if text, err := jsonrow.Compact(nil, data); err == nil {
			return Guess{string(JSON), string(text), text}
		}
	}
	name, v := guessKafka(data)
	if name == "" {
		v = row.NewString(fmt.Sprintf("0x%x", data))
	}
	return Guess{name, string(format.AppendScalar(nil, v)), jsonrow.AppendValue(nil, v.Kind().Type(), v)}
}

// mayBeJSON spares most keys the making of a syntax error, which costs more than all the rest.
func mayBeJSON(data []byte) bool {
	text := bytes.TrimLeft(data, "\uFEFF \t\r\n")
	return len(text) > 0 && strings.IndexByte(`{["-0123456789tfn`, text[0]) >= 0 && isText(data)
}

func guessKafka(data []byte) (name string, v row.Value) {
	switch {
	case isText(data):
		return "KAFKA_STRING", row.ViewString(data)
	case len(data) == 4:
		return "KAFKA_INT", row.NewInt(int32(binary.BigEndian.Uint32(data)))
	case len(data) != 8:
		return "", row.Value{}
	}
	// An everyday integer is a tiny or NaN double, and an everyday double a huge integer.
	bits := binary.BigEndian.Uint64(data)
	if f := math.Float64frombits(bits); 1e-20 < math.Abs(f) && math.Abs(f) < 1e20 {
		return "KAFKA_DOUBLE", row.NewDouble(f)
	}
	return "KAFKA_BIGINT", row.NewBigInt(int64(bits))
}

// looksFramed reports whether data begins with a schema id that a registry could have given.
func looksFramed(data []byte) bool {
	ref, _, err := splitHeader(data)
	return err == nil && (ref.byGUID || ref.id > 0)
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !strings.ContainsFunc(row.ViewString(data).Text(), func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t'
	})
}

// wrongFormatHint says what data, which could not be read as spec, looks like instead.
// It is empty where data seems to be in spec's format after all.
func wrongFormatHint(spec Spec, data []byte) string {
	setting := strings.ToUpper(spec.part()) + "_FORMAT"
	name, v := guessKafka(data)
	_, jsonErr := jsonrow.Compact(nil, data)
	trimmed := strings.TrimLeft(v.Text(), "\uFEFF \t\r\n")
	looksJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[") || strings.HasPrefix(trimmed, `"`)
	switch {
	case len(data) == 0:
		return fmt.Sprintf("the %s is empty, which is not the same as null", spec.part())
	case looksFramed(data) && spec.Format.UsesRegistry(), jsonErr == nil && spec.Format == JSON:
		return ""
	case looksFramed(data):
		ref, payload, _ := splitHeader(data)
		if _, err := jsonrow.Compact(nil, payload); err == nil {
			return fmt.Sprintf("the bytes look like JSON behind the id of %s: try %s='JSON_SR'", ref, setting)
		}
		hint := fmt.Sprintf("the bytes begin with the id of %s: try %s='AVRO' or 'PROTOBUF'", ref, setting)
		if v.Kind() == row.BigInt {
			hint += fmt.Sprintf(", or 'KAFKA' if they are the BIGINT %d", v.Int())
		}
		return hint
	case looksJSON && jsonErr == nil:
		return fmt.Sprintf("the bytes look like JSON text: try %s='JSON'", setting)
	case name == "KAFKA_STRING":
		return textHint(spec, data, looksJSON, setting)
	case name != "":
		return fmt.Sprintf("the bytes look like the binary %s %s: try %s='KAFKA' with a column of that type", v.Kind(), format.AppendScalar(nil, v), setting)
	case spec.Format == Protobuf:
		return fmt.Sprintf("the bytes may be Protobuf written without the registry: try %s='PROTOBUF_NOSR'", setting)
	case spec.Format == Avro:
		return "the bytes may be Avro written without the registry: write them with a Schema Registry serializer"
	case spec.Format == ProtobufNoSR:
		return ""
	}
	return fmt.Sprintf("the bytes are binary, and begin with %x", data[:min(len(data), 8)])
}

func textHint(spec Spec, text []byte, looksJSON bool, setting string) string {
	if spec.Format == Delimited {
		for _, delimiter := range []string{",", ";", "\t", "|"} {
			if delimiter != string(delimiterOf(spec)) && len(spec.Columns) > 1 && strings.Count(string(text), delimiter) == len(spec.Columns)-1 {
				return fmt.Sprintf("try %s_DELIMITER='%s'", strings.ToUpper(spec.part()), strings.ReplaceAll(delimiter, "\t", "TAB"))
			}
		}
		return ""
	}
	if looksJSON && spec.Format == JSON {
		return ""
	}
	return fmt.Sprintf("the bytes look like the text %s: try %s='DELIMITED', or 'KAFKA' with a STRING column", format.Excerpt(text), setting)
}
