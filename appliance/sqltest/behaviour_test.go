package sqltest_test

import (
	"testing"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
)

// The engine's own behaviour tests give the same rows whether or not keys are spread over partitions.
func TestEngineBehaviour(t *testing.T) {
	tests, err := sqltest.Load("../../joiner/testdata")
	if err != nil || len(tests) == 0 {
		t.Fatalf("found %d tests: %v", len(tests), err)
	}
	for _, partitions := range []int{1, 4} {
		for result := range sqltest.Run(t.Context(), tests, sqltest.Options{Partitions: partitions}) {
			if result.Status != sqltest.Pass {
				t.Errorf("%s: %s, on %d partitions:\n%s", result.File, result.Name, partitions, result.Detail)
			}
		}
	}
}
