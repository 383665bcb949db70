package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func TestPythonAndKcatReadAJoin(t *testing.T) {
	python, kcat := testenv.Python(t), testenv.Tool(t, "kcat")
	server, err := startServer(t.TempDir())
	need(t, err)
	defer server.kill()
	run := func(program string, args ...string) []string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), server.variables()...), t.Output()
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", cmd, err)
		}
		return strings.Split(strings.TrimSpace(string(output)), "\n")
	}
	brokers, registry := server.addresses["Kafka"], server.addresses["Registry"]

	run("brooklet", "topics", "create", "customers", "--partitions", "3")
	run("brooklet", "topics", "create", "orders", "--partitions", "3")
	run(python, "testdata/joined.py", "write", brokers, registry)
	run("brooklet", "sql", "-e", `
		CREATE TABLE customers (k STRING PRIMARY KEY) WITH (kafka_topic='customers', value_format='AVRO');
		CREATE STREAM orders (k STRING KEY) WITH (kafka_topic='orders', value_format='AVRO');
		CREATE STREAM enriched AS SELECT o.k, id, total, name FROM orders o LEFT JOIN customers c ON o.k = c.k;
		CREATE STREAM plain WITH (value_format='JSON') AS SELECT o.k, id, name FROM orders o JOIN customers c ON o.k = c.k WHERE id > 4;`)

	if diff := cmp.Diff([]string{
		"0 c0 0.5 고객 0", "1 c1 1.5 고객 1", "2 c2 2.5 고객 2", "3 c3 3.5 고객 3", "4 c4 4.5 고객 4",
		"5 c5 5.5 고객 5", "6 c6 6.5 None", "7 c0 7.5 고객 0", "8 c1 8.5 고객 1",
	}, run(python, "testdata/joined.py", "read", brokers, registry)); diff != "" {
		t.Errorf("Python (-want +got):\n%s", diff)
	}
	plain := run(kcat, "-C", "-q", "-b", brokers, "-t", "PLAIN", "-c", "3", "-f", `%k %s\n`)
	if diff := cmp.Diff([]string{
		`c0 {"ID":7,"NAME":"고객 0"}`, `c1 {"ID":8,"NAME":"고객 1"}`, `c5 {"ID":5,"NAME":"고객 5"}`,
	}, slices.Sorted(slices.Values(plain))); diff != "" {
		t.Errorf("kcat (-want +got):\n%s", diff)
	}
}
