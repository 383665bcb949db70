package serde

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// kafkaReader reads what Kafka's own serializers write: big-endian numbers, UTF-8 or raw bytes.
type kafkaReader struct {
	kind row.Kind
	slot int
}

func (r kafkaReader) Read(dst row.Row, data []byte) (null bool, err error) {
	var v row.Value
	switch {
	case r.kind == row.String:
		v = format.Text(data)
	case r.kind == row.Bytes:
		v = row.NewBytes(data)
	case r.kind == row.Int && len(data) == 4:
		v = row.NewInt(int32(binary.BigEndian.Uint32(data)))
	case r.kind == row.BigInt && len(data) == 8:
		v = row.NewBigInt(int64(binary.BigEndian.Uint64(data)))
	case r.kind == row.Double && len(data) == 8:
		v = row.NewDouble(math.Float64frombits(binary.BigEndian.Uint64(data)))
	case r.kind == row.Int:
		return false, fmt.Errorf("an INTEGER is 4 bytes, but there are %d", len(data))
	default:
		return false, fmt.Errorf("a %s is 8 bytes, but there are %d", r.kind, len(data))
	}
	if r.slot >= 0 {
		dst[r.slot] = v
	}
	return false, nil
}

type kafkaWriter struct{ kind row.Kind }

func (w kafkaWriter) Append(dst []byte, values row.Row) ([]byte, error) {
	switch v := values[0]; w.kind {
	case row.Int:
		return binary.BigEndian.AppendUint32(dst, uint32(v.Int())), nil
	case row.BigInt:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int())), nil
	case row.Double:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Double())), nil
	default:
		return append(dst, v.Bytes()...), nil
	}
}
