package plan

import (
	"strings"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/joiner/internal/fn"
	"github.com/brooklet-dev/brooklet/joiner/internal/syntax"
	"github.com/brooklet-dev/brooklet/storage/row"
)

// setTimestamp reads TIMESTAMP and TIMESTAMP_FORMAT for a source whose columns are known.
func setTimestamp(source *catalog.Source, w *properties) {
	if source.TimestampFormat = w.text("TIMESTAMP_FORMAT"); source.TimestampFormat != "" {
		if _, err := fn.TimestampParser(source.TimestampFormat); err != nil {
			w.refuse("TIMESTAMP_FORMAT", "TIMESTAMP_FORMAT is not a date pattern: %w", err).Hint("write a Java pattern, such as 'yyyy-MM-dd''T''HH:mm:ssX'")
		}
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
	if source.TimestampFormat == "" {
		t.Millis = func(v row.Value) (int64, error) { return v.Int(), nil }
		return t, nil
	}
	parse, err := fn.TimestampParser(source.TimestampFormat)
	t.Millis = func(v row.Value) (int64, error) { return parse(v.Text()) }
	return t, err
}
