package lessons

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/brooklet-dev/brooklet/joiner"
)

// Split returns a script's commands: SQL up to a semicolon at the end of a line, or a line for a shell.
// It leaves out the comments between them.
func Split(script string) (commands []string) {
	var pending string
	for line := range strings.Lines(strings.ReplaceAll(script, "\r\n", "\n")) {
		if start := strings.TrimSpace(line); pending == "" && (start == "" || start[0] == '#' || strings.HasPrefix(start, "--")) {
			continue
		}
		if pending += line; Complete(pending) {
			commands, pending = append(commands, strings.TrimSpace(pending)), ""
		}
	}
	if pending != "" {
		commands = append(commands, strings.TrimSpace(pending))
	}
	return commands
}

// Complete reports whether a command needs no further line.
func Complete(command string) bool {
	if isSQL(command) {
		return joiner.Script{Text: command}.Complete()
	}
	command = strings.TrimRight(command, "\n")
	_, err := parseShell(command)
	return !syntax.IsIncomplete(err) && !strings.HasSuffix(command, `\`)
}

func firstWord(command string) string {
	command = strings.TrimSpace(command)
	end := strings.IndexFunc(command+" ", func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.ToUpper(command[:end])
}

func isSQL(command string) bool { return slices.Contains(joiner.Keywords(), firstWord(command)) }

// parseShell reads the dialect of mksh, the only one in which an open here-document is incomplete.
func parseShell(command string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(command+"\n"), "")
}

// call is one program of a pipeline.
type call struct {
	args []string
	// document is its here-document, which replaces what the pipe brings. It is nil if there is none.
	document *string
}

var errShellFeature = errors.New("the lab's shell has only words, quotes, | and <<EOF: put text with $ or ` in single quotes")

// parsePipeline refuses whatever would open a file, loop or expand.
func parsePipeline(command string) ([]call, error) {
	file, err := parseShell(command)
	if err != nil {
		return nil, err
	}
	plain := len(file.Stmts) == 1
	var statements []*syntax.Stmt
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			plain = plain && node.Cmd != nil && !node.Background && !node.Negated
			if _, ok := node.Cmd.(*syntax.CallExpr); ok {
				statements = append(statements, node)
			}
		case *syntax.BinaryCmd:
			plain = plain && node.Op == syntax.Pipe
		case *syntax.Redirect:
			plain = plain && node.Op == syntax.Hdoc
		case *syntax.File, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			plain = false
		}
	}
	if !plain {
		return nil, errShellFeature
	}
	calls := make([]call, len(statements))
	for i, statement := range statements {
		if calls[i], err = newCall(statement); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

func newCall(statement *syntax.Stmt) (c call, err error) {
	config := new(expand.Config) // with nil, the package would share one among all callers
	for _, word := range statement.Cmd.(*syntax.CallExpr).Args {
		arg, err := expand.Literal(config, word)
		if err != nil {
			return c, err
		}
		c.args = append(c.args, arg)
	}
	for _, redirect := range statement.Redirs {
		c.document = new(string)
		if *c.document, err = expand.Document(config, redirect.Hdoc); err != nil {
			return c, err
		}
	}
	return c, nil
}
