// Package tutor walks a person through the lessons in a terminal, or in plain lines from a pipe.
//
// It only shows and asks: the package lessons runs the commands, judges the answers and keeps the progress.
package tutor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance/lessons"
)

// Tutor is one sitting. It is not safe for concurrent use.
type Tutor struct {
	course *lessons.Course
	*screen
	input
}

// New returns a tutor that reads from in, with a line editor if both in and out are a terminal.
func New(course *lessons.Course, language lessons.Language, in io.Reader, out io.Writer) *Tutor {
	return &Tutor{course, newScreen(out, language), newInput(in, out)}
}

// List prints the lessons, and which are done.
func (t *Tutor) List() {
	for i, lesson := range t.course.Lessons {
		mark := ""
		if t.course.Done(lesson) {
			mark = t.paint(green, "  ✓ "+t.word("done"))
		}
		fmt.Fprintf(t.out, "%3d  %-14s %s%s\n", i+1, lesson.Name, lesson.Title[t.language], mark)
	}
}

// Teach gives lessons until the learner leaves. It begins with the one of this name or number, or with "" asks.
// exerciseOnly leaves out that first lesson's steps.
func (t *Tutor) Teach(ctx context.Context, name string, exerciseOnly bool) error {
	err := t.teach(ctx, name, exerciseOnly)
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *Tutor) teach(ctx context.Context, name string, exerciseOnly bool) error {
	i, err := t.course.Find(name)
	if name == "" {
		i, err = t.choose(0)
	}
	for err == nil {
		lesson := t.course.Lessons[i]
		t.heading(fmt.Sprintf("%d. %s", i+1, lesson.Title[t.language]))
		if !exerciseOnly {
			err = t.steps(ctx, lesson)
		}
		if exerciseOnly = false; err == nil {
			err = t.exercise(ctx, lesson)
		}
		if err == nil {
			i, err = t.choose(i + 1)
		}
	}
	return err
}

// choose offers the first lesson that is not done, looking from the given index and then from the start.
func (t *Tutor) choose(from int) (int, error) {
	t.heading(t.word("lessons"))
	t.List()
	fmt.Fprintln(t.out)
	all := t.course.Lessons
	offset := slices.IndexFunc(slices.Concat(all[from:], all[:from]), func(l *lessons.Lesson) bool { return !t.course.Done(l) })
	if offset < 0 {
		t.prose(t.word("finished"))
	} else if from == 0 {
		t.prose(t.word("about"))
	}
	offered := (from + max(offset, 0)) % len(all)
	for {
		name, err := t.line(fmt.Sprintf(t.word("choose"), offered+1))
		if err != nil || name == "" {
			return offered, err
		}
		i, err := t.course.Find(name)
		if err == nil {
			return i, nil
		}
		t.prose(err.Error())
	}
}

// line reads a short reply. Leaving, also by Ctrl-C, counts as the end of the input.
func (t *Tutor) line(prompt string) (string, error) {
	text, err := t.read(prompt, nil)
	if text = strings.TrimSpace(text); isLeave(text) || errors.Is(err, context.Canceled) {
		return "", io.EOF
	}
	return text, err
}

func isLeave(text string) bool {
	return slices.Contains([]string{"q", "quit", "exit", "ㅂ"}, strings.ToLower(text)) // ㅂ is the q key while typing Korean
}

func (t *Tutor) steps(ctx context.Context, lesson *lessons.Lesson) error {
	lab, err := t.course.NewLab()
	if err != nil {
		return err
	}
	defer lab.Close()
	for i, step := range lesson.Steps {
		t.subheading(fmt.Sprintf("%s %d/%d", t.word("step"), i+1, len(lesson.Steps)))
		if err := t.step(ctx, lab, step); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tutor) step(ctx context.Context, lab *lessons.Lab, step lessons.Step) error {
	t.prose(step.Say[t.language])
	t.code(step.Run)
	guess, err := t.predict(step.Prediction)
	if err != nil {
		return err
	}
	fmt.Fprintln(t.out)
	t.transcript(lab.Run(ctx, step.Run))
	if p := step.Prediction; p != nil && guess == p.Right {
		t.prose(t.paint(green, t.word("right")))
	} else if p != nil {
		t.prose(t.paint(yellow, t.word("wrong")) + " " + p.Choices[p.Right][t.language])
	}
	t.prose(step.Then[t.language])
	_, err = t.line(t.word("toGoOn"))
	return err
}

// predict returns the index of the learner's choice. With no question, it only waits.
func (t *Tutor) predict(p *lessons.Prediction) (int, error) {
	if p == nil {
		_, err := t.line(t.word("toRun"))
		return 0, err
	}
	t.prose(t.paint(bold, t.word("predict")+":") + " " + p.Question[t.language])
	for i, choice := range p.Choices {
		t.wrap(fmt.Sprintf("  %d) ", i+1), choice[t.language])
	}
	fmt.Fprintln(t.out)
	for {
		text, err := t.line(fmt.Sprintf(t.word("yourGuess"), len(p.Choices)))
		if number, _ := strconv.Atoi(strings.TrimRight(text, ").")); err != nil || 1 <= number && number <= len(p.Choices) {
			return number - 1, err
		}
	}
}
