// Package testenv finds what brooklet's own tests need from outside the module: the
// shared test data, other languages' clients, and a running Apache Kafka.
//
// On a machine that lacks one, or under -short, the test is skipped with the reason.
// Where BROOKLET_TEST_ALL is set, as .ci/run does, it fails instead.
package testenv

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Root returns the checkout's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	for err == nil && dir != filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, ".ci")); missing == nil {
			return dir
		}
		dir = filepath.Dir(dir)
	}
	t.Fatal("the test does not run inside a brooklet checkout")
	return ""
}

// Shared returns the path of a file in ../shared, which holds other projects' test data.
func Shared(t testing.TB, name string) string {
	t.Helper()
	return existing(t, filepath.Join(Root(t), "..", "shared", name), "it is not part of the checkout")
}

// Tool returns the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	path, err := exec.LookPath(name)
	if err != nil {
		unavailable(t, "%s is not installed", name)
	}
	return path
}

// Python returns an interpreter that has the packages of .ci/requirements.txt.
func Python(t testing.TB) string {
	t.Helper()
	return fetched(t, "python/bin/python", "python")
}

// NodeModules returns the folder that holds the packages of .ci/package.json, for NODE_PATH.
func NodeModules(t testing.TB) string {
	t.Helper()
	return fetched(t, "node/node_modules", "node")
}

// Classpath returns a Java class path with the jars of .ci/pom.xml.
func Classpath(t testing.TB) string {
	t.Helper()
	return filepath.Join(fetched(t, "java/lib", "java"), "*")
}

// ConnectStack returns the script that runs PostgreSQL, a Kafka Connect worker and an S3 store.
func ConnectStack(t testing.TB) string {
	t.Helper()
	fetched(t, "connect/done", "connect")
	Tool(t, "psql")
	return filepath.Join(Root(t), "docs", "connect", "stack")
}

// Kafka returns the address of the Apache Kafka that `make kafka-start` started.
// Tests share it, so each must use topics and groups of its own.
func Kafka(t testing.TB) string {
	t.Helper()
	address, err := os.ReadFile(fetched(t, "kafka/address", "kafka-start"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(address))
}

// Slow skips the test under -short.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

// SeedRapid makes a package's property tests try the same cases in each run, unless -rapid.seed
// names another seed, or 0 for a random one. Call it from a test file's init.
func SeedRapid() { flag.Set("rapid.seed", "1") }

func fetched(t testing.TB, name, target string) string {
	t.Helper()
	Slow(t)
	return existing(t, filepath.Join(Root(t), ".cache", name), "run `make "+target+"`")
}

func existing(t testing.TB, path, remedy string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		unavailable(t, "%s is missing: %s", path, remedy)
	}
	return path
}

func unavailable(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("BROOKLET_TEST_ALL") != "" {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}
