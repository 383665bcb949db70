// Package rest serves a registry with the routes, shapes and error codes of Confluent's
// Schema Registry. Credentials, Origin checks and CORS are the job of whoever mounts it.
package rest

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/julienschmidt/httprouter"

	"github.com/brooklet-dev/brooklet/registry"
)

// MaxBodyBytes is the limit on a request's body. It is above registry.MaxRecordBytes,
// since white space and comments are not stored.
const MaxBodyBytes = 4 << 20

// Info is what the registry says about itself under /v1/metadata.
type Info struct {
	KafkaCluster string // the id of the Kafka cluster
	Group        string // the id of the registry cluster; by default schema-registry
	Version      string
	Commit       string
	// Peers is set if the registry is one of several that share a log.
	Peers Peers
}

type handler struct {
	registry *registry.Registry
	info     Info
	router   func() *httprouter.Router // built at the first request, which many tests never make
}

// NewHandler returns the HTTP interface of a registry.
func NewHandler(r *registry.Registry, info Info) http.Handler {
	info.Group = cmp.Or(info.Group, "schema-registry")
	h := &handler{registry: r, info: info}
	h.router = sync.OnceValue(h.routes)
	return h
}

// route answers a call with a value to write as JSON, a schemaText, or nil for no content.
type route func(*call) (any, error)

func (h *handler) routes() *httprouter.Router {
	router := httprouter.New()
	add := func(method, path string, answer route) {
		answer = h.amongPeers(method, path, answer)
		router.Handle(method, path, func(w http.ResponseWriter, _ *http.Request, params httprouter.Params) {
			w.(*call).serve(answer, params)
		})
	}
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete

	add(get, "/", constant(struct{}{}))
	add(post, "/", constant(struct{}{}))
	add(get, "/v1/metadata/id", h.clusterID)
	add(get, "/v1/metadata/version", constant(map[string]string{"version": h.info.Version, "commitId": h.info.Commit}))
	// Java's serializers ask here first, and take an empty list to mean "name the subject after the topic".
	add(get, "/associations/resources/:namespace/:topic", constant([]struct{}{}))

	add(get, "/schemas", h.listSchemas)
	add(get, "/schemas/types", constant(h.registry.Types()))
	add(get, "/schemas/ids/:id", h.schemaByID)
	add(get, "/schemas/ids/:id/schema", h.textByID)
	add(get, "/schemas/ids/:id/subjects", h.subjectsByID)
	add(get, "/schemas/ids/:id/versions", h.versionsByID)
	add(get, "/schemas/guids/:guid", h.schemaByGUID)
	add(get, "/schemas/guids/:guid/ids", h.idsByGUID)

	add(get, "/subjects", h.listSubjects)
	add(post, "/subjects/:subject", h.lookup)
	add(del, "/subjects/:subject", h.deleteSubject)
	add(get, "/subjects/:subject/metadata", h.withMetadata)
	add(get, "/subjects/:subject/versions", h.listVersions)
	add(post, "/subjects/:subject/versions", h.register)
	add(get, "/subjects/:subject/versions/:version", h.version)
	add(del, "/subjects/:subject/versions/:version", h.deleteVersion)
	add(get, "/subjects/:subject/versions/:version/schema", h.versionText)
	add(get, "/subjects/:subject/versions/:version/referencedby", h.referencedBy)
	add(post, "/compatibility/subjects/:subject/versions", h.check)
	add(post, "/compatibility/subjects/:subject/versions/:version", h.check)

	for _, scope := range []string{"", "/:subject"} {
		add(get, "/config"+scope, h.config)
		add(put, "/config"+scope, h.updateConfig)
		add(del, "/config"+scope, h.deleteConfig)
		add(get, "/mode"+scope, h.mode)
		add(put, "/mode"+scope, h.setMode)
		add(del, "/mode"+scope, h.deleteMode)
	}
	add(get, "/contexts", h.listContexts)
	add(del, "/contexts/:context", h.deleteContext)
	return router
}

func constant(v any) route { return func(*call) (any, error) { return v, nil } }

func (h *handler) clusterID(*call) (any, error) {
	clusters := map[string]string{"kafka-cluster": h.info.KafkaCluster, "schema-registry-cluster": h.info.Group}
	return map[string]any{"scope": map[string]any{"path": []string{}, "clusters": clusters}}, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := calls.Get().(*call)
	c.ResponseWriter, c.request, c.replyType = w, r, replyType(r.Header.Get("Accept"))
	defer func() {
		*c = call{}
		calls.Put(c)
	}()
	if c.replyType == "" {
		c.replyType = mediaV1
		c.fail(statusError(http.StatusNotAcceptable, "Accept %s or %s.", mediaV1, mediaJSON))
		return
	}
	path := rawPath(r)
	if rest, found := strings.CutPrefix(path, "/contexts/"); found {
		if context, inner, found := strings.Cut(rest, "/"); found {
			c.context, path = unescape(context), "/"+inner
		}
	}
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if handle, params, _ := h.router().Lookup(method, path); handle != nil && !strings.Contains(path, "//") {
		handle(c, r, params)
		return
	}
	var allowed []string
	for _, other := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if handle, _, _ := h.router().Lookup(other, path); handle != nil && !strings.Contains(path, "//") {
			allowed = append(allowed, other)
		}
	}
	if allowed == nil {
		c.fail(statusError(http.StatusNotFound, "There is no route %s. In a subject, write / as %%2F.", path))
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	if method != http.MethodOptions {
		c.fail(statusError(http.StatusMethodNotAllowed, "%s takes %s.", path, strings.Join(allowed, ", ")))
	}
}

// rawPath returns the path as it was sent, without a trailing slash. Routing on the
// decoded path would take the subject a%2Fversions%2F1 for version 1 of the subject a.
func rawPath(r *http.Request) string {
	// RawPath is empty only if the default encoding gives what was sent. EscapedPath alone
	// would drop it when it holds a character that should have been escaped.
	path := r.URL.RawPath
	if path == "" {
		path = r.URL.EscapedPath()
	}
	return cmp.Or(strings.TrimSuffix(path, "/"), "/")
}

func unescape(segment string) string {
	text, _ := url.PathUnescape(segment) // net/http has refused bad escapes
	return text
}

func (c *call) serve(answer route, params httprouter.Params) {
	c.params = params
	if raw := c.request.URL.RawQuery; raw != "" {
		var err error
		if c.query, err = url.ParseQuery(raw); err != nil {
			c.fail(statusError(http.StatusBadRequest, "The query cannot be read: %v.", err))
			return
		}
	}
	if reply, err := answer(c); err != nil {
		c.fail(err)
	} else {
		c.reply(http.StatusOK, reply)
	}
}
