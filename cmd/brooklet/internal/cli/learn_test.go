package cli

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/brooklet-dev/brooklet/appliance/lessons"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/tutor"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

func testCourse(t *testing.T) *lessons.Course {
	t.Helper()
	course, err := lessons.New(lessons.Config{Tools: newLabTools, Languages: languages(), Progress: lessons.Progress{Dir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	return course
}

// forEachLesson gives each lesson a course with no progress.
func forEachLesson(t *testing.T, test func(*testing.T, *lessons.Course, *lessons.Lesson)) {
	t.Parallel()
	for _, lesson := range testCourse(t).Lessons {
		t.Run(lesson.Name, func(t *testing.T) {
			t.Parallel()
			test(t, testCourse(t), lesson)
		})
	}
}

func transcript(outcomes []lessons.Outcome) string {
	var text strings.Builder
	for _, outcome := range outcomes {
		first, _, _ := strings.Cut(outcome.Command, "\n")
		fmt.Fprintf(&text, "> %s\n%s\n", first, outcome.Output)
	}
	return text.String()
}

func TestLessonsShowWhatTheyClaim(t *testing.T) {
	forEachLesson(t, func(t *testing.T, course *lessons.Course, lesson *lessons.Lesson) {
		lab, err := course.NewLab()
		if err != nil {
			t.Fatal(err)
		}
		defer lab.Close()
		for i, step := range lesson.Steps {
			outcomes := lab.Run(t.Context(), step.Run)
			t.Logf("step %d:\n%s", i+1, transcript(outcomes))
			if unmet := step.Shows.Unmet(outcomes); len(unmet) > 0 {
				t.Errorf("step %d does not show:\n%s", i+1, strings.Join(unmet, "\n"))
			}
		}
	})
}

func TestLessonsTellRightFromWrong(t *testing.T) {
	forEachLesson(t, func(t *testing.T, course *lessons.Course, lesson *lessons.Lesson) {
		exercise := lesson.Exercise
		given, err := course.Replay(t.Context(), exercise.Given)
		if err != nil || lessons.Claims(nil).Unmet(given) != nil {
			t.Fatalf("what is given fails: %v\n%s", err, transcript(given))
		}
		for _, answer := range append(append([]string{""}, exercise.Mistakes...), exercise.Answer) {
			verdict, err := course.Check(t.Context(), lesson, answer)
			if err != nil {
				t.Fatal(err)
			}
			// A mistake that is only a typing error would prove nothing about the checks.
			right, runs := answer == exercise.Answer, lessons.Claims(nil).Unmet(verdict.Outcomes) == nil
			if verdict.Passed != right || course.Done(lesson) != right || !runs {
				t.Errorf("passed is %t and done is %t, after:\n%s%s", verdict.Passed, course.Done(lesson), transcript(verdict.Outcomes), transcript(verdict.Evidence))
			}
		}
	})
}

func TestLessonsFromStartToEnd(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for _, language := range []lessons.Language{lessons.English, lessons.Korean} {
		t.Run(string(language), func(t *testing.T) {
			forEachLesson(t, func(t *testing.T, course *lessons.Course, lesson *lessons.Lesson) {
				keys, wanted := sitting(lesson)
				var screen strings.Builder
				if err := tutor.New(course, language, strings.NewReader(keys), &screen).Teach(t.Context(), lesson.Name, false); err != nil {
					t.Fatal(err)
				}
				oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
				rest, found := oneLine(screen.String()), false
				for _, text := range wanted {
					if _, rest, found = strings.Cut(rest, oneLine(text[language])); !found {
						t.Fatalf("%q is missing or out of place in:\n%s", text[language], &screen)
					}
				}
				if korean := strings.ContainsFunc(screen.String(), func(r rune) bool { return unicode.Is(unicode.Hangul, r) }); korean != (language == lessons.Korean) {
					t.Errorf("this is not in the language %s:\n%s", language, &screen)
				}
			})
		})
	}
}

// sitting returns what a learner types who predicts rightly and solves the exercise at the second try, and what they must see.
func sitting(lesson *lessons.Lesson) (keys string, wanted []lessons.Text) {
	words, exercise := lessons.Words(), lesson.Exercise
	wanted = append(wanted, lesson.Title)
	for _, step := range lesson.Steps {
		if wanted = append(wanted, step.Say); step.Prediction != nil {
			keys += fmt.Sprint(step.Prediction.Right + 1)
			wanted = append(wanted, step.Prediction.Question, words["right"])
		}
		keys += "\n\n"
		wanted = append(wanted, step.Then)
	}
	keys += exercise.Mistakes[0] + "\ncheck\nhint\nreset\n" + exercise.Answer + "\ncheck\nq\n"
	return keys, append(wanted, exercise.Task, words["failed"], exercise.Hints[0], words["passed"], words["done"])
}
