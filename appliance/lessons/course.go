package lessons

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/registry/format"
)

// MaxAnswerBytes bounds all the commands of one answer.
const MaxAnswerBytes = 32 << 10

// Config describes a course.
type Config struct {
	// Tools aims the program's commands at a lab's appliance.
	Tools func(*appliance.Appliance) (Tools, error)
	// Languages are the labs' schema languages besides Avro.
	Languages []format.Language
	Progress  Progress
}

// Course is the lessons, in order. It is safe for concurrent use.
type Course struct {
	Lessons []*Lesson
	Progress
	config Config
}

// New returns the course.
func New(config Config) (*Course, error) {
	all, err := load()
	return &Course{Lessons: all, Progress: config.Progress, config: config}, err
}

// Find returns the index of the lesson with this name, or with this number from 1.
func (c *Course) Find(name string) (int, error) {
	if number, err := strconv.Atoi(name); err == nil && 1 <= number && number <= len(c.Lessons) {
		return number - 1, nil
	}
	i := slices.IndexFunc(c.Lessons, func(l *Lesson) bool { return strings.EqualFold(l.Name, name) })
	if i < 0 {
		return 0, fmt.Errorf("there is no lesson %q: give a number from 1 to %d, or a name from the list", name, len(c.Lessons))
	}
	return i, nil
}

// Replay runs scripts in a new lab, and returns the outcomes of the last.
func (c *Course) Replay(ctx context.Context, scripts ...string) (outcomes []Outcome, err error) {
	lab, err := c.NewLab()
	if err != nil {
		return nil, err
	}
	defer lab.Close()
	for _, script := range scripts {
		outcomes = lab.Run(ctx, script)
	}
	return outcomes, ctx.Err()
}

// Verdict judges an answer.
type Verdict struct {
	// Outcomes are those of the answer's own commands.
	Outcomes []Outcome `json:"outcomes"`
	Passed   bool      `json:"passed"`
	// Amiss says what the first check that failed wanted, and Evidence is what it ran and saw.
	Amiss    Text      `json:"amiss"`
	Evidence []Outcome `json:"evidence"`
	// Warning says why a pass could not be added to the progress.
	Warning string `json:"warning"`
}

// Check runs an answer, given as one or more scripts, and then the exercise's checks in a new lab.
// It marks the lesson as done if they hold.
func (c *Course) Check(ctx context.Context, lesson *Lesson, answer ...string) (Verdict, error) {
	verdict := Verdict{Outcomes: []Outcome{}}
	if len(strings.Join(answer, "\n")) > MaxAnswerBytes {
		return verdict, fmt.Errorf("an answer may have %d KiB at most: start again, with only the commands that it needs", MaxAnswerBytes>>10)
	}
	lab, err := c.NewLab()
	if err != nil {
		return verdict, err
	}
	defer lab.Close()
	lab.Run(ctx, lesson.Exercise.Given)
	for _, script := range answer {
		verdict.Outcomes = append(verdict.Outcomes, lab.Run(ctx, script)...)
	}
	for _, check := range lesson.Exercise.Checks {
		if evidence := lab.Run(ctx, check.Run); len(check.Shows.Unmet(evidence)) > 0 {
			verdict.Amiss, verdict.Evidence = check.Say, evidence
			return verdict, ctx.Err()
		}
	}
	verdict.Passed = true
	if err := c.mark(lesson); err != nil {
		verdict.Warning = fmt.Sprintf("your progress was not saved: %v", err)
	}
	return verdict, nil
}
