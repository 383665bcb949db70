package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reeflective/readline"

	"github.com/brooklet-dev/brooklet/joiner"
)

const prompt = "ksql> "

const promptHelp = `A statement ends with a semicolon, and may take several lines.

  SHOW STREAMS;  SHOW TABLES;  SHOW TOPICS;  SHOW QUERIES;  SHOW FUNCTIONS;
  DESCRIBE name;                    the columns of a stream or table
  SELECT * FROM name;               its rows now
  SELECT * FROM name EMIT CHANGES;  its rows as they come, until Ctrl-C
  RUN SCRIPT 'file.sql';            run a file
  SPOOL 'file';  SPOOL OFF;         copy statements and results to a file

  output table|json|csv   choose the form of results
  clear, help, exit

Tab completes. Up and Down move through lines and history, and Ctrl-R searches it.`

// Interruptible returns a context that ends when the user presses Ctrl-C.
type Interruptible func(context.Context) (context.Context, context.CancelFunc)

// Prompt reads statements from the terminal and runs them, until exit or the end of input.
// A statement that fails or is interrupted does not end it. An empty historyFile keeps no history on disk.
func (s *Shell) Prompt(ctx context.Context, historyFile string, interruptible Interruptible) error {
	past, err := openHistory(historyFile)
	if err != nil {
		s.say("warning: the history will not be kept: %v", err)
	}
	var known *names // fetched at the first Tab after each statement
	editor := newSQLEditor(past, func() *names {
		if known == nil {
			known = fetchNames(ctx, s.client)
		}
		return known
	})
	for {
		text, err := editor.Readline()
		command, argument := promptCommand(text)
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF), command == "exit", command == "quit":
			return nil
		case err != nil:
			return err
		case command == "help":
			s.say("%s", promptHelp)
		case command == "clear":
			fmt.Fprint(s.out.To, "\x1b[H\x1b[2J")
		case command == "output":
			err = s.out.Format.Set(argument)
		default:
			running, stop := interruptible(ctx)
			err = s.Run(running, joiner.Script{Text: text})
			stop()
			known = nil
		}
		if err != nil {
			s.say("error: %v", err)
		}
	}
}

// promptCommand returns the prompt's own command in text, if it is one. These need no semicolon.
func promptCommand(text string) (command, argument string) {
	words := strings.Fields(strings.ToLower(strings.TrimRight(text, "; \n")))
	switch {
	case len(words) == 1 && slices.Contains([]string{"exit", "quit", "help", "clear", "output"}, words[0]):
		return words[0], ""
	case len(words) == 2 && words[0] == "output":
		return words[0], words[1]
	}
	return "", ""
}
