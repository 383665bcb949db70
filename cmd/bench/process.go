package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// process is a contender, run as a child so that its CPU time and memory are its own.
type process struct {
	cmd    *exec.Cmd
	output bytes.Buffer
	exited chan struct{}
}

func startProcess(ctx context.Context, name string, args ...string) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, name, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // it is killed on purpose, and an early exit shows in check
	}()
	return p, nil
}

// check returns an error if the process has ended.
func (p *process) check() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s ended early: %s", p.cmd.Path, p.output.Bytes())
	default:
		return nil
	}
}

// peakMemory returns the most resident bytes so far, or 0 on a system without /proc.
func (p *process) peakMemory() int64 { return p.memory("VmHWM") }

func (p *process) memory(field string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kilobytes << 10
}

// cpuTime returns the CPU time so far, or 0 on a system without /proc.
func (p *process) cpuTime() time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.cmd.Process.Pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	var user, system int64
	if len(fields) > 12 {
		_, _ = fmt.Sscan(string(fields[11])+" "+string(fields[12]), &user, &system)
	}
	return time.Duration(user+system) * 10 * time.Millisecond
}

// kill ends the process, and returns the CPU time that it used.
func (p *process) kill() time.Duration {
	signal := os.Kill
	if os.Getenv("BROOKLET_CPU_PROFILES") != "" && p.cmd.Args[1] == "serve" {
		signal = os.Interrupt // it writes its profile as it stops
	}
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// stop ends the process as Ctrl-C does, where the system can.
func (p *process) stop() {
	if p.cmd.Process.Signal(os.Interrupt) != nil {
		p.kill()
	}
	<-p.exited
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// server is a running brooklet serve.
type server struct {
	*process
	url string
}

func startServer(ctx context.Context, binary string, args ...string) (*server, error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	p, err := startProcess(ctx, binary, append([]string{"serve", "--ksql-addr", address, "--registry-addr", "off", "--console-addr", "off"}, args...)...)
	if err != nil {
		return nil, err
	}
	s := &server{p, "http://" + address}
	for s.check() == nil {
		if response, err := http.Get(s.url + "/info"); err == nil {
			return s, response.Body.Close()
		}
		time.Sleep(time.Millisecond)
	}
	return nil, s.check()
}

func (s *server) execute(sql string) error {
	response, err := http.Post(s.url+"/ksql", "application/json", strings.NewReader(fmt.Sprintf(`{"ksql":%q}`, sql)))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var body bytes.Buffer
	if _, err := body.ReadFrom(response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return fmt.Errorf("%s: %s", response.Status, body.Bytes())
}
