package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// terminal is a tmux window with a program in it.
type terminal struct {
	*testing.T
	socket string
	events *bufio.Scanner // a line for each piece of output
}

func newTerminal(t *testing.T, variables []string, command string) *terminal {
	term := &terminal{T: t, socket: filepath.Join(t.TempDir(), "s")}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	client := exec.CommandContext(ctx, testenv.Tool(t, "tmux"), "-S", term.socket, "-f", os.DevNull, "-u", "-C", "new", "-x", "70", "-y", "10", command)
	client.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "SHELL=sh", "INPUTRC="+os.DevNull)
	client.Env = append(client.Env, variables...)
	keepOpen, errIn := client.StdinPipe()
	events, errOut := client.StdoutPipe()
	if errIn != nil || errOut != nil || client.Start() != nil {
		t.Fatal("tmux did not start")
	}
	context.AfterFunc(ctx, func() { events.Close() }) // the server holds the other end
	t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", term.socket, "kill-server").Run() // it may have ended with its program
		cancel()
		keepOpen.Close()
		_ = client.Wait()
	})
	term.events = bufio.NewScanner(events)
	term.events.Scan() // the server is up
	return term
}

func (t *terminal) tmux(args ...string) string {
	t.Helper()
	output, err := exec.Command("tmux", append([]string{"-u", "-S", t.socket}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("tmux %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// press types keys, by tmux's names or as text, and waits until the screen ends in want.
func (t *terminal) press(want string, keys ...string) {
	t.Helper()
	for _, key := range keys {
		if text, ok := strings.CutSuffix(key, ";"); ok {
			key = text + `\;`
		}
		t.tmux("send-keys", key)
	}
	for screen := ""; ; {
		if screen = t.tmux("capture-pane", "-p"); strings.HasSuffix(screen, want) {
			return
		}
		if !t.events.Scan() {
			t.Fatalf("after %q, the screen does not end in\n%s\nbut is\n%s", keys, want, screen)
		}
	}
}

func TestPromptInATerminal(t *testing.T) {
	server, err := startServer(t.TempDir())
	need(t, err)
	defer server.kill()
	historyFile := filepath.Join(t.TempDir(), "history")
	term := newTerminal(t, append(server.variables(), "BROOKLET_HISTORY="+historyFile), "brooklet sql; echo status $?; cat")
	term.press("ksql>")
	// A line wraps, and the screen scrolls, with nothing above it drawn over.
	const create = "CREATE STREAM people (name STRING, n INT) WITH (kafka_topic='p', value_format='JSON',"
	term.press("to leave.\nksql> "+create[:64]+"\n"+create[64:]+"\n      partitions=1\n      );\nStream created\nksql>",
		create, "Enter", "partitions=1", "Enter", ");", "Enter")

	// Go up a line, and type Korean in the middle of it.
	term.press("Stream created\nksql> INSERT INTO people VALUES ('김하늘',\n      7)", "INSERT INTO people VALUES ('',", "Enter", "7)", "Up", "C-e", "Left", "Left", "김하늘")
	term.press("7);\nksql>", "Down", "C-e", ";", "Enter")

	term.press("ksql> select * from people", "select * from peo", "Tab")
	term.press(" 7", " emit changes;", "Enter") // the columns' widths depend on whether the row or the header comes first
	term.press("(1 row)\nksql>", "C-c")
	term.press("ksql> select * from people emit changes;", "Up")
	term.press("\nksql>", "C-c")
	term.press("hint: did you mean NAME?\nksql>", "select nme from people;", "Enter")
	term.press("'hunter2';\nksql>", "DEFINE password = 'hunter2';", "Enter")
	term.press("status 0", "C-d")

	history, err := os.ReadFile(historyFile)
	if err != nil || !strings.Contains(string(history), "김하늘") || strings.Contains(string(history), "hunter2") {
		t.Errorf("error %v; the history is\n%s", err, history)
	}
}
