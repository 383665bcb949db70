package sqltest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brooklet-dev/brooklet/storage/retry"
)

// leaveTimeout bounds the deleting of a run's topics, which goes on after the run's own time is up.
const leaveTimeout = 30 * time.Second

// guest keeps a run harmless on a real cluster: it touches no topic that was there, and deletes those it makes.
type guest struct {
	kafka    *cluster
	existing map[string]bool
	made     map[string]bool
	// refusal fails the run even if the test expects its statement to fail.
	refusal error
}

// admit is the engine's AdmitTopic.
func (g *guest) admit(_ context.Context, topic string) error {
	if g.existing[topic] {
		g.refusal = fmt.Errorf("the cluster already has a topic %s, which the test would change: use another name", topic)
		return g.refusal
	}
	g.made[topic] = true
	return nil
}

func (g *guest) list(ctx context.Context) (map[string]bool, error) {
	topics, err := g.kafka.describe(ctx)
	names := map[string]bool{}
	for _, t := range topics {
		names[*t.Topic] = true
	}
	return names, err
}

// leave deletes the run's topics, with those that its engine made on the way, and waits until their names are free.
func (g *guest) leave(ctx context.Context, serviceID string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
	defer cancel()
	err := retry.Kafka(ctx, retryInterval, func() error {
		left, err := g.list(ctx)
		maps.DeleteFunc(left, func(topic string, _ bool) bool { return !g.made[topic] && !strings.Contains(topic, serviceID) })
		if err != nil || len(left) == 0 {
			return err
		}
		deleted, err := kadm.NewClient(g.kafka.client).DeleteTopics(ctx, slices.Collect(maps.Keys(left))...)
		return cmp.Or(err, deleted.Error(), error(kerr.RequestTimedOut)) // which is retriable: look again
	})
	if err != nil {
		return fmt.Errorf("delete the test's topics: %w", err)
	}
	return nil
}
