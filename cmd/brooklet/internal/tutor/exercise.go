package tutor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance/lessons"
)

const exercisePrompt = "lab> "

// attempt is a learner's work on one exercise.
type attempt struct {
	*Tutor
	lesson *lessons.Lesson
	lab    *lessons.Lab
	typed  []string // since the lab began; a check replays them, and so leaves the lab as it is
	hints  int      // given so far
}

// exercise returns when the learner has passed or skipped it.
func (t *Tutor) exercise(ctx context.Context, lesson *lessons.Lesson) error {
	a := attempt{Tutor: t, lesson: lesson}
	if err := a.newLab(ctx); err != nil {
		return err
	}
	defer func() { a.lab.Close() }()
	a.showTask()
	for {
		text, err := t.read(exercisePrompt, complete)
		if errors.Is(err, context.Canceled) && ctx.Err() == nil {
			continue // Ctrl-C drops the command that was being typed
		}
		if err != nil {
			return err
		}
		for _, reply := range replies(text) {
			if over, err := a.obey(ctx, reply); over || err != nil {
				return err
			}
		}
	}
}

func (a *attempt) newLab(ctx context.Context) error {
	lab, err := a.course.NewLab()
	if err != nil {
		return err
	}
	if a.lab != nil {
		a.lab.Close()
	}
	a.lab, a.typed = lab, nil
	lab.Run(ctx, a.lesson.Exercise.Given)
	return nil
}

func (a *attempt) showTask() {
	a.subheading(a.word("exercise"))
	if given := a.lesson.Exercise.Given; given != "" {
		a.prose(a.word("given"))
		a.code(given)
	}
	a.prose(a.lesson.Exercise.Task[a.language])
	a.prose(a.word("help"))
}

// ownWord returns the tutor's own word that text is, or "". These need no semicolon, even where SQL has the word too.
func ownWord(text string) string {
	word := strings.ToLower(strings.Trim(text, "; \t\n"))
	if isLeave(word) {
		return "quit"
	}
	if slices.Contains([]string{"skip", "check", "hint", "answer", "task", "help", "reset"}, word) {
		return word
	}
	return ""
}

// replies parts a statement that lacks its semicolon from a word of the tutor's on the line after it.
func replies(text string) []string {
	text = strings.TrimSpace(text)
	if i := strings.LastIndexByte(text, '\n'); i > 0 && ownWord(text[i:]) != "" && lessons.Complete(text[:i]+"\n;") {
		return []string{text[:i], text[i:]}
	}
	return []string{text}
}

func complete(text string) bool {
	parts := replies(text)
	return ownWord(parts[len(parts)-1]) != "" || lessons.Complete(text)
}

// obey carries out a word of the tutor's own, or else runs the text in the lab.
func (a *attempt) obey(ctx context.Context, text string) (over bool, err error) {
	switch ownWord(text) {
	case "quit":
		return true, io.EOF
	case "skip":
		return true, nil
	case "check":
		return a.check(ctx), ctx.Err()
	case "hint":
		a.hint()
	case "answer":
		a.prose(a.paint(bold, a.word("answer")))
		a.code(a.lesson.Exercise.Answer)
	case "task":
		a.showTask()
	case "help":
		a.prose(a.word("help"))
	case "reset":
		if err = a.newLab(ctx); err == nil {
			a.prose(a.word("restarted"))
		}
	default:
		a.typed = append(a.typed, text)
		for _, outcome := range a.lab.Run(ctx, text) {
			a.output(outcome)
		}
	}
	return false, err
}

func (a *attempt) hint() {
	hints := a.lesson.Exercise.Hints
	if a.hints == len(hints) {
		a.prose(a.word("noAnswer"))
		return
	}
	a.hints++
	a.prose(a.paint(bold, fmt.Sprintf("%s %d/%d:", a.word("hint"), a.hints, len(hints))) + " " + hints[a.hints-1][a.language])
}

func (a *attempt) check(ctx context.Context) (passed bool) {
	verdict, err := a.course.Check(ctx, a.lesson, a.typed...)
	switch {
	case err != nil:
		a.prose(err.Error())
	case verdict.Passed:
		a.prose(a.paint(green, a.word("passed")))
		a.prose(verdict.Warning)
	default:
		a.prose(a.paint(faint, a.word("evidence")+":"))
		for _, outcome := range verdict.Evidence {
			fmt.Fprintln(a.out, a.paint(faint, outcome.Command))
			a.output(outcome)
		}
		fmt.Fprintln(a.out)
		a.prose(a.paint(yellow, a.word("failed")) + " " + verdict.Amiss[a.language])
		a.prose(a.word("tryAgain"))
	}
	return verdict.Passed
}
