package batch

import (
	"context"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Limit is the size of the largest batch that may be written to a topic. A producer must know
// it, since kgo does not split a batch that the broker refuses.
type Limit int32

const (
	// DefaultLimit is kgo's, which every broker with default settings takes.
	DefaultLimit Limit = 1_000_012

	leastLimit Limit = 512 // kgo takes no less
	mostLimit  Limit = 32 << 20
)

// LimitOf returns a topic's max.message.bytes, or DefaultLimit if the broker does not tell.
func LimitOf(ctx context.Context, admin *kadm.Client, topic string) Limit {
	described, _ := admin.DescribeTopicConfigs(ctx, topic) // a user may be allowed to write, but not to ask
	resource, _ := described.On(topic, nil)
	for _, config := range resource.Configs {
		if config.Key != "max.message.bytes" {
			continue
		}
		if bytes, err := strconv.ParseInt(config.MaybeValue(), 10, 32); err == nil {
			return min(max(Limit(bytes), leastLimit), mostLimit)
		}
	}
	return DefaultLimit
}

// Check refuses a record that would not fit in a batch of its own. size is that of its key and value.
func (l Limit) Check(size int, headers []kgo.RecordHeader) error {
	const framing, headerFraming = 100, 10 // at most
	for _, header := range headers {
		size += headerFraming + len(header.Key) + len(header.Value)
	}
	if size+framing > int(l) {
		return l.refuse(size)
	}
	return nil
}

func (l Limit) refuse(size int) error {
	if l == mostLimit {
		return fmt.Errorf("the record has %d bytes, and brooklet writes none of %d MiB or more", size, l>>20)
	}
	return fmt.Errorf("the record has %d bytes, too many for the topic: raise its max.message.bytes from %d", size, l)
}
