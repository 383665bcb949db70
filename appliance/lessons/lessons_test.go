package lessons

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

// The lessons themselves run in cmd/brooklet/internal/cli, which has the commands that they use.

func TestEveryLessonIsWhole(t *testing.T) {
	all, err := load()
	if err != nil || len(all) < 12 {
		t.Fatalf("loaded %d lessons: %v", len(all), err)
	}
	for _, lesson := range all {
		exercise, predictions := lesson.Exercise, 0
		prose := append([]Text{lesson.Title, exercise.Task}, exercise.Hints...)
		for i, step := range append(lesson.Steps, exercise.Checks...) {
			if prose = append(prose, step.Say); i < len(lesson.Steps) {
				prose = append(prose, step.Then)
			}
			if step.Prediction != nil {
				prose, predictions = append(prose, step.Prediction.Question), predictions+1
			}
			if step.Run == "" || len(step.Shows) == 0 {
				t.Errorf("%s: step or check %d runs or claims nothing", lesson.Name, i+1)
			}
		}
		if predictions == 0 || len(exercise.Hints) == 0 || len(exercise.Checks) == 0 || len(exercise.Mistakes) == 0 || exercise.Answer == "" {
			t.Errorf("%s lacks a prediction, a hint, a check, a mistake or an answer", lesson.Name)
		}
		for _, text := range prose {
			checkBothLanguages(t, text)
		}
	}
	for _, text := range Words() {
		checkBothLanguages(t, text)
	}
}

func checkBothLanguages(t *testing.T, text Text) {
	t.Helper()
	hasHangul := func(s string) bool {
		return strings.ContainsFunc(s, func(r rune) bool { return unicode.Is(unicode.Hangul, r) })
	}
	english, korean := text[English], text[Korean]
	if english == "" || hasHangul(english) || !hasHangul(korean) || strings.Count(english, "`")%2+strings.Count(korean, "`")%2 > 0 {
		t.Errorf("a language is missing, or a backtick is unpaired: %q", text)
	}
}

func TestParseRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"-- say --\nen: One\nko: 하나\nen: Two\n":                        `"en: Two" is not an "en: " line with its "ko: " line`,
		"-- title --\nen: A\nko: 가\n-- sya --\n":                       `section 2, "sya": there is no such section`,
		"-- predict 3 --\nen: Q\nko: 질문\nen: A\nko: 가\nen: B\nko: 나\n": "the right one's number",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	want := []string{
		"select 'a;\nb'\n  FROM t;",
		"brooklet produce t <<EOF\nSELECT 1;\n\n# kept\nEOF",
		"curl a \\\n  -d 'x\ny'",
		"echo a |\n  brooklet produce t",
		"SHOW TOPICS",
	}
	script := "-- a comment\n" + strings.Join(want, "\n\n# another\n")
	for _, text := range []string{script, strings.ReplaceAll(script, "\n", "\r\n")} {
		if diff := cmp.Diff(want, Split(text)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestUnmet(t *testing.T) {
	printed := []Outcome{{Output: "ana  |  2 | a.b\n(1 row)"}}
	failed := []Outcome{{Output: "error: no such topic"}}
	for _, c := range []struct {
		claims   Claims
		outcomes []Outcome
		want     []string
	}{
		{Claims{"(1 row)", "ana | ... | a.b", "not bo | ..."}, printed, nil},
		{Claims{"ana | 2", "ana | 2 | axb"}, printed, []string{"ana | 2", "ana | 2 | axb"}},
		{Claims{"(1 row)", "(1 row)"}, printed, []string{"(1 row)"}},
		{Claims{"ana | ...", "not ...2..."}, printed, []string{"not ...2..."}},
		{Claims{"error: ...topic"}, failed, nil},
		{nil, failed, []string{"not error: ..."}},
	} {
		if diff := cmp.Diff(c.want, c.claims.Unmet(c.outcomes)); diff != "" {
			t.Errorf("%q: %s", c.claims, diff)
		}
	}
}
