package rest

import (
	"context"
	"net/http"

	"github.com/brooklet-dev/brooklet/registry"
)

// Peers are the registries that share a log, as one of them sees the others.
type Peers interface {
	// Change has the leader answer a request. If that is this registry it calls local, and otherwise it returns the leader's reply.
	Change(request *http.Request, body []byte, local func() error) (reply []byte, err error)
	// Sync returns once this registry has every change that was acknowledged before the call.
	Sync(ctx context.Context) error
}

// amongPeers sends a route's changes to the leader, and looks twice before it says that something is missing.
func (h *handler) amongPeers(method, path string, answer route) route {
	peers := h.info.Peers
	switch {
	case peers == nil:
		return answer
	case method == http.MethodGet || method == http.MethodPost && path != "/subjects/:subject/versions":
		return func(c *call) (any, error) {
			reply, err := answer(c)
			if registry.CodeOf(err).Status() == http.StatusNotFound && peers.Sync(c.request.Context()) == nil {
				return answer(c)
			}
			return reply, err
		}
	}
	return func(c *call) (reply any, err error) {
		if method != http.MethodDelete {
			if _, err := c.body(); err != nil {
				return nil, err
			}
		}
		forwarded, err := peers.Change(c.request, c.text, func() (err error) {
			reply, err = answer(c)
			return err
		})
		if len(forwarded) > 0 {
			return schemaText(forwarded), err
		}
		return reply, err
	}
}
