package connection

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// answerTimeout is how long a broker has to connect, log in and answer.
const answerTimeout = 8 * time.Second

// Cluster is what Check found.
type Cluster struct {
	ID      string
	Brokers int
	// Warnings name the brokers that cannot be reached while others can, as in a rolling restart.
	Warnings []error
}

// Check connects, logs in, and tries the address that each broker advertises. Left to
// itself, a Kafka client meets each of these faults with endless silent retries.
func (k Kafka) Check(ctx context.Context) (Cluster, error) {
	if len(k.Brokers) == 0 {
		return Cluster{}, errors.New("no broker is named: give --brokers")
	}
	client, err := kgo.NewClient(k.Options()...)
	if err != nil {
		return Cluster{}, err
	}
	defer client.Close()

	var metadata *kmsg.MetadataResponse
	var failures []error
	for seeds := ask(ctx, client.SeedBrokers()); metadata == nil; {
		seed := <-seeds
		if metadata = seed.metadata; seed.err != nil {
			failures = append(failures, k.explain(k.Brokers[seed.index], seed.err))
		}
		if len(failures) == len(k.Brokers) {
			return Cluster{}, errors.Join(failures...)
		}
	}

	cluster := Cluster{Brokers: len(metadata.Brokers)}
	if metadata.ClusterID != nil {
		cluster.ID = *metadata.ClusterID
	}
	var advertised []*kgo.Broker
	for _, broker := range metadata.Brokers {
		advertised = append(advertised, client.Broker(int(broker.NodeID)))
	}
	answers := ask(ctx, advertised)
	for range advertised {
		if answer := <-answers; answer.err != nil {
			broker := metadata.Brokers[answer.index]
			cluster.Warnings = append(cluster.Warnings, fmt.Errorf(
				"broker %d advertises the address %s, which cannot be reached from here: %w\n  hint: put an address that this machine reaches in that broker's advertised.listeners",
				broker.NodeID, net.JoinHostPort(broker.Host, strconv.Itoa(int(broker.Port))), rootCause(answer.err)))
		}
	}
	if len(cluster.Warnings) == cluster.Brokers {
		return Cluster{}, errors.Join(cluster.Warnings...)
	}
	return cluster, nil
}

type answer struct {
	index    int
	metadata *kmsg.MetadataResponse
	err      error
}

// ask sends each broker, once and all at a time, a request that needs a login but no ACL.
func ask(ctx context.Context, brokers []*kgo.Broker) <-chan answer {
	answers := make(chan answer, len(brokers))
	for i, broker := range brokers {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, answerTimeout)
			defer cancel()
			request := kmsg.NewPtrMetadataRequest()
			request.Topics = []kmsg.MetadataRequestTopic{} // nil would ask for all
			metadata, err := request.RequestWith(ctx, broker)
			if err != nil {
				metadata = nil
			}
			answers <- answer{i, metadata, err}
		}()
	}
	return answers
}

// explain names the likely cause of a first request's failure.
func (k Kafka) explain(addr string, err error) error {
	fault := func(hint, format string, args ...any) error {
		return fmt.Errorf("%w\n  hint: %s", fmt.Errorf(format, args...), hint)
	}
	var names []string
	for _, mechanism := range k.mechanisms {
		names = append(names, mechanism.Name())
	}
	mechanisms := strings.Join(names, " or ")
	network, _ := errors.AsType[*net.OpError](err)
	hungUp := is[*kgo.ErrFirstReadEOF](err) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return fault("check the user and password, and that they were made for this mechanism (--brokers-mechanism)",
			"the broker at %s refused the password of the user %s, with %s", addr, k.user, mechanisms)
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return fault("name one of the broker's sasl.enabled.mechanisms with --brokers-mechanism", "the broker at %s does not offer %s", addr, mechanisms)
	case errors.Is(err, kerr.IllegalSaslState):
		return fault("leave out the user, or use the port of a SASL listener", "the broker at %s takes no SASL login on this port", addr)
	case is[x509.UnknownAuthorityError](err):
		return fault("give the certificate of its authority with --brokers-ca, or ssl.truststore.location", "the certificate of the broker at %s is not trusted: %w", addr, rootCause(err))
	case is[x509.HostnameError](err):
		return fault("use a name that the certificate lists", "the broker at %s has a certificate for another name: %w", addr, rootCause(err))
	case is[x509.CertificateInvalidError](err):
		return fault("renew it, or check this machine's clock", "the certificate of the broker at %s is not valid: %w", addr, rootCause(err))
	case network != nil && network.Op == "remote error":
		return fault("if it wants mutual TLS, give a certificate that it trusts with --brokers-cert and --brokers-key, or ssl.keystore.location",
			"the broker at %s refused the TLS handshake: %w", addr, network.Err)
	case is[*net.DNSError](err):
		return fault("check --brokers", "the name of the broker %s does not resolve: %w", addr, rootCause(err))
	case errors.Is(err, context.DeadlineExceeded):
		return fault("check --brokers, and any firewall on the way", "no Kafka broker answers at %s within %s", addr, answerTimeout)
	case network != nil && network.Op == "dial":
		return fault("check --brokers, or start one with `brooklet serve`", "no Kafka broker answers at %s: %w", addr, rootCause(err))
	case hungUp || is[tls.RecordHeaderError](err):
		return fault("a listener hangs up on the wrong protocol: check --brokers-tls, --brokers-user and --brokers-cert, or security.protocol",
			"the broker at %s closed a %s connection", addr, Protocol(k.tls != nil, k.user != ""))
	}
	return fault("check that this is Kafka's port, and whether it needs --brokers-tls", "%s does not answer as a Kafka broker does: %w", addr, err)
}

func is[E error](err error) bool { return errors.As(err, new(E)) }

// rootCause drops the layers that only repeat the address.
func rootCause(err error) error {
	for !is[*net.DNSError](err) || is[*net.DNSError](errors.Unwrap(err)) {
		inner := errors.Unwrap(err)
		if inner == nil {
			break
		}
		err = inner
	}
	return err
}
