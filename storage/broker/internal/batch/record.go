package batch

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
)

// maxHeaders bounds what kfake allocates when it decodes one record.
const maxHeaders = 1<<16 - 1

var errMalformed = errors.New("its fields do not match its length")

// Record is one record of a batch. Its slices point into the payload.
type Record struct {
	TimestampDelta int64
	OffsetDelta    int32
	Key, Value     []byte
	// headers is their count and content, still encoded.
	headers []byte
}

// Read takes the next record off an uncompressed payload, checks it, and returns the rest.
func (r *Record) Read(payload []byte) (rest []byte, err error) {
	outer := kbin.Reader{Src: payload}
	in := kbin.Reader{Src: outer.VarintBytes()}
	in.Int8() // attributes, which no version uses
	r.TimestampDelta = in.Varlong()
	r.OffsetDelta = in.Varint()
	r.Key = in.VarintBytes()
	r.Value = in.VarintBytes()
	r.headers = in.Src
	count := in.Varint()
	if count < 0 || count > maxHeaders {
		return nil, fmt.Errorf("it claims %d headers, and the limit is %d", count, maxHeaders)
	}
	for range count {
		if name := in.VarintBytes(); name == nil {
			return nil, errMalformed
		}
		in.VarintBytes()
	}
	if !in.Ok() || len(in.Src) > 0 {
		return nil, errMalformed
	}
	return outer.Src, nil
}

// Header returns the value of the last header with that name, or nil.
func (r *Record) Header(name string) (value []byte) {
	in := kbin.Reader{Src: r.headers}
	for range in.Varint() {
		if key, data := in.VarintBytes(), in.VarintBytes(); string(key) == name {
			value = data
		}
	}
	return value
}

// Append encodes the record.
func (r *Record) Append(dst []byte) []byte {
	headers := r.headers
	if headers == nil {
		headers = []byte{0}
	}
	size := 1 + kbin.VarlongLen(r.TimestampDelta) + kbin.VarintLen(r.OffsetDelta) + sizeOf(r.Key) + sizeOf(r.Value) + len(headers)
	dst = append(kbin.AppendVarint(dst, int32(size)), 0)
	dst = kbin.AppendVarlong(dst, r.TimestampDelta)
	dst = kbin.AppendVarint(dst, r.OffsetDelta)
	dst = kbin.AppendVarintBytes(dst, r.Key)
	dst = kbin.AppendVarintBytes(dst, r.Value)
	return append(dst, headers...)
}

// sizeOf also holds for null, whose length of -1 takes one byte as 0 does.
func sizeOf(field []byte) int { return kbin.VarintLen(int32(len(field))) + len(field) }
