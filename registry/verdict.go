package registry

import (
	"errors"
	"fmt"
	"strings"
)

// Verdict is the result of a compatibility check.
type Verdict struct {
	Level    Level     `json:"level"`
	Problems []Problem `json:"problems,omitempty"`
	// OldVersion and OldSchema are the newest version that the schema does not fit, if any.
	OldVersion int    `json:"oldVersion,omitempty"`
	OldSchema  string `json:"oldSchema,omitempty"`
	// Upgrade says who would have to upgrade first to make the change safe.
	Upgrade string `json:"upgrade,omitempty"`
}

// Problem is one incompatibility.
type Problem struct {
	Kind    string `json:"errorType"`
	Path    string `json:"path,omitempty"`
	Rule    string `json:"rule"`
	Fix     string `json:"fix,omitempty"`
	Example string `json:"example,omitempty"`
	// Direction is Backward if the new schema cannot read old data, Forward if the old
	// cannot read new data, and empty if the problem is not about reading.
	Direction Level `json:"direction,omitempty"`
}

// Compatible reports whether the check found nothing.
func (v Verdict) Compatible() bool { return len(v.Problems) == 0 }

// Messages returns the verdict in the loose notation of Confluent's registry.
func (v Verdict) Messages() []string {
	messages := []string{}
	if v.Compatible() {
		return messages
	}
	for _, p := range v.Problems {
		var b strings.Builder
		fmt.Fprintf(&b, "{errorType:'%s'", p.Kind)
		for _, field := range [][2]string{{"description", p.Rule}, {"path", p.Path}, {"direction", string(p.Direction)}, {"fix", p.Fix}, {"example", p.Example}} {
			if field[1] != "" {
				fmt.Fprintf(&b, ", %s:'%s'", field[0], field[1])
			}
		}
		messages = append(messages, b.String()+"}")
	}
	if v.Upgrade != "" {
		messages = append(messages, fmt.Sprintf("{upgrade: '%s'}", v.Upgrade))
	}
	if v.OldVersion != 0 {
		messages = append(messages, fmt.Sprintf("{oldSchemaVersion: %d}", v.OldVersion), fmt.Sprintf("{oldSchema: '%s'}", v.OldSchema))
	}
	return append(messages, fmt.Sprintf("{compatibility: '%s'}", v.Level))
}

func (v Verdict) refusal(name subjectName) error {
	return &Error{Code: Incompatible, Verdict: &v, Message: fmt.Sprintf(
		`Schema being registered is incompatible with an earlier schema for subject "%s", details: [%s]`, name, strings.Join(v.Messages(), ", "))}
}

// Report returns the problems and the advice as lines for a person to read.
func (v Verdict) Report() string {
	var b strings.Builder
	for _, p := range v.Problems {
		b.WriteString("\n  " + p.Kind)
		if p.Path != "" {
			b.WriteString(" at " + p.Path)
		}
		switch p.Direction {
		case Backward:
			b.WriteString(" (the new schema cannot read old data)")
		case Forward:
			b.WriteString(" (the old schema cannot read new data)")
		}
		for _, line := range [][2]string{{"rule:", p.Rule}, {"fix:", p.Fix}, {"example:", p.Example}} {
			if line[1] != "" {
				fmt.Fprintf(&b, "\n    %-8s %s", line[0], line[1])
			}
		}
	}
	if v.Upgrade != "" {
		b.WriteString("\n  " + strings.ReplaceAll(v.Upgrade, ". ", ".\n  "))
	}
	return strings.TrimPrefix(b.String(), "\n")
}

// Explain rewords a refusal that has a Verdict for a terminal. Other errors stay as they are.
func Explain(err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Verdict == nil {
		return err
	}
	v, against := refusal.Verdict, "the subject's reserved fields"
	if v.OldVersion != 0 {
		against = fmt.Sprintf("version %d under %s", v.OldVersion, v.Level)
	}
	return &Error{Code: refusal.Code, Verdict: v, Message: fmt.Sprintf("the schema is incompatible with %s:\n%s", against, v.Report())}
}
