// Package lessons holds the course behind brooklet learn and the console's Lessons page.
//
// A lesson is one file under texts, in English and Korean. Its commands run in a lab: an appliance
// in memory that nothing else uses, from which no command reaches a file or another address. An
// exercise is judged in a new lab, by what the learner's commands leave behind and never by their text.
// docs/lessons.md describes the files.
package lessons

// Language is the language of a text, as an ISO 639-1 code.
type Language string

// The languages that every text has.
const (
	English Language = "en"
	Korean  Language = "ko"
)

// Text says one thing in each language. An empty line parts its paragraphs, and backticks mark code.
type Text map[Language]string

// Lesson is a few steps to follow, and an exercise.
type Lesson struct {
	Name     string   `json:"name"`
	Title    Text     `json:"title"`
	Steps    []Step   `json:"steps"`
	Exercise Exercise `json:"exercise"`
}

// Step explains some commands and runs them, in the lab that the steps before it have used.
type Step struct {
	Say        Text        `json:"say"`
	Run        string      `json:"run"`
	Prediction *Prediction `json:"prediction,omitempty"`
	// Shows is what the text claims of the output.
	Shows Claims `json:"-"`
	// Then explains the output.
	Then Text `json:"then"`
}

// Prediction is a question to answer before a step runs.
type Prediction struct {
	Question Text   `json:"question"`
	Choices  []Text `json:"choices"`
	Right    int    `json:"right"` // an index into Choices
}

// Exercise is a task in a lab of its own, in which Given has run.
type Exercise struct {
	Task   Text   `json:"task"`
	Given  string `json:"given"`
	Hints  []Text `json:"hints"`
	Answer string `json:"answer"`
	// Checks run after the learner's commands. Each one's Say tells what is amiss if its claims fail.
	Checks []Step `json:"-"`
	// Mistakes are likely wrong answers, which the tests require the checks to reject.
	Mistakes []string `json:"-"`
}
