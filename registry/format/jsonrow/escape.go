package jsonrow

import (
	"fmt"
	"math/bits"
	"strings"
)

// plainLength returns the position of the first byte that a JSON string cannot hold as it is.
func plainLength[Text string | []byte](s Text) (n int) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(s); n += 8 {
		b := s[n : n+8]
		w := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 | uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Each subtraction sets the high bit of the bytes that it looks for.
		if found := ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & highBits; found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	for n < len(s) && s[n] >= ' ' && s[n] != '"' && s[n] != '\\' {
		n++
	}
	return n
}

// AppendString appends s as a JSON string. Its escapes are Java's, since the bytes of a
// key decide its partition, and those of a schema its guid.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		n := plainLength(s)
		if dst = append(dst, s[:n]...); n == len(s) {
			return append(dst, '"')
		}
		if c := s[n]; c >= ' ' {
			dst = append(dst, '\\', c)
		} else if short := strings.IndexByte("\b\t\n\f\r", c); short >= 0 {
			dst = append(dst, '\\', "btnfr"[short])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
		s = s[n+1:]
	}
}
