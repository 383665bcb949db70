package batch

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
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
// Every record that the broker stores passes through here.
func (r *Record) Read(payload []byte) (rest []byte, err error) {
	body, end := field(payload, 0)
	if len(body) == 0 {
		return nil, errMalformed
	}
	var at, n int
	// The first byte holds attributes, which no version uses.
	if r.TimestampDelta, n = binary.Varint(body[1:]); n <= 0 {
		return nil, errMalformed
	}
	r.OffsetDelta, at = varint(body, 1+n)
	r.Key, at = field(body, at)
	r.Value, at = field(body, at)
	r.headers = body[min(at, len(body)):]
	count, at := varint(body, at)
	if count < 0 || count > maxHeaders {
		return nil, fmt.Errorf("it claims %d headers, and the limit is %d", count, maxHeaders)
	}
	for range count {
		var name []byte
		if name, at = field(body, at); name == nil {
			return nil, errMalformed
		}
		_, at = field(body, at)
	}
	if at != len(body) {
		return nil, errMalformed
	}
	return payload[end:], nil
}

// varint returns the number at a position, and the position after it: past the end if there is none.
func varint(data []byte, at int) (int32, int) {
	if at < len(data) {
		if b := data[at]; b < 0x80 {
			return int32(b>>1) ^ -int32(b&1), at + 1
		}
		if v, n := kbin.Varint(data[at:]); n > 0 {
			return v, at + n
		}
	}
	return 0, len(data) + 1
}

// field is varint for bytes with their length in front. A negative length is null.
func field(data []byte, at int) ([]byte, int) {
	length, at := varint(data, at)
	switch {
	case length < 0:
		return nil, at
	case int(length) > len(data)-at:
		return nil, len(data) + 1
	}
	return data[at : at+int(length)], at + int(length)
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

// SetHeaders replaces the record's headers.
func (r *Record) SetHeaders(headers []kgo.RecordHeader) {
	r.headers = kbin.AppendVarint(nil, int32(len(headers)))
	for _, header := range headers {
		r.headers = kbin.AppendVarintBytes(kbin.AppendVarintString(r.headers, header.Key), header.Value)
	}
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
