package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
)

type testOptions struct {
	sqltest.Options
	sqlFile, inputFile, outputFile string
	filter, junit                  string
	json, verbose                  bool
}

func newTestCommand() *cobra.Command {
	var o testOptions
	cmd := &cobra.Command{
		Use:   "test [FILE or FOLDER]...",
		Short: "Run SQL tests, with no server",
		Long: "Run SQL tests, each on a broker, registry and engine of its own.\n\n" +
			"It reads .sql tests with ASSERT VALUES, ksqlDB's query and REST cases in JSON, and the\n" +
			"three files of ksql-test-runner. The exit status is 0 only if every test passes.",
		Example: "  brooklet test tests/\n  brooklet test -s statements.sql -i input.json -o output.json",
		RunE:    o.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.sqlFile, "sql-file", "s", "", "the statements of a three-file test, in this `file`")
	flags.StringVarP(&o.inputFile, "input-file", "i", "", "its input records, in this `file`")
	flags.StringVarP(&o.outputFile, "output-file", "o", "", "its expected records, in this `file`")
	flags.StringVar(&o.filter, "run", "", "run only the tests whose names match this `regexp`")
	flags.BoolVar(&o.json, "json", false, "print a line of JSON for each test")
	flags.BoolVarP(&o.verbose, "verbose", "v", false, "also list the tests that pass")
	flags.StringVar(&o.junit, "junit", "", "write a JUnit XML report to this `file`")
	flags.IntVar(&o.Partitions, "partitions", 0, "spread the records of .sql tests over `n` partitions, where no PARTITIONS is given")
	flags.StringSliceVar(&o.Brokers, "brokers", nil, "run on the Kafka cluster at these `hosts`, one test at a time")
	settingsFlags(flags)
	flags.IntVar(&o.Parallel, "parallel", 0, "run `n` tests at once (default four for each core)")
	flags.DurationVar(&o.Timeout, "timeout", sqltest.DefaultTimeout, "fail a test that takes longer")
	return cmd
}

func (o *testOptions) run(cmd *cobra.Command, paths []string) error {
	start := time.Now()
	tests, err := o.load(paths)
	if err != nil {
		return err
	}
	o.Languages = languages()
	if err := o.connect(cmd); err != nil {
		return err
	}
	var results []sqltest.Result
	counts := map[sqltest.Status]int{}
	for result := range sqltest.Run(cmd.Context(), tests, o.Options) {
		results = append(results, result)
		counts[result.Status]++
		if err := o.print(cmd.OutOrStdout(), result); err != nil {
			return err
		}
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "%d passed, %d failed, %d unsupported, in %s\n",
		counts[sqltest.Pass], counts[sqltest.Fail], counts[sqltest.Unsupported], time.Since(start).Round(time.Millisecond))
	if o.junit != "" {
		var report bytes.Buffer
		if err := errors.Join(sqltest.WriteJUnit(&report, results), os.WriteFile(o.junit, report.Bytes(), 0o666)); err != nil {
			return fmt.Errorf("write the JUnit report: %w", err)
		}
	}
	switch {
	case len(results) < len(tests):
		return fmt.Errorf("interrupted with %d tests left", len(tests)-len(results))
	case counts[sqltest.Pass] < len(tests):
		return errReported
	}
	return nil
}

// connect finds a fault in the way to a real cluster once, and not in each test.
func (o *testOptions) connect(cmd *cobra.Command) error {
	settings, err := readSettings(cmd, nil)
	if err != nil || settings.Servers() == "" {
		return err
	}
	delete(settings, "schema.registry.url") // each test has a registry of its own
	kafka, err := reachKafka(cmd, settings)
	o.Brokers, o.ClientProperties = kafka.Brokers, settings
	return err
}

func (o *testOptions) load(paths []string) ([]sqltest.Test, error) {
	filter, err := regexp.Compile(o.filter)
	threeFiles := o.sqlFile+o.inputFile+o.outputFile != ""
	switch {
	case err != nil:
		return nil, usageError("--run: %w", err)
	case o.Partitions < 0 || o.Parallel < 0 || o.Timeout <= 0:
		return nil, usageError("--partitions, --parallel and --timeout must be positive")
	case threeFiles && (o.sqlFile == "" || o.outputFile == ""):
		return nil, usageError("a three-file test needs both -s and -o")
	case !threeFiles && len(paths) == 0:
		return nil, usageError("name a test file or a folder of them, as in: brooklet test tests/")
	}
	tests, err := sqltest.Load(paths...)
	if err != nil {
		return nil, err
	}
	if threeFiles {
		tests = append(tests, sqltest.ThreeFiles(o.sqlFile, o.inputFile, o.outputFile))
	}
	found := len(tests)
	if tests = slices.DeleteFunc(tests, func(t sqltest.Test) bool { return !filter.MatchString(t.ID()) }); len(tests) == 0 {
		return nil, fmt.Errorf("there is nothing to run: %d tests are enabled, and none matches --run %q", found, o.filter)
	}
	return tests, nil
}

func (o *testOptions) print(w io.Writer, result sqltest.Result) error {
	if o.json {
		line, err := json.Marshal(result)
		if err == nil {
			_, err = w.Write(append(render.AppendJSON(nil, line), '\n'))
		}
		return err
	}
	if result.Status == sqltest.Pass && len(result.Findings) == 0 && !o.verbose {
		return nil
	}
	text := fmt.Sprintf("%s %s: %s\n", strings.ToUpper(string(result.Status)), result.File, result.ID())
	for line := range strings.Lines(result.Detail) {
		text += "    " + strings.TrimSuffix(line, "\n") + "\n"
	}
	for _, finding := range result.Findings {
		text += "    finding: " + finding + "\n"
	}
	_, err := io.WriteString(w, render.Text(text))
	return err
}
