package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func readDeployed(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(t), "appliance", "deploy", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A misspelt variable would have no effect, and no validator would know.
func TestDeployedVariablesAreFlags(t *testing.T) {
	help, err := exec.Command("brooklet", "serve", "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"Dockerfile", "kubernetes.yaml"} {
		for _, match := range regexp.MustCompile(`BROOKLET_([A-Z_]+)`).FindAllStringSubmatch(readDeployed(t, name), -1) {
			if flag := "--" + strings.ToLower(strings.ReplaceAll(match[1], "_", "-")) + " "; !strings.Contains(string(help), flag) {
				t.Errorf("%s sets %s, but serve has no %s", name, match[0], flag)
			}
		}
	}
}

func TestSystemdUnit(t *testing.T) {
	analyze := testenv.Tool(t, "systemd-analyze")
	program, err := exec.LookPath("brooklet")
	if err != nil {
		t.Fatal(err)
	}
	unit := filepath.Join(t.TempDir(), "brooklet.service")
	if err := os.WriteFile(unit, []byte(strings.Replace(readDeployed(t, "brooklet.service"), "/usr/local/bin/brooklet", program, 1)), 0o644); err != nil {
		t.Fatal(err)
	}
	// An unknown setting is only a warning.
	if output, err := exec.Command(analyze, "verify", unit).CombinedOutput(); err != nil || strings.Contains(string(output), "brooklet.service") {
		t.Errorf("%v\n%s", err, output)
	}
}
