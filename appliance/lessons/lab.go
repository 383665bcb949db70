package lessons

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
)

const (
	maxOutputBytes = 256 << 10
	commandTimeout = 20 * time.Second
	// watchTime is how long a push query or a PRINT runs, since nobody can press Ctrl-C for it.
	watchTime = 2 * time.Second
	// limitTime is the same for one with a LIMIT, which says that its rows are worth waiting for.
	limitTime = 15 * time.Second
)

// Tools are the program's own commands, aimed at one lab.
type Tools interface {
	// SQL runs one statement in the lab's session. The end of ctx ends a push query with no error.
	SQL(ctx context.Context, statement joiner.Script, out io.Writer) error
	// Brooklet runs the command line that follows the program's name. It must refuse any file or address.
	Brooklet(ctx context.Context, args []string, in io.Reader, out, messages io.Writer) error
}

// Lab is an empty appliance in memory that takes a learner's commands. It is not safe for concurrent use.
type Lab struct {
	appliance  *appliance.Appliance
	tools      Tools
	registries *registries
}

// Outcome is what one command printed. It may hold control characters.
type Outcome struct {
	Command string `json:"command"`
	Output  string `json:"output"`
	Failed  bool   `json:"failed"`
}

// NewLab starts a lab, which the caller closes.
func (c *Course) NewLab() (*Lab, error) {
	a, err := appliance.Start(appliance.Config{Languages: c.config.Languages})
	if err != nil {
		return nil, fmt.Errorf("start the lab: %w", err)
	}
	tools, err := c.config.Tools(a)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return &Lab{appliance: a, tools: tools, registries: newRegistries(a)}, nil
}

// Close stops the lab, and loses all that it holds.
func (l *Lab) Close() {
	l.registries.close()
	_ = l.appliance.Close() // it has nothing to keep
}

// Run runs each command of a script, also after one fails. The queries catch up between commands,
// so that the same script gives the same rows.
func (l *Lab) Run(ctx context.Context, script string) []Outcome {
	outcomes := []Outcome{}
	for _, command := range Split(script) {
		var out limitedText
		err := l.runCommand(ctx, command, &out)
		if err != nil {
			out.text.WriteString(failurePrefix + err.Error())
		}
		outcomes = append(outcomes, Outcome{command, strings.TrimRight(out.text.String(), "\n"), err != nil})
	}
	return outcomes
}

func (l *Lab) runCommand(ctx context.Context, command string, out io.Writer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	defer l.appliance.Engine().Settle(ctx) // it fails only for a query that the learner has paused or broken
	if !isSQL(command) {
		return l.runPipeline(ctx, command, out)
	}
	if !Complete(command) {
		command += "\n;"
	}
	for _, statement := range (joiner.Script{Text: command}).Split() {
		if err := l.runStatement(ctx, statement, out); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) runStatement(ctx context.Context, statement joiner.Script, out io.Writer) error {
	if file, err := new(joiner.Settings).FileStatement(statement); file != nil || err != nil {
		return errors.New("the lab has no files, so it has no RUN SCRIPT or SPOOL")
	}
	text := strings.ToUpper(statement.SQL())
	if statement.Kind() == joiner.KindQuery && (firstWord(text) == "PRINT" || strings.Contains(text, "EMIT")) {
		watch := watchTime
		if slices.Contains(strings.Fields(text), "LIMIT") {
			watch = limitTime
		}
		watching, cancel := context.WithTimeout(ctx, watch)
		defer cancel()
		ctx = watching
	}
	return l.tools.SQL(ctx, statement, out)
}

// runPipeline runs the programs one after another, each on all that the one before it printed.
func (l *Lab) runPipeline(ctx context.Context, command string, out io.Writer) error {
	calls, err := parsePipeline(command)
	if err != nil {
		return err
	}
	piped := new(limitedText)
	for i, c := range calls {
		input := piped.text.String()
		if c.document != nil {
			input = *c.document
		}
		piped = new(limitedText)
		var to io.Writer = piped
		if i == len(calls)-1 {
			to = out
		}
		if err := l.runProgram(ctx, c.args, strings.NewReader(input), to, out); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lab) runProgram(ctx context.Context, args []string, in io.Reader, out, messages io.Writer) error {
	switch program, args := args[0], args[1:]; program {
	case "brooklet":
		return l.tools.Brooklet(ctx, args, in, out, messages)
	case "curl":
		return curl(ctx, l.registries.transport, args, out)
	case "echo":
		_, err := fmt.Fprintln(out, strings.Join(args, " "))
		return err
	case "lab":
		return l.runStandIn(ctx, args, in, out)
	default:
		return fmt.Errorf("the lab has no command %s: it runs SQL, brooklet, curl, echo and lab", program)
	}
}

// runStandIn does what takes a further program outside the lab.
func (l *Lab) runStandIn(ctx context.Context, args []string, in io.Reader, out io.Writer) error {
	switch {
	case len(args) > 1 && args[0] == "registry":
		return l.registries.run(ctx, args[1:], out)
	case len(args) == 2 && args[0] == "librdkafka":
		return l.produceByCRC32(ctx, args[1], in, out)
	case len(args) == 2 && args[0] == "worker":
		return l.replayWorker(ctx, args[1], out)
	}
	return errors.New("write lab registry start|stop|log, lab librdkafka TOPIC, or lab worker CHANGE")
}

// limitedText holds a command's output.
type limitedText struct{ text strings.Builder }

func (t *limitedText) Write(data []byte) (int, error) {
	if t.text.Len()+len(data) > maxOutputBytes {
		return 0, fmt.Errorf("a command in the lab may print %d KiB at most: ask for less", maxOutputBytes>>10)
	}
	return t.text.Write(data)
}
