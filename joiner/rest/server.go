// Package rest serves ksqlDB's HTTP interface over an engine, and has a client for it.
//
// There are no sessions: properties and variables travel with each request. A query lives
// as long as its reply is read; a client that stops reading holds up its own query only.
package rest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/julienschmidt/httprouter"

	"github.com/brooklet-dev/brooklet/joiner"
)

// Version is the release of ksqlDB whose dialect the server speaks. Clients choose features by it.
const Version = "8.5.0"

// probeTimeout bounds the question to the broker behind /info and /healthcheck.
const probeTimeout = 5 * time.Second

// Config describes a server.
type Config struct {
	// Version is brooklet's own version, which /info gives beside ksqlDB's.
	Version string
}

type handler struct {
	engine *joiner.Engine
	config Config
}

// NewHandler returns the routes. Serve them over HTTP/1.1 and unencrypted HTTP/2, with no write timeout.
func NewHandler(engine *joiner.Engine, config Config) http.Handler {
	h := &handler{engine, config}
	router := httprouter.New()
	router.PanicHandler = func(w http.ResponseWriter, _ *http.Request, cause any) {
		writeError(w, errorf(codeInternal, "brooklet failed on this request, which is a bug: %v", cause))
	}
	post := func(path string, serve func(http.ResponseWriter, *http.Request) error) {
		router.HandlerFunc(http.MethodPost, path, reportErrors(serve))
	}
	get := func(path string, answer func(*http.Request) (any, error)) {
		router.HandlerFunc(http.MethodGet, path, reportErrors(func(w http.ResponseWriter, r *http.Request) error {
			return respond(w, r, func() (any, error) { return answer(r) })
		}))
	}
	post("/ksql", h.execute)
	post("/query", h.query)
	post("/query-stream", h.queryStream)
	post("/inserts-stream", h.insertsStream)
	post("/close-query", h.closeQuery)
	post("/why", h.why)
	post("/doctor", h.doctor)
	router.Handler(http.MethodGet, "/", http.RedirectHandler("/info", http.StatusTemporaryRedirect))
	get("/info", h.info)
	router.HandlerFunc(http.MethodGet, "/healthcheck", h.healthcheck)
	get("/v1/metadata", func(r *http.Request) (any, error) {
		return object{"version": Version, "clusterId": h.cluster(r)}, nil
	})
	get("/v1/metadata/id", func(r *http.Request) (any, error) { return h.cluster(r), nil })
	get("/is_valid_property/:name", func(r *http.Request) (any, error) {
		return true, joiner.CheckPropertyName(parameter(r, "name"))
	})
	get("/status", h.statuses)
	get("/status/*command", h.status)
	return router
}

type object = map[string]any

func parameter(r *http.Request, name string) string {
	return httprouter.ParamsFromContext(r.Context()).ByName(name)
}

// reportErrors adapts a function that returns an error only before it has written anything.
func reportErrors(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := serve(w, r); err != nil {
			writeError(w, err)
		}
	}
}

// respond writes a JSON answer, which it asks for only if the client accepts one.
func respond(w http.ResponseWriter, r *http.Request, answer func() (any, error)) error {
	media, err := negotiate(r, mediaJSON, mediaV1)
	if err != nil {
		return err
	}
	body, err := answer()
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, media, body)
	return nil
}

func (h *handler) execute(w http.ResponseWriter, r *http.Request) error {
	return respond(w, r, func() (any, error) {
		session, script, err := h.readStatements(w, r, "ksql")
		if err != nil {
			return nil, err
		}
		results, err := session.Execute(r.Context(), script)
		entities := presenter{r.Host}.entities(results)
		if err != nil {
			failure := asError(err)
			if failure.StatementText != "" {
				failure.Entities = entities
			}
			return nil, failure
		}
		return entities, nil
	})
}

func (h *handler) closeQuery(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		QueryID string `json:"queryId"`
	}
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	if !h.engine.CloseQuery(body.QueryID) {
		return errorf(codeBadRequest, "no push query has the id %q: SHOW QUERIES lists those that run", body.QueryID)
	}
	return nil
}

// Info is what /info tells.
type Info struct {
	Version         string `json:"version"`
	KafkaClusterID  string `json:"kafkaClusterId"`
	KsqlServiceID   string `json:"ksqlServiceId"`
	ServerStatus    string `json:"serverStatus"`
	BrookletVersion string `json:"brookletVersion,omitempty"`
}

type infoReply struct {
	Info Info `json:"KsqlServerInfo"`
}

func (h *handler) info(r *http.Request) (any, error) {
	clusterID, _ := h.clusterID(r) // /healthcheck is the one to report a broker that is away
	return infoReply{Info{Version, clusterID, h.engine.ServiceID(), "RUNNING", h.config.Version}}, nil
}

func (h *handler) clusterID(r *http.Request) (string, error) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	return h.engine.ClusterID(ctx)
}

func (h *handler) cluster(r *http.Request) object {
	clusterID, _ := h.clusterID(r)
	clusters := object{"kafka-cluster": clusterID, "ksql-cluster": h.engine.ServiceID()}
	return object{"id": "", "scope": object{"path": []string{}, "clusters": clusters}}
}

func (h *handler) healthcheck(w http.ResponseWriter, r *http.Request) {
	_, err := h.clusterID(r)
	status, healthy := http.StatusOK, object{"isHealthy": true}
	if err != nil {
		status = http.StatusServiceUnavailable
	}
	details := object{"metastore": healthy, "commandRunner": healthy, "kafka": object{"isHealthy": err == nil}}
	writeJSON(w, status, mediaJSON, object{"isHealthy": err == nil, "details": details, "serverState": "READY"})
}

func (h *handler) statuses(*http.Request) (any, error) {
	statuses := object{}
	for _, command := range h.engine.Commands() {
		statuses[command.ID] = commandStatus(command).Status
	}
	return object{"commandStatuses": statuses}, nil
}

func (h *handler) status(r *http.Request) (any, error) {
	id := strings.TrimPrefix(parameter(r, "command"), "/")
	unquoted := strings.NewReplacer("`", "")
	for _, command := range h.engine.Commands() {
		if unquoted.Replace(command.ID) == unquoted.Replace(id) {
			return commandStatus(command), nil
		}
	}
	return nil, errorf(codeNotFound, "no command has the id %s: /status lists them", id)
}
