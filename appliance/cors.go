package appliance

import (
	"net/http"
	"slices"
	"strings"
)

// CORS says which web pages may call a port, and how. In each list, "*" stands for anything.
type CORS struct {
	// Origins are such as http://localhost:3000.
	Origins []string
	// Methods and Headers default to those of Confluent's registry, which leave out PUT, DELETE and Authorization.
	Methods, Headers []string
}

// corsFor returns the rule that lets a page call a part, if there is one.
func (c *Config) corsFor(part Part, origin string) (CORS, bool) {
	if all := (CORS{c.AllowedOrigins, []string{"*"}, []string{"*"}}); all.allows(origin) {
		return all, true
	}
	return c.Registry.CORS, part == Registry && c.Registry.CORS.allows(origin)
}

func (c CORS) allows(origin string) bool {
	return slices.ContainsFunc(c.Origins, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(strings.TrimSuffix(allowed, "/"), origin)
	})
}

// preflight tells a browser what it may send.
func (c CORS) preflight(w http.ResponseWriter, r *http.Request) {
	allow := func(header string, allowed []string, usual, asked string) {
		switch {
		case slices.Contains(allowed, "*"): // a browser takes * literally once a request has credentials
			w.Header()[header] = r.Header[asked]
		case len(allowed) > 0:
			w.Header().Set(header, strings.Join(allowed, ","))
		default:
			w.Header().Set(header, usual)
		}
	}
	allow("Access-Control-Allow-Methods", c.Methods, "GET,POST,HEAD", "Access-Control-Request-Method")
	allow("Access-Control-Allow-Headers", c.Headers, "X-Requested-With,Content-Type,Accept,Origin", "Access-Control-Request-Headers")
	w.WriteHeader(http.StatusNoContent)
}
