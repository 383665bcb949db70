package sqltest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/textfile"
)

// The names under which a folder holds a three-file test.
const (
	statementsFile = "statements.sql"
	inputFile      = "input.json"
	outputFile     = "output.json"
)

// errNoTests marks a file that is not a test, which is no fault when it is only found in a folder.
var errNoTests = errors.New("the file holds no tests")

// Load finds the tests in files and folders. A file that cannot be understood gives a test that fails with the reason.
func Load(paths ...string) ([]Test, error) {
	var tests []Test
	for _, root := range paths {
		before := len(tests)
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			tests = append(tests, loadFile(root, true)...)
			continue
		}
		// The separator makes WalkDir follow a root that is a symbolic link.
		err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case !entry.IsDir():
				tests = append(tests, loadFile(path, false)...)
			case filepath.Clean(path) != filepath.Clean(root) && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return filepath.SkipDir
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		if len(tests) == before {
			return nil, fmt.Errorf("%s holds no tests: no .sql file with --@test or ASSERT, and no .json file with \"tests\"", root)
		}
	}
	return tests, nil
}

func loadFile(path string, named bool) []Test {
	var tests []Test
	err := errNoTests
	switch beside := func(name string) string { return filepath.Join(filepath.Dir(path), name) }; {
	case filepath.Base(path) == statementsFile && exists(beside(outputFile)):
		if exists(beside(inputFile)) {
			return []Test{ThreeFiles(path, beside(inputFile), beside(outputFile))}
		}
		return []Test{ThreeFiles(path, "", beside(outputFile))}
	case !named && (filepath.Base(path) == inputFile || filepath.Base(path) == outputFile) && exists(beside(statementsFile)):
	case strings.EqualFold(filepath.Ext(path), ".json"):
		tests, err = loadCases(path)
	case named || strings.EqualFold(filepath.Ext(path), ".sql"):
		tests, err = loadScripts(path, named)
	}
	if err != nil && (named || !errors.Is(err, errNoTests)) {
		return []Test{broken(path, filepath.Base(path), err)}
	}
	return tests
}

func broken(file, name string, err error) Test {
	return Test{File: file, Name: name, run: func(context.Context, *trial) error { return err }}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ThreeFiles returns the test that ksql-test-runner makes of a script, its input and its expected output. input may be empty.
func ThreeFiles(statements, input, output string) Test {
	name := filepath.Base(statements)
	c := &testCase{}
	script, err := ReadScript(statements)
	if err == nil && input != "" {
		c.Inputs, err = readRecords(input, "inputs")
	}
	if err == nil {
		c.Outputs, err = readRecords(output, "outputs")
	}
	if err != nil {
		return broken(statements, name, err)
	}
	for i, expected := range c.Outputs {
		if input == "" && expected.Timestamp != nil && *expected.Timestamp == 0 {
			c.Outputs[i].Timestamp = nil // INSERT VALUES takes the time from the clock
		}
	}
	return Test{File: statements, Name: name, run: (&queryCase{testCase: c, script: script}).run}
}

func readRecords(path, field string) ([]record, error) {
	var fields map[string]json.RawMessage
	if err := readJSON(path, &fields); err != nil {
		return nil, err
	}
	var records []record
	if list, ok := fields[field]; ok {
		if err := decodeJSON(list, &records); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if len(records) == 0 {
		return nil, fmt.Errorf(`%s has no records: write {"%s": [{"topic": …, "key": …, "value": …}]}`, path, field)
	}
	return records, nil
}

// ReadScript reads a SQL file in UTF-8, or in the UTF-16 that a byte order mark announces.
func ReadScript(path string) (joiner.Script, error) {
	text, err := textfile.Read(path)
	return joiner.Script{Name: path, Text: string(text)}, err
}

// readJSON reads JSON that may have comments.
func readJSON(path string, into any) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	if !json.Valid(text) {
		text, err = hujson.Standardize(text)
	}
	if err == nil {
		err = decodeJSON(text, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// decodeJSON keeps numbers as they are written, since 1.0 and 1.00 are different expectations.
func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}
