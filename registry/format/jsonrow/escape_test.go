package jsonrow

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestEveryByteIsEscapedRightlyAtEveryPlace(t *testing.T) {
	const size = 19
	for c := range 256 {
		for at := range size {
			text, want := bytes.Repeat([]byte{"a\xa2 "[at%3]}, size), size
			if text[at] = byte(c); c < ' ' || c == '"' || c == '\\' {
				want = at
			}
			if got := plainLength(text); got != want || !json.Valid(AppendString(nil, string(text))) {
				t.Fatalf("%q is plain for %d bytes, and is written %s", text, got, AppendString(nil, string(text)))
			}
		}
	}
}
