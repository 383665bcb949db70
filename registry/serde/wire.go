package serde

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A registry format's bytes begin with one of these, then the id or guid.
const (
	idMagic   = 0
	guidMagic = 1

	idHeaderSize   = 1 + 4
	guidHeaderSize = 1 + 16
)

var errNoHeader = errors.New("the bytes do not begin with a schema id")

// schemaRef is how a record names its schema.
type schemaRef struct {
	id     int
	guid   [16]byte
	byGUID bool
}

func (r schemaRef) guidText() string {
	g := r.guid
	return fmt.Sprintf("%x-%x-%x-%x-%x", g[:4], g[4:6], g[6:8], g[8:10], g[10:])
}

func (r schemaRef) String() string {
	if r.byGUID {
		return "schema " + r.guidText()
	}
	return fmt.Sprintf("schema %d", r.id)
}

func splitHeader(data []byte) (ref schemaRef, payload []byte, err error) {
	switch {
	case len(data) >= idHeaderSize && data[0] == idMagic:
		return schemaRef{id: int(int32(binary.BigEndian.Uint32(data[1:])))}, data[idHeaderSize:], nil
	case len(data) >= guidHeaderSize && data[0] == guidMagic:
		return schemaRef{guid: [16]byte(data[1:]), byGUID: true}, data[guidHeaderSize:], nil
	}
	return schemaRef{}, nil, errNoHeader
}

// SplitHeader returns the schema id or the guid with which data begins, and what follows.
func SplitHeader(data []byte) (id int, guid string, payload []byte, err error) {
	ref, payload, err := splitHeader(data)
	if ref.byGUID {
		guid = ref.guidText()
	}
	return ref.id, guid, payload, err
}

func appendHeader(dst []byte, id int) []byte {
	return binary.BigEndian.AppendUint32(append(dst, idMagic), uint32(id))
}

// Framed returns a record's key or value as a Decoder takes it. Some producers name the
// schema in a record header instead of before the payload; Framed puts it back in front.
// It copies nothing otherwise. Call it only for formats that use the registry.
func Framed(data []byte, headers []kgo.RecordHeader, key bool) []byte {
	name := "__value_schema_id"
	if key {
		name = "__key_schema_id"
	}
	for _, header := range slices.Backward(headers) {
		if header.Key != name {
			continue
		}
		if data == nil || len(header.Value) == 0 {
			break
		}
		return slices.Concat(header.Value, data)
	}
	return data
}
