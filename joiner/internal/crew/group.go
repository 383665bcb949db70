// Package crew lets the instances of one service share its queries. A Kafka consumer group
// decides who is alive, and tells each what the others run; from that roster, every instance
// works out the same placement. So a new query needs no rebalance, and a rebalance stops only
// the queries that move.
//
// Two instances may disagree for a moment. That is safe, since a query's transactions fence
// whoever ran it before.
package crew

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Config describes an instance's place in a group.
type Config struct {
	ClientOptions []kgo.Opt
	// Group is the consumer group. Its members subscribe to Topic, but are given none of it.
	Group, Topic string
	// Name tells people which instance this is.
	Name           string
	SessionTimeout time.Duration
	// OnChange is called when there is a new roster, and OnError when there cannot be one. Neither may block.
	OnChange func()
	OnError  func(error)
}

// Group is an instance's membership. It is safe for concurrent use.
type Group struct {
	config Config

	mu       sync.Mutex
	client   *kgo.Client
	self     Member
	memberID string // Kafka's name for self, in the roster's generation
	roster   Roster
	failure  error
}

// Join starts to join the group, and keeps trying until Leave.
func Join(config Config) (g *Group, err error) {
	g = &Group{config: config, self: Member{ID: rand.Text(), Name: config.Name}}
	g.mu.Lock() // the client calls back at once
	defer g.mu.Unlock()
	g.client, err = kgo.NewClient(slices.Concat(config.ClientOptions, []kgo.Opt{
		kgo.ConsumerGroup(config.Group), kgo.ConsumeTopics(config.Topic), kgo.Balancers(protocol{g}), kgo.WithHooks(protocol{g}),
		kgo.DisableAutoCommit(), kgo.DisableClientMetrics(), kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.SessionTimeout(config.SessionTimeout), kgo.RebalanceTimeout(config.SessionTimeout),
		kgo.HeartbeatInterval(min(config.SessionTimeout/4, 500*time.Millisecond)),
	})...)
	return g, err
}

// leaveTimeout bounds a goodbye, without which the others wait for the session to time out.
const leaveTimeout = 2 * time.Second

// Leave hands this instance's queries to the others.
func (g *Group) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = g.client.LeaveGroupContext(ctx)
	g.client.Close()
}

// ID returns this instance's Member.ID.
func (g *Group) ID() string { return g.self.ID }

// Roster returns the last roster. Before the first it returns nil, with what has gone wrong, if anything.
func (g *Group) Roster() (Roster, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.roster == nil {
		return nil, g.failure
	}
	return g.roster, nil
}

// Claim says which queries this instance has been given, so that later placements leave them here.
func (g *Group) Claim(queries []string) {
	g.mu.Lock()
	g.self.Queries = queries
	outdated := slices.ContainsFunc(g.roster, func(m Member) bool { return m.ID == g.self.ID && !slices.Equal(m.Queries, queries) })
	g.mu.Unlock()
	if outdated {
		g.client.ForceRebalance()
	}
}

// Confirm returns the roster if Kafka says that it still holds. An instance that was frozen has an old one.
func (g *Group) Confirm(ctx context.Context) (Roster, error) {
	request := kmsg.NewPtrHeartbeatRequest()
	g.mu.Lock()
	request.Group, request.MemberID, request.Generation = g.config.Group, g.memberID, g.self.Generation
	roster := g.roster
	g.mu.Unlock()
	response, err := request.RequestWith(ctx, g.client)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil && !errors.Is(err, kerr.RebalanceInProgress) {
		return nil, err
	}
	return roster, nil
}

// protocol is what the members say to each other through the group: each describes itself, and
// the leader sends all the descriptions to everyone. Both travel as a consumer's user data, so
// that Kafka's tools can read the group.
type protocol struct{ *Group }

func (protocol) ProtocolName() string { return "brooklet-sticky" }
func (protocol) IsCooperative() bool  { return false }

func (p protocol) JoinGroupMetadata(topics []string, _ map[string][]int32, _ int32) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	metadata := kmsg.NewConsumerMemberMetadata()
	metadata.Topics = topics
	metadata.UserData, _ = json.Marshal(p.self) // only strings and a number
	return metadata.AppendTo(nil)
}

func (p protocol) MemberBalancer(members []kmsg.JoinGroupResponseMember) (kgo.GroupMemberBalancer, map[string]struct{}, error) {
	roster := make(Roster, len(members))
	for i, member := range members {
		var metadata kmsg.ConsumerMemberMetadata
		if err := errors.Join(metadata.ReadFrom(member.ProtocolMetadata), json.Unmarshal(metadata.UserData, &roster[i])); err != nil {
			return nil, nil, fmt.Errorf("the member %s is not a brooklet: %w", member.MemberID, err)
		}
	}
	assignment := kmsg.NewConsumerMemberAssignment()
	assignment.UserData, _ = json.Marshal(roster.sorted())
	var all assignments
	for _, member := range members {
		all = append(all, kmsg.SyncGroupRequestGroupAssignment{MemberID: member.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	return all, nil, nil
}

func (p protocol) ParseSyncAssignment(data []byte) (map[string][]int32, error) {
	var assignment kmsg.ConsumerMemberAssignment
	var roster Roster
	if err := errors.Join(assignment.ReadFrom(data), json.Unmarshal(assignment.UserData, &roster)); err != nil {
		return nil, fmt.Errorf("read the roster: %w", err)
	}
	p.mu.Lock()
	p.roster = roster
	p.memberID, p.self.Generation = p.client.GroupMetadata()
	p.mu.Unlock()
	p.config.OnChange()
	return map[string][]int32{}, nil
}

func (p protocol) OnGroupManageError(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	err = fmt.Errorf("join the group %s: %w", p.config.Group, err)
	p.mu.Lock()
	p.failure = err
	p.mu.Unlock()
	p.config.OnError(err)
}

type assignments []kmsg.SyncGroupRequestGroupAssignment

func (a assignments) Balance(map[string]int32) kgo.IntoSyncAssignment            { return a }
func (a assignments) IntoSyncAssignment() []kmsg.SyncGroupRequestGroupAssignment { return a }
