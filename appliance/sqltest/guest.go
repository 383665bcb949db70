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

	"github.com/brooklet-dev/brooklet/joiner"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// leaveTimeout bounds the deleting of a run's topics, which goes on after the run's own time is up.
const leaveTimeout = 30 * time.Second

// guest keeps a run harmless on a real cluster: it touches no topic that was there, and deletes those it makes.
type guest struct {
	kafka    *cluster
	existing map[string]bool
	made     map[string]bool
}

func newGuest(ctx context.Context, kafka *cluster) (*guest, error) {
	g := &guest{kafka: kafka, made: map[string]bool{}}
	var err error
	g.existing, err = g.list(ctx)
	return g, err
}

func (g *guest) list(ctx context.Context) (map[string]bool, error) {
	topics, err := g.kafka.describe(ctx)
	names := map[string]bool{}
	for _, t := range topics {
		names[*t.Topic] = true
	}
	return names, err
}

func (g *guest) claim(topics ...string) (err error) {
	for _, topic := range topics {
		if g.existing[topic] {
			err = fmt.Errorf("the cluster already has a topic %s, which the test would change: use another name", topic)
		} else if topic != "" {
			g.made[topic] = true
		}
	}
	return err
}

// execute runs one statement. Declaring a source writes nothing, so its topic is
// checked afterwards; a query writes at once, so its sink is checked first.
func (g *guest) execute(ctx context.Context, b *bench, statement joiner.Script) ([]joiner.Result, error) {
	// EXPLAIN refuses whatever is not a query, and whatever would be refused anyway.
	explained, _ := b.session.Execute(ctx, joiner.Script{Text: "EXPLAIN " + statement.SQL()})
	for _, result := range explained {
		if explanation, ok := result.Reply.(joiner.Explanation); ok && g.existing[explanation.SinkTopic] {
			return nil, g.claim(explanation.SinkTopic)
		}
	}
	results, err := b.session.Execute(ctx, statement)
	var topics []string
	for _, source := range b.engine.Sources() {
		topics = append(topics, source.Topic)
	}
	for _, query := range b.engine.Queries() {
		topics = append(topics, query.InternalTopics...)
	}
	if err := g.claim(topics...); err != nil {
		return results, err
	}
	return results, err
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
