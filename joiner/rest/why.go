package rest

import (
	"context"
	"net/http"

	"github.com/brooklet-dev/brooklet/joiner"
)

// whyRequest is the body of POST /why, which is brooklet's own route.
type whyRequest struct {
	Name string `json:"name"`
	joiner.Question
}

func (h *handler) why(w http.ResponseWriter, r *http.Request) error {
	return respond(w, r, func() (any, error) {
		var body whyRequest
		if err := readJSON(w, r, &body); err != nil {
			return nil, err
		}
		if body.Name == "" {
			return nil, errorf(codeBadRequest, `say which stream, table or query to explain, as in {"name":"ENRICHED"}`)
		}
		return h.engine.Why(r.Context(), body.Name, body.Question)
	})
}

// Why is joiner.Engine.Why on the server.
func (c *Client) Why(ctx context.Context, name string, question joiner.Question) (answer joiner.Answer, err error) {
	err = c.call(ctx, http.MethodPost, "/why", marshal(whyRequest{name, question}), &answer)
	return answer, err
}

func (h *handler) doctor(w http.ResponseWriter, r *http.Request) error {
	return respond(w, r, func() (any, error) {
		var checkup joiner.Checkup
		if err := readJSON(w, r, &checkup); err != nil {
			return nil, err
		}
		findings, err := h.engine.Doctor(r.Context(), checkup)
		return append([]joiner.Diagnosis{}, findings...), err
	})
}

// Doctor is joiner.Engine.Doctor on the server.
func (c *Client) Doctor(ctx context.Context, checkup joiner.Checkup) (findings []joiner.Diagnosis, err error) {
	err = c.call(ctx, http.MethodPost, "/doctor", marshal(checkup), &findings)
	return findings, err
}
