package plan_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
)

func TestRefusalsSayWhereWhyAndWhatToDo(t *testing.T) {
	text, err := os.ReadFile("testdata/refusals.txt")
	if err != nil {
		t.Fatal(err)
	}
	for block := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(string(text), "\r", "")), "\n\n") {
		lines := slices.DeleteFunc(strings.Split(block, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
		if len(lines) == 0 {
			continue
		}
		setup, refused := lines[:len(lines)-2], lines[len(lines)-2]
		place, words, _ := strings.Cut(lines[len(lines)-1], " => ")

		var refusal *diag.Error
		if err := newShop(t).must(strings.Join(setup, "\n")).try(refused); !errors.As(err, &refusal) || refusal.Class != diag.Refused {
			t.Errorf("%s\nwant a refusal, got %v", refused, err)
			continue
		}
		if refused[refusal.Span.Start:refusal.Span.End] != place || !strings.Contains(refusal.Message+"\n"+refusal.Advice, words) {
			t.Errorf("want %q at %q, got\n%v", words, place, refusal.In("", refused))
		}
		if refusal.Advice == "" && !strings.Contains(refusal.Message, ": ") {
			t.Errorf("no way out in\n%v", refusal.In("", refused))
		}
	}
}

func TestAssertSourceChecksWhatItLists(t *testing.T) {
	s := newShop(t)
	s.must(`ASSERT STREAM hourly (id INT KEY, n INT) WITH (kafka_topic='hourly', value_format='json', window_size='60 MINUTES');`)
	for _, wrong := range []string{
		`ASSERT TABLE hourly;`,
		`ASSERT STREAM hourly (id INT, n INT);`,
		`ASSERT STREAM hourly (id INT KEY, n BIGINT);`,
		`ASSERT STREAM hourly WITH (kafka_topic='HOURLY');`,
		`ASSERT STREAM hourly WITH (format='JSON');`,
		`ASSERT STREAM hourly WITH (timestamp='n');`,
	} {
		if err := s.try(wrong); !errors.Is(err, plan.ErrMismatch) {
			t.Errorf("%s gave %v, want a mismatch", wrong, err)
		}
	}
}
