package fn_test

import (
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/exprtest"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
)

func TestEveryFunctionGivesItsExamples(t *testing.T) {
	b := exprtest.New(t)
	kinds := map[fn.Kind]int{}
	for _, f := range fn.Builtins().All() {
		kinds[f.Kind]++
		if f.Doc == "" || len(f.Examples) == 0 {
			t.Errorf("%s needs a doc and an example", f.Name)
		}
		for _, example := range f.Examples {
			if got := b.Outcome(example.SQL); got != example.Result || !strings.Contains(example.SQL, f.Name+"(") {
				t.Errorf("%s: %s\n got: %s\nwant: %s", f.Name, example.SQL, got, example.Result)
			}
		}
	}
	if kinds[fn.Scalar] != 129 || kinds[fn.Aggregating] != 18 || kinds[fn.Table] != 2 {
		t.Errorf("functions by kind: %v; ksqlDB has 129 scalar, 18 aggregate and 2 table functions", kinds)
	}
}
