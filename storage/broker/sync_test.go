package broker

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestSyncReachesEveryKindOfWrite(t *testing.T) {
	r := startOnDisk(t)
	synced := func(topic string, want int64) {
		t.Helper()
		must(t, r.Sync())
		found, _ := r.topics.named(topic)
		r.syncing.Lock()
		defer r.syncing.Unlock()
		equal(t, "the synced end of "+topic, found.partitions[0].synced, want)
	}
	r.create("plain", 1)
	r.create("marked", 1)
	for end := range int64(2) {
		r.put("plain", "a")
		synced("plain", end+1)
		r.commit("g", "plain", end)
		synced(offsetsTopic, end+1)
	}
	tx := r.begin("tx")
	r.putWith(tx, "marked", "b")
	synced("marked", 1)
	must(t, tx.EndTransaction(r.within, kgo.TryCommit))
	synced("marked", 2)
	equal(t, "topics that an idle Sync visits", len(r.takeWritten()), 1)
}
