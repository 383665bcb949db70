package why

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/storage/words"
)

func (p Place) String() string { return fmt.Sprintf("%s[%d]@%d", p.Topic, p.Partition, p.Offset) }

// ParsePlace reads what Place.String writes, or topic:partition:offset, which a shell leaves alone.
func ParsePlace(text string) (Place, error) {
	fields := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("[]@: ", r) })
	if len(fields) == 3 {
		partition, partitionErr := strconv.ParseUint(fields[1], 10, 31)
		offset, offsetErr := strconv.ParseUint(fields[2], 10, 63)
		if partitionErr == nil && offsetErr == nil {
			return Place{fields[0], int32(partition), int64(offset)}, nil
		}
	}
	return Place{}, fmt.Errorf("%q names no record: write topic:partition:offset, as in orders:0:17", text)
}

func (a Answer) String() string {
	reports := make([]string, len(a))
	for i, report := range a {
		reports[i] = report.String()
	}
	return strings.Join(reports, "\n")
}

func (r Report) String() string {
	var text strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	line("%s", r.Query)
	for _, join := range r.Joins {
		line("  %s %s JOIN %s ON %s", join.Left, join.Type, join.Right, join.On)
	}
	for _, input := range r.Inputs {
		line("  %s (topic %s): %s", input.Name, input.Topic, input.tally())
	}
	for _, record := range r.Records {
		line("\n%s", record)
	}
	for _, cause := range r.Causes {
		if len(r.Records) == 0 {
			line("\n%s: %s of %s", cause.Cause, words.Count(cause.Count, "record"), cause.Input)
			for _, example := range cause.Examples {
				line("  %s at %s: %s", example.Place, timeText(example.Time), example.Message)
			}
		}
	}
	for _, finding := range r.Findings {
		line("\n%s: %s", finding.Cause, finding.Message)
	}
	for _, note := range r.Notes {
		line("\nNote: %s", note)
	}
	return text.String()
}

func (in Input) tally() string {
	var counts []string
	for _, outcome := range []string{Matched, Passed, Missed, Dropped, Stored, Pending} {
		if count := in.Outcomes[outcome]; count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, outcome))
		}
	}
	if counts == nil {
		return "no records"
	}
	return strings.Join(counts, ", ")
}

func (r Record) String() string {
	key, verdict := "null", r.Outcome
	if r.Key != nil {
		key = quoted(*r.Key)
	}
	if r.Cause != "" {
		verdict += ", " + r.Cause
	}
	text := fmt.Sprintf("%s at %s, key %s: %s\n  %s", r.Place, timeText(r.Time), key, verdict, r.Message)
	for _, row := range r.Rows {
		text += "\n  row " + row
	}
	if more := r.RowCount - len(r.Rows); more > 0 {
		text += fmt.Sprintf("\n  and %d more", more)
	}
	return text
}

// quoted shows a key so that spaces and control characters can be seen, and its own quotes need no backslashes.
func quoted(text string) string {
	if text = clip(text, 100); strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// timeText gives milliseconds, with the date if they are not those of a made-up timeline.
func timeText(millis int64) string {
	if t := time.UnixMilli(millis).UTC(); t.Year() > 1971 {
		return fmt.Sprintf("%d (%s)", millis, t.Format("2006-01-02T15:04:05.000Z"))
	}
	return strconv.FormatInt(millis, 10)
}

func spanText(millis int64) string {
	const longest = 200 * 365 * 24 * time.Hour // a Duration holds little more
	if millis >= time.Minute.Milliseconds() && millis < longest.Milliseconds() {
		return fmt.Sprintf("%d ms (%s)", millis, time.Duration(millis)*time.Millisecond)
	}
	return fmt.Sprintf("%d ms", millis)
}
