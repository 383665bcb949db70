package records

import (
	"fmt"
	"strings"

	"github.com/brooklet-dev/brooklet/storage/words"
)

// lineSet holds rising line numbers as runs.
type lineSet struct {
	runs  [][2]int
	count int
}

func (s *lineSet) add(line int) {
	s.count++
	if n := len(s.runs); n > 0 && line <= s.runs[n-1][1]+1 {
		s.runs[n-1][1] = line
		return
	}
	s.runs = append(s.runs, [2]int{line, line})
}

// list names the numbers as lines, or as entries.
func (s lineSet) list(byOrdinal bool) string {
	texts := make([]string, len(s.runs))
	for i, run := range s.runs {
		if texts[i] = fmt.Sprint(run[0]); run[1] > run[0] {
			texts[i] += fmt.Sprint("-", run[1])
		}
	}
	one, several := "line ", "lines "
	if byOrdinal {
		one, several = "entry ", "entries "
	}
	if s.count == 1 {
		return one + texts[0]
	}
	return several + strings.Join(texts, ", ")
}

// outcome is what became of each entry of an input.
type outcome struct {
	good                      int // entries that were encoded, and sent unless it is a dry run
	bad, refused, unconfirmed lineSet
	byOrdinal                 bool // the numbers count a JSON file's entries, not its lines

	stoppedAt int   // the line of the first entry that was left; 0 if the input was read to its end
	cause     error // of the stop
	skippable bool
}

// summary accounts for every line. whole means that all went well.
func (o outcome) summary(topic string, dryRun bool) (text string, whole bool) {
	written := o.good - o.refused.count - o.unconfirmed.count
	lines := []string{fmt.Sprintf("Wrote %s to %s.", words.Count(written, "record"), topic)}
	left := "Not written"
	if dryRun {
		lines[0], left = fmt.Sprintf("Wrote nothing; %s would go to %s.", words.Count(written, "record"), topic), "Would not be written"
	}
	if o.bad.count > 0 {
		lines = append(lines, fmt.Sprintf("%s, as bad: %s.", left, o.bad.list(o.byOrdinal)))
	}
	if o.refused.count > 0 {
		lines = append(lines, fmt.Sprintf("%s, as the broker refused them or their batch: %s.", left, o.refused.list(o.byOrdinal)))
	}
	if o.unconfirmed.count > 0 {
		lines = append(lines, fmt.Sprintf("Perhaps written, but the broker did not confirm them: %s.", o.unconfirmed.list(o.byOrdinal)))
	}
	if o.stoppedAt > 0 {
		var first lineSet
		first.add(o.stoppedAt)
		lines = append(lines, fmt.Sprintf("%s: %s, and all after it.", left, first.list(o.byOrdinal)))
	}
	if o.stoppedAt > 0 && written > 0 && !dryRun {
		lines = append(lines, fmt.Sprintf("  hint: --start-at %d goes on from there", o.stoppedAt))
	}
	if o.skippable {
		lines = append(lines, "  hint: --dry-run lists the bad lines, --skip-bad writes all the others, and --omit leaves out a field")
	}
	return strings.Join(lines, "\n"), len(lines) == 1
}
