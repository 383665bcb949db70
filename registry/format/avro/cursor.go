package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"math"
	"unicode/utf8"

	"github.com/brooklet-dev/brooklet/registry/format"
)

const (
	maxDataDepth = 1000 // of records, arrays and maps inside each other
	// Nulls and empty records take no bytes, so a short payload could claim endless work.
	freeValues    = 100_000
	valuesPerByte = 16
)

var (
	errTruncated   = errors.New("the payload ends too early: it was cut short, or written with another schema")
	errTooMany     = errors.New("the payload claims far more values than its size can hold")
	errDataTooDeep = fmt.Errorf("the payload is nested more than %d levels deep", maxDataDepth)
)

// cursor reads Avro's binary encoding. After its first error, every read gives zero.
type cursor struct {
	data   []byte
	pos    int
	err    error
	work   int // items and records that may still be read
	depth  int
	strict bool // skip checks that strings are UTF-8
}

func newCursor(data []byte) *cursor {
	c := new(cursor)
	c.reset(data)
	return c
}

func (c *cursor) reset(data []byte) {
	*c = cursor{data: data, work: freeValues + valuesPerByte*len(data)}
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
}

// finish returns the first error, or one for bytes that are left over.
func (c *cursor) finish() error {
	if left := len(c.data) - c.pos; c.err == nil && left > 0 {
		return fmt.Errorf("%d bytes are left after the datum: it was written with another schema", left)
	}
	return c.err
}

// spend pays for one item or record.
func (c *cursor) spend() bool {
	if c.work--; c.work < 0 {
		c.fail(errTooMany)
	}
	return c.err == nil
}

// enter goes one level down. If it succeeds, the caller lowers depth again.
func (c *cursor) enter() bool {
	if c.depth++; c.depth > maxDataDepth {
		c.fail(errDataTooDeep)
	}
	return c.spend()
}

func (c *cursor) long() int64 {
	if c.pos < len(c.data) && c.data[c.pos] < 0x80 {
		b := c.data[c.pos]
		c.pos++
		return int64(b>>1) ^ -int64(b&1)
	}
	n, size := binary.Varint(c.data[c.pos:])
	if size > 0 {
		c.pos += size
		return n
	}
	if size == 0 {
		c.fail(errTruncated)
	}
	c.fail(errors.New("a number has more than 64 bits"))
	return 0
}

func (c *cursor) int() int64 {
	n := c.long()
	if n != int64(int32(n)) {
		c.fail(fmt.Errorf("%d is too large for an int", n))
		return 0
	}
	return n
}

// index reads a position among count things. Check err before using it.
func (c *cursor) index(count int, what string) int {
	n := c.long()
	if n < 0 || n >= int64(count) {
		c.fail(fmt.Errorf("there is no %s %d; the schema has %d", what, n, count))
		return 0
	}
	return int(n)
}

func (c *cursor) take(size int64) []byte {
	if size < 0 {
		c.fail(fmt.Errorf("a length is %d", size))
		return nil
	}
	if size > int64(len(c.data)-c.pos) {
		c.fail(errTruncated)
		return nil
	}
	start := c.pos
	c.pos += int(size)
	return c.data[start:c.pos:c.pos]
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// blob reads bytes or a fixed.
func (c *cursor) blob(t *node) []byte {
	if t.kind == fixedKind {
		return c.take(int64(t.size))
	}
	return c.bytes()
}

func (c *cursor) boolean() bool {
	b := c.take(1)
	if len(b) == 1 && b[0] > 1 {
		c.fail(fmt.Errorf("a boolean is %d, not 0 or 1", b[0]))
	}
	return len(b) == 1 && b[0] == 1
}

func (c *cursor) float() float64 {
	if b := c.take(4); len(b) == 4 {
		return float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
	}
	return 0
}

func (c *cursor) double() float64 {
	if b := c.take(8); len(b) == 8 {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// items yields once for each item of an array or map, which the caller reads.
func (c *cursor) items() iter.Seq[int] {
	return func(yield func(int) bool) {
		if !c.enter() {
			return
		}
		defer func() { c.depth-- }()
		index := 0
		for count := c.blockCount(); count > 0; count = c.blockCount() {
			for range count {
				if !c.spend() || !yield(index) {
					return
				}
				if c.err != nil {
					c.err = format.InItem(index, c.err)
					return
				}
				index++
			}
		}
	}
}

func (c *cursor) blockCount() int64 {
	count := c.long()
	if count < 0 {
		c.long() // the block's size in bytes
		count = -count
	}
	if count < 0 || count > int64(c.work) {
		c.fail(errTooMany)
		return 0
	}
	return count
}

// inField reports whether reading a field failed, and then says so in the error.
func (c *cursor) inField(name string) bool {
	if c.err == nil {
		return false
	}
	c.err = format.InField(name, c.err)
	return true
}

// skip checks a datum of t without building it.
func (c *cursor) skip(t *node) {
	switch t.kind {
	case booleanKind:
		c.boolean()
	case intKind:
		c.int()
	case longKind:
		c.long()
	case floatKind:
		c.take(4)
	case doubleKind:
		c.take(8)
	case bytesKind, fixedKind:
		c.blob(t)
	case stringKind:
		c.skipString()
	case enumKind:
		c.index(len(t.symbols), "enum symbol")
	case unionKind:
		if branch := c.index(len(t.branches), "union branch"); c.err == nil {
			c.skip(t.branches[branch])
		}
	case arrayKind, mapKind:
		c.skipItems(t)
	case recordKind:
		if !c.enter() {
			return
		}
		for _, f := range t.fields {
			if c.skip(f.typ); c.inField(f.name) {
				return
			}
		}
		c.depth--
		c.work -= len(t.fields)
	}
}

func (c *cursor) skipItems(t *node) {
	for range c.items() {
		if t.kind == mapKind {
			c.skipString()
		}
		c.skip(t.elem)
	}
}

func (c *cursor) skipString() {
	if text := c.bytes(); c.strict && !utf8.Valid(text) {
		c.fail(errors.New("a string is not UTF-8"))
	}
}

// CheckPayload walks the whole payload.
func (s *schema) CheckPayload(payload []byte) error {
	c := newCursor(s.withLength(payload))
	c.strict = true
	c.skip(s.root)
	return c.finish()
}

// withLength returns a payload as plain Avro. Confluent's serializers leave the length
// off a datum whose whole schema is "bytes".
func (s *schema) withLength(payload []byte) []byte {
	if s.root.kind != bytesKind {
		return payload
	}
	return append(binary.AppendVarint(nil, int64(len(payload))), payload...)
}

// withoutLength is the reverse of withLength.
func (s *schema) withoutLength(datum []byte) []byte {
	if s.root.kind != bytesKind {
		return datum
	}
	_, size := binary.Varint(datum)
	return datum[size:]
}
