package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/twmb/franz-go/pkg/sr"
)

// schemaRoutes puts the registry's own interface under /api/registry, so that the page needs no CORS and no password.
func (c *console) schemaRoutes() {
	var handler http.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { writeError(w, errRegistryOff()) })
	if client, outside := c.appliance.Schemas().(*sr.Client); outside {
		handler = relay{client}
	} else if c.appliance.Registry() != nil {
		handler = c.appliance.RegistryHandler()
	}
	c.mux.Handle("/api/registry/", http.StripPrefix("/api/registry", handler))
}

func errRegistryOff() error {
	return refuse(http.StatusServiceUnavailable, "the registry is off: start brooklet serve without --registry-addr off, or with --registry-url")
}

// relay passes requests to an outside registry, through the client that holds its addresses and credentials.
type relay struct{ client *sr.Client }

func (to relay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body any
	if r.Method == http.MethodPost || r.Method == http.MethodPut {
		body = new(json.RawMessage)
		if err := readJSON(r, body); err != nil {
			writeError(w, err)
			return
		}
	}
	var reply json.RawMessage
	err := to.client.Do(sr.WithParams(r.Context(), sr.RawParams(r.URL.Query())), r.Method, r.URL.EscapedPath(), body, &reply)
	switch refused, answered := errors.AsType[*sr.ResponseError](err); {
	case err == nil:
		writeJSON(w, http.StatusOK, reply)
	case answered && refused.StatusCode != http.StatusUnauthorized: // a 401 would make the browser ask for the console's password
		writeJSON(w, refused.StatusCode, object{"error_code": refused.ErrorCode, "message": refused.Error()})
	default:
		writeError(w, fmt.Errorf("the registry gave no answer; check --registry-url and its credentials: %w", err))
	}
}
