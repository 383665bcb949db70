package avro

import (
	"encoding/hex"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// judge returns a question for testdata/Judge.java, and our answer to it.
func judge(t *testing.T, readerText, writerText string) (question, answer []string) {
	question = []string{readerText, writerText}
	var parsed []*schema
	for _, text := range question {
		if s, err := parseNew(text); err != nil {
			answer = append(answer, "invalid")
		} else {
			answer, parsed = append(answer, s.Text()), append(parsed, s)
		}
	}
	if len(parsed) < 2 {
		return question, answer
	}
	reader, writer := parsed[0], parsed[1]
	problems := reader.CanRead(writer, format.CompareOptions{})
	answer = append(answer, verdict(problems))
	// Java's decoder is laxer than its checker: it lets a record of another name stand in.
	if slices.ContainsFunc(problems, func(p format.Problem) bool {
		return strings.Contains(p.Rule, "names must match") || strings.Contains(p.Rule, "can be record") && p.Kind == missingBranch || p.Kind == incompatible
	}) {
		return question, answer
	}
	for _, p := range problems {
		if p.Example == "" {
			continue
		}
		payload, err := writer.FromJSON(nil, []byte(p.Example), format.JSONOptions{})
		if err != nil {
			t.Errorf("%s cannot write its example %s: %v", writerText, p.Example, err)
		}
		question, answer = append(question, hex.EncodeToString(writer.withLength(payload))), append(answer, "unreadable")
	}
	return question, answer
}

func TestRandomEvolutionsAgreeWithJava(t *testing.T) {
	const evolutions = 10_000 // in which both schemas are valid; each is judged both ways
	java := exec.Command(testenv.Tool(t, "java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", testenv.Classpath(t), "testdata/Judge.java")
	var questions, ours []string
	tally := map[string]int{}
	for seed, valid := uint64(0), 0; valid < evolutions; seed++ {
		before, after := evolution(seed)
		for _, pair := range [][2]string{{after, before}, {before, after}} {
			question, answer := judge(t, pair[0], pair[1])
			questions, ours = append(questions, strings.Join(question, "\t")), append(ours, strings.Join(answer, "\t"))
			if len(answer) == 2 {
				tally["invalid"]++
				break
			}
			kind, _, _ := strings.Cut(answer[2], " ")
			tally[kind]++
			tally["examples"] += len(answer) - 3
			if pair[0] == after && before != after {
				valid++
			}
		}
	}
	t.Log(tally)
	for _, kind := range []string{"ok", "invalid", "examples", typeMismatch, nameMismatch, sizeMismatch, missingSymbols, missingDefault, missingBranch} {
		if tally[kind] < 100 {
			t.Errorf("only %d cases of %s", tally[kind], kind)
		}
	}

	java.Stdin = strings.NewReader(strings.Join(questions, "\n") + "\n")
	output, err := java.Output()
	theirs := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil || len(theirs) != len(ours) {
		t.Fatalf("Java gave %d answers to %d questions: %v", len(theirs), len(ours), err)
	}
	var differing []int
	for i := range ours {
		if ours[i] != theirs[i] {
			differing = append(differing, i)
		}
	}
	slices.SortFunc(differing, func(a, b int) int { return len(questions[a]) - len(questions[b]) })
	for _, i := range differing[:min(len(differing), 10)] {
		t.Errorf("one of %d differences:\nasked %s\nours  %s\nJava  %s", len(differing), questions[i], ours[i], theirs[i])
	}
}
