package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// TestManual types the examples of docs/cli.md at one server, in order. A cat shows a file for later ones to use.
func TestManual(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the examples need a POSIX shell")
	}
	page, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	variables, stop, err := startServer(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	environment := os.Environ()
	for name, value := range variables {
		environment = append(environment, name+"="+value)
	}
	examples := regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		command, want := example[1], example[2]
		if name, ok := strings.CutPrefix(command, "cat "); ok {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(want), 0o600); err != nil {
				t.Fatal(err)
			}
			continue
		}
		shell := exec.CommandContext(t.Context(), "sh", "-c", command)
		shell.Dir, shell.Env = dir, environment
		got, err := shell.CombinedOutput()
		if diff := cmp.Diff(want, string(got)); diff != "" || (err != nil) != strings.HasPrefix(want, "brooklet: ") {
			t.Errorf("%s: error %v; (-want +got):\n%s", command, err, diff)
		}
	}
}
