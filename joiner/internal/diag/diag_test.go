package diag

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func spanOf(text, part string) Span {
	start := strings.LastIndex(text, part)
	return Span{start, start + len(part)}
}

func TestErrorShowsThePlace(t *testing.T) {
	long := strings.Repeat("a", 500)
	for _, c := range []struct{ name, text, part, want string }{
		{"second line", "SELECT *\r\n\tFROM ordrs;\r\n", "ordrs", "q.sql:2:7: no\n  2 |  FROM ordrs;\n    |       ^^^^^"},
		{"byte order mark", "\ufeffSELEC 1", "SELEC", "q.sql:1:1: no\n  1 | SELEC 1\n    | ^^^^^"},
		{"wide letters", "'고객' x", "x", "q.sql:1:6: no\n  1 | '고객' x\n    |        ^"},
		{"span over lines", "a b\nc", "b\nc", "q.sql:1:3: no\n  1 | a b\n    |   ^"},
		{"long line", long + "x" + long, "x",
			"q.sql:1:501: no\n  1 | …" + long[:80] + "x" + long[:80] + "…\n    | " + strings.Repeat(" ", 81) + "^"},
	} {
		if got := At(spanOf(c.text, c.part), "no").In("q.sql", c.text).Error(); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
	if got := At(Span{3, 4}, "no").Hint("try %d", 2).Error(); got != "no\n  hint: try 2" {
		t.Errorf("with no text: got %q", got)
	}
}

func TestSuggest(t *testing.T) {
	columns := []string{"CUSTOMER_ID", "TOTAL", "userName"}
	for name, want := range map[string]string{
		"CUSTMER_ID": "did you mean CUSTOMER_ID?",
		"TOTLA":      "did you mean TOTAL?",
		"CUSTOMER":   "did you mean CUSTOMER_ID?",
		"USERNAME":   "did you mean `userName`? A name keeps its case only in backticks",
		"X":          "choose from CUSTOMER_ID, TOTAL, userName",
	} {
		if got := At(Span{}, "no").Suggest(name, columns).Advice; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFromKeepsClassAndCause(t *testing.T) {
	inner := At(Span{}, "not yet").WithClass(Unsupported)
	if got := From(fmt.Errorf("plan: %w", inner), Span{1, 2}); got.Class != Unsupported || got.Span != (Span{1, 2}) {
		t.Errorf("got %+v", got)
	}
	if err := From(io.EOF, Span{1, 2}); !errors.Is(err, io.EOF) || ClassOf(err) != Refused || ClassOf(io.EOF) != Internal {
		t.Errorf("got %+v", err)
	}
}
