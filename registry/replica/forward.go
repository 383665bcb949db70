package replica

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/brooklet-dev/brooklet/registry"
	"github.com/brooklet-dev/brooklet/storage/retry"
)

const (
	// leaderWait is how long a change waits for a leader: enough for a dead one's session to end, and an election.
	leaderWait = 15 * time.Second
	// forwardTimeout is Confluent's leader.read.timeout.ms. A busy leader has a queue.
	forwardTimeout = time.Minute
	maxReplyBytes  = 16 << 20
	forwardHeader  = "X-Forward"
)

func (r *Replica) errNoLeader() error {
	return &registry.Error{Code: registry.NoLeader, Message: "The registries of the group " + r.Group() + " have no leader at present. Try again, and see their logs."}
}

// Change has the leader answer a request. If that is this instance it calls local, and otherwise it
// returns the leader's reply. It waits out an election, and repeats all but a deletion whose fate is unknown.
func (r *Replica) Change(request *http.Request, body []byte, local func() error) (reply []byte, err error) {
	ctx := request.Context()
	var deadline time.Time
	for {
		now := r.standing.Get()
		switch {
		case now.refusal != nil:
			return nil, local() // a schema that is already registered needs no leader
		case now.term != nil:
			err = local()
		case now.leader != "" && !now.elected && request.Header.Get(forwardHeader) == "":
			reply, err = r.forward(request, body, now.leader)
		default:
			err = r.errNoLeader()
		}
		code := registry.CodeOf(err)
		uncertain := code == registry.ForwardFailed || code == registry.StoreFailed
		if code != registry.NoLeader && (!uncertain || request.Method == http.MethodDelete) {
			return reply, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(leaderWait)
		}
		if time.Now().After(deadline) || r.ctx.Err() != nil || !retry.Pause(ctx, retryPause) {
			return nil, err
		}
	}
}

// forward repeats a request to the leader, and gives up once that is no longer the leader.
func (r *Replica) forward(request *http.Request, body []byte, leader string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(request.Context(), forwardTimeout)
	defer cancel()
	go func() {
		_, _ = r.standing.Await(ctx, func(s standing) bool { return s.leader != leader }) // either way, the call is over
		cancel()
	}()
	failed := func(err error) error {
		code := registry.ForwardFailed
		if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" && request.Method == http.MethodDelete {
			code = registry.NoLeader // nothing was sent, so it can be sent again
		}
		return &registry.Error{Code: code, Message: fmt.Sprintf(
			"The leader at %s did not answer: %v. Try again, and check that this instance reaches the leader's advertised address.", leader, err)}
	}
	repeated, err := http.NewRequestWithContext(ctx, request.Method, leader+request.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return nil, failed(err)
	}
	repeated.Header = http.Header{
		"Content-Type": {"application/vnd.schemaregistry.v1+json"}, "Authorization": request.Header["Authorization"], forwardHeader: {"true"},
	}
	response, err := r.config.Transport.RoundTrip(repeated)
	if err != nil {
		return nil, failed(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, failed(err)
	}
	if response.StatusCode/100 == 2 {
		_ = r.Sync(request.Context()) // so that the caller reads here what it wrote; the change stands either way
		return reply, nil
	}
	refusal := &registry.Error{}
	if json.Unmarshal(reply, refusal) != nil || refusal.Code.Status() != response.StatusCode {
		refusal = &registry.Error{Code: registry.Code(response.StatusCode), Message: fmt.Sprintf("The leader at %s answered: %s.", leader, response.Status)}
	}
	return nil, refusal
}
