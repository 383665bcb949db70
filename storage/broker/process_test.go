//go:build linux

package broker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brooklet-dev/brooklet/storage"
)

// The test binary runs as a broker when it finds these variables.
const (
	addrVariable  = "BROOKLET_TEST_BROKER_ADDR"
	dirVariable   = "BROOKLET_TEST_BROKER_DIR"
	filesVariable = "BROOKLET_TEST_BROKER_FILES"
)

func TestMain(m *testing.M) {
	if os.Getenv(addrVariable) == "" {
		os.Exit(m.Run())
	}
	fmt.Fprintln(os.Stderr, serveUntilStdinEnds())
	os.Exit(1)
}

func serveUntilStdinEnds() (err error) {
	if info, _ := debug.ReadBuildInfo(); !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		err = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 1e9, Max: 1e9})
	}
	cfg := Config{Addr: os.Getenv(addrVariable), Logger: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	if path := os.Getenv(dirVariable); path != "" && err == nil {
		cfg.Dir, err = storage.Open(path)
	}
	if err != nil {
		return err
	}
	b, err := Start(cfg)
	if err != nil {
		return err
	}
	// Lowered only now, this is the host program using up the files.
	if files, _ := strconv.ParseUint(os.Getenv(filesVariable), 10, 64); files > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: files, Max: files}); err != nil {
			return err
		}
	}
	go func() {
		for now := range time.Tick(20 * time.Millisecond) { // often, so that kills land in the cleaner
			b.clean(now)
		}
	}()
	fmt.Println(b.Addr())
	_, err = io.Copy(io.Discard, os.Stdin)
	return errors.Join(err, b.Close())
}

// process is a broker in a process of its own, with 1 GB of memory.
type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout *bufio.Reader
	logged *logBuffer
}

// spawn does not wait for the broker to be ready.
func spawn(t *testing.T, addr string, variables ...string) *process {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	p := &process{t: t, cmd: exec.Command(self), logged: newLogBuffer()}
	// Each thread's stack counts toward the limit, so their number must not depend on the machine.
	p.cmd.Env, p.cmd.Stderr = slices.Concat(os.Environ(), variables, []string{addrVariable + "=" + addr, "GOMAXPROCS=2"}), p.logged
	_, err = p.cmd.StdinPipe() // it closes should the test itself be killed
	must(t, err)
	stdout, err := p.cmd.StdoutPipe()
	must(t, err)
	p.stdout = bufio.NewReader(stdout)
	must(t, p.cmd.Start())
	t.Cleanup(p.kill)
	return p
}

// ready returns the broker's address.
func (p *process) ready() string {
	p.t.Helper()
	addr, err := p.stdout.ReadString('\n')
	if err != nil {
		p.kill()
		p.t.FailNow()
	}
	return strings.TrimSpace(addr)
}

// kill fails the test if the process had ended by itself.
func (p *process) kill() {
	if p.cmd.ProcessState != nil {
		return
	}
	p.cmd.Process.Kill()
	if p.cmd.Wait(); p.cmd.ProcessState.Exited() {
		log := p.logged.String()
		from := max(strings.Index(log, "panic: "), strings.Index(log, "fatal error: "))
		if from < 0 {
			from = max(0, len(log)-3000)
		}
		p.t.Errorf("the broker ended by itself: %.3000s", log[from:])
	}
}

func (p *process) peakMemory() string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	peak, _, _ = strings.Cut(peak, "\n")
	return strings.TrimSpace(peak)
}

// setting lets a variable ask for a longer run, or for another seed.
func setting(t *testing.T, variable string, fallback int) int {
	text := os.Getenv(variable)
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	must(t, err)
	return n
}
