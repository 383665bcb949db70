package tutor

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/reeflective/readline"
	"golang.org/x/term"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/shell"
)

// input is where the learner's replies come from.
type input interface {
	// read returns one line, or with complete as many as make a command.
	// It returns io.EOF at the end of the input, and context.Canceled for Ctrl-C.
	read(prompt string, complete func(string) bool) (string, error)
}

func newInput(in io.Reader, out io.Writer) input {
	if in != os.Stdin || !term.IsTerminal(int(os.Stdin.Fd())) || render.Width(out) == 0 {
		return piped{bufio.NewScanner(in), out}
	}
	return edited{replies: shell.NewEditor(), commands: shell.NewEditor()}
}

// edited has two editors, so that the history of commands holds no guesses.
type edited struct{ replies, commands *readline.Shell }

func (e edited) read(prompt string, complete func(string) bool) (string, error) {
	editor := e.replies
	if complete != nil {
		editor = e.commands
		editor.AcceptMultiline = func(line []rune) bool { return complete(string(line)) }
	}
	editor.Prompt.Primary(func() string { return prompt })
	text, err := editor.Readline()
	if errors.Is(err, readline.ErrInterrupt) {
		return "", context.Canceled
	}
	return text, err
}

// piped prints what it reads, so that the output is a whole transcript.
type piped struct {
	lines *bufio.Scanner
	out   io.Writer
}

func (p piped) read(prompt string, complete func(string) bool) (text string, err error) {
	fmt.Fprint(p.out, prompt)
	for p.lines.Scan() {
		fmt.Fprintln(p.out, render.Text(p.lines.Text()))
		if text += p.lines.Text() + "\n"; complete == nil || complete(text) {
			return text, nil
		}
	}
	fmt.Fprintln(p.out)
	return "", cmp.Or(p.lines.Err(), io.EOF)
}
