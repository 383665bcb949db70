package appliance

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/brooklet-dev/brooklet/appliance/connection"
	"github.com/brooklet-dev/brooklet/joiner"
)

// outside is a real cluster and a real registry, as far as a Config names them.
type outside struct {
	kafka    connection.Kafka
	cluster  connection.Cluster
	registry connection.Registry
}

// reach reads the connection settings, and fails unless the cluster that they name answers.
func (c *Config) reach() (o outside, err error) {
	settings := connection.Properties{}
	maps.Copy(settings, c.ClientProperties)
	if len(c.Brokers) > 0 {
		settings["bootstrap.servers"] = strings.Join(c.Brokers, ",")
	}
	if c.RegistryURL != "" {
		settings["schema.registry.url"] = c.RegistryURL
	}
	if len(settings) == 0 {
		return o, nil
	}
	if o.registry, err = settings.Registry(); err != nil {
		return o, err
	}
	if o.kafka, err = settings.Kafka(); err != nil || len(o.kafka.Brokers) == 0 {
		return o, err
	}
	o.cluster, err = o.kafka.Check(context.Background())
	return o, err
}

func (a *Appliance) reachOutside() (err error) {
	if a.outside, err = a.config.reach(); err != nil {
		return err
	}
	a.config.Brokers, a.config.RegistryURL = a.outside.kafka.Brokers, a.outside.registry.URL
	for _, warning := range a.outside.cluster.Warnings {
		a.config.Logger.Warn("a broker cannot be reached", "error", warning)
	}
	return nil
}

// shared reports whether the truth is kept on a real cluster, where other instances may share it.
func (a *Appliance) shared() bool { return a.dir != nil && len(a.config.Brokers) > 0 }

// checkRights fails now for what would otherwise fail the first query that needs it.
func (a *Appliance) checkRights() error {
	if !a.shared() || isOff(a.config.KsqlAddr) {
		return nil
	}
	name := joiner.OwnPrefix(a.config.ServiceID) + "check"
	needs := connection.Needs{NewTopic: name, Group: name, TransactionalID: name}
	return a.outside.kafka.Allows(context.Background(), needs)
}

// instanceName tells people which of a service's instances this is: its machine, and its ksql port or else its process.
func (c *Config) instanceName() string {
	machine, _ := os.Hostname()
	host := cmp.Or(c.AdvertisedHost, machine)
	if port := c.KsqlAddr[strings.LastIndex(c.KsqlAddr, ":")+1:]; port != "" && port != "0" {
		return net.JoinHostPort(host, port)
	}
	return fmt.Sprintf("%s/%d", host, os.Getpid())
}

// advertisedURL returns the URL at which other instances reach a part that serve has opened.
func (a *Appliance) advertisedURL(part Part, port string) string {
	bound := a.bound[part]
	host, boundPort, _ := net.SplitHostPort(bound.String())
	if name, err := os.Hostname(); err == nil && bound.IP.IsUnspecified() {
		host = name
	}
	return a.config.scheme() + net.JoinHostPort(cmp.Or(a.config.AdvertisedHost, host), cmp.Or(port, boundPort))
}

// peerTransport reaches other instances. It trusts the system's authorities and this instance's own certificate chain.
func (c *Config) peerTransport() *http.Transport {
	transport := &http.Transport{MaxIdleConnsPerHost: 32}
	if c.TLS == nil {
		return transport
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, chain := range c.TLS.Certificates {
		for _, der := range chain.Certificate {
			if certificate, err := x509.ParseCertificate(der); err == nil {
				roots.AddCert(certificate)
			}
		}
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, Certificates: c.TLS.Certificates}
	return transport
}
