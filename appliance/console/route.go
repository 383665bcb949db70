package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/brooklet-dev/brooklet/joiner"
)

const (
	maxBodyBytes   = 16 << 20
	requestTimeout = 30 * time.Second
)

type object = map[string]any

// refusal is an error with its HTTP status. Any other error is taken as the fault of a part behind the console.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

// route adds a route that answers with JSON. A page shows an error's text as it is.
func (c *console) route(pattern string, answer func(*http.Request) (any, error)) {
	c.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		if reply, err := answer(r.WithContext(ctx)); err != nil {
			writeError(w, err)
		} else {
			writeJSON(w, http.StatusOK, reply)
		}
	})
}

func writeError(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if r, ok := errors.AsType[refusal](err); ok {
		status = r.status
	}
	writeJSON(w, status, object{"message": err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, reply any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // fails only when the page has gone
}

func readJSON(r *http.Request, into any) error {
	err := json.NewDecoder(r.Body).Decode(into)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the console takes at most %d MiB at a time: use the command line for more", maxBodyBytes>>20)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the request is not the JSON that %s takes: %w", r.URL.Path, err)
	}
	return nil
}

// orEmpty keeps a nil list from becoming null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func (c *console) engine() (*joiner.Engine, error) {
	if engine := c.appliance.Engine(); engine != nil {
		return engine, nil
	}
	return nil, refuse(http.StatusServiceUnavailable, "the SQL engine is off: start brooklet serve without --ksql-addr off")
}

// newClient returns a Kafka client, which the caller closes.
func (c *console) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	if c.appliance.Brokers() == nil {
		return nil, refuse(http.StatusServiceUnavailable, "Kafka is off: start brooklet serve without --kafka-addr off, or with --brokers")
	}
	return kgo.NewClient(slices.Concat(c.appliance.ClientOptions(), options)...)
}

func (c *console) newAdmin() (*kadm.Client, error) {
	// kadm answers from metadata younger than this, and a topic that was just made must show.
	client, err := c.newClient(kgo.MetadataMinAge(10 * time.Millisecond))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(c.ctx, client.Close)
	return kadm.NewClient(client), nil
}
