package tutor

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/brooklet-dev/brooklet/appliance/lessons"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

// maxLineWidth keeps prose easy to read in a wide window.
const maxLineWidth = 88

// The terminal's codes for styles.
const (
	bold   = "1"
	faint  = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// screen prints texts in one language.
type screen struct {
	out      io.Writer
	language lessons.Language
	words    map[string]lessons.Text
	coloured bool

	inlineCode, styles *regexp.Regexp
}

func newScreen(out io.Writer, language lessons.Language) *screen {
	return &screen{
		out: out, language: language, words: lessons.Words(),
		coloured:   render.Width(out) > 0 && os.Getenv("NO_COLOR") == "",
		inlineCode: regexp.MustCompile("`([^`]+)`"), styles: regexp.MustCompile("\x1b\\[[0-9]*m"),
	}
}

func (s *screen) word(name string) string { return s.words[name][s.language] }

func (s *screen) paint(style, text string) string {
	if !s.coloured {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func (s *screen) heading(title string) {
	fmt.Fprintf(s.out, "\n%s\n%s\n", s.paint(bold, title), strings.Repeat("=", s.width(title)))
}

func (s *screen) subheading(title string) { fmt.Fprintf(s.out, "\n%s\n\n", s.paint(bold, title)) }

// prose prints paragraphs, each with an empty line after it.
func (s *screen) prose(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if paragraph != "" {
			s.wrap("", paragraph)
			fmt.Fprintln(s.out)
		}
	}
}

// wrap prints a paragraph after a label.
func (s *screen) wrap(label, paragraph string) {
	if s.coloured {
		paragraph = s.inlineCode.ReplaceAllString(paragraph, s.paint(cyan, "${1}"))
	}
	fmt.Fprintln(s.out, s.fill(label, paragraph, min(cmp.Or(render.Width(s.out), maxLineWidth), maxLineWidth)))
}

// fill breaks text between words into lines narrower than limit, and lines them up after the label.
func (s *screen) fill(label, text string, limit int) string {
	var lines []string
	line, gap := label, ""
	for word := range strings.FieldsSeq(text) {
		if gap != "" && s.width(line+gap+word) >= limit {
			lines, line, gap = append(lines, line), strings.Repeat(" ", len(label)), ""
		}
		line, gap = line+gap+word, " "
	}
	return strings.Join(append(lines, line), "\n")
}

func (s *screen) width(text string) int {
	return runewidth.StringWidth(s.styles.ReplaceAllString(text, ""))
}

// code does not indent, since a here-document that is copied with its EOF indented never ends.
func (s *screen) code(script string) { fmt.Fprintf(s.out, "%s\n\n", s.paint(cyan, script)) }

// transcript prints what commands said, each under its first line if there are several.
func (s *screen) transcript(outcomes []lessons.Outcome) {
	for _, outcome := range outcomes {
		if outcome.Output == "" {
			continue
		}
		if first, _, more := strings.Cut(outcome.Command, "\n"); len(outcomes) > 1 {
			if more {
				first = strings.TrimSuffix(first, " \\") + " …"
			}
			fmt.Fprintln(s.out, s.paint(faint, "> "+first))
		}
		s.output(outcome)
		fmt.Fprintln(s.out)
	}
}

func (s *screen) output(outcome lessons.Outcome) {
	lines, limit := strings.Split(render.Text(outcome.Output), "\n"), render.Width(s.out)
	for i, line := range lines {
		// A table's row or a record must keep its spaces. A message reads better with whole words.
		if message := strings.TrimLeft(line, " "); limit > 0 && s.width(line) > limit && !strings.Contains(line, "|") && !strings.HasPrefix(message, "{") {
			lines[i] = s.fill(strings.TrimSuffix(line, message), message, limit)
		}
	}
	text := strings.Join(lines, "\n")
	if outcome.Failed {
		text = s.paint(red, text)
	}
	if text != "" {
		fmt.Fprintln(s.out, text)
	}
}
