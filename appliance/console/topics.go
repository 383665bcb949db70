package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/brooklet-dev/brooklet/joiner"
)

// maxNewPartitions keeps a slip in the form from making a topic that swamps the broker.
const maxNewPartitions = 1000

func (c *console) topicRoutes() {
	c.route("GET /api/topics", c.listTopics)
	c.route("POST /api/topics", c.createTopic)
	c.route("GET /api/topics/{topic}", c.describeTopic)
	c.route("GET /api/topics/{topic}/records", c.pageOfRecords)
	c.route("GET /api/topics/{topic}/encodings", c.suggestEncodings)
	c.route("POST /api/topics/{topic}/records", c.produce)
	c.route("GET /api/groups", c.listGroups)
}

// span is the offsets of one partition from Start up to, but without, End.
type span struct {
	Partition int32 `json:"partition"`
	Start     int64 `json:"start"`
	End       int64 `json:"end"`
}

// spans returns what committed readers can see of these topics, by partition. It leaves out a partition that has no leader.
func (c *console) spans(ctx context.Context, topics ...string) (map[string][]span, error) {
	admin, err := c.admin()
	if err != nil || len(topics) == 0 {
		return nil, err
	}
	starts, err := admin.ListStartOffsets(ctx, topics...)
	if err != nil && len(starts) == 0 {
		return nil, fmt.Errorf("ask Kafka where topics start: %w", err)
	}
	ends, err := admin.ListCommittedOffsets(ctx, topics...)
	if err != nil && len(ends) == 0 {
		return nil, fmt.Errorf("ask Kafka where topics end: %w", err)
	}
	spans := map[string][]span{}
	ends.Each(func(end kadm.ListedOffset) {
		if start, ok := starts.Lookup(end.Topic, end.Partition); ok && start.Err == nil && end.Err == nil {
			spans[end.Topic] = append(spans[end.Topic], span{end.Partition, start.Offset, max(start.Offset, end.Offset)})
		}
	})
	for _, partitions := range spans {
		slices.SortFunc(partitions, func(a, b span) int { return cmp.Compare(a.Partition, b.Partition) })
	}
	return spans, nil
}

func (c *console) spansOf(ctx context.Context, topic string) ([]span, error) {
	spans, err := c.spans(ctx, topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) || err == nil && spans[topic] == nil {
		return nil, refuse(http.StatusNotFound, "there is no topic %q that can be read; names are case-sensitive", topic)
	}
	return spans[topic], err
}

// size counts offsets, which is more than the records of a compacted or transactional topic.
func size(spans []span) (records int64) {
	for _, s := range spans {
		records += s.End - s.Start
	}
	return records
}

// sourcesOn returns the streams and tables that are declared over a topic.
func (c *console) sourcesOn(topic string) []joiner.Source {
	engine := c.appliance.Engine()
	if engine == nil {
		return nil
	}
	return slices.DeleteFunc(engine.Sources(), func(s joiner.Source) bool { return s.Topic != topic })
}

func (c *console) listTopics(r *http.Request) (any, error) {
	admin, err := c.admin()
	if err != nil {
		return nil, err
	}
	details, err := admin.ListTopicsWithInternal(r.Context())
	if err != nil {
		return nil, fmt.Errorf("ask Kafka for its topics: %w", err)
	}
	spans, err := c.spans(r.Context(), details.Names()...)
	topics := []object{}
	for _, topic := range details.Sorted() {
		topics = append(topics, object{
			"name": topic.Topic, "partitions": len(topic.Partitions), "records": size(spans[topic.Topic]),
			"internal": topic.IsInternal || strings.HasPrefix(topic.Topic, "_"),
		})
	}
	return topics, err
}

func (c *console) describeTopic(r *http.Request) (any, error) {
	spans, err := c.spansOf(r.Context(), r.PathValue("topic"))
	sources := []object{}
	for _, source := range c.sourcesOn(r.PathValue("topic")) {
		sources = append(sources, object{"name": source.Name, "table": source.Table})
	}
	return object{"partitions": spans, "sources": sources}, err
}

func (c *console) createTopic(r *http.Request) (any, error) {
	var form struct {
		Name       string
		Partitions int32
	}
	if err := readJSON(r, &form); err != nil {
		return nil, err
	}
	if form.Partitions < 1 || form.Partitions > maxNewPartitions {
		return nil, refuse(http.StatusBadRequest, "give the topic 1 to %d partitions", maxNewPartitions)
	}
	admin, err := c.admin()
	if err != nil {
		return nil, err
	}
	if reply, err := admin.CreateTopic(r.Context(), form.Partitions, -1, nil, form.Name); err != nil {
		return nil, refuse(http.StatusBadRequest, "Kafka did not create %q: %s", form.Name, cmp.Or(reply.ErrMessage, err.Error()))
	}
	return object{}, nil
}

func (c *console) listGroups(r *http.Request) (any, error) {
	admin, err := c.admin()
	if err != nil {
		return nil, err
	}
	lags, err := admin.Lag(r.Context())
	if err != nil {
		return nil, fmt.Errorf("ask Kafka for its groups: %w", err)
	}
	groups := []object{}
	for _, group := range lags.Sorted() {
		partitions := []object{}
		for _, lag := range group.Lag.Sorted() {
			client := ""
			if lag.Member != nil {
				client = lag.Member.ClientID
			}
			partitions = append(partitions, object{
				"topic": lag.Topic, "partition": lag.Partition, "committed": lag.Commit.At, "end": lag.End.Offset, "lag": lag.Lag, "client": client,
			})
		}
		groups = append(groups, object{"name": group.Group, "state": group.State, "members": len(group.Members), "partitions": partitions})
	}
	return groups, nil
}
