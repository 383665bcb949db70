//go:build linux

package broker

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// TestKillNine kills a broker under load and while it recovers. After each kill that follows load,
// the clients go on; what they were told is compared with the directory now and then, and at the end.
func TestKillNine(t *testing.T) {
	testenv.Slow(t)
	seed, kills := setting(t, "BROOKLET_SEED", 1), setting(t, "BROOKLET_KILLS", 20)
	t.Log("seed", seed)
	random, path := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
	dir := dirVariable + "=" + path
	p := spawn(t, testenv.FreeAddrs(t, 1)[0], dir)
	addr := p.ready()
	l := &load{addr: addr, t: t, progress: make(chan struct{})}
	l.prepare(connect(t, addr))

	repairs := make(map[string]int)
	kill := func() {
		p.kill()
		for _, repair := range []string{"aborted a transaction", "put back the records", "set aside"} {
			repairs[repair] += min(1, strings.Count(p.logged.String(), repair))
		}
		kills--
	}
	for kills > 0 && !t.Failed() {
		stop := l.start()
		for range 5 {
			l.await(1 + random.IntN(200))
			// These change in the middle of a compaction, a commit, a deletion of records or an append.
			watch(path, pick(random, "kafka/preserved", "kafka/journal.log", "kafka/pids.log", "kafka/partitions/debit-0/0.dat", "kafka/partitions/log-0/0.dat"))()
			kill()
			if random.IntN(3) == 0 {
				// Recovery writes these, from first to last.
				recovering := watch(path, pick(random, "brooklet.json", "brooklet.json", "kafka/partitions/log-0/snapshot.json", "kafka/seq_windows.json"))
				p = spawn(t, addr, dir)
				recovering()
				kill()
			}
			p = spawn(t, addr, dir)
			p.ready()
		}
		stop()
		l.verify(connect(t, addr))
	}
	t.Logf("starts with repairs: %v; acknowledged: %d records, %d transactions, %d updates", repairs, l.records, len(l.committed), l.updates)
}

// watch returns a function that waits until a file appears, goes or is written. That only aims
// a kill, so it gives up after a second: a segment that has filled up never changes again.
func watch(dir, name string) (wait func()) {
	state := func() string {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return ""
		}
		return fmt.Sprint(info.Size(), info.ModTime())
	}
	before := state()
	return func() {
		for deadline := time.Now().Add(time.Second); state() == before && time.Now().Before(deadline); {
			runtime.Gosched()
		}
	}
}

// load is a set of clients, and what the broker has told them. Each field has one writer.
type load struct {
	t        *testing.T
	addr     string
	progress chan struct{}

	records   int          // "log" holds 0 to records-1, from idempotent retries
	updates   int          // "table" got key n%tableKeys = n, for each n below this
	trimmed   int64        // the end of "trimmed"
	deletedTo int64        // its start
	offset    int64        // committed by group "plain"
	attempts  int          // transactions begun
	committed map[int]bool // those whose commit was acknowledged
	tried     map[int]bool // those whose commit was sent
}

const tableKeys = 20

func (l *load) prepare(c *cluster) {
	l.committed, l.tried = make(map[int]bool), make(map[int]bool)
	for _, topic := range []string{"log", "trimmed", "debit"} {
		c.create(topic, 1)
	}
	for _, topic := range []string{"table", "credit"} {
		c.create(topic, 1, "cleanup.policy=compact", "max.compaction.lag.ms=1")
	}
	must(l.t, l.appendRecords(c))
}

func (l *load) await(steps int) {
	for range steps {
		select {
		case <-l.progress:
		case <-time.After(patience):
			l.t.Fatal("the clients make no progress")
		}
	}
}

func (l *load) start() (stop func()) {
	// The default would give up on a request that meets several kills.
	c := connect(l.t, l.addr, kgo.RequestRetries(1e6), kgo.RetryTimeout(0), kgo.AlwaysRetryEOF())
	c.within = l.t.Context()
	var stopped atomic.Bool
	var wg sync.WaitGroup
	var tx *kgo.Client
	for _, step := range []func(*cluster) error{l.appendRecords, l.updateTable, l.trim, l.commitOffset, func(c *cluster) error { tx = l.transfer(c, tx); return nil }} {
		wg.Go(func() {
			for !stopped.Load() {
				if err := step(c); err != nil {
					l.t.Error(err)
					return
				}
				select {
				case l.progress <- struct{}{}:
				default:
				}
			}
		})
	}
	return func() { stopped.Store(true); wg.Wait(); c.client.Close() }
}

func (l *load) appendRecords(c *cluster) error {
	var records []*kgo.Record
	for range 10 {
		records = append(records, record("log", strconv.Itoa(l.records)))
		l.records++
	}
	return c.client.ProduceSync(c.within, records...).FirstErr()
}

func (l *load) updateTable(c *cluster) error {
	l.updates++
	return c.client.ProduceSync(c.within, record("table", fmt.Sprint((l.updates-1)%tableKeys, "=", l.updates-1))).FirstErr()
}

// trim keeps emptying a partition, whose offsets must still follow each other.
func (l *load) trim(c *cluster) error {
	r, err := c.client.ProduceSync(c.within, record("trimmed", "x")).First()
	if err != nil || r.Offset != l.trimmed {
		return fmt.Errorf("the record after offset %d got offset %d: %v", l.trimmed-1, r.Offset, err)
	}
	l.trimmed++
	if deleted, err := c.admin.DeleteRecords(c.within, offsetAt("trimmed", l.trimmed)); err == nil && deleted.Error() == nil {
		l.deletedTo = l.trimmed
	}
	return nil
}

func (l *load) commitOffset(c *cluster) error {
	if c.admin.CommitAllOffsets(c.within, "plain", offsetAt("log", l.offset+1)) == nil {
		l.offset++
	}
	return nil
}

// transfer writes one number to two topics and as a group's offset, and aborts every fourth.
// It returns the client for the next, or nil after a failure, as an application would start anew.
func (l *load) transfer(c *cluster, tx *kgo.Client) *kgo.Client {
	if tx == nil {
		tx = c.newClient(kgo.TransactionalID("transfer"))
	}
	l.attempts++
	n, commit := l.attempts, l.attempts%4 != 0
	text := fmt.Sprint(n, "=x")
	err := tx.BeginTransaction()
	if err == nil {
		err = tx.ProduceSync(c.within, record("debit", text), record("credit", text)).FirstErr()
	}
	if err == nil {
		err = c.tryStage(tx, "transfer", "transfer", "log", int64(n))
	}
	if err == nil {
		l.tried[n] = commit
		err = tx.EndTransaction(c.within, kgo.TransactionEndTry(commit))
	}
	if err != nil {
		tx.Close()
		return nil
	}
	if commit {
		l.committed[n] = true
	}
	return tx
}

func (l *load) verify(c *cluster) {
	t := l.t
	defer c.client.Close()
	log := c.readFrom("log", 0)
	equal(t, "records in the log", len(log), l.records)
	for i, r := range log {
		if string(r.Value) != strconv.Itoa(i) || r.Offset != int64(i) {
			t.Fatalf("record %d is %s at offset %d", i, r.Value, r.Offset)
		}
	}

	table := make(map[string]string)
	for _, r := range c.readFrom("table", 0) {
		table[string(r.Key)] = string(r.Value)
	}
	for n := max(0, l.updates-tableKeys); n < l.updates; n++ {
		equal(t, fmt.Sprint("table row ", n%tableKeys), table[strconv.Itoa(n%tableKeys)], strconv.Itoa(n))
	}

	if start, end := c.bounds("trimmed"); start < l.deletedTo || end != l.trimmed {
		t.Errorf("the trimmed partition has offsets %d to %d, want %d to %d", start, end, l.deletedTo, l.trimmed)
	}
	if got := c.committed("plain", "log"); got < l.offset {
		t.Errorf("the group is at %d, but %d was acknowledged", got, l.offset)
	}
	l.verifyTransfers(c)
}

func (l *load) verifyTransfers(c *cluster) {
	// A new producer ends whatever the last one left open.
	fence := c.newClient(kgo.TransactionalID("transfer"))
	defer fence.Close()
	_, _, err := fence.ProducerID(c.within)
	must(l.t, err)

	count := func(topic string) map[int]int {
		counts := make(map[int]int)
		for _, r := range c.readFrom(topic, 0) {
			n, _ := strconv.Atoi(string(r.Key))
			counts[n]++
		}
		return counts
	}
	debits, credits, last := count("debit"), count("credit"), -1
	for n := 1; n <= l.attempts; n++ {
		if debits[n] != credits[n] || debits[n] > 1 || l.committed[n] && debits[n] == 0 || !l.tried[n] && debits[n] > 0 {
			l.t.Errorf("transaction %d (commit sent %v, acknowledged %v) has %d debits and %d credits", n, l.tried[n], l.committed[n], debits[n], credits[n])
		}
		if debits[n] > 0 {
			last = n
		}
	}
	equal(l.t, "offset of the last committed transaction", c.committed("transfer", "log"), int64(last))
}
