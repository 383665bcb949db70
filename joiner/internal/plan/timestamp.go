package plan

import (
	"fmt"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/diag"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// setTimestamp reads TIMESTAMP and TIMESTAMP_FORMAT for a source whose columns are known.
func setTimestamp(source *catalog.Source, w *properties) {
	source.TimestampFormat = w.text("TIMESTAMP_FORMAT")
	if source.TimestampFormat != "" {
		w.refuse("TIMESTAMP_FORMAT", "TIMESTAMP_FORMAT is not supported").Hint("use a BIGINT or TIMESTAMP column").WithClass(diag.Unsupported)
	}
	if !w.has("TIMESTAMP") {
		source.TimestampFormat = "" // ksqlDB ignores a format without a column
		return
	}
	source.Timestamp = timestampColumn(w)
	column, found := source.Column(source.Timestamp)
	switch kind := column.Type.Kind; {
	case !found:
		w.refuse("TIMESTAMP", "TIMESTAMP names the column %s, which %s does not have", source.Timestamp, source.Name).
			Hint("leave TIMESTAMP out to use each record's own time").Suggest(source.Timestamp, source.ColumnNames())
	case kind != row.BigInt && kind != row.Timestamp && kind != row.String:
		w.refuse("TIMESTAMP", "the timestamp column %s is of type %s", column.Name, column.Type).
			Hint("use a BIGINT of epoch milliseconds, a TIMESTAMP, or a STRING with TIMESTAMP_FORMAT")
	case kind == row.String && source.TimestampFormat == "":
		w.refuse("TIMESTAMP", "the timestamp column %s is a STRING, so it needs TIMESTAMP_FORMAT", column.Name).
			Hint("add a Java pattern, such as TIMESTAMP_FORMAT='yyyy-MM-dd HH:mm:ss'")
	case kind != row.String && source.TimestampFormat != "":
		w.refuse("TIMESTAMP_FORMAT", "TIMESTAMP_FORMAT is for a STRING column, but %s is of type %s", column.Name, column.Type).Hint("remove it")
	}
}

// timestampColumn returns the name in TIMESTAMP='…', which is folded unless it is quoted there.
func timestampColumn(w *properties) string {
	text := w.text("TIMESTAMP")
	if name, err := syntax.ParseName(text); err == nil {
		return name
	}
	return strings.ToUpper(text)
}

// timestamp returns how to read a source's time from the slot of its timestamp column, or nil if it has none.
func (p *Planner) timestamp(source *catalog.Source, slot int) (*Timestamp, error) {
	if source.Timestamp == "" {
		return nil, nil
	}
	t := &Timestamp{Slot: slot, Strict: p.enabled(strictTimestamps, false)}
	t.Millis = func(v row.Value) (int64, error) { return v.Int(), nil }
	return t, nil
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
