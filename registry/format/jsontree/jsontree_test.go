package jsontree

import (
	"errors"
	"strconv"
	"strings"
	"testing"
)

func TestParseAndPrint(t *testing.T) {
	v, err := Parse([]byte("\uFEFF{ \"b\": [ 2.50 , null ],\r\n \"a\": 1, \"c\": \"\\/\\u001f\\b\", \"a\": {\"z\": true, \"y\": 1e3} }"))
	if err != nil {
		t.Fatal(err)
	}
	zero := func(dst []byte, _ string) []byte { return append(dst, '0') }
	for want, style := range map[string]Style{
		`{"b":[2.50,null],"a":{"z":true,"y":1e3},"c":"/\u001F\b"}`: {},
		`{"a":{"y":0,"z":true},"b":[0,null],"c":"/\u001F\b"}`:      {Sorted: true, Number: zero},
	} {
		if got := style.Print(v); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestManyMembers(t *testing.T) {
	v := Object()
	for i := range 100 {
		v.Set(strconv.Itoa(i%50), String(strconv.Itoa(i)))
	}
	if len(v.Members) != 50 || v.Get("0").Str() != "50" || v.Get("49").Str() != "99" || v.Get("50").Get("x") != nil {
		t.Errorf("got %s", v.Append(nil))
	}
}

func TestRefusals(t *testing.T) {
	if _, err := Parse([]byte("{\n  \"a\": }")); err == nil || !strings.Contains(err.Error(), "line 2, column 8") {
		t.Errorf("got %v", err)
	}
	if _, err := Parse([]byte("1 2")); err == nil {
		t.Error("two values were read as one")
	}
	if _, err := Parse([]byte(strings.Repeat("[", 1_000_000))); !errors.Is(err, ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}
