package connection

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Kafka is how to reach a cluster.
type Kafka struct {
	// Brokers are the addresses to start from, as host:port.
	Brokers []string

	tls        *tls.Config
	user       string
	mechanisms []sasl.Mechanism // the first that the broker offers is used
}

// Protocol returns the security.protocol that has TLS and SASL as asked.
func Protocol(useTLS, useSASL bool) string {
	switch {
	case useTLS && useSASL:
		return "SASL_SSL"
	case useTLS:
		return "SSL"
	case useSASL:
		return "SASL_PLAINTEXT"
	}
	return "PLAINTEXT"
}

// Security reports what the settings ask for, through security.protocol or else the scheme of an address.
func (p Properties) Security() (useTLS, useSASL bool, err error) {
	protocol := p["security.protocol"]
	if scheme := regexp.MustCompile(`(?i)\b(SSL|SASL_\w+)://`).FindStringSubmatch(p.Servers()); scheme != nil {
		protocol = cmp.Or(protocol, scheme[1])
	}
	protocol = strings.ToUpper(cmp.Or(protocol, "PLAINTEXT"))
	useTLS, useSASL = strings.HasSuffix(protocol, "SSL"), strings.HasPrefix(protocol, "SASL")
	if protocol != Protocol(useTLS, useSASL) {
		return false, false, fmt.Errorf("security.protocol is %q: write PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", protocol)
	}
	return useTLS, useSASL, nil
}

// Servers returns the brokers as they were written, or "".
func (p Properties) Servers() string { return p.first("bootstrap.servers", "metadata.broker.list") }

// Kafka reads the settings of the cluster, with the certificates and keys that they name.
func (p Properties) Kafka() (k Kafka, err error) {
	for entry := range strings.FieldsFuncSeq(p.Servers(), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		addr, err := brokerAddr(entry)
		if err != nil {
			return k, err
		}
		k.Brokers = append(k.Brokers, addr)
	}
	useTLS, useSASL, err := p.Security()
	if err == nil && useTLS {
		k.tls, err = p.tlsConfig()
	}
	if err == nil && useSASL {
		k.user, k.mechanisms, err = p.login(useTLS)
	}
	return k, err
}

func brokerAddr(entry string) (string, error) {
	if strings.Contains(entry, "@") {
		return "", errors.New("a broker's address holds credentials: give host:port alone, and the user with --brokers-user")
	}
	addr := entry
	if _, rest, found := strings.Cut(entry, "://"); found {
		addr = rest
	}
	if !strings.Contains(addr, ":") {
		addr += ":9092"
	}
	host, port, err := net.SplitHostPort(addr)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" || strings.ContainsAny(host, `"'*;`) {
		return "", fmt.Errorf("%q is not a broker's address: write host:port, with commas between several", entry)
	}
	return addr, nil
}

// credentials returns the SASL user and password. librdkafka's settings win over a JAAS line.
func (p Properties) credentials() (user, password string) {
	options := map[string]string{}
	option := regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
	for _, match := range option.FindAllStringSubmatch(p["sasl.jaas.config"], -1) {
		options[strings.ToLower(match[1])] = regexp.MustCompile(`\\(.)`).ReplaceAllString(match[2]+match[3], "$1") + match[4]
	}
	return cmp.Or(p["sasl.username"], options["username"]), cmp.Or(p["sasl.password"], options["password"])
}

func (p Properties) login(encrypted bool) (user string, mechanisms []sasl.Mechanism, err error) {
	user, password := p.credentials()
	scramAuth := scram.Auth{User: user, Pass: password, IsToken: regexp.MustCompile(`tokenauth\s*=\s*"?true`).MatchString(p["sasl.jaas.config"])}
	mechanisms = []sasl.Mechanism{scramAuth.AsSha512Mechanism(), scramAuth.AsSha256Mechanism(), plain.Auth{User: user, Pass: password}.AsMechanism()}
	name := strings.ToUpper(p.first("sasl.mechanism", "sasl.mechanisms"))
	if name == "" && strings.Contains(p["sasl.jaas.config"], "PlainLoginModule") {
		name = "PLAIN"
	}
	mechanisms = slices.DeleteFunc(mechanisms, func(m sasl.Mechanism) bool {
		if name == "" {
			return m.Name() == "PLAIN" && !encrypted // a password goes in the clear only when asked
		}
		return m.Name() != name
	})
	switch {
	case len(mechanisms) == 0:
		err = fmt.Errorf("the SASL mechanism %q is not supported: use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, or mutual TLS", name)
	case user == "":
		err = errors.New(`SASL needs a user: give --brokers-user, sasl.username, or username="…" in sasl.jaas.config; end each line of it but the last with \`)
	case password == "":
		err = fmt.Errorf(`the user %s has no password: give BROOKLET_BROKERS_PASSWORD, --brokers-password-file, sasl.password, or password="…" in sasl.jaas.config`, user)
	}
	return user, mechanisms, err
}

// Options returns the options that connect a franz-go client to the cluster.
func (k Kafka) Options() []kgo.Opt {
	opts := []kgo.Opt{kgo.SeedBrokers(k.Brokers...), kgo.SASL(k.mechanisms...)}
	if k.tls != nil {
		opts = append(opts, kgo.DialTLSConfig(k.tls))
	}
	return opts
}
