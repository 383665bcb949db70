package plan

import (
	"fmt"
	"math"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
)

// maxOverlap bounds the state and the results that one record can cause.
const maxOverlap = 100_000

const dayMillis = 24 * 60 * 60 * 1000

func windowKind(name string) WindowKind {
	return map[string]WindowKind{"TUMBLING": Tumbling, "HOPPING": Hopping, "SESSION": Session}[name]
}

func keyWindow(w catalog.Window) Window {
	return Window{Kind: windowKind(w.Type), Size: w.Size, Retention: w.Retention}
}

// window returns the WINDOW clause with its defaults filled in.
func (a *analysis) window() (Window, error) {
	clause := a.query.Window
	if clause == nil {
		return Window{}, nil
	}
	w := Window{Kind: windowKind(string(clause.Kind)), Size: clause.Size.Millis()}
	if w.Size == 0 {
		return w, diag.At(clause.Size.Span, "a window cannot have a length of 0").Hint("give at least 1 MILLISECOND")
	}
	if clause.Advance != nil {
		if w.Advance = clause.Advance.Millis(); w.Advance == 0 || w.Advance > w.Size {
			return w, diag.At(clause.Advance.Span, "ADVANCE BY must be above 0 and at most the window's size, %s", describeMillis(w.Size)).
				Hint("a longer step would leave records between the windows")
		}
		if (w.Size-1)/w.Advance >= maxOverlap {
			return w, diag.At(clause.Advance.Span, "each record would be in more than the limit of %d windows", maxOverlap).
				Hint("advance by at least %s, or shorten the window", describeMillis((w.Size-1)/maxOverlap+1))
		}
	}
	switch {
	case clause.Grace != nil:
		w.Grace = clause.Grace.Millis()
	case a.query.Emit != syntax.EmitFinal:
		w.Grace = max(dayMillis-w.Size, 0)
	}
	w.Retention = w.Size + min(w.Grace, math.MaxInt64-w.Size)
	if clause.Retention != nil {
		if clause.Retention.Millis() < w.Retention {
			return w, diag.At(clause.Retention.Span, "RETENTION must cover the window and its grace period, which come to %s", describeMillis(w.Retention)).
				Hint("raise it, or add a shorter GRACE PERIOD")
		}
		w.Retention = clause.Retention.Millis()
	}
	return w, nil
}

// setWindow reads WINDOW_TYPE and WINDOW_SIZE.
func setWindow(source *catalog.Source, w *properties) {
	window := &source.Window
	window.Type = w.choice("WINDOW_TYPE", "TUMBLING", "HOPPING", "SESSION")
	sized := window.Type == "TUMBLING" || window.Type == "HOPPING"
	switch {
	case sized && !w.has("WINDOW_SIZE"):
		w.refuse("WINDOW_TYPE", "%s windows need WINDOW_SIZE", window.Type).Hint("add their length, as in WINDOW_SIZE='10 SECONDS'")
	case !sized && w.has("WINDOW_SIZE"):
		w.refuse("WINDOW_SIZE", "WINDOW_SIZE is for a WINDOW_TYPE of TUMBLING or HOPPING").Hint("remove it, or set one of those")
	case sized:
		size, err := syntax.ParseDuration(w.text("WINDOW_SIZE"))
		if err != nil || size.Count == 0 {
			w.refuse("WINDOW_SIZE", "WINDOW_SIZE cannot be %s", w.text("WINDOW_SIZE")).Hint("give a count and a unit, as in '10 SECONDS'")
			return
		}
		window.Size = size.Millis()
	}
}

func describeWindow(w catalog.Window) string {
	switch {
	case w.Type == "":
		return "not windowed"
	case w.Size == 0:
		return w.Type + " windows"
	}
	return w.Type + " windows of " + describeMillis(w.Size)
}

// describeMillis writes a length of time as SQL, in the largest unit that divides it.
func describeMillis(millis int64) string {
	name, count := "MILLISECOND", millis
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"SECOND", time.Second}, {"MINUTE", time.Minute}, {"HOUR", time.Hour}, {"DAY", 24 * time.Hour}} {
		if length := unit.length.Milliseconds(); millis != 0 && millis%length == 0 {
			name, count = unit.name, millis/length
		}
	}
	if count != 1 {
		name += "S"
	}
	return fmt.Sprintf("%d %s", count, name)
}
