package op

import (
	"cmp"
	"fmt"

	"github.com/brooklet-dev/brooklet/joiner/internal/plan"
	"github.com/brooklet-dev/brooklet/storage/state"
)

// timeWindows aggregates by tumbling or hopping windows. A window's state goes when it closes.
type timeWindows struct {
	*aggregate
	plan.Window
	streamTime *int64
	open       *state.Queue // by window start
	windowKey  []byte
}

func newTimeWindows(a *aggregate, name string) *timeWindows {
	w := &timeWindows{aggregate: a, Window: a.plan.Window, streamTime: a.Store.Clock(name), open: a.Store.Queue(name + "-open")}
	w.Advance = cmp.Or(w.Advance, w.Size)
	a.onAdvance(w.streamTime, w.closePassed)
	return w
}

func (w *timeWindows) update(key []byte, e *Event) error {
	*w.streamTime = max(*w.streamTime, e.Time)
	closeTime := *w.streamTime - w.Grace
	last := e.Time / w.Advance * w.Advance
	if end := later(last, w.Size); end <= closeTime {
		w.Drop(CauseLate, "the record's time is %d, and its window closed at %d; stream time is %d. A longer GRACE PERIOD would keep it",
			e.Time, later(end, w.Grace), *w.streamTime)
		return nil
	}
	// The first window that holds the record and is still open.
	first := max(0, max(e.Time, closeTime)-w.Size+w.Advance) / w.Advance * w.Advance
	for start := first; start >= 0 && start <= last; start += w.Advance {
		window := Window{start, later(start, w.Size)}
		existed, err := w.updateWindow(w.keyOf(key, window), window, e)
		if err != nil {
			return err
		}
		if !existed {
			w.open.Add(start, key)
		}
	}
	if w.plan.Final && w.oldestHasClosed() {
		w.checkRetention()
	}
	return w.closePassed()
}

// foresee names a record's newest windows.
func (w *timeWindows) foresee(key []byte, time int64) {
	const most = 8
	start := time / w.Advance * w.Advance
	for n := 0; n < most && start >= 0 && time-start < w.Size; n, start = n+1, start-w.Advance {
		w.groups.Expect(w.keyOf(key, Window{Start: start}))
	}
}

func (w *timeWindows) oldestHasClosed() bool { return w.open.Next() <= *w.streamTime-w.Grace-w.Size }

func (w *timeWindows) oldest() Window { return Window{w.open.Next(), w.open.Next() + w.Size} }

func (w *timeWindows) checkRetention() {
	if window, newest := w.oldest(), *w.streamTime/w.Advance*w.Advance; window.Start < newest-w.Retention {
		w.raise(CauseWindowLost, fmt.Sprintf(
			"stream time jumped to %d, past the retention of the window [%d, %d). brooklet emits that window; ksqlDB would lose it. A longer RETENTION avoids that",
			*w.streamTime, window.Start, window.End))
	}
}

func (w *timeWindows) closePassed() error {
	for w.oldestHasClosed() {
		window := w.oldest()
		for _, key := range w.open.Pop() {
			if err := w.finish(w.keyOf(key, window), window); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *timeWindows) keyOf(key []byte, window Window) []byte {
	w.windowKey = appendWindow(append(w.windowKey[:0], key...), w.Kind, window)
	return w.windowKey
}

// finish forgets a closed window, after emitting it if the query waits for final results.
func (a *aggregate) finish(key []byte, window Window) error {
	if a.plan.Final {
		if found, err := a.load(&a.group, key); err != nil || !found {
			return err
		}
		if err := a.emit(&a.group, window); err != nil {
			return err
		}
	}
	a.groups.Delete(key)
	return nil
}
