package records

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/registry/format/jsonrow"
)

// anyPartition leaves a record's partition to its key.
const anyPartition = -1

// record is a whole record as a line of JSON has it.
type record struct {
	topic      string
	partition  int32
	timestamp  time.Time
	key, value datum
	headers    []kgo.RecordHeader
}

// appendRecord appends a record as a line of JSON.
func appendRecord(dst []byte, r *kgo.Record, key, value datum) []byte {
	dst = appendString(append(dst, `{"topic":`...), r.Topic)
	dst = strconv.AppendInt(append(dst, `,"partition":`...), int64(r.Partition), 10)
	dst = strconv.AppendInt(append(dst, `,"offset":`...), r.Offset, 10)
	dst = strconv.AppendInt(append(dst, `,"timestamp":`...), r.Timestamp.UnixMilli(), 10)
	dst = append(append(dst, `,"key":`...), key.json...)
	dst = append(append(dst, `,"value":`...), value.json...)
	dst = appendHeaders(append(dst, `,"headers":`...), r.Headers)
	return append(value.appendEncoding(key.appendEncoding(dst, "key"), "value"), "}\n"...)
}

func (d datum) appendEncoding(dst []byte, part string) []byte {
	member := func(suffix string) []byte {
		return append(append(append(append(dst, `,"`...), part...), suffix...), `":`...)
	}
	if d.format != Auto {
		dst = appendString(member("Format"), string(d.format))
	}
	if d.schemaID != 0 {
		dst = strconv.AppendInt(member("SchemaId"), int64(d.schemaID), 10)
	}
	if d.exact != nil {
		dst = append(member("Bytes"), quotedBase64(d.exact)...)
	}
	return dst
}

func appendHeaders(dst []byte, headers []kgo.RecordHeader) []byte {
	dst = append(dst, '[')
	for i, header := range headers {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendString(append(dst, `{"key":`...), header.Key), `,"value":`...)
		switch {
		case header.Value == nil:
			dst = append(dst, "null"...)
		case utf8.Valid(header.Value):
			dst = appendString(dst, string(header.Value))
		default:
			dst = append(append(dst, quotedBase64(header.Value)...), `,"valueFormat":"base64"`...)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']')
}

func appendString(dst []byte, text string) []byte {
	var room [64]byte
	return render.AppendJSON(dst, jsonrow.AppendString(room[:0], text))
}

// recordMembers has a space on each side of every name.
const recordMembers = " topic partition offset timestamp key value headers keyFormat keySchemaId keyBytes valueFormat valueSchemaId valueBytes "

// isRecord reports whether valid JSON is a whole record, and not a value that happens to have a member called value.
func isRecord(text []byte) bool {
	var names []string
	_ = jx.DecodeBytes(text).Obj(func(d *jx.Decoder, name string) error { // anything but an object has no names
		names = append(names, name)
		return d.Skip()
	})
	has := func(name string) bool { return slices.Contains(names, name) }
	stranger := slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(recordMembers, " "+name+" ") })
	return has("value") && (has("partition") && has("offset") || !stranger && (has("key") || has("headers") || has("partition")))
}

// parseRecord reads valid JSON. The result borrows text.
func parseRecord(text []byte) (record, error) {
	r := record{partition: anyPartition}
	d := jx.DecodeBytes(text)
	if d.Next() != jx.Object {
		return r, errors.New("this is not a record with a key and a value, as the first one was")
	}
	var failure error // without the words that jx wraps it in
	_ = d.ObjBytes(func(d *jx.Decoder, name []byte) error {
		if failure = r.readMember(d, string(name)); failure != nil {
			failure = fmt.Errorf("%s: %w", name, failure)
		}
		return failure
	})
	if failure == nil && r.value.json == nil {
		failure = errors.New(`the record has no value; for a tombstone, write "value": null`)
	}
	return r, failure
}

func (r *record) readMember(d *jx.Decoder, name string) (err error) {
	switch {
	case name == "offset", d.Next() == jx.Null && name != "key" && name != "value":
		return d.Skip()
	case name == "topic":
		r.topic, err = d.Str()
	case name == "partition":
		if r.partition, err = d.Int32(); err != nil || r.partition < 0 {
			return errors.New("write a whole number from 0")
		}
	case name == "timestamp":
		r.timestamp, err = readTimestamp(d)
	case name == "headers":
		if d.Arr(r.readHeader) != nil {
			return errors.New(`write a list such as [{"key": "source", "value": "web"}]`)
		}
	case !strings.Contains(recordMembers, " "+name+" "):
		return fmt.Errorf("a record has no such member, only%s(if the line is a value, add --values)", recordMembers)
	case strings.HasPrefix(name, "key"):
		return r.key.readMember(d, strings.TrimPrefix(name, "key"))
	default:
		return r.value.readMember(d, strings.TrimPrefix(name, "value"))
	}
	return err
}

func (into *datum) readMember(d *jx.Decoder, suffix string) (err error) {
	switch suffix {
	case "Format":
		name, err := d.Str()
		if err != nil {
			return err
		}
		return into.format.Set(name)
	case "SchemaId":
		into.schemaID, err = d.Int()
	case "Bytes":
		into.exact, err = d.Base64Append([]byte{})
	default:
		into.json, err = rawValue(d)
	}
	return err
}

// rawValue returns the next value's text.
func rawValue(d *jx.Decoder) ([]byte, error) {
	d.Next() // passes over white space
	return d.Raw()
}

func readTimestamp(d *jx.Decoder) (time.Time, error) {
	text, err := rawValue(d)
	if err != nil {
		return time.Time{}, err
	}
	return ParseTime(strings.Trim(string(text), `"`))
}

func (r *record) readHeader(d *jx.Decoder) error {
	var header record
	if err := d.Obj(header.readMember); err != nil {
		return err
	}
	name, err := jx.DecodeBytes(header.key.json).Str()
	if err != nil {
		return err
	}
	value, err := header.value.plainBytes()
	r.headers = append(r.headers, kgo.RecordHeader{Key: name, Value: value})
	return err
}
