package broker

import (
	"log/slog"
	"sync"
	"time"
)

// throttledLog keeps a client that repeats a mistake from filling the log.
type throttledLog struct {
	log *slog.Logger

	mu     sync.Mutex
	second time.Time
	lines  int
}

const linesPerSecond = 20

func (t *throttledLog) Warn(message string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.second) >= time.Second {
		if t.lines > linesPerSecond {
			t.log.Warn("further refusals were not logged", "count", t.lines-linesPerSecond)
		}
		t.second, t.lines = time.Now(), 0
	}
	if t.lines++; t.lines <= linesPerSecond {
		t.log.Warn(message, args...)
	}
}
