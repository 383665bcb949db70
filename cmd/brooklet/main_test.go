package main

import (
	"net/http"
	"os"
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
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		server, err := startServer("", "-f", script)
		need(t, err)
		defer server.kill()
		if status, reply, _ := call("GET", server.addresses["Registry"]+"/subjects/s-value/versions/1", ""); status != http.StatusOK {
			t.Errorf("the start file's schema: %s", reply)
		}
		if _, err := startServer("", "--kafka-addr", server.addresses["Kafka"]); err == nil ||
			!strings.Contains(err.Error(), "the port is taken") || !strings.Contains(err.Error(), "--kafka-addr") {
			t.Errorf("a second server on the same port: %v", err)
		}
		if err := server.stop(signal); err != nil {
			t.Errorf("after %s: %v", signal, err)
		}
	}
}
