package connection

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/brooklet-dev/brooklet/registry/remote"
)

const registryPrefix = "schema.registry."

// Registry is how to reach a schema registry.
type Registry struct {
	// URL may list several, with commas between them. It is empty if the settings name none.
	URL string
	// Options carry the credentials and certificates.
	Options []sr.ClientOpt
}

// Registry reads the settings that Confluent's serializers use for their registry.
func (p Properties) Registry() (Registry, error) {
	own := p.under(registryPrefix)
	setting := func(name string) string { return p.first(registryPrefix+name, name) }
	r := Registry{URL: own["url"]}

	info := setting("basic.auth.user.info")
	user, password, complete := strings.Cut(info, ":")
	if strings.EqualFold(setting("basic.auth.credentials.source"), "SASL_INHERIT") {
		user, password = p.credentials()
	} else if info != "" && !complete {
		return r, errors.New("basic.auth.user.info has no colon: write USER:PASSWORD")
	}
	if user != "" {
		r.Options = append(r.Options, sr.BasicAuth(user, password))
	} else if token := setting("bearer.auth.token"); token != "" {
		r.Options = append(r.Options, sr.BearerToken(token))
	}

	if len(own.under("ssl.")) > 0 {
		config, err := own.tlsConfig()
		if err != nil {
			return r, fmt.Errorf("for the registry: %w", err)
		}
		transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config}
		r.Options = append(r.Options, sr.HTTPClient(&http.Client{Timeout: remote.RequestTimeout, Transport: transport}))
	}
	return r, nil
}

// Client returns a client of the registry. It makes no request.
func (r Registry) Client() (*remote.Client, error) { return remote.New(r.URL, r.Options...) }
