//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/storage/testenv"
)

// TestRegistryFailover sends 1,000 registrations, hundreds at once, to two instances. On the way the leader is paused
// until the other has taken over, and later the leader is killed. With -v it prints how long writes stopped.
func TestRegistryFailover(t *testing.T) {
	const count = 1000
	kafka, topic := testenv.Kafka(t), "schemas-"+rand.Text()
	t.Parallel()
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		kadm.NewClient(client).DeleteTopics(context.Background(), topic)
		client.Close()
	})
	env := []string{"BROOKLET_BROKERS=" + kafka, "BROOKLET_REGISTRY_TOPIC=" + topic}
	pair := []*instance{startInstance(t, env...), startInstance(t, env...)}

	type ack struct{ n, id int }
	acks := make(chan ack, count)
	schema := func(n int) string { return fmt.Sprintf(`"{\"type\":\"record\",\"name\":\"R%d\",\"fields\":[]}"`, n) }
	register := func(n int) {
		for attempt := n; t.Context().Err() == nil; attempt++ {
			var entry struct{ ID int }
			status, reply, _ := call("POST", fmt.Sprintf("%s/subjects/s%d/versions", pair[attempt%2].registry, n), `{"schema":`+schema(n)+`}`)
			if status == 200 && json.Unmarshal([]byte(reply), &entry) == nil {
				acks <- ack{n, entry.ID}
				return
			}
		}
	}
	sent := 0
	send := func(more int) {
		for range more {
			go register(sent)
			sent++
		}
	}

	holders := map[int]int{} // the registration that each id went to
	var silence time.Duration
	collect := func(until int) {
		for silence = 0; len(holders) < until; {
			waiting := time.Now()
			a := <-acks
			silence = max(silence, time.Since(waiting))
			if holder, taken := holders[a.id]; taken {
				t.Fatalf("the id %d went to both s%d and s%d", a.id, holder, a.n)
			}
			holders[a.id] = a.n
		}
	}
	// strike signals the leader, and returns once the other instance has taken over.
	strike := func(signal syscall.Signal) *instance {
		for k := 0; ; k++ {
			if _, metrics, _ := call("GET", pair[k%2].registry+"/metrics", ""); strings.Contains(metrics, "brooklet_registry_leader 1") {
				pair[k%2].Process.Signal(signal)
				acknowledged := len(holders) + len(acks)
				send(300) // however many are done by now, the other instance has these to answer
				collect(acknowledged + 100)
				t.Logf("the leader was %s: no write was acknowledged for %s", signal, silence.Round(100*time.Millisecond))
				return pair[k%2]
			}
		}
	}
	send(400)
	collect(100)
	strike(syscall.SIGSTOP).Process.Signal(syscall.SIGCONT)
	collect(len(holders) + 100)
	killed := strike(syscall.SIGKILL)
	collect(count)

	for _, i := range append(pair, startInstance(t, env...)) {
		if i == killed {
			continue
		}
		for id, n := range holders {
			if _, reply, _ := call("GET", fmt.Sprintf("%s/subjects/s%d/versions/latest", i.registry, n), ""); !strings.Contains(reply, fmt.Sprintf(`"version":1,"id":%d,`, id)) ||
				!strings.Contains(reply, schema(n)) {
				t.Fatalf("s%d was acknowledged with the id %d, and is now %s", n, id, reply)
			}
		}
	}
}
