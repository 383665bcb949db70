package replica

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

// The election is Confluent's, so that both kinds of registry can be members of one group.
const (
	protocolType = "sr"
	protocolName = "v0"
	// sessionTimeout is the least that Kafka allows by default. A needless election costs only a pause.
	sessionTimeout   = 6 * time.Second
	heartbeatPause   = 500 * time.Millisecond
	rebalanceTimeout = 2 * writeTimeout
	leaveTimeout     = time.Second

	duplicateURLs = 1 // an assignment's error
)

// identity is a member's metadata.
type identity struct {
	Host     string `json:"host"`
	Port     int    `json:"port"`
	Eligible bool   `json:"master_eligibility"`
	Scheme   string `json:"scheme"`
	Version  int    `json:"version"`
	Leader   bool   `json:"leader"`
}

func (i identity) url() string {
	return cmp.Or(i.Scheme, "http") + "://" + net.JoinHostPort(i.Host, strconv.Itoa(i.Port))
}

func (r *Replica) identity(address string) (identity, error) {
	u, err := url.Parse(address)
	if err != nil {
		return identity{}, fmt.Errorf("the registry's advertised address: %w", err)
	}
	port, err := strconv.Atoi(u.Port())
	if err != nil || u.Hostname() == "" {
		return identity{}, fmt.Errorf("the registry's advertised address is %s: it needs a host and a port", u.Redacted())
	}
	return identity{Host: u.Hostname(), Port: port, Eligible: !r.config.Ineligible, Scheme: u.Scheme, Version: 1}, nil
}

// assignment is the outcome, which is the same for every member.
type assignment struct {
	Error    int       `json:"error"`
	Member   string    `json:"master,omitempty"`
	Identity *identity `json:"master_identity,omitempty"`
	Version  int       `json:"version"`
}

// choose picks the eligible member whose URL sorts first, or if sticky, the only one that led.
func choose(members []kmsg.JoinGroupResponseMember, sticky bool) assignment {
	chosen := assignment{Version: 1}
	var incumbents []assignment
	urls := map[string]bool{}
	for _, member := range members {
		var id identity
		if json.Unmarshal(member.ProtocolMetadata, &id) != nil {
			continue
		}
		if urls[id.url()] {
			return assignment{Error: duplicateURLs, Version: 1}
		}
		urls[id.url()] = true
		candidate := assignment{Member: member.MemberID, Identity: &id, Version: 1}
		if id.Eligible && (chosen.Identity == nil || id.url() < chosen.Identity.url()) {
			chosen = candidate
		}
		if id.Eligible && id.Leader {
			incumbents = append(incumbents, candidate)
		}
	}
	if sticky && len(incumbents) == 1 {
		return incumbents[0]
	}
	return chosen
}

// member is an instance's part in the group.
type member struct {
	*Replica
	self       identity
	id         string
	generation int32
}

func (m *member) run(ctx context.Context) {
	defer m.leave()
	for ctx.Err() == nil {
		outcome, err := m.elect(ctx)
		if err == nil {
			err = m.abide(ctx, outcome)
		}
		switch {
		case ctx.Err() != nil, errors.Is(err, kerr.RebalanceInProgress), errors.Is(err, kerr.MemberIDRequired), errors.Is(err, kerr.IllegalGeneration):
		case errors.Is(err, kerr.UnknownMemberID):
			m.id, m.self.Leader = "", false
		case denied(err), errors.Is(err, kerr.InconsistentGroupProtocol), errors.Is(err, kerr.InvalidSessionTimeout):
			m.refuse(fmt.Errorf("the registry cannot join the group %s: %w", m.Group(), explainDenial(err, "Read on that group")))
			retry.Pause(ctx, retryPause)
		default:
			m.config.Logger.Warn("the registry has lost touch with its group, and tries again", "group", m.Group(), "error", err)
			retry.Pause(ctx, retryPause)
		}
	}
}

// elect takes part in one rebalance.
func (m *member) elect(ctx context.Context) (outcome assignment, err error) {
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.MemberID, join.ProtocolType = m.Group(), m.id, protocolType
	join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = int32(sessionTimeout.Milliseconds()), int32(rebalanceTimeout.Milliseconds())
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: protocolName, Metadata: registry.CompactJSON(m.self)}}
	joined, err := join.RequestWith(ctx, m.client)
	if err != nil {
		return outcome, err
	}
	m.id, m.generation = cmp.Or(joined.MemberID, m.id), joined.Generation
	if err := kerr.ErrorForCode(joined.ErrorCode); err != nil {
		return outcome, err
	}

	request := kmsg.NewPtrSyncGroupRequest()
	request.Group, request.MemberID, request.Generation = m.Group(), m.id, m.generation
	request.ProtocolType, request.Protocol = new(protocolType), new(protocolName)
	chosen := registry.CompactJSON(choose(joined.Members, m.config.Sticky))
	for _, other := range joined.Members { // Kafka lists them to one member alone
		request.GroupAssignment = append(request.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: other.MemberID, MemberAssignment: chosen})
	}
	synced, err := request.RequestWith(ctx, m.client)
	if err == nil {
		err = kerr.ErrorForCode(synced.ErrorCode)
	}
	if err == nil {
		err = json.Unmarshal(synced.MemberAssignment, &outcome)
	}
	return outcome, err
}

// abide leads or follows until a heartbeat fails.
func (m *member) abide(ctx context.Context, outcome assignment) error {
	defer m.standing.Set(standing{})
	var leading sync.WaitGroup
	defer leading.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	m.self.Leader = outcome.Error == 0 && outcome.Member == m.id
	logger := m.config.Logger.With("group", m.Group())
	switch {
	case outcome.Error != 0:
		m.refuse(fmt.Errorf("two registries of the group %s have one address, so no leader can be elected; this one is %s\n"+
			"  hint: give each its own with --advertised-host or SCHEMA_REGISTRY_HOST_NAME", m.Group(), m.self.url()))
	case outcome.Identity == nil:
		logger.Warn("no registry is eligible to lead, so changes are refused")
		m.standing.Set(standing{refusal: &registry.Error{Code: registry.NoLeader,
			Message: "No registry of the group " + m.Group() + " is eligible to lead. Start one with --leader-eligibility=true."}})
	case m.self.Leader:
		logger.Info("this registry leads", "leader", m.self.url())
		m.standing.Set(standing{leader: m.self.url(), elected: true})
		leading.Go(func() { m.lead(ctx) })
	default:
		logger.Info("this registry follows", "leader", outcome.Identity.url())
		m.standing.Set(standing{leader: outcome.Identity.url()})
	}
	for beats := time.Tick(heartbeatPause); ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-beats:
		}
		if err := m.heartbeat(ctx); err != nil {
			return err
		}
	}
}

func (m *member) heartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.MemberID, request.Generation = m.Group(), m.id, m.generation
	response, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(response.ErrorCode)
}

func (m *member) leave() {
	if m.id == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	request := kmsg.NewPtrLeaveGroupRequest()
	request.Group, request.MemberID, request.Members = m.Group(), m.id, []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}
	_, _ = request.RequestWith(ctx, m.client) // if it fails, the session ends by itself
}

// refuse turns changes away, for a fault that someone must mend. It logs each fault once.
func (r *Replica) refuse(fault error) {
	r.standing.Update(func(s *standing) {
		if s.fault == nil || s.fault.Error() != fault.Error() {
			r.config.Logger.Error("the registry refuses changes", "error", fault)
		}
		s.fault, s.refusal = fault, &registry.Error{Code: registry.NoLeader, Message: fault.Error()}
	})
}
