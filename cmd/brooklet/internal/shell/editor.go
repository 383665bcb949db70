package shell

import (
	"unicode"

	"github.com/reeflective/readline"

	"github.com/brooklet-dev/brooklet/cmd/brooklet/internal/render"
	"github.com/brooklet-dev/brooklet/joiner"
)

// newEditor returns a line editor that reads until a statement is whole.
// NewEditor returns a line editor for text of several lines, Korean included.
func NewEditor() *readline.Shell {
	editor := readline.NewShell()
	for name, value := range map[string]any{
		"completion-ignore-case": true, "menu-complete-display-prefix": true, "enable-bracketed-paste": true,
		"convert-meta": false, "input-meta": true, "output-meta": true, // or Korean letters count as Alt keys
		"cursor-position-probe": false, // it loses the keys that arrive together with its answer
		"multiline-column":      false, // it miscounts the rows of wrapped lines
	} {
		_ = editor.Config.Set(name, value) // it has no way to fail
	}
	withinLines := map[string]string{"previous-history": "up-line-or-history", "next-history": "down-line-or-history"}
	for keys, bind := range editor.Config.Binds["emacs"] {
		if action, ok := withinLines[bind.Action]; ok {
			_ = editor.Config.Bind("emacs", keys, action, false)
		}
	}
	keepCursorAfterWideLetters(editor)
	// Without the probe the editor assumes free rows below the text, so scroll two into view and step back.
	editor.SyntaxHighlighter = func(line []rune) string { return string(line) + "\x1bD\x1bD\x1b[2A" }
	editor.PasteTransformer = render.Text
	return editor
}

func newSQLEditor(past *history, known func() *names) *readline.Shell {
	editor := NewEditor()
	editor.Prompt.Primary(func() string { return prompt })
	editor.History.Add("history", past)
	editor.AcceptMultiline = func(line []rune) bool {
		command, _ := promptCommand(string(line))
		return command != "" || joiner.Script{Text: string(line)}.Complete()
	}
	editor.Completer = func(line []rune, cursor int) readline.Completions {
		word, candidates := known().complete(string(line[:cursor]), string(line[cursor:]))
		completions := readline.CompleteValues(candidates...)
		completions.PREFIX = word
		return completions
	}
	return editor
}

// keepCursorAfterWideLetters mends the editor's self-insert, which moves the cursor by a
// letter's width in cells, and so jumps over the next character after a Korean one.
func keepCursorAfterWideLetters(editor *readline.Shell) {
	insert := editor.Keymap.Commands()["self-insert"]
	editor.Keymap.Register(map[string]func(){"self-insert": func() {
		following := editor.Line().Len() - editor.Cursor().Pos()
		insert()
		if editor.Keys.Caller()[0] > unicode.MaxASCII {
			editor.Cursor().Set(editor.Line().Len() - following)
		}
	}})
}
