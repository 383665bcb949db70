package plan_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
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

func TestARowCannotGrowWithoutBound(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"a", "b"} {
		var columns strings.Builder
		for i := range syntax.MaxColumns / 2 {
			fmt.Fprintf(&columns, ", c%d INT", i)
		}
		s.must(fmt.Sprintf("CREATE TABLE %s (id INT PRIMARY KEY%s) WITH (kafka_topic='%[1]s', value_format='JSON', partitions=1);", name, &columns))
	}
	if err := s.try("SELECT * FROM a JOIN b ON a.id = b.id EMIT CHANGES;"); !strings.Contains(fmt.Sprint(err), "would be 10002 columns") {
		t.Errorf("a star over too many columns: %v", err)
	}
}
