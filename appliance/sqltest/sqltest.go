// Package sqltest runs test files against the real engine: .sql tests with ASSERT VALUES,
// ksqlDB's query and REST cases in JSON, and the three files of ksql-test-runner.
//
// Each run gets an appliance of its own. The runner reads results back from Kafka and
// compares them itself. An expected error is judged by where it occurs, not by ksqlDB's
// wording, and a feature that is not built never counts as an expected refusal.
package sqltest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/serde"
)

// DefaultTimeout bounds one run, unless Options gives another time.
const DefaultTimeout = time.Minute

// Options say where and how tests run.
type Options struct {
	// Brokers names a real cluster. Runs then take turns, refuse to touch a topic that exists, and delete those they make.
	Brokers []string
	// ClientProperties hold that cluster's TLS and SASL settings.
	ClientProperties map[string]string
	// Partitions makes .sql tests spread records over real partitions, this many where a topic is declared
	// without PARTITIONS. By default every record goes to partition 0, so that output has one order.
	Partitions int
	// Parallel is how many runs go on at once. The default is four for each core, since runs often wait.
	Parallel int
	Timeout  time.Duration
	// Languages are schema languages besides Avro.
	Languages []format.Language
}

// Status is a run's verdict.
type Status string

// The verdicts.
const (
	Pass        Status = "pass"
	Fail        Status = "fail"
	Unsupported Status = "unsupported" // it needs a feature that is not built
)

// Test is one run: a case in one of its variants.
type Test struct {
	File    string `json:"file"`
	Name    string `json:"name"`
	Variant string `json:"variant"` // the format and the setting that tell it from the case's other runs

	run func(context.Context, *trial) error
}

// ID names the test within its file.
func (t Test) ID() string {
	if t.Variant == "" {
		return t.Name
	}
	return t.Name + " - " + t.Variant
}

// Result is the outcome of a Test.
type Result struct {
	Test
	Status Status `json:"status"`
	Detail string `json:"detail"` // why it did not pass
	// Findings are the places where ksqlDB would have lost or garbled data.
	Findings []string      `json:"findings,omitempty"`
	Elapsed  time.Duration `json:"-"`
}

// trial is what the benches of one run share.
type trial struct {
	Options
	faults []joiner.Fault // of the benches that have closed
}

// errUnsupported marks what the runner itself, or a server's reply, says is not built.
var errUnsupported = errors.New("not supported")

// Run runs tests, several at once, and yields their results in order. It stops early when ctx ends.
func Run(ctx context.Context, tests []Test, options Options) iter.Seq[Result] {
	workers := cmp.Or(max(options.Parallel, 0), 4*runtime.GOMAXPROCS(0))
	if len(options.Brokers) > 0 {
		workers = 1
	}
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()

		results := make([]chan Result, len(tests))
		for i := range results {
			results[i] = make(chan Result, 1)
		}
		var taken atomic.Int64
		for range min(workers, len(tests)) {
			running.Go(func() {
				for i := int(taken.Add(1)) - 1; i < len(tests) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
					results[i] <- tests[i].result(ctx, options)
				}
			})
		}
		for _, pending := range results {
			select {
			case result := <-pending:
				if ctx.Err() != nil || !yield(result) {
					return
				}
			case <-ctx.Done():
				return
			}
		}
	}
}

func (t Test) result(ctx context.Context, options Options) Result {
	timeout := cmp.Or(options.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start, trial := time.Now(), &trial{Options: options}
	err := t.run(ctx, trial)

	result := Result{Test: t, Status: Pass, Elapsed: time.Since(start)}
	var skipped []string
	for _, fault := range trial.faults {
		if !fault.Finding {
			skipped = append(skipped, fault.String())
		} else if !slices.Contains(result.Findings, fault.String()) {
			result.Findings = append(result.Findings, fault.String())
		}
	}
	if err == nil {
		return result
	}
	result.Status, result.Detail = Fail, err.Error()+listing("the processing log says", skipped)
	if isUnsupported(err) {
		result.Status = Unsupported
	}
	if ctx.Err() != nil {
		result.Detail = fmt.Sprintf("not finished after %s: %s", timeout, result.Detail)
	}
	return result
}

func isUnsupported(err error) bool {
	failure, ok := errors.AsType[*joiner.Error](err)
	return ok && failure.Class == joiner.Unsupported || errors.Is(err, errUnsupported) || errors.Is(err, serde.ErrNoLanguage)
}

// refusal returns err if it is the engine's considered "no" to a statement, and else nil.
func refusal(err error) *joiner.Error {
	failure, ok := errors.AsType[*joiner.Error](err)
	if !ok || isUnsupported(err) || failure.Class == joiner.Internal || failure.Class == joiner.Unavailable {
		return nil
	}
	return failure
}

// listing returns a titled, indented list on new lines, cut short if it is long. It is empty for no lines.
func listing(title string, lines []string) string {
	const maxLines = 20
	if len(lines) == 0 {
		return ""
	}
	text := "\n" + title + ":"
	for _, line := range lines[:min(len(lines), maxLines)] {
		text += "\n  " + line
	}
	if len(lines) > maxLines {
		text += fmt.Sprintf("\n  and %d more", len(lines)-maxLines)
	}
	return text
}
