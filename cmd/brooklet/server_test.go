package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// anyPorts are the variables that keep a server off the usual ports.
func anyPorts() []string {
	return []string{"BROOKLET_KAFKA_ADDR=0", "BROOKLET_REGISTRY_ADDR=0", "BROOKLET_KSQL_ADDR=0", "BROOKLET_CONSOLE_ADDR=0"}
}

// server is a brooklet serve that is ready.
type server struct {
	*exec.Cmd
	// addresses are what it has announced, by the names Kafka, Registry and ksqlDB.
	addresses map[string]string
}

// startServer runs brooklet serve in memory.
func startServer(dir string, args ...string) (*server, error) {
	cmd := exec.Command("brooklet", append([]string{"serve", "--ephemeral"}, args...)...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), anyPorts())
	return awaitServer(cmd)
}

// awaitServer starts a command that serves, and returns once it is ready.
func awaitServer(cmd *exec.Cmd) (*server, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s, said := &server{cmd, map[string]string{}}, ""
	for lines := bufio.NewScanner(output); lines.Scan(); said += lines.Text() + "\n" {
		part, address, _ := strings.Cut(lines.Text(), " ")
		if part == "Ready." {
			go io.Copy(io.Discard, output) // its log must not fill the pipe
			return s, nil
		}
		s.addresses[part] = strings.TrimSpace(address)
	}
	s.kill()
	return nil, errors.New("the server did not start:\n" + said)
}

// variables point the other commands at the server.
func (s *server) variables() []string {
	return []string{"BROOKLET_BROKERS=" + s.addresses["Kafka"], "BROOKLET_REGISTRY_URL=" + s.addresses["Registry"], "BROOKLET_SERVER=" + s.addresses["ksqlDB"]}
}

func (s *server) stop(signal os.Signal) error {
	return errors.Join(s.Process.Signal(signal), s.Wait())
}

func (s *server) kill() { _ = s.stop(os.Kill) } // it may have ended already
