package mirror_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.etcd.io/bbolt"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/registry/format"
	"github.com/brooklet-dev/brooklet/registry/format/avro"
	"github.com/brooklet-dev/brooklet/registry/mirror"
	"github.com/brooklet-dev/brooklet/storage/broker"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestEachChangeStandsOnceAcrossRestarts(t *testing.T) {
	b := must(broker.Start(broker.Config{}))
	defer b.Close()
	db := must(bbolt.Open(filepath.Join(t.TempDir(), "db"), 0o600, nil))
	defer db.Close()
	admin := must(kadm.NewOptClient(b.ClientOptions()...))
	defer admin.Close()

	subjects := 0
	register := func(r *registry.Registry, note string) {
		text := fmt.Sprintf(`{"type":"int","note":"%s"}`, note)
		if _, _, err := r.Register(fmt.Sprint("s", subjects), registry.Request{Schema: registry.Schema{Text: text}}); err != nil {
			t.Fatal(err)
		}
		subjects++
	}
	// run is one life of a process. It leaves one change that was not copied.
	run := func(during func(*registry.Registry)) {
		r := must(registry.Open(registry.Options{DB: db, Languages: []format.Language{avro.Language{}}}))
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			mirror.Run(ctx, r, slog.New(slog.DiscardHandler), b.ClientOptions()...)
		}()
		during(r)
		stop()
		<-stopped
		register(r, "")
	}
	run(func(r *registry.Registry) {
		register(r, strings.Repeat("x", registry.MaxRecordBytes-300))
		expectSubjects(t, b, subjects)
	})
	run(func(r *registry.Registry) {
		register(r, "")
		expectSubjects(t, b, subjects)
		must(admin.DeleteTopic(t.Context(), mirror.Topic))
		register(r, "")
		expectSubjects(t, b, subjects)
	})

	config := must(admin.DescribeTopicConfigs(t.Context(), mirror.Topic))[0]
	for _, setting := range config.Configs {
		if setting.Key == "cleanup.policy" && setting.MaybeValue() != "compact" {
			t.Errorf("cleanup.policy is %s", setting.MaybeValue())
		}
	}
}

// expectSubjects waits until the topic has count records: one for each subject, in order.
func expectSubjects(t *testing.T, b *broker.Broker, count int) {
	t.Helper()
	client := must(kgo.NewClient(append(b.ClientOptions(), kgo.ConsumeTopics(mirror.Topic))...))
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for next := 0; next < count; {
		for _, record := range client.PollFetches(ctx).Records() {
			if !strings.Contains(string(record.Key), fmt.Sprintf(`"subject":"s%d"`, next)) {
				t.Fatalf("record %d has the key %s", next, record.Key)
			}
			next++
		}
		if ctx.Err() != nil {
			t.Fatalf("only %d records of %d came", next, count)
		}
	}
}
