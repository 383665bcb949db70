package main

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptCommands are the commands that scripts have besides testscript's own.
func scriptCommands() map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		// server [FLAG...] runs brooklet serve until the script ends, and points the other commands at it.
		"server": func(ts *testscript.TestScript, _ bool, args []string) {
			server, err := startServer(ts.MkAbs("."), args...)
			ts.Check(err)
			ts.Defer(server.kill)
			for _, variable := range server.variables() {
				name, value, _ := strings.Cut(variable, "=")
				ts.Setenv(name, value)
			}
		},
		// status N PROGRAM [ARG...] runs a program that must fail with this exit status.
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			err := ts.Exec(args[1], args[2:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
				ts.Fatalf("got %v, want exit status %s", err, args[0])
			}
		},
	}
}
