package sqltest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
)

// scriptTest is a .sql test: statements that run in order, with data flowing, among assertions.
type scriptTest struct {
	name       string
	statements []joiner.Script
	mistake    error // in its directives
	stacked    bool  // another --@test follows at once, so this is a second name for that one

	errorClass, errorMessage string
	findings                 []string // causes
	ends                     []string // sources whose rows are all asserted
}

// loadScripts splits a file at its --@test directives. A file that has none is one test.
func loadScripts(path string, named bool) ([]Test, error) {
	file, err := ReadScript(path)
	if err != nil {
		return nil, err
	}
	// The added statement gathers the directives that follow the last real one.
	complete := file.Complete()
	if complete {
		file.Text += "\n;"
	}
	parts := file.Split()
	unnamed := &scriptTest{name: filepath.Base(path)}
	scripts, isTest := []*scriptTest{unnamed}, named
	for i, part := range parts {
		for _, directive := range part.Directives() {
			name, value, _ := strings.Cut(directive, ":")
			name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
			if name == "test" {
				previous := scripts[len(scripts)-1]
				previous.stacked = previous != unnamed && len(previous.statements) == 0
				scripts, isTest = append(scripts, &scriptTest{name: value}), true
			} else {
				scripts[len(scripts)-1].direct(name, value)
			}
		}
		if current := scripts[len(scripts)-1]; i < len(parts)-1 || !complete {
			current.statements = append(current.statements, part)
			isTest = isTest || isAssertion(part)
		}
	}
	if len(unnamed.statements) == 0 && unnamed.mistake == nil {
		scripts = scripts[1:]
	} else if len(scripts) > 1 {
		unnamed.mistake = errors.Join(unnamed.mistake,
			errors.New("there is SQL before the first --@test; each test starts empty, so share statements with RUN SCRIPT"))
	}
	if !isTest || len(scripts) == 0 {
		return nil, errNoTests
	}
	tests := make([]Test, len(scripts))
	for i, s := range slices.Backward(scripts) {
		tests[i] = Test{File: path, Name: s.name, run: s.run}
		if s.stacked {
			tests[i].run = tests[i+1].run
		}
	}
	return tests, nil
}

func isAssertion(statement joiner.Script) bool {
	kind := statement.Kind()
	return kind == joiner.KindExpectation || kind == joiner.KindSourceCheck
}

func (s *scriptTest) direct(name, value string) {
	switch name {
	case "expected.error":
		s.errorClass = value
	case "expected.message":
		s.errorMessage = value
	case "expected.finding":
		s.findings = append(s.findings, value)
	case "expected.end":
		s.ends = append(s.ends, strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })...)
	default:
		s.mistake = fmt.Errorf("there is no directive --@%s: use test, expected.error, expected.message, expected.finding or expected.end", name)
	}
}

// scriptRun is the state of one run of a scriptTest.
type scriptRun struct {
	*bench
	unread  map[string]*unread // by topic
	running []string           // the files of the RUN SCRIPT statements under way
}

func (s *scriptTest) run(ctx context.Context, t *trial) error {
	if s.mistake != nil {
		return s.mistake
	}
	if len(s.statements) == 0 {
		return errors.New("the test has no statements")
	}
	config := appliance.Config{OnePartition: t.Partitions == 0, DefaultPartitions: max(t.Partitions, 1)}
	return t.onBench(ctx, config, func(b *bench) error {
		r := &scriptRun{bench: b, unread: map[string]*unread{}}
		// An expected error must come from the last statement that is not an assertion, or from one after it.
		last := len(s.statements) - 1
		for last > 0 && isAssertion(s.statements[last]) {
			last--
		}
		if err := r.steps(ctx, s.statements[:last]); err != nil {
			return err
		}
		if err := s.checkLast(r.steps(ctx, s.statements[last:])); err != nil {
			return err
		}
		var problems []error
		for _, name := range s.ends {
			problems = append(problems, r.assertEnd(ctx, name))
		}
		for _, cause := range s.findings {
			if !slices.ContainsFunc(b.engine.Faults(), func(f joiner.Fault) bool { return f.Finding && f.Cause == cause }) {
				problems = append(problems, fmt.Errorf("the finding %s was expected, but not raised", cause))
			}
		}
		return errors.Join(problems...)
	})
}

// checkLast judges the outcome of the last statements.
func (s *scriptTest) checkLast(err error) error {
	if s.errorClass == "" && s.errorMessage == "" {
		return err
	}
	if err == nil {
		return errors.New("the last statement should have failed, but it succeeded")
	}
	_, wrongRow := errors.AsType[rowMismatch](err)
	_, queryFailed := errors.AsType[queryFailure](err)
	if !wrongRow && !queryFailed && refusal(err) == nil {
		return err
	}
	// A Java class marks a test that was written for ksqlDB, whose wording is its own.
	if strings.Contains(s.errorClass, ".") {
		if wrongRow != strings.HasSuffix(s.errorClass, "AssertionError") {
			return fmt.Errorf("the last statement failed, but not with a %s: %w", s.errorClass, err)
		}
		return nil
	}
	message := err.Error()
	if failure := refusal(err); failure != nil {
		message = failure.Message + "\n" + failure.Hint // without the line of SQL, which could match by itself
	}
	if !strings.Contains(message, s.errorMessage) {
		return fmt.Errorf("the error should have said %q: %w", s.errorMessage, err)
	}
	return nil
}

func (r *scriptRun) steps(ctx context.Context, statements []joiner.Script) error {
	for _, statement := range statements {
		if err := r.step(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (r *scriptRun) step(ctx context.Context, statement joiner.Script) error {
	switch statement.Kind() {
	case joiner.KindExpectation:
		expectation, err := r.session.Expectation(ctx, statement)
		if err != nil {
			return err
		}
		return at(statement, r.assertRow(ctx, expectation))
	case joiner.KindSourceCheck:
		return r.session.CheckSource(ctx, statement)
	case joiner.KindRunScript:
		return r.runScript(ctx, statement)
	case joiner.KindQuery:
		return at(statement, errors.New("a test cannot show rows: write CREATE STREAM … AS SELECT, and check it with ASSERT VALUES"))
	}
	if _, err := r.session.Execute(ctx, statement); err != nil {
		return err
	}
	return at(statement, r.settle(ctx))
}

// runScript runs the file that a statement names, relative to the file that the statement is in.
func (r *scriptRun) runScript(ctx context.Context, statement joiner.Script) error {
	path := statement.Path()
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(statement.Name), path)
	}
	if slices.Contains(r.running, path) {
		return at(statement, fmt.Errorf("%s runs itself", path))
	}
	script, err := ReadScript(path)
	if err != nil {
		return at(statement, err)
	}
	r.running = append(r.running, path)
	defer func() { r.running = r.running[:len(r.running)-1] }()
	return r.steps(ctx, script.Split())
}

// at puts a statement's place before an error.
func at(statement joiner.Script, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", statement.Name, statement.Line(), err)
}
