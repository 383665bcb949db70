package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"brooklet": main}) }

// TestCommands runs the scripts in testdata, which use the program as a shell would.
func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: scriptCommands()})
}

func TestServe(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals to another process")
	}
	script := filepath.Join(t.TempDir(), "start.sql")
	if err := os.WriteFile(script, []byte("CREATE STREAM s (n INT) WITH (kafka_topic='s', partitions=1, value_format='PROTOBUF');"), 0o600); err != nil {
		t.Fatal(err)
	}
	serve := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "brooklet", append([]string{"serve", "--ephemeral"}, args...)...)
		cmd.Env = append(os.Environ(), "BROOKLET_KAFKA_ADDR=0", "BROOKLET_REGISTRY_ADDR=0", "BROOKLET_KSQL_ADDR=0", "BROOKLET_CONSOLE_ADDR=0")
		return cmd
	}
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		server := serve("-f", script)
		stdout, err := server.StdoutPipe()
		if err == nil {
			err = server.Start()
		}
		if err != nil {
			t.Fatal(err)
		}
		addresses := map[string]string{}
		for lines := bufio.NewScanner(stdout); addresses["ksqlDB"] == "" && lines.Scan(); {
			if fields := strings.Fields(lines.Text()); len(fields) == 2 {
				addresses[fields[0]] = fields[1]
			}
		}

		response, err := http.Get(addresses["Registry"] + "/subjects/s-value/versions/1")
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("the start file's schema: %v, %v", response, err)
		}
		response.Body.Close()
		if output, err := serve("--kafka-addr", addresses["Kafka"]).CombinedOutput(); err == nil ||
			!strings.Contains(string(output), "the port is taken") || !strings.Contains(string(output), "--kafka-addr") {
			t.Errorf("a second server on the same port: %v\n%s", err, output)
		}

		if err := server.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		if err := server.Wait(); err != nil {
			t.Errorf("after %s: %v", signal, err)
		}
	}
}
