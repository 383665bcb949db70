package kafka

import (
	"context"
	"slices"
)

// Backlogs returns, for each query by input topic, how many offsets it has yet to process.
func (rt *Runtime) Backlogs(ctx context.Context, queries []*Query) ([]map[string]int64, error) {
	var topics []string
	for _, q := range queries {
		topics = append(topics, q.topics...)
	}
	slices.Sort(topics)
	ends, err := rt.cluster.ends(ctx, slices.Compact(topics))
	if err != nil {
		return nil, err
	}
	rt.mu.Lock()
	defer rt.mu.Unlock()
	backlogs := make([]map[string]int64, len(queries))
	for i, q := range queries {
		backlogs[i] = map[string]int64{}
		for _, topic := range q.topics {
			var behind int64
			for partition, end := range ends[topic] {
				behind += max(end-q.processed.at(topic, int32(partition)), 0)
			}
			backlogs[i][topic] = behind
		}
	}
	return backlogs, nil
}
