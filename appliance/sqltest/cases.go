package sqltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brooklet-dev/brooklet/joiner"
)

// testCase is one element of a JSON file's "tests": a query case, or a REST case.
type testCase struct {
	Name       string
	Enabled    *bool
	Statements []string
	Format     []string
	Config     []any
	Properties map[string]any
	Topics     []topic
	Inputs     []record
	Outputs    []record

	ExpectedException *struct{ Type string }
	Post              post

	Responses     []map[string]any
	ExpectedError *struct {
		Type   string
		Status int
	}
	InputConditions         struct{ WaitForActivePushQuery bool }
	OutputConditions        struct{ VerifyOrder bool }
	TestPullWithProtoFormat bool
}

type topic struct {
	Name                                       string
	Partitions                                 int
	KeySchema, ValueSchema                     json.RawMessage
	KeyFormat, ValueFormat                     string
	KeySchemaID, ValueSchemaID                 int
	KeySchemaReferences, ValueSchemaReferences []reference
}

type reference struct {
	Name, Format string
	Schema       json.RawMessage
}

func (c *testCase) isREST() bool { return c.Responses != nil || c.ExpectedError != nil }

func loadCases(path string) ([]Test, error) {
	var file struct{ Tests []json.RawMessage }
	if err := readJSON(path, &file); err != nil {
		if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); !otherShape {
			return nil, err
		}
	}
	if len(file.Tests) == 0 {
		return nil, fmt.Errorf(`%w: write {"tests": [{"name": …, "statements": […], "inputs": […], "outputs": […]}]}`, errNoTests)
	}
	var tests []Test
	var cases []*testCase
	for i, text := range file.Tests {
		c := &testCase{Name: fmt.Sprint("case ", i+1)}
		switch err := decodeJSON(text, c); {
		case err != nil:
			tests = append(tests, broken(path, c.Name, err))
		case len(c.Statements) == 0:
			tests = append(tests, broken(path, c.Name, errors.New(`the case has no "statements"`)))
		case c.Enabled == nil || *c.Enabled:
			cases = append(cases, c)
		}
	}
	// A REST case may have no field of its own, so the file's other cases tell.
	rest := slices.ContainsFunc(cases, (*testCase).isREST)
	for _, c := range cases {
		for variant, expanded := range c.variants {
			script := joiner.Script{Text: strings.Join(expanded.Statements, "\n")}
			run := (&queryCase{testCase: expanded, script: script}).run
			if rest && c.ExpectedException == nil {
				run = restCase{expanded}.run
			}
			tests = append(tests, Test{File: path, Name: c.Name, Variant: variant, run: run})
		}
	}
	return tests, nil
}

// variants yields the case once for each of its formats and configs.
func (c *testCase) variants(yield func(string, *testCase) bool) {
	formats, configs := c.Format, c.Config
	if len(formats) == 0 {
		formats = []string{""}
	}
	if len(configs) == 0 {
		configs = []any{nil}
	}
	for _, format := range formats {
		for _, config := range configs {
			expanded := *c
			var labels []string
			if format != "" {
				labels = append(labels, format)
				expanded.Statements = slices.Clone(c.Statements)
				for i, statement := range c.Statements {
					expanded.Statements[i] = strings.ReplaceAll(statement, "{FORMAT}", format)
				}
			}
			expanded.Properties = maps.Clone(c.Properties)
			for name, value := range c.Properties {
				if value == "{CONFIG}" && config != nil {
					labels = append(labels, fmt.Sprintf("%s=%v", name, config))
					expanded.Properties[name] = config
				}
			}
			if !yield(strings.Join(labels, " - "), &expanded) {
				return
			}
		}
	}
}

// settings returns the case's properties as text, without those that brooklet does not know: they are harmless.
func (c *testCase) settings() map[string]string {
	settings := map[string]string{}
	for name, value := range c.Properties {
		if !errors.Is(joiner.CheckPropertyName(name), joiner.ErrUnknownProperty) {
			settings[name] = fmt.Sprint(value)
		}
	}
	return settings
}
