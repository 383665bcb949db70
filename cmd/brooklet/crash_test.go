package main

import (
	"bufio"
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/appliance"
	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/joiner/rest"
	"github.com/brooklet-dev/brooklet/storage/testenv"
)

var (
	crashKills = flag.Int("kills", 24, "how often TestKillNine kills the server")
	crashSeed  = flag.Uint64("seed", 1, "the seed of TestKillNine")
)

// crashLoad is one kind of work that a server is killed in the middle of.
type crashLoad interface {
	// sql declares what it needs.
	sql() string
	// step does a little more, and notes what was acknowledged. After an error, the step may or may not have happened.
	step(context.Context, *life) error
	// check compares what was acknowledged with what a settled appliance has.
	check(*testing.T, *appliance.Appliance)
}

// TestKillNine kills brooklet serve under load and while it recovers, and then looks for anything lost or repeated.
func TestKillNine(t *testing.T) {
	testenv.Slow(t)
	t.Logf("-seed %d", *crashSeed)
	r, dir := rand.New(rand.NewPCG(*crashSeed, 0)), t.TempDir()
	loads := crashLoads(r)
	script := "SET 'auto.offset.reset'='earliest';\n"
	for _, load := range loads {
		script += load.sql()
	}
	need(t, os.WriteFile(dir+"/start.sql", []byte(script), 0o600))

	startup, recovering := 100*time.Millisecond, 0
	for kill := 1; kill <= *crashKills; kill++ {
		l := startLife(t, dir)
		if kill%3 == 1 { // the first of these falls within the start file
			timer := time.AfterFunc(time.Duration(r.Float64()*1.2*float64(startup)), l.kill)
			l.awaitReady()
			<-l.killed
			timer.Stop()
			recovering++
		} else {
			if !l.awaitReady() {
				t.Fatalf("start %d failed:\n%s", kill, l.said.String())
			}
			startup = time.Since(l.began)
			steps := 1 + r.Int64N(150)
			if kill%30 == 2 || kill%30 == 5 { // long enough for checkpoints and a compaction
				steps += 5000
			}
			l.work(t, loads, steps)
		}
		l.end(t)
	}

	a, err := appliance.Start(appliance.Config{DataDir: dir + "/data"})
	need(t, err)
	defer a.Close()
	_, err = a.Engine().NewSession().Execute(t.Context(), joiner.Script{Text: "RESUME ALL;"})
	need(t, cmp.Or(err, a.Engine().Settle(t.Context())))
	t.Logf("%d kills, %d of them while starting", *crashKills, recovering)
	for _, load := range loads {
		load.check(t, a)
	}
}

func need(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// life is one run of the server, with its clients.
type life struct {
	server    *exec.Cmd
	lines     *bufio.Scanner
	said      strings.Builder
	began     time.Time
	addresses map[string]string
	kill      func()
	killed    chan struct{}

	kafka, transactional *kgo.Client
	ksql                 *rest.Client
}

func startLife(t *testing.T, dir string) *life {
	l := &life{began: time.Now(), addresses: map[string]string{}, killed: make(chan struct{})}
	l.server = exec.CommandContext(t.Context(), "brooklet", "serve", "--data", "data", "-f", "start.sql", "--state-memory", "1MiB",
		"--kafka-addr", "0", "--registry-addr", "0", "--ksql-addr", "0", "--console-addr", "off")
	output, err := l.server.StdoutPipe()
	need(t, err)
	l.server.Dir, l.server.Stderr, l.lines = dir, l.server.Stdout, bufio.NewScanner(output)
	need(t, l.server.Start())
	l.kill = sync.OnceFunc(func() {
		close(l.killed)
		_ = l.server.Process.Kill() // end finds out if it had ended by itself
	})
	return l
}

func (l *life) awaitReady() bool {
	for l.lines.Scan() {
		l.said.WriteString(l.lines.Text() + "\n")
		part, address, _ := strings.Cut(l.lines.Text(), " ")
		if l.addresses[part] = strings.TrimSpace(address); part == "Ready." {
			return true
		}
	}
	return false
}

// work runs the loads side by side, and kills the server after this many steps.
func (l *life) work(t *testing.T, loads []crashLoad, steps int64) {
	options := []kgo.Opt{kgo.SeedBrokers(l.addresses["Kafka"]), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MetadataMinAge(10 * time.Millisecond)}
	var errs [3]error
	l.kafka, errs[0] = kgo.NewClient(options...)
	l.transactional, errs[1] = kgo.NewClient(append(options, kgo.TransactionalID("ledger"))...)
	l.ksql, errs[2] = rest.NewClient(l.addresses["ksqlDB"], nil)
	need(t, cmp.Or(errs[:]...))

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var done atomic.Int64
	for _, load := range loads {
		running.Go(func() {
			// Paced, so that a long life is long on any machine.
			for pace := time.Tick(2 * time.Millisecond); done.Add(1) <= steps; <-pace {
				if err := load.step(ctx, l); err != nil {
					select {
					case <-l.killed:
					default:
						t.Errorf("%T: %v", load, err)
					}
					break
				}
			}
			l.kill()
		})
	}
	<-l.killed
	cancel()
	l.kafka.Close()
	l.transactional.Close()
	running.Wait()
}

// end waits for the process, which must have been killed and have logged no error.
func (l *life) end(t *testing.T) {
	for l.lines.Scan() {
		l.said.WriteString(l.lines.Text() + "\n")
	}
	_ = l.server.Wait() // its error is the kill
	if said := l.said.String(); t.Failed() || strings.Contains(said, "level=ERROR") || strings.Contains(said, "brooklet: ") ||
		strings.Contains(said, "panic") || strings.Contains(said, "could not") || strings.Contains(said, "starts again") {
		t.Fatalf("the server said:\n%s", said)
	}
}
