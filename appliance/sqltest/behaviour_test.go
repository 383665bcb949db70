package sqltest_test

import (
	"testing"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// The engine's own behaviour tests give the same rows whether or not keys are spread over partitions.
func TestEngineBehaviour(t *testing.T) {
	checkBehaviour(t, sqltest.Options{Partitions: 1})
	checkBehaviour(t, sqltest.Options{Partitions: 4})
}

func TestEngineBehaviourOnApacheKafka(t *testing.T) {
	t.Parallel()
	checkBehaviour(t, sqltest.Options{Partitions: 4, Brokers: []string{testenv.Kafka(t)}})
}

func checkBehaviour(t *testing.T, options sqltest.Options) {
	tests, err := sqltest.Load("../../joiner/testdata")
	if err != nil || len(tests) == 0 {
		t.Fatalf("found %d tests: %v", len(tests), err)
	}
	for result := range sqltest.Run(t.Context(), tests, options) {
		if result.Status != sqltest.Pass {
			t.Errorf("%s: %s, on %d partitions:\n%s", result.File, result.Name, options.Partitions, result.Detail)
		}
	}
}
