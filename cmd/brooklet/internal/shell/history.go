package shell

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/brooklet-dev/brooklet/joiner"
)

// maxHistory is how many entries a session starts with. The file is cut to that when it has twice as many.
const maxHistory = 1000

// history is what was typed, for the line editor. Its file has a JSON string on each line.
// An entry that seems to hold a secret is remembered for this session only.
type history struct {
	path    string // empty for none
	entries []string
}

// openHistory returns a history that works in memory even when it also returns an error.
func openHistory(path string) (*history, error) {
	h := &history{}
	if path == "" {
		return h, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return h, err
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return h, err
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	recent := lines[max(len(lines)-maxHistory, 0):]
	for _, line := range recent {
		var entry string
		if json.Unmarshal(line, &entry) == nil { // a line that a crash cut short is skipped
			h.entries = append(h.entries, entry)
		}
	}
	h.path = path
	if len(lines) > 2*maxHistory {
		return h, os.WriteFile(path, bytes.Join(recent, nil), 0o600)
	}
	return h, nil
}

func (h *history) Write(entry string) (int, error) {
	h.entries = append(h.entries, entry)
	if h.path == "" || (joiner.Script{Text: entry}).LooksSecret() {
		return len(h.entries), nil
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(entry), file.Close())
	}
	return len(h.entries), err
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= len(h.entries) {
		return "", errors.New("the history has no such entry")
	}
	return h.entries[i], nil
}

func (h *history) Len() int { return len(h.entries) }

func (h *history) Dump() any { return h.entries }
