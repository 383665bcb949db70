package fn_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/functions.md")

const generatedMark = "<!-- The rest is generated from the declarations: go test ./joiner/internal/fn -run Reference -update -->\n"

func TestReferencePageIsCurrent(t *testing.T) {
	path := filepath.Join(testenv.Root(t), "docs", "functions.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, _, _ := strings.Cut(string(page), generatedMark)
	want := written + generatedMark + reference(fn.Builtins().All())
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Error("docs/functions.md is out of date: run this test with -update")
	}
}

func reference(funcs []*fn.Func) string {
	var page strings.Builder
	for _, section := range [][2]string{
		{"STRING", "Strings and bytes"}, {"REGULAR EXPRESSION", "Regular expressions"}, {"MATHEMATICAL", "Numbers"},
		{"DATE / TIME", "Dates and times"}, {"CONDITIONAL", "Choosing among values"}, {"ARRAY", "Arrays"}, {"MAP", "Maps"},
		{"LAMBDA", "Lambdas"}, {"JSON", "JSON"}, {"URL", "URLs"}, {"AGGREGATE", "Aggregates"}, {"TABLE", "Table functions"},
	} {
		fmt.Fprintf(&page, "\n## %s\n", section[1])
		funcs = slices.DeleteFunc(funcs, func(f *fn.Func) bool {
			if f.Category == section[0] {
				describe(&page, f)
			}
			return f.Category == section[0]
		})
	}
	if len(funcs) > 0 {
		panic("the reference has no section for " + funcs[0].Category)
	}
	return page.String()
}

func describe(page *strings.Builder, f *fn.Func) {
	fmt.Fprintf(page, "\n### %s\n\n%s\n\n```text\n", f.Name, f.Doc)
	for _, o := range f.Overloads {
		fmt.Fprintln(page, o.Signature(f.Name))
	}
	fmt.Fprintln(page)
	for _, example := range f.Examples {
		fmt.Fprintf(page, "%s  -- %s\n", example.SQL, example.Result)
	}
	fmt.Fprintln(page, "```")
}
