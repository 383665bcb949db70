// Package shell runs SQL on a server for a person: from a script, or from a prompt.
//
// Statements go one at a time, so a script may mix queries with commands. Results are
// printed in the chosen format; all else goes to the stream for messages.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/brooklet-dev/brooklet/appliance/sqltest"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/words"
)

const explainTimeout = 10 * time.Second

// ErrInterrupted means that the context ended with statements still to run.
var ErrInterrupted = errors.New("interrupted")

// Shell is one session. It is not safe for concurrent use.
type Shell struct {
	// ExplainEmpty asks the server for the causes when a query has printed a table with no rows.
	ExplainEmpty bool

	client   *rest.Client
	out      render.Output
	messages io.Writer

	spool   *os.File      // gets a copy of statements and results; may be nil
	scripts []os.FileInfo // of the RUN SCRIPTs under way, outermost first
	endless *regexp.Regexp
}

// New returns a session that prints results to out. Close it to finish a SPOOL.
func New(client *rest.Client, out render.Output, messages io.Writer) *Shell {
	return &Shell{client: client, out: out, messages: messages, endless: regexp.MustCompile(`(?i)\bEMIT\b`)}
}

// Run runs a script's statements in order, up to the first that fails.
// The end of ctx is the usual end of a push query, so in the last statement it is no error.
func (s *Shell) Run(ctx context.Context, script joiner.Script) error {
	parts := script.Split()
	for i, part := range parts {
		err := s.runStatement(ctx, part)
		left := len(parts) - i - 1
		switch {
		case ctx.Err() != nil && (err != nil || left > 0):
			return fmt.Errorf("%w at line %d, with %s after it not run", ErrInterrupted, part.Line(), words.Count(left, "statement"))
		case err != nil && len(parts) > 1:
			return fmt.Errorf("%w\n  stopped there: %s before it ran, and %d after it did not", err, words.Count(i, "statement"), left)
		case err != nil:
			return err
		}
	}
	return nil
}

func (s *Shell) runStatement(ctx context.Context, part joiner.Script) error {
	if s.spool != nil {
		if _, err := fmt.Fprintln(s.spool, prompt+render.Text(part.SQL())); err != nil {
			return err
		}
	}
	file, err := s.client.FileStatement(part)
	switch {
	case err != nil:
		return err
	case file != nil && file.Spool:
		return s.spoolTo(part, file.Path)
	case file != nil:
		return s.runFile(ctx, part, file.Path)
	case part.Kind() == joiner.KindQuery:
		return s.query(ctx, part)
	}
	entities, err := s.client.Execute(ctx, part.Alone())
	for _, entity := range entities {
		err = errors.Join(err, s.present(entity))
		for _, warning := range entity.Common().Warnings {
			s.say("warning: %s", warning.Message)
		}
	}
	return err
}

func (s *Shell) runFile(ctx context.Context, part joiner.Script, path string) error {
	script, err := sqltest.ReadScript(path)
	if err != nil {
		return part.Fail(err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return part.Fail(err)
	}
	if slices.ContainsFunc(s.scripts, func(running os.FileInfo) bool { return os.SameFile(running, info) }) {
		return part.Fail(fmt.Errorf("%s is running already, so this would never end", path))
	}
	s.scripts = append(s.scripts, info)
	defer func() { s.scripts = s.scripts[:len(s.scripts)-1] }()
	return s.Run(ctx, script)
}

// spoolTo appends, so that a mistyped name destroys nothing.
func (s *Shell) spoolTo(part joiner.Script, path string) error {
	if err := s.Close(); err != nil || path == "" {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return part.Fail(err)
	}
	s.say("Statements and results are now also appended to %s, until SPOOL OFF;", path)
	s.spool = file
	return nil
}

// Close ends a SPOOL.
func (s *Shell) Close() error {
	if s.spool == nil {
		return nil
	}
	file := s.spool
	s.spool = nil
	return file.Close()
}

func (s *Shell) query(ctx context.Context, part joiner.Script) error {
	rows, err := s.client.Query(ctx, part.Alone())
	if err != nil {
		return err
	}
	defer rows.Close()
	out := s.output()
	out.Live = rows.Print || s.endless.MatchString(part.SQL())
	var count int
	if rows.Print {
		err = printLines(rows, out)
	} else {
		count, err = printRows(rows, out)
	}
	if err != nil && (ctx.Err() == nil || !out.Live) {
		return err
	}
	if ctx.Err() != nil && render.Width(s.messages) > 0 {
		fmt.Fprint(s.messages, "\r  \r") // over the ^C that the terminal has echoed
	}
	if !rows.Print && out.Format == render.Table {
		s.say("(%s)", words.Count(count, "row"))
		if count == 0 && s.ExplainEmpty {
			s.explainEmpty(ctx, part)
		}
	}
	return nil
}

// explainEmpty takes a quick look at the query's first source. It is silent if the server cannot tell, as ksqlDB cannot.
func (s *Shell) explainEmpty(ctx context.Context, query joiner.Script) {
	source := regexp.MustCompile(`(?i)\bFROM\s+(\w+)`).FindStringSubmatch(query.SQL())
	if source == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), explainTimeout) // Ctrl-C is how a push query ends
	defer cancel()
	if answer, err := s.client.Why(ctx, source[1], joiner.Question{Recent: 100, Search: -1}); err == nil && len(answer.Causes()) > 0 {
		s.say("  hint: some records gave no row; `brooklet why %s` has the causes", source[1])
	}
}

// output returns where results go now.
func (s *Shell) output() render.Output {
	out := s.out
	if s.spool != nil {
		out.Width, out.To = render.Width(out.To), io.MultiWriter(out.To, s.spool)
	}
	return out
}

// say prints a line that is not a result.
func (s *Shell) say(format string, args ...any) {
	to := s.messages
	if s.spool != nil {
		to = io.MultiWriter(to, s.spool)
	}
	fmt.Fprintln(to, render.Text(fmt.Sprintf(format, args...)))
}
