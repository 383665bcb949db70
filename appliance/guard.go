package appliance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// guard keeps web pages away from an HTTP port. A page can send requests to any address that
// its visitor reaches: directly, which Origin gives away, or by pointing its own name at
// 127.0.0.1, which Host does.
type guard struct {
	next     func() http.Handler
	loopback bool
	origins  []string
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if host := (&url.URL{Host: r.Host}).Hostname(); g.loopback && host != "" && !isLoopback(host) {
		forbid(w, "this port answers only to localhost, not to the host %q; to serve other names, listen on another address", host)
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, "http://"+r.Host) {
		if !g.allows(origin) {
			forbid(w, "pages from %q may not call this server; to let them, add that origin with --allow-origin", origin)
			return
		}
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Add("Vary", "Origin")
		if method := r.Header.Get("Access-Control-Request-Method"); r.Method == http.MethodOptions && method != "" {
			w.Header().Set("Access-Control-Allow-Methods", method)
			w.Header()["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"]
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	g.next().ServeHTTP(w, r)
}

func (g *guard) allows(origin string) bool {
	return slices.ContainsFunc(g.origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

// forbid answers in the shape that clients of both ksqlDB and the registry read.
func forbid(w http.ResponseWriter, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusForbidden)
	json.NewEncoder(w).Encode(map[string]any{"@type": "generic_error", "error_code": 40301, "message": fmt.Sprintf(format, args...)})
}
