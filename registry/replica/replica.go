// Package replica runs a registry on a real Kafka cluster, as one of any number.
//
// The topic is the truth: every instance folds its records, in Confluent's format, into the
// same state. The instances elect a leader in a Kafka group, and send it their changes. The
// election only picks who should write. What makes the writer the only one is a transactional
// id that they all share: a new leader takes it, whereupon Kafka refuses the old one, and it
// reads the topic to its end before it checks or writes anything.
//
// On a topic that another registry made or writes to, an instance is a guest: it reads, and
// neither writes nor joins a group, unless it is given that registry's group by name.
package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// DefaultTopic is the name that Confluent's registry uses.
const DefaultTopic = "_schemas"

const (
	// startTimeout bounds each of Open and Join, like Confluent's kafkastore.init.timeout.ms.
	startTimeout = time.Minute
	syncTimeout  = 3 * time.Second
	retryPause   = 250 * time.Millisecond
)

// Settings are the choices that an operator has. The zero value is safe on any cluster.
type Settings struct {
	// Topic holds the schemas. The default is DefaultTopic.
	Topic string
	// Replicas is the replication factor of a new topic: at most the number of brokers, and by default 3.
	Replicas int
	// Group is where the leader is elected. The default is brooklet's own for the topic.
	// Naming one allows writes to a topic that another registry made.
	Group string
	// Ineligible keeps this instance from leading, as leader.eligibility=false does.
	Ineligible bool
	// Sticky lets a leader stay when others join, as leader.election.sticky=true does.
	Sticky bool
}

// Config describes an instance.
type Config struct {
	Settings
	// ClientOptions connect a kgo client to the cluster.
	ClientOptions []kgo.Opt
	// Registry configures the registry. Its DB, if set, keeps a copy of the topic that shortens the next start.
	Registry registry.Options
	// Transport carries requests to the leader. The default is plain HTTP, or TLS with the system's authorities.
	Transport http.RoundTripper
	// User and Password go to the leader with the changes that this process makes by itself.
	User, Password string
	// Logger hears who leads.
	Logger *slog.Logger
}

// Replica is a running instance. It is safe for concurrent use.
type Replica struct {
	config   Config
	registry *registry.Registry
	client   *kgo.Client
	topic    *topic
	standing watch.Value[standing]

	ctx        context.Context // ends at Close, which then waits for background
	cancel     context.CancelFunc
	background sync.WaitGroup
}

// standing is where an instance stands in its group. The zero value is an election under way.
type standing struct {
	leader  string // its URL
	elected bool   // this instance is the leader
	// term is set once the leader has fenced the last one and caught up.
	term *term
	// refusal says why no leader is to be expected soon.
	refusal *registry.Error
	// fault is the refusal's cause, where that is a setting that someone must mend.
	fault error
}

// Open creates the topic if it is missing, and reads it to its end. The registry then answers reads.
func Open(config Config) (*Replica, error) {
	config.Topic = cmp.Or(config.Topic, DefaultTopic)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler)).With("topic", config.Topic)
	if config.Transport == nil {
		config.Transport = &http.Transport{}
	}
	r := &Replica{config: config}
	var err error
	if r.client, err = kgo.NewClient(config.ClientOptions...); err != nil {
		return nil, err
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	if err := r.open(); err != nil {
		r.Close()
		return nil, fmt.Errorf("open the registry's topic %s: %w", config.Topic, explainDenial(err, "Describe, DescribeConfigs and Read on that topic, and Create while it is missing"))
	}
	return r, nil
}

func (r *Replica) open() (err error) {
	ctx, cancel := context.WithTimeout(r.ctx, startTimeout)
	defer cancel()
	if r.topic, err = openTopic(ctx, r.client, r.config); err != nil {
		return err
	}
	options := r.config.Registry
	options.Shared = sharedLog{r}
	if r.registry, err = registry.Open(options); err != nil {
		return err
	}
	r.background.Go(func() { r.topic.follow(r.ctx) })
	// Apart from the reader, since a change that waits for its own record holds up CatchUp.
	r.background.Go(func() {
		for r.ctx.Err() == nil {
			if _, err := r.topic.read.Await(r.ctx, func(p progress) bool { return len(p.arrived) > 0 }); err == nil {
				r.registry.CatchUp()
			}
		}
	})
	return retry.Kafka(ctx, retryPause, func() error { return r.readToEnd(ctx) })
}

// Join enters the election, with the URL at which the other instances reach this one. It returns
// once a leader is known or none can be. A guest joins nothing.
func (r *Replica) Join(url string) error {
	self, err := r.identity(url)
	if err != nil {
		return err
	}
	r.background.Go(func() { r.takePart(self) })
	ctx, cancel := context.WithTimeout(r.ctx, startTimeout)
	defer cancel()
	now, err := r.standing.Await(ctx, func(s standing) bool { return s.term != nil || s.refusal != nil || s.leader != "" && !s.elected })
	if err != nil {
		return fmt.Errorf("the registry's group %s found no leader within %s: see the warnings in the log", r.Group(), startTimeout)
	}
	return now.fault
}

// takePart stays in the election until the instance closes or turns out to be a guest.
func (r *Replica) takePart(self identity) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	if !r.Guest() {
		r.background.Go(func() {
			_, _ = r.topic.read.Await(ctx, r.isGuest) // either way, the election is over
			cancel()
		})
		(&member{Replica: r, self: self}).run(ctx)
	}
	if r.ctx.Err() != nil {
		return
	}
	refusal := &registry.Error{Code: registry.NotPermitted, Message: fmt.Sprintf(
		"The topic %s is another registry's, so this one only reads it. To change schemas, use that registry (--registry-url), "+
			"join its group (--registry-group, by default schema-registry), or keep schemas of your own (--registry-topic).", r.config.Topic)}
	r.config.Logger.Warn("the registry is a read-only guest", "reason", refusal.Message)
	r.standing.Set(standing{refusal: refusal})
}

// ownName is the transactional id of the topic's writer, and the default group.
func (r *Replica) ownName() string { return "_brooklet-registry-" + r.config.Topic }

// Group returns the name of the election's group.
func (r *Replica) Group() string { return cmp.Or(r.config.Group, r.ownName()) }

// Guest reports whether the topic is another registry's, and so only read.
func (r *Replica) Guest() bool {
	now := r.topic.read.Get()
	return r.isGuest(now)
}

func (r *Replica) isGuest(p progress) bool { return p.foreign && r.config.Group == "" }

// Registry returns this instance's view. Changes made on it directly succeed only on the leader.
func (r *Replica) Registry() *registry.Registry { return r.registry }

// Leader returns the leader's URL, or "" if none is known, and whether this instance can write now.
func (r *Replica) Leader() (url string, leading bool) {
	now := r.standing.Get()
	return now.leader, now.term != nil
}

// Err returns why the instance no longer follows its topic, or nil. While Kafka is merely away, it is nil.
func (r *Replica) Err() error {
	now := r.topic.read.Get()
	return now.failure
}

// Sync returns once this instance has every change that was acknowledged before the call.
func (r *Replica) Sync(ctx context.Context) error {
	if _, leading := r.Leader(); leading {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := r.readToEnd(ctx); err != nil {
		return fmt.Errorf("read the topic %s to its end: %w", r.config.Topic, err)
	}
	return nil
}

func (r *Replica) readToEnd(ctx context.Context) error {
	end, err := r.topic.end(ctx)
	if err == nil {
		err = r.topic.reach(ctx, end)
	}
	if err == nil {
		r.registry.CatchUp()
	}
	return err
}

// Close leaves the group, so that the others elect a leader at once.
func (r *Replica) Close() {
	r.cancel()
	r.background.Wait()
	r.client.Close()
	(&http.Client{Transport: r.config.Transport}).CloseIdleConnections()
}

func denied(err error) bool {
	return errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.GroupAuthorizationFailed) || errors.Is(err, kerr.TransactionalIDAuthorizationFailed)
}

func explainDenial(err error, needed string) error {
	if denied(err) {
		return fmt.Errorf("%w\n  hint: an ACL is missing: the registry needs %s", err, needed)
	}
	return err
}
