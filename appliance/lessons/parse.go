package lessons

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed texts
var texts embed.FS

// load reads the lessons in the order of their files, which are called NUMBER-NAME.txtar.
func load() ([]*Lesson, error) {
	files, _ := fs.Glob(texts, "texts/*.txtar") // the pattern is well formed
	var all []*Lesson
	for _, file := range files {
		data, _ := texts.ReadFile(file) // it was just listed
		lesson, err := parse(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		_, lesson.Name, _ = strings.Cut(strings.TrimSuffix(path.Base(file), ".txtar"), "-")
		all = append(all, lesson)
	}
	return all, nil
}

func parse(data []byte) (*Lesson, error) {
	p := parser{step: new(Step)}
	for i, section := range txtar.Parse(data).Files {
		if err := p.add(section.Name, strings.TrimSpace(string(section.Data))); err != nil {
			return nil, fmt.Errorf("section %d, %q: %w", i+1, section.Name, err)
		}
	}
	return &p.Lesson, nil
}

type parser struct {
	Lesson
	step *Step // the latest step or check
}

func (p *parser) add(heading, body string) (err error) {
	exercise := &p.Exercise
	switch name, argument, _ := strings.Cut(heading, " "); name {
	case "title":
		p.Title, err = parseText(body)
	case "say":
		err = p.begin(&p.Steps, body)
	case "check":
		err = p.begin(&exercise.Checks, body)
	case "run":
		p.step.Run = body
	case "predict":
		p.step.Prediction, err = parsePrediction(body, argument)
	case "shows":
		p.step.Shows = strings.Split(body, "\n")
	case "then":
		p.step.Then, err = parseText(body)
	case "exercise":
		exercise.Task, err = parseText(body)
	case "given":
		exercise.Given = body
	case "hints":
		exercise.Hints, err = parseParagraphs(body)
	case "answer":
		exercise.Answer = body
	case "mistake":
		exercise.Mistakes = append(exercise.Mistakes, body)
	default:
		err = errors.New("there is no such section")
	}
	return err
}

func (p *parser) begin(steps *[]Step, body string) error {
	say, err := parseText(body)
	*steps = append(*steps, Step{Say: say})
	p.step = &(*steps)[len(*steps)-1]
	return err
}

// parsePrediction reads a question and its choices. right counts the choices from 1.
func parsePrediction(body, right string) (*Prediction, error) {
	paragraphs, err := parseParagraphs(body)
	if err != nil {
		return nil, err
	}
	number, _ := strconv.Atoi(right) // 0 is refused below
	if len(paragraphs) < 3 || number < 1 || number >= len(paragraphs) {
		return nil, errors.New("write a question and two or more choices, with the right one's number in the heading")
	}
	return &Prediction{Question: paragraphs[0], Choices: paragraphs[1:], Right: number - 1}, nil
}

func parseText(body string) (Text, error) {
	paragraphs, err := parseParagraphs(body)
	text := Text{}
	for _, paragraph := range paragraphs {
		for language, words := range paragraph {
			text[language] = strings.TrimSpace(text[language] + "\n\n" + words)
		}
	}
	return text, err
}

// parseParagraphs reads pairs of lines, so that no paragraph can lack its translation.
func parseParagraphs(body string) (paragraphs []Text, err error) {
	lines := strings.FieldsFunc(body, func(r rune) bool { return r == '\n' })
	for ; len(lines) > 0; lines = lines[2:] {
		english, isEnglish := strings.CutPrefix(lines[0], "en: ")
		if !isEnglish || len(lines) < 2 || !strings.HasPrefix(lines[1], "ko: ") {
			return nil, fmt.Errorf(`%q is not an "en: " line with its "ko: " line below`, lines[0])
		}
		paragraphs = append(paragraphs, Text{English: english, Korean: strings.TrimPrefix(lines[1], "ko: ")})
	}
	return paragraphs, nil
}
