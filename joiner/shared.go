package joiner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner/internal/crew"
	"github.com/brooklet-dev/brooklet/joiner/internal/kafka"
	"github.com/brooklet-dev/brooklet/storage/watch"
)

// sharing is an engine's part in a service of several instances. All of them follow one command
// topic, so each has the whole catalogue. Each runs its share of the queries (see assigned.go),
// and tells the others how they are doing (see reports.go). It is the engine's commandLog.
type sharing struct {
	engine                     *Engine
	commandTopic, statusTopic  string
	ledger                     *kafka.Ledger // guarded by engine.changing
	listener                   *kgo.Client   // reads both topics, and writes reports
	group                      *crew.Group
	commanded, moved, reported watch.Bell // there may be a new command; a new placement; something to report

	pausing sync.Mutex // held while a query is paused or resumed

	mu      watch.Mutex
	applied int64                  // the queries here follow the commands before this one
	placed  bool                   // and a roster
	owners  map[string]crew.Member // by query id
	jobs    map[string]*job        // likewise
	dropped []string               // the storage names of queries that have yet to be purged
	reports map[string]report      // by member id
}

func newSharing(e *Engine) *sharing {
	prefix := OwnPrefix(e.config.ServiceID)
	s := &sharing{
		engine: e, commandTopic: prefix + "-commands", statusTopic: prefix + "-status",
		commanded: watch.NewBell(), moved: watch.NewBell(), reported: watch.NewBell(),
		jobs: map[string]*job{}, reports: map[string]report{},
	}
	s.ledger = e.runtime.Ledger(s.commandTopic)
	return s
}

func (s *sharing) read(ctx context.Context, from int64) ([][]byte, error) {
	return s.ledger.Read(ctx, from)
}

func (s *sharing) append(ctx context.Context, sequence int64, record []byte) error {
	return s.ledger.Append(ctx, sequence, record)
}

// createTopics makes the service's two topics, if it is new. A nil sharing has none.
func (s *sharing) createTopics(ctx context.Context) error {
	if s == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	if err := s.engine.runtime.CreateLog(ctx, s.commandTopic, kafka.Forever); err != nil {
		return err
	}
	return s.engine.runtime.CreateLog(ctx, s.statusTopic, reportRetention)
}

// join begins to follow the command topic and to take a share of the queries.
func (s *sharing) join() (err error) {
	if s == nil {
		return nil
	}
	e := s.engine
	s.listener, err = kgo.NewClient(slices.Concat(e.config.ClientOptions, []kgo.Opt{
		kgo.DisableClientMetrics(), kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0), kgo.RecordDeliveryTimeout(peerWait), // a late report is of no use
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{
			s.commandTopic: {0: kgo.NewOffset().AtStart()}, s.statusTopic: {0: kgo.NewOffset().AtEnd()},
		}),
	})...)
	if err != nil {
		return err
	}
	group, err := crew.Join(crew.Config{
		ClientOptions: e.config.ClientOptions, Group: OwnPrefix(e.config.ServiceID) + "-engine", Topic: s.commandTopic,
		Name: e.config.Instance, SessionTimeout: time.Duration(countSetting(e.defaults, sessionTimeout)) * time.Millisecond,
		OnChange: s.moved.Ring,
		OnError: func(err error) {
			e.config.Logger.Warn("this instance is out of its group, and keeps trying", "error", err)
			s.moved.Ring()
		},
	})
	if err != nil {
		return fmt.Errorf("'%s': %w", sessionTimeout, err)
	}
	s.group = group
	s.moved.Ring()
	return errors.Join(e.spawn(s.listen), e.spawn(s.followCommands), e.spawn(s.followPlacement), e.spawn(s.publishReports))
}

// leave comes after the queries' last commits, which their next owners start from.
func (s *sharing) leave() {
	if s != nil && s.group != nil {
		s.group.Leave()
	}
	if s != nil && s.listener != nil {
		s.listener.Close()
	}
}

func (s *sharing) listen() {
	for ctx := s.engine.ctx; ctx.Err() == nil; {
		for record := range s.listener.PollFetches(ctx).RecordsAll() {
			if record.Topic == s.commandTopic {
				s.commanded.Ring()
			} else {
				s.receive(record)
			}
		}
	}
}

// commandRetry is the wait after the command topic could not be followed.
const commandRetry = 5 * time.Second

func (s *sharing) followCommands() {
	e := s.engine
	for retry := (<-chan time.Time)(nil); ; {
		select {
		case <-s.commanded:
		case <-retry:
		case <-e.ctx.Done():
			return
		}
		e.changing.Lock()
		err := s.catchUp(e.ctx)
		e.changing.Unlock()
		if retry = nil; err != nil && e.ctx.Err() == nil {
			e.config.Logger.Error("cannot follow the other instances' statements", "error", err)
			retry = time.After(commandRetry)
		}
	}
}

// catchUp enacts the commands of other instances. The caller holds e.changing.
func (s *sharing) catchUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	e := s.engine
	return e.readLog(ctx, func(c *change) { _ = e.enact(ctx, c) }) // a query that does not start keeps the error
}

// contend makes an attempt at a change, and repeats it on the new catalogue whenever another instance's came first.
func (s *sharing) contend(ctx context.Context, r *request, attempt func() (Reply, error)) (Reply, error) {
	for {
		if err := s.catchUp(ctx); err != nil {
			return nil, err
		}
		clear(r.topics.known)
		reply, err := attempt()
		if !errors.Is(err, kafka.ErrOvertaken) && !errors.Is(err, kerr.TopicAlreadyExists) || ctx.Err() != nil {
			return reply, err
		}
	}
}

const (
	// joinWait covers the rebalance that waits for a dead instance's session to end.
	joinWait = 15 * time.Second
	// peerWait is how long a statement waits for instances that may have died.
	peerWait = 3 * time.Second
)

// awaitInstances returns when every instance has enacted a command, so that its client may turn to any of them.
func (s *sharing) awaitInstances(ctx context.Context, sequence int64) {
	if s == nil || s.group == nil {
		return
	}
	own, cancel := context.WithTimeout(ctx, joinWait)
	defer cancel()
	_ = s.await(own, func() bool {
		_, refusal := s.group.Roster()
		return (s.placed || refusal != nil) && s.applied > sequence
	})
	others, cancel := context.WithTimeout(ctx, peerWait)
	defer cancel()
	_ = s.await(others, func() bool {
		roster, _ := s.group.Roster()
		return !slices.ContainsFunc(roster, func(m crew.Member) bool { return m.ID != s.group.ID() && s.reports[m.ID].Applied <= sequence })
	})
}

// awaitShare returns once this instance knows which queries are its own.
func (s *sharing) awaitShare(ctx context.Context) error {
	if s == nil {
		return nil
	}
	sequence := s.engine.state.Load().sequence
	return s.await(ctx, func() bool { return s.placed && s.applied >= sequence })
}

// await returns once a condition holds, which runs under s.mu, or the engine closes.
func (s *sharing) await(ctx context.Context, holds func() bool) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.engine.ctx, func() { cancel(ErrClosed) })()
	return s.mu.Await(ctx, holds)
}

// storageName returns a name for a query's internal topics and file that nothing else on the
// cluster has: not another instance's query, nor an earlier one with the same id.
func storageName(id string) string {
	const longest = 120
	legal := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, id)
	return legal[:min(len(legal), longest)] + "-" + rand.Text()[:8]
}
