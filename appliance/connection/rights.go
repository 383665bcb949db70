package connection

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// coordinatorTimeout allows a new cluster to create and load the topic of its transactions.
const coordinatorTimeout = 15 * time.Second

// Needs are the names of what a part of brooklet will use. An empty one is not checked.
type Needs struct {
	// NewTopic is one that must be possible to create. It is not created.
	NewTopic string
	// Group is one that must be possible to join. It is not joined.
	Group string
	// TransactionalID is given a producer id, so nothing may be using it.
	TransactionalID string
	// Transactions checks the cluster's side of them alone, where no id is free to try.
	Transactions bool
}

// Allows returns an error that names the ACL or the broker setting that stands in the way of the needs.
func (k Kafka) Allows(ctx context.Context, needs Needs) error {
	ctx, cancel := context.WithTimeout(ctx, coordinatorTimeout)
	defer cancel()
	client, err := kgo.NewClient(append(k.Options(), kgo.RequestRetries(1000))...)
	if err != nil {
		return err
	}
	defer client.Close()
	admin := kadm.NewClient(client)

	if needs.NewTopic != "" {
		created, err := admin.ValidateCreateTopics(ctx, 1, -1, nil, needs.NewTopic)
		if err != nil {
			return fmt.Errorf("ask whether topics can be created: %w", err)
		}
		if denied(created.Error()) {
			return k.missingACL("Create", "topic", needs.NewTopic)
		}
	}
	if needs.Transactions || needs.TransactionalID != "" {
		if err := tooFewBrokers(ctx, admin, "__transaction_state", "transaction.state.log.replication.factor"); err != nil {
			return fmt.Errorf("the cluster cannot do transactions: %w", err)
		}
	}
	if needs.TransactionalID != "" {
		request := kmsg.NewPtrInitProducerIDRequest()
		request.TransactionalID, request.TransactionTimeoutMillis = &needs.TransactionalID, 10_000
		response, err := request.RequestWith(ctx, client)
		if err == nil {
			err = kerr.ErrorForCode(response.ErrorCode)
		}
		if denied(err) {
			return k.missingACL("Write", "transactional-id", needs.TransactionalID)
		}
		if err != nil && !errors.Is(err, kerr.ConcurrentTransactions) {
			return fmt.Errorf("the cluster cannot do transactions: %w\n  hint: it needs as many brokers as its transaction.state.log.replication.factor and transaction.state.log.min.isr", err)
		}
	}
	if needs.Group != "" {
		if err := tooFewBrokers(ctx, admin, "__consumer_offsets", "offsets.topic.replication.factor"); err != nil {
			return fmt.Errorf("the cluster cannot run groups: %w", err)
		}
		// A stranger's heartbeat needs the same right as joining, and changes nothing.
		request := kmsg.NewPtrHeartbeatRequest()
		request.Group, request.MemberID = needs.Group, "check"
		response, err := request.RequestWith(ctx, client)
		if denied(err) || err == nil && response.ErrorCode == kerr.GroupAuthorizationFailed.Code {
			return k.missingACL("Read", "group", needs.Group)
		}
		if err != nil {
			return fmt.Errorf("the cluster cannot run groups: %w\n  hint: it needs as many brokers as its offsets.topic.replication.factor", err)
		}
	}
	return nil
}

func denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) ||
		errors.Is(err, kerr.TransactionalIDAuthorizationFailed) || errors.Is(err, kerr.ClusterAuthorizationFailed)
}

func (k Kafka) missingACL(operation, resource, name string) error {
	who := "this client"
	if k.user != "" {
		who = "the user " + k.user
	}
	return fmt.Errorf("an ACL is missing: %s may not %s the %s %s\n  hint: docs/real-clusters.md lists the ACLs that brooklet needs", who, operation, resource, name)
}

// tooFewBrokers finds at once what would otherwise show only as a coordinator that never comes.
// It finds nothing where the client may not read the broker's settings.
func tooFewBrokers(ctx context.Context, admin *kadm.Client, topic, setting string) error {
	metadata, err := admin.Metadata(ctx, topic)
	if err != nil || len(metadata.Brokers) == 0 || !errors.Is(metadata.Topics[topic].Err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	brokers, _ := admin.DescribeBrokerConfigs(ctx, metadata.Brokers[0].NodeID)
	for _, broker := range brokers {
		for _, config := range broker.Configs {
			if replicas, _ := strconv.Atoi(config.MaybeValue()); config.Key == setting && replicas > len(metadata.Brokers) {
				return fmt.Errorf("its %s is %d, and the number of its brokers is %d\n  hint: start more brokers, or lower that setting and the min.isr beside it",
					setting, replicas, len(metadata.Brokers))
			}
		}
	}
	return nil
}
