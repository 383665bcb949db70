package broker

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// cleanAfter runs the cleaner now, and as if some time had passed.
func (r running) cleanAfter(d time.Duration) {
	r.clean(time.Now())
	r.clean(time.Now().Add(d))
}

func inMemoryAndOnDisk(t *testing.T, test func(t *testing.T, r running)) {
	t.Run("memory", func(t *testing.T) { test(t, start(t, Config{})) })
	t.Run("disk", func(t *testing.T) { test(t, startOnDisk(t)) })
}

const compactHourly = "segment.ms=3600000"

func TestDefaultsKeepEverything(t *testing.T) {
	r := start(t, Config{})
	r.create("plain", 1)
	r.create("table", 1, "cleanup.policy=compact", "retention.ms=1")
	r.create("other", 1, "retention.ms=1")
	for _, topic := range []string{"plain", "table", "other"} {
		r.putAt(time.UnixMilli(1), topic, "k=1")
		r.putAt(time.UnixMilli(2), topic, "k=2")
		r.putAt(time.UnixMilli(3), topic, "k=3")
	}
	r.cleanAfter(24 * time.Hour)
	r.expect("plain", "0:k=1 1:k=2 2:k=3")
	r.expect("table", "0:k=1 1:k=2 2:k=3")
	r.expect("other", "")
}

func TestRetentionSparesFreshRecords(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1, "retention.ms=3600000")
	r.putAt(time.UnixMilli(1), "t", "old")
	r.put("t", "fresh")
	r.putAt(time.UnixMilli(1), "t", "late")
	r.cleanAfter(time.Minute)
	r.expect("t", "0:old 1:fresh 2:late")
	r.cleanAfter(10 * time.Minute)
	r.expect("t", "1:fresh 2:late")
	r.cleanAfter(2 * time.Hour)
	r.put("t", "next")
	r.expect("t", "3:next")
}

func TestRetentionBySize(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1, "retention.bytes=2500")
	for range 10 {
		r.put("t", strings.Repeat("x", 1000))
	}
	r.cleanAfter(0)
	start, _ := r.bounds("t")
	equal(t, "start", start, 7)
}

func TestCleanerRunsByItselfAfterRestart(t *testing.T) {
	r := startOnDisk(t)
	r.create("t", 1, "retention.ms=1")
	r = r.crash()
	r.put("t", "a")
	for start, _ := r.bounds("t"); start == 0; {
		start, _ = r.bounds("t") // it fails the test when patience ends
	}
}

func TestCompactionKeepsTheLatestAndItsReaders(t *testing.T) {
	inMemoryAndOnDisk(t, func(t *testing.T, r running) {
		r.create("t", 1, "cleanup.policy=compact", compactHourly)
		r.create("later", 1, "cleanup.policy=compact")
		for _, topic := range []string{"t", "later"} {
			r.put(topic, "a=1", "b=1", "a=2", "b=2", "c=1")
		}
		r.cleanAfter(2 * time.Hour)
		r.expect("later", "0:a=1 1:b=1 2:a=2 3:b=2 4:c=1")
		equal(t, "a reader from before the compaction", show(r.readFrom("t", 1)), "2:a=2 3:b=2 4:c=1")
		r.put("t", "d=1")
		if r.store != nil {
			r = r.crash()
		}
		equal(t, "a reader from the start", show(r.readFrom("t", 0)), "2:a=2 3:b=2 4:c=1 5:d=1")
	})
}

func TestOnlySurvivorsCountTowardTheLimitOfACompaction(t *testing.T) {
	small := defaultLimits(false)
	small.survivorBytes = 5000
	r := start(t, Config{limits: small})
	r.create("few", 1, "cleanup.policy=compact", compactHourly)
	r.create("many", 1, "cleanup.policy=compact", compactHourly)
	for n := range 20 {
		r.put("few", fmt.Sprint(n%2, "=", strings.Repeat("x", 1000)))
		r.put("many", fmt.Sprint(n, "=", strings.Repeat("x", 1000)))
	}
	r.put("many", "0=again", "last=1")
	r.cleanAfter(2 * time.Hour)
	equal(t, "records of two keys, and the last batch", len(r.readFrom("few", 0)), 3)
	equal(t, "records of too many keys", len(r.readFrom("many", 0)), 22)
	contains(t, r.logged, "topic=many", "use more partitions")
}

func TestCompactionAndTransactions(t *testing.T) {
	inMemoryAndOnDisk(t, func(t *testing.T, r running) {
		r.create("t", 1, "cleanup.policy=compact", compactHourly)
		r.put("t", "a=kept")
		tx := r.begin("tx")
		r.putWith(tx, "t", "a=aborted", "b=aborted")
		r.cleanAfter(2 * time.Hour)
		must(t, tx.EndTransaction(r.within, kgo.TryAbort))
		r.put("t", "c=1", "c=2", "d=1")
		r.cleanAfter(2 * time.Hour)

		must(t, tx.BeginTransaction())
		r.putWith(tx, "t", "e=committed")
		must(t, tx.EndTransaction(r.within, kgo.TryCommit))
		r.expect("t", "0:a=kept 5:c=2 6:d=1 7:e=committed")
	})
}

func TestTombstoneLifeRunsFromItsArrival(t *testing.T) {
	r := start(t, Config{})
	for topic, life := range map[string]int{"day": 86_400_000, "none": 0} {
		r.create(topic, 1, "cleanup.policy=compact", compactHourly, fmt.Sprint("delete.retention.ms=", life))
		r.put(topic, "a=1")
		r.putAt(time.UnixMilli(1), topic, "a=")
		r.put(topic, "b=1")
	}
	r.cleanAfter(2 * time.Hour)
	r.expect("day", "1:a= 2:b=1")
	r.expect("none", "2:b=1")
}

func TestCompactionBringsNothingBack(t *testing.T) {
	r := start(t, Config{})
	r.create("t", 1, "cleanup.policy=compact,delete", compactHourly)
	dial(t, r.addr).produce("t", batchOf(plainHeader(), "a=1", "b=1", "c=1"))
	r.put("t", "d=1")
	must(t, r.deleteBefore("t", 2))
	r.cleanAfter(2 * time.Hour)
	r.expect("t", "2:c=1 3:d=1")
}
