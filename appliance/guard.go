package appliance

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// guard asks for credentials, and keeps web pages away from an HTTP port. A page can send
// requests to any address that its visitor reaches: directly, which Origin gives away, or by
// pointing its own name at 127.0.0.1, which Host does.
type guard struct {
	next     func() http.Handler
	part     Part
	probe    func(*http.Request) func(context.Context) error
	loopback bool
	config   *Config
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if host := (&url.URL{Host: r.Host}).Hostname(); g.loopback && host != "" && !isLoopback(host) {
		refuse(w, http.StatusForbidden, "this port answers only to localhost, not to the host %q; to serve other names, listen on another address", host)
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, g.config.scheme()+r.Host) {
		cors, allowed := g.config.corsFor(g.part, origin)
		if !allowed {
			refuse(w, http.StatusForbidden, "pages from %q may not call this server; to let them, add that origin with --allow-origin", origin)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Add("Vary", "Origin")
		if r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" {
			cors.preflight(w, r)
			return
		}
	}
	if check := g.probe(r); check != nil {
		answerProbe(w, check(r.Context()))
		return
	}
	if !g.loggedIn(r) {
		w.Header().Set("WWW-Authenticate", `Basic realm="brooklet", charset="UTF-8"`)
		refuse(w, http.StatusUnauthorized, "this server wants a valid user and password; brooklet's commands take --user and BROOKLET_PASSWORD")
		return
	}
	g.next().ServeHTTP(w, r)
}

func (g *guard) loggedIn(r *http.Request) bool {
	if g.config.User == "" {
		return true
	}
	user, password, _ := r.BasicAuth()
	// Digests, so that the time taken tells nothing of the length either.
	given, wanted := sha256.Sum256([]byte(user+":"+password)), sha256.Sum256([]byte(g.config.User+":"+g.config.Password))
	return subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (c *Config) scheme() string {
	if c.TLS != nil {
		return "https://"
	}
	return "http://"
}

// refuse answers in the shape that clients of both ksqlDB and the registry read.
func refuse(w http.ResponseWriter, status int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(map[string]any{"@type": "generic_error", "error_code": status*100 + 1, "message": fmt.Sprintf(format, args...)})
}
