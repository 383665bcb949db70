package main

import (
	"bufio"
	"errors"
	"io"
	"os"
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
			variables, stop, err := startServer(ts.MkAbs("."), args...)
			ts.Check(err)
			ts.Defer(stop)
			for name, value := range variables {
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

// startServer returns once brooklet serve is ready, with the variables that point a client at it.
func startServer(dir string, args ...string) (variables map[string]string, stop func(), err error) {
	server := exec.Command("brooklet", append([]string{"serve", "--ephemeral"}, args...)...)
	server.Dir = dir
	server.Env = append(os.Environ(), "BROOKLET_KAFKA_ADDR=0", "BROOKLET_REGISTRY_ADDR=0", "BROOKLET_KSQL_ADDR=0", "BROOKLET_CONSOLE_ADDR=0")
	output, err := server.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	server.Stderr = server.Stdout
	if err := server.Start(); err != nil {
		return nil, nil, err
	}
	stop = func() {
		_ = server.Process.Kill() // it may have ended already
		_ = server.Wait()
	}
	variableOf := map[string]string{"Kafka": "BROOKLET_BROKERS", "Registry": "BROOKLET_REGISTRY_URL", "ksqlDB": "BROOKLET_SERVER"}
	variables = map[string]string{}
	said := ""
	for lines := bufio.NewScanner(output); lines.Scan(); said += lines.Text() + "\n" {
		part, address, _ := strings.Cut(lines.Text(), " ")
		if part == "Ready." {
			go io.Copy(io.Discard, output) // its log must not fill the pipe
			return variables, stop, nil
		}
		if name, ok := variableOf[part]; ok {
			variables[name] = strings.TrimSpace(address)
		}
	}
	stop()
	return nil, nil, errors.New("the server did not start:\n" + said)
}
