package sqltest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// retryInterval paces questions to a real cluster whose brokers have yet to learn of a change.
const retryInterval = 10 * time.Millisecond

// cluster asks about topics, and changes their settings.
type cluster struct{ client *kgo.Client }

// allowNullKeys turns off compaction, which CREATE TABLE turns on and under which Kafka refuses a record with no key.
func (c *cluster) allowNullKeys(ctx context.Context, topic string) error {
	policy := []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("delete")}}
	responses, err := kadm.NewClient(c.client).AlterTopicConfigs(ctx, policy, topic)
	for _, response := range responses {
		err = errors.Join(err, response.Err)
	}
	return err
}

// describe returns what the cluster says of the named topics, or with none of all.
func (c *cluster) describe(ctx context.Context, topics ...string) ([]kmsg.MetadataResponseTopic, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	response, err := request.RequestWith(ctx, c.client)
	if err != nil {
		return nil, fmt.Errorf("ask Kafka about its topics: %w", err)
	}
	return response.Topics, nil
}
