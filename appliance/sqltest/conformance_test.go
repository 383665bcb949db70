package sqltest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func readExceptions(t *testing.T) map[string]string {
	text, err := os.ReadFile("testdata/exceptions.txt")
	if err != nil {
		t.Fatal(err)
	}
	reasons, reason := map[string]string{}, ""
	for line := range strings.Lines(string(text)) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
			reason = ""
		case line[0] == '>':
			reason += line[1:]
		case reason == "":
			t.Fatalf("the exception %q has no reason", line)
		default:
			reasons[line] = reason
		}
	}
	return reasons
}

// TestConformance runs ksqlDB's own cases.
func TestConformance(t *testing.T) {
	root := testenv.Shared(t, "conformance/ksql")
	testenv.Slow(t)
	exceptions := readExceptions(t)
	for folder, atLeast := range map[string]int{"queries": 1596, "rest": 275, "sql-tests": 81, "test-runner": 14} {
		results := run(t, sqltest.Options{}, filepath.Join(root, folder))
		if len(results) < atLeast {
			t.Errorf("%s gave %d runs, not %d", folder, len(results), atLeast)
		}
		passed := 0
		for _, result := range results {
			file := filepath.ToSlash(strings.TrimPrefix(result.File, root+string(filepath.Separator)))
			id, want := file+": "+result.ID(), sqltest.Pass
			if _, excepted := exceptions[id]; excepted || strings.HasPrefix(file, "test-runner/incorrect/") {
				want = sqltest.Fail
			}
			if result.Status != want {
				t.Errorf("%s: %s, want %s\n%s", id, result.Status, want, result.Detail)
			}
			if strings.Contains(exceptions[id], "finding") && len(result.Findings) == 0 {
				t.Errorf("%s raised no finding", id)
			}
			if result.Status == sqltest.Pass {
				passed++
			}
			delete(exceptions, id)
		}
		t.Logf("%s: %d of %d runs pass", folder, passed, len(results))
	}
	for id := range exceptions {
		t.Errorf("the exception %q names no run", id)
	}
}
